//! The session's public face: everything that waits for the server.

use std::sync::Arc;
use std::time::Duration;

use http::{HeaderMap, HeaderValue, Method};
use mcp_proctor_reports::Line;
use mcp_proctor_scenarios::language::{Answer, Diagnostic, Exchange, Variables};
use mcp_proctor_scenarios::wire::{Cause, Disconnect, Kind, Listing, code};
use mcp_proctor_scenarios::{Revision, Role, Transport, Wire};
use serde_json::{Map, Value, json};
use tokio::time::Instant;

use super::answers::Responder;
use super::budget::TimeBudget;
use super::call::{Call, CallId, End};
use super::channel::Channel;
use super::composer::{self, Composer, HeaderParams};
use super::connection::Connection;
use super::draft::Draft;
use super::inbox::Inbox;
use super::leftovers::Leftovers;
use super::pace::{Pace, deadline_after};
use super::paging::{AfterPage, PageCollector, Paged, Pages};
use super::{drafting, retry, shutdown};
use crate::Error;
use crate::connect::target::{Address, Timeouts};
use crate::connect::transport::{Dialer, Process};
use crate::judge::{Judge, Ledger};

// These waits are for a fast server. `Session::paced` makes them longer for a slow one.
/// For a process to exit after its stdin closes, unless the timeout for a reply is shorter.
const EXIT_WAIT: Duration = Duration::from_secs(3);
/// For what need not happen at all: the head of a GET stream, or the end of a stream whose call is over.
const BRIEF_WAIT: Duration = Duration::from_millis(200);
/// For a proper response, after malformed bytes that may have been meant as it.
const WAIT_AFTER_MALFORMED_REPLY: Duration = Duration::from_secs(1);
/// For the DELETE requests that end our other sessions.
const WAIT_FOR_DELETES: Duration = Duration::from_secs(2);

/// What a new session starts with.
#[derive(Default)]
pub struct SessionConfig {
    /// Without a judge nothing is recorded.
    pub judge: Option<Judge>,
    /// The capabilities that the client declares. By default it declares none.
    pub capabilities: Option<Value>,
    /// What an earlier session has learned, to save listing the tools again.
    pub header_params: Arc<HeaderParams>,
    /// See [`Session::sync_method`].
    pub sync_method: Option<&'static str>,
    /// Where to charge the time that is lost. Without a budget, the session does not pause for a rate limit.
    pub budget: Option<Arc<TimeBudget>>,
    /// Sessions with one server can share what they measure.
    pub pace: Arc<Pace>,
}

pub struct Session {
    connection: Connection,
    timeouts: Timeouts,
    pace: Arc<Pace>,
    sync_method: Option<&'static str>,
    /// How many instances the server has, counting its replicas.
    instances: usize,
    /// It has turned to an instance that may not know of the handshake.
    has_changed_instance: bool,
    lingered: bool,
}

// Making a session, and what it knows.
impl Session {
    /// Opens a link, and sends nothing.
    pub fn new(dialer: &Dialer, revision: Revision, judge: Option<Judge>) -> Result<Session, Error> {
        Session::with_config(dialer, revision, SessionConfig { judge, ..SessionConfig::default() })
    }

    pub fn with_config(dialer: &Dialer, revision: Revision, config: SessionConfig) -> Result<Session, Error> {
        let mut composer = Composer::new(revision, dialer.transport, dialer.target.headers.clone());
        composer.declare(config.capabilities.unwrap_or_else(|| json!({})));
        composer.set_header_params(config.header_params);
        let instances = match &dialer.target.address {
            Address::Http { replicas, .. } => 1 + replicas.len(),
            _ => 1,
        };
        Ok(Session {
            connection: Connection::new(Channel::new(dialer.link()?, config.judge), composer, config.budget),
            timeouts: dialer.target.timeouts,
            pace: config.pace,
            sync_method: config.sync_method,
            instances,
            has_changed_instance: false,
            lingered: false,
        })
    }

    /// The revision that is offered, and then the one that was agreed.
    pub fn revision(&self) -> Revision {
        self.connection.composer.revision()
    }

