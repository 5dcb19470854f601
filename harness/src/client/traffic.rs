//! Receives all that a mock sees of its clients, sorts it into conversations, and has the rules judge each of them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use http::Method;
use mcp_proctor_mock::{self as mock, Observer};
use mcp_proctor_scenarios::wire::{Kind, RequestHead, client_identity, headers};
use mcp_proctor_scenarios::{Event, Message, Revision, Role, Transport, Wire};
use parking_lot::{Mutex, MutexGuard};

use super::event_view::EventViews;
use super::progress::FurthestStep;
use super::received::ReceivedCalls;
use crate::connect::live;
use crate::judge::{Conversation, Judge, Ledger, rules};

/// Past this many conversations, the oldest is closed, and the rest of it is not judged.
const MAX_CONVERSATIONS: usize = 256;

/// Collects a mock's traffic. Clones share their state.
#[derive(Clone, Default)]
pub struct TrafficCollector(Arc<Mutex<CollectorState>>);

#[derive(Default)]
struct CollectorState {
    traffic: ClientTraffic,
    is_closed: bool,
    /// The conversations by their number, which counts from 1.
    conversations: BTreeMap<usize, JudgedConversation>,
    /// The number of the conversation that each open HTTP exchange belongs to.
    exchanges: HashMap<u64, usize>,
    /// The head of each POST whose body has not come yet. The body decides which conversation it belongs to.
    waiting_heads: HashMap<u64, Event>,
}

/// What a client has done, over all of its conversations.
#[derive(Default)]
pub struct ClientTraffic {
    /// The rules' verdicts on the conversations that have been closed.
    pub ledger: Ledger,
    /// Kept only if a scenario's expectations will be matched against them.
    pub events: Option<EventViews>,
    pub received: ReceivedCalls,
    pub furthest_step: FurthestStep,
    /// Each revision in which the client has sent a request, with the latest last.
    pub spoken: Vec<Revision>,
    /// The client's name and version.
    pub identity: Option<String>,
    /// The transport of its latest request.
    pub transport: Option<Transport>,
    pub last_event_at: Option<Instant>,
    /// Whether the client's latest act was to end its session or its byte stream.
    pub has_left: bool,
    /// The limit of ours that cut the record short, if one did.
    pub limit: Option<String>,
}

/// One byte stream, or one session over HTTP.
struct JudgedConversation {
    source: mock::Conversation,
    /// The session's id or, over HTTP+SSE, its endpoint.
    session: Option<String>,
    judge: Judge,
    last_event_at: Duration,
}

impl TrafficCollector {
    /// A collector that also keeps every event, for a scenario's expectations.
    pub fn keeping_events() -> TrafficCollector {
        let collector = TrafficCollector::default();
        collector.traffic().events = Some(EventViews::default());
        collector
    }

    /// The observer to put in the mock's configuration.
    pub fn observer(&self) -> Observer {
        let state = self.0.clone();
        Observer::new(move |source, event| state.lock().receive(source, event))
    }

    /// The observer for a second mock. Each mock counts its HTTP exchanges from the start, so these are renumbered.
    pub fn second_observer(&self) -> Observer {
        let state = self.0.clone();
        Observer::new(move |source, event: Event| {
            let exchange = event.exchange.map(|number| u64::MAX - number);
            state.lock().receive(source, Event { exchange, ..event });
        })
    }

    /// The traffic so far. The mock waits while the guard is held.
    pub fn traffic(&self) -> parking_lot::MappedMutexGuard<'_, ClientTraffic> {
        MutexGuard::map(self.0.lock(), |state| &mut state.traffic)
    }

    /// Stops collecting, and returns the traffic with all of its verdicts. `silence` is how long the client had been
    /// silent, if that is why we stop.
    pub fn close(&self, silence: Option<Duration>) -> ClientTraffic {
        let closed = CollectorState { is_closed: true, ..CollectorState::default() };
        let CollectorState { mut traffic, conversations, .. } = std::mem::replace(&mut *self.0.lock(), closed);
        for conversation in conversations.into_values() {
            traffic.ledger.absorb(conversation.close(silence));
        }
        traffic
    }
}

impl CollectorState {
    fn receive(&mut self, source: mock::Conversation, event: Event) {
        if self.is_closed {
            return;
        }
        self.traffic.last_event_at = Some(Instant::now());
        let Some(exchange) = event.exchange else {
            let number = self.latest_from(source).unwrap_or_else(|| self.open(source));
            return self.deliver(number, event);
        };
        match &event.wire {
            Wire::HttpRequest(head) if head.method == Method::POST => {
                self.waiting_heads.insert(exchange, event);
            }
            // Over HTTP+SSE, every GET starts a session.
            Wire::HttpRequest(_) => self.begin_exchange(source, exchange, event, source.transport == Transport::Sse),
            wire => {
                if let Some(head) = self.waiting_heads.remove(&exchange) {
                    let needs_no_session = matches!(wire, Wire::Frame(frame) if frame.messages().any(needs_no_session));
                    self.begin_exchange(source, exchange, head, needs_no_session);
                }
                self.continue_exchange(exchange, event);
            }
        }
    }

    /// Delivers the head of an HTTP request to the conversation that it names, or else to the latest. If it
    /// `needs_no_session` and the latest has had its handshake, it starts a new one.
    fn begin_exchange(&mut self, source: mock::Conversation, exchange: u64, event: Event, needs_no_session: bool) {
        let Wire::HttpRequest(head) = &event.wire else { return };
        let mut latest = self.latest_from(source);
        if needs_no_session && latest.is_some_and(|number| self.conversations[&number].judge.conversation.negotiated) {
            latest = None;
        }
        let number = self.named_by(source, head).or(latest).unwrap_or_else(|| self.open(source));
        self.exchanges.insert(exchange, number);
        self.deliver(number, event);
    }

