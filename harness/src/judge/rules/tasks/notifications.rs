//! A modern server tells of a task only on a subscription to it, and sends nothing else of the task there.

use std::sync::Arc;

use foldhash::HashMap;
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::{Id, TASKS_CAPABILITY, meta};
use mcp_proctor_scenarios::{Message, Role};
use serde_json::Value;

use super::{MAX_REMEMBERED, declares_extension};
use crate::judge::{Context, Request, Rule};

const BOTH_SIDES: RequirementId = ids::VERSIONING_EXTENSION_NEEDS_BOTH_SIDES;
const QUIET: RequirementId = ids::TASKS_EXTENSION_NO_PROGRESS_OR_LOGS;

#[derive(Default)]
pub struct Notices {
    /// The subscriptions that name tasks, with the ids that were acknowledged.
    subscriptions: HashMap<Id, (Arc<Request>, Vec<Value>)>,
    /// Some request has declared the extension.
    declared: bool,
}

impl Rule for Notices {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if !cx.revision.is_modern() {
            return;
        }
        self.declared = self.declared || declares_extension(cx, request);
        if request.method() != "subscriptions/listen" {
            return;
        }
        self.subscriptions.remove(&request.id);
        if request.params()["notifications"]["taskIds"].get(0).is_some() && self.subscriptions.len() < MAX_REMEMBERED {
            self.subscriptions.insert(request.id.clone(), (request.clone(), Vec::new()));
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, _: Message<'_>) {
        let only_server = || {
            cx.conversation.declared(Role::Server, TASKS_CAPABILITY) == Some(true) && !declares_extension(cx, request)
        };
        if cx.revision.is_modern() && request.method() == "tools/call" && only_server() {
            cx.pass(BOTH_SIDES);
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        if !cx.revision.is_modern() || cx.sender() != Role::Server {
            return;
        }
        let stream = cx.exchange().and_then(|exchange| exchange.requests.first()).map(|request| request.id.clone());
        let id = stream.or_else(|| notification.meta(meta::SUBSCRIPTION_ID).map(Id::from));
        let (method, params) = (notification.method(), notification.params());
        match (method, id.and_then(|id| self.subscriptions.get_mut(&id))) {
            ("notifications/subscriptions/acknowledged", Some((request, agreed))) => {
                *agreed = params["notifications"]["taskIds"].as_array().cloned().unwrap_or_default();
                let has_tasks = cx.conversation.declared(Role::Server, TASKS_CAPABILITY) == Some(true);
                if has_tasks && !declares_extension(cx, request) {
                    // A server that grants none of them may not have task notifications at all.
                    let ceiling = if agreed.is_empty() { Severity::Warning } else { Severity::Error };
                    cx.fail_at_most(ceiling, ids::TASKS_EXTENSION_MISSING_CAPABILITY_ERROR, || {
                        "a subscription with `taskIds` was acknowledged".to_owned()
                    });
                }
            }
            ("notifications/progress" | "notifications/message", Some(_)) => {
                cx.fail(QUIET, || format!("{method} came"))
            }
            ("notifications/tasks", _) if cx.conversation.partial => {}
            ("notifications/tasks", _) if !self.declared => {
                cx.fail(BOTH_SIDES, || format!("{method} came, and no request has declared the tasks extension"));
            }
            ("notifications/tasks", own) => {
                let covers = |agreed: &[Value]| agreed.contains(&params["taskId"]);
                // One that names no subscription is the finding of the rule on subscriptions.
                let is_covered = own.map(|(_, agreed)| covers(agreed));
                let is_covered = is_covered.unwrap_or_else(|| self.subscriptions.values().any(|(_, ids)| covers(ids)));
                cx.pass(QUIET);
                cx.check(ids::TASKS_EXTENSION_NOTIFIED_ONLY_WHEN_SUBSCRIBED, is_covered, || {
                    format!("no subscription was acknowledged for the task {}", brief(params.get("taskId")))
                });
            }
            _ => {}
        }
    }
}
