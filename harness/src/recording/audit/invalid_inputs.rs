//! The client's inputs that broke the protocol. A server that refuses one is not blamed for how it does so, and one
//! that serves it is judged as usual.

use std::collections::VecDeque;

use mcp_proctor_scenarios::wire::Id;
use mcp_proctor_scenarios::{Event, Role, Wire};

use crate::judge::Request;

const MAX_KEPT: usize = 256;

#[derive(Default)]
pub struct Invalid(VecDeque<Input>);

struct Input {
    exchange: Option<u64>,
    id: Option<Id>,
    /// Its exchange got an HTTP error, and all else on it is part of that.
    is_refused: bool,
}

impl Invalid {
    pub fn add(&mut self, event: &Event) {
        let mut add = |id| self.0.push_back(Input { exchange: event.exchange, id, is_refused: false });
        match &event.wire {
            Wire::Frame(frame) if frame.messages().next().is_some() => {
                frame.messages().for_each(|message| add(message.id().map(Id::from)));
            }
            _ => add(None),
        }
        self.0.drain(..self.0.len().saturating_sub(MAX_KEPT));
    }

    pub fn has(&self, request: &Request) -> bool {
        request.event.sender == Role::Client && self.0.iter().any(|input| input.id.as_ref() == Some(&request.id))
    }

    pub fn is_refused_in(&mut self, event: &Event) -> bool {
        if event.sender == Role::Client || self.0.is_empty() {
            return false;
        }
        let mut is_refusal = false;
        for input in self.0.iter_mut().filter(|input| input.exchange.is_some() && input.exchange == event.exchange) {
            input.is_refused |= matches!(&event.wire, Wire::HttpResponse(head) if head.status >= 400);
            is_refusal |= input.is_refused;
        }
        let Wire::Frame(frame) = &event.wire else { return is_refusal };
        for response in frame.messages().filter(|message| message.method().is_empty()) {
            // An error with no id may be about any of them.
            let id = response.id().filter(|id| !id.is_null()).map(Id::from);
            let answered =
                self.0.iter().rposition(|input| if id.is_some() { input.id == id } else { response.error().is_some() });
            is_refusal |= answered.is_some() && response.error().is_some();
            answered.filter(|at| !self.0[*at].is_refused).and_then(|at| self.0.remove(at));
        }
        is_refusal
    }
}
