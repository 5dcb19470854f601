//! What the session does with each arrival. It reads leniently, so that one fault does not hide the next.

use std::sync::Arc;
use std::time::Duration;

use http::{HeaderValue, Method};
use mcp_proctor_scenarios::wire::{
    Cause, Closing, Disconnect, Framing, HeldMessage, Id, Kind, MAX_FRAME_BYTES, ResponseHead, Unreadable, headers,
    meta,
};
use mcp_proctor_scenarios::{Frame, Message, Revision, Role, Transport, Wire, json};
use serde_json::{Value, json};

use super::{Body, Call, CallId, Draft, End, Session};
use crate::connect::transport::{Arrival, Link};

/// How often one call is tried again with input, or resumed.
const MAX_ROUNDS: u32 = 16;
const MAX_ASKED: usize = 100;
/// Requests of the server whose answers may be on their way at once. Past this, it is flooding us.
const MAX_OPEN_EXCHANGES: usize = 512;
/// How many requests a server may send, beyond one for each of ours, while it gives no response.
const MAX_ASKED_IN_A_ROW: usize = 1_000;

impl Session {
    pub(super) fn receive(&mut self, Arrival { exchange, wire }: Arrival) {
        let wire = match &wire {
            Wire::Frame(frame) if let Some(why) = self.past_limit(frame) => Wire::Limit(why),
            _ => wire,
        };
        if self.judge.is_some() {
            self.record(Role::Server, exchange, false, wire.clone());
        }
        let owner = exchange.and_then(|exchange| self.by_exchange.get(&exchange)).copied();
        match wire {
            Wire::HttpResponse(head) => owner.into_iter().for_each(|id| self.receive_head(id, head.clone())),
            Wire::Frame(frame) => self.receive_frame(owner, &frame),
            Wire::Closed(closing) => match (exchange, owner) {
                (Some(_), Some(id)) => self.exchange_closed(id, closing),
                (Some(_), None) => {}
                (None, _) => self.lose(describe(closing)),
            },
            Wire::Limit(why) => self.reach_limit(exchange, owner, why),
            Wire::HttpRequest(_) | Wire::GaveUp { .. } | Wire::Lingered { .. } => {}
        }
    }

    /// Why a frame is more than we take, if it is.
    fn past_limit(&mut self, frame: &Frame) -> Option<String> {
        if let Err(Unreadable::PastLimit(why)) = frame.json() {
            return Some(format!("a message is past what mcp-proctor can read: {why}"));
        }
        let requests = frame.messages().filter(|message| message.kind() == Kind::Request).count();
        if requests == 0 {
            return None;
        }
        let (count, bytes) = self.asked_in_a_row;
        self.asked_in_a_row = (count + requests, bytes + frame.bytes().len());
        self.is_overrun().then(|| {
            let size = MAX_FRAME_BYTES >> 20;
            format!("mcp-proctor takes at most {MAX_ASKED_IN_A_ROW} requests, of {size} MiB in all, between responses")
        })
    }

    fn is_overrun(&self) -> bool {
        let (count, bytes) = self.asked_in_a_row;
        count > MAX_ASKED_IN_A_ROW + self.calls.len() || bytes > MAX_FRAME_BYTES
    }

    /// Gives up the HTTP exchange if that is enough, and else the whole connection.
    fn reach_limit(&mut self, exchange: Option<u64>, owner: Option<CallId>, why: String) {
        let exchange = exchange.filter(|_| self.transport == Transport::Http && !self.is_overrun());
        if exchange.is_none() || (owner.is_some() && owner == self.listening) {
            self.cut_by = Some(why.clone());
        }
        match (&mut self.link, exchange) {
            (Link::Http(link), Some(exchange)) => {
                link.abort(exchange);
                self.note_limit(&why, owner);
                owner.into_iter().for_each(|id| self.end(id, End::Limit(why.clone())));
            }
            _ => {
                let oldest = self.calls.iter().filter(|(_, call)| call.end.is_none()).map(|(id, _)| *id).min();
                self.note_limit(&why, oldest);
                self.lose(Disconnect::new(Cause::Limit, why));
            }
        }
    }

    fn lose(&mut self, why: Disconnect) {
        let end = if why.cause == Cause::Limit { End::Limit(why.to_string()) } else { End::Lost(why.clone()) };
        let running: Vec<_> = self.calls.keys().copied().collect();
        running.into_iter().for_each(|id| self.end(id, end.clone()));
        self.lost = Some(why);
    }

