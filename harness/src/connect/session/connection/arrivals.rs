//! Handles what the transport reports: HTTP heads, frames, and the ends of exchanges and of the connection.

use std::sync::Arc;
use std::time::Duration;

use http::Method;
use mcp_proctor_scenarios::wire::{Cause, Closing, Disconnect, Framing, ResponseHead, headers};
use mcp_proctor_scenarios::{Frame, Transport, Wire};
use tokio::time::{Instant, timeout_at};

use super::Connection;
use crate::connect::session::call::{CallId, End};
use crate::connect::session::draft::Draft;
use crate::connect::session::pace::deadline_after;
use crate::connect::session::retry;
use crate::connect::transport::Arrival;

impl Connection {
    /// Handles arrivals until `done` holds. Returns false if the time ran out or the connection was lost first.
    pub async fn until(&mut self, timeout: Duration, mut done: impl FnMut(&Connection) -> bool) -> bool {
        let deadline = deadline_after(timeout);
        while !done(self) {
            if !self.receive_before(deadline).await {
                return false;
            }
        }
        true
    }

    /// Handles one arrival. Returns false if there was none in time, or the connection is lost.
    pub async fn receive_before(&mut self, deadline: Instant) -> bool {
        // In a flood an arrival is always ready, and `timeout_at` would never look at its timer.
        if self.lost.is_some() || Instant::now() >= deadline {
            return false;
        }
        let Ok(arrival) = timeout_at(deadline, self.channel.next()).await else { return false };
        self.receive(arrival);
        true
    }

    pub fn receive(&mut self, Arrival { exchange, mut wire }: Arrival) {
        if let Wire::Frame(frame) = &wire
            && let Some(limit) = self.flood.limit_passed_by(frame, self.calls.len())
        {
            wire = Wire::Limit(limit);
        }
        // The carrier is the call on whose HTTP exchange this arrived.
        let carrier = exchange.and_then(|exchange| self.calls.of_exchange(exchange));
        if self.channel.is_watched() {
            self.record_arrival(exchange, carrier, wire.clone());
        }
        match wire {
            Wire::HttpResponse(head) => self.receive_head(carrier, head),
            Wire::Frame(frame) => self.receive_frame(carrier, &frame),
            Wire::Closed(closing) => match (exchange, carrier, closing) {
                (Some(_), Some(id), closing) => self.exchange_closed(id, closing),
                (Some(_), None, _) => {}
                (None, _, Closing::Clean) => self.lose(Disconnect::new(Cause::Reset, "the connection was closed")),
                (None, _, Closing::Broken(why)) => self.lose(why),
            },
            Wire::Limit(limit) => self.reach_limit(exchange, carrier, limit),
            Wire::HttpRequest(_) | Wire::GaveUp { .. } | Wire::Lingered { .. } => {}
        }
    }

    /// Notes in the ledger that one of our limits left something unjudged.
    pub fn note_limit(&mut self, limit: &str) {
        if let Some(judge) = self.channel.judge_mut() {
            judge.ledger.limits.insert(limit.to_owned());
        }
    }

    /// Gives up the HTTP exchange if that is enough, or else the whole connection.
    fn reach_limit(&mut self, exchange: Option<u64>, carrier: Option<CallId>, limit: String) {
        self.note_limit(&limit);
        let is_confined = self.transport() == Transport::Http && !self.flood.is_flooded(self.calls.len());
        let exchange = if is_confined { exchange } else { None };
        let culprit = if exchange.is_some() { carrier } else { self.calls.oldest_running() };
        if let (Some(budget), Some(id)) = (&self.budget, culprit) {
            budget.charge_limit(&self.calls.get(id).draft);
        }
        if exchange.is_none() || carrier.is_some_and(|id| self.is_get_stream(id)) {
            self.limit_reached = Some(limit.clone());
        }
        let Some(exchange) = exchange else { return self.lose(Disconnect::new(Cause::Limit, limit)) };
        self.channel.abort(exchange);
        if let Some(id) = carrier {
            self.calls.end(id, End::Limit(limit));
        }
    }

    /// Ends every call, as the connection is gone.
    fn lose(&mut self, why: Disconnect) {
        let end = if why.cause == Cause::Limit { End::Limit(why.to_string()) } else { End::Lost(why.clone()) };
        for id in self.calls.ids() {
            self.calls.end(id, end.clone());
        }
        self.lost = Some(why);
    }

