//! `--replica` and `--restart`: whether sessions and request state carry over to another instance.

use std::net::TcpListener;

use crate::support::{BINARY, Finished, HttpMock, proctor};

const SESSION: &str = "http.session-carries-over";
const STATE: &str = "mrtr.state-carries-over";

/// Its one tool takes a request state only from the process that gave it.
const FORGETFUL: &str = "
tools:
  - { name: confirm, annotations: { readOnlyHint: true, openWorldHint: false }, reply: Done. }
steps:
  - { on: tools/call, params: { requestState: { $absent: true } }, share: { asked: true } }
  - { on: tools/call, when: { variables: { asked: { $absent: true } } }, params: { requestState: { $type: string } }, error: { code: -32602 } }
  - { on: tools/call, when: { revisions: modern }, ask: { roots: { method: roots/list } } }
";

fn check(arguments: &[&str]) -> Finished {
    proctor(&[&["check", "--json", "--only", "instances"], arguments].concat())
}

pub fn status(run: &Finished, id: &str) -> String {
    let report = run.json();
    let entry = report["requirements"].as_array().unwrap().iter().find(|entry| entry["id"] == id);
    entry.unwrap_or_else(|| panic!("no {id} in {report:#}"))["status"].as_str().unwrap().to_owned()
}

/// The findings, apart from the notes on the mock's own schemas.
fn findings(run: &Finished) -> Vec<String> {
    let all = ["error", "warning", "note"].into_iter().flat_map(|severity| run.findings(severity));
    all.filter(|id| !id.starts_with("hosts.")).collect()
}

pub fn free_address() -> String {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string()
}

#[test]
fn a_session_that_a_replica_lacks_is_one_note_and_signed_state_carries_over() {
    let first = HttpMock::start(&[]);
    let second = HttpMock::start(&[]);
    let run = check(&["--only", "jsonrpc/ids", &first.url, "--replica", &second.url]);
    assert_eq!((run.status, findings(&run)), (0, vec![SESSION.to_owned()]), "{}", run.stdout);
    assert_eq!([status(&run, STATE), status(&run, "stateless.any-connection")], ["passed", "passed"]);
}

#[test]
fn replicas_without_sessions_share_a_conversation() {
    let mocks = [(); 3].map(|()| HttpMock::start(&["--stateless", "--era", "legacy"]));
    let run = check(&[&mocks[0].url, "--replica", &mocks[1].url, "--replica", &mocks[2].url]);
    assert_eq!((run.status, status(&run, SESSION)), (0, "passed".to_owned()), "{}", run.stdout);
}

#[test]
fn a_replica_that_is_down_leaves_the_run_incomplete() {
    let mock = HttpMock::start(&[]);
    let down = free_address();
    let run = check(&[&mock.url, "--replica", &format!("http://{down}/mcp")]);
    assert_eq!((run.status, findings(&run)), (3, Vec::new()), "{}", run.stdout);
    assert!(run.json()["incomplete"][0].as_str().unwrap().contains(&down));
}

#[test]
fn a_restart_loses_a_session_and_keeps_signed_state() {
    let address = free_address();
    let run =
        check(&["--restart", "--url", &format!("http://{address}/mcp"), "--", BINARY, "mock", "--http", &address]);
    assert_eq!((run.status, findings(&run)), (0, vec![SESSION.to_owned()]), "{}", run.stdout);
    assert!(run.stdout.contains("mcp-proctor check --restart --only instances/session"));
    assert_eq!(status(&run, STATE), "passed");
}

#[test]
fn a_session_that_a_restart_has_lost_must_get_404() {
    let script = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&script, "steps: [{ on: request, sending: 404, status: 400 }]").unwrap();
    let address = free_address();
    let mock = [BINARY, "mock", "--era", "legacy", "--http", &address, "--script", script.path().to_str().unwrap()];
    let run = check(&[&["--restart", "--url", &format!("http://{address}/mcp"), "--"], &mock[..]].concat());
    assert_eq!((run.status, run.findings("error")), (1, vec!["http.ended-session-404".to_owned()]), "{}", run.stdout);
}

#[test]
fn a_restart_over_stdio_loses_state_that_one_process_holds() {
    let script = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&script, FORGETFUL).unwrap();
    let run = check(&["--restart", "--", BINARY, "mock", "--script", script.path().to_str().unwrap()]);
    assert_eq!((run.status, findings(&run)), (0, vec![STATE.to_owned()]), "{}", run.stdout);
}

#[test]
fn a_restart_needs_a_command() {
    let run = check(&["--restart", "--mock"]);
    assert!(run.status == 2 && run.stderr.contains("--restart needs the command"), "{}", run.stderr);
}
