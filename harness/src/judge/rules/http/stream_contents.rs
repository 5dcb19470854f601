//! Checks that a server sends each message on the right stream. What concerns a request belongs on that request's
//! stream, and anything else on the GET stream.
//!
//! The rule in `streams.rs` knows which streams are open, and calls these checks.

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::{Id, Kind, meta};
use mcp_proctor_scenarios::{Message, Role};

use crate::judge::{Context, HttpExchange, Request, Spot};

/// Checks a message on a GET stream that does not resume another.
pub fn check_on_get_stream(cx: &mut Context<'_>, message: Message<'_>) {
    if message.kind() == Kind::Response {
        return cx.at(Spot::Below(message.0, "/id")).fail(ids::HTTP_NO_RESPONSE_ON_GET_STREAM, || {
            format!("the response with the id {} came on a GET that resumes no stream", brief(message.id()))
        });
    }
    if let Some(request) = running_request_with_progress(cx, message) {
        cx.after(&request.event).at(&message.0["method"]).fail(ids::HTTP_GET_STREAM_UNRELATED, || {
            format!("the progress of a running {} came on the GET stream", request.method())
        });
    }
}

/// A message that comes on its request's stream while a GET stream is open could have gone to the wrong one.
pub fn note_get_stream_avoided(cx: &mut Context<'_>, message: Message<'_>) {
    if message.kind() == Kind::Response {
        cx.pass(ids::HTTP_NO_RESPONSE_ON_GET_STREAM);
    } else if running_request_with_progress(cx, message).is_some() {
        cx.pass(ids::HTTP_GET_STREAM_UNRELATED);
    }
}

/// Checks a notification on the stream that answers the requests of `exchange`.
pub fn check_on_request_stream(cx: &mut Context<'_>, exchange: &HttpExchange, notification: Message<'_>) {
    let Some(request) = exchange.requests.first() else { return };
    if exchange.requests.iter().any(|request| is_progress_of(notification, request)) {
        return cx.pass(ids::HTTP_STREAM_MESSAGES_RELATED);
    }
    let method = notification.method();
    let is_progress_of_another = running_request_with_progress(cx, notification).is_some();

    // A request that only reads cannot have caused a change. In modern revisions, the rule on subscriptions judges
    // these.
    let announces_change = method.ends_with("/list_changed") || method == "notifications/resources/updated";
    let only_reads =
        exchange.requests.len() == 1 && (request.method().ends_with("/list") || request.method() == "ping");
    let is_unrelated_change = announces_change && only_reads && !cx.revision.is_modern();

    if is_progress_of_another || is_unrelated_change {
        cx.at(&notification.0["method"]).fail(ids::HTTP_STREAM_MESSAGES_RELATED, || {
            format!("this {method} does not concern the {} whose stream it is on", request.method())
        });
    }
}

/// The client's pending request whose progress this message reports.
fn running_request_with_progress<'a>(cx: &Context<'a>, message: Message<'_>) -> Option<&'a Request> {
    if message.method() != "notifications/progress" {
        return None;
    }
    let mut pending = cx.conversation.side(Role::Client).pending.values();
    pending.find(|request| is_progress_of(message, request)).map(|request| &**request)
}

fn is_progress_of(message: Message<'_>, request: &Request) -> bool {
    if message.method() != "notifications/progress" {
        return false;
    }
    let supplied = request.message().meta(meta::PROGRESS_TOKEN);
    supplied.is_some_and(|token| Id::from(token) == Id::from(&message.params()[meta::PROGRESS_TOKEN]))
}
