//! Checks `notifications/cancelled`: it names a request of its sender's, and the receiver then sends nothing more about
//! that request.
//!
//! A message that was already on its way is no fault. So a cancellation counts as *confirmed* only after the receiver
//! has answered two later requests, one after the other, and only what comes after that is reported.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::{Id, meta};
use mcp_proctor_scenarios::{Event, Message, Role, Transport, Wire};
use serde_json::Value;

use super::{MAX_REMEMBERED, valid_id};
use crate::judge::rules::support::{PerRole, at_most_warning_if, hash, push_bounded};
use crate::judge::{Context, HttpExchange, Request, Rule};

const ROUND_TRIPS_TO_CONFIRM: u8 = 2;
/// How many of a side's latest cancellations are followed.
const MAX_FOLLOWED: usize = 64;
/// On a busy machine, a finished response may wait this long for its thread while later ones overtake it.
const MAX_SENDING_DELAY: Duration = Duration::from_millis(200);
/// Load may have added this much to the fastest time that we measured for an operation.
const TIMING_ERROR: Duration = Duration::from_millis(25);

#[derive(Default)]
pub struct Cancellation {
    /// By the side that made the requests.
    requesters: PerRole<Requester>,
}

#[derive(Default)]
struct Requester {
    /// Its latest cancelled requests that have had no response.
    cancelled: VecDeque<CancelledRequest>,
    /// The ids of its requests that asked for a task. Those are cancelled with `tasks/cancel` instead.
    task_requests: HashSet<Id>,
    /// The fastest that the server has answered each operation, by [`operation_hash`]. It tells whether the work may
    /// have been finished before a cancellation arrived.
    fastest_times: HashMap<u64, Duration>,
}

struct CancelledRequest {
    request: Arc<Request>,
    /// The exchange of the POST that carries the cancellation, until the server accepts it.
    unaccepted_post: Option<u64>,
    /// When the cancellation was delivered, or when the latest round trip since then ended.
    checkpoint: Duration,
    round_trips: u8,
}

impl Rule for Cancellation {
    fn event(&mut self, _: &mut Context<'_>, event: &Event) {
        if matches!(&event.wire, Wire::HttpResponse(head) if head.status < 300) {
            for cancelled in &mut self.requesters[Role::Client].cancelled {
                if cancelled.unaccepted_post == event.exchange {
                    cancelled.unaccepted_post = None;
                    cancelled.checkpoint = event.at;
                }
            }
        }
    }

    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        let requester = &mut self.requesters[cx.sender()];
        // Once an id or a token is used again, later messages may be about the new request.
        let token = progress_token(request);
        requester.cancelled.retain(|cancelled| {
            let reuses_token = token.is_some() && progress_token(&cancelled.request) == token;
            cancelled.request.id != request.id && !reuses_token
        });
        let asks_for_task = cx.revision.has_core_tasks() && request.params()["task"].is_object();
        if asks_for_task && requester.task_requests.len() < MAX_REMEMBERED {
            requester.task_requests.insert(request.id.clone());
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        if notification.method() != "notifications/cancelled" {
            for cancelled in &self.requesters[cx.sender().peer()].cancelled {
                if cancelled.is_confirmed() {
                    check_not_about(cx, notification, &cancelled.request);
                }
            }
            return;
        }
        // A modern server's cancellation ends a subscription, and `subscriptions.rs` judges it.
        let ends_subscription = cx.revision.is_modern() && cx.sender() == Role::Server;
        if !ends_subscription {
            self.check_cancellation(cx, &notification.params()["requestId"]);
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, _: Message<'_>) {
        let requester = &mut self.requesters[request.event.sender];
        let fastest_before = requester.record_time(request, cx.event.at);
        for cancelled in &mut requester.cancelled {
            if cancelled.request.id == request.id {
                cancelled.check_own_response(cx, request, fastest_before);
            } else {
                cancelled.count_round_trip(cx, request);
            }
        }
        requester.cancelled.retain(|cancelled| cancelled.request.id != request.id);
    }
}

impl Cancellation {
    fn check_cancellation(&mut self, cx: &mut Context<'_>, request_id: &Value) {
        let Some(id) = valid_id(request_id) else { return };
        let sender = cx.sender();
        let side = cx.conversation.side(sender);
        let pending = side.pending.get(&id);

        if self.requesters[sender].task_requests.contains(&id) {
            // Until the task is created, there is no task id to give to `tasks/cancel`.
            cx.fail_at_most(at_most_warning_if(pending.is_some()), ids::CANCELLATION_TASKS_USE_TASKS_CANCEL, || {
                format!("the request with the id {request_id} asked for a task")
            });
        }
        // A cancellation and the response may cross.
        if pending.is_some() || side.answered.contains(&id) {
            cx.pass(ids::CANCELLATION_NAMES_OWN_ACTIVE_REQUEST);
        } else if !self.may_name_unseen_request(cx, &id) {
            // The request may be on another stream, which the GET stream has overtaken.
            let is_on_get_stream = cx.conversation.transport == Transport::Http
                && cx.exchange().is_some_and(|exchange| exchange.request.method == http::Method::GET);
            cx.fail_at_most(at_most_warning_if(is_on_get_stream), ids::CANCELLATION_NAMES_OWN_ACTIVE_REQUEST, || {
                format!("the {sender} has no request with the id {}", brief(Some(request_id)))
            });
        }

        if let Some(request) = pending
            && must_take_effect(cx, request)
        {
            let cancelled = CancelledRequest {
                request: request.clone(),
                unaccepted_post: if sender == Role::Client { cx.event.exchange } else { None },
                checkpoint: cx.event.at,
                round_trips: 0,
            };
            push_bounded(&mut self.requesters[sender].cancelled, cancelled, MAX_FOLLOWED);
        }
    }

