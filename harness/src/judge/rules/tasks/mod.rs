//! Rules for tasks, by which a slow request is answered at once with a task id, and its result is fetched later.
//!
//! There are two versions. Tasks are part of the *core* protocol in 2025-11-25, and an *extension* in modern revisions.
//! The *requestor* asks for a task and the *receiver* runs it. In the core version, either side can be either.
//!
//! The [`Tasks`] rule keeps a [`TaskTable`] for each receiver, and hands each message to the module that checks it:
//!
//! | Module | Checks |
//! |---|---|
//! | `creation` | A new task's status and id |
//! | `states` | The receiver's answers to the task methods, and its reports of a task's status |
//! | `outcomes` | The result in which a task ends |
//! | `input` | A task's requests for input |
//! | `related_task` | The `_meta` that ties a message to its task |
//! | `requestor` | How the requestor polls and cancels |
//!
//! `negotiation`, `extension_negotiation` and `notifications` are rules of their own, which need no table.

mod creation;
mod extension_negotiation;
mod input;
mod negotiation;
mod notifications;
mod outcomes;
mod related_task;
mod requestor;
mod states;
mod table;

use std::sync::Arc;

use mcp_proctor_scenarios::catalogue::RequirementId;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::{TASKS_CAPABILITY, declares, is_unrelated_to_request};
use mcp_proctor_scenarios::{Message, Role};
use serde_json::Value;
use table::TaskTable;

use crate::judge::rate_limit::is_throttling;
use crate::judge::rules::support::PerRole;
use crate::judge::{Context, HttpExchange, Request, Rule, Spot};

/// How many tasks, keys or cursors are remembered. Later ones are not judged.
const MAX_REMEMBERED: usize = 10_000;

pub fn all() -> Vec<Box<dyn Rule>> {
    vec![
        Box::<Tasks>::default(),
        Box::<negotiation::Negotiation>::default(),
        Box::new(extension_negotiation::ExtensionNegotiation),
        Box::<notifications::TaskNotifications>::default(),
    ]
}

#[derive(Default)]
struct Tasks {
    /// By the side that runs the tasks.
    tables: PerRole<TaskTable>,
}

impl Rule for Tasks {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if !revision_has_tasks(cx) {
            return;
        }
        if is_task_method(request) {
            let table = &mut self.tables[cx.sender().peer()];
            table.note_request(request);
            requestor::check_request(cx, table, request);
            related_task::check_absent(cx, request.message());
        } else {
            related_task::check_receivers_request(cx, &mut self.tables[cx.sender()], request);
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        let sender = cx.sender();
        match notification.method() {
            "notifications/tasks/status" | "notifications/tasks" if revision_has_tasks(cx) => {
                related_task::check_absent(cx, notification);
                states::check_report(cx, &mut self.tables[sender], notification.params(), None);
            }
            "notifications/progress" => related_task::check_progress(cx, &self.tables[sender], notification),
            "notifications/cancelled" => requestor::check_cancelled(cx, &mut self.tables[sender.peer()], notification),
            _ => {}
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if !revision_has_tasks(cx) {
            return;
        }
        let table = &mut self.tables[cx.sender()];
        if is_task_method(request) {
            if let Some(asked_at) = table.pending_requests.remove(&request.id)
                && !is_about_circumstances(cx, response)
            {
                states::check_response(cx, table, request, response, asked_at);
            }
        } else if let Some(task) = created_task(cx, request, response) {
            creation::check_new_task(cx, table, request, task);
        } else {
            outcomes::check_direct_response(cx, table, request, response);
            related_task::check_response(cx, request, response);
        }
    }

    fn response_to_invalid(&mut self, cx: &mut Context<'_>, request: &Request, _: Message<'_>) {
        self.tables[cx.sender()].pending_requests.remove(&request.id);
    }

    fn end(&mut self, cx: &mut Context<'_>) {
        for requestor in [Role::Server, Role::Client] {
            let table = &self.tables[requestor.peer()];
            requestor::check_followed_to_end(&mut cx.against(requestor, None), table, requestor);
        }
    }
}

/// Picks the requirement that is in force, of two that say the same for the core version and for the extension.
fn core_or_extension(cx: &Context<'_>, core: RequirementId, extension: RequirementId) -> RequirementId {
    if cx.revision.is_modern() { extension } else { core }
}

fn revision_has_tasks(cx: &Context<'_>) -> bool {
    cx.revision.has_core_tasks() || cx.revision.is_modern()
}

fn is_task_method(request: &Request) -> bool {
    request.method().starts_with("tasks/")
}

/// The task that a response creates, if it does.
fn created_task<'a>(cx: &Context<'_>, request: &Request, response: Message<'a>) -> Option<&'a Value> {
    let result = response.result()?;
    if is_task_method(request) {
        None
    } else if cx.revision.is_modern() {
        (response.result_type() == Some("task")).then_some(result)
    } else {
        let asked_for_task = request.params().get("task").is_some();
        (asked_for_task && result["task"].is_object()).then_some(&result["task"])
    }
}

/// Whether a tool's result has this member of a task, and no `content`.
fn has_task_instead_of_content(request: &Request, response: Message<'_>, task_member: &str) -> bool {
    request.method() == "tools/call"
        && response.result().is_some_and(|result| result.get(task_member).is_some() && result.get("content").is_none())
}

fn client_declares_extension(cx: &Context<'_>, request: &Request) -> bool {
    cx.conversation.client_capabilities(request).is_some_and(|capabilities| declares(capabilities, TASKS_CAPABILITY))
}

fn server_declares_extension(cx: &Context<'_>) -> bool {
    cx.conversation.declared(Role::Server, TASKS_CAPABILITY) == Some(true)
}

/// What to mark in a response that is of the wrong kind: its error code, or else its result.
fn code_or_result(response: Message<'_>) -> Spot<'_> {
    Spot::Below(response.0, if response.error().is_some() { "/error/code" } else { "/result" })
}

fn describe_answer(response: Message<'_>) -> String {
    match response.error() {
        Some(error) => format!("the error {}", brief(Some(error))),
        None if response.is_tool_error() => "a result with `isError`".to_owned(),
        None => "an ordinary result".to_owned(),
    }
}

/// Whether a response is about credentials, load or an ended session, and so says nothing of tasks.
fn is_about_circumstances(cx: &Context<'_>, response: Message<'_>) -> bool {
    if is_throttling(response) {
        return true;
    }
    let Some(status) = cx.exchange().and_then(HttpExchange::status) else { return false };
    let session_has_ended = status == 404 && !cx.revision.is_modern();
    cx.sender() == Role::Server && (is_unrelated_to_request(status) || session_has_ended)
}
