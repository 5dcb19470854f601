//! Checks the status and the media type with which a Streamable HTTP server answers each kind of HTTP request.
//!
//! A "circumstantial" status, such as 401, 429 or 502, is about credentials, load or a gateway, and is never judged.

use http::Method;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::{
    Closing, Framing, Kind, ResponseHead, came_through_proxy, code, headers, is_unrelated_to_request, meta,
};
use mcp_proctor_scenarios::{Event, Message, Revision, Role, Transport, Wire};

use super::not_found::NotFound;
use super::{describe_response, first_needing_response};
use crate::judge::rules::support::{at_most_warning_if, short};
use crate::judge::{Context, HttpExchange, Request, RequestBody, Rule, Spot};

const CONTENT_TYPE: Spot<'_> = Spot::Header("content-type");
const BUFFERING: &str = "x-accel-buffering";

#[derive(Default)]
pub struct Statuses {
    /// How many GETs the client has sent. A server may refuse all but the first.
    gets_sent: usize,
    get_not_found: NotFound,
    version_not_found: NotFound,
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
        if matches!(event.wire, Wire::HttpResponse(_)) {
            self.get_not_found.follow(exchange);
            self.version_not_found.follow(exchange);
        }
        let is_well_formed = !exchange.deliberate || is_stray_response(cx, exchange);
        match &event.wire {
            Wire::HttpResponse(head) if is_unrelated_to_request(head.status) => {}
            Wire::HttpResponse(head) if !is_well_formed => {
                self.check_unknown_version_refused(cx, exchange, head.status)
            }
            _ if !is_well_formed => {}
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
    fn check_get(&mut self, cx: &mut Context<'_>, exchange: &HttpExchange, status: u16) {
        let is_excused = if status == 404 && exchange.has_session_id() {
            self.get_not_found.may_mean_end_of_session(exchange)
        } else {
            exchange.was_refused() && (self.gets_sent > 1 || !cx.conversation.initialized)
        };
        if is_excused {
            return;
        }
        let opens_stream = exchange.succeeded() && exchange.is_stream();
        cx.at(spot_in_head(exchange)).check(ids::HTTP_GET_STREAM_OR_405, opens_stream || status == 405, || {
            let harm = if status == 404 && exchange.has_session_id() {
                ", which tells a client that its session has ended"
            } else {
                ""
            };
            format!("GET got {}{harm}", describe_response(exchange))
        });
    }

    /// In a legacy session, an `MCP-Protocol-Version` header that names no revision must get 400.
    fn check_unknown_version_refused(&mut self, cx: &mut Context<'_>, exchange: &HttpExchange, status: u16) {
        if cx.revision.is_modern() || !cx.conversation.initialized {
            return;
        }
        let version = headers::text(&exchange.request.headers, headers::PROTOCOL_VERSION);
        let Some(version) = version.filter(|version| Revision::named(version).is_none()) else { return };
        let has_requests = exchange.request_body == RequestBody::Requests;
        let gets_page = exchange.request.method == Method::GET && !exchange.is_stream();
        // The server may refuse a GET, a DELETE or a notification whatever its version.
        if !has_requests && (exchange.was_refused() || gets_page) {
            return;
        }
        if status == 404 && self.version_not_found.may_mean_end_of_session(exchange) {
            return;
        }
        if status == 400 {
            return cx.pass(ids::HTTP_UNSUPPORTED_VERSION_400);
        }
        // The specification says "request", which may mean only those of JSON-RPC.
        cx.at(Spot::Status).fail_at_most(at_most_warning_if(!has_requests), ids::HTTP_UNSUPPORTED_VERSION_400, || {
            format!("{} with `MCP-Protocol-Version: {}` got HTTP {status}", describe_input(exchange), short(version))
        });
    }
}

fn is_accepted_post(exchange: &HttpExchange) -> bool {
    exchange.request.method == Method::POST && exchange.succeeded()
}

/// Whether a POST holds a well-formed response, which is wrong only in that the server asked for none.
fn is_stray_response(cx: &Context<'_>, exchange: &HttpExchange) -> bool {
    let Some(body) = exchange.body.as_ref().and_then(|body| body.json().ok()) else { return false };
    let has_id = body["id"].is_string() || body["id"].is_i64();
    let has_outcome = body["result"].is_object() != body["error"].is_object();
    !cx.revision.is_modern() && body["jsonrpc"] == "2.0" && body.get("method").is_none() && has_id && has_outcome
}

/// What the client sent, as the subject of a sentence.
fn describe_input(exchange: &HttpExchange) -> String {
    match exchange.body.as_ref().and_then(|body| body.messages().next()) {
        Some(message) if message.kind() == Kind::Response => "a response from the client".to_owned(),
        Some(message) => short(message.method()),
        None => exchange.request.method.to_string(),
    }
}

/// A 200 is wrong in its media type, and any other status in itself.
fn spot_in_head(exchange: &HttpExchange) -> Spot<'static> {
    if exchange.status() == Some(200) { CONTENT_TYPE } else { Spot::Status }
}