    fn receive_head(&mut self, id: CallId, head: Arc<ResponseHead>) {
        let Some(call) = self.calls.get_mut(&id) else { return };
        if call.draft.method() == "initialize" && head.status < 300 && !call.draft.deliberate {
            self.session_id = head.headers.get(headers::SESSION_ID).cloned();
        }
        let names_session =
            call.draft.headers.as_ref().is_none_or(|all| all.get(headers::SESSION_ID) == self.session_id.as_ref());
        if call.draft.http_method == Method::DELETE && head.status < 300 && names_session {
            (self.session_id, self.handshake) = (None, None);
        }
        let opened =
            call.draft.http_method == Method::GET && headers::has_content_type(&head.headers, headers::EVENT_STREAM);
        call.first_byte.get_or_insert_with(tokio::time::Instant::now);
        call.head = Some(head);
        if opened && !call.draft.resumes() {
            self.end(id, End::NoReply);
        }
    }

    fn receive_frame(&mut self, owner: Option<CallId>, frame: &Frame) {
        self.heard_json_rpc = self.heard_json_rpc || frame.resembles_message();
        let call = owner.and_then(|id| self.calls.get_mut(&id));
        let status = call.as_ref().and_then(|call| call.status());
        match (frame.framing(), call) {
            (Framing::Sse(fields), _)
                if self.transport == Transport::Sse && fields.event.as_deref() == Some("endpoint") =>
            {
                if owner == self.listening {
                    self.receive_endpoint(frame);
                }
                return;
            }
            (Framing::Sse(fields), Some(call)) => {
                if call.first_event_id.is_none() {
                    (call.first_event_id, call.first_event_after) = (fields.id.clone(), call.started.elapsed());
                }
                call.last_event_id = fields.id.clone().or(call.last_event_id.take());
                let retry = fields.retry.as_ref().and_then(|retry| retry.parse().ok());
                call.retry_after = retry.map_or(call.retry_after, Duration::from_millis);
            }
            (Framing::Body, Some(call)) => call.body = Some(frame.clone()),
            _ => {}
        }
        if frame.is_for_messages(status) {
            self.receive_messages(owner, frame);
        }
        owner.into_iter().for_each(|id| self.leave_stream_early(id, frame));
    }

    /// Closes a stream that has shown what it was opened for, and might otherwise never end.
    fn leave_stream_early(&mut self, id: CallId, frame: &Frame) {
        let Some((call, exchange)) = self.calls.get_mut(&id).and_then(|call| call.exchange.map(|own| (call, own)))
        else {
            return;
        };
        let is_subscribed = || frame.messages().any(|one| one.method() == "notifications/subscriptions/acknowledged");
        if (call.draft.resumes() && call.end.is_some()) || (call.draft.deliberate && is_subscribed()) {
            self.hang_up(exchange);
            self.end(id, End::NoReply);
        } else if call.draft.interrupt
            && call.end.is_none()
            && call.last_event_id.is_some()
            && !self.revision.is_modern()
        {
            // `retry` is for a connection that the server closed.
            (call.draft.interrupt, call.retry_after) = (false, Duration::ZERO);
            self.hang_up(exchange);
            self.exchange_closed(id, Closing::Clean);
        }
    }

    fn receive_messages(&mut self, owner: Option<CallId>, frame: &Frame) {
        // What comes on the GET stream belongs to no call in particular.
        let owner =
            owner.filter(|id| self.calls[id].draft.http_method == Method::POST || self.calls[id].draft.resumes());
        for message in HeldMessage::all_in(frame) {
            match message.get().kind() {
                Kind::Response => self.receive_response(owner, message),
                Kind::Request => self.receive_request(owner, message),
                Kind::Notification => {
                    concerned(&mut self.calls, owner).for_each(|call| call.note(message.clone()));
                    self.inbox.push(message);
                }
                Kind::Other => {}
            }
        }
    }

