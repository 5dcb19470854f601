//! A benchmark as sections of plain text and tables, which the terminal, Markdown and HTML each lay out.

pub mod plot;

use std::time::Duration;

use unicode_width::UnicodeWidthStr;

use crate::bench::figure::{self, optional_time};
use crate::bench::{Benchmark, Comparison, Latencies, Measurement, Operation, PERCENTILES};
use crate::text::{visible, visible_lines};

const HISTOGRAM_ROWS: usize = 12;
const BAR_CELLS: f64 = 40.0;

#[derive(Default)]
pub struct Section<'a> {
    pub title: String,
    pub lines: Vec<String>,
    pub tables: Vec<Table>,
    pub notes: &'a [String],
    /// What to draw.
    pub measurement: Option<&'a Measurement>,
}

pub struct Table {
    pub head: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// The last column holds words, not numbers.
    pub ends_in_words: bool,
}

impl Table {
    fn new(head: &[&str], rows: impl Iterator<Item = Vec<String>>, ends_in_words: bool) -> Option<Table> {
        let (head, rows): (_, Vec<_>) = (head.iter().map(|name| (*name).to_owned()).collect(), rows.collect());
        (!rows.is_empty()).then_some(Table { head, rows, ends_in_words })
    }

    /// The head and each row, in columns.
    pub fn lines(&self) -> Vec<String> {
        let all = std::iter::once(&self.head).chain(&self.rows);
        let rows: Vec<Vec<_>> = all.map(|row| row.iter().map(|cell| visible(cell)).collect()).collect();
        let widest = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or_default();
        let widths: Vec<usize> = (0..self.head.len()).map(widest).collect();
        let line = |row: &Vec<std::borrow::Cow<str>>| {
            let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, width))| {
                let pad = " ".repeat(width - cell.width());
                let is_words = column == 0 || (self.ends_in_words && column + 1 == widths.len());
                if is_words { format!("{cell}{pad}") } else { format!("{pad}{cell}") }
            });
            cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
        };
        rows.iter().map(line).collect()
    }
}

impl Section<'_> {
    /// All but the title, with no styles.
    pub fn text(&self) -> String {
        let tables = self.tables.iter().map(|table| table.lines().join("\n"));
        let parts = [self.lines.join("\n")].into_iter().chain(tables).chain(self.notes.iter().cloned());
        visible_lines(&parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n"))
    }
}

pub fn sections(bench: &Benchmark) -> Vec<Section<'_>> {
    let measurements = bench.measurements.iter().map(|one| measurement(one, bench));
    sweep(bench).into_iter().chain(measurements).chain(bench.comparisons.iter().map(comparison)).collect()
}

fn measurement<'a>(one: &'a Measurement, bench: &Benchmark) -> Section<'a> {
    let names: Vec<&str> = one.identity.iter().chain([&one.target]).map(String::as_str).collect();
    let role = if one.is_reference { "reference" } else { "server" };
    let mut lines = vec![
        format!("{} · {} · {}", one.revision, one.transport, one.load),
        format!("{} successes a second, over {:.2} s", figure::number(one.per_second()), one.seconds),
    ];
    if let Some(last) = one.usage.last() {
        let peak = one.usage.iter().map(|usage| usage.memory_bytes).max().unwrap_or_default();
        let each = last.cpu_seconds / (one.ok() as f64 + one.failed() as f64).max(1.0);
        lines.push(format!(
            "the server used {} of a core ({} for each request) and at most {}",
            figure::percent(last.cpu_seconds / last.seconds),
            figure::time(crate::bench::duration(each)),
            figure::mebibytes(peak as f64)
        ));
    }
    let failures = one.operations.iter().flat_map(|operation| {
        let failures = operation.failures.iter();
        failures.map(|(kind, them)| {
            vec![operation.name.clone(), kind.to_string(), them.count.to_string(), them.first.clone()]
        })
    });
    let budgets = bench.budgets.iter().filter(|_| !one.is_reference).map(|budget| match budget.check(one) {
        Ok(measured) => vec![budget.to_string(), measured, "met".to_owned()],
        Err(measured) => vec![budget.to_string(), measured, "not met".to_owned()],
    });
    let tables = [
        latencies(one),
        Table::new(&["failures", "kind", "count", "first"], failures, true),
        Table::new(&["budget", "measured", ""], budgets, true),
    ];
    let (title, tables) = (format!("{role} {}", names.join(" · ")), tables.into_iter().flatten().collect());
    Section { title, lines, tables, notes: &one.notes, measurement: Some(one) }
}

