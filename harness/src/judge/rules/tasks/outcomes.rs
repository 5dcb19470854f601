//! Checks what a task ends in. That must be what its request would have got without a task, and the task's final
//! status must agree with it.
//!
//! The core version gives the outcome in the response to `tasks/result`. The extension gives it inside the ended task.

use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::code;
use serde_json::Value;

use super::table::{
    CallOutcome, FirstResult, OutcomeKind, Task, TaskOutcome, TaskTable, Tick, call_fingerprint, fingerprint,
    without_members,
};
use super::{MAX_REMEMBERED, client_declares_extension, code_or_result, core_or_extension, related_task};
use crate::judge::rules::patterns::Sighting;
use crate::judge::rules::shape_checks;
use crate::judge::{Context, Request};

/// How many of a call's latest outcomes are compared: two as a task and two direct ones.
const COMPARED_OUTCOMES: usize = 4;

/// Checks the response to `tasks/result`, which was sent at `asked_at`.
pub fn check_task_result(
    cx: &mut Context<'_>,
    table: &mut TaskTable,
    request: &Request,
    response: Message<'_>,
    asked_at: Tick,
) {
    let now = table.tick();
    let Some(task) = table.task_named_in(request.params()) else { return };
    let Some(outcome) = outcome_of(response) else { return };
    let was_asked_early = !task.had_ended_by(asked_at);
    let cx = &mut cx.at(code_or_result(response));

    if let Some(result) = response.result() {
        let task_id = &request.params()["taskId"];
        related_task::check_present(cx, response, task_id, Severity::Error, "the result of tasks/result");
        if task.origin.method == "tools/call" && looks_like_task(result) {
            let requirement = if was_asked_early { ids::TASKS_RESULT_WAITS } else { ids::TASKS_RESULT_IS_THE_OUTCOME };
            return cx
                .fail(requirement, || "tasks/result gave the task's status, and not the tool's result".to_owned());
        }
        if cx.is_judged() && !task.may_be_cancelled() {
            shape_checks::check_result(cx, &task.origin.method, response.0);
        }
    }
    let may_be_gone = response.error().is_some() && task.may_have_expired(cx);
    if task.may_be_cancelled() || may_be_gone {
        return;
    }
    if let (Some(first), Some(first_result)) = (task.outcome, &task.first_result) {
        return check_second_result(&mut first_result.response.shown_in(cx), task, first, outcome);
    }
    task.outcome = Some(outcome);
    let had_to_wait = was_asked_early && task.was_fetched;
    task.first_result = Some(FirstResult { seen: now, response: Sighting::of(cx.event), was_asked_early, had_to_wait });
    let status = task.reported("/status").filter(|_| outcome.kind == OutcomeKind::ToolError);
    check_status_agrees(&mut task.status_report.shown_in(cx).at(status.unwrap_or(code_or_result(response))), task);
    let call = task.origin.fingerprint;
    compare_with_earlier_calls(cx, table, call, CallOutcome::AsTask(outcome));
}

/// Compares the response to `tasks/result` with the first that the task gave.
fn check_second_result(cx: &mut Context<'_>, task: &Task, first: TaskOutcome, second: TaskOutcome) {
    let is_early_error =
        matches!(first.kind, OutcomeKind::Error(_)) && task.first_result.as_ref().is_some_and(|it| it.was_asked_early);
    if is_early_error && first != second {
        cx.fail(ids::TASKS_RESULT_WAITS, || {
            format!("tasks/result gave {} at first, and {} later", describe(first), describe(second))
        });
    } else if is_early_error && task.status == "completed" {
        cx.fail(ids::TASKS_RESULT_IS_THE_OUTCOME, || describe_status_and_outcome(task, second));
    } else {
        cx.check(ids::TASKS_RESULT_IS_THE_OUTCOME, first == second, || {
            if first.kind == second.kind {
                "a second tasks/result gave another result than the first".to_owned()
            } else {
                format!("tasks/result gave {}, and then {}", describe(first), describe(second))
            }
        });
    }
}

/// Checks a report of a task that the table already knows to have ended.
pub fn check_report(cx: &mut Context<'_>, table: &mut TaskTable, report: &Value) {
    let Some(task) = table.task_named_in(report).filter(|task| task.ended.is_some()) else { return };
    let cx = &mut cx.at(&report["status"]);
    if let Some(first_result) = &task.first_result {
        return check_status_agrees(&mut first_result.response.shown_in(cx), task);
    }
    if !cx.revision.is_modern() || task.outcome.is_some() {
        return;
    }
    let Some(outcome) = outcome_of(Message(report)) else { return };
    task.outcome = Some(outcome);

    // In the extension, `failed` is for JSON-RPC errors alone, and a tool's own error completes the task.
    let requirement = ids::TASKS_EXTENSION_FAILED_ONLY_FOR_PROTOCOL_ERRORS;
    if task.status == "failed" {
        let is_protocol_error = report["error"].is_object() && report["result"]["isError"] != true;
        cx.check(requirement, is_protocol_error, || "the failed task has the tool's `result`".to_owned());
    } else if outcome.kind == OutcomeKind::ToolError {
        cx.pass(requirement);
    }
    let call = task.origin.fingerprint;
    compare_with_earlier_calls(cx, table, call, CallOutcome::AsTask(outcome));
}

