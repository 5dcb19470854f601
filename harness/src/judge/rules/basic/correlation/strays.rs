//! Judges a response whose id matches no request, by what it was most likely meant to answer.

use std::sync::Arc;

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::{self, brief};
use mcp_proctor_scenarios::wire::{Kind, code, headers, is_unrelated_to_request};
use mcp_proctor_scenarios::{Event, Message, Role, Transport, Wire, shapes};
use serde_json::Value;

use super::sent::SentInput;
use crate::judge::rules::support::at_most_warning_if;
use crate::judge::{Context, HttpExchange, Request, RequestBody, Spot};

/// What is known of one side's stray responses.
#[derive(Default)]
pub struct Strays {
    answers_notifications: bool,
    undecided: Option<ErrorWithoutId>,
}

/// An error that may answer either a notification or a request. It was the notification if the request gets a response.
struct ErrorWithoutId {
    error: Event,
    request: Arc<Request>,
}

impl ErrorWithoutId {
    fn response(&self) -> Option<Message<'_>> {
        let Wire::Frame(frame) = &self.error.wire else { return None };
        frame.messages().next()
    }
}

impl Strays {
    /// `received` is what the response's sender was sent.
    pub fn check(&mut self, cx: &mut Context<'_>, received: &SentInput, response: Message<'_>) {
        // A modern client must send no responses at all, which `client/modern.rs` reports.
        if cx.sender() == Role::Client && cx.revision.is_modern() {
            return;
        }
        if cx.sender() == Role::Server
            && cx.conversation.transport == Transport::Http
            && let Some(exchange) = cx.exchange()
        {
            if exchange.request.method == http::Method::POST {
                return check_on_post(cx, exchange, response);
            }
            // The body of a refused GET or DELETE answers no message, and a resumed stream may repeat a response.
            if exchange.was_refused() || exchange.has_last_event_id() {
                return;
            }
        }
        if !may_refuse_malformed_input(received, response) {
            self.report(cx, received, response);
        }
    }

    pub fn request_was_answered(&mut self, cx: &mut Context<'_>, request: &Request) {
        if let Some(undecided) = self.undecided.take_if(|undecided| undecided.request.id == request.id) {
            self.answers_notifications = true;
            if let Some(response) = undecided.response() {
                report_reply_to_notification(&mut cx.after(&undecided.error), response);
            }
        }
    }

    /// The other side no longer waits for the request with this id or, with `None`, for any.
    pub fn requester_stopped_waiting(&mut self, cx: &mut Context<'_>, id: Option<&Value>) {
        let is_about_it = |undecided: &mut ErrorWithoutId| id.is_none_or(|id| undecided.request.id == id.into());
        if let Some(undecided) = self.undecided.take_if(is_about_it)
            && let Some(response) = undecided.response()
        {
            report_wrong_id(&mut cx.after(&undecided.error), &undecided.request, response);
        }
    }

