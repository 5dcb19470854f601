//! The reference server on a byte stream.

use mcp_proctor_mock::{Config, Feature};
use mcp_proctor_scenarios::wire::meta;
use mcp_proctor_scenarios::{Message, Revision};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use crate::clients::*;

#[tokio::test]
async fn results_are_downgraded_to_the_revision() {
    for (revision, types, structured) in [
        ("2024-11-05", ["text", "image", "text", "resource", "text"], false),
        ("2025-03-26", ["text", "image", "audio", "resource", "text"], false),
        ("2025-06-18", ["text", "image", "audio", "resource", "resource_link"], true),
    ] {
        let mut lines = LineClient::legacy(Config::default(), revision).await;
        let media = lines.ask(call("media", json!({}))).await;
        let found: Vec<_> = media["result"]["content"].as_array().unwrap().iter().map(|block| &block["type"]).collect();
        assert_eq!(found, types);
        let sum = lines.ask(call("add", json!({"a": 1, "b": 2}))).await;
        assert_eq!(sum["result"].get("structuredContent").is_some(), structured, "{revision}");
        assert_eq!(sum["result"].get("resultType"), None);
    }
}

#[tokio::test]
async fn each_era_refuses_the_other_helpfully() {
    let only = |revision: Revision| Config { revisions: revision.into(), ..Config::default() };
    let refusal = LineClient::new(only(Revision::V2026_07_28)).ask(initialize(LEGACY)).await;
    assert_eq!(refusal["error"]["data"]["supported"], json!(["2026-07-28"]));
    let mut lines = LineClient::new(only(Revision::V2025_06_18));
    assert_eq!(lines.ask(modern(request("server/discover", json!({})))).await["error"]["code"], -32601);
    assert_eq!(lines.ask(initialize(LEGACY)).await["result"]["protocolVersion"], "2025-06-18");
}

#[tokio::test]
async fn bad_input_gets_its_error_and_the_server_goes_on() {
    let mut lines = LineClient::legacy(Config::default(), LEGACY).await;
    for (input, code) in [
        ("{".to_owned(), -32700),
        ("7".to_owned(), -32600),
        (json!([request("ping", json!({}))]).to_string(), -32600),
        (json!({"jsonrpc": "2.0", "id": null, "method": "ping"}).to_string(), -32600),
        (request("no/such", json!({})).to_string(), -32601),
        (request("tools/call", json!({})).to_string(), -32602),
        (request("tools/list", json!({"cursor": "x"})).to_string(), -32602),
        (request("prompts/get", json!({"name": "greet"})).to_string(), -32602),
        (request("resources/read", json!({"uri": "mock://none"})).to_string(), -32002),
    ] {
        assert_eq!(lines.ask(&input).await["error"]["code"], code, "{input}");
    }
    assert_eq!(lines.ask(call("echo", json!({"text": 1}))).await["result"]["isError"], true);
    assert_eq!(result_text(&lines.ask(call("echo", json!({"text": "hi"}))).await), "hi");
}

#[tokio::test]
async fn a_batch_gets_one_response_for_each_request() {
    let mut lines = LineClient::legacy(Config::default(), "2025-03-26").await;
    let batch = json!([request("ping", json!({})), notification("notifications/other", json!({})), 7]);
    let responses = lines.ask(batch).await;
    assert_eq!(responses.as_array().unwrap().len(), 2);
    assert_eq!((&responses[0]["result"], &responses[1]["error"]["code"]), (&json!({}), &json!(-32600)));
}

#[tokio::test]
async fn one_handler_asks_for_input_in_both_eras() {
    let answer = json!({"action": "accept", "content": {"name": "Ada"}});
    let mut lines = LineClient::legacy(Config::default(), LEGACY).await;
    let question = lines.ask(call("ask_user", json!({}))).await;
    assert_eq!(question["method"], "elicitation/create");
    assert!(
        result_text(&lines.ask(json!({"jsonrpc": "2.0", "id": question["id"], "result": answer})).await)
            .contains("Ada")
    );

    let mut retry = modern(call("ask_user", json!({})));
    let interim = LineClient::new(Config::default()).ask(&retry).await;
    retry["params"]["requestState"] = interim["result"]["requestState"].clone();
    retry["params"]["inputResponses"] = json!({"name": answer});
    let mut replica = LineClient::new(Config::default());
    assert!(result_text(&replica.ask(&retry).await).contains("Ada"));
    retry["params"]["name"] = "ask_roots".into();
    assert_eq!(replica.ask(&retry).await["error"]["code"], -32602);
    retry["params"]["_meta"][meta::CLIENT_CAPABILITIES] = json!({});
    assert_eq!(replica.ask(&retry).await["error"]["data"]["requiredCapabilities"], json!({"roots": {}}));
}

