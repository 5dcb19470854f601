//! Small tools that many rules use, to keep state and to write messages.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};
use std::ops::{Index, IndexMut};

use foldhash::fast::FixedState;
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::Role;
use mcp_proctor_scenarios::json::{brief, clip};
use serde_json::Value;

use crate::judge::Context;

/// How much of a name that the subject chose is shown in a message.
const SHOWN_CHARS: usize = 100;

/// One `T` for the client and one for the server, indexed by [`Role`].
#[derive(Default)]
pub struct PerRole<T>([T; 2]);

impl<T> Index<Role> for PerRole<T> {
    type Output = T;

    fn index(&self, role: Role) -> &T {
        &self.0[role as usize]
    }
}

impl<T> IndexMut<Role> for PerRole<T> {
    fn index_mut(&mut self, role: Role) -> &mut T {
        &mut self.0[role as usize]
    }
}

/// A hash, which a rule remembers in place of a value that could be of any size.
pub fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// Adds an item at the back, and drops the oldest if there are then more than `limit`.
pub fn push_bounded<T>(queue: &mut VecDeque<T>, item: T, limit: usize) {
    queue.push_back(item);
    if queue.len() > limit {
        queue.pop_front();
    }
}

/// The members of a JSON object. Any other value has none.
pub fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// Whether the event has a time. In a recording made without times, every event is at zero.
pub fn has_timestamp(cx: &Context<'_>) -> bool {
    !cx.event.at.is_zero()
}

/// The highest severity for a finding: a warning if there is doubt, and otherwise what the catalogue says.
pub fn at_most_warning_if(is_doubtful: bool) -> Severity {
    if is_doubtful { Severity::Warning } else { Severity::Error }
}

/// Text from the subject, cut to a length that fits in a message.
pub fn short(text: &str) -> String {
    clip(text, SHOWN_CHARS)
}

/// Text from the subject as a JSON string, cut to a length that fits in a message.
pub fn quoted(text: &str) -> String {
    brief(Some(&text.into()))
}
