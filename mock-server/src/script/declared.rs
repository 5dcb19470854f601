//! Turns the tools, prompts, resources and templates that a script declares into entries of the server.

use std::sync::Arc;

use mcp_proctor_scenarios::language::script::Declared;
use mcp_proctor_scenarios::language::{Template, Variables};
use mcp_proctor_scenarios::wire::code;
use serde_json::{Value, json};

use super::state::SharedScriptState;
use super::variables;
use crate::server::{Entry, MethodCall, MethodResult, Stop, object};

pub(crate) fn declared_entry(declared: &Declared, shared: &Arc<SharedScriptState>) -> Entry {
    let reply = declared.reply.clone();
    let shared = shared.clone();
    Entry::custom(declared.listing, declared.definition.clone(), move |entry, call| match &reply {
        Some(reply) => render_reply(reply, &shared, entry, call),
        None => {
            let message = format!("the script has no reply to this use of `{}`", entry.key());
            Err(Stop::error(code::INTERNAL_ERROR, call.with_hint(message)))
        }
    })
}

fn render_reply(reply: &Template, shared: &SharedScriptState, entry: &Entry, call: &MethodCall) -> MethodResult {
    let of_input = variables::of_input(&call.server, &call.exchange, &call.input);
    let mut variables = shared.variables(&call.exchange.peer, &of_input);
    // The arguments of a resource template are the parts of the URI.
    if let Some(uri) = call.params()["uri"].as_str()
        && let Some(parts) = entry.variables_in(uri)
    {
        variables.set("arguments", parts);
    }
    let rendered = reply.render(&variables).map_err(|mistake| {
        let message = format!("the mock's script failed at {}: {}", reply.place, mistake.message);
        Stop::error(code::INTERNAL_ERROR, message)
    })?;
    let is_only_text = rendered.is_string();
    let mut result = expand_reply(rendered, &variables);
    if is_only_text && let Some(mime_type) = entry.definition.get("mimeType") {
        result["contents"][0]["mimeType"] = mime_type.clone();
    }
    Ok(result)
}

/// A reply that is only text stands for the method's usual result with that text in it.
pub(super) fn expand_reply(reply: Value, variables: &Variables) -> Value {
    if !reply.is_string() {
        return reply;
    }
    let text_block = |text| object([("type", "text".into()), ("text", text)]);
    match variables::method(variables) {
        "tools/call" => object([("content", vec![text_block(reply)].into())]),
        "prompts/get" => json!({"messages": [{"role": "user", "content": text_block(reply)}]}),
        "resources/read" => {
            let uri = variables.get("params").map(|params| &params["uri"]);
            json!({"contents": [{"uri": uri, "text": reply}]})
        }
        _ => reply,
    }
}
