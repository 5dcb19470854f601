//! Tasks are asked for, made and refused according to what each side and each tool declares.

use std::sync::Arc;

use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::{TASKS_CAPABILITY, code, declares, task_support};
use mcp_proctor_scenarios::{Message, Role};

use super::table::{call_print, created};
use super::{declares_extension, is_turned_away};
use crate::judge::{Context, Request, Rule};

const IGNORED: RequirementId = ids::TASKS_UNDECLARED_TASK_IGNORED;
const TOOL_TASKS: &str = "tasks.requests.tools.call";

#[derive(Default)]
pub struct Negotiation {
    /// By the receiver: the latest request that it refused with a `task` that it should have ignored, and its error.
    refused: [Option<(u64, String)>; 2],
    /// The client has asked for a task.
    has_asked: bool,
}

impl Rule for Negotiation {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if !cx.revision.has_core_tasks() || !cx.is_judged() {
            return;
        }
        let (method, asks) = (request.method(), asks_for_task(request));
        if method != "tools/call" {
            if let Some(declared) = asks.then(|| accepts_tasks(cx, cx.sender().peer(), method)).flatten() {
                cx.check(ids::TASKS_ONLY_WHEN_DECLARED, declared, || format!("{method} has `task`"));
            }
            return;
        }
        self.has_asked |= asks;
        // Tasks are optional, so a client that knows nothing of them is not bound by what a tool says.
        let knows_tasks = self.has_asked || cx.conversation.declared(Role::Client, "tasks") == Some(true);
        let problem = match (cx.conversation.declared(Role::Server, TOOL_TASKS), support(cx, request), asks) {
            (Some(false), _, true) => Some("is called as a task, and the server does not declare that"),
            (Some(true), Some(None), true) => Some("is called as a task, which it does not support"),
            (Some(true), Some(Some("required")), false) if knows_tasks => {
                Some("requires a task, and is called without one")
            }
            (Some(true), Some(Some(_)), true) => None,
            _ => return,
        };
        let message = || format!("{} {}", brief(request.params().get("name")), problem.unwrap_or_default());
        if cx.check(ids::TASKS_TOOL_SUPPORT_OBEYED, problem.is_none(), message) {
            cx.pass(ids::TASKS_ONLY_WHEN_DECLARED);
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if !cx.is_judged() || is_turned_away(cx) {
            return;
        }
        if cx.revision.is_modern() {
            extension(cx, request, response);
        } else if cx.revision.has_core_tasks() {
            self.core(cx, request, response);
        }
    }

    /// Asking against what was declared is itself against the protocol.
    fn response_to_invalid(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let is_about_tasks = asks_for_task(request) || matches!(support(cx, request), Some(Some("required")));
        if is_about_tasks && !cx.revision.is_modern() {
            self.response(cx, request, response);
        }
    }
}

fn asks_for_task(request: &Request) -> bool {
    request.params()["task"].is_object()
}

/// Whether `receiver` declared tasks for this method, if its declaration was seen.
fn accepts_tasks(cx: &Context<'_>, receiver: Role, method: &str) -> Option<bool> {
    cx.conversation.declared(receiver, &format!("tasks.requests.{}", method.replace('/', ".")))
}

/// The task support of the tool that is called, if that tool has been listed.
fn support<'a>(cx: &Context<'a>, request: &Request) -> Option<Option<&'a str>> {
    let name = request.params()["name"].as_str().filter(|_| request.method() == "tools/call")?;
    cx.conversation.tool(name).map(task_support)
}

fn answer(response: Message<'_>) -> String {
    format!("the answer is {}", brief(response.error().or(response.result())))
}

