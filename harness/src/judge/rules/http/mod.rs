//! What a server owes over HTTP.

pub(super) mod annotations;
mod broadcasts;
mod event_ids;
mod sessions;
mod sse_transport;
mod statuses;
mod streams;

use http::Method;
use mcp_proctor_scenarios::Role;
use mcp_proctor_scenarios::wire::headers;

use crate::judge::{Context, HttpExchange, Request, Rule};

pub fn all() -> Vec<Box<dyn Rule>> {
    vec![
        Box::<statuses::Statuses>::default(),
        Box::<streams::Streams>::default(),
        Box::<event_ids::EventIds>::default(),
        Box::<broadcasts::Broadcasts>::default(),
        Box::<sessions::Sessions>::default(),
        Box::<sse_transport::OldTransport>::default(),
        Box::new(annotations::Annotations),
    ]
}

/// Whether the exchange is a GET that takes up an earlier stream.
fn resumes(exchange: &HttpExchange) -> bool {
    exchange.request.method == Method::GET && exchange.request.headers.contains_key(headers::LAST_EVENT_ID)
}

/// Whether the exchange is a GET for whatever the server has to say.
fn listens(exchange: &HttpExchange) -> bool {
    exchange.request.method == Method::GET && !resumes(exchange)
}

fn succeeded(exchange: &HttpExchange) -> bool {
    matches!(exchange.status(), Some(200..=299))
}

/// Whether the client still waits for the response to a well-formed request. A subscription may end without one.
fn is_owed(cx: &Context<'_>, request: &Request) -> bool {
    let client = cx.conversation.side(Role::Client);
    client.awaits(&request.id)
        && !(request.event.deliberate
            || request.method() == "subscriptions/listen"
            || client.excused.contains(&request.id))
}

/// The first request of an exchange that is still owed a response.
fn first_owed<'a>(cx: &Context<'_>, exchange: &'a HttpExchange) -> Option<&'a std::sync::Arc<Request>> {
    exchange.unanswered.iter().find(|request| is_owed(cx, request))
}

/// A response's status and media type, in words.
fn describe(exchange: &HttpExchange) -> String {
    let media_type = exchange.response.as_ref().and_then(|head| headers::text(&head.headers, "content-type"));
    format!("HTTP {} with {}", exchange.status().unwrap_or_default(), media_type.unwrap_or("no Content-Type"))
}
