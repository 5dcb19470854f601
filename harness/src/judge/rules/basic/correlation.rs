//! Each request gets one response, with its own id, and nothing else gets any.

use std::sync::Arc;

use foldhash::HashSet;
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::{self, brief};
use mcp_proctor_scenarios::wire::{Cause, Closing, Id, Kind, code, headers, is_circumstantial};
use mcp_proctor_scenarios::{Event, Message, Role, Transport, Wire};

use crate::judge::{Carried, Context, HttpExchange, Request, Rule};

/// How many of a side's ids are remembered, to see one used again.
const IDS_KEPT: usize = 100_000;
/// An input explains what its receiver does until this many later requests have been answered.
const FRESH_FOR: u8 = 2;

#[derive(Default)]
pub struct Correlation {
    sides: [Sent; 2],
}

/// What one side has sent, which can explain what the other does next.
#[derive(Default)]
struct Sent {
    ids: HashSet<Id>,
    /// Each counts down as the side's well-formed requests are answered.
    notification: u8,
    cancellation: u8,
    malformed: u8,
    ever_malformed: bool,
    /// The ids of the responses that it sent on purpose with no request.
    uncalled_for: HashSet<Id>,
    /// What was broken when a request was left unanswered, until another is answered. Silence has one cause.
    silence: Option<RequirementId>,
}

impl Rule for Correlation {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        match &event.wire {
            Wire::Frame(frame) if event.deliberate || frame.json().is_err() => {
                let sent = &mut self.sides[event.sender as usize];
                (sent.malformed, sent.ever_malformed) = (FRESH_FOR, true);
                let responses = frame.messages().filter(|message| message.kind() == Kind::Response);
                let room = IDS_KEPT.saturating_sub(sent.uncalled_for.len());
                sent.uncalled_for.extend(responses.filter_map(Message::id).map(Id::from).take(room));
            }
            Wire::GaveUp { id, after } => {
                let request = cx.conversation.side(event.sender).pending.get(&id.into());
                request.into_iter().for_each(|request| self.unanswered(cx, request, &format!("within {after:?}")));
            }
            Wire::Closed(closing) if event.sender == Role::Server => self.closed(cx, closing),
            Wire::Closed(_) if cx.exchange().is_some_and(|exchange| !exchange.unanswered.is_empty()) => {
                self.sides[Role::Client as usize].cancellation = FRESH_FOR;
            }
            _ => {}
        }
    }

    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if !cx.is_judged() || cx.conversation.unsettled {
            return;
        }
        let (side, ids) = (cx.conversation.side(cx.sender()), &mut self.sides[cx.sender() as usize].ids);
        if ids.len() >= IDS_KEPT || request.method() == "initialize" {
            ids.clear();
        }
        let used = match cx.revision.is_modern() {
            true => side.awaits(&request.id),
            false => !ids.insert(request.id.clone()),
        };
        cx.check(ids::JSONRPC_REQUEST_ID_UNIQUE, !used, || {
            format!("the id {} was used before", brief(request.message().id()))
        });
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        let sent = &mut self.sides[cx.sender() as usize];
        sent.notification = FRESH_FOR;
        if notification.method() == "notifications/cancelled" {
            sent.cancellation = FRESH_FOR;
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, _: Message<'_>) {
        for id in [ids::JSONRPC_REQUEST_ANSWERED, ids::JSONRPC_RESPONSE_ID_MATCHES, ids::JSONRPC_ANSWERED_ONCE] {
            cx.pass(id);
        }
        let sent = &mut self.sides[request.event.sender as usize];
        sent.silence = None;
        for (fresh, survived) in [
            (&mut sent.notification, ids::JSONRPC_NO_REPLY_TO_NOTIFICATION),
            (&mut sent.cancellation, ids::CANCELLATION_SURVIVED),
            (&mut sent.malformed, ids::JSONRPC_SURVIVES_MALFORMED_INPUT),
        ] {
            if *fresh > 0 {
                *fresh -= 1;
                cx.pass(survived);
            }
        }
    }

    fn stray_response(&mut self, cx: &mut Context<'_>, response: Message<'_>) {
        // A modern client may send no response at all, which is another rule's finding.
        if cx.sender() == Role::Client && cx.revision.is_modern() {
            return;
        }
        let asker = cx.conversation.side(cx.sender().peer());
        let sent = &self.sides[cx.sender().peer() as usize];
        let id = response.id().filter(|id| !id.is_null());
        let own_exchange =
            cx.exchange().filter(|_| cx.sender() == Role::Server && cx.conversation.transport == Transport::Http);
        let found = || brief(response.id());

        if let Some(exchange) = own_exchange.filter(|exchange| exchange.request.method == http::Method::POST) {
            return stray_on_exchange(cx, exchange, response);
        }
        // The body of a refused GET or DELETE answers no message.
        if own_exchange.and_then(HttpExchange::status).is_some_and(|status| status >= 400) {
            return;
        }
        let unreadable = matches!(response.error_code(), Some(code::PARSE_ERROR | code::INVALID_REQUEST));
        if response.error().is_some() && (sent.malformed > 0 || (sent.ever_malformed && unreadable)) && id.is_none() {
            return;
        }
        // A resumed stream may replay a response, and malformed input may hold an id that we could not read.
        let resumed =
            own_exchange.is_some_and(|exchange| exchange.request.headers.contains_key(headers::LAST_EVENT_ID));
        if resumed || (sent.malformed > 0 && response.error().is_some() && unreadable) {
            return;
        }
        let alike = |request: &&Arc<Request>| {
            request.message().id().zip(id).is_some_and(|(a, b)| json::text(a) == json::text(b))
        };
        match (id, asker.pending.values().find(alike)) {
            (_, Some(request)) => wrong_id(cx, request, response),
            (Some(id), _) if asker.answered.contains(&id.into()) => {
                cx.fail(ids::JSONRPC_ANSWERED_ONCE, || {
                    format!("the request with the id {} was answered again", found())
                });
            }
            _ if sent.notification > 0 && id.is_none_or(|id| *id == 0) => replied_to_notification(cx, response),
            _ if cx.conversation.partial && (id.is_some() || response.error().is_some()) => {}
            _ => {
                // Nothing says how input that is no request is refused, and this id was in that input.
                let is_refusal =
                    response.error().is_some() && id.is_some_and(|id| sent.uncalled_for.contains(&id.into()));
                let ceiling = if is_refusal { Severity::Warning } else { Severity::Error };
                cx.fail_at_most(ceiling, ids::JSONRPC_RESPONSE_ID_MATCHES, || {
                    format!("no request is waiting for the id {}", found())
                });
            }
        }
    }
}

