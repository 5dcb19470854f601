//! Checks that tasks are asked for, created and refused according to what each side and each tool declares.
//!
//! In the core version, the requestor asks for a task with `task` in a request's parameters. In the extension, the
//! client only declares that it can handle tasks, and the server decides which requests become one.

use std::sync::Arc;

use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::{TASKS_CAPABILITY, code, declares, task_support};
use mcp_proctor_scenarios::{Message, Role};

use super::table::call_fingerprint;
use super::{client_declares_extension, created_task, server_declares_extension, was_refused_by_transport};
use crate::judge::rules::support::{PerRole, at_most_warning_if};
use crate::judge::{Context, HttpExchange, Request, Rule};

#[derive(Default)]
pub struct Negotiation {
    /// By the receiver: the latest request that failed when it had a `task` that the receiver should have ignored. If
    /// the same request succeeds without `task`, then `task` was the cause.
    failed_with_task: PerRole<Option<FailedRequest>>,
    /// The client has called a tool as a task, so it knows about tasks.
    client_has_used_tasks: bool,
}

struct FailedRequest {
    fingerprint: u64,
    /// The response, in words.
    answer: String,
}

/// What a tool's definition says in `execution.taskSupport`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum TaskSupport {
    /// The request is not a call of a listed tool.
    Unknown,
    Forbidden,
    Optional,
    Required,
}

impl Rule for Negotiation {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if !cx.revision.has_core_tasks() || !cx.is_judged() {
            return;
        }
        let method = request.method();
        if method == "tools/call" {
            self.check_tool_call(cx, request);
        } else if asks_for_task(request)
            && let Some(is_declared) = declares_tasks_for(cx, cx.sender().peer(), method)
        {
            cx.check(ids::TASKS_ONLY_WHEN_DECLARED, is_declared, || {
                format!("{method} has `task`, and its receiver does not declare tasks for that method")
            });
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if !cx.is_judged() || was_refused_by_transport(cx) {
            return;
        }
        if cx.revision.is_modern() {
            check_extension_task(cx, request, response);
            check_extension_needed(cx, request, response);
        } else if cx.revision.has_core_tasks() {
            check_core_task_method(cx, request.method(), response);
            if asks_for_task(request) {
                self.check_response_with_task(cx, request, response);
            } else {
                self.check_response_without_task(cx, request, response);
            }
        }
    }

    /// Our request that goes against what was declared is deliberate, so its response comes here.
    fn response_to_invalid(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let is_about_tasks = asks_for_task(request) || support_of_called_tool(cx, request) == TaskSupport::Required;
        if is_about_tasks && !cx.revision.is_modern() {
            self.response(cx, request, response);
        }
    }
}

/// The core version.
impl Negotiation {
    fn check_tool_call(&mut self, cx: &mut Context<'_>, request: &Request) {
        let as_task = asks_for_task(request);
        self.client_has_used_tasks |= as_task;
        // Tasks are optional, so a client that knows nothing of them is not bound by what a tool says.
        let knows_tasks = self.client_has_used_tasks || cx.conversation.declared(Role::Client, "tasks") == Some(true);
        let Some(server_declares) = declares_tasks_for(cx, Role::Server, "tools/call") else { return };

        let problem = match support_of_called_tool(cx, request) {
            _ if as_task && !server_declares => "is called as a task, and the server does not declare tasks for tools",
            TaskSupport::Forbidden if as_task => "is called as a task, which it does not support",
            TaskSupport::Optional | TaskSupport::Required if as_task => {
                cx.pass(ids::TASKS_TOOL_SUPPORT_OBEYED);
                cx.pass(ids::TASKS_ONLY_WHEN_DECLARED);
                return;
            }
            TaskSupport::Required if server_declares && knows_tasks => "requires a task, and is called without one",
            _ => return,
        };
        cx.fail(ids::TASKS_TOOL_SUPPORT_OBEYED, || format!("{} {problem}", brief(request.params().get("name"))));
    }

    /// Checks the response to a request that asked for a task.
    fn check_response_with_task(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let method = request.method();
        let Some(is_declared) = declares_tasks_for(cx, cx.sender(), method) else { return };
        let is_task = created_task(cx, request, response).is_some();

        if !is_declared {
            if is_task {
                cx.fail(ids::TASKS_CAPABILITY_DECLARED, || format!("{method} was answered with a task"));
            } else if response.error().is_some() || response.is_tool_error() {
                let failed =
                    FailedRequest { fingerprint: call_fingerprint(request), answer: describe_answer(response) };
                self.failed_with_task[cx.sender()] = Some(failed);
            } else {
                cx.pass(ids::TASKS_UNDECLARED_TASK_IGNORED);
            }
            return;
        }
        let may_not_be_accepted = response.error().is_some() || (response.is_tool_error() && !is_task);
        match support_of_called_tool(cx, request) {
            TaskSupport::Forbidden => {
                let is_refused = response.error_code() == Some(code::METHOD_NOT_FOUND);
                cx.check(ids::TASKS_FORBIDDEN_TASK_ERROR, is_refused, || describe_answer(response));
            }
            // The tool may be one that forbids tasks.
            TaskSupport::Unknown if method == "tools/call" && !is_task => {}
            _ if may_not_be_accepted => {}
            _ => {
                cx.pass(ids::TASKS_CAPABILITY_DECLARED);
                cx.check(ids::TASKS_CREATION_RESULT, is_task, || describe_answer(response));
            }
        }
    }

