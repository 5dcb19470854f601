//! Checks how the event stream that answers a POST begins and ends: it starts with an event id to resume from, it
//! carries the response or can be resumed, and it closes after the response.
//!
//! This rule also hands each message on a stream to `stream_contents.rs`, which checks that it belongs there.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use http::Method;
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::{Closing, Framing, Kind, headers, is_unrelated_to_request};
use mcp_proctor_scenarios::{Event, Frame, Message, Role, Transport, Wire};

use super::get_streams::GetStreams;
use super::{first_needing_response, needs_response, stream_contents};
use crate::judge::{Context, HttpExchange, Request, RequestBody, Rule, Spot};

const MAX_STREAMS: usize = 10_000;
/// How long a stream may stay open after its response.
const TIME_TO_CLOSE: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct Streams {
    /// The open streams that answer requests, by exchange.
    open: HashMap<u64, Stream>,
    /// The requests whose streams ended before the response, by the event id from which the client can resume.
    resumable: HashMap<String, Arc<Request>>,
    /// The client has sent DELETE, after which the server may end its streams.
    session_is_ending: bool,
    get_streams: GetStreams,
}

#[derive(Default)]
struct Stream {
    has_had_event: bool,
    /// The id from which the client would resume.
    last_event_id: Option<String>,
    /// The server has said, in a `retry` field, how long to wait before resuming.
    has_retry: bool,
    /// When the last of its requests was answered.
    answered_at: Option<Duration>,
}

impl Rule for Streams {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        if cx.conversation.transport != Transport::Http {
            return;
        }
        let Some(number) = event.exchange else { return };
        self.get_streams.follow(cx);
        match (&event.wire, cx.exchange()) {
            (Wire::HttpRequest(head), _) if head.method == Method::DELETE => self.session_is_ending = true,
            (Wire::HttpResponse(head), Some(exchange)) if exchange.is_resuming_get() => {
                self.check_resumption(cx, exchange, head.status);
            }
            (Wire::HttpResponse(_), Some(exchange))
                if opens_request_stream(exchange) && self.open.len() < MAX_STREAMS =>
            {
                self.open.insert(number, Stream::default());
            }
            (Wire::Frame(frame), _) if let Some(stream) = self.open.get_mut(&number) => stream.check_event(cx, frame),
            (Wire::Closed(closing), Some(exchange)) if let Some(stream) = self.open.remove(&number) => {
                self.check_closing(cx, exchange, stream, closing);
            }
            (Wire::Limit(_), _) => {
                self.open.remove(&number);
            }
            _ => {}
        }
    }

    fn message(&mut self, cx: &mut Context<'_>, message: Message<'_>) {
        if cx.sender() != Role::Server || cx.conversation.transport != Transport::Http {
            return;
        }
        let Some(exchange) = cx.exchange().filter(|exchange| exchange.succeeded()) else { return };
        if exchange.is_listening_get() {
            return stream_contents::check_on_get_stream(cx, message);
        }
        if exchange.request.method == Method::POST && self.get_streams.count() > 0 {
            stream_contents::note_get_stream_avoided(cx, message);
        }
        let Some(stream) = cx.event.exchange.and_then(|number| self.open.get_mut(&number)) else { return };
        match message.kind() {
            Kind::Response if exchange.unanswered.is_empty() => {
                stream.answered_at = Some(cx.event.at);
                cx.pass(ids::HTTP_STREAM_CARRIES_RESPONSE);
            }
            Kind::Notification => stream_contents::check_on_request_stream(cx, exchange, message),
            _ => {}
        }
    }
}

fn opens_request_stream(exchange: &HttpExchange) -> bool {
    exchange.request_body == RequestBody::Requests
        && exchange.succeeded()
        && exchange.is_stream()
        && !exchange.deliberate
}

