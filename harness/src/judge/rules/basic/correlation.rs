//! Checks that each request gets exactly one response with the request's id, and that nothing else gets a response.
//!
//! A missing or unexpected response is reported under its likeliest cause. If a server stops answering just after
//! malformed input, the finding is that it did not survive that input. So this rule remembers what each side sent
//! lately.

use foldhash::HashSet;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::{self, brief};
use mcp_proctor_scenarios::wire::{Cause, Closing, Id, Kind, code, headers, is_unrelated_to_request};
use mcp_proctor_scenarios::{Event, Frame, Message, Role, Transport, Wire};
use serde_json::Value;

use crate::judge::rules::support::{PerRole, at_most_warning_if};
use crate::judge::{Context, HttpExchange, Request, RequestBody, Rule};

const MAX_UNSOLICITED_IDS: usize = 100_000;

#[derive(Default)]
pub struct Correlation {
    sent: PerRole<SentInput>,
}

/// What one side has sent that can explain what the other side does next.
#[derive(Default)]
struct SentInput {
    notification: Recency,
    cancellation: Recency,
    malformed: Recency,
    /// The side has sent malformed input at some time. The error for it may come much later.
    ever_malformed: bool,
    /// The ids of the responses that the side sent on purpose although nothing was requested.
    unsolicited_ids: HashSet<Id>,
    /// The requirement under which an unanswered request was reported. Further ones are reported under the same, as
    /// they have the same cause, until a request is answered again.
    unanswered_cause: Option<RequirementId>,
}

/// How recently a side sent some kind of input, counted in the responses that it has received since.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Recency {
    JustSent,
    OneResponseAgo,
    #[default]
    NotRecent,
}

impl Recency {
    fn is_recent(self) -> bool {
        self != Recency::NotRecent
    }

    fn after_response(self) -> Recency {
        match self {
            Recency::JustSent => Recency::OneResponseAgo,
            Recency::OneResponseAgo | Recency::NotRecent => Recency::NotRecent,
        }
    }
}

impl Rule for Correlation {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        match &event.wire {
            Wire::Frame(frame) if event.deliberate || frame.json().is_err() => {
                self.sent[event.sender].note_malformed(frame);
            }
            Wire::GaveUp { id, after } => {
                if let Some(request) = cx.conversation.side(event.sender).pending.get(&id.into()) {
                    self.report_unanswered(cx, request, &format!("within {after:?}"));
                }
            }
            Wire::Closed(closing) if event.sender == Role::Server => match cx.exchange() {
                Some(exchange) => self.server_closed_exchange(cx, exchange, closing),
                None => self.server_closed_connection(cx, closing),
            },
            // A client that closes an exchange before its response has cancelled the request.
            Wire::Closed(_) if cx.exchange().is_some_and(|exchange| !exchange.unanswered.is_empty()) => {
                self.sent[Role::Client].cancellation = Recency::JustSent;
            }
            _ => {}
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        let sent = &mut self.sent[cx.sender()];
        sent.notification = Recency::JustSent;
        if notification.method() == "notifications/cancelled" {
            sent.cancellation = Recency::JustSent;
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, _: Message<'_>) {
        cx.pass(ids::JSONRPC_REQUEST_ANSWERED);
        cx.pass(ids::JSONRPC_RESPONSE_ID_MATCHES);
        cx.pass(ids::JSONRPC_ANSWERED_ONCE);

        // A proper response shows that its sender coped with whatever came just before.
        let sent = &mut self.sent[request.event.sender];
        sent.unanswered_cause = None;
        for (recency, requirement) in [
            (&mut sent.notification, ids::JSONRPC_NO_REPLY_TO_NOTIFICATION),
            (&mut sent.cancellation, ids::CANCELLATION_SURVIVED),
            (&mut sent.malformed, ids::JSONRPC_SURVIVES_MALFORMED_INPUT),
        ] {
            if recency.is_recent() {
                cx.pass(requirement);
                *recency = recency.after_response();
            }
        }
    }

