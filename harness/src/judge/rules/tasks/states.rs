//! Checks what the receiver says about a task after creating it: the task can be fetched while it lasts, cancelling it
//! works, a failure is explained, and a final status never changes.
//!
//! A *report* is any object in which the receiver gives a task's status: in a response or in a notification.

use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::{brief, items};
use mcp_proctor_scenarios::wire::code;
use serde_json::Value;

use super::table::{Task, TaskTable, Tick, is_newer};
use super::{
    MAX_REMEMBERED, client_declares_extension, code_or_result, core_or_extension, creation, describe_answer, input,
    outcomes, related_task,
};
use crate::judge::rules::patterns::Sighting;
use crate::judge::rules::protocol::is_terminal;
use crate::judge::rules::support::{at_most_warning_if, hash, members};
use crate::judge::{Context, Request};

/// Members that would make a result look like a task.
const TASK_MEMBERS: [&str; 6] = ["taskId", "status", "task", "result", "error", "inputRequests"];

/// Checks the response to a `tasks/…` request, which was sent at `asked_at`.
pub fn check_response(
    cx: &mut Context<'_>,
    table: &mut TaskTable,
    request: &Request,
    response: Message<'_>,
    asked_at: Tick,
) {
    let method = request.method();
    let params = request.params();
    let is_extension = cx.revision.is_modern();

    if let Some(text) = response.error().and_then(|error| error["message"].as_str()) {
        check_explained(&mut cx.at(&response.0["error"]["message"]), text, || {
            format!("the error of {method} has an empty `message`")
        });
    }
    if let Some(kind) = response.result_type() {
        cx.at(kind)
            .check(ids::TASKS_EXTENSION_RESULT_TYPE, kind != "task", || format!("{method} has `resultType: \"task\"`"));
    }
    // `extension_negotiation.rs` checks that such a request is refused.
    if is_extension && !client_declares_extension(cx, request) {
        return;
    }
    // One internal error may be a passing failure of the task's store, or of a gateway.
    if response.error_code() == Some(code::INTERNAL_ERROR)
        && let Some(task) = table.task_named_in(params)
        && matches!(method, "tasks/result" | "tasks/cancel")
        && task.internal_errors.insert(hash(method))
    {
        return;
    }
    if method != "tasks/result" && response.result().is_some() {
        related_task::check_absent(cx, response);
    }
    match (method, response.result()) {
        ("tasks/get", Some(report)) if is_another_task(params, report) => report_wrong_task(cx, params, report),
        ("tasks/get", Some(report)) => {
            creation::check_first_poll(cx, table, request, report);
            check_report(cx, table, report, Some(asked_at));
        }
        ("tasks/get", None) if let Some(task) = table.task_named_in(params) => check_not_lost(cx, task, response),
        ("tasks/result", _) if !is_extension => outcomes::check_task_result(cx, table, request, response, asked_at),
        ("tasks/cancel", _) if !is_extension => check_core_cancellation(cx, table, params, response, asked_at),
        ("tasks/cancel" | "tasks/update", Some(result)) => check_empty_result(cx, method, result),
        ("tasks/list", Some(page)) => check_page(cx, table, params, page, asked_at),
        _ => {}
    }
    if let Some(task) = table.task_named_in(params) {
        task.last_response_at = cx.event.at;
        task.was_fetched |= method == "tasks/get" && response.result().is_some();
    }
}

/// Checks a report, and updates the table from it. `asked_at` is when it was requested, unless it is a notification.
pub fn check_report(cx: &mut Context<'_>, table: &mut TaskTable, report: &Value, asked_at: Option<Tick>) {
    let now = table.tick();
    let Some(task) = table.task_named_in(report) else { return };
    let Some(status) = report["status"].as_str() else { return };
    let is_running = matches!(status, "working" | "input_required");
    let cx = &mut cx.at(&report["status"]);

    if let Some(ended) = task.ended {
        // In the extension, any task may be marked as failed once it has expired.
        if cx.revision.is_modern() && status == "failed" && task.may_have_expired(cx) {
            return;
        }
        // A report that the task is running may be an old one that was overtaken.
        if is_terminal(status) || (is_running && is_newer(asked_at, ended)) {
            let requirement =
                core_or_extension(cx, ids::TASKS_TERMINAL_STATUS_FINAL, ids::TASKS_EXTENSION_TERMINAL_STATUS_FINAL);
            task.status_report.shown_in(cx).check(requirement, status == task.status, || {
                format!("the task went from `{}` to `{status}`", task.status)
            });
        }
        if status != task.status {
            return;
        }
    } else if status != task.status {
        task.status = status.to_owned();
        task.status_report = Sighting::of(cx.event);
        task.ended = is_terminal(status).then_some(now);
    }
    task.update_timing(cx, report);

    let is_response = asked_at.is_some();
    if is_response {
        cx.pass(ids::TASKS_EXTENSION_DURABLE_BEFORE_RETURNED);
    }
    if is_response && !is_running {
        cx.pass(core_or_extension(cx, ids::TASKS_KEPT_FOR_TTL, ids::TASKS_EXTENSION_KEPT_FOR_TTL));
    }
    if let Some(result) = task.first_result.as_ref().filter(|result| is_newer(asked_at, result.seen)) {
        if !is_running && result.had_to_wait {
            cx.pass(ids::TASKS_RESULT_WAITS);
        } else if is_running {
            result.response.shown_in(cx).fail(ids::TASKS_RESULT_WAITS, || {
                format!("tasks/result has been answered, and the task is still `{status}`")
            });
            // What `tasks/result` gave was not the task's outcome, so the real one must not be compared with it.
            task.outcome = None;
            task.first_result = None;
        }
    }
    if is_running
        && let Some((refused_at, refusal)) = &task.cancel_refused
        && is_newer(asked_at, *refused_at)
    {
        refusal.shown_in(cx).fail(ids::TASKS_CANCEL_TAKES_EFFECT, || {
            format!("tasks/cancel was refused, and the task is still `{status}`")
        });
    }
    if is_response && status == "failed" {
        let text = report["statusMessage"].as_str().unwrap_or_default();
        check_explained(cx, text, || "a failed task has no `statusMessage`".to_owned());
    }
    input::check_report(cx, task, report, asked_at, now);
    outcomes::check_report(cx, table, report);
}

