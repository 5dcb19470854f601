//! The reference client: a correct client of both eras. It connects, lists the tools and calls one, and recovers
//! wherever the specification expects that.

use std::collections::HashSet;
use std::time::Duration;

use mcp_proctor::client::Errand;
use mcp_proctor::scenarios::json_schema::Schema;
use mcp_proctor::scenarios::wire::{Kind, TASKS_EXTENSION, code, headers, task_support};
use mcp_proctor::scenarios::{Era, Message, Revision, json};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::fault::FaultStep;
use super::link::{ClientResult, Link};
use super::tasks::ClientTasks;

/// How long `server/discover` may go unanswered before the client falls back to `initialize`.
const DISCOVERY_TIMEOUT: Duration = Duration::from_secs(2);
/// How long any other request may go unanswered. The tests wait longer than this for a silent client.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(3);
/// How often a request is repeated, and how many pages are read.
pub const ATTEMPTS: usize = 8;

pub async fn run(errand: Errand, steps: &'static [FaultStep]) -> ClientResult {
    let mut client = ReferenceClient {
        revision: errand.revision,
        link: Link::new(errand, steps)?,
        last_id: 0,
        own_tasks: ClientTasks::default(),
    };
    let outcome = match client.open().await {
        Ok(()) => client.call_a_tool().await,
        failure => failure,
    };
    if client.link.headers.get(headers::SESSION_ID.as_str()).is_some() {
        client.link.send(client.link.bodiless("DELETE")).await?;
        // The response is read so that a fault can match it.
        while let Ok(item) = timeout(Duration::from_millis(20), client.link.receive()).await {
            item?;
        }
    }
    client.link.close().await.and(outcome)
}

pub struct ReferenceClient {
    link: Link,
    pub revision: Revision,
    last_id: u64,
    own_tasks: ClientTasks,
}

enum Reply {
    Result(Value),
    Error(Value),
    /// The server answered 404 for the session.
    SessionEnded,
    /// The stream ended with no reply, and cannot be resumed.
    Lost,
}

fn capabilities(revision: Revision) -> Value {
    let mut all =
        json!({"roots": {"listChanged": true}, "sampling": {"tools": {}}, "elicitation": {"form": {}, "url": {}}});
    if revision.has_core_tasks() {
        all["tasks"] = json!({"list": {}, "cancel": {}, "requests": {"sampling": {"createMessage": {}}}});
    } else if revision.is_modern() {
        all["extensions"] = json!({TASKS_EXTENSION: {}});
    }
    all
}

fn identity() -> Value {
    json!({"name": "reference", "version": "1"})
}

impl ReferenceClient {
    fn is_old_transport(&self) -> bool {
        self.link.url.is_some() && !self.revision.has_streamable_http()
    }

    async fn open(&mut self) -> ClientResult {
        if self.revision.is_modern() {
            self.link.speak_modern(self.revision.as_str(), &capabilities(self.revision), &identity());
            let discovery = timeout(DISCOVERY_TIMEOUT, self.exchange("server/discover", json!({}), &Value::Null)).await;
            match discovery.ok().transpose()? {
                Some(Reply::Result(_)) => return Ok(()),
                Some(Reply::Error(error)) if code::MODERN.iter().any(|code| error["code"] == *code) => {
                    return Err(error.to_string().into());
                }
                _ => {
                    self.link.meta = None;
                    self.revision = Era::Legacy.newest();
                }
            }
        } else if self.is_old_transport() {
            self.link.send(self.link.bodiless("GET")).await?;
            let mut item = Value::Null;
            while item["event"] != "endpoint" {
                item = self.link.receive().await?;
            }
            let endpoint = item["data"].as_str().unwrap_or_default();
            self.link.url = self.link.url.as_ref().map(|url| url.join(endpoint)).transpose()?;
        }
        self.initialize().await
    }

    async fn initialize(&mut self) -> ClientResult {
        self.link.headers = json!({});
        let params = json!({"protocolVersion": self.revision, "capabilities": capabilities(self.revision), "clientInfo": identity()});
        let Reply::Result(result) =
            timeout(REQUEST_TIMEOUT, self.exchange("initialize", params, &Value::Null)).await??
        else {
            return Err("initialize failed".into());
        };
        self.revision = result["protocolVersion"].as_str().and_then(Revision::named).ok_or("unknown revision")?;
        self.link.headers[headers::PROTOCOL_VERSION.as_str()] = self.revision.as_str().into();
        self.link.send(self.link.wrap(json!({"method": "notifications/initialized"}), &Value::Null)).await?;
        if self.link.url.is_some() && !self.is_old_transport() {
            self.link.send(self.link.bodiless("GET")).await?;
        }
        Ok(())
    }

