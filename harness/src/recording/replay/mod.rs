//! Reads a recording as the calls that were made in it, and makes one of two things from them.
//!
//! `scenario` writes tests that make the same calls again. `stand_in` writes a mock that gives the same replies.

mod captures;
mod conversation;
mod pending;
mod replies;
mod scenario;
mod stand_in;

use std::io::Read;

use conversation::RecordedConversation;
use mcp_proctor_scenarios::Wire;
use serde_json::{Map, Value};
pub use stand_in::StandIn;

use crate::Error;
use crate::recording::transcript::{self, ConversationSink, ConversationStart, RecordedEvent};

/// A replay holds all calls in memory, so the size of a recording is limited.
const MAX_BYTES: u64 = 128 << 20;

#[derive(Default)]
pub struct Recording {
    /// In the order of their first calls.
    conversations: Vec<RecordedConversation>,
}

impl Recording {
    pub fn read(input: impl Read) -> Result<Recording, Error> {
        let mut recording = Recording::default();
        let mut input = input.take(MAX_BYTES + 1);
        let outcome = transcript::read(&mut input, &mut recording);
        // The limit may have cut a line in two, so it is reported in place of any error.
        if input.limit() == 0 {
            return Err(Error::Input(format!("it is larger than the limit of {} MiB for a replay", MAX_BYTES >> 20)));
        }
        outcome?;
        if !recording.conversations.iter().any(RecordedConversation::has_replayable_calls) {
            return Err(Error::Input("it holds no answered request other than the handshake".to_owned()));
        }
        recording.conversations.sort_by_key(RecordedConversation::first_line);
        Ok(recording)
    }
}

impl ConversationSink for Recording {
    type Conversation = RecordedConversation;

    fn open(&mut self, _: ConversationStart) -> RecordedConversation {
        RecordedConversation::default()
    }

    fn follow(&mut self, conversation: &mut RecordedConversation, RecordedEvent { event, line, .. }: RecordedEvent) {
        let Wire::Frame(frame) = &event.wire else { return };
        for message in frame.messages() {
            conversation.add(event.sender, message, event.exchange, line);
        }
    }

    fn close(&mut self, conversation: RecordedConversation) {
        self.conversations.push(conversation);
    }
}

/// A copy of an object that lacks the members called `names`. Any other value gives an empty object.
fn without(object: &Value, names: &[&str]) -> Value {
    let mut kept = Map::new();
    if let Value::Object(members) = object {
        for (name, value) in members {
            if !names.contains(&name.as_str()) {
                kept.insert(name.clone(), value.clone());
            }
        }
    }
    kept.into()
}
