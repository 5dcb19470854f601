//! Each side uses only what was declared, and a modern server says properly what it misses.

use std::sync::Arc;

use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::{self, brief};
use mcp_proctor_scenarios::wire::{capability_for, code, meta};
use mcp_proctor_scenarios::{Message, Role, shapes};

use crate::judge::{Context, Request, Rule};

const MISSING: RequirementId = ids::META_MISSING_CAPABILITY_ERROR;

pub struct Capabilities;

impl Rule for Capabilities {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if let Some(capability) = capability_for(request.method(), cx.revision) {
            check_negotiated(cx, request.method(), cx.sender().peer(), capability);
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        let capability = match notification.method() {
            "notifications/tools/list_changed" => "tools.listChanged",
            "notifications/prompts/list_changed" => "prompts.listChanged",
            "notifications/resources/list_changed" => "resources.listChanged",
            "notifications/resources/updated" => "resources.subscribe",
            "notifications/roots/list_changed" => "roots.listChanged",
            _ => return,
        };
        check_negotiated(cx, notification.method(), cx.sender(), capability);
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let Some(error) = response.error().filter(|_| response.error_code() == Some(code::MISSING_CAPABILITY)) else {
            return;
        };
        if let Some(exchange) = cx.exchange().filter(|exchange| exchange.status() != Some(400)) {
            // Once progress or a log has opened the stream, its status cannot be changed.
            let asked = [meta::PROGRESS_TOKEN, meta::LOG_LEVEL].iter().any(|key| request.message().meta(key).is_some());
            let ceiling = if exchange.is_stream() && asked { Severity::Warning } else { Severity::Error };
            cx.fail_at_most(ceiling, MISSING, || {
                format!("error -32021 came with status {}, not 400", exchange.status().unwrap_or_default())
            });
        }
        let required = &error["data"]["requiredCapabilities"];
        if let Some((names, declared)) = required.as_object().zip(cx.conversation.client_capabilities(request)) {
            let names_one = names.iter().any(|(name, value)| !json::equal(value, &declared[name]));
            cx.check(MISSING, names_one, || {
                format!("requiredCapabilities is {}, which names nothing that was missing", brief(Some(required)))
            });
        }
    }
}

/// A method that the revision lacks, or that goes the wrong way, is another fault.
fn check_negotiated(cx: &mut Context<'_>, method: &str, owner: Role, capability: &str) {
    if cx.revision.is_modern() || !cx.is_judged() {
        return;
    }
    let may_send =
        |known: shapes::Method| if cx.sender() == Role::Client { known.from_client } else { known.from_server };
    if let Some(declared) = cx.conversation.declared(owner, capability)
        && (declared || shapes::method(cx.revision, method).is_some_and(may_send))
    {
        cx.check(ids::LIFECYCLE_NEGOTIATED_CAPABILITIES_ONLY, declared, || {
            format!("{method} needs `{capability}`, which the {owner} did not declare")
        });
    }
}
