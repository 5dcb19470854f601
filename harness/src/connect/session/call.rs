//! A call: something that the client has sent, and all that has come back for it.

use std::sync::Arc;
use std::time::Duration;

use mcp_proctor_scenarios::language::Observation;
use mcp_proctor_scenarios::wire::{
    Cause, Disconnect, Framing, HeldMessage, Id, RequestHead, ResponseHead, code, headers, is_gateway_failure, meta,
};
use mcp_proctor_scenarios::{Frame, Message, Role, json};
use serde_json::{Map, Value, json};
use tokio::time::Instant;

use super::draft::{Body, Draft};
use super::inbox::Inbox;
use super::mishaps::{Mishap, is_failure_status};
use super::retry;
use crate::judge::Traffic;
use crate::judge::rate_limit::is_throttling;

/// How many of the server's requests for input are kept from one result, or for one call.
pub(super) const MAX_ASKED: usize = 100;
/// How much of an HTTP error's body is quoted in a reason.
const QUOTED_BODY_CHARS: usize = 160;

/// Names a call within its session. Later calls have greater ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallId(pub(super) u64);

/// How a call ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    Replied,
    /// The HTTP response held no JSON-RPC response. It is over, or it is an open stream that we asked for.
    NoReply,
    Cancelled,
    Lost(Disconnect),
    /// One of our limits was reached.
    Limit(String),
}

#[derive(Debug)]
pub struct Call {
    pub draft: Draft,
    /// `None` while it runs.
    pub end: Option<End>,
    pub started: Instant,
    /// The time from its start to its end.
    pub elapsed: Duration,
    /// When the head of its first HTTP response came.
    pub first_byte: Option<Instant>,
    pub first_progress: Option<Instant>,
    pub head: Option<Arc<ResponseHead>>,
    /// The HTTP body, if it was not a stream.
    pub body: Option<Frame>,
    /// The server's requests for input, each with `method` and `params`.
    pub asked: Vec<Value>,
    notifications: Inbox,
    /// The number of the HTTP exchange that carries it.
    pub(super) exchange: Option<u64>,
    pub(super) stream: StreamState,
    /// The head of the HTTP request, kept only if the session is judged.
    pub(super) sent_head: Option<Arc<RequestHead>>,
    pub(super) replies: Vec<HeldMessage>,
    /// The ids of its requests that have no response yet.
    pub(super) waiting_for: Vec<Id>,
    /// How often it was sent again with input, or resumed.
    pub(super) rounds: u32,
    /// How often it was turned down, and sent again.
    pub(super) pauses: usize,
    pub(super) first_try: Option<FirstTry>,
    /// It went unanswered for a second wait, after the timeout.
    pub(super) had_extra_time: bool,
}

/// The first try of a call that was sent again.
#[derive(Debug)]
pub(super) struct FirstTry {
    pub started: Instant,
    /// How it failed, unless a rate limit turned it down.
    pub trouble: Option<String>,
}

/// What a call's SSE stream has said about resuming it.
#[derive(Debug, Default)]
pub(super) struct StreamState {
    first_event_id: Option<String>,
    /// How long the call had run when the first event with an id came.
    first_event_after: Duration,
    pub last_event_id: Option<String>,
    /// The stream's `retry` field: how long to wait before resuming.
    pub retry: Duration,
}

impl Call {
    pub(super) fn new(draft: Draft) -> Call {
        Call {
            draft,
            end: None,
            started: Instant::now(),
            elapsed: Duration::ZERO,
            first_byte: None,
            first_progress: None,
            head: None,
            body: None,
            asked: Vec::new(),
            notifications: Inbox::default(),
            exchange: None,
            stream: StreamState::default(),
            sent_head: None,
            replies: Vec::new(),
            waiting_for: Vec::new(),
            rounds: 0,
            pauses: 0,
            first_try: None,
            had_extra_time: false,
        }
    }

    pub(super) fn note_head(&mut self, head: Arc<ResponseHead>) {
        self.first_byte.get_or_insert_with(Instant::now);
        self.head = Some(head);
    }

