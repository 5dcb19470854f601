//! A sign-in that cannot work says at which step, and sends credentials nowhere else.

use std::net::IpAddr;
use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;
use mcp_proctor::oauth::{Challenge, Credentials, HttpAgent, Identity, OAuthHttp, SignIn, SignInPlan};
use mcp_proctor::reports::{Report, Verdict};
use mcp_proctor::scenarios::wire::{BufferedRequest, BufferedResponse};
use mcp_proctor::{Error, Options, Target};
use serde_json::{Value, json};
use url::Url;
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, ResponseTemplate};

use super::{ANY_PORT, Protected, broken, judge};

async fn sign_in(setup: Value, plan: SignInPlan) -> Report {
    let server = Protected::with(setup).await;
    let credentials = Some(Credentials { plan, ..Credentials::default() });
    judge(Target { credentials, ..server.target() }, Options::default()).await
}

async fn assert_fails(setup: Value, words: &[&str]) -> Report {
    let report = sign_in(setup, SignInPlan::default()).await;
    let reasons = report.incomplete.join("\n");
    assert!(report.verdict != Verdict::Pass && words.iter().all(|word| reasons.contains(word)), "{words:?}: {reasons}");
    report
}

async fn canned(response: ResponseTemplate) -> MockServer {
    let server = MockServer::builder().start().await;
    Mock::given(any()).respond_with(response).mount(&server).await;
    server
}

fn with_endpoint(member: &str, server: &MockServer) -> Value {
    json!({ "issuer": { "metadata": { member: server.uri() } } })
}

fn with_issuer(issuer: &str) -> Value {
    json!({ "resource": { "metadata": { "authorization_servers": [issuer] } } })
}

#[tokio::test]
async fn an_issuer_that_is_down_is_named_and_not_blamed() {
    // A socket that is bound and never listens keeps its port closed.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind(ANY_PORT).unwrap();
    let busy = canned(ResponseTemplate::new(503)).await;
    let firewall = canned(ResponseTemplate::new(403).set_body_raw("<h1>Forbidden</h1>", "text/html")).await;
    for issuer in [format!("http://{}", closed.local_addr().unwrap()), busy.uri(), firewall.uri()] {
        let report = assert_fails(with_issuer(&issuer), &["at the authorization server metadata", &issuer]).await;
        assert_eq!((broken(&report), report.verdict), (vec![], Verdict::Incomplete));
    }
}

#[tokio::test]
async fn metadata_that_is_no_metadata_or_leads_in_circles_is_refused() {
    let page = canned(ResponseTemplate::new(200).set_body_string("<html>")).await;
    let report = assert_fails(with_issuer(&page.uri()), &["no metadata document"]).await;
    assert_eq!(broken(&report), ["auth.issuer-metadata"]);
    let circle = canned(ResponseTemplate::new(302).insert_header("location", "/again")).await;
    assert_fails(with_issuer(&circle.uri()), &["redirects away"]).await;
}

#[tokio::test]
async fn mismatched_metadata_and_refusals_name_their_steps() {
    let another = "https://another.invalid";
    let cases = [
        (json!({ "resource": { "metadata": { "resource": another } } }), "at the protected resource metadata"),
        (json!({ "issuer": { "metadata": { "issuer": another } } }), "at the authorization server metadata"),
        (json!({ "issuer": { "metadata": { "registration_endpoint": null } } }), "--client-id"),
        (json!({ "issuer": { "redirect": { "code": null, "error": "access_denied" } } }), "refused: access_denied"),
        (json!({ "issuer": { "redirect": { "iss": another } } }), "at the authorization request"),
        (json!({ "issuer": { "token": { "access_token": "unknown-here" } } }), "at the first use of the token"),
    ];
    for (setup, words) in cases {
        assert_fails(setup, &[words]).await;
    }
}

