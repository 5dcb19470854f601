//! What reports say of a server's tools, and of the bugs in them.

use mcp_proctor_reports::{Baseline, Format, Report, Secrets, Verdict, render};
use mcp_proctor_scenarios::language::Source;
use serde_json::{Value, json};

use crate::{plain, verbose};

const BUG: &str = "bugs.unhandled-exception";

/// A report of `fuzz` on three tools, with a bug at this line in each that is named.
fn fuzzed(bugs: &[(&str, u32)]) -> Report {
    let finding = |(tool, line): &(&str, u32)| {
        json!({
            "requirement": BUG, "severity": "error", "revision": "2025-11-25", "transport": "stdio", "role": "server",
            "headline": "it threw", "message": "no such member", "count": 1, "tool": tool, "scenario": tool,
            "signature": format!("app.js:{line}"), "stderr": [format!("at {tool} app.js:{line}")],
        })
    };
    let scenario = |name: &str| {
        let (status, broken) =
            if bugs.iter().any(|(tool, _)| *tool == name) { ("failed", vec![BUG]) } else { ("passed", Vec::new()) };
        json!({ "name": name, "revision": "2025-11-25", "transport": "stdio", "status": status, "broken": broken })
    };
    let requirement = |id: &str, status: &str| json!({ "id": id, "revision": "2025-11-25", "transport": "stdio", "role": "server", "status": status });
    let report = json!({
        "format": 1, "verdict": "fail", "seed": 7,
        "subjects": [{ "role": "server", "target": "app", "transport": "stdio", "revisions": ["2025-11-25"] }],
        "findings": bugs.iter().map(finding).collect::<Value>(),
        "requirements": [requirement(BUG, "failed"), requirement("ping.answered", "not-observed")],
        "scenarios": (["add", "list", "pay"].map(scenario)),
        "tools": [
            { "name": "add", "calls": 40, "succeeded": 31, "refused": 9 },
            { "name": "list", "calls": 12, "succeeded": 12 },
            { "name": "pay", "calls": 17, "succeeded": 0, "refused": 17, "commonest_refusal": "no card for sk-12345678" },
        ],
    });
    Report::from_json(&report.to_string()).unwrap()
}

fn judged(mut report: Report, baseline: &str) -> Report {
    report.apply(&Baseline::parse(&Source::new("known.yaml", baseline)).unwrap());
    report
}

#[test]
fn the_table_of_tools_is_shown_and_masked() {
    let mut report = fuzzed(&[]);
    let secrets = Secrets::default();
    secrets.add("sk-12345678");
    report.redact(&secrets);
    let has_row = |shown: &str| shown.contains("no card for [redacted]") && shown.contains("31");
    assert!(has_row(&plain(&report)) && !plain(&report).contains("not observed"), "{}", plain(&report));

    let of_check = Report { seed: None, ..report };
    assert!(!has_row(&plain(&of_check)) && has_row(&verbose(&of_check)));
    for format in [Format::Json, Format::Markdown, Format::Html] {
        assert!(has_row(&render(&of_check, format)), "{format}");
    }
}

#[test]
fn a_success_in_another_shard_takes_the_refusal_away() {
    let mut other = fuzzed(&[]);
    other.tools[2].succeeded = 1;
    let pay = Report::merge([fuzzed(&[]), other]).tools.remove(2);
    assert_eq!((pay.refused, pay.commonest_refusal), (34, None));
}

#[test]
fn every_format_shows_the_stack_trace() {
    for format in Format::ALL {
        assert!(render(&fuzzed(&[("add", 10)]), format).contains("at add app.js:10"), "{format}");
    }
}

#[test]
fn a_baseline_excuses_the_bug_of_one_tool_wherever_its_line_moves() {
    let baseline = Baseline::default().updated(&fuzzed(&[("add", 10)]), &Secrets::default()).to_yaml();
    assert_eq!(judged(fuzzed(&[("add", 25)]), &baseline).verdict, Verdict::Pass, "{baseline}");

    let with_another = judged(fuzzed(&[("add", 10), ("list", 30)]), &baseline);
    let known: Vec<_> = with_another.findings.iter().map(|finding| finding.known.is_some()).collect();
    assert_eq!(known, [true, false]);
    assert_eq!(render(&with_another, Format::Junit).matches("<failure").count(), 1);

    assert_eq!(judged(fuzzed(&[("list", 30)]), &baseline).stale.len(), 1);
    let for_all = format!("format: 1\nknown: [{{ requirement: {BUG} }}]");
    assert_eq!(judged(fuzzed(&[("add", 10), ("list", 30)]), &for_all).verdict, Verdict::Pass);
}
