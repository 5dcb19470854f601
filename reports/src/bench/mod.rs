//! What `bench` measures, and the gates that turn it into findings.

mod budget;
mod comparison;
pub mod figure;
mod latencies;
mod measurement;
mod notes;
mod timeline;

use std::collections::BTreeMap;

pub use budget::Budget;
pub use comparison::{Batch, Change, Comparison, Trend};
use indexmap::IndexMap;
pub use latencies::{Latencies, PERCENTILES};
use mcp_proctor_scenarios::Role;
pub(crate) use measurement::duration;
pub use measurement::{FailureKind, Failures, Load, Measurement, Operation, Sessions, Usage};
use serde::{Deserialize, Serialize};
pub use timeline::{Slice, Timeline};

use crate::{Finding, Report};

/// How the ids of the gates' findings start.
const GATE: &str = "bench.";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Benchmark {
    #[serde(default)]
    pub budgets: Vec<Budget>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub comparisons: Vec<Comparison>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sweep: Vec<SweepStep>,
    /// The first is the run's subject. After a sweep, that is the highest rate that held.
    pub measurements: Vec<Measurement>,
}

/// One rate that a sweep tried.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SweepStep {
    pub rate: f64,
    pub per_second: f64,
    #[serde(rename = "latency_us")]
    pub latency: Latencies,
    /// Why the rate did not hold, if it did not.
    pub broke: Option<String>,
}

/// The subject's figures, which stand at the top of the JSON report.
#[derive(Serialize)]
pub(crate) struct Headline {
    ok: u64,
    failed: u64,
    per_second: f64,
    failures: BTreeMap<FailureKind, u64>,
    latency_us: Latencies,
    #[serde(skip_serializing_if = "Option::is_none")]
    kept_rate: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    highest_rate: Option<f64>,
}

impl Measurement {
    /// The budgets that it breaks. Unless one of them allows for errors, any failed request counts too.
    pub fn breaches(&self, budgets: &[Budget]) -> Vec<Finding> {
        let over = |budget: &Budget| {
            let message = format!("{budget}, measured: {}", budget.check(self).err()?);
            Some(self.finding("budget", "a budget was not met", message))
        };
        let mut findings: Vec<Finding> = budgets.iter().filter_map(over).collect();
        let failures = self.total().failures;
        if let Some((kind, commonest)) = failures.iter().max_by_key(|(_, failures)| failures.count)
            && (self.ok() == 0 || !budgets.iter().any(Budget::is_on_errors))
        {
            let (failed, share) = (self.failed(), figure::percent(self.failed_share()));
            let message = format!("{failed} failed ({share}), most often with {kind}: {}", commonest.first);
            let help = (self.ok() > 0).then(|| "a budget such as --budget 'errors<1%' allows for some".to_owned());
            findings.push(Finding { help, ..self.finding("failed-requests", "requests failed", message) });
        }
        findings
    }

    fn finding(&self, gate: &str, headline: &str, message: String) -> Finding {
        let finding = Finding::new(&format!("{GATE}{gate}"), Role::Server, self.revision, self.transport, message);
        Finding { headline: headline.to_owned(), ..finding }
    }
}

impl Benchmark {
    pub(crate) fn headline(&self) -> Headline {
        let subject = self.measurements.first();
        let total = subject.map(Measurement::total).unwrap_or_default();
        Headline {
            ok: total.latency.count(),
            failed: total.failed(),
            per_second: subject.map_or(0.0, Measurement::per_second),
            failures: total.failures.iter().map(|(kind, failures)| (*kind, failures.count)).collect(),
            latency_us: total.latency,
            kept_rate: subject.filter(|subject| subject.load.rate.is_some()).map(Measurement::kept_rate),
            highest_rate: self.highest_rate(),
        }
    }

    /// The subject's figures in a few words.
    pub(crate) fn summary(&self) -> Option<String> {
        let subject = self.measurements.first()?;
        let latency = subject.total().latency;
        let [p50, p99] = [50.0, 99.0].map(|percent| figure::optional_time(latency.percentile(percent)));
        let (ok, failed, rate) = (subject.ok(), subject.failed(), figure::number(subject.per_second()));
        Some(format!("{ok} ok, {failed} failed, {rate}/s, p50 {p50}, p99 {p99}"))
    }

