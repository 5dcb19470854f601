//! Judging a protected server: every seeded fault is reported, and legal variations are not.

use mcp_proctor::mock::oauth::Setup;
use mcp_proctor::mock::{Mock, faults};
use mcp_proctor::oauth::Credentials;
use mcp_proctor::reports::{Report, RequirementStatus, ScenarioStatus, Severity, Verdict};
use mcp_proctor::scenarios::{Revision, Revisions};
use mcp_proctor::{Options, Target};
use serde_json::json;

use super::{ANY_PORT, Protected, broken, judge, judged};

async fn signed_in(server: &Protected, revisions: Option<Revisions>) -> Report {
    let target = Target { credentials: Some(Credentials::default()), ..server.target() };
    judge(target, Options { revisions, ..Options::default() }).await
}

fn has(report: &Report, id: &str, status: RequirementStatus) -> bool {
    report.requirements.iter().any(|result| result.id == id && result.status == status)
}

#[test]
fn every_judged_requirement_has_a_fault() {
    let is_seeded = |id: &&str| faults::of_authorization().iter().any(|fault| fault.breaks.id.as_str() == *id);
    assert_eq!(judged().filter(|id| !is_seeded(id)).collect::<Vec<_>>(), [""; 0]);
}

#[tokio::test]
async fn every_seeded_fault_gives_one_finding_that_marks_it() {
    let mut problems = Vec::new();
    for fault in faults::of_authorization() {
        let server = Protected::start(fault.authorization.clone().unwrap()).await;
        let revision = fault.breaks.revisions.iter().rfind(|revision| fault.heading.when.revisions.contains(*revision));
        let report = if fault.heading.tags.iter().any(|tag| tag == "no-sign-in") {
            judge(server.target(), Options::default()).await
        } else {
            signed_in(&server, revision.map(Into::into)).await
        };
        for problem in crate::evidence::problems(&report, fault.breaks.id.as_str(), fault.shows.as_deref()) {
            problems.push(format!("{}: {problem}", fault.heading.name));
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[tokio::test]
async fn the_reference_server_is_seen_to_keep_every_requirement() {
    let separate = signed_in(&Protected::start(Setup::default()).await, Some("2025-06-18..".parse().unwrap())).await;
    let bare = json!({ "resource": { "metadata_at": null }, "issuer": { "cohosted": true, "metadata_at": null,
        "metadata": { "authorization_response_iss_parameter_supported": null }, "redirect": { "iss": null } } });
    let oldest = signed_in(&Protected::with(bare).await, Some(Revision::V2025_03_26.into())).await;
    assert_eq!((broken(&separate), separate.verdict), (vec![], Verdict::Pass), "{separate:#?}");
    assert_eq!(broken(&oldest), ["auth.issuer-metadata"]);
    let endpoints = json!({ "authorization_endpoint": "https://issuer.invalid/a", "token_endpoint": "https://issuer.invalid/t",
        "registration_endpoint": null, "introspection_endpoint": null, "jwks_uri": null });
    let on_https = Protected::with(json!({ "issuer": { "metadata": endpoints } })).await;
    let on_https = judge(on_https.target(), Options::default()).await;
    let is_passed =
        |id: &&str| [&separate, &oldest, &on_https].iter().any(|report| has(report, id, RequirementStatus::Passed));
    assert_eq!(judged().filter(|id| !is_passed(id)).collect::<Vec<_>>(), [""; 0]);
}

#[tokio::test]
async fn legal_variations_raise_nothing() {
    let variations = [
        json!({ "resource": { "challenge": { "resource_metadata": null } } }),
        json!({ "resource": { "metadata_at": "/elsewhere.json" } }),
        json!({ "resource": { "metadata_at": "/.well-known/oauth-protected-resource",
            "metadata": { "resource": "{origin}/" } } }),
        json!({ "resource": { "open": ["initialize", "notifications/initialized", "server/discover", "GET"] } }),
        json!({ "resource": { "method_scopes": { "tools/list": ["mcp:list"] } } }),
        json!({ "issuer": { "path": "/tenant", "metadata_at": "/tenant/.well-known/openid-configuration" } }),
        json!({ "issuer": { "cohosted": true } }),
        json!({ "issuer": { "token": { "refresh_token": null, "expires_in": null, "token_type": "bearer" } } }),
        json!({ "issuer": { "metadata": { "token_endpoint_auth_methods_supported": ["client_secret_post"] } } }),
        json!({ "issuer": { "metadata": { "mcp_proctor_mint_endpoint": null } } }),
    ];
    for variation in variations {
        let report = signed_in(&Protected::with(variation.clone()).await, None).await;
        assert_eq!((broken(&report), report.verdict), (vec![], Verdict::Pass), "{variation}: {report:#?}");
    }
}

#[tokio::test]
async fn an_unverified_signature_is_found_without_credentials() {
    let server = Protected::with(json!({ "resource": { "lapses": ["ignores-signatures"] } })).await;
    assert_eq!(broken(&judge(server.target(), Options::default()).await), ["auth.invalid-token-refused"]);
}

#[tokio::test]
async fn independent_faults_of_token_validation_are_each_reported() {
    let setup = json!({ "resource": { "lapses": ["ignores-signatures"], "statuses": { "expired": 200 } } });
    let report = signed_in(&Protected::with(setup).await, Some(Revision::V2026_07_28.into())).await;
    assert_eq!(broken(&report), ["auth.expired-token-refused", "auth.invalid-token-refused"]);
}

#[tokio::test]
async fn a_public_url_as_the_resource_of_a_local_server_is_only_a_warning() {
    for (resource, severity) in [("https://mcp.invalid/mcp", Severity::Warning), ("{origin}/other", Severity::Error)] {
        let server = Protected::with(json!({ "resource": { "metadata": { "resource": resource } } })).await;
        let report = judge(server.target(), Options::default()).await;
        assert_eq!((broken(&report), report.findings[0].severity), (vec!["auth.resource-metadata-matches"], severity));
    }
}

#[tokio::test]
async fn without_credentials_what_is_public_is_judged_and_the_run_is_no_pass() {
    let server = Protected::start(Setup::default()).await;
    let report = judge(server.target(), Options::default()).await;
    assert_eq!((broken(&report), report.verdict), (vec![], Verdict::Incomplete));
    assert!(has(&report, "auth.issuer-matches", RequirementStatus::Passed));
    for id in ["auth.audience-validated", "auth.invalid-token-refused", "auth.iss-sent", "auth.issuer-https"] {
        assert!(
            has(&report, id, RequirementStatus::NotObserved) && !has(&report, id, RequirementStatus::Passed),
            "{id}"
        );
    }
    assert!(report.remarks.iter().any(|remark| remark.contains("the rest was not")), "{:?}", report.remarks);
    assert!(server.guard.log().entries().iter().all(|entry| entry.request.url.path() != "/register"));
}

#[tokio::test]
async fn without_credentials_a_server_that_is_its_own_issuer_is_judged_in_2025_03_26() {
    let server = Protected::with(json!({ "resource": { "metadata_at": null }, "issuer": { "cohosted": true } })).await;
    let report = judge(server.target(), Options::default()).await;
    assert_eq!((broken(&report), &report.subjects[0].revisions), (vec![], &vec![Revision::V2025_03_26]));
}

#[tokio::test]
async fn a_server_without_authorization_is_not_bound() {
    let listening = Mock::default().listen(ANY_PORT).await.unwrap();
    let report = judge(Target::url(listening.url().parse().unwrap()), Options::default()).await;
    assert!(report.scenarios.iter().all(|scenario| scenario.status == ScenarioStatus::Skipped));
    assert!(judged().all(|id| !has(&report, id, RequirementStatus::Passed)));
    assert!(has(&report, "auth.resource-metadata", RequirementStatus::NotApplicable));
}
