//! A small HTTP server that reads each request whole, and answers it with a function.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;

use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use mcp_proctor_scenarios::wire::{BufferedRequest, BufferedResponse, RequestHead};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::connection::accept_connections;

const MAX_BODY_BYTES: usize = 1 << 20;

/// Serves until it is dropped.
pub(super) struct Listener {
    pub address: SocketAddr,
    _task: JoinSet<()>,
}

impl Listener {
    pub async fn start(
        address: SocketAddr,
        answer: impl Fn(BufferedRequest) -> BufferedResponse + Clone + Send + Sync + 'static,
    ) -> io::Result<Listener> {
        let listener = TcpListener::bind(address).await?;
        let address = listener.local_addr()?;
        let mut task = JoinSet::new();
        task.spawn(accept_connections(listener, move |stream| {
            let answer = answer.clone();
            let service = service_fn(move |request| serve(request, answer.clone()));
            http1::Builder::new().serve_connection(TokioIo::new(stream), service)
        }));
        Ok(Listener { address, _task: task })
    }
}

async fn serve(
    request: http::Request<Incoming>,
    answer: impl Fn(BufferedRequest) -> BufferedResponse,
) -> Result<http::Response<Full<Bytes>>, Infallible> {
    let (parts, body) = request.into_parts();
    let head = RequestHead { method: parts.method, target: parts.uri.to_string(), headers: parts.headers };
    let response = match Limited::new(body, MAX_BODY_BYTES).collect().await {
        Ok(body) => BufferedRequest::received(&head, body.to_bytes()).map_or(BufferedResponse::empty(400), answer),
        Err(_) => BufferedResponse::empty(413),
    };
    Ok(response.into_http().map(Full::new))
}
