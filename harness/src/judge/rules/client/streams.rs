//! Checks how a legacy client leaves and resumes an event stream: it cancels a request with a notification and not
//! just by disconnecting, it resumes from an event id that it was given, and it waits for the server's `retry` time.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::sse::SseFields;
use mcp_proctor_scenarios::wire::{Closing, Framing, Id, headers};
use mcp_proctor_scenarios::{Event, Message, Role, Transport, Wire};

use super::{MAX_REMEMBERED, is_client_judged, is_from_judged_client};
use crate::judge::rules::support::{has_timestamp, push_bounded, short};
use crate::judge::{Context, Request, Rule, Spot};

/// Timers are not exact, so waiting for this share of the `retry` time is enough.
const ENOUGH_OF_RETRY_TIME: f64 = 0.9;

#[derive(Default)]
pub struct Streams {
    /// The latest event ids that the server sent, from which the client may resume.
    event_ids: VecDeque<EventId>,
    /// The latest `retry` fields that the server sent.
    retry_times: VecDeque<RetryTime>,
    /// The first request whose stream the client closed, until the client cancels or resumes it.
    abandoned: Option<AbandonedRequest>,
}

struct EventId {
    id: String,
    exchange: u64,
    /// The server has ended the stream cleanly, so the client has had all of its events.
    is_stream_complete: bool,
}

/// How long the client must wait before it resumes a stream.
struct RetryTime {
    exchange: u64,
    wait: Duration,
    /// When the server closed the stream, which is when the wait begins.
    closed_at: Option<Duration>,
}

struct AbandonedRequest {
    request: Arc<Request>,
    /// The client has made another request since. A client that shuts down closes its streams too, and is not blamed.
    client_went_on: bool,
}

impl Rule for Streams {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        if cx.conversation.transport != Transport::Http || cx.revision.is_modern() || !is_client_judged(cx) {
            return;
        }
        let Some(exchange) = event.exchange else { return };
        match (&event.wire, event.sender) {
            (Wire::Frame(frame), Role::Server) => {
                if let Framing::Sse(fields) = frame.framing() {
                    self.note_sse_event(exchange, fields);
                }
            }
            (Wire::Closed(closing), Role::Server) => {
                for known in self.event_ids.iter_mut().filter(|known| known.exchange == exchange) {
                    known.is_stream_complete = matches!(closing, Closing::Clean);
                }
                for retry in self.retry_times.iter_mut().filter(|retry| retry.exchange == exchange) {
                    retry.closed_at = Some(event.at);
                }
            }
            (Wire::Closed(_), Role::Client) if self.abandoned.is_none() => self.abandoned = abandoned_request(cx),
            (Wire::HttpRequest(head), _) if head.method == http::Method::GET => {
                if let Some(id) = headers::text(&head.headers, headers::LAST_EVENT_ID) {
                    self.check_resumption(&mut cx.at(Spot::Header("last-event-id")), id);
                }
            }
            _ => {}
        }
    }

    fn request(&mut self, cx: &mut Context<'_>, _: &Arc<Request>) {
        if let Some(abandoned) = &mut self.abandoned
            && is_from_judged_client(cx)
        {
            abandoned.client_went_on = true;
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        if is_from_judged_client(cx) && notification.method() == "notifications/cancelled" {
            cx.pass(ids::HTTP_CANCELS_EXPLICITLY);
            let cancelled = Id::from(&notification.params()["requestId"]);
            self.abandoned.take_if(|abandoned| abandoned.request.id == cancelled);
        }
    }

    fn end(&mut self, cx: &mut Context<'_>) {
        if let Some(AbandonedRequest { request, client_went_on: true }) = &self.abandoned {
            cx.against(Role::Client, Some(request)).at(request.method()).fail(ids::HTTP_CANCELS_EXPLICITLY, || {
                format!("the client closed the stream of {}, and sent no notifications/cancelled", request.method())
            });
        }
    }
}

impl Streams {
    fn note_sse_event(&mut self, exchange: u64, fields: &SseFields) {
        if let Some(id) = &fields.id {
            push_bounded(
                &mut self.event_ids,
                EventId { id: id.clone(), exchange, is_stream_complete: false },
                MAX_REMEMBERED,
            );
        }
        if let Some(millis) = fields.retry.as_ref().and_then(|retry| retry.parse().ok()) {
            let retry = RetryTime { exchange, wait: Duration::from_millis(millis), closed_at: None };
            push_bounded(&mut self.retry_times, retry, MAX_REMEMBERED);
        }
    }

    /// A client that closed the stream itself may have missed its last events, and a single id leaves no choice.
    fn check_is_latest(&self, cx: &mut Context<'_>, last_event_id: &str, exchange: u64) {
        let mut of_stream = self.event_ids.iter().filter(|known| known.exchange == exchange);
        if let (Some(_), Some(latest)) = (of_stream.next(), of_stream.next_back())
            && latest.is_stream_complete
        {
            cx.check(ids::HTTP_RESUMES_WITH_LAST_EVENT_ID, latest.id == last_event_id, || {
                format!(
                    "Last-Event-ID is {:?}, and the stream went on to {:?}",
                    short(last_event_id),
                    short(&latest.id)
                )
            });
        }
    }

    fn check_resumption(&mut self, cx: &mut Context<'_>, last_event_id: &str) {
        let requirement = ids::HTTP_RESUMES_WITH_LAST_EVENT_ID;
        let Some(&EventId { exchange, .. }) = self.event_ids.iter().rfind(|known| known.id == last_event_id) else {
            let knows_all_ids = !cx.conversation.partial && self.event_ids.len() < MAX_REMEMBERED;
            if knows_all_ids {
                cx.fail(requirement, || {
                    format!("Last-Event-ID is {:?}, and no event had that id", short(last_event_id))
                });
            }
            return;
        };
        self.check_is_latest(cx, last_event_id, exchange);
        self.abandoned.take_if(|abandoned| abandoned.request.event.exchange == Some(exchange));

        if let Some(retry) = self.retry_times.iter().rfind(|retry| retry.exchange == exchange)
            && let Some(closed_at) = retry.closed_at
            && has_timestamp(cx)
        {
            let waited = cx.event.at.saturating_sub(closed_at);
            cx.check(ids::HTTP_CLIENT_RESPECTS_RETRY, waited >= retry.wait.mul_f64(ENOUGH_OF_RETRY_TIME), || {
                let asked = retry.wait.as_millis();
                format!("`retry` was {asked} ms, and the client reconnected after {} ms", waited.as_millis())
            });
        }
    }
}

/// The request that the client gives up by closing the current exchange. `initialize` cannot be cancelled.
fn abandoned_request(cx: &Context<'_>) -> Option<AbandonedRequest> {
    let cancelled = &cx.conversation.side(Role::Client).cancelled;
    let mut unanswered = cx.exchange()?.unanswered.iter();
    let request = unanswered.find(|request| request.method() != "initialize" && !cancelled.contains(&request.id))?;
    Some(AbandonedRequest { request: request.clone(), client_went_on: false })
}
