//! Checks what the shapes cannot in the results of `tools/call` and `completion/complete`, and in an
//! `input_required` result.
//!
//! `output_schemas.rs` checks a tool's result against the tool's own schema.

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::{self, brief};
use mcp_proctor_scenarios::{Message, Role};
use serde_json::Value;

use crate::judge::rules::support::quoted;
use crate::judge::{Context, Request, Rule};

pub struct Results;

impl Rule for Results {
    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if !cx.is_judged() {
            return;
        }
        let Some(result) = response.result() else { return };
        match (response.result_type(), request.method()) {
            (Some("input_required"), _) => check_no_caching_hints(cx, result),
            (Some("complete"), "tools/call") => check_tool_content(cx, request, result),
            (Some("complete"), "completion/complete") => check_completion_counts(cx, &result["completion"]),
            _ => {}
        }
    }
}

fn check_no_caching_hints(cx: &mut Context<'_>, result: &Value) {
    match ["ttlMs", "cacheScope"].into_iter().find(|hint| result.get(hint).is_some()) {
        Some(hint) => {
            cx.at(&result[hint]).fail(ids::CACHING_NO_HINTS_ON_INTERIM_RESULTS, || format!("the result has `{hint}`"))
        }
        None => cx.pass(ids::CACHING_NO_HINTS_ON_INTERIM_RESULTS),
    }
}

fn check_tool_content(cx: &mut Context<'_>, request: &Request, result: &Value) {
    let Some(blocks) = result["content"].as_array() else { return };
    let tool = || quoted(request.params()["name"].as_str().unwrap_or_default());

    if let Some(block) = blocks.iter().find(|block| block["type"] == "resource")
        && let Some(is_declared) = cx.conversation.declared(Role::Server, "resources")
    {
        cx.at(&block["type"]).check(ids::TOOLS_EMBEDDED_RESOURCES_CAPABILITY, is_declared, || {
            format!("{} returned a resource, and `resources` is not among the server's capabilities", tool())
        });
    }
    let structured = &result["structuredContent"];
    if !structured.is_null() {
        let is_also_text = blocks.iter().any(|block| is_text_form_of(block, structured));
        cx.at(structured).check(ids::TOOLS_STRUCTURED_CONTENT_ALSO_TEXT, is_also_text, || {
            format!("no text in the `content` of {} is this value as JSON", tool())
        });
    }
}

/// Whether a content block is text that holds the same value as `structured`.
fn is_text_form_of(block: &Value, structured: &Value) -> bool {
    if block["type"] != "text" {
        return false;
    }
    let Some(text) = block["text"].as_str() else { return false };
    structured == text || serde_json::from_str(text).is_ok_and(|parsed| json::equal(&parsed, structured))
}

fn check_completion_counts(cx: &mut Context<'_>, completion: &Value) {
    let Some(values) = completion["values"].as_array() else { return };
    let Some(total) = completion["total"].as_f64() else { return };
    let sent = values.len() as f64;
    let has_more_is_right = completion["hasMore"].as_bool().is_none_or(|has_more| has_more == (total > sent));
    let wrong_member = if total < sent { "total" } else { "hasMore" };
    cx.at(&completion[wrong_member]).check(
        ids::COMPLETION_COUNTS_CONSISTENT,
        total >= sent && has_more_is_right,
        || format!("{sent} values came, with `total` {total} and `hasMore` {}", brief(completion.get("hasMore"))),
    );
}
