//! Scripts and faults.

use std::collections::HashSet;

use http_body_util::BodyExt;
use mcp_proctor_mock::{Config, Fault, Mock, Script, faults};
use mcp_proctor_scenarios::language::script::Action;
use mcp_proctor_scenarios::language::{Node, Source};
use serde_json::json;

use crate::clients::*;

fn steps(steps: &str) -> Config {
    scripted(&format!("steps: [{steps}]"))
}

fn echo() -> serde_json::Value {
    call("echo", json!({"text": "hi"}))
}

#[test]
fn every_fault_loads_under_a_name_of_its_own() {
    let mut names = HashSet::new();
    let repeated: Vec<_> =
        faults::all().iter().map(|fault| &fault.heading.name).filter(|name| !names.insert(*name)).collect();
    assert!(repeated.is_empty() && !names.is_empty(), "{repeated:?}");
}

#[test]
fn mistakes_are_refused_with_a_hint() {
    for (yaml, hint) in [
        ("steps: [{on: tool/call, drop: true}]", "`tools/call`"),
        ("steps: [{on: ping, relpy: {}}]", "`reply`"),
        ("steps: [{on: ping}]", "does nothing"),
        ("steps: [{on: ping, status: 500}]", "needs `sending`"),
        ("steps: [{on: ping, delay: {min: 2s, max: 1s}}]", "rise"),
        ("tools: [{name: a, inputShema: {}}]", "`inputSchema`"),
        ("tools: [{name: a, count: 2}]", "${index}"),
        ("mode: {pagesize: 1}", "`page_size`"),
        ("steps: [{on: ping, reply: '${argumnets.a}'}]", "`arguments`"),
        ("tools: [{name: a, reply: 42}]", "in quotes"),
        ("# nothing", "no script"),
    ] {
        let error = Config::default().with_yaml(yaml).unwrap_err().to_string();
        assert!(error.contains(hint), "{yaml}: {error}");
    }
}

#[tokio::test]
async fn the_examples_of_the_manual_work() {
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/mock.md")).unwrap();
    let blocks: Vec<_> = manual.split("```yaml").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    for node in blocks.iter().flat_map(|block| Node::documents(&Source::new("mock.md", *block)).unwrap()) {
        let read = if node.get("breaks").is_some() { Fault::parse(&node).err() } else { Script::parse(&node).err() };
        assert_eq!(read.map(|error| error.to_string()), None);
    }
    let mut lines = LineClient::legacy(scripted(blocks[0]), LEGACY).await;
    let forecast = |city| call("forecast", json!({"city": city}));
    assert_eq!(result_text(&lines.ask(forecast("Rome")).await), "Sunny in Rome");
    assert_eq!(lines.ask(forecast("Oslo")).await["error"]["message"], "busy");
    for _ in 0..2 {
        assert_eq!(result_text(&lines.ask(forecast("Oslo")).await), "Snow");
    }
    assert_eq!(result_text(&lines.ask(call("filler_100", json!({}))).await).len(), 1_000_000);
    let read = lines.ask(request("resources/read", json!({"uri": "weather://Bergen"}))).await;
    assert_eq!(read["result"]["contents"][0]["text"], "Rain in Bergen");
    assert_eq!(lines.ask(echo()).await["error"]["code"], -32602);
}

