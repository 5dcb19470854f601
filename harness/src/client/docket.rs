//! All that a mock sees of its clients, sorted into conversations with a judge for each.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use mcp_proctor_mock::{self as mock, Observer};
use mcp_proctor_scenarios::wire::{Kind, headers, meta};
use mcp_proctor_scenarios::{Event, Message, Revision, Role, Transport, Wire, json};
use parking_lot::{Mutex, MutexGuard};

use super::moment::Moments;
use crate::judge::{Judge, Ledger, rules};

/// Past this many conversations, the oldest is closed and what still comes of it goes unjudged.
const MAX_HEARINGS: usize = 256;

/// Its clones are the same docket.
#[derive(Clone, Default)]
pub struct Docket(Arc<Mutex<Record>>);

/// How far a client has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    #[default]
    Nothing,
    Contact,
    /// It has made a request that is no part of opening a connection.
    Request,
    /// Such a request has had its result.
    Result,
    /// A tool's call has had its final result.
    Call,
}

#[derive(Default)]
pub struct Record {
    pub ledger: Ledger,
    /// Kept only for a scenario.
    pub moments: Option<Moments>,
    pub reach: Reach,
    /// Each revision in which the client has made a request, the latest last.
    pub spoken: Vec<Revision>,
    pub identity: Option<String>,
    pub transport: Option<Transport>,
    pub last_event: Option<Instant>,
    /// The client's latest act was to end its session or its byte stream.
    pub has_left: bool,
    /// One of our limits cut the record short.
    pub limit: Option<String>,
    closed: bool,
    hearings: BTreeMap<usize, Hearing>,
    /// The hearing that each open HTTP exchange belongs to.
    exchanges: HashMap<u64, usize>,
    /// The heads of POSTs, held until their bodies show where they belong.
    held: HashMap<u64, Event>,
}

/// One byte stream, or one session over HTTP.
struct Hearing {
    source: mock::Conversation,
    /// The session's id or, over HTTP+SSE, its endpoint.
    session: Option<String>,
    judge: Judge,
    /// When its latest event came.
    at: Duration,
}

impl Docket {
    pub fn with_moments() -> Docket {
        Docket(Arc::new(Mutex::new(Record { moments: Some(Moments::default()), ..Record::default() })))
    }

    pub fn record(&self) -> MutexGuard<'_, Record> {
        self.0.lock()
    }

    pub fn observer(&self) -> Observer {
        let docket = self.clone();
        Observer::new(move |source, event| docket.record().receive(source, event))
    }

    /// Ends the record. `waited` is how long the client had been silent, if that is why it ends.
    pub fn close(&self, waited: Option<Duration>) -> Record {
        let mut record = std::mem::replace(&mut *self.record(), Record { closed: true, ..Record::default() });
        while let Some((_, hearing)) = record.hearings.pop_first() {
            record.ledger.absorb(hearing.close(waited));
        }
        record
    }
}

impl Record {
    fn receive(&mut self, source: mock::Conversation, event: Event) {
        if self.closed {
            return;
        }
        self.last_event = Some(Instant::now());
        match (&event.wire, event.exchange) {
            (Wire::HttpRequest(head), Some(number)) if head.method == http::Method::POST => {
                self.held.insert(number, event);
            }
            (_, Some(number)) if self.held.contains_key(&number) => {
                let opens = matches!(&event.wire, Wire::Frame(frame) if frame.messages().any(needs_no_session));
                self.held.remove(&number).into_iter().for_each(|head| self.route(source, head, opens));
                self.route(source, event, false);
            }
            (Wire::HttpRequest(_), _) => self.route(source, event, source.transport == Transport::Sse),
            _ => self.route(source, event, false),
        }
    }

    /// `opens` says that the event belongs to no session that has begun.
    fn route(&mut self, source: mock::Conversation, event: Event, opens: bool) {
        let mut own = self.hearings.iter().rev().filter(|(_, hearing)| hearing.source == source);
        let known = match (&event.wire, event.exchange) {
            (Wire::HttpRequest(head), _) => {
                let named = headers::text(&head.headers, headers::SESSION_ID).unwrap_or(&head.target);
                let by_session = own.clone().find(|(_, hearing)| hearing.session.as_deref() == Some(named));
                by_session.or(own.next().filter(|(_, latest)| !(opens && latest.judge.conversation.negotiated)))
            }
            (_, Some(number)) => match self.exchanges.get(&number).and_then(|key| self.hearings.get_key_value(key)) {
                None => return,
                known => known,
            },
            (_, None) => own.next(),
        };
        let key = match known {
            Some((key, _)) => *key,
            None => self.open(source),
        };
        match (&event.wire, event.exchange) {
            (Wire::HttpRequest(_), Some(number)) => drop(self.exchanges.insert(number, key)),
            (Wire::Closed(_) | Wire::Limit(_), Some(number)) => drop(self.exchanges.remove(&number)),
            _ => {}
        }
        self.hear(key, event);
    }

