//! A session, and what it knows. Whatever waits for the server is in `waiting`, `liveness` and `lifecycle`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use http::{HeaderMap, HeaderValue};
use mcp_proctor_reports::{Finding, Line};
use mcp_proctor_scenarios::language::{Answer, Diagnostic, Exchange, Variables};
use mcp_proctor_scenarios::wire::{Disconnect, Listing};
use mcp_proctor_scenarios::{Revision, Role, Transport};
use serde_json::{Map, Value, json};

use super::answers::Responder;
use super::budget::TimeBudget;
use super::call::{Call, CallId};
use super::channel::Channel;
use super::composer::{self, Composer, HeaderParams};
use super::connection::Connection;
use super::draft::Draft;
use super::drafting;
use super::inbox::Inbox;
use super::leftovers::Leftovers;
use super::mishaps::Mishaps;
use super::pace::Pace;
use super::paging::FailedList;
use super::stderr::Stderr;
use crate::Error;
use crate::connect::scratch::Scratch;
use crate::connect::target::{Address, Timeouts};
use crate::connect::transport::{Dialer, Process};
use crate::judge::{Judge, Ledger};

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
    /// Where to charge the time that is lost. Without a budget, the session sends nothing a second time.
    pub budget: Option<Arc<TimeBudget>>,
    /// Sessions with one server can share what they measure.
    pub pace: Arc<Pace>,
    /// For the process that the session starts, if it starts one.
    pub scratch: Scratch,
}

pub struct Session {
    pub(super) connection: Connection,
    pub(super) timeouts: Timeouts,
    pub(super) pace: Arc<Pace>,
    pub(super) sync_method: Option<&'static str>,
    /// How many instances the server has, counting its replicas.
    pub(super) instances: usize,
    /// It has turned to an instance that may not know of the handshake.
    pub(super) has_changed_instance: bool,
    pub(super) lingered: bool,
    pub(super) stderr: Option<Stderr>,
    pub(super) answered_lists: Vec<Listing>,
    /// By method: the lists that failed when they were last read.
    pub(super) failed_lists: BTreeMap<&'static str, FailedList>,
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
        let channel = Channel::new(dialer.link(config.scratch)?, config.judge);
        let log = channel.process().map(|process| process.log().clone()).or_else(|| dialer.server_log());
        Ok(Session {
            stderr: log.map(Stderr::new),
            connection: Connection::new(channel, composer, config.budget),
            timeouts: dialer.target.timeouts,
            pace: config.pace,
            sync_method: config.sync_method,
            instances,
            has_changed_instance: false,
            lingered: false,
            answered_lists: Vec::new(),
            failed_lists: BTreeMap::new(),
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

    /// By method: the lists that could not be read since this was last called.
    pub fn take_failed_lists(&mut self) -> BTreeMap<&'static str, FailedList> {
        std::mem::take(&mut self.failed_lists)
    }

    /// Whether a valid request is written as we would write it if no scenario said otherwise, its `params` aside.
    pub fn is_plain(&self, draft: &Draft) -> bool {
        let has_own_id = draft.id().is_some_and(|id| self.connection.calls.is_own_request_id(id));
        has_own_id && !draft.deliberate && !draft.is_batch() && draft.spelling.is_empty() && draft.headers.is_none()
    }

    /// Whether the process was still running when [`Session::close`] had waited for its exit.
    pub fn lingered(&self) -> bool {
        self.lingered
    }

    /// How long a reply may take. That is longer until the server has shown that it has started.
    pub fn reply_timeout(&self) -> Duration {
        if !self.has_heard_json_rpc() {
            return self.timeouts.start;
        }
        let is_patient = self.connection.budget().is_some_and(TimeBudget::is_patient);
        if is_patient { self.paced(self.timeouts.reply) } else { self.timeouts.reply }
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

    /// The verdicts that were reached since they were last taken, whether or not they rest on a mishap.
    pub fn take_verdicts(&mut self) -> Ledger {
        let judge = self.connection.channel.judge_mut();
        let mut ledger = judge.map(|judge| std::mem::take(&mut judge.ledger)).unwrap_or_default();
        for finding in self.take_unconfirmed() {
            ledger.add(finding);
        }
        self.attach_traces(&mut ledger);
        ledger
    }

    /// Takes the findings that rest only on silence, a broken connection, a 5xx or -32603.
    pub fn take_unconfirmed(&mut self) -> Vec<Finding> {
        self.connection.held.take()
    }

    /// Every finding that has not been taken.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.judge().into_iter().flat_map(|judge| &judge.ledger.findings).chain(self.connection.held.iter())
    }

    /// What has gone wrong since [`Session::take_mishaps`] that may not go wrong again.
    pub fn mishaps(&self) -> Mishaps {
        self.connection.mishaps
    }

    pub fn take_mishaps(&mut self) -> Mishaps {
        std::mem::take(&mut self.connection.mishaps)
    }

    /// For after a silence that is known to be no circumstance.
    pub fn forget_silence(&mut self) {
        self.connection.mishaps.silence = false;
    }

    /// The conversation since it was last taken, if the judge keeps it.
    pub fn take_transcript(&mut self) -> Vec<Line> {
        let transcript = self.connection.channel.judge_mut().and_then(|judge| judge.transcript.as_mut());
        transcript.map(std::mem::take).unwrap_or_default()
    }

    /// Stops judging, and returns the verdicts so far.
    pub fn stop_judging(&mut self) -> Ledger {
        let ledger = self.take_verdicts();
        self.connection.channel.take_judge();
        ledger
    }

    /// Whether the judge has reported malformed bytes that may have been meant as the call's response.
    pub fn has_malformed_reply(&self, id: CallId) -> bool {
        let Some(judge) = self.judge() else { return false };
        let excused = &judge.conversation.side(Role::Client).excused;
        self.call(id).waiting_for.iter().any(|request_id| excused.contains(request_id))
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
