//! From the plays of a run to its report.

use mcp_proctor_reports::{Report, ScenarioStatus, Subject};
use mcp_proctor_scenarios::{Revision, Role, Transport};

use super::Client;
use super::docket::Record;
use super::verdicts::Played;
use crate::judge::Ledger;
use crate::options::Options;

#[derive(Default)]
pub struct Gathered {
    pub played: Vec<Played>,
    pub incomplete: Vec<String>,
    pub remarks: Vec<String>,
    pub finished: bool,
    identity: Option<String>,
}

impl Gathered {
    pub fn meet(&mut self, record: &Record) {
        self.identity = self.identity.take().or(record.identity.clone());
    }

    /// Why a scenario that `needs` these habits does not bind the client.
    pub fn lacking(&self, needs: &[String], revision: Revision) -> Option<String> {
        let shown = || self.played.iter().filter(|one| one.result.revision == revision).flat_map(|one| &one.shown);
        let lacking = needs.iter().find(|habit| !shown().any(|shown| shown == *habit))?;
        Some(format!("it is for a client that {}", lacking.replace('-', " ")))
    }

    pub fn report(&self, client: &Client, options: &Options) -> Report {
        let (mut report, mut ledger) = (Report::default(), Ledger::default());
        let mut settings: Vec<(Revision, Transport)> = Vec::new();
        report.incomplete.clone_from(&self.incomplete);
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
            report.incomplete.extend(incomplete.filter(|reason| !report.incomplete.contains(reason)));
            ledger.absorb(own);
            report.scenarios.push(result);
        }
        let nothing_played = settings.is_empty();
        if !self.finished {
            report.incomplete.push("the run was interrupted".to_owned());
        } else if nothing_played && report.incomplete.is_empty() && !options.is_shard {
            let reason = report.scenarios.iter().find_map(|scenario| scenario.reason.as_deref());
            report
                .incomplete
                .push(format!("nothing was judged: {}", reason.unwrap_or("no scenario applies to this client")));
        }
        report.remarks.clone_from(&self.remarks);
        report.remarks.dedup();
        let subject =
            Subject::new(Role::Client, client.to_string(), self.identity.clone(), client.transport, Vec::new());
        fill(&mut report, subject, &settings, &ledger);
        report
    }
}

/// Adds the subject and the verdicts, for each revision and transport in which the client was judged.
pub fn fill(report: &mut Report, subject: Subject, settings: &[(Revision, Transport)], ledger: &Ledger) {
    let mut revisions: Vec<_> = settings.iter().map(|(revision, _)| *revision).collect();
    revisions.sort();
    // A fault that shows again when a scenario negotiates another revision is still one cause.
    let mut findings = ledger.findings.clone();
    findings.sort_by_key(|finding| !revisions.contains(&finding.revision));
    for finding in findings {
        let is_known = report
            .findings
            .iter()
            .any(|known| (&known.requirement, known.severity >= finding.severity) == (&finding.requirement, true));
        report.findings.extend((revisions.contains(&finding.revision) || !is_known).then_some(finding));
    }
    let statuses = settings.iter().map(|&(revision, transport)| ledger.requirements(Role::Client, revision, transport));
    report.requirements.extend(statuses.flatten());
    report.subjects.push(Subject { revisions, ..subject });
}
