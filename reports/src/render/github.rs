//! Workflow commands, which GitHub Actions turns into annotations.

use crate::text::{visible, visible_lines};
use crate::{Location, Report, Severity, StaleEntry};

pub fn render(report: &Report) -> String {
    let incomplete = report.incomplete.iter().map(|why| annotation("error", "the run is incomplete", None, why));
    let findings = report.causes().into_iter().filter(|cause| cause.finding.known.is_none()).map(|cause| {
        let level = match cause.finding.severity {
            _ if report.fails_on(&cause.finding) => "error",
            Severity::Note => "notice",
            _ => "warning",
        };
        annotation(level, &cause.finding.requirement, cause.finding.location.as_ref(), &cause.to_string())
    });
    let stale = report.stale.iter().map(|stale| {
        let text = format!("{}: {}", stale.headline(), StaleEntry::HELP);
        annotation("error", StaleEntry::ID, Some(&stale.location), &text)
    });
    incomplete.chain(findings).chain(stale).collect()
}

fn annotation(level: &str, title: &str, location: Option<&Location>, text: &str) -> String {
    let data = |text: &str| visible_lines(text).replace('%', "%25").replace('\n', "%0A");
    let property = |text: &str| data(&visible(text)).replace(':', "%3A").replace(',', "%2C");
    let place = location.map(|at| format!(",file={},line={},col={}", property(&at.file), at.line, at.column));
    format!("::{level} title={}{}::{}\n", property(title), place.unwrap_or_default(), data(text))
}