impl Stream {
    fn check_event(&mut self, cx: &mut Context<'_>, frame: &Frame) {
        let Framing::Sse(fields) = frame.framing() else { return };
        self.has_retry |= fields.retry.is_some();
        if let Some(id) = &fields.id {
            // An empty id takes back the one before.
            self.last_event_id = if id.is_empty() { None } else { Some(id.clone()) };
        }
        let has_id = fields.id.is_some();
        let has_data = !frame.is_blank();
        // A `retry` field on its own is not an event.
        if !self.has_had_event && (has_id || has_data) {
            self.has_had_event = true;
            cx.check(ids::HTTP_STREAM_PRIMED, has_id && !has_data, || {
                format!("the stream's first event {}", if has_id { "has an id, but is not empty" } else { "has no id" })
            });
        }
    }
}

impl Streams {
    fn check_closing(&mut self, cx: &mut Context<'_>, exchange: &HttpExchange, stream: Stream, closing: &Closing) {
        match (cx.sender(), stream.answered_at) {
            (Role::Server, Some(_)) => cx.pass(ids::HTTP_STREAM_ENDS_AFTER_RESPONSE),
            (Role::Client, Some(answered_at)) if cx.event.at.saturating_sub(answered_at) >= TIME_TO_CLOSE => {
                let Some(request) = exchange.requests.last() else { return };
                cx.against(Role::Server, None).at(Spot::Status).fail(ids::HTTP_STREAM_ENDS_AFTER_RESPONSE, || {
                    format!("{} was answered, but its stream stayed open until the client closed it", request.method())
                });
            }
            (Role::Server, None) if !self.session_is_ending => {
                if let Some(request) = first_needing_response(cx, exchange) {
                    self.check_end_before_response(cx, request, stream, closing);
                }
            }
            _ => {}
        }
    }

    fn check_end_before_response(
        &mut self,
        cx: &mut Context<'_>,
        request: &Arc<Request>,
        stream: Stream,
        closing: &Closing,
    ) {
        let message = || format!("{} got no response before its stream ended", request.method());
        let cx = &mut cx.at(request.message());
        // Only a legacy stream with an event id can be resumed.
        if let Some(id) = stream.last_event_id
            && !cx.revision.is_modern()
        {
            if cx.revision.has_priming_events() {
                cx.check(ids::HTTP_RETRY_BEFORE_DISCONNECT, stream.has_retry, || {
                    format!(
                        "the stream of {} was closed before its response, and had no `retry:` line",
                        request.method()
                    )
                });
            } else {
                cx.fail(ids::HTTP_STREAM_CARRIES_RESPONSE, message);
            }
            if self.resumable.len() < MAX_STREAMS {
                self.resumable.insert(id, request.clone());
            }
        } else if *closing == Closing::Clean {
            cx.fail(ids::JSONRPC_REQUEST_ANSWERED, message);
        } else if cx.revision.is_modern() {
            // The connection broke, which need not be the server's doing.
            cx.fail_at_most(Severity::Warning, ids::JSONRPC_REQUEST_ANSWERED, message);
        } else {
            cx.fail(ids::HTTP_STREAM_CARRIES_RESPONSE, message);
        }
    }

    /// A server that ended a stream before the response must let the client resume it.
    fn check_resumption(&mut self, cx: &mut Context<'_>, exchange: &HttpExchange, status: u16) {
        let last_event_id = headers::text(&exchange.request.headers, headers::LAST_EVENT_ID).unwrap_or_default();
        let Some(request) = self.resumable.remove(last_event_id) else { return };
        // A 404 says that the session has ended.
        let is_refused = exchange.was_refused() && status != 404 && !is_unrelated_to_request(status);
        if is_refused && needs_response(cx, &request) {
            cx.against(Role::Server, Some(&request)).at(Spot::Status).fail(ids::JSONRPC_REQUEST_ANSWERED, || {
                format!("{} got no response: its stream ended, and resuming it got HTTP {status}", request.method())
            });
        }
    }
}