fn check_explained(cx: &mut Context<'_>, explanation: &str, message: impl FnOnce() -> String) {
    let requirement = core_or_extension(cx, ids::TASKS_FAILURE_EXPLAINED, ids::TASKS_EXTENSION_FAILURE_EXPLAINED);
    cx.check(requirement, !explanation.trim().is_empty(), message);
}

/// Whether a report is about another task than the request's parameters name.
fn is_another_task(params: &Value, report: &Value) -> bool {
    report["taskId"].is_string() && report["taskId"] != params["taskId"]
}

fn report_wrong_task(cx: &mut Context<'_>, params: &Value, report: &Value) {
    let requirement = core_or_extension(cx, ids::TASKS_TASK_ID_PARAM_DECIDES, ids::TASKS_EXTENSION_TASK_FIELDS);
    cx.at(&report["taskId"]).fail(requirement, || {
        format!("the request names the task {}, and the result is about another", brief(params.get("taskId")))
    });
}

fn check_page(cx: &mut Context<'_>, table: &mut TaskTable, params: &Value, page: &Value, asked_at: Tick) {
    if let Some(cursor) = page["nextCursor"].as_str()
        && table.cursors.len() < MAX_REMEMBERED
    {
        table.cursors.insert(cursor.to_owned());
    }
    // A later page may come from a snapshot that was taken for the first, so it is not known to be up to date.
    let is_first_page = params.get("cursor").is_none();
    for report in items(&page["tasks"]) {
        check_report(cx, table, report, is_first_page.then_some(asked_at));
    }
}

/// Checks an error for `tasks/get`. A task must not be unknown while it is neither cancelled nor expired.
fn check_not_lost(cx: &mut Context<'_>, task: &Task, response: Message<'_>) {
    let says_unknown = matches!(response.error_code(), Some(code::INVALID_PARAMS | code::METHOD_NOT_FOUND));
    if !says_unknown || task.may_be_cancelled() || task.may_have_expired(cx) {
        return;
    }
    // Neither version says outright that a task is kept for all of its time. The extension does say that a new task
    // can be fetched.
    let kept =
        if task.was_fetched { ids::TASKS_EXTENSION_KEPT_FOR_TTL } else { ids::TASKS_EXTENSION_DURABLE_BEFORE_RETURNED };
    let requirement = core_or_extension(cx, ids::TASKS_KEPT_FOR_TTL, kept);
    task.status_report
        .shown_in(cx)
        .at(code_or_result(response))
        .fail(requirement, || format!("the task had not expired, and tasks/get got {}", describe_answer(response)));
}

/// In the core version, `tasks/cancel` returns the cancelled task, or the error -32602 if the task had ended.
fn check_core_cancellation(
    cx: &mut Context<'_>,
    table: &mut TaskTable,
    params: &Value,
    response: Message<'_>,
    asked_at: Tick,
) {
    let now = table.tick();
    let Some(task) = table.task_named_in(params) else { return };
    // A receiver need not support cancelling.
    if response.error_code() == Some(code::METHOD_NOT_FOUND) {
        return;
    }
    let report = &response.0["result"];
    let status = report["status"].as_str();
    if task.had_ended_by(asked_at) || matches!(status, Some("completed" | "failed")) {
        let is_refused = response.error_code() == Some(code::INVALID_PARAMS);
        task.status_report.shown_in(cx).at(code_or_result(response)).check(
            ids::TASKS_CANCEL_ENDED_ERROR,
            is_refused,
            || format!("tasks/cancel got {}", describe_answer(response)),
        );
        return;
    }
    match status {
        // The task may have ended just now. A later report shows whether it had.
        None => task.cancel_refused = response.error().is_some().then(|| (now, Sighting::of(cx.event))),
        Some(_) if is_another_task(params, report) => report_wrong_task(cx, params, report),
        Some("cancelled") => {
            cx.pass(ids::TASKS_CANCEL_TAKES_EFFECT);
            check_report(cx, table, report, Some(asked_at));
        }
        Some(status) => {
            cx.at(status).fail(ids::TASKS_CANCEL_TAKES_EFFECT, || {
                format!("the result of tasks/cancel has the status `{status}`")
            });
        }
    }
}

/// In the extension, `tasks/cancel` and `tasks/update` return an empty result.
fn check_empty_result(cx: &mut Context<'_>, method: &str, result: &Value) {
    let requirement = ids::TASKS_EXTENSION_EMPTY_ACKNOWLEDGEMENT;
    let names = members(result).map(|(name, _)| name.as_str());
    let extra: Vec<&str> = names.filter(|name| !matches!(*name, "resultType" | "_meta")).collect();
    if extra.is_empty() {
        return cx.pass(requirement);
    }
    // The schema lets any result have further members, so only those of a task are clearly wrong.
    let of_task = extra.iter().find(|name| TASK_MEMBERS.contains(name));
    cx.at(&result[*of_task.unwrap_or(&extra[0])]).fail_at_most(
        at_most_warning_if(of_task.is_none()),
        requirement,
        || format!("the result of {method} has {}", brief(Some(&extra.into()))),
    );
}
