//! The client's side of a connection. It supplies what differs between eras and transports, so that a scenario, a
//! probe or a load generator only says what to ask.

mod answers;
mod call;
mod compose;
mod drafting;
mod hosted;
mod interrupt;
mod lifecycle;
mod paging;
mod receive;
mod spelling;
mod strain;
mod tasks;
mod throttle;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

pub use answers::Responder;
use bytes::Bytes;
pub use call::{Body, Call, CallId, Draft, End, Inbox};
use foldhash::HashMap;
use http::{HeaderMap, HeaderValue};
pub use interrupt::Interrupt;
use mcp_proctor_scenarios::language::Spelling;
use mcp_proctor_scenarios::wire::headers::HeaderParam;
use mcp_proctor_scenarios::wire::{Cause, Closing, Disconnect, Framing, Id, RequestHead};
use mcp_proctor_scenarios::{Event, Frame, Revision, Role, Transport, Wire};
pub use paging::{Paged, key_set};
use serde_json::{Value, json};
pub use strain::Strain;
use tokio::time::{Instant, timeout_at};

use crate::Error;
use crate::connect::target::Timeouts;
use crate::connect::transport::{Connector, HttpRequest, Link};
use crate::judge::{Judge, Ledger};

/// How many streams may stay open after their calls are over, for the rules to watch.
const MAX_LINGERING: usize = 32;

pub struct Session {
    /// The revision that is offered, and then the one that was agreed.
    pub revision: Revision,
    pub transport: Transport,
    pub timeouts: Timeouts,
    /// Without a judge nothing is recorded.
    pub judge: Option<Judge>,
    /// Where to note the time that is lost and the limits that are reached.
    pub strain: Option<Arc<Strain>>,
    /// What the client declares.
    pub capabilities: Value,
    /// The result of `initialize` or `server/discover`.
    pub handshake: Option<Value>,
    /// Answers the server's requests for input, where a call has no answers of its own.
    pub responder: Arc<Responder>,
    /// The server's notifications and requests that no step has taken.
    pub inbox: Inbox,
    /// The `x-mcp-header` parameters of each tool that has been listed.
    pub header_params: Arc<HashMap<String, Vec<HeaderParam>>>,
    /// A harmless method that the server answers, to show that it is alive and has read all that came before.
    pub marker: Option<&'static str>,
    /// Why the connection can no longer be used.
    pub lost: Option<Disconnect>,
    /// The limit of ours that ended the connection, or the stream on which the server speaks unasked.
    pub cut_by: Option<String>,
    /// Something like JSON-RPC has come from the server.
    pub heard_json_rpc: bool,
    pub has_listed_tools: bool,
    /// The process was still there when we had waited for its exit.
    pub lingered: bool,
    pub link: Link,
    /// It has turned to an instance that may not know of the handshake.
    has_moved: bool,
    standing_headers: HeaderMap,
    session_id: Option<HeaderValue>,
    /// Where HTTP+SSE takes messages.
    post_target: Option<String>,
    began: Instant,
    next_id: i64,
    next_call: u64,
    calls: HashMap<CallId, Call>,
    by_id: HashMap<Id, CallId>,
    by_exchange: HashMap<u64, CallId>,
    /// Calls that have ended since [`Session::next_ended`] last returned, if it is in use.
    ended: Option<VecDeque<CallId>>,
    /// The GET stream.
    listening: Option<CallId>,
    /// The number and the size of the server's requests since it last gave a response.
    asked_in_a_row: (usize, usize),
    hosted: hosted::Hosted,
    /// While this is a list, answers to the questions of a server's task wait in it.
    held_answers: Option<Vec<Draft>>,
}

