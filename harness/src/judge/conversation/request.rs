//! A JSON-RPC request, kept so that its response can be judged against it.

use mcp_proctor_scenarios::wire::{HeldMessage, Id};
use mcp_proctor_scenarios::{Event, Message};
use serde_json::Value;

#[derive(Debug)]
pub struct Request {
    pub id: Id,
    /// The event that carried the request, which says who sent it and when.
    pub event: Event,
    held: HeldMessage,
}

impl Request {
    pub(super) fn new(event: &Event, held: HeldMessage) -> Request {
        let id = Id::from(held.get().id().unwrap_or(&Value::Null));
        Request { id, event: event.clone(), held }
    }

    pub fn message(&self) -> Message<'_> {
        self.held.get()
    }

    pub fn method(&self) -> &str {
        self.message().method()
    }

    pub fn params(&self) -> &Value {
        self.message().params()
    }
}
