//! A target that is no MCP server gives one message with the cause, and passes nothing.

use wiremock::matchers::any;
use wiremock::{Mock, MockServer, ResponseTemplate};

use crate::support::{HttpMock, proctor};

fn assert_incomplete(target: &[&str], causes: &[&str]) {
    let run = proctor(&[&["check", "--json", "--timeout", "2s"], target].concat());
    let report = run.json();
    assert_eq!((run.status, &report["verdict"]), (3, &"incomplete".into()), "{report:#}");
    assert_eq!(report["findings"], serde_json::json!([]));
    assert!(!run.stdout.contains("\"passed\""), "{report:#}");
    let [reason] = &report["incomplete"].as_array().unwrap()[..] else { panic!("one reason: {report:#}") };
    assert!(causes.iter().all(|cause| reason.as_str().unwrap().contains(cause)), "{reason}");
}

async fn serving(response: ResponseTemplate) -> MockServer {
    let server = MockServer::start().await;
    Mock::given(any()).respond_with(response).mount(&server).await;
    server
}

#[test]
fn a_missing_command() {
    assert_incomplete(&["--", "no-such-mcp-server"], &["no-such-mcp-server", "not found"]);
}

#[cfg(unix)]
#[test]
fn a_command_that_dies_at_start() {
    assert_incomplete(&["--", "sh", "-c", "echo usage; echo no key >&2; exit 7"], &["status 7", "no key"]);
}

#[cfg(unix)]
#[test]
fn a_server_that_never_answers() {
    assert_incomplete(&["--", "sleep", "60"], &["did not answer initialize"]);
}

#[test]
fn a_closed_port() {
    let url = HttpMock::start(&[]).url.clone();
    assert_incomplete(&[&url], &["cannot connect"]);
}

#[tokio::test]
async fn a_url_that_serves_html() {
    let server = serving(ResponseTemplate::new(200).set_body_raw("<html></html>", "text/html")).await;
    assert_incomplete(&[&server.uri()], &["HTTP 200", "text/html"]);
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let server = serving(ResponseTemplate::new(307).insert_header("location", "/mcp/")).await;
    assert_incomplete(&[&server.uri()], &["307", "/mcp/"]);
    assert!(server.received_requests().await.unwrap().iter().all(|request| request.url.path() != "/mcp/"));
}

#[tokio::test]
async fn a_server_that_wants_credentials() {
    let server = serving(ResponseTemplate::new(401)).await;
    let run = proctor(&["check", "--json", &server.uri()]);
    assert_ne!(run.json()["verdict"], "pass");
    assert!(run.json()["incomplete"][0].as_str().unwrap().contains("401"), "{}", run.stdout);
}

#[test]
fn wrong_usage_starts_nothing() {
    for arguments in [&["check"][..], &["check", "ftp://host"], &["check", "--mock", "--only", "lifecycle/initalize"]] {
        assert_eq!(proctor(arguments).status, 2, "{arguments:?}");
    }
}
