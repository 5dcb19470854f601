//! The JSON Schemas that a server sends are valid in their dialect.

use std::sync::Arc;

use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::json_schema::{self, Verdict};
use serde_json::Value;

use crate::judge::{Context, Request, Rule};

pub fn judge(cx: &mut Context<'_>, schema: &Value, place: impl Fn() -> String) {
    let requirement =
        if cx.revision.has_default_dialect() { ids::JSON_SCHEMA_VALID_IN_DIALECT } else { ids::TOOLS_SCHEMA_VALID };
    match json_schema::check(schema, cx.revision) {
        Verdict::Holds => cx.pass(requirement),
        Verdict::Broken(why) => cx.fail(requirement, || format!("{}: {why}", place())),
        Verdict::Unknown(_) => {}
        Verdict::TooCostly(why) => cx.reach_limit(format!("a schema was not judged: {why}")),
    }
    if json_schema::is_in_default_dialect(schema) {
        cx.pass(ids::JSON_SCHEMA_RECOMMENDED_DIALECT);
    } else {
        // The same passage expressly allows any dialect that is named.
        cx.fail_at_most(Severity::Note, ids::JSON_SCHEMA_RECOMMENDED_DIALECT, || {
            format!("{} is in {}", place(), brief(schema.get("$schema")))
        });
    }
}

/// The schemas in a server's requests for input.
pub struct InputSchemas;

impl Rule for InputSchemas {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        input_request(cx, request.message());
    }

    fn response(&mut self, cx: &mut Context<'_>, _: &Request, response: Message<'_>) {
        let requests = response.result().and_then(|result| result.get("inputRequests")?.as_object());
        requests.into_iter().flatten().for_each(|(_, request)| input_request(cx, Message(request)));
    }
}

fn input_request(cx: &mut Context<'_>, request: Message<'_>) {
    if !cx.is_judged() || !cx.revision.has_default_dialect() {
        return;
    }
    match request.method() {
        "elicitation/create" if request.params()["requestedSchema"].is_object() => {
            judge(cx, &request.params()["requestedSchema"], || "the `requestedSchema` of a form".to_owned());
        }
        "sampling/createMessage" => {
            let tools = request.params()["tools"].as_array().into_iter().flatten();
            for tool in tools.filter(|tool| tool["inputSchema"].is_object()) {
                judge(cx, &tool["inputSchema"], || {
                    format!("the `inputSchema` of {} in sampling", brief(tool.get("name")))
                });
            }
        }
        _ => {}
    }
}
