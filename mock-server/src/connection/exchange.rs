//! An exchange is one input and everything that is sent because of it.
//!
//! A handler sends packets without caring about the transport. The exchange chooses their form: a line, a JSON body,
//! or an event on a stream that it opens when one is first needed.

use std::pin::Pin;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue};
use mcp_proctor_scenarios::wire::sse::SseFields;
use mcp_proctor_scenarios::wire::{Id, Kind, headers};
use mcp_proctor_scenarios::{Message, Revision, Transport};
use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;
use tokio::sync::oneshot;

use super::packet::stream_headers;
use super::{Channel, Handler, Input, Interceptor, Packet, PacketKind, Peer};
use crate::Replies;

/// How many of a session's latest streams can be resumed.
const KEPT_STREAMS: usize = 32;
/// How many milliseconds a client is asked to wait before it resumes a stream.
const RETRY_MS: &str = "500";

pub(crate) struct Exchange {
    pub handler: Arc<dyn Handler>,
    pub transport: Transport,
    pub peer: Arc<Peer>,
    /// The byte stream, or the response to this input's HTTP request.
    pub channel: Arc<Channel>,
    interceptor: OnceLock<Box<dyn Interceptor>>,
    state: Mutex<ExchangeState>,
}

#[derive(Default)]
pub(crate) struct ExchangeState {
    pub revision: Option<Revision>,
    pub replies: Replies,
    /// Headers for the HTTP response, whether it becomes a body or a stream.
    pub headers: HeaderMap,
    /// Whether this is a GET stream or a subscription.
    pub listening: bool,
    /// Whether the request came to a loopback address, which only local host names should reach.
    pub on_loopback: bool,
    /// Set for a member of a batch. Its responses are collected here, and the batch sends them.
    pub batch_responses: Option<Vec<Value>>,
}

/// How a client cancels a request.
pub(crate) enum Cancellation {
    ByDisconnecting,
    ByNotification,
}

impl Exchange {
    pub fn new(
        handler: Arc<dyn Handler>,
        transport: Transport,
        peer: Arc<Peer>,
        channel: Arc<Channel>,
    ) -> Arc<Exchange> {
        let state = ExchangeState { replies: handler.connection_settings().replies, ..ExchangeState::default() };
        Arc::new(Exchange { handler, transport, peer, channel, interceptor: OnceLock::new(), state: Mutex::new(state) })
    }

