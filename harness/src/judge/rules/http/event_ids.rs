//! An event id is used once in a session, and leads back to its own stream alone.

use std::sync::Arc;

use foldhash::HashMap;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::{brief, clip};
use mcp_proctor_scenarios::wire::{Framing, Id, Kind, headers};
use mcp_proctor_scenarios::{Event, Frame, Role, Transport, Wire};

use super::{resumes, succeeded};
use crate::judge::rules::hash;
use crate::judge::{Context, HttpExchange, Request, Rule};

const IDS_KEPT: usize = 50_000;
const SAME_STREAM_ONLY: RequirementId = ids::HTTP_REPLAY_SAME_STREAM_ONLY;

#[derive(Default)]
pub struct EventIds {
    /// By a hash of the session and the event id.
    seen: HashMap<u64, Seen>,
}

struct Seen {
    stream: Stream,
    data_hash: u64,
}

/// A stream, which outlives the connections that carry it.
#[derive(Clone)]
struct Stream {
    first_exchange: Option<u64>,
    requests: Vec<Id>,
}

impl Rule for EventIds {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        let Wire::Frame(frame) = &event.wire else { return };
        let Framing::Sse(fields) = frame.framing() else { return };
        if cx.conversation.transport != Transport::Http || cx.revision.is_modern() {
            return;
        }
        let Some(exchange) = cx.exchange().filter(|exchange| succeeded(exchange) && !exchange.deliberate) else {
            return;
        };
        let id = fields.id.as_deref().filter(|id| !id.is_empty() && !fields.truncated);
        let stream = if resumes(exchange) {
            let from = headers::text(&exchange.request.headers, headers::LAST_EVENT_ID).unwrap_or_default();
            let Some(from) = self.seen.get(&key(exchange, from)) else { return };
            let earlier = id.and_then(|id| self.seen.get(&key(exchange, id)));
            // An empty event may only repeat where the stream stands.
            if frame.is_blank() || is_replay(cx, &from.stream, earlier, frame) {
                return;
            }
            from.stream.clone()
        } else {
            let requests = exchange.requests.iter().filter(|_| id.is_some()).map(|request| request.id.clone());
            Stream { first_exchange: event.exchange, requests: requests.collect() }
        };
        let Some(id) = id else { return };
        if self.seen.len() >= IDS_KEPT {
            self.seen.clear();
        }
        let earlier = self.seen.insert(key(exchange, id), Seen { stream, data_hash: hash(frame.bytes()) });
        cx.check(ids::HTTP_EVENT_ID_UNIQUE, earlier.is_none(), || format!("the id {:?} was used before", clip(id, 80)));
    }

    /// Without sessions, a handshake is the only sign of another client.
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if cx.sender() == Role::Client && request.method() == "initialize" {
            self.seen.clear();
        }
    }
}

/// Judges an event on a resumed stream. Returns whether it was sent before, there or elsewhere.
fn is_replay(cx: &mut Context<'_>, stream: &Stream, earlier: Option<&Seen>, frame: &Frame) -> bool {
    let same = earlier.filter(|earlier| earlier.data_hash == hash(frame.bytes()));
    let mut answered = frame.messages().filter(|message| message.kind() == Kind::Response).filter_map(|one| one.id());
    if let Some(id) = answered.find(|id| !stream.requests.contains(&(*id).into())) {
        cx.fail(SAME_STREAM_ONLY, || format!("the request with the id {} had another stream", brief(Some(id))));
        return true;
    }
    let is_own = same.is_none_or(|same| same.stream.first_exchange == stream.first_exchange);
    cx.check(SAME_STREAM_ONLY, is_own, || "this event was first sent on another stream".into());
    same.is_some()
}

fn key(exchange: &HttpExchange, id: &str) -> u64 {
    let assigned = || exchange.response.as_ref()?.headers.get(headers::SESSION_ID);
    hash((exchange.request.headers.get(headers::SESSION_ID).or_else(assigned), id))
}
