//! The verdicts on one scenario's steps as they add up, and the status that they give the scenario.

use foldhash::{HashMap, HashSet};
use mcp_proctor_reports::{Finding, Location, ScenarioStatus, Severity};
use mcp_proctor_scenarios::catalogue::RequirementId;
use mcp_proctor_scenarios::language::Place;
use mcp_proctor_scenarios::wire::Disconnect;
use mcp_proctor_scenarios::{Revision, Role, Transport};

use super::causes;
use super::evidence::Evidence;
use crate::judge::Ledger;
use crate::server::blame::Blame;
use crate::server::blame::repeats::{Attempt, Outcome};

/// Why a block of steps ended early, in words for the report.
#[derive(Clone, Debug)]
pub enum Stop {
    Failed(String),
    Skipped(String),
}

#[derive(Clone)]
pub struct Scorecard {
    revision: Revision,
    transport: Transport,
    /// The verdicts of the steps.
    ledger: Ledger,
    /// The requirements that steps have found broken in a way that no mishap can explain.
    confirmed: HashSet<String>,
    /// By requirement: how many occurrences have been confirmed or left in doubt.
    weighed: HashMap<String, u64>,
    /// All else that has been seen.
    attempt: Attempt,
    /// Whether a step was played that is more than a precondition.
    has_played: bool,
    /// The first failure and the first skip after which a loop or a group went on.
    first_failure: Option<String>,
    first_skip: Option<String>,
    /// The requirement under which the rules have reported the failure of a user's step, and where that step stands.
    reported_step: Option<(RequirementId, Location)>,
    /// What the server wrote to stderr in that step, once that is known, and how its process ended if it did.
    stderr_of_reported_step: Option<(Vec<String>, Option<String>)>,
    /// How many of the findings have been given the stderr of their steps.
    findings_with_stderr: usize,
    /// Where the steps failed whose replies read like a crash.
    crashed_steps: Vec<Location>,
}

/// How a scenario's steps ended.
pub struct Ending {
    /// Why they failed or were skipped, unless they passed.
    stop: Option<Stop>,
}

impl Scorecard {
    pub fn new(revision: Revision, transport: Transport) -> Scorecard {
        Scorecard {
            revision,
            transport,
            ledger: Ledger::default(),
            confirmed: HashSet::default(),
            weighed: HashMap::default(),
            attempt: Attempt::default(),
            has_played: false,
            first_failure: None,
            first_skip: None,
            reported_step: None,
            stderr_of_reported_step: None,
            findings_with_stderr: 0,
            crashed_steps: Vec::new(),
        }
    }

    pub fn ledger_mut(&mut self) -> &mut Ledger {
        &mut self.ledger
    }

    pub fn attempt_mut(&mut self) -> &mut Attempt {
        &mut self.attempt
    }

    /// Whether a requirement binds a server in this revision and transport.
    pub fn binds(&self, id: RequirementId) -> bool {
        id.requirement().applies(Role::Server, self.revision, self.transport)
    }

    /// Notes that a requirement was tested, and held.
    pub fn prove(&mut self, id: RequirementId) {
        if self.binds(id) {
            self.ledger.pass(id.requirement(), Role::Server, self.revision);
        }
    }

    /// Notes that the server lacks the feature that a requirement is about.
    pub fn mark_not_applicable(&mut self, id: RequirementId) {
        self.ledger.mark_not_applicable(id.requirement(), Role::Server, self.revision);
    }

    pub fn has_played(&self) -> bool {
        self.has_played
    }

    pub fn set_has_played(&mut self, has_played: bool) {
        self.has_played = has_played;
    }

    /// Remembers why a block ended, for a scenario that goes on after it.
    pub fn note_stop(&mut self, stop: Stop) {
        match stop {
            Stop::Failed(reason) => self.first_failure.get_or_insert(reason),
            Stop::Skipped(reason) => self.first_skip.get_or_insert(reason),
        };
    }

    /// Adds the finding for a step at `place` that has failed.
    pub fn fail(&mut self, blame: Blame, message: String, place: &Place, evidence: Evidence) -> Stop {
        let (id, headline) = match blame {
            Blame::AlreadyReported(id) => return Stop::Failed(format!("{id}: {message}")),
            Blame::Requirement(id) | Blame::PerhapsRequirement(id) => {
                let reason = format!("{id}: {message}");
                let finding = Ledger::finding(id.requirement(), Role::Server, self.revision, self.transport, message);
                let help = evidence.help.or_else(|| finding.help.clone());
                let ceiling = if blame == Blame::Requirement(id) { Severity::Error } else { Severity::Warning };
                let severity = finding.severity.min(ceiling);
                self.ledger.add(Finding { evidence: evidence.lines, about: evidence.about, help, severity, ..finding });
                return Stop::Failed(reason);
            }
            Blame::Expectation => (Finding::EXPECTATION, "the server did not do what the scenario expects"),
            Blame::Uncheckable => (Finding::EXPECTATION, "a step of the scenario could not be checked"),
            Blame::Budget => (Finding::BUDGET, "the reply came later than the scenario allows"),
            Blame::MissingFixture => (Finding::EXPECTATION, "the server lacks a fixture of the official suite"),
        };
        let place = evidence.place.as_ref().unwrap_or(place);
        let reason = format!("{place}: {}", Disconnect::split_stderr(&message).0);
        if evidence.shows_crash {
            self.crashed_steps.push(place.into());
        }
        self.ledger.add(Finding {
            headline: headline.to_owned(),
            evidence: evidence.lines,
            about: evidence.about,
            location: Some(place.into()),
            difference: evidence.difference,
            help: evidence.help,
            ..Finding::new(id, Role::Server, self.revision, self.transport, message)
        });
        Stop::Failed(reason)
    }

