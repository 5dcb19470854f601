//! What is known of a conversation so far: its revision, what each side declared, and what awaits a response.
//!
//! The judge updates this for each event, and every rule can read it. A fact that only one rule needs is kept in that
//! rule instead.

mod exchange;
mod request;
mod side;
mod variation;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

pub use exchange::{HttpExchange, RequestBody};
use foldhash::HashMap;
use mcp_proctor_scenarios::json::items;
use mcp_proctor_scenarios::language::Variation;
use mcp_proctor_scenarios::wire::{HeldMessage, Id, code, declares, meta};
use mcp_proctor_scenarios::{Era, Event, Frame, Message, Revision, Role, Transport, Wire};
pub use request::Request;
use serde_json::Value;
pub use side::Side;

use crate::tools::Credential;

// Limits on memory. When requests or exchanges have to be forgotten, the conversation counts as partial.
const MAX_PENDING: usize = 10_000;
const MAX_OPEN_EXCHANGES: usize = 10_000;
const MAX_EXCUSED: usize = 256;
const MAX_TOOLS: usize = 100_000;
const MAX_ANSWERED_CALLS: usize = 256;

#[derive(Debug)]
pub struct Conversation {
    pub transport: Transport,
    /// The revision in use. Until a message shows which that is, the newest legacy one.
    pub revision: Revision,
    /// Part of the conversation is missing, so no rule may blame a side for a message that was not seen.
    pub partial: bool,
    /// `initialize` has had its result.
    pub negotiated: bool,
    /// `notifications/initialized` has been sent.
    pub initialized: bool,
    /// We sent `initialize` a second time, on purpose. No revision says what state that leaves a session in.
    pub reinitialized: bool,
    /// The variation of the request that we send next.
    pub next_variation: Option<Arc<Variation>>,
    /// The credentials with which we launched the server.
    pub launch_credentials: Vec<Credential>,
    /// The latest valid calls of tools that got a response, each with the time of that.
    pub answered_calls: VecDeque<(Arc<Request>, Duration)>,
    /// How many `initialize` requests have been made and not refused.
    handshakes: usize,
    /// The judge was told the era, so the client's messages no longer change `revision`.
    pinned: bool,
    /// The revision that `initialize` agreed on. A client returns to it after trying a modern request.
    agreed: Option<Revision>,
    /// Indexed by [`Role`].
    sides: [Side; 2],
    /// The open HTTP exchanges, by number.
    exchanges: HashMap<u64, HttpExchange>,
    /// The listed tools, by name.
    tools: HashMap<String, ListedTool>,
    /// The definitions that another conversation with the same server listed, by name.
    assumed_tools: Option<Arc<HashMap<String, Value>>>,
}

/// Where a tool's definition is. The page is shared, so that no definition is copied.
#[derive(Debug)]
struct ListedTool {
    page: HeldMessage,
    position: usize,
}

/// What rules ask.
impl Conversation {
    pub fn side(&self, role: Role) -> &Side {
        &self.sides[role as usize]
    }

    /// The HTTP exchange with this number, while it is open.
    pub fn exchange(&self, number: u64) -> Option<&HttpExchange> {
        self.exchanges.get(&number)
    }

    /// Whether `role` declared a capability such as `tools.listChanged`. `None` if its declaration was not seen.
    pub fn declared(&self, role: Role, path: &str) -> Option<bool> {
        self.side(role).capabilities.as_ref().map(|capabilities| declares(capabilities, path))
    }

    /// The capabilities that the client had when it made `request`, in either era.
    pub fn client_capabilities<'a>(&'a self, request: &'a Request) -> Option<&'a Value> {
        request.message().meta(meta::CLIENT_CAPABILITIES).or(self.side(Role::Client).capabilities.as_ref())
    }

