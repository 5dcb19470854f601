//! Telling a change from noise.
//!
//! Requests that follow each other are not independent, so a run is cut into batches, and each batch gives one value
//! of each metric. A t-interval on the logarithms of those values bounds the ratio between two runs.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::measurement::duration;
use super::timeline::Slice;
use super::{Latencies, Measurement, figure};

/// How many batches a run is cut into, if it has that many slices.
const BATCHES: usize = 10;
const FEWEST_BATCHES: usize = 3;
/// Student's t for a two-sided 95% interval, from two degrees of freedom on.
const T_95: [f64; 11] = [4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228, 2.201, 2.179];
const PERCENTILES: [f64; 3] = [50.0, 90.0, 99.0];
const THROUGHPUT: &str = "throughput";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    /// What the measurement is compared with.
    pub reference: String,
    /// The change that is not worth a word, as a share.
    pub tolerance: f64,
    /// Whether a change for the worse fails the run.
    pub is_gate: bool,
    /// Empty if there was too little to compare.
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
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
    Better,
    /// All of the interval lies within the tolerance.
    Same,
    Unclear,
}

/// One value of each metric: the percentiles, then the throughput.
#[derive(Clone, Copy, Debug)]
pub struct Batch([Option<f64>; PERCENTILES.len() + 1]);

impl Batch {
    /// One round of an interleaved comparison.
    pub fn of_round(round: &Measurement) -> Batch {
        Batch::new(&round.total().latency, round.seconds, round)
    }

    fn new<const DIGITS: u8>(latency: &Latencies<DIGITS>, seconds: f64, run: &Measurement) -> Batch {
        let count = latency.count() as f64;
        let [p50, p90, p99] = PERCENTILES.map(|percent| {
            let has_tail = percent == 50.0 || count * (100.0 - percent) >= 100.0;
            latency.percentile(percent).filter(|_| has_tail).map(|time| time.as_nanos().max(1) as f64 / 1e3)
        });
        // At a fixed rate the throughput is the generator's choice.
        Batch([p50, p90, p99, (run.load.rate.is_none() && count > 0.0 && seconds > 0.0).then(|| count / seconds)])
    }

    fn all_of(run: &Measurement) -> Vec<Batch> {
        let slices = run.timeline.whole_slices(run.seconds);
        let size = (slices.len() / BATCHES).max(1);
        let seconds = run.timeline.width().as_secs_f64() * size as f64;
        slices.chunks_exact(size).map(|slices| Batch::new(&Slice::join(slices).latency, seconds, run)).collect()
    }
}

/// The mean of some values, and the variance of that mean.
struct Estimate {
    mean: f64,
    variance: f64,
    count: usize,
}

impl Estimate {
    fn of(values: impl Iterator<Item = f64>) -> Option<Estimate> {
        let values: Vec<f64> = values.collect();
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0) / count;
        (values.len() >= FEWEST_BATCHES).then_some(Estimate { mean, variance, count: values.len() })
    }
}

impl Comparison {
    /// Compares two runs that were made apart.
    pub fn of_runs(reference: String, before: &Measurement, after: &Measurement, tolerance: f64) -> Comparison {
        Comparison::new(reference, [&Batch::all_of(before), &Batch::all_of(after)], false, tolerance)
    }

    /// Compares rounds that were made in pairs, so that what slowed both cancels out.
    pub fn of_rounds(reference: String, before: &[Batch], after: &[Batch], tolerance: f64) -> Comparison {
        Comparison::new(reference, [before, after], true, tolerance)
    }

    fn new(reference: String, sides: [&[Batch]; 2], is_paired: bool, tolerance: f64) -> Comparison {
        let change = |(index, metric): (usize, String)| {
            let [before, after] = sides.map(|side| side.iter().map(move |batch| batch.0[index].map(f64::ln)));
            let (old, new) = (Estimate::of(before.clone().flatten())?, Estimate::of(after.clone().flatten())?);
            let difference = match is_paired {
                true => Estimate::of(before.zip(after).filter_map(|(before, after)| Some(after? - before?)))?,
                false => Estimate {
                    mean: new.mean - old.mean,
                    variance: old.variance + new.variance,
                    count: old.count.min(new.count),
                },
            };
            let margin = T_95[(difference.count - FEWEST_BATCHES).min(T_95.len() - 1)] * difference.variance.sqrt();
            let ratio = ((difference.mean - margin).exp(), (difference.mean + margin).exp());
            let cost = if metric == THROUGHPUT { (1.0 / ratio.1, 1.0 / ratio.0) } else { ratio };
            let verdict = Trend::of(cost, 1.0 + tolerance);
            Some(Change { metric, before: old.mean.exp(), after: new.mean.exp(), ratio, verdict })
        };
        let metrics = PERCENTILES.iter().map(|percent| format!("p{percent}")).chain([THROUGHPUT.to_owned()]);
        Comparison { reference, tolerance, is_gate: true, changes: metrics.enumerate().filter_map(change).collect() }
    }
}

impl Trend {
    fn of((low, high): (f64, f64), limit: f64) -> Trend {
        match () {
            () if low > limit => Trend::Worse,
            () if high < 1.0 / limit => Trend::Better,
            () if high <= limit && low >= 1.0 / limit => Trend::Same,
            () => Trend::Unclear,
        }
    }
}

impl Change {
    /// Before, after, the change and its interval.
    pub(crate) fn cells(&self) -> [String; 4] {
        let show = |value: f64| match self.metric.as_str() {
            THROUGHPUT => format!("{}/s", figure::number(value)),
            _ => figure::time(duration(value / 1e6)),
        };
        let signed = |ratio: f64| format!("{:+.0}%", (ratio - 1.0) * 100.0);
        let (low, high) = self.ratio;
        [
            show(self.before),
            show(self.after),
            signed((low * high).sqrt()),
            format!("{} to {}", signed(low), signed(high)),
        ]
    }
}

impl fmt::Display for Trend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