impl Correlation {
    fn closed(&mut self, cx: &mut Context<'_>, closing: &Closing) {
        let client = cx.conversation.side(Role::Client);
        let why = match closing {
            Closing::Clean => "before the server closed the connection".to_owned(),
            Closing::Broken(why) => format!("before {why}"),
        };
        let Some(exchange) = cx.exchange() else {
            // A client that has closed its side no longer waits.
            let waiting = client.pending.values().filter(|_| cx.event.exchange.is_none() && !client.closed);
            let first = waiting.filter(|request| is_owed(cx, request)).min_by_key(|request| request.event.at);
            return match first {
                Some(request) => self.unanswered(cx, request, &why),
                None if self.sides[Role::Client as usize].malformed == FRESH_FOR && !client.closed => {
                    cx.fail(ids::JSONRPC_SURVIVES_MALFORMED_INPUT, || format!("no good request could be made {why}"));
                }
                None => {}
            };
        };
        let never_connected = matches!(closing, Closing::Broken(why) if why.cause == Cause::CannotConnect);
        // What a stream owes is the HTTP rules' affair, as are a 405 and a success with the wrong status or type.
        let why = match exchange.status() {
            _ if cx.conversation.transport != Transport::Http => return,
            Some(status) if is_circumstance(status, exchange) || status < 400 || status == 405 => return,
            Some(status) => format!("but HTTP {status}"),
            None if never_connected && self.sides[Role::Client as usize].malformed == 0 => return,
            None => why,
        };
        exchange.unanswered.iter().for_each(|request| self.unanswered(cx, request, &why));
    }