    fn continue_exchange(&mut self, exchange: u64, event: Event) {
        let Some(&number) = self.exchanges.get(&exchange) else { return };
        if matches!(event.wire, Wire::Closed(_) | Wire::Limit(_)) {
            self.exchanges.remove(&exchange);
        }
        self.deliver(number, event);
    }

    fn latest_from(&self, source: mock::Conversation) -> Option<usize> {
        let (number, _) = self.conversations.iter().rfind(|(_, conversation)| conversation.source == source)?;
        Some(*number)
    }

    /// The conversation that a request names, by its session id or by the endpoint of HTTP+SSE.
    fn named_by(&self, source: mock::Conversation, head: &RequestHead) -> Option<usize> {
        let session = headers::text(&head.headers, headers::SESSION_ID).unwrap_or(&head.target);
        let is_named = |known: &JudgedConversation| known.source == source && known.session.as_deref() == Some(session);
        let (number, _) = self.conversations.iter().rfind(|(_, conversation)| is_named(conversation))?;
        Some(*number)
    }

    /// Starts a conversation, and returns its number.
    fn open(&mut self, source: mock::Conversation) -> usize {
        let number = self.conversations.last_key_value().map_or(1, |(last, _)| last + 1);
        let mut judge = Judge::new(rules::all(), &[Role::Client], source.transport);
        if self.conversations.len() >= MAX_CONVERSATIONS
            && let Some((_, oldest)) = self.conversations.pop_first()
        {
            self.traffic.ledger.absorb(oldest.close(None));
            // The new conversation may be the rest of one that was closed here.
            judge.conversation.partial = true;
        }
        let conversation = JudgedConversation { source, session: None, judge, last_event_at: Duration::ZERO };
        self.conversations.insert(number, conversation);
        number
    }

    fn deliver(&mut self, number: usize, event: Event) {
        let Some(conversation) = self.conversations.get_mut(&number) else { return };
        live::show(number, &event);
        let is_request = has_client_request(&event);
        self.traffic.note(&event, &conversation.judge.conversation, number);
        conversation.observe(event);
        if is_request {
            let revision = conversation.judge.conversation.revision;
            self.traffic.spoken.retain(|spoken| *spoken != revision);
            self.traffic.spoken.push(revision);
        }
    }
}

impl ClientTraffic {
    /// Takes note of an event that `conversation` has not seen yet.
    fn note(&mut self, event: &Event, conversation: &Conversation, number: usize) {
        self.reach(FurthestStep::Connected);
        self.received.note(event);
        if let Some(events) = &mut self.events {
            events.add(conversation, number, event);
        }
        match &event.wire {
            Wire::HttpRequest(head) => self.has_left = head.method == Method::DELETE,
            Wire::Closed(_) if event.exchange.is_none() => self.has_left = true,
            Wire::Limit(limit) => self.limit = Some(limit.clone()),
            Wire::Frame(frame) if event.sender == Role::Client => {
                for request in frame.messages().filter(|message| message.kind() == Kind::Request) {
                    self.has_left = false;
                    self.transport = Some(conversation.transport);
                    self.reach(FurthestStep::of_request(request));
                    if self.identity.is_none() {
                        self.identity = client_identity(request.params());
                    }
                }
            }
            Wire::Frame(frame) => {
                for message in frame.messages() {
                    self.reach(FurthestStep::of_server_message(message, conversation));
                }
            }
            _ => {}
        }
    }

    fn reach(&mut self, step: FurthestStep) {
        self.furthest_step = self.furthest_step.max(step);
    }
}

impl JudgedConversation {
    fn observe(&mut self, mut event: Event) {
        self.last_event_at = event.at;
        match &event.wire {
            Wire::HttpResponse(head) if self.session.is_none() => {
                self.session = headers::text(&head.headers, headers::SESSION_ID).map(str::to_owned);
            }
            Wire::Frame(frame) if event.sender == Role::Server => {
                // The mock sends a malformed request only on purpose, and the client's reply is judged accordingly.
                event.deliberate = frame.messages().any(has_malformed_method);
                if frame.is_endpoint() {
                    self.session = Some(String::from_utf8_lossy(frame.bytes()).into_owned());
                }
            }
            _ => {}
        }
        self.judge.observe(event);
    }

    /// Returns the verdicts. If the client is still there and has been silent for `silence`, it has had ample time to
    /// answer the server's open requests.
    fn close(mut self, silence: Option<Duration>) -> Ledger {
        let conversation = &self.judge.conversation;
        if let Some(after) = silence
            && !conversation.side(Role::Client).closed
        {
            let pending = conversation.side(Role::Server).pending.values();
            let unanswered: Vec<_> = pending.filter_map(|request| request.message().id().cloned()).collect();
            for id in unanswered {
                self.judge.observe(Event {
                    at: self.last_event_at + after,
                    sender: Role::Server,
                    exchange: None,
                    deliberate: false,
                    wire: Wire::GaveUp { id, after },
                });
            }
        }
        self.judge.finish();
        self.judge.ledger
    }
}

fn has_client_request(event: &Event) -> bool {
    let Wire::Frame(frame) = &event.wire else { return false };
    event.sender == Role::Client && frame.messages().any(|message| message.kind() == Kind::Request)
}

fn needs_no_session(message: Message<'_>) -> bool {
    message.method() == "initialize" || message.is_modern()
}

fn has_malformed_method(message: Message<'_>) -> bool {
    message.0.get("method").is_some_and(|method| !method.is_string())
}
