//! In 2025-11-25, a message that belongs to a task names it in `_meta`, unless it names it anyway.

use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::{brief, clip};
use mcp_proctor_scenarios::wire::meta;
use serde_json::Value;

use super::table::Book;
use crate::judge::{Context, Request};

const MARKED: RequirementId = ids::TASKS_RELATED_TASK_MARKED;

pub fn absent(cx: &mut Context<'_>, message: Message<'_>) {
    cx.check(ids::TASKS_RELATED_TASK_NOT_REPEATED, message.meta(meta::RELATED_TASK).is_none(), || {
        format!("`_meta` has `{}`", meta::RELATED_TASK)
    });
}

pub fn present(cx: &mut Context<'_>, message: Message<'_>, id: &Value, ceiling: Severity, what: &str) {
    match message.meta(meta::RELATED_TASK).map(|mark| &mark["taskId"]) {
        Some(named) if named == id => cx.pass(MARKED),
        // The shapes report that.
        Some(named) if !named.is_string() => {}
        named => cx.fail_at_most(ceiling, MARKED, || {
            format!("the related task in {what}: expected {}, found {}", brief(Some(id)), brief(named))
        }),
    }
}

/// A request from the side whose tasks are in `book`.
pub fn request(cx: &mut Context<'_>, book: &mut Book, request: &Request) {
    if book.tasks.is_empty() || cx.revision.is_modern() {
        return;
    }
    let now = book.tick();
    if let Some(task) = request.message().meta(meta::RELATED_TASK).and_then(|mark| book.named(mark)) {
        task.asking = Some((request.id.clone(), now));
        return cx.pass(MARKED);
    }
    // A question is a task's if the other side waits for that task's result, and for nothing else.
    let asker = cx.conversation.side(cx.sender().peer());
    let mut waiting = asker.pending.values().filter(|one| !asker.cancelled.contains(&one.id));
    if matches!(request.method(), "elicitation/create" | "sampling/createMessage")
        && let (Some(only), None) = (waiting.next(), waiting.next())
        && only.method() == "tasks/result"
    {
        present(cx, request.message(), &only.params()["taskId"], Severity::Error, request.method());
    }
}

pub fn response(cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
    let id = request.message().meta(meta::RELATED_TASK).map(|mark| &mark["taskId"]);
    if let Some(id) = id.filter(|id| id.is_string() && response.result().is_some()) {
        present(cx, response, id, Severity::Error, &format!("the result of {}", clip(request.method(), 100)));
    }
}

/// The page on progress shows a task's progress, and says nothing of this metadata.
pub fn progress(cx: &mut Context<'_>, book: &Book, notification: Message<'_>) {
    let token = notification.params().get(meta::PROGRESS_TOKEN).filter(|_| cx.revision.has_core_tasks());
    let mut running = book.tasks.iter().filter(|(_, task)| task.ended.is_none() && task.resolved.is_none());
    if let Some((id, _)) = token.and_then(|token| running.find(|(_, task)| task.token.as_ref() == Some(token))) {
        present(cx, notification, &id.as_str().into(), Severity::Warning, "its progress");
    }
}
