//! Plays scenarios against a server in one revision: learns what they need to know, and then plays them in order.

mod replays;
mod stolen_input;
mod surveying;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use futures_util::StreamExt;
use mcp_proctor_reports::{ScenarioResult, ScenarioStatus};
use mcp_proctor_scenarios::language::{Action, Scenario};
use replays::Replays;

use super::blame::repeats::Attempt;
use super::collector::Collector;
use super::context::ServerContext;
use super::facts::{FACTS, LISTED_EARLIER, ListedNames, SESSION_ID};
use super::scenario;
use super::steps::Played;
use crate::connect::live;
use crate::connect::scratch::Scratch;
use crate::connect::session::Session;
use crate::options::Progress;

pub struct RevisionRun<'a> {
    context: ServerContext<'a>,
    collector: &'a Collector,
    has_no_server: AtomicBool,
}

impl<'a> RevisionRun<'a> {
    pub fn new(context: ServerContext<'a>, collector: &'a Collector) -> RevisionRun<'a> {
        RevisionRun { context, collector, has_no_server: AtomicBool::new(false) }
    }

    fn is_stopping(&self) -> bool {
        self.context.interrupt().is_raised()
            || self.has_no_server.load(Ordering::Relaxed)
            || self.context.options().halt.holds_back_work()
    }

    /// Plays those of `all` that apply in this revision. Returns the context, with all that was learned of the server.
    pub async fn play(mut self, all: &[&Scenario], listed_earlier: Option<ListedNames>) -> ServerContext<'a> {
        let revision = self.context.revision();
        let applies = |scenario: &&Scenario| scenario.heading.when.applies_to(revision, self.context.transport());
        let scenarios: Vec<_> = all.iter().copied().filter(applies).collect();
        self.context.options().tell(Progress::Revision { revision, scenarios: scenarios.len() });

        if !scenarios.is_empty() && self.is_stopping() {
            return self.context;
        }
        let mut shared = None;
        if self.needs_survey(&scenarios, all) {
            shared = self.survey(&scenarios, listed_earlier).await;
        } else if self.context.options().measures_coverage || scenarios.iter().copied().any(may_call_tool) {
            self.learn_lists().await;
        }
        // A user's client declares less than the survey's did, so it cannot go on in that session.
        if self.context.options().isolate || !self.context.policy().always_surveys {
            self.close(shared.take()).await;
        }
        if self.context.options().isolate {
            self.play_side_by_side(scenarios).await;
        } else {
            self.play_in_turn(scenarios, shared).await;
        }

        if let Some(ledger) = self.context.interrupt().stops(Box::pin(stolen_input::judge(&self.context))).await {
            self.collector.absorb(ledger, None);
        }

        let notes = self.context.history().notes(self.context.work_timeout());
        for remark in notes.remarks {
            self.collector.remark(remark);
        }
        for caveat in notes.caveats {
            self.collector.caveat(caveat);
        }
        for reason in notes.incomplete {
            self.collector.leave_incomplete(reason);
        }
        self.context
    }

    fn needs_survey(&self, scenarios: &[&Scenario], of_all_revisions: &[&Scenario]) -> bool {
        let is_known = |name: &str| name == SESSION_ID || self.context.variables().contains_key(name);
        let reads_survey = |scenario: &&Scenario| {
            scenario.tools().next().is_some() || FACTS.iter().any(|fact| scenario.reads(fact) && !is_known(fact))
        };
        self.context.policy().always_surveys
            || scenarios.iter().any(reads_survey)
            || of_all_revisions.iter().any(|scenario| scenario.reads(LISTED_EARLIER))
    }

    /// Plays one scenario after another. Those that can do so share a session.
    async fn play_in_turn(&self, mut scenarios: Vec<&Scenario>, mut shared: Option<Session>) {
        // A server may hold a lock or a port, so the shared process ends before any other starts.
        scenarios.sort_by_key(|scenario| scenario::needs_own_connection(scenario));
        let scratch = Scratch::default();
        if !self.start_server_afresh(&scratch).await {
            return self.close(shared).await;
        }
        for scenario in scenarios {
            let shares = !scenario::needs_own_connection(scenario);
            if !shares {
                self.close(shared.take()).await;
            }
            let playing = self.play_scenario(scenario, scratch.with_new_unique(), shares.then_some(&mut shared));
            let Some(result) = playing.await else { break };
            self.collector.finish_scenario(result);
        }
        self.close(shared).await;
    }

    /// Plays each scenario on a connection of its own, and up to `jobs` of them at once.
    async fn play_side_by_side(&self, scenarios: Vec<&Scenario>) {
        let jobs = if self.context.starts_server_afresh() { 1 } else { self.context.options().jobs.max(1) };
        let plays: Vec<_> = scenarios.into_iter().map(|scenario| self.play_apart(scenario)).collect();
        let mut results = futures_util::stream::iter(plays).buffered(jobs);
        while let Some(result) = results.next().await {
            if let Some(result) = result {
                self.collector.finish_scenario(result);
            }
        }
    }

    async fn play_apart(&self, scenario: &Scenario) -> Option<ScenarioResult> {
        let scratch = Scratch::default();
        if self.is_stopping() || !self.start_server_afresh(&scratch).await {
            return None;
        }
        self.play_scenario(scenario, scratch, None).await
    }

    /// Starts a launched HTTP server again, if it is to forget earlier plays. Returns whether there is a server.
    async fn start_server_afresh(&self, scratch: &Scratch) -> bool {
        if !self.context.starts_server_afresh() {
            return true;
        }
        let starting = self.context.connector().start_afresh(scratch.clone());
        match self.context.interrupt().stops(Box::pin(starting)).await {
            Some(Ok(())) => return true,
            Some(Err(error)) => self.collector.leave_incomplete(error),
            None => {}
        }
        // The next start would most likely fail too, and as slowly.
        self.has_no_server.store(true, Ordering::Relaxed);
        false
    }

    /// Returns `None` if the run was stopped before the scenario could start.
    async fn play_scenario(
        &self,
        scenario: &Scenario,
        scratch: Scratch,
        mut shared: Option<&mut Option<Session>>,
    ) -> Option<ScenarioResult> {
        let context = &self.context;
        if self.is_stopping() {
            return None;
        }
        live::announce(&scenario.heading.name, context.revision());
        let began = Instant::now();
        let mut replays = Replays::new(context);
        let mut conversation = Vec::new();
        let (ending, has_lost_session) = loop {
            let played = self.play_once(scenario, scratch.clone(), shared.as_deref_mut()).await;
            conversation.extend(played.conversation);
            let has_lost_session = played.attempt.has_lost_session;
            if !replays.need_another_after(played.attempt) {
                break (played.ending, has_lost_session);
            }
            self.close(shared.as_deref_mut().and_then(Option::take)).await;
        };
        let lost_sessions = replays.lost_sessions();
        let outcome = replays.conclude();
        let (status, reason) = ending.status(&outcome, context.options().strict);
        if status != ScenarioStatus::Skipped || lost_sessions > 0 {
            context.history().note_scenario(lost_sessions, !has_lost_session);
        }
        let mut broken: Vec<_> = outcome.ledger.findings.iter().map(|finding| finding.requirement.clone()).collect();
        broken.dedup();
        let result = ScenarioResult {
            reason,
            broken,
            conversation,
            seconds: began.elapsed().as_secs_f64(),
            ..ScenarioResult::new(&scenario.heading.name, context.revision(), context.transport(), status)
        };
        context.options().tell(Progress::Played { result: &result, findings: &outcome.ledger.findings });
        self.collector.absorb(outcome.ledger, Some(scenario));
        Some(result)
    }

    /// With `shared`, the scenario takes the session that is there, and leaves one that still works.
    async fn play_once(
        &self,
        scenario: &Scenario,
        scratch: Scratch,
        mut shared: Option<&mut Option<Session>>,
    ) -> Played {
        let session = shared.as_deref_mut().and_then(Option::take);
        let mut played = Box::pin(scenario::play(&self.context, scenario, scratch, session, shared.is_some())).await;
        if let Some(shared) = shared {
            *shared = played.kept_session.take();
        }
        played
    }

    async fn close(&self, session: Option<Session>) {
        let Some(mut session) = session else { return };
        let verdicts = self.context.close(&mut session).await.verdicts;
        let mut replays = Replays::new(&self.context);
        replays.need_another_after(Attempt { must_not_repeat: true, may_always_fail: true, ..verdicts });
        self.collector.absorb(replays.conclude().ledger, None);
    }
}

fn may_call_tool(scenario: &Scenario) -> bool {
    scenario.all_steps().iter().any(|step| matches!(&step.action, Action::Exchange(sent) if sent.may_call_tool()))
}
