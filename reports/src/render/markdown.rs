//! The report as Markdown, for a job summary or a comment.
//!
//! Text from a subject is put only in code spans and code blocks, where it cannot become markup, a link or a mention.

use super::coverage::{Outcome, Tally};
use super::lists::{Item, List};
use super::summary::{BASELINE_OFFER, FindingGroup};
use super::table::Table;
use super::{TOOL, bench};
use crate::model::{Report, StaleEntry};
use crate::text::{counted, visible, visible_lines};

/// GitHub drops a job summary of more than 1 MiB.
const MAX_BYTES: usize = 900 << 10;
const SEPARATOR: &str = "\n\n";
const TABLE_HEAD: &str = "\
| | Scenarios passed | failed | warned | known | skipped | Requirements passed | failed | warned | known | not observed |
|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|";

pub fn render(report: &Report) -> String {
    let groups = report.finding_groups();
    let mut sections = vec![format!("## {TOOL}: {}", report.verdict), format!("**{}**", report.totals(&groups))];
    sections.extend(report.tools_called());
    sections.extend(report.selection().map(|flags| format!("This is a partial run: {}", code_span(&flags))));
    let verdicts = report.subject_verdicts(&groups);
    let lines =
        verdicts.iter().map(|it| format!("{}: **{}**, {}", code_span(&it.subject.to_string()), it.verdict, it.totals));
    sections.push(bullet_list(lines));
    for why in &report.incomplete {
        sections.push(format!("The run is incomplete:\n\n{}", code_block(why)));
    }
    sections.extend(report.lists().iter().map(list_section));
    if !report.never_started() {
        if verdicts.is_empty() {
            sections.push(bullet_list(report.subjects.iter().map(|subject| code_span(&subject.to_string()))));
        }
        sections.push(match &report.bench {
            Some(benchmark) => bench::sections(benchmark).iter().map(bench_section).collect::<Vec<_>>().join(SEPARATOR),
            None if report.is_of_fuzz() || report.tallies().is_empty() => String::new(),
            None => tally_table(report),
        });
        sections.extend(groups.iter().map(finding_section));
        sections.extend(report.stale.iter().map(stale_section));
        let offer = |command: &String| format!("Baseline, {BASELINE_OFFER}:\n\n{}", code_block(command));
        sections.extend(report.baseline_command.as_ref().map(offer));
        sections.extend(report.tool_table().as_ref().map(tool_section));
        let uncalled = report.uncalled_tools().into_iter().map(|it| code_span(&it.to_string()));
        sections.extend(collapsed_list("Tools that were not called", uncalled));
        sections.extend(collapsed_list("Remarks", report.remarks.iter().map(|remark| code_span(remark))));
        let skipped = report.skipped().into_iter().map(|it| code_span(&it.to_string()));
        sections.extend(collapsed_list("Skipped scenarios", skipped));
    }
    sections.retain(|section| !section.is_empty());
    join_within_limit(&sections)
}

/// Joins as many sections as fit in [`MAX_BYTES`], and says how many did not.
fn join_within_limit(sections: &[String]) -> String {
    let mut text = String::new();
    for (index, section) in sections.iter().enumerate() {
        if index > 0 {
            text += SEPARATOR;
        }
        if text.len() + section.len() > MAX_BYTES {
            let left_out = counted(sections.len() - index, "more section");
            text += &format!("Left out for size: {left_out}. The JSON and HTML reports have everything.");
            break;
        }
        text += section;
    }
    text + "\n"
}

fn tally_table(report: &Report) -> String {
    let mut table = TABLE_HEAD.to_owned();
    for (setting, Tally { scenarios, requirements }) in report.tallies() {
        table += &format!("\n| {} |", text_cell(&setting.to_string()));
        for counts in [scenarios, requirements] {
            table.extend(Outcome::ALL.map(|outcome| format!(" {} |", counts.of(outcome))));
        }
    }
    table
}

fn list_section(list: &List<'_>) -> String {
    let link = |item: &Item<'_>| item.link.map(|link| format!(" ([more]({link}))")).unwrap_or_default();
    format!("### {}\n\n{}", list.title, bullet_list(list.items.iter().map(|item| code_span(&item.text) + &link(item))))
}

fn tool_section(table: &Table) -> String {
    let mut text = format!("### Tools\n\n| {} |\n|---|--:|--:|--:|---|", table.head.join(" | "));
    for row in &table.rows {
        let [name, counts @ .., refusal] = row.as_slice() else { continue };
        let refusal = if refusal.is_empty() { String::new() } else { text_cell(refusal) };
        text += &format!("\n| {} | {} | {refusal} |", text_cell(name), counts.join(" | "));
    }
    text
}

/// A `|` ends a cell even inside a code span.
fn text_cell(text: &str) -> String {
    code_span(text).replace('|', "¦")
}

fn bench_section(section: &bench::Section<'_>) -> String {
    format!("### {}\n\n{}", code_span(&section.title), code_block(&section.body_as_text()))
}

fn finding_section(group: &FindingGroup) -> String {
    let finding = &group.finding;
    let link = finding.link().map(|link| format!(" ([specification]({link}))")).unwrap_or_default();
    let text = group.to_string();
    format!("### {}: {}{link}\n\n{}", finding.label(), code_span(&finding.requirement), code_block(&text))
}

fn stale_section(stale: &StaleEntry) -> String {
    let text = format!("{}: {}\nhelp: {}", stale.location, stale.headline(), StaleEntry::HELP);
    format!("### error: {}\n\n{}", code_span(StaleEntry::ID), code_block(&text))
}

/// Returns a list that opens on a click, or `None` if there are no items.
fn collapsed_list(title: &str, items: impl Iterator<Item = String>) -> Option<String> {
    let list = bullet_list(items);
    (!list.is_empty()).then(|| format!("<details><summary>{title}</summary>\n\n{list}\n\n</details>"))
}

fn bullet_list(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}

fn code_span(text: &str) -> String {
    let fence = fence_for(text, 1);
    let padding = if text.contains('`') || text.is_empty() { " " } else { "" };
    format!("{fence}{padding}{}{padding}{fence}", visible(text))
}

fn code_block(text: &str) -> String {
    let fence = fence_for(text, 3);
    format!("{fence}text\n{}\n{fence}", visible_lines(text))
}

/// Returns a row of backticks that is longer than any in `text`, so that `text` cannot close it.
fn fence_for(text: &str, min_length: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(min_length.max(longest + 1))
}
