//! One scenario under way: its connections, and the verdicts on its steps so far.

use std::time::Duration;

use mcp_proctor_reports::{Difference, Line};
use mcp_proctor_scenarios::catalogue::{self, RequirementId, Tag, ids};
use mcp_proctor_scenarios::language::{Diagnostic, Mismatch, Scenario};
use mcp_proctor_scenarios::wire::{Cause, Disconnect};

use super::connections::{Connections, MAIN};
use super::evidence::Evidence;
use super::scorecard::{Conclusion, Scorecard, Stop};
use super::spec::{ClientSetup, StepSpec};
use crate::connect::session::Session;
use crate::judge::{Judge, Ledger, Traffic};
use crate::server::blame::{self, Author, FollowUp, StepOutcome, Terms, Verdict};
use crate::server::context::{ServerContext, SessionRecord};
use crate::server::fixtures::FIXTURES;

pub struct Driver<'a> {
    context: &'a ServerContext<'a>,
    scenario: &'a Scenario,
    connections: Connections,
    scorecard: Scorecard,
    conversation: Vec<Line>,
    /// The server has kept us waiting in vain, so the current loop should not go round again.
    should_leave_loop: bool,
    /// A step has saved an outage in a variable, which `--update` must not take for the expected value.
    has_saved_outage: bool,
    has_session_expired: bool,
}

/// A group of steps that has begun.
pub struct Group {
    had_played: bool,
}

/// A scenario that is over.
pub struct Played {
    pub conclusion: Conclusion,
    pub conversation: Vec<Line>,
    /// The server ended a session in the middle of it.
    pub has_session_expired: bool,
    /// Its main session, if that was to be kept and still works.
    pub kept_session: Option<Session>,
}

impl<'a> Driver<'a> {
    /// `main` is an open session that an earlier scenario has left.
    pub fn new(context: &'a ServerContext<'a>, scenario: &'a Scenario, main: Option<Session>) -> Driver<'a> {
        Driver {
            context,
            scenario,
            connections: Connections::new(main),
            scorecard: Scorecard::new(context.revision(), context.transport()),
            conversation: Vec::new(),
            should_leave_loop: false,
            has_saved_outage: false,
            has_session_expired: false,
        }
    }

    pub fn context(&self) -> &'a ServerContext<'a> {
        self.context
    }

    pub fn scenario(&self) -> &'a Scenario {
        self.scenario
    }

    pub fn scorecard(&mut self) -> &mut Scorecard {
        &mut self.scorecard
    }

    pub fn has_tag(&self, tag: &str) -> bool {
        self.scenario.heading.tags.iter().any(|own| own == tag)
    }

    pub fn should_leave_loop(&self) -> bool {
        self.should_leave_loop
    }

    pub fn set_leave_loop(&mut self, leave: bool) {
        self.should_leave_loop = leave;
    }

    pub fn has_saved_outage(&self) -> bool {
        self.has_saved_outage
    }

    pub fn note_saved_outage(&mut self) {
        self.has_saved_outage = true;
    }

    /// The time that the step or its scenario allows for a reply, if either names one.
    pub fn written_timeout(&self, step: &StepSpec<'_>) -> Option<Duration> {
        step.timeout.or(self.scenario.timeout).map(|written| self.context.scenario_time(written))
    }

    /// How long a step waits for a reply.
    pub fn reply_timeout(&mut self, step: &StepSpec<'_>) -> Duration {
        if let Some(written) = self.written_timeout(step) {
            return written;
        }
        let context = self.context;
        let session = self.session();
        let is_known_silent = context.history().silence().is_some() && session.has_heard_json_rpc();
        if is_known_silent { session.reply_timeout().min(context.short_timeout()) } else { session.reply_timeout() }
    }

    /// Closes the sessions, except for the main one if `keep_main`. `end` is how the scenario's steps ended.
    pub async fn finish(mut self, end: Result<(), Stop>, keep_main: bool) -> Played {
        let mut kept_session = None;
        while let Some((name, mut session)) = self.connections.pop() {
            if keep_main && name == MAIN && session.lost().is_none() {
                self.add_record(SessionRecord::take_from(&mut session));
                kept_session = Some(session);
            } else {
                let record = self.context.close(&mut session).await;
                self.add_record(record);
            }
        }
        Played {
            conclusion: self.scorecard.conclude(end, self.context.options().strict),
            conversation: self.conversation,
            has_session_expired: self.has_session_expired,
            kept_session,
        }
    }

    fn add_record(&mut self, record: SessionRecord) {
        self.scorecard.ledger_mut().absorb(record.ledger);
        self.conversation.extend(record.conversation);
    }
}