    /// A tool's definition as last listed, or else as given to [`Conversation::assume_tools`].
    pub fn tool(&self, name: &str) -> Option<&Value> {
        match self.tools.get(name) {
            Some(tool) => tool.page.get().result()?["tools"].get(tool.position),
            None => self.assumed_tools.as_ref()?.get(name),
        }
    }

    /// Whether the server may still follow the legacy rules because of an earlier `initialize`, although the client now
    /// sends modern requests. Our own modern HTTP requests are outside any session, so it cannot apply to them.
    pub fn mixes_eras(&self) -> bool {
        let is_sessionless = self.pinned && self.transport == Transport::Http;
        self.handshakes > 0 && !is_sessionless
    }
}

/// How the judge keeps the conversation up to date.
impl Conversation {
    pub(super) fn new(transport: Transport) -> Conversation {
        Conversation {
            transport,
            revision: Era::Legacy.newest(),
            partial: false,
            negotiated: false,
            initialized: false,
            reinitialized: false,
            next_variation: None,
            launch_credentials: Vec::new(),
            answered_calls: VecDeque::new(),
            handshakes: 0,
            pinned: false,
            agreed: None,
            sides: Default::default(),
            exchanges: HashMap::default(),
            tools: HashMap::default(),
            assumed_tools: None,
        }
    }

    /// Supplies the server's tools by name, so that calls can be judged even if this conversation never lists them.
    pub fn assume_tools(&mut self, tools: Arc<HashMap<String, Value>>) {
        self.assumed_tools = Some(tools);
    }

    /// Fixes the era. The result of `initialize` can still choose another legacy revision.
    pub(super) fn fix_era(&mut self, revision: Revision) {
        self.revision = revision;
        self.pinned = true;
    }

    /// The status of the HTTP response that a server's event belongs to.
    pub(super) fn status(&self, event: &Event) -> Option<u16> {
        if event.sender != Role::Server {
            return None;
        }
        self.exchange(event.exchange?)?.status()
    }

    /// Takes in an event before the rules see it. Returns the event, marked as deliberate if it is a client's message
    /// in the other era than the pinned one.
    pub(super) fn before_rules(&mut self, mut event: Event) -> Event {
        if let Wire::Frame(frame) = &event.wire
            && event.sender == Role::Client
        {
            let shown = frame.messages().find_map(revision_shown_by);
            if self.pinned {
                event.deliberate |= shown.is_some_and(|revision| revision.era() != self.revision.era());
            } else if let Some(revision) = shown.or(self.agreed) {
                self.revision = revision;
            }
        }
        if let Some(number) = event.exchange {
            self.update_exchange(number, &event);
        }
        event
    }

    /// Takes in what follows from an event, after the rules have seen it.
    pub(super) fn after_rules(&mut self, event: &Event) {
        match &event.wire {
            Wire::Frame(frame) => self.conclude_frame(event, frame),
            Wire::GaveUp { id, .. } => self.side_mut(event.sender).cancel(id.into()),
            Wire::Limit(_) => {
                self.partial = true;
                self.excuse_pending(event);
                if let Some(number) = event.exchange {
                    self.exchanges.remove(&number);
                }
            }
            Wire::Closed(_) => match event.exchange {
                Some(number) => self.close_exchange(number, event.sender),
                None => self.side_mut(event.sender).closed = true,
            },
            _ => {}
        }
    }

    /// Takes in a request, which is not pending until [`Conversation::add_pending`].
    pub(super) fn record_request(&mut self, event: &Event, held: HeldMessage) -> Arc<Request> {
        let message = held.get();
        if message.method() == "initialize" {
            self.handshakes += 1;
            if event.deliberate {
                self.reinitialized |= self.initialized;
            } else {
                self.side_mut(event.sender).capabilities = message.params().get("capabilities").cloned();
            }
        }
        Arc::new(Request::new(event, held, self.next_variation.take()))
    }