    pub fn transport(&self) -> Transport {
        self.connection.composer.transport()
    }

    pub fn timeouts(&self) -> Timeouts {
        self.timeouts
    }

    /// The result of `initialize` or `server/discover`.
    pub fn handshake(&self) -> Option<&Value> {
        self.connection.composer.handshake()
    }

    /// What the server declared, or `null`.
    pub fn server_capabilities(&self) -> &Value {
        self.handshake().map_or(&Value::Null, |handshake| &handshake["capabilities"])
    }

    pub fn client_capabilities(&self) -> &Value {
        self.connection.composer.capabilities()
    }

    /// Sets the capabilities that the client declares.
    pub fn declare(&mut self, capabilities: Value) {
        self.connection.composer.declare(capabilities);
    }

    /// Sets what answers the server's requests for input, where a draft has no responder of its own.
    pub fn answer_with(&mut self, responder: Arc<Responder>) {
        self.connection.set_responder(responder);
    }

    /// The `inputResponses` that would answer a call's input-required result.
    pub fn input_responses(&self, call: &Call) -> Option<Map<String, Value>> {
        self.connection.responder_for(&call.draft).answer_all(call.result()?)
    }

    pub fn header_params(&self) -> Arc<HeaderParams> {
        self.connection.composer.header_params().clone()
    }

    /// Takes the parameters that another session has learned, to save listing the tools again.
    pub fn set_header_params(&mut self, params: Arc<HeaderParams>) {
        self.connection.composer.set_header_params(params);
    }

    pub fn session_id(&self) -> Option<&HeaderValue> {
        self.connection.composer.session_id()
    }

    pub fn sends_authorization(&self) -> bool {
        self.connection.composer.sends_authorization()
    }

    /// The server's process, if it was started for this session.
    pub fn process(&self) -> Option<&Process> {
        self.connection.channel.process()
    }

    pub fn process_id(&self) -> Option<u32> {
        self.process()?.id()
    }

    /// The server's notifications and requests that no step has taken.
    pub fn inbox(&self) -> &Inbox {
        &self.connection.inbox
    }

    pub fn inbox_mut(&mut self) -> &mut Inbox {
        &mut self.connection.inbox
    }

    /// What this session has changed on the server since this was last called. Only a judged session keeps track.
    pub fn take_leftovers(&mut self) -> Leftovers {
        std::mem::take(&mut self.connection.leftovers)
    }

    /// Why the connection can no longer be used, if it cannot.
    pub fn lost(&self) -> Option<&Disconnect> {
        self.connection.lost()
    }

    /// Stops using the connection. It must still be closed.
    pub fn abandon(&mut self, why: Disconnect) {
        self.connection.abandon(why);
    }

    /// The limit of ours that ended the connection or its GET stream, so that later messages cannot reach us.
    pub fn limit_reached(&self) -> Option<&str> {
        self.connection.limit_reached()
    }

    /// Whether anything like JSON-RPC has come, which shows that the server has started.
    pub fn has_heard_json_rpc(&self) -> bool {
        self.connection.has_heard_json_rpc()
    }

    /// Whether requests may be made: at once in the modern era, and otherwise after the handshake.
    pub fn is_ready(&self) -> bool {
        self.revision().is_modern() || (self.handshake().is_some() && !self.has_changed_instance)
    }

    /// Whether the process was still running when [`Session::close`] had waited for its exit.
    pub fn lingered(&self) -> bool {
        self.lingered
    }

    /// How long a reply may take. That is longer until the server has shown that it has started.
    pub fn reply_timeout(&self) -> Duration {
        if self.has_heard_json_rpc() { self.timeouts.reply } else { self.timeouts.start }
    }

    /// A short `wait`, made long enough for the pace at which this server has been answering.
    pub fn paced(&self, wait: Duration) -> Duration {
        self.pace.stretch(wait, self.timeouts.reply)
    }
}

// The judge.
impl Session {
    pub fn judge(&self) -> Option<&Judge> {
        self.connection.channel.judge()
    }

    /// Tells a judge that was made without a revision which one to judge in.
    pub fn judge_in(&mut self, revision: Revision) {
        if let Some(judge) = self.connection.channel.judge_mut() {
            judge.decide(revision);
        }
    }

