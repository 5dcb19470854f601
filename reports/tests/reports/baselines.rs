//! Reading, applying and updating baselines.

use mcp_proctor_reports::{Baseline, Format, Report, RequirementStatus, ScenarioStatus, Secrets, Verdict, render};
use mcp_proctor_scenarios::language::{Diagnostic, Source};

use crate::{plain, sample, sample_with};

fn read(yaml: &str) -> Result<Baseline, Diagnostic> {
    Baseline::parse(&Source::new("known.yaml", yaml))
}

fn judged(mut report: Report, yaml: &str) -> Report {
    report.apply(&read(yaml).unwrap());
    report
}

fn known(report: &Report) -> usize {
    report.findings.iter().filter(|finding| finding.known.is_some()).count()
}

fn written() -> String {
    Baseline::default().updated(&sample(), &Secrets::default()).to_yaml()
}

/// The text of the baseline `old`, brought up to date with `report`.
fn edited(old: &str, report: &Report) -> Result<String, Diagnostic> {
    read(old)?.updated(report, &Secrets::default()).edit_yaml(&Source::new("known.yaml", old))
}

/// The sample, once every fault is mended.
fn mended() -> Report {
    let mut report = Report { findings: Vec::new(), ..sample() };
    for result in report.requirements.iter_mut().filter(|result| result.status == RequirementStatus::Failed) {
        result.status = RequirementStatus::Passed;
    }
    for result in report.scenarios.iter_mut().filter(|result| result.status == ScenarioStatus::Failed) {
        result.status = ScenarioStatus::Passed;
        result.broken.clear();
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
    let new_file = Baseline::default().updated(&report, &Secrets::default()).to_yaml();
    assert_eq!(known(&judged(report.clone(), &new_file)), 3);
    for old in ["format: 1\nknown:\n    - scenario: a\n", "format: 1\nknown: [{ scenario: a }]\n"] {
        assert_eq!(known(&judged(report.clone(), &edited(old, &report).unwrap())), 3, "{old}");
    }
}

#[test]
fn an_entry_that_passes_fails_the_run() {
    let report = judged(mended(), &written());
    assert_eq!((report.verdict, report.stale.len()), (Verdict::Fail, 3));
    for format in Format::ALL.into_iter().filter(|format| *format != Format::Tests) {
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
    let new = read(old).unwrap().updated(&sample(), &Secrets::default());
    let yaml = new.to_yaml();
    assert!(yaml.contains("a banner") && yaml.contains("elsewhere") && !yaml.contains("ping"), "{yaml}");
    assert_eq!(new.len(), 3);
}

#[test]
fn an_edit_keeps_comments_order_and_layout() {
    let before = "# ours\nknown:   # by team\n\n  # storage\n  - scenario: 'zebra'   # slow\n    reason: |\n      one\n\n      # two\n";
    let stale = "  -\n    scenario: fixtures/ping\n# odd\n    reason: >\n      long\n";
    let after = "\n  # search\n  - { scenario: aardvark }\n";
    let end = "\n# the end\nformat: 1";
    for line_end in ["\n", "\r\n"] {
        let old = [before, stale, after, end].concat().replace('\n', line_end);
        let kept = [before, after].concat().replace('\n', line_end);
        let end = end.replace('\n', line_end);
        assert_eq!(edited(&old, &mended()).unwrap(), kept.clone() + &end);

        let new = edited(&old, &sample()).unwrap();
        assert!(new.starts_with(&(kept + "  - ")) && new.ends_with(&end), "{new}");
        assert_eq!(new.matches('\n').count(), new.matches(line_end).count());
        assert_eq!(judged(sample(), &new).verdict, Verdict::Pass);
        assert_eq!(edited(&new, &sample()).unwrap(), new);
    }
}

#[test]
fn entries_are_added_to_and_removed_from_any_style_of_list() {
    for old in [
        "# mine",
        "# mine\nformat: 1",
        "# mine\nformat: 1\nknown:",
        "# mine\nformat: 1\nknown: []",
        "\u{feff}format: 1\nknown: [ ] # mine\n",
        "---\n  format: 1\n  known: # mine\n...\n",
        "format: 1\nknown:\n- scenario: fixtures/ping\n# mine\n",
        "format: 1\nknown:\n  # mine\n  [{ scenario: fixtures/ping }, { scenario: \"a}\" }, { scenario: fixtures/ping }]",
        r#"{"format": 1, "known": [{"scenario": "mine"}]}"#,
    ] {
        let added = edited(old, &sample()).unwrap_or_else(|error| panic!("{old}\n{error}"));
        assert_eq!(judged(sample(), &added).verdict, Verdict::Pass, "{added}");
        let removed = edited(&added, &mended()).unwrap_or_else(|error| panic!("{added}\n{error}"));
        assert_eq!(judged(mended(), &removed).verdict, Verdict::Pass, "{removed}");
        assert!(removed.contains("mine") && Baseline::is_ours(&removed), "{removed}");
    }
}

#[test]
fn an_edit_that_would_damage_the_file_is_refused() {
    let old = "format: 1\nknown:\n- { scenario: fixtures/ping, reason: &why slow }\n- { scenario: b, reason: *why }\n";
    assert!(edited(old, &mended()).unwrap_err().to_string().contains("known.yaml was not written"));
}

#[test]
fn an_entry_that_was_added_during_the_run_is_not_dropped() {
    let later = read("format: 1\nknown: [{ scenario: fixtures/ping }]").unwrap();
    let mut updated = later.updated(&mended(), &Secrets::default());
    updated.keep_entries_added(&later, &later);
    assert!(updated.is_empty());
    updated.keep_entries_added(&Baseline::default(), &later);
    assert_eq!(updated.len(), 1);
}

#[test]
fn a_name_is_written_without_its_secret_and_matches_only_its_own_scenario() {
    let secrets = Secrets::default();
    secrets.add("sk-4f9a1c77e2");
    let report = sample_with(" sk-4f9a1c77e2");
    let yaml = Baseline::default().updated(&report, &secrets).to_yaml();
    assert!(!yaml.contains("4f9a1c77e2") && yaml.contains("[redacted]"), "{yaml}");
    for (mut report, excused) in [(report, 3), (sample_with(" other"), 0)] {
        report.apply_unmasked(&read(&yaml).unwrap(), &secrets);
        assert_eq!(known(&report), excused);
    }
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
        ("\nformat: '1'", "a whole number without quotes"),
        ("format: 1\nknown: [{ scenario: a, role: null }]", "expected text"),
        ("format: 1\nknown: [{ requirement: stdio.only-message-on-stdout }]", "did you mean `stdio.only-messages-on"),
        ("format: 1\nknown: [{ scenario: a, reasn: b }]", "did you mean `reason`"),
        ("server:\n  - ping: check", "no space after the colon"),
        ("server:\n  - 'ping:'", "a name is missing"),
        ("server: [ping,\n  'ping:check']", "both whole and by its checks"),
        ("\nservers: []", "unknown key `servers`"),
    ] {
        let error = read(yaml).unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains("known.yaml:2"), "{error}");
    }
}
