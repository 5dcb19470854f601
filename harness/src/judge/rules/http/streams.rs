//! What a stream of Streamable HTTP carries, and how it begins and ends.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use http::Method;
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::wire::{Closing, Framing, Id, Kind, headers, is_circumstantial, meta};
use mcp_proctor_scenarios::{Event, Frame, Message, Role, Transport, Wire};

use super::{first_owed, is_owed, listens, resumes, succeeded};
use crate::judge::{Carried, Context, HttpExchange, Request, Rule};

const MAX_STREAMS: usize = 10_000;
/// How long a stream may stay open after its response.
const TIME_TO_END: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct Streams {
    /// The streams that answer requests, by exchange.
    open: HashMap<u64, Stream>,
    /// The requests whose streams were dropped, by the event id from which they can be resumed.
    dropped: HashMap<String, Arc<Request>>,
    /// The client has asked to end the session, which may end its streams.
    is_ending: bool,
}

#[derive(Default)]
struct Stream {
    has_begun: bool,
    last_id: Option<String>,
    has_retry: bool,
    answered_at: Option<Duration>,
}

impl Rule for Streams {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        let Some(number) = event.exchange.filter(|_| cx.conversation.transport == Transport::Http) else { return };
        match (&event.wire, cx.exchange()) {
            (Wire::HttpRequest(head), _) => self.is_ending |= head.method == Method::DELETE,
            (Wire::HttpResponse(head), Some(exchange)) if resumes(exchange) => self.resumed(cx, exchange, head.status),
            (Wire::HttpResponse(_), Some(exchange)) if exchange.carried == Carried::Requests => {
                let opens = succeeded(exchange) && exchange.is_stream() && !exchange.deliberate;
                self.open.extend((opens && self.open.len() < MAX_STREAMS).then(|| (number, Stream::default())));
            }
            (Wire::Frame(frame), _) if let Some(stream) = self.open.get_mut(&number) => stream.frame(cx, frame),
            (Wire::Closed(closing), Some(exchange)) if let Some(stream) = self.open.remove(&number) => {
                self.closed(cx, exchange, stream, closing);
            }
            (Wire::Limit(_), _) => drop(self.open.remove(&number)),
            _ => {}
        }
    }

    fn message(&mut self, cx: &mut Context<'_>, message: Message<'_>) {
        if cx.sender() != Role::Server || cx.conversation.transport != Transport::Http {
            return;
        }
        let Some(exchange) = cx.exchange().filter(|exchange| succeeded(exchange)) else { return };
        if listens(exchange) {
            return on_get_stream(cx, message);
        }
        let Some(stream) = cx.event.exchange.and_then(|number| self.open.get_mut(&number)) else { return };
        match message.kind() {
            Kind::Response if exchange.unanswered.is_empty() => {
                stream.answered_at = Some(cx.event.at);
                cx.pass(ids::HTTP_STREAM_CARRIES_RESPONSE);
            }
            Kind::Notification => on_request_stream(cx, exchange, message),
            _ => {}
        }
    }
}

impl Stream {
    fn frame(&mut self, cx: &mut Context<'_>, frame: &Frame) {
        let Framing::Sse(fields) = frame.framing() else { return };
        self.has_retry |= fields.retry.is_some();
        self.last_id = fields.id.clone().or(self.last_id.take()).filter(|id| !id.is_empty());
        // A `retry` field on its own is no event.
        if (fields.id.is_some() || !frame.is_blank()) && !std::mem::replace(&mut self.has_begun, true) {
            cx.check(ids::HTTP_STREAM_PRIMED, fields.id.is_some() && frame.is_blank(), || {
                format!("the first event has {}", if fields.id.is_some() { "data" } else { "no id" })
            });
        }
    }
}

impl Streams {
    fn closed(&mut self, cx: &mut Context<'_>, exchange: &HttpExchange, stream: Stream, closing: &Closing) {
        match (cx.sender(), stream.answered_at) {
            (Role::Server, Some(_)) => cx.pass(ids::HTTP_STREAM_ENDS_AFTER_RESPONSE),
            (Role::Client, Some(at)) if cx.event.at.saturating_sub(at) >= TIME_TO_END => {
                let message = || "the stream stayed open until the client closed it".into();
                cx.against(Role::Server, None).fail(ids::HTTP_STREAM_ENDS_AFTER_RESPONSE, message);
            }
            (Role::Server, None) if let Some(request) = first_owed(cx, exchange).filter(|_| !self.is_ending) => {
                self.ended_early(cx, request, stream, closing);
            }
            _ => {}
        }
    }

