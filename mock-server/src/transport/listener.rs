//! The HTTP listener, which turns each request into an input and its channel into the response.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use bytes::Bytes;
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
use tokio::task::JoinHandle;

use super::Service;
use super::body::Body;
use crate::connection::{Channel, Exchange, Input, Packet, Tap, accept_connections, transport_of};
use crate::paths::{ENDPOINT, SSE_ENDPOINT};

/// How many connections may wait to be accepted.
const BACKLOG: u32 = 4096;
/// The most that is kept of a request's head as the client spelt it.
const MAX_RAW_HEAD_BYTES: usize = 8 << 10;

/// A mock on a port. Dropping this closes the port and its connections.
#[derive(Debug)]
pub struct Listening {
    address: SocketAddr,
    task: JoinHandle<()>,
    exit: watch::Receiver<Option<u8>>,
}

/// What the connections of one port share.
struct HttpServer {
    service: Arc<Service>,
    on_loopback: bool,
    streamable_tap: Option<Tap>,
    sse_tap: Option<Tap>,
    /// Gets the status when a script exits.
    exit: watch::Sender<Option<u8>>,
}

type BodyError = Box<dyn std::error::Error + Send + Sync>;

impl Listening {
    pub(crate) fn start(service: Arc<Service>, address: SocketAddr) -> io::Result<Listening> {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        // On Windows this option would let two servers share the port.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        let listener = socket.listen(BACKLOG)?;
        let address = listener.local_addr()?;
        let (exit_sender, exit) = watch::channel(None);
        let server = Arc::new(HttpServer {
            on_loopback: address.ip().is_loopback(),
            streamable_tap: service.new_tap(Transport::Http),
            sse_tap: service.new_tap(Transport::Sse),
            exit: exit_sender,
            service,
        });
        Ok(Listening { address, task: tokio::spawn(server.serve(listener)), exit })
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
        if self.address.ip().is_unspecified() {
            format!("http://{}:{}{path}", Ipv4Addr::LOCALHOST, self.address.port())
        } else {
            format!("http://{}{path}", self.address)
        }
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// The next request's head, as far as it has arrived. hyper would not keep the letter case of its header names.
async fn peek_head(stream: &TcpStream) -> io::Result<String> {
    let mut bytes = vec![0; MAX_RAW_HEAD_BYTES];
    let length = stream.peek(&mut bytes).await?;
    let text = String::from_utf8_lossy(&bytes[..length]);
    Ok(text.split("\r\n\r\n").next().unwrap_or_default().to_owned())
}

impl HttpServer {
    /// Serves until a script exits.
    async fn serve(self: Arc<Self>, listener: TcpListener) {
        let mut exit = self.exit.subscribe();
        tokio::select! {
            () = accept_connections(listener, |stream| self.clone().serve_connection(stream)) => {}
            _ = exit.changed() => {}
        }
    }

    async fn serve_connection(self: Arc<Self>, stream: TcpStream) -> io::Result<()> {
        let raw_head = if self.service.keeps_raw_head { Some(peek_head(&stream).await?) } else { None };
        // The connection's first request takes it.
        let raw_head = Mutex::new(raw_head);
        let respond = service_fn(|request| self.respond(request, raw_head.lock().take()));
        let connection = http1::Builder::new()
            .writev(false)
            .title_case_headers(self.service.title_case)
            .serve_connection(TokioIo::new(stream), respond);
        connection.await.map_err(io::Error::other)
    }

    async fn respond(&self, request: Request<Incoming>, raw_head: Option<String>) -> io::Result<Response<Body>> {
        let (parts, body) = request.into_parts();
        let target = parts.uri.path_and_query().map_or("/", |target| target.as_str()).to_owned();
        let head = Arc::new(RequestHead { method: parts.method, target, headers: parts.headers });
        let transport = transport_of(&head);
        let tap = if transport == Transport::Sse { &self.sse_tap } else { &self.streamable_tap };
        let tap = tap.as_ref().map(|tap| tap.in_exchange(self.service.next_number()));
        let body = Limited::new(body, MAX_FRAME_BYTES).collect().await.map(|body| body.to_bytes());

        // What the guard answers is no part of the MCP conversation, so the observer is not shown it.
        if let Some(guard) = &self.service.guard
            && let Ok(body) = &body
            && let Some(response) = guard.intercept(&head, body.clone())
        {
            return Ok(response.map(Body::Whole));
        }
        let frame = body.map(frame_of);
        if let Some(tap) = &tap {
            record_request(tap, &head, &frame);
        }
        let (channel, queue) = Channel::for_http_response();
        match frame {
            Err(error) if error.is::<LengthLimitError>() => Packet::status(413).deliver(&channel),
            Err(error) => return Err(io::Error::other(error)),
            Ok(frame) => {
                let handler = &self.service.handler;
                let exchange = Exchange::new(handler.clone(), transport, handler.peer_of(&head), channel);
                exchange.state().on_loopback = self.on_loopback;
                let mut work = exchange.handle(Input { head: Some(head), frame, edge: None, raw_head });
                // Most requests are done at the first poll, and need no task.
                if futures_util::poll!(&mut work).is_pending() {
                    tokio::spawn(work);
                }
            }
        }
        Body::respond(queue, tap, &self.exit).await
    }
}

fn frame_of(body: Bytes) -> Option<Frame> {
    if body.is_empty() { None } else { Some(Frame::new(body, Framing::Body)) }
}

fn record_request(tap: &Tap, head: &Arc<RequestHead>, body: &Result<Option<Frame>, BodyError>) {
    tap.record(Role::Client, Wire::HttpRequest(head.clone()));
    let wire = match body {
        Ok(None) => return,
        Ok(Some(frame)) => Wire::Frame(frame.clone()),
        Err(error) if error.is::<LengthLimitError>() => Wire::Limit(TooLarge.to_string()),
        Err(error) => Wire::Closed(Closing::Broken(Disconnect::new(Cause::Reset, error.to_string()))),
    };
    tap.record(Role::Client, wire);
}
