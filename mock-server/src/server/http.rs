//! What the two HTTP transports ask of a server: checks of a request's head, sessions, GET and DELETE.

use std::net::IpAddr;
use std::sync::Arc;

use http::header::{ACCEPT, HOST, ORIGIN};
use http::uri::Authority;
use http::{HeaderValue, Method};
use mcp_proctor_scenarios::wire::sse::SseFields;
use mcp_proctor_scenarios::wire::{RequestHead, code, headers};
use mcp_proctor_scenarios::{Era, Revision, Transport};

use super::{Refusal, Server, ServerSettings, listeners};
use crate::connection::{Exchange, Input, Packet, PacketKind, Peer, transport_of};
use crate::paths::{ENDPOINT, SSE_ENDPOINT, SSE_MESSAGES};

/// HTTP+SSE carries the session id in the URL, after this.
const SSE_SESSION_QUERY: &str = "?session=";

/// Checks the origin, path, method and media types of an HTTP request. Any other input passes.
pub(super) fn check_head(server: &Server, exchange: &Exchange, input: &Input) -> Result<(), Refusal> {
    let Some(head) = &input.head else { return Ok(()) };
    let settings = &server.settings;
    let has_foreign_host = exchange.state().on_loopback && input.header(HOST).is_some_and(|host| !is_local(host));
    let has_foreign_origin = head.headers.get_all(ORIGIN).iter().any(|origin| !is_local_origin(origin));
    if has_foreign_host || has_foreign_origin {
        return Err(Refusal::status(403));
    }
    let is_path_served = match exchange.transport {
        Transport::Sse => settings.speaks(Era::Legacy),
        _ => head.path() == ENDPOINT,
    };
    if !is_path_served {
        return Err(Refusal::status(404));
    }
    if !allowed_methods(settings, head).contains(&head.method.as_str()) {
        return Err(method_not_allowed(settings, head));
    }
    if head.method == Method::POST && !headers::has_content_type(&head.headers, headers::JSON) {
        return Err(Refusal::new(415, code::INVALID_REQUEST, "Content-Type must be application/json"));
    }
    if head.path() == SSE_MESSAGES {
        require_session(server, exchange, input)?;
    } else if !accepts_our_response(head) {
        return Err(Refusal::new(
            406,
            code::INVALID_REQUEST,
            "Accept must list application/json and text/event-stream",
        ));
    }
    Ok(())
}

/// Whether a host, with or without a port, names this machine.
fn is_local(authority: &str) -> bool {
    let Ok(authority) = authority.parse::<Authority>() else { return false };
    let host = authority.host().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

fn is_local_origin(origin: &HeaderValue) -> bool {
    match origin.to_str().unwrap_or_default().split_once("://") {
        Some(("http" | "https", authority)) => is_local(authority),
        _ => false,
    }
}

fn allowed_methods(settings: &ServerSettings, head: &RequestHead) -> &'static [&'static str] {
    match head.path() {
        SSE_ENDPOINT => &["GET"],
        ENDPOINT if settings.sessions && settings.speaks(Era::Legacy) => &["GET", "POST", "DELETE"],
        _ => &["POST"],
    }
}

/// A 405. Its `Allow` never lists the refused method, even if another era or mode would take it.
fn method_not_allowed(settings: &ServerSettings, head: &RequestHead) -> Refusal {
    let mut methods = allowed_methods(settings, head).to_vec();
    methods.retain(|method| head.method != *method);
    Refusal::method_not_allowed(headers::encode(&methods.join(", ")))
}

fn accepts_our_response(head: &RequestHead) -> bool {
    if head.method == Method::DELETE || !head.headers.contains_key(ACCEPT) {
        return true;
    }
    let accepts = |media_type| headers::lists_accepted(&head.headers, media_type);
    if [headers::EVENT_STREAM, "*/*", "text/*"].into_iter().any(accepts) {
        return true;
    }
    head.method == Method::POST && [headers::JSON, "application/*"].into_iter().any(accepts)
}

fn session_id(head: &RequestHead) -> Option<&str> {
    match transport_of(head) {
        Transport::Sse => Some(head.target.split_once(SSE_SESSION_QUERY)?.1),
        _ => head.headers.get(headers::SESSION_ID).map(|id| id.to_str().unwrap_or_default()),
    }
}

/// The client whose session a request names. A session is valid only on the transport that opened it.
pub(super) fn find_session(server: &Server, head: &RequestHead) -> Option<Arc<Peer>> {
    let peer = server.sessions.find(session_id(head)?)?;
    let opened_on = if peer.sole_stream.is_some() { Transport::Sse } else { Transport::Http };
    (opened_on == transport_of(head)).then_some(peer)
}