    fn report(&mut self, cx: &mut Context<'_>, received: &SentInput, response: Message<'_>) {
        let requester = cx.conversation.side(cx.sender().peer());
        let id = id_of(response);
        if let Some(id) = id {
            // The id may have changed its type on the way, as from 1 to "1".
            let has_same_text =
                |request: &Request| request.message().id().is_some_and(|own| json::text(own) == json::text(id));
            if let Some(request) = requester.pending.values().find(|request| has_same_text(request)) {
                return report_wrong_id(cx, request, response);
            }
            if requester.answered.contains(&id.into()) {
                return report_second_response(cx, response);
            }
            if received.is_unsolicited(&id.into()) {
                return report_reply_to_response(cx, received, response);
            }
        }
        if id.is_none()
            && let Some(input) = received.recent_malformed().filter(|input| is_invalid_request(input))
        {
            let message = || "an invalid request got a result".to_owned();
            let spot = Spot::Below(response.0, "/result");
            return cx.after(input).at(spot).fail(ids::JSONRPC_INVALID_REQUEST_CODE, message);
        }
        let waiting = requester.pending.values().filter(|request| requester.awaits(&request.id));
        let waiting = waiting.max_by_key(|request| request.event.at);
        let notification =
            if self.answers_notifications { received.last_notification() } else { received.recent_notification() };
        // A reply to a notification has no id to copy. Some languages then write 0.
        if let Some(notification) = notification
            && id.is_none_or(|id| *id == 0)
        {
            let may_be_for_request = response.error().is_some() && !self.answers_notifications;
            match waiting.filter(|request| may_be_for_request && may_well_fail(cx, request)) {
                Some(request) => {
                    self.undecided = Some(ErrorWithoutId { error: cx.event.clone(), request: request.clone() });
                }
                None => {
                    self.answers_notifications = true;
                    report_reply_to_notification(&mut cx.after(notification), response);
                }
            }
            return;
        }
        let may_answer_unseen_input = cx.conversation.partial && (id.is_some() || response.error().is_some());
        match waiting {
            _ if may_answer_unseen_input => {}
            Some(request) if requester.pending.len() == 1 => report_wrong_id(cx, request, response),
            _ => report_no_request(cx, response),
        }
    }
}

/// Whether a response may be the error for malformed input.
fn may_refuse_malformed_input(received: &SentInput, response: Message<'_>) -> bool {
    let is_recent = received.recent_malformed().is_some();
    let says_malformed = matches!(response.error_code(), Some(code::PARSE_ERROR | code::INVALID_REQUEST));
    match (response.error(), id_of(response)) {
        (None, _) => false,
        // The malformed input may have held an id that we could not read.
        (Some(_), Some(_)) => is_recent && says_malformed,
        // The error may come much later.
        (Some(_), None) => is_recent || (received.has_ever_sent_malformed() && says_malformed),
    }
}

/// Whether an event holds a request whose own JSON-RPC members are wrong.
fn is_invalid_request(event: &Event) -> bool {
    let Wire::Frame(frame) = &event.wire else { return false };
    frame.messages().any(|message| message.kind() == Kind::Request && !has_sound_envelope(message))
}

fn has_sound_envelope(request: Message<'_>) -> bool {
    let has_legal_id = request.id().is_some_and(|id| id.is_string() || json::is_integer(id));
    request.0["jsonrpc"] == "2.0" && has_legal_id && request.0["method"].is_string()
}

/// Whether an error would be no surprise for a request, because its method is unknown or it names something.
fn may_well_fail(cx: &Context<'_>, request: &Request) -> bool {
    let has_own_params = request.params().as_object().is_some_and(|params| params.keys().any(|name| name != "_meta"));
    has_own_params || shapes::method(cx.revision, request.method()).is_none()
}

/// Judges a response in the reply to a POST. The POST shows what it was meant to answer.
fn check_on_post(cx: &mut Context<'_>, exchange: &HttpExchange, response: Message<'_>) {
    let was_refused = exchange.was_refused();
    match (exchange.request_body, exchange.unanswered.first()) {
        (RequestBody::Requests, Some(request)) if was_refused && id_of(response).is_some() => {
            report_invented_id(cx, exchange, request, response);
        }
        (RequestBody::Requests, Some(request)) => {
            // A server may refuse a POST before it has read the id.
            let is_error_without_id = response.error().is_some() && id_of(response).is_none();
            let may_lack_id = was_refused || (exchange.deliberate && is_error_without_id);
            if !may_lack_id || must_have_read_id(cx, exchange, request, response) {
                report_wrong_id(cx, request, response);
            }
        }
        (RequestBody::Requests, None) if !was_refused => match response.id() {
            Some(id) if exchange.requests.iter().any(|request| request.id == id.into()) => {
                report_second_response(cx, response)
            }
            _ => report_no_request(cx, response),
        },
        (RequestBody::NoRequest, _) if !was_refused && !exchange.deliberate => {
            report_reply_to_notification(cx, response)
        }
        _ => {}
    }
}

