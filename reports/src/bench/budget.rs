//! Limits on a measurement, such as `p99<20ms`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::measurement::duration;
use super::{Measurement, figure};

const GRAMMAR: &str = "expected a budget such as p99<20ms, mean<5ms, max<1s, errors<1%, errors<=3 or throughput>500";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Budget {
    text: String,
    metric: Metric,
    /// Seconds, a share, or a count.
    limit: f64,
    allows_equal: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Metric {
    Percentile(f64),
    Mean,
    FailedShare,
    Failed,
    Throughput,
}

impl FromStr for Budget {
    type Err = String;

    fn from_str(text: &str) -> Result<Budget, String> {
        Budget::parse(text.split_whitespace().collect::<String>().to_lowercase()).ok_or_else(|| GRAMMAR.to_owned())
    }
}

impl Budget {
    fn parse(text: String) -> Option<Budget> {
        let (name, rest) = text.split_once(['<', '>'])?;
        let (limit, allows_equal) = rest.strip_prefix('=').map_or((rest, false), |limit| (limit, true));
        let number = |text: &str| text.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
        let time = || humantime::parse_duration(limit).ok().map(|time| time.as_secs_f64());
        let (metric, limit) = match (name, limit.strip_suffix('%')) {
            ("errors", Some(percent)) => (Metric::FailedShare, number(percent)? / 100.0),
            ("errors", None) => (Metric::Failed, limit.parse::<u32>().ok()?.into()),
            ("throughput", _) => (Metric::Throughput, number(limit.trim_end_matches("/s"))?),
            ("mean", _) => (Metric::Mean, time()?),
            ("max", _) => (Metric::Percentile(100.0), time()?),
            _ => (Metric::Percentile(number(name.strip_prefix('p')?).filter(|percent| *percent <= 100.0)?), time()?),
        };
        (text.contains('>') == (metric == Metric::Throughput)).then_some(Budget { text, metric, limit, allows_equal })
    }

    pub fn is_on_latency(&self) -> bool {
        matches!(self.metric, Metric::Percentile(_) | Metric::Mean)
    }

    pub(crate) fn is_on_errors(&self) -> bool {
        matches!(self.metric, Metric::FailedShare | Metric::Failed)
    }

    /// What was measured: as `Ok` if it is within the budget. With no success, no budget on latency is met.
    pub fn check(&self, measurement: &Measurement) -> Result<String, String> {
        let latency = match self.metric {
            Metric::Percentile(percent) => measurement.total().latency.percentile(percent),
            _ => measurement.total().latency.mean(),
        };
        let (value, show): (f64, fn(f64) -> String) = match self.metric {
            Metric::FailedShare => (measurement.failed_share(), figure::percent),
            Metric::Failed => (measurement.failed() as f64, figure::number),
            Metric::Throughput => (measurement.per_second(), |rate| format!("{}/s", figure::number(rate))),
            Metric::Percentile(_) | Metric::Mean => {
                (latency.ok_or("no request succeeded")?.as_secs_f64(), |seconds| figure::time(duration(seconds)))
            }
        };
        let is_within = if self.metric == Metric::Throughput { value > self.limit } else { value < self.limit };
        if is_within || (self.allows_equal && value == self.limit) { Ok(show(value)) } else { Err(show(value)) }
    }
}

impl TryFrom<String> for Budget {
    type Error = String;

    fn try_from(text: String) -> Result<Budget, String> {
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
