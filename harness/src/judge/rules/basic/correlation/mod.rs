//! Checks that each request gets exactly one response with the request's id, and that nothing else gets a response.
//!
//! A missing or unexpected response is reported under its likeliest cause. If a server stops answering just after
//! malformed input, the finding is that it did not survive that input. So this rule remembers what each side sent
//! lately.

mod sent;
mod strays;

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::{Cause, Closing, is_unrelated_to_request};
use mcp_proctor_scenarios::{Event, Message, Role, Transport, Wire};
use sent::{SentInput, Suspect};
use strays::Strays;

use crate::judge::rules::support::{PerRole, at_most_warning_if};
use crate::judge::{Context, HttpExchange, Request, Rule, Spot};

#[derive(Default)]
pub struct Correlation {
    sent: PerRole<SentInput>,
    /// Indexed by the side that sent them.
    strays: PerRole<Strays>,
}

impl Rule for Correlation {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        match &event.wire {
            Wire::Frame(frame) if event.deliberate || frame.json().is_err() => {
                self.sent[event.sender].note_malformed(event, frame);
            }
            Wire::GaveUp { id, after } => {
                self.strays[event.sender.peer()].requester_stopped_waiting(cx, Some(id));
                if let Some(request) = cx.conversation.side(event.sender).pending.get(&id.into()) {
                    self.report_unanswered(cx, request, &format!("within {after:?}"));
                }
            }
            Wire::Closed(closing) if event.sender == Role::Server => match cx.exchange() {
                Some(exchange) => self.server_closed_exchange(cx, exchange, closing),
                None => self.server_closed_connection(cx, closing),
            },
            // A client that closes an exchange before its response has cancelled the request.
            Wire::Closed(_) => {
                if let Some(request) = cx.exchange().and_then(|exchange| exchange.unanswered.first())
                    && cx.conversation.side(Role::Client).awaits(&request.id)
                {
                    self.sent[Role::Client].note_suspect(Suspect::HangUp(request.clone()));
                }
            }
            _ => {}
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        let sender = cx.sender();
        self.sent[sender].note_notification(cx.event);
        if notification.method() == "notifications/cancelled" {
            self.sent[sender].note_suspect(Suspect::Cancellation(cx.event.clone()));
            self.strays[sender.peer()].requester_stopped_waiting(cx, Some(&notification.params()["requestId"]));
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, _: Message<'_>) {
        cx.pass(ids::JSONRPC_REQUEST_ANSWERED);
        cx.pass(ids::JSONRPC_RESPONSE_ID_MATCHES);
        cx.pass(ids::JSONRPC_ANSWERED_ONCE);
        self.strays[cx.sender()].request_was_answered(cx, request);

        // A proper response shows that its sender coped with whatever came just before.
        let sent = &mut self.sent[request.event.sender];
        if sent.recent_notification().is_some() {
            cx.pass(ids::JSONRPC_NO_REPLY_TO_NOTIFICATION);
        }
        if sent.recent_malformed().is_some() {
            cx.pass(ids::JSONRPC_SURVIVES_MALFORMED_INPUT);
        }
        // For a server, `patterns/cancellation.rs` gives the pass.
        if cx.sender() == Role::Client && sent.has_just_cancelled() {
            cx.pass(ids::CANCELLATION_SURVIVED);
        }
        sent.note_response(request);
    }

    fn response_to_invalid(&mut self, cx: &mut Context<'_>, request: &Request, _: Message<'_>) {
        self.strays[cx.sender()].request_was_answered(cx, request);
    }

    fn stray_response(&mut self, cx: &mut Context<'_>, response: Message<'_>) {
        self.strays[cx.sender()].check(cx, &self.sent[cx.sender().peer()], response);
    }

