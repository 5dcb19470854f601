//! Formatting a benchmark's numbers for people.

use std::time::Duration;

/// A longer time in a saved file is taken to be this long, so that sums of times cannot overflow.
const MAX_SECONDS: f64 = 1e10;
pub(crate) const BYTES_PER_MEBIBYTE: f64 = 1024.0 * 1024.0;

/// Shows up to two decimals, and none that go beyond three significant digits: `0.25`, `12.3`, `12345`.
pub fn number(value: f64) -> String {
    // The limits are the values that round up to 100 and to 10.
    let decimals = if value.abs() < 9.995 {
        2
    } else if value.abs() < 99.95 {
        1
    } else {
        return format!("{value:.0}");
    };
    format!("{value:.decimals$}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// Shows a time in seconds, milliseconds or microseconds, whichever is the largest that gives 1 or more.
pub fn time(time: Duration) -> String {
    let seconds = time.as_secs_f64();
    let rounds_to_one_or_more = |unit: f64| seconds >= unit * 0.9995;
    if rounds_to_one_or_more(1.0) {
        format!("{} s", number(seconds))
    } else if rounds_to_one_or_more(1e-3) {
        format!("{} ms", number(seconds / 1e-3))
    } else {
        format!("{} µs", number(seconds / 1e-6))
    }
}

/// Like [`time`], with `-` for none.
pub fn optional_time(value: Option<Duration>) -> String {
    value.map_or_else(|| "-".to_owned(), time)
}

/// Like [`time`], for a number of seconds.
pub(crate) fn seconds(seconds: f64) -> String {
    time(clamped_duration(seconds))
}

/// Converts seconds from a saved file, which may be negative or huge.
pub(super) fn clamped_duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds.min(MAX_SECONDS)).unwrap_or_default()
}

pub(crate) fn rate(per_second: f64) -> String {
    format!("{}/s", number(per_second))
}

/// Shows a share from 0 to 1 as a percentage. One that is not zero is never shown as zero.
pub fn percent(share: f64) -> String {
    if share > 0.0 && share < 1e-4 { "<0.01%".to_owned() } else { format!("{}%", number(share * 100.0)) }
}

pub fn mebibytes(bytes: f64) -> String {
    format!("{} MiB", number(bytes / BYTES_PER_MEBIBYTE))
}