    /// Reads every page of the tools. After an error it starts again from the first page.
    async fn list(&mut self) -> ClientResult<Vec<Value>> {
        let mut tools = Vec::new();
        let mut params = json!({});
        for _ in 0..ATTEMPTS {
            match self.request("tools/list", params.clone(), &Value::Null).await? {
                Ok(page) => {
                    for tool in json::items(&page["tools"]) {
                        if self.link.url.is_none() || has_valid_header_annotations(&tool["inputSchema"]) {
                            tools.push(tool.clone());
                        } else {
                            self.link.errand.print(format!("{} has an invalid x-mcp-header", tool["name"]));
                        }
                    }
                    let Some(cursor) = page["nextCursor"].as_str() else { return Ok(tools) };
                    params = json!({"cursor": cursor});
                }
                Err(_) => {
                    tools.clear();
                    params = json!({});
                }
            }
        }
        Err("the list has no end".into())
    }

    /// If the headers of the call are refused, the tools may have changed, so they are listed once more.
    async fn call_a_tool(&mut self) -> ClientResult {
        for _ in 0..2 {
            let tools = self.list().await?;
            let named = |name| tools.iter().find(|tool| tool["name"] == name);
            let tool = named("add_numbers").or(named("echo")).or(tools.first()).ok_or("there is no tool")?;
            let mut params = json!({"name": tool["name"], "arguments": sample(&tool["inputSchema"])});
            if task_support(tool) == Some("required") {
                params["task"] = json!({});
            }
            match self.request("tools/call", params, &tool["inputSchema"]).await? {
                Ok(result) => return self.use_result(tool, &result),
                Err(error) if error["code"] == code::HEADER_MISMATCH => {}
                other => return Err(format!("the call failed: {other:?}").into()),
            }
        }
        Err("the headers were refused twice".into())
    }

    fn use_result(&self, tool: &Value, result: &Value) -> ClientResult {
        self.link.errand.print(&result["content"]);
        if result["isError"] == true {
            return Err("the tool failed".into());
        }
        if let Some(schema) = tool.get("outputSchema") {
            let schema = Schema::compile(schema).map_err(|_| "the output schema cannot be used")?;
            schema.validate(&result["structuredContent"]).map_err(|_| "the result breaks the output schema")?;
        }
        Ok(())
    }

    /// Over modern HTTP the way to cancel is to close the stream.
    async fn cancel_last_request(&mut self) -> ClientResult {
        if self.revision.is_modern() && self.link.url.is_some() {
            self.link.close_streams();
            return Ok(());
        }
        let cancellation = json!({"method": "notifications/cancelled", "params": {"requestId": self.last_id}});
        self.link.send(self.link.wrap(cancellation, &Value::Null)).await.map(drop)
    }

    /// Repeats a request until it has its final result or an error.
    pub async fn request(&mut self, method: &str, params: Value, schema: &Value) -> ClientResult<Result<Value, Value>> {
        let mut next = params.clone();
        for _ in 0..ATTEMPTS {
            let Ok(reply) = timeout(REQUEST_TIMEOUT, self.exchange(method, next.clone(), schema)).await else {
                self.cancel_last_request().await?;
                continue;
            };
            match reply? {
                Reply::Error(error) => return Ok(Err(error)),
                Reply::SessionEnded => self.initialize().await?,
                Reply::Lost => self.link.open_stream(),
                Reply::Result(result) => match result["resultType"].as_str() {
                    None if next.get("task").is_some() => {
                        return Box::pin(self.follow(result["task"].clone())).await.map(Ok);
                    }
                    Some("task") if method == "tools/call" => return Box::pin(self.follow(result)).await.map(Ok),
                    None | Some("complete") => return Ok(Ok(result)),
                    Some("input_required") => {
                        next = params.clone();
                        for (key, asked) in result["inputRequests"].as_object().into_iter().flatten() {
                            next["inputResponses"][key] = answer(Message(asked)).map_err(|_| "cannot answer")?;
                        }
                        if let Some(state) = result.get("requestState") {
                            next["requestState"] = state.clone();
                        }
                    }
                    Some(other) => return Err(format!("unknown result type {other}").into()),
                },
            }
        }
        Err("the request has no end".into())
    }

