//! The report for a terminal: first what the author can mend, and last the verdict with how much was tried.

mod evidence;
mod finding;
mod printer;

use indexmap::IndexMap;
use mcp_proctor_scenarios::Role;
use printer::{BOLD, CYAN, DIM, Detail, GREEN, PLAIN, Printer, RED, YELLOW, paint};

use super::bench;
use super::coverage::{Counts, Outcome, Tally};
use super::lists::{List, some_of};
use super::summary::{BASELINE_OFFER, FindingGroup};
use super::table::Table;
use crate::lookup::Setting;
use crate::model::{Finding, Report, Severity, Subject, Verdict};
use crate::text::{counted, visible};

/// A pass that would take more lines shows less of each finding.
const MAX_LINES_OF_A_PASS: usize = 20;

pub fn render(report: &Report) -> String {
    let groups = report.finding_groups();
    let mut text = render_in(Detail::Normal, report, &groups);
    let may_be_shortened =
        report.verdict == Verdict::Pass && groups.len() > 1 && report.bench.is_none() && !report.is_of_fuzz();
    for detail in [Detail::Short, Detail::Shortest] {
        if may_be_shortened && text.lines().count() > MAX_LINES_OF_A_PASS {
            text = render_in(detail, report, &groups);
        }
    }
    text
}

pub fn render_verbose(report: &Report) -> String {
    render_in(Detail::Verbose, report, &report.finding_groups())
}

fn render_in(detail: Detail, report: &Report, groups: &[FindingGroup]) -> String {
    let mut out = Printer::new(detail);
    for why in &report.incomplete {
        out.text(&format!("{}: ", paint(RED.bold(), "incomplete")), 2, why);
        out.blank_line();
    }
    let has_started = !report.never_started();
    if has_started {
        out.findings(report, groups);
        if (out.is_verbose() || report.is_of_fuzz())
            && let Some(table) = report.tool_table()
        {
            out.table(&table);
            out.blank_line();
        }
        out.remarks_and_skips(report);
    }
    for list in report.lists() {
        out.list(&list);
    }
    let verdicts = report.subject_verdicts(groups);
    if has_started && (verdicts.is_empty() || out.is_verbose()) {
        out.subjects_and_tallies(report);
    }
    for section in report.bench.iter().filter(|_| has_started).flat_map(bench::sections) {
        out.bench_section(&section);
    }
    for one in &verdicts {
        out.line(format_args!("{}: {} {}", paint(BOLD, &one.subject.to_string()), painted(one.verdict), one.totals));
    }
    if has_started {
        out.what_is_left_out(report, groups);
    }
    let tools = report.tools_called().filter(|_| has_started).map(|text| format!(" · {text}")).unwrap_or_default();
    let totals = report.totals(groups);
    out.line(format_args!("{} {totals} {DIM}({:.2} s){DIM:#}{tools}", painted(report.verdict), report.seconds));
    out.written
}

impl Printer {
    fn is_folded(&self, report: &Report, group: &FindingGroup) -> bool {
        let finding = &group.finding;
        !self.is_verbose() && !report.fails_on(finding) && (finding.known.is_some() || !finding.sdks.is_empty())
    }

