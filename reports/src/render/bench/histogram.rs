//! Latencies sorted into buckets, for the terminal's bars and for the page's plot.

use std::time::Duration;

use super::Table;
use crate::bench::{Latencies, Measurement, figure};

const TABLE_ROWS: usize = 12;
const LONGEST_BAR: f64 = 40.0;
/// Each bucket ends at least about 1% later than the one before it.
const MIN_LOG_WIDTH: f64 = 0.01;

pub struct Bucket {
    pub up_to: Duration,
    pub count: u64,
}

/// Sorts `latency` into at most `max_buckets` buckets of equal width on a logarithmic scale.
pub fn buckets(latency: &Latencies, max_buckets: usize) -> Vec<Bucket> {
    let (Some(min), Some(max)) = (latency.min(), latency.max()) else { return Vec::new() };
    let log = |time: Duration| (time.as_nanos().max(1) as f64).ln();
    let log_width = ((log(max) - log(min)) / max_buckets as f64).max(MIN_LOG_WIDTH);
    let mut buckets = Vec::new();
    for number in 1..=max_buckets {
        let nanoseconds = (log(min) + log_width * number as f64).exp();
        buckets.push(Bucket { up_to: Duration::from_nanos(nanoseconds as u64), count: 0 });
    }
    for (time, count) in latency.samples() {
        let index = ((log(time) - log(min)) / log_width) as usize;
        buckets[index.min(max_buckets - 1)].count += count;
    }
    while buckets.last().is_some_and(|bucket| bucket.count == 0) {
        buckets.pop();
    }
    buckets
}

/// Returns the latencies as a table with a bar in each row, or `None` if no request succeeded.
pub fn table(measurement: &Measurement) -> Option<Table> {
    let buckets = buckets(&measurement.total().latency, TABLE_ROWS);
    let highest_count = buckets.iter().map(|bucket| bucket.count).max()? as f64;
    let mut table = Table::ending_in_words(&["  up to", "ok", ""]);
    for Bucket { up_to, count } in buckets {
        let bar = "■".repeat((count as f64 / highest_count * LONGEST_BAR).ceil() as usize);
        table.rows.push(vec![format!("{:>7}", figure::time(up_to)), count.to_string(), bar]);
    }
    Some(table)
}
