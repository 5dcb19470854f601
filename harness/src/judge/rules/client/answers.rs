//! Checks a client's answers when the server asks it for roots, sampling or elicitation: it serves what it declared,
//! refuses what it did not, and answers what was asked.
//!
//! The rule here covers legacy revisions, in which the server asks with a request of its own. `retries.rs` calls
//! [`check_answer`] for modern ones.

use std::collections::BTreeSet;

use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::{self, brief, items};
use mcp_proctor_scenarios::json_schema::Schema;
use mcp_proctor_scenarios::wire::{code, declares};
use mcp_proctor_scenarios::{Event, Message, Role, Wire};
use serde_json::{Value, json};

use super::is_from_judged_client;
use crate::judge::rules::protocol::{content_blocks, supports_elicitation_mode};
use crate::judge::{Context, Request, Rule, Spot};

/// No tokenizer gets this many words out of a token on average.
const MAX_WORDS_PER_TOKEN: u64 = 4;

#[derive(Default)]
pub struct Answers {
    /// The URIs in the latest answer to `roots/list`, to see whether the next one differs.
    root_uris: Option<BTreeSet<String>>,
    /// The first answer that differed from the one before. Over HTTP the notification can come before or after that,
    /// so it is judged at the end.
    changed_roots: Option<Event>,
    /// The client has sent `notifications/roots/list_changed`.
    announced_roots_change: bool,
    /// The client has served an elicitation with `mode: "form"`, so it should serve one with no mode too.
    served_explicit_form: bool,
}

impl Rule for Answers {
    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        if is_from_judged_client(cx) && notification.method() == "notifications/roots/list_changed" {
            self.announced_roots_change = true;
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if !is_from_judged_client(cx) || cx.revision.is_modern() {
            return;
        }
        let Some(capabilities) = &cx.conversation.side(Role::Client).capabilities else { return };
        if let Some(result) = response.result() {
            check_answer(cx, request.message(), result, capabilities);
        }
        let pointer = if response.error().is_some() { "/error/code" } else { "/result" };
        let cx = &mut cx.at(Spot::Below(response.0, pointer));
        match request.method() {
            "roots/list" => self.check_roots_served(cx, request, response, capabilities),
            "sampling/createMessage" => check_sampling_served(cx, request, response, capabilities),
            "elicitation/create" => self.check_elicitation_served(cx, request, response, capabilities),
            _ => {}
        }
    }

    fn end(&mut self, cx: &mut Context<'_>) {
        if let Some(answer @ Event { wire: Wire::Frame(frame), .. }) = &self.changed_roots
            && let Some(message) = frame.messages().next()
            && !cx.conversation.partial
        {
            cx.against(Role::Client, None).after(answer).at(Spot::Below(message.0, "/result/roots")).check(
                ids::ROOTS_LIST_CHANGE_NOTIFIED,
                self.announced_roots_change,
                || "two answers to roots/list differ, and no notifications/roots/list_changed came".to_owned(),
            );
        }
    }
}

impl Answers {
    fn check_roots_served(
        &mut self,
        cx: &mut Context<'_>,
        request: &Request,
        response: Message<'_>,
        capabilities: &Value,
    ) {
        let is_unknown_method = response.error_code() == Some(code::METHOD_NOT_FOUND);
        if !declares(capabilities, "roots") {
            // `check_answer` has reported a client that lists roots without declaring them.
            if !response.result().is_some_and(has_roots) {
                cx.check(ids::ROOTS_UNSUPPORTED_ERROR, is_unknown_method, || describe(request, response));
            }
            return;
        }
        cx.check(ids::ROOTS_DECLARED_IS_SERVED, !is_unknown_method, || describe(request, response));
        if let Some(result) = response.result()
            && declares(capabilities, "roots.listChanged")
        {
            let uris = items(&result["roots"]).iter().map(|root| json::text(&root["uri"])).collect();
            if self.root_uris.as_ref().is_some_and(|earlier| *earlier != uris) {
                self.changed_roots.get_or_insert_with(|| cx.event.clone());
            }
            self.root_uris = Some(uris);
        }
    }

    fn check_elicitation_served(
        &mut self,
        cx: &mut Context<'_>,
        request: &Request,
        response: Message<'_>,
        capabilities: &Value,
    ) {
        if !declares(capabilities, "elicitation") {
            return;
        }
        let message = || describe(request, response);
        let mode = request.params()["mode"].as_str();
        let error = response.error_code();
        if !supports_elicitation_mode(&capabilities["elicitation"], mode.unwrap_or("form")) {
            cx.check(ids::ELICITATION_UNDECLARED_MODE_ERROR, error == Some(code::INVALID_PARAMS), message);
            return;
        }
        cx.check(ids::ELICITATION_DECLARED_IS_SERVED, error != Some(code::METHOD_NOT_FOUND), message);
        let was_served = response.result().is_some();
        match mode {
            Some("form") => self.served_explicit_form |= was_served,
            None if was_served => cx.pass(ids::ELICITATION_FORM_IS_DEFAULT_MODE),
            None if self.served_explicit_form && error == Some(code::INVALID_PARAMS) => {
                cx.fail(ids::ELICITATION_FORM_IS_DEFAULT_MODE, message);
            }
            _ => {}
        }
    }
}

