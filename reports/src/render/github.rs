//! The report as workflow commands, which GitHub Actions shows as annotations.

use crate::model::{Location, Report, Severity, StaleEntry};
use crate::text::{visible, visible_lines};

pub fn render(report: &Report) -> String {
    let mut commands = String::new();
    for why in &report.incomplete {
        commands += &annotation("error", "the run is incomplete", None, why);
    }
    for group in report.finding_groups().iter().filter(|group| group.finding.known.is_none()) {
        let finding = &group.finding;
        let level = if report.fails_on(finding) {
            "error"
        } else if finding.severity == Severity::Note {
            "notice"
        } else {
            "warning"
        };
        commands += &annotation(level, &finding.requirement, finding.location.as_ref(), &group.to_string());
    }
    for stale in &report.stale {
        let text = format!("{}: {}", stale.headline(), StaleEntry::HELP);
        commands += &annotation("error", StaleEntry::ID, Some(&stale.location), &text);
    }
    commands
}

/// Returns one line, such as `::error title=T,file=F,line=1,col=2::text`.
fn annotation(level: &str, title: &str, location: Option<&Location>, text: &str) -> String {
    let mut properties = format!("title={}", escape_property(title));
    if let Some(Location { file, line, column, .. }) = location {
        properties += &format!(",file={},line={line},col={column}", escape_property(file));
    }
    format!("::{level} {properties}::{}\n", escape_text(text))
}

fn escape_text(text: &str) -> String {
    visible_lines(text).replace('%', "%25").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_text(&visible(text)).replace(':', "%3A").replace(',', "%2C")
}
