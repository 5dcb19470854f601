//! From the plays of a run to its report.

use mcp_proctor_reports::{Finding, ScenarioStatus, Subject};
use mcp_proctor_scenarios::{Revision, Role, Transport};

use super::Client;
use super::docket::Record;
use super::verdicts::Played;
use crate::judge::{Ledger, ReportBuilder};
use crate::options::Options;

#[derive(Default)]
pub struct Gathered {
    pub played: Vec<Played>,
    pub report: ReportBuilder,
    identity: Option<String>,
}

impl Gathered {
    pub fn new(strict: bool) -> Gathered {
        Gathered { report: ReportBuilder::new(strict), ..Gathered::default() }
    }

    pub fn meet(&mut self, record: &Record) {
        self.identity = self.identity.take().or(record.identity.clone());
    }

    /// Why a scenario that `needs` these habits does not bind the client.
    pub fn lacking(&self, needs: &[String], revision: Revision) -> Option<String> {
        let shown = || self.played.iter().filter(|one| one.result.revision == revision).flat_map(|one| &one.shown);
        let lacking = needs.iter().find(|habit| !shown().any(|shown| shown == *habit))?;
        Some(format!("it is for a client that {}", lacking.replace('-', " ")))
    }

    pub fn report(&self, client: &Client, options: &Options) -> ReportBuilder {
        let mut report = self.report.clone();
        let mut ledger = Ledger::default();
        let mut settings: Vec<(Revision, Transport)> = Vec::new();
        for played in &self.played {
            let Played { mut result, watched: mut own, expected, incomplete, .. } = played.clone();
            match self.lacking(&played.needs, result.revision) {
                Some(reason) => (result.status, result.reason) = (ScenarioStatus::Skipped, Some(reason)),
                None => own.absorb(expected),
            }
            for finding in &mut own.findings {
                finding.scenario = Some(result.name.clone());
                finding.again =
                    options.repeat.as_ref().map(|repeat| repeat.command(Some(&result.name), result.revision));
                result.broken.push(finding.requirement.clone());
            }
            result.broken.dedup();
            let setting = (result.revision, result.transport);
            settings
                .extend((result.status != ScenarioStatus::Skipped && !settings.contains(&setting)).then_some(setting));
            if let Some(reason) = incomplete {
                report.leave_incomplete(reason);
            }
            ledger.absorb(own);
            report.add_scenario(result);
        }
        if settings.is_empty() && report.is_complete() && !options.is_shard {
            let reason = report.scenarios().iter().find_map(|scenario| scenario.reason.clone());
            let reason = reason.as_deref().unwrap_or("no scenario applies to this client");
            report.leave_incomplete(format!("nothing was judged: {reason}"));
        }
        let subject =
            Subject::new(Role::Client, client.to_string(), self.identity.clone(), client.transport, Vec::new());
        fill(&mut report, subject, &settings, &ledger);
        report
    }
}

/// Adds the subject and the verdicts, for each revision and transport in which the client was judged.
pub fn fill(report: &mut ReportBuilder, subject: Subject, settings: &[(Revision, Transport)], ledger: &Ledger) {
    let mut revisions: Vec<_> = settings.iter().map(|(revision, _)| *revision).collect();
    revisions.sort();
    // A fault that shows again when a scenario negotiates another revision is still one cause.
    let mut findings = ledger.findings.clone();
    findings.sort_by_key(|finding| !revisions.contains(&finding.revision));
    let mut reported = ledger.clone();
    reported.retain(|_| false);
    for finding in findings {
        let covers = |known: &Finding| known.cause() == finding.cause() && known.severity >= finding.severity;
        if revisions.contains(&finding.revision) || !reported.findings.iter().any(covers) {
            reported.add(finding);
        }
    }
    report.add_findings(&reported);
    for &(revision, transport) in settings {
        report.add_requirements(ledger, Role::Client, revision, transport);
    }
    report.add_subject(Subject { revisions, ..subject });
}
