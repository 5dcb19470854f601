//! Sends a session's messages, and handles each one that arrives.
//!
//! It reads leniently, so that one fault of the server does not hide the next. Finding faults is the judge's job.

use std::sync::Arc;
use std::time::Duration;

use http::Method;
use mcp_proctor_scenarios::wire::{
    Cause, Closing, Disconnect, Framing, HeldMessage, Kind, ResponseHead, headers, meta,
};
use mcp_proctor_scenarios::{Frame, Role, Transport, Wire};
use serde_json::{Map, Value, json};
use tokio::time::{Instant, timeout_at};

use super::answers::{Responder, input_requests};
use super::budget::TimeBudget;
use super::call::{Call, CallId, End, MAX_ASKED};
use super::call_table::CallTable;
use super::channel::Channel;
use super::client_tasks::ClientTasks;
use super::composer::{Composer, notification};
use super::draft::{Body, Draft};
use super::flood::FloodGuard;
use super::inbox::Inbox;
use super::issued_sessions::IssuedSessions;
use super::leftovers::Leftovers;
use super::pace::deadline_after;
use super::retry;
use crate::connect::transport::Arrival;

/// How many streams may stay open after their calls are over, for the rules to watch.
const MAX_LINGERING_STREAMS: usize = 32;
/// With more HTTP exchanges open than this, the server is flooding us, and its requests get no answer.
const MAX_OPEN_EXCHANGES: usize = 512;

/// The public fields are parts that guard their own state.
pub struct Connection {
    pub channel: Channel,
    pub composer: Composer,
    pub calls: CallTable,
    /// The server's notifications and requests that no step has taken.
    pub inbox: Inbox,
    pub issued_sessions: IssuedSessions,
    pub leftovers: Leftovers,
    budget: Option<Arc<TimeBudget>>,
    responder: Arc<Responder>,
    client_tasks: ClientTasks,
    flood: FloodGuard,
    /// While this is `Some`, our answers to the questions of a server's task wait in it.
    held_answers: Option<Vec<Draft>>,
    /// The call of the GET stream, on which the server sends what belongs to no request.
    get_stream: Option<CallId>,
    /// The path to which HTTP+SSE wants messages posted.
    sse_endpoint: Option<String>,
    lost: Option<Disconnect>,
    limit_reached: Option<String>,
    has_heard_json_rpc: bool,
}

// State.
impl Connection {
    pub fn new(channel: Channel, composer: Composer, budget: Option<Arc<TimeBudget>>) -> Connection {
        Connection {
            channel,
            composer,
            calls: CallTable::default(),
            inbox: Inbox::default(),
            issued_sessions: IssuedSessions::default(),
            leftovers: Leftovers::default(),
            budget,
            responder: Arc::default(),
            client_tasks: ClientTasks::default(),
            flood: FloodGuard::default(),
            held_answers: None,
            get_stream: None,
            sse_endpoint: None,
            lost: None,
            limit_reached: None,
            has_heard_json_rpc: false,
        }
    }

    pub fn budget(&self) -> Option<&TimeBudget> {
        self.budget.as_deref()
    }

    pub fn set_responder(&mut self, responder: Arc<Responder>) {
        self.responder = responder;
    }

    /// What answers the server's requests for input during a call.
    pub fn responder_for<'a>(&'a self, draft: &'a Draft) -> &'a Responder {
        draft.responder.as_ref().unwrap_or(&self.responder)
    }

    pub fn is_get_stream(&self, id: CallId) -> bool {
        self.get_stream == Some(id)
    }

    pub fn has_sse_endpoint(&self) -> bool {
        self.sse_endpoint.is_some()
    }

    pub fn lost(&self) -> Option<&Disconnect> {
        self.lost.as_ref()
    }

    /// Stops using the connection. The first reason stays.
    pub fn abandon(&mut self, why: Disconnect) {
        self.lost.get_or_insert(why);
    }

    pub fn limit_reached(&self) -> Option<&str> {
        self.limit_reached.as_deref()
    }

    pub fn has_heard_json_rpc(&self) -> bool {
        self.has_heard_json_rpc
    }

