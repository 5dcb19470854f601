//! Numbers as people read them.

use std::time::Duration;

/// Three significant digits, or all the digits of a large number.
pub fn number(value: f64) -> String {
    let decimals = [99.95, 9.995].iter().take_while(|limit| value.abs() < **limit).count();
    let text = format!("{value:.decimals$}");
    if decimals > 0 { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
}

pub fn time(time: Duration) -> String {
    let seconds = time.as_secs_f64();
    let units = [(1.0, "s"), (1e-3, "ms")];
    let (size, unit) = units.into_iter().find(|(size, _)| seconds >= size * 0.9995).unwrap_or((1e-6, "µs"));
    format!("{} {unit}", number(seconds / size))
}

pub fn optional_time(value: Option<Duration>) -> String {
    value.map_or_else(|| "-".to_owned(), time)
}

/// A share from 0 to 1. One that is not zero is never shown as zero.
pub fn percent(share: f64) -> String {
    if share > 0.0 && share < 1e-4 { "<0.01%".to_owned() } else { format!("{}%", number(share * 100.0)) }
}

pub fn mebibytes(bytes: f64) -> String {
    format!("{} MiB", number(bytes / f64::from(1 << 20)))
}
