//! The status and the media type that each kind of HTTP request is answered with.

use http::Method;
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::wire::{Closing, Framing, ResponseHead, code, headers, is_circumstantial, meta};
use mcp_proctor_scenarios::{Event, Message, Revision, Role, Transport, Wire};

use super::{describe, first_owed, listens, succeeded};
use crate::judge::{Carried, Context, HttpExchange, Request, Rule};

const ACCEPTED_WITH_202: RequirementId = ids::HTTP_NOTIFICATION_ACCEPTED_WITH_202;

#[derive(Default)]
pub struct Statuses {
    /// How many GETs the client has sent.
    gets: usize,
}

impl Rule for Statuses {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        self.gets += usize::from(matches!(&event.wire, Wire::HttpRequest(head) if head.method == Method::GET));
        if event.sender != Role::Server || cx.conversation.transport != Transport::Http {
            return;
        }
        let Some(exchange) = cx.exchange() else { return };
        match (&event.wire, exchange.carried) {
            (Wire::HttpResponse(head), _) if is_circumstantial(head.status) => {}
            (Wire::HttpResponse(head), _) if exchange.deliberate => unknown_version(cx, exchange, head.status),
            _ if exchange.deliberate => {}
            (Wire::Closed(_), Carried::Requests) if exchange.status() == Some(405) => {
                if let Some(request) = first_owed(cx, exchange) {
                    cx.fail(ids::HTTP_SINGLE_ENDPOINT, || format!("the POST of {} got HTTP 405", request.method()));
                }
            }
            (Wire::HttpResponse(head), _) if listens(exchange) => self.get(cx, exchange, head),
            _ if exchange.request.method != Method::POST || !succeeded(exchange) => {}
            (Wire::HttpResponse(head), Carried::NoRequest) => {
                cx.check(ACCEPTED_WITH_202, head.status == 202, || format!("expected 202, found {}", head.status));
            }
            (Wire::Frame(_), Carried::NoRequest) if exchange.status() == Some(202) => {
                cx.fail(ACCEPTED_WITH_202, || "the 202 has a body".into());
            }
            (Wire::HttpResponse(head), Carried::Requests) => form_of_reply(cx, exchange, head),
            (Wire::Closed(Closing::Clean), Carried::Requests) if is_json(exchange) => {
                if let Some(request) = first_owed(cx, exchange) {
                    let message = || format!("{} got {}, but no response", request.method(), describe(exchange));
                    cx.fail(ids::HTTP_REPLY_CONTENT_TYPE, message);
                }
            }
            _ => {}
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        refusal(cx, request, response);
    }

    fn response_to_invalid(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if cx.revision.is_modern() {
            refusal(cx, request, response);
        }
    }
}

impl Statuses {
    fn get(&self, cx: &mut Context<'_>, exchange: &HttpExchange, head: &ResponseHead) {
        let streams = succeeded(exchange) && exchange.is_stream();
        // A server may allow one stream at a time, and a 404 may mean that the session has ended.
        let is_excusable = (self.gets > 1 && head.status >= 400)
            || (head.status == 404 && exchange.request.headers.contains_key(headers::SESSION_ID))
            || (head.status >= 400 && !cx.conversation.initialized);
        if !is_excusable {
            cx.check(ids::HTTP_GET_STREAM_OR_405, streams || head.status == 405, || {
                format!("GET got {}", describe(exchange))
            });
        }
    }
}

