//! Whoever asked for a task follows it to its end, at the pace that it suggests.

use std::time::Duration;

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::Id;
use mcp_proctor_scenarios::{Message, Role};

use super::table::{Book, Task};
use super::{either, input};
use crate::judge::{Context, Request};

/// A poll is early only if it comes within this share of the interval, as the way of the last one took time too.
const EARLY: f64 = 0.5;
/// Shorter intervals are lost in the delays of a busy machine.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(20);
/// A requestor that is still there has left a task if it was silent for this long, and for this many intervals.
const SILENCE: (Duration, u32) = (Duration::from_secs(1), 4);

pub fn request(cx: &mut Context<'_>, book: &mut Book, request: &Request) {
    if let Some(cursor) = request.params().get("cursor").filter(|_| request.method() == "tasks/list")
        && !cx.conversation.partial
    {
        let is_given = cursor.as_str().is_none_or(|cursor| book.cursors.contains(cursor));
        cx.check(ids::TASKS_CURSOR_OPAQUE, is_given, || {
            format!("no page had the `nextCursor` {}", brief(Some(cursor)))
        });
    }
    let Some(task) = book.named(request.params()) else { return };
    if task.method != "tools/call" && request.method() != "tasks/cancel" {
        cx.fail(ids::TASKS_EXTENSION_UNSUPPORTED_TASK_REJECTED, || format!("the task came from {}", task.method));
    }
    match request.method() {
        "tasks/get" => pace(cx, task),
        "tasks/result" if task.status == "input_required" => cx.pass(ids::TASKS_RESULT_CALLED_FOR_INPUT),
        "tasks/update" => input::update(cx, task, request),
        "tasks/cancel" => {
            task.cancel_asked = true;
            cx.pass(ids::TASKS_EXTENSION_CANCELLED_BY_METHOD);
        }
        _ => {}
    }
    // What has changed since an answer was given is worth a look at once.
    task.polled = (request.method() == "tasks/get").then_some(cx.event.at);
}

fn pace(cx: &mut Context<'_>, task: &Task) {
    let interval = task.interval.filter(|interval| *interval >= SHORTEST_INTERVAL && task.ended.is_none());
    // A recording without times cannot show a pace.
    let Some((polled, interval)) = task.polled.zip(interval).filter(|_| !cx.event.at.is_zero()) else { return };
    let gap = cx.event.at.saturating_sub(polled);
    let requirement = either(cx, ids::TASKS_POLL_INTERVAL_RESPECTED, ids::TASKS_EXTENSION_POLL_INTERVAL_RESPECTED);
    cx.check(requirement, gap >= interval.mul_f64(EARLY), || {
        format!("two polls came {gap:.0?} apart, and the interval is {interval:?}")
    });
}

pub fn cancelled(cx: &mut Context<'_>, book: &mut Book, notification: Message<'_>) {
    let named = &notification.params()["requestId"];
    let id = Id::from(named);
    // The id may be in use again, and a cancellation may have crossed the response that made the task.
    if cx.conversation.side(cx.sender()).pending.contains_key(&id) {
        return;
    }
    for (name, task) in book.tasks.iter_mut().filter(|(name, task)| task.request == id || *named == **name) {
        if task.fetched || *named == **name {
            cx.fail(ids::TASKS_EXTENSION_CANCELLED_BY_METHOD, || format!("it names {}", brief(Some(named))));
        }
        task.cancel_asked = true;
    }
}

pub fn end(cx: &mut Context<'_>, book: &Book, requestor: Role) {
    let followed = either(cx, ids::TASKS_POLLED_TO_THE_END, ids::TASKS_EXTENSION_FOLLOWED_TO_THE_END);
    let side = cx.conversation.side(requestor);
    for (id, task) in &book.tasks {
        let is_awaited = side.pending.values().any(|request| {
            request.params()["taskId"] == **id || request.params()["notifications"].get("taskIds").is_some()
        });
        if task.ended.is_some() || task.resolved.is_some() {
            cx.pass(followed);
            continue;
        }
        // It is the client that ends a conversation, so a server may only have been cut short.
        let patience = task.interval.unwrap_or_default().saturating_mul(SILENCE.1).max(SILENCE.0);
        let has_left = requestor == Role::Client || cx.event.at.saturating_sub(task.heard) >= patience;
        let is_invalid = cx.revision.is_modern() && task.method != "tools/call";
        let is_over = task.cancel_asked || (task.may_have_expired(cx) && !cx.event.at.is_zero());
        if !has_left || is_awaited || is_invalid || is_over || cx.conversation.partial {
            continue;
        }
        let requirement = match task.status.as_str() {
            "input_required" if !cx.revision.is_modern() => ids::TASKS_RESULT_CALLED_FOR_INPUT,
            "input_required" if task.keys.values().any(|key| !key.answered) => ids::TASKS_EXTENSION_INPUT_SUPPLIED,
            _ => followed,
        };
        cx.fail(requirement, || format!("a task was left while it was `{}`", task.status));
    }
}
