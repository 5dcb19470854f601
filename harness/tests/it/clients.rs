//! `check-client`, `run` and `mock --judge` on clients that are shell scripts.

use std::io::Write;
use std::process::Stdio;

use mcp_proctor::scenarios::json;
use serde_json::Value;

use crate::support::{command, proctor};

const INITIALIZE: &str = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"sh","version":"1"}}}"#;
const INITIALIZED: &str = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;
const CALL: &str =
    r#"{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"echo","arguments":{"text":"hi"}}}"#;

/// A client that sends these lines to the server at `$0`, once its `initialize` is answered.
fn client(lines: &[&str]) -> String {
    let rest: String = lines.iter().map(|line| format!("echo '{line}'; ")).collect();
    format!(
        r#": > "$0.out"; (echo '{INITIALIZE}'; until test -s "$0.out"; do sleep 0.02; done; {rest}) | "$0" >> "$0.out""#
    )
}

fn passes(report: &Value) -> usize {
    let all = json::items(&report["requirements"]).iter().chain(json::items(&report["scenarios"]));
    all.filter(|one| one["status"] == "passed").count()
}

#[test]
fn a_client_that_does_no_work_passes_nothing() {
    let only_connects = client(&[INITIALIZED]);
    for words in [&["true"][..], &["false"], &["no-such-client"], &["sh", "-c", &only_connects, "{server}"]] {
        let finished = proctor(&[&["check-client", "--json", "--fixtures", "--"], words].concat());
        assert_eq!((finished.status, passes(&finished.json())), (3, 0), "{words:?}: {}", finished.stdout);
    }
}

#[test]
fn a_failed_clients_stderr_is_in_the_report_and_not_in_a_scenarios_reason() {
    let report = proctor(&["check-client", "--json", "--", "sh", "-c", "echo boom >&2; exit 4"]).json();
    assert_eq!(report["scenarios"][0]["reason"], "it did not connect, and it exited with status 4");
    assert!(json::text(&report["incomplete"][0]).ends_with("\nboom"), "{report}");
}

#[test]
fn a_timeout_ends_the_whole_process_tree() {
    let folder = tempfile::tempdir().unwrap();
    let beat = folder.path().join("beat");
    let script = r#"(while :; do echo >> "$0"; sleep 0.02; done) & wait"#;
    let finished = proctor(&["check-client", "--timeout", "1s", "--", "sh", "-c", script, beat.to_str().unwrap()]);
    assert_eq!(finished.status, 3);
    assert!(finished.stdout.contains("no contact within 1s"), "{}", finished.stdout);
    let length = || std::fs::read(&beat).unwrap().len();
    let before = length();
    std::thread::sleep(std::time::Duration::from_millis(200));
    assert_eq!(length(), before);
}

#[test]
fn the_client_is_told_its_url_scenario_and_revision_and_secrets_stay_out() {
    let script = r#"echo "$MCP_CONFORMANCE_SCENARIO $MCP_CONFORMANCE_PROTOCOL_VERSION $KEY $0 ${MCP_CONFORMANCE_CONTEXT}" >&2; exit 1"#;
    let flags = ["check-client", "--fixtures", "--only", "http-custom-headers", "--env", "KEY=sesame-1234", "--"];
    let finished = proctor(&[&flags[..], &["sh", "-c", script, "--at={url}"]].concat());
    for told in ["http-custom-headers 2026-07-28", "--at=http://127.0.0.1:", "{\"toolCalls\":["] {
        assert!(finished.stdout.contains(told), "{told}: {}", finished.stdout);
    }
    assert!(!finished.stdout.contains("sesame-1234"));
    assert_eq!(proctor(&["check-client", "--", "client", "{url}", "{server}"]).status, 2);
}

#[test]
fn a_stdio_client_is_judged_and_a_baseline_excuses_it() {
    let folder = tempfile::tempdir().unwrap();
    let baseline = folder.path().join("known.yaml");
    let check = |flags: &[&str], lines: &[&str]| {
        let command = ["--", "sh", "-c", &client(lines), "{server}"];
        proctor(&[&["check-client", "--json", "--only", "errand/fewest-capabilities"], flags, &command].concat())
    };
    assert_eq!(check(&[], &[INITIALIZED, CALL]).status, 0);
    let faulty = check(&[], &[CALL]);
    assert_eq!((faulty.status, faulty.findings("error")), (1, vec!["lifecycle.initialized-sent".to_owned()]));
    assert_eq!(check(&["--write-baseline", baseline.to_str().unwrap()], &[CALL]).status, 0);
    assert_eq!(check(&["--baseline", baseline.to_str().unwrap()], &[CALL]).status, 0);
}

