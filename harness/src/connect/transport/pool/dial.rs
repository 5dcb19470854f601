//! Opens a byte stream to a host: TCP, a tunnel through a proxy, and TLS over either.

use std::collections::HashSet;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use http::header::{HOST, PROXY_AUTHORIZATION};
use http::{Request, StatusCode};
use http_body_util::Full;
use hyper::client::conn::http1::Builder;
use hyper_util::client::proxy::matcher::Intercept;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use rustls_platform_verifier::ConfigVerifierExt;
use tokio::net::{TcpStream, ToSocketAddrs, lookup_host};
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::{InvalidDnsNameError, ServerName};
use tokio_rustls::rustls::{self, ClientConfig};

use crate::connect::target::ByteStream;

type Stream = Box<dyn ByteStream>;

#[derive(Debug, thiserror::Error)]
pub enum DialError {
    #[error(transparent)]
    Tcp(#[from] io::Error),
    #[error(transparent)]
    HostName(#[from] InvalidDnsNameError),
    #[error(transparent)]
    TlsSetup(#[from] rustls::Error),
    #[error("TLS failed: {0}")]
    Tls(io::Error),
    #[error("the proxy failed: {0}")]
    Proxy(Box<DialError>),
    #[error(transparent)]
    InvalidRequest(#[from] http::Error),
    #[error("{}", root_cause(.0))]
    Http(#[from] hyper::Error),
    #[error("HTTP {0}")]
    Refused(StatusCode),
}

/// Tries first an address that has worked before. `localhost` is also `::1`, and Windows takes 2 s to refuse that.
pub async fn tcp(host: impl ToSocketAddrs) -> Result<Stream, DialError> {
    static WORKING: LazyLock<Mutex<HashSet<SocketAddr>>> = LazyLock::new(Mutex::default);
    let mut addresses: Vec<_> = lookup_host(host).await?.collect();
    addresses.sort_by_key(|address| !WORKING.lock().contains(address));
    let stream = TcpStream::connect(addresses.as_slice()).await?;
    if let (Ok(reached), true) = (stream.peer_addr(), addresses.len() > 1) {
        let mut working = WORKING.lock();
        working.retain(|address| !addresses.contains(address));
        working.insert(reached);
    }
    stream.set_nodelay(true)?;
    Ok(Box::new(stream))
}

pub async fn tls(host: &str, stream: Stream) -> Result<Stream, DialError> {
    // Loading the system's certificates is slow, so it is done once, and only if a URL needs it.
    static CONFIG: LazyLock<Result<Arc<ClientConfig>, rustls::Error>> =
        LazyLock::new(|| ClientConfig::with_platform_verifier().map(Arc::new));
    let name = ServerName::try_from(without_brackets(host).to_owned())?;
    let stream = TlsConnector::from(CONFIG.clone()?).connect(name, stream).await.map_err(DialError::Tls)?;
    Ok(Box::new(stream))
}

/// Asks `proxy` for a tunnel to `authority`, which is `host:port`.
///
/// hyper-util's `Tunnel` would do the same, but it does not tell with which status a proxy refused.
pub async fn tunnel(proxy: &Intercept, authority: &str) -> Result<Stream, DialError> {
    request_tunnel(proxy, authority).await.map_err(|error| DialError::Proxy(Box::new(error)))
}

async fn request_tunnel(proxy: &Intercept, authority: &str) -> Result<Stream, DialError> {
    let host = proxy.uri().host().unwrap_or_default();
    let is_https = proxy.uri().scheme_str() == Some("https");
    let port = proxy.uri().port_u16().unwrap_or(if is_https { 443 } else { 80 });
    let mut stream = tcp((without_brackets(host), port)).await?;
    if is_https {
        stream = tls(host, stream).await?;
    }
    let (mut connection, driver) = Builder::new().handshake(TokioIo::new(stream)).await?;
    tokio::spawn(driver.with_upgrades());

    let mut request = Request::connect(authority).header(HOST, authority);
    if let Some(credentials) = proxy.basic_auth() {
        request = request.header(PROXY_AUTHORIZATION, credentials);
    }
    let response = connection.send_request(request.body(Full::<Bytes>::default())?).await?;
    if !response.status().is_success() {
        return Err(DialError::Refused(response.status()));
    }
    Ok(Box::new(TokioIo::new(hyper::upgrade::on(response).await?)))
}

/// A URL writes an IPv6 address in brackets, which sockets and TLS do not take.
pub fn without_brackets(host: &str) -> &str {
    host.trim_matches(['[', ']'])
}

/// The message of the innermost error. hyper's outer ones say only which step failed.
pub fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

#[cfg(test)]
mod tests {
    use hyper_util::client::proxy::matcher::Matcher;
    use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
    use tokio::net::TcpListener;

    use super::*;

    #[tokio::test]
    async fn the_address_that_worked_is_tried_first() {
        let bind = async |address: SocketAddr| TcpListener::bind(address).await.unwrap();
        let any_port = SocketAddr::from(([127, 0, 0, 1], 0));
        let (first, second) = (bind(any_port).await, bind(any_port).await);
        let addresses = [first.local_addr().unwrap(), second.local_addr().unwrap()];
        drop(first);
        let _earlier = tcp(addresses.as_slice()).await.unwrap();
        second.accept().await.unwrap();

        let first = bind(addresses[0]).await;
        let _later = tcp(addresses.as_slice()).await.unwrap();
        tokio::select! {
            _ = first.accept() => panic!("the address that had refused was tried first"),
            accepted = second.accept() => drop(accepted.unwrap()),
        }
    }

    /// Asks a proxy that only sends `response` for a tunnel. Returns the outcome, and the request's head.
    async fn ask_proxy(response: &str) -> (Result<Stream, DialError>, String) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let matcher = Matcher::builder().all(format!("http://ada:pw@{address}")).build_lossy();
        let proxy = matcher.intercept(&format!("http://{address}").parse().unwrap()).unwrap();
        let serve = async {
            let mut stream = BufReader::new(listener.accept().await.unwrap().0);
            let mut head = String::new();
            while stream.read_line(&mut head).await.unwrap() > "\r\n".len() {}
            stream.write_all(response.as_bytes()).await.unwrap();
            head
        };
        tokio::join!(tunnel(&proxy, &address), serve)
    }

    #[tokio::test]
    async fn a_proxy_gets_its_credentials_and_opens_a_tunnel() {
        let (stream, head) = ask_proxy("HTTP/1.1 200 OK\r\n\r\nhello").await;
        assert!(head.starts_with("CONNECT 127.0.0.1:") && head.contains("Basic YWRhOnB3"), "{head}");
        let mut received = String::new();
        stream.unwrap().read_to_string(&mut received).await.unwrap();
        assert_eq!(received, "hello");
    }

    #[tokio::test]
    async fn a_proxy_that_refuses_is_reported_with_its_status() {
        let (stream, _) = ask_proxy("HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n").await;
        assert_eq!(stream.err().unwrap().to_string(), "the proxy failed: HTTP 403 Forbidden");
    }
}