    fn transport(&self) -> Transport {
        self.composer.transport()
    }

    fn is_modern(&self) -> bool {
        self.composer.revision().is_modern()
    }
}

// Sending.
impl Connection {
    pub fn request(&mut self, method: &str, params: Option<Map<String, Value>>) -> Draft {
        self.composer.request(self.calls.fresh_request_id(), method, params)
    }

    pub fn start(&mut self, draft: Draft) -> CallId {
        let id = self.calls.fresh_call_id();
        let mut call = Call::new(draft);
        match &self.lost {
            Some(why) => {
                call.end = Some(End::Lost(why.clone()));
                self.calls.insert(id, call);
            }
            None => self.transmit(id, call),
        }
        id
    }

    pub fn start_get_stream(&mut self) -> CallId {
        let id = self.start(Draft::http(Method::GET));
        self.get_stream = Some(id);
        id
    }

    /// Sends a call again that a rate limit turned down.
    pub fn repeat(&mut self, id: CallId) {
        let earlier = self.take(id);
        let needs_new_id = retry::has_used_its_id(&earlier);
        let mut call = Call::new(earlier.draft);
        call.pauses = earlier.pauses + 1;
        if needs_new_id && let Body::Json(Value::Object(request)) = &mut call.draft.body {
            request.insert("id".to_owned(), self.calls.fresh_request_id());
        }
        self.transmit(id, call);
    }

    fn transmit(&mut self, id: CallId, mut call: Call) {
        call.exchange = self.send(&call.draft, Duration::ZERO);
        call.sent_head = call.exchange.and_then(|exchange| self.channel.recorded_head(exchange)).cloned();
        self.calls.insert(id, call);
    }

    /// Sends a draft without following it. Returns the number of its HTTP exchange.
    pub fn send(&mut self, draft: &Draft, delay: Duration) -> Option<u64> {
        if !self.transport().is_http() {
            self.channel.send_line(draft);
            return None;
        }
        let headers = draft.headers.clone().unwrap_or_else(|| self.composer.headers_for(draft));
        self.issued_sessions.note_request(&headers);
        let default_path = if draft.http_method == Method::POST { self.sse_endpoint.as_deref() } else { None };
        self.channel.send_http(draft, draft.path.as_deref().or(default_path), headers, delay)
    }

    /// Stops following a call. The rules still see whatever comes for it.
    pub fn take(&mut self, id: CallId) -> Call {
        let call = self.calls.remove(id);
        if let Some(budget) = &self.budget
            && call.end == Some(End::Replied)
        {
            budget.note_answer(&call.draft);
        }
        if self.channel.open_exchange_count() > self.calls.len() + MAX_LINGERING_STREAMS {
            let is_lingering = |exchange: &u64| self.calls.of_exchange(*exchange).is_none();
            if let Some(oldest) = self.channel.open_exchanges().into_iter().find(is_lingering) {
                self.channel.hang_up(oldest);
            }
        }
        call
    }

    /// Cancels a call: by closing its stream where that is the signal, or else with a notification.
    pub fn cancel(&mut self, id: CallId) {
        let call = self.calls.get(id);
        match (call.exchange, call.draft.id()) {
            (Some(exchange), request_id) if self.is_modern() || request_id.is_none() => self.channel.hang_up(exchange),
            (_, Some(request_id)) if call.end.is_none() => {
                let params = json!({"requestId": request_id, "reason": "no longer needed"});
                self.send(&notification("notifications/cancelled", Some(params)), Duration::ZERO);
            }
            _ => {}
        }
        self.calls.end(id, End::Cancelled);
    }

    /// Keeps back our answers to the questions of the server's tasks, until [`Connection::release_answers`].
    pub fn hold_answers(&mut self) {
        self.held_answers.get_or_insert_default();
    }

    pub fn has_held_answers(&self) -> bool {
        self.held_answers.as_ref().is_some_and(|held| !held.is_empty())
    }

    pub fn release_answers(&mut self) {
        for answer in self.held_answers.take().unwrap_or_default() {
            self.send(&answer, Duration::ZERO);
        }
    }
}

