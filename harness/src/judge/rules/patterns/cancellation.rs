//! A cancellation names its sender's own request, and the receiver then falls silent about that request.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::{Id, headers, meta};
use mcp_proctor_scenarios::{Event, Message, Role, Transport, Wire};

use super::{MAX_REMEMBERED, well_typed};
use crate::judge::{Context, Request, Rule};

/// After this many round trips, one after another, nothing that preceded a cancellation is still on its way.
const SETTLED_AFTER: u8 = 2;
/// How many of a side's latest cancellations are followed.
const FOLLOWED: usize = 64;
/// How long a finished response may wait for its thread on a busy machine, while later ones overtake it.
const STRAGGLING: Duration = Duration::from_millis(200);
/// By how much load may have lengthened the quickest run of an operation.
const JITTER: Duration = Duration::from_millis(25);

#[derive(Default)]
pub struct Cancellation {
    /// By the side that made the requests.
    sides: [Asker; 2],
}

#[derive(Default)]
struct Asker {
    cancelled: VecDeque<Cancelled>,
    task_requests: HashSet<Id>,
    /// The least time that a server took for each operation, by a hash of its method and subject.
    quickest: HashMap<u64, Duration>,
}

struct Cancelled {
    request: Arc<Request>,
    /// The POST that carries the cancellation, until it is accepted.
    undelivered: Option<u64>,
    /// Only a request that is made after this counts as the next round trip.
    since: Duration,
    round_trips: u8,
}

impl Cancelled {
    fn is_settled(&self) -> bool {
        self.round_trips >= SETTLED_AFTER
    }
}

impl Rule for Cancellation {
    fn event(&mut self, _: &mut Context<'_>, event: &Event) {
        if matches!(&event.wire, Wire::HttpResponse(head) if head.status < 300) {
            let all = self.sides[Role::Client as usize].cancelled.iter_mut();
            for cancelled in all.filter(|cancelled| cancelled.undelivered == event.exchange) {
                (cancelled.undelivered, cancelled.since) = (None, event.at);
            }
        }
    }

    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        let asker = &mut self.sides[cx.sender() as usize];
        let token = request.message().meta(meta::PROGRESS_TOKEN);
        // What follows under a reused id or token may be about the new request.
        asker.cancelled.retain(|Cancelled { request: old, .. }| {
            old.id != request.id && (token.is_none() || old.message().meta(meta::PROGRESS_TOKEN) != token)
        });
        if cx.revision.has_core_tasks()
            && request.params()["task"].is_object()
            && asker.task_requests.len() < MAX_REMEMBERED
        {
            asker.task_requests.insert(request.id.clone());
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        // A modern server's cancellation ends a subscription, and is judged with those.
        let ends_subscription = cx.revision.is_modern() && cx.sender() == Role::Server;
        if notification.method() == "notifications/cancelled" {
            if !ends_subscription {
                let unwinding = self.sides[cx.sender().peer() as usize].explains(cx, notification);
                self.sides[cx.sender() as usize].cancel(cx, notification, unwinding);
            }
            return;
        }
        let all = self.sides[cx.sender().peer() as usize].cancelled.iter();
        for Cancelled { request, .. } in all.filter(|cancelled| cancelled.is_settled()) {
            let message = || {
                let (method, id) = (notification.method(), brief(request.message().id()));
                format!("{method} came well after the request with the id {id} was cancelled")
            };
            let token = request.message().meta(meta::PROGRESS_TOKEN);
            if notification.meta(meta::SUBSCRIPTION_ID).is_some_and(|tag| request.id == tag.into()) {
                // Unlike other work, a subscription can always be cancelled.
                cx.against(cx.sender(), Some(request)).fail(ids::SUBSCRIPTIONS_ONLY_REQUESTED_NOTIFICATIONS, message);
            } else if token.is_some() && notification.params().get(meta::PROGRESS_TOKEN) == token {
                cx.against(cx.sender(), Some(request)).fail(ids::CANCELLATION_NOTHING_SENT_AFTERWARD, message);
            }
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, _: Message<'_>) {
        let asker = &mut self.sides[request.event.sender as usize];
        let quickest = asker.time(request, cx.event.at);
        asker.cancelled.retain_mut(|cancelled| {
            if cancelled.request.id == request.id {
                // Work that was finished before the cancellation took effect may still be answered.
                let was_finished = quickest
                    .is_some_and(|time| time.saturating_sub(JITTER) < cancelled.since.saturating_sub(request.event.at));
                if cancelled.is_settled() && !(was_finished && cx.event.at.saturating_sub(cancelled.since) < STRAGGLING)
                {
                    cx.fail(ids::CANCELLATION_STOPS_WORK, || {
                        format!("{} was answered well after it was cancelled", request.method())
                    });
                }
                return false;
            }
            if cancelled.undelivered.is_none() && request.event.at > cancelled.since && !cancelled.is_settled() {
                (cancelled.since, cancelled.round_trips) = (cx.event.at, cancelled.round_trips + 1);
                if cancelled.is_settled() {
                    cx.pass(ids::CANCELLATION_STOPS_WORK);
                    cx.pass(ids::CANCELLATION_NOTHING_SENT_AFTERWARD);
                }
            }
            true
        });
    }
}

impl Asker {
    /// Notes how long a server took. Returns the least that it had taken for the same operation before.
    fn time(&mut self, request: &Request, answered: Duration) -> Option<Duration> {
        let subject = ["name", "uri"].map(|key| request.params()[key].as_str());
        let operation = self.quickest.hasher().hash_one((request.method(), subject));
        let (before, took) = (self.quickest.get(&operation).copied(), answered.saturating_sub(request.event.at));
        if request.event.sender == Role::Client && self.quickest.len() < MAX_REMEMBERED {
            self.quickest.insert(operation, before.map_or(took, |before| before.min(took)));
        }
        before
    }

