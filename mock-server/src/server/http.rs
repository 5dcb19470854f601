//! What the two HTTP transports ask of a server: paths, origins, sessions, and the requests that carry no message.

use std::sync::Arc;

use http::header::{ACCEPT, HOST, ORIGIN};
use http::{HeaderValue, Method};
use mcp_proctor_scenarios::wire::sse::SseFields;
use mcp_proctor_scenarios::wire::{RequestHead, code, headers};
use mcp_proctor_scenarios::{Era, Revision, Transport};

use super::{Refusal, listeners};
use crate::Mock;
use crate::connection::exchange::{Exchange, Packet, Part};
use crate::connection::input::Input;
use crate::connection::peer::Peer;

pub(crate) const ENDPOINT: &str = "/mcp";
pub(crate) const SSE_ENDPOINT: &str = "/sse";
pub(crate) const SSE_MESSAGES: &str = "/messages";
const SSE_SESSION: &str = "?session=";

pub(crate) fn transport_of(head: &RequestHead) -> Transport {
    if matches!(head.path(), SSE_ENDPOINT | SSE_MESSAGES) { Transport::Sse } else { Transport::Http }
}

fn session_id(head: &RequestHead) -> Option<&str> {
    match transport_of(head) {
        Transport::Sse => Some(head.target.split_once(SSE_SESSION)?.1),
        _ => head.headers.get(headers::SESSION_ID).map(|id| id.to_str().unwrap_or_default()),
    }
}

fn find_session(mock: &Mock, head: &RequestHead) -> Option<Arc<Peer>> {
    let peer = mock.0.sessions.find(session_id(head)?)?;
    (peer.home.is_some() == (transport_of(head) == Transport::Sse)).then_some(peer)
}

/// The client that a request comes from, before anything is checked.
pub(crate) fn peer_of(mock: &Mock, head: &RequestHead) -> Arc<Peer> {
    find_session(mock, head).unwrap_or_else(|| mock.0.anonymous.clone())
}

fn is_local(authority: &str) -> bool {
    let Ok(authority) = authority.parse::<http::uri::Authority>() else { return false };
    let host = authority.host().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback())
}

fn allowed(exchange: &Exchange, head: &RequestHead) -> &'static str {
    let config = exchange.mock.config();
    match head.path() {
        SSE_ENDPOINT => "GET",
        ENDPOINT if config.sessions && config.speaks(Era::Legacy) => "GET, POST, DELETE",
        _ => "POST",
    }
}

/// The `Allow` header of a 405. A method that is refused only in this era or mode is left out of it too.
pub(super) fn allowed_methods(exchange: &Exchange, input: &Input) -> HeaderValue {
    let others =
        input.head.iter().flat_map(|head| allowed(exchange, head).split(", ").filter(|one| head.method != *one));
    headers::encode(&others.collect::<Vec<_>>().join(", "))
}

/// Checks the head of an HTTP request. Any other input passes.
pub(super) fn check(exchange: &Exchange, input: &Input) -> Result<(), Refusal> {
    let Some(head) = &input.head else { return Ok(()) };
    let local_origin = |origin: &HeaderValue| {
        let origin = origin.to_str().ok().and_then(|origin| origin.split_once("://"));
        origin.is_some_and(|(scheme, authority)| matches!(scheme, "http" | "https") && is_local(authority))
    };
    let foreign_host = exchange.state().on_loopback && input.header(HOST).is_some_and(|host| !is_local(host));
    if foreign_host || !head.headers.get_all(ORIGIN).iter().all(local_origin) {
        return Err(Refusal::status(403));
    }
    let served = match exchange.transport {
        Transport::Sse => exchange.mock.config().speaks(Era::Legacy),
        _ => head.path() == ENDPOINT,
    };
    if !served {
        return Err(Refusal::status(404));
    }
    if !allowed(exchange, head).split(", ").any(|method| head.method == method) {
        return Err(Refusal::status(405));
    }
    if head.method == Method::POST && !headers::has_content_type(&head.headers, headers::JSON) {
        return Err(Refusal::new(415, code::INVALID_REQUEST, "Content-Type must be application/json"));
    }
    if head.path() == SSE_MESSAGES {
        return session(exchange, input).map(drop);
    }
    let accepts = |media_type| headers::lists_accepted(&head.headers, media_type);
    let acceptable = !head.headers.contains_key(ACCEPT)
        || head.method == Method::DELETE
        || [headers::EVENT_STREAM, "*/*", "text/*"].into_iter().any(accepts)
        || (head.method == Method::POST && [headers::JSON, "application/*"].into_iter().any(accepts));
    match acceptable {
        true => Ok(()),
        false => {
            Err(Refusal::new(406, code::INVALID_REQUEST, "Accept must list application/json and text/event-stream"))
        }
    }
}

