//! Checks a modern server's subscriptions, which a client opens with `subscriptions/listen` and a filter.
//!
//! The server first acknowledges the subscription. It then sends only the notifications that the filter asks for, each
//! tagged with the id of the request. To end the subscription, it sends `notifications/cancelled` or the response.

use std::sync::Arc;

use foldhash::HashMap;
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::{brief, items};
use mcp_proctor_scenarios::wire::{Closing, Id, code, meta};
use mcp_proctor_scenarios::{Event, Message, Role, Wire};
use serde_json::Value;

use super::valid_id;
use crate::judge::rules::protocol::{LIST_CHANGES, ListChange};
use crate::judge::rules::support::{at_most_warning_if, quoted};
use crate::judge::{Context, Request, Rule, Spot};

const LISTEN: &str = "subscriptions/listen";
const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";
const CANCELLED: &str = "notifications/cancelled";
/// The member of a filter that lists the URIs whose updates are wanted.
const RESOURCE_FILTER: &str = "resourceSubscriptions";
const MAX_SUBSCRIPTIONS: usize = 1_000;

#[derive(Default)]
pub struct Subscriptions {
    /// By the id of the request. Ended ones are kept, since their messages may still be on the way.
    by_id: HashMap<Id, Subscription>,
    /// Subscriptions were dropped to save memory, so an unknown one may be real.
    forgot_some: bool,
    /// A modern request has been answered. Until then, the server may take the client for a legacy one.
    server_knows_era: bool,
}

struct Subscription {
    request: Arc<Request>,
    /// An earlier subscription on the same connection had this id, so a message may be about either.
    is_ambiguous: bool,
    is_acknowledged: bool,
    /// The server has ended it with `notifications/cancelled`, and should then answer the request.
    is_cancelled_by_server: bool,
    is_answered: bool,
}

impl Rule for Subscriptions {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        if !matches!(event.wire, Wire::Closed(Closing::Clean)) || event.sender != Role::Server {
            return;
        }
        let Some(request) = cx.exchange().and_then(|exchange| exchange.unanswered.first()) else { return };
        let Some(subscription) = self.by_id.get(&request.id) else { return };
        if subscription.is_cancelled_by_server {
            subscription.check_answered(cx);
        } else if subscription.is_acknowledged {
            cx.at(request.method()).fail(ids::SUBSCRIPTIONS_TEARDOWN_CANCELLED, || {
                "the stream of a subscription ended with neither notifications/cancelled nor a response".to_owned()
            });
        }
    }

    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if request.method() != LISTEN || cx.sender() != Role::Client {
            return;
        }
        if self.by_id.len() >= MAX_SUBSCRIPTIONS {
            self.by_id.clear();
            self.forgot_some = true;
        }
        let is_on_stdio = cx.event.exchange.is_none();
        let subscription = Subscription {
            request: request.clone(),
            is_ambiguous: is_on_stdio && self.by_id.get(&request.id).is_some_and(|earlier| !earlier.is_answered),
            is_acknowledged: false,
            is_cancelled_by_server: false,
            is_answered: false,
        };
        self.by_id.insert(request.id.clone(), subscription);
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        if !cx.revision.is_modern() || cx.sender() != Role::Server || !cx.is_judged() {
            return;
        }
        let is_cancellation = notification.method() == CANCELLED;
        // Over HTTP, the stream shows which subscription a message belongs to. Otherwise only its tag does.
        let stream_request = cx.exchange().and_then(|exchange| exchange.requests.first());
        let stream_request = stream_request.filter(|request| request.method() == LISTEN);
        if let Some(request) = stream_request {
            // The specification's own example of a cancellation has no tag.
            check_tag(cx, request, notification, at_most_warning_if(is_cancellation));
        }
        if is_cancellation {
            return self.check_cancellation(cx, &notification.params()["requestId"]);
        }
        let id = match stream_request {
            Some(request) => Some(request.id.clone()),
            None => notification.meta(meta::SUBSCRIPTION_ID).map(Id::from),
        };
        if id.as_ref().is_some_and(|id| self.by_id.contains_key(id)) && self.is_unwanted_by_some(cx, notification) {
            // If it reaches that subscription too, the failure there outweighs this.
            cx.pass(ids::SUBSCRIPTIONS_ONLY_REQUESTED_NOTIFICATIONS);
        }
        match id.and_then(|id| self.by_id.get_mut(&id)) {
            // Clients without a session may use the same id at once, and only the latest is followed.
            Some(latest) if stream_request.is_some_and(|request| !Arc::ptr_eq(request, &latest.request)) => {}
            Some(subscription) => subscription.check_notification(cx, notification),
            None if cx.conversation.partial || self.forgot_some => {}
            None => self.check_outside_subscription(cx, notification),
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        self.server_knows_era |= cx.revision.is_modern();
        if request.method() != LISTEN {
            return;
        }
        let Some(subscription) = self.by_id.get_mut(&request.id) else { return };
        subscription.is_answered = true;
        if response.error_code() == Some(code::METHOD_NOT_FOUND) {
            check_no_announcements_promised(&mut cx.at(Spot::Below(response.0, "/error/code")));
        } else if response.result().is_some() {
            cx.pass(ids::SUBSCRIPTIONS_CLOSED_WITH_RESULT);
            cx.pass(ids::SUBSCRIPTIONS_TEARDOWN_CANCELLED);
            cx.at(&response.0["result"]).check(
                ids::SUBSCRIPTIONS_ACKNOWLEDGED_FIRST,
                subscription.is_acknowledged,
                || "the subscription got its closing result, and was never acknowledged".to_owned(),
            );
            // The shapes report a result with no tag.
            if response.meta(meta::SUBSCRIPTION_ID).is_some() {
                check_tag(cx, request, response, Severity::Error);
            }
        }
    }

    /// Over HTTP, a subscription was judged when its stream closed.
    fn end(&mut self, cx: &mut Context<'_>) {
        for subscription in self.by_id.values() {
            let is_on_stdio = subscription.request.event.exchange.is_none();
            if is_on_stdio && subscription.is_cancelled_by_server {
                subscription.check_answered(cx);
            }
        }
    }
}

