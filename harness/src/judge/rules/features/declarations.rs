//! Checks that a server which serves tools, prompts, resources or completions has declared that capability.

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::meta;
use mcp_proctor_scenarios::{Message, Role};

use crate::judge::{Context, Request, Rule};

pub struct Declarations;

impl Rule for Declarations {
    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        check_declared(cx, request.method(), response);
    }

    /// Our request for a feature that was not declared is deliberate, so its response comes here.
    fn response_to_invalid(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        // A server that supports both eras may declare other capabilities in the other one.
        let is_modern_request = request.message().meta(meta::PROTOCOL_VERSION).is_some();
        if is_modern_request == cx.revision.is_modern() {
            check_declared(cx, request.method(), response);
        }
    }
}

fn check_declared(cx: &mut Context<'_>, method: &str, response: Message<'_>) {
    let Some(result) = response.result() else { return };
    let (capability, requirement, served) = match method {
        "tools/list" => ("tools", ids::TOOLS_CAPABILITY_DECLARED, &result["tools"]),
        "tools/call" => ("tools", ids::TOOLS_CAPABILITY_DECLARED, &result["content"]),
        "prompts/list" => ("prompts", ids::PROMPTS_CAPABILITY_DECLARED, &result["prompts"]),
        "prompts/get" => ("prompts", ids::PROMPTS_CAPABILITY_DECLARED, &result["messages"]),
        "resources/list" => ("resources", ids::RESOURCES_CAPABILITY_DECLARED, &result["resources"]),
        "resources/templates/list" => ("resources", ids::RESOURCES_CAPABILITY_DECLARED, &result["resourceTemplates"]),
        "resources/read" => ("resources", ids::RESOURCES_CAPABILITY_DECLARED, &result["contents"]),
        "completion/complete" => ("completions", ids::COMPLETION_CAPABILITY_DECLARED, &result["completion"]["values"]),
        _ => return,
    };
    // Some SDKs answer with an empty list for a feature that the server lacks.
    let shows_feature = served.get(0).is_some() && !response.is_tool_error();
    match cx.conversation.declared(Role::Server, capability) {
        Some(true) => cx.pass(requirement),
        Some(false) if shows_feature => {
            let message = || format!("{method} is served, but `{capability}` is not among the server's capabilities");
            cx.at(served).fail(requirement, message);
        }
        _ => {}
    }
}
