//! Turns bare messages, which come with no sender and no HTTP status, into conversations.
//!
//! The sender is inferred from the method and the id. The events are made as if the transport were HTTP, because its
//! rules assume the least about order. A message with headers gets a made-up exchange, so that they can be judged.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use mcp_proctor_scenarios::wire::{Closing, Framing, Id, Kind, RequestHead, ResponseHead, headers, meta};
use mcp_proctor_scenarios::{Event, Frame, Message, Revision, Role, Transport, Wire, shapes};

use super::{ConversationSink, ConversationStart, Masking, RecordedEvent};

const MAX_PENDING: usize = 10_000;

/// `T` is the sink's state for a conversation.
pub(super) struct BareMessages<T> {
    conversation: Option<T>,
    /// `initialize` has been sent and not refused, so another one begins a new conversation.
    is_initialized: bool,
    /// The client has sent a legacy message, so `server/discover` begins a new conversation.
    is_legacy: bool,
    /// The requests that await a response, indexed by their sender.
    pending: [HashMap<Id, PendingRequest>; 2],
}

struct PendingRequest {
    line: usize,
    exchange: Option<u64>,
    progress_token: Option<Id>,
    is_initialize: bool,
}

impl<T> Default for BareMessages<T> {
    fn default() -> Self {
        BareMessages { conversation: None, is_initialized: false, is_legacy: false, pending: Default::default() }
    }
}

impl<T> BareMessages<T> {
    pub fn add(
        &mut self,
        sink: &mut impl ConversationSink<Conversation = T>,
        frame: Frame,
        headers: Option<HeaderMap>,
        line: usize,
    ) {
        let first = frame.messages().next();
        let method = first.map_or("", Message::method);
        if (self.is_initialized && method == "initialize") || (self.is_legacy && method == "server/discover") {
            self.finish(sink);
        }
        let is_from_client = first.is_some_and(|message| self.is_from_client(message, headers.as_ref()));
        let sender = if is_from_client { Role::Client } else { Role::Server };
        self.is_legacy |= is_from_client && first.is_some_and(|message| message.meta(meta::PROTOCOL_VERSION).is_none());

        // A made-up exchange takes the number of its line.
        let new_exchange = headers.is_some().then_some(line as u64);
        let own_exchange = if is_from_client { new_exchange } else { None };
        let answered_exchange = self.track_requests(&frame, sender, own_exchange, line);
        let mut exchange = own_exchange.or(answered_exchange);
        if exchange.is_none() && method.is_empty() {
            // A response's headers can show its revision even if its request is missing.
            exchange = new_exchange;
        }

        let start = ConversationStart { transport: Transport::Http, is_whole: false, is_bare: true };
        let conversation = self.conversation.get_or_insert_with(|| sink.open(start));
        let mut emit = |sender, wire| {
            let event = Event { at: Duration::ZERO, sender, exchange, deliberate: false, wire };
            sink.follow(conversation, RecordedEvent { event, line, masking: Masking::None });
        };
        match exchange {
            Some(_) => emit_as_http(frame, sender, headers.unwrap_or_default(), emit),
            None => emit(sender, Wire::Frame(frame)),
        }
    }

    /// Ends the conversation, if there is one.
    pub fn finish(&mut self, sink: &mut impl ConversationSink<Conversation = T>) {
        if let Some(conversation) = std::mem::take(self).conversation {
            sink.close(conversation);
        }
    }

    /// Updates the pending requests. Returns the exchange of a request that the frame answers.
    fn track_requests(&mut self, frame: &Frame, sender: Role, exchange: Option<u64>, line: usize) -> Option<u64> {
        let mut answered_exchange = None;
        for message in frame.messages() {
            let Some(id) = message.id() else { continue };
            match message.kind() {
                Kind::Request => {
                    let pending = &mut self.pending[sender as usize];
                    if pending.len() >= MAX_PENDING {
                        pending.clear();
                    }
                    let is_initialize = message.method() == "initialize";
                    let progress_token = message.meta(meta::PROGRESS_TOKEN).map(Id::from);
                    pending.insert(id.into(), PendingRequest { line, exchange, progress_token, is_initialize });
                    self.is_initialized |= is_initialize;
                }
                Kind::Response if let Some(request) = self.pending[sender.peer() as usize].remove(&id.into()) => {
                    answered_exchange = answered_exchange.or(request.exchange);
                    if request.is_initialize && message.error().is_some() {
                        self.is_initialized = false;
                    }
                }
                _ => {}
            }
        }
        answered_exchange
    }