    /// The verdicts that were reached since they were last taken.
    pub fn take_verdicts(&mut self) -> Ledger {
        self.connection.channel.judge_mut().map(|judge| std::mem::take(&mut judge.ledger)).unwrap_or_default()
    }

    /// The conversation since it was last taken, if the judge keeps it.
    pub fn take_transcript(&mut self) -> Vec<Line> {
        let transcript = self.connection.channel.judge_mut().and_then(|judge| judge.transcript.as_mut());
        transcript.map(std::mem::take).unwrap_or_default()
    }

    /// Stops judging, and returns the verdicts so far.
    pub fn stop_judging(&mut self) -> Ledger {
        self.connection.channel.take_judge().map(|judge| judge.ledger).unwrap_or_default()
    }

    /// Whether the judge has reported malformed bytes that may have been meant as the call's response.
    pub fn has_malformed_reply(&self, id: CallId) -> bool {
        let Some(judge) = self.judge() else { return false };
        let excused = &judge.conversation.side(Role::Client).excused;
        self.call(id).waiting_for.iter().any(|request_id| excused.contains(request_id))
    }

    /// Records that a call got no response although it had the time, which the rules hold against the server.
    pub fn give_up(&mut self, id: CallId, after: Duration) {
        let call = self.call(id);
        let exchange = call.exchange;
        let gave_up = Wire::GaveUp { id: call.draft.id().cloned().unwrap_or_default(), after };
        self.connection.channel.record(Role::Client, exchange, false, gave_up);
        if let Some(exchange) = exchange {
            self.connection.channel.hang_up(exchange);
        }
    }
}

// Drafts.
impl Session {
    /// The capabilities of a client that can give every kind of input in this revision.
    pub fn full_capabilities(revision: Revision) -> Value {
        composer::full_capabilities(revision)
    }

    /// A request with a fresh id. What the revision demands of it is added to `params`.
    pub fn request(&mut self, method: &str, params: Option<Map<String, Value>>) -> Draft {
        self.connection.request(method, params)
    }

    pub fn notification(method: &str, params: Option<Value>) -> Draft {
        composer::notification(method, params)
    }

    /// The first request of the session's era.
    pub fn opening(&mut self) -> Draft {
        self.request(if self.revision().is_modern() { "server/discover" } else { "initialize" }, None)
    }

    /// What a scenario's step sends. Its own answers are tried before `answers`.
    pub fn draft(&mut self, step: &Exchange, variables: &Variables, answers: &[Answer]) -> Result<Draft, Diagnostic> {
        drafting::from_step(&mut self.connection, step, variables, answers)
    }

    /// Gives a request a fresh id, so that it can be sent again.
    pub fn renew(&mut self, draft: &mut Draft) {
        drafting::renew(draft, self.connection.calls.fresh_request_id());
    }

    pub fn headers_for(&self, draft: &Draft) -> HeaderMap {
        self.connection.composer.headers_for(draft)
    }
}

// Calls.
impl Session {
    /// Sends a draft without waiting. The call is kept until [`Session::take`].
    pub fn start(&mut self, draft: Draft) -> CallId {
        self.connection.start(draft)
    }

    pub fn call(&self, id: CallId) -> &Call {
        self.connection.calls.get(id)
    }

    /// Stops following a call. The rules still see whatever comes for it.
    pub fn take(&mut self, id: CallId) -> Call {
        self.connection.take(id)
    }

    /// Cancels a call in the way that the revision and the transport want.
    pub fn cancel(&mut self, id: CallId) {
        self.connection.cancel(id);
    }

    /// Cancels and takes every call, after the futures that waited for them were dropped.
    pub fn cancel_all(&mut self) {
        self.connection.release_answers();
        for id in self.connection.calls.ids() {
            if self.connection.is_get_stream(id) {
                continue;
            }
            // The specification forbids cancelling `initialize`.
            if self.call(id).draft.method() != "initialize" {
                self.cancel(id);
            }
            self.take(id);
        }
    }

