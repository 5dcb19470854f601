//! JUnit XML: a suite for each subject, revision and transport. A case fails only for what fails the run.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::TOOL;
use crate::digest::{Blame, Setting};
use crate::text::{visible, visible_lines};
use crate::{Finding, Report, ScenarioStatus, StaleEntry};

pub fn render(report: &Report) -> String {
    let blame = Blame::new(report);
    let mut cases = BTreeMap::<Setting, Vec<TestCase>>::new();
    let mut shown = HashSet::new();
    for scenario in &report.scenarios {
        let findings = blame.of_scenario(scenario);
        shown.extend(findings.keys().copied());
        let mut case = case(report, &scenario.name, findings.into_values().collect());
        if scenario.status == ScenarioStatus::Skipped && matches!(case.status, TestCaseStatus::Success { .. }) {
            case.status = skipped(scenario.reason.as_deref().unwrap_or_default());
        }
        case.set_time(duration(scenario.seconds));
        cases.entry(scenario.setting()).or_default().push(case);
    }
    // What was seen outside any scenario, as in a recording.
    for (_, finding) in report.findings.iter().enumerate().filter(|(index, _)| !shown.contains(index)) {
        cases.entry(finding.setting()).or_default().push(case(report, &finding.requirement, vec![finding]));
    }
    let mut xml = quick_junit::Report::new(TOOL);
    xml.set_time(duration(report.seconds));
    xml.add_test_suites(cases.into_iter().map(|(setting, cases)| suite(&setting.to_string(), cases)));
    let run = cases_of_the_run(report);
    if !run.is_empty() {
        xml.add_test_suite(suite(TOOL, run));
    }
    let text = xml.to_string().expect("writing to memory cannot fail");
    // The schema of Jenkins allows this count on a suite, but not on the root.
    text.replacen(&format!(r#" skipped="{}""#, xml.skipped), "", 1)
}

fn case(report: &Report, name: &str, findings: Vec<&Finding>) -> TestCase {
    let (failing, others): (Vec<_>, Vec<_>) = findings.into_iter().partition(|finding| report.fails_on(finding));
    let in_full = |findings: &[&Finding]| findings.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n\n");
    let status = match (failing.first(), others.iter().find_map(|finding| finding.known.as_ref())) {
        (Some(first), _) => {
            let message = format!("{}: {}", first.headline, first.message);
            unsuccessful(NonSuccessKind::Failure, &first.requirement, &message, &in_full(&failing))
        }
        (None, Some(known)) => skipped(&format!("known failure: {}", known.reason.as_ref().unwrap_or(&known.entry))),
        (None, None) => TestCaseStatus::success(),
    };
    let mut case = TestCase::new(&*visible(name), status);
    if !others.is_empty() {
        case.set_system_out(in_full(&others));
    }
    case
}

/// What belongs to no scenario. A run without scenarios or findings is one case, as some readers refuse an empty file.
fn cases_of_the_run(report: &Report) -> Vec<TestCase> {
    let mut cases = Vec::new();
    if let Some(first) = report.incomplete.first() {
        let status = unsuccessful(NonSuccessKind::Error, "incomplete", first, &report.incomplete.join("\n\n"));
        cases.push(TestCase::new("the run is complete", status));
    } else if report.scenarios.is_empty() && report.findings.is_empty() {
        cases.push(TestCase::new("the run is complete", TestCaseStatus::success()));
    }
    for stale in &report.stale {
        let details = format!("{}: {}", stale.location, StaleEntry::HELP);
        let status = unsuccessful(NonSuccessKind::Failure, StaleEntry::ID, &stale.headline(), &details);
        cases.push(TestCase::new(format!("baseline: {}", visible(&stale.entry)), status));
    }
    cases
}

fn suite(name: &str, cases: Vec<TestCase>) -> TestSuite {
    let mut suite = TestSuite::new(&*visible(name));
    suite.set_time(cases.iter().filter_map(|case| case.time).fold(Duration::ZERO, Duration::saturating_add));
    for mut case in cases {
        // GitLab tells cases apart by this and their name.
        case.set_classname(&*visible(name));
        suite.add_test_case(case);
    }
    suite
}

fn unsuccessful(kind: NonSuccessKind, id: &str, message: &str, details: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(kind);
    status.set_type(&*visible(id)).set_description(visible_lines(details));
    status.set_message(&*visible(message.lines().next().unwrap_or_default()));
    status
}

fn skipped(reason: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::skipped();
    status.set_message(&*visible(reason));
    status
}

fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}
