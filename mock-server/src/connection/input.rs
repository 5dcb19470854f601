//! What a transport has read.

use std::sync::Arc;

use http::header::AsHeaderName;
use mcp_proctor_scenarios::wire::{Kind, RequestHead, headers};
use mcp_proctor_scenarios::{Frame, Message};
use serde_json::Value;

/// A line, an HTTP request, or one end of a byte stream.
#[derive(Clone, Default)]
pub(crate) struct Input {
    /// How the first request of an HTTP connection was spelt, if there is a script to read it.
    pub raw_head: Option<String>,
    pub head: Option<Arc<RequestHead>>,
    pub frame: Option<Frame>,
    pub edge: Option<Edge>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Edge {
    Start,
    End,
}

impl Input {
    pub fn json(&self) -> Option<&Value> {
        self.frame.as_ref()?.json().ok()
    }

    /// The message, or one that has no members.
    pub fn message(&self) -> Message<'_> {
        Message(self.json().unwrap_or(&Value::Null))
    }

    /// The id under which this can be answered.
    pub fn request_id(&self) -> Option<&Value> {
        let message = self.message();
        let usable = |id: &&Value| id.is_string() || mcp_proctor_scenarios::json::is_integer(id);
        message.id().filter(usable).filter(|_| message.kind() == Kind::Request)
    }

    pub fn header(&self, name: impl AsHeaderName) -> Option<&str> {
        headers::text(&self.head.as_ref()?.headers, name)
    }
}
