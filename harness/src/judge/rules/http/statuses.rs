//! Checks the status and the media type with which a Streamable HTTP server answers each kind of HTTP request.
//!
//! A "circumstantial" status, such as 401, 429 or 502, is about credentials, load or a gateway, and is never judged.

use http::Method;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::{Closing, Framing, ResponseHead, code, headers, is_unrelated_to_request, meta};
use mcp_proctor_scenarios::{Event, Message, Revision, Role, Transport, Wire};

use super::{describe_response, first_needing_response};
use crate::judge::rules::support::at_most_warning_if;
use crate::judge::{Context, HttpExchange, Request, RequestBody, Rule};

#[derive(Default)]
pub struct Statuses {
    /// How many GETs the client has sent. A server may refuse all but the first.
    gets_sent: usize,
}

impl Rule for Statuses {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        if matches!(&event.wire, Wire::HttpRequest(head) if head.method == Method::GET) {
            self.gets_sent += 1;
        }
        if event.sender != Role::Server || cx.conversation.transport != Transport::Http {
            return;
        }
        let Some(exchange) = cx.exchange() else { return };
        match &event.wire {
            Wire::HttpResponse(head) if is_unrelated_to_request(head.status) => {}
            Wire::HttpResponse(head) if exchange.deliberate => check_unknown_version_refused(cx, exchange, head.status),
            _ if exchange.deliberate => {}
            Wire::HttpResponse(head) if exchange.is_listening_get() => self.check_get(cx, exchange, head.status),
            Wire::HttpResponse(head) if is_accepted_post(exchange) => check_accepted_post(cx, exchange, head),
            Wire::Frame(_) if is_accepted_post(exchange) => check_no_body_after_202(cx, exchange),
            Wire::Closed(closing) if exchange.request_body == RequestBody::Requests => {
                check_end_of_reply(cx, exchange, closing)
            }
            _ => {}
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        check_error_response(cx, request, response);
    }

    fn response_to_invalid(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if cx.revision.is_modern() {
            check_error_response(cx, request, response);
        }
    }
}

impl Statuses {
    fn check_get(&self, cx: &mut Context<'_>, exchange: &HttpExchange, status: u16) {
        let may_be_refused = self.gets_sent > 1 || !cx.conversation.initialized;
        let session_may_have_ended = status == 404 && exchange.has_session_id();
        if (exchange.was_refused() && may_be_refused) || session_may_have_ended {
            return;
        }
        let opens_stream = exchange.succeeded() && exchange.is_stream();
        cx.check(ids::HTTP_GET_STREAM_OR_405, opens_stream || status == 405, || {
            format!("GET got {}", describe_response(exchange))
        });
    }
}

fn is_accepted_post(exchange: &HttpExchange) -> bool {
    exchange.request.method == Method::POST && exchange.succeeded()
}

/// A POST with requests gets JSON or a stream. One with only notifications or responses gets 202.
fn check_accepted_post(cx: &mut Context<'_>, exchange: &HttpExchange, head: &ResponseHead) {
    match exchange.request_body {
        RequestBody::NoRequest => {
            cx.check(ids::HTTP_NOTIFICATION_ACCEPTED_WITH_202, head.status == 202, || {
                format!("expected 202, found {}", head.status)
            });
        }
        RequestBody::Requests => {
            cx.pass(ids::HTTP_SINGLE_ENDPOINT);
            if exchange.is_stream() {
                cx.pass(ids::HTTP_REPLY_CONTENT_TYPE);
                check_proxy_buffering_is_off(cx, head);
            } else if !exchange.is_json()
                && let Some(request) = first_needing_response(cx, exchange)
            {
                cx.fail(ids::HTTP_REPLY_CONTENT_TYPE, || {
                    format!("{} got {}", request.method(), describe_response(exchange))
                });
            }
        }
        RequestBody::Nothing | RequestBody::Garbage => {}
    }
}

fn check_proxy_buffering_is_off(cx: &mut Context<'_>, head: &ResponseHead) {
    let buffering = headers::text(&head.headers, "x-accel-buffering");
    let is_off = buffering.is_some_and(|value| value.eq_ignore_ascii_case("no"));
    cx.check(ids::HTTP_NO_PROXY_BUFFERING, is_off, || {
        format!("X-Accel-Buffering: expected \"no\", found {}", buffering.unwrap_or("nothing"))
    });
}

fn check_no_body_after_202(cx: &mut Context<'_>, exchange: &HttpExchange) {
    if exchange.request_body == RequestBody::NoRequest && exchange.status() == Some(202) {
        cx.fail(ids::HTTP_NOTIFICATION_ACCEPTED_WITH_202, || "the 202 has a body".into());
    }
}

