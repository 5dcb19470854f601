//! A benchmark as sections of plain text and tables, which the terminal, Markdown and HTML each lay out in their way.

mod axis;
pub mod histogram;
pub mod plot;

use super::table::Table;
use crate::bench::{Benchmark, Budget, Comparison, Latencies, Measurement, Operation, PERCENTILES, figure};
use crate::text::visible_lines;

#[derive(Default)]
pub struct Section<'a> {
    pub title: String,
    pub lines: Vec<String>,
    pub tables: Vec<Table>,
    pub notes: &'a [String],
    /// The measurement to draw a histogram or plots of.
    pub measurement: Option<&'a Measurement>,
    /// The budgets that the measurement is held to.
    pub budgets: &'a [Budget],
}

impl Section<'_> {
    /// Returns everything but the title, as text without styles.
    pub fn body_as_text(&self) -> String {
        let mut paragraphs = vec![self.lines.join("\n")];
        paragraphs.extend(self.tables.iter().map(|table| table.lines().join("\n")));
        paragraphs.extend_from_slice(self.notes);
        paragraphs.retain(|paragraph| !paragraph.is_empty());
        visible_lines(&paragraphs.join("\n\n"))
    }
}

pub fn sections(bench: &Benchmark) -> Vec<Section<'_>> {
    let mut sections = Vec::new();
    if !bench.sweep.is_empty() {
        sections.push(sweep_section(bench));
    }
    sections.extend(bench.measurements.iter().map(|measurement| measurement_section(measurement, &bench.budgets)));
    sections.extend(bench.comparisons.iter().map(comparison_section));
    sections
}

fn measurement_section<'a>(measurement: &'a Measurement, budgets: &'a [Budget]) -> Section<'a> {
    let budgets = if measurement.is_reference { &[] } else { budgets };
    let role = if measurement.is_reference { "reference" } else { "server" };
    let title = match &measurement.identity {
        Some(identity) => format!("{role} {identity} · {}", measurement.target),
        None => format!("{role} {}", measurement.target),
    };
    let mut lines = vec![
        format!("{} · {} · {}", measurement.revision, measurement.transport, measurement.load),
        format!("{} successes a second, over {:.2} s", figure::number(measurement.per_second()), measurement.seconds),
    ];
    lines.extend(describe_usage(measurement));
    let mut tables = vec![latency_table(measurement), failure_table(measurement), budget_table(measurement, budgets)];
    tables.retain(|table| !table.rows.is_empty());
    Section { title, lines, tables, notes: &measurement.notes, measurement: Some(measurement), budgets }
}

/// Says how much CPU and memory the server used, if that was sampled.
fn describe_usage(measurement: &Measurement) -> Option<String> {
    let last = measurement.usage.last()?;
    let peak_bytes = measurement.usage.iter().map(|usage| usage.memory_bytes).max()?;
    let requests = measurement.ok() as f64 + measurement.failed() as f64;
    Some(format!(
        "the server used {} of a core ({} for each request) and at most {}",
        figure::percent(last.cpu_seconds / last.seconds),
        figure::seconds(last.cpu_seconds / requests.max(1.0)),
        figure::mebibytes(peak_bytes as f64)
    ))
}

fn latency_table(measurement: &Measurement) -> Table {
    let mut head = vec![String::new(), "ok".to_owned(), "failed".to_owned()];
    head.extend(PERCENTILES.map(|percent| format!("p{percent}")));
    head.push("max".to_owned());

    let mut rows: Vec<_> = measurement.operations.iter().flat_map(operation_rows).collect();
    if measurement.operations.len() > 1 {
        rows.push(latency_row("all requests", &measurement.total().latency, Some(measurement.failed())));
    }
    rows.extend(measurement.sequences.iter().flat_map(operation_rows));
    if !measurement.lag.is_empty() {
        rows.push(latency_row("generator's lag", &measurement.lag, None));
    }
    Table { head, rows, ends_in_words: false }
}

fn operation_rows(operation: &Operation) -> Vec<Vec<String>> {
    let mut rows = vec![latency_row(&operation.name, &operation.latency, Some(operation.failed()))];
    if !operation.first_byte.is_empty() {
        rows.push(latency_row("  first byte", &operation.first_byte, None));
    }
    if !operation.first_progress.is_empty() {
        rows.push(latency_row("  first progress", &operation.first_progress, None));
    }
    rows
}

fn latency_row(name: &str, latency: &Latencies, failed: Option<u64>) -> Vec<String> {
    let failed = failed.map(|count| count.to_string()).unwrap_or_default();
    let mut row = vec![name.to_owned(), latency.count().to_string(), failed];
    row.extend(PERCENTILES.map(|percent| figure::optional_time(latency.percentile(percent))));
    row.push(figure::optional_time(latency.max()));
    row
}

fn failure_table(measurement: &Measurement) -> Table {
    let mut table = Table::ending_in_words(&["failures", "kind", "count", "first"]);
    for Operation { name, failures, .. } in &measurement.operations {
        for (kind, failures) in failures {
            table.rows.push(vec![name.clone(), kind.to_string(), failures.count.to_string(), failures.first.clone()]);
        }
    }
    table
}

fn budget_table(measurement: &Measurement, budgets: &[Budget]) -> Table {
    let mut table = Table::ending_in_words(&["budget", "measured", ""]);
    for budget in budgets {
        let check = budget.check(measurement);
        let verdict = if check.is_met { "met" } else { "not met" };
        table.rows.push(vec![budget.to_string(), check.measured, verdict.to_owned()]);
    }
    table
}

fn comparison_section(comparison: &Comparison) -> Section<'_> {
    let mut table = Table::ending_in_words(&["", "reference", "this", "change", "95% interval", ""]);
    for change in &comparison.changes {
        let text = change.text();
        let verdict = change.verdict.to_string();
        table.rows.push(vec![change.metric.clone(), text.before, text.after, text.change, text.interval, verdict]);
    }
    let tolerance = figure::percent(comparison.tolerance);
    Section {
        title: format!("compared with {}", comparison.reference),
        lines: vec![
            "each figure is the geometric mean over the batches of a run, so it differs from that of the whole run"
                .into(),
            format!("a change counts if all of its interval is past {tolerance}"),
        ],
        tables: if table.rows.is_empty() { Vec::new() } else { vec![table] },
        ..Section::default()
    }
}

fn sweep_section(bench: &Benchmark) -> Section<'_> {
    let mut table = Table::ending_in_words(&["rate", "successes", "p50", "p99", ""]);
    for step in &bench.sweep {
        table.rows.push(vec![
            figure::rate(step.rate),
            figure::rate(step.per_second),
            figure::optional_time(step.latency.percentile(50.0)),
            figure::optional_time(step.latency.percentile(99.0)),
            step.broke.clone().unwrap_or_else(|| "held".to_owned()),
        ]);
    }
    let title = match bench.highest_rate() {
        Some(rate) => format!("the highest rate that held is {}", figure::rate(rate)),
        None => "no rate held".to_owned(),
    };
    Section { title, tables: vec![table], ..Section::default() }
}