impl Negotiation {
    fn core(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let (method, receiver) = (request.method(), cx.sender());
        if matches!(method, "tasks/list" | "tasks/cancel")
            && cx.conversation.declared(receiver, &method.replace('/', ".")) == Some(true)
        {
            let is_served = response.error_code() != Some(code::METHOD_NOT_FOUND);
            cx.check(ids::TASKS_DECLARED_IS_SERVED, is_served, || format!("{method} got {}", brief(response.error())));
        }
        if method == "tasks/get" && response.result().is_some() && receiver == Role::Server {
            let is_stream = cx.exchange().is_some_and(|exchange| exchange.is_stream());
            cx.check(ids::TASKS_GET_NOT_STREAMED, !is_stream, || {
                "its `Content-Type` is `text/event-stream`".to_owned()
            });
        }
        if !asks_for_task(request) {
            return self.plain(cx, request, response);
        }
        let is_task = created(cx, request, response).is_some();
        match (accepts_tasks(cx, receiver, method), support(cx, request)) {
            (None, _) => {}
            (Some(false), _) if is_task => {
                cx.fail(ids::TASKS_CAPABILITY_DECLARED, || format!("{method} was answered with a task"));
            }
            (Some(false), _) if response.error().is_some() || response.is_tool_error() => {
                self.refused[receiver as usize] = Some((call_print(request), answer(response)));
            }
            (Some(false), _) => cx.pass(IGNORED),
            (Some(true), Some(None)) => {
                let is_refused = response.error_code() == Some(code::METHOD_NOT_FOUND);
                cx.check(ids::TASKS_FORBIDDEN_TASK_ERROR, is_refused, || answer(response));
            }
            (Some(true), None) if method == "tools/call" && !is_task => {}
            // An error, in either form, may mean that the request was not accepted.
            (Some(true), _) if response.error().is_some() || (response.is_tool_error() && !is_task) => {}
            (Some(true), _) => {
                cx.pass(ids::TASKS_CAPABILITY_DECLARED);
                cx.check(ids::TASKS_CREATION_RESULT, is_task, || answer(response));
            }
        }
    }

    fn plain(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let receiver = cx.sender();
        // The shapes allow a task, as they do not see the request.
        if let Some(result) = response.result().filter(|_| request.method() == "tools/call")
            && result.get("task").is_some()
            && result.get("content").is_none()
        {
            return cx.fail(ids::SCHEMA_RESULT, || "a call that asked for no task was answered with one".to_owned());
        }
        if let Some((_, refusal)) = self.refused[receiver as usize].take_if(|(call, _)| *call == call_print(request))
            && response.result().is_some()
            && !response.is_tool_error()
        {
            // The section opens by saying that it is for those who support tasks at all.
            let has_tasks = cx.conversation.declared(receiver, "tasks") == Some(true);
            cx.fail_at_most(if has_tasks { Severity::Error } else { Severity::Warning }, IGNORED, || {
                format!("{} succeeds without `task`; with it, {refusal}", request.method())
            });
        }
        if support(cx, request) != Some(Some("required"))
            || cx.conversation.declared(receiver, TOOL_TASKS) != Some(true)
        {
            return;
        }
        // Another section allows -32600, and a call that we did not make may have had other faults.
        let ceiling = match response.error_code() {
            Some(code::METHOD_NOT_FOUND) => return cx.pass(ids::TASKS_REQUIRED_TASK_ERROR),
            Some(code::INVALID_REQUEST) => Severity::Warning,
            Some(code::INVALID_PARAMS) if !request.event.deliberate => Severity::Warning,
            _ => Severity::Error,
        };
        cx.fail_at_most(ceiling, ids::TASKS_REQUIRED_TASK_ERROR, || answer(response));
    }
}

fn extension(cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
    let method = request.method();
    if created(cx, request, response).is_some() {
        cx.pass(ids::TASKS_EXTENSION_RESULT_TYPE);
        let message = || format!("{method} was answered with a task");
        if cx.check(ids::TASKS_EXTENSION_ONLY_WHEN_DECLARED, declares_extension(cx, request), message)
            && let Some(declared) = cx.conversation.declared(Role::Server, TASKS_CAPABILITY)
        {
            cx.check(ids::TASKS_EXTENSION_DECLARED, declared, message);
        }
    } else if let Some(result) = response.result().filter(|_| method == "tools/call")
        && result.get("taskId").is_some()
        && result.get("content").is_none()
    {
        cx.fail(ids::TASKS_EXTENSION_RESULT_TYPE, || {
            format!("a task has `resultType` {}", brief(result.get("resultType")))
        });
    }
    let needs_it = match method {
        "tasks/get" | "tasks/update" | "tasks/cancel" => true,
        // A server need not have subscriptions, and one that it accepts is judged by its acknowledgment.
        "subscriptions/listen" if response.error_code().is_some_and(|code| code != code::METHOD_NOT_FOUND) => {
            request.params()["notifications"]["taskIds"].get(0).is_some()
        }
        _ => false,
    };
    if needs_it
        && !declares_extension(cx, request)
        && cx.conversation.declared(Role::Server, TASKS_CAPABILITY) == Some(true)
    {
        // The shapes report data that is missing altogether.
        let required = response.error().map(|error| &error["data"]["requiredCapabilities"]);
        let names_it = required.is_some_and(|required| !required.is_object() || declares(required, TASKS_CAPABILITY));
        let holds = response.error_code() == Some(code::MISSING_CAPABILITY) && names_it;
        cx.check(ids::TASKS_EXTENSION_MISSING_CAPABILITY_ERROR, holds, || format!("to {method}, {}", answer(response)));
    }
}