    /// Our headers may hold credentials, so they go to no other origin than the one that the user named.
    fn receive_endpoint(&mut self, frame: &Frame) {
        let Link::Http(link) = &self.link else { return };
        let base = &link.next_pool().url;
        match base.join(String::from_utf8_lossy(frame.bytes()).trim()) {
            Ok(url) if url.origin() == base.origin() => {
                self.post_target = Some(url[url::Position::BeforePath..url::Position::AfterQuery].to_owned());
            }
            _ => self.lose(Disconnect::new(
                Cause::NotOpened,
                "the `endpoint` event names no URL on the server's own origin",
            )),
        }
    }

    fn receive_response(&mut self, owner: Option<CallId>, held: HeldMessage) {
        let response = held.get();
        self.asked_in_a_row = (0, 0);
        let exact = response.id().map(Id::from).and_then(|key| Some((self.by_id.remove(&key)?, key)));
        let Some(id) = exact.as_ref().map(|(id, _)| *id).or(owner).or_else(|| self.likely_asker(response)) else {
            return;
        };
        let Some(call) = self.calls.get_mut(&id).filter(|call| call.end.is_none()) else { return };
        match exact {
            Some((_, key)) => call.waiting_for.retain(|waiting| *waiting != key),
            None => {
                for key in call.waiting_for.drain(..) {
                    self.by_id.remove(&key);
                }
            }
        }
        if self.revision.is_modern() && response.result_type() == Some("input_required") && self.try_again(id, response)
        {
            return;
        }
        let Some(call) = self.calls.get_mut(&id) else { return };
        call.replies.push(held.clone());
        let (complete, deliberate) = (call.waiting_for.is_empty(), call.draft.deliberate);
        if let Some(result) = response.result().filter(|_| !deliberate) {
            let method = call.draft.method().to_owned();
            self.learn(&method, result);
        }
        if complete {
            self.end(id, End::Replied);
        }
    }

    /// The call that a response with an unknown id is most likely meant for.
    fn likely_asker(&self, response: Message<'_>) -> Option<CallId> {
        let id = response.id().filter(|id| !id.is_null()).map(json::text);
        let fits = |call: &Call| match &id {
            Some(id) => call.draft.messages().any(|message| message.id().is_some_and(|own| json::text(own) == *id)),
            None => call.draft.deliberate || !call.awaits_reply(),
        };
        self.calls.iter().filter(|(_, call)| call.end.is_none() && fits(call)).map(|(id, _)| *id).min()
    }

    fn learn(&mut self, method: &str, result: &Value) {
        match method {
            "initialize" if !self.revision.is_modern() => {
                let agreed = result["protocolVersion"].as_str().and_then(Revision::named);
                self.revision = agreed.filter(|agreed| !agreed.is_modern()).unwrap_or(self.revision);
                self.handshake = Some(result.clone());
            }
            "server/discover" if self.revision.is_modern() && self.handshake.is_none() => {
                self.handshake = Some(result.clone())
            }
            "tools/list" if self.revision.is_modern() && self.transport.is_http() => {
                self.has_listed_tools = true;
                for tool in result["tools"].as_array().into_iter().flatten() {
                    let params = headers::header_params(&tool["inputSchema"]);
                    let known =
                        |name: &&str| self.header_params.get(*name).map_or(params.is_empty(), |known| *known == params);
                    if let Some(name) = tool["name"].as_str().filter(|name| !known(name)) {
                        Arc::make_mut(&mut self.header_params).insert(name.to_owned(), params);
                    }
                }
            }
            _ => {}
        }
    }

    /// Answers an input-required result by sending the request again. Returns false if the result is to stand.
    fn try_again(&mut self, id: CallId, response: Message<'_>) -> bool {
        let Some(mut call) = self.calls.remove(&id) else { return false };
        let result = response.result().unwrap_or(&Value::Null);
        let requests = result["inputRequests"].as_object().into_iter().flatten();
        call.asked.extend(requests.map(|(_, request)| request.clone()).take(MAX_ASKED));
        let responses = call.draft.responder.as_ref().unwrap_or(&self.responder).answer_all(result);
        let state = result.get("requestState");
        let responses = responses.filter(|responses| !responses.is_empty() || state.is_some());
        let responses = responses.filter(|_| call.draft.follow && call.rounds < MAX_ROUNDS);
        let mut retried = false;
        if let (Some(responses), Body::Json(request)) = (responses, &mut call.draft.body)
            && let Some(Value::Object(params)) = request.get_mut("params")
        {
            params.retain(|name, _| name != "inputResponses" && name != "requestState");
            params.extend((!responses.is_empty()).then(|| ("inputResponses".to_owned(), responses.into())));
            params.extend(state.map(|state| ("requestState".to_owned(), state.clone())));
            request["id"] = self.fresh_id();
            call.draft.written = None;
            call.rounds += 1;
            call.exchange.and_then(|exchange| self.by_exchange.remove(&exchange));
            self.transmit(id, &mut call);
            retried = true;
        }
        self.calls.insert(id, call);
        retried
    }