    fn has_pending(&self, sender: Role, id: &Id) -> bool {
        self.pending[sender as usize].contains_key(id)
    }

    fn is_from_client(&self, message: Message<'_>, headers: Option<&HeaderMap>) -> bool {
        let has_request_headers =
            headers.is_some_and(|all| all.contains_key(ACCEPT) || all.contains_key(headers::METHOD));
        if has_request_headers {
            return true;
        }
        match (message.kind(), message.method()) {
            (Kind::Other, _) => false,
            (Kind::Response, _) => self.is_response_from_client(message),
            (_, "notifications/progress") => {
                let token = Some(Id::from(&message.params()[meta::PROGRESS_TOKEN]));
                let asked_for_it =
                    |side: Role| self.pending[side as usize].values().any(|request| request.progress_token == token);
                asked_for_it(Role::Server) && !asked_for_it(Role::Client)
            }
            (_, "notifications/cancelled") => {
                let id = Id::from(&message.params()["requestId"]);
                self.has_pending(Role::Client, &id) || !self.has_pending(Role::Server, &id)
            }
            (kind, method) => {
                let newest_shape =
                    Revision::ALL.into_iter().rev().find_map(|revision| shapes::method(revision, method));
                if let Some(shape) = newest_shape
                    && shape.from_client != shape.from_server
                {
                    return shape.from_client;
                }
                // Either side may send this. A request is taken for the client's, unless its id is in use there.
                let is_id_in_use = message.id().is_some_and(|id| self.has_pending(Role::Client, &id.into()));
                kind == Kind::Request && !is_id_in_use
            }
        }
    }

    fn is_response_from_client(&self, response: Message<'_>) -> bool {
        let id = response.id().map(Id::from);
        let line_of_request = |side: Role| Some(self.pending[side as usize].get(id.as_ref()?)?.line);
        match (line_of_request(Role::Client), line_of_request(Role::Server)) {
            (Some(_), None) => has_result_of_client(response) == Some(true),
            (None, Some(_)) => true,
            // If both sides used the id, the later request is mostly answered first.
            (client_line, server_line) => has_result_of_client(response).unwrap_or(server_line > client_line),
        }
    }
}

/// Emits the HTTP events that would have carried a frame.
fn emit_as_http(frame: Frame, sender: Role, mut headers: HeaderMap, mut emit: impl FnMut(Role, Wire)) {
    headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static(headers::JSON));
    let awaits_response = frame.messages().any(|message| message.kind() == Kind::Request && message.id().is_some());
    let body = Wire::Frame(frame.reframed(Framing::Body));
    if sender == Role::Client {
        emit(sender, Wire::HttpRequest(Arc::new(RequestHead { method: Method::POST, target: "/".into(), headers })));
        emit(sender, body);
        if awaits_response {
            return;
        }
        emit(Role::Server, Wire::HttpResponse(Arc::new(ResponseHead { status: 202, headers: HeaderMap::new() })));
    } else {
        emit(sender, Wire::HttpResponse(Arc::new(ResponseHead { status: 200, headers })));
        emit(sender, body);
    }
    emit(Role::Server, Wire::Closed(Closing::Clean));
}

/// Whether a result has the members of an elicitation, a sample or a list of roots. `None` if it has no members.
fn has_result_of_client(response: Message<'_>) -> Option<bool> {
    let members = response.result()?.as_object().filter(|members| !members.is_empty())?;
    let has = |name: &str| members.keys().any(|key| key == name);
    let is_sample = has("content") && has("model") && has("role");
    let lists_roots = has("roots") && !has("content");
    Some(has("action") || is_sample || lists_roots)
}
