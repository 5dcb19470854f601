//! What a run's summary says, and what it leaves to `-v`.

use mcp_proctor_reports::{
    Finding, Format, Known, Report, RequirementStatus, ScenarioStatus, Severity, Withheld, render,
};
use mcp_proctor_scenarios::Role;
use mcp_proctor_scenarios::catalogue::{self, Judging};

use crate::{plain, sample, verbose};

/// The sample as a pass, with this many warnings of the author's own, after five that an SDK has too.
fn passing(own_warnings: usize) -> Report {
    let mut report = sample();
    let warning = |id: String, sdks: &[&str]| Finding {
        requirement: id,
        severity: Severity::Warning,
        sdks: sdks.iter().map(ToString::to_string).collect(),
        ..sample().findings.remove(0)
    };
    report.findings = (0..5).map(|number| warning(format!("sdk.{number}"), &["Python 2"])).collect();
    report.findings.extend((0..own_warnings).map(|number| warning(format!("own.{number}"), &[])));
    report.routine_remarks.clone_from(&report.remarks);
    report.baseline_command = Some("mcp-proctor check --strict --write-baseline known.yaml --mock".into());
    report.conclude();
    report
}

#[test]
fn a_pass_is_short_says_nothing_of_failure_and_ends_with_the_tools() {
    for own_warnings in [0, 1] {
        let shown = plain(&passing(own_warnings));
        assert!(shown.lines().count() <= 20 && !shown.contains("failed"), "{shown}");
        assert!(shown.ends_with("(1.25 s) · 1 of 2 tools called: add --call NAME or --call-all\n"), "{shown}");
        assert_eq!(shown.matches("^ not JSON").count(), own_warnings, "{shown}");
        assert_eq!(shown.matches("stdout (Python 2)\n").count(), 5, "{shown}");
        assert!(shown.contains("\n  mcp-proctor check --strict --write-baseline known.yaml --mock\n"), "{shown}");
    }
}

#[test]
fn a_long_pass_folds_the_authors_notes_but_keeps_the_offending_line_of_each_warning() {
    let mut report = passing(3);
    report.findings[2].severity = Severity::Note;
    report.findings[3].sdks = ["Python 1", "Python 2", "Rust 3"].map(String::from).into();
    let shown = plain(&report);
    assert_eq!(shown.matches("^ not JSON").count(), 2, "{shown}");
    assert!(shown.contains("note[own.2]") && shown.contains("(Python 1/2, Rust 3)\n"), "{shown}");
}

#[test]
fn verbose_shows_what_is_folded_or_left_out() {
    let report = passing(0);
    for hidden in [
        "skipped: prompts/list: the server declares no prompts",
        "not called: add_note (not marked `readOnlyHint: true`; --call NAME calls one, and --call-all all)",
        "remark: not judged fully",
        "^ not JSON",
    ] {
        assert!(verbose(&report).contains(hidden) && !plain(&report).contains(hidden), "{hidden}");
    }
}

#[test]
fn a_finding_that_fails_the_run_is_never_folded() {
    let mut report = Report { strict: true, ..passing(0) };
    report.findings[0].known = Some(Known { entry: "sdk.0".into(), reason: Some("later".into()) });
    report.conclude();
    let shown = plain(&report);
    assert_eq!(shown.matches("^ not JSON").count(), 4, "{shown}");
    assert!(shown.contains("stdout (later)\n") && shown.contains("FAIL 4 warnings, 1 known finding"), "{shown}");
}

#[test]
fn every_format_names_the_sdks_and_puts_the_authors_own_first() {
    let mut report = Report { scenarios: Vec::new(), ..passing(1) };
    report.findings[1].severity = Severity::Error;
    report.conclude();
    for format in Format::ALL.into_iter().filter(|format| *format != Format::Tests) {
        let text = render(&report, format);
        assert!(text.contains("Python 2") && text.find("own.0").unwrap() < text.find("sdk.0").unwrap(), "{format}");
    }
}

#[test]
fn the_advice_names_only_a_flag_that_would_call_a_tool() {
    for (withheld, ending) in [
        (
            [Some(Withheld::OpenWorld), Some(Withheld::NotReadOnly)],
            "called: add --call-read-only, --call NAME or --call-all\n",
        ),
        ([Some(Withheld::OpenWorld), None], "called: add --call-read-only\n"),
        ([Some(Withheld::NoCalls); 2], "called: drop --no-calls\n"),
        ([None; 2], "0 of 2 tools called\n"),
    ] {
        let mut report = sample();
        for (tool, withheld) in report.tools.iter_mut().zip(withheld) {
            (tool.calls, tool.withheld) = (0, withheld);
        }
        assert!(plain(&report).ends_with(ending), "{}", plain(&report));
    }
    let mut report = sample();
    report.tools[0].succeeded = 0;
    assert!(plain(&report).contains("1 of 2 tools called (1 without success)"));
}

#[test]
fn a_requirement_that_was_not_observed_says_why() {
    let reason = |change: &dyn Fn(&mut Report)| {
        let mut report = sample();
        change(&mut report);
        report.conclude();
        let is_explained = |result: &mcp_proctor_reports::RequirementResult| {
            result.reason.is_some() == (result.status == RequirementStatus::NotObserved)
        };
        assert!(report.requirements.iter().all(is_explained));
        let reason = report.requirements[4].reason.clone().unwrap();
        assert!(render(&report, Format::Html).contains(&format!("Not observed: {}", &reason[..20])), "{reason}");
        reason
    };
    let test = |report: &mut Report, name: &str| report.requirements[4].tested_by = vec![name.to_owned()];
    assert_eq!(reason(&|_| {}), "nothing in this run gave occasion to judge it");
    assert_eq!(reason(&|it| test(it, "prompts/list")), "`prompts/list` was skipped: the server declares no prompts");
    let played = |report: &mut Report| {
        test(report, "prompts/list");
        report.scenarios[5].status = ScenarioStatus::Passed;
    };
    assert_eq!(reason(&played), "`prompts/list` was played, but gave no occasion to judge it");
    let in_another_shard = |report: &mut Report| {
        test(report, "other");
        report.shard = Some((1, 2));
    };
    assert_eq!(reason(&in_another_shard), "`other` was not selected");

    let unobservable = catalogue::all().iter().find_map(|entry| match entry.judging(Role::Server) {
        Judging::Unobservable(why) => Some((entry.id.to_string(), why)),
        _ => None,
    });
    let (id, why) = unobservable.unwrap();
    assert_eq!(reason(&|it| it.requirements[4].id.clone_from(&id)), format!("it cannot be seen from outside. {why}"));
}