/// Reports two kinds of reply that end without the response: a 405, and JSON that does not hold it.
fn check_end_of_reply(cx: &mut Context<'_>, exchange: &HttpExchange, closing: &Closing) {
    let Some(request) = first_needing_response(cx, exchange) else { return };
    if exchange.status() == Some(405) {
        cx.fail(ids::HTTP_SINGLE_ENDPOINT, || format!("the POST of {} got HTTP 405", request.method()));
    } else if is_accepted_post(exchange) && exchange.is_json() && *closing == Closing::Clean {
        cx.fail(ids::HTTP_REPLY_CONTENT_TYPE, || {
            format!("{} got {}, but no JSON-RPC response", request.method(), describe_response(exchange))
        });
    }
}

/// In a legacy session, an `MCP-Protocol-Version` header that names no revision must get 400.
fn check_unknown_version_refused(cx: &mut Context<'_>, exchange: &HttpExchange, status: u16) {
    if cx.revision.is_modern() || !cx.conversation.initialized {
        return;
    }
    let version = headers::text(&exchange.request.headers, headers::PROTOCOL_VERSION);
    let Some(version) = version.filter(|version| Revision::named(version).is_none()) else { return };
    match status {
        400 => cx.pass(ids::HTTP_UNSUPPORTED_VERSION_400),
        // The server does not support GET or DELETE at all.
        405 | 501 if exchange.request_body == RequestBody::Nothing => {}
        // The session may have ended, which only a later request can tell.
        404 if exchange.has_session_id() => {}
        _ => {
            // The specification says "request", which may mean only those of JSON-RPC.
            let severity = at_most_warning_if(exchange.request_body != RequestBody::Requests);
            let what = exchange.requests.first().map_or(exchange.request.method.as_str(), |request| request.method());
            cx.fail_at_most(severity, ids::HTTP_UNSUPPORTED_VERSION_400, || {
                format!("{what} with the version {version:?} got HTTP {status}")
            });
        }
    }
}

/// A JSON-RPC error must be labelled as JSON too. In modern revisions, some error codes go with a certain status.
fn check_error_response(cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
    if cx.sender() != Role::Server || request.method() == "initialize" {
        return;
    }
    let Some(error) = response.error_code() else { return };
    let Some(exchange) = cx.exchange() else { return };
    let Some(status) = exchange.status().filter(|status| !is_unrelated_to_request(*status)) else { return };

    let is_whole_body = matches!(&cx.event.wire, Wire::Frame(frame) if *frame.framing() == Framing::Body);
    if exchange.was_refused() && is_whole_body && !exchange.is_json() {
        cx.fail(ids::HTTP_REPLY_CONTENT_TYPE, || {
            format!("the error for {} came as {}", request.method(), describe_response(exchange))
        });
    }
    if !cx.revision.is_modern() {
        return;
    }
    let (requirement, expected) = match error {
        // A scenario that sends a wrong header on purpose judges the status itself.
        code::HEADER_MISMATCH if !exchange.deliberate => (ids::HTTP_HEADER_MISMATCH, 400),
        code::UNSUPPORTED_VERSION => (ids::HTTP_UNSUPPORTED_VERSION_400, 400),
        code::METHOD_NOT_FOUND if means_unknown_method(cx, exchange, request) => (ids::HTTP_UNKNOWN_METHOD_404, 404),
        _ => return,
    };
    cx.check(requirement, status == expected, || format!("error {error} came with status {status}, not {expected}"));
}

/// Whether -32601 for this request can only mean that the method is unknown. Servers also use that code for an unknown
/// tool, prompt or resource, and for a request that they take for a legacy one.
fn means_unknown_method(cx: &Context<'_>, exchange: &HttpExchange, request: &Request) -> bool {
    let message = request.message();
    let is_clearly_modern = message.meta(meta::PROTOCOL_VERSION).is_some_and(|version| version == cx.revision.as_str())
        && headers::mirrors(message, &[]).all(|mirror| mirror.verify(&exchange.request.headers).is_ok());
    is_clearly_modern && !request.method().is_empty() && !may_mean_unknown_name(cx, request.method())
}

/// Whether the method takes the name of something, and belongs to a feature that the server may have.
fn may_mean_unknown_name(cx: &Context<'_>, method: &str) -> bool {
    let feature = match method {
        "completion/complete" => "completions",
        _ => method.split('/').next().unwrap_or_default(),
    };
    let takes_name = headers::name_param(method).is_some() || feature == "completions";
    takes_name && cx.conversation.declared(Role::Server, feature) != Some(false)
}
