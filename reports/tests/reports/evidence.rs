//! The marked part of a message: its carets, its masking, and its layout in a terminal.

use mcp_proctor_reports::text::visible_parts;
use mcp_proctor_reports::{Format, Line, Mark, Report, Secrets, render};
use mcp_proctor_scenarios::Role;

use crate::formats::has_workflow_command;
use crate::{plain, sample, verbose};

const SECRET: &str = "sk-live-0123456789";

/// A report with one finding, in the modern era, that has this evidence.
fn showing(evidence: Vec<Line>) -> Report {
    let mut finding = sample().findings.remove(1);
    finding.evidence = evidence;
    Report { findings: vec![finding], ..sample() }
}

fn marked(parts: [&str; 3]) -> Report {
    showing(vec![Line::marked(Role::Server, parts)])
}

/// The characters that have a caret below them.
fn above_carets(text: &str) -> String {
    let lines: Vec<&str> = text.lines().collect();
    let pair = lines.windows(2).find(|pair| pair[1].trim_start().starts_with('^')).unwrap_or_else(|| panic!("{text}"));
    pair[0].chars().zip(pair[1].chars()).filter(|(_, below)| *below == '^').map(|(above, _)| above).collect()
}

#[test]
fn the_carets_are_under_the_mark_in_every_format_of_text() {
    let long = "x".repeat(200);
    for parts in [["a", "BAD", "b"], [&long, "BAD", &long], ["", "BAD", &long], [&long, "BAD", ""]] {
        let report = marked(parts);
        for text in
            [plain(&report), verbose(&report), render(&report, Format::Markdown), render(&report, Format::Junit)]
        {
            assert_eq!(above_carets(&text), "BAD", "{text}");
        }
    }
}

#[test]
fn a_finding_fits_in_a_hundred_columns_and_loses_no_word_of_its_message() {
    let long = "0123456789".repeat(20);
    let mut report =
        showing(vec![Line::new(Role::Client, long.repeat(3)), Line::marked(Role::Server, [&long; 3].map(|it| &**it))]);
    let finding = &mut report.findings[0];
    finding.headline.clear();
    finding.message = "word ".repeat(60);
    finding.help = Some("cure ".repeat(60));
    finding.also = vec![long.clone()];
    let shown = finding.to_string();
    assert!(shown.lines().all(|line| line.chars().count() <= 100), "{shown}");
    assert_eq!([shown.matches("word").count(), shown.matches("cure").count()], [60, 60]);
    assert!(verbose(&report).split_whitespace().collect::<String>().contains(&format!("={}", long.repeat(3))));
}

#[test]
fn wide_characters_do_not_shift_the_carets() {
    let shown = plain(&marked(["日本語", "誤", ""]));
    assert!(shown.contains("  ← 日本語誤\n          ^^ not JSON\n"), "{shown}");
}

#[test]
fn our_meta_is_shortened_unless_it_is_out_of_the_ordinary() {
    let request = |version: &str, info: &str| {
        let name = "io.modelcontextprotocol";
        let meta =
            format!(r#""{name}/protocolVersion":"{version}",{info}"{name}/clientCapabilities":{{}},"progressToken":1"#);
        let text = format!(r#"{{"id":1,"method":"tools/list","params":{{"_meta":{{{meta}}},"cursor":"x"}}}}"#);
        showing(vec![Line::new(Role::Client, text)])
    };
    let info = r#""io.modelcontextprotocol/clientInfo":{"name":"mcp-proctor"},"#;
    let short = r#"→ {"id":1,"method":"tools/list","params":{"_meta":{…,"progressToken":1},"cursor":"x"}}"#;
    assert!(plain(&request("2026-07-28", info)).contains(short));
    for shown in
        [plain(&request("1999-01-01", info)), plain(&request("2026-07-28", "")), verbose(&request("2026-07-28", info))]
    {
        assert!(shown.contains("protocolVersion"), "{shown}");
    }
}

#[test]
fn white_space_that_may_be_the_fault_is_visible() {
    assert_eq!(visible_parts(["{}", " ", ""]), ["{}", "␣", ""]);
    assert_eq!(visible_parts(["{}  ", "", ""]), ["{}␣␣", "", ""]);
    assert_eq!(visible_parts(["a b", "  ", "c d"]), ["a b", "␣␣", "c d"]);
    assert_eq!(visible_parts(["a ", "b\u{a0}c ", "d"]), ["a ", r"b\u{a0}c ", "d"]);
    assert_eq!(above_carets(&plain(&marked(["{}", " ", ""]))), "␣");
    assert_eq!(above_carets(&plain(&marked(["\u{1b}\t", "\r", "x"]))), r"\r");
}

#[test]
fn no_workflow_command_is_put_together_around_a_mark_or_a_line_break() {
    let mut reports = Vec::from([[":", ":error::a", ""], ["a #", "#", "[error]b"], ["##", "", "[error]c"]].map(marked));
    for padding in 80..100 {
        let text = format!("{} ::error::a", "x".repeat(padding));
        let mut report = showing(vec![Line::new(Role::Client, text.clone())]);
        report.findings[0].message = text;
        reports.push(report);
    }
    for report in reports {
        for text in [plain(&report), verbose(&report), render(&report, Format::Markdown), render(&report, Format::Html)]
        {
            assert!(!has_workflow_command(&text), "{text}");
        }
    }
}

#[test]
fn a_saved_mark_that_is_out_of_range_is_shown_without_a_panic() {
    for (start, end) in [(2, 99), (99, 200), (3, 1), (usize::MAX, usize::MAX), (0, usize::MAX)] {
        let line = Line { mark: Some(Mark { start, end }), ..Line::new(Role::Server, format!("é {SECRET} ü")) };
        let mut report = Report::from_json(&render(&showing(vec![line]), Format::Json)).unwrap();
        report.redact(&secrets());
        for format in Format::ALL {
            assert!(render(&report, format).contains("redacted"), "{format} {start} {end}");
        }
    }
}

fn secrets() -> Secrets {
    let secrets = Secrets::default();
    secrets.add(SECRET);
    secrets
}

#[test]
fn masking_keeps_the_mark_on_its_text_and_leaves_no_part_of_a_secret() {
    let (head, tail) = SECRET.split_at(9);
    let masked = |parts: [String; 3]| {
        let mut report = marked(parts.each_ref().map(String::as_str));
        report.redact(&secrets());
        report.findings[0].evidence[0].split().join("|")
    };
    for (parts, expected) in [
        ([format!("{SECRET} a "), "BAD".into(), format!(" b {SECRET}")], "[redacted] a |BAD| b [redacted]"),
        ([format!("a {head}"), format!("{tail} BAD"), " b".into()], "a |[redacted] BAD| b"),
        (["a ".into(), format!("BAD {head}"), format!("{tail} b")], "a |BAD [redacted]| b"),
        ([format!("a {head}"), tail[..3].into(), format!("{} b", &tail[3..])], "a |[redacted]| b"),
        ([format!("…{tail} a "), "BAD".into(), format!(" b {head}…")], "…[redacted] a |BAD| b [redacted]…"),
        (["a ".into(), format!("BAD {head}…"), String::new()], "a |BAD [redacted]…|"),
    ] {
        assert_eq!(masked(parts), expected);
    }
}