// Connections. A session stays in `connections` while it is opened and closed, so that an interrupt finds it there.
impl Driver<'_> {
    /// The session that steps are played on.
    pub fn session(&mut self) -> &mut Session {
        self.connections.current_mut().expect("a step connects before it is played")
    }

    pub fn connection_name(&self) -> &str {
        self.connections.current_name()
    }

    /// Whether the connection of this name is open, and still works.
    pub fn is_usable(&self, name: &str) -> bool {
        self.connections.get(name).is_some_and(|session| session.lost().is_none())
    }

    pub fn is_connected(&self) -> bool {
        self.connections.current().is_some()
    }

    /// Plays the next steps on another connection, without opening it.
    pub fn switch_to(&mut self, name: &str) {
        self.connections.switch_to(name);
    }

    /// Plays the next steps on the connection of this name. It is opened if it is new or was lost.
    pub async fn connect(&mut self, name: &str, setup: ClientSetup) -> Result<(), Stop> {
        self.switch_to(name);
        if self.is_usable(name) {
            self.session().answer_with(setup.responder);
            return Ok(());
        }
        self.disconnect(name).await;
        let is_first = self.connections.is_empty();
        let Err(why) = self.open_current(setup).await else { return Ok(()) };
        // A server may refuse to run twice at once, so how a second connection failed is not held against it.
        if !is_first && let Some(session) = self.connections.current_mut() {
            self.context.close(session).await;
            self.connections.remove(name);
        }
        let step = StepSpec::at(&self.scenario.heading.place);
        Err(self.stop(StepOutcome::NotOpened { why: why.message, is_first }, &step))
    }

    async fn open_current(&mut self, setup: ClientSetup) -> Result<(), Disconnect> {
        let revision = self.context.revision();
        let capabilities = setup.capabilities.unwrap_or_else(|| {
            if self.context.policy().declares_everything {
                Session::full_capabilities(revision)
            } else {
                self.scenario.answered_capabilities(revision).collect()
            }
        });
        let session = self.context.new_session(capabilities);
        let session = session.map_err(|error| Disconnect::new(Cause::NotOpened, error.to_string()))?;
        let session = self.connections.insert_current(session);
        session.answer_with(setup.responder);
        if setup.handshake {
            self.context.open(session, setup.listen, self.scorecard.ledger_mut()).await
        } else {
            session.connect().await
        }
    }

    /// Ends the connection of this name, if there is one.
    pub async fn disconnect(&mut self, name: &str) {
        if let Some(session) = self.connections.get_mut(name) {
            let record = self.context.close(session).await;
            self.connections.remove(name);
            self.add_record(record);
        }
    }

    /// Stops a step if an earlier one has lost the connection.
    pub fn require_connection(&mut self, step: &StepSpec<'_>) -> Result<(), Stop> {
        match self.session().lost().cloned() {
            Some(why) => Err(self.stop(StepOutcome::DisconnectedEarlier(why), step)),
            None => Ok(()),
        }
    }

    /// Cancels every call that is still running, on every connection.
    pub fn cancel_all_calls(&mut self) {
        for session in self.connections.all_mut() {
            session.cancel_all();
        }
    }

    /// The last messages on the current connection.
    pub fn recent_traffic(&self) -> Traffic {
        self.connections.current().and_then(Session::judge).map(Judge::recent).unwrap_or_default()
    }
}

