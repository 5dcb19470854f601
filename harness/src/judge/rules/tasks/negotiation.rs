//! Checks that core tasks are asked for, created and refused according to what each side and each tool declares. The
//! requestor asks for one with `task` in a request's parameters.

use std::sync::Arc;

use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::{code, task_support};
use mcp_proctor_scenarios::{Message, Role};

use super::table::call_fingerprint;
use super::{code_or_result, created_task, describe_answer, has_task_instead_of_content, is_about_circumstances};
use crate::judge::rules::support::{PerRole, at_most_warning_if};
use crate::judge::{Context, HttpExchange, Request, Rule, Spot};

#[derive(Default)]
pub struct Negotiation {
    /// By the receiver: the latest request that failed when it had a `task` that it should not have had.
    failed_with_task: PerRole<Option<FailedRequest>>,
    /// The client has called a tool as a task, so it knows about tasks.
    client_has_used_tasks: bool,
}

/// `task` was the cause of the failure if the same request succeeds without it, and then fails again with it.
struct FailedRequest {
    fingerprint: u64,
    error_code: Option<i64>,
    succeeds_without_task: bool,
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
            cx.at(&request.params()["task"]).check(ids::TASKS_ONLY_WHEN_DECLARED, is_declared, || {
                format!("{method} has `task`, and its receiver does not declare tasks for that method")
            });
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if !cx.revision.has_core_tasks() || !cx.is_judged() || is_about_circumstances(cx, response) {
            return;
        }
        let cx = &mut cx.at(code_or_result(response));
        check_task_method(cx, request.method(), response);
        if asks_for_task(request) {
            self.check_response_with_task(cx, request, response);
        } else {
            self.check_response_without_task(cx, request, response);
        }
    }

    /// Our request that goes against what was declared is deliberate, so its response comes here.
    fn response_to_invalid(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let is_about_tasks = asks_for_task(request) || support_of_called_tool(cx, request) == TaskSupport::Required;
        if is_about_tasks {
            self.response(cx, request, response);
        }
    }
}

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
        let member = if as_task { "/task" } else { "/name" };
        cx.at(Spot::Below(request.params(), member))
            .fail(ids::TASKS_TOOL_SUPPORT_OBEYED, || format!("{} {problem}", brief(request.params().get("name"))));
    }

    /// Checks the response to a request that asked for a task.
    fn check_response_with_task(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let method = request.method();
        let Some(is_declared) = declares_tasks_for(cx, cx.sender(), method) else { return };
        let is_task = created_task(cx, request, response).is_some();

        if !is_declared {
            if is_task {
                cx.at(&response.0["result"]["task"])
                    .fail(ids::TASKS_CAPABILITY_DECLARED, || format!("{method} was answered with a task"));
            } else if response.error().is_some() || response.is_tool_error() {
                if self.is_failure_due_to_task(cx, request, response) {
                    report_task_not_ignored(cx, method, response);
                }
            } else {
                cx.pass(ids::TASKS_UNDECLARED_TASK_IGNORED);
            }
            return;
        }
        let may_not_be_accepted = response.error().is_some() || (response.is_tool_error() && !is_task);
        match support_of_called_tool(cx, request) {
            TaskSupport::Forbidden if response.error_code() == Some(code::METHOD_NOT_FOUND) => {
                cx.pass(ids::TASKS_FORBIDDEN_TASK_ERROR);
            }
            TaskSupport::Forbidden => {
                if response.error().is_none() || self.is_failure_due_to_task(cx, request, response) {
                    let answer = if is_task { "a task".to_owned() } else { describe_answer(response) };
                    cx.fail(ids::TASKS_FORBIDDEN_TASK_ERROR, || format!("the call got {answer}"));
                }
            }
            // The tool may be one that forbids tasks.
            TaskSupport::Unknown if method == "tools/call" && !is_task => {}
            _ if may_not_be_accepted => {}
            _ => {
                cx.pass(ids::TASKS_CAPABILITY_DECLARED);
                cx.check(ids::TASKS_CREATION_RESULT, is_task, || format!("{method} got a result with no `task` in it"));
            }
        }
    }

    /// Notes that a request with `task` failed. Returns whether that is now known to be because of `task`.
    fn is_failure_due_to_task(&mut self, cx: &Context<'_>, request: &Request, response: Message<'_>) -> bool {
        let (fingerprint, error_code) = (call_fingerprint(request), response.error_code());
        let failed = FailedRequest { fingerprint, error_code, succeeds_without_task: false };
        self.failed_with_task[cx.sender()].replace(failed).is_some_and(|earlier| {
            earlier.fingerprint == fingerprint && earlier.error_code == error_code && earlier.succeeds_without_task
        })
    }

    /// Checks the response to a request that did not ask for a task.
    fn check_response_without_task(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let receiver = cx.sender();
        // The shapes allow a task here, as they do not see the request.
        if has_task_instead_of_content(request, response, "task") {
            return cx
                .at(&response.0["result"]["task"])
                .fail(ids::SCHEMA_RESULT, || "a call that asked for no task was answered with one".to_owned());
        }
        if let Some(failed) = &mut self.failed_with_task[receiver]
            && failed.fingerprint == call_fingerprint(request)
        {
            failed.succeeds_without_task = response.result().is_some() && !response.is_tool_error();
        }
        if support_of_called_tool(cx, request) == TaskSupport::Required
            && declares_tasks_for(cx, receiver, "tools/call") == Some(true)
        {
            check_refused_for_lack_of_task(cx, request, response);
        }
    }
}

fn report_task_not_ignored(cx: &mut Context<'_>, method: &str, response: Message<'_>) {
    // The specification's section on this may bind only those who support tasks at all.
    let has_any_tasks = cx.conversation.declared(cx.sender(), "tasks") == Some(true);
    cx.fail_at_most(at_most_warning_if(!has_any_tasks), ids::TASKS_UNDECLARED_TASK_IGNORED, || {
        format!("{method} succeeds without `task`, and with it gets {}", describe_answer(response))
    });
}

fn check_refused_for_lack_of_task(cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
    let severity = match response.error_code() {
        Some(code::METHOD_NOT_FOUND) => return cx.pass(ids::TASKS_REQUIRED_TASK_ERROR),
        // Another section of the specification allows this code.
        Some(code::INVALID_REQUEST) => Severity::Warning,
        // A call that we did not make may have had other faults too.
        Some(code::INVALID_PARAMS) if !request.event.deliberate => Severity::Warning,
        // Something behind the server may have failed before the call was looked at.
        Some(code::INTERNAL_ERROR) if !names_tasks(response) => Severity::Warning,
        _ => Severity::Error,
    };
    cx.fail_at_most(severity, ids::TASKS_REQUIRED_TASK_ERROR, || format!("the call got {}", describe_answer(response)));
}

fn names_tasks(response: Message<'_>) -> bool {
    response.0["error"]["message"].as_str().is_some_and(|text| text.to_ascii_lowercase().contains("task"))
}

fn check_task_method(cx: &mut Context<'_>, method: &str, response: Message<'_>) {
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
            cx.at(Spot::Header("content-type")).check(ids::TASKS_GET_NOT_STREAMED, !is_stream, || {
                "the reply's `Content-Type` is `text/event-stream`".to_owned()
            });
        }
        _ => {}
    }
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
