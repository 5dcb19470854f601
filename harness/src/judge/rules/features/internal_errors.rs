//! Checks that a server gives its own failures the code -32603. Only an error's words can show that it is one.

use std::sync::LazyLock;

use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::code;
use regex::Regex;

use crate::judge::{Context, Request, Rule};

/// An error that calls itself internal, or quotes a crash.
static CRASH: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"(?i)\binternal (server )?error|\b(unhandled|uncaught) exception|traceback \(most recent|\bpanicked\b|\b(Type|Reference|Attribute|Name)Error\b|NullPointerException|cannot read propert|object has no attribute";
    Regex::new(words).expect("the expression is valid")
});

pub struct InternalErrors;

impl Rule for InternalErrors {
    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let (Some(error), Some(error_code)) = (response.error(), response.error_code()) else { return };
        let requirement = match request.method() {
            "prompts/list" | "prompts/get" => ids::PROMPTS_INTERNAL_ERROR_CODE,
            "resources/list" | "resources/templates/list" | "resources/read" => ids::RESOURCES_INTERNAL_ERROR_CODE,
            "completion/complete" => ids::COMPLETION_INTERNAL_ERROR_CODE,
            "logging/setLevel" => ids::LOGGING_INTERNAL_ERROR_CODE,
            _ => return,
        };
        // A server may catch an exception that our arguments caused, and rightly blame the request.
        let blames_request = [code::INVALID_PARAMS, code::RESOURCE_NOT_FOUND].contains(&error_code);
        if !blames_request && error["message"].as_str().is_some_and(|message| CRASH.is_match(message)) {
            cx.at(&error["code"]).check(requirement, error_code == code::INTERNAL_ERROR, || {
                format!("{} failed with {} and the code {error_code}", request.method(), brief(error.get("message")))
            });
        }
    }
}