    /// Sends a request once and waits for its reply. Meanwhile it answers the server, and resumes a stream that ends.
    async fn exchange(&mut self, method: &str, params: Value, schema: &Value) -> ClientResult<Reply> {
        self.last_id += 1;
        let request = self.link.wrap(json!({"id": self.last_id, "method": method, "params": params}), schema);
        let mut stream = self.link.send(request).await?;
        let mut status = 200;
        let mut last_event = None;
        let mut retry = Duration::ZERO;
        loop {
            let item = self.link.receive().await?;
            let message = &item["message"];
            for message in message.as_array().map_or(std::slice::from_ref(message), Vec::as_slice) {
                let message = Message(message);
                match (message.kind(), message.result()) {
                    (Kind::Request, _) => self.serve(message).await?,
                    (Kind::Response, _) if message.0["id"] != self.last_id => {}
                    (Kind::Response, Some(result)) => return Ok(Reply::Result(result.clone())),
                    (Kind::Response, None) => return Ok(Reply::Error(message.0["error"].clone())),
                    _ => {}
                }
            }
            if item["stream"] != stream {
                continue;
            }
            if item["session"].is_string() {
                self.link.headers[headers::SESSION_ID.as_str()] = item["session"].clone();
            }
            status = item["status"].as_u64().unwrap_or(status);
            last_event = item.get("id").cloned().or(last_event);
            retry = item["retry"].as_str().and_then(|ms| ms.parse().ok()).map_or(retry, Duration::from_millis);
            if item["end"] != true {
                continue;
            }
            match (status, last_event.clone()) {
                // Over HTTP+SSE, the reply comes on the other stream.
                (202, _) => {}
                (404, _) if !self.revision.is_modern() => return Ok(Reply::SessionEnded),
                (400.., _) => return Ok(Reply::Error(status.into())),
                (_, Some(id)) if !self.revision.is_modern() => {
                    sleep(retry).await;
                    let mut get = self.link.bodiless("GET");
                    get["headers"][headers::LAST_EVENT_ID.as_str()] = id;
                    stream = self.link.send(get).await?;
                }
                _ => return Ok(Reply::Lost),
            }
        }
    }

    async fn serve(&mut self, request: Message<'_>) -> ClientResult {
        let response = match self.own_tasks.answer(request) {
            Ok(result) => json!({"id": request.id(), "result": result}),
            Err(code) => json!({"id": request.id(), "error": {"code": code, "message": "refused"}}),
        };
        let mut item = self.link.wrap(response, &Value::Null);
        item["answers"] = request.method().into();
        item["asked"] = request.params().clone();
        self.link.send(item).await.map(drop)
    }
}

/// The result for a server's request, or the code of an error.
pub fn answer(request: Message<'_>) -> Result<Value, i64> {
    let params = request.params();
    Ok(match request.method() {
        "" => return Err(code::INVALID_REQUEST),
        "ping" => json!({}),
        "roots/list" => json!({"roots": [{"uri": "file:///work"}]}),
        "elicitation/create" if params["mode"] == "url" => json!({"action": "decline"}),
        "elicitation/create" => json!({"action": "accept", "content": sample(&params["requestedSchema"])}),
        "sampling/createMessage" => {
            let is_plain = |turn: &Value| turn["role"] == "user" && turn["content"]["text"].is_string();
            if !params["messages"].as_array().is_some_and(|turns| turns.iter().all(is_plain)) {
                return Err(code::INVALID_PARAMS);
            }
            let content = if params["toolChoice"]["mode"] == "required" {
                json!({"type": "tool_use", "id": "1", "name": params["tools"][0]["name"], "input": {}})
            } else {
                json!({"type": "text", "text": "Hello."})
            };
            json!({"role": "assistant", "model": "none", "content": content})
        }
        _ => return Err(code::METHOD_NOT_FOUND),
    })
}

/// A value for each property that is required or has a default.
fn sample(schema: &Value) -> Value {
    let required = |name: &str| schema["required"].as_array().is_some_and(|all| all.contains(&name.into()));
    let members = schema["properties"].as_object().into_iter().flatten().filter_map(|(name, property)| {
        let plain = match property["type"].as_str() {
            Some("string") => json!("hello"),
            Some("boolean") => json!(true),
            _ => json!(2),
        };
        let given = property.get("default").or(property["enum"].get(0)).cloned();
        Some((name.clone(), given.or(required(name).then_some(plain))?))
    });
    Value::Object(members.collect())
}

/// Whether every `x-mcp-header` in a schema is valid. In the suite's schemas, valid ones are all on top-level properties.
fn has_valid_header_annotations(schema: &Value) -> bool {
    let is_primitive =
        |name: &String| matches!(schema["properties"][name]["type"].as_str(), Some("string" | "integer" | "boolean"));
    let valid = headers::header_params(schema).into_iter().filter(|param| is_primitive(&param.path[0]));
    valid.map(|param| param.header).collect::<HashSet<_>>().len() == schema.to_string().matches("x-mcp-header").count()
}
