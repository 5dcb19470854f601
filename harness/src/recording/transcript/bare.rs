//! Makes a conversation of messages that come with no sender and no status.
//!
//! They travel as if over HTTP, whose rules assume the least about order. Only a client's message that has headers
//! gets an exchange.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, Method};
use mcp_proctor_scenarios::wire::{Closing, Framing, Id, Kind, RequestHead, ResponseHead, headers, meta};
use mcp_proctor_scenarios::{Event, Frame, Message, Revision, Role, Transport, Wire, shapes};

use super::{Follower, Seen, Start};

const MAX_PENDING: usize = 10_000;

pub(super) struct Bare<T> {
    thread: Option<T>,
    /// `initialize` has been sent and not refused, so another one begins another conversation.
    is_open: bool,
    /// The client has spoken in the legacy era, so a probe begins another conversation.
    is_legacy: bool,
    /// Each side's requests that await a response.
    pending: [HashMap<Id, Asked>; 2],
}

struct Asked {
    line: usize,
    exchange: Option<u64>,
    progress_token: Option<Id>,
    opens: bool,
}

impl<T> Default for Bare<T> {
    fn default() -> Self {
        Bare { thread: None, is_open: false, is_legacy: false, pending: Default::default() }
    }
}

impl<T> Bare<T> {
    pub fn take(
        &mut self,
        follower: &mut impl Follower<Thread = T>,
        frame: Frame,
        headers: Option<HeaderMap>,
        line: usize,
    ) {
        let first = frame.messages().next();
        let method = first.map_or("", Message::method);
        if (self.is_open && method == "initialize") || (self.is_legacy && method == "server/discover") {
            self.finish(follower);
        }
        let sender = first.map_or(Role::Server, |message| self.sender(message, headers.as_ref()));
        self.is_legacy |= sender == Role::Client && first.is_some_and(|it| it.meta(meta::PROTOCOL_VERSION).is_none());
        let own = (sender == Role::Client && headers.is_some()).then_some(line as u64);
        let (mut exchange, mut asks) = (own, false);
        for message in frame.messages() {
            match (message.kind(), message.id()) {
                (Kind::Request, Some(id)) => {
                    let (pending, opens) = (&mut self.pending[sender as usize], message.method() == "initialize");
                    if pending.len() >= MAX_PENDING {
                        pending.clear();
                    }
                    let progress_token = message.meta(meta::PROGRESS_TOKEN).map(Id::from);
                    pending.insert(id.into(), Asked { line, exchange: own, progress_token, opens });
                    (asks, self.is_open) = (true, self.is_open || opens);
                }
                (Kind::Response, Some(id))
                    if let Some(asked) = self.pending[sender.peer() as usize].remove(&id.into()) =>
                {
                    exchange = exchange.or(asked.exchange);
                    self.is_open &= !(asked.opens && message.error().is_some());
                }
                _ => {}
            }
        }
        // A response's headers can show its revision even if its request is missing.
        exchange = exchange.or((headers.is_some() && method.is_empty()).then_some(line as u64));

        let start = Start { transport: Transport::Http, is_whole: false, is_bare: true };
        let thread = self.thread.get_or_insert_with(|| follower.open(start));
        let mut tell = |sender, wire| {
            let event = Event { at: Duration::ZERO, sender, exchange, deliberate: false, wire };
            follower.follow(thread, Seen { event, line, is_masked: false });
        };
        if exchange.is_none() {
            return tell(sender, Wire::Frame(frame));
        }
        let (mut headers, body) = (headers.unwrap_or_default(), frame.reframed(Framing::Body));
        headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static(headers::JSON));
        if sender == Role::Client {
            tell(
                sender,
                Wire::HttpRequest(Arc::new(RequestHead { method: Method::POST, target: "/".into(), headers })),
            );
            tell(sender, Wire::Frame(body));
            if asks {
                return;
            }
            tell(Role::Server, Wire::HttpResponse(Arc::new(ResponseHead { status: 202, headers: HeaderMap::new() })));
        } else {
            tell(sender, Wire::HttpResponse(Arc::new(ResponseHead { status: 200, headers })));
            tell(sender, Wire::Frame(body));
        }
        tell(Role::Server, Wire::Closed(Closing::Clean));
    }

    pub fn finish(&mut self, follower: &mut impl Follower<Thread = T>) {
        std::mem::take(self).thread.into_iter().for_each(|thread| follower.close(thread));
    }

    fn sender(&self, message: Message<'_>, headers: Option<&HeaderMap>) -> Role {
        let [clients, servers] = &self.pending;
        let is_request = |all: &HeaderMap| all.contains_key(http::header::ACCEPT) || all.contains_key(headers::METHOD);
        let is_clients = match (message.kind(), message.method()) {
            _ if headers.is_some_and(is_request) => true,
            (Kind::Other, _) => false,
            (Kind::Response, _) => {
                let id = message.id().map(Id::from);
                let asked = |side: &HashMap<Id, Asked>| Some(side.get(id.as_ref()?)?.line);
                match (asked(clients), asked(servers)) {
                    (Some(_), None) => has_clients_shape(message) == Some(true),
                    (None, Some(_)) => true,
                    // A server's request is mostly made, and answered, within the client's.
                    (client, server) => has_clients_shape(message).unwrap_or(server > client),
                }
            }
            (_, "notifications/progress") => {
                let token = Some(Id::from(&message.params()[meta::PROGRESS_TOKEN]));
                let has_token = |side: &HashMap<Id, Asked>| side.values().any(|asked| asked.progress_token == token);
                has_token(servers) && !has_token(clients)
            }
            (_, "notifications/cancelled") => {
                let id = Id::from(&message.params()["requestId"]);
                clients.contains_key(&id) || !servers.contains_key(&id)
            }
            (kind, method) => match Revision::ALL.into_iter().rev().find_map(|it| shapes::method(it, method)) {
                Some(known) if known.from_client != known.from_server => known.from_client,
                _ => kind == Kind::Request && message.id().is_none_or(|id| !clients.contains_key(&id.into())),
            },
        };
        if is_clients { Role::Client } else { Role::Server }
    }
}

/// Whether a result is one that only a client gives, or only a server.
fn has_clients_shape(response: Message<'_>) -> Option<bool> {
    let members = response.result()?.as_object().filter(|members| !members.is_empty())?;
    let has = |name: &str| members.keys().any(|key| key == name);
    Some(if has("content") { has("action") || (has("model") && has("role")) } else { has("action") || has("roots") })
}
