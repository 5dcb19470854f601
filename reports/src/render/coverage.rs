//! How much a run tried: how its scenarios and requirements ended, and what it skipped.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use indexmap::{IndexMap, IndexSet};
use mcp_proctor_scenarios::Role;

use crate::lookup::{FindingIndex, IndexedFinding, Setting};
use crate::model::{Finding, Report, RequirementResult, RequirementStatus, ScenarioResult, ScenarioStatus, Verdict};

/// How a scenario or a requirement ended, as it bears on the verdict.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    /// It has a finding that fails the run.
    Failed,
    /// It has only warnings or notes, and they do not fail the run.
    Warned,
    /// A baseline lists all of its findings.
    Known,
    /// A scenario that was skipped, or a requirement that was not observed.
    Untested,
}

impl Outcome {
    pub const ALL: [Outcome; 5] = [Self::Passed, Self::Failed, Self::Warned, Self::Known, Self::Untested];
}

/// How many scenarios and requirements ended in each way, in one setting.
#[derive(Default)]
pub struct Tally {
    pub scenarios: Counts,
    pub requirements: Counts,
}

#[derive(Default)]
pub struct Counts([usize; Outcome::ALL.len()]);

impl Counts {
    pub fn of(&self, outcome: Outcome) -> usize {
        self.0[outcome as usize]
    }

    pub fn in_order(&self) -> &[usize] {
        &self.0
    }

    fn add(&mut self, outcome: Outcome) {
        self.0[outcome as usize] += 1;
    }
}

/// The scenarios that were skipped for one reason.
pub struct Skipped<'a> {
    pub reason: &'a str,
    pub names: Vec<&'a str>,
}

/// Tells how each scenario and requirement of a report ended.
pub struct Outcomes<'a> {
    report: &'a Report,
    pub findings: FindingIndex<'a>,
}

impl<'a> Outcomes<'a> {
    pub fn new(report: &'a Report) -> Outcomes<'a> {
        Outcomes { report, findings: FindingIndex::new(report) }
    }

    /// Returns the outcome, and the finding that decides it. A rule may have found a fault though every step held.
    pub fn of_scenario(&self, scenario: &'a ScenarioResult) -> (Outcome, Option<&'a Finding>) {
        let mut findings = self.findings.of_scenario(scenario);
        for line in scenario.conversation.iter().filter(|line| !line.broken.is_empty()) {
            findings.extend(self.findings.of_line(scenario, line));
        }
        match scenario.status {
            ScenarioStatus::Passed if findings.is_empty() => (Outcome::Passed, None),
            ScenarioStatus::Skipped if findings.is_empty() => (Outcome::Untested, None),
            _ => self.of_findings(&findings),
        }
    }

    /// Like [`Outcomes::of_scenario`], but `None` if the requirement does not apply.
    pub fn of_requirement(&self, result: &'a RequirementResult) -> Option<(Outcome, Option<&'a Finding>)> {
        match result.status {
            RequirementStatus::NotApplicable => None,
            RequirementStatus::NotObserved => Some((Outcome::Untested, None)),
            RequirementStatus::Passed => Some((Outcome::Passed, None)),
            RequirementStatus::Failed => {
                Some(self.of_findings(self.findings.of_requirement(result.setting(), &result.id)))
            }
        }
    }

    fn of_findings(&self, findings: &[IndexedFinding<'a>]) -> (Outcome, Option<&'a Finding>) {
        let findings = findings.iter().map(|indexed| indexed.finding);
        let worst = findings.rev().max_by_key(|finding| (finding.known.is_none(), finding.severity));
        let outcome = match worst {
            Some(finding) if finding.known.is_some() => Outcome::Known,
            Some(finding) if self.report.fails_on(finding) => Outcome::Failed,
            // Its finding was filed under its cause, or in another revision.
            None if self.report.verdict == Verdict::Fail => Outcome::Failed,
            _ => Outcome::Warned,
        };
        (outcome, worst)
    }
}

impl Report {
    /// Counts the results of each setting.
    pub(super) fn tallies(&self) -> BTreeMap<Setting<'_>, Tally> {
        self.tallies_of(&[Role::Client, Role::Server])
    }

    /// The same, with only the requirements on these sides.
    pub(super) fn tallies_of(&self, roles: &[Role]) -> BTreeMap<Setting<'_>, Tally> {
        let outcomes = Outcomes::new(self);
        let mut tallies = BTreeMap::<_, Tally>::new();
        for scenario in &self.scenarios {
            tallies.entry(scenario.setting()).or_default().scenarios.add(outcomes.of_scenario(scenario).0);
        }
        for requirement in self.requirements.iter().filter(|result| roles.contains(&result.role)) {
            let tally = tallies.entry(requirement.setting()).or_default();
            if let Some((outcome, _)) = outcomes.of_requirement(requirement) {
                tally.requirements.add(outcome);
            }
        }
        tallies
    }

    /// Groups the skipped scenarios by their reason, the most common first.
    pub(super) fn skipped(&self) -> Vec<Skipped<'_>> {
        let mut names = IndexMap::<&str, IndexSet<&str>>::new();
        for scenario in self.scenarios.iter().filter(|scenario| scenario.status == ScenarioStatus::Skipped) {
            names
                .entry(scenario.reason.as_deref().unwrap_or("no reason was given"))
                .or_default()
                .insert(&scenario.name);
        }
        names.sort_by_cached_key(|_, names| Reverse(names.len()));
        names.into_iter().map(|(reason, names)| Skipped { reason, names: Vec::from_iter(names) }).collect()
    }

    /// Returns the flags that made this a partial run, if it is one.
    pub(super) fn selection(&self) -> Option<String> {
        let parts: IndexSet<&str> = self.subjects.iter().flat_map(|it| &it.selection).map(String::as_str).collect();
        let mut flags = Vec::from_iter(parts).join("; ");
        if let Some((part, parts)) = self.shard {
            flags += &format!(" --shard {part}/{parts}");
        }
        (!flags.is_empty()).then(|| flags.trim_start().to_owned())
    }
}

impl fmt::Display for Skipped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.names.join(", "), self.reason)
    }
}
