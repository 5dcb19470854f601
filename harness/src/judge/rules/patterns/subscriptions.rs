//! A subscription opens with its acknowledgment, carries only what was asked for under its own id, and ends openly.

use std::sync::Arc;

use foldhash::HashMap;
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::{brief, items};
use mcp_proctor_scenarios::wire::{Closing, Id, code, meta};
use mcp_proctor_scenarios::{Event, Message, Role, Wire};
use serde_json::Value;

use super::well_typed;
use crate::judge::{Context, Request, Rule};

const LISTEN: &str = "subscriptions/listen";
const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";
const CANCELLED: &str = "notifications/cancelled";
const RESOURCES: &str = "resourceSubscriptions";
/// Each notice of change, the member of the filter that asks for it, and the feature that it is about.
const CHANGES: [(&str, &str, &str); 4] = [
    ("notifications/tools/list_changed", "toolsListChanged", "tools"),
    ("notifications/prompts/list_changed", "promptsListChanged", "prompts"),
    ("notifications/resources/list_changed", "resourcesListChanged", "resources"),
    ("notifications/resources/updated", RESOURCES, "resources"),
];
const MAX_SUBSCRIPTIONS: usize = 1_000;

#[derive(Default)]
pub struct Subscriptions {
    /// Ended ones too, since their messages may still be on the way.
    all: HashMap<Id, Subscription>,
    forgot: bool,
    /// The server has answered in the modern era, so it knows that this client is modern.
    knows_era: bool,
}

struct Subscription {
    request: Arc<Request>,
    /// An earlier subscription had this id, and a message may be about either.
    ambiguous: bool,
    acknowledged: bool,
    torn_down: bool,
    answered: bool,
}

/// Whether a filter asks for a kind of notice.
fn asks_for(filter: &Value, member: &str) -> bool {
    filter[member] == true || !items(&filter[member]).is_empty()
}

impl Rule for Subscriptions {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        if !matches!(event.wire, Wire::Closed(Closing::Clean)) || event.sender != Role::Server {
            return;
        }
        let unanswered = cx.exchange().and_then(|exchange| exchange.unanswered.first());
        let Some(subscription) = unanswered.and_then(|request| self.all.get_mut(&request.id)) else { return };
        if subscription.torn_down {
            subscription.lacks_result(cx);
        } else if subscription.acknowledged {
            cx.fail(ids::SUBSCRIPTIONS_TEARDOWN_CANCELLED, || "the stream of a subscription just ended".to_owned());
        }
    }

    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if request.method() != LISTEN || cx.sender() != Role::Client {
            return;
        }
        if self.all.len() >= MAX_SUBSCRIPTIONS {
            (self.all, self.forgot) = (HashMap::default(), true);
        }
        let ambiguous = cx.event.exchange.is_none() && self.all.get(&request.id).is_some_and(|old| !old.answered);
        let request = request.clone();
        self.all.insert(
            request.id.clone(),
            Subscription { request, ambiguous, acknowledged: false, torn_down: false, answered: false },
        );
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        if !cx.revision.is_modern() || cx.sender() != Role::Server || !cx.is_judged() {
            return;
        }
        let (method, tag) = (notification.method(), notification.meta(meta::SUBSCRIPTION_ID));
        let stream = cx.exchange().and_then(|exchange| exchange.requests.first());
        let stream = stream.filter(|request| request.method() == LISTEN);
        if let Some(request) = stream {
            // The page on cancellation shows that notification without the id.
            check_tag(cx, request, notification, if method == CANCELLED { Severity::Warning } else { Severity::Error });
        }
        if method == CANCELLED {
            return self.tear_down(cx, &notification.params()["requestId"]);
        }
        let id = stream.map(|request| request.id.clone()).or(tag.map(Id::from));
        match id.and_then(|id| self.all.get_mut(&id)) {
            // Callers without a session may use the same id at once.
            Some(known) if stream.is_some_and(|request| !Arc::ptr_eq(request, &known.request)) => {}
            Some(subscription) => subscription.receive(cx, notification),
            None if cx.conversation.partial || self.forgot => {}
            None => self.stray(cx, notification),
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        self.knows_era |= cx.revision.is_modern();
        if request.method() != LISTEN {
            return;
        }
        let Some(subscription) = self.all.get_mut(&request.id) else { return };
        subscription.answered = true;
        if response.error_code() == Some(code::METHOD_NOT_FOUND) {
            check_nothing_promised(cx, subscription.filter());
        } else if response.result().is_some() {
            cx.pass(ids::SUBSCRIPTIONS_CLOSED_WITH_RESULT);
            cx.pass(ids::SUBSCRIPTIONS_TEARDOWN_CANCELLED);
            cx.check(ids::SUBSCRIPTIONS_ACKNOWLEDGED_FIRST, subscription.acknowledged, || {
                "the subscription got its closing result, and was never acknowledged".to_owned()
            });
            // The shapes report a result with no id.
            if response.meta(meta::SUBSCRIPTION_ID).is_some() {
                check_tag(cx, request, response, Severity::Error);
            }
        }
    }

    fn end(&mut self, cx: &mut Context<'_>) {
        let on_byte_stream = |one: &&mut Subscription| one.request.event.exchange.is_none();
        for subscription in self.all.values_mut().filter(on_byte_stream).filter(|one| one.torn_down) {
            subscription.lacks_result(cx);
        }
    }
}

