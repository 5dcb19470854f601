//! One input, and everything that is sent because of it.

use std::pin::pin;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue};
use mcp_proctor_scenarios::wire::sse::SseFields;
use mcp_proctor_scenarios::wire::{Id, Kind, headers};
use mcp_proctor_scenarios::{Message, Revision, Transport};
use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;
use tokio::sync::oneshot;

use crate::connection::channel::{Channel, Head, Out};
use crate::connection::input::Input;
use crate::connection::peer::Peer;
use crate::script::{self, Rewrite, Watch};
use crate::{Mock, Replies, server};

/// How many of a session's latest streams can be resumed.
const KEPT_STREAMS: usize = 32;
const USUAL_MESSAGE_BYTES: usize = 512;

pub(crate) struct Exchange {
    pub mock: Mock,
    pub transport: Transport,
    pub peer: Arc<Peer>,
    pub channel: Arc<Channel>,
    /// The steps that wait for what is sent.
    pub watch: OnceLock<Watch>,
    state: Mutex<State>,
}

pub(crate) struct State {
    pub revision: Option<Revision>,
    pub replies: Replies,
    /// Headers for the HTTP response, whatever its form.
    pub headers: HeaderMap,
    /// Whether this is a GET stream or a subscription.
    pub listening: bool,
    /// Whether the listener is one that only local names should reach.
    pub on_loopback: bool,
    /// For a member of a batch: its responses, which the batch will send.
    pub held: Option<Vec<Value>>,
}

/// One thing to send, before it is framed.
#[derive(Clone, Default)]
pub(crate) struct Packet {
    pub part: Part,
    pub message: Option<Value>,
    /// Bytes in place of a message.
    pub raw: Option<Bytes>,
    /// With a status, this begins an HTTP response if it still can.
    pub status: Option<u16>,
    pub headers: HeaderMap,
    pub sse: SseFields,
    pub rewrites: Vec<Rewrite>,
    pub piece_size: Option<usize>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Part {
    /// The head of an event stream.
    Opening,
    Priming,
    Endpoint,
    #[default]
    Message,
    /// A JSON-RPC response, or a whole HTTP response.
    Answer,
}

impl Packet {
    pub fn message(message: Value) -> Packet {
        Packet { message: Some(message), ..Packet::default() }
    }

    pub fn answer(status: Option<u16>, message: Option<Value>) -> Packet {
        Packet { part: Part::Answer, status, message, ..Packet::default() }
    }

    fn content(&self) -> Option<Vec<u8>> {
        let json = |message| {
            let mut bytes = Vec::with_capacity(USUAL_MESSAGE_BYTES);
            serde_json::to_writer(&mut bytes, message).expect("a JSON value can be written");
            bytes
        };
        self.raw.as_ref().map(|raw| raw.to_vec()).or_else(|| self.message.as_ref().map(json))
    }

    /// Frames this for `channel`, and queues it.
    pub fn deliver(self, channel: &Channel) {
        let starts = channel.needs_head();
        let whole = starts && self.part == Part::Answer;
        let framed = match self.content() {
            None => Bytes::new(),
            Some(content) if whole => content.into(),
            Some(content) if channel.is_http => self.sse.encode(&content),
            Some(mut content) => {
                content.push(b'\n');
                content.into()
            }
        };
        let bytes = self.rewrites.iter().fold(framed, |bytes, rewrite| rewrite.apply(&bytes));
        if starts {
            let headers = if self.status.is_some() { self.headers } else { stream_headers() };
            let body = (whole && self.piece_size.is_none()).then(|| bytes.clone());
            let done = body.is_some();
            channel.put(Out::Head(Box::new(Head { status: self.status.unwrap_or(200), headers, body })));
            if done {
                return;
            }
        }
        match self.piece_size {
            _ if bytes.is_empty() => {}
            None => channel.put(Out::Bytes(bytes)),
            Some(size) => {
                for piece in bytes.chunks(size) {
                    channel.put(Out::Bytes(bytes.slice_ref(piece)));
                    channel.put(Out::Flush);
                }
            }
        }
    }
}

fn stream_headers() -> HeaderMap {
    HeaderMap::from_iter([
        (CONTENT_TYPE, HeaderValue::from_static(headers::EVENT_STREAM)),
        (CACHE_CONTROL, HeaderValue::from_static("no-cache")),
        (http::HeaderName::from_static("x-accel-buffering"), HeaderValue::from_static("no")),
    ])
}

impl Exchange {
    pub fn new(mock: &Mock, transport: Transport, peer: Arc<Peer>, channel: Arc<Channel>) -> Arc<Exchange> {
        let replies = mock.config().replies;
        let state = State {
            revision: None,
            replies,
            headers: HeaderMap::new(),
            listening: false,
            on_loopback: false,
            held: None,
        };
        let (mock, watch, state) = (mock.clone(), OnceLock::new(), Mutex::new(state));
        Arc::new(Exchange { mock, transport, peer, channel, watch, state })
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn has_session(&self) -> bool {
        !Arc::ptr_eq(&self.peer, &self.mock.0.anonymous)
    }

    /// Deals with `input` to its end, or until it is cancelled. Most inputs need a single poll.
    pub fn handle(self: Arc<Self>, input: Input) -> BoxFuture<'static, ()> {
        Box::pin(async move {
            let mut work = pin!(async {
                match self.mock.config().steps.is_empty() {
                    true => server::serve(&self, &input).await,
                    false => script::incoming(&self, input.clone()).await,
                }
            });
            if futures_util::poll!(&mut work).is_pending() {
                tokio::select! { biased; () = self.cancelled(&input) => {}, () = work => {} }
                self.peer.state().running.retain(|_, cancel| !cancel.is_closed());
            }
            if self.channel.is_http && self.state().held.is_none() {
                self.conclude(&input).await;
            }
        })
    }

