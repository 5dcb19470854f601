//! Records an HTTP server, as a proxy in front of it. Streams are passed on as they come.

mod exchange;
mod upstream;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use exchange::{ExchangeRecorder, RelayedBody};
use http::header::{self, HeaderName};
use http::{HeaderMap, HeaderValue, Request, Response, StatusCode};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use mcp_proctor_scenarios::wire::{
    Framing, MAX_FRAME_BYTES, RequestHead, ResponseHead, TooLarge, headers, is_loopback,
};
use mcp_proctor_scenarios::{Frame, Role, Wire};
use tokio::net::{TcpListener, TcpStream};
use upstream::{Upstream, remove_hop_headers};
use url::Url;

use super::Recorder;
use crate::connect::transport::Pool;

type Body = UnsyncBoxBody<Bytes, io::Error>;

struct Proxy {
    recorder: Arc<Recorder>,
    upstream: Arc<Upstream>,
    /// The user's own headers, which every request gets.
    added_headers: HeaderMap,
    listens_on_loopback: bool,
    /// How many exchanges have been recorded.
    exchanges: AtomicU64,
}

/// Relays the clients of `listener` to the server behind `pool`, until the transcript cannot be written.
pub async fn serve(listener: TcpListener, recorder: Arc<Recorder>, pool: Arc<Pool>, added_headers: HeaderMap) {
    let proxy = Arc::new(Proxy {
        recorder,
        upstream: Arc::new(Upstream::new(pool)),
        added_headers,
        listens_on_loopback: listener.local_addr().is_ok_and(|address| address.ip().is_loopback()),
        exchanges: AtomicU64::new(0),
    });
    tokio::select! {
        () = mcp_proctor_mock::accept_connections(listener, |stream| proxy.clone().serve_connection(stream)) => {}
        () = proxy.recorder.ended() => {}
    }
}

impl Proxy {
    async fn serve_connection(self: Arc<Self>, stream: TcpStream) {
        let service = service_fn(|request| self.clone().relay(request));
        // What broke a connection has been recorded with its exchange.
        let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
    }

    /// Keeps web pages out. We check `Host` against DNS rebinding, as the server sees only ours. We check `Origin` if
    /// we add something of the user's to requests, as a page could otherwise use the user's credentials.
    fn admits(&self, request: &HeaderMap) -> bool {
        let is_local = |scheme: &str, name: HeaderName| {
            let url = |value: &HeaderValue| Url::parse(&format!("{scheme}{}", value.to_str().ok()?)).ok();
            request.get_all(name).iter().all(|value| url(value).is_some_and(|url| is_loopback(&url)))
        };
        if self.listens_on_loopback && !is_local("http://", header::HOST) {
            return false;
        }
        let may_add_credentials = !self.added_headers.is_empty() || self.upstream.pool.url.query().is_some();
        !may_add_credentials || is_local("", header::ORIGIN)
    }

    async fn relay(self: Arc<Self>, request: Request<Incoming>) -> io::Result<Response<Body>> {
        let (parts, body) = request.into_parts();
        if !self.admits(&parts.headers) {
            return Ok(refusal(StatusCode::FORBIDDEN, "mcp-proctor records only for local clients"));
        }
        let body = match Limited::new(body, MAX_FRAME_BYTES).collect().await {
            Ok(body) => body.to_bytes(),
            Err(error) if error.is::<LengthLimitError>() => {
                return Ok(refusal(StatusCode::PAYLOAD_TOO_LARGE, TooLarge));
            }
            Err(error) => return Err(io::Error::other(error)),
        };
        let is_recorded = self.upstream.carries_messages(parts.uri.path());
        let number = is_recorded.then(|| self.exchanges.fetch_add(1, Ordering::Relaxed) + 1);
        let mut exchange = ExchangeRecorder::new(self.recorder.clone(), number);
        let own_origin = format!("http://{}", headers::text(&parts.headers, header::HOST).unwrap_or_default());

        let target = parts.uri.path_and_query().map_or("/", |target| target.as_str()).to_owned();
        let mut head = RequestHead { method: parts.method, target, headers: parts.headers };
        head.headers.extend(self.added_headers.clone());
        let request = self.upstream.request(&head, body.clone())?;
        exchange.record(Role::Client, Wire::HttpRequest(Arc::new(head)))?;
        if !body.is_empty() {
            exchange.record(Role::Client, Wire::Frame(Frame::new(body, Framing::Body)))?;
        }

        let (response, connection) = self.upstream.pool.send(request, false).await.map_err(|why| exchange.fail(why))?;
        let (mut parts, body) = response.into_parts();
        let head = ResponseHead { status: parts.status.as_u16(), headers: parts.headers.clone() };
        exchange.record(Role::Server, Wire::HttpResponse(Arc::new(head)))?;
        if parts.headers.get(header::CONTENT_ENCODING).is_some_and(|coding| coding != "identity") {
            exchange.end(Wire::Limit("the response is compressed".to_owned()))?;
        }
        remove_hop_headers(&mut parts.headers);
        if let Some(location) = headers::text(&parts.headers, header::LOCATION)
            && let Some(location) = self.upstream.url_through(&own_origin, location)
        {
            parts.headers.insert(header::LOCATION, location.try_into().map_err(io::Error::other)?);
        }
        let body = RelayedBody::new(exchange, self.upstream.clone(), own_origin, &parts, body, connection);
        Ok(Response::from_parts(parts, body.into_body()?))
    }
}

fn refusal(status: StatusCode, why: impl ToString) -> Response<Body> {
    let mut response = Response::new(Full::from(why.to_string()).map_err(io::Error::other).boxed_unsync());
    *response.status_mut() = status;
    response
}
