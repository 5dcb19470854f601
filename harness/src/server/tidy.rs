//! Undoes what the built-in suite has changed on a server, which may be in use by others and outlive the run.

use std::time::Duration;

use mcp_proctor_scenarios::wire::{TASKS_EXTENSION, declares};
use serde_json::{Map, Value};

use crate::connect::session::{Draft, Leftovers, Session, task_request};

/// The protocol has no way to ask what the level was before, so we leave the one that servers usually start with.
pub const USUAL_LOG_LEVEL: &str = "info";
/// How long a fast server gets for each of these requests.
const TIMEOUT: Duration = Duration::from_secs(1);

/// Sets the log level back. Returns whether the server answered.
pub async fn reset_log_level(session: &mut Session) -> bool {
    // Some servers take a level although they do not declare logging.
    let deliberate = !declares(session.server_capabilities(), "logging");
    let request = session.request("logging/setLevel", Some(one_param("level", USUAL_LOG_LEVEL)));
    is_answered(session, Draft { deliberate, ..request }).await
}

/// Ends subscriptions and cancels tasks. It stops at the first request that gets no answer.
pub async fn end_subscriptions_and_tasks(session: &mut Session, leftovers: &Leftovers, capabilities: &Value) {
    for uri in &leftovers.subscriptions {
        let request = session.request("resources/unsubscribe", Some(one_param("uri", uri)));
        if !is_answered(session, request).await {
            return;
        }
    }
    let can_cancel = if session.revision().is_modern() {
        capabilities["extensions"].get(TASKS_EXTENSION).is_some()
    } else {
        declares(capabilities, "tasks.cancel")
    };
    if !can_cancel {
        return;
    }
    for id in &leftovers.tasks {
        let request = task_request(session, "tasks/cancel", id);
        if !is_answered(session, request).await {
            return;
        }
    }
}

async fn is_answered(session: &mut Session, request: Draft) -> bool {
    session.ask_within(request, session.paced(TIMEOUT)).await.reply().is_some()
}

fn one_param(name: &str, value: &str) -> Map<String, Value> {
    Map::from_iter([(name.to_owned(), value.into())])
}