/// A POST with requests gets JSON or a stream. One with only notifications or responses gets 202.
fn check_accepted_post(cx: &mut Context<'_>, exchange: &HttpExchange, head: &ResponseHead) {
    match exchange.request_body {
        RequestBody::NoRequest => {
            cx.at(Spot::Status).check(ids::HTTP_NOTIFICATION_ACCEPTED_WITH_202, head.status == 202, || {
                format!("{} got HTTP {}, not 202", describe_input(exchange), head.status)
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
                cx.at(spot_in_head(exchange)).fail(ids::HTTP_REPLY_CONTENT_TYPE, || {
                    format!("{} got {}", request.method(), describe_response(exchange))
                });
            }
        }
        RequestBody::Nothing | RequestBody::Garbage => {}
    }
}

fn check_proxy_buffering_is_off(cx: &mut Context<'_>, head: &ResponseHead) {
    let buffering = headers::text(&head.headers, BUFFERING);
    // The header is meant for a proxy, which removes it.
    if buffering.is_none() && came_through_proxy(&head.headers) {
        return;
    }
    let is_off = buffering.is_some_and(|value| value.eq_ignore_ascii_case("no"));
    cx.at(Spot::Header(BUFFERING)).check(ids::HTTP_NO_PROXY_BUFFERING, is_off, || match buffering {
        Some(value) => format!("the stream has `X-Accel-Buffering: {}`", short(value)),
        None => "without the header, a proxy such as nginx holds events back until the stream ends".to_owned(),
    });
}

fn check_no_body_after_202(cx: &mut Context<'_>, exchange: &HttpExchange) {
    if exchange.request_body == RequestBody::NoRequest && exchange.status() == Some(202) {
        let help = "end the 202 with no body at all; in Express, res.status(202).end() and not res.sendStatus(202)";
        cx.helping(help).fail(ids::HTTP_NOTIFICATION_ACCEPTED_WITH_202, || {
            format!("{} got HTTP 202, but with a body", describe_input(exchange))
        });
    }
}

/// Reports two kinds of reply that end without the response: a 405, and JSON that does not hold it.
fn check_end_of_reply(cx: &mut Context<'_>, exchange: &HttpExchange, closing: &Closing) {
    let Some(request) = first_needing_response(cx, exchange) else { return };
    if exchange.status() == Some(405) {
        cx.at(Spot::Status)
            .fail(ids::HTTP_SINGLE_ENDPOINT, || format!("the POST of {} got HTTP 405", request.method()));
    } else if is_accepted_post(exchange) && exchange.is_json() && *closing == Closing::Clean {
        let spot = if exchange.response_body.is_some() { Spot::Whole } else { Spot::Status };
        cx.at(spot).fail(ids::HTTP_REPLY_CONTENT_TYPE, || {
            format!("{} got {}, but no JSON-RPC response", request.method(), describe_response(exchange))
        });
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
        cx.at(CONTENT_TYPE).fail(ids::HTTP_REPLY_CONTENT_TYPE, || {
            format!("the error for {} came as {}", request.method(), describe_response(exchange))
        });
    }
    if !cx.revision.is_modern() {
        return;
    }
    let (requirement, expected) = match error {
        // A scenario that sends a wrong header on purpose judges the status itself.
        code::HEADER_MISMATCH if !exchange.deliberate => (ids::HTTP_HEADER_REFUSAL_CODE, 400),
        code::UNSUPPORTED_VERSION => (ids::HTTP_UNSUPPORTED_VERSION_400, 400),
        code::METHOD_NOT_FOUND if means_unknown_method(cx, exchange, request) => (ids::HTTP_UNKNOWN_METHOD_404, 404),
        _ => return,
    };
    let help = format!("send the error {error} with the HTTP status {expected}");
    cx.at(Spot::Status).helping(&help).check(requirement, status == expected, || {
        format!("{} got the error {error} with HTTP {status}, not {expected}", short(request.method()))
    });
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
