//! Each kind of fault that mcp-compat finds, in its format.

use serde_json::{Value, json};

use super::{LEGACY, MODERN, audit, found, handshake, modern, request, result};

const CONFLICT: &str = "client audit.conflicting-signals";

/// A modern request with all its headers, and `changes` laid over them. A null removes one.
fn posted(message: Value, changes: Value) -> Value {
    let name = ["name", "uri", "taskId"].into_iter().find_map(|key| message["params"].get(key));
    let mut headers = json!({
        "Accept": ["application/json", "text/event-stream"],
        "MCP-Protocol-Version": MODERN,
        "Mcp-Method": message["method"],
        "Mcp-Name": name,
    });
    let members = headers.as_object_mut().unwrap();
    members.extend(changes.as_object().cloned().unwrap());
    members.retain(|_, value| !value.is_null());
    json!({"message": message, "headers": headers})
}

fn call(name: &str) -> Value {
    modern(1, "tools/call", json!({"name": name}))
}

/// `message` with the member at `pointer` set to `value`. A null removes it.
fn changed(mut message: Value, pointer: &str, value: Value) -> Value {
    let (holder, key) = pointer.rsplit_once('/').unwrap();
    let members = message.pointer_mut(holder).and_then(Value::as_object_mut).unwrap();
    match value {
        Value::Null => members.shift_remove(&key.replace("~1", "/")),
        value => members.insert(key.replace("~1", "/"), value),
    };
    message
}

#[test]
fn what_is_right_has_no_finding() {
    let info = json!({"io.modelcontextprotocol/serverInfo": {"name": "s", "version": "1"}});
    let done = result(1, json!({"resultType": "complete", "content": [], "_meta": info}));
    for document in [
        call("a"),
        done.clone(),
        json!([posted(call("a"), json!({})), done]),
        json!([posted(call("é"), json!({"Mcp-Name": "=?base64?w6k=?="}))]),
        json!([posted(modern(1, "tasks/get", json!({"taskId": "t"})), json!({}))]),
        json!([modern(9, "server/discover", json!({})), handshake(LEGACY)[0]]),
        json!([request(1, "tools/list", json!({})), result(1, json!({"tools": []}))]),
        handshake("2025-03-26").into(),
    ] {
        assert_eq!(found(&audit(&document.to_string())), [""; 0], "{document}");
    }
}

#[test]
fn every_kind_is_found() {
    let opening = handshake(LEGACY);
    let none = Value::Null;
    let headed = |changes: Value| json!([posted(call("a"), changes)]);
    let version = "/params/_meta/io.modelcontextprotocol~1protocolVersion";
    let capabilities = "/params/_meta/io.modelcontextprotocol~1clientCapabilities";
    let task = modern(1, "tasks/get", json!({"taskId": "t"}));
    let untyped = result(1, json!({"content": []}));
    let typed = changed(untyped.clone(), "/result/resultType", "complete".into());
    let error = json!({"code": 1, "message": "no"});
    let cases = [
        (changed(call("a"), "/jsonrpc", "1.0".into()), "client jsonrpc.envelope"),
        (changed(call("a"), "/jsonrpc", none.clone()), "client jsonrpc.envelope"),
        (changed(call("a"), "/method", 7.into()), "client jsonrpc.envelope"),
        (changed(call("a"), "/id", json!([])), "client jsonrpc.request-id-type"),
        (changed(call("a"), "/params", "text".into()), "client schema.request"),
        (changed(typed.clone(), "/error", error), "server jsonrpc.result-xor-error"),
        (json!({"jsonrpc": "2.0", "id": 1, "error": {"code": "x"}}), "server jsonrpc.error-object"),
        (json!([call("a"), 42]), "server jsonrpc.envelope"),
        (json!([call("a"), {"hello": 1}]), "server jsonrpc.envelope"),
        (changed(call("a"), version, "2031-01-01".into()), "client audit.unknown-revision"),
        (changed(call("a"), version, LEGACY.into()), CONFLICT),
        (json!([opening[0], call("a")]), CONFLICT),
        (json!([opening[0], opening[1], opening[2], call("a")]), CONFLICT),
        (json!([call("a"), opening[0]]), CONFLICT),
        (headed(json!({"MCP-Protocol-Version": LEGACY})), "client http.version-header-agrees"),
        (headed(json!({"MCP-Protocol-Version": LEGACY})), CONFLICT),
        (headed(json!({"MCP-Protocol-Version": null})), "client http.version-header-sent"),
        (headed(json!({"Mcp-Method": "tools/list"})), "client http.routing-headers-sent"),
        (headed(json!({"Mcp-Method": null})), "client http.routing-headers-sent"),
        (headed(json!({"Mcp-Name": "b"})), "client http.routing-headers-sent"),
        (headed(json!({"Mcp-Name": null})), "client http.routing-headers-sent"),
        (headed(json!({"Mcp-Name": ["a", "b"]})), "client http.routing-headers-sent"),
        (headed(json!({"Mcp-Name": "=?base64?Yg==?="})), "client http.routing-headers-sent"),
        (headed(json!({"Mcp-Name": "=?base64?!?="})), "client http.header-value-encoded"),
        (headed(json!({"Accept": "application/json"})), "client http.post-accept-header"),
        (headed(json!({"Mcp-Session-Id": "0123456789abcdef"})), CONFLICT),
        (json!([posted(task, json!({"Mcp-Name": "other"}))]), "client tasks-extension.name-header"),
        (changed(call("a"), capabilities, none.clone()), "client meta.required-fields-sent"),
        (json!([posted(request(1, "tools/list", json!({})), json!({}))]), "client meta.required-fields-sent"),
        (modern(1, "ping", json!({})), CONFLICT),
        (modern(1, "logging/setLevel", json!({"level": "info"})), CONFLICT),
        (modern(1, "resources/subscribe", json!({"uri": "a://b"})), CONFLICT),
        (json!([posted(opening[0].clone(), json!({}))]), CONFLICT),
        (json!([call("a"), opening[2]]), CONFLICT),
        (
            json!([call("a"), {"message": typed, "headers": {"Mcp-Session-Id": "0123456789abcdef"}}]),
            "server audit.conflicting-signals",
        ),
        (json!([call("a"), untyped]), "server jsonrpc.result-type-present"),
        (
            json!([{"message": untyped, "headers": {"MCP-Protocol-Version": MODERN}}]),
            "server jsonrpc.result-type-present",
        ),
        (changed(typed, "/result/resultType", "odd".into()), "server jsonrpc.result-type-known"),
        (changed(opening[0].clone(), "/params/clientInfo", none.clone()), "client schema.request"),
        (changed(opening[0].clone(), "/params/protocolVersion", 5.into()), "client schema.request"),
        (changed(opening[1].clone(), "/result/capabilities", none), "server schema.result"),
        (changed(opening[1].clone(), "/result/protocolVersion", "soon".into()), "server audit.unknown-revision"),
    ];
    let mut misses = Vec::new();
    for (document, expected) in cases {
        let found = found(&audit(&format!("{document:#}")));
        if !found.iter().any(|one| one == expected) {
            misses.push(format!("{expected}: {found:?} in {document}"));
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn a_credential_in_a_header_stays_out_of_the_report() {
    let message = changed(call("a"), "/params/name", json!(["sesame-4711"]));
    let report =
        audit(&json!([posted(message, json!({"Authorization": "Bearer sesame-4711", "Mcp-Name": null}))]).to_string());
    let text = serde_json::to_string(&report).unwrap();
    assert!(text.contains("[redacted]") && !text.contains("sesame"), "{text}");
}
