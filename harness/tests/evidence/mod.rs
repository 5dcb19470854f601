//! What the test of every seeded fault asks of its report: one finding, which points at the offending bytes.

use mcp_proctor::reports::{Format, Report, render};

/// Says what is wrong with the report on a fault that breaks `requirement`, and whose offending text is `shows`.
pub fn problems(report: &Report, requirement: &str, shows: Option<&str>) -> Vec<String> {
    let mut problems = Vec::new();
    for other in report.findings.iter().filter(|finding| finding.requirement != requirement) {
        let scenario = other.scenario.as_deref().unwrap_or("no scenario");
        problems.push(format!("a second finding, in {scenario}:\n{other}"));
    }
    let Some(finding) = report.findings.iter().find(|finding| finding.requirement == requirement) else {
        problems.push(format!("missing: {requirement}"));
        problems.extend(report.incomplete.iter().map(|reason| format!("incomplete: {reason}")));
        return problems;
    };
    let Some(shows) = shows else {
        problems.push(format!("the fault has no `shows`:\n{finding}"));
        return problems;
    };

    // Without its SDKs, as a warning that they have too is folded into one line.
    let mut alone = Report { findings: vec![finding.clone()], ..Report::default() };
    alone.findings[0].sdks.clear();
    alone.subjects.clone_from(&report.subjects);
    alone.conclude();
    if !has_caret_under(&anstream::adapter::strip_str(&render(&alone, Format::Terminal)).to_string(), shows) {
        problems.push(format!("the terminal has no caret under `{shows}`:\n{finding}"));
    } else if !is_marked_on_page(&render(&alone, Format::Html), shows) {
        problems.push(format!("the page does not mark `{shows}`:\n{finding}"));
    }
    problems
}

fn has_caret_under(terminal: &str, text: &str) -> bool {
    let lines: Vec<&str> = terminal.lines().collect();
    lines.windows(2).any(|pair| {
        let mut columns = pair[0].match_indices(text).map(|(offset, _)| pair[0][..offset].chars().count());
        columns.any(|column| pair[1].chars().nth(column) == Some('^'))
    })
}

fn is_marked_on_page(page: &str, text: &str) -> bool {
    let escaped = text.chars().map(|c| if "\"&'<>".contains(c) { format!("&#{};", u32::from(c)) } else { c.into() });
    let escaped: String = escaped.collect();
    page.split("<mark>").skip(1).filter_map(|rest| rest.split_once("</mark>")).any(|(it, _)| it.contains(&escaped))
}