// Verdicts.
impl Driver<'_> {
    pub fn terms<'s>(&self, step: &StepSpec<'s>) -> Terms<'s> {
        let author = match self.context.policy().author {
            Author::BuiltIn if self.has_tag(FIXTURES) => Author::Fixture,
            author => author,
        };
        let judge = self.connections.current().and_then(Session::judge);
        Terms {
            author,
            requirement: step.proves.or(step.block_proves).filter(|id| self.scorecard.binds(*id)),
            or_skip: step.or_skip,
            is_invalid: step.is_invalid,
            accepts_any_reply: step.expects.any_reply,
            may_be_slow: step.may_be_slow,
            has_own_timeout: step.timeout.is_some(),
            unanswered: step.unanswered,
            already_broken: judge.and_then(|judge| latest_fault_in_answering(&judge.ledger)),
        }
    }

    /// Has [`blame::decide`] judge what happened to a step, and records the verdict. Anything but a pass stops the block.
    pub fn settle(
        &mut self,
        outcome: StepOutcome,
        step: &StepSpec<'_>,
        evidence: impl FnOnce(&Self) -> Evidence,
    ) -> Result<(), Stop> {
        let terms = self.terms(step);
        let decision = blame::decide(outcome, &terms);
        self.follow_up(decision.follow_up, &terms);
        match decision.verdict {
            Verdict::Pass => Ok(()),
            Verdict::Fail(blame, message) => {
                let evidence = evidence(self);
                Err(self.scorecard.fail(blame, message, step.place, evidence))
            }
            Verdict::Skip(reason) => Err(Stop::Skipped(reason)),
            Verdict::Incomplete(reason) => {
                self.context.history().leave_incomplete(reason.clone());
                Err(Stop::Skipped(reason))
            }
        }
    }

    fn follow_up(&mut self, follow_up: FollowUp, terms: &Terms<'_>) {
        match follow_up {
            FollowUp::Nothing => {}
            FollowUp::LeaveLoop => self.should_leave_loop = true,
            FollowUp::RemarkOnDeclinedWork { method } => {
                self.context.history().remark(format!("not judged fully, as the server turned down some of {method}"));
            }
            FollowUp::AbandonSession => {
                self.has_session_expired = true;
                self.session().abandon(Disconnect::new(Cause::SessionEnded, "the server ended the session"));
            }
            FollowUp::RememberSilence => {
                // A server that only malformed input has silenced answers well on its next connection.
                if let Some(id) = terms.already_broken.filter(|id| *id != ids::JSONRPC_SURVIVES_MALFORMED_INPUT) {
                    self.context.history().note_silence(id);
                }
            }
        }
    }

    /// Settles an outcome that can never be a pass. A finding shows the last messages.
    pub fn stop(&mut self, outcome: StepOutcome, step: &StepSpec<'_>) -> Stop {
        self.stop_with(outcome, step, self.recent_traffic().into())
    }

    pub fn stop_with(&mut self, outcome: StepOutcome, step: &StepSpec<'_>, evidence: Evidence) -> Stop {
        self.settle(outcome, step, |_| evidence).expect_err("only a step that held, ended or owed no reply can pass")
    }

    /// Stops a step that has a mistake in it, such as a variable with no value.
    pub fn stop_for_mistake(&mut self, mistake: &Diagnostic) -> Stop {
        let message = match &mistake.help {
            Some(help) => format!("{}; {help}", mistake.message),
            None => mistake.message.clone(),
        };
        let step = StepSpec::at(mistake.place.as_ref().unwrap_or(&self.scenario.heading.place));
        self.stop_with(StepOutcome::Uncheckable(message), &step, Evidence::default())
    }

    /// Records whether a step's expectation held. Returns whether that tested the requirement of the step's block.
    pub fn judge_comparison(
        &mut self,
        step: &StepSpec<'_>,
        comparison: Result<(), Box<Mismatch>>,
        evidence: impl FnOnce(&Self, &Mismatch) -> Evidence,
    ) -> Result<bool, Stop> {
        if let Err(mismatch) = comparison {
            if let Some(mistake) = mismatch.unresolved() {
                return Err(self.stop_for_mistake(mistake));
            }
            let evidence = Evidence {
                place: Some(mismatch.place.clone()),
                difference: difference(&mismatch),
                ..evidence(self, &mismatch)
            };
            return Err(self.stop_with(StepOutcome::Mismatched(mismatch.to_string()), step, evidence));
        }
        self.settle(StepOutcome::Held, step, |_| Evidence::default())?;
        self.note_played(step);
        if let Some(id) = step.proves {
            self.scorecard.prove(id);
        }
        Ok(step.proves.is_none() && step.or_skip.is_none())
    }

    /// A scenario passes only if it has played a step that is more than a precondition.
    pub fn note_played(&mut self, step: &StepSpec<'_>) {
        if step.or_skip.is_none() {
            self.scorecard.set_has_played(true);
        }
    }

    /// Begins a group, or one round of a loop: steps after which the scenario goes on, however they end.
    pub fn begin_group(&self) -> Group {
        Group { had_played: self.scorecard.has_played() }
    }

    pub fn end_group<T>(&mut self, group: Group, outcome: Result<T, Stop>) {
        let Err(stop) = outcome else { return };
        // What was played before a skip only prepared for a test that never came.
        if matches!(stop, Stop::Skipped(_)) {
            self.scorecard.set_has_played(group.had_played);
        }
        self.scorecard.note_stop(stop);
    }
}

fn latest_fault_in_answering(ledger: &Ledger) -> Option<RequirementId> {
    let finding = ledger.findings.iter().rfind(|finding| finding.has_tag(Tag::Answering))?;
    Some(catalogue::get(&finding.requirement)?.id)
}

fn difference(mismatch: &Mismatch) -> Option<Difference> {
    Some(Difference {
        path: mismatch.path.trim_start_matches('.').to_owned(),
        expected: mismatch.wanted.clone()?,
        found: mismatch.found.clone()?,
    })
}
