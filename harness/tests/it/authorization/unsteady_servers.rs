//! A protected server is blamed only for what repeats, and only for what our token caused.

use std::sync::atomic::{AtomicUsize, Ordering};

use mcp_proctor::reports::{Report, RequirementStatus};
use mcp_proctor::scenarios::Revision;
use mcp_proctor::{Options, Target};
use serde_json::{Value, json};
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

use super::{broken, judge};

const GOOD: &str = "Bearer 3f9c77a0e41b5d68";

/// A correct server of 2025-11-25 that is its own issuer, and takes one token.
fn correct_answer(request: &Request, origin: &str) -> ResponseTemplate {
    let ok = |body: Value| ResponseTemplate::new(200).set_body_json(body);
    let message: Value = request.body_json().unwrap_or_default();
    let reply = |result: Value| ok(json!({ "jsonrpc": "2.0", "id": message["id"], "result": result }));
    match (request.url.path(), message["method"].as_str()) {
        ("/.well-known/oauth-protected-resource/mcp", _) => {
            ok(json!({ "resource": format!("{origin}/mcp"), "authorization_servers": [origin] }))
        }
        ("/.well-known/oauth-authorization-server", _) => ok(json!({
            "issuer": origin, "token_endpoint": format!("{origin}/token"), "grant_types_supported": ["client_credentials"],
        })),
        ("/mcp", _) if authorization(request) != Some(GOOD) => {
            ResponseTemplate::new(401).insert_header("www-authenticate", r#"Bearer scope="mcp""#)
        }
        ("/mcp", Some("initialize")) => reply(json!({
            "protocolVersion": "2025-11-25", "capabilities": { "tools": {} }, "serverInfo": { "name": "a", "version": "1" },
        }))
        .insert_header("mcp-session-id", "0b9f6c1e-52d7-4a38-9c44-e1a07d3b8f26"),
        ("/mcp", Some("tools/list")) => reply(json!({ "tools": [] })),
        ("/mcp", Some("notifications/initialized")) => ResponseTemplate::new(202),
        ("/mcp", None) => ResponseTemplate::new(405),
        _ => ResponseTemplate::new(404),
    }
}

fn authorization(request: &Request) -> Option<&str> {
    request.headers.get("authorization")?.to_str().ok()
}

fn has_bad_token(request: &Request) -> bool {
    authorization(request).is_some_and(|header| header != GOOD)
}

/// Judges that server behind something that answers some requests itself.
async fn judge_behind(front: impl Fn(&Request) -> Option<ResponseTemplate> + Send + Sync + 'static) -> Report {
    let server = MockServer::builder().start().await;
    let origin = server.uri();
    let answer = move |request: &Request| front(request).unwrap_or_else(|| correct_answer(request, &origin));
    Mock::given(any()).respond_with(answer).mount(&server).await;
    let mut target = Target::url(format!("{}/mcp", server.uri()).parse().unwrap());
    target.headers.insert("authorization", GOOD.parse().unwrap());
    judge(target, Options { revisions: Some(Revision::V2025_11_25.into()), ..Options::default() }).await
}

fn has_passed(report: &Report, id: &str) -> bool {
    report.requirements.iter().any(|result| result.id == id && result.status == RequirementStatus::Passed)
}

#[tokio::test]
async fn one_failure_is_asked_about_again() {
    type Chosen = fn(&Request) -> bool;
    let cases: [(Chosen, u16, &str); 5] = [
        (|request| request.url.path().contains("protected-resource"), 500, "auth.resource-metadata"),
        (|request| request.url.path().contains("authorization-server"), 500, "auth.issuer-metadata"),
        (|request| request.url.path() == "/mcp" && authorization(request).is_none(), 403, "auth.unauthorized-status"),
        (has_bad_token, 500, "auth.invalid-token-refused"),
        (has_bad_token, 403, "auth.invalid-token-refused"),
    ];
    for (is_chosen, status, id) in cases {
        let seen = AtomicUsize::new(0);
        let fails_once = move |request: &Request| {
            (is_chosen(request) && seen.fetch_add(1, Ordering::SeqCst) == 0).then(|| ResponseTemplate::new(status))
        };
        let report = judge_behind(fails_once).await;
        assert!(broken(&report).is_empty() && has_passed(&report, id), "{status} for {id}: {:#?}", report.findings);
    }
}

#[tokio::test]
async fn a_firewall_that_shuts_us_out_after_a_bad_token_gives_no_verdict() {
    let bad_tokens = AtomicUsize::new(0);
    let report = judge_behind(move |request| {
        let earlier = bad_tokens.fetch_add(usize::from(has_bad_token(request)), Ordering::SeqCst);
        (earlier > 0).then(|| ResponseTemplate::new(403))
    })
    .await;
    assert!(broken(&report).is_empty() && !has_passed(&report, "auth.invalid-token-refused"), "{:#?}", report.findings);
}

#[tokio::test]
async fn a_page_that_answers_anyone_at_the_endpoint_is_no_part_of_a_session() {
    let is_not_mcp = |request: &Request| request.url.path() == "/mcp" && request.method != "POST";
    let page = || ResponseTemplate::new(200).set_body_raw("<p>This is an MCP server.", "text/html");
    let report =
        judge_behind(move |request| (is_not_mcp(request) && authorization(request).is_none()).then(page)).await;
    assert!(broken(&report).is_empty() && has_passed(&report, "auth.every-request-checked"), "{:#?}", report.findings);
}
