//! A task has an id of its own, can be fetched while it lasts, and never leaves a final status.

use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::code;
use serde_json::Value;

use super::table::{Book, Task, Tick, is_terminal};
use super::{MAX_REMEMBERED, declares_extension, either, input, outcomes, related_task};
use crate::judge::{Context, Request};

/// Two ids that differ in no more characters than this are a count or a time. Chance all but never does that.
const GUESSABLE_CHARS: usize = 6;
const TASK_MEMBERS: [&str; 6] = ["taskId", "status", "task", "result", "error", "inputRequests"];

pub fn created(cx: &mut Context<'_>, book: &mut Book, request: &Request, task: &Value) {
    let status = task["status"].as_str().unwrap_or_default();
    // The shapes report a status that does not exist.
    if status == "working" || status == "input_required" || is_terminal(status) {
        cx.check(ids::TASKS_STARTS_WORKING, status == "working", || format!("its status is `{status}`"));
    }
    let leftover = ["requestState", "inputRequests"].into_iter().find(|member| task.get(member).is_some());
    cx.check(ids::TASKS_EXTENSION_INPUT_ROUNDS_FIRST, leftover.is_none(), || {
        format!("the new task has `{}`", leftover.unwrap_or_default())
    });
    let Some(id) = task["taskId"].as_str() else { return };
    if book.tasks.get(id).is_some_and(|old| !old.may_have_expired(cx) && old.status != "cancelled") {
        let message = || format!("two tasks have the id {}", brief(task.get("taskId")));
        // The extension does not say that an equal call may not be given the task that is there already.
        cx.fail_at_most(Severity::Warning, ids::TASKS_EXTENSION_ID_UNGUESSABLE, message);
        cx.fail(ids::TASKS_ID_UNIQUE, message);
    } else if let Some(earlier) = book.latest_id.as_deref().filter(|earlier| *earlier != id) {
        cx.pass(ids::TASKS_ID_UNIQUE);
        guessable(cx, earlier, id);
    }
    book.latest_id = Some(id.to_owned());
    if book.tasks.len() < MAX_REMEMBERED {
        let mut new = Task::new(request);
        (new.status, new.heard) = (status.to_owned(), cx.event.at);
        new.ended = is_terminal(status).then(|| book.tick());
        new.learn_timing(cx, task);
        book.tasks.insert(id.to_owned(), new);
    }
}

fn guessable(cx: &mut Context<'_>, earlier: &str, id: &str) {
    // In 2025-11-25, a task that is bound to its owner's credentials may have any id.
    let has_owner = cx.exchange().is_some_and(|one| one.request.headers.contains_key(http::header::AUTHORIZATION));
    if cx.revision.is_modern() || !has_owner {
        let requirement = either(cx, ids::TASKS_ID_UNGUESSABLE, ids::TASKS_EXTENSION_ID_UNGUESSABLE);
        cx.check(requirement, differing_chars(earlier, id) > GUESSABLE_CHARS, || {
            format!("{} follows {}", brief(Some(&id.into())), brief(Some(&earlier.into())))
        });
    }
}

/// How many characters differ, once a common end is set aside.
fn differing_chars(a: &str, b: &str) -> usize {
    let common = a.bytes().rev().zip(b.bytes().rev()).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a.as_bytes()[..a.len() - common], &b.as_bytes()[..b.len() - common]);
    a.iter().zip(b).filter(|(a, b)| a != b).count() + a.len().abs_diff(b.len())
}

