//! The tasks that our client runs. In 2025-11-25 a server may ask for a sample or a form as a task, and poll for it.

use std::time::SystemTime;

use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::wire::{code, declares, meta};
use serde_json::{Value, json};

use super::answers::Responder;
use crate::connect::random::random_text;

const MAX_TASKS: usize = 100;
const POLL_INTERVAL_MS: u64 = 100;
/// A task is `working` for this many polls, so that the rules can see how often the server polls.
const WORKING_POLLS: u32 = 1;

#[derive(Default)]
pub struct ClientTasks {
    tasks: Vec<Task>,
}

struct Task {
    /// What `tasks/get` returns.
    report: Value,
    /// The result or the error that `tasks/result` returns.
    outcome: Result<Value, Value>,
    polls: u32,
}

impl ClientTasks {
    /// The result or the error for any request of the server, which becomes a task if the server asks for that.
    pub fn answer(
        &mut self,
        request: Message<'_>,
        capabilities: &Value,
        responder: &Responder,
    ) -> Result<Value, Value> {
        let method = request.method();
        let params = request.params();
        if method.starts_with("tasks/") && declares(capabilities, "tasks") {
            return self.serve(method, params);
        }
        let outcome = responder.answer(method, params);
        let as_task = params["task"].is_object()
            && declares(capabilities, &format!("tasks.requests.{}", method.replace('/', ".")));
        let outcome = if as_task { self.create(outcome) } else { outcome };
        match request.meta(meta::RELATED_TASK) {
            Some(related) => outcome.map(|result| with_related_task(result, related.clone())),
            None => outcome,
        }
    }

    fn create(&mut self, outcome: Result<Value, Value>) -> Result<Value, Value> {
        if self.tasks.len() >= MAX_TASKS {
            return Err(error(code::INTERNAL_ERROR, "there are too many tasks"));
        }
        let report = json!({
            "taskId": random_text(),
            "status": "working",
            "createdAt": now(),
            "lastUpdatedAt": now(),
            "ttl": null,
            "pollInterval": POLL_INTERVAL_MS,
        });
        self.tasks.push(Task { report: report.clone(), outcome, polls: 0 });
        Ok(json!({"task": report}))
    }

    fn serve(&mut self, method: &str, params: &Value) -> Result<Value, Value> {
        let invalid = |message| error(code::INVALID_PARAMS, message);
        if method == "tasks/list" {
            if params.get("cursor").is_some() {
                return Err(invalid("there is no such cursor"));
            }
            return Ok(json!({"tasks": self.tasks.iter().map(|task| task.report.clone()).collect::<Value>()}));
        }
        let task = self.tasks.iter_mut().find(|task| task.report["taskId"] == params["taskId"]);
        let task = task.ok_or_else(|| invalid("there is no such task"))?;
        match method {
            "tasks/get" => {
                task.polls += 1;
                if task.polls > WORKING_POLLS {
                    task.finish();
                }
                Ok(task.report.clone())
            }
            "tasks/result" if task.report["status"] == "cancelled" => Err(invalid("the task was cancelled")),
            "tasks/result" => {
                task.finish();
                task.outcome.clone().map(|result| with_related_task(result, json!({"taskId": params["taskId"]})))
            }
            "tasks/cancel" if task.end("cancelled") => Ok(task.report.clone()),
            "tasks/cancel" => Err(invalid("the task has already ended")),
            _ => Err(error(code::METHOD_NOT_FOUND, "Method not found")),
        }
    }
}

impl Task {
    /// Ends the task with `status`. Returns false if it had ended already.
    fn end(&mut self, status: &str) -> bool {
        let is_working = self.report["status"] == "working";
        if is_working {
            self.report["status"] = status.into();
            self.report["lastUpdatedAt"] = now().into();
        }
        is_working
    }

    fn finish(&mut self) {
        match self.outcome.as_ref().map_err(Value::to_string) {
            Ok(_) => {
                self.end("completed");
            }
            Err(failure) => {
                if self.end("failed") {
                    self.report["statusMessage"] = failure.into();
                }
            }
        }
    }
}

/// Names in a result's `_meta` the task that the result belongs to.
fn with_related_task(mut result: Value, related: Value) -> Value {
    let meta = result.as_object_mut().map(|members| members.entry("_meta").or_insert_with(|| json!({})));
    if let Some(Value::Object(meta)) = meta {
        meta.entry(meta::RELATED_TASK).or_insert(related);
    }
    result
}

fn error(code: i64, message: &str) -> Value {
    json!({"code": code, "message": message})
}

fn now() -> String {
    humantime::format_rfc3339_millis(SystemTime::now()).to_string()
}
