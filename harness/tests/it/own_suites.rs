//! A user's wrong test never passes, and a right one passes however slow the server is.

use std::time::Duration;

use mcp_proctor::mock::{Config, Mock};
use mcp_proctor::reports::Verdict;
use mcp_proctor::scenarios::language::Scenario;
use mcp_proctor::{Calls, Error, Options, Purpose, Run, Target, Timeouts, own, suite};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::support::{BINARY, Finished, Folder, HttpMock};

/// Its tool breaks its `outputSchema` for one choice of `unit`.
const WEATHER: &str = r#"
tools:
  - name: weather
    inputSchema: { type: object, properties: { unit: { enum: [celsius, kelvin, fahrenheit] } } }
    outputSchema: { type: object, properties: { degrees: { type: number } }, required: [degrees] }
    reply: { content: [{ type: text, text: '{"degrees":3}' }], structuredContent: { degrees: 3 } }
steps:
  - on: tools/call
    arguments: { unit: fahrenheit }
    reply: { content: [{ type: text, text: '{"degrees":"?"}' }], structuredContent: { degrees: "?" } }
"#;
const OUTPUT: &str = "tools.output-matches-schema";

fn run_on_mock(steps: &str) -> Finished {
    let scenario = format!("name: test\nsteps:\n- {{ tool: echo, arguments: {{ text: hi }}, save: first }}\n{steps}");
    Folder::with(&[("test.yaml", &scenario)]).proctor(&["run", "test.yaml", "--mock", "--json"])
}

fn assert_fails_saying(steps: &str, words: &str) {
    let run = run_on_mock(steps);
    assert_eq!(run.status, 1, "{steps}\n{}{}", run.stdout, run.stderr);
    let message = run.json()["findings"][0]["message"].to_string();
    assert!(message.contains(words), "{steps}\n{message}");
}

fn scenarios(yaml: &str) -> Vec<Scenario> {
    let folder = Folder::with(&[("test.yaml", yaml)]);
    own::Suite::load(&[folder.path("test.yaml")]).unwrap().scenarios
}

#[test]
fn a_misspelt_variable_fails_wherever_it_is() {
    for steps in [
        "- { tool: echo, arguments: { text: hi }, result: { content: { $not: '${first.reslut}' } } }",
        "- { tool: echo, arguments: { text: hi }, result: { content: '${first.reslut}' }, or_skip: not so }",
        "- { value: 1, matches: { $not: '${first.reslut}' } }",
        "- silence: { params: { data: '${first.reslut}' } }",
        "- { receive: { params: '${first.reslut}' }, or_skip: none came }",
        "- { when: { variables: { revision: '${first.reslut}' } }, request: tools/list }",
        "- { for_each: [1], where: '${first.reslut}', steps: [{ request: tools/list }] }",
        "- tool: test_elicitation\n  arguments: { message: hi }\n  anything: true\n  when: { revisions: legacy }\n  \
         answers: [{ on: elicitation/create, params: { message: '${first.reslut}' }, reply: { action: cancel } }]",
    ] {
        assert_fails_saying(steps, "reslut");
    }
}

#[test]
fn a_background_step_is_checked_or_fails() {
    const NEVER: &str = "when: { variables: { first: null } }";
    const WRONG: &str = "tool: echo, arguments: { text: hi }, result: { content: [] }";
    assert_fails_saying(&format!("- {{ {NEVER}, {WRONG}, background: b }}\n- await: b"), "nothing to await");
    assert_fails_saying(&format!("- {{ {WRONG}, background: b }}\n- {{ {NEVER}, await: b }}"), "never awaited");
    let outer = "- { tool: echo, arguments: { text: hi }, background: b }";
    assert_fails_saying(&format!("{outer}\n- parallel: [{{ await: b }}, {{ {WRONG} }}]"), "content");
}

#[test]
fn a_result_is_held_against_its_output_schema_although_no_step_lists_the_tools() {
    let step = "steps: [{ tool: weather, arguments: { unit: fahrenheit } }]";
    let folder = Folder::with(&[
        ("mock.yaml", WEATHER),
        ("plain.yaml", &format!("name: plain\n{step}")),
        ("bare.yaml", &format!("name: bare\nwhen: {{ revisions: modern }}\nclient: {{ handshake: false }}\n{step}")),
    ]);
    let script = folder.path("mock.yaml");
    let http = HttpMock::start(&["--script", script.to_str().unwrap()]);
    for target in [&["--", BINARY, "mock", "--script", "mock.yaml"][..], &[http.url.as_str()]] {
        for (file, revision) in [("plain.yaml", "2025-11-25"), ("plain.yaml", "modern"), ("bare.yaml", "modern")] {
            let run = folder.proctor(&[&["run", file, "--json", "--revision", revision], target].concat());
            assert_eq!((run.status, run.findings("error")), (1, vec![OUTPUT.to_owned()]), "{file} {target:?}");
        }
    }
}

