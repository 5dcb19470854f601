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
        let place = finding.location.as_ref().map(|location| place(location, finding.repository_path.as_deref()));
        commands += &annotation(level, &finding.requirement, place, &group.to_string());
    }
    for stale in &report.stale {
        let text = format!("{}: {}", stale.headline(), StaleEntry::HELP);
        let place = place(&stale.location, stale.repository_path.as_deref());
        commands += &annotation("error", StaleEntry::ID, Some(place), &text);
    }
    commands
}

/// Returns one line, such as `::error title=T,file=F,line=1,col=2::text`.
fn annotation(level: &str, title: &str, place: Option<String>, text: &str) -> String {
    format!("::{level} title={}{}::{}\n", escape_property(title), place.unwrap_or_default(), escape_text(text))
}

/// Returns the properties that put an annotation into a file.
fn place(Location { file, line, column, .. }: &Location, repository_path: Option<&str>) -> String {
    format!(",file={},line={line},col={column}", escape_property(repository_path.unwrap_or(file)))
}

fn escape_text(text: &str) -> String {
    visible_lines(text).replace('%', "%25").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_text(&visible(text)).replace(':', "%3A").replace(',', "%2C")
}
