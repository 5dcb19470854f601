//! Checks the ids of a legacy server's SSE events: each is used once in a session, and a client that resumes from one
//! gets only the messages of that event's own stream.

use std::sync::Arc;

use foldhash::HashMap;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::{Framing, Id, Kind, headers};
use mcp_proctor_scenarios::{Event, Frame, Message, Role, Transport, Wire};

use crate::judge::rules::support::{hash, short};
use crate::judge::{Context, HttpExchange, Request, Rule};

const MAX_EVENTS: usize = 50_000;

#[derive(Default)]
pub struct EventIds {
    /// The events that had an id, by [`event_key`].
    seen: HashMap<u64, SeenEvent>,
    /// The first exchange of the stream that had the latest of them.
    latest_stream: Option<u64>,
}

struct SeenEvent {
    stream: LogicalStream,
    /// Tells a replay of the event from another event with the same id.
    data_hash: u64,
}

/// A stream, which goes on when the client resumes it on a new exchange.
#[derive(Clone)]
struct LogicalStream {
    first_exchange: Option<u64>,
    /// The requests whose responses belong on it.
    requests: Vec<Id>,
}

impl Rule for EventIds {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        let Wire::Frame(frame) = &event.wire else { return };
        let Framing::Sse(fields) = frame.framing() else { return };
        let Some(exchange) = cx.exchange() else { return };
        let is_legacy_http = cx.conversation.transport == Transport::Http && !cx.revision.is_modern();
        if !is_legacy_http || !exchange.succeeded() || exchange.deliberate {
            return;
        }
        // An event that was cut short does not count, and an empty id only resets the client's last one.
        let id = if fields.truncated { None } else { fields.id.as_deref().filter(|id| !id.is_empty()) };
        if exchange.is_resuming_get() {
            self.check_resumed_event(cx, exchange, frame, id);
        } else if let Some(id) = id {
            let requests = exchange.requests.iter().map(|request| request.id.clone()).collect();
            self.check_unique(cx, exchange, frame, id, LogicalStream { first_exchange: event.exchange, requests });
        }
    }

    /// Without sessions, a new handshake is the only sign of another client, whose ids may start again.
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if cx.sender() == Role::Client && request.method() == "initialize" {
            *self = EventIds::default();
        }
    }
}

impl EventIds {
    fn check_unique(
        &mut self,
        cx: &mut Context<'_>,
        exchange: &HttpExchange,
        frame: &Frame,
        id: &str,
        stream: LogicalStream,
    ) {
        if self.seen.len() >= MAX_EVENTS {
            self.seen.clear();
        }
        let previous_stream = std::mem::replace(&mut self.latest_stream, stream.first_exchange);
        let earlier = self.seen.insert(event_key(exchange, id), SeenEvent { stream, data_hash: hash(frame.bytes()) });
        if let Some(earlier) = earlier {
            let place = if earlier.stream.first_exchange == self.latest_stream { "this" } else { "another" };
            cx.at(format!("id: {id}").as_str()).fail(ids::HTTP_EVENT_ID_UNIQUE, || {
                format!("the event id {:?} was used before, on {place} stream", short(id))
            });
        } else if previous_stream.is_some() && previous_stream != self.latest_stream {
            // The usual fault is to count from the start on each stream, which takes two streams to show.
            cx.pass(ids::HTTP_EVENT_ID_UNIQUE);
        }
    }

    fn check_resumed_event(&mut self, cx: &mut Context<'_>, exchange: &HttpExchange, frame: &Frame, id: Option<&str>) {
        // An event with no data may just repeat the id that the stream has reached.
        if frame.is_blank() {
            return;
        }
        let last_event_id = headers::text(&exchange.request.headers, headers::LAST_EVENT_ID).unwrap_or_default();
        let Some(SeenEvent { stream, .. }) = self.seen.get(&event_key(exchange, last_event_id)) else { return };
        let requirement = ids::HTTP_REPLAY_SAME_STREAM_ONLY;

        let mut answered_ids =
            frame.messages().filter(|message| message.kind() == Kind::Response).filter_map(Message::id);
        if let Some(foreign) = answered_ids.find(|id| !stream.requests.contains(&Id::from(*id))) {
            return cx.at(foreign).fail(requirement, || {
                format!("this answers the request with the id {}, which had another stream", brief(Some(foreign)))
            });
        }
        // A server can replay another stream's messages only if another stream has had some since.
        if self.latest_stream != stream.first_exchange {
            cx.pass(requirement);
        }
        let with_same_id = id.and_then(|id| self.seen.get(&event_key(exchange, id)));
        if let Some(original) = with_same_id.filter(|seen| seen.data_hash == hash(frame.bytes())) {
            if original.stream.first_exchange != stream.first_exchange {
                cx.fail(requirement, || "this event was first sent on another stream".into());
            }
            return;
        }
        if let Some(id) = id {
            self.check_unique(cx, exchange, frame, id, stream.clone());
        }
    }
}

/// A hash of the session and an event id. The response to `initialize` has the session only in its own headers.
fn event_key(exchange: &HttpExchange, id: &str) -> u64 {
    let in_response = || exchange.response.as_ref()?.headers.get(headers::SESSION_ID);
    let session = exchange.request.headers.get(headers::SESSION_ID).or_else(in_response);
    hash((session, id))
}
