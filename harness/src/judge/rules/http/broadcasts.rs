//! Checks that a server with several open streams sends each message on only one of them.
//!
//! Two equal notifications may really be two messages. They count as one only if they arrive close together, and
//! nothing could have caused them twice.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use foldhash::HashSet;
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::Kind;
use mcp_proctor_scenarios::{Event, Message, Role, Transport, Wire};

use super::get_streams::GetStreams;
use crate::judge::rules::support::short;
use crate::judge::{Context, HttpExchange, Request, Rule};

/// Copies of one message arrive within this time of each other.
const MAX_GAP_BETWEEN_COPIES: Duration = Duration::from_millis(100);
const MAX_MESSAGES: usize = 32;

#[derive(Default)]
pub struct Broadcasts {
    get_streams: GetStreams,
    /// Those of them that have carried nothing yet, and were opened after the client's latest request.
    new_get_streams: HashSet<u64>,
    /// The notifications that the server sent unprompted on a new stream. It may well send them on each new one.
    opening_notifications: Vec<Bytes>,
    /// What the server has just sent, since the client's latest request.
    recent: Vec<SentMessage>,
    /// Several requests are running, and each may cause an equal notification.
    has_concurrent_requests: bool,
}

struct SentMessage {
    bytes: Bytes,
    first_seen_at: Duration,
    /// The exchanges on which it came.
    streams: Vec<u64>,
}

impl Rule for Broadcasts {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        let Some(number) = event.exchange else { return };
        if self.get_streams.follow(cx) {
            self.new_get_streams.insert(number);
        } else if !self.get_streams.contains(number) {
            self.new_get_streams.remove(&number);
        }
    }

    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        // A ping causes no notifications.
        if cx.sender() == Role::Client && request.method() != "ping" {
            let client = cx.conversation.side(Role::Client);
            self.has_concurrent_requests = client.pending.len() > client.cancelled.len();
            self.recent.clear();
            self.new_get_streams.clear();
        }
    }

    fn message(&mut self, cx: &mut Context<'_>, message: Message<'_>) {
        if cx.sender() != Role::Server
            || cx.conversation.transport != Transport::Http
            || message.kind() == Kind::Response
        {
            return;
        }
        // A resumed stream repeats messages on purpose.
        if cx.exchange().is_none_or(HttpExchange::is_resuming_get) {
            return;
        }
        let Wire::Frame(frame) = &cx.event.wire else { return };
        let Some(stream) = cx.event.exchange else { return };
        let bytes = frame.bytes();

        let is_first_on_stream = self.new_get_streams.remove(&stream);
        if is_first_on_stream && message.kind() == Kind::Notification && self.opening_notifications.len() < MAX_MESSAGES
        {
            self.opening_notifications.push(bytes.clone());
        }
        if !self.opening_notifications.contains(bytes) {
            self.check_not_copied(cx, message, bytes, stream);
        }
    }
}

impl Broadcasts {
    fn check_not_copied(&mut self, cx: &mut Context<'_>, message: Message<'_>, bytes: &Bytes, stream: u64) {
        let now = cx.event.at;
        self.recent.retain(|sent| now.saturating_sub(sent.first_seen_at) < MAX_GAP_BETWEEN_COPIES);
        let Some(position) = self.recent.iter().position(|sent| sent.bytes == bytes) else {
            if self.recent.len() < MAX_MESSAGES {
                self.recent.push(SentMessage { bytes: bytes.clone(), first_seen_at: now, streams: vec![stream] });
            }
            // The server had a choice of streams only if a GET stream is open besides this one.
            if self.get_streams.count() > usize::from(self.get_streams.contains(stream)) {
                cx.pass(ids::HTTP_MESSAGE_ON_ONE_STREAM);
            }
            return;
        };
        if self.recent[position].streams.contains(&stream) {
            return;
        }
        self.recent[position].streams.push(stream);
        if let Some(severity) = self.severity_of_copies(message, &self.recent[position].streams) {
            cx.at(&message.0["method"]).fail_at_most(severity, ids::HTTP_MESSAGE_ON_ONE_STREAM, || {
                format!("this {} had just come on another stream too", short(message.method()))
            });
        }
    }

    /// How sure it is that equal messages on these streams are copies of one. `None` if they may well not be.
    fn severity_of_copies(&self, message: Message<'_>, streams: &[u64]) -> Option<Severity> {
        let on_get_streams = streams.iter().filter(|stream| self.get_streams.contains(**stream)).count();
        // A request's id or a progress token identifies the message. But without sessions, each POST may number its
        // own requests.
        let is_identified_request = message.kind() == Kind::Request && on_get_streams > 0;
        if is_identified_request || message.method() == "notifications/progress" {
            return Some(Severity::Error);
        }
        let is_on_every_get_stream = on_get_streams > 0 && on_get_streams == self.get_streams.count();
        if self.has_concurrent_requests || !is_on_every_get_stream {
            return None;
        }
        // Two separate messages may have gone to two GET streams in turn.
        let may_be_round_robin = streams.len() == 2 && on_get_streams == 2;
        Some(if may_be_round_robin { Severity::Warning } else { Severity::Error })
    }
}
