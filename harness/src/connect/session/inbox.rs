//! The latest messages from a server, kept within bounds for a scenario to match.

use std::collections::VecDeque;

use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::wire::HeldMessage;

const MAX_MESSAGES: usize = 2_000;
const MAX_BYTES: usize = 4 << 20;

#[derive(Debug, Default)]
pub struct Inbox {
    messages: VecDeque<HeldMessage>,
    bytes: usize,
    arrived: usize,
}

impl Inbox {
    /// Adds a message, and drops the oldest ones if the inbox is full.
    pub(super) fn push(&mut self, message: HeldMessage) {
        while !self.messages.is_empty() && (self.messages.len() >= MAX_MESSAGES || self.bytes > MAX_BYTES) {
            self.remove(0);
        }
        self.bytes += message.frame().bytes().len();
        self.arrived += 1;
        self.messages.push_back(message);
    }

    /// The messages, oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Message<'_>> {
        self.messages.iter().map(HeldMessage::get)
    }

    /// How many messages have arrived, including those that were removed since.
    pub fn arrived(&self) -> usize {
        self.arrived
    }

    pub fn remove(&mut self, position: usize) -> Option<HeldMessage> {
        let message = self.messages.remove(position)?;
        self.bytes -= message.frame().bytes().len();
        Some(message)
    }

    pub fn clear(&mut self) {
        *self = Inbox::default();
    }
}
