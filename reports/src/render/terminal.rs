//! The report for a terminal. The other formats quote findings as they are laid out here, without the styles.

use std::fmt;

use anstyle::{AnsiColor, Style};
use mcp_proctor_scenarios::Role;
use mcp_proctor_scenarios::json::clip;
use similar::ChangeTag;
use unicode_width::UnicodeWidthStr;

use super::summary::{Counts, FindingGroup, Tally};
use super::{bench, diff};
use crate::lookup::Setting;
use crate::model::{Difference, Finding, Location, Report, Severity, StaleEntry, Subject, Verdict};
use crate::text::{counted, visible, visible_parts};

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();

/// The most carets under a line, so that the message after them stays in view.
const MAX_CARETS: usize = 32;
/// How much of a long source line is shown before the marked part, of that part, and after it.
const MAX_SOURCE_CHARS: usize = 80;
const MAX_LINE_CHARS: usize = 240;
const MAX_CHARS_BEFORE_MARK: usize = 48;
const MAX_OTHER_MESSAGES: usize = 5;
const MAX_SKIP_REASONS: usize = 10;

pub fn render(report: &Report) -> String {
    let mut out = Printer::default();
    let groups = report.finding_groups();
    for why in &report.incomplete {
        out.text(&format!("{}: ", paint(RED.bold(), "incomplete")), 2, why);
        out.blank_line();
    }
    if !report.never_started() {
        for group in &groups {
            match &group.finding.known {
                Some(known) => out.known_finding(group, known.reason.as_deref()),
                None => out.finding(group),
            }
            out.blank_line();
        }
        for stale in &report.stale {
            out.stale_entry(stale);
        }
        out.remarks_and_skips(report);
        out.subjects_and_tallies(report);
        if let Some(benchmark) = &report.bench {
            for section in bench::sections(benchmark) {
                out.bench_section(&section);
            }
        }
    }
    let style = match report.verdict {
        Verdict::Pass => GREEN,
        Verdict::Fail => RED,
        Verdict::Incomplete => YELLOW,
    };
    let verdict = paint(style.bold(), &report.verdict.to_string().to_uppercase());
    out.line(format_args!("{verdict} {} {DIM}({:.2} s){DIM:#}", report.totals(&groups), report.seconds));
    out.text
}

/// Shows a finding in full, as the terminal does but without styles.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        FindingGroup::of(self).fmt(f)
    }
}

impl fmt::Display for FindingGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = Printer::default();
        out.finding(self);
        anstream::adapter::strip_str(out.text.trim_end()).fmt(f)
    }
}

/// Builds styled text. Any text from a report must go through [`visible`], as [`Printer::text`] and [`paint`] do.
#[derive(Default)]
struct Printer {
    text: String,
}

impl Printer {
    fn line(&mut self, line: impl fmt::Display) {
        self.text += &format!("{line}\n");
    }

    fn blank_line(&mut self) {
        self.text.push('\n');
    }

    /// Writes `prefix` and `text`. Further lines of `text` start with a bar, so that none looks like one of ours.
    fn text(&mut self, prefix: &str, indent: usize, text: &str) {
        let mut lines = text.trim_end().lines();
        self.line(format_args!("{prefix}{}", visible(lines.next().unwrap_or_default())));
        for line in lines {
            self.line(format_args!("{:indent$}{DIM}│{DIM:#} {}", "", visible(line)));
        }
    }

    fn labelled(&mut self, label: &str, text: &str) {
        self.text(&format!("  {BOLD}{label}:{BOLD:#} "), 4, text);
    }

    /// Writes a line such as `error[id]: headline`.
    fn title(&mut self, style: Style, label: &str, id: &str, headline: &str) {
        self.line(format_args!("{}: {}", paint(style.bold(), &format!("{label}[{id}]")), paint(BOLD, headline)));
    }

    fn title_and_context(&mut self, group: &FindingGroup) {
        let finding = &group.finding;
        self.title(style_of(finding), &finding.label(), &finding.requirement, &finding.headline);
        self.line(format_args!("  {}", paint(DIM, &group.context())));
    }