    /// Keeps an HTTP body, or the `id` and `retry` of an SSE event.
    pub(super) fn note_frame(&mut self, frame: &Frame) {
        match frame.framing() {
            Framing::Body => self.body = Some(frame.clone()),
            Framing::Sse(event) => {
                if self.stream.first_event_id.is_none() {
                    self.stream.first_event_id = event.id.clone();
                    self.stream.first_event_after = self.started.elapsed();
                }
                if event.id.is_some() {
                    self.stream.last_event_id = event.id.clone();
                }
                if let Some(millis) = event.retry.as_ref().and_then(|retry| retry.parse().ok()) {
                    self.stream.retry = Duration::from_millis(millis);
                }
            }
            _ => {}
        }
    }

    pub(super) fn note_notification(&mut self, notification: HeldMessage) {
        if self.first_progress.is_none() && self.is_own_progress(notification.get()) {
            self.first_progress = Some(Instant::now());
        }
        self.notifications.push(notification);
    }

    fn is_own_progress(&self, notification: Message<'_>) -> bool {
        let token = || self.draft.messages().next()?.meta(meta::PROGRESS_TOKEN);
        notification.method() == "notifications/progress"
            && token() == Some(&notification.params()[meta::PROGRESS_TOKEN])
    }

    /// Whether its draft is still as it was first sent.
    pub fn is_first_round(&self) -> bool {
        self.rounds == 0
    }

    /// Whether it still lacks the response to a request.
    pub fn awaits_reply(&self) -> bool {
        !self.waiting_for.is_empty()
    }

    /// Whether the server has taken it: it has ended, or the head of its HTTP response has come.
    pub fn is_taken(&self) -> bool {
        self.head.is_some() || self.end.is_some()
    }

