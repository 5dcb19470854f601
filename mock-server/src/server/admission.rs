//! Deciding in which era and revision a message is served, and whether it may be.

use std::sync::Arc;

use mcp_proctor_scenarios::json::at;
use mcp_proctor_scenarios::wire::{Listing, code, headers, log_level, meta};
use mcp_proctor_scenarios::{Era, Revision, Transport, json};
use serde_json::{Value, json};

use super::{Call, Refusal, http};
use crate::Config;
use crate::connection::exchange::{Exchange, Packet};
use crate::connection::input::Input;
use crate::connection::peer::{Handshake, Peer};

/// Checks all that does not depend on the method. An `initialize` opens its session here.
pub(crate) async fn admit(exchange: &Arc<Exchange>, input: &Input) -> Result<Call, Refusal> {
    http::check(exchange, input)?;
    let message = input.message();
    if at(message.0, "jsonrpc") != "2.0" || !at(message.0, "method").is_string() || input.request_id().is_none() {
        return Err(Refusal::unreadable(code::INVALID_REQUEST, "the input is not a JSON-RPC 2.0 request"));
    }
    if exchange.transport == Transport::Sse {
        exchange.send(Packet::answer(Some(202), None)).await;
    }
    match json::member(message.0, "params") {
        None | Some(Value::Object(_)) => {}
        Some(Value::Array(_)) => return Err(invalid_params("`params` must be an object")),
        Some(_) => return Err(Refusal::new(400, code::INVALID_REQUEST, "`params` must be an object")),
    }
    let call = match era_of(exchange, input) {
        Era::Modern => admit_modern(exchange, input)?,
        Era::Legacy if message.method() == "initialize" => initialize(exchange, input)?,
        Era::Legacy => admit_legacy(exchange, input)?,
    };
    exchange.state().revision = Some(call.revision);
    if exchange.has_session() {
        exchange.peer.state().revision = Some(call.revision);
    }
    Ok(call)
}

/// The client that sent a notification, a response or a batch.
pub(super) fn sender(exchange: &Exchange, input: &Input) -> Result<Arc<Peer>, Refusal> {
    match era_of(exchange, input) {
        Era::Modern => Ok(exchange.peer.clone()),
        Era::Legacy => http::session(exchange, input),
    }
}

/// The revision in which an input would be served, as far as that is known.
pub(crate) fn revision_of(exchange: &Exchange, input: &Input) -> Option<Revision> {
    let (config, message) = (exchange.mock.config(), input.message());
    let known = exchange.peer.state().handshake.as_ref().map(|handshake| handshake.revision);
    if message.method().is_empty() && input.head.is_none() {
        return known.or(exchange.peer.state().revision);
    }
    match era_of(exchange, input) {
        Era::Modern => config.revisions.newest_in(Era::Modern),
        Era::Legacy if message.method() == "initialize" => negotiate(config, &message.params()["protocolVersion"]),
        Era::Legacy => known.or_else(|| sessionless_revision(config, input)),
    }
}

fn era_of(exchange: &Exchange, input: &Input) -> Era {
    let (config, message) = (exchange.mock.config(), input.message());
    if !config.speaks(Era::Modern) || exchange.transport == Transport::Sse {
        return Era::Legacy;
    }
    let is_modern = |name: Option<&str>| name.and_then(Revision::named).is_some_and(Revision::is_modern);
    let version = message.meta(meta::PROTOCOL_VERSION);
    if !config.speaks(Era::Legacy) || is_modern(version.and_then(Value::as_str)) {
        return Era::Modern;
    }
    let state = exchange.peer.state();
    let modern = match message.method() {
        _ if state.handshake.is_some() => false,
        _ if version.is_some() || message.meta(meta::CLIENT_CAPABILITIES).is_some() => true,
        "initialize" => false,
        "server/discover" | "subscriptions/listen" => true,
        _ if input.head.is_some() => is_modern(input.header(headers::PROTOCOL_VERSION)),
        "ping" => state.revision.is_some_and(Revision::is_modern),
        _ => true,
    };
    if modern { Era::Modern } else { Era::Legacy }
}

fn invalid_params(message: impl Into<String>) -> Refusal {
    Refusal::new(400, code::INVALID_PARAMS, message)
}

fn unsupported(config: &Config, requested: &str) -> Refusal {
    let supported = super::features::modern_versions(config);
    let message = format!("unsupported protocol version; this server speaks {}", config.revisions);
    Refusal::new(400, code::UNSUPPORTED_VERSION, message)
        .with_data(json!({"supported": supported, "requested": requested}))
}

