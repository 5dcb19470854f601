//! A value of `--env` alters no name or schema in a transcript, and changes nothing that `audit` finds.

use serde_json::{Value, json};

use crate::support::{Folder, finish};

/// Answers each line of its input with a line of `replies`.
const SERVER: &str = "while read -r request; do read -r reply <&3; printf '%s\\n' \"$reply\"; done 3< replies";

/// Records a session whose last result has a fault. Returns the transcript's messages, and what `audit` finds.
fn record(env: &[&str]) -> (Vec<Value>, Vec<String>) {
    let info = json!({"name": "issues eu-west-1", "version": "1"});
    let properties = json!({"rows": {"type": "integer", "maximum": 100000}, "region": {"enum": ["eu-west-1"]}});
    let schema = json!({"type": "object", "properties": properties});
    let tools =
        ["issues", "eu-west-1"].map(|name| json!({"name": name, "inputSchema": schema, "outputSchema": schema}));
    let data = json!({"rows": 100000, "region": "eu-west-1"});
    let output = json!({"content": [{"type": "text", "text": data.to_string()}], "structuredContent": data});
    let exchanges = [
        (
            "initialize",
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": info}),
            json!({"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": info}),
        ),
        ("tools/list", json!({}), json!({"tools": tools})),
        ("tools/call", json!({"name": "eu-west-1", "arguments": data}), output),
        ("tools/call", json!({"name": "issues"}), json!({"content": [{"text": "100000 issues in eu-west-1"}]})),
    ];
    let mut requests = String::new();
    let mut replies = String::new();
    for (id, (method, params, result)) in exchanges.into_iter().enumerate() {
        requests += &format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        replies += &format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "result": result}));
    }
    let folder = Folder::with(&[("requests", &requests), ("replies", &replies)]);
    let mut recorder = folder.command(&[&["record", "-o", "t"], env, &["--", "sh", "-c", SERVER]].concat());
    assert_eq!(finish(recorder.stdin(std::fs::File::open(folder.path("requests")).unwrap())).stdout, replies);

    let lines = folder.read("t");
    let lines = lines.lines().map(|line| line.parse::<Value>().unwrap());
    let mut messages: Vec<_> = lines.filter_map(|line| line.get("message").cloned()).collect();
    messages.sort_by_key(|message| (message["id"].as_u64(), message.get("result").is_some()));
    let audit = folder.proctor(&["audit", "t", "--json"]);
    (messages, [audit.findings("error"), audit.findings("warning")].concat())
}

#[test]
fn an_ordinary_word_or_number_alters_nothing() {
    assert_eq!(record(&["--env", "A=issues", "--env", "MAX_ROWS=100000"]), record(&[]));
}

#[test]
fn another_setting_is_masked_only_in_arguments_and_results() {
    let (plain, plain_findings) = record(&[]);
    assert!(plain_findings.iter().any(|id| id == "schema.result"), "{plain_findings:?}");
    let (masked, findings) = record(&["--env", "REGION=eu-west-1"]);
    assert_eq!(findings, plain_findings);
    assert_eq!(masked[..4], plain[..4]);
    let arguments = json!({"rows": 100000, "region": "[redacted]"});
    assert_eq!(masked[4]["params"], json!({"name": "eu-west-1", "arguments": arguments}));
    assert!(!json!(masked[5..]).to_string().contains("eu-west-1"));
}

#[test]
fn a_credential_is_masked_even_in_names_and_schemas() {
    let (masked, _) = record(&["--env", "API_TOKEN=eu-west-1"]);
    assert!(!json!(masked).to_string().contains("eu-west-1"));
}
