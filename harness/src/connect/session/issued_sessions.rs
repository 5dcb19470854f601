//! The HTTP session ids that a server has issued on one connection, so that every such session can be ended.
//!
//! A connection uses one session at a time, but a second or an invalid `initialize` can open more.

use http::{HeaderMap, HeaderValue};
use indexmap::IndexMap;
use mcp_proctor_scenarios::wire::headers::SESSION_ID;

/// A server could name a new session in every response.
const MAX_KNOWN: usize = 10_000;

#[derive(Default)]
pub struct IssuedSessions(IndexMap<HeaderValue, State>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Open,
    Ended,
    /// We sent this id before the server did. It may be somebody else's session, which is not ours to end.
    Foreign,
}

impl IssuedSessions {
    pub fn note_request(&mut self, headers: &HeaderMap) {
        self.note_if_new(headers, State::Foreign);
    }

    pub fn note_response(&mut self, headers: &HeaderMap) {
        self.note_if_new(headers, State::Open);
    }

    /// Notes that a session needs no further DELETE.
    pub fn note_ended(&mut self, id: &HeaderValue) {
        if let Some(state) = self.0.get_mut(id) {
            *state = State::Ended;
        }
    }

    pub fn open(&self) -> Vec<HeaderValue> {
        self.0.iter().filter(|(_, state)| **state == State::Open).map(|(id, _)| id.clone()).collect()
    }

    fn note_if_new(&mut self, headers: &HeaderMap, state: State) {
        if let Some(id) = headers.get(SESSION_ID)
            && !self.0.contains_key(id)
            && self.0.len() < MAX_KNOWN
        {
            self.0.insert(id.clone(), state);
        }
    }
}
