//! A task ends in what its request would have got, and has the status that goes with that.

use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::shapes::{self, Part};
use mcp_proctor_scenarios::wire::code;
use serde_json::{Value, json};

use super::table::{Book, Task, Tick, call_print, fingerprint};
use super::{MAX_REMEMBERED, declares_extension, either, related_task};
use crate::judge::{Context, Request};

const OUTCOME: RequirementId = ids::TASKS_RESULT_IS_THE_OUTCOME;
const ONLY_PROTOCOL_ERRORS: RequirementId = ids::TASKS_EXTENSION_FAILED_ONLY_FOR_PROTOCOL_ERRORS;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Outcome {
    kind: Kind,
    print: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Success,
    ToolError,
    Error(Option<i64>),
}

impl Outcome {
    /// Of a response, or of a modern task that has ended.
    fn of(message: Message<'_>) -> Option<Outcome> {
        if message.error().is_some() {
            return Some(Outcome { kind: Kind::Error(message.error_code()), print: 0 });
        }
        let members = message.result()?.as_object()?.iter();
        let said = members.filter(|(name, _)| !matches!(name.as_str(), "_meta" | "resultType" | "isError"));
        let print = fingerprint(said.map(|(name, value)| (name, value.clone())).collect());
        Some(Outcome { kind: if message.is_tool_error() { Kind::ToolError } else { Kind::Success }, print })
    }

    fn describe(self) -> String {
        match self.kind {
            Kind::Success => "a result".to_owned(),
            Kind::ToolError => "a result with `isError`".to_owned(),
            Kind::Error(code) => format!("the error {}", json!(code)),
        }
    }
}

/// The response to `tasks/result`.
pub fn fetched(cx: &mut Context<'_>, book: &mut Book, request: &Request, response: Message<'_>, sent: Tick) {
    let now = book.tick();
    let Some((task, outcome)) = book.named(request.params()).zip(Outcome::of(response)) else { return };
    if let Some(result) = response.result() {
        related_task::present(cx, response, &request.params()["taskId"], Severity::Error, "the result of tasks/result");
        let is_report = result.get("task").or(result.get("status")).is_some() && result.get("content").is_none();
        if is_report && task.method == "tools/call" {
            let requirement = if task.had_ended_by(sent) { OUTCOME } else { ids::TASKS_RESULT_WAITS };
            return cx.fail(requirement, || "it gave a task, and no result of the tool".to_owned());
        }
        if cx.is_judged() && task.status != "cancelled" && !task.cancel_asked {
            shapes::check(cx.revision, &task.method, Part::Result, Some(result), cx);
        }
    }
    if task.cancel_asked || task.status == "cancelled" || (response.error().is_some() && task.may_have_expired(cx)) {
        return;
    }
    if let Some(earlier) = task.outcome {
        cx.check(OUTCOME, earlier == outcome, || match earlier.kind == outcome.kind {
            true => "a second tasks/result gave another result than the first".to_owned(),
            false => format!("it gave {}, and then {}", earlier.describe(), outcome.describe()),
        });
        return;
    }
    (task.outcome, task.resolved) = (Some(outcome), Some((now, !task.had_ended_by(sent))));
    agrees_with_status(cx, task);
    let call = task.call;
    compare(cx, book, call, true, outcome);
}

/// A task's state, as the book now has it.
pub fn reported(cx: &mut Context<'_>, book: &mut Book, report: &Value) {
    let Some(task) = book.named(report).filter(|task| task.ended.is_some()) else { return };
    if !cx.revision.is_modern() {
        return agrees_with_status(cx, task);
    }
    let Some(outcome) = Outcome::of(Message(report)).filter(|_| task.outcome.is_none()) else { return };
    task.outcome = Some(outcome);
    if task.status == "failed" || outcome.kind == Kind::ToolError {
        let holds = task.status != "failed" || (report["error"].is_object() && report["result"]["isError"] != true);
        cx.check(ONLY_PROTOCOL_ERRORS, holds, || "the failed task has the tool's `result`".to_owned());
    }
    let call = task.call;
    compare(cx, book, call, true, outcome);
}

fn agrees_with_status(cx: &mut Context<'_>, task: &Task) {
    let Some((outcome, (_, early))) = task.outcome.zip(task.resolved) else { return };
    let message = || format!("the task is `{}`, and tasks/result gave {}", task.status, outcome.describe());
    match (task.status.as_str(), outcome.kind) {
        ("completed", Kind::Success) => cx.pass(OUTCOME),
        ("completed", Kind::ToolError) => cx.fail(ids::TASKS_TOOL_ERROR_FAILS_TASK, message),
        ("completed", Kind::Error(_)) => cx.fail(if early { ids::TASKS_RESULT_WAITS } else { OUTCOME }, message),
        // A task that the receiver itself gave up has no request's outcome to match.
        ("failed", Kind::Success) => cx.fail_at_most(Severity::Warning, OUTCOME, message),
        ("failed", _) => cx.pass(ids::TASKS_TOOL_ERROR_FAILS_TASK),
        _ => {}
    }
}

/// The response to a request that did not become a task.
pub fn direct(cx: &mut Context<'_>, book: &mut Book, request: &Request, response: Message<'_>) {
    let is_plain = || !cx.revision.is_modern() || !declares_extension(cx, request);
    if book.outcomes.is_empty() || request.method() != "tools/call" || !is_plain() {
        return;
    }
    let call = call_print(request);
    let is_final = book.outcomes.contains_key(&call) && response.result_type().is_none_or(|kind| kind == "complete");
    if let Some(outcome) = is_final.then(|| Outcome::of(response)).flatten() {
        compare(cx, book, call, false, outcome);
    }
}

/// A tool may answer differently each time. But if a call is made as a task and directly by turns, and each way twice
/// gives its own outcome, then the way is what makes the difference.
fn compare(cx: &mut Context<'_>, book: &mut Book, call: u64, as_task: bool, outcome: Outcome) {
    if book.outcomes.len() >= MAX_REMEMBERED {
        book.outcomes.clear();
    }
    let latest = book.outcomes.entry(call).or_default();
    latest.push((as_task, outcome));
    latest.drain(..latest.len().saturating_sub(4));
    let [(true, task), (false, direct), (true, task_again), (false, direct_again)] = latest[..] else { return };
    if (task, direct) != (task_again, direct_again) || task == direct {
        return;
    }
    let message = || match task.kind == direct.kind {
        true => "as a task, the call gives another result than it does directly".to_owned(),
        false => format!("the call gives {} as a task, and {} directly", task.describe(), direct.describe()),
    };
    match (task.kind, direct.kind) {
        (_, Kind::Error(Some(code::MISSING_CAPABILITY | code::INVALID_REQUEST))) => {}
        (Kind::Success, Kind::Error(_)) if cx.revision.is_modern() => {
            cx.fail(ids::TASKS_EXTENSION_MISSING_CAPABILITY_ERROR, message);
        }
        (Kind::Error(_), Kind::ToolError) if cx.revision.is_modern() => cx.fail(ONLY_PROTOCOL_ERRORS, message),
        (Kind::Error(_), Kind::ToolError) | (Kind::ToolError, Kind::Error(_)) => cx.fail(OUTCOME, message),
        // A tool may know that it runs as a task, and say so.
        _ => cx.fail_at_most(Severity::Warning, either(cx, OUTCOME, ids::TASKS_EXTENSION_STATUS_PAYLOAD), message),
    }
}
