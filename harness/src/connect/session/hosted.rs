//! The tasks that a server of 2025-11-25 asks us to run, where our client declares that it can.

use std::time::SystemTime;

use mcp_proctor_mock::oauth::random_text;
use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::wire::{code, declares, meta};
use serde_json::{Value, json};

use super::Responder;

const MAX_TASKS: usize = 100;
const POLL_INTERVAL_MS: u64 = 100;
/// A task is `working` for this many polls, so that their pace can be seen.
const WORKING_POLLS: u32 = 1;

#[derive(Default)]
pub struct Hosted(Vec<Task>);

struct Task {
    report: Value,
    outcome: Result<Value, Value>,
    polls: u32,
}

impl Hosted {
    /// The result or error for any request of the server.
    pub fn answer(
        &mut self,
        request: Message<'_>,
        capabilities: &Value,
        responder: &Responder,
    ) -> Result<Value, Value> {
        let (method, params) = (request.method(), request.params());
        if method.starts_with("tasks/") && declares(capabilities, "tasks") {
            return self.serve(method, params);
        }
        let outcome = responder.answer(method, params);
        let as_task = params["task"].is_object()
            && declares(capabilities, &format!("tasks.requests.{}", method.replace('/', ".")));
        let outcome = if as_task { self.create(outcome) } else { outcome };
        match request.meta(meta::RELATED_TASK) {
            Some(related) => outcome.map(|result| marked(result, related.clone())),
            None => outcome,
        }
    }

    fn create(&mut self, outcome: Result<Value, Value>) -> Result<Value, Value> {
        if self.0.len() >= MAX_TASKS {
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
        self.0.push(Task { report: report.clone(), outcome, polls: 0 });
        Ok(json!({"task": report}))
    }

    fn serve(&mut self, method: &str, params: &Value) -> Result<Value, Value> {
        let invalid = |message| error(code::INVALID_PARAMS, message);
        if method == "tasks/list" {
            let page = json!({"tasks": self.0.iter().map(|task| task.report.clone()).collect::<Value>()});
            return params.get("cursor").map_or(Ok(page), |_| Err(invalid("there is no such cursor")));
        }
        let task = self.0.iter_mut().find(|task| task.report["taskId"] == params["taskId"]);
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
                task.outcome.clone().map(|result| marked(result, json!({"taskId": params["taskId"]})))
            }
            "tasks/cancel" if task.end("cancelled") => Ok(task.report.clone()),
            "tasks/cancel" => Err(invalid("the task has already ended")),
            _ => Err(error(code::METHOD_NOT_FOUND, "Method not found")),
        }
    }
}

impl Task {
    /// Says whether it was still working.
    fn end(&mut self, status: &str) -> bool {
        let is_working = self.report["status"] == "working";
        if is_working {
            (self.report["status"], self.report["lastUpdatedAt"]) = (status.into(), now().into());
        }
        is_working
    }

    fn finish(&mut self) {
        let failure = self.outcome.as_ref().err().map(Value::to_string);
        if self.end(if failure.is_some() { "failed" } else { "completed" })
            && let Some(failure) = failure
        {
            self.report["statusMessage"] = failure.into();
        }
    }
}

fn marked(mut result: Value, related: Value) -> Value {
    let own = result.as_object_mut().map(|members| members.entry("_meta").or_insert_with(|| json!({})));
    if let Some(Value::Object(own)) = own {
        own.entry(meta::RELATED_TASK).or_insert(related);
    }
    result
}

fn error(code: i64, message: &str) -> Value {
    json!({"code": code, "message": message})
}

fn now() -> String {
    humantime::format_rfc3339_millis(SystemTime::now()).to_string()
}
