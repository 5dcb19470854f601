//! The one place where a report is put together. Every command that judges goes through it.

use std::time::Instant;

use indexmap::IndexSet;
use mcp_proctor_reports::bench::Benchmark;
use mcp_proctor_reports::{
    MigrationStep, ReceivedCall, Report, RequirementStatus, ScenarioResult, Secrets, Subject, ToolUse,
};
use mcp_proctor_scenarios::wire::Listing;
use mcp_proctor_scenarios::{Revision, Role, Transport};

use super::Ledger;
use super::evidence::conversations;

/// Gathers the parts of a report. Until [`ReportBuilder::finish`], the report says that the run was interrupted.
#[derive(Clone)]
pub struct ReportBuilder {
    report: Report,
    incomplete: IndexSet<String>,
    remarks: IndexSet<String>,
    routine_remarks: IndexSet<String>,
    /// The names that masking must leave readable.
    names: Vec<String>,
    began: Instant,
    is_finished: bool,
}

/// A report that may hold secrets. Compare it with a baseline first, as masking could change what matches.
pub struct UnmaskedReport {
    pub report: Report,
    pub secrets: Secrets,
}

impl Default for ReportBuilder {
    fn default() -> ReportBuilder {
        ReportBuilder::new(false)
    }
}

impl ReportBuilder {
    /// Starts the run's clock. With `strict`, warnings fail the run.
    pub fn new(strict: bool) -> ReportBuilder {
        ReportBuilder {
            report: Report { strict, ..Report::default() },
            incomplete: IndexSet::new(),
            remarks: IndexSet::new(),
            routine_remarks: IndexSet::new(),
            names: Vec::new(),
            began: Instant::now(),
            is_finished: false,
        }
    }

    pub fn add_subject(&mut self, subject: Subject) {
        self.report.subjects.push(subject);
    }

    /// Notes that the latest subject was judged in one more revision.
    pub fn add_revision(&mut self, revision: Revision) {
        if let Some(subject) = self.report.subjects.last_mut() {
            subject.revisions.push(revision);
        }
    }

    pub fn subjects(&self) -> &[Subject] {
        &self.report.subjects
    }

    pub fn add_scenario(&mut self, result: ScenarioResult) {
        self.report.scenarios.push(result);
    }

    pub fn scenarios(&self) -> &[ScenarioResult] {
        &self.report.scenarios
    }

    /// Adds a ledger's findings. Each limit of ours that it met leaves the run incomplete.
    pub fn add_findings(&mut self, ledger: &Ledger) {
        self.report.findings.extend(ledger.findings.iter().cloned());
        self.incomplete.extend(ledger.limits.iter().cloned());
        self.names.extend(ledger.names.all().cloned());
        self.report.tools.extend(ledger.names.listed_tools());
        self.report.prompts.extend(ledger.names.listed_entries(Listing::Prompts));
        for listing in [Listing::Resources, Listing::Templates] {
            self.report.resources.extend(ledger.names.listed_entries(listing));
        }
    }

    /// Adds the status of every requirement that binds `role`.
    pub fn add_requirements(&mut self, ledger: &Ledger, role: Role, revision: Revision, transport: Transport) {
        self.report.requirements.extend(ledger.requirements(role, revision, transport));
    }

    /// Notes that this is a report of `fuzz`.
    pub fn set_seed(&mut self, seed: u64) {
        self.report.seed = Some(seed);
    }

    pub fn note_coverage(&mut self, is_measured: bool) {
        self.report.has_coverage = is_measured;
    }

    pub fn set_received_calls(&mut self, calls: Vec<ReceivedCall>) {
        self.report.calls = Some(calls);
    }

    pub fn set_migration(&mut self, steps: Vec<MigrationStep>) {
        self.report.migration = steps;
    }

    pub fn set_benchmark(&mut self, benchmark: Benchmark) {
        self.report.bench = Some(benchmark);
    }

    pub fn remark(&mut self, remark: impl Into<String>) {
        self.remarks.insert(remark.into());
    }

    /// Adds a remark that the terminal shows only when it is verbose.
    pub fn routine_remark(&mut self, remark: String) {
        self.routine_remarks.insert(remark.clone());
        self.remark(remark);
    }

    pub fn tools_mut(&mut self) -> &mut [ToolUse] {
        &mut self.report.tools
    }

    pub fn leave_incomplete(&mut self, reason: impl ToString) {
        self.incomplete.insert(reason.to_string());
    }

    /// Notes that the run came to its end.
    pub fn finish(&mut self) {
        self.is_finished = true;
    }

    /// Whether the run came to its end, with nothing that leaves it incomplete.
    pub fn is_complete(&self) -> bool {
        self.is_finished && self.incomplete.is_empty()
    }

    pub fn build(mut self, secrets: Secrets) -> UnmaskedReport {
        if !self.is_finished {
            self.leave_incomplete("the run was interrupted");
        }
        for name in &self.names {
            secrets.keep_name(name);
        }
        let mut report = self.report;
        report.remarks = self.remarks.difference(&self.incomplete).cloned().collect();
        report.routine_remarks = self.routine_remarks.difference(&self.incomplete).cloned().collect();
        report.incomplete = self.incomplete.into_iter().collect();
        report.seconds = self.began.elapsed().as_secs_f64();
        // A client is shown the mock's tools, and a benchmark counts calls only while it warms up.
        if report.bench.is_some() || report.subjects.iter().all(|subject| subject.role == Role::Client) {
            report.tools.clear();
        }
        // `fuzz` does not set out to observe the requirements.
        if report.seed.is_some() {
            report.requirements.retain(|result| result.status >= RequirementStatus::Passed);
        }
        report.join_tools();
        conversations::mark_and_shorten(&mut report);
        if report.bench.is_some() {
            report.judge_benchmark();
        } else {
            report.conclude();
        }
        UnmaskedReport { report, secrets }
    }
}

impl UnmaskedReport {
    pub fn masked(mut self) -> Report {
        self.report.redact(&self.secrets);
        self.report
    }
}