    /// Handles arrivals until `done` holds. Returns false if the time ran out or the connection was lost first.
    pub async fn until(&mut self, timeout: Duration, mut done: impl FnMut(&Session) -> bool) -> bool {
        let deadline = deadline_after(timeout);
        while !done(self) {
            if !self.connection.receive_before(deadline).await {
                return false;
            }
        }
        true
    }

    /// Lets time pass, and handles what arrives meanwhile.
    pub async fn pause(&mut self, time: Duration) {
        self.until(time, |_| false).await;
    }

    /// Waits for a call to end, and sends it again if a rate limit turns it down. Returns whether it ended.
    pub async fn wait(&mut self, id: CallId, timeout: Duration) -> bool {
        let has_ended = |session: &Session| session.call(id).end.is_some();
        loop {
            let began = Instant::now();
            self.until(timeout, |session| has_ended(session) || session.has_malformed_reply(id)).await;
            if !has_ended(self) {
                let time_left = timeout.saturating_sub(began.elapsed());
                if !self.until(time_left.min(self.paced(WAIT_AFTER_MALFORMED_REPLY)), has_ended).await {
                    self.charge_wait(id, began.elapsed());
                    return false;
                }
            }
            if !self.repeat_if_throttled(id).await {
                self.measure_pace(id);
                return true;
            }
        }
    }

    /// Sends a draft and waits for its end. If the timeout passes, the rules hold that against the server.
    pub async fn ask(&mut self, draft: Draft) -> Call {
        let timeout = self.reply_timeout();
        let id = self.start(draft);
        if !self.wait(id, timeout).await {
            self.give_up(id, timeout);
        }
        self.take(id)
    }

    /// Like [`Session::ask`], but after `timeout` the call is cancelled, and nobody is blamed.
    pub async fn ask_within(&mut self, draft: Draft, timeout: Duration) -> Call {
        let id = self.start(draft);
        if !self.wait(id, timeout).await {
            self.cancel(id);
        }
        self.take(id)
    }

    /// For a load generator: waits for any call to end, with no limit on time. It can be cancelled without loss.
    pub async fn next_ended(&mut self) -> (CallId, Call) {
        loop {
            match self.connection.calls.pop_ended() {
                Some(id) if self.connection.is_get_stream(id) => {}
                Some(id) => return (id, self.take(id)),
                None => {
                    let arrival = self.connection.channel.next().await;
                    self.connection.receive(arrival);
                }
            }
        }
    }

    /// Reads every page of a list.
    pub async fn list(&mut self, listing: Listing) -> Pages {
        self.list_within(listing.into(), None).await
    }

    /// A `page_timeout` is the caller's own choice, so the server is not blamed for passing it.
    pub async fn list_within(&mut self, listing: Paged, page_timeout: Option<Duration>) -> Pages {
        let mut collector = PageCollector::new(listing, self.timeouts.reply);
        let mut params = None;
        loop {
            let request = self.request(listing.method, params);
            let page = match page_timeout {
                Some(timeout) => self.ask_within(request, timeout).await,
                None => self.ask(request).await,
            };
            match collector.add(&page) {
                AfterPage::AskFor { cursor } => params = Some(Map::from_iter([("cursor".to_owned(), cursor.into())])),
                AfterPage::Stop => return collector.finish(page, None),
                AfterPage::Circular { why } => return collector.finish(page, Some(why)),
                AfterPage::PastLimits { why } => {
                    self.connection.note_limit(&why);
                    if let Some(budget) = self.connection.budget() {
                        budget.charge_endless_list(&page.draft);
                    }
                    return collector.finish(page, Some(why));
                }
            }
        }
    }

    /// Waits until a call ends or one of the server's tasks asks a question, whose answer is then held back until
    /// [`Session::release_answers`]. Returns false if neither happened in time.
    pub(super) async fn wait_or_hold_answer(&mut self, id: CallId, timeout: Duration) -> bool {
        self.connection.hold_answers();
        self.until(timeout, |session| session.call(id).end.is_some() || session.connection.has_held_answers()).await
    }

    pub(super) fn release_answers(&mut self) {
        self.connection.release_answers();
    }

