//! The mock over HTTP, with a script that breaks one method.

use serde_json::{Map, Value, json};

use super::{SHORT_CHECK, assert_incomplete, assert_unanswered, says};
use crate::support::{Finished, Folder, HttpMock, proctor};

fn check(script: &Value, arguments: &[&str]) -> Finished {
    let folder = Folder::with(&[("script.yaml", &script.to_string())]);
    let mock = HttpMock::start(&["--script", folder.path("script.yaml").to_str().unwrap()]);
    proctor(&[arguments, &[&mock.url]].concat())
}

/// A script that does `actions` in place of answering `tools/list`.
fn on_tools_list(actions: Value) -> Value {
    json!({"steps": [{"on": "tools/list", "do": actions}]})
}

fn over_half_the_limit() -> Value {
    json!({"$repeat": {"value": "x".repeat(1 << 10), "times": 17 << 10}})
}

#[test]
fn an_event_past_the_limit() {
    let half = over_half_the_limit();
    let script = on_tools_list(json!([{"write": "data: "}, {"write": half}, {"write": half}, {"stall": true}]));
    assert_incomplete(&check(&script, &SHORT_CHECK), "limit of 32 MiB");
}

#[test]
fn a_body_past_the_limit() {
    let script =
        on_tools_list(json!([{"respond": {"status": 200, "body": [over_half_the_limit(), over_half_the_limit()]}}]));
    assert_incomplete(&check(&script, &SHORT_CHECK), "limit of 32 MiB");
}

#[test]
fn too_many_headers() {
    let headers: Map<_, _> = (0..200).map(|number| (format!("x-{number}"), "1".into())).collect();
    assert_incomplete(
        &check(&on_tools_list(json!([{"respond": {"status": 200, "headers": headers}}])), &SHORT_CHECK),
        "100 headers",
    );
}

#[test]
fn a_limit_is_reported_even_if_no_step_waits_for_the_message() {
    let nested = "[".repeat(200) + &"]".repeat(200);
    let head = json!({"content-type": "text/event-stream"});
    let stream = json!({"status": 200, "headers": head, "body": format!("data: {nested}\n\n")});
    let script = json!({"steps": [{"on": "GET", "respond": stream}]});
    assert_incomplete(&check(&script, &SHORT_CHECK), "recursion limit");
}

#[test]
fn a_stream_that_never_gets_to_its_reply() {
    let script = on_tools_list(json!([{"write": "data: {"}, {"stall": true}]));
    assert_unanswered(&check(&script, &[&SHORT_CHECK[..], &["--timeout", "1s"]].concat()));
}

#[test]
fn a_reset_in_mid_reply() {
    let mut script = on_tools_list(json!([{"write": "data: {"}, {"delay": "50ms"}, {"reset": true}]));
    script["mode"] = json!({"sessions": false});
    assert_unanswered(&check(&script, &SHORT_CHECK));
}

#[test]
fn a_schema_built_to_explode() {
    let twice = |level: usize| json!({"anyOf": vec![json!({"$ref": format!("#/$defs/d{level}")}); 2]});
    let mut levels: Map<_, _> = (0..40).map(|level| (format!("d{level}"), twice(level + 1))).collect();
    levels.insert("d40".to_owned(), json!({"type": "null"}));
    let schema = json!({"type": "object", "properties": {"a": twice(0)}, "required": ["a"], "$defs": levels});
    let tool = json!({"name": "bomb", "inputSchema": schema, "outputSchema": schema});
    let result = json!({"content": [], "structuredContent": {"a": 1}});
    let script =
        json!({"steps": [{"on": "tools/list", "reply": {"tools": [tool]}}, {"on": "tools/call", "reply": result}]});
    let run = check(&script, &[&SHORT_CHECK[..], &["--only", "tools/valid-arguments", "--call", "bomb"]].concat());
    assert_incomplete(&run, "gives a schema at most");
}

#[test]
fn a_method_that_keeps_reaching_a_limit_is_left_out_and_the_rest_is_judged() {
    let nested = "[".repeat(200) + &"]".repeat(200);
    let script = json!({"steps": [{"on": "resources/read", "sending": "result", "send": nested, "drop": true}]});
    let run = check(&script, &["check", "--json", "--revision", "2025-11-25"]);
    assert_incomplete(&run, "recursion limit");
    assert!(says(&run, "remarks", "resources/read was not tried further"), "{}", run.json()["remarks"]);
    let scenarios = run.json()["scenarios"].as_array().unwrap().clone();
    assert!(scenarios.iter().any(|one| one["name"] == "tools/valid-arguments" && one["status"] == "passed"));
}