    fn open(&mut self, source: mock::Conversation) -> usize {
        let key = self.hearings.last_key_value().map_or(1, |(key, _)| key + 1);
        let mut judge = Judge::new(rules::all(), &[Role::Client], source.transport);
        if self.hearings.len() >= MAX_HEARINGS
            && let Some((_, oldest)) = self.hearings.pop_first()
        {
            self.ledger.absorb(oldest.close(None));
            judge.conversation.partial = true;
        }
        self.hearings.insert(key, Hearing { source, session: None, judge, at: Duration::ZERO });
        key
    }

    fn hear(&mut self, key: usize, mut event: Event) {
        let Some(hearing) = self.hearings.get_mut(&key) else { return };
        let conversation = &hearing.judge.conversation;
        (self.reach, hearing.at) = (self.reach.max(Reach::Contact), event.at);
        self.moments.iter_mut().for_each(|moments| moments.add(conversation, key, &event));
        let mut requested = false;
        match (&event.wire, event.sender) {
            (Wire::HttpResponse(head), _) if hearing.session.is_none() => {
                hearing.session = headers::text(&head.headers, headers::SESSION_ID).map(str::to_owned);
            }
            (Wire::HttpRequest(head), _) => self.has_left = head.method == http::Method::DELETE,
            (Wire::Closed(_), _) if event.exchange.is_none() => self.has_left = true,
            (Wire::Limit(why), _) => self.limit = Some(why.clone()),
            (Wire::Frame(frame), Role::Client) => {
                for request in frame.messages().filter(|message| message.kind() == Kind::Request) {
                    (requested, self.has_left, self.transport) = (true, false, Some(conversation.transport));
                    self.reach = self.reach.max(if is_opening(request) { Reach::Contact } else { Reach::Request });
                    self.identity = self.identity.take().or_else(|| identity(request));
                }
            }
            (Wire::Frame(frame), Role::Server) => {
                event.deliberate = frame.messages().any(is_malformed);
                if frame.is_endpoint() {
                    hearing.session = Some(String::from_utf8_lossy(frame.bytes()).into_owned());
                }
                for response in frame.messages().filter(|message| message.result_type() == Some("complete")) {
                    let pending = &conversation.side(Role::Client).pending;
                    self.reach = self.reach.max(match response.id().and_then(|id| pending.get(&id.into())) {
                        Some(request) if request.method() == "tools/call" && !response.is_tool_error() => Reach::Call,
                        Some(request)
                            if request.method() == "tasks/get" && response.0["result"]["result"].is_object() =>
                        {
                            Reach::Call
                        }
                        Some(request) if !is_opening(request.message()) => Reach::Result,
                        _ => Reach::Contact,
                    });
                }
            }
            _ => {}
        }
        hearing.judge.observe(event);
        if requested {
            let revision = hearing.judge.conversation.revision;
            self.spoken.retain(|spoken| *spoken != revision);
            self.spoken.push(revision);
        }
    }
}

impl Hearing {
    fn close(mut self, waited: Option<Duration>) -> Ledger {
        let pending = self.judge.conversation.side(Role::Server).pending.values();
        let ids: Vec<_> = pending.filter_map(|request| request.message().id().cloned()).collect();
        let has_left = self.judge.conversation.side(Role::Client).closed;
        for (id, after) in ids.into_iter().zip(waited.filter(|_| !has_left).into_iter().cycle()) {
            let (at, wire) = (self.at + after, Wire::GaveUp { id, after });
            self.judge.observe(Event { at, sender: Role::Server, exchange: None, deliberate: false, wire });
        }
        self.judge.finish();
        self.judge.ledger
    }
}

fn needs_no_session(message: Message<'_>) -> bool {
    message.method() == "initialize" || message.is_modern()
}

fn is_malformed(message: Message<'_>) -> bool {
    message.0.get("method").is_some_and(|method| !method.is_string())
}

fn is_opening(request: Message<'_>) -> bool {
    matches!(request.method(), "initialize" | "server/discover" | "ping")
}

fn identity(request: Message<'_>) -> Option<String> {
    let info = request.params().get("clientInfo").or(request.meta(meta::CLIENT_INFO))?;
    let identity = format!("{} {}", info["name"].as_str()?, info["version"].as_str().unwrap_or_default());
    Some(json::clip(identity.trim(), 100))
}
