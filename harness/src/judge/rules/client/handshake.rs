//! A legacy client opens with `initialize`, waits for its result, and then says that it is ready.

use std::sync::Arc;

use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::{brief, clip};
use mcp_proctor_scenarios::{Message, Revision, Role, Wire};
use serde_json::Value;

use super::by_client;
use crate::judge::{Context, Request, Rule};

const INITIALIZED: RequirementId = ids::LIFECYCLE_INITIALIZED_SENT;

#[derive(Default)]
pub struct Handshake {
    opening: Option<Arc<Request>>,
    /// The first request that came after the result of `initialize` and before the notification.
    early: Option<Arc<Request>>,
}

impl Rule for Handshake {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if !by_client(cx) || cx.revision.is_modern() {
            return;
        }
        match (request.method(), &self.opening) {
            ("initialize", _) => {
                cx.pass(ids::LIFECYCLE_INITIALIZE_FIRST);
                let batched = matches!(&cx.event.wire, Wire::Frame(frame) if frame.json().is_ok_and(Value::is_array));
                cx.check(ids::LIFECYCLE_INITIALIZE_NOT_BATCHED, !batched, || "initialize came in a batch".to_owned());
                check_offer(cx, &request.params()["protocolVersion"]);
                self.opening = Some(request.clone());
            }
            (method, None) => too_soon(cx, method),
            ("ping", _) => {}
            (method, Some(opening)) => {
                let waited = !is_pending(cx, opening);
                cx.check(ids::LIFECYCLE_CLIENT_WAITS_FOR_INITIALIZE, waited, || {
                    format!("{} came before the result of initialize", clip(method, 100))
                });
                if waited && cx.conversation.negotiated && !cx.conversation.initialized {
                    self.early.get_or_insert_with(|| request.clone());
                }
            }
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        if !by_client(cx) || cx.revision.is_modern() {
            return;
        }
        match (notification.method(), &self.opening) {
            // That may be about a probe for the other era.
            ("notifications/cancelled", None) => {}
            (method, None) => too_soon(cx, method),
            ("notifications/cancelled", Some(opening)) => {
                let named = opening.id == (&notification.params()["requestId"]).into();
                cx.check(ids::CANCELLATION_NOT_INITIALIZE, !named, || "the id is that of initialize".to_owned());
            }
            ("notifications/initialized", Some(opening)) => {
                let late = self.early.take().map(|request| format!("it came only after {}", request.method()));
                let early = is_pending(cx, opening).then(|| "it came before the result of initialize".to_owned());
                // The order is implied, and not spelt out.
                match late.or(early) {
                    Some(message) => cx.fail_at_most(Severity::Warning, INITIALIZED, || message),
                    None => cx.pass(INITIALIZED),
                }
            }
            _ => {}
        }
    }

    fn end(&mut self, cx: &mut Context<'_>) {
        if let Some(request) = self.early.as_ref().filter(|_| !cx.conversation.partial) {
            let message = || format!("it went on to {}, and never sent the notification", clip(request.method(), 100));
            cx.against(Role::Client, Some(request)).fail(INITIALIZED, message);
        }
    }
}

fn is_pending(cx: &Context<'_>, request: &Arc<Request>) -> bool {
    cx.conversation.side(Role::Client).pending.get(&request.id).is_some_and(|known| Arc::ptr_eq(known, request))
}

fn too_soon(cx: &mut Context<'_>, method: &str) {
    // Pings are allowed until `initialize` is answered, which may be read to begin before it is sent.
    let ceiling = if method == "ping" { Severity::Warning } else { Severity::Error };
    if !cx.conversation.partial {
        cx.fail_at_most(ceiling, ids::LIFECYCLE_INITIALIZE_FIRST, || {
            format!("{} came before initialize", clip(method, 100))
        });
    }
}

fn check_offer(cx: &mut Context<'_>, offer: &Value) {
    let requirement = ids::LIFECYCLE_CLIENT_OFFERS_SUPPORTED_VERSION;
    let Some(name) = offer.as_str() else { return };
    // A later date or a draft may be a revision that we do not know.
    let is_date = name.split('-').map(|part| part.parse::<u16>().map(|_| part.len())).eq([4, 2, 2].map(Ok));
    let may_exist = (is_date && Revision::ALL.iter().all(|known| known.as_str() < name))
        || name.to_lowercase().starts_with("draft")
        || name == Revision::PRERELEASE;
    match Revision::named(name) {
        Some(revision) if revision.is_modern() => {
            cx.fail_at_most(Severity::Warning, requirement, || format!("it offers {revision}, which has no handshake"));
        }
        Some(_) => cx.pass(requirement),
        None if may_exist => {}
        None => cx.fail(requirement, || format!("it offers {}, which is no revision", brief(Some(offer)))),
    }
}
