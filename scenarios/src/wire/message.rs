//! A lenient view of a JSON-RPC message. It reads whatever is there, and leaves it to the rules to find faults.

use serde_json::Value;

use crate::json::{self, member};

/// Error codes that JSON-RPC or the specification defines.
pub mod code {
    pub const PARSE_ERROR: i64 = -32700;
    pub const INVALID_REQUEST: i64 = -32600;
    pub const METHOD_NOT_FOUND: i64 = -32601;
    pub const INVALID_PARAMS: i64 = -32602;
    pub const INTERNAL_ERROR: i64 = -32603;
    pub const RESOURCE_NOT_FOUND: i64 = -32002;
    pub const HEADER_MISMATCH: i64 = -32020;
    pub const MISSING_CAPABILITY: i64 = -32021;
    pub const UNSUPPORTED_VERSION: i64 = -32022;
    pub const URL_ELICITATION_REQUIRED: i64 = -32042;

    /// The codes that only a modern server sends.
    pub const MODERN: [i64; 3] = [HEADER_MISMATCH, MISSING_CAPABILITY, UNSUPPORTED_VERSION];

    /// Whether a code says that the request was wrong. Any other may stand for a failing backend.
    #[doc(hidden)]
    pub fn blames_request(code: i64) -> bool {
        [PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS].contains(&code) || MODERN.contains(&code)
    }
}

/// Reserved keys of `_meta`.
pub mod meta {
    pub const PROGRESS_TOKEN: &str = "progressToken";
    pub const PROTOCOL_VERSION: &str = "io.modelcontextprotocol/protocolVersion";
    pub const CLIENT_INFO: &str = "io.modelcontextprotocol/clientInfo";
    pub const CLIENT_CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
    pub const SERVER_INFO: &str = "io.modelcontextprotocol/serverInfo";
    pub const LOG_LEVEL: &str = "io.modelcontextprotocol/logLevel";
    pub const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";
    pub const RELATED_TASK: &str = "io.modelcontextprotocol/related-task";
}

/// The levels of log messages, from the least severe to the most.
pub const LOG_LEVELS: [&str; 8] = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

/// Returns the position of a level in [`LOG_LEVELS`].
pub fn log_level(name: &Value) -> Option<usize> {
    LOG_LEVELS.iter().position(|level| name == level)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Request,
    Notification,
    Response,
    /// An object with none of `method`, `result`, `error` and `id`.
    Other,
}

/// A JSON value that is read as a message. It need not be a valid one.
#[derive(Clone, Copy, Debug)]
pub struct Message<'a>(pub &'a Value);

impl<'a> Message<'a> {
    pub fn kind(self) -> Kind {
        if self.result().is_some() || self.error().is_some() {
            return Kind::Response;
        }
        match (member(self.0, "method"), self.id()) {
            (Some(_), Some(_)) => Kind::Request,
            (Some(_), None) => Kind::Notification,
            (None, Some(_)) => Kind::Response,
            (None, None) => Kind::Other,
        }
    }

    pub fn id(self) -> Option<&'a Value> {
        member(self.0, "id")
    }

    /// Returns the method, or the empty string if there is none.
    pub fn method(self) -> &'a str {
        member(self.0, "method").and_then(Value::as_str).unwrap_or_default()
    }

    /// Returns the parameters, or `null` if there are none, so that they can always be indexed.
    pub fn params(self) -> &'a Value {
        json::at(self.0, "params")
    }

    pub fn result(self) -> Option<&'a Value> {
        member(self.0, "result")
    }

    pub fn error(self) -> Option<&'a Value> {
        member(self.0, "error")
    }

    pub fn error_code(self) -> Option<i64> {
        self.error()?.get("code")?.as_f64().map(|code| code as i64)
    }

    /// Returns a member of `_meta`, in the parameters or in the result.
    pub fn meta(self, key: &str) -> Option<&'a Value> {
        let body = member(self.0, "params").or_else(|| self.result())?;
        member(member(body, "_meta")?, key)
    }

    /// Whether the message can only belong to the modern era, in which a request needs no session.
    pub fn is_modern(self) -> bool {
        self.method() == "server/discover" || self.meta(meta::PROTOCOL_VERSION).is_some()
    }

    /// Returns the result's `resultType`, which is `complete` by default, or `None` if there is no result.
    pub fn result_type(self) -> Option<&'a str> {
        self.result().map(|result| member(result, "resultType").and_then(Value::as_str).unwrap_or("complete"))
    }

    /// Whether this is a tool's result with `isError: true`.
    pub fn is_tool_error(self) -> bool {
        self.result().is_some_and(|result| member(result, "isError") == Some(&Value::Bool(true)))
    }
}

/// A request id or a progress token, in a form that can be a map's key. `1` equals `1.0`, but not `"1"`.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Id {
    Integer(i64),
    Text(String),
    Other(String),
}

impl From<&Value> for Id {
    fn from(value: &Value) -> Id {
        if let Value::String(text) = value {
            return Id::Text(text.clone());
        }
        if let Some(integer) = value.as_i64() {
            return Id::Integer(integer);
        }
        match value.as_f64() {
            // Past about 9e15, a float no longer tells neighbouring integers apart.
            Some(float) if float.fract() == 0.0 && float.abs() < 9e15 => Id::Integer(float as i64),
            _ => Id::Other(value.to_string()),
        }
    }
}