    /// One fault may fail many of a user's scenarios in the same words, as it does in a shared `setup`.
    fn alike<'a>(&self, groups: Vec<&'a FindingGroup>) -> Vec<Vec<&'a FindingGroup>> {
        let mut by_likeness = IndexMap::<_, Vec<_>>::new();
        for (position, group) in groups.into_iter().enumerate() {
            let Finding { subject, headline, message, about, location, .. } = &group.finding;
            let stands_alone = self.is_verbose() || group.finding.failed_scenario().is_none() || location.is_none();
            let origin = about.name().ok_or(location);
            let likeness = (stands_alone.then_some(position), subject, headline, message, origin, &group.revisions);
            by_likeness.entry(likeness).or_default().push(group);
        }
        by_likeness.into_values().collect()
    }

    fn list(&mut self, list: &List<'_>) {
        self.line(paint(BOLD, &format!("{}:", list.title)));
        for item in &list.items {
            self.prose("  - ", 4, &item.text);
            if let Some(link) = item.link {
                self.line(format_args!("    {}", paint(DIM, link)));
            }
        }
        self.blank_line();
    }

    fn findings(&mut self, report: &Report, groups: &[FindingGroup]) {
        let (folded, whole): (Vec<_>, Vec<_>) = groups.iter().partition(|group| self.is_folded(report, group));
        for alike in self.alike(whole) {
            let group = alike[0];
            if self.detail == Detail::Shortest && group.finding.severity == Severity::Note {
                self.folded_finding(&group.finding);
            } else {
                self.finding(group);
                let others: Vec<&str> = alike[1..].iter().filter_map(|other| other.finding.failed_scenario()).collect();
                if !others.is_empty() {
                    self.labelled("same", &format!("in {}", some_of(&others)));
                }
                self.blank_line();
            }
        }
        for stale in &report.stale {
            self.stale_entry(stale);
            self.blank_line();
        }
        let (known, of_sdks): (Vec<_>, Vec<_>) = folded.into_iter().partition(|group| group.finding.known.is_some());
        if !of_sdks.is_empty() {
            self.line(
                "These may not come from your code, as a bare server on the official SDKs in brackets gets them too:",
            );
        }
        for group in of_sdks {
            self.folded_finding(&group.finding);
        }
        if let Some(command) = &report.baseline_command {
            self.line(format_args!("{BOLD}baseline:{BOLD:#} {BASELINE_OFFER}:"));
            self.text("  ", 2, command);
        }
        self.blank_line();
        for group in known {
            self.folded_finding(&group.finding);
        }
        self.blank_line();
    }

    fn remarks_and_skips(&mut self, report: &Report) {
        for remark in &report.remarks {
            if self.is_verbose() || !report.routine_remarks.contains(remark) {
                self.text(&format!("{CYAN}remark:{CYAN:#} "), 2, remark);
            }
        }
        if self.is_verbose() {
            for tools in report.uncalled_tools() {
                self.prose(&format!("{CYAN}not called:{CYAN:#} "), 2, &tools.to_string());
            }
            for skipped in report.skipped() {
                self.prose(&format!("{DIM}skipped:{DIM:#} "), 2, &skipped.to_string());
            }
        }
        self.blank_line();
    }

    /// Says that the run was partial, and what `-v` would add.
    fn what_is_left_out(&mut self, report: &Report, groups: &[FindingGroup]) {
        if let Some(flags) = report.selection() {
            self.line(format_args!("{YELLOW}partial run:{YELLOW:#} {}", visible(&flags)));
        }
        if self.is_verbose() {
            return;
        }
        let mut hidden = Vec::new();
        if self.detail < Detail::Normal || groups.iter().any(|group| self.is_folded(report, group)) {
            hidden.push("each finding whole".to_owned());
        }
        if !report.skipped().is_empty() {
            hidden.push("what was skipped and why".to_owned());
        }
        if !report.is_of_fuzz() && report.tools.iter().any(|tool| tool.calls > 0) {
            hidden.push("each tool's calls".to_owned());
        } else if !report.uncalled_tools().is_empty() {
            hidden.push("the tools not called".to_owned());
        }
        if !report.routine_remarks.is_empty() {
            hidden.push(counted(report.routine_remarks.len(), "routine remark"));
        }
        if !hidden.is_empty() {
            self.line(paint(DIM, &format!("-v shows {}", hidden.join(", "))));
        }
    }

    /// Writes each subject with its tallies below it, and then any tallies that belong to no subject.
    fn subjects_and_tallies(&mut self, report: &Report) {
        // `fuzz` does not set out to judge requirements, and its table of tools says what it tried.
        if report.is_of_fuzz() {
            return report.subjects.iter().for_each(|subject| self.line(paint(BOLD, &subject.to_string())));
        }
        let of_clients = report.tallies_of(&[Role::Client]);
        let of_servers = report.tallies_of(&[Role::Server]);
        for subject in &report.subjects {
            self.line(paint(BOLD, &subject.to_string()));
            let tallies = if subject.role == Role::Client { &of_clients } else { &of_servers };
            for (setting, tally) in tallies.iter().filter(|(setting, _)| belongs_to(**setting, subject)) {
                self.tally(&format!("{} · {}", setting.revision, setting.transport), tally);
            }
        }
        for (setting, tally) in report.tallies() {
            if !report.subjects.iter().any(|subject| belongs_to(setting, subject)) {
                self.tally(&setting.to_string(), &tally);
            }
        }
    }

    fn tally(&mut self, setting: &str, tally: &Tally) {
        let scenarios = describe_counts("scenarios", &tally.scenarios, &Outcome::ALL, "skipped");
        // The broken requirements are the findings above, so a line that is full does without them.
        let is_short = scenarios.is_some() && !self.is_verbose();
        let outcomes: &[Outcome] = if is_short { &[Outcome::Passed, Outcome::Untested] } else { &Outcome::ALL };
        let requirements = describe_counts("requirements", &tally.requirements, outcomes, "not observed");
        let parts: Vec<String> = scenarios.into_iter().chain(requirements).collect();
        self.line(format_args!("  {}  {}", visible(setting), parts.join("; ")));
    }

    fn table(&mut self, table: &Table) {
        for (index, line) in table.lines().iter().enumerate() {
            let style = if index == 0 { DIM } else { PLAIN };
            self.line(format_args!("  {}", paint(style, line)));
        }
    }

    fn bench_section(&mut self, section: &bench::Section<'_>) {
        self.line(paint(BOLD, &section.title));
        for line in &section.lines {
            self.text("  ", 2, line);
        }
        let histogram = section.measurement.and_then(bench::histogram::table);
        for table in section.tables.iter().chain(&histogram) {
            self.blank_line();
            self.table(table);
        }
        self.blank_line();
        for note in section.notes {
            self.text(&format!("{YELLOW}note:{YELLOW:#} "), 2, note);
            self.blank_line();
        }
    }
}

fn painted(verdict: Verdict) -> String {
    let style = match verdict {
        Verdict::Pass => GREEN,
        Verdict::Fail => RED,
        Verdict::Incomplete => YELLOW,
    };
    paint(style.bold(), &verdict.to_string().to_uppercase())
}

fn belongs_to(setting: Setting<'_>, subject: &Subject) -> bool {
    setting.subject == subject.name.as_deref() && setting.transport == subject.transport
}

/// Returns text such as `scenarios: 3 passed, 1 skipped`, or `None` if every count is zero.
fn describe_counts(name: &str, counts: &Counts, outcomes: &[Outcome], untested: &str) -> Option<String> {
    let mut parts = Vec::new();
    for outcome in outcomes.iter().copied().filter(|outcome| counts.of(*outcome) > 0) {
        let (word, style) = match outcome {
            Outcome::Passed => ("passed", GREEN),
            Outcome::Failed => ("failed", RED),
            Outcome::Warned => ("warned", YELLOW),
            Outcome::Known => ("known", DIM),
            Outcome::Untested => (untested, DIM),
        };
        parts.push(paint(style, &format!("{} {word}", counts.of(outcome))));
    }
    (!parts.is_empty()).then(|| format!("{name}: {}", parts.join(", ")))
}
