//! How a request ends, and the messages that say so.

use mcp_proctor_scenarios::wire::{code, meta};
use mcp_proctor_scenarios::{Revision, Transport};
use serde_json::{Map, Value, json};

use super::{downgrade, features};
use crate::connection::exchange::{Exchange, Packet};
use crate::connection::input::Input;

pub(crate) type Outcome = Result<Value, Stop>;

/// Why a handler stopped short of its result.
#[derive(Debug)]
pub(crate) enum Stop {
    /// A JSON-RPC error object.
    Error(Value),
    /// A failure inside a tool, which the model can read. For any other method it is an internal error.
    Failed(String),
    /// An input-required result.
    InputRequired(Value),
    /// There is nobody left to answer.
    Abandoned,
}

impl Stop {
    pub fn error(code: i64, message: impl Into<String>) -> Stop {
        Stop::Error(json!({"code": code, "message": message.into()}))
    }

    pub fn with_data(code: i64, message: impl Into<String>, data: Value) -> Stop {
        Stop::Error(json!({"code": code, "message": message.into(), "data": data}))
    }

    pub fn invalid_params(message: impl Into<String>) -> Stop {
        Stop::error(code::INVALID_PARAMS, message)
    }
}

/// An object that takes its members over, where `json!` would copy them.
pub(crate) fn object<const N: usize>(members: [(&str, Value); N]) -> Value {
    // There is room for the members that the modern era adds to every result.
    let mut object = Map::with_capacity(N + 2);
    for (name, value) in members {
        object.insert(name.to_owned(), value);
    }
    object.into()
}

pub(crate) fn notification(method: &str, params: Option<Value>) -> Value {
    let mut message = object([("jsonrpc", "2.0".into()), ("method", method.into())]);
    if let Some(params) = params {
        message["params"] = params;
    }
    message
}

fn response(id: Value, member: &str, value: Value) -> Value {
    object([("jsonrpc", "2.0".into()), ("id", id), (member, value)])
}

/// The response to a request for `method`, with all that `revision` adds and nothing that it lacks.
pub(crate) fn answer(transport: Transport, revision: Revision, method: &str, id: Value, outcome: Outcome) -> Packet {
    let mut result = match outcome {
        Ok(result) | Err(Stop::InputRequired(result)) => result,
        Err(Stop::Failed(text)) if method == "tools/call" => {
            json!({"content": [{"type": "text", "text": text}], "isError": true})
        }
        Err(Stop::Failed(text)) => {
            return answer(transport, revision, method, id, Err(Stop::error(code::INTERNAL_ERROR, text)));
        }
        Err(Stop::Error(error)) => {
            let status = match error["code"].as_i64() {
                _ if !revision.is_modern() || transport != Transport::Http => None,
                Some(code::METHOD_NOT_FOUND) => Some(404),
                code => code.filter(|code| code::MODERN.contains(code)).map(|_| 400),
            };
            return Packet::answer(status, Some(response(id, "error", error)));
        }
        Err(Stop::Abandoned) => return Packet::answer(None, None),
    };
    downgrade::result(&mut result, revision);
    if let Some(members) = result.as_object_mut().filter(|_| revision.is_modern()) {
        let complete = members.entry("resultType").or_insert_with(|| "complete".into()) == "complete";
        if complete && (method.ends_with("/list") || matches!(method, "server/discover" | "resources/read")) {
            members.entry("ttlMs").or_insert(0.into());
            members.entry("cacheScope").or_insert_with(|| "public".into());
        }
        if let Some(meta) = members.entry("_meta").or_insert_with(|| Map::new().into()).as_object_mut() {
            meta.entry(meta::SERVER_INFO).or_insert_with(features::server_info);
        }
    }
    Packet::answer(None, Some(response(id, "result", result)))
}

/// An input that is turned away before any method sees it.
#[derive(Debug)]
pub(crate) struct Refusal {
    status: u16,
    error: Option<Value>,
    /// The error is sent even though the input has no id to answer.
    unreadable: bool,
}

impl Refusal {
    pub fn status(status: u16) -> Refusal {
        Refusal { status, error: None, unreadable: false }
    }

    pub fn new(status: u16, code: i64, message: impl Into<String>) -> Refusal {
        Refusal { error: Some(json!({"code": code, "message": message.into()})), ..Refusal::status(status) }
    }

    pub fn unreadable(code: i64, message: &str) -> Refusal {
        Refusal { unreadable: true, ..Refusal::new(400, code, message) }
    }

    pub fn with_data(mut self, data: Value) -> Refusal {
        self.error.iter_mut().for_each(|error| error["data"] = data.clone());
        self
    }

    pub async fn send(self, exchange: &Exchange, input: &Input) {
        let readable = || input.message().id().filter(|id| id.is_string() || id.is_i64()).cloned();
        let id = input.request_id().cloned().or_else(|| self.unreadable.then(|| readable().unwrap_or_default()));
        let message = id.zip(self.error).map(|(id, error)| response(id, "error", error));
        let mut packet = Packet::answer(Some(self.status), message);
        if self.status == 405 {
            packet.headers.insert(http::header::ALLOW, super::http::allowed_methods(exchange, input));
        }
        exchange.send(packet).await;
    }
}
