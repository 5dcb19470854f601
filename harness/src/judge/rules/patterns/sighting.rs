//! An earlier message that a later one may contradict.

use std::time::Duration;

use mcp_proctor_scenarios::{Event, Message, Wire};

use crate::judge::Context;

/// A rule may remember thousands of messages, so it keeps the bytes of only the small ones.
const MAX_KEPT_BYTES: usize = 1024;

pub struct Sighting {
    pub at: Duration,
    exchange: Option<u64>,
    event: Option<Event>,
}

impl Sighting {
    pub fn of(event: &Event) -> Sighting {
        let is_small = matches!(&event.wire, Wire::Frame(frame) if frame.bytes().len() <= MAX_KEPT_BYTES);
        Sighting { at: event.at, exchange: event.exchange, event: is_small.then(|| event.clone()) }
    }

    /// The message, if it was kept.
    pub fn message(&self) -> Option<Message<'_>> {
        let Wire::Frame(frame) = &self.event.as_ref()?.wire else { return None };
        frame.messages().next()
    }

    /// Only messages on the same stream are sure to arrive in the order in which they were sent.
    pub fn is_on_same_stream_as(&self, event: &Event) -> bool {
        self.exchange == event.exchange
    }

    /// A context whose findings show this message first, if it was kept.
    pub fn shown_in<'b>(&'b self, cx: &'b mut Context<'_>) -> Context<'b> {
        match &self.event {
            Some(event) => cx.after(event),
            None => cx.against(cx.sender(), None),
        }
    }
}