    pub(super) fn add_pending(&mut self, request: Arc<Request>) {
        let sender = request.event.sender;
        if sender == Role::Client
            && let Some(exchange) = self.exchange_mut(&request.event)
        {
            exchange.requests.push(request.clone());
            exchange.unanswered.push(request.clone());
        }
        if self.side(sender).pending.len() >= MAX_PENDING {
            self.side_mut(sender).remove_all_pending();
            self.partial = true;
        }
        let side = self.side_mut(sender);
        side.remove_pending(&request.id);
        side.pending.insert(request.id.clone(), request);
    }

    /// Takes in a response. Returns the request that it answers, which is then no longer pending.
    pub(super) fn record_response(&mut self, event: &Event, held: &HeldMessage) -> Option<Arc<Request>> {
        let response = held.get();
        let requester = event.sender.peer();
        let id = Id::from(response.id()?);

        // Clients without a session may use the same id at once, so a request on the same exchange is preferred.
        let mut request = self.side_mut(requester).remove_pending(&id);
        if requester == Role::Client
            && let Some(exchange) = self.exchange_mut(event)
            && let Some(position) = exchange.unanswered.iter().position(|request| request.id == id)
        {
            request = Some(exchange.unanswered.remove(position));
        }
        let request = request?;

        self.side_mut(requester).note_answered(id);
        if response.error().is_some() && request.method() == "initialize" {
            self.handshakes = self.handshakes.saturating_sub(1);
        }
        if !request.event.deliberate {
            self.learn_from_response(&request, held);
            if request.method() == "tools/call" {
                self.answered_calls.push_back((request.clone(), event.at));
                self.answered_calls.drain(..self.answered_calls.len().saturating_sub(MAX_ANSWERED_CALLS));
            }
        }
        Some(request)
    }

    /// Takes in a notification.
    pub(super) fn record_notification(&mut self, event: &Event, notification: Message<'_>) {
        match notification.method() {
            "notifications/initialized" => self.initialized = true,
            "notifications/cancelled" => {
                // A modern server cancels the client's subscription, not a request of its own.
                let requester = if self.revision.is_modern() { Role::Client } else { event.sender };
                self.side_mut(requester).cancel(Id::from(&notification.params()["requestId"]));
            }
            _ => {}
        }
    }

    /// Takes in a response that matches no pending request. Unless it is a repeat, it may have been meant for any of
    /// them.
    pub(super) fn note_stray(&mut self, event: &Event, response: Message<'_>) {
        let answered = &self.side(event.sender.peer()).answered;
        let is_repeat = response.id().is_some_and(|id| answered.contains(&id.into()));
        if !is_repeat {
            self.excuse_pending(event);
        }
    }

    fn side_mut(&mut self, role: Role) -> &mut Side {
        &mut self.sides[role as usize]
    }

    fn exchange_mut(&mut self, event: &Event) -> Option<&mut HttpExchange> {
        self.exchanges.get_mut(&event.exchange?)
    }

    fn update_exchange(&mut self, number: u64, event: &Event) {
        match (&event.wire, self.exchanges.get_mut(&number)) {
            (Wire::HttpRequest(head), _) => {
                if self.exchanges.len() >= MAX_OPEN_EXCHANGES {
                    self.exchanges.clear();
                    self.partial = true;
                }
                self.exchanges.insert(number, HttpExchange::new(head.clone(), event.deliberate));
            }
            (Wire::HttpResponse(head), Some(exchange)) => exchange.response = Some(head.clone()),
            (Wire::Frame(frame), Some(exchange)) if event.sender == Role::Client => {
                exchange.request_body = RequestBody::of(frame);
                exchange.body = Some(frame.clone());
                exchange.deliberate |= event.deliberate;
            }
            (Wire::Frame(frame), Some(exchange)) if !exchange.is_stream() => {
                exchange.response_body = Some(frame.clone())
            }
            _ => {}
        }
    }

