//! Checks that a client unsubscribes only from a resource that it has subscribed to.

use std::sync::Arc;

use foldhash::HashSet;
use mcp_proctor_scenarios::catalogue::ids;

use super::{MAX_REMEMBERED, is_from_judged_client};
use crate::judge::rules::support::quoted;
use crate::judge::{Context, Request, Rule};

#[derive(Default)]
pub struct Unsubscribing {
    /// Every URI that the client has ever subscribed to.
    subscribed: HashSet<String>,
}

impl Rule for Unsubscribing {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        let knows_all_subscriptions = !cx.conversation.partial && self.subscribed.len() < MAX_REMEMBERED;
        if !is_from_judged_client(cx) || !knows_all_subscriptions {
            return;
        }
        let Some(uri) = request.params()["uri"].as_str() else { return };
        match request.method() {
            "resources/subscribe" => {
                self.subscribed.insert(uri.to_owned());
            }
            "resources/unsubscribe" => {
                cx.at(uri).check(ids::RESOURCES_UNSUBSCRIBE_FOLLOWS_SUBSCRIBE, self.subscribed.contains(uri), || {
                    format!("the client never subscribed to {}", quoted(uri))
                });
            }
            _ => {}
        }
    }
}
