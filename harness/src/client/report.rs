//! Collects the judged plays of a run, and makes its report.

use mcp_proctor_reports::{Finding, ScenarioResult, ScenarioStatus, Subject};
use mcp_proctor_scenarios::{Revision, Role, Transport};

use super::subject::Client;
use super::traffic::ClientTraffic;
use super::verdicts::JudgedPlay;
use crate::judge::{Ledger, ReportBuilder};
use crate::options::Options;

pub struct Results {
    /// Has the remarks and the reasons for an incomplete run. The plays are added to a copy when a report is made.
    pub report: ReportBuilder,
    plays: Vec<JudgedPlay>,
    /// The name and version that the client first gave.
    identity: Option<String>,
}

/// A revision and a transport in which a client was judged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct JudgedIn {
    pub revision: Revision,
    pub transport: Transport,
}

impl Results {
    pub fn new(strict: bool) -> Results {
        Results { report: ReportBuilder::new(strict), plays: Vec::new(), identity: None }
    }

    pub fn add(&mut self, play: JudgedPlay) {
        self.plays.push(play);
    }

    pub fn note_identity(&mut self, traffic: &ClientTraffic) {
        if self.identity.is_none() {
            self.identity.clone_from(&traffic.identity);
        }
    }

    /// The reason to skip a scenario, if it `needs` a behaviour that the client has not shown in this revision.
    pub fn unmet_need(&self, needs: &[String], revision: Revision) -> Option<String> {
        let was_shown = |behaviour: &String| {
            self.plays.iter().any(|play| play.result.revision == revision && play.shown.contains(behaviour))
        };
        let missing = needs.iter().find(|behaviour| !was_shown(behaviour))?;
        Some(format!("it is for a client that {}", missing.replace('-', " ")))
    }

    pub fn build_report(&self, client: &Client, options: &Options) -> ReportBuilder {
        let mut report = self.report.clone();
        let mut ledger = Ledger::default();
        let mut judged_in = Vec::new();
        for play in &self.plays {
            let (result, verdicts) = self.final_result(play, options);
            let setting = JudgedIn { revision: result.revision, transport: result.transport };
            if result.status != ScenarioStatus::Skipped && !judged_in.contains(&setting) {
                judged_in.push(setting);
            }
            if let Some(reason) = &play.incomplete {
                report.leave_incomplete(reason);
            }
            ledger.absorb(verdicts);
            report.add_scenario(result);
        }
        if judged_in.is_empty() && report.is_complete() && !options.is_partial {
            let reason = report.scenarios().iter().find_map(|scenario| scenario.reason.clone());
            let reason = reason.as_deref().unwrap_or("no scenario applies to this client");
            report.leave_incomplete(format!("nothing was judged: {reason}"));
        }
        let subject =
            Subject::new(Role::Client, client.to_string(), self.identity.clone(), client.transport, Vec::new());
        add_verdicts(&mut report, subject, &judged_in, &ledger);
        report
    }

    /// A play's result and the verdicts that count. Only now is it known which behaviours the other plays have shown.
    fn final_result(&self, play: &JudgedPlay, options: &Options) -> (ScenarioResult, Ledger) {
        let mut result = play.result.clone();
        let mut verdicts = play.rule_verdicts.clone();
        match self.unmet_need(&play.needs, result.revision) {
            Some(reason) => {
                result.status = ScenarioStatus::Skipped;
                result.reason = Some(reason);
            }
            None => {
                verdicts.absorb(play.expectation_verdicts.clone());
                for pass in &play.conditional_passes {
                    if self.unmet_need(&pass.needs, result.revision).is_none() {
                        verdicts.pass(pass.requirement, Role::Client, result.revision);
                    }
                }
            }
        }
        for finding in &mut verdicts.findings {
            finding.scenario = Some(result.name.clone());
            finding.again = options.repeat.as_ref().map(|repeat| repeat.command(Some(&result.name), result.revision));
            result.broken.push(finding.requirement.clone());
        }
        result.broken.dedup();
        (result, verdicts)
    }
}

/// Adds the subject, its findings, and the status of every requirement wherever the client was judged.
pub fn add_verdicts(report: &mut ReportBuilder, subject: Subject, judged_in: &[JudgedIn], ledger: &Ledger) {
    let mut revisions: Vec<Revision> = judged_in.iter().map(|setting| setting.revision).collect();
    revisions.sort();
    report.add_findings(&without_repeats(ledger, &revisions));
    for setting in judged_in {
        report.add_requirements(ledger, Role::Client, setting.revision, setting.transport);
    }
    report.add_subject(Subject { revisions, ..subject });
}

/// Some scenarios make the client negotiate a revision outside `revisions`. A finding from there is dropped if it only
/// repeats another with the same cause.
fn without_repeats(ledger: &Ledger, revisions: &[Revision]) -> Ledger {
    let is_in_revisions = |finding: &Finding| revisions.contains(&finding.revision);
    let mut kept = ledger.clone();
    kept.retain(is_in_revisions);
    for finding in ledger.findings.iter().filter(|finding| !is_in_revisions(finding)) {
        let covers_it = |known: &Finding| known.cause() == finding.cause() && known.severity >= finding.severity;
        if !kept.findings.iter().any(covers_it) {
            kept.add(finding.clone());
        }
    }
    kept
}
