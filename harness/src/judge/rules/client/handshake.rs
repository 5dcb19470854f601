//! Checks a legacy client's part of the handshake: it sends `initialize` first, with a real revision, waits for the
//! result, and then sends `notifications/initialized`.

use std::sync::Arc;

use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::Id;
use mcp_proctor_scenarios::{Message, Revision, Role, Wire};
use serde_json::Value;

use super::is_from_judged_client;
use crate::judge::rules::protocol::may_be_newer_revision;
use crate::judge::rules::support::{at_most_warning_if, quoted, short};
use crate::judge::{Context, Request, Rule, Spot};

#[derive(Default)]
pub struct Handshake {
    /// The client's latest `initialize` request.
    initialize: Option<Arc<Request>>,
    /// The first request after the result of `initialize` and before `notifications/initialized`. It is reported when
    /// the notification comes, or at the end if it never does.
    premature_request: Option<Arc<Request>>,
}

impl Rule for Handshake {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if !is_from_judged_client(cx) || cx.revision.is_modern() {
            return;
        }
        let cx = &mut cx.at(request.method());
        match (request.method(), &self.initialize) {
            ("initialize", _) => {
                check_initialize(cx, request);
                self.initialize = Some(request.clone());
            }
            (method, None) => report_before_initialize(cx, method),
            ("ping", Some(_)) => {}
            (method, Some(initialize)) => {
                let has_waited = !is_pending(cx, initialize);
                cx.after(&initialize.event).check(ids::LIFECYCLE_CLIENT_WAITS_FOR_INITIALIZE, has_waited, || {
                    format!("{} came before the result of initialize", short(method))
                });
                if has_waited && cx.conversation.negotiated && !cx.conversation.initialized {
                    self.premature_request.get_or_insert_with(|| request.clone());
                }
            }
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        if !is_from_judged_client(cx) || cx.revision.is_modern() {
            return;
        }
        let cx = &mut cx.at(notification.method());
        match (notification.method(), &self.initialize) {
            // The client may be cancelling a modern request with which it tested the server.
            ("notifications/cancelled", None) => {}
            (method, None) => report_before_initialize(cx, method),
            ("notifications/cancelled", Some(initialize)) => {
                let cancelled = &notification.params()["requestId"];
                if initialize.id == Id::from(cancelled) {
                    cx.after(&initialize.event).at(cancelled).fail(ids::CANCELLATION_NOT_INITIALIZE, || {
                        "`requestId` is the id of the initialize request".to_owned()
                    });
                }
            }
            ("notifications/initialized", Some(initialize)) => {
                // The specification implies this order without stating it, so a wrong one is only a warning.
                let requirement = ids::LIFECYCLE_INITIALIZED_SENT;
                if let Some(request) = self.premature_request.take() {
                    cx.after(&request.event).fail_at_most(Severity::Warning, requirement, || {
                        format!("notifications/initialized came only after {}", request.method())
                    });
                } else if is_pending(cx, initialize) {
                    cx.fail_at_most(Severity::Warning, requirement, || {
                        "notifications/initialized came before the result of initialize".to_owned()
                    });
                } else {
                    cx.pass(requirement);
                }
            }
            _ => {}
        }
    }

    fn end(&mut self, cx: &mut Context<'_>) {
        if let Some(request) = &self.premature_request
            && !cx.conversation.partial
        {
            cx.against(Role::Client, Some(request)).at(request.method()).fail(ids::LIFECYCLE_INITIALIZED_SENT, || {
                format!("the client went on to {}, and never sent notifications/initialized", short(request.method()))
            });
        }
    }
}

/// Whether this very request is pending, and not a later one with the same id.
fn is_pending(cx: &Context<'_>, request: &Arc<Request>) -> bool {
    cx.conversation.side(Role::Client).pending.get(&request.id).is_some_and(|pending| Arc::ptr_eq(pending, request))
}

fn report_before_initialize(cx: &mut Context<'_>, method: &str) {
    if cx.conversation.partial {
        return;
    }
    // Pings are allowed until `initialize` is answered, which can be read to include the time before it is sent.
    cx.fail_at_most(at_most_warning_if(method == "ping"), ids::LIFECYCLE_INITIALIZE_FIRST, || {
        format!("{} came before initialize", short(method))
    });
}

fn check_initialize(cx: &mut Context<'_>, request: &Request) {
    cx.pass(ids::LIFECYCLE_INITIALIZE_FIRST);
    let is_in_batch = matches!(&cx.event.wire, Wire::Frame(frame) if frame.json().is_ok_and(Value::is_array));
    cx.check(ids::LIFECYCLE_INITIALIZE_NOT_BATCHED, !is_in_batch, || "initialize came in a batch".to_owned());

    let Some(offer) = request.params()["protocolVersion"].as_str() else { return };
    let requirement = ids::LIFECYCLE_CLIENT_OFFERS_SUPPORTED_VERSION;
    let cx = &mut cx.at(Spot::Below(request.params(), "/protocolVersion"));
    let is_draft = offer.to_lowercase().starts_with("draft") || offer == Revision::PRERELEASE;
    match Revision::named(offer) {
        Some(revision) if revision.is_modern() => cx.fail_at_most(Severity::Warning, requirement, || {
            format!("the client offers {revision}, a revision that does not use initialize")
        }),
        Some(_) => cx.pass(requirement),
        None if is_draft || may_be_newer_revision(offer) => {}
        None => cx.fail(requirement, || format!("the client offers {}, which is not a revision of MCP", quoted(offer))),
    }
}