fn admit_modern(exchange: &Arc<Exchange>, input: &Input) -> Result<Call, Refusal> {
    let (config, message) = (exchange.mock.config(), input.message());
    let Some(version) = message.meta(meta::PROTOCOL_VERSION).and_then(Value::as_str) else {
        return Err(match message.params()["protocolVersion"].as_str().filter(|_| message.method() == "initialize") {
            Some(offered) => unsupported(config, offered),
            None => invalid_params(format!(
                "`_meta` lacks {}; this server speaks {}",
                meta::PROTOCOL_VERSION,
                config.revisions
            )),
        });
    };
    let revision = Revision::named(version).filter(|named| named.is_modern() && config.revisions.contains(*named));
    if let Some(head) = &input.head {
        let tool = at(message.params(), "name").as_str().filter(|_| message.method() == "tools/call");
        let tool = tool.and_then(|name| exchange.mock.0.surface.find(Listing::Tools, name, revision?));
        // What else a revision mirrors is known only if we speak it.
        let mirrors = headers::mirrors(message, tool.map_or(&[], |tool| tool.header_params()));
        for mirror in mirrors.take(if revision.is_some() { usize::MAX } else { 1 }) {
            mirror.verify(&head.headers).map_err(|_| {
                let message = format!("the header {} is missing, malformed or unlike the body", mirror.header);
                Refusal::new(400, code::HEADER_MISMATCH, message)
            })?;
        }
    }
    let revision = revision.ok_or_else(|| unsupported(config, version))?;
    if !message.meta(meta::CLIENT_CAPABILITIES).is_some_and(Value::is_object) {
        return Err(invalid_params(format!("`_meta` lacks {}", meta::CLIENT_CAPABILITIES)));
    }
    if message.meta(meta::CLIENT_INFO).is_some_and(|info| !is_implementation(info)) {
        return Err(invalid_params(format!("{} needs a name and a version", meta::CLIENT_INFO)));
    }
    if let Some(level) = message.meta(meta::LOG_LEVEL).filter(|level| log_level(level).is_none()) {
        return Err(invalid_params(format!("{} is not a log level", json::brief(Some(level)))));
    }
    Ok(Call::new(exchange, input, exchange.peer.clone(), revision, None))
}

fn is_implementation(info: &Value) -> bool {
    at(info, "name").is_string() && at(info, "version").is_string()
}

fn negotiate(config: &Config, offered: &Value) -> Option<Revision> {
    let offered = offered.as_str().and_then(Revision::named);
    let spoken = offered.filter(|offered| !offered.is_modern() && config.revisions.contains(*offered));
    spoken.or(config.revisions.newest_in(Era::Legacy))
}

fn initialize(exchange: &Arc<Exchange>, input: &Input) -> Result<Call, Refusal> {
    let (config, params) = (exchange.mock.config(), input.message().params());
    if exchange.state().held.is_some() {
        return Err(Refusal::new(400, code::INVALID_REQUEST, "`initialize` cannot be part of a batch"));
    }
    let complete = params["protocolVersion"].is_string() && params["capabilities"].is_object();
    let revision = negotiate(config, &params["protocolVersion"])
        .filter(|_| complete && is_implementation(&params["clientInfo"]))
        .ok_or_else(|| invalid_params("`initialize` needs protocolVersion, capabilities and clientInfo"))?;
    let handshake = Handshake { revision, capabilities: Arc::new(params["capabilities"].clone()) };
    let peer = match exchange.transport {
        Transport::Http if config.sessions => http::open_session(exchange),
        Transport::Http => return Ok(Call::new(exchange, input, exchange.peer.clone(), revision, None)),
        _ => http::session(exchange, input)?,
    };
    peer.state().handshake = Some(handshake.clone());
    Ok(Call::new(exchange, input, peer, revision, Some(handshake.capabilities)))
}

/// With no handshake to go by, the header names the revision, and no header means 2025-03-26.
fn sessionless_revision(config: &Config, input: &Input) -> Option<Revision> {
    negotiate(config, &input.header(headers::PROTOCOL_VERSION).unwrap_or(Revision::V2025_03_26.as_str()).into())
}

fn admit_legacy(exchange: &Arc<Exchange>, input: &Input) -> Result<Call, Refusal> {
    let peer = http::session(exchange, input)?;
    let handshake = peer.state().handshake.clone();
    if let Some(Handshake { revision, capabilities }) = handshake {
        return Ok(Call::new(exchange, input, peer, revision, Some(capabilities)));
    }
    let method = input.message().method();
    match sessionless_revision(exchange.mock.config(), input) {
        Some(revision) if exchange.transport == Transport::Http || method == "ping" => {
            Ok(Call::new(exchange, input, peer, revision, None))
        }
        _ if method == "server/discover" => Err(Refusal::new(400, code::METHOD_NOT_FOUND, "no such method")),
        _ => Err(Refusal::new(400, code::INVALID_REQUEST, "send `initialize` first")),
    }
}
