//! Tools that end the server's process, or let a child read its stdin.

use serde_json::Value;

use crate::support::Folder;

/// A server that answers one request at a time. `$1` is what its tool `work` does before it replies.
const SERVER: &str = r#"
while read -r line; do
  id=$(printf '%s' "$line" | sed -n 's/.*"id":\([0-9]*\),.*/\1/p')
  case "$line" in
    *'"initialize"'*) body='"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"a","version":"1"}}' ;;
    *'"tools/list"'*) body='"result":{"tools":[{"name":"work","inputSchema":{"type":"object"}},{"name":"other","inputSchema":{"type":"object"}}]}' ;;
    *'"work"'*) eval "$1"; body='"result":{"content":[]}' ;;
    *'"other"'*) body='"result":{"content":[]}' ;;
    *'"ping"'*) body='"result":{}' ;;
    *) body='"error":{"code":-32601,"message":"no such method"}' ;;
  esac
  [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$body"
done
wait
"#;
const SCENARIO: &str = "name: a\nsteps: [{ tool: work }]";
const BOTH_TOOLS: &str = "name: a\nsteps: [{ tool: work }, { tool: other }]";
const DIES_LATER: &str = "(sleep 0.3; echo lost the lock >&2; kill -9 $$) >/dev/null &";
const CHECK: &[&str] = &["check", "--call-all", "--only", "tools/valid-arguments"];

/// The findings that are more than notes.
fn findings(command: &[&str], work: &str) -> Vec<Value> {
    let folder = Folder::with(&[("server.sh", SERVER), ("a.yaml", SCENARIO), ("both.yaml", BOTH_TOOLS)]);
    let run = folder.proctor(&[command, &["--report", "json=-", "--", "sh", "server.sh", work]].concat());
    run.json()["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] != "note").cloned().collect()
}

fn the_finding(command: &[&str], work: &str, requirement: &str) -> Value {
    let mut all = findings(command, work);
    assert!(all.len() == 1 && all[0]["requirement"] == requirement && all[0]["tool"] == "work", "{all:#?}");
    all.remove(0)
}

#[test]
fn a_call_that_ends_the_process_is_one_error() {
    for command in [CHECK, &["run", "a.yaml"]] {
        assert_eq!(the_finding(command, "exit 1", "jsonrpc.request-answered")["severity"], "error");
    }
    assert_eq!(findings(&["run", "a.yaml"], "exit 1")[0]["location"]["line"], 2);
}

#[test]
fn a_death_after_the_reply_is_one_warning() {
    for command in [CHECK, &["run", "a.yaml"]] {
        let finding = the_finding(command, DIES_LATER, "bugs.process-died");
        assert!(finding["severity"] == "warning" && finding["stderr"][0] == "lost the lock", "{finding}");
    }
}

#[test]
fn a_death_in_a_scenario_names_every_tool_that_may_have_caused_it() {
    let message = findings(&["run", "both.yaml"], DIES_LATER)[0]["message"].to_string();
    assert!(message.contains("`work`") && message.contains("`other`"), "{message}");
}

#[test]
fn a_child_that_reads_stdin_is_told_from_slow_work() {
    let check = [CHECK, &["--timeout", "2s"]].concat();
    let finding = the_finding(&check, "cat >/dev/null", "jsonrpc.request-answered");
    assert!(finding["help"].as_str().unwrap().contains("stdin"), "{finding}");
    assert_eq!(findings(&check, "sleep 8"), [Value::Null; 0]);
}
