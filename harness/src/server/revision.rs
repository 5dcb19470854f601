//! Plays scenarios against a server in one revision: learns what they need to know, and then plays them in order.

use std::time::Instant;

use futures_util::StreamExt;
use mcp_proctor_reports::ScenarioResult;
use mcp_proctor_scenarios::language::{Action, Scenario};
use mcp_proctor_scenarios::wire::{Listing, declares};

use super::collector::Collector;
use super::context::ServerContext;
use super::facts::{FACTS, LISTED_EARLIER, ListedNames, SESSION_ID};
use super::steps::Played;
use super::{migration, rust_suite, scenario, survey};
use crate::connect::session::Session;
use crate::judge::Ledger;
use crate::options::Progress;

pub struct RevisionRun<'a> {
    context: ServerContext<'a>,
    collector: &'a Collector,
}

impl<'a> RevisionRun<'a> {
    pub fn new(context: ServerContext<'a>, collector: &'a Collector) -> RevisionRun<'a> {
        RevisionRun { context, collector }
    }

    /// Plays those of `all` that apply in this revision. Returns the context, with all that was learned of the server.
    pub async fn play(mut self, all: &[&Scenario], listed_earlier: Option<ListedNames>) -> ServerContext<'a> {
        let revision = self.context.revision();
        let applies = |scenario: &&Scenario| scenario.heading.when.applies_to(revision, self.context.transport());
        let scenarios: Vec<_> = all.iter().copied().filter(applies).collect();
        self.context.options().tell(Progress::Revision { revision, scenarios: scenarios.len() });

        let mut shared = None;
        if self.needs_survey(&scenarios, all) {
            shared = self.survey(&scenarios, listed_earlier).await;
        } else if scenarios.iter().copied().any(may_call_tool) {
            self.learn_tools().await;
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

        let notes = self.context.history().notes(self.context.work_timeout());
        for remark in notes.remarks {
            self.collector.remark(remark);
        }
        for reason in notes.incomplete {
            self.collector.leave_incomplete(reason);
        }
        self.context
    }

    fn needs_survey(&self, scenarios: &[&Scenario], of_all_revisions: &[&Scenario]) -> bool {
        let is_known = |name: &str| name == SESSION_ID || self.context.variables().contains_key(name);
        let reads_survey = |scenario: &&Scenario| {
            scenario.tools().next().is_some() || FACTS.iter().any(|fact| reads(scenario, fact) && !is_known(fact))
        };
        self.context.policy().always_surveys
            || scenarios.iter().any(reads_survey)
            || of_all_revisions.iter().any(|scenario| reads(scenario, LISTED_EARLIER))
    }

    /// Reads the server's lists into the context. Returns the session that it used, which is still open.
    async fn survey(&mut self, scenarios: &[&Scenario], listed_earlier: Option<ListedNames>) -> Option<Session> {
        let context = &self.context;
        let mut session = match context.new_session(Session::full_capabilities(context.revision())) {
            Ok(session) => session,
            Err(error) => {
                self.collector.leave_incomplete(error);
                return None;
            }
        };
        let try_calls = context.policy().always_surveys && scenarios.iter().copied().any(reads_calls);
        let mut ledger = Ledger::default();
        let surveying = async {
            if let Err(why) = context.open(&mut session, true, &mut ledger).await {
                self.collector.leave_incomplete(why);
            }
            survey::take(context, &mut session, try_calls).await
        };
        let surveyed = context.interrupt().stops(surveying).await;
        ledger.absorb(session.take_verdicts());
        self.collector.absorb(ledger, None);
        let Some((mut survey, permissions)) = surveyed else {
            session.cancel_all();
            return Some(session);
        };
        if context.policy().judges_whole_server && !context.speaks_modern() {
            let has_sessions = session.session_id().is_some();
            self.collector.remark(migration::advice(context.capabilities(), context.transport(), has_sessions));
        }
        // The built-in suite lists the tools in the scenarios that are about them.
        if !context.policy().always_surveys {
            self.context.assume_tools(survey.tools.clone());
        }
        survey.listed_earlier = listed_earlier;
        self.context.adopt_survey(survey, permissions);
        self.context.learn_from(&session);
        Some(session)
    }

    /// Reads the tools' definitions, so that results can be held against `outputSchema` and arguments be repeated in
    /// headers. It uses a connection of its own, which is not judged, so that no scenario sees anything of it.
    async fn learn_tools(&mut self) {
        let context = &self.context;
        if !declares(context.capabilities(), "tools") {
            return;
        }
        // If no connection can be made, the first scenario finds that out and says so.
        let Ok(mut session) = context.new_session(Session::full_capabilities(context.revision())) else { return };
        session.stop_judging();
        let listing = async {
            session.open(false).await.ok()?;
            Some(survey::read_list(context, &mut session, Listing::Tools).await)
        };
        let listed = context.interrupt().stops(listing).await.flatten();
        session.cancel_all();
        context.close_unjudged(&mut session).await;
        let Some(listed) = listed else { return };
        if !listed.is_whole {
            self.collector
                .remark("the tools could not all be listed, so some results were not held against `outputSchema`");
        }
        self.context.assume_tools(listed.entries);
        self.context.learn_from(&session);
    }

    /// Plays one scenario after another. Those that can do so share a session.
    async fn play_in_turn(&self, mut scenarios: Vec<&Scenario>, mut shared: Option<Session>) {
        // A server may hold a lock or a port, so the shared process ends before any other starts.
        scenarios.sort_by_key(|scenario| scenario::needs_own_connection(scenario));
        for scenario in scenarios {
            let shares = !scenario::needs_own_connection(scenario);
            if !shares {
                self.close(shared.take()).await;
            }
            let Some(result) = self.play_scenario(scenario, shares.then_some(&mut shared)).await else { break };
            self.collector.finish_scenario(result);
        }
        self.close(shared).await;
    }

    /// Plays each scenario on a connection of its own, and up to `jobs` of them at once.
    async fn play_side_by_side(&self, scenarios: Vec<&Scenario>) {
        let plays: Vec<_> = scenarios.into_iter().map(|scenario| self.play_scenario(scenario, None)).collect();
        let mut results = futures_util::stream::iter(plays).buffered(self.context.options().jobs.max(1));
        while let Some(result) = results.next().await {
            if let Some(result) = result {
                self.collector.finish_scenario(result);
            }
        }
    }

    /// Returns `None` if the run was interrupted before the scenario could start.
    async fn play_scenario(
        &self,
        scenario: &Scenario,
        mut shared: Option<&mut Option<Session>>,
    ) -> Option<ScenarioResult> {
        let context = &self.context;
        if context.interrupt().is_raised() {
            return None;
        }
        let began = Instant::now();
        let mut played = self.play_once(scenario, shared.as_deref_mut()).await;
        // A server may end a session at any time, and a correct client then starts over.
        if played.has_session_expired && context.policy().retries && !context.interrupt().is_raised() {
            self.collector.absorb(played.conclusion.ledger, Some(scenario));
            played = self.play_once(scenario, shared).await;
        }
        let conclusion = played.conclusion;
        let mut broken: Vec<_> = conclusion.ledger.findings.iter().map(|finding| finding.requirement.clone()).collect();
        broken.dedup();
        self.collector.absorb(conclusion.ledger, Some(scenario));
        Some(ScenarioResult {
            reason: conclusion.reason,
            broken,
            conversation: played.conversation,
            seconds: began.elapsed().as_secs_f64(),
            ..ScenarioResult::new(&scenario.heading.name, context.revision(), context.transport(), conclusion.status)
        })
    }

    /// With `shared`, the scenario takes the session that is there, and leaves one that still works.
    async fn play_once(&self, scenario: &Scenario, shared: Option<&mut Option<Session>>) -> Played {
        let Some(shared) = shared else { return Box::pin(scenario::play(&self.context, scenario, None, false)).await };
        let mut played = Box::pin(scenario::play(&self.context, scenario, shared.take(), true)).await;
        *shared = played.kept_session.take();
        played
    }

    async fn close(&self, session: Option<Session>) {
        if let Some(mut session) = session {
            self.collector.absorb(self.context.close(&mut session).await.ledger, None);
        }
    }
}

fn reads(scenario: &Scenario, variable: &str) -> bool {
    scenario.inputs.iter().any(|(name, _)| name == variable)
}

/// Whether a scenario uses the survey's `calls`, which are worth trying out first.
fn reads_calls(scenario: &Scenario) -> bool {
    reads(scenario, "calls") || rust_suite::find(scenario).is_some_and(|in_rust| in_rust.code.reads_calls)
}

fn may_call_tool(scenario: &Scenario) -> bool {
    scenario.all_steps().iter().any(|step| matches!(&step.action, Action::Exchange(sent) if sent.may_call_tool()))
}
