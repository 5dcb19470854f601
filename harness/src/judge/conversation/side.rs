//! What one side of a conversation has declared, and which of its requests await a response.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use mcp_proctor_scenarios::Frame;
use mcp_proctor_scenarios::wire::Id;
use serde_json::Value;

use super::Request;

/// How many ids of answered requests are kept, to recognise a second response.
const MAX_ANSWERED: usize = 256;

#[derive(Debug, Default)]
pub struct Side {
    /// From `initialize` or `server/discover`. A modern client declares its capabilities in each request instead.
    pub capabilities: Option<Value>,
    /// This side's requests that have had no response.
    pub pending: HashMap<Id, Arc<Request>>,
    /// The pending requests that this side cancelled or stopped waiting for.
    pub cancelled: HashSet<Id>,
    /// The pending requests whose response may have been unreadable, or had a wrong id. That fault has been reported,
    /// so the missing response is not reported as well.
    pub excused: HashSet<Id>,
    /// This side's latest response that was unreadable, or had a wrong id.
    pub last_unmatched: Option<Frame>,
    /// The ids of this side's latest answered requests, newest last.
    pub answered: VecDeque<Id>,
    /// This side has sent a JSON-RPC batch.
    pub sent_batch: bool,
    /// This side has closed its end of a stdio connection.
    pub closed: bool,
}

impl Side {
    /// Whether this side still waits for the response to its request.
    pub fn awaits(&self, id: &Id) -> bool {
        self.pending.contains_key(id) && !self.cancelled.contains(id)
    }

    pub(super) fn cancel(&mut self, id: Id) {
        if self.pending.contains_key(&id) {
            self.cancelled.insert(id);
        }
    }

    /// Removes a request from the pending ones, and returns it.
    pub(super) fn remove_pending(&mut self, id: &Id) -> Option<Arc<Request>> {
        self.cancelled.remove(id);
        self.excused.remove(id);
        self.pending.remove(id)
    }

    pub(super) fn remove_all_pending(&mut self) {
        self.pending.clear();
        self.cancelled.clear();
        self.excused.clear();
    }

    pub(super) fn remove_excused(&mut self) {
        for id in self.excused.drain() {
            self.pending.remove(&id);
            self.cancelled.remove(&id);
        }
    }

    pub(super) fn note_answered(&mut self, id: Id) {
        self.answered.push_back(id);
        if self.answered.len() > MAX_ANSWERED {
            self.answered.pop_front();
        }
    }
}
