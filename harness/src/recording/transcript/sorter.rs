//! Sorts the lines of our transcripts into conversations.
//!
//! Each stdio stream, each legacy HTTP session and each HTTP+SSE stream is a conversation. Modern HTTP has no sessions,
//! so all of a launch's modern traffic is one conversation. The head of an HTTP request does not always show where it
//! belongs, so it is held back until its body or its stream's first event has been read.
//!
//! A recording may have begun late, so a request with an unknown session id starts a partial conversation, in which
//! checks that need earlier messages are skipped. `client/traffic.rs` differs on purpose: the mock has seen everything,
//! so there such a request is the client's fault.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use http::{HeaderValue, Method};
use mcp_proctor_scenarios::wire::{RequestHead, headers};
use mcp_proctor_scenarios::{Frame, Message, Revision, Transport, Wire};

use super::entry::Entry;
use super::{ConversationSink, ConversationStart, RecordedEvent};

/// Past this many open conversations the idlest one ends, and the rest of it becomes a fragment.
const MAX_CONVERSATIONS: usize = 256;
/// Past this many routes, all conversations end.
const MAX_ROUTES: usize = 50_000;
const MAX_HELD_EXCHANGES: usize = 1_000;

/// A key by which later lines of a launch find their conversation.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Route {
    Stdio,
    Modern,
    /// The conversation that `initialize` opened last.
    LatestLegacy,
    Session(HeaderValue),
    /// The URI to which an HTTP+SSE client posts.
    Endpoint(String),
    Exchange(u64),
}

/// Conversations are numbered in the order in which they open.
type ConversationId = usize;

/// `T` is the sink's state for a conversation.
pub(super) struct Sorter<T> {
    conversations: BTreeMap<ConversationId, OpenConversation<T>>,
    latest_id: ConversationId,
    /// By launch and route.
    routes: HashMap<(u64, Route), ConversationId>,
    /// The launches whose first line is in the input.
    whole_launches: HashSet<u64>,
    /// The heads that are held back, by launch and exchange.
    held: BTreeMap<(u64, u64), Vec<RecordedEvent>>,
}

struct OpenConversation<T> {
    conversation: T,
    latest_line: usize,
}

impl<T> Default for Sorter<T> {
    fn default() -> Self {
        Sorter {
            conversations: BTreeMap::new(),
            latest_id: 0,
            routes: HashMap::default(),
            whole_launches: HashSet::default(),
            held: BTreeMap::new(),
        }
    }
}

impl<T> Sorter<T> {
    pub fn add(&mut self, sink: &mut impl ConversationSink<Conversation = T>, entry: Entry, line: usize) {
        let Entry { launch, event, masking } = entry;
        if self.routes.len() + self.whole_launches.len() > MAX_ROUTES {
            self.finish(sink);
        }
        let Some(event) = event else {
            self.routes.remove(&(launch, Route::Stdio));
            self.whole_launches.insert(launch);
            return;
        };
        let seen = RecordedEvent { event, line, masking };
        match seen.event.exchange {
            Some(exchange) => self.add_http(sink, launch, exchange, seen),
            None => self.add_stdio(sink, launch, seen),
        }
    }

    /// Ends all conversations.
    pub fn finish(&mut self, sink: &mut impl ConversationSink<Conversation = T>) {
        // A request whose head is all that we have was cut off before its body, and cannot be judged.
        self.held.retain(|_, heads| heads.len() > 1);
        while let Some((&(launch, exchange), _)) = self.held.first_key_value() {
            self.release(sink, launch, exchange, None);
        }
        for conversation in std::mem::take(self).conversations.into_values() {
            sink.close(conversation.conversation);
        }
    }

    fn add_stdio(&mut self, sink: &mut impl ConversationSink<Conversation = T>, launch: u64, seen: RecordedEvent) {
        let id = self.find(launch, Route::Stdio).unwrap_or_else(|| {
            let is_whole = self.whole_launches.remove(&launch);
            self.open(sink, launch, Route::Stdio, Transport::Stdio, is_whole)
        });
        self.deliver(sink, launch, id, seen);
    }

    fn add_http(
        &mut self,
        sink: &mut impl ConversationSink<Conversation = T>,
        launch: u64,
        exchange: u64,
        seen: RecordedEvent,
    ) {
        if let Wire::HttpRequest(head) = &seen.event.wire {
            let head_is_enough = head.method != Method::POST && head.headers.contains_key(headers::SESSION_ID);
            self.held.insert((launch, exchange), vec![seen]);
            if head_is_enough || self.held.len() > MAX_HELD_EXCHANGES {
                self.release(sink, launch, exchange, None);
            }
            return;
        }
        if let Some(held) = self.held.get_mut(&(launch, exchange)) {
            let is_get = held.len() == 1 && request_head(held).is_some_and(|head| head.method == Method::GET);
            match &seen.event.wire {
                // Only the stream's first event shows whether this GET opens HTTP+SSE.
                Wire::HttpResponse(_) if is_get => return held.push(seen),
                Wire::Frame(frame) => self.release(sink, launch, exchange, Some(frame)),
                _ => self.release(sink, launch, exchange, None),
            }
        }
        // An exchange whose head lies outside the input has no route, and cannot be judged.
        if let Some(id) = self.find(launch, Route::Exchange(exchange)) {
            self.deliver(sink, launch, id, seen);
        }
    }

    /// The conversation that a route leads to, if it is still open.
    fn find(&self, launch: u64, route: Route) -> Option<ConversationId> {
        self.routes.get(&(launch, route)).copied().filter(|id| self.conversations.contains_key(id))
    }

