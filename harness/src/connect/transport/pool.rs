//! HTTP/1.1 connections to one origin, over TCP or TLS, through the proxy that the environment names.
//!
//! Nothing is added to a request but `Host`, no redirect is followed, and nothing that was sent is sent again.

use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::{HOST, PROXY_AUTHORIZATION};
use http::{HeaderMap, HeaderValue, Request, Response, Uri};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Either, Full, StreamBody};
use hyper::body::Incoming;
use hyper::client::conn::http1::{Builder, SendRequest};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use mcp_proctor_scenarios::wire::{Cause, Disconnect};
use parking_lot::Mutex;
use rustls_platform_verifier::ConfigVerifierExt;
use tokio::net::{TcpStream, ToSocketAddrs};
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::ClientConfig;
use tokio_rustls::rustls::pki_types::ServerName;
use url::{Position, Url};

use super::access::Bearer;
use super::{PIECE_PAUSE, cuts};
use crate::Error;
use crate::connect::target::{ByteStream, is_loopback};

/// Servers close idle connections after a few seconds. Giving them up sooner avoids a race that would lose a request.
const MAX_IDLE: Duration = Duration::from_secs(1);
/// The limits are hyper's defaults.
const HEAD_TOO_LARGE: &str = "a response's head is past mcp-proctor's limit of 100 headers and 408 KiB";

pub type Body = Either<Full<Bytes>, UnsyncBoxBody<Bytes, Infallible>>;
pub type Connection = SendRequest<Body>;

pub struct Pool {
    pub url: Url,
    /// If there are any, the host's name is not resolved again.
    pub addresses: Vec<IpAddr>,
    /// The token of our sign-in, which may be renewed in mid-run.
    pub bearer: OnceLock<Bearer>,
    /// The headers of the first 401.
    pub challenge: OnceLock<HeaderMap>,
    /// The `Host` header.
    authority: HeaderValue,
    proxy: Option<Intercept>,
    keep_alive: bool,
    idle: Mutex<Vec<(Connection, Instant)>>,
}

impl Pool {
    pub fn new(url: &Url, keep_alive: bool) -> Result<Pool, Error> {
        let authority = &url[Position::BeforeHost..Position::AfterPort];
        let uri: Uri =
            url[..Position::BeforePath].parse().map_err(|error| Error::Usage(format!("invalid URL: {error}")))?;
        Ok(Pool {
            authority: HeaderValue::from_str(authority)
                .map_err(|error| Error::Usage(format!("invalid URL: {error}")))?,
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
        let ends: Vec<_> = std::iter::once(0).chain(cuts(&bytes)).chain([bytes.len()]).collect();
        let pieces: Vec<_> = ends.windows(2).map(|ends| bytes.slice(ends[0]..ends[1])).collect();
        let paced = futures_util::StreamExt::then(futures_util::stream::iter(pieces), |piece| async {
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
        self.bearer.get().inspect(|bearer| bearer.freshen(request.headers_mut()));
        while let Some(mut connection) = self.take_idle().filter(|_| !title_case) {
            if connection.ready().await.is_err() {
                continue;
            }
            match connection.try_send_request(request).await {
                Ok(response) => return Ok((response, connection)),
                Err(mut error) => request = error.take_message().ok_or_else(|| broken(&error.into_error()))?,
            }
        }
        let mut connection = Box::pin(self.connect(title_case)).await?;
        Ok((connection.send_request(request).await.map_err(|error| broken(&error))?, connection))
    }

    pub fn release(&self, connection: Connection) {
        if self.keep_alive {
            self.idle.lock().push((connection, Instant::now()));
        }
    }

    fn take_idle(&self) -> Option<Connection> {
        let mut idle = self.idle.lock();
        std::iter::from_fn(|| idle.pop())
            .find(|(_, since)| since.elapsed() < MAX_IDLE)
            .map(|(connection, _)| connection)
    }

    async fn connect(&self, title_case: bool) -> Result<Connection, Disconnect> {
        let stream = self.dial().await?;
        let handshake = Builder::new().writev(false).title_case_headers(title_case).handshake(TokioIo::new(stream));
        let (connection, driver) = handshake.await.map_err(|error| broken(&error))?;
        tokio::spawn(driver);
        Ok(connection)
    }

    /// A byte stream to the origin.
    pub async fn dial(&self) -> Result<Box<dyn ByteStream>, Disconnect> {
        let host = self.url.host_str().unwrap_or_default();
        let port = self.url.port_or_known_default().unwrap_or_default();
        let failed =
            |error: String| Disconnect::new(Cause::CannotConnect, format!("cannot connect to {host}:{port}: {error}"));
        let stream = match &self.proxy {
            Some(proxy) => {
                tunnel(proxy, format!("{host}:{port}")).await.map_err(|why| format!("the proxy failed: {why}"))
            }
            None if self.addresses.is_empty() => tcp((host.trim_matches(['[', ']']), port)).await,
            None => tcp(&self.addresses.iter().map(|ip| SocketAddr::new(*ip, port)).collect::<Vec<_>>()[..]).await,
        };
        let stream = stream.map_err(failed)?;
        if self.url.scheme() == "https" { tls(host, stream).await.map_err(failed) } else { Ok(stream) }
    }
}

async fn tcp(address: impl ToSocketAddrs) -> Result<Box<dyn ByteStream>, String> {
    let stream = TcpStream::connect(address).await.map_err(|error| error.to_string())?;
    stream.set_nodelay(true).map_err(|error| error.to_string())?;
    Ok(Box::new(stream))
}

async fn tls(host: &str, stream: Box<dyn ByteStream>) -> Result<Box<dyn ByteStream>, String> {
    static CONFIG: LazyLock<Result<Arc<ClientConfig>, String>> =
        LazyLock::new(|| ClientConfig::with_platform_verifier().map(Arc::new).map_err(|error| error.to_string()));
    let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned()).map_err(|error| error.to_string())?;
    let connected = TlsConnector::from(CONFIG.clone()?).connect(name, stream).await;
    Ok(Box::new(connected.map_err(|error| format!("TLS failed: {error}"))?))
}

async fn tunnel(proxy: &Intercept, authority: String) -> Result<Box<dyn ByteStream>, String> {
    let (host, secure) = (proxy.uri().host().unwrap_or_default(), proxy.uri().scheme_str() == Some("https"));
    let stream =
        tcp((host.trim_matches(['[', ']']), proxy.uri().port_u16().unwrap_or(if secure { 443 } else { 80 }))).await?;
    let stream = if secure { tls(host, stream).await? } else { stream };
    let (mut connection, driver) = Builder::new().handshake(TokioIo::new(stream)).await.map_err(|e| root_cause(&e))?;
    tokio::spawn(driver.with_upgrades());
    let mut request = Request::connect(&authority).header(HOST, &authority);
    if let Some(credentials) = proxy.basic_auth() {
        request = request.header(PROXY_AUTHORIZATION, credentials);
    }
    let request = request.body(Full::<Bytes>::default()).map_err(|error| error.to_string())?;
    let response = connection.send_request(request).await.map_err(|error| root_cause(&error))?;
    if !response.status().is_success() {
        return Err(format!("HTTP {}", response.status()));
    }
    Ok(Box::new(TokioIo::new(hyper::upgrade::on(response).await.map_err(|error| root_cause(&error))?)))
}

pub fn broken(error: &hyper::Error) -> Disconnect {
    if error.is_parse_too_large() {
        return Disconnect::new(Cause::Limit, HEAD_TOO_LARGE);
    }
    Disconnect::new(Cause::Reset, format!("the connection broke: {}", root_cause(error)))
}

pub fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