impl Subscriptions {
    fn tear_down(&mut self, cx: &mut Context<'_>, named: &Value) {
        let Some(id) = well_typed(named) else { return };
        let client = cx.conversation.side(Role::Client);
        match self.all.get_mut(&id) {
            Some(subscription) => {
                // No result is owed for what the client has cancelled.
                subscription.torn_down |= !client.cancelled.contains(&id) && !client.closed;
                cx.pass(ids::CANCELLATION_SERVER_CANCELS_ONLY_SUBSCRIPTIONS);
                cx.pass(ids::SUBSCRIPTIONS_TEARDOWN_CANCELLED);
            }
            None if cx.conversation.mixes_eras() => {}
            None if (cx.conversation.partial || self.forgot) && !client.pending.contains_key(&id) => {}
            None => cx.fail(ids::CANCELLATION_SERVER_CANCELS_ONLY_SUBSCRIPTIONS, || {
                format!("{} is not the id of a {LISTEN} request", brief(Some(named)))
            }),
        }
    }

    /// A notification that names no subscription, or one that does not exist.
    fn stray(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        let (method, tag) = (notification.method(), notification.meta(meta::SUBSCRIPTION_ID));
        let member = CHANGES.iter().find(|(change, ..)| *change == method).map(|(_, member, _)| *member);
        let client = cx.conversation.side(Role::Client);
        let mut open = self.all.values_mut().filter(|one| client.pending.contains_key(&one.request.id));
        let meant = match member {
            _ if method == ACKNOWLEDGED => open.find(|one| !one.acknowledged),
            Some(_) if tag.is_none() && (cx.conversation.mixes_eras() || !self.knows_era) => return,
            Some(member) => open.find(|one| asks_for(one.filter(), member)),
            None => return,
        };
        match meant {
            Some(subscription) => {
                subscription.acknowledged |= method == ACKNOWLEDGED;
                check_tag(cx, &subscription.request, notification, Severity::Error);
            }
            None => cx.fail(ids::SUBSCRIPTIONS_ONLY_REQUESTED_NOTIFICATIONS, || {
                format!("{method} came although no subscription asks for it")
            }),
        }
    }
}

impl Subscription {
    fn filter(&self) -> &Value {
        &self.request.params()["notifications"]
    }

    fn lacks_result(&self, cx: &mut Context<'_>) {
        cx.against(Role::Server, Some(&self.request)).check(
            ids::SUBSCRIPTIONS_CLOSED_WITH_RESULT,
            self.answered,
            || "the server cancelled a subscription, and never answered its request".to_owned(),
        );
    }

