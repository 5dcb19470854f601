//! Checks the `related-task` entry in `_meta`, which the core version of tasks has.
//!
//! A message that belongs to a task must name the task there. A message that has a `taskId` of its own should not.

use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::meta;
use serde_json::Value;

use super::table::{InputRequest, TaskTable};
use crate::judge::rules::support::short;
use crate::judge::{Context, Request, Spot};

/// Checks that a message with its own `taskId` has no entry.
pub fn check_absent(cx: &mut Context<'_>, message: Message<'_>) {
    let entry = message.meta(meta::RELATED_TASK);
    cx.at(entry.unwrap_or(message.0)).check(ids::TASKS_RELATED_TASK_NOT_REPEATED, entry.is_none(), || {
        format!("`_meta` has `{}`", meta::RELATED_TASK)
    });
}

/// Checks that a message's entry names the task `task_id`. `what` describes the message.
pub fn check_present(cx: &mut Context<'_>, message: Message<'_>, task_id: &Value, severity: Severity, what: &str) {
    match related_task_id(message) {
        Some(named) if named == task_id => cx.pass(ids::TASKS_RELATED_TASK_MARKED),
        // The shapes report that.
        Some(named) if !named.is_string() => {}
        named => {
            let body = message.result().or(message.0.get("params")).unwrap_or(message.0);
            let spot = named.map_or(Spot::Below(body, "/_meta"), Spot::Value);
            cx.at(spot).fail_at_most(severity, ids::TASKS_RELATED_TASK_MARKED, || {
                let named = named.map_or("no task".to_owned(), |id| format!("the task {}", brief(Some(id))));
                format!("{what} belongs to the task {}, and its `_meta` names {named}", brief(Some(task_id)))
            });
        }
    }
}

/// Checks a request from the side that runs the tasks in `table`, which it may be making on behalf of one.
pub fn check_receivers_request(cx: &mut Context<'_>, table: &mut TaskTable, request: &Request) {
    if table.tasks.is_empty() || cx.revision.is_modern() {
        return;
    }
    let now = table.tick();
    if let Some(entry) = request.message().meta(meta::RELATED_TASK)
        && let Some(task) = table.task_named_in(entry)
    {
        task.input_request = Some(InputRequest { id: request.id.clone(), seen: now });
        return cx.pass(ids::TASKS_RELATED_TASK_MARKED);
    }
    if !matches!(request.method(), "elicitation/create" | "sampling/createMessage") {
        return;
    }
    // The request must be for a task if the requestor waits for that task's result and for nothing else.
    let requestor = cx.conversation.side(cx.sender().peer());
    let mut awaited = requestor.pending.values().filter(|pending| requestor.awaits(&pending.id));
    if let Some(only) = awaited.next()
        && awaited.next().is_none()
        && only.method() == "tasks/result"
    {
        check_present(cx, request.message(), &only.params()["taskId"], Severity::Error, request.method());
    }
}

/// Checks that the result of a request that belongs to a task names the same task.
pub fn check_response(cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
    if let Some(task_id) = related_task_id(request.message())
        && task_id.is_string()
        && response.result().is_some()
    {
        check_present(cx, response, task_id, Severity::Error, &format!("the result of {}", short(request.method())));
    }
}

/// Checks the progress of a running task. It is only a warning, as the specification's example of that has no entry.
pub fn check_progress(cx: &mut Context<'_>, table: &TaskTable, notification: Message<'_>) {
    if !cx.revision.has_core_tasks() {
        return;
    }
    let Some(token) = notification.params().get(meta::PROGRESS_TOKEN) else { return };
    let mut running = table.tasks.iter().filter(|(_, task)| !task.is_over());
    if let Some((id, _)) = running.find(|(_, task)| task.origin.progress_token.as_ref() == Some(token)) {
        check_present(cx, notification, &id.as_str().into(), Severity::Warning, "the task's progress");
    }
}

fn related_task_id(message: Message<'_>) -> Option<&Value> {
    message.meta(meta::RELATED_TASK).map(|entry| &entry["taskId"])
}