    /// Sends a call again after a pause, if a rate limit turned it down and pausing may help. Returns whether it did.
    async fn repeat_if_throttled(&mut self, id: CallId) -> bool {
        let call = self.call(id);
        let Some(budget) = self.connection.budget() else { return false };
        if !call.is_throttled() {
            return false;
        }
        let Some(pause) = budget.grant_pause(&call.draft, retry::rate_limit_pause(call)) else { return false };
        self.pause(pause).await;
        if self.lost().is_some() {
            return false;
        }
        self.connection.repeat(id);
        true
    }

    fn charge_wait(&self, id: CallId, waited: Duration) {
        if let Some(budget) = self.connection.budget()
            && !self.connection.is_get_stream(id)
        {
            budget.charge_wait(&self.call(id).draft, waited);
        }
    }

    /// Only requests that take no real work show the server's pace.
    fn measure_pace(&self, id: CallId) {
        let call = self.call(id);
        if call.end != Some(End::Replied) || call.draft.deliberate {
            return;
        }
        let method = call.draft.method();
        if self.call_is_first(id) {
            self.pace.note_handshake(call.elapsed);
        } else if method == "ping" || method == "server/discover" || method.ends_with("/list") {
            self.pace.note_reply(call.elapsed);
        }
    }

    /// Whether a call is the first that a session makes. With HTTP+SSE, only the GET stream comes before it.
    fn call_is_first(&self, id: CallId) -> bool {
        id == CallId(if self.transport() == Transport::Sse { 2 } else { 1 })
    }
}

// Checking that the server is still there.
impl Session {
    /// A harmless method. Its response shows that the server is alive, and has read all that was sent before.
    pub fn sync_method(&self) -> &'static str {
        self.sync_method.unwrap_or(if self.revision().is_modern() { "server/discover" } else { "ping" })
    }

    /// For a server that does not answer the usual method.
    pub fn use_sync_method(&mut self, method: &'static str) {
        self.sync_method = Some(method);
    }

    /// Returns whether the server is alive and has dealt with all that was sent. It takes two round trips, because a
    /// concurrent server may answer the first ahead of what came before it.
    pub async fn synchronize(&mut self) -> bool {
        for _ in 0..2 {
            let request = self.request(self.sync_method(), None);
            let call = self.ask(request).await;
            let has_whole_http_response = call.head.is_some() && call.end.is_some();
            if call.reply().is_none() && !has_whole_http_response {
                self.abandon(stopped_answering());
                return false;
            }
        }
        true
    }

    /// For after we stopped waiting for a call: abandons the connection, blaming nobody, if the server is still busy.
    pub async fn abandon_if_busy(&mut self, timeout: Duration) {
        let request = self.request(self.sync_method(), None);
        if self.ask_within(request, timeout).await.end == Some(End::Cancelled) {
            self.abandon(stopped_answering());
        }
    }

    /// Whether a request's 404 says that the session is over, and not that a method or a resource is unknown.
    pub fn had_expired_at(&self, call: &Call) -> bool {
        let is_request = call.draft.messages().any(|message| message.kind() == Kind::Request);
        let named = self.connection.composer.session_id_of(&call.draft);
        let names_this_session = named.is_some() && named == self.session_id();
        let is_about_the_request = match call.error_code() {
            Some(code::METHOD_NOT_FOUND) => true,
            Some(code::INVALID_PARAMS | code::RESOURCE_NOT_FOUND) => call.reply_has_id(),
            _ => false,
        };
        // A step that turns to another instance on purpose is there to see this 404.
        let is_provoked = call.draft.deliberate && self.has_changed_instance;
        call.status() == Some(404) && is_request && names_this_session && !is_about_the_request && !is_provoked
    }
}

// Opening and closing.
impl Session {
    /// Makes the session ready for requests. With `listen`, a legacy session over HTTP also opens the GET stream.
    pub async fn open(&mut self, listen: bool) -> Result<(), Error> {
        self.connect().await?;
        let opening = self.opening();
        let call = self.ask(opening).await;
        // A modern server can be used without discovery, whose failure is a finding of its own.
        let is_usable = if self.revision().is_modern() { call.reply().is_some() } else { call.result().is_some() };
        if !is_usable {
            return Err(Error::Unusable(format!("{} got {}", call.draft.method(), call.trouble())));
        }
        self.complete_handshake(listen).await;
        Ok(())
    }

