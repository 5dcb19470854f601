//! Checks the start and end of a conversation: the server's part of the handshake, that each side keeps to the methods
//! of the agreed revision, and that a stdio server exits when its input closes.
//!
//! The client's part of the handshake is in `client/handshake.rs`.

use std::sync::Arc;

use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::{Event, Message, Revision, Role, Wire, shapes};

use crate::judge::rules::protocol::{may_be_newer_revision, may_send};
use crate::judge::rules::support::quoted;
use crate::judge::{Context, Request, Rule, Spot};

#[derive(Default)]
pub struct Lifecycle {
    /// The client's closing of the server's stdin.
    input_closed: Option<Event>,
}

impl Rule for Lifecycle {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        match &event.wire {
            Wire::Lingered { after } if event.sender == Role::Client => {
                let message = || format!("it was still running {after:?} after its stdin closed");
                let closed = self.input_closed.as_ref().unwrap_or(event);
                cx.against(Role::Server, None).after(closed).fail(ids::STDIO_EXITS_WHEN_STDIN_CLOSES, message);
            }
            Wire::Closed(_) if event.sender == Role::Client && event.exchange.is_none() => {
                self.input_closed = Some(event.clone());
            }
            Wire::Closed(_) if cx.conversation.side(Role::Client).closed => cx.pass(ids::STDIO_EXITS_WHEN_STDIN_CLOSES),
            _ => {}
        }
    }

    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        let method = request.method();
        let cx = &mut cx.at(Spot::Below(request.message().0, "/method"));
        check_method_allowed(cx, method);
        let is_before_initialized = !cx.conversation.initialized && !cx.conversation.partial;
        if cx.sender() == Role::Server && is_before_initialized && method != "ping" {
            cx.fail(ids::LIFECYCLE_SERVER_WAITS_FOR_INITIALIZED, || {
                format!("{method} came before notifications/initialized")
            });
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        check_method_allowed(&mut cx.at(Spot::Below(notification.0, "/method")), notification.method());
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if matches!(request.method(), "initialize" | "server/discover") && response.result().is_some() {
            cx.pass(ids::LIFECYCLE_BASE_PROTOCOL);
        }
        if request.method() == "initialize" {
            check_counter_offer(&mut cx.at(Spot::Below(response.0, "/result/protocolVersion")), request, response);
        } else if cx.conversation.negotiated && !cx.conversation.initialized {
            // The client has held the handshake open for a round trip, in which an early request would have come.
            cx.pass(ids::LIFECYCLE_SERVER_WAITS_FOR_INITIALIZED);
        }
    }
}

/// A method of the protocol is sent only by the side that it is for, and only in a revision that has it.
fn check_method_allowed(cx: &mut Context<'_>, name: &str) {
    if !cx.is_judged() {
        return;
    }
    let sender = cx.sender();
    let revision = cx.revision;
    if let Some(method) = shapes::method(revision, name) {
        let help = "do not send this method: it goes only the other way";
        cx.helping(help).check(ids::LIFECYCLE_BASE_PROTOCOL, may_send(sender, method), || {
            format!("{name} is not for a {sender} to send")
        });
        cx.pass(ids::LIFECYCLE_NEGOTIATED_VERSION_RESPECTED);
    } else if cx.conversation.negotiated
        && let Some(other) = revision.era().revisions().find(|other| shapes::method(*other, name).is_some())
    {
        cx.fail(ids::LIFECYCLE_NEGOTIATED_VERSION_RESPECTED, || {
            format!("{name} exists in revision {other}, but {revision} was agreed")
        });
    }
}

/// A server that answers `initialize` with another revision than the client's must name a real one.
fn check_counter_offer(cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
    let Some(offer) = response.result().and_then(|result| result["protocolVersion"].as_str()) else { return };
    // Only a scenario that sent a made-up revision can tell that echoing it is wrong.
    if request.params()["protocolVersion"] == offer {
        return;
    }
    let requirement = ids::LIFECYCLE_UNSUPPORTED_VERSION_COUNTERED;
    match Revision::named(offer) {
        Some(revision) if revision.is_modern() => cx.fail_at_most(Severity::Warning, requirement, || {
            format!("the server offers {revision}, a revision that does not use initialize")
        }),
        Some(_) => {}
        None if may_be_newer_revision(offer) || offer == Revision::PRERELEASE => {}
        None => cx.fail(requirement, || format!("the server offers {}, which is not a revision of MCP", quoted(offer))),
    }
}