#[tokio::test]
async fn canned_failures_of_the_endpoints_name_their_steps() {
    let refusing = canned(ResponseTemplate::new(400).set_body_json(json!({ "error": "no_thanks" }))).await;
    for (member, step) in [
        ("registration_endpoint", "at the registration"),
        ("authorization_endpoint", "at the authorization request"),
        ("token_endpoint", "at the token request"),
    ] {
        assert_fails(with_endpoint(member, &refusing), &[step, "no_thanks"]).await;
    }
    let empty = canned(ResponseTemplate::new(200)).await;
    assert_fails(with_endpoint("token_endpoint", &empty), &["no `access_token`"]).await;
}

#[tokio::test]
async fn a_token_request_follows_no_redirect() {
    let elsewhere = canned(ResponseTemplate::new(200)).await;
    let moved = canned(ResponseTemplate::new(307).insert_header("location", elsewhere.uri())).await;
    assert_fails(with_endpoint("token_endpoint", &moved), &["at the token request", "HTTP 307"]).await;
    assert!(elsewhere.received_requests().await.unwrap().is_empty());
}

#[tokio::test]
async fn the_users_headers_stay_with_the_server() {
    let issuer = canned(ResponseTemplate::new(404)).await;
    let server = Protected::with(with_issuer(&issuer.uri())).await;
    let mut target = server.target();
    target.headers.insert("x-api-key", "for-the-server".parse().unwrap());
    target.headers.insert("authorization", "Bearer for-the-server".parse().unwrap());
    judge(target, Options::default()).await;
    let requests = issuer.received_requests().await.unwrap();
    assert!(!requests.is_empty() && !format!("{requests:?}").contains("for-the-server"));
}

#[tokio::test]
async fn credentials_go_to_no_other_issuer_than_the_pinned_one() {
    let client = Identity { id: "robot".into(), secret: Some("the-secret".into()), ..Identity::default() };
    let issuer = Some("https://trusted.invalid".into());
    let report =
        sign_in(json!({}), SignInPlan { machine: true, client: Some(client), issuer, ..SignInPlan::default() }).await;
    assert!(report.incomplete[0].contains("does not name https://trusted.invalid"), "{:?}", report.incomplete);
}

/// Plays a public server that names `issuer`, in memory, and keeps the URLs that were asked for.
struct Remote {
    issuer: &'static str,
    asked: Mutex<Vec<Url>>,
}

const REMOTE: &str = "https://203.0.113.1/mcp";

impl HttpAgent for Remote {
    fn fetch(&self, request: BufferedRequest, _: Vec<IpAddr>) -> BoxFuture<'_, Result<BufferedResponse, Error>> {
        self.asked.lock().unwrap().push(request.url);
        let metadata = json!({ "resource": REMOTE, "authorization_servers": [self.issuer] });
        Box::pin(
            async move { Ok(BufferedResponse { body: metadata.to_string().into(), ..BufferedResponse::empty(200) }) },
        )
    }
}

#[tokio::test]
async fn a_remote_server_sends_us_neither_inward_nor_to_plain_http() {
    let cases = [
        ("https://203.0.113.2", None),
        ("http://203.0.113.2", Some("does not use HTTPS")),
        ("http://127.0.0.1", Some("is on loopback")),
        ("https://[::1]", Some("is on loopback")),
        ("https://10.0.0.1", Some("has a private address")),
    ];
    for (issuer, refusal) in cases {
        let remote = Arc::new(Remote { issuer, asked: Mutex::default() });
        let endpoint = Url::parse(REMOTE).unwrap();
        let http = OAuthHttp::new(endpoint.clone(), Default::default(), remote.clone(), Default::default());
        let why = SignIn::begin(&http, &SignInPlan::default(), &Challenge::default()).await.err().unwrap().to_string();
        let stayed = remote.asked.lock().unwrap().iter().all(|url| url.origin() == endpoint.origin());
        assert_eq!(stayed, refusal.is_some(), "{issuer}: {why}");
        assert!(refusal.is_none_or(|words| why.contains(words)), "{issuer}: {why}");
    }
}
