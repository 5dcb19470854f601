//! Decides in which era and revision a message is served, and makes the checks that every request must pass.

use std::sync::Arc;

use mcp_proctor_scenarios::json::at;
use mcp_proctor_scenarios::wire::{Listing, RequestHead, code, headers, log_level, meta};
use mcp_proctor_scenarios::{Era, Message, Revision, Transport, json};
use serde_json::{Value, json};

use super::{MethodCall, Refusal, Server, ServerSettings, http};
use crate::connection::{Exchange, Handshake, Input, Packet, Peer};

/// Who sent a request, and on what terms it is served.
pub(super) struct Caller {
    pub peer: Arc<Peer>,
    pub revision: Revision,
    /// What the client declared in `initialize`, if the server remembers that.
    pub session_capabilities: Option<Arc<Value>>,
}

impl Caller {
    fn without_handshake(peer: Arc<Peer>, revision: Revision) -> Caller {
        Caller { peer, revision, session_capabilities: None }
    }

    fn with_handshake(peer: Arc<Peer>, handshake: Handshake) -> Caller {
        Caller { peer, revision: handshake.revision, session_capabilities: Some(handshake.capabilities) }
    }
}

/// Makes every check that does not depend on the method. An `initialize` opens its session here.
pub(crate) async fn admit(
    server: &Arc<Server>,
    exchange: &Arc<Exchange>,
    input: &Input,
) -> Result<MethodCall, Refusal> {
    http::check_head(server, exchange, input)?;
    let message = input.message();
    if at(message.0, "jsonrpc") != "2.0" || !at(message.0, "method").is_string() || input.request_id().is_none() {
        return Err(Refusal::unreadable(code::INVALID_REQUEST, "the input is not a JSON-RPC 2.0 request"));
    }
    // Over HTTP+SSE the POST is only acknowledged. The response travels on the stream.
    if exchange.transport == Transport::Sse {
        exchange.send(Packet::status(202)).await;
    }
    match json::member(message.0, "params") {
        None | Some(Value::Object(_)) => {}
        // JSON-RPC allows an array, but MCP does not.
        Some(Value::Array(_)) => return Err(invalid_params("`params` must be an object")),
        Some(_) => return Err(Refusal::new(400, code::INVALID_REQUEST, "`params` must be an object")),
    }
    let caller = match era_of(&server.settings, exchange, input) {
        Era::Modern => admit_modern(server, exchange, input)?,
        Era::Legacy if message.method() == "initialize" => admit_initialize(server, exchange, input)?,
        Era::Legacy => admit_legacy(server, exchange, input)?,
    };
    exchange.state().revision = Some(caller.revision);
    if exchange.has_session() {
        exchange.peer.state().revision = Some(caller.revision);
    }
    Ok(MethodCall::new(server.clone(), exchange.clone(), input.clone(), caller))
}

/// The client that sent a notification, a response or a batch.
pub(super) fn sender(server: &Server, exchange: &Exchange, input: &Input) -> Result<Arc<Peer>, Refusal> {
    match era_of(&server.settings, exchange, input) {
        Era::Modern => Ok(exchange.peer.clone()),
        Era::Legacy => http::require_session(server, exchange, input),
    }
}

/// The revision in which an input would be served, as far as that is known.
pub(crate) fn revision_of(server: &Server, exchange: &Exchange, input: &Input) -> Option<Revision> {
    let settings = &server.settings;
    let message = input.message();
    let negotiated = exchange.peer.negotiated_revision();
    // A line with no method says nothing of its revision, so go by the earlier lines.
    if message.method().is_empty() && input.head.is_none() {
        return negotiated.or(exchange.peer.state().revision);
    }
    match era_of(settings, exchange, input) {
        Era::Modern => settings.revisions.newest_in(Era::Modern),
        Era::Legacy if message.method() == "initialize" => settings.negotiate(offered_version(message)),
        Era::Legacy => negotiated.or_else(|| revision_without_handshake(settings, input)),
    }
}

fn era_of(settings: &ServerSettings, exchange: &Exchange, input: &Input) -> Era {
    if !settings.speaks(Era::Modern) || exchange.transport == Transport::Sse {
        return Era::Legacy;
    }
    if !settings.speaks(Era::Legacy) || looks_modern(&exchange.peer, input) { Era::Modern } else { Era::Legacy }
}

/// Tells the eras apart, for a server that speaks both. The surest signs come first.
fn looks_modern(peer: &Peer, input: &Input) -> bool {
    let names_modern_revision = |name: Option<&str>| name.and_then(Revision::named).is_some_and(Revision::is_modern);
    let message = input.message();
    let version = message.meta(meta::PROTOCOL_VERSION);
    if names_modern_revision(version.and_then(Value::as_str)) {
        return true;
    }
    let state = peer.state();
    if state.handshake.is_some() {
        return false;
    }
    if version.is_some() || message.meta(meta::CLIENT_CAPABILITIES).is_some() {
        return true;
    }
    match message.method() {
        "initialize" => false,
        "server/discover" | "subscriptions/listen" => true,
        _ if input.head.is_some() => names_modern_revision(input.header(headers::PROTOCOL_VERSION)),
        // A legacy client may ping before its handshake.
        "ping" => state.revision.is_some_and(Revision::is_modern),
        _ => true,
    }
}