/// The response to a task method, whose request was `sent` then.
pub fn response(cx: &mut Context<'_>, book: &mut Book, request: &Request, response: Message<'_>, sent: Tick) {
    let (method, params) = (request.method(), request.params());
    if let Some(message) = response.error().and_then(|error| error["message"].as_str()) {
        let requirement = either(cx, ids::TASKS_FAILURE_EXPLAINED, ids::TASKS_EXTENSION_FAILURE_EXPLAINED);
        cx.check(requirement, !message.trim().is_empty(), || format!("the error of {method} has an empty `message`"));
    }
    if let Some(kind) = response.result_type() {
        cx.check(ids::TASKS_EXTENSION_RESULT_TYPE, kind != "task", || format!("{method} has `resultType: \"task\"`"));
    }
    if cx.revision.is_modern() && !declares_extension(cx, request) {
        return;
    }
    if method != "tasks/result" && response.result().is_some() {
        related_task::absent(cx, response);
    }
    match (method, response.result()) {
        ("tasks/get", Some(task)) if is_the_one(cx, params, task) => report(cx, book, task, Some(sent)),
        ("tasks/get", None) => book.named(params).into_iter().for_each(|task| not_found(cx, task, response)),
        ("tasks/result", _) if !cx.revision.is_modern() => outcomes::fetched(cx, book, request, response, sent),
        ("tasks/cancel", _) if !cx.revision.is_modern() => cancellation(cx, book, params, response, sent),
        ("tasks/cancel" | "tasks/update", Some(result)) => acknowledgement(cx, method, result),
        ("tasks/list", Some(page)) => {
            let cursor = page["nextCursor"].as_str().filter(|_| book.cursors.len() < MAX_REMEMBERED);
            book.cursors.extend(cursor.map(str::to_owned));
            // A page may be cut from a list that was made for the first.
            let sent = Some(sent).filter(|_| params.get("cursor").is_none());
            page["tasks"].as_array().into_iter().flatten().for_each(|task| report(cx, book, task, sent));
        }
        _ => {}
    }
    if let Some(task) = book.named(params) {
        task.heard = cx.event.at;
        task.fetched |= method == "tasks/get" && response.result().is_some();
    }
}

fn is_the_one(cx: &mut Context<'_>, params: &Value, task: &Value) -> bool {
    let is_another = task["taskId"].is_string() && task["taskId"] != params["taskId"];
    if is_another {
        cx.fail(either(cx, ids::TASKS_TASK_ID_PARAM_DECIDES, ids::TASKS_EXTENSION_TASK_FIELDS), || {
            format!("taskId: expected {}, found {}", brief(params.get("taskId")), brief(task.get("taskId")))
        });
    }
    !is_another
}

/// A task's state as the receiver tells it: in a notification, or in the reply to a request that was `sent` then.
pub fn report(cx: &mut Context<'_>, book: &mut Book, report: &Value, sent: Option<Tick>) {
    let now = book.tick();
    let Some((task, status)) = book.named(report).zip(report["status"].as_str()) else { return };
    let is_after = |tick: Tick| sent.is_some_and(|sent| tick < sent);
    let is_running = matches!(status, "working" | "input_required");
    if let Some(ended) = task.ended {
        // Past its time, a task may be marked as failed.
        let lapsed = cx.revision.is_modern() && status == "failed" && task.may_have_expired(cx);
        if !lapsed && (is_terminal(status) || (is_running && is_after(ended))) {
            let requirement = either(cx, ids::TASKS_TERMINAL_STATUS_FINAL, ids::TASKS_EXTENSION_TERMINAL_STATUS_FINAL);
            cx.check(requirement, status == task.status, || format!("it went from `{}` to `{status}`", task.status));
        }
        if lapsed || status != task.status {
            return;
        }
    } else {
        (task.status, task.ended) = (status.to_owned(), is_terminal(status).then_some(now));
    }
    task.learn_timing(cx, report);
    if sent.is_some() {
        cx.pass(ids::TASKS_EXTENSION_DURABLE_BEFORE_RETURNED);
    }
    if task.resolved.is_some_and(|(resolved, _)| is_after(resolved)) {
        cx.check(ids::TASKS_RESULT_WAITS, !is_running, || {
            format!("after `tasks/result`, the task is still `{status}`")
        });
        task.outcome = task.outcome.filter(|_| !is_running);
        task.resolved = task.resolved.filter(|_| !is_running);
    }
    if is_running && task.cancel_refused.is_some_and(is_after) {
        cx.fail(ids::TASKS_CANCEL_TAKES_EFFECT, || format!("the cancellation was refused, and the task is `{status}`"));
    }
    if status == "failed" && sent.is_some() {
        let explained = report["statusMessage"].as_str().is_some_and(|message| !message.trim().is_empty());
        let requirement = either(cx, ids::TASKS_FAILURE_EXPLAINED, ids::TASKS_EXTENSION_FAILURE_EXPLAINED);
        cx.check(requirement, explained, || "a failed task has no `statusMessage`".to_owned());
    }
    input::report(cx, task, report, sent, now);
    outcomes::reported(cx, book, report);
}

