//! Checks that a tool with an `outputSchema` returns `structuredContent` that matches it.
//!
//! After the server announces that its tools have changed, the schema that we know may be out of date. A mismatch is
//! then held back until the next `tools/list` shows whether the schema is still the same.

use foldhash::HashMap;
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::items;
use mcp_proctor_scenarios::json_schema::{Flaw, Schema, Verdict};
use mcp_proctor_scenarios::{Event, Message, Revision};
use serde_json::Value;

use super::{message_in, showing};
use crate::judge::rules::support::quoted;
use crate::judge::{Context, Request, Rule, Spot};

/// For how many tools a compiled schema or a mismatch is kept.
const MAX_TOOLS: usize = 1000;
const REQUIREMENT: RequirementId = ids::TOOLS_OUTPUT_MATCHES_SCHEMA;

#[derive(Default)]
pub struct OutputSchemas {
    /// By the tool's name. Compiling a schema is costly, and a tool is called many times.
    compiled: HashMap<String, CompiledSchema>,
    /// The server has announced a change to its tools, and they have not been listed to the end since.
    may_be_outdated: bool,
    /// By the tool's name: a mismatch that was found while the schema may have been out of date.
    held_back: HashMap<String, Mismatch>,
}

struct CompiledSchema {
    source: Value,
    /// `None` if the schema is invalid, which `definitions.rs` reports.
    validator: Option<Schema>,
}

struct Mismatch {
    schema: Value,
    /// The result, and the pointer to what is wrong in its message.
    event: Event,
    pointer: String,
    message: String,
}

impl Mismatch {
    fn spot(&self) -> Spot<'_> {
        message_in(&self.event).map_or(Spot::Whole, |response| Spot::Below(response, &self.pointer))
    }
}

impl Rule for OutputSchemas {
    fn notification(&mut self, _: &mut Context<'_>, notification: Message<'_>) {
        if notification.method() == "notifications/tools/list_changed" {
            self.may_be_outdated = true;
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if !matches!(request.method(), "tools/list" | "tools/call") || !cx.is_judged() {
            return;
        }
        let Some(result) = response.result() else { return };
        if response.result_type() != Some("complete") {
            return;
        }
        if request.method() == "tools/list" {
            self.recheck_held_back(cx, result);
        } else if result["content"].is_array() && !response.is_tool_error() && cx.revision.has_structured_content() {
            self.check_result(cx, request.params()["name"].as_str().unwrap_or_default(), result);
        }
    }

    fn end(&mut self, cx: &mut Context<'_>) {
        for (_, mismatch) in self.held_back.drain() {
            let message = || format!("{}, unless the schema changed after it was listed", mismatch.message);
            let mut cx = showing(cx, &mismatch.event);
            cx.after(&mismatch.event).at(mismatch.spot()).fail_at_most(Severity::Warning, REQUIREMENT, message);
        }
    }
}

impl OutputSchemas {
    fn check_result(&mut self, cx: &mut Context<'_>, tool: &str, result: &Value) {
        let schema = cx.conversation.tool(tool).and_then(|tool| tool.get("outputSchema"));
        let Some(schema) = schema.filter(|schema| schema.is_object()) else { return };
        let verdict = match result.get("structuredContent") {
            None => Verdict::Broken(Flaw { pointer: String::new(), problem: "it is missing".to_owned() }),
            // The shapes report that.
            Some(content) if !content.is_object() && !cx.revision.is_modern() => return,
            Some(content) => match self.validator(tool, schema, cx.revision) {
                Some(validator) => validator.judge(content),
                None => return,
            },
        };
        match verdict {
            Verdict::Holds => cx.pass(REQUIREMENT),
            Verdict::Unknown(_) => {}
            Verdict::TooCostly(why) => cx.reach_limit(format!("a result was not checked against its schema: {why}")),
            Verdict::Broken(flaw) => {
                let message = format!("the `structuredContent` of {}: {flaw}", quoted(tool));
                let pointer = format!("/structuredContent{}", flaw.pointer);
                if !self.may_be_outdated {
                    cx.at(Spot::Below(result, &pointer)).fail(REQUIREMENT, || message);
                } else if self.held_back.len() < MAX_TOOLS {
                    let (schema, event, pointer) = (schema.clone(), cx.event.clone(), format!("/result{pointer}"));
                    self.held_back.insert(tool.to_owned(), Mismatch { schema, event, pointer, message });
                }
            }
        }
    }

    fn validator(&mut self, tool: &str, schema: &Value, revision: Revision) -> Option<&Schema> {
        let is_cached = self.compiled.get(tool).is_some_and(|compiled| compiled.source == *schema);
        if !is_cached {
            if self.compiled.len() >= MAX_TOOLS {
                self.compiled.clear();
            }
            let compiled = CompiledSchema { source: schema.clone(), validator: Schema::of_peer(schema, revision).ok() };
            self.compiled.insert(tool.to_owned(), compiled);
        }
        self.compiled.get(tool)?.validator.as_ref()
    }

    /// Reports each held-back mismatch whose schema is unchanged on this page of `tools/list`.
    fn recheck_held_back(&mut self, cx: &mut Context<'_>, page: &Value) {
        let is_last_page = !page["nextCursor"].is_string();
        if is_last_page {
            self.may_be_outdated = false;
        }
        if self.held_back.is_empty() {
            return;
        }
        for tool in items(&page["tools"]) {
            if let Some(name) = tool["name"].as_str()
                && let Some(mismatch) = self.held_back.remove(name)
                && tool["outputSchema"] == mismatch.schema
            {
                cx.after(&mismatch.event).at(mismatch.spot()).fail(REQUIREMENT, || mismatch.message.clone());
            }
        }
    }
}
