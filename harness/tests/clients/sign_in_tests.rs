//! Tests of judging a client's sign-in, besides the seeded faults.

use libtest_mimic::Trial;
use mcp_proctor::client::{Client, ClientRun, Errand, cases};
use mcp_proctor::reports::{Report, RequirementStatus, ScenarioStatus, Verdict};
use mcp_proctor::scenarios::catalogue::{self, Judging, Tag};
use mcp_proctor::scenarios::{Revision, Revisions, Role};
use mcp_proctor::{Options, suite};

use super::fault::{self, FaultyClient, Habit, SignInFault};
use super::sign_in;

pub fn trials() -> Vec<Trial> {
    let tests: [(&str, fn()); 6] = [
        ("a_correct_client_passes_everything", a_correct_client_passes_everything),
        ("stopping_before_the_step_under_test_is_no_pass", stopping_before_the_step_under_test_is_no_pass),
        ("a_client_without_oauth_neither_passes_nor_fails", a_client_without_oauth_neither_passes_nor_fails),
        ("no_credential_reaches_a_report", no_credential_reaches_a_report),
        ("a_client_need_not_act_for_itself", a_client_need_not_act_for_itself),
        ("a_client_is_held_only_to_its_own_revision", a_client_is_held_only_to_its_own_revision),
    ];
    let trial = |(name, test): (&str, fn())| {
        Trial::test(format!("client_sign_in::{name}"), move || {
            test();
            Ok(())
        })
    };
    tests.map(trial).into()
}

fn client(fault: SignInFault) -> Client {
    Client::over_http(move |errand| sign_in::run(errand, fault.clone()))
}

fn fault_named(name: &str) -> SignInFault {
    match fault::all().iter().find(|fault| fault.heading.name == name).map(|fault| &fault.client) {
        Some(FaultyClient::SignIn(fault)) => fault.clone(),
        _ => panic!("`{name}` is no fault of signing in"),
    }
}

#[tokio::main(flavor = "current_thread")]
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

fn has_passed(report: &Report, id: &str) -> bool {
    report.requirements.iter().any(|result| result.id == id && result.status == RequirementStatus::Passed)
}

fn assert_incomplete_without_findings(report: &Report) {
    assert!(report.findings.is_empty(), "{:#?}", report.findings);
    assert_eq!(report.verdict, Verdict::Incomplete);
}

fn a_correct_client_passes_everything() {
    let report = check(client(SignInFault::default()), "auth", "2025-03-26..".parse().unwrap());
    let not_passed: Vec<_> = report.scenarios.iter().filter(|one| one.status != ScenarioStatus::Passed).collect();
    assert!(not_passed.is_empty() && report.verdict == Verdict::Pass, "{not_passed:#?}");
    assert!(report.findings.is_empty(), "{:#?}", report.findings);
    for entry in catalogue::all().iter().filter(|entry| entry.has_tag(Tag::Authorization)) {
        if entry.binds(Role::Client) && entry.judging(Role::Client) == Judging::Judged {
            assert!(has_passed(&report, entry.id.as_str()), "{} was not seen to hold", entry.id);
        }
    }
}

fn stopping_before_the_step_under_test_is_no_pass() {
    const SCENARIO: &str = "auth/iss-wrong-issuer";
    let revisions = Revision::V2026_07_28.into();
    for name in ["code-never-redeemed", "made-up-client-id"] {
        let report = check(client(fault_named(name)), SCENARIO, revisions);
        assert_eq!(status(&report, SCENARIO), ScenarioStatus::Skipped);
    }
    let faulty_only_there = Client::over_http(|errand: Errand| {
        let fault = if errand.scenario == SCENARIO { fault_named("made-up-client-id") } else { SignInFault::default() };
        sign_in::run(errand, fault)
    });
    let report = check(faulty_only_there, SCENARIO, revisions);
    assert_eq!(status(&report, "auth/metadata-default"), ScenarioStatus::Passed);
    assert_ne!(status(&report, SCENARIO), ScenarioStatus::Passed);
    assert!(!has_passed(&report, "auth.iss-validated"));
}

fn a_client_without_oauth_neither_passes_nor_fails() {
    let does_nothing = Client::over_http(async |_| Ok::<_, String>(()));
    let knows_no_oauth = client(SignInFault { habits: vec![Habit::KnowsNoOauth], edits: Vec::new() });
    for client in [does_nothing, knows_no_oauth] {
        let report = check(client, "auth", "2025-11-25..".parse().unwrap());
        assert!(report.scenarios.iter().all(|one| one.status == ScenarioStatus::Skipped), "{:#?}", report.scenarios);
        assert_incomplete_without_findings(&report);
    }
}

fn a_client_need_not_act_for_itself() {
    const SCENARIO: &str = "auth/client-credentials-jwt";
    let only_for_users = Client::over_http(|mut errand: Errand| {
        errand.scenario = "auth/pre-registration".to_owned();
        errand.context.remove("private_key_pem");
        sign_in::run(errand, SignInFault::default())
    });
    let report = check(only_for_users, SCENARIO, Revision::V2026_07_28.into());
    assert!(report.findings.is_empty(), "{:#?}", report.findings);
    assert_eq!(status(&report, SCENARIO), ScenarioStatus::Skipped);
}

fn no_credential_reaches_a_report() {
    // Every code, verifier and token of the mock has a run of at least this many characters of base64.
    const RANDOM_CHARS: usize = 43;
    let faults = [
        ("state-unchecked", "auth/state-mismatch"),
        ("token-in-query", "auth/metadata-default"),
        ("endless-step-up", "auth/scope-retry-limit"),
        ("given-credentials-go-anywhere", "auth/pre-registration-moved"),
        ("no-resource-in-token-request", "auth/token-endpoint-auth-post"),
    ];
    for (fault, scenario) in faults {
        let report = check(client(fault_named(fault)), scenario, Revision::V2026_07_28.into());
        assert!(!report.findings.is_empty(), "{fault}");
        for line in report.findings.iter().flat_map(|finding| &finding.evidence) {
            let mut runs = line.text.split(|it: char| !it.is_ascii_alphanumeric() && !"-_".contains(it));
            assert!(runs.all(|run| run.len() < RANDOM_CHARS || run.ends_with("_supported")), "{fault}: {}", line.text);
        }
    }
}

fn a_client_is_held_only_to_its_own_revision() {
    let always_legacy = Client::over_http(|mut errand: Errand| {
        errand.revision = Revision::V2025_11_25;
        sign_in::run(errand, fault_named("no-application-type"))
    });
    assert_incomplete_without_findings(&check(always_legacy, "auth/metadata-default", Revision::V2026_07_28.into()));
}
