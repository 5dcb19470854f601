//! The methods that ask about a task, or change it.

use std::sync::Arc;

use mcp_proctor_scenarios::wire::{code, meta};
use serde_json::{Value, json};

use super::{Task, require_extension, response};
use crate::Replies;
use crate::server::methods::no_such_method;
use crate::server::{Call, Outcome, Stop};

const CURSOR_PREFIX: &str = "tasks-after-";
const PAGE_SIZE: usize = 100;

pub(in crate::server) async fn dispatch(call: &Call) -> Outcome {
    match (call.message().method(), call.revision.is_modern()) {
        ("tasks/get", true) => Ok(named(call)?.detailed_report()),
        ("tasks/update", true) => update(call, &*named(call)?),
        ("tasks/cancel", true) => {
            named(call)?.cancel();
            Ok(json!({}))
        }
        ("tasks/get", false) => {
            // A poll is not answered with a stream, whatever the mode.
            call.exchange.state().replies = Replies::Json;
            Ok(named(call)?.report())
        }
        ("tasks/result", false) => result(call, &*named(call)?).await,
        ("tasks/cancel", false) => {
            let task = named(call)?;
            task.cancel().then(|| task.report()).ok_or_else(|| Stop::invalid_params("the task has already ended"))
        }
        ("tasks/list", false) if !call.is_forgetful() => list(call),
        _ => Err(no_such_method(call)),
    }
}

fn named(call: &Call) -> Result<Arc<Task>, Stop> {
    if call.revision.is_modern() {
        require_extension(call)?;
    }
    let id = call.text_param("taskId")?;
    let task = call.mock().0.tasks.of(call, |task| task.id == id).pop();
    task.ok_or_else(|| Stop::invalid_params("there is no such task, or it has expired"))
}

fn update(call: &Call, task: &Task) -> Outcome {
    let answers = call.params()["inputResponses"].as_object();
    let answers = answers.ok_or_else(|| Stop::invalid_params("`inputResponses` must be an object"))?;
    let open = task.changes().borrow().open.clone();
    let answered = || open.iter().filter_map(|question| Some((question, answers.get(&question.key)?)));
    answered().try_for_each(|(question, answer)| question.check(answer)).map_err(Stop::invalid_params)?;
    answered().for_each(|(question, answer)| task.supply(&question.key, answer.clone()));
    Ok(json!({}))
}

/// Waits for the task's end, and puts its questions to the client meanwhile.
async fn result(call: &Call, task: &Task) -> Outcome {
    let related = json!({"taskId": task.id});
    let mut changes = task.changes();
    loop {
        let due = changes.wait_for(|state| state.has_ended() || !state.open.is_empty()).await;
        let Some(mut question) = due.ok().and_then(|state| state.open.first().cloned()) else { break };
        question.params["_meta"][meta::RELATED_TASK] = related.clone();
        let ended = async { changes.wait_for(|state| state.has_ended()).await.is_ok() };
        tokio::select! {
            _ = ended => {}
            answer = call.ask_by_request(&question) => match answer {
                Ok(answer) => task.supply(&question.key, answer),
                Err(Stop::Abandoned) => return Err(Stop::Abandoned),
                Err(failure) => task.finish(response(call, Err(failure))),
            },
        }
    }
    let response = changes.borrow().response.clone();
    let mut response = response.ok_or_else(|| Stop::error(code::INTERNAL_ERROR, "the task was cancelled"))?;
    let mut result = response["result"].take();
    let Some(members) = result.as_object_mut() else { return Err(Stop::Error(response["error"].take())) };
    if let Some(own) = members.entry("_meta").or_insert_with(|| json!({})).as_object_mut() {
        own.insert(meta::RELATED_TASK.into(), related);
    }
    Ok(result)
}

fn list(call: &Call) -> Outcome {
    let number = |cursor: &Value| cursor.as_str()?.strip_prefix(CURSOR_PREFIX)?.parse().ok();
    let after = call.params().get("cursor").map_or(Some(0), number);
    let after: u64 = after.ok_or_else(|| Stop::invalid_params("that is not a cursor of this list"))?;
    let tasks = call.mock().0.tasks.of(call, |task| task.number > after);
    let size = call.mock().config().page_size.unwrap_or(PAGE_SIZE).max(1);
    let mut result = json!({"tasks": tasks.iter().take(size).map(|task| task.report()).collect::<Value>()});
    if tasks.len() > size {
        result["nextCursor"] = format!("{CURSOR_PREFIX}{}", tasks[size - 1].number).into();
    }
    Ok(result)
}
