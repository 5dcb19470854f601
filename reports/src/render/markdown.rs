//! Markdown, for a job summary or a comment. Foreign text stands only in code spans and code blocks, where it cannot
//! become markup, a link or a mention.

use super::TOOL;
use super::bench::{self, Section};
use crate::digest::Cause;
use crate::text::{counted, visible, visible_lines};
use crate::{Report, StaleEntry};

/// GitHub drops a job summary of more than 1 MiB.
const MAX_BYTES: usize = 900 << 10;

pub fn render(report: &Report) -> String {
    let causes = report.causes();
    let mut parts = vec![format!("## {TOOL}: {}", report.verdict), format!("**{}**", report.totals(&causes))];
    parts.extend(report.incomplete.iter().map(|why| format!("The run is incomplete:\n\n{}", block(why))));
    if !report.never_started() {
        parts.push(list(report.subjects.iter().map(|subject| span(&subject.to_string()))));
        parts.push(match &report.bench {
            Some(benchmark) => {
                let section = |section: &Section| format!("### {}\n\n{}", span(&section.title), block(&section.text()));
                bench::sections(benchmark).iter().map(section).collect::<Vec<_>>().join("\n\n")
            }
            None => table(report),
        });
        parts.extend(causes.iter().map(finding));
        parts.extend(report.stale.iter().map(|stale| {
            let text = format!("{}: {}\nhelp: {}", stale.location, stale.headline(), StaleEntry::HELP);
            format!("### error: {}\n\n{}", span(StaleEntry::ID), block(&text))
        }));
        parts.extend(folded("Remarks", report.remarks.iter().map(|remark| span(remark))));
        let skips = report.skips().into_iter().map(|(reason, count)| format!("{count}: {}", span(reason)));
        parts.extend(folded("Skipped scenarios", skips));
    }
    parts.retain(|part| !part.is_empty());
    let mut size = 0;
    if let Some(first) = parts.iter().map(String::len).position(|length| {
        size += length + 2;
        size > MAX_BYTES
    }) {
        let cut = parts.drain(first..).count();
        parts
            .push(format!("Left out for size: {}. The JSON and HTML reports are whole.", counted(cut, "more section")));
    }
    parts.join("\n\n") + "\n"
}

fn table(report: &Report) -> String {
    let rows = report.tallies().into_iter().map(|(setting, tally)| {
        let scenarios =
            format!("{} | {} | {}", tally.scenarios_passed, tally.scenarios_failed, tally.scenarios_skipped);
        let requirements = format!("{} | {} | {}", tally.passed, tally.failed, tally.not_observed);
        format!("\n| {} | {scenarios} | {requirements} |", span(&setting.to_string()).replace('|', "¦"))
    });
    "| | Scenarios passed | failed | skipped | Requirements passed | failed | not observed |\n|---|--:|--:|--:|--:|--:|--:|"
        .to_owned()
        + &rows.collect::<String>()
}

fn finding(cause: &Cause) -> String {
    let finding = &cause.finding;
    let link = finding.link().map(|link| format!(" ([specification]({link}))")).unwrap_or_default();
    let reason = finding.known.iter().flat_map(|known| &known.reason).map(|reason| format!("\n  reason: {reason}"));
    let text = cause.to_string() + &reason.collect::<String>();
    format!("### {}: {}{link}\n\n{}", finding.label(), span(&finding.requirement), block(&text))
}

fn folded(title: &str, items: impl Iterator<Item = String>) -> Option<String> {
    let items = list(items);
    (!items.is_empty()).then(|| format!("<details><summary>{title}</summary>\n\n{items}\n\n</details>"))
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}

/// More backticks in a row than `text` has.
fn fence(text: &str, at_least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(at_least.max(longest + 1))
}

fn span(text: &str) -> String {
    let (fence, pad) = (fence(text, 1), if text.contains('`') || text.is_empty() { " " } else { "" });
    format!("{fence}{pad}{}{pad}{fence}", visible(text))
}

fn block(text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}text\n{}\n{fence}", visible_lines(text))
}
