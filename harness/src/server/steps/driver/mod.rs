//! One scenario under way: its connections, and the verdicts on its steps so far.

mod verdicts;

use std::time::Duration;

use mcp_proctor_reports::Line;
use mcp_proctor_scenarios::language::Scenario;
use mcp_proctor_scenarios::wire::{Cause, Disconnect};
pub use verdicts::latest_fault_in_answering;

use super::connections::{Connections, MAIN};
use super::scorecard::{Ending, Scorecard, Stop};
use super::spec::{ClientSetup, StepSpec};
use crate::connect::scratch::Scratch;
use crate::connect::session::{Call, Session};
use crate::judge::{Judge, Traffic};
use crate::server::blame::StepOutcome;
use crate::server::blame::repeats::{Attempt, Opening};
use crate::server::context::{ServerContext, SessionRecord, failed_opening};

/// The tag of a built-in scenario whose arguments or URIs are wrong. It judges for itself how they are refused.
const BAD_INPUT: &str = "bad-input";

pub struct Driver<'a> {
    context: &'a ServerContext<'a>,
    scenario: &'a Scenario,
    /// Every process of this play gets it, so that a second connection finds the data of the first.
    scratch: Scratch,
    connections: Connections,
    scorecard: Scorecard,
    conversation: Vec<Line>,
    /// The server has kept us waiting in vain, so the current loop should not go round again.
    should_leave_loop: bool,
    /// A step has saved an outage in a variable, which `--update` must not take for the expected value.
    has_saved_outage: bool,
    /// What a step shows that has no exchange of its own.
    last_call: Traffic,
    has_last_call_failed_in_transport: bool,
}

/// A scenario that is over.
pub struct Played {
    pub attempt: Attempt,
    pub ending: Ending,
    pub conversation: Vec<Line>,
    /// Its main session, if that was to be kept and still works.
    pub kept_session: Option<Session>,
}

impl<'a> Driver<'a> {
    /// `main` is an open session that an earlier scenario has left.
    pub fn new(
        context: &'a ServerContext<'a>,
        scenario: &'a Scenario,
        scratch: Scratch,
        main: Option<Session>,
    ) -> Driver<'a> {
        Driver {
            context,
            scenario,
            scratch,
            connections: Connections::new(main),
            scorecard: Scorecard::new(context.revision(), context.transport()),
            conversation: Vec::new(),
            should_leave_loop: false,
            has_saved_outage: false,
            last_call: Traffic::default(),
            has_last_call_failed_in_transport: false,
        }
    }

    pub fn context(&self) -> &'a ServerContext<'a> {
        self.context
    }

    pub fn scenario(&self) -> &'a Scenario {
        self.scenario
    }

    pub fn scratch(&self) -> &Scratch {
        &self.scratch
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
        self.weigh_new_findings();
        let mut kept_session = None;
        while let Some((name, mut session)) = self.connections.pop() {
            if keep_main && name == MAIN && session.lost().is_none() {
                let record = self.context.take_record(&mut session).await;
                self.add_record(record);
                kept_session = Some(session);
            } else {
                let record = self.context.close(&mut session).await;
                self.add_record(record);
            }
        }
        let sends_bad_input = self.context.policy().judges_whole_server && self.has_tag(BAD_INPUT);
        let (mut attempt, ending) = self.scorecard.finish(end);
        if sends_bad_input {
            attempt.forget_bugs_in_replies();
        }
        Played { attempt, ending, conversation: self.conversation, kept_session }
    }

    fn add_record(&mut self, record: SessionRecord) {
        self.scorecard.attempt_mut().absorb(record.verdicts);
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
        if is_first {
            self.scorecard.attempt_mut().opening =
                self.connections.current().map_or(Opening::Unanswered, failed_opening);
        }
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
        let session = self.context.new_session(capabilities, self.scratch.clone());
        let session = session.map_err(|error| Disconnect::new(Cause::NotOpened, error.to_string()))?;
        let session = self.connections.insert_current(session);
        session.answer_with(setup.responder);
        if setup.handshake {
            self.context.open(session, setup.listen, self.scorecard.attempt_mut()).await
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

    pub fn note_last_call(&mut self, call: &Call) {
        self.last_call = call.traffic();
        self.has_last_call_failed_in_transport = call.has_failed_in_transport();
    }

    /// Gives the steps that have just failed what the server wrote to stderr meanwhile.
    pub async fn attach_stderr(&mut self) {
        let Some(session) = self.connections.current().filter(|_| self.scorecard.awaits_stderr()) else { return };
        let own_exit = session.lost().filter(|why| why.cause == Cause::Exited).map(Disconnect::to_string);
        let exit = match own_exit {
            // A broken HTTP exchange says less than how the server behind it ended.
            None if self.has_last_call_failed_in_transport => self.context.connector().server_exit().await,
            own_exit => own_exit,
        };
        let Some(stderr) = self.connections.current().map(|session| session.stderr_of_step(exit.is_some())) else {
            return;
        };
        self.scorecard.attach_stderr(stderr.await, exit.as_deref());
    }

    /// The last messages on the current connection.
    pub fn recent_traffic(&self) -> Traffic {
        self.connections.current().and_then(Session::judge).map(Judge::recent).unwrap_or_default()
    }
}