/// The client of a legacy input. Over HTTP, the input must name a session, unless the server keeps none.
pub(super) fn require_session(server: &Server, exchange: &Exchange, input: &Input) -> Result<Arc<Peer>, Refusal> {
    let Some(head) = &input.head else { return Ok(exchange.peer.clone()) };
    let settings = &server.settings;
    if exchange.transport == Transport::Http {
        if let Some(version) = head.headers.get(headers::PROTOCOL_VERSION)
            && settings.spoken_revision(Era::Legacy, version.to_str().unwrap_or_default()).is_none()
        {
            let message = format!("unsupported MCP-Protocol-Version; this server speaks {}", settings.revisions);
            return Err(Refusal::new(400, code::INVALID_REQUEST, message));
        }
        if !settings.sessions {
            return Ok(exchange.peer.clone());
        }
    }
    if session_id(head).is_none() {
        return Err(Refusal::new(400, code::INVALID_REQUEST, "no session is named; send `initialize` first"));
    }
    find_session(server, head).ok_or_else(|| Refusal::new(404, code::INVALID_REQUEST, "no such session"))
}

/// Opens a session of Streamable HTTP, and puts its id in the response's headers.
pub(super) fn open_session(server: &Server, exchange: &Exchange) -> Arc<Peer> {
    let peer = Arc::<Peer>::default();
    let id = server.sessions.open(peer.clone());
    exchange.state().headers.insert(headers::SESSION_ID, headers::encode(&id));
    peer
}

pub(super) async fn serve_get_or_delete(
    server: &Arc<Server>,
    exchange: &Arc<Exchange>,
    input: &Input,
    head: &RequestHead,
) -> Result<(), Refusal> {
    check_head(server, exchange, input)?;
    if exchange.transport == Transport::Sse {
        serve_sse_stream(server, exchange).await;
        return Ok(());
    }
    // The modern era has neither GET nor DELETE.
    let revision = input.header(headers::PROTOCOL_VERSION).and_then(Revision::named);
    if revision.is_some_and(Revision::is_modern) && session_id(head).is_none() {
        return Err(method_not_allowed(&server.settings, head));
    }
    if head.method == Method::GET {
        return serve_get(server, exchange, input, head).await;
    }
    require_session(server, exchange, input)?;
    server.sessions.end(session_id(head).unwrap_or_default());
    exchange.send(Packet::status(200)).await;
    Ok(())
}

/// Resumes the stream that `Last-Event-ID` names, or opens a stream on which the client listens.
async fn serve_get(
    server: &Arc<Server>,
    exchange: &Arc<Exchange>,
    input: &Input,
    head: &RequestHead,
) -> Result<(), Refusal> {
    let last_event_id = input.header(headers::LAST_EVENT_ID);
    if last_event_id.is_none() && !server.settings.get_stream {
        return Err(method_not_allowed(&server.settings, head));
    }
    let peer = require_session(server, exchange, input)?;
    let resume_point =
        last_event_id.and_then(|id| peer.state().resumable_streams.iter().find_map(|stream| stream.resume_point(id)));

    // A request's stream can be resumed even where the server offers no GET stream.
    if let Some(point) = &resume_point
        && !point.is_get_stream
    {
        exchange.open_stream().await;
        point.resume_on(&exchange.channel);
        exchange.channel.closed().await;
        return Ok(());
    }
    if !server.settings.get_stream {
        return Err(method_not_allowed(&server.settings, head));
    }
    exchange.state().revision = peer.negotiated_revision();
    exchange.state().listening = true;
    exchange.open_stream().await;
    if let Some(point) = resume_point {
        point.resume_on(&exchange.channel);
    }
    listeners::serve_session_stream(server.clone(), exchange.clone(), peer).await;
    Ok(())
}

/// Opens a session of HTTP+SSE, which lasts until its stream closes.
async fn serve_sse_stream(server: &Server, exchange: &Exchange) {
    let peer = Peer::on_stream(exchange.channel.clone());
    let id = server.sessions.open(peer.clone());
    exchange.open_stream().await;
    let endpoint = Packet {
        kind: PacketKind::Endpoint,
        raw: Some(format!("{SSE_MESSAGES}{SSE_SESSION_QUERY}{id}").into()),
        sse: SseFields { event: Some("endpoint".into()), ..SseFields::default() },
        ..Packet::default()
    };
    exchange.send(endpoint).await;
    tokio::select! {
        () = exchange.channel.closed() => {}
        () = peer.ended() => {}
    }
    server.sessions.end(&id);
}