    fn stray_response(&mut self, cx: &mut Context<'_>, response: Message<'_>) {
        // A modern client must send no responses at all, which `client/modern.rs` reports.
        if cx.sender() == Role::Client && cx.revision.is_modern() {
            return;
        }
        if cx.sender() == Role::Server
            && cx.conversation.transport == Transport::Http
            && let Some(exchange) = cx.exchange()
        {
            if exchange.request.method == http::Method::POST {
                return check_stray_on_post(cx, exchange, response);
            }
            // The body of a refused GET or DELETE answers no message, and a resumed stream may repeat a response.
            if exchange.was_refused() || exchange.has_last_event_id() {
                return;
            }
        }
        let received = &self.sent[cx.sender().peer()];
        if !received.explains_error(response) {
            report_stray(cx, received, response);
        }
    }
}

impl SentInput {
    fn note_malformed(&mut self, frame: &Frame) {
        self.malformed = Recency::JustSent;
        self.ever_malformed = true;
        let responses = frame.messages().filter(|message| message.kind() == Kind::Response);
        let room = MAX_UNSOLICITED_IDS.saturating_sub(self.unsolicited_ids.len());
        self.unsolicited_ids.extend(responses.filter_map(Message::id).map(Id::from).take(room));
    }

    /// Whether a response that matches no request may be the error for this side's malformed input.
    fn explains_error(&self, response: Message<'_>) -> bool {
        if response.error().is_none() {
            return false;
        }
        let says_malformed = matches!(response.error_code(), Some(code::PARSE_ERROR | code::INVALID_REQUEST));
        if id_of(response).is_some() {
            // The malformed input may have held an id that we could not read.
            self.malformed.is_recent() && says_malformed
        } else {
            self.malformed.is_recent() || (self.ever_malformed && says_malformed)
        }
    }
}

impl Correlation {
    fn server_closed_connection(&mut self, cx: &mut Context<'_>, closing: &Closing) {
        let client = cx.conversation.side(Role::Client);
        // A client that has closed its own end no longer waits.
        if client.closed {
            return;
        }
        let when = describe_closing(closing);
        let is_whole_connection = cx.event.exchange.is_none();
        let waiting = client.pending.values().filter(|request| needs_response(cx, request));
        if is_whole_connection && let Some(oldest) = waiting.min_by_key(|request| request.event.at) {
            self.report_unanswered(cx, oldest, &when);
        } else if self.sent[Role::Client].malformed == Recency::JustSent {
            cx.fail(ids::JSONRPC_SURVIVES_MALFORMED_INPUT, || {
                format!("after the malformed input, no valid request could be made {when}")
            });
        }
    }

    fn server_closed_exchange(&mut self, cx: &mut Context<'_>, exchange: &HttpExchange, closing: &Closing) {
        if cx.conversation.transport != Transport::Http {
            return;
        }
        let never_connected = matches!(closing, Closing::Broken(why) if why.cause == Cause::CannotConnect);
        let circumstance = match exchange.status() {
            // The rules in `http/` judge a success with no response in it, and a 405.
            Some(..400 | 405) => return,
            // The session has ended.
            Some(404) if exchange.has_session_id() => return,
            Some(status) if is_unrelated_to_request(status) => return,
            Some(status) => format!("but HTTP {status}"),
            // A server that cannot be reached is blamed only if our malformed input may have brought it down.
            None if never_connected && !self.sent[Role::Client].malformed.is_recent() => return,
            None => describe_closing(closing),
        };
        for request in &exchange.unanswered {
            self.report_unanswered(cx, request, &circumstance);
        }
    }

