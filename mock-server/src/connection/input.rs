//! What a transport has read.

use std::sync::Arc;

use http::header::AsHeaderName;
use mcp_proctor_scenarios::wire::{Kind, RequestHead, headers};
use mcp_proctor_scenarios::{Frame, Message, Transport, json};
use serde_json::Value;

use crate::paths::{SSE_ENDPOINT, SSE_MESSAGES};

/// A line, an HTTP request, or the start or end of a byte stream.
#[derive(Clone, Default)]
pub(crate) struct Input {
    /// The request line and headers as the client spelt them. Only a connection's first request can have this.
    pub raw_head: Option<String>,
    pub head: Option<Arc<RequestHead>>,
    /// The line, or the HTTP body.
    pub frame: Option<Frame>,
    pub edge: Option<Edge>,
}

/// One end of a byte stream's input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Edge {
    Start,
    End,
}

impl Input {
    pub fn json(&self) -> Option<&Value> {
        self.frame.as_ref()?.json().ok()
    }

    /// The message. If the input is not JSON, this has no members.
    pub fn message(&self) -> Message<'_> {
        Message(self.json().unwrap_or(&Value::Null))
    }

    /// The id to respond with, if this is a request whose id is a string or an integer.
    pub fn request_id(&self) -> Option<&Value> {
        let message = self.message();
        let id = message.id()?;
        let is_valid = id.is_string() || json::is_integer(id);
        (is_valid && message.kind() == Kind::Request).then_some(id)
    }

    pub fn header(&self, name: impl AsHeaderName) -> Option<&str> {
        headers::text(&self.head.as_ref()?.headers, name)
    }
}

/// Which of the two HTTP transports a request belongs to, going by its path.
pub(crate) fn transport_of(head: &RequestHead) -> Transport {
    match head.path() {
        SSE_ENDPOINT | SSE_MESSAGES => Transport::Sse,
        _ => Transport::Http,
    }
}
