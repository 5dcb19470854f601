//! The report for a terminal. Other formats quote its findings, without the styles.

use std::fmt;

use anstyle::{AnsiColor, Style};
use mcp_proctor_scenarios::Role;
use mcp_proctor_scenarios::json::clip;
use unicode_width::UnicodeWidthStr;

use super::bench::{self, Section};
use crate::digest::{Cause, Setting, Tally};
use crate::text::{counted, visible};
use crate::{Difference, Finding, Location, Report, Severity, StaleEntry, Verdict};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();

/// The widest caret, so that the message beside it stays in view.
const MAX_CARET: usize = 32;
/// How much of a long source line is shown before, under and after the caret.
const SOURCE_CHARS: usize = 80;
const MAX_ALSO: usize = 5;
const MAX_SKIP_REASONS: usize = 10;

pub fn render(report: &Report) -> String {
    let mut out = Screen::default();
    let causes = report.causes();
    for why in &report.incomplete {
        out.text(&format!("{}: ", paint(RED.bold(), "incomplete")), 2, why);
        out.line("");
    }
    if !report.never_started() {
        for cause in &causes {
            out.cause(cause);
            out.line("");
        }
        report.stale.iter().for_each(|stale| out.stale(stale));
        out.asides(report);
        out.summary(report);
        report.bench.iter().flat_map(bench::sections).for_each(|section| out.section(&section));
    }
    let style = match report.verdict {
        Verdict::Pass => GREEN,
        Verdict::Fail => RED,
        Verdict::Incomplete => YELLOW,
    };
    let verdict = paint(style.bold(), &report.verdict.to_string().to_uppercase());
    out.line(format_args!("{verdict} {} {DIM}({:.2} s){DIM:#}", report.totals(&causes), report.seconds));
    // The log readers of CI services obey `##[…]` anywhere in a line.
    out.0.replace("##[", r"##\u{5b}")
}

/// A finding in full, as the terminal shows it but without styles.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Cause::from(self).fmt(f)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = Screen::default();
        out.finding(self);
        anstream::adapter::strip_str(out.0.trim_end()).fmt(f)
    }
}

#[derive(Default)]
struct Screen(String);

impl Screen {
    fn line(&mut self, line: impl fmt::Display) {
        self.0 += &format!("{line}\n");
    }

    /// Foreign text after `lead`. A bar starts its further lines, so that none can pose as one of ours.
    fn text(&mut self, lead: &str, indent: usize, text: &str) {
        let mut lines = text.trim_end().lines();
        self.line(format_args!("{lead}{}", visible(lines.next().unwrap_or_default())));
        lines.for_each(|line| self.line(format_args!("{:indent$}{DIM}│{DIM:#} {}", "", visible(line))));
    }

    fn labelled(&mut self, label: &str, text: Option<&str>) {
        text.inspect(|text| self.text(&format!("  {BOLD}{label}:{BOLD:#} "), 4, text));
    }

    fn title(&mut self, style: Style, label: &str, id: &str, headline: &str) {
        self.line(format_args!("{}: {}", paint(style.bold(), &format!("{label}[{id}]")), paint(BOLD, headline)));
    }

    fn cause(&mut self, cause: &Cause) {
        let Some(known) = &cause.finding.known else { return self.finding(cause) };
        self.heading(cause);
        self.labelled("reason", known.reason.as_deref());
    }

    fn heading(&mut self, cause: &Cause) {
        let finding = &cause.finding;
        self.title(colour(finding), &finding.label(), &finding.requirement, &finding.headline);
        self.line(format_args!("  {}", paint(DIM, &cause.context())));
    }

    fn finding(&mut self, cause: &Cause) {
        let finding = &cause.finding;
        self.heading(cause);
        for line in &finding.evidence {
            let arrow = if line.sender == Role::Client { '→' } else { '←' };
            self.line(format_args!("  {DIM}{arrow}{DIM:#} {}", visible(&line.text)));
        }
        match (&finding.location, finding.evidence.last()) {
            (Some(location), _) => self.source(location, colour(finding), &finding.message),
            (None, Some(last)) => self.caret("    ", &last.text, colour(finding), &finding.message),
            (None, None) => self.labelled("seen", Some(&finding.message)),
        }
        finding.difference.iter().for_each(|difference| self.difference(difference));
        finding.also.iter().take(MAX_ALSO).for_each(|message| self.labelled("also", Some(message)));
        self.labelled("also", (finding.also.len() > MAX_ALSO).then_some("more, which --json lists"));
        self.labelled("help", finding.help.as_deref());
        self.labelled("spec", finding.spec.as_deref());
        self.labelled("again", finding.again.as_deref());
    }

    fn caret(&mut self, lead: &str, marked: &str, style: Style, message: &str) {
        let caret = "^".repeat(visible(marked).width().clamp(1, MAX_CARET));
        let gap = if message.is_empty() { "" } else { " " };
        self.text(&format!("{lead}{}{gap}", paint(style.bold(), &caret)), 4, message);
    }

