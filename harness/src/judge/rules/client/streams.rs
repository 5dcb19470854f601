//! How a legacy client leaves an event stream, and how it comes back to one.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::clip;
use mcp_proctor_scenarios::wire::sse::SseFields;
use mcp_proctor_scenarios::wire::{Framing, headers};
use mcp_proctor_scenarios::{Event, Message, Role, Transport, Wire};

use super::{MAX_REMEMBERED, by_client, judges_client};
use crate::judge::{Context, Request, Rule};

const RESUMES: RequirementId = ids::HTTP_RESUMES_WITH_LAST_EVENT_ID;
const CANCELS: RequirementId = ids::HTTP_CANCELS_EXPLICITLY;
/// Timers are not exact.
const EARLY_SHARE: f64 = 0.9;

#[derive(Default)]
pub struct Streams {
    /// The latest events that had an id, each with its exchange.
    ids: VecDeque<(String, u64)>,
    /// The latest streams that named a `retry`.
    waits: VecDeque<Wait>,
    /// A request whose stream the client closed, and whether it has made another since.
    dropped: Option<(Arc<Request>, bool)>,
}

struct Wait {
    exchange: u64,
    retry: Duration,
    /// When the server closed the stream.
    since: Option<Duration>,
}

impl Rule for Streams {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        let applies = cx.conversation.transport == Transport::Http && !cx.revision.is_modern() && judges_client(cx);
        let Some(number) = event.exchange.filter(|_| applies) else { return };
        match (&event.wire, event.sender) {
            (Wire::Frame(frame), Role::Server) => {
                if let Framing::Sse(fields) = frame.framing() {
                    self.note(number, fields);
                }
            }
            (Wire::Closed(_), Role::Server) => {
                self.waits
                    .iter_mut()
                    .filter(|wait| wait.exchange == number)
                    .for_each(|wait| wait.since = Some(event.at));
            }
            (Wire::Closed(_), Role::Client) if self.dropped.is_none() => {
                let cancelled = &cx.conversation.side(Role::Client).cancelled;
                let unanswered = cx.exchange().into_iter().flat_map(|exchange| &exchange.unanswered);
                let mut abandoned =
                    unanswered.filter(|one| one.method() != "initialize" && !cancelled.contains(&one.id));
                self.dropped = abandoned.next().map(|request| (request.clone(), false));
            }
            (Wire::HttpRequest(head), _) if head.method == http::Method::GET => {
                if let Some(id) = headers::text(&head.headers, headers::LAST_EVENT_ID) {
                    self.resume(cx, id);
                }
            }
            _ => {}
        }
    }

    fn request(&mut self, cx: &mut Context<'_>, _: &Arc<Request>) {
        if let Some((_, went_on)) = self.dropped.as_mut().filter(|_| by_client(cx)) {
            *went_on = true;
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        if by_client(cx) && notification.method() == "notifications/cancelled" {
            cx.pass(CANCELS);
            self.dropped.take_if(|(request, _)| request.id == (&notification.params()["requestId"]).into());
        }
    }

    fn end(&mut self, cx: &mut Context<'_>) {
        // A client that stops altogether drops its streams too, so only one that went on had given up.
        if let Some((request, true)) = &self.dropped {
            let message = || format!("it closed the stream of {}, and went on with no notification", request.method());
            cx.against(Role::Client, Some(request)).fail(CANCELS, message);
        }
    }
}

impl Streams {
    fn note(&mut self, exchange: u64, fields: &SseFields) {
        self.ids.extend(fields.id.clone().map(|id| (id, exchange)));
        self.ids.drain(..self.ids.len().saturating_sub(MAX_REMEMBERED));
        let retry = fields.retry.as_ref().and_then(|retry| retry.parse().ok()).map(Duration::from_millis);
        self.waits.extend(retry.map(|retry| Wait { exchange, retry, since: None }));
        self.waits.drain(..self.waits.len().saturating_sub(MAX_REMEMBERED));
    }

    fn resume(&mut self, cx: &mut Context<'_>, id: &str) {
        let Some((_, exchange)) = self.ids.iter().rfind(|(known, _)| known == id) else {
            if !cx.conversation.partial && self.ids.len() < MAX_REMEMBERED {
                cx.fail(RESUMES, || format!("no event had the id {:?}", clip(id, 100)));
            }
            return;
        };
        cx.pass(RESUMES);
        self.dropped.take_if(|(request, _)| request.event.exchange == Some(*exchange));
        // A recording without times puts everything at zero.
        let wait = self.waits.iter().rfind(|wait| wait.exchange == *exchange).filter(|_| !cx.event.at.is_zero());
        if let Some(Wait { retry, since: Some(since), .. }) = wait {
            let waited = cx.event.at.saturating_sub(*since);
            cx.check(ids::HTTP_CLIENT_RESPECTS_RETRY, waited >= retry.mul_f64(EARLY_SHARE), || {
                format!("retry was {} ms, and it came back after {} ms", retry.as_millis(), waited.as_millis())
            });
        }
    }
}
