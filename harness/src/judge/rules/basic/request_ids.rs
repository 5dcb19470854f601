//! Checks that a side does not reuse the id of a request.
//!
//! In a legacy revision an id is used once in a session. In a modern one it is free again once its request is answered.

use std::sync::Arc;

use foldhash::HashSet;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::Id;

use crate::judge::rules::support::PerRole;
use crate::judge::{Context, Request, Rule};

const MAX_IDS: usize = 100_000;

#[derive(Default)]
pub struct RequestIds {
    /// The ids that each side has used in the current legacy session.
    used: PerRole<HashSet<Id>>,
}

impl Rule for RequestIds {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if !cx.is_judged() || cx.conversation.reinitialized {
            return;
        }
        let used = &mut self.used[cx.sender()];
        if used.len() >= MAX_IDS || request.method() == "initialize" {
            used.clear();
        }
        let is_reused = if cx.revision.is_modern() {
            cx.conversation.side(cx.sender()).awaits(&request.id)
        } else {
            !used.insert(request.id.clone())
        };
        cx.check(ids::JSONRPC_REQUEST_ID_UNIQUE, !is_reused, || {
            format!("the id {} was used for an earlier request", brief(request.message().id()))
        });
    }
}
