//! What follows when a step's expectation holds or fails: who is blamed, and for what.

use mcp_proctor_reports::{Difference, Finding, Line};
use mcp_proctor_scenarios::Role;
use mcp_proctor_scenarios::catalogue::{Requirement, Tag};
use mcp_proctor_scenarios::language::{Diagnostic, Mismatch, Place, Scenario, Step};
use mcp_proctor_scenarios::wire::{Cause, Disconnect};

use super::player::{Player, Stop};
use crate::judge::{Judge, Ledger};
use crate::server::suite;

/// What a user's scenario, or an official one, can break besides the specification.
#[derive(Clone, Copy)]
pub enum Own {
    Expectation,
    Budget,
    Fixture,
}

impl Player<'_> {
    /// Returns whether the step tested its block's requirement.
    pub fn judge(
        &mut self,
        step: &Step,
        outcome: Result<(), Box<Mismatch>>,
        evidence: Vec<Line>,
    ) -> Result<bool, Stop> {
        let Err(mismatch) = outcome else {
            self.note_played(step);
            self.prove(step.proves);
            return Ok(step.proves.is_none() && step.or_skip.is_none());
        };
        if let Some(reason) = &step.or_skip {
            return Err(Stop::Skipped(reason.clone()));
        }
        match step.proves.or(self.proves).filter(|requirement| self.binds(requirement)) {
            Some(requirement) => Err(self.blame(requirement, mismatch.to_string(), evidence)),
            None if self.is_own() || self.has_tag(suite::FIXTURES) => {
                let difference = mismatch.wanted.clone().zip(mismatch.found.clone()).map(|(expected, found)| {
                    Difference { path: mismatch.path.trim_start_matches('.').to_owned(), expected, found }
                });
                Err(self.fail_own(Own::Expectation, &mismatch.place, mismatch.to_string(), evidence, difference))
            }
            // Without a requirement there is nothing to hold against the server.
            None => Err(Stop::Skipped(format!("a step before the test did not go as needed: {mismatch}"))),
        }
    }

    fn binds(&self, requirement: &Requirement) -> bool {
        requirement.applies(Role::Server, self.stage.revision, self.stage.connector.transport)
    }

    pub fn prove(&mut self, requirement: Option<&'static Requirement>) {
        if let Some(requirement) = requirement.filter(|requirement| self.binds(requirement)) {
            self.ledger.pass(requirement, Role::Server, self.stage.revision);
        }
    }

    pub fn blame(&mut self, requirement: &Requirement, message: String, evidence: Vec<Line>) -> Stop {
        let reason = format!("{}: {message}", requirement.id);
        let finding =
            Ledger::finding(requirement, Role::Server, self.stage.revision, self.stage.connector.transport, message);
        self.ledger.add(Finding { evidence, ..finding });
        Stop::Failed(reason)
    }

    pub fn fail_own(
        &mut self,
        what: Own,
        place: &Place,
        message: String,
        evidence: Vec<Line>,
        difference: Option<Difference>,
    ) -> Stop {
        let (id, headline) = match what {
            Own::Expectation => (Finding::EXPECTATION, "the server did not do what the scenario expects"),
            Own::Budget => (Finding::BUDGET, "the reply came later than the scenario allows"),
            Own::Fixture => (Finding::EXPECTATION, "the server lacks a fixture of the official suite"),
        };
        let reason = format!("{place}: {message}");
        let finding = Finding::new(id, Role::Server, self.stage.revision, self.stage.connector.transport, message);
        let (headline, location) = (headline.to_owned(), Some(place.into()));
        self.ledger.add(Finding { headline, evidence, location, difference, ..finding });
        Stop::Failed(reason)
    }

    /// The server lacks what the scenario needs.
    pub fn cannot_apply(&mut self, reason: String) -> Stop {
        let scenario = self.scenario;
        if self.requires_fixture() {
            return self.missing_fixture(reason);
        }
        let lacks_feature =
            !scenario.heading.when.capabilities.is_empty() && scenario.heading.when.variables.is_empty();
        let proved = scenario.all_steps().into_iter().map(|step| step.proves).chain([scenario.heading.proves]);
        for requirement in proved.flatten().filter(|_| lacks_feature) {
            self.ledger.set_aside(requirement, Role::Server, self.stage.revision);
        }
        Stop::Skipped(reason)
    }

    fn has_tag(&self, tag: &str) -> bool {
        self.scenario.heading.tags.iter().any(|own| own == tag)
    }

    /// Whether a server that was said to have the official fixtures owes those of this scenario.
    fn requires_fixture(&self) -> bool {
        let calls = &self.stage.options.calls;
        calls.fixtures && !calls.none && !self.is_own() && self.has_tag(suite::SCORED)
    }

    /// A missing fixture fails its scenario, as in the official suite, so that the same baseline excuses it.
    fn missing_fixture(&mut self, reason: String) -> Stop {
        let mut tools = suite::fixtures().iter().flat_map(Scenario::tools);
        if !self.stage.knows_all_tools || !tools.any(|name| self.stage.permitted.contains_key(name)) {
            return self.incomplete("--fixtures needs the official suite's tools, and they were not found".to_owned());
        }
        self.fail_own(Own::Fixture, &self.scenario.heading.place, reason, Vec::new(), None)
    }

    /// A step could not be built, as something that it reads is missing.
    pub fn unresolved(&mut self, error: &Diagnostic) -> Stop {
        match &error.place {
            Some(place) if self.is_own() => {
                self.fail_own(Own::Expectation, place, error.message.clone(), Vec::new(), None)
            }
            _ => Stop::Skipped(error.message.clone()),
        }
    }

    /// A step got no further. That fails a user's scenario, as a server that dies in it has not done what it expects.
    pub fn cut_off(&mut self, step: &Step, Disconnect { cause, message: why }: Disconnect) -> Stop {
        if !self.is_own() || cause == Cause::CannotConnect {
            return self.interrupted(why);
        }
        let evidence = self.recent();
        self.fail_own(Own::Expectation, &step.place, why, evidence, None)
    }

    /// A step finds that an earlier one has lost the connection.
    pub fn connection_gone(&mut self, step: &Step, lost: &Disconnect) -> Stop {
        let why = format!("the connection was lost: {lost}");
        if self.is_own() { self.cut_off(step, Disconnect::new(lost.cause, why)) } else { Stop::Skipped(why) }
    }

    /// The connection is gone. Unless a rule knows whose fault that is, the run is incomplete.
    pub fn lost(&mut self) -> Stop {
        let why = self.session().lost.as_ref().map(Disconnect::to_string).unwrap_or_default();
        self.interrupted(why)
    }

    pub fn interrupted(&mut self, why: String) -> Stop {
        match self.last_broken() {
            Some(requirement) => Stop::Failed(format!("{requirement}: {why}")),
            None => self.incomplete(why),
        }
    }

    pub fn incomplete(&mut self, why: String) -> Stop {
        self.stage.experience().incomplete.insert(why.clone());
        Stop::Skipped(why)
    }

    /// The requirement about answering that the current connection's rules have just seen broken.
    pub fn last_broken(&mut self) -> Option<String> {
        let findings = &self.session().judge.as_ref()?.ledger.findings;
        findings.iter().rev().find(|finding| finding.has_tag(Tag::Answering)).map(|finding| finding.requirement.clone())
    }

    pub fn recent(&mut self) -> Vec<Line> {
        self.session().judge.as_ref().map(Judge::recent).unwrap_or_default()
    }
}