    /// `circumstance` ends the message, as in "within 5s".
    fn report_unanswered(&mut self, cx: &mut Context<'_>, request: &Request, circumstance: &str) {
        if !needs_response(cx, request) {
            return;
        }
        let sent = &mut self.sent[request.event.sender];
        let likeliest_cause = if sent.malformed.is_recent() {
            ids::JSONRPC_SURVIVES_MALFORMED_INPUT
        } else if sent.cancellation == Recency::JustSent {
            ids::CANCELLATION_SURVIVED
        } else if request.method() == "ping" && !cx.revision.is_modern() {
            ids::PING_ANSWERED
        } else {
            ids::JSONRPC_REQUEST_ANSWERED
        };
        let requirement = *sent.unanswered_cause.get_or_insert(likeliest_cause);
        let message = || format!("{} got no response {circumstance}", request.method());
        cx.against(request.event.sender.peer(), Some(request)).fail(requirement, message);
    }
}

fn describe_closing(closing: &Closing) -> String {
    match closing {
        Closing::Clean => "before the server closed the connection".to_owned(),
        Closing::Broken(why) => format!("before {why}"),
    }
}

/// Whether it is a fault that `request` has had no response by the current event.
fn needs_response(cx: &Context<'_>, request: &Request) -> bool {
    // A subscription may last until the connection closes.
    let has_timed_out = matches!(cx.event.wire, Wire::GaveUp { .. });
    if request.event.deliberate || (request.method() == "subscriptions/listen" && !has_timed_out) {
        return false;
    }
    let requester = cx.conversation.side(request.event.sender);
    !requester.cancelled.contains(&request.id) && !requester.excused.contains(&request.id)
}

/// The id of a response, unless it is missing or `null`.
fn id_of(response: Message<'_>) -> Option<&Value> {
    response.id().filter(|id| !id.is_null())
}

/// Reports a response that matches no request. `received` is what the response's sender was sent.
fn report_stray(cx: &mut Context<'_>, received: &SentInput, response: Message<'_>) {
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
            return report_second_response(cx, id);
        }
    }
    // A reply to a notification has no id to copy. Some languages then write 0.
    if received.notification.is_recent() && id.is_none_or(|id| *id == 0) {
        return report_reply_to_notification(cx, response);
    }
    let is_error = response.error().is_some();
    let may_answer_unseen_input = cx.conversation.partial && (id.is_some() || is_error);
    if !may_answer_unseen_input {
        // The specification does not say how to refuse a response that nobody asked for.
        let refuses_unsolicited = is_error && id.is_some_and(|id| received.unsolicited_ids.contains(&id.into()));
        cx.fail_at_most(at_most_warning_if(refuses_unsolicited), ids::JSONRPC_RESPONSE_ID_MATCHES, || {
            no_request_for(response)
        });
    }
}

/// Judges a response that matches no request, in the reply to a POST. The POST shows what it was meant to answer.
fn check_stray_on_post(cx: &mut Context<'_>, exchange: &HttpExchange, response: Message<'_>) {
    let was_refused = exchange.was_refused();
    match (exchange.request_body, exchange.unanswered.first()) {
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
                report_second_response(cx, id)
            }
            _ => cx.fail(ids::JSONRPC_RESPONSE_ID_MATCHES, || no_request_for(response)),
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
    let is_well_formed = request.message().0["jsonrpc"] == "2.0"
        && matches!(request.id, Id::Integer(_) | Id::Text(_))
        && request.params().is_object();
    cx.revision.is_modern() && error_is_about_body && is_well_formed
}

fn no_request_for(response: Message<'_>) -> String {
    format!("no request is waiting for the id {}", brief(response.id()))
}

fn report_wrong_id(cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
    let message = || format!("id: expected {}, found {}", brief(request.message().id()), brief(response.id()));
    cx.against(cx.sender(), Some(request)).fail(ids::JSONRPC_RESPONSE_ID_MATCHES, message);
}

fn report_second_response(cx: &mut Context<'_>, id: &Value) {
    cx.fail(ids::JSONRPC_ANSWERED_ONCE, || format!("the request with the id {} was answered again", brief(Some(id))));
}

fn report_reply_to_notification(cx: &mut Context<'_>, response: Message<'_>) {
    cx.fail(ids::JSONRPC_NO_REPLY_TO_NOTIFICATION, || {
        format!("a notification was answered, with the id {}", brief(response.id()))
    });
}