    fn open(
        &mut self,
        sink: &mut impl ConversationSink<Conversation = T>,
        launch: u64,
        route: Route,
        transport: Transport,
        is_whole: bool,
    ) -> ConversationId {
        if self.conversations.len() >= MAX_CONVERSATIONS {
            self.close_idlest(sink);
        }
        self.latest_id += 1;
        let conversation = sink.open(ConversationStart { transport, is_whole, is_bare: false });
        self.conversations.insert(self.latest_id, OpenConversation { conversation, latest_line: 0 });
        self.routes.insert((launch, route), self.latest_id);
        self.latest_id
    }

    fn close_idlest(&mut self, sink: &mut impl ConversationSink<Conversation = T>) {
        let idlest = self.conversations.iter().min_by_key(|(_, conversation)| conversation.latest_line);
        if let Some((&id, _)) = idlest
            && let Some(conversation) = self.conversations.remove(&id)
        {
            sink.close(conversation.conversation);
        }
    }

    /// Decides which conversation an exchange belongs to, and delivers the heads that were held back.
    fn release(
        &mut self,
        sink: &mut impl ConversationSink<Conversation = T>,
        launch: u64,
        exchange: u64,
        first_frame: Option<&Frame>,
    ) {
        let held = self.held.remove(&(launch, exchange)).unwrap_or_default();
        let Some(head) = request_head(&held) else { return };
        let id = match self.sse_conversation(sink, launch, head, first_frame) {
            Some(id) => id,
            None => self.streamable_conversation(sink, launch, head, first_frame),
        };
        self.routes.insert((launch, Route::Exchange(exchange)), id);
        for seen in held {
            self.deliver(sink, launch, id, seen);
        }
    }

    /// Finds or opens the conversation of an exchange, if its transport is HTTP+SSE.
    fn sse_conversation(
        &mut self,
        sink: &mut impl ConversationSink<Conversation = T>,
        launch: u64,
        head: &RequestHead,
        first_frame: Option<&Frame>,
    ) -> Option<ConversationId> {
        if let Some(frame) = first_frame
            && frame.is_endpoint()
        {
            let route = endpoint_route(&String::from_utf8_lossy(frame.bytes()));
            return Some(self.open(sink, launch, route, Transport::Sse, true));
        }
        if head.method == Method::POST
            && let Some(id) = self.find(launch, endpoint_route(&head.target))
        {
            return Some(id);
        }
        // The stream may have been opened before the input starts. The usual form of its endpoint gives it away.
        if !self.whole_launches.contains(&launch) && head.target.to_ascii_lowercase().contains("?session") {
            return Some(self.open(sink, launch, endpoint_route(&head.target), Transport::Sse, false));
        }
        None
    }

    /// Finds or opens the conversation of an exchange over Streamable HTTP.
    fn streamable_conversation(
        &mut self,
        sink: &mut impl ConversationSink<Conversation = T>,
        launch: u64,
        head: &RequestHead,
        first_frame: Option<&Frame>,
    ) -> ConversationId {
        let message = first_frame.and_then(|frame| frame.messages().next());
        if message.is_some_and(|message| message.method() == "initialize") {
            return self.open(sink, launch, Route::LatestLegacy, Transport::Http, true);
        }
        let session = head.headers.get(headers::SESSION_ID).cloned().map(Route::Session);
        if let Some(session) = &session
            && let Some(id) = self.find(launch, session.clone())
        {
            return id;
        }
        if is_modern(head, message) {
            return self.find(launch, Route::Modern).unwrap_or_else(|| {
                let was_open_before = self.routes.contains_key(&(launch, Route::Modern));
                let is_whole = self.whole_launches.contains(&launch) && !was_open_before;
                self.open(sink, launch, Route::Modern, Transport::Http, is_whole)
            });
        }
        if let Some(unknown_session) = session {
            return self.open(sink, launch, unknown_session, Transport::Http, false);
        }
        let latest = self.find(launch, Route::LatestLegacy).or_else(|| self.find(launch, Route::Modern));
        latest.unwrap_or_else(|| self.open(sink, launch, Route::LatestLegacy, Transport::Http, false))
    }

    /// Passes an event to the sink, and keeps the routes up to date.
    fn deliver(
        &mut self,
        sink: &mut impl ConversationSink<Conversation = T>,
        launch: u64,
        id: ConversationId,
        seen: RecordedEvent,
    ) {
        match (&seen.event.wire, seen.event.exchange) {
            (Wire::HttpResponse(head), _) if let Some(session) = head.headers.get(headers::SESSION_ID) => {
                self.routes.insert((launch, Route::Session(session.clone())), id);
            }
            (Wire::Closed(_) | Wire::Limit(_), Some(exchange)) => {
                self.routes.remove(&(launch, Route::Exchange(exchange)));
            }
            _ => {}
        }
        if let Some(conversation) = self.conversations.get_mut(&id) {
            conversation.latest_line = seen.line;
            sink.follow(&mut conversation.conversation, seen);
        }
    }
}

fn request_head(held: &[RecordedEvent]) -> Option<&RequestHead> {
    if let Wire::HttpRequest(head) = &held.first()?.event.wire { Some(head) } else { None }
}

/// An endpoint is known by its query or its last segment, which are the same in an absolute and a relative URI.
fn endpoint_route(uri: &str) -> Route {
    let end = uri.split_once('?').or(uri.rsplit_once('/')).map_or(uri, |(_, end)| end);
    Route::Endpoint(end.trim().to_owned())
}

fn is_modern(head: &RequestHead, message: Option<Message<'_>>) -> bool {
    let named = headers::text(&head.headers, headers::PROTOCOL_VERSION).and_then(Revision::named);
    named.is_some_and(Revision::is_modern) || message.is_some_and(Message::is_modern)
}
