//! Rules for a server's HTTP transports. Those for a client's HTTP requests are in `client/`.

pub(super) mod annotations;
mod broadcasts;
mod event_ids;
mod get_streams;
mod not_found;
mod sessions;
mod sse_transport;
mod statuses;
mod stream_contents;
mod streams;

use std::sync::Arc;

use mcp_proctor_scenarios::Role;
use mcp_proctor_scenarios::wire::headers;

use crate::judge::rules::support::short;
use crate::judge::{Context, HttpExchange, Request, Rule};

pub fn all() -> Vec<Box<dyn Rule>> {
    vec![
        Box::<statuses::Statuses>::default(),
        Box::<streams::Streams>::default(),
        Box::<event_ids::EventIds>::default(),
        Box::<broadcasts::Broadcasts>::default(),
        Box::<sessions::Sessions>::default(),
        Box::<sse_transport::SseTransport>::default(),
        Box::new(annotations::Annotations),
    ]
}

/// Whether the server still has to answer a request of the client's. A subscription may end without a response.
fn needs_response(cx: &Context<'_>, request: &Request) -> bool {
    let client = cx.conversation.side(Role::Client);
    let is_exempt =
        request.event.deliberate || request.method() == "subscriptions/listen" || client.excused.contains(&request.id);
    client.awaits(&request.id) && !is_exempt
}

/// The first request of an exchange that the server still has to answer.
fn first_needing_response<'a>(cx: &Context<'_>, exchange: &'a HttpExchange) -> Option<&'a Arc<Request>> {
    exchange.unanswered.iter().find(|request| needs_response(cx, request))
}

/// A response's status and media type, as in "HTTP 200 with text/html".
fn describe_response(exchange: &HttpExchange) -> String {
    let media_type = exchange.response.as_ref().and_then(|head| headers::text(&head.headers, "content-type"));
    format!("HTTP {} with {}", exchange.status().unwrap_or_default(), short(media_type.unwrap_or("no Content-Type")))
}
