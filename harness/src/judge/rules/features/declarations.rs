//! A server declares the features that it turns out to have.

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::Listing;
use mcp_proctor_scenarios::{Message, Role};

use crate::judge::{Context, Request, Rule};

pub struct Declarations;

impl Rule for Declarations {
    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let (Some(result), method) = (response.result(), request.method()) else { return };
        let (capability, requirement, member) = match method {
            "tools/list" => ("tools", ids::TOOLS_CAPABILITY_DECLARED, Listing::Tools.member()),
            "tools/call" => ("tools", ids::TOOLS_CAPABILITY_DECLARED, "content"),
            "prompts/list" => ("prompts", ids::PROMPTS_CAPABILITY_DECLARED, Listing::Prompts.member()),
            "prompts/get" => ("prompts", ids::PROMPTS_CAPABILITY_DECLARED, "messages"),
            "resources/list" => ("resources", ids::RESOURCES_CAPABILITY_DECLARED, Listing::Resources.member()),
            "resources/templates/list" => {
                ("resources", ids::RESOURCES_CAPABILITY_DECLARED, Listing::Templates.member())
            }
            "resources/read" => ("resources", ids::RESOURCES_CAPABILITY_DECLARED, "contents"),
            "completion/complete" => ("completions", ids::COMPLETION_CAPABILITY_DECLARED, "values"),
            _ => return,
        };
        // Some SDKs answer for a feature that they lack with an empty list, which offers nothing.
        let offered = if member == "values" { &result["completion"][member] } else { &result[member] };
        match cx.conversation.declared(Role::Server, capability) {
            Some(true) => cx.pass(requirement),
            Some(false) if offered.get(0).is_some() && !response.is_tool_error() => {
                cx.fail(requirement, || format!("{method} gave `{member}`, but `{capability}` is not declared"));
            }
            _ => {}
        }
    }

    /// Asking for what was not declared is itself against the protocol.
    fn response_to_invalid(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        // A dual-era server may have declared other things in the era of this request.
        let is_modern = request.message().meta(mcp_proctor_scenarios::wire::meta::PROTOCOL_VERSION).is_some();
        if is_modern == cx.revision.is_modern() {
            self.response(cx, request, response);
        }
    }
}
