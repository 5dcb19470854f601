//! Checks a task that needs input from its requestor.
//!
//! In the core version, the task must not be `working` while it waits. In the extension, each key of its
//! `inputRequests` stands for one request, and is answered once.

use mcp_proctor_scenarios::catalogue::ids;
use serde_json::Value;

use super::MAX_REMEMBERED;
use super::table::{InputKey, Task, Tick, fingerprint, is_newer};
use crate::judge::rules::support::{members, short};
use crate::judge::{Context, Request};

/// Checks the receiver's `report` of a task. `asked_at` is when it was requested, unless it is a notification.
pub fn check_report(cx: &mut Context<'_>, task: &mut Task, report: &Value, asked_at: Option<Tick>, now: Tick) {
    check_status_while_waiting(cx, task, report, asked_at);

    let open_requests = &report["inputRequests"];
    for (name, key) in &mut task.input_keys {
        if key.is_answered && open_requests.get(name).is_none() && is_newer(asked_at, key.first_seen) {
            key.removed.get_or_insert(now);
        }
    }
    for (name, request) in members(open_requests) {
        let fingerprint = fingerprint(request.clone());
        if let Some(key) = task.input_keys.get(name) {
            check_known_key(&mut cx.at(request), name, key, fingerprint, asked_at);
        } else if task.input_keys.len() < MAX_REMEMBERED {
            task.input_keys
                .insert(name.clone(), InputKey { fingerprint, first_seen: now, is_answered: false, removed: None });
        }
    }
}

fn check_status_while_waiting(cx: &mut Context<'_>, task: &Task, report: &Value, asked_at: Option<Tick>) {
    let Some(input_request) = &task.input_request else { return };
    if task.ended.is_some() || !is_newer(asked_at, input_request.seen) {
        return;
    }
    let receiver = cx.conversation.side(cx.sender());
    if let Some(request) = receiver.pending.get(&input_request.id)
        && receiver.awaits(&request.id)
    {
        cx.after(&request.event).at(&report["status"]).check(
            ids::TASKS_INPUT_REQUIRED_STATUS,
            report["status"] != "working",
            || format!("the task is `working` while its {} awaits an answer", short(request.method())),
        );
    }
}

fn check_known_key(cx: &mut Context<'_>, name: &str, key: &InputKey, fingerprint: u64, asked_at: Option<Tick>) {
    let requirement = ids::TASKS_EXTENSION_INPUT_KEYS_UNIQUE;
    if key.fingerprint != fingerprint {
        cx.fail(requirement, || format!("the key `{}` stands for two different requests", short(name)));
    } else if key.removed.is_some_and(|removed| is_newer(asked_at, removed)) {
        cx.fail(requirement, || format!("the key `{}` came back after it was answered", short(name)));
    } else {
        cx.pass(requirement);
    }
}

/// Checks the requestor's answers in a `tasks/update` request.
pub fn check_update(cx: &mut Context<'_>, task: &mut Task, request: &Request) {
    for (name, answer) in members(&request.params()["inputResponses"]) {
        let Some(key) = task.input_keys.get_mut(name) else { continue };
        cx.pass(ids::TASKS_EXTENSION_INPUT_SUPPLIED);
        cx.at(answer).check(ids::TASKS_EXTENSION_INPUT_ANSWERED_ONCE, !key.is_answered, || {
            format!("the key `{}` was answered before", short(name))
        });
        key.is_answered = true;
    }
}