/// Compares the response to a request that did not become a task with what the same request gave as one.
pub fn check_direct_response(cx: &mut Context<'_>, table: &mut TaskTable, request: &Request, response: Message<'_>) {
    if table.outcomes.is_empty() || request.method() != "tools/call" {
        return;
    }
    let could_have_become_task = cx.revision.is_modern() && client_declares_extension(cx, request);
    let is_final = response.result_type().is_none_or(|kind| kind == "complete");
    if could_have_become_task || !is_final {
        return;
    }
    let call = call_fingerprint(request);
    if table.outcomes.contains_key(&call)
        && let Some(outcome) = outcome_of(response)
    {
        cx.pass(ids::TASKS_EXTENSION_ONLY_WHEN_DECLARED);
        compare_with_earlier_calls(&mut cx.at(code_or_result(response)), table, call, CallOutcome::Direct(outcome));
    }
}

/// In the core version, a task is `completed` after a success and `failed` after any error.
fn check_status_agrees(cx: &mut Context<'_>, task: &Task) {
    let Some(outcome) = task.outcome else { return };
    let Some(first_result) = &task.first_result else { return };
    let message = || describe_status_and_outcome(task, outcome);
    match (task.status.as_str(), outcome.kind) {
        ("completed", OutcomeKind::Success) => cx.pass(ids::TASKS_RESULT_IS_THE_OUTCOME),
        ("completed", OutcomeKind::ToolError) => cx.fail(ids::TASKS_TOOL_ERROR_FAILS_TASK, message),
        // The task may still have been running. The next `tasks/result` shows whether that was the reason.
        ("completed", OutcomeKind::Error(_)) if first_result.was_asked_early => {}
        ("completed", OutcomeKind::Error(_)) => cx.fail(ids::TASKS_RESULT_IS_THE_OUTCOME, message),
        // The receiver may have failed the task for reasons of its own, whatever the request gave.
        ("failed", OutcomeKind::Success) => {
            cx.fail_at_most(Severity::Warning, ids::TASKS_RESULT_IS_THE_OUTCOME, message)
        }
        ("failed", _) => cx.pass(ids::TASKS_TOOL_ERROR_FAILS_TASK),
        _ => {}
    }
}

/// A tool may answer differently each time. But if a call is made as a task and directly by turns, and each way gives
/// its own outcome twice, then the task is what makes the difference.
fn compare_with_earlier_calls(cx: &mut Context<'_>, table: &mut TaskTable, call: u64, outcome: CallOutcome) {
    use CallOutcome::{AsTask, Direct};

    if table.outcomes.len() >= MAX_REMEMBERED {
        table.outcomes.clear();
    }
    let latest = table.outcomes.entry(call).or_default();
    latest.push(outcome);
    if latest.len() > COMPARED_OUTCOMES {
        latest.remove(0);
    }
    if let [AsTask(as_task), Direct(direct), AsTask(as_task_again), Direct(direct_again)] = latest[..]
        && as_task == as_task_again
        && direct == direct_again
        && as_task != direct
    {
        report_difference(cx, as_task, direct);
    }
}

fn report_difference(cx: &mut Context<'_>, as_task: TaskOutcome, direct: TaskOutcome) {
    use OutcomeKind::{Error, Success, ToolError};

    let message = || {
        if as_task.kind == direct.kind {
            "as a task, the call gives another result than it does directly".to_owned()
        } else {
            format!("the call gives {} as a task, and {} directly", describe(as_task), describe(direct))
        }
    };
    let is_extension = cx.revision.is_modern();
    match (as_task.kind, direct.kind) {
        // The tool can only be called as a task, and says so.
        (_, Error(Some(code::MISSING_CAPABILITY | code::INVALID_REQUEST))) => {}
        (Success, Error(_)) if is_extension => cx.fail(ids::TASKS_EXTENSION_MISSING_CAPABILITY_ERROR, message),
        (Error(_), ToolError) if is_extension => cx.fail(ids::TASKS_EXTENSION_FAILED_ONLY_FOR_PROTOCOL_ERRORS, message),
        (Error(_), ToolError) | (ToolError, Error(_)) => cx.fail(ids::TASKS_RESULT_IS_THE_OUTCOME, message),
        // A tool may know that it runs as a task, and say so in its result.
        _ => {
            let requirement =
                core_or_extension(cx, ids::TASKS_RESULT_IS_THE_OUTCOME, ids::TASKS_EXTENSION_STATUS_PAYLOAD);
            cx.fail_at_most(Severity::Warning, requirement, message);
        }
    }
}

/// The outcome in a response, or in an ended task of the extension, which has `result` or `error` likewise.
fn outcome_of(message: Message<'_>) -> Option<TaskOutcome> {
    if message.error().is_some() {
        return Some(TaskOutcome { kind: OutcomeKind::Error(message.error_code()), fingerprint: 0 });
    }
    let result = message.result().filter(|result| result.is_object())?;
    Some(TaskOutcome {
        kind: if message.is_tool_error() { OutcomeKind::ToolError } else { OutcomeKind::Success },
        fingerprint: fingerprint(without_members(result, &["_meta", "resultType", "isError"])),
    })
}

/// Whether what should be a tool's result describes the task instead.
fn looks_like_task(result: &Value) -> bool {
    let has = |member: &str| result.get(member).is_some();
    (has("task") || has("status")) && !has("content")
}

fn describe_status_and_outcome(task: &Task, outcome: TaskOutcome) -> String {
    format!("the task is `{}`, and tasks/result gave {}", task.status, describe(outcome))
}

fn describe(outcome: TaskOutcome) -> String {
    match outcome.kind {
        OutcomeKind::Success => "a result".to_owned(),
        OutcomeKind::ToolError => "a result with `isError`".to_owned(),
        OutcomeKind::Error(Some(code)) => format!("the error {code}"),
        OutcomeKind::Error(None) => "an error".to_owned(),
    }
}
