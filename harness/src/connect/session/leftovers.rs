//! What our requests have changed on a server and not changed back: its log level, subscriptions and running tasks.

use indexmap::IndexSet;
use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::wire::code;
use serde_json::Value;

use super::draft::Draft;

/// How many subscriptions, and how many tasks, are remembered.
const MAX_OF_A_KIND: usize = 1_000;

#[derive(Debug, Default)]
pub struct Leftovers {
    /// The last level that the server accepted in `logging/setLevel`.
    pub log_level: Option<String>,
    /// The URIs of the resources that we are subscribed to.
    pub subscriptions: IndexSet<String>,
    /// The ids of the tasks that we started and have not seen end.
    pub tasks: IndexSet<String>,
}

impl Leftovers {
    pub(super) fn note_response(&mut self, request: &Draft, response: Message<'_>) {
        let param = |name: &str| request.params()[name].as_str().unwrap_or_default();
        match (request.method(), response.result()) {
            ("logging/setLevel", Some(_)) => self.log_level = Some(param("level").to_owned()),
            ("resources/subscribe", Some(_)) => remember(&mut self.subscriptions, param("uri")),
            ("resources/unsubscribe", _) => forget(&mut self.subscriptions, param("uri")),
            ("tasks/get", Some(task)) if has_ended(task) => forget(&mut self.tasks, param("taskId")),
            ("tasks/cancel" | "tasks/result", Some(_)) => forget(&mut self.tasks, param("taskId")),
            ("tasks/get" | "tasks/cancel", None) => {
                let is_gone = !request.deliberate && response.error_code() == Some(code::INVALID_PARAMS);
                if is_gone {
                    forget(&mut self.tasks, param("taskId"));
                }
            }
            ("tools/call", Some(result)) => {
                let task = if result["resultType"] == "task" { result } else { &result["task"] };
                if let Some(id) = task["taskId"].as_str()
                    && !has_ended(task)
                {
                    remember(&mut self.tasks, id);
                }
            }
            _ => {}
        }
    }
}

fn has_ended(task: &Value) -> bool {
    matches!(task["status"].as_str(), Some("completed" | "failed" | "cancelled"))
}

fn remember(set: &mut IndexSet<String>, entry: &str) {
    if set.len() < MAX_OF_A_KIND {
        set.insert(entry.to_owned());
    }
}

fn forget(set: &mut IndexSet<String>, entry: &str) {
    set.shift_remove(entry);
}