    /// Makes the rules' finding on this requirement point to a step.
    pub fn locate(&mut self, id: RequirementId, place: &Place) {
        self.reported_step.get_or_insert((id, place.into()));
    }

    /// Whether a step has failed since [`Scorecard::attach_stderr`] was last called.
    pub fn awaits_stderr(&self) -> bool {
        self.findings_with_stderr < self.ledger.findings.len()
            || (self.reported_step.is_some() && self.stderr_of_reported_step.is_none())
    }

    /// `exit` says how the server's process ended, if it has.
    pub fn attach_stderr(&mut self, stderr: Vec<String>, exit: Option<&str>) {
        for finding in self.ledger.findings.iter_mut().skip(self.findings_with_stderr) {
            if let Some(exit) = exit.filter(|_| finding.is_scenarios_own()) {
                causes::blame_exit(finding, exit);
            }
            causes::show_stderr(finding, &stderr);
        }
        self.findings_with_stderr = self.ledger.findings.len();
        if self.reported_step.is_some() {
            self.stderr_of_reported_step.get_or_insert((stderr, exit.map(str::to_owned)));
        }
    }

    /// Spares a step's finding the replay that a mishap before it would call for.
    pub fn confirm(&mut self, requirement: &str) {
        self.confirmed.insert(requirement.to_owned());
    }

    /// Confirms the findings that are new since this was last called, unless they are in doubt.
    pub fn weigh_new_findings(&mut self, is_in_doubt: bool) {
        let mut counts: HashMap<String, u64> = HashMap::default();
        for finding in &self.ledger.findings {
            *counts.entry(finding.requirement.clone()).or_default() += finding.count;
        }
        for (requirement, count) in counts {
            if self.weighed.insert(requirement.clone(), count) != Some(count) && !is_in_doubt {
                self.confirm(&requirement);
            }
        }
    }

    /// `end` is how the scenario's outermost steps ended.
    pub fn finish(mut self, end: Result<(), Stop>) -> (Attempt, Ending) {
        let nothing_to_try = || "the server offers nothing that this scenario could be tried on".to_owned();
        let mut stop = match (end, self.first_failure) {
            (Err(Stop::Failed(reason)), _) | (_, Some(reason)) => Some(Stop::Failed(reason)),
            (Err(skip), None) => Some(skip),
            (Ok(()), None) if self.has_played => None,
            (Ok(()), None) => Some(Stop::Skipped(self.first_skip.unwrap_or_else(nothing_to_try))),
        };
        let is_confirmed = |finding: &Finding| self.confirmed.contains(&finding.requirement);
        let unconfirmed: Vec<_> =
            self.ledger.findings.iter().filter(|finding| !is_confirmed(finding)).cloned().collect();
        self.ledger.retain(is_confirmed);
        self.ledger.forget(|requirement, _, _| unconfirmed.iter().any(|finding| finding.requirement == requirement.id));
        self.ledger.absorb(std::mem::take(&mut self.attempt.ledger));
        if let Some((id, location)) = self.reported_step
            && let Some(finding) = self.ledger.findings.iter_mut().find(|finding| finding.requirement == id)
        {
            finding.location = Some(location);
            let (stderr, exit) = self.stderr_of_reported_step.unwrap_or_default();
            if let Some(exit) = exit {
                causes::blame_exit(finding, &exit);
            }
            causes::show_stderr(finding, &stderr);
        }
        causes::drop_effects_of_exit(&mut self.ledger);
        for location in &self.crashed_steps {
            let is_of_step =
                |finding: &Finding| finding.is_scenarios_own() && finding.location.as_ref() == Some(location);
            if let Some(crash) = causes::blame_crash(&mut self.ledger, is_of_step)
                && matches!(&stop, Some(Stop::Failed(reason)) if reason.starts_with(&location.to_string()))
            {
                stop = Some(Stop::Failed(format!("{location}: {}: {}", crash.headline, crash.message)));
            }
        }
        self.attempt.unconfirmed.splice(..0, unconfirmed);
        (Attempt { ledger: self.ledger, ..self.attempt }, Ending { stop })
    }
}

impl Ending {
    /// The scenario's status, and the reason for it. A rule's error fails it too, as does a warning if `strict`.
    pub fn status(self, outcome: &Outcome, strict: bool) -> (ScenarioStatus, Option<String>) {
        let threshold = if strict { Severity::Warning } else { Severity::Error };
        let broken = outcome.ledger.findings.iter().find(|finding| finding.severity >= threshold);
        match (self.stop, broken) {
            (Some(Stop::Failed(reason)), _) if !outcome.excuses_last_attempt => (ScenarioStatus::Failed, Some(reason)),
            (_, Some(finding)) => {
                (ScenarioStatus::Failed, Some(format!("{}: {}", finding.requirement, finding.message)))
            }
            (Some(Stop::Failed(reason)), None) => {
                (ScenarioStatus::Skipped, Some(format!("a failure that may have been a passing one: {reason}")))
            }
            (Some(Stop::Skipped(reason)), None) => (ScenarioStatus::Skipped, Some(reason)),
            (None, None) => (ScenarioStatus::Passed, None),
        }
    }
}
