//! The answer to an input that is turned away before any method sees it.

use http::HeaderValue;
use http::header::ALLOW;
use serde_json::{Value, json};

use super::response::response_message;
use crate::connection::{Exchange, Input, Packet};

#[derive(Debug)]
pub(crate) struct Refusal {
    /// Used only over HTTP.
    status: u16,
    /// The JSON-RPC error object.
    error: Option<Box<Value>>,
    /// Whether to send the error even if the input is not a request with a valid id.
    is_unreadable: bool,
    /// The `Allow` header of a 405.
    allow: Option<HeaderValue>,
}

impl Refusal {
    /// An HTTP status with no JSON-RPC error.
    pub(super) fn status(status: u16) -> Refusal {
        Refusal { status, error: None, is_unreadable: false, allow: None }
    }

    pub(super) fn method_not_allowed(allow: HeaderValue) -> Refusal {
        Refusal { allow: Some(allow), ..Refusal::status(405) }
    }

    pub(super) fn new(status: u16, code: i64, message: impl Into<String>) -> Refusal {
        let error = json!({"code": code, "message": message.into()});
        Refusal { error: Some(Box::new(error)), ..Refusal::status(status) }
    }

    /// For an input that is not a valid message.
    pub(super) fn unreadable(code: i64, message: &str) -> Refusal {
        Refusal { is_unreadable: true, ..Refusal::new(400, code, message) }
    }

    pub(super) fn with_data(mut self, data: Value) -> Refusal {
        if let Some(error) = &mut self.error {
            error["data"] = data;
        }
        self
    }

    pub async fn send(self, exchange: &Exchange, input: &Input) {
        let mut packet = Packet::status(self.status);
        if let Some(id) = self.response_id(input)
            && let Some(error) = self.error
        {
            packet.message = Some(response_message(id, "error", *error));
        }
        if let Some(allow) = self.allow {
            packet.headers.insert(ALLOW, allow);
        }
        exchange.send(packet).await;
    }

    /// The id of the error response. It is `None` for a notification or a response, which are never answered.
    fn response_id(&self, input: &Input) -> Option<Value> {
        if let Some(id) = input.request_id() {
            return Some(id.clone());
        }
        if !self.is_unreadable {
            return None;
        }
        match input.message().id() {
            Some(id) if id.is_string() || id.is_i64() => Some(id.clone()),
            _ => Some(Value::Null),
        }
    }
}
