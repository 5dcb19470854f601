//! Checks that a legacy server sends `notifications/resources/updated` only while the client has a subscription.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashSet;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::{Event, Message, Role, Transport};

use super::{MAX_REMEMBERED, end_of_lag};
use crate::judge::rules::support::hash;
use crate::judge::{Context, Request, Rule};

#[derive(Default)]
pub struct Updates {
    /// The URIs that the client is subscribed to. One counts from the request on, as an update can precede the response.
    subscribed: HashSet<String>,
    /// Until when an update for the subscription that ended last may still be on its way.
    end_of_lag: Option<Duration>,
    /// A request has been made since. On a single stream, that shows that no earlier update is still on its way.
    has_request_since: bool,
    /// The latest `resources/unsubscribe` that ended a subscription.
    last_unsubscribe: Option<Event>,
    /// The hashes of two tools' names: the one called last, and one after whose call a subscriber got an update.
    latest_tool: Option<u64>,
    updating_tool: Option<u64>,
}

impl Rule for Updates {
    fn request(&mut self, _: &mut Context<'_>, request: &Arc<Request>) {
        self.has_request_since = true;
        if request.method() == "tools/call" {
            self.latest_tool = Some(hash(&request.params()["name"]));
        }
        if request.method() == "resources/subscribe" && self.subscribed.len() < MAX_REMEMBERED {
            self.subscribed.insert(uri_of(request).to_owned());
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let ends_subscription = match request.method() {
            "resources/unsubscribe" => response.result().is_some(),
            "resources/subscribe" => response.result().is_none(),
            _ => false,
        };
        if ends_subscription && self.subscribed.remove(uri_of(request)) {
            self.end_of_lag = Some(end_of_lag(cx, request));
            self.has_request_since = false;
            self.last_unsubscribe = Some(request.event.clone());
        }
        // Only this call is an occasion for an unwanted update. If one comes, its failure outweighs the pass.
        if request.method() == "tools/call"
            && self.subscribed.is_empty()
            && self.updating_tool.is_some_and(|tool| tool == hash(&request.params()["name"]))
        {
            cx.pass(ids::RESOURCES_UPDATE_ONLY_WHEN_SUBSCRIBED);
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, update: Message<'_>) {
        if update.method() != "notifications/resources/updated" || cx.sender() != Role::Server {
            return;
        }
        // The shapes report an update without a URI.
        let uri = &update.params()["uri"];
        let Some(text) = uri.as_str() else { return };
        if self.subscribed.contains(text) {
            self.updating_tool = self.latest_tool;
            return;
        }
        // An update may be about a part of a subscribed resource, so any subscription can account for it.
        let saw_whole_session = cx.conversation.negotiated && !cx.conversation.partial;
        if self.subscribed.is_empty() && saw_whole_session && !self.may_be_late_update(cx) {
            let mut cx = match &self.last_unsubscribe {
                Some(request) => cx.after(request),
                None => cx.against(Role::Server, None),
            };
            cx.at(uri).fail(ids::RESOURCES_UPDATE_ONLY_WHEN_SUBSCRIBED, || {
                format!("an update of {} came while nothing was subscribed to", brief(Some(uri)))
            });
        }
    }
}

impl Updates {
    /// Whether the server may have sent the current update before the last subscription ended.
    fn may_be_late_update(&self, cx: &Context<'_>) -> bool {
        let ended_just_now = self.end_of_lag.is_some_and(|end| cx.event.at < end);
        let has_several_streams = cx.conversation.transport == Transport::Http;
        ended_just_now && (has_several_streams || !self.has_request_since)
    }
}

fn uri_of(request: &Request) -> &str {
    request.params()["uri"].as_str().unwrap_or_default()
}
