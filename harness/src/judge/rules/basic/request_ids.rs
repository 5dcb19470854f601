//! Checks that a side does not reuse the id of a request.
//!
//! In a legacy revision an id is used once in a session. In a modern one it is free again once its request is answered.

use std::sync::Arc;

use foldhash::HashSet;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::shapes;
use mcp_proctor_scenarios::wire::Id;

use crate::judge::rules::support::PerRole;
use crate::judge::{Context, HttpExchange, Request, Rule, Spot};

const MAX_IDS: usize = 100_000;

#[derive(Default)]
pub struct RequestIds {
    /// The ids that each side has used in the current legacy session.
    used: PerRole<HashSet<Id>>,
}

impl Rule for RequestIds {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        // `envelope.rs` reports an id of the wrong type, and a notification that has one.
        let is_notification = shapes::method(cx.revision, request.method()).is_some_and(|method| !method.is_request);
        let has_wrong_id = matches!(request.id, Id::Other(_)) || is_notification;
        // A resumed stream may repeat a request.
        let may_be_replay = cx.exchange().is_some_and(HttpExchange::is_resuming_get);
        if !cx.is_judged() || cx.conversation.reinitialized || has_wrong_id || may_be_replay {
            return;
        }
        let used = &mut self.used[cx.sender()];
        if used.len() >= MAX_IDS || request.method() == "initialize" {
            used.clear();
        }
        let sender = cx.conversation.side(cx.sender());
        let is_first = sender.pending.is_empty() && sender.answered.is_empty();
        let is_reused =
            if cx.revision.is_modern() { sender.awaits(&request.id) } else { !used.insert(request.id.clone()) };
        if is_first && !is_reused {
            return;
        }
        cx.at(Spot::Below(request.message().0, "/id")).check(ids::JSONRPC_REQUEST_ID_UNIQUE, !is_reused, || {
            format!("the id {} was used for an earlier request", brief(request.message().id()))
        });
    }
}
