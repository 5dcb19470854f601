//! A JSON-RPC request, kept so that its response can be judged against it.

use std::sync::Arc;

use mcp_proctor_scenarios::language::Variation;
use mcp_proctor_scenarios::wire::{HeldMessage, Id};
use mcp_proctor_scenarios::{Event, Message};
use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Request {
    pub id: Id,
    /// The event that carried the request, which says who sent it and when.
    pub event: Event,
    /// How it differs from a plain request, if we varied it on purpose.
    pub variation: Option<Arc<Variation>>,
    held: HeldMessage,
}

impl Request {
    pub(super) fn new(event: &Event, held: HeldMessage, variation: Option<Arc<Variation>>) -> Request {
        let id = Id::from(held.get().id().unwrap_or(&Value::Null));
        Request { id, event: event.clone(), variation, held }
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