    fn known_finding(&mut self, group: &FindingGroup, reason: Option<&str>) {
        self.title_and_context(group);
        if let Some(reason) = reason {
            self.labelled("reason", reason);
        }
    }

    fn finding(&mut self, group: &FindingGroup) {
        let finding = &group.finding;
        self.title_and_context(group);
        self.evidence(finding);
        if let Some(location) = &finding.location {
            self.source_line(location, style_of(finding), &finding.message);
        } else if finding.evidence.iter().all(|line| line.mark.is_none()) {
            self.labelled("seen", &finding.message);
        }
        if let Some(difference) = &finding.difference {
            self.difference(difference);
        }
        for message in finding.also.iter().take(MAX_OTHER_MESSAGES) {
            self.labelled("also", message);
        }
        if finding.also.len() > MAX_OTHER_MESSAGES {
            self.labelled("also", "more, which --json lists");
        }
        for (label, text) in [("help", &finding.help), ("spec", &finding.spec), ("again", &finding.again)] {
            if let Some(text) = text {
                self.labelled(label, text);
            }
        }
    }

    /// Writes the lines of evidence, short enough that the carets stay under what they mark.
    fn evidence(&mut self, finding: &Finding) {
        for line in &finding.evidence {
            let arrow = if line.sender == Role::Client { '→' } else { '←' };
            let [before, marked, after] = visible_parts(line.split());
            if line.mark.is_none() {
                self.line(format_args!("  {DIM}{arrow}{DIM:#} {}", clip(&before, MAX_LINE_CHARS)));
                continue;
            }
            let before = clip_start(&before, MAX_CHARS_BEFORE_MARK);
            let shown = clip(&format!("{before}{marked}{after}"), MAX_LINE_CHARS);
            self.line(format_args!("  {DIM}{arrow}{DIM:#} {shown}"));
            // Where there is a place in a file, the message stands there.
            let message = if finding.location.is_some() { "" } else { &finding.message };
            self.carets(&" ".repeat(4 + before.width()), &marked, style_of(finding), message);
        }
    }

    /// Writes `prefix`, a caret under each character of `marked` on the line above, and `message`.
    fn carets(&mut self, prefix: &str, marked: &str, style: Style, message: &str) {
        let carets = "^".repeat(visible(marked).width().clamp(1, MAX_CARETS));
        let gap = if message.is_empty() { "" } else { " " };
        self.text(&format!("{prefix}{}{gap}", paint(style.bold(), &carets)), 4, message);
    }

    /// Shows a place in a file as a compiler would.
    fn source_line(&mut self, location: &Location, style: Style, message: &str) {
        self.line(format_args!("  {CYAN}-->{CYAN:#} {}", visible(&location.to_string())));
        if location.text.is_empty() {
            self.labelled("seen", message);
            return;
        }
        let [before, marked, after] = location.split();
        let before = clip_start(before, MAX_SOURCE_CHARS);
        let shown = format!("{before}{}{}", clip(marked, MAX_SOURCE_CHARS), clip(after, MAX_SOURCE_CHARS));
        let number = location.line.to_string();
        self.line(format_args!("  {CYAN}{number} |{CYAN:#} {}", visible(&shown)));
        let gutter = " ".repeat(number.len());
        let indent = " ".repeat(visible(&before).width());
        self.carets(&format!("  {CYAN}{gutter} |{CYAN:#} {indent}"), marked, style, message);
    }

    fn difference(&mut self, difference: &Difference) {
        let path = visible(if difference.path.is_empty() { "the top" } else { &difference.path });
        self.line(format_args!("  {BOLD}at{BOLD:#} {path} ({RED}- expected{RED:#}, {GREEN}+ found{GREEN:#})"));
        for line in diff::lines(difference) {
            let style = match line.tag {
                ChangeTag::Delete => RED,
                ChangeTag::Insert => GREEN,
                ChangeTag::Equal => DIM,
            };
            self.line(format_args!("  {DIM}│{DIM:#} {}", paint(style, &line.text)));
        }
    }

