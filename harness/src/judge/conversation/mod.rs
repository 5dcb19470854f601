//! What is known of a conversation so far: its revision, what each side declared, and what awaits an answer.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use mcp_proctor_scenarios::wire::{HeldMessage, Id, Kind, RequestHead, ResponseHead, code, declares, headers, meta};
use mcp_proctor_scenarios::{Era, Event, Frame, Message, Revision, Role, Transport, Wire};
use serde_json::Value;

/// Bounds on what is remembered. Past them the record counts as partial, and nobody is blamed for what was forgotten.
const MAX_PENDING: usize = 10_000;
const MAX_EXCUSED: usize = 256;
const MAX_TOOLS: usize = 100_000;
const ANSWERED_KEPT: usize = 256;

#[derive(Debug)]
pub struct Request {
    pub id: Id,
    pub event: Event,
    held: HeldMessage,
}

impl Request {
    pub fn message(&self) -> Message<'_> {
        self.held.get()
    }

    pub fn method(&self) -> &str {
        self.message().method()
    }

    pub fn params(&self) -> &Value {
        self.message().params()
    }
}

/// What the body of an HTTP request held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carried {
    Nothing,
    Requests,
    /// Notifications or responses alone.
    NoRequest,
    Garbage,
}

#[derive(Debug)]
pub struct HttpExchange {
    pub request: Arc<RequestHead>,
    pub body: Option<Frame>,
    pub carried: Carried,
    pub deliberate: bool,
    pub response: Option<Arc<ResponseHead>>,
    /// The requests in its body.
    pub requests: Vec<Arc<Request>>,
    /// Those that have had no response on this exchange.
    pub unanswered: Vec<Arc<Request>>,
}

impl HttpExchange {
    pub fn status(&self) -> Option<u16> {
        self.response.as_ref().map(|response| response.status)
    }

    pub fn is_stream(&self) -> bool {
        self.response.as_ref().is_some_and(|head| headers::has_content_type(&head.headers, headers::EVENT_STREAM))
    }
}

#[derive(Debug, Default)]
pub struct Side {
    /// From the handshake or from discovery. A modern client declares them in each request instead.
    pub capabilities: Option<Value>,
    /// This side's requests that await a response.
    pub pending: HashMap<Id, Arc<Request>>,
    /// The pending ones that it cancelled or stopped waiting for.
    pub cancelled: HashSet<Id>,
    /// The pending ones whose response may have been among bytes that were already reported.
    pub excused: HashSet<Id>,
    /// The ids of its latest requests that were answered, newest last.
    pub answered: VecDeque<Id>,
    pub sent_batch: bool,
    /// It has closed its side of a byte stream.
    pub closed: bool,
}

impl Side {
    /// Whether this side still waits for the response to its request.
    pub fn awaits(&self, id: &Id) -> bool {
        self.pending.contains_key(id) && !self.cancelled.contains(id)
    }
}

#[derive(Debug)]
pub struct Conversation {
    pub transport: Transport,
    /// The revision in use or, before any sign of one, the newest legacy one.
    pub revision: Revision,
    /// Part of the conversation is missing from the record, so what was never seen may still have happened.
    pub partial: bool,
    /// `initialize` has had its result.
    pub negotiated: bool,
    /// `notifications/initialized` has been sent.
    pub initialized: bool,
    /// We made a second handshake on purpose. No revision says what state that leaves a session in.
    pub unsettled: bool,
    /// How many `initialize` requests have been made and not refused.
    handshakes: usize,
    pinned: bool,
    /// The revision of the handshake, to which a client returns after a probe for the other era.
    agreed: Option<Revision>,
    sides: [Side; 2],
    exchanges: HashMap<u64, HttpExchange>,
    /// Each listed tool's page, and its position there.
    tools: HashMap<String, (HeldMessage, usize)>,
}

impl Conversation {
    pub(super) fn new(transport: Transport) -> Conversation {
        Conversation {
            transport,
            revision: Era::Legacy.newest(),
            partial: false,
            negotiated: false,
            initialized: false,
            unsettled: false,
            handshakes: 0,
            pinned: false,
            agreed: None,
            sides: Default::default(),
            exchanges: HashMap::default(),
            tools: HashMap::default(),
        }
    }

    pub(super) fn pin(&mut self, revision: Revision) {
        (self.revision, self.pinned) = (revision, true);
    }

    pub fn side(&self, role: Role) -> &Side {
        &self.sides[role as usize]
    }

    fn side_mut(&mut self, role: Role) -> &mut Side {
        &mut self.sides[role as usize]
    }

    pub fn exchange(&self, number: u64) -> Option<&HttpExchange> {
        self.exchanges.get(&number)
    }

    /// Whether `role` declared a capability, if its declaration was seen.
    pub fn declared(&self, role: Role, path: &str) -> Option<bool> {
        self.side(role).capabilities.as_ref().map(|capabilities| declares(capabilities, path))
    }