// Receiving.
impl Connection {
    /// Handles arrivals until `done` holds. Returns false if the time ran out or the connection was lost first.
    pub async fn until(&mut self, timeout: Duration, mut done: impl FnMut(&Connection) -> bool) -> bool {
        let deadline = deadline_after(timeout);
        while !done(self) {
            if !self.receive_before(deadline).await {
                return false;
            }
        }
        true
    }

    /// Handles one arrival. Returns false if there was none in time, or the connection is lost.
    pub async fn receive_before(&mut self, deadline: Instant) -> bool {
        // In a flood an arrival is always ready, and `timeout_at` would never look at its timer.
        if self.lost.is_some() || Instant::now() >= deadline {
            return false;
        }
        let Ok(arrival) = timeout_at(deadline, self.channel.next()).await else { return false };
        self.receive(arrival);
        true
    }

    pub fn receive(&mut self, Arrival { exchange, mut wire }: Arrival) {
        if let Wire::Frame(frame) = &wire
            && let Some(limit) = self.flood.limit_passed_by(frame, self.calls.len())
        {
            wire = Wire::Limit(limit);
        }
        if self.channel.judge().is_some() {
            self.channel.record(Role::Server, exchange, false, wire.clone());
        }
        // The carrier is the call on whose HTTP exchange this arrived.
        let carrier = exchange.and_then(|exchange| self.calls.of_exchange(exchange));
        match wire {
            Wire::HttpResponse(head) => self.receive_head(carrier, head),
            Wire::Frame(frame) => self.receive_frame(carrier, &frame),
            Wire::Closed(closing) => match (exchange, carrier, closing) {
                (Some(_), Some(id), closing) => self.exchange_closed(id, closing),
                (Some(_), None, _) => {}
                (None, _, Closing::Clean) => self.lose(Disconnect::new(Cause::Reset, "the connection was closed")),
                (None, _, Closing::Broken(why)) => self.lose(why),
            },
            Wire::Limit(limit) => self.reach_limit(exchange, carrier, limit),
            Wire::HttpRequest(_) | Wire::GaveUp { .. } | Wire::Lingered { .. } => {}
        }
    }

    /// Notes in the ledger that one of our limits left something unjudged.
    pub fn note_limit(&mut self, limit: &str) {
        if let Some(judge) = self.channel.judge_mut() {
            judge.ledger.limits.insert(limit.to_owned());
        }
    }

    /// Gives up the HTTP exchange if that is enough, or else the whole connection.
    fn reach_limit(&mut self, exchange: Option<u64>, carrier: Option<CallId>, limit: String) {
        self.note_limit(&limit);
        let is_confined = self.transport() == Transport::Http && !self.flood.is_flooded(self.calls.len());
        let exchange = if is_confined { exchange } else { None };
        let culprit = if exchange.is_some() { carrier } else { self.calls.oldest_running() };
        if let (Some(budget), Some(id)) = (&self.budget, culprit) {
            budget.charge_limit(&self.calls.get(id).draft);
        }
        if exchange.is_none() || carrier.is_some_and(|id| self.is_get_stream(id)) {
            self.limit_reached = Some(limit.clone());
        }
        let Some(exchange) = exchange else { return self.lose(Disconnect::new(Cause::Limit, limit)) };
        self.channel.abort(exchange);
        if let Some(id) = carrier {
            self.calls.end(id, End::Limit(limit));
        }
    }

    /// Ends every call, as the connection is gone.
    fn lose(&mut self, why: Disconnect) {
        let end = if why.cause == Cause::Limit { End::Limit(why.to_string()) } else { End::Lost(why.clone()) };
        for id in self.calls.ids() {
            self.calls.end(id, end.clone());
        }
        self.lost = Some(why);
    }

