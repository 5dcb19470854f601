//! A report as test runners want it: one outcome for each scenario, with the text of the findings that fail it.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use mcp_proctor_scenarios::Revision;
use serde::Serialize;
use serde_json::json;

use crate::model::{FORMAT, Finding, Report, ScenarioResult, ScenarioStatus};
use crate::secrets::MASK;
use crate::text::{visible_json, visible_lines};

pub struct TestResults {
    /// By the scenario's name, with one result for each revision.
    scenarios: IndexMap<String, Vec<ScenarioResult>>,
    /// The findings that fail the run.
    failures: HashMap<FindingKey, Vec<Finding>>,
}

/// Leads from a scenario's result to its findings.
#[derive(PartialEq, Eq, Hash)]
struct FindingKey {
    requirement: String,
    revision: Revision,
    /// Only a scenario's own expectation has one. A finding against the specification fails every scenario that met it.
    scenario: Option<String>,
}

#[derive(Serialize)]
pub struct TestOutcome {
    pub name: String,
    pub status: ScenarioStatus,
    pub seconds: f64,
    /// Why it failed or was skipped.
    pub message: String,
}

impl TestResults {
    /// `shown` is `unmasked` without its secrets. Tests know scenarios by their real names, which masking may alter.
    pub fn new(unmasked: &Report, shown: &Report) -> TestResults {
        let mut failures: HashMap<_, Vec<_>> = HashMap::new();
        for (finding, shown) in unmasked.findings.iter().zip(&shown.findings).filter(|(it, _)| shown.fails_on(it)) {
            let scenario = finding.failed_scenario().map(str::to_owned);
            let key = FindingKey { requirement: finding.requirement.clone(), revision: finding.revision, scenario };
            failures.entry(key).or_default().push(shown.clone());
        }
        let mut scenarios: IndexMap<_, Vec<_>> = IndexMap::new();
        for (result, shown) in unmasked.scenarios.iter().zip(&shown.scenarios) {
            scenarios.entry(result.name.clone()).or_default().push(shown.clone());
        }
        TestResults { scenarios, failures }
    }

    /// In one revision, or in all that were played.
    pub fn outcome(&self, name: &str, revision: Option<Revision>) -> TestOutcome {
        let all = self.scenarios.get(name).into_iter().flatten();
        let results: Vec<_> = all.filter(|result| revision.is_none_or(|wanted| wanted == result.revision)).collect();
        let findings: Vec<_> = results.iter().flat_map(|result| self.failures_of(name, result)).cloned().collect();
        let (status, message) = if !findings.is_empty() {
            let groups = Report { findings, ..Report::default() }.finding_groups();
            let texts: IndexSet<String> = groups.iter().map(ToString::to_string).collect();
            (ScenarioStatus::Failed, Vec::from_iter(texts).join("\n\n"))
        } else if results.iter().any(|result| result.status != ScenarioStatus::Skipped) {
            (ScenarioStatus::Passed, String::new())
        } else {
            let reason = results.iter().find_map(|result| result.reason.as_deref());
            (ScenarioStatus::Skipped, reason.unwrap_or("it was not played").to_owned())
        };
        let seconds = results.iter().map(|result| result.seconds).sum();
        TestOutcome { name: name.to_owned(), status, seconds, message: visible_lines(&message).to_string() }
    }

    fn failures_of<'a>(&'a self, name: &'a str, result: &'a ScenarioResult) -> impl Iterator<Item = &'a Finding> {
        let keys = result.broken.iter().flat_map(move |requirement| {
            let key = |scenario| FindingKey { requirement: requirement.clone(), revision: result.revision, scenario };
            [key(None), key(Some(name.to_owned()))]
        });
        keys.flat_map(|key| self.failures.get(&key)).flatten()
    }
}

/// `unplayed` is the outcome of any scenario that is not among `tests`.
pub fn render(report: &Report) -> String {
    let results = TestResults::new(report, report);
    let tests: Vec<_> = results.scenarios.keys().map(|name| results.outcome(name, None)).collect();
    let (status, message) = match report.incomplete.first() {
        Some(why) => (ScenarioStatus::Failed, format!("incomplete: {}", visible_lines(why))),
        None if tests.iter().any(|test| test.name.contains(MASK)) => {
            (ScenarioStatus::Failed, "a scenario's name holds a secret, so its result cannot be found".to_owned())
        }
        None => (ScenarioStatus::Skipped, "its `when` leaves out this server's revisions or transport".to_owned()),
    };
    let unplayed = TestOutcome { name: String::new(), status, seconds: 0.0, message };
    visible_json(&json!({ "format": FORMAT, "verdict": report.verdict, "tests": tests, "unplayed": unplayed }))
}
