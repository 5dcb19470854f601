//! Comparing two measurements, and telling a real change from noise.
//!
//! Requests that follow each other are not independent, so a run is cut into batches, and each batch gives one value
//! of each metric. A t-interval on the logarithms of those values bounds the ratio between two runs.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Latencies, Measurement, Slice, figure};

/// How many batches a run is cut into, if its timeline has that many slices.
const BATCHES: usize = 10;
const MIN_BATCHES: usize = 3;
/// Student's t for a two-sided 95% interval, for [`MIN_BATCHES`] batches and more.
const T_95: [f64; 11] = [4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228, 2.201, 2.179];

/// How a measurement differs from a reference measurement.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    /// The name of the reference: a file or a server.
    pub reference: String,
    /// The largest change that counts as none, such as 0.1 for 10%.
    pub tolerance: f64,
    /// Whether a change for the worse fails the run.
    pub is_gate: bool,
    /// Empty if there was too little to compare.
    pub changes: Vec<Change>,
}

/// How one metric changed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    /// `p50`, `p90`, `p99` or `throughput`.
    pub metric: String,
    /// The geometric mean of the batches: microseconds, or successes in each second.
    pub before: f64,
    pub after: f64,
    /// The 95% interval of `after / before`.
    pub ratio: (f64, f64),
    pub verdict: Trend,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trend {
    /// All of the interval lies beyond the tolerance.
    Worse,
    /// All of the interval lies beyond the tolerance, on the good side.
    Better,
    /// All of the interval lies within the tolerance.
    Same,
    /// The interval is too wide to tell.
    Unclear,
}

/// A [`Change`], formatted for people.
pub(crate) struct ChangeText {
    pub before: String,
    pub after: String,
    /// Such as `+12%`.
    pub change: String,
    /// Such as `+8% to +16%`.
    pub interval: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Metric {
    P50,
    P90,
    P99,
    Throughput,
}

impl Metric {
    const ALL: [Metric; 4] = [Metric::P50, Metric::P90, Metric::P99, Metric::Throughput];

    fn name(self) -> &'static str {
        match self {
            Metric::P50 => "p50",
            Metric::P90 => "p90",
            Metric::P99 => "p99",
            Metric::Throughput => "throughput",
        }
    }

    /// How many successes the batches must have on average for this metric to mean anything.
    fn min_successes(self) -> u64 {
        match self {
            Metric::P50 | Metric::Throughput => 0,
            Metric::P90 => 10,
            Metric::P99 => 100,
        }
    }
}

/// The metrics of one part of a run: latencies in microseconds, and successes in each second.
/// A metric is `None` if that part says nothing about it.
#[derive(Clone, Copy, Debug)]
pub struct Batch {
    successes: u64,
    p50: Option<f64>,
    p90: Option<f64>,
    p99: Option<f64>,
    throughput: Option<f64>,
}

impl Batch {
    /// Returns the batch for one round of a comparison in which two servers take turns.
    pub fn of_round(round: &Measurement) -> Batch {
        Batch::new(&round.total().latency, round.seconds, round)
    }

    fn new<const DIGITS: u8>(latency: &Latencies<DIGITS>, seconds: f64, run: &Measurement) -> Batch {
        let count = latency.count();
        let percentile = |percent| latency.percentile(percent).map(|time| time.as_nanos().max(1) as f64 / 1e3);
        // At a fixed rate, the load generator decides the throughput, and not the server.
        let has_throughput = run.load.rate.is_none() && count > 0 && seconds > 0.0;
        Batch {
            successes: count,
            p50: percentile(50.0),
            p90: percentile(90.0),
            p99: percentile(99.0),
            throughput: has_throughput.then(|| count as f64 / seconds),
        }
    }

    /// Cuts a run into batches of equal length.
    fn all_of(run: &Measurement) -> Vec<Batch> {
        let slices = run.timeline.whole_slices(run.seconds);
        let slices_per_batch = (slices.len() / BATCHES).max(1);
        let seconds = run.timeline.width().as_secs_f64() * slices_per_batch as f64;
        let chunks = slices.chunks_exact(slices_per_batch);
        chunks.map(|chunk| Batch::new(&Slice::join(chunk).latency, seconds, run)).collect()
    }

    fn logarithm(&self, metric: Metric) -> Option<f64> {
        let value = match metric {
            Metric::P50 => self.p50,
            Metric::P90 => self.p90,
            Metric::P99 => self.p99,
            Metric::Throughput => self.throughput,
        };
        value.map(f64::ln)
    }
}

/// The mean of some values, and the variance of that mean.
struct Estimate {
    mean: f64,
    variance: f64,
    count: usize,
}