    async fn cancelled(&self, input: &Input) {
        if self.transport == Transport::Http && server::revision_of(self, input).is_some_and(Revision::is_modern) {
            return self.channel.closed().await;
        }
        // Callers without a session cannot be told apart, so none of them may cancel by id.
        if let Some(id) = input.request_id().filter(|_| self.has_session()) {
            let (cancel, cancelled) = oneshot::channel();
            self.peer.state().running.insert(Id::from(id), cancel);
            if cancelled.await.is_ok() {
                return;
            }
        }
        std::future::pending().await
    }

    /// Ends an HTTP response, even one for which there was nothing to say.
    async fn conclude(&self, input: &Input) {
        if self.channel.needs_head() {
            match self.transport == Transport::Http && input.request_id().is_some() {
                true => self.open_stream().await,
                false => self.send(Packet::answer(Some(202), None)).await,
            }
        }
        // The script has dropped even that.
        if self.channel.needs_head() {
            Packet::answer(Some(202), None).deliver(&self.channel);
        }
        self.channel.finish();
    }

    /// The channel on which messages travel.
    pub fn message_channel(&self) -> &Arc<Channel> {
        self.peer.home.as_ref().unwrap_or(&self.channel)
    }

    /// Begins the HTTP response as an event stream, unless it has begun.
    pub async fn open_stream(&self) {
        if !self.channel.needs_head() {
            return;
        }
        let (mut headers, listening, revision) = {
            let state = self.state();
            (state.headers.clone(), state.listening, state.revision)
        };
        headers.extend(stream_headers());
        self.emit(Packet { part: Part::Opening, status: Some(200), headers, ..Packet::default() }).await;
        let Some(revision) = revision.filter(|revision| !revision.is_modern() && self.transport == Transport::Http)
        else {
            return;
        };
        if self.has_session() && self.mock.config().event_store {
            self.channel.keep_events(self.mock.next_number(), listening);
            let streams = &mut self.peer.state().streams;
            streams.push_back(self.channel.clone());
            streams.drain(..streams.len().saturating_sub(KEPT_STREAMS));
        }
        if revision.has_priming_events() {
            let id = self.channel.next_event_id().unwrap_or_else(|| format!("{}-0", self.mock.next_number()));
            let sse = SseFields { id: Some(id), retry: Some("500".into()), ..SseFields::default() };
            self.emit(Packet { part: Part::Priming, raw: Some(Bytes::new()), sse, ..Packet::default() }).await;
        }
    }

    /// Sends a packet in the form that the transport and the mode call for.
    pub async fn send(&self, mut packet: Packet) {
        let kind = packet.message.as_ref().map(|message| Message(message).kind());
        let (replies, in_batch) = {
            let state = self.state();
            (state.replies, state.held.is_some())
        };
        if in_batch && packet.part == Part::Answer {
            packet.status = None;
        } else if self.transport == Transport::Http && self.channel.needs_head() {
            match packet.part {
                Part::Answer if packet.status.is_some() => {}
                Part::Answer if replies != Replies::Sse => packet.status = Some(200),
                _ if replies == Replies::Json && kind == Some(Kind::Notification) => return,
                _ => self.open_stream().await,
            }
        }
        if packet.status.is_some() && self.channel.needs_head() {
            packet.headers.extend(std::mem::take(&mut self.state().headers));
            if kind.is_some() {
                packet.headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static(headers::JSON));
            }
        } else {
            packet.status = None;
            self.label(&mut packet);
        }
        self.emit(packet).await;
    }

    /// Gives a packet the fields of an SSE event.
    pub fn label(&self, packet: &mut Packet) {
        if self.transport.is_http() && packet.part != Part::Endpoint {
            packet.sse.event = Some("message".into());
            packet.sse.id = self.channel.next_event_id();
        }
    }

    async fn emit(&self, packet: Packet) {
        match self.watch.get() {
            Some(watch) => script::outgoing(self, watch, packet).await,
            None => self.deliver(packet),
        }
    }

    /// Puts a packet on the wire, past the script.
    pub fn deliver(&self, packet: Packet) {
        if let (Part::Answer, Some(held)) = (packet.part, &mut self.state().held) {
            return held.extend(packet.message);
        }
        let channel = if packet.status.is_some() { &self.channel } else { self.message_channel() };
        packet.deliver(channel);
    }
}
