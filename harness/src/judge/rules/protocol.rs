//! Facts about the protocol that rules in more than one folder need.

use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::wire::{Listing, declares};
use mcp_proctor_scenarios::{Revision, Role, shapes};
use serde_json::Value;

/// How a server announces that one of its lists has changed.
pub struct ListChange {
    pub listing: Listing,
    /// The capability for the list itself.
    pub feature: &'static str,
    /// The capability by which the server promises to announce changes.
    pub capability: &'static str,
    pub notification: &'static str,
    /// The member of a modern subscription's filter that asks for the notification.
    pub filter: &'static str,
    /// The requirement to keep the promise.
    pub requirement: RequirementId,
}

/// Resource templates have no announcement of their own.
pub static LIST_CHANGES: [ListChange; 3] = [
    ListChange {
        listing: Listing::Tools,
        feature: "tools",
        capability: "tools.listChanged",
        notification: "notifications/tools/list_changed",
        filter: "toolsListChanged",
        requirement: ids::TOOLS_LIST_CHANGE_NOTIFIED,
    },
    ListChange {
        listing: Listing::Prompts,
        feature: "prompts",
        capability: "prompts.listChanged",
        notification: "notifications/prompts/list_changed",
        filter: "promptsListChanged",
        requirement: ids::PROMPTS_LIST_CHANGE_NOTIFIED,
    },
    ListChange {
        listing: Listing::Resources,
        feature: "resources",
        capability: "resources.listChanged",
        notification: "notifications/resources/list_changed",
        filter: "resourcesListChanged",
        requirement: ids::RESOURCES_LIST_CHANGE_NOTIFIED,
    },
];

impl ListChange {
    pub fn of_notification(method: &str) -> Option<&'static ListChange> {
        LIST_CHANGES.iter().find(|change| change.notification == method)
    }
}

/// Whether a `protocolVersion` is a date later than every revision that we know, and so may be a real revision.
pub fn may_be_newer_revision(name: &str) -> bool {
    let parts: Vec<&str> = name.split('-').collect();
    let is_date =
        parts.iter().map(|part| part.len()).eq([4, 2, 2]) && parts.iter().all(|part| part.parse::<u16>().is_ok());
    is_date && Revision::ALL.iter().all(|known| known.as_str() < name)
}

/// Whether the protocol lets `sender` send this method.
pub fn may_send(sender: Role, method: shapes::Method) -> bool {
    match sender {
        Role::Client => method.from_client,
        Role::Server => method.from_server,
    }
}

/// Whether a client's `elicitation` capability covers a mode. One that names no mode stands for forms.
pub fn supports_elicitation_mode(capability: &Value, mode: &str) -> bool {
    declares(capability, mode) || (mode == "form" && !declares(capability, "url"))
}

/// The blocks in the `content` of a sampling message, which is either one block or a list of them.
pub fn content_blocks(content: &Value) -> &[Value] {
    content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice)
}

/// Whether a task with this status has ended.
pub fn is_terminal(status: &str) -> bool {
    matches!(status, "completed" | "failed" | "cancelled")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_later_date_may_be_a_newer_revision() {
        assert!(may_be_newer_revision("2099-01-01"));
        for name in ["2025-01-01", "2099-1-1", "2099-01-01-1", "year-mm-dd", "latest", ""] {
            assert!(!may_be_newer_revision(name), "{name}");
        }
    }
}