    fn end(&mut self, cx: &mut Context<'_>) {
        for role in [Role::Client, Role::Server] {
            self.strays[role].requester_stopped_waiting(cx, None);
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
        } else if let Some(suspect) = self.sent[Role::Client].malformed_with_no_response_since() {
            report_suspect(cx, suspect, &format!("no valid request could be made {when}"));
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
            Some(status) if self.sent[Role::Client].recent_malformed().is_some() => format!("but HTTP {status}"),
            Some(status) => return report_bare_status(cx, exchange, status),
            // A server that cannot be reached is blamed only if our malformed input may have brought it down.
            None if never_connected && self.sent[Role::Client].recent_malformed().is_none() => return,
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
        let seen = format!("{} got no response {circumstance}", request.method());
        let mut cx = cx.against(request.event.sender.peer(), Some(request));
        if let Some(suspect) = sent.suspect_for(request, matches!(cx.event.wire, Wire::GaveUp { .. })) {
            return report_suspect(&mut cx, &suspect, &seen);
        }
        let was_answered_before = sent.was_answered_before(request);
        let lacks_ping = request.method() == "ping" && !cx.revision.is_modern() && !was_answered_before;
        let requirement = if lacks_ping { ids::PING_ANSWERED } else { ids::JSONRPC_REQUEST_ANSWERED };
        let requirement = sent.first_unanswered_as(requirement);
        let mut cx = cx.at(Spot::Below(request.message().0, "/method"));
        if was_answered_before {
            let help = "the same request was answered earlier, so look for a crash, a hang or a lost message";
            cx.helping(help).fail(requirement, || seen);
        } else {
            cx.fail(requirement, || seen);
        }
    }
}

/// Files what was `seen` under the input that came before it, and marks that input.
fn report_suspect(cx: &mut Context<'_>, suspect: &Suspect, seen: &str) {
    match suspect {
        Suspect::Malformed(event) => {
            let message = || format!("after this input, {seen}");
            cx.after(event).at(whole(event)).fail(ids::JSONRPC_SURVIVES_MALFORMED_INPUT, message);
        }
        Suspect::Cancellation(event) => {
            let spot = match &event.wire {
                Wire::Frame(frame) if let Ok(message) = frame.json() => Spot::Below(message, "/method"),
                _ => Spot::Whole,
            };
            // Ignoring a malformed cancellation is only a SHOULD.
            let ceiling = at_most_warning_if(event.deliberate);
            let message = || format!("after this cancellation, {seen}");
            cx.after(event).at(spot).fail_at_most(ceiling, ids::CANCELLATION_SURVIVED, message);
        }
        Suspect::HangUp(request) => {
            let message = || format!("after this request was cancelled by closing its connection, {seen}");
            let spot = Spot::Below(request.message().0, "/method");
            cx.after(&request.event).at(spot).fail(ids::CANCELLATION_SURVIVED, message);
        }
        Suspect::Variation(event, variation) => {
            let Wire::Frame(frame) = &event.wire else { return };
            let message = || format!("after this request with {}, {seen}", variation.with);
            let mut cx = cx.after(event);
            cx.at(Spot::of_variation(variation, frame)).helping(&variation.help).fail(variation.requirement, message);
        }
    }
}

/// All the bytes of an earlier event's frame.
fn whole(event: &Event) -> Spot<'_> {
    match &event.wire {
        Wire::Frame(frame) => Spot::In(frame, 0..frame.bytes().len()),
        _ => Spot::Whole,
    }
}

fn report_bare_status(cx: &mut Context<'_>, exchange: &HttpExchange, status: u16) {
    let Some(request) = exchange.unanswered.iter().find(|request| needs_response(cx, request)) else { return };
    let help = "answer with a JSON-RPC error that has the request's id, such as -32601 for an unknown method";
    let message = || format!("{} got HTTP {status} with no JSON-RPC response in it", request.method());
    cx.against(Role::Server, Some(request)).at(Spot::Status).helping(help).fail(ids::JSONRPC_REQUEST_ANSWERED, message);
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