#[tokio::test]
async fn listing_the_tools_leaves_no_trace_in_a_scenario() {
    let all = scenarios("name: test\nsteps: [{ tool: echo, arguments: { text: hi }, response: { id: 2 } }]");
    let options = Options { purpose: Purpose::Own, keep_conversations: true, ..Options::default() };
    let run = Run::new(Target::mock(Mock::new(Config::default())), options);
    run.play(&all.iter().collect::<Vec<_>>()).await;
    let report = run.report();
    assert_eq!(report.verdict, Verdict::Pass, "{:?}", report.findings);
    let mut lines = report.scenarios.iter().flat_map(|scenario| &scenario.conversation);
    assert!(lines.all(|line| !line.text.contains("tools/list")));
}

#[test]
fn a_tool_that_is_named_gets_each_enum_choice() {
    let folder = Folder::with(&[("mock.yaml", WEATHER)]);
    let check = ["check", "--json", "--only", "tools/valid-arguments", "--call", "weather"];
    let run = folder.proctor(&[&check[..], &["--", BINARY, "mock", "--script", "mock.yaml"]].concat());
    assert_eq!(run.findings("error"), [OUTPUT], "{}", run.stdout);
}

#[tokio::test]
async fn a_named_tool_that_does_not_exist_is_an_error_of_usage() {
    for (name, is_error) in [("ecko", true), ("echo", false)] {
        let calls = Calls { named: vec![name.to_owned()], ..Calls::default() };
        let run = Run::new(Target::mock(Mock::new(Config::default())), Options { calls, ..Options::default() });
        run.play(&built_in("tools/list")).await;
        let suggests_echo = matches!(run.usage_error(), Some(Error::Usage(text)) if text.contains("mean `echo`"));
        assert_eq!(suggests_echo, is_error);
        assert_eq!(run.report().verdict == Verdict::Incomplete, is_error);
    }
}

#[tokio::test]
async fn the_longest_timeouts_overflow_nothing() {
    let target = Target { timeouts: Timeouts::all(Duration::MAX), ..Target::mock(Mock::new(Config::default())) };
    let run = Run::new(target, Options::default());
    run.play(&[built_in("tools"), built_in("tasks/lifecycle"), built_in("tasks-extension/lifecycle")].concat()).await;
    assert_eq!(run.report().verdict, Verdict::Pass);
}

fn built_in(filter: &str) -> Vec<&'static Scenario> {
    suite::server().iter().filter(|scenario| suite::is_named(&scenario.heading.name, filter)).collect()
}

/// A correct legacy server that answers each request after `delay`, and objects to unreadable input at once.
fn slow_server(delay: Duration) -> Target {
    Target::in_memory(move |stream| async move {
        let (reader, writer) = tokio::io::split(stream);
        let writer = std::sync::Arc::new(tokio::sync::Mutex::new(writer));
        let mut lines = BufReader::new(reader).split(b'\n');
        while let Ok(Some(line)) = lines.next_segment().await {
            let (delay, mut response) = match serde_json::from_slice::<Value>(&line) {
                Ok(request) if request.get("id").is_some() => (delay, respond(&request)),
                Ok(_) => continue,
                Err(_) => (Duration::ZERO, json!({"id": null, "error": {"code": -32700, "message": "not JSON"}})),
            };
            response["jsonrpc"] = "2.0".into();
            let writer = writer.clone();
            tokio::spawn(async move {
                tokio::time::sleep(delay).await;
                writer.lock().await.write_all(format!("{response}\n").as_bytes()).await
            });
        }
    })
}

fn respond(request: &Value) -> Value {
    let info = json!({"name": "slow", "version": "1"});
    let result = match request["method"].as_str() {
        Some("initialize") => json!({"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": info}),
        Some("ping") => json!({}),
        _ => return json!({"id": request["id"], "error": {"code": -32601, "message": "no such method"}}),
    };
    json!({"id": request["id"], "result": result})
}

#[tokio::test]
async fn a_correct_server_that_is_slow_passes() {
    let run = Run::new(slow_server(Duration::from_millis(1200)), Options::default());
    run.play(&built_in("jsonrpc/unparsable-input")).await;
    let report = run.report();
    assert_eq!(report.verdict, Verdict::Pass, "{:?} {:?}", report.incomplete, report.findings);
}
