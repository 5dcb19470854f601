//! Plays one scenario: its connections, its variables, and the steps that steer it.

use std::sync::Arc;

use mcp_proctor_reports::{Line, ScenarioStatus, Severity};
use mcp_proctor_scenarios::catalogue::Requirement;
use mcp_proctor_scenarios::json;
use mcp_proctor_scenarios::language::{Action, ClientOptions, ForEach, Scenario, Setting, Step, Variables, When};
use serde_json::{Value, json};

use super::exchange::Running;
use super::stage::{Stage, take_transcript, take_verdicts};
use crate::connect::session::{Responder, Session};
use crate::judge::Ledger;
use crate::options::Purpose;

const MAIN: &str = "main";
/// How many timeouts a loop of a built-in scenario may take in all.
const LOOP_TIMEOUTS: u32 = 5;

/// Why a block of steps ended early.
#[derive(Clone, Debug)]
pub enum Stop {
    Failed(String),
    Skipped(String),
}

pub struct Played {
    pub status: ScenarioStatus,
    pub reason: Option<String>,
    pub ledger: Ledger,
    pub conversation: Vec<Line>,
    pub session_expired: bool,
}

pub struct Player<'a> {
    pub stage: &'a Stage<'a>,
    pub scenario: &'a Scenario,
    pub variables: Variables,
    pub ledger: Ledger,
    /// The requirement that the current block stands for.
    pub proves: Option<&'static Requirement>,
    pub running: Vec<Running<'a>>,
    pub current: String,
    pub session_expired: bool,
    /// The server kept us waiting in vain, so a loop should not go round again.
    pub timed_out: bool,
    sessions: Vec<(String, Session)>,
    conversation: Vec<Line>,
    /// Whether any step that is more than a precondition was played.
    played_any: bool,
    /// The first of each kind that a loop or a group went on after.
    failure: Option<String>,
    skip: Option<String>,
}

impl<'a> Player<'a> {
    /// Unless the scenario is played `alone`, it borrows the `shared` session, and leaves one there that still works.
    pub async fn play(
        stage: &'a Stage<'a>,
        scenario: &'a Scenario,
        shared: &mut Option<Session>,
        alone: bool,
    ) -> Played {
        let mut player = Player {
            stage,
            scenario,
            variables: Variables::over(stage.facts.clone()),
            ledger: Ledger::default(),
            proves: None,
            running: Vec::new(),
            current: MAIN.to_owned(),
            session_expired: false,
            timed_out: false,
            sessions: shared.take_if(|_| !alone).map(|session| (MAIN.to_owned(), session)).into_iter().collect(),
            conversation: Vec::new(),
            played_any: false,
            failure: None,
            skip: None,
        };
        let outcome = player.play_all().await;
        for (name, mut session) in std::mem::take(&mut player.sessions).into_iter().rev() {
            if name == MAIN && !alone && session.lost.is_none() {
                player.ledger.absorb(take_verdicts(&mut session));
                player.conversation.extend(take_transcript(&mut session));
                *shared = Some(session);
            } else {
                player.close(session).await;
            }
        }
        player.conclude(outcome)
    }

    async fn play_all(&mut self) -> Result<(), Stop> {
        let scenario = self.scenario;
        if let Some(reason) = self.unmet(&scenario.heading.when) {
            return Err(self.cannot_apply(reason));
        }
        for (name, template) in &scenario.variables {
            // What the user gives takes the place of the scenario's own value.
            if !self.stage.options.variables.contains_key(name) {
                let value = template.render(&self.variables).map_err(|error| self.unresolved(&error))?;
                self.variables.set(name, value);
            }
        }
        self.connect(MAIN, &scenario.client.clone().unwrap_or_default()).await?;
        self.session().inbox = Default::default();
        let mut outcome = self.play_block(&scenario.setup, None).await;
        if outcome.is_ok() {
            self.played_any = false;
            outcome = self.play_block(&scenario.steps, scenario.heading.proves).await;
        }
        let played_any = self.played_any;
        for step in &scenario.cleanup {
            self.play_apart(std::slice::from_ref(step), None).await;
        }
        self.played_any = played_any;
        outcome
    }