    /// Does what must come before the first message: HTTP+SSE opens its stream, and learns where to post.
    pub async fn connect(&mut self) -> Result<(), Disconnect> {
        if self.transport() != Transport::Sse {
            return Ok(());
        }
        let stream = self.connection.start_get_stream();
        let is_settled = |connection: &Connection| {
            let is_refused = connection.calls.get(stream).status().is_some_and(|status| status != 200);
            connection.has_sse_endpoint() || is_refused || connection.channel.open_exchange_count() == 0
        };
        if !self.connection.until(self.timeouts.reply, is_settled).await && self.lost().is_none() {
            self.give_up(stream, self.timeouts.reply);
        }
        if self.connection.has_sse_endpoint() {
            return Ok(());
        }
        Err(self.lost().cloned().unwrap_or_else(|| {
            let why = format!("GET got no `endpoint` event, but {}", self.call(stream).trouble());
            Disconnect::new(Cause::NotOpened, why)
        }))
    }

    /// Does what follows the result of `initialize`.
    pub async fn complete_handshake(&mut self, listen: bool) {
        if self.revision().is_modern() {
            return;
        }
        let initialized = self.start(Session::notification("notifications/initialized", None));
        // HTTP requests can overtake each other, so the next must wait until the server has this one.
        while self.transport().is_http() {
            let is_taken = self.until(self.timeouts.reply, |session| session.call(initialized).is_taken()).await;
            if !is_taken && self.lost().is_none() {
                self.charge_wait(initialized, self.timeouts.reply);
            }
            if !is_taken || !self.repeat_if_throttled(initialized).await {
                break;
            }
        }
        self.take(initialized);
        if listen && self.transport() == Transport::Http {
            let stream = self.connection.start_get_stream();
            self.wait(stream, self.paced(BRIEF_WAIT)).await;
        }
    }

    /// Sends what follows to one instance of an HTTP server, which may not know the session.
    pub fn turn_to(&mut self, instance: usize) {
        if self.transport().is_http() {
            self.connection.channel.pin_instance(instance);
            self.has_changed_instance = true;
        }
    }

    /// Ends the session as a correct client does, and reads whatever the server still has to say.
    /// With `judge_exit`, it waits long enough to tell whether a process exits by itself.
    pub async fn close(&mut self, judge_exit: bool) {
        if self.transport().is_http() {
            self.close_http().await;
        } else {
            self.close_stdio(judge_exit).await;
        }
        self.abandon(Disconnect::new(Cause::ClosedByUs, "the connection was closed"));
        if let Some(judge) = self.connection.channel.judge_mut() {
            judge.finish();
        }
    }

    async fn close_stdio(&mut self, judge_exit: bool) {
        let timeout = if judge_exit { self.paced(EXIT_WAIT).min(self.timeouts.reply) } else { BRIEF_WAIT };
        let has_exited = shutdown::close_input(&mut self.connection, timeout).await;
        if judge_exit && !has_exited {
            self.lingered = true;
            self.connection.channel.record(Role::Client, None, false, Wire::Lingered { after: timeout });
        }
        shutdown::end_process(&mut self.connection).await;
    }

    async fn close_http(&mut self) {
        let grace = self.paced(BRIEF_WAIT);
        shutdown::close_exchanges(&mut self.connection, grace).await;
        if self.transport() != Transport::Http {
            return;
        }
        if let Some(id) = self.session_id().cloned()
            && self.lost().is_none()
        {
            self.turn_to(0);
            self.ask(Draft::http(Method::DELETE)).await;
            self.connection.issued_sessions.note_ended(&id);
        }
        let timeout = self.paced(WAIT_FOR_DELETES).min(self.timeouts.reply);
        shutdown::delete_open_sessions(&mut self.connection, self.instances, timeout).await;
    }
}

fn stopped_answering() -> Disconnect {
    Disconnect::new(Cause::StoppedAnswering, "the server stopped answering")
}