impl Subscriptions {
    /// Whether this announces a change that an open subscription has not asked for.
    fn is_unwanted_by_some(&self, cx: &Context<'_>, notification: Message<'_>) -> bool {
        let Some(member) = filter_member_for(notification.method()) else { return false };
        let client = cx.conversation.side(Role::Client);
        self.by_id.iter().any(|(id, subscription)| client.awaits(id) && !asks_for(subscription.filter(), member))
    }

    /// A modern server may cancel nothing but a subscription.
    fn check_cancellation(&mut self, cx: &mut Context<'_>, request_id: &Value) {
        let Some(id) = valid_id(request_id) else { return };
        let client = cx.conversation.side(Role::Client);
        if let Some(subscription) = self.by_id.get_mut(&id) {
            // No response is needed if the client had ended the subscription itself.
            if !client.cancelled.contains(&id) && !client.closed {
                subscription.is_cancelled_by_server = true;
            }
            cx.pass(ids::CANCELLATION_SERVER_CANCELS_ONLY_SUBSCRIPTIONS);
            cx.pass(ids::SUBSCRIPTIONS_TEARDOWN_CANCELLED);
            return;
        }
        let may_be_unseen_subscription =
            (cx.conversation.partial || self.forgot_some) && !client.pending.contains_key(&id);
        if !may_be_unseen_subscription && !cx.conversation.mixes_eras() {
            cx.at(request_id).fail(ids::CANCELLATION_SERVER_CANCELS_ONLY_SUBSCRIPTIONS, || {
                format!("{} is not the id of a {LISTEN} request", brief(Some(request_id)))
            });
        }
    }

    /// Judges a notification with no tag, or with the tag of no subscription. If an open subscription expects such a
    /// notification, the fault is the tag. Otherwise it should not have been sent.
    fn check_outside_subscription(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        let method = notification.method();
        let client = cx.conversation.side(Role::Client);
        let mut open = self.by_id.values_mut().filter(|known| client.pending.contains_key(&known.request.id));
        let expecting = if method == ACKNOWLEDGED {
            open.find(|subscription| !subscription.is_acknowledged)
        } else {
            let Some(member) = filter_member_for(method) else { return };
            // A legacy server announces changes without any subscription.
            let may_act_as_legacy = cx.conversation.mixes_eras() || !self.server_knows_era;
            if may_act_as_legacy && notification.meta(meta::SUBSCRIPTION_ID).is_none() {
                return;
            }
            // No tag would make it right on the stream of another request.
            let is_on_other_stream = cx.exchange().is_some();
            open.find(|subscription| !is_on_other_stream && asks_for(subscription.filter(), member))
        };
        match expecting {
            Some(subscription) => {
                subscription.is_acknowledged |= method == ACKNOWLEDGED;
                check_tag(cx, &subscription.request, notification, Severity::Error);
            }
            None => cx.at(method).fail(ids::SUBSCRIPTIONS_ONLY_REQUESTED_NOTIFICATIONS, || {
                format!("{method} came outside any subscription that asks for it")
            }),
        }
    }
}

impl Subscription {
    fn filter(&self) -> &Value {
        &self.request.params()["notifications"]
    }

    fn check_answered(&self, cx: &mut Context<'_>) {
        let message = || "the server cancelled a subscription, and never answered its request".to_owned();
        cx.against(Role::Server, Some(&self.request)).at(self.request.method()).check(
            ids::SUBSCRIPTIONS_CLOSED_WITH_RESULT,
            self.is_answered,
            message,
        );
    }

