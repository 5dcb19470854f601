//! Checks a task when it is created: it is returned before its work is done, it starts as `working`, and its id is new
//! and hard to guess.

use std::time::Duration;

use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::Role;
use mcp_proctor_scenarios::catalogue::ids;
use serde_json::Value;

use super::table::{Task, TaskTable};
use super::{MAX_REMEMBERED, core_or_extension};
use crate::judge::rules::protocol::is_terminal;
use crate::judge::rules::support::quoted;
use crate::judge::{Context, Request};

/// Two ids that differ in no more characters than this come from a counter or a clock. Random ones practically never do.
const MAX_GUESSABLE_CHARS: usize = 6;
/// Storing a task takes less than this, and less than [`MAX_POLLS_TO_CREATE`] times as long as reading it.
const MAX_TIME_TO_CREATE: Duration = Duration::from_secs(1);
const MAX_POLLS_TO_CREATE: u32 = 10;

/// Checks the task that `request` became, and adds it to the table. `report` is the task as the response gives it.
pub fn check_new_task(cx: &mut Context<'_>, table: &mut TaskTable, request: &Request, report: &Value) {
    let status = report["status"].as_str().unwrap_or_default();
    // The shapes report a status that does not exist.
    if status == "working" || status == "input_required" || is_terminal(status) {
        cx.at(&report["status"])
            .check(ids::TASKS_STARTS_WORKING, status == "working", || format!("the new task's status is `{status}`"));
    }
    match ["requestState", "inputRequests"].into_iter().find(|member| report.get(member).is_some()) {
        Some(member) => cx
            .at(&report[member])
            .fail(ids::TASKS_EXTENSION_INPUT_ROUNDS_FIRST, || format!("the new task has `{member}`")),
        None => cx.pass(ids::TASKS_EXTENSION_INPUT_ROUNDS_FIRST),
    }

    let Some(id) = report["taskId"].as_str() else { return };
    check_id(&mut cx.at(id), table, id);
    table.latest_id = Some(id.to_owned());
    if table.tasks.len() < MAX_REMEMBERED {
        let mut task = Task::new(cx, request, status);
        task.update_timing(cx, report);
        if is_terminal(status) {
            task.ended = Some(table.tick());
        }
        table.tasks.insert(id.to_owned(), task);
    }
}

/// Checks the first poll of a task. One that was slow to create, and is over by then, was probably run first.
pub fn check_first_poll(cx: &mut Context<'_>, table: &mut TaskTable, poll: &Request, report: &Value) {
    let Some(task) = table.task_named_in(report).filter(|task| !task.was_fetched) else { return };
    if cx.sender() != Role::Server {
        return;
    }
    if report["status"] == "working" || report["status"] == "input_required" {
        return cx.pass(ids::TASKS_CREATED_PROMPTLY);
    }
    let time_to_create = task.time_to_create;
    let time_to_poll = cx.event.at.saturating_sub(poll.event.at);
    let is_polled_at_once = poll.event.at.saturating_sub(task.status_report.at) < time_to_create / MAX_POLLS_TO_CREATE;
    let was_slow = time_to_create > MAX_TIME_TO_CREATE.max(time_to_poll.saturating_mul(MAX_POLLS_TO_CREATE));
    if report["status"] != "completed" || !was_slow || !is_polled_at_once {
        return;
    }
    // The first may have met a cold start.
    if std::mem::replace(&mut table.had_slow_creation, true)
        && let Some(task) = table.task_named_in(report)
    {
        task.status_report.shown_in(cx).at(&report["status"]).fail(ids::TASKS_CREATED_PROMPTLY, || {
            format!("the task was returned after {time_to_create:.1?}, and was `completed` straight afterwards")
        });
    }
}

fn check_id(cx: &mut Context<'_>, table: &TaskTable, id: &str) {
    let is_in_use = table.tasks.get(id).is_some_and(|old| !old.may_have_expired(cx) && old.status != "cancelled");
    if is_in_use {
        let message = || format!("two tasks have the id {}", quoted(id));
        // Only one of these applies in any revision. The extension does not forbid giving an equal call the same task.
        cx.fail_at_most(Severity::Warning, ids::TASKS_EXTENSION_ID_UNGUESSABLE, message);
        cx.fail(ids::TASKS_ID_UNIQUE, message);
        return;
    }
    let Some(previous) = table.latest_id.as_deref().filter(|previous| *previous != id) else { return };
    cx.pass(ids::TASKS_ID_UNIQUE);

    // In the core version, a task that is bound to its owner's credentials may have any id.
    let has_owner =
        cx.exchange().is_some_and(|exchange| exchange.request.headers.contains_key(http::header::AUTHORIZATION));
    if cx.revision.is_modern() || !has_owner {
        let requirement = core_or_extension(cx, ids::TASKS_ID_UNGUESSABLE, ids::TASKS_EXTENSION_ID_UNGUESSABLE);
        cx.check(requirement, !is_guessable(previous, id), || {
            format!("the task id {} follows {}", quoted(id), quoted(previous))
        });
    }
}

/// Whether two ids differ in only a few characters. A common ending is set aside first, as a counter before it may
/// have grown by a digit.
fn is_guessable(previous: &str, next: &str) -> bool {
    let common_ending = previous.bytes().rev().zip(next.bytes().rev()).take_while(|(a, b)| a == b).count();
    let previous = &previous.as_bytes()[..previous.len() - common_ending];
    let next = &next.as_bytes()[..next.len() - common_ending];
    let differing = previous.iter().zip(next).filter(|(a, b)| a != b).count() + previous.len().abs_diff(next.len());
    differing <= MAX_GUESSABLE_CHARS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_and_times_are_guessable_and_random_ids_are_not() {
        assert!(is_guessable("9", "10") && is_guessable("task-99-of-this-server", "task-100-of-this-server"));
        assert!(is_guessable("job_1767225600123_7", "job_1767225600987_8"));
        assert!(!is_guessable("019b76da-a800-7c3e-9f41-5be02d7a61c8", "019b76da-a801-7a90-8d27-c4f1e9b3305a"));
    }
}