    fn stale_entry(&mut self, stale: &StaleEntry) {
        self.title(RED, "error", StaleEntry::ID, &stale.headline());
        self.source_line(&stale.location, RED, "");
        self.labelled("help", StaleEntry::HELP);
        self.blank_line();
    }

    fn remarks_and_skips(&mut self, report: &Report) {
        let skipped = report.skipped();
        if skipped.is_empty() && report.remarks.is_empty() {
            return;
        }
        for remark in &report.remarks {
            self.text(&format!("{CYAN}remark:{CYAN:#} "), 2, remark);
        }
        let (shown, rest) = skipped.split_at(skipped.len().min(MAX_SKIP_REASONS));
        for skipped in shown {
            self.text(&format!("{DIM}skipped {}:{DIM:#} ", skipped.count), 2, skipped.reason);
        }
        if !rest.is_empty() {
            let count: usize = rest.iter().map(|skipped| skipped.count).sum();
            let reasons = counted(rest.len(), "other reason");
            self.line(format_args!("{DIM}skipped {count}:{DIM:#} for {reasons}, which --json lists"));
        }
        self.blank_line();
    }

    /// Writes each subject with its tallies below it, and then any tallies that belong to no subject.
    fn subjects_and_tallies(&mut self, report: &Report) {
        for subject in &report.subjects {
            self.line(paint(BOLD, &subject.to_string()));
            for (setting, tally) in report.tallies(Some(subject.role)) {
                if belongs_to(setting, subject) {
                    self.tally(&format!("{} · {}", setting.revision, setting.transport), &tally);
                }
            }
        }
        for (setting, tally) in report.tallies(None) {
            if !report.subjects.iter().any(|subject| belongs_to(setting, subject)) {
                self.tally(&setting.to_string(), &tally);
            }
        }
    }

    fn tally(&mut self, setting: &str, tally: &Tally) {
        let mut parts = Vec::new();
        parts.extend(describe_counts("scenarios", &tally.scenarios, "skipped"));
        parts.extend(describe_counts("requirements", &tally.requirements, "not observed"));
        self.line(format_args!("  {}  {}", visible(setting), parts.join("; ")));
    }

    fn bench_section(&mut self, section: &bench::Section<'_>) {
        self.line(paint(BOLD, &section.title));
        for line in &section.lines {
            self.text("  ", 2, line);
        }
        let histogram = section.measurement.and_then(bench::histogram::table);
        for table in section.tables.iter().chain(&histogram) {
            self.blank_line();
            for (index, line) in table.lines().iter().enumerate() {
                let style = if index == 0 { DIM } else { PLAIN };
                self.line(format_args!("  {}", paint(style, line)));
            }
        }
        self.blank_line();
        for note in section.notes {
            self.text(&format!("{YELLOW}note:{YELLOW:#} "), 2, note);
            self.blank_line();
        }
    }
}

fn belongs_to(setting: Setting<'_>, subject: &Subject) -> bool {
    setting.subject == subject.name.as_deref() && setting.transport == subject.transport
}

/// Returns text such as `scenarios: 3 passed, 1 skipped`, or `None` if every count is zero.
fn describe_counts(name: &str, counts: &Counts, untested: &str) -> Option<String> {
    let mut parts = Vec::new();
    for (count, word, style) in
        [(counts.passed, "passed", GREEN), (counts.failed, "failed", RED), (counts.untested, untested, DIM)]
    {
        if count > 0 {
            parts.push(paint(style, &format!("{count} {word}")));
        }
    }
    (!parts.is_empty()).then(|| format!("{name}: {}", parts.join(", ")))
}

fn style_of(finding: &Finding) -> Style {
    if finding.known.is_some() {
        return DIM;
    }
    match finding.severity {
        Severity::Error => RED,
        Severity::Warning => YELLOW,
        Severity::Note => CYAN,
    }
}

fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", visible(text))
}

/// Like [`clip`], but keeps the end of `text`.
fn clip_start(text: &str, max_chars: usize) -> String {
    let reversed: String = text.chars().rev().collect();
    clip(&reversed, max_chars).chars().rev().collect()
}