/// Whether a modern server's error shows that it read the body of a well-formed request, and so knew the id.
fn must_have_read_id(cx: &Context<'_>, exchange: &HttpExchange, request: &Request, response: Message<'_>) -> bool {
    let sent_headers = &exchange.request.headers;
    let error_is_about_body = match response.error_code() {
        Some(code::METHOD_NOT_FOUND | code::INVALID_PARAMS | code::MISSING_CAPABILITY) => true,
        // A missing header can be refused without a look at the body.
        Some(code::HEADER_MISMATCH | code::UNSUPPORTED_VERSION) => {
            sent_headers.contains_key(headers::PROTOCOL_VERSION) && sent_headers.contains_key(headers::METHOD)
        }
        _ => false,
    };
    let is_well_formed = has_sound_envelope(request.message()) && request.params().is_object();
    cx.revision.is_modern() && error_is_about_body && is_well_formed
}

/// The id of a response, unless it is missing or `null`.
fn id_of(response: Message<'_>) -> Option<&Value> {
    response.id().filter(|id| !id.is_null())
}

fn id_spot(response: Message<'_>) -> Spot<'_> {
    Spot::Below(response.0, "/id")
}

/// "the id 7", or "no id".
fn describe_id(response: Message<'_>) -> String {
    response.id().map_or_else(|| "no id".to_owned(), |id| format!("the id {}", brief(Some(id))))
}

fn ids_differ(request: &Request, response: Message<'_>) -> String {
    format!("the request has {}, but its response has {}", describe_id(request.message()), describe_id(response))
}

fn report_no_request(cx: &mut Context<'_>, response: Message<'_>) {
    let message = || format!("a response with {} answers no request that is waiting", describe_id(response));
    cx.at(id_spot(response)).fail(ids::JSONRPC_RESPONSE_ID_MATCHES, message);
}

fn report_wrong_id(cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
    let mut cx = cx.against(request.event.sender.peer(), Some(request));
    cx.at(id_spot(response)).fail(ids::JSONRPC_RESPONSE_ID_MATCHES, || ids_differ(request, response));
}

/// The body of an HTTP error may lack the id, but may not have another.
fn report_invented_id(cx: &mut Context<'_>, exchange: &HttpExchange, request: &Request, response: Message<'_>) {
    if !has_sound_envelope(request.message()) {
        return;
    }
    let may_be_from_gateway = exchange.status().is_some_and(is_unrelated_to_request);
    let help = "copy the request's id into the error or, if the request has not been read yet, leave the id out";
    let message = || ids_differ(request, response);
    // Only a modern revision says that the body of a refused request is its response.
    let ceiling = at_most_warning_if(may_be_from_gateway || !cx.revision.is_modern());
    cx.at(id_spot(response)).helping(help).fail_at_most(ceiling, ids::JSONRPC_RESPONSE_ID_MATCHES, message);
}

fn report_second_response(cx: &mut Context<'_>, response: Message<'_>) {
    let message = || format!("the request with {} was answered again", describe_id(response));
    cx.at(id_spot(response)).fail(ids::JSONRPC_ANSWERED_ONCE, message);
}

fn report_reply_to_response(cx: &mut Context<'_>, received: &SentInput, response: Message<'_>) {
    // The specification does not say how to refuse a response that nobody asked for.
    let ceiling = at_most_warning_if(response.error().is_some());
    let help = "do not answer a message that has `result` or `error`: it is a response, and not a request";
    let shown = received.recent_malformed().unwrap_or(cx.event);
    let message = || "a response was answered as if it were a request".to_owned();
    let mut cx = cx.after(shown);
    cx.at(id_spot(response)).helping(help).fail_at_most(ceiling, ids::JSONRPC_RESPONSE_ID_MATCHES, message);
}

fn report_reply_to_notification(cx: &mut Context<'_>, response: Message<'_>) {
    let message = || format!("a notification got a response, with {}", describe_id(response));
    cx.at(response.error().or(response.result()).unwrap_or(response.0))
        .fail(ids::JSONRPC_NO_REPLY_TO_NOTIFICATION, message);
}
