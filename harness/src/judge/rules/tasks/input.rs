//! A task that needs input says so, under keys that each stand for one request and are answered once.

use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::clip;
use serde_json::Value;

use super::MAX_REMEMBERED;
use super::table::{Task, Tick, fingerprint};
use crate::judge::{Context, Request};

const KEYS_UNIQUE: RequirementId = ids::TASKS_EXTENSION_INPUT_KEYS_UNIQUE;

/// A key of a task's `inputRequests`.
pub struct Key {
    print: u64,
    seen: Tick,
    pub answered: bool,
    /// When a report first lacked it after it was answered.
    gone: Option<Tick>,
}

pub fn report(cx: &mut Context<'_>, task: &mut Task, report: &Value, sent: Option<Tick>, now: Tick) {
    let is_after = |tick: Tick| sent.is_some_and(|sent| tick < sent);
    if let Some((id, _)) = task.asking.as_ref().filter(|(_, asked)| is_after(*asked) && task.ended.is_none()) {
        let receiver = cx.conversation.side(cx.sender());
        if let Some(request) = receiver.pending.get(id).filter(|_| !receiver.cancelled.contains(id)) {
            cx.check(ids::TASKS_INPUT_REQUIRED_STATUS, report["status"] != "working", || {
                format!("the task is `working` while its {} awaits an answer", clip(request.method(), 100))
            });
        }
    }
    let open = &report["inputRequests"];
    for (_, key) in task.keys.iter_mut().filter(|(name, key)| key.answered && open.get(name).is_none()) {
        key.gone = key.gone.or(is_after(key.seen).then_some(now));
    }
    for (name, request) in open.as_object().into_iter().flatten() {
        let print = fingerprint(request.clone());
        let Some(key) = task.keys.get(name) else {
            let new = Key { print, seen: now, answered: false, gone: None };
            task.keys.extend((task.keys.len() < MAX_REMEMBERED).then(|| (name.clone(), new)));
            continue;
        };
        let name = clip(name, 100);
        let _ = cx.check(KEYS_UNIQUE, key.print == print, || format!("`{name}` stands for two different requests"))
            && cx.check(KEYS_UNIQUE, !key.gone.is_some_and(is_after), || format!("`{name}` is back after its answer"));
    }
}

pub fn update(cx: &mut Context<'_>, task: &mut Task, request: &Request) {
    for name in request.params()["inputResponses"].as_object().into_iter().flatten().map(|(name, _)| name) {
        let Some(key) = task.keys.get_mut(name) else { continue };
        cx.pass(ids::TASKS_EXTENSION_INPUT_SUPPLIED);
        cx.check(ids::TASKS_EXTENSION_INPUT_ANSWERED_ONCE, !key.answered, || {
            format!("`{}` was answered before", clip(name, 100))
        });
        key.answered = true;
    }
}
