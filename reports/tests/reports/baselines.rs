use mcp_proctor_reports::{Baseline, Format, Report, RequirementStatus, ScenarioStatus, Verdict, render};
use mcp_proctor_scenarios::language::Source;

use crate::{plain, sample, sample_with};

fn read(yaml: &str) -> Result<Baseline, String> {
    Baseline::parse(&Source::new("known.yaml", yaml)).map_err(|error| error.to_string())
}

fn judged(mut report: Report, yaml: &str) -> Report {
    report.apply(&read(yaml).unwrap());
    report
}

fn known(report: &Report) -> usize {
    report.findings.iter().filter(|finding| finding.known.is_some()).count()
}

fn written() -> String {
    Baseline::default().updated(&sample()).to_yaml()
}

/// The sample, once every fault is mended.
fn mended() -> Report {
    let mut report = Report { findings: Vec::new(), ..sample() };
    for result in report.requirements.iter_mut().filter(|result| result.status == RequirementStatus::Failed) {
        result.status = RequirementStatus::Passed;
    }
    for result in report.scenarios.iter_mut().filter(|result| result.status == ScenarioStatus::Failed) {
        (result.status, result.broken) = (ScenarioStatus::Passed, Vec::new());
    }
    report
}

#[test]
fn a_written_baseline_excuses_its_run() {
    let report = judged(sample(), &written());
    assert_eq!((report.verdict, known(&report)), (Verdict::Pass, 3));
    assert!(plain(&report).contains("known[stdio.only-messages-on-stdout]"));
    assert!(!render(&report, Format::Junit).contains("<failure"));
    assert_eq!(judged(Report { strict: true, ..sample() }, &written()).verdict, Verdict::Fail);
}

#[test]
fn any_name_survives_the_file() {
    let report = sample_with(": \"#\u{1b}\n- é");
    assert_eq!(known(&judged(report.clone(), &Baseline::default().updated(&report).to_yaml())), 3);
}

#[test]
fn an_entry_that_passes_fails_the_run() {
    let report = judged(mended(), &written());
    assert_eq!((report.verdict, report.stale.len()), (Verdict::Fail, 3));
    for format in Format::ALL {
        assert!(render(&report, format).contains("known.yaml"), "{format}");
    }
}

#[test]
fn what_was_not_seen_is_not_stale() {
    let unobserved = "format: 1\nknown:\n  - requirement: stdio.reads-any-chunking\n  - scenario: prompts/list\n";
    assert_eq!(judged(mended(), unobserved).verdict, Verdict::Pass);
    let mut shard = mended();
    shard.scenarios.drain(..3);
    assert_eq!(judged(shard, &written()).verdict, Verdict::Pass);
    let interrupted = Report { incomplete: vec!["interrupted".into()], ..mended() };
    assert_eq!(judged(interrupted, &written()).verdict, Verdict::Incomplete);
}

#[test]
fn an_entry_that_another_shard_needs_is_not_stale() {
    let yaml =
        "format: 1\nknown:\n  - requirement: stdio.only-messages-on-stdout\n  - scenario: a note can be read back\n";
    assert_eq!(Report::merge([judged(mended(), yaml), judged(sample(), yaml)]).verdict, Verdict::Pass);
}

#[test]
fn an_entry_excuses_only_what_it_names() {
    let entry = |more: &str| format!("format: 1\nknown:\n  - {{ requirement: stdio.only-messages-on-stdout, {more} }}");
    for (more, count) in [("revision: modern", 1), ("transport: http", 0), ("role: client", 0), ("subject: x", 0)] {
        assert_eq!(known(&judged(sample(), &entry(more))), count, "{more}");
    }
    let mut report = sample();
    let scenario = "format: 1\nknown: [{ scenario: lifecycle/initialize }]";
    assert_eq!(known(&judged(report.clone(), scenario)), 1);
    report.scenarios[4].broken.push("stdio.only-messages-on-stdout".into());
    assert_eq!(known(&judged(report, scenario)), 0);
}

#[test]
fn updating_keeps_reasons_and_what_was_not_seen() {
    let old = "format: 1\nknown:\n  - { requirement: stdio.only-messages-on-stdout, reason: a banner }\n  \
        - { scenario: elsewhere }\n  - { scenario: fixtures/ping }\n";
    let new = read(old).unwrap().updated(&sample());
    let yaml = new.to_yaml();
    assert!(yaml.contains("a banner") && yaml.contains("elsewhere") && !yaml.contains("ping"), "{yaml}");
    assert_eq!(new.len(), 3);
}

#[test]
fn expected_failures_of_the_official_suite_are_accepted() {
    let report = judged(
        sample(),
        "\u{feff}server:\r\n  - initialize\r\n  - discover:a-check\r\n  - odd\r\nclient:\r\n  - ping\r\n",
    );
    assert_eq!((known(&report), report.stale.len()), (2, 0));
    assert!(report.remarks.iter().any(|remark| remark.contains("no counterpart") && remark.ends_with(": odd")));
    assert_eq!(judged(sample(), "server: [ping]").stale.len(), 1);
    for empty in ["", "# nothing\n", "server:\n", "format: 1\nknown:\n"] {
        assert!(read(empty).unwrap().is_empty());
    }
}

#[test]
fn a_broken_file_names_its_line_and_cause() {
    for (yaml, cause) in [
        ("\nformat: 2\nother: 1", "has format 2"),
        ("format: 1\nknown: [{ requirement: stdio.only-message-on-stdout }]", "did you mean `stdio.only-messages-on"),
        ("format: 1\nknown: [{ scenario: a, reasn: b }]", "did you mean `reason`"),
        ("server:\n  - ping: check", "no space after the colon"),
        ("server:\n  - 'ping:'", "a name is missing"),
        ("server: [ping,\n  'ping:check']", "both whole and by its checks"),
        ("\nservers: []", "unknown key `servers`"),
    ] {
        let error = read(yaml).unwrap_err();
        assert!(error.contains(cause) && error.contains("known.yaml:2"), "{error}");
    }
}
