//! A legacy server sends updates of resources only to a client that has subscribed.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashSet;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::{Message, Role, Transport};

use super::{MAX_REMEMBERED, OVERTAKING};
use crate::judge::{Context, Request, Rule};

const SUBSCRIBED: RequirementId = ids::RESOURCES_UPDATE_ONLY_WHEN_SUBSCRIBED;

#[derive(Default)]
pub struct Updates {
    subscribed: HashSet<String>,
    /// When a subscription last ended, and whether the client has made a request since.
    ended: Option<(Duration, bool)>,
}

impl Rule for Updates {
    fn request(&mut self, _: &mut Context<'_>, request: &Arc<Request>) {
        self.ended.iter_mut().for_each(|(_, has_asked)| *has_asked = true);
        if request.method() == "resources/subscribe" && self.subscribed.len() < MAX_REMEMBERED {
            self.subscribed.insert(request.params()["uri"].as_str().unwrap_or_default().to_owned());
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let ending = if response.result().is_some() { "resources/unsubscribe" } else { "resources/subscribe" };
        if request.method() == ending && self.subscribed.remove(request.params()["uri"].as_str().unwrap_or_default()) {
            self.ended = Some((cx.event.at, false));
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, update: Message<'_>) {
        if update.method() != "notifications/resources/updated" || cx.sender() != Role::Server {
            return;
        }
        let may_trail = self.ended.is_some_and(|(at, has_asked)| {
            (cx.conversation.transport == Transport::Http || !has_asked) && cx.event.at < at + OVERTAKING
        });
        let uri = update.params().get("uri");
        // Only the server knows what is part of what, so any subscription may account for any update.
        if uri.and_then(|uri| uri.as_str()).is_some_and(|uri| self.subscribed.contains(uri)) {
            cx.pass(SUBSCRIBED);
        } else if self.subscribed.is_empty() && !may_trail && cx.conversation.negotiated && !cx.conversation.partial {
            cx.fail(SUBSCRIBED, || format!("an update of {} came while nothing was subscribed to", brief(uri)));
        }
    }
}
