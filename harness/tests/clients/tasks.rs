//! The reference client's handling of tasks: it polls the server's tasks, and runs sampling requests as tasks of its own.

use std::time::Duration;

use mcp_proctor::mock::oauth::random_text;
use mcp_proctor::scenarios::Message;
use mcp_proctor::scenarios::wire::{code, meta};
use serde_json::{Map, Value, json};

use super::link::ClientResult;
use super::reference::{ATTEMPTS, ReferenceClient, answer};

const TIME: &str = "2026-01-01T00:00:00Z";

impl ReferenceClient {
    /// Polls a task and answers its questions. Returns the result of the call that became the task.
    pub async fn follow(&mut self, mut task: Value) -> ClientResult<Value> {
        let task_params = json!({"taskId": task["taskId"]});
        let mut answered = Vec::new();
        for _ in 0..ATTEMPTS {
            match task["status"].as_str().unwrap_or_default() {
                "working" => {}
                _ if !self.revision.is_modern() => return self.task_request("tasks/result", task_params).await,
                "input_required" => {
                    let mut responses = Map::new();
                    for (key, asked) in task["inputRequests"].as_object().into_iter().flatten() {
                        if !answered.contains(key) {
                            answered.push(key.clone());
                            responses.insert(key.clone(), answer(Message(asked)).map_err(|_| "cannot answer")?);
                        }
                    }
                    if !responses.is_empty() {
                        self.task_request(
                            "tasks/update",
                            json!({"taskId": task["taskId"], "inputResponses": responses}),
                        )
                        .await?;
                    }
                }
                _ => return Ok(task["result"].take()),
            }
            let interval = task["pollIntervalMs"].as_u64().or(task["pollInterval"].as_u64());
            tokio::time::sleep(Duration::from_millis(interval.unwrap_or_default())).await;
            task = self.task_request("tasks/get", task_params.clone()).await?;
        }
        Err("the task has no end".into())
    }

    async fn task_request(&mut self, method: &str, params: Value) -> ClientResult<Value> {
        Ok(self.request(method, params, &Value::Null).await?.map_err(|error| error.to_string())?)
    }
}

/// The tasks that the client runs for the server. A task is `working` until the server asks for its result.
#[derive(Default)]
pub struct ClientTasks(Vec<ClientTask>);

struct ClientTask {
    /// What `tasks/get` returns.
    state: Value,
    /// What `tasks/result` returns: a result, or the code of an error.
    outcome: Result<Value, i64>,
}

impl ClientTasks {
    /// The result for any request of the server, or the code of an error.
    pub fn answer(&mut self, request: Message<'_>) -> Result<Value, i64> {
        let params = request.params();
        match request.method() {
            "sampling/createMessage" if params["task"].is_object() => Ok(self.create(answer(request))),
            "tasks/list" if params.get("cursor").is_none() => {
                Ok(json!({"tasks": self.0.iter().map(|task| &task.state).collect::<Vec<_>>()}))
            }
            method if method.starts_with("tasks/") => {
                let task = self.0.iter_mut().find(|task| task.state["taskId"] == params["taskId"]);
                task.ok_or(code::INVALID_PARAMS)?.answer(method)
            }
            _ => {
                let mut result = answer(request)?;
                if let Some(related) = request.meta(meta::RELATED_TASK) {
                    result["_meta"][meta::RELATED_TASK] = related.clone();
                }
                Ok(result)
            }
        }
    }

    fn create(&mut self, outcome: Result<Value, i64>) -> Value {
        let state = json!({"taskId": random_text(), "status": "working", "createdAt": TIME, "lastUpdatedAt": TIME, "ttl": null});
        self.0.push(ClientTask { state: state.clone(), outcome });
        json!({"task": state})
    }
}

impl ClientTask {
    fn answer(&mut self, method: &str) -> Result<Value, i64> {
        match (method, self.state["status"].as_str().unwrap_or_default()) {
            ("tasks/get", _) => Ok(self.state.clone()),
            ("tasks/cancel", "working") => {
                self.state["status"] = "cancelled".into();
                Ok(self.state.clone())
            }
            ("tasks/result", "working" | "completed" | "failed") => {
                self.state["status"] = if self.outcome.is_ok() { "completed" } else { "failed" }.into();
                self.state["statusMessage"] = "It has ended.".into();
                let mut result = self.outcome.clone()?;
                result["_meta"][meta::RELATED_TASK] = json!({"taskId": self.state["taskId"]});
                Ok(result)
            }
            _ => Err(code::INVALID_PARAMS),
        }
    }
}