    fn check_notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        // A missing acknowledgment is reported once, so any first message counts as one from here on.
        let is_first = !self.is_acknowledged;
        self.is_acknowledged = true;
        if self.is_ambiguous || self.request.event.deliberate {
            return;
        }
        let method = notification.method();
        let params = notification.params();
        let cx = &mut cx.against(Role::Server, Some(&self.request));
        let cx = &mut cx.at(method);
        // The acknowledgment is usually written by other code than the notifications that follow it.
        if method != ACKNOWLEDGED {
            cx.pass(ids::SUBSCRIPTIONS_ID_ON_EVERY_MESSAGE);
        }
        cx.check(ids::SUBSCRIPTIONS_ACKNOWLEDGED_FIRST, !is_first || method == ACKNOWLEDGED, || {
            format!("{method} came before the acknowledgment")
        });
        if method == ACKNOWLEDGED {
            self.check_acknowledged_filter(cx, &params["notifications"]);
        } else if let Some(member) = filter_member_for(method) {
            self.check_change_was_requested(cx, notification, member);
        } else if method == "notifications/progress"
            && params.get(meta::PROGRESS_TOKEN) != self.request.message().meta(meta::PROGRESS_TOKEN)
        {
            cx.fail(ids::SUBSCRIPTIONS_ONLY_REQUESTED_NOTIFICATIONS, || {
                "another request's progress came as part of the subscription".to_owned()
            });
        }
    }

    /// `member` is the member of a filter that asks for this notification.
    fn check_change_was_requested(&self, cx: &mut Context<'_>, notification: Message<'_>, member: &str) {
        let requirement = ids::SUBSCRIPTIONS_ONLY_REQUESTED_NOTIFICATIONS;
        let method = notification.method();
        if self.is_answered {
            return cx.fail(requirement, || format!("{method} came after the subscription had ended"));
        }
        if !asks_for(self.filter(), member) {
            return cx.fail(requirement, || format!("{method} came, and the subscription did not ask for `{member}`"));
        }
        if member == RESOURCE_FILTER
            && let Some(uri) = notification.params()["uri"].as_str()
        {
            // An update may be about a part of a resource. What counts as a part is not defined, hence the warning.
            let mut wanted = items(&self.filter()[RESOURCE_FILTER]).iter().filter_map(Value::as_str);
            if !wanted.any(|wanted| uri.starts_with(wanted.trim_end_matches('/'))) {
                cx.at(uri).fail_at_most(Severity::Warning, requirement, || {
                    format!("{} is not in `{RESOURCE_FILTER}`", quoted(uri))
                });
            }
        }
    }

    /// The server may agree to less than was asked for, but not to more, and not for a feature that it lacks.
    fn check_acknowledged_filter(&self, cx: &mut Context<'_>, agreed: &Value) {
        let requirement = ids::SUBSCRIPTIONS_ACKNOWLEDGES_SUBSET;
        cx.pass(requirement);
        let list_members = LIST_CHANGES.iter().map(|change| (change.filter, change.feature));
        for (member, feature) in list_members.chain([(RESOURCE_FILTER, "resources")]) {
            if !asks_for(agreed, member) {
                continue;
            }
            let cx = &mut cx.at(&agreed[member]);
            let wanted_uris = items(&self.filter()[member]);
            let has_only_wanted_uris = items(&agreed[member]).iter().all(|uri| wanted_uris.contains(uri));
            if !asks_for(self.filter(), member) || !has_only_wanted_uris {
                cx.fail(requirement, || format!("`{member}`: {} was not asked for", brief(agreed.get(member))));
            } else if cx.conversation.declared(Role::Server, feature) == Some(false) {
                cx.fail(requirement, || {
                    format!("`{member}` is acknowledged, and the server does not declare `{feature}`")
                });
            }
        }
    }
}

/// The member of a filter that asks for this notification.
fn filter_member_for(method: &str) -> Option<&'static str> {
    match method {
        "notifications/resources/updated" => Some(RESOURCE_FILTER),
        _ => ListChange::of_notification(method).map(|change| change.filter),
    }
}

/// Whether a member of a filter is `true`, or a list with something in it.
fn asks_for(filter: &Value, member: &str) -> bool {
    filter[member] == true || !items(&filter[member]).is_empty()
}

/// A server may lack `subscriptions/listen`, unless it has declared that it announces changes.
/// It is one fault however many lists there are, so only the first is named.
fn check_no_announcements_promised(cx: &mut Context<'_>) {
    let promised =
        LIST_CHANGES.iter().find(|change| cx.conversation.declared(Role::Server, change.capability) == Some(true));
    if let Some(change) = promised {
        cx.fail(change.requirement, || {
            format!("`{}` is declared, and {LISTEN} is an unknown method", change.capability)
        });
    }
}

/// Checks that the subscription id in a message's `_meta` is the id of `request`.
fn check_tag(cx: &mut Context<'_>, request: &Request, message: Message<'_>, severity: Severity) {
    let tag = message.meta(meta::SUBSCRIPTION_ID);
    let names_another = tag.and_then(valid_id).is_some_and(|id| id != request.id);
    if tag.is_none() || names_another {
        let body = message.result().or(message.0.get("params")).unwrap_or(message.0);
        let cx = &mut cx.against(Role::Server, Some(request));
        cx.at(tag.unwrap_or(body)).fail_at_most(severity, ids::SUBSCRIPTIONS_ID_ON_EVERY_MESSAGE, || {
            let id = brief(request.message().id());
            match tag {
                Some(_) => format!("the subscription id is {}, and the id of {LISTEN} was {id}", brief(tag)),
                None => format!("`_meta` lacks the subscription id, which is {id}"),
            }
        });
    }
}
