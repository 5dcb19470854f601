//! The HTTP listener, which turns each request into an input and its channel into the response.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use http::{Request, Response};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use mcp_proctor_scenarios::wire::{Cause, Closing, Disconnect, Framing, MAX_FRAME_BYTES, RequestHead, TooLarge};
use mcp_proctor_scenarios::{Frame, Role, Transport, Wire};
use parking_lot::Mutex;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::watch;
use tokio::task::{JoinHandle, JoinSet};

use super::body::Body;
use crate::Mock;
use crate::connection::channel::Channel;
use crate::connection::exchange::{Exchange, Packet};
use crate::connection::input::Input;
use crate::connection::observer::Tap;
use crate::oauth::{Call, Reply};
use crate::server::http::{ENDPOINT, SSE_ENDPOINT, peer_of, transport_of};

const BACKLOG: u32 = 4096;
/// How long to wait after a failed accept, which mostly means that no file descriptor is free.
const ACCEPT_PAUSE: Duration = Duration::from_millis(20);

/// A mock on a port. Dropping this closes the port and its connections.
#[derive(Debug)]
pub struct Listening {
    address: SocketAddr,
    task: JoinHandle<()>,
    exit: watch::Receiver<Option<u8>>,
}

struct Site {
    mock: Mock,
    on_loopback: bool,
    streamable_tap: Option<Tap>,
    sse_tap: Option<Tap>,
    exit: watch::Sender<Option<u8>>,
}

impl Listening {
    pub(crate) async fn start(mock: Mock, address: SocketAddr) -> io::Result<Listening> {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        // On Windows this option would let two servers share the port.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        let listener = socket.listen(BACKLOG)?;
        let (streamable_tap, sse_tap) = (Tap::new(&mock, Transport::Http), Tap::new(&mock, Transport::Sse));
        let (sender, exit) = watch::channel(None);
        let site = Site { mock, on_loopback: address.ip().is_loopback(), streamable_tap, sse_tap, exit: sender };
        Ok(Listening { address: listener.local_addr()?, task: tokio::spawn(Arc::new(site).accept(listener)), exit })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The endpoint of Streamable HTTP.
    pub fn url(&self) -> String {
        self.url_of(ENDPOINT)
    }

    /// The endpoint of HTTP+SSE.
    pub fn sse_url(&self) -> String {
        self.url_of(SSE_ENDPOINT)
    }

    /// Resolves if a script exits, with its status.
    pub async fn exited(&self) -> u8 {
        self.exit.clone().wait_for(Option::is_some).await.ok().and_then(|status| *status).unwrap_or(1)
    }

    fn url_of(&self, path: &str) -> String {
        match self.address.ip().is_unspecified() {
            true => format!("http://{}:{}{path}", Ipv4Addr::LOCALHOST, self.address.port()),
            false => format!("http://{}{path}", self.address),
        }
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// As much of the next request's head as has come. Once it is parsed, its letter case is lost.
async fn peek_head(stream: &TcpStream) -> io::Result<String> {
    let mut bytes = vec![0; 8 << 10];
    let length = stream.peek(&mut bytes).await?;
    Ok(String::from_utf8_lossy(&bytes[..length]).split("\r\n\r\n").next().unwrap_or_default().to_owned())
}

impl Site {
    async fn accept(self: Arc<Self>, listener: TcpListener) {
        let (mut connections, mut exit) = (JoinSet::new(), self.exit.subscribe());
        loop {
            let accepted = tokio::select! {
                accepted = listener.accept() => accepted,
                Some(_) = connections.join_next() => continue,
                _ = exit.changed() => return,
            };
            let Ok((stream, _)) = accepted else {
                tokio::time::sleep(ACCEPT_PAUSE).await;
                continue;
            };
            let site = self.clone();
            connections.spawn(async move {
                stream.set_nodelay(true)?;
                let is_scripted = !site.mock.config().steps.is_empty();
                let raw_head = Mutex::new(if is_scripted { Some(peek_head(&stream).await?) } else { None });
                let service = service_fn(|request| site.respond(request, raw_head.lock().take()));
                let connection = http1::Builder::new()
                    .writev(false)
                    .title_case_headers(site.mock.config().title_case)
                    .serve_connection(TokioIo::new(stream), service);
                connection.await.map_err(io::Error::other)
            });
        }
    }

    async fn respond(&self, request: Request<Incoming>, raw_head: Option<String>) -> io::Result<Response<Body>> {
        let (parts, body) = request.into_parts();
        let target = parts.uri.path_and_query().map_or("/", |target| target.as_str()).to_owned();
        let head = Arc::new(RequestHead { method: parts.method, target, headers: parts.headers });
        let transport = transport_of(&head);
        let tap = if transport == Transport::Sse { &self.sse_tap } else { &self.streamable_tap };
        let tap = tap.as_ref().map(|tap| tap.in_exchange(self.mock.next_number()));
        let body = Limited::new(body, MAX_FRAME_BYTES).collect().await.map(|body| body.to_bytes());
        // What the guard answers never reaches the server, so it is no part of the MCP conversation.
        if let (Some(guard), Ok(body)) = (&self.mock.config().guard, &body)
            && let Some(reply) =
                Call::received(&head, body.clone()).map_or(Some(Reply::empty(400)), |call| guard.screen(call))
        {
            return Ok(reply.into_response().map(Body::Whole));
        }
        let frame =
            body.as_ref().ok().filter(|body| !body.is_empty()).map(|body| Frame::new(body.clone(), Framing::Body));
        if let Some(tap) = &tap {
            tap.record(Role::Client, Wire::HttpRequest(head.clone()));
            let rest = match &body {
                Ok(_) => frame.clone().map(Wire::Frame),
                Err(error) if error.is::<LengthLimitError>() => Some(Wire::Limit(TooLarge.to_string())),
                Err(error) => Some(Wire::Closed(Closing::Broken(Disconnect::new(Cause::Reset, error.to_string())))),
            };
            rest.into_iter().for_each(|wire| tap.record(Role::Client, wire));
        }
        let (channel, queue) = Channel::new(true);
        match body {
            Err(error) if error.is::<LengthLimitError>() => Packet::answer(Some(413), None).deliver(&channel),
            Err(error) => return Err(io::Error::other(error)),
            Ok(_) => {
                let exchange = Exchange::new(&self.mock, transport, peer_of(&self.mock, &head), channel);
                exchange.state().on_loopback = self.on_loopback;
                let mut work = exchange.handle(Input { head: Some(head), frame, edge: None, raw_head });
                if futures_util::poll!(&mut work).is_pending() {
                    tokio::spawn(work);
                }
            }
        }
        Body::respond(queue, tap, &self.exit).await
    }
}