fn admit_modern(server: &Server, exchange: &Exchange, input: &Input) -> Result<Caller, Refusal> {
    let settings = &server.settings;
    let message = input.message();
    let Some(version) = message.meta(meta::PROTOCOL_VERSION).and_then(Value::as_str) else {
        if let Some(offered) = offered_version(message) {
            return Err(unsupported_version(settings, offered));
        }
        let spoken = settings.revisions;
        return Err(invalid_params(format!("`_meta` lacks {}; this server speaks {spoken}", meta::PROTOCOL_VERSION)));
    };
    let revision = settings.spoken_revision(Era::Modern, version);
    if let Some(head) = &input.head {
        check_mirrored_headers(server, head, message, revision)?;
    }
    let revision = revision.ok_or_else(|| unsupported_version(settings, version))?;
    if !message.meta(meta::CLIENT_CAPABILITIES).is_some_and(Value::is_object) {
        return Err(invalid_params(format!("`_meta` lacks {}", meta::CLIENT_CAPABILITIES)));
    }
    if message.meta(meta::CLIENT_INFO).is_some_and(|info| !has_name_and_version(info)) {
        return Err(invalid_params(format!("{} needs a name and a version", meta::CLIENT_INFO)));
    }
    if let Some(level) = message.meta(meta::LOG_LEVEL)
        && log_level(level).is_none()
    {
        return Err(invalid_params(format!("{} is not a log level", json::brief(Some(level)))));
    }
    Ok(Caller::without_handshake(exchange.peer.clone(), revision))
}

/// Checks the HTTP headers that repeat parts of a modern request. `revision` is `None` if we do not speak it.
fn check_mirrored_headers(
    server: &Server,
    head: &RequestHead,
    message: Message<'_>,
    revision: Option<Revision>,
) -> Result<(), Refusal> {
    let mut tool_params: &[_] = &[];
    if message.method() == "tools/call"
        && let Some(revision) = revision
        && let Some(name) = at(message.params(), "name").as_str()
        && let Some(tool) = server.surface.find(Listing::Tools, name, revision)
    {
        tool_params = tool.header_params();
    }
    // The version header comes first. What else an unknown revision repeats in headers, we cannot know.
    let checked = if revision.is_some() { usize::MAX } else { 1 };
    for mirror in headers::mirrors(message, tool_params).take(checked) {
        if mirror.verify(&head.headers).is_err() {
            let text = format!("the header {} is missing, is malformed, or differs from the body", mirror.header);
            return Err(Refusal::new(400, code::HEADER_MISMATCH, text));
        }
    }
    Ok(())
}

fn admit_initialize(server: &Server, exchange: &Exchange, input: &Input) -> Result<Caller, Refusal> {
    if exchange.is_in_batch() {
        return Err(Refusal::new(400, code::INVALID_REQUEST, "`initialize` cannot be part of a batch"));
    }
    let incomplete = || invalid_params("`initialize` needs protocolVersion, capabilities and clientInfo");
    let params = input.message().params();
    let offered = offered_version(input.message());
    let is_complete =
        offered.is_some() && params["capabilities"].is_object() && has_name_and_version(&params["clientInfo"]);
    if !is_complete {
        return Err(incomplete());
    }
    let revision = server.settings.negotiate(offered).ok_or_else(incomplete)?;
    let peer = match exchange.transport {
        Transport::Http if server.settings.sessions => http::open_session(server, exchange),
        Transport::Http => return Ok(Caller::without_handshake(exchange.peer.clone(), revision)),
        _ => http::require_session(server, exchange, input)?,
    };
    let handshake = Handshake { revision, capabilities: Arc::new(params["capabilities"].clone()) };
    peer.state().handshake = Some(handshake.clone());
    Ok(Caller::with_handshake(peer, handshake))
}

fn admit_legacy(server: &Server, exchange: &Exchange, input: &Input) -> Result<Caller, Refusal> {
    let peer = http::require_session(server, exchange, input)?;
    let handshake = peer.state().handshake.clone();
    if let Some(handshake) = handshake {
        return Ok(Caller::with_handshake(peer, handshake));
    }
    // Over Streamable HTTP, only a server without sessions gets this far, and it remembers no handshake.
    let method = input.message().method();
    let needs_no_handshake = exchange.transport == Transport::Http || method == "ping";
    if needs_no_handshake && let Some(revision) = revision_without_handshake(&server.settings, input) {
        return Ok(Caller::without_handshake(peer, revision));
    }
    if method == "server/discover" {
        return Err(Refusal::new(400, code::METHOD_NOT_FOUND, "no such method"));
    }
    Err(Refusal::new(400, code::INVALID_REQUEST, "send `initialize` first"))
}

/// With no handshake to go by, the header names the revision, and no header means 2025-03-26.
fn revision_without_handshake(settings: &ServerSettings, input: &Input) -> Option<Revision> {
    let named = input.header(headers::PROTOCOL_VERSION).unwrap_or(Revision::V2025_03_26.as_str());
    settings.negotiate(Some(named))
}

/// The version that an `initialize` offers. Any other message offers none.
fn offered_version(message: Message<'_>) -> Option<&str> {
    if message.method() == "initialize" { message.params()["protocolVersion"].as_str() } else { None }
}

fn has_name_and_version(info: &Value) -> bool {
    at(info, "name").is_string() && at(info, "version").is_string()
}

fn invalid_params(message: impl Into<String>) -> Refusal {
    Refusal::new(400, code::INVALID_PARAMS, message)
}

fn unsupported_version(settings: &ServerSettings, requested: &str) -> Refusal {
    let message = format!("unsupported protocol version; this server speaks {}", settings.revisions);
    let data = json!({"supported": settings.modern_versions(), "requested": requested});
    Refusal::new(400, code::UNSUPPORTED_VERSION, message).with_data(data)
}
