//! The methods that ask about a task, or change it.

use std::sync::Arc;

use mcp_proctor_scenarios::wire::{code, meta};
use serde_json::{Value, json};

use super::{Task, require_extension, tool_response};
use crate::Replies;
use crate::server::ask::ask_by_request;
use crate::server::methods::no_such_method;
use crate::server::{MethodCall, MethodResult, Stop};

const CURSOR_PREFIX: &str = "tasks-after-";
const PAGE_SIZE: usize = 100;

pub(in crate::server) async fn dispatch(call: &MethodCall) -> MethodResult {
    if call.revision.is_modern() { dispatch_modern(call) } else { dispatch_legacy(call).await }
}

fn dispatch_modern(call: &MethodCall) -> MethodResult {
    match call.message().method() {
        "tasks/get" => Ok(named_task(call)?.detailed_report()),
        "tasks/update" => update(call),
        "tasks/cancel" => {
            named_task(call)?.cancel();
            Ok(json!({}))
        }
        _ => Err(no_such_method(call)),
    }
}

async fn dispatch_legacy(call: &MethodCall) -> MethodResult {
    match call.message().method() {
        "tasks/get" => {
            // A poll is never answered with a stream, whatever the mode.
            call.exchange.state().replies = Replies::Json;
            Ok(named_task(call)?.report())
        }
        "tasks/result" => wait_for_result(call).await,
        "tasks/cancel" => {
            let task = named_task(call)?;
            if task.cancel() { Ok(task.report()) } else { Err(Stop::invalid_params("the task has already ended")) }
        }
        "tasks/list" if !call.lacks_session() => list(call),
        _ => Err(no_such_method(call)),
    }
}

/// The task that the parameter `taskId` names.
fn named_task(call: &MethodCall) -> Result<Arc<Task>, Stop> {
    if call.revision.is_modern() {
        require_extension(call)?;
    }
    let id = call.text_param("taskId")?;
    let task = call.server.tasks.visible_to(call, |task| task.id == id).pop();
    task.ok_or_else(|| Stop::invalid_params("there is no such task, or it has expired"))
}

/// Takes answers to a task's open questions. If one of them is bad, none is taken.
fn update(call: &MethodCall) -> MethodResult {
    let task = named_task(call)?;
    let answers = call.params()["inputResponses"].as_object();
    let answers = answers.ok_or_else(|| Stop::invalid_params("`inputResponses` must be an object"))?;
    let mut accepted = Vec::new();
    for question in task.open_questions() {
        if let Some(answer) = answers.get(&question.key) {
            question.check_answer(answer).map_err(|why| Stop::invalid_params(why.to_string()))?;
            accepted.push((question.key, answer));
        }
    }
    for (key, answer) in accepted {
        task.take_answer(&key, answer.clone());
    }
    Ok(json!({}))
}

/// Serves `tasks/result`: waits for the task's end, and puts its questions to the client meanwhile.
async fn wait_for_result(call: &MethodCall) -> MethodResult {
    let task = named_task(call)?;
    let related = json!({"taskId": task.id});
    while let Some(mut question) = task.next_question().await {
        question.params["_meta"][meta::RELATED_TASK] = related.clone();
        tokio::select! {
            () = task.ended() => {}
            answer = ask_by_request(call, &question) => match answer {
                Ok(answer) => task.take_answer(&question.key, answer),
                Err(Stop::Abandoned) => return Err(Stop::Abandoned),
                Err(failure) => task.finish(tool_response(call, Err(failure))),
            },
        }
    }
    let mut response = task.response().ok_or_else(|| Stop::error(code::INTERNAL_ERROR, "the task was cancelled"))?;
    let Value::Object(mut result) = response["result"].take() else {
        return Err(Stop::Error(response["error"].take()));
    };
    if let Value::Object(meta) = result.entry("_meta").or_insert_with(|| json!({})) {
        meta.insert(meta::RELATED_TASK.into(), related);
    }
    Ok(result.into())
}

/// The number of the last task on the page before.
fn parse_cursor(cursor: &Value) -> Option<u64> {
    cursor.as_str()?.strip_prefix(CURSOR_PREFIX)?.parse().ok()
}

fn list(call: &MethodCall) -> MethodResult {
    let after = match call.params().get("cursor") {
        Some(cursor) => {
            parse_cursor(cursor).ok_or_else(|| Stop::invalid_params("that is not a cursor of this list"))?
        }
        None => 0,
    };
    let tasks = call.server.tasks.visible_to(call, |task| task.number > after);
    let size = call.server.settings.page_size.unwrap_or(PAGE_SIZE).max(1);
    let mut result = json!({"tasks": tasks.iter().take(size).map(|task| task.report()).collect::<Value>()});
    if tasks.len() > size {
        result["nextCursor"] = format!("{CURSOR_PREFIX}{}", tasks[size - 1].number).into();
    }
    Ok(result)
}
