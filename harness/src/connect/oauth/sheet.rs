//! What was seen of the authorization requirements, before it goes into the ledger.

use mcp_proctor_mock::oauth::{Endpoint, Visit};
use mcp_proctor_reports::{Finding, Line, ScenarioResult, ScenarioStatus};
use mcp_proctor_scenarios::catalogue::{Requirement, RequirementId};
use mcp_proctor_scenarios::json::clip;
use mcp_proctor_scenarios::{Revision, Role, Transport};

use crate::judge::{Ledger, evidence};

/// How many of the last visits a finding shows.
const SHOWN_VISITS: usize = 4;
const MAX_MESSAGE_CHARS: usize = 600;

#[derive(Clone, Debug)]
pub struct Mark {
    pub requirement: RequirementId,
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

    pub fn held(&mut self, requirement: RequirementId) {
        self.marks.push(Mark { requirement, fault: None, evidence: Vec::new() });
    }

    pub fn broken<'a>(
        &mut self,
        requirement: RequirementId,
        fault: impl Into<String>,
        evidence: impl IntoIterator<Item = &'a Visit>,
    ) {
        self.check(requirement, Some(fault.into()), evidence);
    }

    /// Marks a requirement as broken if there is a `fault`, and otherwise as held.
    pub fn check<'a>(
        &mut self,
        requirement: RequirementId,
        fault: Option<String>,
        evidence: impl IntoIterator<Item = &'a Visit>,
    ) {
        let evidence = evidence.into_iter().filter(|_| fault.is_some()).cloned().collect();
        self.marks.push(Mark { requirement, fault, evidence });
    }

    pub fn has_fault(&self, requirement: RequirementId) -> bool {
        self.marks.iter().any(|mark| mark.requirement == requirement && mark.fault.is_some())
    }

    /// The marks on what the revision requires.
    fn binding(&self, role: Role, revision: Revision) -> impl Iterator<Item = (&'static Requirement, &Mark)> {
        self.marks.iter().filter_map(move |mark| {
            Some((
                Some(mark.requirement.requirement()).filter(|entry| entry.applies(role, revision, Transport::Http))?,
                mark,
            ))
        })
    }

    pub fn ledger(&self, role: Role, revision: Revision) -> Ledger {
        let mut ledger = Ledger::default();
        for (entry, Mark { fault, evidence, .. }) in self.binding(role, revision) {
            let Some(fault) = fault else {
                ledger.pass(entry, role, revision);
                continue;
            };
            let finding = Ledger::finding(entry, role, revision, Transport::Http, clip(fault, MAX_MESSAGE_CHARS));
            ledger.add(Finding { evidence: lines(evidence, role), ..finding });
        }
        ledger
    }
}

/// The last visits, up to the last thing that `blamed` sent.
fn lines(visits: &[Visit], blamed: Role) -> Vec<Line> {
    let mut lines = Vec::new();
    for mut visit in visits[visits.len().saturating_sub(SHOWN_VISITS)..].iter().cloned() {
        // What matters in the guard's answer is its head, and a served body may be the user's data.
        if let Some(reply) = visit.reply.as_mut().filter(|_| visit.endpoint == Endpoint::Mcp) {
            reply.body.clear();
        }
        lines.extend(visit.events().iter().filter_map(evidence::line));
    }
    lines.truncate(lines.iter().rposition(|line| line.sender == blamed).map_or(lines.len(), |last| last + 1));
    lines
}

/// The result of a server's scenario, and its verdicts.
pub fn settle(name: &str, revision: Revision, sheet: &Sheet) -> (ScenarioResult, Ledger) {
    let (ledger, judged) =
        (sheet.ledger(Role::Server, revision), sheet.binding(Role::Server, revision).next().is_some());
    let (status, reason) = match (ledger.findings.first(), sheet.skipped.clone()) {
        (Some(first), _) => (ScenarioStatus::Failed, Some(format!("{}: {}", first.requirement, first.message))),
        (None, None) if judged => (ScenarioStatus::Passed, None),
        (None, why) => (ScenarioStatus::Skipped, why.or_else(|| Some("nothing of it could be observed".into()))),
    };
    let broken = ledger.findings.iter().map(|finding| finding.requirement.clone()).collect();
    (ScenarioResult { reason, broken, ..ScenarioResult::new(name, revision, Transport::Http, status) }, ledger)
}