fn not_found(cx: &mut Context<'_>, task: &Task, response: Message<'_>) {
    let is_lost = matches!(response.error_code(), Some(code::INVALID_PARAMS | code::METHOD_NOT_FOUND));
    if !is_lost || task.cancel_asked || task.status == "cancelled" || task.may_have_expired(cx) {
        return;
    }
    // Neither text says outright that a task is kept for all of its time.
    let ceiling = if cx.revision.is_modern() && !task.fetched { Severity::Error } else { Severity::Warning };
    cx.fail_at_most(ceiling, either(cx, ids::TASKS_TTL_REPORTED, ids::TASKS_EXTENSION_DURABLE_BEFORE_RETURNED), || {
        format!("within the time for which the task is kept, tasks/get got {}", brief(response.error()))
    });
}

fn cancellation(cx: &mut Context<'_>, book: &mut Book, params: &Value, response: Message<'_>, sent: Tick) {
    let now = book.tick();
    let Some(task) = book.named(params).filter(|_| response.error_code() != Some(code::METHOD_NOT_FOUND)) else {
        return;
    };
    let status = response.result().and_then(|result| result["status"].as_str());
    if task.had_ended_by(sent) || matches!(status, Some("completed" | "failed")) {
        cx.check(ids::TASKS_CANCEL_ENDED_ERROR, response.error_code() == Some(code::INVALID_PARAMS), || {
            format!("the answer is {}", brief(response.error().or(response.result())))
        });
        return;
    }
    match response.result().zip(status) {
        None => task.cancel_refused = response.error().map(|_| now),
        Some((result, status)) => {
            let message = || format!("the answer has the status `{status}`");
            if is_the_one(cx, params, result)
                && cx.check(ids::TASKS_CANCEL_TAKES_EFFECT, status == "cancelled", message)
            {
                report(cx, book, result, Some(sent));
            }
        }
    }
}

fn acknowledgement(cx: &mut Context<'_>, method: &str, result: &Value) {
    let requirement = ids::TASKS_EXTENSION_EMPTY_ACKNOWLEDGEMENT;
    let names = result.as_object().into_iter().flatten().map(|(name, _)| name.as_str());
    let extra: Vec<_> = names.filter(|name| !matches!(*name, "resultType" | "_meta")).collect();
    if extra.is_empty() {
        return cx.pass(requirement);
    }
    // The type of a result has room for any member.
    let ceiling =
        if extra.iter().any(|name| TASK_MEMBERS.contains(name)) { Severity::Error } else { Severity::Warning };
    cx.fail_at_most(ceiling, requirement, || format!("the result of {method} has {}", brief(Some(&extra.into()))));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_and_times_are_guessable_and_random_ids_are_not() {
        let is_guessable = |a, b| differing_chars(a, b) <= GUESSABLE_CHARS;
        assert!(is_guessable("9", "10") && is_guessable("task-99-of-this-server", "task-100-of-this-server"));
        assert!(is_guessable("job_1767225600123_7", "job_1767225600987_8"));
        assert!(!is_guessable("019b76da-a800-7c3e-9f41-5be02d7a61c8", "019b76da-a801-7a90-8d27-c4f1e9b3305a"));
    }
}
