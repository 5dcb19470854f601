//! The recorded calls that still await a response, with each way in which a later message can point to one.

use std::collections::BTreeSet;

use foldhash::HashMap;
use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::wire::{Id, meta};

/// A call is known by its position among the calls of its conversation.
#[derive(Default)]
pub(super) struct PendingCalls {
    by_request_id: HashMap<Id, PendingCall>,
    by_http_exchange: HashMap<u64, usize>,
    by_progress_token: HashMap<Id, usize>,
    /// The calls that use a tool, a prompt or a resource, and so may cause logs and questions.
    working: BTreeSet<usize>,
}

struct PendingCall {
    position: usize,
    http_exchange: Option<u64>,
    progress_token: Option<Id>,
}

impl PendingCalls {
    pub fn insert(&mut self, position: usize, request: Message<'_>, http_exchange: Option<u64>) {
        let id = Id::from(&request.0["id"]);
        // If a client uses an id again, the response goes to the later request.
        self.remove(&id);
        let progress_token = request.meta(meta::PROGRESS_TOKEN).map(Id::from);
        if let Some(exchange) = http_exchange {
            self.by_http_exchange.insert(exchange, position);
        }
        if let Some(token) = &progress_token {
            self.by_progress_token.insert(token.clone(), position);
        }
        if matches!(request.method(), "tools/call" | "prompts/get" | "resources/read") {
            self.working.insert(position);
        }
        self.by_request_id.insert(id, PendingCall { position, http_exchange, progress_token });
    }

    /// Removes the call with this request id, and returns its position.
    pub fn remove(&mut self, id: &Id) -> Option<usize> {
        let call = self.by_request_id.remove(id)?;
        // A later call may have the same exchange (in a batch) or the same token.
        if let Some(exchange) = call.http_exchange
            && self.on_http_exchange(exchange) == Some(call.position)
        {
            self.by_http_exchange.remove(&exchange);
        }
        if let Some(token) = call.progress_token
            && self.with_progress_token(&token) == Some(call.position)
        {
            self.by_progress_token.remove(&token);
        }
        self.working.remove(&call.position);
        Some(call.position)
    }

    pub fn on_http_exchange(&self, exchange: u64) -> Option<usize> {
        self.by_http_exchange.get(&exchange).copied()
    }

    pub fn with_progress_token(&self, token: &Id) -> Option<usize> {
        self.by_progress_token.get(token).copied()
    }

    /// The latest call that uses a tool, a prompt or a resource.
    pub fn latest_working(&self) -> Option<usize> {
        self.working.last().copied()
    }
}
