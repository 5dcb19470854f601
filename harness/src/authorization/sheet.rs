//! What was seen of the authorization requirements, before it goes into the ledger.

use mcp_proctor_mock::authorization::Visit;
use mcp_proctor_reports::{Finding, Line, ScenarioResult, ScenarioStatus};
use mcp_proctor_scenarios::json::clip;
use mcp_proctor_scenarios::{Revision, Role, Transport, catalogue};

use crate::judge::{Ledger, evidence};

/// How many of the last visits a finding shows.
const SHOWN_VISITS: usize = 4;
const MAX_MESSAGE_CHARS: usize = 600;

#[derive(Clone, Debug)]
pub struct Mark {
    pub requirement: &'static str,
    /// What was wrong, if anything.
    pub fault: Option<String>,
    /// What led to a fault. The last is the offending one.
    pub evidence: Vec<Visit>,
}

#[derive(Clone, Debug, Default)]
pub struct Sheet {
    pub marks: Vec<Mark>,
    /// What could not be judged, and why.
    pub remarks: Vec<String>,
    /// Why the scenario did not get to what it tests.
    pub skipped: Option<String>,
}

impl Sheet {
    pub fn skipped(why: impl Into<String>) -> Sheet {
        Sheet { skipped: Some(why.into()), ..Sheet::default() }
    }

    pub fn held(&mut self, requirement: &'static str) {
        self.marks.push(Mark { requirement, fault: None, evidence: Vec::new() });
    }

    pub fn broken<'a>(
        &mut self,
        requirement: &'static str,
        fault: impl Into<String>,
        evidence: impl IntoIterator<Item = &'a Visit>,
    ) {
        self.check(requirement, Some(fault.into()), evidence);
    }

    /// Marks a requirement as broken if there is a `fault`, and otherwise as held.
    pub fn check<'a>(
        &mut self,
        requirement: &'static str,
        fault: Option<String>,
        evidence: impl IntoIterator<Item = &'a Visit>,
    ) {
        let evidence = evidence.into_iter().filter(|_| fault.is_some()).cloned().collect();
        self.marks.push(Mark { requirement, fault, evidence });
    }

    pub fn has_fault(&self, requirement: &str) -> bool {
        self.marks.iter().any(|mark| mark.requirement == requirement && mark.fault.is_some())
    }
}

pub fn lines(visits: &[Visit]) -> Vec<Line> {
    visits.iter().flat_map(Visit::events).filter_map(|event| evidence::line(&event)).collect()
}

/// The result of a scenario and its verdicts. Marks on what the revision does not require are dropped.
pub fn settle(name: &str, role: Role, revision: Revision, sheet: &Sheet) -> (ScenarioResult, Ledger) {
    let (mut ledger, mut judged) = (Ledger::default(), false);
    for Mark { requirement, fault, evidence } in &sheet.marks {
        let entry = catalogue::get(requirement);
        debug_assert!(entry.is_some(), "`{requirement}` is not in the catalogue");
        let Some(entry) = entry.filter(|entry| entry.applies(role, revision, Transport::Http)) else { continue };
        judged = true;
        let Some(fault) = fault else {
            ledger.pass(entry, role, revision);
            continue;
        };
        let finding = Ledger::finding(entry, role, revision, Transport::Http, clip(fault, MAX_MESSAGE_CHARS));
        ledger.add(Finding { evidence: lines(&evidence[evidence.len().saturating_sub(SHOWN_VISITS)..]), ..finding });
    }
    let (status, reason) = match (ledger.findings.first(), sheet.skipped.clone()) {
        (Some(first), _) => (ScenarioStatus::Failed, Some(format!("{}: {}", first.requirement, first.message))),
        (None, None) if judged => (ScenarioStatus::Passed, None),
        (None, why) => (ScenarioStatus::Skipped, why.or_else(|| Some("nothing of it could be observed".into()))),
    };
    let broken = ledger.findings.iter().map(|finding| finding.requirement.clone()).collect();
    (ScenarioResult { reason, broken, ..ScenarioResult::new(name, revision, Transport::Http, status) }, ledger)
}