    /// Checks the response to a request that did not ask for a task.
    fn check_response_without_task(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let receiver = cx.sender();
        // The shapes allow a task here, as they do not see the request.
        if has_task_instead_of_content(request, response, "task") {
            return cx.fail(ids::SCHEMA_RESULT, || "a call that asked for no task was answered with one".to_owned());
        }
        let same_with_task =
            self.failed_with_task[receiver].take_if(|failed| failed.fingerprint == call_fingerprint(request));
        let has_succeeded = response.result().is_some() && !response.is_tool_error();
        if let Some(failed) = same_with_task
            && has_succeeded
        {
            // The specification's section on this may bind only those who support tasks at all.
            let has_any_tasks = cx.conversation.declared(receiver, "tasks") == Some(true);
            cx.fail_at_most(at_most_warning_if(!has_any_tasks), ids::TASKS_UNDECLARED_TASK_IGNORED, || {
                format!("{} succeeds without `task`; with it, {}", request.method(), failed.answer)
            });
        }
        if support_of_called_tool(cx, request) == TaskSupport::Required
            && declares_tasks_for(cx, receiver, "tools/call") == Some(true)
        {
            check_refused_for_lack_of_task(cx, request, response);
        }
    }
}

fn check_refused_for_lack_of_task(cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
    let severity = match response.error_code() {
        Some(code::METHOD_NOT_FOUND) => return cx.pass(ids::TASKS_REQUIRED_TASK_ERROR),
        // Another section of the specification allows this code.
        Some(code::INVALID_REQUEST) => Severity::Warning,
        // A call that we did not make may have had other faults too.
        Some(code::INVALID_PARAMS) if !request.event.deliberate => Severity::Warning,
        _ => Severity::Error,
    };
    cx.fail_at_most(severity, ids::TASKS_REQUIRED_TASK_ERROR, || describe_answer(response));
}

fn check_core_task_method(cx: &mut Context<'_>, method: &str, response: Message<'_>) {
    let receiver = cx.sender();
    match method {
        "tasks/list" | "tasks/cancel"
            if cx.conversation.declared(receiver, &method.replace('/', ".")) == Some(true) =>
        {
            let is_served = response.error_code() != Some(code::METHOD_NOT_FOUND);
            cx.check(ids::TASKS_DECLARED_IS_SERVED, is_served, || format!("{method} got {}", brief(response.error())));
        }
        "tasks/get" if receiver == Role::Server && response.result().is_some() => {
            let is_stream = cx.exchange().is_some_and(HttpExchange::is_stream);
            cx.check(ids::TASKS_GET_NOT_STREAMED, !is_stream, || {
                "the reply's `Content-Type` is `text/event-stream`".to_owned()
            });
        }
        _ => {}
    }
}

/// In the extension, a task is marked as one, and is created only if both sides declare the extension.
fn check_extension_task(cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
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
    let client_declares = client_declares_extension(cx, request);
    cx.check(ids::TASKS_EXTENSION_ONLY_WHEN_DECLARED, client_declares, message);
    if client_declares && let Some(server_declares) = cx.conversation.declared(Role::Server, TASKS_CAPABILITY) {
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
    cx.check(ids::TASKS_EXTENSION_MISSING_CAPABILITY_ERROR, is_right_error, || {
        format!("to {method}, {}", describe_answer(response))
    });
}

fn asks_for_task(request: &Request) -> bool {
    request.params()["task"].is_object()
}

/// Whether `receiver` declared tasks for this method. `None` if its declaration was not seen.
fn declares_tasks_for(cx: &Context<'_>, receiver: Role, method: &str) -> Option<bool> {
    if method == "tools/call" {
        // This is asked for every call of a tool, so the path is not built each time.
        return cx.conversation.declared(receiver, "tasks.requests.tools.call");
    }
    cx.conversation.declared(receiver, &format!("tasks.requests.{}", method.replace('/', ".")))
}

fn support_of_called_tool(cx: &Context<'_>, request: &Request) -> TaskSupport {
    if request.method() != "tools/call" {
        return TaskSupport::Unknown;
    }
    let tool = request.params()["name"].as_str().and_then(|name| cx.conversation.tool(name));
    let Some(tool) = tool else { return TaskSupport::Unknown };
    match task_support(tool) {
        None => TaskSupport::Forbidden,
        Some("required") => TaskSupport::Required,
        Some(_) => TaskSupport::Optional,
    }
}

/// Whether a tool's result has this member of a task, and no `content`.
fn has_task_instead_of_content(request: &Request, response: Message<'_>, task_member: &str) -> bool {
    request.method() == "tools/call"
        && response.result().is_some_and(|result| result.get(task_member).is_some() && result.get("content").is_none())
}

fn describe_answer(response: Message<'_>) -> String {
    format!("the answer is {}", brief(response.error().or(response.result())))
}