    /// The highest rate of a sweep that held.
    pub fn highest_rate(&self) -> Option<f64> {
        self.sweep.iter().filter(|step| step.broke.is_none()).map(|step| step.rate).reduce(f64::max)
    }

    /// Joins what several generators measured. Different servers, revisions and transports stay apart.
    pub(crate) fn merge(mut parts: Vec<Benchmark>) -> Option<Benchmark> {
        if parts.len() < 2 {
            return parts.pop();
        }
        let (mut all, mut groups) = (Benchmark::default(), IndexMap::<_, Vec<Measurement>>::new());
        for part in parts {
            part.budgets.into_iter().for_each(|budget| all.add_budget(budget));
            all.comparisons.extend(part.comparisons);
            for one in part.measurements {
                let server = one.identity.clone().unwrap_or_else(|| one.target.clone());
                let is_cold = one.load.sessions == Sessions::ColdStart;
                groups.entry((server, one.revision, one.transport, one.is_reference, is_cold)).or_default().push(one);
            }
        }
        for mut group in groups.into_values() {
            group.sort_by(|a, b| a.started.total_cmp(&b.started));
            let mut joined = group.remove(0);
            let mut end = joined.started + joined.seconds;
            for other in group {
                joined.join(&other, end - other.started);
                end = end.max(other.started + other.seconds);
            }
            all.measurements.push(joined);
        }
        Some(all)
    }

    pub fn add_budget(&mut self, budget: Budget) {
        self.budgets.extend((!self.budgets.contains(&budget)).then_some(budget));
    }

    fn findings(&self) -> Vec<Finding> {
        let gated = self.measurements.iter().filter(|measurement| !measurement.is_reference);
        let mut findings: Vec<Finding> = gated.flat_map(|measurement| measurement.breaches(&self.budgets)).collect();
        for comparison in self.comparisons.iter().filter(|comparison| comparison.is_gate) {
            for change in comparison.changes.iter().filter(|change| change.verdict == Trend::Worse) {
                let ([before, after, _, interval], metric) = (change.cells(), &change.metric);
                let message =
                    format!("{metric} went from {before} to {after} ({interval}) against {}", comparison.reference);
                let subject = self.measurements.first();
                findings.extend(subject.map(|subject| subject.finding("regression", "the server got slower", message)));
            }
        }
        findings
    }
}

impl Report {
    /// Compares this benchmark with the one in a saved report, whose name is `reference`.
    pub fn compare_benchmark(&mut self, reference: &str, saved: &Measurement, tolerance: f64) {
        let Some(bench) = &mut self.bench else { return };
        let Some(subject) = bench.measurements.first() else { return };
        let setting = |one: &Measurement| {
            let work: Vec<&str> = one.operations.iter().map(|operation| operation.name.as_str()).collect();
            format!("{} · {} · {} · {}", work.join(", "), one.revision, one.transport, one.load)
        };
        if setting(saved) != setting(subject) {
            self.remarks.push(format!("{reference} measured something else: {}", setting(saved)));
        }
        bench.comparisons.push(Comparison::of_runs(reference.to_owned(), saved, subject, tolerance));
    }

    /// Brings the notes, the gates' findings and the verdict up to date with the benchmark.
    pub fn judge_benchmark(&mut self) {
        let Some(bench) = &mut self.bench else { return };
        bench.measurements.iter_mut().for_each(|measurement| measurement.notes = measurement.observations());
        self.seconds = bench.measurements.first().map_or(0.0, |subject| subject.seconds);
        let old: Vec<Finding> = self.findings.extract_if(.., |finding| finding.requirement.starts_with(GATE)).collect();
        for finding in bench.findings() {
            let known = old.iter().find(|old| old.requirement == finding.requirement).and_then(|old| old.known.clone());
            self.findings.push(Finding { known, ..finding });
        }
        for comparison in bench.comparisons.iter().filter(|comparison| comparison.changes.is_empty()) {
            let why =
                format!("too few requests succeeded, or in too short a time, to compare with {}", comparison.reference);
            self.incomplete.extend((!self.incomplete.contains(&why)).then_some(why));
        }
        self.conclude();
    }
}