    fn receive_head(&mut self, carrier: Option<CallId>, head: Arc<ResponseHead>) {
        self.issued_sessions.note_response(&head.headers);
        let Some(id) = carrier else { return };
        let draft = &self.calls.get(id).draft;
        let is_success = head.status < 300;
        if is_success && draft.method() == "initialize" && !draft.deliberate {
            self.composer.set_session_id(head.headers.get(headers::SESSION_ID).cloned());
        }
        if is_success && draft.http_method == Method::DELETE {
            let deleted = self.composer.session_id_of(draft);
            if let Some(deleted) = deleted {
                self.issued_sessions.note_ended(deleted);
            }
            if deleted == self.composer.session_id() {
                self.composer.forget_session();
            }
        }
        // A GET that only opens a stream waits for no response, so its call is over now.
        let only_opens_stream = draft.http_method == Method::GET
            && headers::has_content_type(&head.headers, headers::EVENT_STREAM)
            && !draft.resumes();
        self.calls.get_mut(id).note_head(head);
        if only_opens_stream {
            self.calls.end(id, End::NoReply);
        }
    }

    fn receive_frame(&mut self, carrier: Option<CallId>, frame: &Frame) {
        self.has_heard_json_rpc = self.has_heard_json_rpc || frame.resembles_message();
        if self.transport() == Transport::Sse
            && let Framing::Sse(event) = frame.framing()
            && event.event.as_deref() == Some("endpoint")
        {
            if carrier == self.get_stream {
                self.receive_endpoint(frame);
            }
            return;
        }
        let Some(id) = carrier else {
            if frame.should_hold_message(None) {
                self.receive_messages(None, frame);
            }
            return;
        };
        let call = self.calls.get_mut(id);
        call.note_frame(frame);
        if frame.should_hold_message(call.status()) {
            // What comes on a plain GET stream belongs to no call in particular.
            let belongs_to_call = call.draft.http_method == Method::POST || call.draft.resumes();
            self.receive_messages(belongs_to_call.then_some(id), frame);
        }
        self.close_stream_if_done(id, frame);
    }

    /// Our headers may hold credentials, so they go to no other origin than the one that the user named.
    fn receive_endpoint(&mut self, frame: &Frame) {
        let Some(base) = self.channel.url() else { return };
        match base.join(String::from_utf8_lossy(frame.bytes()).trim()) {
            Ok(url) if url.origin() == base.origin() => {
                self.sse_endpoint = Some(url[url::Position::BeforePath..url::Position::AfterQuery].to_owned());
            }
            _ => {
                let why = "the `endpoint` event names no URL on the server's own origin";
                self.lose(Disconnect::new(Cause::NotOpened, why));
            }
        }
    }

    /// Closes a stream that has shown what it was opened for, and that might otherwise never end.
    fn close_stream_if_done(&mut self, id: CallId, frame: &Frame) {
        let can_resume = !self.is_modern();
        let call = self.calls.get_mut(id);
        let Some(exchange) = call.exchange else { return };
        let has_replayed = call.draft.resumes() && call.end.is_some();
        let is_unwanted_subscription = call.draft.deliberate
            && frame.messages().any(|message| message.method() == "notifications/subscriptions/acknowledged");
        if has_replayed || is_unwanted_subscription {
            self.channel.hang_up(exchange);
            self.calls.end(id, End::NoReply);
        } else if call.draft.interrupt && can_resume && call.end.is_none() && call.last_event_id().is_some() {
            call.draft.interrupt = false;
            // `retry` is for a stream that the server closed.
            call.stream.retry = Duration::ZERO;
            self.channel.hang_up(exchange);
            self.exchange_closed(id, Closing::Clean);
        }
    }

    fn receive_messages(&mut self, carrier: Option<CallId>, frame: &Frame) {
        for message in HeldMessage::all_in(frame) {
            match message.get().kind() {
                Kind::Response => self.receive_response(carrier, message),
                Kind::Request => self.receive_request(carrier, message),
                Kind::Notification => {
                    for call in self.calls.concerned(carrier) {
                        call.note_notification(message.clone());
                    }
                    self.inbox.push(message);
                }
                Kind::Other => {}
            }
        }
    }

