//! Passes a modern server that is seen to forget a client's capabilities: it asked for input in one request, and does
//! not ask in a like request that declares no capabilities.
//!
//! A server that asks all the same is reported by `patterns/input.rs`.

use foldhash::HashSet;
use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::meta;

use crate::judge::rules::support::{hash, members};
use crate::judge::{Context, Request, Rule};

const MAX_OPERATIONS: usize = 1_000;

#[derive(Default)]
pub struct Stateless {
    /// A hash of each tool call, prompt or resource that has asked for input.
    asking: HashSet<u64>,
}

impl Rule for Stateless {
    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let asks = members(&response.0["result"]["inputRequests"]).next().is_some();
        if !cx.revision.is_modern() || (self.asking.is_empty() && !asks) {
            return;
        }
        let operation = hash((request.method(), &request.params()["name"], &request.params()["uri"]));
        let declared = request.message().meta(meta::CLIENT_CAPABILITIES);
        let declares_nothing = declared.is_some_and(|declared| members(declared).next().is_none());
        if asks && self.asking.len() < MAX_OPERATIONS {
            self.asking.insert(operation);
        } else if !asks && declares_nothing && self.asking.contains(&operation) {
            cx.pass(ids::STATELESS_NO_CONTEXT_FROM_EARLIER_REQUESTS);
        }
    }
}
