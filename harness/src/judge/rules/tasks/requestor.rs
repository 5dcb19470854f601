//! Checks the side that asked for a task: it polls no faster than the task suggests, cancels with `tasks/cancel`, and
//! follows the task to its end.

use std::time::Duration;

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::Id;
use mcp_proctor_scenarios::{Message, Role};

use super::table::{Task, TaskTable};
use super::{core_or_extension, input};
use crate::judge::rules::support::has_timestamp;
use crate::judge::{Context, Request};

/// Waiting for this share of the polling interval is enough, as the poll before may have been delayed on its way.
const ENOUGH_OF_INTERVAL: f64 = 0.5;
/// A shorter polling interval is lost in the delays of a busy machine.
const SHORTEST_JUDGED_INTERVAL: Duration = Duration::from_millis(20);
/// A server has abandoned a task if it has not asked about it for this many polling intervals.
const INTERVALS_UNTIL_ABANDONED: u32 = 4;
/// It is given at least this long, however short the interval.
const MIN_TIME_UNTIL_ABANDONED: Duration = Duration::from_secs(1);

/// Checks a `tasks/…` request.
pub fn check_request(cx: &mut Context<'_>, table: &mut TaskTable, request: &Request) {
    let method = request.method();
    if method == "tasks/list"
        && !cx.conversation.partial
        && let Some(cursor) = request.params().get("cursor")
    {
        // The shapes report a cursor that is not a string.
        let is_made_up = cursor.as_str().is_some_and(|cursor| !table.cursors.contains(cursor));
        cx.at(cursor).check(ids::TASKS_CURSOR_OPAQUE, !is_made_up, || {
            format!("no page had the `nextCursor` {}", brief(Some(cursor)))
        });
    }

    let Some(task) = table.task_named_in(request.params()) else { return };
    let cx = &mut cx.at(method);
    // In the extension only a tool call can become a task, and a client must not follow any other.
    if task.origin.method != "tools/call" && method != "tasks/cancel" {
        cx.fail(ids::TASKS_EXTENSION_UNSUPPORTED_TASK_REJECTED, || {
            format!("the task came from {}", task.origin.method)
        });
    }
    match method {
        "tasks/get" => check_poll_interval(cx, task),
        "tasks/result" if task.status == "input_required" => cx.pass(ids::TASKS_RESULT_CALLED_FOR_INPUT),
        "tasks/update" => input::check_update(cx, task, request),
        "tasks/cancel" => {
            task.cancel_requested = true;
            cx.pass(ids::TASKS_EXTENSION_CANCELLED_BY_METHOD);
        }
        _ => {}
    }
    // After any other request the task may have changed, so the requestor may poll at once.
    task.last_polled_at = if method == "tasks/get" { Some(cx.event.at) } else { None };
}

fn check_poll_interval(cx: &mut Context<'_>, task: &Task) {
    let Some(last_polled_at) = task.last_polled_at else { return };
    let Some(interval) = task.poll_interval else { return };
    if interval < SHORTEST_JUDGED_INTERVAL || task.ended.is_some() || !has_timestamp(cx) {
        return;
    }
    let gap = cx.event.at.saturating_sub(last_polled_at);
    let requirement =
        core_or_extension(cx, ids::TASKS_POLL_INTERVAL_RESPECTED, ids::TASKS_EXTENSION_POLL_INTERVAL_RESPECTED);
    task.status_report.shown_in(cx).check(requirement, gap >= interval.mul_f64(ENOUGH_OF_INTERVAL), || {
        format!("two tasks/get came {gap:.0?} apart, and the polling interval is {interval:?}")
    });
}

/// Checks that `notifications/cancelled` is not being used to cancel a task.
pub fn check_cancelled(cx: &mut Context<'_>, table: &mut TaskTable, notification: Message<'_>) {
    let request_id = &notification.params()["requestId"];
    let id = Id::from(request_id);
    // The id is in use again, for a request that is still running.
    if cx.conversation.side(cx.sender()).pending.contains_key(&id) {
        return;
    }
    for (task_id, task) in &mut table.tasks {
        let names_task = request_id == task_id;
        if !names_task && task.origin.id != id {
            continue;
        }
        // Until the requestor has polled the task, its cancellation may have crossed the response that created it.
        if names_task || task.was_fetched {
            cx.at(request_id).fail(ids::TASKS_EXTENSION_CANCELLED_BY_METHOD, || {
                format!("notifications/cancelled names {}, which is a task or became one", brief(Some(request_id)))
            });
        }
        task.cancel_requested = true;
    }
}

/// Checks, when the conversation is over, that `requestor` left none of its tasks unfinished.
pub fn check_followed_to_end(cx: &mut Context<'_>, table: &TaskTable, requestor: Role) {
    let followed = core_or_extension(cx, ids::TASKS_POLLED_TO_THE_END, ids::TASKS_EXTENSION_FOLLOWED_TO_THE_END);
    for (id, task) in &table.tasks {
        if task.is_over() {
            cx.pass(followed);
        } else if was_abandoned(cx, id, task, requestor) {
            let has_open_input = task.input_keys.values().any(|key| !key.is_answered);
            let requirement = match task.status.as_str() {
                "input_required" if !cx.revision.is_modern() => ids::TASKS_RESULT_CALLED_FOR_INPUT,
                "input_required" if has_open_input => ids::TASKS_EXTENSION_INPUT_SUPPLIED,
                _ => followed,
            };
            let spot = task.reported("/taskId").unwrap_or(id.as_str().into());
            task.status_report.shown_in(cx).against(requestor, None).at(spot).fail(requirement, || {
                format!("the {requestor} stopped asking about this task while it was `{}`", task.status)
            });
        }
    }
}

/// Whether the requestor stopped following an unfinished task without a reason.
fn was_abandoned(cx: &Context<'_>, id: &str, task: &Task, requestor: Role) -> bool {
    let is_still_waiting =
        cx.conversation.side(requestor).pending.values().any(|request| {
            request.params()["taskId"] == id || request.params()["notifications"].get("taskIds").is_some()
        });
    let had_to_reject = cx.revision.is_modern() && task.origin.method != "tools/call";
    let has_expired = has_timestamp(cx) && task.may_have_expired(cx);
    if cx.conversation.partial || is_still_waiting || had_to_reject || task.cancel_requested || has_expired {
        return false;
    }
    // The client decides when a conversation ends, so a server may just not have had the time for its next poll.
    let several_intervals = task.poll_interval.unwrap_or_default().saturating_mul(INTERVALS_UNTIL_ABANDONED);
    let idle_time = cx.event.at.saturating_sub(task.last_response_at);
    requestor == Role::Client || idle_time >= several_intervals.max(MIN_TIME_UNTIL_ABANDONED)
}
