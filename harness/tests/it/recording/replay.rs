//! A recording as a scenario, and a recording or a snapshot as a stand-in.

use std::fs::File;

use serde_json::{Value, json};

use super::{Desk, TOUR, passes};
use crate::support::{BINARY, HttpMock, command, finish, proctor};

/// A server that makes up an id and a time on each launch, and a conversation that sends the id back.
fn notes(id: &str, time: &str, text: &str) -> String {
    format!(
        "tools:
  - {{ name: add, reply: {{ content: [{{ type: text, text: 'saved at {time}' }}], structuredContent: {{ id: {id} }} }} }}
  - {{ name: read }}
steps:
  - {{ on: tools/call, tool: read, arguments: {{ noteId: {id} }}, sequence: [{{ reply: {text} }}, {{ reply: gone }}] }}"
    )
}

const USE_OF_NOTES: &str = r#"
name: notes
steps:
  - { tool: add, result: { structuredContent: { id: { $capture: id } } } }
  - { tool: read, arguments: { noteId: "${id}" }, result: { content: [{ text: milk }] } }
  - { tool: read, arguments: { noteId: "${id}" }, result: { content: [{ text: gone }] } }
"#;

#[test]
fn a_recording_of_either_era_is_a_scenario_and_a_stand_in_for_both() {
    let desk = Desk::new();
    let tour = desk.write("tour.yaml", TOUR);
    desk.over_stdio("legacy", &["run", &tour, "--revision", "2025-11-25"], &["--page-size", "20"]);
    desk.over_http("modern", &["run", &tour, "--revision", "2026-07-28"], &[]);
    for name in ["legacy", "modern"] {
        let recording = desk.path(name);
        let scenario = desk.path(&format!("{name}.yaml"));
        passes(&proctor(&["record", "--from", &recording, "-o", &scenario]));
        assert_eq!(proctor(&["record", "--from", &recording, "-o", &scenario]).status, 2);
        passes(&proctor(&["run", &scenario, "--", BINARY, "mock"]));

        let stand_in = HttpMock::start(&["--replay", &recording]);
        let sse_url = stand_in.url.replace("/mcp", "/sse");
        for target in
            [&["--url", &stand_in.url][..], &["--url", &sse_url], &["--", BINARY, "mock", "--replay", &recording]]
        {
            passes(&proctor(&[&["run", &tour, &scenario], target].concat()));
        }
    }
}

#[test]
fn a_scenario_allows_what_is_volatile_and_catches_what_is_not() {
    let desk = Desk::new();
    let own = desk.write("own.yaml", USE_OF_NOTES);
    let scenario = desk.path("made.yaml");
    let first = desk.write("first.yaml", &notes("n17", "2027-01-02T10:00:00Z", "milk"));
    desk.over_stdio("t", &["run", &own, "--revision", "2025-11-25"], &["--script", &first]);
    passes(&proctor(&["record", "--from", &desk.path("t"), "-o", &scenario]));
    for (text, status) in [("milk", 0), ("eggs", 1)] {
        let later = desk.write("later.yaml", &notes("n99", "2028-05-06T11:22:33Z", text));
        assert_eq!(proctor(&["run", &scenario, "--", BINARY, "mock", "--script", &later]).status, status);
    }

    // The stand-in gives a repeated request its replies in turn, and explains one that it never saw.
    let other = desk.write("other.yaml", "name: other\nsteps: [{ tool: read, arguments: { noteId: n1 } }]");
    let play = |file: &str| proctor(&["run", file, "--", BINARY, "mock", "--replay", &desk.path("t")]);
    passes(&play(&own));
    let unmatched = play(&other);
    assert!(unmatched.status == 1 && unmatched.stdout.contains("the nearest step, at"), "{}", unmatched.stdout);
}

#[test]
fn a_snapshot_is_served_with_the_same_surface_and_valid_replies() {
    let desk = Desk::new();
    let server = "tools: [{ name: sum, annotations: { readOnlyHint: true, openWorldHint: false },
    outputSchema: { type: object, properties: { n: { type: integer, minimum: 3 } }, required: [n] } }]
templates: [{ uriTemplate: 'note://{id}' }]";
    let script = desk.write("server.yaml", server);
    let snapshot = desk.path("surface.json");
    passes(&proctor(&["snapshot", "-o", &snapshot, "--", BINARY, "mock", "--script", &script, "--without", "logging"]));
    let stand_in = ["--", BINARY, "mock", "--replay", &snapshot];
    assert_eq!(proctor(&[&["snapshot"], &stand_in[..]].concat()).stdout, desk.read("surface.json"));
    let steps = "[{ tool: sum, result: { structuredContent: { n: 3 } } }, { request: resources/read, params: { uri: 'note://1' } }]";
    let scenario = desk.write("use.yaml", &format!("name: use\nsteps: {steps}"));
    passes(&proctor(&[&["run", &scenario], &stand_in[..]].concat()));
}