#[test]
fn own_scenarios_test_a_client() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("client.yaml");
    let run = |expectation: &str| {
        std::fs::write(&file, format!("\u{feff}# mine\r\nname: mine\r\n\r\nexpect:\r\n  - {expectation}\r\n")).unwrap();
        proctor(&["run", file.to_str().unwrap(), "--", "sh", "-c", &client(&[INITIALIZED, CALL]), "{server}"])
    };
    assert_eq!(run("then: { tool: echo, arguments: { text: hi } }").status, 0);
    let unmet = run("then: { tool: echo, arguments: { text: bye } }");
    assert_eq!(unmet.status, 1);
    assert!(unmet.stdout.contains("client.yaml:5") && unmet.stdout.contains("arguments.text"), "{}", unmet.stdout);
    assert_eq!(run("{ after: { method: prompts/list }, never: { tool: echo } }").status, 1);
    let typo = run("never: { tol: echo }");
    assert!(typo.status == 2 && typo.stderr.contains("did you mean `tool`"), "{}", typo.stderr);
}

#[test]
fn a_misspelt_variable_fails_a_client_scenario_and_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("client.yaml");
    let run = |second: &str| {
        let first = "then: { tool: echo, arguments: { $capture: sent } }";
        std::fs::write(&file, format!("name: mine\nexpect:\n  - {first}\n  - {second}\n")).unwrap();
        proctor(&["run", file.to_str().unwrap(), "--", "sh", "-c", &client(&[INITIALIZED, CALL]), "{server}"])
    };
    let correct = run(r#"never: { tool: echo, arguments: { text: { $not: "${sent.text}" } } }"#);
    assert_eq!(correct.status, 0, "{}{}", correct.stdout, correct.stderr);
    for (expectation, variable) in [
        (r#"never: { tool: echo, arguments: { text: { $not: "${sent.txet}" } } }"#, "txet"),
        (r#"never: { tool: echo, arguments: { text: "${sent.txet}" } }"#, "txet"),
        (r#"then: { tool: echo, arguments: { text: { $not: "${sent.txet}" } } }"#, "txet"),
        (r#"then: { tool: echo, arguments: { $not: "${snet}" } }"#, "snet"),
    ] {
        let typo = run(expectation);
        let output = typo.stdout + &typo.stderr;
        assert!(matches!(typo.status, 1 | 2) && output.contains(variable), "{expectation}: {output}");
        assert!(!output.contains("nothing that matches"), "{expectation}: {output}");
    }
}

#[test]
fn the_mock_reports_on_its_client_and_keeps_stdout_for_messages() {
    let mut mock = command(&["mock", "--json"]);
    let mut mock = mock.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    writeln!(mock.stdin.take().unwrap(), "{INITIALIZE}\n{INITIALIZED}\nhello\n{CALL}").unwrap();
    let output = mock.wait_with_output().unwrap();
    let report: Value = serde_json::from_slice(&output.stderr).unwrap();
    assert_eq!(report["findings"][0]["requirement"], "stdio.only-messages-on-stdin");
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).lines().all(|line| line.starts_with("{\"jsonrpc\"")));
    assert_eq!(proctor(&["mock", "--judge"]).status, 3);
}

#[test]
fn listening_ends_with_a_report_when_the_client_leaves() {
    let mut check = command(&["check-client", "--listen", "--json"]);
    let mut check = check.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = std::io::BufRead::lines(std::io::BufReader::new(check.stderr.take().unwrap())).map(Result::unwrap);
    let server = lines.find_map(|line| line.strip_prefix("command: ").map(str::to_owned)).unwrap();
    assert!(std::process::Command::new("sh").args(["-c", &client(&[CALL]), &server]).status().unwrap().success());
    let report: Value = serde_json::from_slice(&check.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(report["findings"][0]["requirement"], "lifecycle.initialized-sent");
}
