//! Running a tool as a task: in the core protocol of 2025-11-25, and as an extension after it.
//!
//! A tool says by `execution.taskSupport` whether it can. The modern era does not list that member, but goes by it.

mod methods;
mod store;

use std::sync::Arc;
use std::time::Duration;

use mcp_proctor_scenarios::Transport;
use mcp_proctor_scenarios::wire::{TASKS_CAPABILITY, TASKS_EXTENSION, code, declares};
pub(super) use methods::dispatch;
use serde_json::{Value, json};
pub(crate) use store::{Task, Tasks};

use super::features::offers;
use super::methods::{called_tool, run_tool};
use super::{Call, Change, Outcome, Stop, answer};
use crate::Feature;
use crate::connection::channel::Channel;
use crate::connection::exchange::Exchange;
use crate::server::surface::Entry;

const MAX_TTL: Duration = Duration::from_secs(10 * 60);

pub(super) fn declare(call: &Call, capabilities: &mut Value) {
    if call.revision.is_modern() {
        capabilities["extensions"][TASKS_EXTENSION] = json!({});
        return;
    }
    capabilities["tasks"] = json!({"cancel": {}, "requests": {"tools": {"call": {}}}});
    // Callers without a session cannot be told apart, so a list would show each the tasks of all.
    if !call.is_forgetful() {
        capabilities["tasks"]["list"] = json!({});
    }
}

/// Fails unless a modern request declares the extension.
pub(super) fn require_extension(call: &Call) -> Result<(), Stop> {
    call.require((!declares(call.capabilities(), TASKS_CAPABILITY)).then_some(TASKS_CAPABILITY))
}

/// Whether this call of `tool` is to be a task.
pub(super) fn is_wanted(call: &Call, tool: &Entry) -> Result<bool, Stop> {
    let refuse = |why| Err(Stop::error(code::METHOD_NOT_FOUND, format!("`{}` {why} as a task", tool.key())));
    let (support, modern) = (tool.task_support(), call.revision.is_modern());
    let asked = || call.params().get("task").is_some();
    match support {
        None if modern || !asked() => Ok(false),
        _ if !offers(call, Feature::Tasks) => Ok(false),
        None => refuse("does not run"),
        Some("required") if modern => require_extension(call).map(|()| true),
        Some(_) if modern => Ok(require_extension(call).is_ok()),
        Some("required") if !asked() => refuse("runs only"),
        Some(_) => Ok(asked()),
    }
}

/// Creates the task, and gives the result that says so.
pub(super) async fn start(call: &Call, tool: &Entry) -> Outcome {
    let modern = call.revision.is_modern();
    if let Some(question) = tool.first_question.filter(|_| modern) {
        call.ask(question()).await?;
    }
    let task = call.mock().0.tasks.create(call, if modern { MAX_TTL } else { requested_ttl(call)? })?;
    // The request has had its answer by the time that the tool runs, so its progress and logs go nowhere.
    let nowhere = Exchange::new(call.mock(), Transport::Memory, Arc::default(), Channel::new(false).0);
    let mut own = Call::new(&nowhere, &call.input, call.peer.clone(), call.revision, call.declared.clone());
    (own.answers, own.task) = (call.answers.lock().take().into(), Some(task.clone()));
    let mut created = task.report();
    tokio::spawn(work(own, task));
    if modern {
        created["resultType"] = "task".into();
        return Ok(created);
    }
    Ok(json!({"task": created}))
}

fn requested_ttl(call: &Call) -> Result<Duration, Stop> {
    let malformed = || Stop::invalid_params("`task` must be an object, and its `ttl` a number of milliseconds");
    let Some(ttl) = call.params()["task"].as_object().ok_or_else(malformed)?.get("ttl") else { return Ok(MAX_TTL) };
    let milliseconds = ttl.as_f64().filter(|ttl| *ttl >= 0.0).ok_or_else(malformed)?;
    Ok(Duration::from_millis(milliseconds as u64).min(MAX_TTL))
}

/// Runs the tool until the task ends in any way, and tells subscribers of each change.
async fn work(call: Call, task: Arc<Task>) {
    let modern = call.revision.is_modern();
    let tell = async {
        let mut changes = task.changes();
        loop {
            let has_ended = changes.borrow_and_update().has_ended();
            if modern {
                call.mock().0.listeners.announce(Change::Task(&task.detailed_report())).await;
            }
            if has_ended || changes.changed().await.is_err() {
                return;
            }
        }
    };
    let run = async {
        tokio::select! {
            biased;
            outcome = async { run_tool(&call, called_tool(&call)?).await } => task.finish(response(&call, outcome)),
            () = tokio::time::sleep(task.ttl) => { task.cancel(); }
            () = call.peer.ended(), if !modern => { task.cancel(); }
        }
        std::future::pending().await
    };
    tokio::select! { biased; () = run => {}, () = tell => {} }
}

/// The response that the tool's call would have had, had it been no task.
fn response(call: &Call, outcome: Outcome) -> Value {
    answer(Transport::Memory, call.revision, "tools/call", Value::Null, outcome).message.unwrap_or_default()
}