    fn conclude(self, outcome: Result<(), Stop>) -> Played {
        let threshold = if self.stage.options.strict { Severity::Warning } else { Severity::Error };
        let broken = self.ledger.findings.iter().find(|finding| finding.severity >= threshold);
        let failure = self.failure.or(broken.map(|finding| format!("{}: {}", finding.requirement, finding.message)));
        let (status, reason) = match (outcome, failure) {
            (Err(Stop::Failed(reason)), _) | (_, Some(reason)) => (ScenarioStatus::Failed, Some(reason)),
            (Err(Stop::Skipped(reason)), _) => (ScenarioStatus::Skipped, Some(reason)),
            (Ok(()), _) if self.played_any => (ScenarioStatus::Passed, None),
            (Ok(()), _) => (ScenarioStatus::Skipped, self.skip.or(Some("there was nothing to try".to_owned()))),
        };
        Played {
            status,
            reason,
            ledger: self.ledger,
            conversation: self.conversation,
            session_expired: self.session_expired,
        }
    }

    fn unmet(&self, when: &When) -> Option<String> {
        let calls = &self.stage.options.calls;
        let may_call = |permitted: &bool| *permitted || (calls.fixtures && !calls.none) || self.is_own();
        let missing = when.tools.iter().find(|name| !self.stage.permitted.get(*name).is_some_and(may_call));
        let unmet = when.unmet(Setting { capabilities: &self.stage.capabilities, variables: &self.variables });
        unmet.or(missing.map(|name| format!("there is no tool `{name}` that may be called")))
    }

    pub fn is_own(&self) -> bool {
        self.stage.options.purpose == Purpose::Own
    }

    /// The session that steps are played on.
    pub fn session(&mut self) -> &mut Session {
        let position = self.sessions.iter().position(|(name, _)| *name == self.current);
        &mut self.sessions[position.expect("a step connects before it is played")].1
    }

    pub fn is_connected(&self, name: &str) -> bool {
        self.sessions.iter().any(|(own, _)| own == name)
    }

    async fn connect(&mut self, name: &str, client: &ClientOptions) -> Result<(), Stop> {
        self.current = name.to_owned();
        let responder =
            Arc::new(Responder { answers: self.scenario.answers.clone(), variables: self.variables.clone() });
        if self.sessions.iter().any(|(own, session)| own == name && session.lost.is_some()) {
            self.disconnect(name).await;
        }
        if self.is_connected(name) {
            self.session().responder = responder;
            return Ok(());
        }
        let capabilities = match &client.capabilities {
            Some(template) => template.render(&self.variables).map_err(|error| self.unresolved(&error))?,
            None if self.is_own() => self.scenario.answered_capabilities(self.stage.revision).collect(),
            None => Session::full_capabilities(self.stage.revision),
        };
        // A server may well refuse to run twice at once, so only the first connection must work.
        let (stage, is_first, is_own) = (self.stage, self.sessions.is_empty(), self.is_own());
        let unreachable = |reason: String| {
            stage.experience().incomplete.extend((is_first || is_own).then(|| reason.clone()));
            Stop::Skipped(reason)
        };
        let mut session = stage.session(capabilities).map_err(unreachable)?;
        session.responder = responder;
        let opened = if client.handshake {
            stage.open(&mut session, client.listen).await
        } else {
            session.connect().await.map_err(|why| why.message)
        };
        if opened.is_ok() || is_first {
            self.sessions.push((name.to_owned(), session));
        }
        opened.map_err(unreachable)
    }

    /// Ends the connection of this name, if there is one.
    pub async fn disconnect(&mut self, name: &str) {
        self.running.retain(|running| running.connection != name);
        if let Some(position) = self.sessions.iter().position(|(own, _)| own == name) {
            let (_, session) = self.sessions.remove(position);
            self.close(session).await;
        }
    }

