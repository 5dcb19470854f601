//! The calls that a session follows, and the indexes that find the call for a response.

use std::collections::VecDeque;

use foldhash::HashMap;
use mcp_proctor_scenarios::wire::{Id, Kind};
use mcp_proctor_scenarios::{Message, json};
use serde_json::Value;

use super::call::{Call, CallId, End};

#[derive(Default)]
pub struct CallTable {
    calls: HashMap<CallId, Call>,
    by_request_id: HashMap<Id, CallId>,
    by_exchange: HashMap<u64, CallId>,
    /// The calls that have ended, in order. It is kept only once [`CallTable::pop_ended`] has been called.
    ended: Option<VecDeque<CallId>>,
    last_call_id: u64,
    last_request_id: i64,
}

impl CallTable {
    pub fn fresh_call_id(&mut self) -> CallId {
        self.last_call_id += 1;
        CallId(self.last_call_id)
    }

    pub fn fresh_request_id(&mut self) -> Value {
        self.last_request_id += 1;
        // An id that a scenario chose for itself may be in use.
        while self.by_request_id.contains_key(&Id::Integer(self.last_request_id)) {
            self.last_request_id += 1;
        }
        self.last_request_id.into()
    }

    /// Whether we made up this id, so that no scenario is about it.
    pub fn is_own_request_id(&self, id: &Value) -> bool {
        id.as_i64().is_some_and(|id| (1..=self.last_request_id).contains(&id))
    }

    /// The call that waits for the response with this id.
    pub fn waiting_for(&self, request_id: &Id) -> Option<CallId> {
        self.by_request_id.get(request_id).copied()
    }

    /// Adds a call that has just been sent, or that ended before it could be.
    pub fn insert(&mut self, id: CallId, mut call: Call) {
        if call.end.is_none() {
            for message in call.draft.messages() {
                // A response gets no reply, unless it is a wrong one that the server may object to.
                let may_get_reply = message.kind() != Kind::Response || call.draft.deliberate;
                if may_get_reply && let Some(request_id) = message.id().filter(|id| !id.is_null()) {
                    call.waiting_for.push(Id::from(request_id));
                    self.by_request_id.insert(Id::from(request_id), id);
                }
            }
        } else if let Some(ended) = &mut self.ended {
            ended.push_back(id);
        }
        if let Some(exchange) = call.exchange {
            self.by_exchange.insert(exchange, id);
        }
        self.calls.insert(id, call);
    }

    pub fn remove(&mut self, id: CallId) -> Call {
        let call = self.calls.remove(&id).expect("a call is taken once");
        for request_id in &call.waiting_for {
            self.by_request_id.remove(request_id);
        }
        if let Some(exchange) = call.exchange {
            self.by_exchange.remove(&exchange);
        }
        call
    }

    pub fn get(&self, id: CallId) -> &Call {
        &self.calls[&id]
    }

    pub fn get_mut(&mut self, id: CallId) -> &mut Call {
        self.calls.get_mut(&id).expect("a call is not used after it is taken")
    }

    pub fn len(&self) -> usize {
        self.calls.len()
    }

    /// The id of every call, oldest first.
    pub fn ids(&self) -> Vec<CallId> {
        let mut ids = Vec::from_iter(self.calls.keys().copied());
        ids.sort_unstable();
        ids
    }

    pub fn oldest_running(&self) -> Option<CallId> {
        self.oldest_running_with(|_| true)
    }

    fn oldest_running_with(&self, fits: impl Fn(&Call) -> bool) -> Option<CallId> {
        self.calls.iter().filter(|(_, call)| call.end.is_none() && fits(call)).map(|(id, _)| *id).min()
    }

    /// The call that an HTTP exchange carries.
    pub fn of_exchange(&self, exchange: u64) -> Option<CallId> {
        self.by_exchange.get(&exchange).copied()
    }

    /// Notes that a call goes on in another HTTP exchange.
    pub fn move_to_exchange(&mut self, id: CallId, exchange: Option<u64>) {
        if let Some(old) = std::mem::replace(&mut self.get_mut(id).exchange, exchange) {
            self.by_exchange.remove(&old);
        }
        if let Some(exchange) = exchange {
            self.by_exchange.insert(exchange, id);
        }
    }

    /// Ends a call, unless it has ended already.
    pub fn end(&mut self, id: CallId, end: End) {
        let Some(call) = self.calls.get_mut(&id).filter(|call| call.end.is_none()) else { return };
        call.end = Some(end);
        call.elapsed = call.started.elapsed();
        if let Some(ended) = &mut self.ended {
            ended.push_back(id);
        }
    }

    /// The next call that has ended and is still in the table.
    pub fn pop_ended(&mut self) -> Option<CallId> {
        let ended = self.ended.get_or_insert_default();
        std::iter::from_fn(|| ended.pop_front()).find(|id| self.calls.contains_key(id))
    }

    /// Finds the running call that `response` answers, and marks the request as answered.
    ///
    /// A response with a wrong id still ends a call, so that this one fault does not also cost a timeout. It goes to
    /// `carrier`, the call on whose HTTP exchange it came, or else to the likeliest call.
    pub fn match_response(&mut self, carrier: Option<CallId>, response: Message<'_>) -> Option<CallId> {
        let request_id = response.id().map(Id::from);
        let exact = request_id.as_ref().and_then(|request_id| self.by_request_id.remove(request_id));
        let id = exact.or(carrier).or_else(|| self.likeliest_for(response))?;
        let call = self.calls.get_mut(&id).filter(|call| call.end.is_none())?;
        if exact.is_some() {
            call.waiting_for.retain(|waiting| Some(waiting) != request_id.as_ref());
        } else {
            for waiting in call.waiting_for.drain(..) {
                self.by_request_id.remove(&waiting);
            }
        }
        Some(id)
    }

    fn likeliest_for(&self, response: Message<'_>) -> Option<CallId> {
        match response.id().filter(|id| !id.is_null()).map(json::text) {
            // The server may have changed the id's type, as from "7" to 7.
            Some(text) => self.oldest_running_with(|call| {
                call.draft.messages().filter_map(Message::id).any(|id| json::text(id) == text)
            }),
            // A server that cannot read an id says so with an error. A result is likelier to answer a notification.
            None if response.error().is_none() => self.oldest_running_with(|call| !call.awaits_reply()),
            None => self.oldest_running_with(|call| call.draft.deliberate || !call.awaits_reply()),
        }
    }

    /// The calls that a server's request or notification may be about: its `carrier`, or else all that are running.
    pub fn concerned(&mut self, carrier: Option<CallId>) -> impl Iterator<Item = &mut Call> {
        self.calls.iter_mut().filter_map(move |(id, call)| {
            let is_concerned = carrier.map_or(call.end.is_none(), |carrier| carrier == *id);
            is_concerned.then_some(call)
        })
    }
}