    fn unanswered(&mut self, cx: &mut Context<'_>, request: &Request, why: &str) {
        if !is_owed(cx, request) {
            return;
        }
        let sent = &mut self.sides[request.event.sender as usize];
        let requirement = *sent.silence.get_or_insert(match request.method() {
            _ if sent.malformed > 0 => ids::JSONRPC_SURVIVES_MALFORMED_INPUT,
            _ if sent.cancellation == FRESH_FOR => ids::CANCELLATION_SURVIVED,
            "ping" if !cx.revision.is_modern() => ids::PING_ANSWERED,
            _ => ids::JSONRPC_REQUEST_ANSWERED,
        });
        let message = || format!("{} got no response {why}", request.method());
        cx.against(request.event.sender.peer(), Some(request)).fail(requirement, message);
    }
}

fn is_owed(cx: &Context<'_>, request: &Request) -> bool {
    let asker = cx.conversation.side(request.event.sender);
    let open_ended = request.method() == "subscriptions/listen" && !matches!(cx.event.wire, Wire::GaveUp { .. });
    !(request.event.deliberate
        || open_ended
        || asker.cancelled.contains(&request.id)
        || asker.excused.contains(&request.id))
}

/// Whether a status speaks of credentials, load, a gateway or an ended session, and not of the request.
fn is_circumstance(status: u16, exchange: &HttpExchange) -> bool {
    is_circumstantial(status) || (status == 404 && exchange.request.headers.contains_key(headers::SESSION_ID))
}

fn stray_on_exchange(cx: &mut Context<'_>, exchange: &HttpExchange, response: Message<'_>) {
    let refused = exchange.status().is_some_and(|status| status >= 400);
    match (exchange.carried, exchange.unanswered.first()) {
        (Carried::Requests, Some(request)) => {
            // These codes show that the body was read. Other refusals are made before that, and need no id.
            let has_mirrors = [headers::PROTOCOL_VERSION, headers::METHOD]
                .iter()
                .all(|name| exchange.request.headers.contains_key(name));
            let was_read = match response.error_code() {
                Some(code::METHOD_NOT_FOUND | code::INVALID_PARAMS | code::MISSING_CAPABILITY) => {
                    cx.revision.is_modern()
                }
                Some(code::HEADER_MISMATCH | code::UNSUPPORTED_VERSION) => cx.revision.is_modern() && has_mirrors,
                _ => false,
            };
            let readable =
                request.message().0["jsonrpc"] == "2.0" && matches!(request.id, Id::Integer(_) | Id::Text(_));
            let has_no_id = response.id().is_none_or(|id| id.is_null()) && response.error().is_some();
            let excusable = refused || (exchange.deliberate && has_no_id);
            if !excusable || (was_read && readable && request.params().is_object()) {
                wrong_id(cx, request, response);
            }
        }
        (Carried::Requests, None) if !refused => match response.id() {
            Some(id) if exchange.requests.iter().any(|request| request.id == id.into()) => {
                cx.fail(ids::JSONRPC_ANSWERED_ONCE, || format!("the request with the id {id} was answered again"));
            }
            id => {
                cx.fail(ids::JSONRPC_RESPONSE_ID_MATCHES, || format!("no request is waiting for the id {}", brief(id)))
            }
        },
        (Carried::NoRequest, _) if !refused && !exchange.deliberate => replied_to_notification(cx, response),
        _ => {}
    }
}

fn wrong_id(cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
    let message = || format!("id: expected {}, found {}", brief(request.message().id()), brief(response.id()));
    cx.against(cx.sender(), Some(request)).fail(ids::JSONRPC_RESPONSE_ID_MATCHES, message);
}

fn replied_to_notification(cx: &mut Context<'_>, response: Message<'_>) {
    cx.fail(ids::JSONRPC_NO_REPLY_TO_NOTIFICATION, || {
        format!("a notification was answered, with the id {}", brief(response.id()))
    });
}
