//! What each format shows, and that text from a subject stays harmless in all of them.

use mcp_proctor_reports::text::{visible, visible_json, visible_lines};
use mcp_proctor_reports::{Format, Known, Report, ScenarioStatus, is_report, render};
use serde_json::{Value, json};

use crate::{SAMPLE, plain, sample, sample_with, verbose};

#[test]
fn the_terminal_shows_each_cause_once() {
    let shown = plain(&sample());
    assert!(shown.lines().eq(include_str!("sample.txt").lines()), "{shown}");
}

#[test]
fn a_start_up_failure_stands_alone() {
    let mut report = Report { findings: Vec::new(), requirements: Vec::new(), ..sample() };
    report.scenarios.retain(|scenario| scenario.status == ScenarioStatus::Skipped);
    report.incomplete.push("the server exited with status 1\nError: no module".into());
    report.conclude();
    let expected =
        "incomplete: the server exited with status 1\n  │ Error: no module\n\nINCOMPLETE nothing was judged (1.25 s)\n";
    assert_eq!(plain(&report), expected);
    assert!(render(&report, Format::Junit).contains(r#"<error message="the server exited with status 1""#));
    assert!(render(&report, Format::Sarif).contains(r#""executionSuccessful": false"#));
}

#[test]
fn hidden_characters_are_spelled_out() {
    let report = sample_with("\u{1b}]0;title\u{7}\u{9b}\u{202e}\u{2066}\u{ffff}\0\rX");
    for format in Format::ALL {
        let text = render(&report, format);
        let hidden = ['\u{7}', '\u{9b}', '\u{202e}', '\u{2066}', '\u{ffff}', '\0', '\r'];
        assert!(!text.contains(hidden) && !text.contains("\u{1b}]"), "{format}");
        assert!(text.contains("202e"), "{format}");
    }
    assert_eq!(Report::from_json(&render(&report, Format::Json)).unwrap().remarks, report.remarks);
}

const FORGED_COMMANDS: &str = "::error::a\n \u{a0}::error::b\r::error::c\r\n:::error::d\n##[error]e and ###[error]f";

pub fn has_workflow_command(text: &str) -> bool {
    text.split(['\n', '\r']).any(|line| line.trim_start().starts_with("::") || line.contains("##["))
}

#[test]
fn no_format_lets_a_subject_give_a_workflow_command() {
    let report = sample_with(&format!("\n{FORGED_COMMANDS}"));
    for format in Format::ALL.into_iter().filter(|format| *format != Format::Github) {
        let text = anstream::adapter::strip_str(&render(&report, format)).to_string();
        assert!(!has_workflow_command(&text), "{format}");
    }
    assert!(!has_workflow_command(&verbose(&report)));
    let annotations = render(&report, Format::Github);
    assert_eq!(annotations.lines().count(), 4);
    assert!(!annotations.contains("##["));
    assert!(!has_workflow_command(&report.findings[0].to_string()));
}

#[test]
fn each_function_for_text_escapes_workflow_commands() {
    assert!(!has_workflow_command(&visible(FORGED_COMMANDS)));
    assert!(!has_workflow_command(&visible_lines(FORGED_COMMANDS)));
    let json = visible_json(&FORGED_COMMANDS);
    assert!(!has_workflow_command(&json));
    assert_eq!(serde_json::from_str::<String>(&json).unwrap(), FORGED_COMMANDS);
    assert_eq!(visible("std::io at [::1] ## [a]"), "std::io at [::1] ## [a]");
}

#[test]
fn markup_stays_text() {
    let report = sample_with("\"'><img src=x>\n```\n<img src=x>`` | ]]>");
    for format in [Format::Html, Format::Junit] {
        assert!(!render(&report, format).contains("<img"), "{format}");
    }
    let markdown = render(&report, Format::Markdown);
    let outside_blocks = markdown.split("````").step_by(2).collect::<String>();
    assert!(markdown.contains("<img") && !outside_blocks.contains("<img"), "{markdown}");
}

#[test]
fn only_https_links_are_made() {
    let mut report = sample();
    report.findings[0].spec = Some("javascript:alert(1)".into());
    assert!(!render(&report, Format::Html).contains("javascript:"));
    assert!(!render(&report, Format::Markdown).contains("(javascript:"));
}

#[test]
fn junit_fails_on_what_fails_the_run() {
    let totals = |report: &Report| render(report, Format::Junit).lines().nth(1).unwrap().to_owned();
    assert!(totals(&sample()).contains(r#"failures="3""#));
    assert!(totals(&Report { strict: true, ..sample() }).contains(r#"failures="4""#));
    assert!(totals(&Report { scenarios: Vec::new(), ..sample() }).contains(r#"failures="3""#));
}

#[test]
fn sarif_and_annotations_point_at_the_expectation() {
    let sarif: Value = serde_json::from_str(&render(&sample(), Format::Sarif)).unwrap();
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    assert_eq!(results.iter().map(|result| &result["level"]).collect::<Vec<_>>(), ["error", "error", "warning"]);
    let place = json!({
        "artifactLocation": { "uri": "tests/my%20notes.yaml" },
        "region": { "startLine": 11, "startColumn": 26, "endColumn": 30 },
    });
    assert_eq!(results[1]["locations"][0]["physicalLocation"], place);
    let annotation = "::error title=scenario.expectation,file=tests/my notes.yaml,line=11,col=26::";
    assert!(render(&sample(), Format::Github).contains(annotation));
}

#[test]
fn markdown_fits_a_job_summary() {
    let mut report = sample();
    let many =
        (0..5000).map(|n| mcp_proctor_reports::Finding { scenario: Some(n.to_string()), ..report.findings[2].clone() });
    report.findings = many.collect();
    let markdown = render(&report, Format::Markdown);
    assert!(markdown.len() < 1 << 20 && markdown.contains("Left out for size"));
}

#[test]
fn saved_reports_are_read_back_or_refused() {
    let saved = render(&sample(), Format::Json);
    let from_windows = format!("\u{feff}{}", saved.replace('\n', "\r\n"));
    assert_eq!(render(&Report::from_json(&from_windows).unwrap(), Format::Json), saved);
    assert!(Report::from_json(r#"{"format": 2}"#).unwrap_err().to_string().contains("has format 2"));
    assert!(Report::from_json("<html>").unwrap_err().to_string().contains("not a JSON report"));
    assert!(Report::from_json(&SAMPLE[..500]).unwrap_err().to_string().contains("EOF"));
}

#[test]
fn our_files_are_told_from_others() {
    for format in [Format::Json, Format::Junit, Format::Sarif, Format::Markdown, Format::Html] {
        assert!(is_report(&render(&sample(), format).chars().take(500).collect::<String>()), "{format}");
    }
    for other in [r#"{"format": 1, "tools": {}}"#, r#"<?xml?><testsuites name="pytest">"#, "# Using mcp-proctor"] {
        assert!(!is_report(other), "{other}");
    }
}

#[test]
fn github_is_not_told_of_known_findings_and_gets_paths_from_the_root() {
    let mut report = sample();
    report.findings[3].known = Some(Known { entry: "listed".into(), reason: None });
    report.findings[2].repository_path = Some("server/tests/a.yaml".into());
    for format in [Format::Sarif, Format::Github] {
        let text = render(&report, format);
        assert!(!text.contains("stdio.one-message-per-line") && !text.contains("suppressions"), "{text}");
    }
    assert!(render(&report, Format::Sarif).contains(r#""uri": "server/tests/a.yaml""#));
    assert!(render(&report, Format::Github).contains(",file=server/tests/a.yaml,"));
}
