//! The HTML page's links, badges and size. `cargo xtask browser` tests what needs a browser.

use mcp_proctor_reports::{Format, Line, Report, ScenarioResult, Severity, render};
use mcp_proctor_scenarios::Role;

use crate::sample;

/// The values that follow `before` in the page, up to the next quotation mark.
fn values<'a>(page: &'a str, before: &str) -> Vec<&'a str> {
    page.split(before).skip(1).filter_map(|rest| rest.split('"').next()).collect()
}

fn assert_links_hold(page: &str) {
    let ids = values(page, " id=\"");
    let distinct: std::collections::HashSet<_> = ids.iter().collect();
    assert_eq!(distinct.len(), ids.len());
    assert_eq!(values(page, " href=\"#").into_iter().find(|link| !distinct.contains(link)), None);
}

#[test]
fn a_findings_link_does_not_depend_on_the_other_findings() {
    let mut report = sample();
    let before = render(&report, Format::Html);
    report.findings.drain(..2);
    let after = render(&report, Format::Html);
    let rest = values(&after, " id=\"finding-");
    assert_eq!(values(&before, " id=\"finding-")[1..3], rest);
    assert_eq!(rest[1], "stdio.one-message-per-line");
}

#[test]
fn one_requirement_with_two_severities_has_two_links() {
    let mut report = sample();
    report.findings[1].severity = Severity::Warning;
    let page = render(&report, Format::Html);
    assert_eq!(page.matches("<article").count(), 4);
    assert_links_hold(&page);
}

#[test]
fn a_finding_leads_to_its_marked_message() {
    let page = render(&sample(), Format::Html);
    let link = values(&page, "class=\"onward\" href=\"#")[0];
    let (_, from_target) = page.split_once(&format!(" id=\"{link}\"")).unwrap();
    assert!(from_target.split("</li>").next().unwrap().contains("<mark>Server starting on stdio</mark>"));
    assert_links_hold(&page);
}

#[test]
fn a_scenario_whose_steps_held_is_not_passed_if_a_rule_found_a_fault_in_it() {
    let badge = |report: &Report| {
        let page = render(report, Format::Html);
        values(&page, "id=\"scenario-fixtures/ping:2025-11-25:stdio\" data-kind=\"").concat()
    };
    assert_eq!(badge(&sample()), "passed");
    let mut report = sample();
    report.findings[0].severity = Severity::Warning;
    let mut in_a_line = report.clone();
    report.scenarios[4].broken.push("stdio.only-messages-on-stdout".into());
    in_a_line.scenarios[4].conversation[1].broken.push("stdio.only-messages-on-stdout".into());
    assert_eq!([badge(&report), badge(&in_a_line)], ["warning", "warning"]);
}

#[test]
fn the_page_of_a_hundred_servers_is_small_and_keeps_every_offending_message() {
    let mut one = sample();
    let chatter = vec![Line::new(Role::Client, "x".repeat(500)); 100];
    one.scenarios[0].conversation.splice(..0, chatter.clone());
    let filler = |number| ScenarioResult {
        name: format!("filler/{number}"),
        conversation: chatter[..5].to_vec(),
        ..sample().scenarios.remove(4)
    };
    one.scenarios.extend((0..150).map(filler));
    let merged = Report::merge((0..100).map(|number| {
        let mut report = one.clone();
        report.name_subject(&format!("server {number}"));
        report
    }));
    let page = render(&merged, Format::Html);
    assert!(page.len() < 4 << 20, "{}", page.len());
    assert_eq!(page.matches("~message\">").count(), 200);
    assert_eq!(page.matches("<code>add_note</code>").count(), 100);
    assert_links_hold(&page);
}