    fn source(&mut self, location: &Location, style: Style, message: &str) {
        self.line(format_args!("  {CYAN}-->{CYAN:#} {}", visible(&location.to_string())));
        if location.text.is_empty() {
            return self.labelled("seen", Some(message));
        }
        let [before, marked, after] = location.split();
        let before: String = clip(&before.chars().rev().collect::<String>(), SOURCE_CHARS).chars().rev().collect();
        let shown = format!("{before}{}{}", clip(marked, SOURCE_CHARS), clip(after, SOURCE_CHARS));
        let number = location.line.to_string();
        self.line(format_args!("  {CYAN}{number} |{CYAN:#} {}", visible(&shown)));
        let (gutter, indent) = (" ".repeat(number.len()), " ".repeat(visible(&before).width()));
        self.caret(&format!("  {CYAN}{gutter} |{CYAN:#} {indent}"), marked, style, message);
    }

    fn difference(&mut self, difference: &Difference) {
        let path = if difference.path.is_empty() { "the top" } else { &difference.path };
        self.line(format_args!(
            "  {BOLD}at{BOLD:#} {} ({RED}- expected{RED:#}, {GREEN}+ found{GREEN:#})",
            visible(path)
        ));
        for line in difference.lines() {
            let style = match line.chars().next() {
                Some('-') => RED,
                Some('+') => GREEN,
                _ => DIM,
            };
            self.line(format_args!("  {DIM}│{DIM:#} {}", paint(style, &line)));
        }
    }

    fn stale(&mut self, stale: &StaleEntry) {
        self.title(RED, "error", StaleEntry::ID, &stale.headline());
        self.source(&stale.location, RED, "");
        self.labelled("help", Some(StaleEntry::HELP));
        self.line("");
    }

    fn asides(&mut self, report: &Report) {
        let skips = report.skips();
        report.remarks.iter().for_each(|remark| self.text(&format!("{CYAN}remark:{CYAN:#} "), 2, remark));
        let (shown, rest) = skips.split_at(skips.len().min(MAX_SKIP_REASONS));
        for (reason, count) in shown {
            self.text(&format!("{DIM}skipped {count}:{DIM:#} "), 2, reason);
        }
        if !rest.is_empty() {
            let count: usize = rest.iter().map(|(_, count)| count).sum();
            let reasons = counted(rest.len(), "other reason");
            self.line(format_args!("{DIM}skipped {count}:{DIM:#} for {reasons}, which --json lists"));
        }
        if !(skips.is_empty() && report.remarks.is_empty()) {
            self.line("");
        }
    }

    fn summary(&mut self, report: &Report) {
        let mut tallies = report.tallies();
        for subject in &report.subjects {
            self.line(paint(BOLD, &subject.to_string()));
            let is_its = |setting: &Setting| {
                setting.subject == subject.name.as_deref() && setting.transport == subject.transport
            };
            tallies.retain(|setting, _| !is_its(setting));
            for (setting, tally) in report.tallies_of(Some(subject.role)).iter().filter(|(setting, _)| is_its(setting))
            {
                self.tally(&format!("{} · {}", setting.revision, setting.transport), tally);
            }
        }
        tallies.iter().for_each(|(setting, tally)| self.tally(&setting.to_string(), tally));
    }

    fn section(&mut self, section: &Section<'_>) {
        self.line(paint(BOLD, &section.title));
        section.lines.iter().for_each(|line| self.text("  ", 2, line));
        let histogram = section.measurement.and_then(bench::histogram);
        for table in section.tables.iter().chain(&histogram) {
            self.line("");
            for (line, row) in table.lines().iter().zip(0..) {
                self.line(format_args!("  {}", paint(if row == 0 { DIM } else { Style::new() }, line)));
            }
        }
        self.line("");
        for note in section.notes {
            self.text(&format!("{YELLOW}note:{YELLOW:#} "), 2, note);
            self.line("");
        }
    }

    fn tally(&mut self, setting: &str, tally: &Tally) {
        let group = |name: &str, counts: [(usize, &str); 3]| {
            let counts = counts.into_iter().zip([GREEN, RED, DIM]).filter(|((count, _), _)| *count > 0);
            let counts: Vec<_> =
                counts.map(|((count, what), style)| paint(style, &format!("{count} {what}"))).collect();
            (!counts.is_empty()).then(|| format!("{name}: {}", counts.join(", ")))
        };
        let scenarios = [
            (tally.scenarios_passed, "passed"),
            (tally.scenarios_failed, "failed"),
            (tally.scenarios_skipped, "skipped"),
        ];
        let requirements = [(tally.passed, "passed"), (tally.failed, "failed"), (tally.not_observed, "not observed")];
        let groups: Vec<_> =
            group("scenarios", scenarios).into_iter().chain(group("requirements", requirements)).collect();
        self.line(format_args!("  {}  {}", visible(setting), groups.join("; ")));
    }
}

fn colour(finding: &Finding) -> Style {
    match finding.severity {
        _ if finding.known.is_some() => DIM,
        Severity::Error => RED,
        Severity::Warning => YELLOW,
        Severity::Note => CYAN,
    }
}

fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", visible(text))
}
