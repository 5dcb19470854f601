//! Capabilities are the optional features that a server or client says it has. These helpers read them.

use serde_json::Value;

use crate::revision::Revision;

pub const TASKS_EXTENSION: &str = "io.modelcontextprotocol/tasks";
/// The path of the tasks extension among capabilities.
pub const TASKS_CAPABILITY: &str = "extensions.io.modelcontextprotocol/tasks";

/// Whether `capabilities` declares the one at `path`, such as `resources.subscribe`.
pub fn declares(capabilities: &Value, path: &str) -> bool {
    // The rest of a path is tried whole first, because extensions have dots in their names.
    match (capabilities.get(path), path.split_once('.')) {
        (Some(value), _) => !matches!(value, Value::Null | Value::Bool(false)),
        (None, Some((first, rest))) => declares(&capabilities[first], rest),
        (None, None) => false,
    }
}

/// Returns `optional` or `required` if a listed tool can run as a task, in the way of revision 2025-11-25.
pub fn task_support(tool: &Value) -> Option<&str> {
    tool["execution"]["taskSupport"].as_str().filter(|support| matches!(*support, "optional" | "required"))
}

/// Returns the capability that the receiver of a request must have declared.
pub fn capability_for(method: &str, revision: Revision) -> Option<&'static str> {
    Some(match method {
        "tools/list" | "tools/call" => "tools",
        "prompts/list" | "prompts/get" => "prompts",
        "resources/list" | "resources/templates/list" | "resources/read" => "resources",
        "resources/subscribe" | "resources/unsubscribe" => "resources.subscribe",
        "logging/setLevel" => "logging",
        "completion/complete" if revision.has_completions_capability() => "completions",
        "sampling/createMessage" => "sampling",
        "elicitation/create" => "elicitation",
        "roots/list" => "roots",
        _ => return None,
    })
}
