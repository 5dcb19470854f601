//! The server behind the proxy: which of its paths are recorded, and how requests and URLs are rewritten for it.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashSet;
use http::header::{ACCEPT_ENCODING, HOST};
use http::{HeaderMap, Request};
use mcp_proctor_scenarios::wire::RequestHead;
use parking_lot::Mutex;
use url::Position;

use crate::connect::transport::{Body, Pool};

/// Headers that concern one connection, and not the exchange.
const HOP_HEADERS: [&str; 7] =
    ["connection", "keep-alive", "proxy-authorization", "te", "transfer-encoding", "upgrade", "expect"];

pub struct Upstream {
    pub pool: Arc<Pool>,
    /// The paths to which HTTP+SSE streams have told clients to post.
    message_paths: Mutex<HashSet<String>>,
}

impl Upstream {
    pub fn new(pool: Arc<Pool>) -> Upstream {
        Upstream { pool, message_paths: Mutex::default() }
    }

    /// Whether requests to `path` are MCP. Others are not recorded: they are for signing in, and hold tokens.
    pub fn carries_messages(&self, path: &str) -> bool {
        self.is_endpoint(path) || self.message_paths.lock().contains(path)
    }

    /// Notes the URI of an `endpoint` event.
    pub fn add_message_path(&self, uri: &str) {
        if let Ok(url) = self.pool.url.join(uri) {
            self.message_paths.lock().insert(url.path().to_owned());
        }
    }

    fn is_endpoint(&self, path: &str) -> bool {
        path.trim_end_matches('/') == self.pool.url.path().trim_end_matches('/')
    }

    /// A client's request, as it is sent to the server.
    pub fn request(&self, head: &RequestHead, body: Bytes) -> io::Result<Request<Body>> {
        // The URL that we give to clients leaves out the server's query, which can hold a key.
        let target = match self.pool.url.query() {
            Some(query) if self.is_endpoint(&head.target) => format!("{}?{query}", head.target),
            _ => head.target.clone(),
        };
        let mut headers = head.headers.clone();
        remove_hop_headers(&mut headers);
        headers.remove(HOST);
        // A compressed reply could not be recorded.
        headers.remove(ACCEPT_ENCODING);

        let mut request = Request::new(Pool::body(body, false));
        *request.uri_mut() = target.try_into().map_err(io::Error::other)?;
        *request.method_mut() = head.method.clone();
        *request.headers_mut() = headers;
        Ok(request)
    }

    /// If `url` is an absolute URL of the server, returns the same URL at `own_origin`, where the client reaches us.
    pub fn url_through(&self, own_origin: &str, url: &str) -> Option<String> {
        let path = url.strip_prefix(&self.pool.url[..Position::BeforePath])?;
        path.starts_with('/').then(|| format!("{own_origin}{path}"))
    }
}

pub fn remove_hop_headers(headers: &mut HeaderMap) {
    for name in HOP_HEADERS {
        headers.remove(name);
    }
}
