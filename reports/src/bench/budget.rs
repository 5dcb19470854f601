//! Limits on a measurement, such as `p99<20ms`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Measurement, figure};

/// A limit on one figure of a measurement. It is read from text, and shown and saved as that text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Budget {
    text: String,
    metric: Metric,
    /// In the unit of `metric`. It is a minimum for throughput, and a maximum for the others.
    limit: f64,
    allows_equal: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Metric {
    /// This percentile of the latency, in seconds.
    Percentile(f64),
    /// The mean latency, in seconds.
    Mean,
    /// The share of requests that failed, from 0 to 1.
    FailedShare,
    FailedCount,
    /// Successes in each second.
    Throughput,
}

/// The result of checking a measurement against a budget.
#[derive(Clone, Debug, PartialEq)]
pub struct BudgetCheck {
    pub is_met: bool,
    /// The measured figure with its unit, or why there is none.
    pub measured: String,
}

/// The text is not a budget.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("expected a budget such as p99<20ms, mean<5ms, max<1s, errors<1%, errors<=3 or throughput>500")]
pub struct InvalidBudget;

impl FromStr for Budget {
    type Err = InvalidBudget;

    fn from_str(text: &str) -> Result<Budget, InvalidBudget> {
        let text = text.split_whitespace().collect::<String>().to_lowercase();
        let (name, rest) = text.split_once(['<', '>']).ok_or(InvalidBudget)?;
        let allows_equal = rest.starts_with('=');
        let (metric, limit) = parse_limit(name, rest.strip_prefix('=').unwrap_or(rest)).ok_or(InvalidBudget)?;
        let is_minimum = text.contains('>');
        if is_minimum != (metric == Metric::Throughput) {
            return Err(InvalidBudget);
        }
        Ok(Budget { text, metric, limit, allows_equal })
    }
}

/// Reads the two sides of a budget, such as `p99` and `20ms`, as a metric and a limit in its unit.
fn parse_limit(name: &str, limit: &str) -> Option<(Metric, f64)> {
    let number = |text: &str| text.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
    let seconds = |text: &str| humantime::parse_duration(text).ok().map(|time| time.as_secs_f64());
    Some(match name {
        "errors" => match limit.strip_suffix('%') {
            Some(percent) => (Metric::FailedShare, number(percent)? / 100.0),
            None => (Metric::FailedCount, limit.parse::<u32>().ok()?.into()),
        },
        "throughput" => (Metric::Throughput, number(limit.trim_end_matches("/s"))?),
        "mean" => (Metric::Mean, seconds(limit)?),
        "max" => (Metric::Percentile(100.0), seconds(limit)?),
        _ => {
            let percent = number(name.strip_prefix('p')?).filter(|percent| *percent <= 100.0)?;
            (Metric::Percentile(percent), seconds(limit)?)
        }
    })
}

impl Budget {
    #[doc(hidden)]
    pub fn is_on_latency(&self) -> bool {
        matches!(self.metric, Metric::Percentile(_) | Metric::Mean)
    }

    pub(crate) fn is_on_errors(&self) -> bool {
        matches!(self.metric, Metric::FailedShare | Metric::FailedCount)
    }

    /// The limit in seconds, if it is on latency.
    pub(crate) fn latency_limit(&self) -> Option<f64> {
        self.is_on_latency().then_some(self.limit)
    }

    /// The least successes in each second, if that is what it limits.
    pub(crate) fn throughput_limit(&self) -> Option<f64> {
        (self.metric == Metric::Throughput).then_some(self.limit)
    }

    /// Checks `measurement` against this budget. If no request succeeded, a budget on latency is not met.
    pub fn check(&self, measurement: &Measurement) -> BudgetCheck {
        let Some(value) = self.metric.value_in(measurement) else {
            return BudgetCheck { is_met: false, measured: "no request succeeded".to_owned() };
        };
        let is_within = if self.metric == Metric::Throughput { value > self.limit } else { value < self.limit };
        let is_met = is_within || (self.allows_equal && value == self.limit);
        BudgetCheck { is_met, measured: self.metric.with_unit(value) }
    }
}

impl Metric {
    fn value_in(self, measurement: &Measurement) -> Option<f64> {
        Some(match self {
            Metric::Percentile(percent) => measurement.total().latency.percentile(percent)?.as_secs_f64(),
            Metric::Mean => measurement.total().latency.mean()?.as_secs_f64(),
            Metric::FailedShare => measurement.failed_share(),
            Metric::FailedCount => measurement.failed() as f64,
            Metric::Throughput => measurement.per_second(),
        })
    }

    fn with_unit(self, value: f64) -> String {
        match self {
            Metric::Percentile(_) | Metric::Mean => figure::seconds(value),
            Metric::FailedShare => figure::percent(value),
            Metric::FailedCount => figure::number(value),
            Metric::Throughput => figure::rate(value),
        }
    }
}

impl TryFrom<String> for Budget {
    type Error = InvalidBudget;

    fn try_from(text: String) -> Result<Budget, InvalidBudget> {
        text.parse()
    }
}

impl From<Budget> for String {
    fn from(budget: Budget) -> String {
        budget.text
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}
