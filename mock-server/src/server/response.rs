//! How a method ends, and the response that this becomes in each revision.

use mcp_proctor_scenarios::wire::{code, meta};
use mcp_proctor_scenarios::{Revision, Transport};
use serde_json::{Map, Value, json};

use super::{capabilities, downgrade};
use crate::connection::Packet;

pub(crate) type MethodResult = Result<Value, Stop>;

/// Why a method ended without its usual result.
#[derive(Debug)]
pub(crate) enum Stop {
    /// A JSON-RPC error object.
    Error(Value),
    /// A failure inside a tool, which the model can read. For any other method it is an internal error.
    Failed(String),
    /// An input-required result.
    InputRequired(Value),
    /// The client has gone, so no response is sent.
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

/// Builds an object by moving its members, which `json!` would copy.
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

/// `member` is `result` or `error`.
pub(super) fn response_message(id: Value, member: &str, value: Value) -> Value {
    object([("jsonrpc", "2.0".into()), ("id", id), (member, value)])
}

/// The response to a request for `method`, with all that `revision` requires and nothing that it lacks.
pub(crate) fn response_packet(
    transport: Transport,
    revision: Revision,
    method: &str,
    id: Value,
    outcome: MethodResult,
) -> Packet {
    let mut result = match outcome {
        Ok(result) | Err(Stop::InputRequired(result)) => result,
        Err(Stop::Failed(text)) if method == "tools/call" => {
            json!({"content": [{"type": "text", "text": text}], "isError": true})
        }
        Err(Stop::Failed(text)) => {
            return error_packet(transport, revision, id, json!({"code": code::INTERNAL_ERROR, "message": text}));
        }
        Err(Stop::Error(error)) => return error_packet(transport, revision, id, error),
        Err(Stop::Abandoned) => return Packet::response(None, None),
    };
    downgrade::result(&mut result, revision);
    if revision.is_modern()
        && let Some(members) = result.as_object_mut()
    {
        add_modern_members(members, method);
    }
    Packet::response(None, Some(response_message(id, "result", result)))
}

fn error_packet(transport: Transport, revision: Revision, id: Value, error: Value) -> Packet {
    let mut status = None;
    // Modern Streamable HTTP gives some errors a status of their own.
    if revision.is_modern() && transport == Transport::Http {
        status = match error["code"].as_i64() {
            Some(code::METHOD_NOT_FOUND) => Some(404),
            Some(code) if code::MODERN.contains(&code) => Some(400),
            _ => None,
        };
    }
    Packet::response(status, Some(response_message(id, "error", error)))
}

/// Adds what the modern era wants in a result, where the result does not have it yet.
fn add_modern_members(result: &mut Map<String, Value>, method: &str) {
    let result_type = result.entry("resultType").or_insert_with(|| "complete".into());
    let is_cacheable = method.ends_with("/list") || matches!(method, "server/discover" | "resources/read");
    if is_cacheable && result_type == "complete" {
        result.entry("ttlMs").or_insert(0.into());
        result.entry("cacheScope").or_insert_with(|| "public".into());
    }
    if let Value::Object(meta) = result.entry("_meta").or_insert_with(|| Map::new().into()) {
        meta.entry(meta::SERVER_INFO).or_insert_with(capabilities::server_info);
    }
}
