//! Checks that the tasks extension is used only if both sides declare it. The client only declares that it can handle
//! tasks, and the server decides which requests become one.

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::{TASKS_CAPABILITY, code, declares};
use mcp_proctor_scenarios::{Message, Role};

use super::{
    client_declares_extension, code_or_result, created_task, describe_answer, has_task_instead_of_content,
    is_about_circumstances, server_declares_extension,
};
use crate::judge::{Context, Request, Rule, Spot};

pub struct ExtensionNegotiation;

impl Rule for ExtensionNegotiation {
    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if cx.revision.is_modern() && cx.is_judged() && !is_about_circumstances(cx, response) {
            check_extension_task(cx, request, response);
            check_extension_needed(cx, request, response);
        }
    }

    /// Whatever else is wrong with a request, a client without the extension can do nothing with a task.
    fn response_to_invalid(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if cx.revision.is_modern() && created_task(cx, request, response).is_some() {
            check_extension_task(cx, request, response);
        }
    }
}

/// In the extension, a task is marked as one, and is created only if both sides declare the extension.
fn check_extension_task(cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
    let cx = &mut cx.at(Spot::Below(response.0, "/result/resultType"));
    if created_task(cx, request, response).is_none() {
        if has_task_instead_of_content(request, response, "taskId") {
            cx.fail(ids::TASKS_EXTENSION_RESULT_TYPE, || {
                format!("a task has `resultType` {}", brief(response.0["result"].get("resultType")))
            });
        }
        return;
    }
    cx.pass(ids::TASKS_EXTENSION_RESULT_TYPE);
    let message = || format!("{} was answered with a task", request.method());
    if !client_declares_extension(cx, request) {
        cx.fail(ids::TASKS_EXTENSION_ONLY_WHEN_DECLARED, message);
    } else if let Some(server_declares) = cx.conversation.declared(Role::Server, TASKS_CAPABILITY) {
        cx.check(ids::TASKS_EXTENSION_DECLARED, server_declares, message);
    }
}

/// A request that needs the extension, from a client that does not declare it, must get the error that says so.
fn check_extension_needed(cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
    let method = request.method();
    let needs_extension = match method {
        "tasks/get" | "tasks/update" | "tasks/cancel" => true,
        // A server need not have subscriptions. One that it accepts is judged in `notifications.rs`.
        "subscriptions/listen" if response.error_code().is_some_and(|number| number != code::METHOD_NOT_FOUND) => {
            request.params()["notifications"]["taskIds"].get(0).is_some()
        }
        _ => false,
    };
    if !needs_extension || client_declares_extension(cx, request) || !server_declares_extension(cx) {
        return;
    }
    let required = &response.0["error"]["data"]["requiredCapabilities"];
    // The shapes report `requiredCapabilities` that is missing altogether.
    let names_other_capability = required.is_object() && !declares(required, TASKS_CAPABILITY);
    let is_right_error = response.error_code() == Some(code::MISSING_CAPABILITY) && !names_other_capability;
    let spot = if names_other_capability { required.into() } else { code_or_result(response) };
    cx.at(spot).check(ids::TASKS_EXTENSION_MISSING_CAPABILITY_ERROR, is_right_error, || {
        format!("{method} got {}", describe_answer(response))
    });
}
