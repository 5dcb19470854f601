//! How far a client has got with its work, as told from the messages that it exchanges.

use mcp_proctor_scenarios::{Message, Role};

use crate::judge::Conversation;

/// Ordered from the least progress to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum FurthestStep {
    #[default]
    Nothing,
    Connected,
    /// The client has sent a request that is no part of the handshake.
    SentRequest,
    /// Such a request has had its result.
    GotResult,
    /// A call of a tool has had its final result.
    CalledTool,
}

impl FurthestStep {
    /// The step that a client has reached when it sends this request.
    pub fn of_request(request: Message<'_>) -> FurthestStep {
        if is_handshake(request.method()) { FurthestStep::Connected } else { FurthestStep::SentRequest }
    }

    /// The step that a client has reached when it gets this message. `conversation` must not have seen it yet.
    pub fn of_server_message(message: Message<'_>, conversation: &Conversation) -> FurthestStep {
        let pending = &conversation.side(Role::Client).pending;
        let request = match message.id().and_then(|id| pending.get(&id.into())) {
            Some(request) if message.result_type() == Some("complete") => request,
            _ => return FurthestStep::Connected,
        };
        match request.method() {
            "tools/call" if !message.is_tool_error() => FurthestStep::CalledTool,
            // A call that became a task has its result inside that of `tasks/get`.
            "tasks/get" if message.0["result"]["result"].is_object() => FurthestStep::CalledTool,
            method if is_handshake(method) => FurthestStep::Connected,
            _ => FurthestStep::GotResult,
        }
    }
}

fn is_handshake(method: &str) -> bool {
    matches!(method, "initialize" | "server/discover" | "ping")
}