fn latencies(one: &Measurement) -> Option<Table> {
    let row = |name: &str, latency: &Latencies, failed: Option<u64>| {
        let counts =
            [name.to_owned(), latency.count().to_string(), failed.map(|it| it.to_string()).unwrap_or_default()];
        let times = PERCENTILES.iter().map(|percent| latency.percentile(*percent)).chain([latency.max()]);
        counts.into_iter().chain(times.map(optional_time)).collect::<Vec<_>>()
    };
    let part = |(name, latency): (&str, &Latencies)| (!latency.is_empty()).then(|| row(name, latency, None));
    let rows = |operation: &Operation| {
        let parts = [("  first byte", &operation.first_byte), ("  first progress", &operation.first_progress)];
        let whole = row(&operation.name, &operation.latency, Some(operation.failed()));
        std::iter::once(whole).chain(parts.into_iter().filter_map(part)).collect::<Vec<_>>()
    };
    let total = (one.operations.len() > 1).then(|| row("all requests", &one.total().latency, Some(one.failed())));
    let rows = (one.operations.iter().flat_map(rows).chain(total))
        .chain(one.sequences.iter().flat_map(rows))
        .chain(part(("generator's lag", &one.lag)));
    let percentiles = PERCENTILES.map(|percent| format!("p{percent}"));
    let head = ["", "ok", "failed"].into_iter().chain(percentiles.iter().map(String::as_str)).chain(["max"]);
    Table::new(&head.collect::<Vec<_>>(), rows, false)
}

fn comparison(comparison: &Comparison) -> Section<'_> {
    let rows = comparison.changes.iter().map(|change| {
        [change.metric.clone()].into_iter().chain(change.cells()).chain([change.verdict.to_string()]).collect()
    });
    Section {
        title: format!("compared with {}", comparison.reference),
        lines: vec![format!(
            "a change counts if all of its interval is past {}",
            figure::percent(comparison.tolerance)
        )],
        tables: Table::new(&["", "reference", "this", "change", "95% interval", ""], rows, true).into_iter().collect(),
        ..Section::default()
    }
}

fn sweep(bench: &Benchmark) -> Option<Section<'_>> {
    let rows = bench.sweep.iter().map(|step| {
        let rates = [step.rate, step.per_second].map(|rate| format!("{}/s", figure::number(rate)));
        let times = [50.0, 99.0].map(|percent| optional_time(step.latency.percentile(percent)));
        rates.into_iter().chain(times).chain([step.broke.clone().unwrap_or_else(|| "held".to_owned())]).collect()
    });
    let table = Table::new(&["rate", "successes", "p50", "p99", ""], rows, true)?;
    let title = match bench.highest_rate() {
        Some(rate) => format!("the highest rate that held is {}/s", figure::number(rate)),
        None => "no rate held".to_owned(),
    };
    Some(Section { title, tables: vec![table], ..Section::default() })
}

/// The successes in buckets that grow by one factor, each with its upper end.
fn buckets(latency: &Latencies, count: usize) -> Vec<(Duration, u64)> {
    let (Some(min), Some(max)) = (latency.min(), latency.max()) else { return Vec::new() };
    let [low, high] = [min, max].map(|time| (time.as_nanos().max(1) as f64).ln());
    let step = ((high - low) / count as f64).max(0.01);
    let end = |index: usize| Duration::from_nanos((low + step * (index + 1) as f64).exp() as u64);
    let mut buckets: Vec<_> = (0..count).map(|index| (end(index), 0)).collect();
    for (time, samples) in latency.samples() {
        buckets[((((time.as_nanos() as f64).ln() - low) / step) as usize).min(count - 1)].1 += samples;
    }
    while buckets.pop_if(|(_, samples)| *samples == 0).is_some() {}
    buckets
}

/// The successes as bars of text.
pub fn histogram(measurement: &Measurement) -> Option<Table> {
    let buckets = buckets(&measurement.total().latency, HISTOGRAM_ROWS);
    let most = buckets.iter().map(|(_, count)| *count).max()? as f64;
    let rows = buckets.into_iter().map(|(end, count)| {
        let bar = "■".repeat((count as f64 / most * BAR_CELLS).ceil() as usize);
        vec![format!("{:>7}", figure::time(end)), count.to_string(), bar]
    });
    Table::new(&["  up to", "ok", ""], rows, true)
}
