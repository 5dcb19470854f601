//! Running a tool as a task: in the core protocol of 2025-11-25, and as an extension after it.
//!
//! A tool's `execution.taskSupport` says whether it can be one. That holds in the modern era too, although the
//! member is not listed there.

mod methods;
mod store;
mod task;

use std::sync::Arc;
use std::time::Duration;

use mcp_proctor_scenarios::Transport;
use mcp_proctor_scenarios::wire::{TASKS_CAPABILITY, TASKS_EXTENSION, code, declares};
pub(super) use methods::dispatch;
use serde_json::{Value, json};
pub(super) use store::Tasks;
pub(super) use task::Task;

use super::admission::Caller;
use super::capabilities::offers;
use super::methods::{called_tool, run_tool};
use super::{Change, Entry, MethodCall, MethodResult, Stop, response_packet};
use crate::Feature;
use crate::connection::{Channel, Exchange};

const MAX_TTL: Duration = Duration::from_secs(10 * 60);

/// Adds tasks to the server's capabilities.
pub(super) fn declare(call: &MethodCall, capabilities: &mut Value) {
    if call.revision.is_modern() {
        capabilities["extensions"][TASKS_EXTENSION] = json!({});
        return;
    }
    capabilities["tasks"] = json!({"cancel": {}, "requests": {"tools": {"call": {}}}});
    // Callers without a session cannot be told apart, so a list would show each the tasks of all.
    if !call.lacks_session() {
        capabilities["tasks"]["list"] = json!({});
    }
}

/// Fails unless a modern request declares the extension.
pub(super) fn require_extension(call: &MethodCall) -> Result<(), Stop> {
    if declares_extension(call) { Ok(()) } else { call.refuse_if_missing([TASKS_CAPABILITY]) }
}

fn declares_extension(call: &MethodCall) -> bool {
    declares(call.capabilities(), TASKS_CAPABILITY)
}

/// Whether this call of `tool` is to be a task. Fails if the client and the tool cannot agree on that.
pub(super) fn is_wanted(call: &MethodCall, tool: &Entry) -> Result<bool, Stop> {
    let support = tool.task_support();
    let is_required = support == Some("required");
    // In the modern era the server decides.
    if call.revision.is_modern() {
        if support.is_none() || !offers(call, Feature::Tasks) {
            return Ok(false);
        }
        if is_required {
            require_extension(call)?;
        }
        return Ok(declares_extension(call));
    }
    // In 2025-11-25 the client asks, with the parameter `task`.
    let is_asked_for = call.params().get("task").is_some();
    if !is_asked_for && !is_required {
        return Ok(false);
    }
    if !offers(call, Feature::Tasks) {
        return Ok(false);
    }
    if support.is_none() {
        return Err(Stop::error(code::METHOD_NOT_FOUND, format!("`{}` does not run as a task", tool.key())));
    }
    if !is_asked_for {
        return Err(Stop::error(code::METHOD_NOT_FOUND, format!("`{}` runs only as a task", tool.key())));
    }
    Ok(true)
}

/// Starts the tool as a task, and returns the result that tells the client of it.
pub(super) async fn start(call: &MethodCall, tool: &Entry) -> MethodResult {
    let is_modern = call.revision.is_modern();
    if is_modern && let Some(question) = tool.first_question {
        call.ask(question()).await?;
    }
    let ttl = if is_modern { MAX_TTL } else { requested_ttl(call)? };
    let task = call.server.tasks.create(call, ttl)?;
    let mut created = task.report();
    tokio::spawn(run_to_end(background_call(call, &task), task));
    if is_modern {
        created["resultType"] = "task".into();
        return Ok(created);
    }
    Ok(json!({"task": created}))
}

/// A copy of `call` for `task` to run. The request is answered by then, so progress and logs are thrown away.
fn background_call(call: &MethodCall, task: &Arc<Task>) -> MethodCall {
    let (unread_channel, _) = Channel::for_byte_stream();
    let exchange = Exchange::new(call.exchange.handler.clone(), Transport::Memory, Arc::default(), unread_channel);
    let caller = Caller {
        peer: call.peer.clone(),
        revision: call.revision,
        session_capabilities: call.session_capabilities.clone(),
    };
    MethodCall {
        answers: call.answers.lock().take().into(),
        task: Some(task.clone()),
        ..MethodCall::new(call.server.clone(), exchange, call.input.clone(), caller)
    }
}

fn requested_ttl(call: &MethodCall) -> Result<Duration, Stop> {
    let malformed = || Stop::invalid_params("`task` must be an object, and its `ttl` a number of milliseconds");
    let task = call.params()["task"].as_object().ok_or_else(malformed)?;
    let Some(ttl) = task.get("ttl") else { return Ok(MAX_TTL) };
    let milliseconds = ttl.as_f64().filter(|ttl| *ttl >= 0.0).ok_or_else(malformed)?;
    Ok(Duration::from_millis(milliseconds as u64).min(MAX_TTL))
}

/// Runs the tool until the task has ended, whether it finishes, expires or is cancelled.
async fn run_to_end(call: MethodCall, task: Arc<Task>) {
    let tool_call = async { run_tool(&call, called_tool(&call)?).await };
    let running = async {
        tokio::select! {
            biased;
            outcome = tool_call => task.finish(tool_response(&call, outcome)),
            () = tokio::time::sleep(task.ttl) => { task.cancel(); }
            // A legacy task belongs to its session.
            () = call.peer.ended(), if !call.revision.is_modern() => { task.cancel(); }
        }
        // The last change has yet to be announced.
        std::future::pending().await
    };
    tokio::select! {
        biased;
        () = running => {}
        () = follow_changes(&call, &task) => {}
    }
}

/// Returns when the task has ended. In the modern era, announces each of its changes meanwhile.
async fn follow_changes(call: &MethodCall, task: &Task) {
    let mut changes = task.changes();
    loop {
        let has_ended = changes.borrow_and_update().has_ended();
        if call.revision.is_modern() {
            call.server.announce(Change::Task(&task.detailed_report())).await;
        }
        if has_ended || changes.changed().await.is_err() {
            return;
        }
    }
}

/// The response that the call would have got if it had not become a task.
fn tool_response(call: &MethodCall, outcome: MethodResult) -> Value {
    response_packet(Transport::Memory, call.revision, "tools/call", Value::Null, outcome).message.unwrap_or_default()
}
