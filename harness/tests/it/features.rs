//! Findings on tools, prompts and resources that need more than a seeded fault can give: flags, or several subjects.

use serde_json::Value;

use crate::support::{BINARY, Finished, Folder, HttpMock};

const HARMLESS: &str = "annotations: { readOnlyHint: true, openWorldHint: false }";

/// Checks the mock with this script over stdio.
fn check(script: &str, flags: &[&str]) -> Finished {
    let folder = Folder::with(&[("mock.yaml", script)]);
    let command = ["--", BINARY, "mock", "--script", "mock.yaml"];
    folder.proctor(&[&["check", "--json", "--revision", "2026-07-28"], flags, &command].concat())
}

fn entry(finished: &Finished, list: &str, key: &str, requirement: &str) -> Value {
    let report = finished.json();
    let found = report[list].as_array().unwrap().iter().find(|entry| entry[key] == requirement);
    found.unwrap_or_else(|| panic!("{requirement} is not among the {list}:\n{}", finished.stdout)).clone()
}

fn finding(finished: &Finished, requirement: &str) -> Value {
    entry(finished, "findings", "requirement", requirement)
}

fn status(finished: &Finished, requirement: &str) -> Value {
    entry(finished, "requirements", "id", requirement)["status"].clone()
}

#[test]
fn every_tool_with_one_fault_is_named() {
    let script = "tools:
  - { name: 'before_${index}', count: 200 }
  - { name: first, inputSchema: { type: object, properties: { tags: { type: array } } } }
  - { name: unused, inputSchema: { type: object, $defs: { A: { $ref: '#/$defs/B' }, B: { type: array } } } }
  - { name: second, inputSchema: { type: object, properties: { ids: { $ref: '#/$defs/A' } }, $defs: { A: { type: array } } } }";
    let finished = check(script, &["--only", "tools/list"]);
    let arrays = finding(&finished, "hosts.array-without-items");
    assert_eq!(arrays["tool"], "first");
    assert_eq!(arrays["also"].to_string(), r#"["\"second\" has an array without `items` in the property \"ids\""]"#);
    let references = finding(&finished, "hosts.schema-reference");
    assert_eq!((&references["tool"], references.get("also")), (&"second".into(), None));
}

#[test]
fn a_tool_that_unlocks_others_is_found_although_the_next_locks_them_again() {
    let script = "mode: { without: [list-changed] }
tools: [{ name: enable, reply: ok }, { name: disable, reply: ok }]
steps:
  - { on: start, set: { enabled: false } }
  - { on: tools/call, tool: enable, set: { enabled: true } }
  - { on: tools/call, tool: disable, set: { enabled: false } }
  - on: tools/list
    when: { variables: { enabled: true } }
    edit_result: { tools: { $append: [{ name: more, inputSchema: { type: object } }] } }";
    let requirement = "tools.list-independent-of-connection";
    let only = ["--only", "lists/independent-of-requests"];
    assert_eq!(status(&check(script, &only), requirement), "not-observed");
    let called = check(script, &[&only[..], &["--call", "enable", "--call", "disable"]].concat());
    assert!(finding(&called, requirement)["message"].as_str().unwrap().contains(r#"tools/call of "enable""#));
}

#[test]
fn a_tool_that_always_fails_has_not_shown_that_it_checks_its_arguments() {
    let script = format!(
        "tools:
  - name: down
    {HARMLESS}
    inputSchema: {{ type: object, properties: {{ id: {{ type: string }} }}, required: [id] }}
    reply: {{ isError: true, content: [] }}"
    );
    let finished = check(&script, &["--only", "tools/invalid-arguments"]);
    assert_eq!(status(&finished, "tools.inputs-validated"), "not-observed");
}

#[test]
fn a_log_message_may_hold_a_setting_but_no_credential_from_any_header() {
    let script = format!(
        "tools: [{{ name: hello, {HARMLESS}, reply: ok }}]
steps: [{{ on: tools/call, log: {{ level: info, data: '${{headers.x-api-key?}} ${{headers.x-tenant?}}' }} }}]"
    );
    let folder = Folder::with(&[("mock.yaml", &script)]);
    let mock = HttpMock::start(&["--script", folder.path("mock.yaml").to_str().unwrap()]);
    let errors_with = |header| {
        let flags = ["check", "--json", "--only", "logging", "--header", header, "--url", &mock.url];
        folder.proctor(&flags).findings("error")
    };
    assert_eq!(errors_with("X-API-Key: made-up-0123456789abcdef"), ["logging.no-secrets"]);
    assert_eq!(errors_with("X-Tenant: made-up-0123456789abcdef"), [""; 0]);
}

#[test]
fn a_log_message_may_not_hold_a_credential_from_the_launch() {
    let script = format!(
        "tools: [{{ name: hello, {HARMLESS}, reply: ok }}]
steps: [{{ on: tools/call, log: {{ level: info, data: 'using made-up-0123456789abcdef' }} }}]"
    );
    let with_variable = |variable| check(&script, &["--only", "logging", "--env", variable]);
    let leaked = with_variable("SERVICE_TOKEN=made-up-0123456789abcdef");
    assert_eq!(
        finding(&leaked, "logging.no-secrets")["message"],
        "it holds the secret from the variable `SERVICE_TOKEN`"
    );
    assert!(!leaked.stdout.contains("0123456789abcdef"));
    assert_eq!(with_variable("PROJECT_ID=made-up-0123456789abcdef").findings("error"), [""; 0]);
}
