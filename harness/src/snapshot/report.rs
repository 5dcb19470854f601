//! The changes since a snapshot as a report, for the formats that CI services read.

use indexmap::IndexMap;
use mcp_proctor_reports::{Finding, Report, ScenarioResult, ScenarioStatus, Secrets, Severity, Subject};
use mcp_proctor_scenarios::{Revision, Role};

use super::Change;
use crate::judge::{Ledger, ReportBuilder};

/// Each thing that changed stands as a scenario. The changes and the subject must have been masked.
pub fn report(changes: &[Change], subject: Subject, revision: Revision, strict: bool) -> Report {
    let mut ledger = Ledger::default();
    let mut has_failed = IndexMap::<String, bool>::new();
    for change in changes {
        let (severity, headline) = match (change.breaking, strict) {
            (true, _) => (Severity::Error, "a change may break clients"),
            (false, true) => (Severity::Warning, "a compatible change"),
            (false, false) => (Severity::Note, "a compatible change"),
        };
        ledger.add(Finding {
            severity,
            headline: headline.to_owned(),
            scenario: Some(change.subject()),
            signature: Some(change.to_string()),
            ..Finding::new(Finding::CHANGE, Role::Server, revision, subject.transport, change.to_string())
        });
        *has_failed.entry(change.subject()).or_default() |= change.breaking || strict;
    }
    let mut report = ReportBuilder::new(strict);
    for (name, has_failed) in has_failed {
        let status = if has_failed { ScenarioStatus::Failed } else { ScenarioStatus::Passed };
        report.add_scenario(ScenarioResult::new(&name, revision, subject.transport, status));
    }
    report.add_subject(subject);
    report.add_findings(&ledger);
    report.finish();
    report.build(Secrets::default()).report
}
