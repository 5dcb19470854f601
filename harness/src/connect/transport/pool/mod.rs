//! HTTP/1.1 connections to one origin, over TCP or TLS, through the proxy that the environment names.
//!
//! Nothing is added to a request but `Host`, no redirect is followed, and nothing that was sent is sent again.

mod dial;

use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use bytes::Bytes;
use dial::{DialError, root_cause};
use futures_util::StreamExt;
use http::header::{ACCEPT_ENCODING, HOST};
use http::{HeaderMap, HeaderValue, Request, Response, Uri};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Either, Full, StreamBody};
use hyper::body::Incoming;
use hyper::client::conn::http1::{Builder, SendRequest};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use mcp_proctor_scenarios::wire::{Cause, Disconnect, is_loopback};
use parking_lot::Mutex;
use url::{Position, Url};

use super::{Bearer, PIECE_PAUSE, cuts};
use crate::Error;
use crate::connect::target::ByteStream;

/// Servers close idle connections after a few seconds. We drop ours sooner, so that no request is sent on one
/// that the server is just closing.
const MAX_IDLE: Duration = Duration::from_secs(1);
/// The limits are hyper's defaults.
const HEAD_TOO_LARGE: &str = "a response's head is past mcp-proctor's limit of 100 headers and 408 KiB";

pub type Body = Either<Full<Bytes>, UnsyncBoxBody<Bytes, Infallible>>;
pub type Connection = SendRequest<Body>;

/// The connections to one instance of a server.
pub struct Pool {
    pub url: Url,
    /// The addresses to connect to. If there are none, the URL's host is resolved for each connection.
    pub addresses: Vec<IpAddr>,
    /// The token of our sign-in, which may be renewed in mid-run.
    pub bearer: OnceLock<Bearer>,
    /// The headers of the first 401.
    pub challenge: OnceLock<HeaderMap>,
    /// The `Host` header.
    authority: HeaderValue,
    proxy: Option<Intercept>,
    keep_alive: bool,
    idle: Mutex<Vec<IdleConnection>>,
}

struct IdleConnection {
    connection: Connection,
    since: Instant,
}

impl Pool {
    /// Without `keep_alive`, each request gets a new connection.
    pub fn new(url: &Url, keep_alive: bool) -> Result<Pool, Error> {
        let authority = &url[Position::BeforeHost..Position::AfterPort];
        let invalid = |error: &dyn std::error::Error| Error::Usage(format!("invalid URL: {error}"));
        let uri = url[..Position::BeforePath].parse::<Uri>().map_err(|error| invalid(&error))?;
        Ok(Pool {
            authority: HeaderValue::from_str(authority).map_err(|error| invalid(&error))?,
            proxy: if is_loopback(url) { None } else { Matcher::from_env().intercept(&uri) },
            url: url.clone(),
            addresses: Vec::new(),
            bearer: OnceLock::new(),
            challenge: OnceLock::new(),
            keep_alive,
            idle: Mutex::default(),
        })
    }

    /// The path and query of the pool's URL.
    pub fn target(&self) -> &str {
        &self.url[Position::BeforePath..Position::AfterQuery]
    }

    /// A body that is sent whole, or as chunks with pauses between them.
    pub fn body(bytes: Bytes, in_pieces: bool) -> Body {
        if !in_pieces {
            return Either::Left(Full::new(bytes));
        }
        let bounds: Vec<_> = std::iter::once(0).chain(cuts(&bytes)).chain([bytes.len()]).collect();
        let pieces: Vec<_> = bounds.windows(2).map(|pair| bytes.slice(pair[0]..pair[1])).collect();
        let paced = futures_util::stream::iter(pieces).then(|piece| async {
            tokio::time::sleep(PIECE_PAUSE).await;
            Ok(hyper::body::Frame::data(piece))
        });
        Either::Right(StreamBody::new(paced).boxed_unsync())
    }

    /// Sends a request. Once the response's body has been read, its connection can be given to [`Pool::release`].
    pub async fn send(
        &self,
        mut request: Request<Body>,
        title_case: bool,
    ) -> Result<(Response<Incoming>, Connection), Disconnect> {
        request.headers_mut().entry(HOST).or_insert_with(|| self.authority.clone());
        // Without this header a server may compress its reply, which we could not read.
        request.headers_mut().entry(ACCEPT_ENCODING).or_insert(HeaderValue::from_static("identity"));
        if let Some(bearer) = self.bearer.get() {
            bearer.freshen(request.headers_mut());
        }
        // The case of header names is set for a whole connection, so `title_case` needs a new one.
        while !title_case && let Some(mut connection) = self.take_idle() {
            if connection.ready().await.is_err() {
                continue;
            }
            match connection.try_send_request(request).await {
                Ok(response) => return Ok((response, connection)),
                // hyper gives the request back only if none of it was sent.
                Err(mut error) => request = error.take_message().ok_or_else(|| broken(&error.into_error()))?,
            }
        }
        let mut connection = Box::pin(self.connect(title_case)).await?;
        let response = connection.send_request(request).await.map_err(|error| broken(&error))?;
        Ok((response, connection))
    }

    /// Keeps a connection for a later request.
    pub fn release(&self, connection: Connection) {
        if self.keep_alive {
            self.idle.lock().push(IdleConnection { connection, since: Instant::now() });
        }
    }

    fn take_idle(&self) -> Option<Connection> {
        let mut idle = self.idle.lock();
        while let Some(IdleConnection { connection, since }) = idle.pop() {
            if since.elapsed() < MAX_IDLE {
                return Some(connection);
            }
        }
        None
    }

    async fn connect(&self, title_case: bool) -> Result<Connection, Disconnect> {
        let stream = self.dial().await?;
        let handshake = Builder::new().writev(false).title_case_headers(title_case).handshake(TokioIo::new(stream));
        let (connection, driver) = handshake.await.map_err(|error| broken(&error))?;
        tokio::spawn(driver);
        Ok(connection)
    }

    /// Opens a byte stream to the server.
    pub async fn dial(&self) -> Result<Box<dyn ByteStream>, Disconnect> {
        let host = self.url.host_str().unwrap_or_default();
        let port = self.url.port_or_known_default().unwrap_or_default();
        let failed = |error| Disconnect::new(Cause::CannotConnect, format!("cannot connect to {host}:{port}: {error}"));
        self.open_stream(host, port).await.map_err(failed)
    }

    async fn open_stream(&self, host: &str, port: u16) -> Result<Box<dyn ByteStream>, DialError> {
        let stream = if let Some(proxy) = &self.proxy {
            dial::tunnel(proxy, &format!("{host}:{port}")).await?
        } else if self.addresses.is_empty() {
            dial::tcp((dial::without_brackets(host), port)).await?
        } else {
            let addresses: Vec<_> = self.addresses.iter().map(|ip| SocketAddr::new(*ip, port)).collect();
            dial::tcp(addresses.as_slice()).await?
        };
        if self.url.scheme() == "https" { dial::tls(host, stream).await } else { Ok(stream) }
    }
}

/// Why an exchange failed after its connection was made.
pub fn broken(error: &hyper::Error) -> Disconnect {
    if error.is_parse_too_large() {
        return Disconnect::new(Cause::Limit, HEAD_TOO_LARGE);
    }
    Disconnect::new(Cause::Reset, format!("the connection broke: {}", root_cause(error)))
}
