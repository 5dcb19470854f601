//! Checks that `notifications/cancelled` names a request of its sender's. `cancelled_request.rs` then checks what the
//! receiver does with that request.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::Id;
use mcp_proctor_scenarios::{Event, Message, Role, Transport, Wire};
use serde_json::Value;

use super::cancelled_request::{CancelledRequest, Operation};
use super::{MAX_REMEMBERED, operation_hash, valid_id};
use crate::judge::rules::support::{PerRole, at_most_warning_if, push_bounded};
use crate::judge::{Context, HttpExchange, Request, Rule};

/// How many of a side's latest cancellations are followed.
const MAX_FOLLOWED: usize = 64;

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
    /// By [`operation_hash`].
    operations: HashMap<u64, Operation>,
}

impl Rule for Cancellation {
    fn event(&mut self, _: &mut Context<'_>, event: &Event) {
        if matches!(&event.wire, Wire::HttpResponse(head) if head.status < 300) {
            for cancelled in &mut self.requesters[Role::Client].cancelled {
                cancelled.note_accepted(event);
            }
        }
    }

    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        let requester = &mut self.requesters[cx.sender()];
        requester.cancelled.retain(|cancelled| !cancelled.is_superseded_by(request));
        let asks_for_task = cx.revision.has_core_tasks() && request.params()["task"].is_object();
        if asks_for_task && requester.task_requests.len() < MAX_REMEMBERED {
            requester.task_requests.insert(request.id.clone());
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        if notification.method() != "notifications/cancelled" {
            for cancelled in &self.requesters[cx.sender().peer()].cancelled {
                cancelled.check_notification(cx, notification);
            }
            return;
        }
        // A modern server's cancellation ends a subscription, and `subscriptions.rs` judges it.
        let ends_subscription = cx.revision.is_modern() && cx.sender() == Role::Server;
        if !ends_subscription {
            self.check_cancellation(cx, &notification.params()["requestId"]);
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let Requester { cancelled, operations, .. } = &mut self.requesters[request.event.sender];
        if operations.len() >= MAX_REMEMBERED {
            operations.clear();
        }
        let operation = operations.entry(operation_hash(request)).or_default();
        let position = cancelled.iter().position(|cancelled| cancelled.request.id == request.id);
        match position.and_then(|position| cancelled.remove(position)) {
            Some(own) => own.check_response(cx, response, operation),
            None => operation.note_response(response, cx.event.at.saturating_sub(request.event.at)),
        }
        for other in cancelled {
            other.count_round_trip(cx, request, operations.get(&other.operation_hash));
        }
    }
}

impl Cancellation {
    fn check_cancellation(&mut self, cx: &mut Context<'_>, request_id: &Value) {
        let Some(id) = valid_id(request_id) else { return };
        let sender = cx.sender();
        let side = cx.conversation.side(sender);
        let pending = side.pending.get(&id);
        let cx = &mut cx.against(sender, pending.map(Arc::as_ref));
        let cx = &mut cx.at(request_id);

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
                format!("the {sender} has sent no request with the id {}", brief(Some(request_id)))
            });
        }

        if let Some(request) = pending
            && must_take_effect(cx)
        {
            let cancelled = CancelledRequest::new(cx, request.clone());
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

/// Whether the receiver of the current cancellation can be expected to connect it with its request.
fn must_take_effect(cx: &Context<'_>) -> bool {
    // Over HTTP, only a legacy session ties a cancellation to its request.
    let is_in_session = !cx.revision.is_modern() && cx.exchange().is_some_and(HttpExchange::has_session_id);
    let is_tied = cx.conversation.transport != Transport::Http || is_in_session;
    !cx.event.deliberate && is_tied
}