/// The client of a legacy input other than `initialize`.
pub(super) fn session(exchange: &Exchange, input: &Input) -> Result<Arc<Peer>, Refusal> {
    let (Some(head), config) = (&input.head, exchange.mock.config()) else { return Ok(exchange.peer.clone()) };
    if exchange.transport == Transport::Http {
        let spoken = |version: &HeaderValue| {
            let revision = version.to_str().ok().and_then(Revision::named);
            revision.is_some_and(|revision| !revision.is_modern() && config.revisions.contains(revision))
        };
        if !head.headers.get(headers::PROTOCOL_VERSION).is_none_or(spoken) {
            let message = format!("unsupported MCP-Protocol-Version; this server speaks {}", config.revisions);
            return Err(Refusal::new(400, code::INVALID_REQUEST, message));
        }
        if !config.sessions {
            return Ok(exchange.peer.clone());
        }
    }
    session_id(head)
        .ok_or_else(|| Refusal::new(400, code::INVALID_REQUEST, "no session is named; send `initialize` first"))?;
    find_session(&exchange.mock, head).ok_or_else(|| Refusal::new(404, code::INVALID_REQUEST, "no such session"))
}

pub(super) fn open_session(exchange: &Exchange) -> Arc<Peer> {
    let peer = Arc::<Peer>::default();
    let id = exchange.mock.0.sessions.open(peer.clone());
    exchange.state().headers.insert(headers::SESSION_ID, headers::encode(&id));
    peer
}

/// Serves a GET or a DELETE.
pub(super) async fn serve_bodiless(exchange: &Arc<Exchange>, input: &Input, head: &RequestHead) -> Result<(), Refusal> {
    check(exchange, input)?;
    if exchange.transport == Transport::Sse {
        serve_sse_stream(exchange).await;
        return Ok(());
    }
    let (config, resumed_from) = (exchange.mock.config(), input.header(headers::LAST_EVENT_ID));
    let named = input.header(headers::PROTOCOL_VERSION).and_then(Revision::named);
    let no_stream = head.method == Method::GET && !config.get_stream;
    if (named.is_some_and(Revision::is_modern) && session_id(head).is_none()) || (no_stream && resumed_from.is_none()) {
        return Err(Refusal::status(405));
    }
    let peer = session(exchange, input)?;
    if head.method == Method::DELETE {
        exchange.mock.0.sessions.end(session_id(head).unwrap_or_default());
        exchange.send(Packet::answer(Some(200), None)).await;
        return Ok(());
    }
    let resumed = resumed_from
        .and_then(|id| peer.state().streams.iter().find_map(|stream| Some((stream.clone(), stream.issued(id)?))));
    if let Some((stream, (event, false))) = &resumed {
        exchange.open_stream().await;
        stream.resume(*event, &exchange.channel);
        exchange.channel.closed().await;
        return Ok(());
    }
    if no_stream {
        return Err(Refusal::status(405));
    }
    let revision = peer.state().handshake.as_ref().map(|handshake| handshake.revision);
    exchange.state().revision = revision;
    exchange.state().listening = true;
    exchange.open_stream().await;
    if let Some((stream, (event, _))) = resumed {
        stream.resume(event, &exchange.channel);
    }
    listeners::attend(exchange.clone(), peer).await;
    Ok(())
}

async fn serve_sse_stream(exchange: &Exchange) {
    let (sessions, peer) = (&exchange.mock.0.sessions, Peer::at_home(exchange.channel.clone()));
    let id = sessions.open(peer.clone());
    exchange.open_stream().await;
    let sse = SseFields { event: Some("endpoint".into()), ..SseFields::default() };
    let raw = Some(format!("{SSE_MESSAGES}{SSE_SESSION}{id}").into());
    exchange.send(Packet { part: Part::Endpoint, raw, sse, ..Packet::default() }).await;
    tokio::select! { () = exchange.channel.closed() => {}, () = peer.ended() => {} }
    sessions.end(&id);
}