    fn receive_request(&mut self, owner: Option<CallId>, held: HeldMessage) {
        let request = held.get();
        let mut responder = None;
        for call in concerned(&mut self.calls, owner).filter(|_| request.method() != "ping") {
            let asked = json!({"method": request.method(), "params": request.params()});
            call.asked.extend((call.asked.len() < MAX_ASKED).then_some(asked));
            responder = responder.or(call.draft.responder.clone());
        }
        let flooded = matches!(&self.link, Link::Http(link) if link.open_count() > MAX_OPEN_EXCHANGES);
        if !flooded && !request.method().starts_with("notifications/") {
            let mut response = json!({"jsonrpc": "2.0", "id": request.id()});
            match self.hosted.answer(request, &self.capabilities, responder.as_ref().unwrap_or(&self.responder)) {
                Ok(result) => response["result"] = result,
                Err(error) => response["error"] = error,
            }
            // A modern client sends no responses, but a server that asks would otherwise hold up the run.
            let draft = Draft { deliberate: self.revision.is_modern(), ..Draft::new(Body::Json(response)) };
            match self.held_answers.as_mut().filter(|_| request.meta(meta::RELATED_TASK).is_some()) {
                Some(held) => held.extend((held.len() < MAX_ASKED).then_some(draft)),
                None => _ = self.send(&draft, Duration::ZERO),
            }
        }
        self.inbox.push(held);
    }

    fn exchange_closed(&mut self, id: CallId, closing: Closing) {
        if self.transport == Transport::Sse && self.listening == Some(id) && self.post_target.is_some() {
            return self.lose(Disconnect::new(Cause::Reset, "the server closed its event stream"));
        }
        let Some(call) = self.calls.get_mut(&id).filter(|call| call.end.is_none()) else { return };
        let accepted = call.status().is_some_and(|status| status < 300);
        if accepted && call.awaits_reply() && self.transport == Transport::Sse {
            return;
        }
        let resumable = accepted && call.awaits_reply() && call.draft.follow && call.rounds < MAX_ROUNDS;
        let last_event = call.last_event_id.as_ref().filter(|_| resumable && !self.revision.is_modern());
        if let Some(last_event) = last_event.and_then(|id| HeaderValue::from_str(id).ok()) {
            call.rounds += 1;
            // With no `retry` to go by, polling slows down so that the rounds last a while.
            let delay = call.retry_after.max(Duration::from_millis(10) * (call.rounds - 1).pow(2));
            return self.resume(id, last_event, delay);
        }
        let end = match closing {
            Closing::Broken(why) if call.awaits_reply() || call.head.is_none() => End::Lost(why),
            _ => End::NoReply,
        };
        self.end(id, end);
    }

    fn resume(&mut self, id: CallId, last_event: HeaderValue, delay: Duration) {
        let mut get = Draft::http(Method::GET);
        get.headers.insert(self.headers_for(&get)).insert(headers::LAST_EVENT_ID, last_event);
        let exchange = self.send(&get, delay);
        if let Some(call) = self.calls.get_mut(&id) {
            std::mem::replace(&mut call.exchange, exchange).and_then(|old| self.by_exchange.remove(&old));
            self.by_exchange.extend(exchange.map(|exchange| (exchange, id)));
        }
    }
}

/// The calls that a message may concern: the one on whose stream it came, or else all that are running.
fn concerned(calls: &mut foldhash::HashMap<CallId, Call>, owner: Option<CallId>) -> impl Iterator<Item = &mut Call> {
    let concerns = move |id: &CallId, call: &Call| owner.map_or(call.end.is_none(), |owner| owner == *id);
    calls.iter_mut().filter(move |(id, call)| concerns(id, call)).map(|(_, call)| call)
}

fn describe(closing: Closing) -> Disconnect {
    match closing {
        Closing::Clean => Disconnect::new(Cause::Reset, "the connection was closed"),
        Closing::Broken(why) => why,
    }
}