impl Session {
    /// Opens a link and sends nothing.
    pub fn new(connector: &Connector, revision: Revision, judge: Option<Judge>) -> Result<Session, Error> {
        Ok(Session {
            revision,
            transport: connector.transport,
            timeouts: connector.target.timeouts,
            judge,
            strain: None,
            capabilities: json!({}),
            handshake: None,
            responder: Arc::default(),
            inbox: Inbox::default(),
            header_params: Arc::default(),
            marker: None,
            lost: None,
            cut_by: None,
            heard_json_rpc: false,
            has_listed_tools: false,
            lingered: false,
            link: connector.link()?,
            standing_headers: connector.target.headers.clone(),
            has_moved: false,
            session_id: None,
            post_target: None,
            began: Instant::now(),
            next_id: 1,
            next_call: 0,
            calls: HashMap::default(),
            by_id: HashMap::default(),
            by_exchange: HashMap::default(),
            ended: None,
            listening: None,
            asked_in_a_row: (0, 0),
            hosted: hosted::Hosted::default(),
            held_answers: None,
        })
    }

    /// The revision that is offered, and then the one that was agreed.
    pub fn revision(&self) -> Revision {
        self.revision
    }

    pub fn transport(&self) -> Transport {
        self.transport
    }

    pub fn timeouts(&self) -> Timeouts {
        self.timeouts
    }

    /// The result of `initialize` or `server/discover`.
    pub fn handshake(&self) -> Option<&Value> {
        self.handshake.as_ref()
    }

    /// Why the connection can no longer be used, if it cannot.
    pub fn lost(&self) -> Option<&Disconnect> {
        self.lost.as_ref()
    }

    /// The id of the server's process, if the session has one of its own.
    pub fn process_id(&self) -> Option<u32> {
        match &self.link {
            Link::Lines(link) => link.process.as_ref()?.id(),
            Link::Http(_) => None,
        }
    }

    /// Sets the capabilities that the client declares.
    pub fn declare(&mut self, capabilities: Value) {
        self.capabilities = capabilities;
    }

    /// The `x-mcp-header` parameters of each tool that has been listed.
    pub fn header_params(&self) -> Arc<HashMap<String, Vec<HeaderParam>>> {
        self.header_params.clone()
    }

    /// Takes the parameters that another session has learned, to save listing the tools again.
    pub fn set_header_params(&mut self, params: Arc<HashMap<String, Vec<HeaderParam>>>) {
        self.header_params = params;
    }

    /// Stops judging, and returns the verdicts so far.
    pub fn stop_judging(&mut self) -> Ledger {
        self.judge.take().map(|judge| judge.ledger).unwrap_or_default()
    }

    pub fn sends_authorization(&self) -> bool {
        self.standing_headers.contains_key(http::header::AUTHORIZATION)
    }

    pub fn session_id(&self) -> Option<&HeaderValue> {
        self.session_id.as_ref()
    }

    /// How long a reply may take: longer until a process has shown that it has started.
    pub fn patience(&self) -> Duration {
        if self.heard_json_rpc { self.timeouts.reply } else { self.timeouts.start }
    }

    /// Sends a draft without waiting. The call is kept until [`Session::take`].
    pub fn start(&mut self, draft: Draft) -> CallId {
        self.next_call += 1;
        let id = CallId(self.next_call);
        let mut call = Call::new(draft);
        call.end = self.lost.clone().map(End::Lost);
        if call.end.is_none() {
            self.transmit(id, &mut call);
        }
        self.ended.iter_mut().filter(|_| call.end.is_some()).for_each(|ended| ended.push_back(id));
        self.calls.insert(id, call);
        id
    }

    fn transmit(&mut self, id: CallId, call: &mut Call) {
        call.expect_ids();
        self.by_id.extend(call.waiting_for.iter().map(|key| (key.clone(), id)));
        call.exchange = self.send(&call.draft, Duration::ZERO);
        let recorded =
            self.judge.as_ref().zip(call.exchange).and_then(|(judge, number)| judge.conversation.exchange(number));
        call.sent_head = recorded.map(|exchange| exchange.request.clone());
        self.by_exchange.extend(call.exchange.map(|exchange| (exchange, id)));
    }