fn check_sampling_served(cx: &mut Context<'_>, request: &Request, response: Message<'_>, capabilities: &Value) {
    if !declares(capabilities, "sampling") {
        return;
    }
    let error = response.error_code();
    let is_rightly_refused = error.is_some() && offers_undeclared_tools(request.params(), capabilities);
    if !is_rightly_refused {
        cx.check(ids::SAMPLING_DECLARED_IS_SERVED, error != Some(code::METHOD_NOT_FOUND), || {
            describe(request, response)
        });
    }
}

fn describe(request: &Request, response: Message<'_>) -> String {
    format!("{} got {}", request.method(), brief(response.error().or(response.result())))
}

/// Judges the `result` that a client with these `capabilities` gave to a server's `request`, in either era.
pub(super) fn check_answer(cx: &mut Context<'_>, request: Message<'_>, result: &Value, capabilities: &Value) {
    // A client that lists no roots, or declines an elicitation, has not shown that it has the feature.
    let (requirement, capability, shows_feature) = match request.method() {
        "roots/list" => (ids::ROOTS_CAPABILITY_DECLARED, "roots", has_roots(result)),
        "sampling/createMessage" => (ids::SAMPLING_CAPABILITY_DECLARED, "sampling", true),
        "elicitation/create" => (ids::ELICITATION_CAPABILITY_DECLARED, "elicitation", result["action"] == "accept"),
        _ => return,
    };
    let cx = &mut cx.at(result);
    let is_declared = declares(capabilities, capability);
    if is_declared || shows_feature {
        cx.check(requirement, is_declared, || {
            format!("the client serves {}, and does not declare `{capability}`", request.method())
        });
    }
    match (capability, result.get("content")) {
        ("sampling", Some(content)) if is_declared => {
            check_sampled_content(&mut cx.at(content), request.params(), content, capabilities)
        }
        ("roots", _) => check_root_paths(cx, result),
        ("elicitation", content) if shows_feature => {
            check_accepted_elicitation(&mut cx.at(Spot::Below(result, "/content")), request.params(), content);
        }
        _ => {}
    }
}

/// Only this much of `roots.exposed-safely` shows on the wire, so it never passes.
fn check_root_paths(cx: &mut Context<'_>, result: &Value) {
    for uri in items(&result["roots"]).iter().filter_map(|root| root["uri"].as_str()) {
        if uri.to_ascii_lowercase().replace("%2e", ".").split('/').any(|segment| segment == "..") {
            // The client may have checked where the path leads, and only left it unresolved.
            cx.at(uri).fail_at_most(Severity::Warning, ids::ROOTS_EXPOSED_SAFELY, || {
                "a root's path has `..` in it".to_owned()
            });
        }
    }
}

fn check_accepted_elicitation(cx: &mut Context<'_>, params: &Value, content: Option<&Value>) {
    if params["mode"] == "url" {
        cx.check(ids::ELICITATION_URL_ANSWER_HAS_NO_CONTENT, content.is_none_or(Value::is_null), || {
            "the answer has `content`".to_owned()
        });
    } else if let Some(Ok(schema)) = params.get("requestedSchema").map(Schema::compile) {
        // The validator's own message is left out, because it would quote what a person typed.
        let fits = schema.validate(content.unwrap_or(&json!({}))).is_ok();
        cx.check(ids::ELICITATION_CLIENT_VALIDATES_ANSWER, fits, || {
            "`content` does not match the form's `requestedSchema`".to_owned()
        });
    }
}

fn check_sampled_content(cx: &mut Context<'_>, params: &Value, content: &Value, capabilities: &Value) {
    if offers_undeclared_tools(params, capabilities) {
        return cx.fail(ids::SAMPLING_UNDECLARED_TOOLS_REFUSED, || "a request with tools got a result".to_owned());
    }
    let texts = content_blocks(content).iter().filter_map(|block| block["text"].as_str());
    let words = texts.flat_map(str::split_whitespace).count() as u64;
    if let Some(limit) = params["maxTokens"].as_u64().filter(|limit| words > limit.saturating_mul(MAX_WORDS_PER_TOKEN))
    {
        cx.fail(ids::SAMPLING_MAX_TOKENS_RESPECTED, || {
            format!("`maxTokens` is {limit}, and the answer has {words} words")
        });
    }
    let uses_tool = content_blocks(content).iter().any(|block| block["type"] == "tool_use");
    if let Some(mode @ ("required" | "none")) = params["toolChoice"]["mode"].as_str() {
        let must_use_tool = mode == "required";
        cx.check(ids::SAMPLING_TOOL_CHOICE_OBEYED, uses_tool == must_use_tool, || {
            format!("`toolChoice` is `{mode}`, and the answer uses {} tool", if uses_tool { "a" } else { "no" })
        });
    }
}

fn has_roots(result: &Value) -> bool {
    !items(&result["roots"]).is_empty()
}

fn offers_undeclared_tools(params: &Value, capabilities: &Value) -> bool {
    let offers_tools = params.get("tools").is_some() || params.get("toolChoice").is_some();
    offers_tools && !declares(capabilities, "sampling.tools")
}
