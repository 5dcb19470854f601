//! Checks that the JSON Schemas which a server sends are valid, and are in the recommended dialect.
//!
//! The rule here covers the schemas in requests for elicitation and sampling. `definitions.rs` calls [`check_schema`]
//! for those of listed tools.

use std::sync::Arc;

use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::{brief, items};
use mcp_proctor_scenarios::json_schema::{self, Verdict};
use serde_json::Value;

use crate::judge::rules::support::members;
use crate::judge::{Context, Request, Rule, Spot};

pub struct InputRequestSchemas;

impl Rule for InputRequestSchemas {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        check_input_request(cx, request.message());
    }

    fn response(&mut self, cx: &mut Context<'_>, _: &Request, response: Message<'_>) {
        let Some(result) = response.result() else { return };
        for (_, request) in members(&result["inputRequests"]) {
            check_input_request(cx, Message(request));
        }
    }
}

fn check_input_request(cx: &mut Context<'_>, request: Message<'_>) {
    if !cx.is_judged() || !cx.revision.has_default_dialect() {
        return;
    }
    let params = request.params();
    match request.method() {
        "elicitation/create" if params["requestedSchema"].is_object() => {
            check_schema(cx, &params["requestedSchema"], || "the `requestedSchema` of a form".to_owned());
        }
        "sampling/createMessage" => {
            for tool in items(&params["tools"]).iter().filter(|tool| tool["inputSchema"].is_object()) {
                let place = || format!("the `inputSchema` of {} in a sampling request", brief(tool.get("name")));
                check_schema(cx, &tool["inputSchema"], place);
            }
        }
        _ => {}
    }
}

/// `place` says where the schema is, for the messages.
pub fn check_schema(cx: &mut Context<'_>, schema: &Value, place: impl Fn() -> String) {
    let validity =
        if cx.revision.has_default_dialect() { ids::JSON_SCHEMA_VALID_IN_DIALECT } else { ids::TOOLS_SCHEMA_VALID };
    match json_schema::check(schema, cx.revision) {
        Verdict::Holds => cx.pass(validity),
        Verdict::Broken(flaw) => {
            cx.at(Spot::Below(schema, &flaw.pointer)).fail(validity, || format!("{}: {flaw}", place()));
        }
        Verdict::Unknown(_) => {}
        Verdict::TooCostly(why) => cx.reach_limit(format!("a schema was not judged: {why}")),
    }
    if json_schema::is_in_default_dialect(schema) {
        cx.pass(ids::JSON_SCHEMA_RECOMMENDED_DIALECT);
    } else {
        // The passage that recommends the default dialect also allows any other that is named, so this is only a note.
        cx.at(&schema["$schema"]).fail_at_most(Severity::Note, ids::JSON_SCHEMA_RECOMMENDED_DIALECT, || {
            format!("{} is in the dialect {}", place(), brief(schema.get("$schema")))
        });
    }
}
