//! An HTTP proxy before one server. Streams are passed on as they come.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use foldhash::HashSet;
use futures_util::stream;
use http::header::{self, HeaderName};
use http::request::Parts;
use http::{HeaderMap, HeaderValue, Request, Response, StatusCode};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited, StreamBody};
use hyper::body::{Body as _, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use mcp_proctor_scenarios::wire::sse::SseDecoder;
use mcp_proctor_scenarios::wire::{
    Closing, Disconnect, Framing, MAX_FRAME_BYTES, RequestHead, ResponseHead, TooLarge, headers,
};
use mcp_proctor_scenarios::{Frame, Role, Wire};
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use url::{Position, Url};

use super::Recorder;
use crate::connect::target::is_loopback;
use crate::connect::transport::{Connection, Pool, broken};

/// Headers that concern one connection, and not the exchange.
const HOP_HEADERS: [&str; 7] =
    ["connection", "keep-alive", "proxy-authorization", "te", "transfer-encoding", "upgrade", "expect"];
/// How long to wait after a failed accept, which mostly means that no file descriptor is free.
const ACCEPT_PAUSE: Duration = Duration::from_millis(20);

type Body = UnsyncBoxBody<Bytes, io::Error>;

pub struct Proxy {
    recorder: Arc<Recorder>,
    pool: Arc<Pool>,
    /// The user's own headers, which every request gets.
    added: HeaderMap,
    on_loopback: bool,
    exchanges: AtomicU64,
    /// The paths that HTTP+SSE streams have named for messages.
    message_paths: Mutex<HashSet<String>>,
}

impl Proxy {
    /// Serves until the transcript cannot be written.
    pub async fn serve(listener: TcpListener, recorder: Arc<Recorder>, pool: Arc<Pool>, added: HeaderMap) {
        let on_loopback = listener.local_addr().is_ok_and(|address| address.ip().is_loopback());
        let (exchanges, message_paths) = Default::default();
        let proxy = Arc::new(Proxy { recorder, pool, added, on_loopback, exchanges, message_paths });
        let mut connections = JoinSet::new();
        loop {
            let accepted = tokio::select! {
                accepted = listener.accept() => accepted,
                Some(_) = connections.join_next() => continue,
                () = proxy.recorder.failed() => return,
            };
            let Ok((stream, _)) = accepted else {
                tokio::time::sleep(ACCEPT_PAUSE).await;
                continue;
            };
            let proxy = proxy.clone();
            connections.spawn(async move {
                stream.set_nodelay(true)?;
                let service = service_fn(|request| proxy.clone().relay(request));
                http1::Builder::new().serve_connection(TokioIo::new(stream), service).await.map_err(io::Error::other)
            });
        }
    }

    /// The server cannot see the client's `Host`, and a web page must not borrow the credentials that we add.
    fn admits(&self, request: &HeaderMap) -> bool {
        let is_local = |scheme: &str, name: HeaderName| {
            let url = |value: &HeaderValue| Url::parse(&format!("{scheme}{}", value.to_str().ok()?)).ok();
            request.get_all(name).iter().all(|value| url(value).is_some_and(|url| is_loopback(&url)))
        };
        let lends = !self.added.is_empty() || self.pool.url.query().is_some();
        (!self.on_loopback || is_local("http://", header::HOST)) && (!lends || is_local("", header::ORIGIN))
    }

    fn is_endpoint(&self, path: &str) -> bool {
        path.trim_end_matches('/') == self.pool.url.path().trim_end_matches('/')
    }

    /// Signing in goes to other paths. It is no part of the conversation, and its bodies hold tokens.
    fn is_conversation(&self, request: &Parts) -> bool {
        let message_paths = self.message_paths.lock();
        self.is_endpoint(request.uri.path()) || message_paths.contains(request.uri.path())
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
        let number = self.is_conversation(&parts).then(|| self.exchanges.fetch_add(1, Ordering::Relaxed) + 1);
        let host = headers::text(&parts.headers, header::HOST).unwrap_or_default();
        let mut tap = Tap { own_origin: format!("http://{host}"), proxy: self.clone(), number };
        let target = parts.uri.path_and_query().map_or("/", |target| target.as_str()).to_owned();
        let mut head = RequestHead { method: parts.method, target, headers: parts.headers };
        head.headers.extend(self.added.clone());
        let request = self.upstream(&head, body.clone())?;
        tap.record(Role::Client, Wire::HttpRequest(Arc::new(head)))?;
        if !body.is_empty() {
            tap.record(Role::Client, Wire::Frame(Frame::new(body, Framing::Body)))?;
        }
        let (response, connection) = self.pool.send(request, false).await.map_err(|why| tap.broken(why))?;
        let (mut parts, body) = response.into_parts();
        let head = ResponseHead { status: parts.status.as_u16(), headers: parts.headers.clone() };
        tap.record(Role::Server, Wire::HttpResponse(Arc::new(head)))?;
        if parts.headers.get(header::CONTENT_ENCODING).is_some_and(|coding| coding != "identity") {
            tap.end(Wire::Limit("the response is compressed".to_owned()))?;
        }
        HOP_HEADERS.into_iter().for_each(|name| drop(parts.headers.remove(name)));
        if let Some(location) = headers::text(&parts.headers, header::LOCATION).and_then(|url| tap.through_us(url)) {
            parts.headers.insert(header::LOCATION, location.try_into().map_err(io::Error::other)?);
        }
        let decoder = headers::has_content_type(&parts.headers, headers::EVENT_STREAM).then(SseDecoder::default);
        // A server that refuses a request may not have read its body, which would spoil the next one.
        let connection = Some(connection).filter(|_| parts.status.as_u16() < 400);
        let mut reply = Reply { tap, body, decoder, whole: BytesMut::new(), connection };
        if reply.body.is_end_stream() {
            reply.finish()?;
        }
        let chunks = stream::try_unfold(reply, async |mut reply| {
            io::Result::Ok(reply.next().await?.map(|chunk| (hyper::body::Frame::data(chunk), reply)))
        });
        Ok(Response::from_parts(parts, StreamBody::new(chunks).boxed_unsync()))
    }

    fn upstream(&self, head: &RequestHead, body: Bytes) -> io::Result<Request<crate::connect::transport::Body>> {
        let mut request = Request::new(Pool::body(body, false));
        // The URL that we print leaves out the server's query, which can hold a key.
        let target = match self.pool.url.query().filter(|_| self.is_endpoint(&head.target)) {
            Some(query) => format!("{}?{query}", head.target),
            None => head.target.clone(),
        };
        *request.uri_mut() = target.try_into().map_err(io::Error::other)?;
        (*request.method_mut(), *request.headers_mut()) = (head.method.clone(), head.headers.clone());
        // A compressed reply could not be recorded.
        for name in HOP_HEADERS.into_iter().chain(["host", "accept-encoding"]) {
            request.headers_mut().remove(name);
        }
        Ok(request)
    }
}

fn refusal(status: StatusCode, why: impl ToString) -> Response<Body> {
    let mut response = Response::new(Full::from(why.to_string()).map_err(io::Error::other).boxed_unsync());
    *response.status_mut() = status;
    response
}

/// Records one exchange. If it is dropped before the end, the client has gone away.
struct Tap {
    proxy: Arc<Proxy>,
    /// None if the exchange is not recorded, or no longer.
    number: Option<u64>,
    /// Where the client reaches us.
    own_origin: String,
}

impl Tap {
    fn record(&self, sender: Role, wire: Wire) -> io::Result<()> {
        self.number.map_or(Ok(()), |number| self.proxy.recorder.record(sender, Some(number), wire))
    }

    fn end(&mut self, wire: Wire) -> io::Result<()> {
        self.record(Role::Server, wire).map(|()| self.number = None)
    }

    /// The error with which the client's connection is broken too.
    fn broken(&mut self, why: Disconnect) -> io::Error {
        let _ = writeln!(io::stderr(), "mcp-proctor: {}", mcp_proctor_reports::text::visible(&why.message));
        self.end(Wire::Closed(Closing::Broken(why.clone()))).err().unwrap_or(io::Error::other(why))
    }

    /// An absolute URL of the server, as the client must use it to stay with us.
    fn through_us(&self, url: &str) -> Option<String> {
        let path = url.strip_prefix(&self.proxy.pool.url[..Position::BeforePath])?;
        path.starts_with('/').then(|| format!("{}{path}", self.own_origin))
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        let _ = self.record(Role::Client, Wire::Closed(Closing::Clean));
    }
}

struct Reply {
    tap: Tap,
    body: Incoming,
    /// For a stream. Any other body is gathered in `whole`.
    decoder: Option<SseDecoder>,
    whole: BytesMut,
    connection: Option<Connection>,
}

impl Reply {
    async fn next(&mut self) -> io::Result<Option<Bytes>> {
        let frame = self.body.frame().await.transpose();
        let frame = frame.map_err(|error| self.tap.broken(broken(&error)))?;
        let mut chunk = frame.and_then(|frame| frame.into_data().ok());
        if let Some(chunk) = chunk.as_mut().filter(|_| self.tap.number.is_some()) {
            self.take(chunk)?;
        }
        if chunk.is_none() || self.body.is_end_stream() {
            self.finish()?;
        }
        Ok(chunk)
    }

    fn take(&mut self, chunk: &mut Bytes) -> io::Result<()> {
        let Some(decoder) = &mut self.decoder else {
            self.whole.extend_from_slice(chunk);
            let fits = self.whole.len() <= MAX_FRAME_BYTES;
            return if fits { Ok(()) } else { self.tap.end(Wire::Limit(TooLarge.to_string())) };
        };
        decoder.push(chunk);
        loop {
            let frame = match decoder.next_frame() {
                Ok(Some(frame)) => frame,
                Ok(None) => return Ok(()),
                Err(limit) => return self.tap.end(Wire::Limit(limit.to_string())),
            };
            if frame.is_endpoint() {
                let (uri, proxy) = (String::from_utf8_lossy(frame.bytes()), &self.tap.proxy);
                let path = proxy.pool.url.join(&uri).ok().map(|url| url.path().to_owned());
                proxy.message_paths.lock().extend(path);
                if let Some((ours, text)) = self.tap.through_us(&uri).zip(std::str::from_utf8(chunk).ok()) {
                    *chunk = text.replacen(&*uri, &ours, 1).into();
                }
            }
            self.tap.record(Role::Server, Wire::Frame(frame))?;
        }
    }

    fn finish(&mut self) -> io::Result<()> {
        let whole = (!self.whole.is_empty()).then(|| Frame::new(self.whole.split(), Framing::Body));
        let last = self.decoder.as_mut().and_then(SseDecoder::finish).or(whole);
        last.map_or(Ok(()), |frame| self.tap.record(Role::Server, Wire::Frame(frame)))?;
        self.connection.take().into_iter().for_each(|connection| self.tap.proxy.pool.release(connection));
        self.tap.end(Wire::Closed(Closing::Clean))
    }
}