    fn ended_early(&mut self, cx: &mut Context<'_>, request: &Arc<Request>, stream: Stream, closing: &Closing) {
        let message = || format!("{} got no response before its stream ended", request.method());
        match stream.last_id.filter(|_| !cx.revision.is_modern()) {
            Some(id) => {
                if cx.revision.has_priming_events() {
                    cx.check(ids::HTTP_RETRY_BEFORE_DISCONNECT, stream.has_retry, message);
                } else {
                    cx.fail(ids::HTTP_STREAM_CARRIES_RESPONSE, message);
                }
                self.dropped.extend((self.dropped.len() < MAX_STREAMS).then(|| (id, request.clone())));
            }
            // With no way to resume, the response can never come.
            None if *closing == Closing::Clean => cx.fail(ids::JSONRPC_REQUEST_ANSWERED, message),
            None if cx.revision.is_modern() => {
                cx.fail_at_most(Severity::Warning, ids::JSONRPC_REQUEST_ANSWERED, message)
            }
            None => cx.fail(ids::HTTP_STREAM_CARRIES_RESPONSE, message),
        }
    }

    fn resumed(&mut self, cx: &mut Context<'_>, exchange: &HttpExchange, status: u16) {
        let from = headers::text(&exchange.request.headers, headers::LAST_EVENT_ID).unwrap_or_default();
        let Some(request) = self.dropped.remove(from).filter(|request| is_owed(cx, request)) else { return };
        if status >= 400 && status != 404 && !is_circumstantial(status) {
            cx.against(Role::Server, Some(&request)).fail(ids::JSONRPC_REQUEST_ANSWERED, || {
                format!("{} got no response: its stream ended, and resuming it got HTTP {status}", request.method())
            });
        }
    }
}

fn on_get_stream(cx: &mut Context<'_>, message: Message<'_>) {
    let is_response = message.kind() == Kind::Response;
    cx.check(ids::HTTP_NO_RESPONSE_ON_GET_STREAM, !is_response, || "this GET resumes no stream".into());
    if !is_response {
        let running = cx.conversation.side(Role::Client).pending.values();
        let concerned = running.into_iter().find(|request| is_progress_of(message, request));
        cx.check(ids::HTTP_GET_STREAM_UNRELATED, concerned.is_none(), || {
            format!("this is the progress of a running {}", concerned.map_or("", |request| request.method()))
        });
    }
}

fn on_request_stream(cx: &mut Context<'_>, exchange: &HttpExchange, notification: Message<'_>) {
    const RELATED: RequirementId = ids::HTTP_STREAM_MESSAGES_RELATED;
    let (method, Some(own)) = (notification.method(), exchange.requests.first()) else { return };
    if exchange.requests.iter().any(|request| is_progress_of(notification, request)) {
        return cx.pass(RELATED);
    }
    let is_of_another = method == "notifications/progress"
        && cx.conversation.side(Role::Client).pending.values().any(|other| is_progress_of(notification, other));
    // Reading changes nothing, so a notice of change cannot come of it. The modern era leaves these to subscriptions.
    let is_change = method.ends_with("/list_changed") || method == "notifications/resources/updated";
    let only_reads = own.method().ends_with("/list") || own.method() == "ping";
    if is_of_another || (is_change && only_reads && !cx.revision.is_modern() && exchange.requests.len() == 1) {
        cx.fail(RELATED, || format!("this {method} does not concern the {} whose stream it is on", own.method()));
    }
}

fn is_progress_of(message: Message<'_>, request: &Request) -> bool {
    message.method() == "notifications/progress"
        && request
            .message()
            .meta(meta::PROGRESS_TOKEN)
            .is_some_and(|token| Id::from(token) == Id::from(&message.params()[meta::PROGRESS_TOKEN]))
}