    /// The capabilities that the client had when it made `request`, in either era.
    pub fn client_capabilities<'a>(&'a self, request: &'a Request) -> Option<&'a Value> {
        request.message().meta(meta::CLIENT_CAPABILITIES).or(self.side(Role::Client).capabilities.as_ref())
    }

    /// A tool's definition, as last listed.
    pub fn tool(&self, name: &str) -> Option<&Value> {
        let (page, position) = self.tools.get(name)?;
        page.get().result()?["tools"].get(position)
    }

    /// The status of the HTTP response that a server's event belongs to.
    pub(super) fn status(&self, event: &Event) -> Option<u16> {
        self.exchange(event.exchange.filter(|_| event.sender == Role::Server)?)?.status()
    }

    /// Learns what the rules need in order to judge an event. It comes back marked if it is foreign to a pinned era.
    pub(super) fn begin(&mut self, mut event: Event) -> Event {
        if let (Wire::Frame(frame), Role::Client) = (&event.wire, event.sender)
            && let Some(revision) = frame.messages().find_map(revision_sign).or(self.agreed.filter(|_| !self.pinned))
        {
            event.deliberate |= self.pinned && revision.era() != self.revision.era();
            self.revision = if self.pinned { self.revision } else { revision };
        }
        let Some(number) = event.exchange else { return event };
        match (&event.wire, self.exchanges.get_mut(&number)) {
            (Wire::HttpRequest(head), _) => {
                let exchange = HttpExchange {
                    request: head.clone(),
                    body: None,
                    carried: Carried::Nothing,
                    deliberate: event.deliberate,
                    response: None,
                    requests: Vec::new(),
                    unanswered: Vec::new(),
                };
                if self.exchanges.len() >= MAX_PENDING {
                    (self.exchanges, self.partial) = (HashMap::default(), true);
                }
                self.exchanges.insert(number, exchange);
            }
            (Wire::HttpResponse(head), Some(exchange)) => exchange.response = Some(head.clone()),
            (Wire::Frame(frame), Some(exchange)) if event.sender == Role::Client => {
                let has = |kinds: &[Kind]| frame.messages().any(|message| kinds.contains(&message.kind()));
                exchange.carried = match (has(&[Kind::Request]), has(&[Kind::Notification, Kind::Response])) {
                    (true, _) => Carried::Requests,
                    (false, true) => Carried::NoRequest,
                    (false, false) => Carried::Garbage,
                };
                exchange.body = Some(frame.clone());
                exchange.deliberate |= event.deliberate;
            }
            _ => {}
        }
        event
    }

    /// Learns what follows from an event that the rules have judged.
    pub(super) fn conclude(&mut self, event: &Event) {
        match (&event.wire, event.exchange) {
            (Wire::Frame(frame), _) if frame.json().is_err() && frame.resembles_message() => self.excuse(event),
            (Wire::Frame(frame), _) if frame.json().is_ok_and(Value::is_array) => {
                self.side_mut(event.sender).sent_batch = true;
            }
            (Wire::GaveUp { id, .. }, _) => self.cancel(event.sender, id.into()),
            (Wire::Limit(_), exchange) => {
                self.partial = true;
                self.excuse(event);
                exchange.and_then(|number| self.exchanges.remove(&number));
            }
            (Wire::Closed(_), None) => self.side_mut(event.sender).closed = true,
            (Wire::Closed(_), Some(number)) => {
                let Some(exchange) = self.exchanges.remove(&number) else { return };
                // A legacy stream can be resumed, and HTTP+SSE answers on another exchange.
                let accepted = exchange.status().is_some_and(|status| status < 300);
                let lives_on = !self.revision.is_modern() && (accepted || event.sender == Role::Client);
                for request in exchange.unanswered.iter().filter(|_| !lives_on) {
                    self.forget(Role::Client, &request.id);
                }
            }
            _ => {}
        }
    }

    fn excuse(&mut self, event: &Event) {
        let own = event.exchange.filter(|_| self.transport == Transport::Http);
        let asker = self.side_mut(event.sender.peer());
        let affected = asker.pending.values().filter(|request| own.is_none() || request.event.exchange == own);
        asker.excused.extend(affected.map(|request| request.id.clone()));
        // Each stray response looks through all that wait, so a run of wrong ids must not let them pile up.
        if asker.excused.len() > MAX_EXCUSED {
            for id in asker.excused.drain() {
                asker.pending.remove(&id);
                asker.cancelled.remove(&id);
            }
            self.partial = true;
        }
    }

    fn cancel(&mut self, role: Role, id: Id) {
        let side = self.side_mut(role);
        side.cancelled.extend(side.pending.contains_key(&id).then_some(id));
    }

    fn forget(&mut self, role: Role, id: &Id) -> Option<Arc<Request>> {
        let side = self.side_mut(role);
        side.cancelled.remove(id);
        side.excused.remove(id);
        side.pending.remove(id)
    }

    /// Whether the server may be acting under the legacy rules, although the client now speaks the modern era.
    pub fn mixes_eras(&self) -> bool {
        self.handshakes > 0 && !(self.pinned && self.transport == Transport::Http)
    }

