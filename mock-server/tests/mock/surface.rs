//! Every built-in entry, checked against the shapes of each revision.

use mcp_proctor_mock::Config;
use mcp_proctor_scenarios::catalogue::RequirementId;
use mcp_proctor_scenarios::shapes::{self, Observer, Part};
use mcp_proctor_scenarios::wire::{Kind, Listing, meta};
use mcp_proctor_scenarios::{Message, Revision};
use serde_json::{Value, json};

use crate::clients::*;

struct ShapeChecker {
    lines: LineClient,
    revision: Revision,
    broken: Vec<String>,
}

impl Observer for ShapeChecker {
    fn held(&mut self, _: RequirementId) {}

    fn broken(&mut self, requirement: RequirementId, _: &str, message: String) {
        self.broken.push(format!("{} {requirement}: {message}", self.revision));
    }
}

impl ShapeChecker {
    /// The result of a request, after all that came with it has been checked. Requests for input are refused.
    async fn result(&mut self, method: &str, mut params: Value) -> Value {
        params["_meta"] = json!({"progressToken": 1, meta::LOG_LEVEL: "debug"});
        let request = request(method, params);
        self.lines.send(if self.revision.is_modern() { modern(request) } else { request }).await;
        loop {
            let value = self.lines.next().await;
            let message = Message(&value);
            if message.kind() == Kind::Response {
                assert_eq!(message.error(), None, "{} {method}", self.revision);
                shapes::check(self.revision, method, Part::Result, message.result(), self);
                return value["result"].clone();
            }
            assert!(shapes::method(self.revision, message.method()).is_some_and(|known| known.from_server), "{value}");
            shapes::check(self.revision, message.method(), Part::Params, value.get("params"), self);
            if let Some(id) = message.id() {
                self.lines.send(json!({"jsonrpc": "2.0", "id": id, "error": {"code": -1, "message": "no"}})).await;
            }
        }
    }
}

/// Fixtures that run only as tasks, or end in an error.
const NO_DIRECT_RESULT: [&str; 3] = ["failing_job", "protocol_error_job", "test_tool_with_task"];

/// The request that uses an entry, with a value for each argument that it needs.
fn usage(listing: Listing, entry: &Value) -> (&'static str, Value) {
    let each = |list: &Value| list.as_array().cloned().unwrap_or_default().into_iter();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let schema = &entry["inputSchema"];
    let sample = |name: &str| if schema["properties"][name]["type"] == "number" { json!(1) } else { json!("a") };
    let needed = each(&schema["required"]).chain(each(&entry["arguments"]).map(|argument| argument["name"].clone()));
    let arguments: Value = needed.map(|name| (text(&name), sample(&text(&name)))).collect();
    match listing {
        Listing::Tools => ("tools/call", json!({"name": entry["name"], "arguments": arguments})),
        Listing::Prompts => ("prompts/get", json!({"name": entry["name"], "arguments": arguments})),
        _ => ("resources/read", json!({"uri": text(&entry[listing.key()]).replace("{id}", "1")})),
    }
}

#[tokio::test]
async fn everything_that_is_listed_works_and_has_its_revisions_shape() {
    let broken_in = |revision: Revision| async move {
        let lines = if revision.is_modern() {
            LineClient::new(Config::default())
        } else {
            LineClient::legacy(Config::default(), revision.as_str()).await
        };
        let mut checker = ShapeChecker { lines, revision, broken: Vec::new() };
        for listing in Listing::ALL {
            let listed = checker.result(listing.method(), json!({})).await;
            for entry in listed[listing.member()].as_array().unwrap() {
                let (method, params) = usage(listing, entry);
                if !NO_DIRECT_RESULT.iter().any(|name| entry["name"] == *name) {
                    checker.result(method, params).await;
                }
            }
        }
        checker.broken
    };
    assert_eq!(futures_util::future::join_all(Revision::ALL.map(broken_in)).await.concat(), Vec::<String>::new());
}