#[tokio::test]
async fn an_unmatched_request_names_the_nearest_step() {
    let script = "tools: [{name: find}]\nsteps:\n- {on: tools/call, tool: other, reply: a}\n\
                  - {on: tools/call, tool: find, arguments: {q: milk}, reply: b}";
    let response = LineClient::new(scripted(script)).ask(modern(call("find", json!({"q": "tea"})))).await;
    let message = response["error"]["message"].as_str().unwrap();
    assert!(message.ends_with(r#"script:4, differs in arguments.q: expected "milk", found "tea""#), "{message}");
}

#[tokio::test]
async fn a_step_asks_for_input_in_either_era() {
    let config = steps("{on: tools/call, ask: {where: {method: roots/list}}, reply: 'in ${where.roots[0].uri}'}");
    let roots = json!({"roots": [{"uri": "file:///a"}]});
    let mut lines = LineClient::legacy(config.clone(), LEGACY).await;
    let question = lines.ask(echo()).await;
    assert_eq!(
        result_text(&lines.ask(json!({"jsonrpc": "2.0", "id": question["id"], "result": roots})).await),
        "in file:///a"
    );
    let mut lines = LineClient::new(config);
    let mut retry = modern(echo());
    assert_eq!(lines.ask(&retry).await["result"]["inputRequests"]["where"]["method"], "roots/list");
    retry["params"]["inputResponses"] = json!({"where": roots});
    assert_eq!(result_text(&lines.ask(retry).await), "in file:///a");
}

#[tokio::test]
async fn steps_shape_the_lines() {
    let pong = "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}\n";
    for (step, expected) in [
        ("{on: start, send: hello}, {on: end, write: bye}", format!("hello\n{pong}bye")),
        ("{on: ping, edit: {id: 2}}", pong.replace('1', "2")),
        ("{on: ping, edit_result: {a: '${id}'}}", pong.replace("{}", "{\"a\":1}")),
        (
            "{on: any, sending: response, replace: {regex: '\\n', with: \"\\r\\n\"}, pieces: 3}",
            pong.replace('\n', "\r\n"),
        ),
        ("{on: request, sending: result, do: [{pass: true}, {send: x}, {pass: true}]}", format!("{pong}x\n{pong}")),
        ("{on: ping, nth: 2, drop: true}", pong.to_owned()),
        ("{on: ping, when: {revisions: modern}, drop: true}", pong.to_owned()),
        ("{on: start, set: {mute: true}}, {on: ping, when: {variables: {mute: true}}, drop: true}", String::new()),
    ] {
        let mut output = Vec::new();
        let input = request("ping", json!({})).to_string();
        assert_eq!(within_timeout(Mock::new(steps(step)).serve(input.as_bytes(), &mut output)).await.unwrap(), 0);
        assert_eq!(String::from_utf8(output).unwrap(), expected, "{step}");
    }
    let status = Mock::new(steps("{on: unparsable, exit: 7}")).serve(&b"{\n"[..], Vec::new()).await;
    assert_eq!(status.unwrap(), 7);
}

#[tokio::test]
async fn steps_shape_http_responses() {
    for (step, status, is_stream, part) in [
        ("{on: tools/call, respond: {status: 503, body: later}}", 503, false, "later"),
        ("{on: any, sending: head, status: 201}", 201, false, "hi"),
        ("{on: POST, form: sse}", 200, true, "hi"),
        ("{on: POST, sending: result, sse: {event: other}}", 200, true, "event: other\n"),
        ("{on: POST, sending: result, do: [{pass: true}, {pass: true}]}", 200, true, "\n\nevent: message"),
        ("{on: POST, write: \": hello\\n\\n\"}", 200, true, ": hello\n\nevent"),
        ("{on: POST, edit_headers: {Mcp-Name: other}}", 400, false, "-32020"),
        ("{on: POST, edit_headers: {Mcp-Name: other}}, {on: POST, sending: error, reply: fine}", 200, false, "fine"),
        ("{on: tools/call, error: {code: -32601}}", 404, false, "scripted"),
        ("{on: tools/call, reply: '${params.none}'}", 200, false, "has no value"),
    ] {
        let client = HttpClient::new(steps(step)).await;
        let reply = client.post(modern(echo())).await;
        assert_eq!((reply.status, reply.is_stream()), (status, is_stream), "{step}");
        let body = reply.bytes().await;
        assert!(String::from_utf8_lossy(&body).contains(part), "{step}: {body:?}");
    }
}

#[tokio::test]
async fn steps_break_connections() {
    let client =
        HttpClient::new(steps("{on: tools/call, tool: echo, reset: true}, {on: any, sending: result, reset: true}"))
            .await;
    assert!(client.send("POST /mcp", &[], Some(modern(echo()))).await.is_err());
    assert!(within_timeout(client.post(modern(call("count", json!({})))).await.body.collect()).await.is_err());
    let client = HttpClient::new(steps("{on: any, exit: 3}")).await;
    assert!(client.send("GET /mcp", &[], None).await.is_err());
    assert_eq!(within_timeout(client.server.exited()).await, 3);
}

#[tokio::test]
async fn a_step_sends_on_another_stream() {
    let client = HttpClient::legacy(steps("{on: ping, sending: result, to: listening}"), LEGACY).await;
    let mut stream = client.without_body("GET /mcp", &[]).await;
    assert!(client.post(request("ping", json!({}))).await.messages().await.is_empty());
    assert_eq!(stream.next().await.unwrap()["result"], json!({}));
}

#[tokio::test]
async fn a_notice_of_change_is_edited_on_the_stream_that_listens() {
    let config = steps("{on: any, sending: notifications/tools/list_changed, edit: {id: 9}}");
    let mut lines = LineClient::legacy(config, LEGACY).await;
    assert_eq!(lines.ask(call("announce", json!({}))).await["id"], 9);
}

#[tokio::test]
async fn a_file_works_as_people_save_it() {
    let mut lines =
        LineClient::new(scripted("\u{feff}# mine\r\n\r\ntools:\r\n  - name: echo\r\n    reply: caf\u{e9}\r\n---\r\n"));
    assert_eq!(result_text(&lines.ask(modern(echo())).await), "caf\u{e9}");
}

#[test]
fn delays_follow_their_quantiles() {
    let config = steps("{on: ping, delay: {min: 10ms, p50: 20ms, p90: 100ms}}");
    let [Action::Delay(delay)] = config.steps[0].actions(1) else { panic!("not a delay") };
    let millis = [0.0, 0.25, 0.5, 0.7, 0.95].map(|share| (delay.quantile(share).as_secs_f64() * 1e3).round());
    assert_eq!(millis, [10.0, 15.0, 20.0, 60.0, 100.0]);
}

#[tokio::test]
async fn a_captured_name_does_not_change_what_later_steps_match() {
    let config = steps(
        "{on: tools/call, arguments: {text: {$capture: tool}}, set: {seen: true}}, \
                        {on: tools/call, tool: echo, reply: 'captured ${tool}'}",
    );
    assert_eq!(result_text(&LineClient::new(config).ask(modern(echo())).await), "captured hi");
}

#[tokio::test]
async fn the_members_of_a_batch_pass_through_the_script() {
    let mut lines = LineClient::legacy(steps("{on: tools/call, reply: scripted}"), "2025-03-26").await;
    assert_eq!(result_text(&lines.ask(json!([echo()])).await[0]), "scripted");
}