    fn receive_head(&mut self, carrier: Option<CallId>, head: Arc<ResponseHead>) {
        self.issued_sessions.note_response(&head.headers);
        let Some(id) = carrier else { return };
        let draft = &self.calls.get(id).draft;
        let is_success = head.status < 300;
        if is_success && draft.method() == "initialize" && !draft.deliberate {
            self.composer.set_session_id(head.headers.get(headers::SESSION_ID).cloned());
        }
        if is_success && draft.http_method == Method::DELETE {
            let deleted = self.composer.session_id_of(draft);
            if let Some(deleted) = deleted {
                self.issued_sessions.note_ended(deleted);
            }
            if deleted == self.composer.session_id() {
                self.composer.forget_session();
            }
        }
        // A GET that only opens a stream waits for no response, so its call is over now.
        let only_opens_stream = draft.http_method == Method::GET
            && headers::has_content_type(&head.headers, headers::EVENT_STREAM)
            && !draft.resumes();
        self.calls.get_mut(id).note_head(head);
        if only_opens_stream {
            self.calls.end(id, End::NoReply);
        }
    }

    fn receive_frame(&mut self, carrier: Option<CallId>, frame: &Frame) {
        self.has_heard_json_rpc = self.has_heard_json_rpc || frame.resembles_message();
        if self.transport() == Transport::Sse
            && let Framing::Sse(event) = frame.framing()
            && event.event.as_deref() == Some("endpoint")
        {
            if carrier == self.get_stream {
                self.receive_endpoint(frame);
            }
            return;
        }
        let Some(id) = carrier else {
            if frame.should_hold_message(None) {
                self.receive_messages(None, frame);
            }
            return;
        };
        let call = self.calls.get_mut(id);
        call.note_frame(frame);
        if frame.should_hold_message(call.status()) {
            // What comes on a plain GET stream belongs to no call in particular.
            let belongs_to_call = call.draft.http_method == Method::POST || call.draft.resumes();
            self.receive_messages(belongs_to_call.then_some(id), frame);
        }
        self.close_stream_if_done(id, frame);
    }

    /// Our headers may hold credentials, so they go to no other origin than the one that the user named.
    fn receive_endpoint(&mut self, frame: &Frame) {
        let Some(base) = self.channel.url() else { return };
        match base.join(String::from_utf8_lossy(frame.bytes()).trim()) {
            Ok(url) if url.origin() == base.origin() => {
                self.sse_endpoint = Some(url[url::Position::BeforePath..url::Position::AfterQuery].to_owned());
            }
            _ => {
                let why = "the `endpoint` event names no URL on the server's own origin";
                self.lose(Disconnect::new(Cause::NotOpened, why));
            }
        }
    }

    /// Closes a stream that has shown what it was opened for, and that might otherwise never end.
    fn close_stream_if_done(&mut self, id: CallId, frame: &Frame) {
        let can_resume = !self.is_modern();
        let call = self.calls.get_mut(id);
        let Some(exchange) = call.exchange else { return };
        let has_replayed = call.draft.resumes() && call.end.is_some();
        let is_unwanted_subscription = call.draft.deliberate
            && frame.messages().any(|message| message.method() == "notifications/subscriptions/acknowledged");
        if has_replayed || is_unwanted_subscription {
            self.channel.hang_up(exchange);
            self.calls.end(id, End::NoReply);
        } else if call.draft.interrupt && can_resume && call.end.is_none() && call.last_event_id().is_some() {
            call.draft.interrupt = false;
            // `retry` is for a stream that the server closed.
            call.stream.retry = Duration::ZERO;
            self.channel.hang_up(exchange);
            self.exchange_closed(id, Closing::Clean);
        }
    }

    fn exchange_closed(&mut self, id: CallId, closing: Closing) {
        let is_sse = self.transport() == Transport::Sse;
        if is_sse && self.is_get_stream(id) && self.has_sse_endpoint() {
            return self.lose(Disconnect::new(Cause::Reset, "the server closed its event stream"));
        }
        let call = self.calls.get(id);
        // HTTP+SSE accepts a POST at once, and sends the response on its event stream.
        let reply_comes_elsewhere = is_sse && call.awaits_reply() && call.status().is_some_and(|status| status < 300);
        if call.end.is_some() || reply_comes_elsewhere {
            return;
        }
        if !self.is_modern()
            && let Some(resumption) = retry::resumption(call)
        {
            return self.resume(id, resumption);
        }
        let end = match closing {
            Closing::Broken(why) if call.awaits_reply() || call.head.is_none() => End::Lost(why),
            _ => End::NoReply,
        };
        self.calls.end(id, end);
    }

    fn resume(&mut self, id: CallId, resumption: retry::Resumption) {
        let mut get = Draft::http(Method::GET);
        let mut all = self.composer.headers_for(&get);
        all.insert(headers::LAST_EVENT_ID, resumption.last_event_id);
        get.headers = Some(all);
        let exchange = self.send(&get, resumption.delay);
        self.calls.get_mut(id).rounds += 1;
        self.calls.move_to_exchange(id, exchange);
    }
}
