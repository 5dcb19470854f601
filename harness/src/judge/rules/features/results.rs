//! What calls of tools, reads, completions and interim results hold.

use foldhash::HashMap;
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::{brief, equal};
use mcp_proctor_scenarios::json_schema::{Schema, Verdict};
use mcp_proctor_scenarios::{Message, Role};
use serde_json::Value;

use crate::judge::{Context, Request, Rule};
use crate::tools::WORD;

const OUTPUT: RequirementId = ids::TOOLS_OUTPUT_MATCHES_SCHEMA;
const MAX_COMPILED: usize = 1000;

#[derive(Default)]
pub struct Results {
    /// By tool: an `outputSchema`, and what it compiled to.
    compiled: HashMap<String, (Value, Option<Schema>)>,
    /// The server has announced a change to its tools, and they have not been listed since.
    stale: bool,
    /// By tool: a schema that was broken while it may have been out of date, and how.
    suspects: HashMap<String, (Value, String)>,
}

impl Rule for Results {
    fn notification(&mut self, _: &mut Context<'_>, notification: Message<'_>) {
        self.stale |= notification.method() == "notifications/tools/list_changed";
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let Some(result) = response.result().filter(|_| cx.is_judged()) else { return };
        match (response.result_type(), request.method()) {
            (Some("input_required"), _) => {
                let hint = ["ttlMs", "cacheScope"].into_iter().find(|hint| result.get(hint).is_some());
                cx.check(ids::CACHING_NO_HINTS_ON_INTERIM_RESULTS, hint.is_none(), || {
                    format!("the result has `{}`", hint.unwrap_or_default())
                });
            }
            (Some("complete"), "tools/list") => self.listed(cx, result),
            (Some("complete"), "tools/call") if result["content"].is_array() => {
                let name = request.params()["name"].as_str().unwrap_or_default();
                blocks(cx, name, result);
                if !response.is_tool_error() && cx.revision.has_structured_content() {
                    self.output(cx, name, result);
                }
            }
            (Some("complete"), "resources/read") if result["contents"].as_array().is_some_and(Vec::is_empty) => {
                empty_read(cx, request.params()["uri"].as_str().unwrap_or_default());
            }
            (Some("complete"), "completion/complete") => counts(cx, &result["completion"]),
            _ => {}
        }
    }

    fn end(&mut self, cx: &mut Context<'_>) {
        for (_, (_, problem)) in self.suspects.drain() {
            let message = || format!("{problem}, unless the schema changed after it was listed");
            cx.against(Role::Server, None).fail_at_most(Severity::Warning, OUTPUT, message);
        }
    }
}

impl Results {
    fn listed(&mut self, cx: &mut Context<'_>, result: &Value) {
        self.stale &= result["nextCursor"].is_string();
        let tools = result["tools"].as_array().filter(|_| !self.suspects.is_empty());
        for tool in tools.into_iter().flatten() {
            let suspect = tool["name"].as_str().and_then(|name| self.suspects.remove(name));
            if let Some((_, problem)) = suspect.filter(|(schema, _)| tool["outputSchema"] == *schema) {
                cx.fail(OUTPUT, || problem);
            }
        }
    }

    fn output(&mut self, cx: &mut Context<'_>, name: &str, result: &Value) {
        let schema = cx.conversation.tool(name).and_then(|tool| tool.get("outputSchema"));
        let Some(schema) = schema.filter(|schema| schema.is_object()) else { return };
        let verdict = match result.get("structuredContent") {
            None => Verdict::Broken("it is missing".to_owned()),
            // That is the finding of the shapes.
            Some(content) if !content.is_object() && !cx.revision.is_modern() => return,
            Some(content) => {
                if self.compiled.get(name).is_none_or(|(known, _)| known != schema) {
                    if self.compiled.len() >= MAX_COMPILED {
                        self.compiled.clear();
                    }
                    self.compiled.insert(name.to_owned(), (schema.clone(), Schema::of_peer(schema, cx.revision).ok()));
                }
                let Some(compiled) = &self.compiled[name].1 else { return };
                compiled.judge(content)
            }
        };
        match verdict {
            Verdict::Holds => cx.pass(OUTPUT),
            Verdict::Unknown(_) => {}
            Verdict::TooCostly(why) => cx.reach_limit(format!("a result was not held against its schema: {why}")),
            Verdict::Broken(why) => {
                let problem = format!("the `structuredContent` of {}: {why}", brief(Some(&name.into())));
                if !self.stale {
                    cx.fail(OUTPUT, || problem);
                } else if self.suspects.len() < MAX_COMPILED {
                    self.suspects.insert(name.to_owned(), (schema.clone(), problem));
                }
            }
        }
    }
}

fn blocks(cx: &mut Context<'_>, name: &str, result: &Value) {
    let of_type = |kind: &'static str| {
        result["content"].as_array().into_iter().flatten().filter(move |block| block["type"] == kind)
    };
    let which = || format!("in the result of {}", brief(Some(&name.into())));
    if let Some(declared) = of_type("resource").next().and_then(|_| cx.conversation.declared(Role::Server, "resources"))
    {
        cx.check(ids::TOOLS_EMBEDDED_RESOURCES_CAPABILITY, declared, which);
    }
    if let Some(structured) = result.get("structuredContent").filter(|content| !content.is_null()) {
        let repeats =
            |text: &str| structured == text || serde_json::from_str(text).is_ok_and(|read| equal(&read, structured));
        let is_repeated = of_type("text").filter_map(|block| block["text"].as_str()).any(repeats);
        cx.check(ids::TOOLS_STRUCTURED_CONTENT_ALSO_TEXT, is_repeated, which);
    }
}

/// A name that we made up for a template hardly exists, though the template might be a search that found nothing.
fn empty_read(cx: &mut Context<'_>, uri: &str) {
    if uri.split(['/', ':', '.']).skip(1).any(|segment| segment == WORD) {
        cx.fail_at_most(Severity::Warning, ids::RESOURCES_NOT_FOUND_ERROR, || {
            format!("{} is made up, and gave empty `contents`", brief(Some(&uri.into())))
        });
    }
}

fn counts(cx: &mut Context<'_>, completion: &Value) {
    let (Some(values), Some(total)) = (completion["values"].as_array(), completion["total"].as_f64()) else { return };
    let sent = values.len() as f64;
    let agrees = completion["hasMore"].as_bool().is_none_or(|more| more == (total > sent));
    cx.check(ids::COMPLETION_COUNTS_CONSISTENT, total >= sent && agrees, || {
        format!("{sent} values, with `total` {total} and `hasMore` {}", brief(completion.get("hasMore")))
    });
}
