//! `check --fixtures`: a fixture that misbehaves fails its scenario, and one that is missing does not pass.

use serde_json::Value;

use crate::support::{BINARY, Finished, HttpMock, proctor};

/// Plays the official scenarios alone, against the mock with this script.
fn check(script: &str, flags: &[&str]) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("script.yaml");
    std::fs::write(&path, script).unwrap();
    let ours = ["check", "--fixtures", "--json", "--timeout", "2s"];
    proctor(&[&ours, flags, &["--", BINARY, "mock", "--script", path.to_str().unwrap()]].concat())
}

/// The names of the scenarios that have this status in some revision.
fn named(finished: &Finished, status: &str) -> Vec<String> {
    let report: Value = finished.json();
    let scenarios = report["scenarios"].as_array().unwrap().iter().filter(|scenario| scenario["status"] == status);
    let mut names: Vec<_> = scenarios.map(|scenario| scenario["name"].as_str().unwrap().to_owned()).collect();
    names.sort();
    names.dedup();
    names
}

#[test]
fn the_mock_passes_every_official_scenario() {
    let finished = proctor(&["check", "--mock", "--fixtures", "--strict", "--json", "--tag", "fixtures"]);
    assert_eq!(finished.status, 0, "{}", finished.stdout);
    assert_eq!(named(&finished, "skipped"), [""; 0]);
    assert!(named(&finished, "passed").contains(&"json-schema-2020-12".to_owned()));
}

#[test]
fn fixtures_that_return_nothing_fail() {
    let script = "
        steps:
          - { on: tools/call, reply: { content: [] } }
          - { on: prompts/get, reply: { messages: [] } }
          - { on: resources/read, reply: { contents: [] } }
          - { on: [completion/complete, resources/subscribe, logging/setLevel], error: { code: -32603 } }";
    let finished = check(script, &["--tag", "fixtures"]);
    assert_eq!(finished.status, 1);
    let untouched = [
        "caching",
        "input-required-result-unsupported-methods",
        "json-schema-2020-12",
        "ping",
        "prompts-list",
        "resources-list",
        "server-initialize",
        "tools-list",
    ];
    // Other scenarios carry the tag too, and only the core protocol's are counted here.
    let passed: Vec<_> = named(&finished, "passed").into_iter().filter(|name| !name.starts_with("tasks-")).collect();
    assert_eq!(passed, untouched);
}

#[test]
fn a_fixture_that_is_slightly_wrong_fails_its_own_scenario() {
    let script = r#"
        steps:
          - { on: tools/call, tool: test_audio_content, edit_result: { content: { $each: { mimeType: audio/mpeg } } } }
          - { on: tools/call, tool: test_error_handling, edit_result: { isError: false } }
          - { on: tools/call, tool: test_tool_with_progress, sending: { params: { progress: 50 } }, drop: true }
          - { on: tools/call, sending: elicitation/create, replace: { regex: "95\\.5", with: "95" } }
          - { on: tools/call, tool: test_input_required_result_tampered_state, edit: { params: { requestState: { $absent: true } } } }
          - { on: tools/list, sending: result, replace: { regex: '"\$anchor":"addressDef",', with: "" } }
          - { on: prompts/get, sending: result, replace: { regex: testValue2, with: other } }"#;
    let expected = [
        "elicitation-sep1034-defaults",
        "input-required-result-tampered-state",
        "json-schema-2020-12",
        "prompts-get-with-args",
        "tools-call-audio",
        "tools-call-error",
        "tools-call-with-progress",
    ];
    assert_eq!(named(&check(script, &["--tag", "fixtures"]), "failed"), expected);
}

#[test]
fn a_missing_fixture_fails_unless_a_baseline_lists_it() {
    let script = "tools: [{ name: test_simple_text, reply: Hello. }]";
    let chosen = ["--only", "tools-call-simple-text", "--only", "tools-call-image"];
    let finished = check(script, &chosen);
    assert_eq!((finished.status, named(&finished, "failed")), (1, vec!["tools-call-image".to_owned()]));

    let folder = tempfile::tempdir().unwrap();
    let baseline = folder.path().join("expected-failures.yaml");
    std::fs::write(&baseline, "server: [tools-call-image]").unwrap();
    assert_eq!(check(script, &[&chosen[..], &["--baseline", baseline.to_str().unwrap()]].concat()).status, 0);
}

#[test]
fn a_server_with_no_fixture_leaves_the_run_incomplete() {
    let finished = check("tools: [{ name: search, reply: Nothing. }]", &["--tag", "fixtures"]);
    assert_eq!((finished.status, finished.findings("error")), (3, vec![]));
}

#[test]
fn faults_of_http_fail_the_official_scenarios_about_them() {
    for (faults, scenario) in [
        ("origin-not-checked host-not-checked", "dns-rebinding-protection"),
        ("ended-session-400", "server-session-lifecycle"),
        ("mismatch-with-another-code", "http-header-validation"),
        ("param-header-not-decoded", "http-custom-header-server-validation"),
        ("missing-capability-status-200", "server-stateless"),
    ] {
        let mock = HttpMock::start(&faults.split(' ').flat_map(|fault| ["--fault", fault]).collect::<Vec<_>>());
        let finished = proctor(&["check", &mock.url, "--fixtures", "--json", "--only", scenario]);
        assert_eq!(named(&finished, "failed"), [scenario], "{faults}");
    }
}