    /// Whether the peer's cancellation may come from a handler that this side has just cancelled. Such a handler can
    /// withdraw a request that it had made and that was never written.
    fn explains(&self, cx: &Context<'_>, notification: Message<'_>) -> bool {
        let abandoned = &cx.conversation.side(cx.sender().peer()).cancelled;
        let mut on_stream = cx.exchange().into_iter().flat_map(|exchange| &exchange.requests);
        let is_recent = on_stream.any(|request| abandoned.contains(&request.id))
            || self.cancelled.iter().any(|cancelled| !cancelled.is_settled());
        is_recent && !abandoned.contains(&(&notification.params()["requestId"]).into())
    }

    fn cancel(&mut self, cx: &mut Context<'_>, notification: Message<'_>, unwinding: bool) {
        let named = &notification.params()["requestId"];
        let Some(id) = well_typed(named) else { return };
        let side = cx.conversation.side(cx.sender());
        let pending = side.pending.get(&id);
        if self.task_requests.contains(&id) {
            // Until the task is created there is no id to give to `tasks/cancel`.
            let ceiling = if pending.is_some() { Severity::Warning } else { Severity::Error };
            cx.fail_at_most(ceiling, ids::CANCELLATION_TASKS_USE_TASKS_CANCEL, || {
                format!("the request with the id {named} asked for a task")
            });
        }
        // A cancellation and a response may cross, and closing a modern stream has already ended its request.
        let over_http = cx.conversation.transport == Transport::Http;
        if pending.is_some() || side.answered.contains(&id) {
            cx.pass(ids::CANCELLATION_NAMES_OWN_ACTIVE_REQUEST);
        } else if !(unwinding || cx.conversation.partial || (over_http && cx.revision.is_modern())) {
            // The request may be on another stream, which this one has overtaken.
            let on_get =
                over_http && cx.exchange().is_some_and(|exchange| exchange.request.method == http::Method::GET);
            let (ceiling, sender) = (if on_get { Severity::Warning } else { Severity::Error }, cx.sender());
            cx.fail_at_most(ceiling, ids::CANCELLATION_NAMES_OWN_ACTIVE_REQUEST, || {
                format!("the {sender} has no request with the id {}", brief(Some(named)))
            });
        }
        // Over HTTP, only a session ties a cancellation to its request.
        let in_session = cx.exchange().is_some_and(|one| one.request.headers.contains_key(headers::SESSION_ID));
        let takes_effect = !cx.event.deliberate && (!over_http || (in_session && !cx.revision.is_modern()));
        // One POST can overtake another that is not yet accepted.
        let has_arrived = |request: &&Arc<Request>| {
            let exchange = request.event.exchange.and_then(|number| cx.conversation.exchange(number));
            exchange.is_none_or(|exchange| exchange.response.is_some())
        };
        if let Some(request) = pending.filter(|_| takes_effect).filter(has_arrived) {
            let undelivered = cx.event.exchange.filter(|_| cx.sender() == Role::Client);
            self.cancelled.push_back(Cancelled {
                request: request.clone(),
                undelivered,
                since: cx.event.at,
                round_trips: 0,
            });
            self.cancelled.drain(..self.cancelled.len().saturating_sub(FOLLOWED));
        }
    }
}