    async fn close(&mut self, session: Session) {
        let (ledger, conversation) = self.stage.close(session).await;
        self.ledger.absorb(ledger);
        self.conversation.extend(conversation);
    }

    /// Plays steps until one stops the block. What the block proves is passed only if it was played to its end.
    async fn play_block(&mut self, steps: &'a [Step], proves: Option<&'static Requirement>) -> Result<(), Stop> {
        let (outer, running) = (self.proves, self.running.len());
        self.proves = proves;
        let (mut outcome, mut tested) = (Ok(()), false);
        for step in steps {
            match Box::pin(self.play_step(step, false)).await {
                Ok(was_tested) => tested |= was_tested,
                Err(stop) => {
                    outcome = Err(stop);
                    break;
                }
            }
        }
        self.abandon_from(running);
        if outcome.is_ok() && tested {
            self.prove(proves);
        }
        self.proves = outer;
        outcome
    }

    /// Plays a block whose end does not end the steps around it.
    async fn play_apart(&mut self, steps: &'a [Step], proves: Option<&'static Requirement>) {
        let played_before = self.played_any;
        match self.play_block(steps, proves).await {
            Ok(()) => {}
            Err(Stop::Failed(reason)) => drop(self.failure.get_or_insert(reason)),
            Err(Stop::Skipped(reason)) => {
                self.played_any = played_before;
                self.skip.get_or_insert(reason);
            }
        }
    }

    /// Returns whether an expectation was tested that stands for the block's requirement.
    async fn play_step(&mut self, step: &'a Step, in_parallel: bool) -> Result<bool, Stop> {
        if !step.when.applies_to(self.stage.revision, self.stage.connector.transport) {
            return Ok(false);
        }
        if let Some(reason) = self.unmet(&step.when) {
            self.skip.get_or_insert(reason);
            return Ok(false);
        }
        if !matches!(step.action, Action::Connect { .. } | Action::Disconnect(_)) {
            self.ensure_connection(step).await?;
        }
        let proves = step.proves.or(self.proves);
        match &step.action {
            Action::Exchange(exchange) => return self.play_exchange(step, exchange, in_parallel).await,
            Action::Await(label) => return self.await_label(label).await,
            Action::Cancel(label) => self.cancel_label(label),
            Action::Receive(pattern) => return self.receive(step, pattern).await,
            Action::Silence(pattern) => return self.silence(step, pattern).await,
            Action::Value { value, matches } => {
                let value = value.apply(None, &self.variables).map_err(|error| self.unresolved(&error))?;
                let matches = self.expected(step, matches, |pattern, variables, observed_values| {
                    value.iter().for_each(|value| pattern.revise(value, "", variables, observed_values));
                });
                let outcome = matches.check(value.as_ref(), &mut self.variables);
                return self.judge(step, outcome, Vec::new());
            }
            Action::ForEach(each) => self.for_each(each, proves).await?,
            Action::Group(steps) => self.play_apart(steps, proves).await,
            Action::Parallel(steps) => return self.parallel(steps, proves).await,
            Action::Wait(duration) => drop(self.session().until(*duration, |_| false).await),
            Action::Connect { name, client } => self.connect(name, client).await?,
            Action::Instance(instance) => self.turn_to(instance).await?,
            Action::Disconnect(name) => self.disconnect(name).await,
        }
        Ok(false)
    }

    async fn ensure_connection(&mut self, step: &Step) -> Result<(), Stop> {
        if !self.is_connected(&self.current) {
            self.connect(&self.current.clone(), &ClientOptions::default()).await?;
        }
        let session = self.session();
        let id = session.session_id().and_then(|id| id.to_str().ok()).map(Value::from);
        if let Some(why) = session.lost.clone() {
            return Err(self.connection_gone(step, &why));
        }
        // An ended session's id stays readable.
        if id.is_some() || self.variables.get("session_id").is_none() {
            self.variables.set("session_id", id.unwrap_or_default());
        }
        Ok(())
    }

