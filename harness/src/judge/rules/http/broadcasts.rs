//! Each message goes out on one stream.
//!
//! Two equal notifications may be two messages, so they count as one only if they come together, with one cause.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use foldhash::HashSet;
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::wire::Kind;
use mcp_proctor_scenarios::{Event, Message, Role, Transport, Wire};

use super::{listens, resumes, succeeded};
use crate::judge::{Context, Request, Rule};

const ON_ONE_STREAM: RequirementId = ids::HTTP_MESSAGE_ON_ONE_STREAM;
const TOGETHER: Duration = Duration::from_millis(100);
const MAX_RECENT: usize = 32;
const MAX_LISTENING: usize = 100;

#[derive(Default)]
pub struct Broadcasts {
    /// The GET streams that are open.
    listening: HashSet<u64>,
    /// Those of them that have carried nothing, and since whose opening no work was asked for.
    untouched: HashSet<u64>,
    /// What the server says on a new stream, and so may say anew on each.
    handshakes: Vec<Bytes>,
    /// What the server has sent since the client's last request.
    recent: Vec<Sent>,
    /// Several requests are running, and each may cause an equal notification.
    is_crowded: bool,
}

struct Sent {
    bytes: Bytes,
    at: Duration,
    streams: Vec<u64>,
}

impl Rule for Broadcasts {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        match (&event.wire, event.exchange) {
            (Wire::HttpResponse(_), Some(number)) if self.listening.len() < MAX_LISTENING => {
                let opened = cx.exchange().is_some_and(|own| listens(own) && succeeded(own) && own.is_stream());
                self.listening.extend(opened.then_some(number));
                self.untouched.extend(opened.then_some(number));
            }
            (Wire::Closed(_) | Wire::Limit(_), Some(number)) => {
                self.listening.remove(&number);
                self.untouched.remove(&number);
            }
            _ => {}
        }
    }

    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if cx.sender() == Role::Client && request.method() != "ping" {
            let client = cx.conversation.side(Role::Client);
            self.is_crowded = client.pending.len() > client.cancelled.len();
            self.recent.clear();
            self.untouched.clear();
        }
    }

    fn message(&mut self, cx: &mut Context<'_>, message: Message<'_>) {
        let (Wire::Frame(frame), Some(stream)) = (&cx.event.wire, cx.event.exchange) else { return };
        let is_candidate = cx.sender() == Role::Server && cx.conversation.transport == Transport::Http;
        if !is_candidate || message.kind() == Kind::Response || cx.exchange().is_none_or(resumes) {
            return;
        }
        if self.untouched.remove(&stream) && message.kind() == Kind::Notification && self.handshakes.len() < MAX_RECENT
        {
            self.handshakes.push(frame.bytes().clone());
        }
        if self.handshakes.contains(frame.bytes()) {
            return;
        }
        let now = cx.event.at;
        self.recent.retain(|sent| now.saturating_sub(sent.at) < TOGETHER);
        let Some(sent) = self.recent.iter_mut().find(|sent| sent.bytes == frame.bytes()) else {
            if self.recent.len() < MAX_RECENT {
                self.recent.push(Sent { bytes: frame.bytes().clone(), at: now, streams: vec![stream] });
            }
            if !self.listening.is_empty() {
                cx.pass(ON_ONE_STREAM);
            }
            return;
        };
        if sent.streams.contains(&stream) {
            return;
        }
        sent.streams.push(stream);
        let on_get = sent.streams.iter().filter(|stream| self.listening.contains(stream)).count();
        // An id or a token tells one message from the next, but without sessions each POST may count its own ids.
        let is_unmistakable =
            (message.kind() == Kind::Request && on_get > 0) || message.method() == "notifications/progress";
        let ceiling = match sent.streams.len() {
            _ if is_unmistakable => Severity::Error,
            _ if self.is_crowded || on_get == 0 || on_get < self.listening.len() => return,
            // Two messages may have been dealt out to two streams in turn.
            2 if on_get == 2 => Severity::Warning,
            _ => Severity::Error,
        };
        cx.fail_at_most(ceiling, ON_ONE_STREAM, || format!("the same {} came on several streams", message.method()));
    }
}
