//! A client's answers to requests for roots, sampling and elicitation agree with what it declared and was asked.

use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::{self, brief};
use mcp_proctor_scenarios::json_schema::Schema;
use mcp_proctor_scenarios::wire::{code, declares};
use mcp_proctor_scenarios::{Message, Role};
use serde_json::Value;

use super::by_client;
use crate::judge::{Context, Request, Rule};

const TOOLS_REFUSED: RequirementId = ids::SAMPLING_UNDECLARED_TOOLS_REFUSED;

/// The legacy era, in which the server asks by a request of its own.
#[derive(Default)]
pub struct Answers {
    roots: Option<Value>,
    /// How often the roots were seen to change, and how often the client said so. Over HTTP either can come first.
    changes: usize,
    notices: usize,
    took_named_form: bool,
}

impl Rule for Answers {
    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        self.notices += usize::from(by_client(cx) && notification.method() == "notifications/roots/list_changed");
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let declared = cx.conversation.side(Role::Client).capabilities.as_ref();
        let Some(declared) = declared.filter(|_| by_client(cx) && !cx.revision.is_modern()) else { return };
        let (asked, error) = (request.message(), response.error_code());
        let got = || format!("{} got {}", asked.method(), brief(response.error().or(response.result())));
        let (capability, served) = match asked.method() {
            "roots/list" => ("roots", ids::ROOTS_DECLARED_IS_SERVED),
            "sampling/createMessage" => ("sampling", ids::SAMPLING_DECLARED_IS_SERVED),
            "elicitation/create" => ("elicitation", ids::ELICITATION_DECLARED_IS_SERVED),
            _ => return,
        };
        if let Some(result) = response.result() {
            check(cx, asked, result, declared);
        }
        if !declares(declared, capability) {
            if capability == "roots" && !response.result().is_some_and(has_roots) {
                cx.check(ids::ROOTS_UNSUPPORTED_ERROR, error == Some(code::METHOD_NOT_FOUND), got);
            }
            return;
        }
        let mode = asked.params()["mode"].as_str();
        if capability == "sampling" && error.is_some() && offers_undeclared_tools(asked.params(), declared) {
            return cx.pass(TOOLS_REFUSED);
        }
        if capability == "elicitation" && !declares_mode(declared, mode.unwrap_or("form")) {
            cx.check(ids::ELICITATION_UNDECLARED_MODE_ERROR, error == Some(code::INVALID_PARAMS), got);
            return;
        }
        cx.check(served, error != Some(code::METHOD_NOT_FOUND), got);
        match (capability, response.result()) {
            ("roots", Some(result)) if declares(declared, "roots.listChanged") => {
                let old = self.roots.replace(result["roots"].clone());
                self.changes += usize::from(old.is_some_and(|old| !same_roots(&old, &result["roots"])));
            }
            ("elicitation", result) if mode == Some("form") => self.took_named_form |= result.is_some(),
            ("elicitation", result) if mode.is_none() && (result.is_some() || self.took_named_form) => {
                cx.check(ids::ELICITATION_FORM_IS_DEFAULT_MODE, error != Some(code::INVALID_PARAMS), got);
            }
            _ => {}
        }
    }

    fn end(&mut self, cx: &mut Context<'_>) {
        if self.changes > 0 && !cx.conversation.partial {
            let message = || "two answers to roots/list differ, and no notification came".to_owned();
            cx.against(Role::Client, None).check(ids::ROOTS_LIST_CHANGE_NOTIFIED, self.notices > 0, message);
        }
    }
}

fn has_roots(result: &Value) -> bool {
    result["roots"].as_array().is_some_and(|roots| !roots.is_empty())
}

fn same_roots(old: &Value, new: &Value) -> bool {
    let uris = |roots: &Value| -> std::collections::BTreeSet<_> {
        roots.as_array().into_iter().flatten().map(|root| json::text(&root["uri"])).collect()
    };
    uris(old) == uris(new)
}

/// A declaration that names no mode stands for forms.
fn declares_mode(declared: &Value, mode: &str) -> bool {
    let modes = &declared["elicitation"];
    declares(modes, mode) || (mode == "form" && !declares(modes, "url"))
}

/// Judges the `result` for a request for input, in either era. `declared` holds the client's capabilities.
pub(super) fn check(cx: &mut Context<'_>, asked: Message<'_>, result: &Value, declared: &Value) {
    let params = asked.params();
    // To decline, or to list no roots, shows no support for the feature.
    let (requirement, capability, supports) = match asked.method() {
        "roots/list" => (ids::ROOTS_CAPABILITY_DECLARED, "roots", has_roots(result)),
        "sampling/createMessage" => (ids::SAMPLING_CAPABILITY_DECLARED, "sampling", true),
        "elicitation/create" => (ids::ELICITATION_CAPABILITY_DECLARED, "elicitation", result["action"] == "accept"),
        _ => return,
    };
    let has = declares(declared, capability);
    if has || supports {
        cx.check(requirement, has, || format!("it serves {}, and does not declare `{capability}`", asked.method()));
    }
    match (capability, result.get("content")) {
        ("sampling", Some(content)) if has => check_sample(cx, params, content, declared),
        ("elicitation", content) if supports && params["mode"] == "url" => {
            cx.check(ids::ELICITATION_URL_ANSWER_HAS_NO_CONTENT, content.is_none_or(Value::is_null), || {
                "the answer has `content`".to_owned()
            });
        }
        ("elicitation", content) if supports => {
            let Some(Ok(schema)) = params.get("requestedSchema").map(Schema::compile) else { return };
            // What a person typed is theirs, so the validator's words, which quote it, are left out.
            let fits = schema.validate(content.unwrap_or(&serde_json::json!({}))).is_ok();
            cx.check(ids::ELICITATION_CLIENT_VALIDATES_ANSWER, fits, || {
                "`content` breaks the form's schema".to_owned()
            });
        }
        _ => {}
    }
}

fn offers_undeclared_tools(params: &Value, declared: &Value) -> bool {
    params.get("tools").or(params.get("toolChoice")).is_some() && !declares(declared, "sampling.tools")
}

fn check_sample(cx: &mut Context<'_>, params: &Value, content: &Value, declared: &Value) {
    if offers_undeclared_tools(params, declared) {
        return cx.fail(TOOLS_REFUSED, || "a request with tools got a result".to_owned());
    }
    let blocks = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
    let uses_tool = blocks.iter().any(|block| block["type"] == "tool_use");
    if let Some(mode @ ("required" | "none")) = params["toolChoice"]["mode"].as_str() {
        cx.check(ids::SAMPLING_TOOL_CHOICE_OBEYED, uses_tool == (mode == "required"), || {
            format!("the mode is `{mode}`, and the answer uses {} tool", if uses_tool { "a" } else { "no" })
        });
    }
}