    async fn parallel(&mut self, steps: &'a [Step], proves: Option<&'static Requirement>) -> Result<bool, Stop> {
        let (first, outer) = (self.running.len(), std::mem::replace(&mut self.proves, proves));
        let mut outcome = Ok(false);
        for step in steps {
            outcome = outcome.and(Box::pin(self.start_within(step)).await);
        }
        while self.running.len() > first {
            let running = self.running.remove(first);
            let concluded = self.conclude_exchange(running).await;
            outcome = outcome.and_then(|tested| Ok(concluded? || tested));
        }
        self.proves = outer;
        if outcome.as_ref().is_ok_and(|tested| *tested) && !same(proves, outer) {
            self.prove(proves);
            return Ok(false);
        }
        outcome
    }

    /// Starts a step of a parallel block, or every round of a loop there.
    async fn start_within(&mut self, step: &'a Step) -> Result<bool, Stop> {
        let Action::ForEach(each) = &step.action else { return self.play_step(step, true).await };
        let applies = step.when.applies_to(self.stage.revision, self.stage.connector.transport)
            && self.unmet(&step.when).is_none();
        for item in self.items(each)?.into_iter().filter(|_| applies) {
            self.variables.set(&each.name, item);
            for inner in &each.steps {
                match Box::pin(self.start_within(inner)).await {
                    Err(Stop::Skipped(reason)) => drop(self.skip.get_or_insert(reason)),
                    other => drop(other?),
                }
            }
        }
        Ok(false)
    }

    async fn for_each(&mut self, each: &'a ForEach, proves: Option<&'static Requirement>) -> Result<(), Stop> {
        self.timed_out = false;
        let (began, allowed) = (tokio::time::Instant::now(), LOOP_TIMEOUTS * self.stage.connector.target.timeouts.work);
        for item in self.items(each)? {
            if !self.is_own() && began.elapsed() > allowed {
                let remark = format!("{} left out what it had not reached in {allowed:?}", self.scenario.heading.name);
                self.stage.experience().remarks.insert(remark);
                break;
            }
            self.variables.set(&each.name, item);
            self.play_apart(&each.steps, proves).await;
            if self.timed_out {
                break;
            }
        }
        Ok(())
    }

    /// A loop's items. Past its limit, they are picked evenly from the first to the last.
    fn items(&mut self, each: &ForEach) -> Result<Vec<Value>, Stop> {
        let mut items = match each.items.render(&self.variables).map_err(|error| self.unresolved(&error))? {
            Value::Array(items) => items,
            Value::Object(members) => {
                members.into_iter().map(|(key, value)| json!({"key": key, "value": value})).collect()
            }
            other => {
                let error = each.items.place.error(format!("expected a list, found {}", json::brief(Some(&other))));
                return Err(self.unresolved(&error));
            }
        };
        items.retain(|item| each.filter.as_ref().is_none_or(|filter| filter.matches(Some(item), &self.variables)));
        let Some(limit) = each.limit.filter(|limit| *limit < items.len()) else { return Ok(items) };
        // A small limit is a scenario that needs only an example or two, which leaves nothing out.
        if limit >= 10 {
            let remark =
                format!("{} tried {limit} of {} entries, spread evenly", self.scenario.heading.name, items.len());
            self.stage.experience().remarks.insert(remark);
        }
        Ok(spread(items.len(), limit).map(|position| items[position].take()).collect())
    }

    pub fn note_played(&mut self, step: &Step) {
        self.played_any |= step.or_skip.is_none();
    }
}

/// At most `limit` of `count` positions, picked evenly from the first to the last.
pub fn spread(count: usize, limit: usize) -> impl Iterator<Item = usize> {
    let picked = limit.min(count);
    (0..picked).map(move |index| index * (count - 1) / (picked - 1).max(1))
}

fn same(a: Option<&'static Requirement>, b: Option<&'static Requirement>) -> bool {
    a.map(std::ptr::from_ref) == b.map(std::ptr::from_ref)
}
