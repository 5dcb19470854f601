//! Sends calls, and stops following them.

use std::time::Duration;

use http::Method;
use serde_json::{Map, Value, json};

use super::Connection;
use crate::connect::session::call::{Call, CallId, End, FirstTry};
use crate::connect::session::composer::notification;
use crate::connect::session::draft::{Body, Draft};
use crate::connect::session::retry;

/// How many streams may stay open after their calls are over, for the rules to watch.
const MAX_LINGERING_STREAMS: usize = 32;

impl Connection {
    pub fn request(&mut self, method: &str, params: Option<Map<String, Value>>) -> Draft {
        self.composer.request(self.calls.fresh_request_id(), method, params)
    }

    pub fn start(&mut self, draft: Draft) -> CallId {
        let id = self.calls.fresh_call_id();
        let mut call = Call::new(draft);
        match &self.lost {
            Some(why) => {
                call.end = Some(End::Lost(why.clone()));
                self.calls.insert(id, call);
            }
            None => self.transmit(id, call),
        }
        id
    }

    pub fn start_get_stream(&mut self) -> CallId {
        let id = self.start(Draft::http(Method::GET));
        self.get_stream = Some(id);
        id
    }

    /// Sends a call again that was turned down.
    pub fn repeat(&mut self, id: CallId) {
        let earlier = self.calls.remove(id);
        let has_own_id = earlier.draft.id().is_some_and(|id| self.calls.is_own_request_id(id));
        let needs_new_id = has_own_id || retry::has_used_its_id(&earlier);
        let first_try = FirstTry { started: earlier.started, trouble: earlier.mishap().map(|_| earlier.summary()) };
        let mut call = Call::new(earlier.draft);
        call.pauses = earlier.pauses + 1;
        call.first_try = earlier.first_try.or(Some(first_try));
        if needs_new_id && let Body::Json(Value::Object(request)) = &mut call.draft.body {
            request.insert("id".to_owned(), self.calls.fresh_request_id());
        }
        self.transmit(id, call);
    }

    pub(super) fn transmit(&mut self, id: CallId, mut call: Call) {
        call.exchange = self.send(&call.draft, Duration::ZERO);
        call.sent_head = call.exchange.and_then(|exchange| self.channel.recorded_head(exchange)).cloned();
        self.calls.insert(id, call);
    }

    /// Sends a draft without following it. Returns the number of its HTTP exchange.
    pub fn send(&mut self, draft: &Draft, delay: Duration) -> Option<u64> {
        if !self.transport().is_http() {
            self.channel.send_line(draft);
            return None;
        }
        let headers = draft.headers.clone().unwrap_or_else(|| self.composer.headers_for(draft));
        self.issued_sessions.note_request(&headers);
        let default_path = if draft.http_method == Method::POST { self.sse_endpoint.as_deref() } else { None };
        self.channel.send_http(draft, draft.path.as_deref().or(default_path), headers, delay)
    }

    /// Stops following a call. The rules still see whatever comes for it.
    pub fn take(&mut self, id: CallId) -> Call {
        let call = self.calls.remove(id);
        if let Some(budget) = &self.budget
            && call.end == Some(End::Replied)
        {
            budget.note_answer(&call.draft, call.result().is_some());
        }
        if self.channel.open_exchange_count() > self.calls.len() + MAX_LINGERING_STREAMS {
            let is_lingering = |exchange: &u64| self.calls.of_exchange(*exchange).is_none();
            if let Some(oldest) = self.channel.open_exchanges().into_iter().find(is_lingering) {
                self.channel.hang_up(oldest);
            }
        }
        call
    }

    /// Cancels a call: by closing its stream where that is the signal, or else with a notification.
    pub fn cancel(&mut self, id: CallId) {
        let call = self.calls.get(id);
        match (call.exchange, call.draft.id()) {
            (Some(exchange), request_id) if self.is_modern() || request_id.is_none() => self.channel.hang_up(exchange),
            (_, Some(request_id)) if call.end.is_none() => {
                let params = json!({"requestId": request_id, "reason": "no longer needed"});
                self.send(&notification("notifications/cancelled", Some(params)), Duration::ZERO);
            }
            _ => {}
        }
        self.calls.end(id, End::Cancelled);
    }

    /// Keeps back our answers to the questions of the server's tasks, until [`Connection::release_answers`].
    pub fn hold_answers(&mut self) {
        self.held_answers.get_or_insert_default();
    }

    pub fn has_held_answers(&self) -> bool {
        self.held_answers.as_ref().is_some_and(|held| !held.is_empty())
    }

    pub fn release_answers(&mut self) {
        for answer in self.held_answers.take().unwrap_or_default() {
            self.send(&answer, Duration::ZERO);
        }
    }
}