    pub fn reply(&self) -> Option<Message<'_>> {
        self.replies.first().map(HeldMessage::get)
    }

    /// The size of its reply.
    pub fn reply_bytes(&self) -> usize {
        self.replies.first().map_or(0, |reply| reply.frame().bytes().len())
    }

    pub fn result(&self) -> Option<&Value> {
        self.reply()?.result()
    }

    pub fn error_code(&self) -> Option<i64> {
        self.reply()?.error_code()
    }

    pub fn status(&self) -> Option<u16> {
        self.head.as_ref().map(|head| head.status)
    }

    /// A header of the HTTP response.
    pub fn header(&self, name: &str) -> Option<&str> {
        headers::text(&self.head.as_ref()?.headers, name)
    }

    /// The id of the last SSE event on its stream.
    pub fn last_event_id(&self) -> Option<&str> {
        self.stream.last_event_id.as_deref()
    }

    /// Whether the response names a request, and so comes from the server's handler and not from a proxy.
    pub(super) fn reply_has_id(&self) -> bool {
        self.reply().and_then(Message::id).is_some_and(|id| !id.is_null())
    }

    /// Whether a rate limit turned it down.
    pub fn is_throttled(&self) -> bool {
        self.status() == Some(429) || self.reply().is_some_and(is_throttling)
    }

    /// How it failed, if it did so in a way that may pass.
    pub(super) fn mishap(&self) -> Option<Mishap> {
        let has_failed_list = self.draft.is_list() && self.error_code().is_some_and(|code| !code::blames_request(code));
        if self.has_internal_failure() || has_failed_list {
            return Some(Mishap::Failure);
        }
        matches!(self.end, Some(End::Lost(_))).then_some(Mishap::Broken)
    }

    /// Whether it got a 5xx or the error -32603.
    pub(super) fn has_internal_failure(&self) -> bool {
        self.status().is_some_and(is_failure_status) || self.error_code() == Some(code::INTERNAL_ERROR)
    }

    /// Whether it got a 5xx, or its connection broke.
    pub fn has_failed_in_transport(&self) -> bool {
        self.status().is_some_and(is_failure_status) || matches!(self.end, Some(End::Lost(_)))
    }

    /// Whether no connection could be made for it.
    pub(super) fn never_connected(&self) -> bool {
        matches!(&self.end, Some(End::Lost(why)) if why.cause == Cause::CannotConnect)
    }

    /// Whether it was turned down at first, and sent again.
    pub fn was_repeated(&self) -> bool {
        self.pauses > 0
    }

    /// Whether this one request was refused, as by a firewall, and the rest of a run can do without it.
    pub fn is_forbidden(&self) -> bool {
        let is_misaddressed =
            |headers: &http::HeaderMap| headers.contains_key("host") || headers.contains_key("origin");
        match self.status() {
            // A token may be good only for the host that it was issued for.
            Some(401 | 403) if self.draft.headers.as_ref().is_some_and(is_misaddressed) => true,
            Some(403) => !self.wants_credentials() && !retry::is_essential(&self.draft),
            _ => false,
        }
    }

    fn wants_credentials(&self) -> bool {
        self.head.as_ref().is_some_and(|head| head.headers.contains_key("www-authenticate"))
    }

    /// Whether the server turned down this one piece of work, because of load, access rights or a failing backend.
    pub fn is_declined_work(&self) -> bool {
        let has_refusing_status = self.status().is_some_and(|status| status == 403 || is_gateway_failure(status));
        let is_refused = has_refusing_status && self.reply_has_id() && !self.wants_credentials();
        self.draft.is_work() && (self.is_throttled() || is_refused)
    }

    /// What came back, in the form that a scenario's expectations match.
    pub fn observation(&self) -> Observation {
        let mut replies = self.replies.iter().map(|reply| reply.get().0.clone());
        let is_batch_reply = self.draft.is_batch() && self.reply_has_id();
        Observation {
            reply: if is_batch_reply { Some(replies.collect()) } else { replies.next() },
            http: self.head.as_deref().map(|head| self.http_observation(head)),
            notifications: self.notifications.iter().map(|message| message.0.clone()).collect(),
            asked: self.asked.clone(),
        }
    }

    fn http_observation(&self, head: &ResponseHead) -> Value {
        let text = |bytes: &[u8]| Value::from(String::from_utf8_lossy(bytes));
        let headers: Map<_, _> =
            head.headers.iter().map(|(name, value)| (name.to_string(), text(value.as_bytes()))).collect();
        json!({
            "status": head.status,
            "response_headers": headers,
            "body": text(self.body.as_ref().map_or(&[], |body| body.bytes())),
            "first_event_id": self.stream.first_event_id,
            "last_event_id": self.stream.last_event_id,
            "streamed_ms": self.elapsed.saturating_sub(self.stream.first_event_after).as_millis(),
        })
    }

    /// What was sent and what came back, to show beside a finding.
    pub fn traffic(&self) -> Traffic {
        let mut traffic = Traffic::default();
        if let Some(head) = &self.sent_head {
            traffic.add_request_head(head);
        }
        if !matches!(self.draft.body, Body::None) {
            traffic.add_frame(Role::Client, &Frame::new(self.draft.bytes(), Framing::Body));
        }
        if let Some(head) = &self.head {
            traffic.add_response_head(head);
        }
        if let Some(frame) = self.replies.first().map(HeldMessage::frame).or(self.body.as_ref()) {
            traffic.add_frame(Role::Server, frame);
        }
        traffic
    }

    /// What was sent and what came of it, such as "tools/list got HTTP 502 Bad Gateway".
    pub fn summary(&self) -> String {
        format!("{} got {}", self.what_was_sent(), self.trouble())
    }

    /// Its method, or words for what has none.
    pub fn what_was_sent(&self) -> &str {
        match self.draft.method() {
            _ if self.draft.is_batch() => "a batch",
            "" if matches!(self.draft.body, Body::None) => self.draft.http_method.as_str(),
            "" => "a message with no method",
            method => method,
        }
    }

    /// What came back in place of the result that was wanted, in words.
    pub fn trouble(&self) -> String {
        match &self.end {
            Some(End::Lost(why)) => return format!("no response: {why}"),
            Some(End::Limit(why)) => return why.clone(),
            _ => {}
        }
        let status = self.status().filter(|status| *status != 200).map(status_text);
        let reply = self.reply().map(|reply| json::brief(reply.error().or(Some(reply.0))));
        match (status, reply.or_else(|| self.quoted_error_body())) {
            (Some(status), Some(reply)) => format!("{status} with {reply}"),
            (Some(text), None) | (None, Some(text)) => text,
            (None, None) => "no response".to_owned(),
        }
    }

    /// The start of an HTTP error's body, on one line.
    fn quoted_error_body(&self) -> Option<String> {
        let body = self.body.as_ref().filter(|_| self.status() >= Some(400))?.bytes();
        let start = String::from_utf8_lossy(&body[..body.len().min(4 * QUOTED_BODY_CHARS)]);
        let words = start.split_whitespace().collect::<Vec<_>>().join(" ");
        (!words.is_empty()).then(|| format!("the body `{}`", json::clip(&words, QUOTED_BODY_CHARS)))
    }
}

fn status_text(status: u16) -> String {
    match http::StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason()) {
        Some(reason) => format!("HTTP {status} {reason}"),
        None => format!("HTTP {status}"),
    }
}