    /// Whether a cancellation may rightly name a request that is not known to be pending.
    fn may_name_unseen_request(&self, cx: &Context<'_>, id: &Id) -> bool {
        // Over modern HTTP, closing a request's stream has already ended the request.
        let is_modern_http = cx.conversation.transport == Transport::Http && cx.revision.is_modern();
        cx.conversation.partial || is_modern_http || self.may_come_from_cancelled_handler(cx, id)
    }

    /// A handler that was just cancelled can withdraw a request of its own that was never written to the connection.
    fn may_come_from_cancelled_handler(&self, cx: &Context<'_>, id: &Id) -> bool {
        let peer = cx.sender().peer();
        let cancelled_by_peer = &cx.conversation.side(peer).cancelled;
        // Repeating the peer's own cancellation back to it is a fault.
        if cancelled_by_peer.contains(id) {
            return false;
        }
        let is_on_cancelled_stream = cx
            .exchange()
            .is_some_and(|exchange| exchange.requests.iter().any(|request| cancelled_by_peer.contains(&request.id)));
        is_on_cancelled_stream || self.requesters[peer].cancelled.iter().any(|cancelled| !cancelled.is_confirmed())
    }
}

impl Requester {
    /// Notes how long the server took to answer. Returns its fastest earlier time for the same operation.
    fn record_time(&mut self, request: &Request, answered_at: Duration) -> Option<Duration> {
        let operation = operation_hash(request);
        let fastest_before = self.fastest_times.get(&operation).copied();
        if request.event.sender == Role::Client && self.fastest_times.len() < MAX_REMEMBERED {
            let time = answered_at.saturating_sub(request.event.at);
            self.fastest_times.insert(operation, fastest_before.map_or(time, |fastest| fastest.min(time)));
        }
        fastest_before
    }
}

impl CancelledRequest {
    fn is_confirmed(&self) -> bool {
        self.round_trips >= ROUND_TRIPS_TO_CONFIRM
    }

    /// Counts the response to another request, if that request was made after the checkpoint.
    fn count_round_trip(&mut self, cx: &mut Context<'_>, answered: &Request) {
        if self.is_confirmed() || self.unaccepted_post.is_some() || answered.event.at <= self.checkpoint {
            return;
        }
        self.checkpoint = cx.event.at;
        self.round_trips += 1;
        if self.is_confirmed() {
            cx.pass(ids::CANCELLATION_STOPS_WORK);
            cx.pass(ids::CANCELLATION_NOTHING_SENT_AFTERWARD);
        }
    }

    /// Judges a response to the cancelled request. Work that was finished in time may still be answered, a little late.
    fn check_own_response(&self, cx: &mut Context<'_>, request: &Request, fastest_time: Option<Duration>) {
        let time_available = self.checkpoint.saturating_sub(request.event.at);
        let may_have_finished = fastest_time.is_some_and(|time| time.saturating_sub(TIMING_ERROR) < time_available);
        let came_soon = cx.event.at.saturating_sub(self.checkpoint) < MAX_SENDING_DELAY;
        let is_excusable = may_have_finished && came_soon;
        if self.is_confirmed() && !is_excusable {
            cx.fail(ids::CANCELLATION_STOPS_WORK, || {
                format!("{} was answered well after it was cancelled", request.method())
            });
        }
    }
}

/// Whether the receiver of the current cancellation can be expected to connect it with `request`.
fn must_take_effect(cx: &Context<'_>, request: &Request) -> bool {
    // Over HTTP, only a legacy session ties a cancellation to its request.
    let is_in_session = !cx.revision.is_modern() && cx.exchange().is_some_and(HttpExchange::has_session_id);
    let is_tied = cx.conversation.transport != Transport::Http || is_in_session;
    // The cancellation's POST can overtake the request's, until that one has been accepted.
    let request_exchange = request.event.exchange.and_then(|number| cx.conversation.exchange(number));
    let has_arrived = request_exchange.is_none_or(|exchange| exchange.response.is_some());
    !cx.event.deliberate && is_tied && has_arrived
}

/// Reports a notification that is about a request whose cancellation is confirmed.
fn check_not_about(cx: &mut Context<'_>, notification: Message<'_>, cancelled: &Request) {
    let is_of_subscription = notification.meta(meta::SUBSCRIPTION_ID).is_some_and(|id| cancelled.id == id.into());
    let token = progress_token(cancelled);
    let is_its_progress = token.is_some() && notification.params().get(meta::PROGRESS_TOKEN) == token;
    let requirement = if is_of_subscription {
        // Other work may be impossible to stop, but a subscription can always be ended.
        ids::SUBSCRIPTIONS_ONLY_REQUESTED_NOTIFICATIONS
    } else if is_its_progress {
        ids::CANCELLATION_NOTHING_SENT_AFTERWARD
    } else {
        return;
    };
    cx.against(cx.sender(), Some(cancelled)).fail(requirement, || {
        let id = brief(cancelled.message().id());
        format!("{} came well after the request with the id {id} was cancelled", notification.method())
    });
}

fn progress_token(request: &Request) -> Option<&Value> {
    request.message().meta(meta::PROGRESS_TOKEN)
}

/// The same for requests with the same method and the same tool, prompt or resource.
fn operation_hash(request: &Request) -> u64 {
    hash((request.method(), request.params()["name"].as_str(), request.params()["uri"].as_str()))
}
