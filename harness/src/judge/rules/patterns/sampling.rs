//! Checks a sampling request, in which a server asks the client's model for a message. It must use only what the
//! client declared, and in its `messages` each use of a tool must be followed by that tool's result.
//!
//! The rule in `input.rs` finds the sampling requests, and calls these checks.

use std::collections::{BTreeMap, BTreeSet};

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::items;
use mcp_proctor_scenarios::json_schema::Schema;
use mcp_proctor_scenarios::wire::declares;
use serde_json::Value;

use crate::judge::Context;
use crate::judge::rules::protocol::content_blocks;
use crate::judge::rules::support::short;

/// The `name` in each `tool_use` block of a message, by the block's `id`.
type ToolUses<'a> = BTreeMap<&'a str, &'a Value>;

/// `capability` is the client's `sampling` capability, if it is known.
pub fn check_request(cx: &mut Context<'_>, params: &Value, capability: Option<&Value>) {
    if let Some(capability) = capability {
        check_declared(cx, params, capability);
    }
    let messages = items(&params["messages"]);
    let mut previous_uses = ToolUses::new();
    for (position, message) in messages.iter().enumerate() {
        let blocks = content_blocks(&message["content"]);
        let results: Vec<&Value> = blocks.iter().filter(|block| block["type"] == "tool_result").collect();
        if !results.is_empty() {
            let other = blocks.iter().find(|block| block["type"] != "tool_result");
            cx.at(other.unwrap_or(message)).check(ids::SAMPLING_TOOL_RESULTS_ALONE, other.is_none(), || {
                format!("messages[{position}] holds a tool result and something else")
            });
        }
        check_uses_answered(&mut cx.at(message), position, &previous_uses, &results, message["role"] == "user");
        for result in results {
            if let Some(tool) = tool_that_gave(result, &previous_uses, items(&params["tools"])) {
                check_tool_result(cx, position, tool, result);
            }
        }
        let uses = blocks.iter().filter(|block| block["type"] == "tool_use");
        previous_uses = uses.filter_map(|block| Some((block["id"].as_str()?, &block["name"]))).collect();
    }
    // The last message must not leave a use of a tool unanswered.
    check_uses_answered(&mut cx.at(messages.last().unwrap_or(params)), messages.len(), &previous_uses, &[], true);
}

/// Only a client that lacks a part of the capability shows whether the server looks, so no other gives a pass.
fn check_declared(cx: &mut Context<'_>, params: &Value, capability: &Value) {
    if !declares(capability, "tools") {
        let member = if params["tools"].is_null() { "toolChoice" } else { "tools" };
        cx.at(&params[member]).check(ids::SAMPLING_TOOLS_NEED_CAPABILITY, params[member].is_null(), || {
            format!("the request has `{member}`, and the client did not declare `sampling.tools`")
        });
    }
    if !declares(capability, "context") {
        let context = &params["includeContext"];
        let wants_context = context == "thisServer" || context == "allServers";
        cx.at(context).check(ids::SAMPLING_CONTEXT_NEEDS_CAPABILITY, !wants_context, || {
            format!("`includeContext` is {context}, and the client did not declare `sampling.context`")
        });
    }
}

/// Checks that the message at `position` is the user's, and has a result for exactly the `uses` of the one before.
fn check_uses_answered(
    cx: &mut Context<'_>,
    position: usize,
    uses: &ToolUses<'_>,
    results: &[&Value],
    is_from_user: bool,
) {
    if uses.is_empty() && results.is_empty() {
        return;
    }
    let used: BTreeSet<&str> = uses.keys().copied().collect();
    let answered: BTreeSet<&str> = results.iter().filter_map(|result| result["toolUseId"].as_str()).collect();
    cx.check(ids::SAMPLING_TOOL_USES_ANSWERED, is_from_user && answered == used, || {
        let list = |ids: &BTreeSet<&str>| short(&format!("{:?}", Vec::from_iter(ids)));
        if used == answered {
            format!("messages[{position}] holds tool results, and its role is not `user`")
        } else {
            let (used, answered) = (list(&used), list(&answered));
            format!("the tool uses {used} are followed by results for {answered}, at messages[{position}]")
        }
    });
}

/// The definition of the tool that a `tool_result` block comes from.
fn tool_that_gave<'a>(result: &Value, uses: &ToolUses<'_>, tools: &'a [Value]) -> Option<&'a Value> {
    let name = *uses.get(result["toolUseId"].as_str()?)?;
    tools.iter().find(|tool| tool["name"] == *name)
}

fn check_tool_result(cx: &mut Context<'_>, position: usize, tool: &Value, result: &Value) {
    if result["isError"] == true {
        return;
    }
    let Some(output) = result.get("structuredContent") else { return };
    let Some(Ok(schema)) = tool.get("outputSchema").map(Schema::compile) else { return };
    match schema.validate(output) {
        Ok(()) => cx.pass(ids::SAMPLING_TOOL_RESULT_MATCHES_SCHEMA),
        Err(why) => {
            cx.at(output).fail(ids::SAMPLING_TOOL_RESULT_MATCHES_SCHEMA, || format!("messages[{position}]: {why}"))
        }
    }
}
