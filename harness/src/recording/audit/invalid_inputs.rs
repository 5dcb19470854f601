//! Remembers what a client sent that broke the protocol.
//!
//! A server that refuses such input is not blamed for how it does so. One that serves it is judged as usual.

use std::collections::VecDeque;

use mcp_proctor_scenarios::wire::Id;
use mcp_proctor_scenarios::{Event, Message, Role, Wire};

use crate::judge::Request;

const MAX_KEPT: usize = 256;

/// The latest invalid inputs that the server has not answered, oldest first.
#[derive(Default)]
pub struct InvalidInputs(VecDeque<InvalidInput>);

struct InvalidInput {
    exchange: Option<u64>,
    id: Option<Id>,
    /// Its exchange got an HTTP error. All that follows on that exchange is part of the refusal.
    got_http_error: bool,
}

impl InvalidInputs {
    /// Adds each message of an event, or the event as a whole if it has none.
    pub fn add(&mut self, event: &Event) {
        match &event.wire {
            Wire::Frame(frame) if frame.messages().next().is_some() => {
                for message in frame.messages() {
                    self.push(event.exchange, message.id().map(Id::from));
                }
            }
            _ => self.push(event.exchange, None),
        }
    }

    fn push(&mut self, exchange: Option<u64>, id: Option<Id>) {
        if self.0.len() == MAX_KEPT {
            self.0.pop_front();
        }
        self.0.push_back(InvalidInput { exchange, id, got_http_error: false });
    }

    pub fn contains(&self, request: &Request) -> bool {
        request.event.sender == Role::Client && self.0.iter().any(|input| input.id.as_ref() == Some(&request.id))
    }

    /// Whether an event is the server's refusal of an invalid input. An input that it answers is forgotten.
    pub fn is_refused_by(&mut self, event: &Event) -> bool {
        if event.sender == Role::Client || self.0.is_empty() {
            return false;
        }
        let is_http_error = matches!(&event.wire, Wire::HttpResponse(head) if head.status >= 400);
        let mut is_refusal = false;
        for input in &mut self.0 {
            if input.exchange.is_some() && input.exchange == event.exchange {
                input.got_http_error |= is_http_error;
                is_refusal |= input.got_http_error;
            }
        }
        if let Wire::Frame(frame) = &event.wire {
            for response in frame.messages().filter(|message| message.method().is_empty()) {
                let Some(position) = self.answered_by(response) else { continue };
                is_refusal |= response.error().is_some();
                if !self.0[position].got_http_error {
                    self.0.remove(position);
                }
            }
        }
        is_refusal
    }

    /// The position of the input that a response answers. An error with no id is taken to answer the latest.
    fn answered_by(&self, response: Message<'_>) -> Option<usize> {
        match response.id() {
            Some(id) if !id.is_null() => {
                let id = Some(Id::from(id));
                self.0.iter().rposition(|input| input.id == id)
            }
            _ if response.error().is_some() => self.0.len().checked_sub(1),
            _ => None,
        }
    }
}
