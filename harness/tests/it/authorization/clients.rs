//! Judging a client's sign-in: every seeded fault is reported, and a correct client passes.

use mcp_proctor::client::{Client, ClientRun, Errand, cases};
use mcp_proctor::reports::{Report, RequirementStatus, ScenarioStatus, Verdict};
use mcp_proctor::scenarios::{Revision, Revisions, Role};
use mcp_proctor::{Options, suite};

use super::faulty_client::{Fault, errand, faults};
use super::{broken, judged};

fn client(fault: Fault, speaks: Option<Revision>) -> Client {
    Client::over_http(move |told: Errand| {
        let fault = fault.clone();
        async move { errand(&fault, speaks.unwrap_or(told.revision), told).await }
    })
}

async fn check(client: Client, only: &str, revisions: Revisions) -> Report {
    let cases: Vec<_> =
        cases::fixtures().iter().filter(|case| suite::is_named(&case.scenario.heading.name, only)).collect();
    let run = ClientRun::new(client, Options { revisions: Some(revisions), jobs: 4, ..Options::default() });
    run.play(&cases).await;
    run.report()
}

fn status(report: &Report, name: &str) -> ScenarioStatus {
    report.scenarios.iter().find(|scenario| scenario.name == name).unwrap().status
}

fn fault(name: &str) -> Fault {
    faults().into_iter().find(|fault| fault.name == name).unwrap()
}

#[test]
fn every_judged_requirement_has_a_fault() {
    let seeded: Vec<_> = faults().into_iter().map(|fault| fault.breaks).collect();
    assert_eq!(judged(Role::Client).filter(|id| !seeded.iter().any(|one| one == id)).collect::<Vec<_>>(), [""; 0]);
}

#[tokio::test]
async fn every_seeded_fault_is_reported_and_nothing_else_is_an_error() {
    let mut wrong = Vec::new();
    for fault in faults() {
        let case = cases::fixtures().iter().find(|case| case.scenario.heading.name == fault.scenario).unwrap();
        let revision = case.scenario.heading.when.revisions.iter().next_back().unwrap();
        let report = check(client(fault.clone(), None), &fault.scenario, revision.into()).await;
        let other = report.findings.iter().any(|one| one.requirement != fault.breaks && report.fails_on(one));
        if other || !broken(&report).contains(&fault.breaks.as_str()) {
            wrong.push(format!("{} ({}): {:?} {:?}", fault.name, fault.description, broken(&report), report.scenarios));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[tokio::test]
async fn a_correct_client_passes_every_scenario_and_is_seen_to_keep_every_requirement() {
    let report = check(client(Fault::default(), None), "auth", "2025-03-26..".parse().unwrap()).await;
    let unpassed: Vec<_> = report.scenarios.iter().filter(|one| one.status != ScenarioStatus::Passed).collect();
    assert!(unpassed.is_empty() && report.verdict == Verdict::Pass, "{unpassed:#?}");
    assert_eq!(broken(&report), [""; 0]);
    let held =
        |id: &&str| report.requirements.iter().any(|one| one.id == *id && one.status == RequirementStatus::Passed);
    assert_eq!(judged(Role::Client).filter(|id| !held(id)).collect::<Vec<_>>(), [""; 0]);
}

#[tokio::test]
async fn a_client_that_stops_before_the_step_under_test_does_not_pass() {
    let (name, revision) = ("auth/iss-wrong-issuer", Revision::V2026_07_28);
    for stops in ["code-never-redeemed", "made-up-client-id"] {
        assert_eq!(
            status(&check(client(fault(stops), None), name, revision.into()).await, name),
            ScenarioStatus::Skipped
        );
    }
    let does_only_the_plainest = Client::over_http(move |told: Errand| async move {
        let fault = if told.scenario == name { fault("made-up-client-id") } else { Fault::default() };
        errand(&fault, revision, told).await
    });
    let report = check(does_only_the_plainest, name, revision.into()).await;
    assert_eq!(status(&report, "auth/metadata-default"), ScenarioStatus::Passed);
    assert_ne!(status(&report, name), ScenarioStatus::Passed);
    assert!(
        report.requirements.iter().all(|one| one.id != "auth.iss-validated" || one.status != RequirementStatus::Passed)
    );
}

#[tokio::test]
async fn a_client_that_does_nothing_or_knows_no_oauth_passes_nothing_and_is_not_blamed() {
    let no_oauth: Fault = serde_json::from_value(serde_json::json!({
        "name": "", "description": "", "breaks": "", "scenario": "", "habits": ["knows-no-oauth"],
    }))
    .unwrap();
    for client in [Client::over_http(async |_| Ok::<_, String>(())), client(no_oauth, None)] {
        let report = check(client, "auth", "2025-11-25..".parse().unwrap()).await;
        assert!(report.scenarios.iter().all(|one| one.status == ScenarioStatus::Skipped), "{:#?}", report.scenarios);
        assert_eq!((broken(&report), report.verdict), (vec![], Verdict::Incomplete));
    }
}

#[tokio::test]
async fn a_client_is_not_held_to_a_revision_that_it_does_not_speak() {
    let legacy = client(fault("no-application-type"), Some(Revision::V2025_11_25));
    let report = check(legacy, "auth/metadata-default", Revision::V2026_07_28.into()).await;
    assert_eq!((broken(&report), report.verdict), (vec![], Verdict::Incomplete));
}
