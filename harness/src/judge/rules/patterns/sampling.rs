//! A sampling request stays within what the client declared, and pairs each use of a tool with its result.

use std::collections::{BTreeMap, BTreeSet};

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::{clip, items};
use mcp_proctor_scenarios::json_schema::Schema;
use mcp_proctor_scenarios::wire::declares;
use serde_json::Value;

use crate::judge::Context;

/// `declared` is the client's `sampling` capability, if it is known.
pub fn judge(cx: &mut Context<'_>, params: &Value, declared: Option<&Value>) {
    if let Some(declared) = declared {
        let offered = ["tools", "toolChoice"].into_iter().find(|member| !params[member].is_null());
        cx.check(ids::SAMPLING_TOOLS_NEED_CAPABILITY, offered.is_none() || declares(declared, "tools"), || {
            format!("the request has `{}`", offered.unwrap_or_default())
        });
        let context = params["includeContext"].as_str().filter(|value| matches!(*value, "thisServer" | "allServers"));
        cx.check(ids::SAMPLING_CONTEXT_NEEDS_CAPABILITY, context.is_none() || declares(declared, "context"), || {
            format!("includeContext is `{}`", context.unwrap_or_default())
        });
    }
    // The name of each tool that the message before used, by the id of the use.
    let mut used = BTreeMap::new();
    let messages = items(&params["messages"]);
    for (position, message) in messages.iter().enumerate() {
        let content = &message["content"];
        let blocks = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
        let of_type = |name: &'static str| blocks.iter().filter(move |block| block["type"] == name);
        let results: Vec<_> = of_type("tool_result").collect();
        if !results.is_empty() {
            cx.check(ids::SAMPLING_TOOL_RESULTS_ALONE, results.len() == blocks.len(), || {
                format!("messages[{position}] holds a tool result and something else")
            });
        }
        check_pairs(cx, position, &used, &results, message["role"] == "user");
        for result in results {
            let name = result["toolUseId"].as_str().and_then(|id| used.get(id));
            let tool = items(&params["tools"]).iter().find(|tool| name == Some(&&tool["name"]));
            tool.into_iter().for_each(|tool| check_output(cx, position, tool, result));
        }
        used = of_type("tool_use").filter_map(|block| Some((block["id"].as_str()?, &block["name"]))).collect();
    }
    check_pairs(cx, messages.len(), &used, &[], true);
}

fn check_pairs(cx: &mut Context<'_>, position: usize, used: &BTreeMap<&str, &Value>, results: &[&Value], user: bool) {
    if used.is_empty() && results.is_empty() {
        return;
    }
    let answered: BTreeSet<_> = results.iter().filter_map(|result| result["toolUseId"].as_str()).collect();
    cx.check(ids::SAMPLING_TOOL_USES_ANSWERED, user && answered.iter().eq(used.keys()), || {
        let (wanted, found) = (format!("{:?}", used.keys()), format!("{:?}", Vec::from_iter(&answered)));
        format!(
            "messages[{position}]: expected the user's results for {}, found results for {}",
            clip(&wanted, 100),
            clip(&found, 100)
        )
    });
}

fn check_output(cx: &mut Context<'_>, position: usize, tool: &Value, result: &Value) {
    if let Some(output) = result.get("structuredContent").filter(|_| result["isError"] != true)
        && let Some(Ok(schema)) = tool.get("outputSchema").map(Schema::compile)
    {
        let outcome = schema.validate(output);
        cx.check(ids::SAMPLING_TOOL_RESULT_MATCHES_SCHEMA, outcome.is_ok(), || {
            format!("messages[{position}]: {}", outcome.err().unwrap_or_default())
        });
    }
}