    /// Puts a draft on the wire and in the record. Returns its HTTP exchange.
    fn send(&mut self, draft: &Draft, delay: Duration) -> Option<u64> {
        let bytes = draft.written.clone().unwrap_or_else(|| spelling::bytes(&draft.body, &draft.spelling));
        let in_pieces = draft.spelling.contains(&Spelling::Pieces);
        let record = self.judge.is_some();
        let head = self.transport.is_http().then(|| self.head(draft));
        match (&mut self.link, head) {
            (Link::Http(link), Some(head)) => {
                let recorded = record.then(|| Arc::new(head.clone()));
                let title_case = draft.spelling.contains(&Spelling::TitleCase);
                let exchange = Some(link.send(HttpRequest { head, body: bytes.clone(), in_pieces, title_case, delay }));
                let body = (record && !bytes.is_empty()).then(|| Wire::Frame(Frame::new(bytes, Framing::Body)));
                for wire in recorded.map(Wire::HttpRequest).into_iter().chain(body) {
                    self.record(Role::Client, exchange, draft.deliberate, wire);
                }
                exchange
            }
            (Link::Lines(link), _) => {
                link.send(&bytes, in_pieces);
                for line in bytes.split(|byte| *byte == b'\n').take_while(|_| record) {
                    let frame = Frame::new(Bytes::copy_from_slice(line), Framing::Line { ended: true });
                    self.record(Role::Client, None, draft.deliberate, Wire::Frame(frame));
                }
                None
            }
            (Link::Http(_), None) => None,
        }
    }

    fn head(&self, draft: &Draft) -> RequestHead {
        let posts = self.post_target.as_ref().filter(|_| draft.http_method == http::Method::POST);
        let target = match (draft.path.as_ref().or(posts), &self.link) {
            (Some(target), _) => target.clone(),
            (None, Link::Http(link)) => link.next_pool().target().to_owned(),
            (None, Link::Lines(_)) => String::new(),
        };
        let headers = draft.headers.clone().unwrap_or_else(|| self.headers_for(draft));
        RequestHead { method: draft.http_method.clone(), target, headers }
    }

    fn record(&mut self, sender: Role, exchange: Option<u64>, deliberate: bool, wire: Wire) {
        if let Some(judge) = &mut self.judge {
            judge.observe(Event { at: self.began.elapsed(), sender, exchange, deliberate, wire });
        }
    }

    /// Handles arrivals until `done` holds. Returns false if the time ran out or the connection was lost first.
    pub async fn until(&mut self, patience: Duration, mut done: impl FnMut(&Session) -> bool) -> bool {
        let deadline = Instant::now() + patience;
        while !done(self) {
            // A flood would always have an arrival ready, and the timer would never be asked.
            if self.lost.is_some() || Instant::now() >= deadline {
                return false;
            }
            let Ok(arrival) = timeout_at(deadline, self.link.next()).await else { return false };
            self.receive(arrival);
        }
        true
    }

    /// For a load generator: waits for any call to end, with no limit on time. It can be cancelled without loss.
    pub async fn next_ended(&mut self) -> (CallId, Call) {
        loop {
            let next = self.ended.get_or_insert_default().pop_front();
            match next {
                Some(id) if self.calls.contains_key(&id) && self.listening != Some(id) => return (id, self.take(id)),
                Some(_) => {}
                None => {
                    let arrival = self.link.next().await;
                    self.receive(arrival);
                }
            }
        }
    }

    pub fn call(&self, id: CallId) -> &Call {
        &self.calls[&id]
    }

    /// Waits for a call to end. If bytes that may have been its response were reported, it waits only a little longer.
    pub async fn wait(&mut self, id: CallId, patience: Duration) -> bool {
        let ended = |session: &Session| session.call(id).end.is_some();
        loop {
            let started = Instant::now();
            self.until(patience, |session| ended(session) || session.is_excused(id)).await;
            if !self.until(patience.saturating_sub(started.elapsed()).min(Duration::from_secs(1)), ended).await {
                if self.listening != Some(id) {
                    self.note_vain_wait(self.call(id), started.elapsed());
                }
                return false;
            }
            if !self.repeat_if_throttled(id).await {
                return true;
            }
        }
    }

    pub fn is_excused(&self, id: CallId) -> bool {
        let excused = self.judge.as_ref().map(|judge| &judge.conversation.side(Role::Client).excused);
        excused.is_some_and(|excused| self.call(id).waiting_for.iter().any(|key| excused.contains(key)))
    }

