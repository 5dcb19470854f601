//! A port that answers each whole request with a function.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;

use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use mcp_proctor_scenarios::wire::RequestHead;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use super::{Call, Reply};

const MAX_BODY_BYTES: usize = 1 << 20;

/// Serves until it is dropped.
pub struct Listener {
    pub address: SocketAddr,
    _task: JoinSet<()>,
}

impl Listener {
    pub async fn start(
        address: SocketAddr,
        answer: impl Fn(Call) -> Reply + Clone + Send + Sync + 'static,
    ) -> io::Result<Listener> {
        let listener = TcpListener::bind(address).await?;
        let address = listener.local_addr()?;
        let mut task = JoinSet::new();
        task.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                while connections.try_join_next().is_some() {}
                let answer = answer.clone();
                let service = service_fn(move |request| serve(request, answer.clone()));
                connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
            }
        });
        Ok(Listener { address, _task: task })
    }
}

async fn serve(
    request: http::Request<Incoming>,
    answer: impl Fn(Call) -> Reply,
) -> Result<http::Response<Full<Bytes>>, Infallible> {
    let (parts, body) = request.into_parts();
    let head = RequestHead { method: parts.method, target: parts.uri.to_string(), headers: parts.headers };
    let reply = match Limited::new(body, MAX_BODY_BYTES).collect().await {
        Ok(body) => Call::received(&head, body.to_bytes()).map_or(Reply::empty(400), answer),
        Err(_) => Reply::empty(413),
    };
    Ok(reply.into_response().map(Full::new))
}
