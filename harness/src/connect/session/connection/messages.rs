//! Hands the JSON-RPC messages in a frame to their calls, and answers the server's requests.

use std::time::Duration;

use mcp_proctor_scenarios::Frame;
use mcp_proctor_scenarios::wire::{HeldMessage, Kind, meta};
use serde_json::{Value, json};

use super::Connection;
use crate::connect::session::answers::input_requests;
use crate::connect::session::call::{CallId, End, MAX_ASKED};
use crate::connect::session::draft::{Body, Draft};
use crate::connect::session::retry;

/// With more HTTP exchanges open than this, the server is flooding us, and its requests get no answer.
const MAX_OPEN_EXCHANGES: usize = 512;

impl Connection {
    pub(super) fn receive_messages(&mut self, carrier: Option<CallId>, frame: &Frame) {
        for message in HeldMessage::all_in(frame) {
            match message.get().kind() {
                Kind::Response => self.receive_response(carrier, message),
                Kind::Request => self.receive_request(carrier, message),
                Kind::Notification => {
                    for call in self.calls.concerned(carrier) {
                        call.note_notification(message.clone());
                    }
                    self.inbox.push(message);
                }
                Kind::Other => {}
            }
        }
    }

    fn receive_response(&mut self, carrier: Option<CallId>, held: HeldMessage) {
        self.flood.note_response();
        let response = held.get();
        let Some(id) = self.calls.match_response(carrier, response) else { return };
        let wants_input = self.is_modern() && response.result_type() == Some("input_required");
        if wants_input && self.repeat_with_input(id, response.result().unwrap_or(&Value::Null)) {
            return;
        }
        let call = self.calls.get_mut(id);
        if let Some(result) = response.result()
            && !call.draft.deliberate
        {
            self.composer.learn(call.draft.method(), result);
        }
        // A load generator's sessions have no judge, and no time for this.
        if self.channel.judge().is_some() {
            self.leftovers.note_response(&call.draft, response);
        }
        call.replies.push(held);
        if !call.awaits_reply() {
            self.calls.end(id, End::Replied);
        }
    }

    /// Answers an input-required result by sending the request again. Returns false if the result is final.
    fn repeat_with_input(&mut self, id: CallId, result: &Value) -> bool {
        let asked = input_requests(result).take(MAX_ASKED).map(|(_, request)| request.clone());
        self.calls.get_mut(id).asked.extend(asked);
        let call = self.calls.get(id);
        let Some(params) = retry::params_with_input(call, result, self.responder_for(&call.draft)) else {
            return false;
        };
        let mut call = self.calls.remove(id);
        if let Body::Json(request) = &mut call.draft.body {
            request["params"] = params.into();
            request["id"] = self.calls.fresh_request_id();
        }
        call.draft.written = None;
        call.rounds += 1;
        self.transmit(id, call);
        true
    }

    fn receive_request(&mut self, carrier: Option<CallId>, held: HeldMessage) {
        let request = held.get();
        let mut responder = None;
        if request.method() != "ping" {
            for call in self.calls.concerned(carrier) {
                if call.asked.len() < MAX_ASKED {
                    call.asked.push(json!({"method": request.method(), "params": request.params()}));
                }
                responder = responder.or_else(|| call.draft.responder.clone());
            }
        }
        let is_flooded = self.channel.open_exchange_count() > MAX_OPEN_EXCHANGES;
        if !is_flooded && !request.method().starts_with("notifications/") {
            let responder = responder.as_ref().unwrap_or(&self.responder);
            let mut response = json!({"jsonrpc": "2.0", "id": request.id()});
            match self.client_tasks.answer(request, self.composer.capabilities(), responder) {
                Ok(result) => response["result"] = result,
                Err(error) => response["error"] = error,
            }
            self.send_answer(response, request.meta(meta::RELATED_TASK).is_some());
        }
        self.inbox.push(held);
    }

    fn send_answer(&mut self, response: Value, is_for_task: bool) {
        // A modern client sends no responses, but a server that asks for one would otherwise hold up the run.
        let draft = Draft { deliberate: self.is_modern(), ..Draft::new(Body::Json(response)) };
        if is_for_task && let Some(held) = &mut self.held_answers {
            if held.len() < MAX_ASKED {
                held.push(draft);
            }
        } else {
            self.send(&draft, Duration::ZERO);
        }
    }
}