    fn receive(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        let method = notification.method();
        let was_acknowledged = std::mem::replace(&mut self.acknowledged, true);
        if self.ambiguous || self.request.event.deliberate {
            return;
        }
        let cx = &mut cx.against(Role::Server, Some(&self.request));
        cx.pass(ids::SUBSCRIPTIONS_ID_ON_EVERY_MESSAGE);
        cx.check(ids::SUBSCRIPTIONS_ACKNOWLEDGED_FIRST, was_acknowledged || method == ACKNOWLEDGED, || {
            format!("{method} came before the acknowledgment")
        });
        if method == ACKNOWLEDGED {
            return self.check_agreed(cx, &notification.params()["notifications"]);
        }
        let id = ids::SUBSCRIPTIONS_ONLY_REQUESTED_NOTIFICATIONS;
        if method == "notifications/progress"
            && notification.params().get(meta::PROGRESS_TOKEN) != self.request.message().meta(meta::PROGRESS_TOKEN)
        {
            cx.fail(id, || "another request's progress came as part of the subscription".to_owned());
        }
        let Some((_, member, _)) = CHANGES.iter().find(|(change, ..)| *change == method) else { return };
        let requested = cx.check(id, !self.answered, || format!("{method} came after the subscription had ended"))
            && cx.check(id, asks_for(self.filter(), member), || {
                format!("{method} came without `{member}` in the filter")
            });
        // An update may be about a part of a resource, and what counts as a part is not defined.
        if let Some(uri) = notification.params()["uri"].as_str().filter(|_| requested && *member == RESOURCES) {
            let mut wanted = items(&self.filter()[RESOURCES]).iter().filter_map(Value::as_str);
            if !wanted.any(|wanted| uri.starts_with(wanted.trim_end_matches('/'))) {
                cx.fail_at_most(Severity::Warning, id, || {
                    format!("{} is not in `{RESOURCES}`", brief(notification.params().get("uri")))
                });
            }
        }
    }

    fn check_agreed(&self, cx: &mut Context<'_>, agreed: &Value) {
        let id = ids::SUBSCRIPTIONS_ACKNOWLEDGES_SUBSET;
        cx.pass(id);
        for (_, member, feature) in CHANGES.into_iter().filter(|(_, member, _)| asks_for(agreed, member)) {
            let wanted = items(&self.filter()[member]);
            if !asks_for(self.filter(), member) || !items(&agreed[member]).iter().all(|uri| wanted.contains(uri)) {
                cx.fail(id, || format!("`{member}`: {} was not asked for", brief(agreed.get(member))));
            } else if cx.conversation.declared(Role::Server, feature) == Some(false) {
                cx.fail(id, || format!("`{member}` is acknowledged, and the server does not declare `{feature}`"));
            }
        }
    }
}

/// A server may lack subscriptions, unless it has said that it announces changes.
fn check_nothing_promised(cx: &mut Context<'_>, filter: &Value) {
    let requirements =
        [ids::TOOLS_LIST_CHANGE_NOTIFIED, ids::PROMPTS_LIST_CHANGE_NOTIFIED, ids::RESOURCES_LIST_CHANGE_NOTIFIED];
    for ((_, member, feature), requirement) in CHANGES.into_iter().zip(requirements) {
        let capability = format!("{feature}.listChanged");
        if asks_for(filter, member) && cx.conversation.declared(Role::Server, &capability) == Some(true) {
            return cx.fail(requirement, || format!("`{capability}` is declared, and {LISTEN} is an unknown method"));
        }
    }
}

fn check_tag(cx: &mut Context<'_>, request: &Request, message: Message<'_>, ceiling: Severity) {
    let tag = message.meta(meta::SUBSCRIPTION_ID);
    if tag.is_none_or(|tag| well_typed(tag).is_some_and(|tag| tag != request.id)) {
        cx.against(Role::Server, Some(request)).fail_at_most(ceiling, ids::SUBSCRIPTIONS_ID_ON_EVERY_MESSAGE, || {
            format!("the subscription id: expected {}, found {}", brief(request.message().id()), brief(tag))
        });
    }
}