    pub fn state(&self) -> MutexGuard<'_, ExchangeState> {
        self.state.lock()
    }

    pub fn has_session(&self) -> bool {
        !self.peer.is_anonymous
    }

    pub fn is_in_batch(&self) -> bool {
        self.state().batch_responses.is_some()
    }

    /// Gives `interceptor` all that is sent from now on. Only the first call has an effect.
    pub fn intercept_with(&self, interceptor: impl Interceptor + 'static) {
        self.interceptor.get_or_init(|| Box::new(interceptor));
    }

    /// Passes `input` to the handler. For most inputs the future is ready at its first poll.
    pub fn handle(self: Arc<Self>, input: Input) -> BoxFuture<'static, ()> {
        self.handler.clone().handle(self, input)
    }

    /// Runs a handler's `work` until it is done or the client cancels it, and then ends the HTTP response.
    ///
    /// `cancellation` is called only if the work has to wait.
    pub async fn run(
        &self,
        input: &Input,
        mut work: Pin<&mut impl Future<Output = ()>>,
        cancellation: impl FnOnce() -> Cancellation,
    ) {
        if futures_util::poll!(&mut work).is_pending() {
            tokio::select! {
                biased;
                () = self.cancelled(input, cancellation()) => {}
                () = work => {}
            }
            if let Some(id) = input.request_id() {
                self.peer.forget_finished_request(&Id::from(id));
            }
        }
        if self.channel.is_http && !self.is_in_batch() {
            self.end_response(input).await;
        }
    }

    /// Resolves if the client cancels `input`.
    async fn cancelled(&self, input: &Input, cancellation: Cancellation) {
        if let Cancellation::ByDisconnecting = cancellation {
            return self.channel.closed().await;
        }
        // Callers without a session cannot be told apart, so none of them may cancel by id.
        if self.has_session()
            && let Some(id) = input.request_id()
        {
            let (cancel, cancelled) = oneshot::channel();
            self.peer.state().running.insert(Id::from(id), cancel);
            if cancelled.await.is_ok() {
                return;
            }
        }
        std::future::pending().await
    }

    /// Ends the HTTP response. If nothing was sent, a request gets an empty stream and anything else a 202.
    async fn end_response(&self, input: &Input) {
        if self.channel.needs_head() {
            if self.transport == Transport::Http && input.request_id().is_some() {
                self.open_stream().await;
            } else {
                self.send(Packet::status(202)).await;
            }
        }
        // An interceptor may have dropped that too, but HTTP needs some response.
        if self.channel.needs_head() {
            Packet::status(202).deliver(&self.channel);
        }
        self.channel.finish();
    }

    /// The channel that carries messages. Over HTTP+SSE that is the session's stream, and not the POST's response.
    pub fn message_channel(&self) -> &Arc<Channel> {
        self.peer.sole_stream.as_ref().unwrap_or(&self.channel)
    }

    /// Begins the HTTP response as an event stream, unless it has begun.
    pub async fn open_stream(&self) {
        if !self.channel.needs_head() {
            return;
        }
        let mut headers = self.state().headers.clone();
        headers.extend(stream_headers());
        self.emit(Packet { kind: PacketKind::StreamHead, status: Some(200), headers, ..Packet::default() }).await;

        // Only legacy Streamable HTTP has resumable streams.
        let Some(revision) = self.state().revision else { return };
        if revision.is_modern() || self.transport != Transport::Http {
            return;
        }
        let settings = self.handler.connection_settings();
        if self.has_session() && settings.event_store {
            self.make_resumable(settings.next_number());
        }
        if revision.has_priming_events() {
            let id = self.channel.next_event_id().unwrap_or_else(|| format!("{}-0", settings.next_number()));
            let sse = SseFields { id: Some(id), retry: Some(RETRY_MS.into()), ..SseFields::default() };
            self.emit(Packet { kind: PacketKind::Priming, raw: Some(Bytes::new()), sse, ..Packet::default() }).await;
        }
    }

    fn make_resumable(&self, stream_number: u64) {
        let is_get_stream = self.state().listening;
        self.channel.keep_events(stream_number, is_get_stream);
        let streams = &mut self.peer.state().resumable_streams;
        streams.push_back(self.channel.clone());
        if streams.len() > KEPT_STREAMS {
            streams.pop_front();
        }
    }

    /// Sends a packet in the form that the transport and the `replies` mode call for.
    pub async fn send(&self, mut packet: Packet) {
        let is_response = packet.kind == PacketKind::Response;
        if is_response && self.is_in_batch() {
            packet.status = None;
        } else if self.transport == Transport::Http && self.channel.needs_head() {
            let replies = self.state().replies;
            let is_notification = |message| Message(message).kind() == Kind::Notification;
            if is_response && (packet.status.is_some() || replies != Replies::Sse) {
                packet.status.get_or_insert(200);
            } else if replies == Replies::Json && packet.message.as_ref().is_some_and(is_notification) {
                // A JSON body has room for the response only.
                return;
            } else {
                self.open_stream().await;
            }
        }
        if packet.status.is_some() && self.channel.needs_head() {
            packet.headers.extend(std::mem::take(&mut self.state().headers));
            if packet.message.is_some() {
                packet.headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static(headers::JSON));
            }
        } else {
            packet.status = None;
            self.add_event_fields(&mut packet);
        }
        self.emit(packet).await;
    }

    /// Gives a packet the type and the id of an SSE event.
    pub fn add_event_fields(&self, packet: &mut Packet) {
        if self.transport.is_http() && packet.kind != PacketKind::Endpoint {
            packet.sse.event = Some("message".into());
            packet.sse.id = self.channel.next_event_id();
        }
    }

    async fn emit(&self, packet: Packet) {
        match self.interceptor.get() {
            Some(interceptor) => interceptor.intercept(self, packet).await,
            None => self.deliver(packet),
        }
    }

    /// Queues a packet as it is, without showing it to the interceptor.
    pub fn deliver(&self, packet: Packet) {
        if packet.kind == PacketKind::Response
            && let Some(responses) = &mut self.state().batch_responses
        {
            return responses.extend(packet.message);
        }
        let channel = if packet.status.is_some() { &self.channel } else { self.message_channel() };
        packet.deliver(channel);
    }
}
