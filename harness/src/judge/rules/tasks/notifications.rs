//! Checks `notifications/tasks`, by which a modern server reports a task's status unasked.
//!
//! It may come only on a subscription that names the task, and such a subscription carries no progress or log messages.

use std::sync::Arc;

use foldhash::HashMap;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::{brief, items};
use mcp_proctor_scenarios::wire::{Id, meta};
use mcp_proctor_scenarios::{Message, Role};
use serde_json::Value;

use super::{MAX_REMEMBERED, client_declares_extension, server_declares_extension};
use crate::judge::rules::support::at_most_warning_if;
use crate::judge::{Context, Request, Rule, Spot};

#[derive(Default)]
pub struct TaskNotifications {
    /// The subscriptions that name tasks, by the id of their request.
    subscriptions: HashMap<Id, TaskSubscription>,
    /// Some request of the client's has declared the extension.
    client_has_declared: bool,
}

struct TaskSubscription {
    request: Arc<Request>,
    /// The ids of the tasks that the server agreed to report on or, until then, of those that were asked for.
    acknowledged_tasks: Vec<Value>,
}

impl Rule for TaskNotifications {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if !cx.revision.is_modern() {
            return;
        }
        self.client_has_declared = self.client_has_declared || client_declares_extension(cx, request);
        if request.method() != "subscriptions/listen" {
            return;
        }
        self.subscriptions.remove(&request.id);
        let tasks = items(&request.params()["notifications"]["taskIds"]);
        if !tasks.is_empty() && self.subscriptions.len() < MAX_REMEMBERED {
            let subscription = TaskSubscription { request: request.clone(), acknowledged_tasks: tasks.to_vec() };
            self.subscriptions.insert(request.id.clone(), subscription);
        }
    }

    /// A call from a client without the extension is where a server with it could wrongly send these notifications.
    fn response(&mut self, cx: &mut Context<'_>, request: &Request, _: Message<'_>) {
        let is_modern_call = cx.revision.is_modern() && request.method() == "tools/call";
        if is_modern_call
            && self.client_has_declared
            && server_declares_extension(cx)
            && !client_declares_extension(cx, request)
        {
            cx.pass(ids::VERSIONING_EXTENSION_NEEDS_BOTH_SIDES);
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        if !cx.revision.is_modern() || cx.sender() != Role::Server {
            return;
        }
        let subscription_id = match cx.exchange().and_then(|exchange| exchange.requests.first()) {
            Some(request) => Some(request.id.clone()),
            None => notification.meta(meta::SUBSCRIPTION_ID).map(Id::from),
        };
        let method = notification.method();
        if method == "notifications/tasks" {
            return self.check_subscribed(cx, notification, subscription_id);
        }
        let Some(subscription) = subscription_id.and_then(|id| self.subscriptions.get_mut(&id)) else { return };
        match method {
            "notifications/subscriptions/acknowledged" => subscription.check_acknowledgment(cx, notification),
            "notifications/progress" | "notifications/message" => {
                cx.at(method).fail(ids::TASKS_EXTENSION_NO_PROGRESS_OR_LOGS, || {
                    format!("{method} came on a subscription to tasks")
                });
            }
            _ => {}
        }
    }
}

impl TaskNotifications {
    fn check_subscribed(&self, cx: &mut Context<'_>, notification: Message<'_>, subscription_id: Option<Id>) {
        if cx.conversation.partial {
            return;
        }
        if !self.client_has_declared {
            return cx.at(notification.method()).fail(ids::VERSIONING_EXTENSION_NEEDS_BOTH_SIDES, || {
                "notifications/tasks came, and no request has declared the tasks extension".to_owned()
            });
        }
        let params = notification.params();
        let covers_task = |subscription: &TaskSubscription| subscription.acknowledged_tasks.contains(&params["taskId"]);
        let is_subscribed = match subscription_id.and_then(|id| self.subscriptions.get(&id)) {
            Some(subscription) => covers_task(subscription),
            // The rule on subscriptions reports a missing subscription id, so any subscription will do here.
            None => self.subscriptions.values().any(covers_task),
        };
        cx.pass(ids::TASKS_EXTENSION_NO_PROGRESS_OR_LOGS);
        cx.at(Spot::Below(params, "/taskId")).check(
            ids::TASKS_EXTENSION_NOTIFIED_ONLY_WHEN_SUBSCRIBED,
            is_subscribed,
            || format!("no subscription was acknowledged for the task {}", brief(params.get("taskId"))),
        );
    }
}

impl TaskSubscription {
    fn check_acknowledgment(&mut self, cx: &mut Context<'_>, acknowledgment: Message<'_>) {
        self.acknowledged_tasks = items(&acknowledgment.params()["notifications"]["taskIds"]).to_vec();
        if server_declares_extension(cx) && !client_declares_extension(cx, &self.request) {
            // A server that agrees to none of the tasks may not have these notifications at all.
            let severity = at_most_warning_if(self.acknowledged_tasks.is_empty());
            let cx = &mut cx.against(Role::Server, Some(&self.request));
            cx.at(acknowledgment.method()).fail_at_most(
                severity,
                ids::TASKS_EXTENSION_MISSING_CAPABILITY_ERROR,
                || "a subscription with `taskIds` was acknowledged for a client without the tasks extension".to_owned(),
            );
        }
    }
}
