//! The `delay` action: a fixed time, or a distribution from which the mock draws a time for each message.

use std::time::Duration;

use crate::yaml::{Diagnostic, Fields, Node, NodeKind};

/// The keys that describe a distribution, each with the share of delays that are shorter than its time.
const QUANTILES: [(&str, f64); 7] =
    [("min", 0.0), ("p50", 0.5), ("p90", 0.9), ("p95", 0.95), ("p99", 0.99), ("p999", 0.999), ("max", 1.0)];

#[derive(Clone, Debug)]
pub enum Delay {
    /// Rising shares from 0 to 1, each with its time. Times between them are interpolated. A fixed time is one point.
    Quantiles(Vec<(f64, Duration)>),
    Exponential {
        mean: Duration,
    },
}

impl Delay {
    pub(super) fn parse(node: &Node) -> Result<Delay, Diagnostic> {
        if !matches!(node.kind, NodeKind::Map(_)) {
            return Ok(Delay::Quantiles(vec![(0.0, node.duration()?)]));
        }
        let delay = Fields::read(node, |fields| {
            if let Some(mean) = fields.optional("mean", Node::duration)? {
                return Ok(Delay::Exponential { mean });
            }
            let mut points = Vec::new();
            for (key, share) in QUANTILES {
                if let Some(time) = fields.optional(key, Node::duration)? {
                    points.push((share, time));
                }
            }
            Ok(Delay::Quantiles(points))
        })?;
        if let Delay::Quantiles(points) = &delay
            && (points.is_empty() || !points.is_sorted_by_key(|(_, time)| *time))
        {
            return Err(node.expected("times that rise from `min` to `max`"));
        }
        Ok(delay)
    }

    /// Returns the time that this `share` of all delays stays under. A random share from 0 up to 1 draws a delay.
    pub fn quantile(&self, share: f64) -> Duration {
        match self {
            Delay::Exponential { mean } => {
                let multiple = (1.0 - share).ln().abs();
                Duration::try_from_secs_f64(mean.as_secs_f64() * multiple).unwrap_or(Duration::MAX)
            }
            Delay::Quantiles(points) => interpolate(points, share),
        }
    }
}

fn interpolate(points: &[(f64, Duration)], share: f64) -> Duration {
    match points.iter().position(|(point_share, _)| *point_share > share) {
        None => points.last().map_or(Duration::ZERO, |(_, time)| *time),
        Some(0) => points[0].1,
        Some(next) => {
            let (low_share, low_time) = points[next - 1];
            let (high_share, high_time) = points[next];
            low_time + (high_time - low_time).mul_f64((share - low_share) / (high_share - low_share))
        }
    }
}