    fn close_exchange(&mut self, number: u64, closed_by: Role) {
        let Some(exchange) = self.exchanges.remove(&number) else { return };
        // A legacy stream can be resumed, and HTTP+SSE answers on another exchange.
        let was_accepted = exchange.status().is_some_and(|status| status < 300);
        let may_be_answered_later = !self.revision.is_modern() && (was_accepted || closed_by == Role::Client);
        if !may_be_answered_later {
            for request in &exchange.unanswered {
                self.side_mut(Role::Client).remove_pending(&request.id);
            }
        }
    }

    fn conclude_frame(&mut self, event: &Event, frame: &Frame) {
        match frame.json() {
            Err(_) if frame.resembles_message() => self.excuse_pending(event),
            Ok(Value::Array(_)) => self.side_mut(event.sender).sent_batch = true,
            _ => {}
        }
    }

    /// Adds to [`Side::excused`] each request that this faulty event may have been the response to.
    fn excuse_pending(&mut self, event: &Event) {
        if let Wire::Frame(frame) = &event.wire {
            self.side_mut(event.sender).last_unmatched = Some(frame.clone());
        }
        // Over Streamable HTTP, a response can only be for a request of its own exchange.
        let only_exchange = if self.transport == Transport::Http { event.exchange } else { None };
        let requester = self.side_mut(event.sender.peer());
        for request in requester.pending.values() {
            if only_exchange.is_none() || request.event.exchange == only_exchange {
                requester.excused.insert(request.id.clone());
            }
        }
        // The loop above runs for each stray response, so a long run of them must not let requests pile up.
        if requester.excused.len() > MAX_EXCUSED {
            requester.remove_excused();
            self.partial = true;
        }
    }

    fn learn_from_response(&mut self, request: &Request, held: &HeldMessage) {
        let response = held.get();
        let result = response.result().unwrap_or(&Value::Null);
        match request.method() {
            "initialize" if result.is_object() => {
                if let Some(revision) = result["protocolVersion"].as_str().and_then(Revision::named)
                    && !revision.is_modern()
                {
                    self.revision = revision;
                }
                self.negotiated = true;
                self.agreed = Some(self.revision);
                self.learn_server_capabilities(result);
            }
            "server/discover" if result.is_object() => self.learn_server_capabilities(result),
            "server/discover" if !self.pinned => {
                // A legacy server refuses this method, and does not know the modern error codes.
                let has_modern_code = response.error_code().is_some_and(|number| code::MODERN.contains(&number));
                if !has_modern_code {
                    self.revision = Era::Legacy.newest();
                }
            }
            "tools/list" => self.learn_tools(held, items(&result["tools"])),
            _ => {}
        }
    }

    fn learn_server_capabilities(&mut self, result: &Value) {
        let capabilities = result.get("capabilities").filter(|capabilities| capabilities.is_object());
        self.side_mut(Role::Server).capabilities = capabilities.cloned();
    }

    fn learn_tools(&mut self, page: &HeldMessage, tools: &[Value]) {
        let room = MAX_TOOLS.saturating_sub(self.tools.len());
        let named = tools.iter().enumerate().filter_map(|(position, tool)| Some((position, tool["name"].as_str()?)));
        for (position, name) in named.take(room) {
            self.tools.insert(name.to_owned(), ListedTool { page: page.clone(), position });
        }
    }
}

/// The revision that a client's message shows it to be using. An unknown name stands for the newest of its era.
fn revision_shown_by(message: Message<'_>) -> Option<Revision> {
    let (era, name) = match message.method() {
        "initialize" => (Era::Legacy, &message.params()["protocolVersion"]),
        "server/discover" => (Era::Modern, message.meta(meta::PROTOCOL_VERSION).unwrap_or(&Value::Null)),
        _ => (Era::Modern, message.meta(meta::PROTOCOL_VERSION)?),
    };
    let named = name.as_str().and_then(Revision::named);
    Some(named.filter(|revision| revision.era() == era).unwrap_or(era.newest()))
}
