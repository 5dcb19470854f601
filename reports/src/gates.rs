//! The gates of a benchmark, which turn its figures into findings: budgets, failed requests, and comparisons.

use mcp_proctor_scenarios::Role;

use crate::bench::{Benchmark, Budget, Comparison, Measurement, Trend, figure};
use crate::model::{Finding, Report};

/// A way in which a benchmark can fail. These are not in the catalogue, as the specification asks for none of them.
#[derive(Clone, Copy)]
enum Gate {
    Budget,
    FailedRequests,
    Regression,
}

impl Gate {
    const ALL: [Gate; 3] = [Gate::Budget, Gate::FailedRequests, Gate::Regression];

    /// The [`Finding::requirement`] of its findings.
    fn id(self) -> &'static str {
        match self {
            Gate::Budget => "bench.budget",
            Gate::FailedRequests => "bench.failed-requests",
            Gate::Regression => "bench.regression",
        }
    }

    fn headline(self) -> &'static str {
        match self {
            Gate::Budget => "a budget was not met",
            Gate::FailedRequests => "requests failed",
            Gate::Regression => "the server got slower",
        }
    }

    fn finding(self, measurement: &Measurement, message: String) -> Finding {
        let finding = Finding::new(self.id(), Role::Server, measurement.revision, measurement.transport, message);
        Finding { headline: self.headline().to_owned(), ..finding }
    }
}

fn is_from_a_gate(finding: &Finding) -> bool {
    Gate::ALL.iter().any(|gate| gate.id() == finding.requirement)
}

impl Measurement {
    /// Returns a finding for each budget that is not met, and one for failed requests unless a budget allows some.
    #[doc(hidden)]
    pub fn breaches(&self, budgets: &[Budget]) -> Vec<Finding> {
        let mut findings = Vec::new();
        for budget in budgets {
            let check = budget.check(self);
            if !check.is_met {
                findings.push(Gate::Budget.finding(self, format!("{budget}, measured: {}", check.measured)));
            }
        }
        let allows_failures = self.ok() > 0 && budgets.iter().any(Budget::is_on_errors);
        if !allows_failures {
            findings.extend(self.finding_on_failed_requests());
        }
        findings
    }

    fn finding_on_failed_requests(&self) -> Option<Finding> {
        let (kind, most_common) = self.total().failures.into_iter().max_by_key(|(_, failures)| failures.count)?;
        let share = figure::percent(self.failed_share());
        let message = format!("{} failed ({share}), most often with {kind}: {}", self.failed(), most_common.first);
        let mut finding = Gate::FailedRequests.finding(self, message);
        if self.ok() > 0 {
            finding.help = Some("a budget such as --budget 'errors<1%' allows for some".to_owned());
        }
        Some(finding)
    }

    /// Describes what was measured, for telling whether two measurements can be compared.
    fn conditions(&self) -> String {
        let operations: Vec<&str> = self.operations.iter().map(|operation| operation.name.as_str()).collect();
        format!("{} · {} · {} · {}", operations.join(", "), self.revision, self.transport, self.load)
    }
}

impl Benchmark {
    fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for measurement in self.measurements.iter().filter(|measurement| !measurement.is_reference) {
            findings.extend(measurement.breaches(&self.budgets));
        }
        let Some(subject) = self.measurements.first() else { return findings };
        for comparison in self.comparisons.iter().filter(|comparison| comparison.is_gate) {
            for change in comparison.changes.iter().filter(|change| change.verdict == Trend::Worse) {
                let text = change.text();
                let message = format!(
                    "{} went from {} to {} ({}) against {}",
                    change.metric, text.before, text.after, text.interval, comparison.reference
                );
                findings.push(Gate::Regression.finding(subject, message));
            }
        }
        findings
    }
}

impl Report {
    /// Adds a comparison of this report's benchmark with `saved`, which was read from the file named `reference`.
    pub fn compare_benchmark(&mut self, reference: &str, saved: &Measurement, tolerance: f64) {
        let Some(bench) = &mut self.bench else { return };
        let Some(subject) = bench.measurements.first() else { return };
        if saved.conditions() != subject.conditions() {
            self.remarks.push(format!("{reference} measured something else: {}", saved.conditions()));
        }
        bench.comparisons.push(Comparison::of_runs(reference.to_owned(), saved, subject, tolerance));
    }

    /// Works out the benchmark's notes and findings again, and sets the verdict. Call it after changing the benchmark.
    pub fn judge_benchmark(&mut self) {
        let Some(bench) = &mut self.bench else { return };
        for measurement in &mut bench.measurements {
            measurement.update_notes();
        }
        self.seconds = bench.measurements.first().map_or(0.0, |subject| subject.seconds);

        let replaced: Vec<Finding> = self.findings.extract_if(.., |finding| is_from_a_gate(finding)).collect();
        for mut finding in bench.findings() {
            // What a baseline excused stays excused.
            if let Some(earlier) = replaced.iter().find(|earlier| earlier.requirement == finding.requirement) {
                finding.known = earlier.known.clone();
            }
            self.findings.push(finding);
        }
        for comparison in bench.comparisons.iter().filter(|comparison| comparison.changes.is_empty()) {
            let why =
                format!("too few requests succeeded, or in too short a time, to compare with {}", comparison.reference);
            if !self.incomplete.contains(&why) {
                self.incomplete.push(why);
            }
        }
        self.conclude();
    }
}
