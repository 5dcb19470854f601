//! Checks that neither side of a legacy session uses a capability that was not declared, and that a modern server's
//! error for a missing capability (-32021) has the right status and names what is missing.

use std::sync::Arc;

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::{self, brief};
use mcp_proctor_scenarios::wire::{capability_for, code, meta};
use mcp_proctor_scenarios::{Message, Role, shapes};

use crate::judge::rules::protocol::{ListChange, may_send};
use crate::judge::rules::support::at_most_warning_if;
use crate::judge::{Context, Request, Rule, Spot};

pub struct Capabilities;

impl Rule for Capabilities {
    /// A request needs a capability of its receiver.
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if let Some(capability) = capability_for(request.method(), cx.revision) {
            check_declared(cx, request.message(), cx.sender().peer(), capability);
        }
    }

    /// A notification needs a capability of its sender.
    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        let capability = match notification.method() {
            "notifications/resources/updated" => "resources.subscribe",
            "notifications/roots/list_changed" => "roots.listChanged",
            method if let Some(change) = ListChange::of_notification(method) => change.capability,
            _ => return,
        };
        check_declared(cx, notification, cx.sender(), capability);
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if response.error_code() == Some(code::MISSING_CAPABILITY) {
            check_status_of_error(cx, request);
            check_error_names_capability(cx, request, response);
        }
    }
}

/// Checks that `owner` declared the capability that `message` needs.
fn check_declared(cx: &mut Context<'_>, message: Message<'_>, owner: Role, capability: &str) {
    if cx.revision.is_modern() || !cx.is_judged() {
        return;
    }
    let method = message.method();
    let requirement = ids::LIFECYCLE_NEGOTIATED_CAPABILITIES_ONLY;
    match cx.conversation.declared(owner, capability) {
        // A server passes in `capabilities/partly-declared`, where it has to do without what it wants.
        Some(true) if cx.sender() == Role::Client => cx.pass(requirement),
        // `basic/lifecycle.rs` reports a method that the revision lacks, or that is sent the wrong way.
        Some(false) if shapes::method(cx.revision, method).is_some_and(|known| may_send(cx.sender(), known)) => {
            let help = if owner == cx.sender() {
                format!("declare `{capability}` in initialize, or do not send {method}")
            } else {
                format!("send {method} only if the {owner}'s capabilities from initialize have `{capability}`")
            };
            cx.helping(&help)
                .at(&message.0["method"])
                .fail(requirement, || format!("{method} needs `{capability}`, which the {owner} did not declare"));
        }
        _ => {}
    }
}

fn check_status_of_error(cx: &mut Context<'_>, request: &Request) {
    let Some(exchange) = cx.exchange().filter(|exchange| exchange.status() != Some(400)) else { return };
    // Once progress or a log message has opened the stream, the server cannot change its status.
    let message = request.message();
    let wants_notifications = message.meta(meta::PROGRESS_TOKEN).is_some() || message.meta(meta::LOG_LEVEL).is_some();
    cx.at(Spot::Status).fail_at_most(
        at_most_warning_if(exchange.is_stream() && wants_notifications),
        ids::META_MISSING_CAPABILITY_ERROR,
        || format!("error -32021 came with status {}, not 400", exchange.status().unwrap_or_default()),
    );
}

fn check_error_names_capability(cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
    let required = &response.0["error"]["data"]["requiredCapabilities"];
    let Some(required_by_name) = required.as_object() else { return };
    let Some(declared) = cx.conversation.client_capabilities(request) else { return };
    let names_missing_one = required_by_name.iter().any(|(name, value)| !json::equal(value, &declared[name]));
    cx.at(required).check(ids::META_MISSING_CAPABILITY_ERROR, names_missing_one, || {
        format!("requiredCapabilities is {}, which names nothing that was missing", brief(Some(required)))
    });
}
