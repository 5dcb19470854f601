//! Something that the client sends, and all that comes back for it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, Method};
use mcp_proctor_reports::Line;
use mcp_proctor_scenarios::language::{Observation, Spelling};
use mcp_proctor_scenarios::wire::{
    Disconnect, Framing, HeldMessage, Id, Kind, RequestHead, ResponseHead, headers, meta,
};
use mcp_proctor_scenarios::{Frame, Message, Role};
use serde_json::{Map, Value, json};
use tokio::time::Instant;

use super::Responder;
use crate::judge::evidence;

const INBOX_MESSAGES: usize = 2_000;
const INBOX_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallId(pub(super) u64);

#[derive(Clone, Debug)]
pub enum Body {
    None,
    Json(Value),
    Raw(Frame),
}

/// What is to be sent.
#[derive(Clone, Debug)]
pub struct Draft {
    pub body: Body,
    pub http_method: Method,
    /// Another path than the endpoint's.
    pub path: Option<String>,
    /// Exactly these headers, instead of those that the session would build.
    pub headers: Option<HeaderMap>,
    pub spelling: Vec<Spelling>,
    pub deliberate: bool,
    /// Whether input-required results are answered, and broken streams resumed.
    pub follow: bool,
    /// Whether its stream is dropped at the first event with an id, and resumed from there.
    pub interrupt: bool,
    pub responder: Option<Arc<Responder>>,
    /// The body's bytes, if [`Session::renew`](super::Session::renew) has written them.
    pub written: Option<Bytes>,
}

impl Draft {
    pub fn new(body: Body) -> Draft {
        Draft {
            body,
            http_method: Method::POST,
            path: None,
            headers: None,
            spelling: Vec::new(),
            deliberate: false,
            follow: true,
            interrupt: false,
            responder: None,
            written: None,
        }
    }

    /// An HTTP request with no body.
    pub fn http(method: Method) -> Draft {
        Draft { http_method: method, ..Draft::new(Body::None) }
    }

    /// Whether it is a GET that takes up an earlier stream.
    pub(super) fn resumes(&self) -> bool {
        self.http_method == Method::GET
            && self.headers.as_ref().is_some_and(|all| all.contains_key(headers::LAST_EVENT_ID))
    }

    fn json(&self) -> Option<&Value> {
        match &self.body {
            Body::None => None,
            Body::Json(value) => Some(value),
            Body::Raw(frame) => frame.json().ok(),
        }
    }

    /// The message, or each message of a batch.
    pub fn messages(&self) -> impl Iterator<Item = Message<'_>> {
        let values = self.json().map(|json| json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice));
        values.into_iter().flatten().map(Message)
    }

    pub fn method(&self) -> &str {
        self.messages().next().map_or("", Message::method)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    Replied,
    /// The HTTP response is over, or is an open stream that was asked for, and held no reply.
    NoReply,
    Cancelled,
    Lost(Disconnect),
    /// One of our limits was reached.
    Limit(String),
}

