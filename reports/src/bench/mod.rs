//! The figures that `bench` measures, in a form that can be saved, merged and compared.

mod budget;
mod comparison;
#[doc(hidden)]
pub mod figure;
mod latencies;
mod measurement;
mod notes;
mod timeline;

use std::collections::BTreeMap;

pub use budget::{Budget, BudgetCheck, InvalidBudget};
#[doc(hidden)]
pub use comparison::Batch;
pub use comparison::{Change, Comparison, Trend};
use indexmap::IndexMap;
pub use latencies::{Latencies, PERCENTILES};
pub use measurement::{FailureKind, Failures, Load, Measurement, Operation, Sessions, Usage};
use serde::{Deserialize, Serialize};
pub use timeline::{Slice, Timeline};

/// Everything that one run of `bench` measured, and the limits that it is held to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Benchmark {
    #[serde(default)]
    pub budgets: Vec<Budget>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub comparisons: Vec<Comparison>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sweep: Vec<SweepStep>,
    /// The first is of the server under test. After a sweep, it is the one at the highest rate that met the budgets.
    pub measurements: Vec<Measurement>,
}

/// One rate that a sweep tried.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SweepStep {
    /// Requests sent in each second.
    pub rate: f64,
    /// Successes in each second.
    pub per_second: f64,
    #[serde(rename = "latency_us")]
    pub latency: Latencies,
    /// Why the server failed at this rate, if it did.
    pub broke: Option<String>,
}

/// The main figures of the first measurement. The JSON report repeats them at its top level, for scripts.
#[derive(Serialize)]
pub(crate) struct KeyFigures {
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

impl Benchmark {
    pub(crate) fn key_figures(&self) -> KeyFigures {
        let subject = self.measurements.first();
        let total = subject.map(Measurement::total).unwrap_or_default();
        KeyFigures {
            ok: total.latency.count(),
            failed: total.failed(),
            per_second: subject.map_or(0.0, Measurement::per_second),
            failures: total.failures.iter().map(|(kind, failures)| (*kind, failures.count)).collect(),
            latency_us: total.latency,
            kept_rate: subject.filter(|subject| subject.load.rate.is_some()).map(Measurement::kept_rate),
            highest_rate: self.highest_rate(),
        }
    }

    /// Returns the main figures of the first measurement as one line.
    pub(crate) fn summary(&self) -> Option<String> {
        let subject = self.measurements.first()?;
        let latency = subject.total().latency;
        Some(format!(
            "{} ok, {} failed, {}, p50 {}, p99 {}",
            subject.ok(),
            subject.failed(),
            figure::rate(subject.per_second()),
            figure::optional_time(latency.percentile(50.0)),
            figure::optional_time(latency.percentile(99.0)),
        ))
    }

    /// Returns the highest rate of a sweep at which the server did not fail.
    pub fn highest_rate(&self) -> Option<f64> {
        self.sweep.iter().filter(|step| step.broke.is_none()).map(|step| step.rate).reduce(f64::max)
    }

    /// Adds `budget`, unless the benchmark has it already.
    pub fn add_budget(&mut self, budget: Budget) {
        if !self.budgets.contains(&budget) {
            self.budgets.push(budget);
        }
    }

    /// Merges what several load generators measured. Different servers, revisions and transports stay apart.
    pub(crate) fn merge(mut parts: Vec<Benchmark>) -> Option<Benchmark> {
        if parts.len() < 2 {
            return parts.pop();
        }
        let mut merged = Benchmark::default();
        let mut groups = IndexMap::<_, Vec<Measurement>>::new();
        for part in parts {
            for budget in part.budgets {
                merged.add_budget(budget);
            }
            merged.comparisons.extend(part.comparisons);
            for measurement in part.measurements {
                let server = measurement.identity.as_ref().unwrap_or(&measurement.target).clone();
                let is_cold_start = measurement.load.sessions == Sessions::ColdStart;
                let key =
                    (server, measurement.revision, measurement.transport, measurement.is_reference, is_cold_start);
                groups.entry(key).or_default().push(measurement);
            }
        }
        merged.measurements = groups.into_values().filter_map(Measurement::merge).collect();
        Some(merged)
    }
}
