//! The correct client's part in tasks: it follows the server's, and runs samples as its own.

use std::time::Duration;

use mcp_proctor::mock::oauth::random_text;
use mcp_proctor::scenarios::Message;
use mcp_proctor::scenarios::wire::{code, meta};
use serde_json::{Map, Value, json};

use super::link::ClientResult;
use super::reference::{ATTEMPTS, Client, answer};

const TIME: &str = "2026-01-01T00:00:00Z";

impl Client {
    /// The result of the call that became `task`.
    pub async fn follow(&mut self, mut task: Value) -> ClientResult<Value> {
        let (named, mut answered) = (json!({"taskId": task["taskId"]}), Vec::new());
        for _ in 0..ATTEMPTS {
            match task["status"].as_str().unwrap_or_default() {
                "working" => {}
                _ if !self.revision.is_modern() => return self.about_task("tasks/result", named).await,
                "input_required" => {
                    let mut responses = Map::new();
                    for (key, asked) in task["inputRequests"].as_object().into_iter().flatten() {
                        if !answered.contains(key) {
                            answered.push(key.clone());
                            responses.insert(key.clone(), answer(Message(asked)).map_err(|_| "cannot answer")?);
                        }
                    }
                    if !responses.is_empty() {
                        self.about_task("tasks/update", json!({"taskId": task["taskId"], "inputResponses": responses}))
                            .await?;
                    }
                }
                _ => return Ok(task["result"].take()),
            }
            let interval = task["pollIntervalMs"].as_u64().or(task["pollInterval"].as_u64());
            tokio::time::sleep(Duration::from_millis(interval.unwrap_or_default())).await;
            task = self.about_task("tasks/get", named.clone()).await?;
        }
        Err("the task has no end".into())
    }

    async fn about_task(&mut self, method: &str, params: Value) -> ClientResult<Value> {
        Ok(self.request(method, params, &Value::Null).await?.map_err(|error| error.to_string())?)
    }
}

/// The client's own tasks, each with its outcome. One is `working` until its result is asked for.
#[derive(Default)]
pub struct Receiver(Vec<(Value, Result<Value, i64>)>);

impl Receiver {
    pub fn answer(&mut self, request: Message<'_>) -> Result<Value, i64> {
        let (method, params) = (request.method(), request.params());
        let mark = |mut result: Value, related: Value| {
            result["_meta"][meta::RELATED_TASK] = related;
            result
        };
        if method == "sampling/createMessage" && params["task"].is_object() {
            let task = json!({"taskId": random_text(), "status": "working", "createdAt": TIME, "lastUpdatedAt": TIME, "ttl": null});
            self.0.push((task.clone(), answer(request)));
            return Ok(json!({"task": task}));
        }
        if !method.starts_with("tasks/") {
            let related = request.meta(meta::RELATED_TASK).cloned();
            return answer(request).map(|result| related.into_iter().fold(result, mark));
        }
        if method == "tasks/list" && params.get("cursor").is_none() {
            return Ok(json!({"tasks": self.0.iter().map(|(task, _)| task).collect::<Vec<_>>()}));
        }
        let found = self.0.iter_mut().find(|(task, _)| task["taskId"] == params["taskId"]);
        let (task, outcome) = found.ok_or(code::INVALID_PARAMS)?;
        match (method, task["status"].as_str().unwrap_or_default()) {
            ("tasks/get", _) => Ok(task.clone()),
            ("tasks/cancel", "working") => {
                task["status"] = "cancelled".into();
                Ok(task.clone())
            }
            ("tasks/result", "working" | "completed" | "failed") => {
                task["status"] = if outcome.is_ok() { "completed" } else { "failed" }.into();
                task["statusMessage"] = "It has ended.".into();
                outcome.clone().map(|result| mark(result, json!({"taskId": task["taskId"]})))
            }
            _ => Err(code::INVALID_PARAMS),
        }
    }
}
