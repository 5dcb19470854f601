//! Opens and closes the sessions of one revision, and takes their verdicts.

use std::time::Duration;

use mcp_proctor_reports::{Finding, Line};
use mcp_proctor_scenarios::Role;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::{Cause, Disconnect};
use serde_json::{Value, json};

use super::ServerContext;
use crate::Error;
use crate::connect::scratch::Scratch;
use crate::connect::session::{Call, Session, SessionConfig, TimeBudget};
use crate::judge::{Judge, Ledger, Spot, rules};
use crate::server::blame::repeats::{Attempt, Opening};
use crate::server::tidy;

/// How long closing a session may take after an interrupt.
const CLOSING_AFTER_INTERRUPT: Duration = Duration::from_secs(5);

/// What a session's judge has recorded.
#[derive(Default)]
pub struct SessionRecord {
    pub verdicts: Attempt,
    pub conversation: Vec<Line>,
}

impl ServerContext<'_> {
    /// A judged session on which nothing has been sent.
    pub fn new_session(&self, capabilities: Value, scratch: Scratch) -> Result<Session, Error> {
        if let Some(reason) = self.history().reason_not_to_connect() {
            return Err(Error::Unusable(reason));
        }
        if let Some(reason) = self.binding_budget().and_then(TimeBudget::reason_to_stop) {
            return Err(Error::Limit(reason));
        }
        let mut judge = Judge::of_server(rules::all(), self.transport());
        judge.decide(self.revision());
        judge.transcript = self.options.keep_conversations.then(Vec::new);
        if let Some(tools) = &self.assumed_tools {
            judge.conversation.assume_tools(tools.clone());
        }
        if let Some(launch) = self.connector.target.launch() {
            judge.conversation.launch_credentials = crate::tools::launch_credentials(&launch.env, &launch.arguments);
        }
        let config = SessionConfig {
            judge: Some(judge),
            capabilities: Some(capabilities),
            header_params: self.header_params.clone(),
            sync_method: self.sync_method,
            budget: Some(self.budget.clone()),
            pace: self.pace.clone(),
            scratch,
        };
        Session::with_config(self.connector, self.revision(), config)
    }

    /// An open session with no judge, for an experiment.
    pub async fn open_unjudged(&self) -> Option<Session> {
        let mut session = self.new_session(Session::full_capabilities(self.revision()), Scratch::default()).ok()?;
        session.stop_judging();
        if session.open(false).await.is_err() {
            self.close_unjudged(&mut session).await;
            return None;
        }
        Some(session)
    }

    /// Makes the handshake, and remembers if the server can no longer be reached. Its verdict goes into `attempt`.
    pub async fn open(&self, session: &mut Session, listen: bool, attempt: &mut Attempt) -> Result<(), Disconnect> {
        match session.open(listen).await {
            Ok(opening) => {
                self.history().note_opened();
                self.check_agreed_revision(&opening, attempt);
                Ok(())
            }
            Err(error) => {
                let cause = self.connector.server_exit().await.unwrap_or_else(|| error.to_string());
                let why = Disconnect::new(Cause::NotOpened, format!("a new connection failed: {cause}"));
                session.abandon(why.clone());
                self.history().note_failed_opening(why.to_string());
                Err(why)
            }
        }
    }

    /// The server agreed to this revision in detection, so it must agree again.
    fn check_agreed_revision(&self, opening: &Call, attempt: &mut Attempt) {
        let Some(result) = opening.result().filter(|_| !self.revision().is_modern()) else { return };
        let requirement = ids::LIFECYCLE_SUPPORTED_VERSION_ECHOED.requirement();
        let before = &self.facts.server["protocolVersion"];
        let now = &result["protocolVersion"];
        if *before != self.revision().as_str() || before == now {
            return attempt.ledger.pass(requirement, Role::Server, self.revision());
        }
        let message = format!("it agreed to {before} before, and now answers that with {now}");
        let finding = Ledger::finding(requirement, Role::Server, self.revision(), self.transport(), message);
        let evidence = opening.traffic().marked(Role::Server, &Spot::Below(result, "/protocolVersion")).lines;
        // One replica may be of another release.
        attempt.unconfirmed.push(Finding { evidence, ..finding });
    }

    /// For after we stopped waiting for the call with these `params`, and asked whether the server is still there.
    pub fn note_if_blocked(&self, session: &Session, params: &Value) {
        let is_blocked = session.lost().is_some_and(|why| why.cause == Cause::StoppedAnswering);
        if is_blocked && session.process().is_some() && self.policy().judges_whole_server {
            self.history().note_blocking_call(json!({ "name": params["name"], "arguments": params["arguments"] }));
        }
    }

    /// Takes the verdicts that a session has reached since they were last taken.
    pub async fn take_verdicts(&self, session: &mut Session) -> Attempt {
        let fatal_call = self.interrupt.stops(Box::pin(self.find_fatal_call(session))).await.flatten();
        let Some(finding) = fatal_call else { return self.take_rules_verdicts(session).await };
        self.take_verdicts_after_fatal_call(session, finding)
    }

    async fn take_rules_verdicts(&self, session: &mut Session) -> Attempt {
        let has_died = session.mishaps().broken
            && session.findings().next().is_some()
            && (session.has_crashed().await || self.connector.server_exit().await.is_some());
        // The death of a process is no circumstance, and its cause may lie in an earlier scenario.
        let unconfirmed = if has_died || !self.policy.retries { Vec::new() } else { session.take_unconfirmed() };
        let had_mishap = session.take_mishaps().any();
        self.history().excuse(self.budget.take_passing_troubles());
        let mut ledger = session.take_verdicts();
        if self.has_outlived_a_call(session) {
            ledger.pass(ids::BUGS_PROCESS_DIED.requirement(), Role::Server, self.revision());
        }
        Attempt { ledger, unconfirmed, had_mishap, ..Attempt::default() }
    }

    /// Like [`ServerContext::take_verdicts`], with the conversation.
    pub async fn take_record(&self, session: &mut Session) -> SessionRecord {
        SessionRecord { verdicts: self.take_verdicts(session).await, conversation: session.take_transcript() }
    }

    /// Ends a session, and returns what its judge has recorded. It can be cancelled, and called again.
    pub async fn close(&self, session: &mut Session) -> SessionRecord {
        // Once we are in a hurry, what the server does or fails to do at the end is not held against it.
        let before_interrupt = if self.interrupt.is_raised() { Some(self.take_record(session).await) } else { None };
        let closing = async {
            if self.policy.tidies_up {
                self.tidy_up(session).await;
            }
            session.close(self.judges_next_exit()).await;
        };
        self.interrupt.stops_after(CLOSING_AFTER_INTERRUPT, closing).await;
        self.history().note_closed(session.lingered());
        match before_interrupt {
            Some(record) => record,
            None => self.take_record(session).await,
        }
    }

    /// Ends a session that has no judge, and so need not wait to see its process exit.
    pub async fn close_unjudged(&self, session: &mut Session) {
        self.interrupt.stops_after(CLOSING_AFTER_INTERRUPT, session.close(false)).await;
    }

    fn judges_next_exit(&self) -> bool {
        let history = self.history();
        let is_wanted = self.policy.judges_every_exit || !history.has_closed_a_session();
        is_wanted && !history.lingers() && !self.interrupt.is_raised()
    }

    async fn tidy_up(&self, session: &mut Session) {
        let leftovers = session.take_leftovers();
        let has_changed_level = leftovers.log_level.as_deref().is_some_and(|level| level != tidy::USUAL_LOG_LEVEL);
        // Many servers have one level for all sessions, so a later session pays what a lost one owes.
        let owes_level = has_changed_level || self.history().owes_log_level();
        let is_usable = session.lost().is_none() && session.is_ready();
        self.history().set_owes_log_level(owes_level && !is_usable);
        if !is_usable {
            return;
        }
        if owes_level && !tidy::reset_log_level(session).await {
            return;
        }
        tidy::end_subscriptions_and_tasks(session, &leftovers, self.capabilities()).await;
    }
}

/// What the failed opening of this session shows of the server.
pub fn failed_opening(session: &Session) -> Opening {
    let mishaps = session.mishaps();
    if (mishaps.silence || mishaps.broken) && !mishaps.failure { Opening::Unanswered } else { Opening::Refused }
}