#[tokio::test]
async fn a_cancelled_call_is_not_answered() {
    let mut lines = LineClient::new(Config::default());
    lines.send(modern(call("ask_model", json!({})))).await;
    lines.next().await;
    let cancel = notification("notifications/cancelled", json!({"requestId": 1}));
    lines.send(format!("{}\n{cancel}", modern(call("wait", json!({"ms": 200}))))).await;
    assert_eq!(lines.next().await["params"]["progress"], 0);
    lines.0.shutdown().await.unwrap();
    assert_eq!(lines.line().await, "");
}

#[tokio::test]
async fn a_subscription_gets_only_what_it_asked_for() {
    let mut lines = LineClient::new(Config { lists_change: true, ..Config::default() });
    let filter = json!({"promptsListChanged": true, "resourceSubscriptions": ["mock://pixel"]});
    let mut listen = modern(request("subscriptions/listen", json!({"notifications": filter})));
    listen["id"] = "s".into();
    assert_eq!(lines.ask(listen).await["params"]["notifications"], filter);
    lines.send(modern(call("announce", json!({})))).await;
    for method in ["notifications/prompts/list_changed", "notifications/resources/updated"] {
        let notice = lines.next().await;
        assert_eq!(
            (Message(&notice).method(), Message(&notice).meta(meta::SUBSCRIPTION_ID)),
            (method, Some(&json!("s")))
        );
    }
    assert_eq!(result_text(&lines.next().await), "Announced.");
    assert_eq!(result_text(&lines.ask(modern(call("extra", json!({})))).await), "Here for now.");
}

#[tokio::test]
async fn logs_follow_the_level() {
    let mut lines = LineClient::legacy(Config::default(), LEGACY).await;
    lines.ask(request("logging/setLevel", json!({"level": "warning"}))).await;
    assert_eq!(lines.ask(request("tools/call", json!({"name": "count"}))).await["params"]["level"], "error");
    assert_eq!(result_text(&lines.next().await), "1, 2, 3");
}

#[tokio::test]
async fn pages_add_up_to_the_list() {
    let list = |params| modern(request("tools/list", params));
    let whole = LineClient::new(Config::default()).ask(list(json!({}))).await;
    let mut lines = LineClient::new(Config { page_size: Some(4), ..Config::default() });
    let mut tools = Vec::<Value>::new();
    let mut params = json!({});
    while params.get("cursor") != Some(&Value::Null) {
        let page = lines.ask(list(params)).await;
        tools.extend(page["result"]["tools"].as_array().unwrap().iter().take(4).cloned());
        params = json!({"cursor": page["result"]["nextCursor"]});
    }
    assert_eq!(whole["result"]["tools"], json!(tools));
}

#[tokio::test]
async fn what_is_left_out_is_neither_declared_nor_served() {
    let mut lines = LineClient::new(Config { without: vec![Feature::Prompts], ..Config::default() });
    let discovered = lines.ask(modern(request("server/discover", json!({})))).await;
    assert_eq!(discovered["result"]["capabilities"].get("prompts"), None);
    assert_eq!(lines.ask(modern(request("prompts/list", json!({})))).await["error"]["code"], -32601);
}

#[tokio::test]
async fn the_oldest_ended_task_makes_room_for_a_new_one() {
    let mut lines = LineClient::legacy(Config::default(), "2025-11-25").await;
    let mut ask = async |method: &str, params: Value| {
        lines.send(request(method, params)).await;
        lines.next().await
    };
    let mut tasks = Vec::new();
    for _ in 0..1001 {
        let created = ask("tools/call", json!({"name": "job", "task": {}})).await;
        tasks.push(json!({"taskId": created["result"]["task"]["taskId"]}));
    }
    assert_eq!(ask("tasks/get", tasks[0].clone()).await["error"]["code"], -32602);
    assert_eq!(ask("tasks/get", tasks[1].clone()).await["result"]["status"], "completed");
}