impl Estimate {
    /// Returns `None` if there are too few values.
    fn of(values: impl Iterator<Item = f64>) -> Option<Estimate> {
        let values: Vec<f64> = values.collect();
        if values.len() < MIN_BATCHES {
            return None;
        }
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let sample_variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
        Some(Estimate { mean, variance: sample_variance / count, count: values.len() })
    }

    /// Returns the estimate of the difference from `other`, whose values are independent of these.
    fn minus(&self, other: &Estimate) -> Estimate {
        Estimate {
            mean: self.mean - other.mean,
            variance: self.variance + other.variance,
            count: self.count.min(other.count),
        }
    }

    /// Returns half the width of the mean's 95% interval.
    fn margin(&self) -> f64 {
        let t = T_95[(self.count - MIN_BATCHES).min(T_95.len() - 1)];
        t * self.variance.sqrt()
    }
}

/// The batches of the two sides of a comparison.
struct Sides<'a> {
    before: &'a [Batch],
    after: &'a [Batch],
    /// Whether the batches at the same index were measured together.
    are_paired: bool,
}

impl Sides<'_> {
    fn compare(&self, reference: String, tolerance: f64) -> Comparison {
        let changes = Metric::ALL.into_iter().filter_map(|metric| self.change(metric, tolerance)).collect();
        Comparison { reference, tolerance, is_gate: true, changes }
    }

    /// Returns `None` if a side has too few values of `metric`.
    fn change(&self, metric: Metric, tolerance: f64) -> Option<Change> {
        // A slow batch has few successes. To leave out only that batch would hide it from the higher percentiles.
        let has_enough = |batches: &[Batch]| {
            let successes = batches.iter().map(|batch| batch.successes).fold(0, u64::saturating_add);
            successes >= metric.min_successes() * batches.len() as u64
        };
        if !has_enough(self.before) || !has_enough(self.after) {
            return None;
        }
        let before = Estimate::of(self.before.iter().filter_map(|batch| batch.logarithm(metric)))?;
        let after = Estimate::of(self.after.iter().filter_map(|batch| batch.logarithm(metric)))?;
        let difference = if self.are_paired {
            let pairs = self.before.iter().zip(self.after);
            Estimate::of(pairs.filter_map(|(old, new)| Some(new.logarithm(metric)? - old.logarithm(metric)?)))?
        } else {
            after.minus(&before)
        };
        let low = (difference.mean - difference.margin()).exp();
        let high = (difference.mean + difference.margin()).exp();
        let verdict = if metric == Metric::Throughput {
            Trend::of_slowdown(1.0 / high, 1.0 / low, tolerance)
        } else {
            Trend::of_slowdown(low, high, tolerance)
        };
        Some(Change {
            metric: metric.name().to_owned(),
            before: before.mean.exp(),
            after: after.mean.exp(),
            ratio: (low, high),
            verdict,
        })
    }
}

impl Comparison {
    /// Compares two runs that were made at different times.
    pub fn of_runs(reference: String, before: &Measurement, after: &Measurement, tolerance: f64) -> Comparison {
        let sides = Sides { before: &Batch::all_of(before), after: &Batch::all_of(after), are_paired: false };
        sides.compare(reference, tolerance)
    }

    /// Compares rounds that were made in pairs, so that whatever slowed both sides cancels out.
    #[doc(hidden)]
    pub fn of_rounds(reference: String, before: &[Batch], after: &[Batch], tolerance: f64) -> Comparison {
        Sides { before, after, are_paired: true }.compare(reference, tolerance)
    }
}

impl Trend {
    /// Judges a server that is between `low` and `high` times as slow as before.
    fn of_slowdown(low: f64, high: f64, tolerance: f64) -> Trend {
        let limit = 1.0 + tolerance;
        if low > limit {
            Trend::Worse
        } else if high < 1.0 / limit {
            Trend::Better
        } else if high <= limit && low >= 1.0 / limit {
            Trend::Same
        } else {
            Trend::Unclear
        }
    }
}

impl Change {
    pub(crate) fn text(&self) -> ChangeText {
        let is_throughput = self.metric == Metric::Throughput.name();
        let with_unit = |value: f64| if is_throughput { figure::rate(value) } else { figure::seconds(value / 1e6) };
        let signed_percent = |ratio: f64| format!("{:+.0}%", (ratio - 1.0) * 100.0);
        let (low, high) = self.ratio;
        ChangeText {
            before: with_unit(self.before),
            after: with_unit(self.after),
            change: signed_percent((low * high).sqrt()),
            interval: format!("{} to {}", signed_percent(low), signed_percent(high)),
        }
    }
}

impl fmt::Display for Trend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