    /// Stops following a call. The rules still see whatever comes for it.
    pub fn take(&mut self, id: CallId) -> Call {
        let call = self.calls.remove(&id).expect("a call is taken once");
        if call.end == Some(End::Replied) {
            self.note_answer(&call);
        }
        for key in &call.waiting_for {
            self.by_id.remove(key);
        }
        call.exchange.and_then(|exchange| self.by_exchange.remove(&exchange));
        if let Link::Http(link) = &self.link
            && link.open_count() > self.calls.len() + MAX_LINGERING
            && let Some(oldest) = link.open().into_iter().find(|exchange| !self.by_exchange.contains_key(exchange))
        {
            self.hang_up(oldest);
        }
        call
    }

    /// Sends a draft and waits for its end. A request that outlasts our patience is recorded as unanswered.
    pub async fn ask(&mut self, draft: Draft) -> Call {
        let (id, patience) = (self.start(draft), self.patience());
        if !self.wait(id, patience).await {
            self.give_up(id, patience);
        }
        self.take(id)
    }

    /// Records that a call had ample time.
    pub fn give_up(&mut self, id: CallId, after: Duration) {
        let call = self.call(id);
        let (request, exchange) = (call.draft.messages().find_map(|message| message.id().cloned()), call.exchange);
        self.record(Role::Client, exchange, false, Wire::GaveUp { id: request.unwrap_or_default(), after });
        exchange.into_iter().for_each(|exchange| self.hang_up(exchange));
    }

    /// Cancels a call: by closing its stream where that is the signal, else with a notification.
    pub fn cancel(&mut self, id: CallId) {
        let call = self.call(id);
        let request = call.draft.messages().find_map(|message| message.id().cloned());
        match (call.exchange, request) {
            (Some(exchange), request) if self.revision.is_modern() || request.is_none() => self.hang_up(exchange),
            (_, Some(request)) if call.end.is_none() => {
                let params = json!({"requestId": request, "reason": "no longer needed"});
                self.send(&Session::notification("notifications/cancelled", Some(params)), Duration::ZERO);
            }
            _ => {}
        }
        self.end(id, End::Cancelled);
    }

    /// Closes an HTTP exchange from our side.
    pub fn hang_up(&mut self, exchange: u64) {
        if let Link::Http(link) = &mut self.link
            && link.abort(exchange)
        {
            self.record(Role::Client, Some(exchange), false, Wire::Closed(Closing::Clean));
        }
    }

    fn end(&mut self, id: CallId, end: End) {
        if let Some(call) = self.calls.get_mut(&id).filter(|call| call.end.is_none()) {
            (call.end, call.elapsed) = (Some(end), call.started.elapsed());
            self.ended.iter_mut().for_each(|ended| ended.push_back(id));
        }
    }

    /// The request that shows the server to be alive.
    pub fn marker_method(&self) -> &'static str {
        self.marker.unwrap_or(if self.revision.is_modern() { "server/discover" } else { "ping" })
    }

    /// Whether requests may be made: at once in the modern era, else after the handshake.
    pub fn is_ready(&self) -> bool {
        self.revision.is_modern() || (self.handshake.is_some() && !self.has_moved)
    }

    /// After we stopped waiting for a call: gives up the connection, blaming nobody, if the server is still busy.
    pub async fn recover(&mut self, patience: Duration) {
        let marker = self.request(self.marker_method(), None);
        let id = self.start(marker);
        if !self.wait(id, patience).await {
            self.cancel(id);
            self.lost.get_or_insert_with(|| Disconnect::new(Cause::StoppedAnswering, "the server stopped answering"));
        }
        self.take(id);
    }

    /// Shows that the server is alive and has dealt with all that was sent. Two round trips are made, because a
    /// concurrent server may answer the first ahead of what came before it.
    pub async fn synchronize(&mut self) -> bool {
        for _ in 0..2 {
            let marker = self.request(self.marker_method(), None);
            let call = self.ask(marker).await;
            if call.reply().is_none() && (call.head.is_none() || call.end.is_none()) {
                self.lost
                    .get_or_insert_with(|| Disconnect::new(Cause::StoppedAnswering, "the server stopped answering"));
                return false;
            }
        }
        true
    }
}