fn initialize() -> Value {
    let params =
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "c", "version": "1"}});
    json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params})
}

fn tool_call(id: usize, tool: &str, arguments: Value) -> Value {
    let params = json!({"name": tool, "arguments": arguments, "_meta": {"progressToken": id}});
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params})
}

fn write_lines(desk: &Desk, name: &str, messages: &[Value]) -> String {
    desk.write(name, &messages.iter().map(|message| format!("{message}\n")).collect::<String>())
}

/// Sends a handshake and `requests` to a mock. Returns its messages after the handshake, and its stderr.
fn serve(desk: &Desk, flags: &[&str], requests: &[Value]) -> (Vec<Value>, String) {
    let input = File::open(write_lines(desk, "input", &[&[initialize()], requests].concat())).unwrap();
    let mock = finish(command(&[&["mock"], flags].concat()).stdin(input));
    passes(&mock);
    (mock.stdout.lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect(), mock.stderr)
}

#[test]
fn each_of_many_overlapping_calls_gets_its_own_progress_and_reply() {
    let desk = Desk::new();
    let ids = 1..=1000;
    let call = |id: usize| tool_call(id, if id < 1000 { "read" } else { "write" }, json!({"page": id}));
    let progress = |id| json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": {"progress": id, "progressToken": id}});
    let reply = |id| json!({"jsonrpc": "2.0", "id": id, "result": {"content": [{"type": "text", "text": format!("page {id}")}]}});
    let server = json!({"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}});
    let mut recorded = vec![initialize(), json!({"jsonrpc": "2.0", "id": 0, "result": server})];
    recorded.extend(ids.clone().map(call));
    recorded.extend(ids.clone().map(progress));
    recorded.extend(ids.clone().rev().map(reply));
    let recording = write_lines(&desk, "many.jsonl", &recorded);

    let mut requests: Vec<_> = ids.clone().map(call).collect();
    requests.push(tool_call(1001, "write", json!({"page": 0})));
    let (mut sent, _) = serve(&desk, &["--replay", &recording], &requests);
    let unmatched = sent.pop().unwrap()["error"]["message"].take();
    assert!(unmatched.as_str().unwrap().contains("many.jsonl:1002, differs in arguments"), "{unmatched}");
    assert_eq!(sent, ids.flat_map(|id| [progress(id), reply(id)]).collect::<Vec<_>>());
}

#[test]
fn a_step_that_compares_with_a_missing_value_is_skipped_and_reported_once() {
    let desk = Desk::new();
    let misspelt = "{ $not: '${arguments.txet}' }";
    for condition in [
        format!("arguments: {{ text: {misspelt} }}"),
        format!("when: {{ variables: {{ tool: {misspelt} }} }}"),
        format!("sending: {{ result: {misspelt} }}"),
        format!("nth: {misspelt}"),
    ] {
        let script = desk.write("script.yaml", &format!("steps: [{{ on: tools/call, {condition}, reply: matched }}]"));
        let calls = [1, 2].map(|id| tool_call(id, "echo", json!({"text": "hi"})));
        let (sent, stderr) = serve(&desk, &["--script", &script], &calls);
        let texts: Vec<_> = sent.iter().map(|response| &response["result"]["content"][0]["text"]).collect();
        assert_eq!(texts, ["hi", "hi"], "{condition}");
        assert_eq!(stderr.matches("the step was skipped").count(), 1, "{condition}: {stderr}");
        assert!(stderr.contains("arguments.txet"), "{condition}: {stderr}");
    }
}

#[test]
fn the_mock_writes_no_report_over_its_script_or_recording() {
    let desk = Desk::new();
    desk.over_stdio("recording", &["run", &desk.write("tour.yaml", TOUR)], &[]);
    desk.write("script.yaml", "tools: [{ name: a }]");
    for (flag, name) in [("--script", "script.yaml"), ("--replay", "recording")] {
        let before = desk.read(name);
        let path = desk.path(name);
        let mock = proctor(&["mock", flag, &path, "--report", &format!("json={path}"), "--force"]);
        assert!(mock.status == 2 && mock.stderr.contains("is an input"), "{}", mock.stderr);
        assert_eq!(desk.read(name), before);
    }
}
