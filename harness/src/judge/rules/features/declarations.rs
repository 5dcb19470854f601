//! A server declares the features that it turns out to have.

use mcp_proctor_scenarios::wire::Listing;
use mcp_proctor_scenarios::{Message, Role};

use crate::judge::{Context, Request, Rule};

pub struct Declarations;

impl Rule for Declarations {
    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let (Some(result), method) = (response.result(), request.method()) else { return };
        let (capability, requirement, member) = match method {
            "tools/list" => ("tools", "tools.capability-declared", Listing::Tools.member()),
            "tools/call" => ("tools", "tools.capability-declared", "content"),
            "prompts/list" => ("prompts", "prompts.capability-declared", Listing::Prompts.member()),
            "prompts/get" => ("prompts", "prompts.capability-declared", "messages"),
            "resources/list" => ("resources", "resources.capability-declared", Listing::Resources.member()),
            "resources/templates/list" => ("resources", "resources.capability-declared", Listing::Templates.member()),
            "resources/read" => ("resources", "resources.capability-declared", "contents"),
            "completion/complete" => ("completions", "completion.capability-declared", "values"),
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