#[derive(Debug)]
pub struct Call {
    pub draft: Draft,
    /// Nothing while it runs.
    pub end: Option<End>,
    pub started: Instant,
    pub elapsed: Duration,
    /// When the head of its first HTTP response came.
    pub first_byte: Option<Instant>,
    pub first_progress: Option<Instant>,
    pub head: Option<Arc<ResponseHead>>,
    /// The HTTP body, if it was not a stream.
    pub body: Option<Frame>,
    pub notifications: Inbox,
    /// The server's requests for input.
    pub asked: Vec<Value>,
    pub exchange: Option<u64>,
    /// The ids of the first and the last SSE event on its stream.
    pub first_event_id: Option<String>,
    pub last_event_id: Option<String>,
    /// How long it had run when the first of them came.
    pub(super) first_event_after: Duration,
    /// Kept only if the session is judged.
    pub(super) sent_head: Option<Arc<RequestHead>>,
    pub(super) replies: Vec<HeldMessage>,
    pub(super) waiting_for: Vec<Id>,
    pub(super) retry_after: Duration,
    /// How often it was tried again or resumed.
    pub(super) rounds: u32,
    /// How often a rate limit made us send it again.
    pub(super) pauses: usize,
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
            notifications: Inbox::default(),
            asked: Vec::new(),
            exchange: None,
            first_event_id: None,
            last_event_id: None,
            first_event_after: Duration::ZERO,
            sent_head: None,
            replies: Vec::new(),
            waiting_for: Vec::new(),
            retry_after: Duration::ZERO,
            rounds: 0,
            pauses: 0,
        }
    }

    pub(super) fn expect_ids(&mut self) {
        let requests =
            self.draft.messages().filter(|message| message.kind() != Kind::Response || self.draft.deliberate);
        self.waiting_for.extend(requests.filter_map(Message::id).filter(|id| !id.is_null()).map(Id::from));
    }

    pub(super) fn note(&mut self, notification: HeldMessage) {
        let token = || self.draft.messages().next()?.meta(meta::PROGRESS_TOKEN);
        if self.first_progress.is_none()
            && notification.get().method() == "notifications/progress"
            && token() == Some(&notification.get().params()[meta::PROGRESS_TOKEN])
        {
            self.first_progress = Some(Instant::now());
        }
        self.notifications.push(notification);
    }

    /// Whether its draft is still as it was first sent.
    pub fn is_first_round(&self) -> bool {
        self.rounds == 0
    }

    /// Whether it still lacks the response to a request.
    pub fn awaits_reply(&self) -> bool {
        !self.waiting_for.is_empty()
    }

    pub fn reply(&self) -> Option<Message<'_>> {
        self.replies.first().map(HeldMessage::get)
    }

    pub fn result(&self) -> Option<&Value> {
        self.reply()?.result()
    }

    pub fn status(&self) -> Option<u16> {
        self.head.as_ref().map(|head| head.status)
    }

    pub fn observation(&self) -> Observation {
        let mut replies = self.replies.iter().map(|reply| reply.get().0.clone());
        let is_batch = self.draft.json().is_some_and(Value::is_array)
            && self.reply().is_some_and(|r| r.id().is_some_and(|id| !id.is_null()));
        let http = self.head.as_ref().map(|head| {
            let text = |bytes: &[u8]| Value::from(String::from_utf8_lossy(bytes));
            let headers: Map<_, _> =
                head.headers.iter().map(|(name, value)| (name.to_string(), text(value.as_bytes()))).collect();
            let body = text(self.body.as_ref().map_or(&[], |body| body.bytes()));
            json!({
                "status": head.status, "response_headers": headers, "body": body,
                "first_event_id": self.first_event_id, "last_event_id": self.last_event_id,
                "streamed_ms": self.elapsed.saturating_sub(self.first_event_after).as_millis(),
            })
        });
        Observation {
            reply: if is_batch { Some(replies.collect()) } else { replies.next() },
            http,
            notifications: self.notifications.iter().map(|message| message.0.clone()).collect(),
            asked: self.asked.clone(),
        }
    }

    /// What was sent and what came back, to show beside a finding.
    pub fn evidence(&self) -> Vec<Line> {
        let body = Frame::new(super::spelling::bytes(&self.draft.body, &self.draft.spelling), Framing::Body);
        let head = self.sent_head.as_deref().map(evidence::request_text);
        let sent =
            head.into_iter().chain((!matches!(self.draft.body, Body::None)).then(|| evidence::frame_text(&body)));
        let reply = self.replies.first().map(HeldMessage::frame).or(self.body.as_ref()).map(evidence::frame_text);
        let received = self.head.as_deref().map(evidence::response_text).into_iter().chain(reply);
        let line = |sender| move |text| Line { sender, text };
        sent.map(line(Role::Client)).chain(received.map(line(Role::Server))).collect()
    }

    /// Why there is no result, in words.
    pub fn trouble(&self) -> String {
        let status =
            self.status().filter(|status| *status != 200).map(|status| match http::StatusCode::from_u16(status) {
                Ok(status) => format!("HTTP {status}"),
                Err(_) => format!("HTTP {status}"),
            });
        let answer = self.reply().map(|reply| mcp_proctor_scenarios::json::brief(reply.error().or(Some(reply.0))));
        match (&self.end, status, answer) {
            (Some(End::Lost(why)), ..) => why.to_string(),
            (Some(End::Limit(why)), ..) => why.clone(),
            (_, Some(status), Some(answer)) => format!("{status} with {answer}"),
            (_, Some(text), None) | (_, None, Some(text)) => text,
            (_, None, None) => "no response".to_owned(),
        }
    }
}

/// The latest messages, within bounds.
#[derive(Debug, Default)]
pub struct Inbox {
    messages: VecDeque<HeldMessage>,
    bytes: usize,
    /// How many have ever been put in.
    pub arrived: usize,
}

impl Inbox {
    pub(super) fn push(&mut self, message: HeldMessage) {
        while !self.messages.is_empty() && (self.messages.len() >= INBOX_MESSAGES || self.bytes > INBOX_BYTES) {
            self.remove(0);
        }
        self.bytes += message.frame().bytes().len();
        self.arrived += 1;
        self.messages.push_back(message);
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Message<'_>> {
        self.messages.iter().map(HeldMessage::get)
    }

    pub fn remove(&mut self, position: usize) -> Option<HeldMessage> {
        self.messages.remove(position).inspect(|message| self.bytes -= message.frame().bytes().len())
    }
}