    pub(super) fn request(&mut self, event: &Event, held: HeldMessage) -> Arc<Request> {
        let message = held.get();
        self.handshakes += usize::from(message.method() == "initialize");
        if message.method() == "initialize" && !event.deliberate {
            self.side_mut(event.sender).capabilities = message.params().get("capabilities").cloned();
        } else if message.method() == "initialize" {
            self.unsettled |= self.initialized;
        }
        Arc::new(Request { id: message.id().unwrap_or(&Value::Null).into(), event: event.clone(), held })
    }

    pub(super) fn add_pending(&mut self, request: Arc<Request>) {
        let sender = request.event.sender;
        let exchange = request.event.exchange.filter(|_| sender == Role::Client);
        if let Some(exchange) = exchange.and_then(|number| self.exchanges.get_mut(&number)) {
            exchange.requests.push(request.clone());
            exchange.unanswered.push(request.clone());
        }
        if self.side(sender).pending.len() >= MAX_PENDING {
            let side = self.side_mut(sender);
            (side.pending, side.cancelled, side.excused) = Default::default();
            self.partial = true;
        }
        self.forget(sender, &request.id);
        self.side_mut(sender).pending.insert(request.id.clone(), request);
    }

    /// The request that a response answers, which is then no longer pending.
    pub(super) fn answer(&mut self, event: &Event, held: &HeldMessage) -> Option<Arc<Request>> {
        let (response, asker) = (held.get(), event.sender.peer());
        let id = Id::from(response.id()?);
        // Callers without a session may use the same id at once, so the exchange decides where it can.
        let exchange =
            event.exchange.filter(|_| asker == Role::Client).and_then(|number| self.exchanges.get_mut(&number));
        let on_exchange = exchange.and_then(|exchange| exchange.unanswered.extract_if(.., |own| own.id == id).next());
        let request = self.forget(asker, &id);
        let request = on_exchange.or(request)?;
        let answered = &mut self.side_mut(asker).answered;
        answered.push_back(id);
        answered.drain(..answered.len().saturating_sub(ANSWERED_KEPT));
        if response.error().is_some() && request.method() == "initialize" {
            self.handshakes = self.handshakes.saturating_sub(1);
        }
        if !request.event.deliberate {
            self.learn(&request, held);
        }
        Some(request)
    }

    fn learn(&mut self, request: &Request, held: &HeldMessage) {
        let response = held.get();
        let result = response.result().unwrap_or(&Value::Null);
        match request.method() {
            "initialize" if result.is_object() => {
                let agreed = result["protocolVersion"].as_str().and_then(Revision::named);
                self.revision = agreed.filter(|agreed| !agreed.is_modern()).unwrap_or(self.revision);
                (self.negotiated, self.agreed) = (true, Some(self.revision));
                self.side_mut(Role::Server).capabilities =
                    result.get("capabilities").filter(|c| c.is_object()).cloned();
            }
            "server/discover" if result.is_object() => {
                self.side_mut(Role::Server).capabilities =
                    result.get("capabilities").filter(|c| c.is_object()).cloned();
            }
            // That is how a legacy server turns the probe away.
            "server/discover" if !self.pinned && response.error_code().is_none_or(|c| !code::MODERN.contains(&c)) => {
                self.revision = Era::Legacy.newest();
            }
            "tools/list" => {
                let tools = result["tools"].as_array().into_iter().flatten().enumerate();
                let named =
                    tools.filter_map(|(at, tool)| Some((tool["name"].as_str()?.to_owned(), (held.clone(), at))));
                self.tools.extend(named.take(MAX_TOOLS.saturating_sub(self.tools.len())));
            }
            _ => {}
        }
    }

    pub(super) fn notify(&mut self, event: &Event, notification: Message<'_>) {
        match notification.method() {
            "notifications/initialized" => self.initialized = true,
            "notifications/cancelled" => {
                // A modern server cancels the client's subscription, not a request of its own.
                let asker = if self.revision.is_modern() { Role::Client } else { event.sender };
                self.cancel(asker, (&notification.params()["requestId"]).into());
            }
            _ => {}
        }
    }

    /// A response with a wrong id may have been meant for any request that is waiting.
    pub(super) fn note_stray(&mut self, event: &Event, response: Message<'_>) {
        let repeats = response.id().is_some_and(|id| self.side(event.sender.peer()).answered.contains(&id.into()));
        if !repeats {
            self.excuse(event);
        }
    }
}

/// The revision that a client's message shows it to be speaking.
fn revision_sign(message: Message<'_>) -> Option<Revision> {
    let (era, named) = match message.method() {
        "initialize" => (Era::Legacy, &message.params()["protocolVersion"]),
        "server/discover" => (Era::Modern, message.meta(meta::PROTOCOL_VERSION).unwrap_or(&Value::Null)),
        _ => (Era::Modern, message.meta(meta::PROTOCOL_VERSION)?),
    };
    Some(named.as_str().and_then(Revision::named).filter(|revision| revision.era() == era).unwrap_or(era.newest()))
}