/// A legacy client's header that names no revision at all.
fn unknown_version(cx: &mut Context<'_>, exchange: &HttpExchange, status: u16) {
    const REFUSED: RequirementId = ids::HTTP_UNSUPPORTED_VERSION_400;
    let version = headers::text(&exchange.request.headers, headers::PROTOCOL_VERSION);
    let is_candidate = !cx.revision.is_modern() && cx.conversation.initialized;
    let Some(version) = version.filter(|version| is_candidate && Revision::named(version).is_none()) else { return };
    let what = exchange.requests.first().map_or(exchange.request.method.as_str(), |request| request.method());
    let message = || format!("{what} with the version {version:?} got HTTP {status}");
    match (status, exchange.carried) {
        (400, _) => cx.pass(REFUSED),
        (405 | 501, Carried::Nothing) => {}
        // The session may have ended, which only a later request can tell.
        (404, _) if exchange.request.headers.contains_key(headers::SESSION_ID) => {}
        (_, Carried::Requests) => cx.fail(REFUSED, message),
        // The specification says "request", which may mean those of JSON-RPC alone.
        _ => cx.fail_at_most(Severity::Warning, REFUSED, message),
    }
}

fn is_json(exchange: &HttpExchange) -> bool {
    exchange.response.as_ref().is_some_and(|head| headers::has_content_type(&head.headers, headers::JSON))
}

fn form_of_reply(cx: &mut Context<'_>, exchange: &HttpExchange, head: &ResponseHead) {
    cx.pass(ids::HTTP_SINGLE_ENDPOINT);
    if exchange.is_stream() {
        cx.pass(ids::HTTP_REPLY_CONTENT_TYPE);
        let buffering = headers::text(&head.headers, "x-accel-buffering");
        cx.check(ids::HTTP_NO_PROXY_BUFFERING, buffering.is_some_and(|value| value.eq_ignore_ascii_case("no")), || {
            format!("X-Accel-Buffering: expected \"no\", found {}", buffering.unwrap_or("nothing"))
        });
    } else if let Some(request) = first_owed(cx, exchange).filter(|_| !is_json(exchange)) {
        cx.fail(ids::HTTP_REPLY_CONTENT_TYPE, || format!("{} got {}", request.method(), describe(exchange)));
    }
}

/// An error travels as JSON too, and the modern era gives some of them a status.
fn refusal(cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
    let Some(error) = response.error_code().filter(|_| cx.sender() == Role::Server) else { return };
    let Some((exchange, status)) = cx.exchange().and_then(|exchange| Some((exchange, exchange.status()?))) else {
        return;
    };
    if is_circumstantial(status) || request.method() == "initialize" {
        return;
    }
    let is_body = matches!(&cx.event.wire, Wire::Frame(frame) if *frame.framing() == Framing::Body);
    if status >= 400 && is_body && !is_json(exchange) {
        cx.fail(ids::HTTP_REPLY_CONTENT_TYPE, || {
            format!("the error for {} has {}", request.method(), describe(exchange))
        });
    }
    let (requirement, expected) = match error {
        _ if !cx.revision.is_modern() => return,
        // A scenario that spoils a header knows best which requirement that is about.
        code::HEADER_MISMATCH if !exchange.deliberate => (ids::HTTP_HEADER_MISMATCH, 400),
        code::UNSUPPORTED_VERSION => (ids::HTTP_UNSUPPORTED_VERSION_400, 400),
        code::METHOD_NOT_FOUND if is_about_the_method(cx, exchange, request) => (ids::HTTP_UNKNOWN_METHOD_404, 404),
        _ => return,
    };
    cx.check(requirement, status == expected, || format!("error {error} came with status {status}, not {expected}"));
}

/// Servers also use -32601 for a name that they do not know, and for a request that they take for a legacy one.
fn is_about_the_method(cx: &Context<'_>, exchange: &HttpExchange, request: &Request) -> bool {
    let (message, method) = (request.message(), request.method());
    let family = if method == "completion/complete" { Some("completions") } else { method.split('/').next() };
    let takes_name = headers::name_param(method).is_some() || family == Some("completions");
    let is_served = takes_name && family.and_then(|name| cx.conversation.declared(Role::Server, name)) != Some(false);
    !is_served
        && !method.is_empty()
        && message.meta(meta::PROTOCOL_VERSION).is_some_and(|version| version == cx.revision.as_str())
        && headers::mirrors(message, &[]).all(|mirror| mirror.verify(&exchange.request.headers).is_ok())
}
