//! The report as JUnit XML: a suite for each subject, revision and transport, and a case for each scenario.
//! A case fails only for a finding that fails the run.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::TOOL;
use crate::lookup::{FindingIndex, IndexedFinding, Setting};
use crate::model::{Finding, Report, ScenarioStatus, StaleEntry};
use crate::text::{visible, visible_lines};

const COMPLETION_CASE: &str = "the run is complete";

pub fn render(report: &Report) -> String {
    let mut xml = quick_junit::Report::new(TOOL);
    xml.set_time(duration(report.seconds));
    for (setting, cases) in cases_by_setting(report) {
        xml.add_test_suite(suite(&setting.to_string(), cases));
    }
    let other_cases = cases_of_the_whole_run(report);
    if !other_cases.is_empty() {
        xml.add_test_suite(suite(TOOL, other_cases));
    }
    let text = xml.to_string().expect("writing to memory cannot fail");
    // Jenkins's schema allows a count of skipped cases on a suite, but not on the root element.
    text.replacen(&format!(r#" skipped="{}""#, xml.skipped), "", 1)
}

fn cases_by_setting(report: &Report) -> BTreeMap<Setting<'_>, Vec<TestCase>> {
    let index = FindingIndex::new(report);
    let mut cases = BTreeMap::<_, Vec<_>>::new();
    let mut shown = HashSet::new();
    for scenario in &report.scenarios {
        let findings = index.of_scenario(scenario);
        shown.extend(findings.iter().map(|indexed| indexed.index));
        let mut case = case(report, &scenario.name, &findings);
        if scenario.status == ScenarioStatus::Skipped && matches!(case.status, TestCaseStatus::Success { .. }) {
            case.status = skipped(scenario.reason.as_deref().unwrap_or_default());
        }
        case.set_time(duration(scenario.seconds));
        cases.entry(scenario.setting()).or_default().push(case);
    }
    // A finding outside any scenario, as in a recording, gets a case of its own.
    for indexed in IndexedFinding::all(report).filter(|indexed| !shown.contains(&indexed.index)) {
        let case = case(report, &indexed.finding.requirement, &[indexed]);
        cases.entry(indexed.finding.setting()).or_default().push(case);
    }
    cases
}

fn case(report: &Report, name: &str, findings: &[IndexedFinding<'_>]) -> TestCase {
    let (failing, others): (Vec<_>, Vec<_>) =
        findings.iter().map(|indexed| indexed.finding).partition(|finding| report.fails_on(finding));
    let status = if let Some(first) = failing.first() {
        let message = format!("{}: {}", first.headline, first.message);
        unsuccessful(NonSuccessKind::Failure, &first.requirement, &message, &in_full(&failing))
    } else if let Some(known) = others.iter().find_map(|finding| finding.known.as_ref()) {
        skipped(&format!("known failure: {}", known.reason.as_ref().unwrap_or(&known.entry)))
    } else {
        TestCaseStatus::success()
    };
    let mut case = TestCase::new(&*visible(name), status);
    if !others.is_empty() {
        case.set_system_out(in_full(&others));
    }
    case
}

fn in_full(findings: &[&Finding]) -> String {
    findings.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n\n")
}

/// Returns the cases for an incomplete run and for stale baseline entries.
fn cases_of_the_whole_run(report: &Report) -> Vec<TestCase> {
    let mut cases = Vec::new();
    if let Some(first) = report.incomplete.first() {
        let status = unsuccessful(NonSuccessKind::Error, "incomplete", first, &report.incomplete.join("\n\n"));
        cases.push(TestCase::new(COMPLETION_CASE, status));
    } else if report.scenarios.is_empty() && report.findings.is_empty() {
        // Some CI services refuse a file with no cases.
        cases.push(TestCase::new(COMPLETION_CASE, TestCaseStatus::success()));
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
        // GitLab tells cases apart by their class name and their name.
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
