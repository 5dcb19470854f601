//! `audit` on traffic that the tests write down themselves.

mod fragments;
mod inputs;
mod kinds;

use mcp_proctor::reports::{Report, Severity};
use serde_json::{Value, json};

const MODERN: &str = "2026-07-28";
const LEGACY: &str = "2025-11-25";

fn audit(text: &str) -> Report {
    mcp_proctor::audit("input", text.as_bytes(), None).unwrap_or_else(|why| panic!("{why}\n{text}"))
}

/// Each error and warning, as its side and its requirement.
fn found(report: &Report) -> Vec<String> {
    let serious = report.findings.iter().filter(|finding| finding.severity > Severity::Note);
    serious.map(|finding| format!("{} {}", finding.role, finding.requirement)).collect()
}

fn lines(values: &[Value]) -> String {
    values.iter().map(|value| format!("{value}\n")).collect()
}

fn request(id: u64, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

fn result(id: u64, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "result": result})
}

fn modern(id: u64, method: &str, mut params: Value) -> Value {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": MODERN,
        "io.modelcontextprotocol/clientInfo": {"name": "c", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    request(id, method, params)
}

fn handshake(revision: &str) -> Vec<Value> {
    let info = json!({"name": "it", "version": "1"});
    vec![
        request(0, "initialize", json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": info})),
        result(0, json!({"protocolVersion": revision, "capabilities": {"tools": {}}, "serverInfo": info})),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
    ]
}

/// A transcript of one launch over stdio. Each event is a sender, a time, and a message, a text or `true` for the end.
fn transcript(events: &[(&str, u64, Value)]) -> String {
    let line = |(from, ms, rest): &(&str, u64, Value)| {
        let key = if rest.is_object() {
            "message"
        } else if rest.is_string() {
            "text"
        } else {
            "closed"
        };
        json!({"launch": "a", "ms": ms, "from": from, key: rest})
    };
    lines(&[json!({"launch": "a", "format": 1})].into_iter().chain(events.iter().map(line)).collect::<Vec<_>>())
}

/// A transcript of the legacy handshake, followed by `rest`.
fn opened(rest: &[(&'static str, u64, Value)]) -> String {
    let opening = ["client", "server", "client"].into_iter().zip(handshake(LEGACY)).map(|(from, it)| (from, 1, it));
    transcript(&opening.chain(rest.iter().cloned()).collect::<Vec<_>>())
}

#[test]
fn each_side_is_blamed_for_its_own_fault_at_its_line() {
    let report = audit(&opened(&[("server", 2, "ready".into()), ("client", 3, request(1, "tools/call", json!({})))]));
    assert_eq!(found(&report), ["server stdio.only-messages-on-stdout", "client schema.request"]);
    let lines: Vec<_> = report.findings.iter().map(|finding| finding.location.as_ref().unwrap().line).collect();
    assert_eq!(lines, [5, 6]);
    assert!(report.remarks[0].contains("2025-11-25 (legacy era), by the result of `initialize` on line 3"));
}

#[test]
fn refusing_invalid_input_is_no_fault() {
    let ping = json!({"jsonrpc": "1.0", "id": 1, "method": "ping"});
    for id in [json!(1), json!(null)] {
        let refusal = json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32600, "message": "no"}});
        let text = opened(&[("client", 2, ping.clone()), ("server", 3, refusal), ("client", 99_000, true.into())]);
        assert_eq!(found(&audit(&text)), ["client jsonrpc.envelope"]);
    }
}

#[test]
fn silence_is_a_fault_only_after_ample_time_and_for_a_request_that_needs_no_work() {
    let waited = |method: &str, ms| {
        let asked = request(1, method, json!({"name": "slow"}));
        found(&audit(&opened(&[("client", 2, asked), ("client", ms, true.into())])))
    };
    assert_eq!(waited("tools/list", 60_000), ["server jsonrpc.request-answered"]);
    assert!(waited("tools/list", 900).is_empty() && waited("tools/call", 60_000).is_empty());
}

#[test]
fn a_server_that_never_speaks_passes_nothing() {
    let report = audit(&transcript(&[("client", 1, handshake(LEGACY).remove(0))]));
    assert_eq!(report.verdict.exit_status(), 3);
    assert_eq!(audit(&transcript(&[])).verdict.exit_status(), 3);
}

#[test]
fn a_probe_that_is_turned_away_is_neither_a_fault_nor_a_conflict() {
    let refusal = json!({"jsonrpc": "2.0", "id": 9, "error": {"code": -32601, "message": "no"}});
    let report = audit(&lines(&[vec![modern(9, "server/discover", json!({})), refusal], handshake(LEGACY)].concat()));
    assert_eq!(found(&report), [""; 0]);
    assert!(report.remarks.iter().any(|remark| remark.starts_with("the client tried 2026-07-28")), "{report:?}");
}