    fn receive_response(&mut self, carrier: Option<CallId>, held: HeldMessage) {
        self.flood.note_response();
        let response = held.get();
        let Some(id) = self.calls.match_response(carrier, response) else { return };
        let wants_input = self.is_modern() && response.result_type() == Some("input_required");
        if wants_input && self.repeat_with_input(id, response.result().unwrap_or(&Value::Null)) {
            return;
        }
        let call = self.calls.get_mut(id);
        if let Some(result) = response.result()
            && !call.draft.deliberate
        {
            self.composer.learn(call.draft.method(), result);
        }
        // A load generator's sessions have no judge, and no time for this.
        if self.channel.judge().is_some() {
            self.leftovers.note_response(&call.draft, response);
        }
        call.replies.push(held);
        if !call.awaits_reply() {
            self.calls.end(id, End::Replied);
        }
    }

    /// Answers an input-required result by sending the request again. Returns false if the result is final.
    fn repeat_with_input(&mut self, id: CallId, result: &Value) -> bool {
        let asked = input_requests(result).take(MAX_ASKED).map(|(_, request)| request.clone());
        self.calls.get_mut(id).asked.extend(asked);
        let call = self.calls.get(id);
        let Some(params) = retry::params_with_input(call, result, self.responder_for(&call.draft)) else {
            return false;
        };
        let mut call = self.calls.remove(id);
        if let Body::Json(request) = &mut call.draft.body {
            request["params"] = params.into();
            request["id"] = self.calls.fresh_request_id();
        }
        call.draft.written = None;
        call.rounds += 1;
        self.transmit(id, call);
        true
    }

    fn receive_request(&mut self, carrier: Option<CallId>, held: HeldMessage) {
        let request = held.get();
        let mut responder = None;
        if request.method() != "ping" {
            for call in self.calls.concerned(carrier) {
                if call.asked.len() < MAX_ASKED {
                    call.asked.push(json!({"method": request.method(), "params": request.params()}));
                }
                responder = responder.or_else(|| call.draft.responder.clone());
            }
        }
        let is_flooded = self.channel.open_exchange_count() > MAX_OPEN_EXCHANGES;
        if !is_flooded && !request.method().starts_with("notifications/") {
            let responder = responder.as_ref().unwrap_or(&self.responder);
            let mut response = json!({"jsonrpc": "2.0", "id": request.id()});
            match self.client_tasks.answer(request, self.composer.capabilities(), responder) {
                Ok(result) => response["result"] = result,
                Err(error) => response["error"] = error,
            }
            self.send_answer(response, request.meta(meta::RELATED_TASK).is_some());
        }
        self.inbox.push(held);
    }

    fn send_answer(&mut self, response: Value, is_for_task: bool) {
        // A modern client sends no responses, but a server that asks for one would otherwise hold up the run.
        let draft = Draft { deliberate: self.is_modern(), ..Draft::new(Body::Json(response)) };
        if is_for_task && let Some(held) = &mut self.held_answers {
            if held.len() < MAX_ASKED {
                held.push(draft);
            }
        } else {
            self.send(&draft, Duration::ZERO);
        }
    }

    fn exchange_closed(&mut self, id: CallId, closing: Closing) {
        let is_sse = self.transport() == Transport::Sse;
        if is_sse && self.is_get_stream(id) && self.has_sse_endpoint() {
            return self.lose(Disconnect::new(Cause::Reset, "the server closed its event stream"));
        }
        let call = self.calls.get(id);
        // HTTP+SSE accepts a POST at once, and sends the response on its event stream.
        let reply_comes_elsewhere = is_sse && call.awaits_reply() && call.status().is_some_and(|status| status < 300);
        if call.end.is_some() || reply_comes_elsewhere {
            return;
        }
        if !self.is_modern()
            && let Some(resumption) = retry::resumption(call)
        {
            return self.resume(id, resumption);
        }
        let end = match closing {
            Closing::Broken(why) if call.awaits_reply() || call.head.is_none() => End::Lost(why),
            _ => End::NoReply,
        };
        self.calls.end(id, end);
    }

    fn resume(&mut self, id: CallId, resumption: retry::Resumption) {
        let mut get = Draft::http(Method::GET);
        let mut all = self.composer.headers_for(&get);
        all.insert(headers::LAST_EVENT_ID, resumption.last_event_id);
        get.headers = Some(all);
        let exchange = self.send(&get, resumption.delay);
        self.calls.get_mut(id).rounds += 1;
        self.calls.move_to_exchange(id, exchange);
    }
}
