//! Between the wire and the JSON values that patterns and templates work on.

use std::sync::Arc;

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue};
use mcp_proctor_scenarios::json;
use mcp_proctor_scenarios::language::script::Replacement;
use mcp_proctor_scenarios::language::{Diagnostic, Template, Variables};
use mcp_proctor_scenarios::wire::sse::SseFields;
use mcp_proctor_scenarios::wire::{headers, meta};
use serde_json::{Map, Value, json};

use crate::connection::exchange::{Exchange, Packet};
use crate::connection::input::Input;
use crate::server;
use crate::server::object;

/// The variables that describe an input.
pub(super) fn facts(exchange: &Exchange, input: &Input) -> Map<String, Value> {
    let (message, head) = (input.message(), input.head.as_ref());
    let calls_tool = message.method() == "tools/call";
    let declared = || exchange.peer.state().handshake.as_ref().map(|handshake| (*handshake.capabilities).clone());
    let offered = message.meta(meta::CLIENT_CAPABILITIES).or(message.params().get("capabilities"));
    let facts = [
        ("message", input.json().cloned()),
        ("id", message.id().cloned()),
        ("method", message.0.get("method").cloned()),
        ("params", message.0.get("params").cloned()),
        ("tool", message.params().get("name").filter(|_| calls_tool).cloned()),
        ("arguments", Some(message.params().get("arguments").cloned().unwrap_or_else(|| json!({})))),
        ("text", input.frame.as_ref().map(|frame| String::from_utf8_lossy(frame.bytes()).into())),
        ("http", head.map(|head| head.method.as_str().into())),
        ("path", head.map(|head| head.target.as_str().into())),
        ("headers", head.map(|head| headers::as_json(&head.headers))),
        ("raw_head", input.raw_head.as_deref().map(Value::from)),
        ("revision", server::revision_of(exchange, input).map(|revision| revision.as_str().into())),
        ("capabilities", offered.cloned().or_else(declared)),
    ];
    facts.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}

/// The facts, with what the script has kept.
pub(super) fn variables(exchange: &Exchange, facts: &Arc<Map<String, Value>>) -> Variables {
    let mut variables = Variables::over(facts.clone());
    for memory in [&exchange.mock.0.stage.memory, &exchange.peer.memory] {
        memory.lock().variables.iter().for_each(|(name, value)| variables.set(name, value.clone()));
    }
    variables
}

/// Adds the variables that describe what is about to be sent.
pub(super) fn describe(packet: &Packet, variables: &mut Variables) {
    let raw = || packet.raw.as_ref().map(|raw| String::from_utf8_lossy(raw).into());
    if let Some(sent) = packet.message.clone().or_else(raw) {
        variables.set("sent", sent);
    }
    if let Some(status) = packet.status {
        variables.set("status", status.into());
        variables.set("sent_headers", headers::as_json(&packet.headers));
    }
}

pub(super) fn edit_headers(headers: &mut HeaderMap, edit: &Template, variables: &Variables) -> Result<(), Diagnostic> {
    let mut edited = headers::as_json(headers);
    edit.overlay(&mut edited, variables)?;
    headers.clear();
    for (name, values) in edited.as_object().into_iter().flatten() {
        let invalid = || edit.place.error(format!("HTTP cannot carry the header `{name}` as it is given"));
        for value in values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice) {
            let value = HeaderValue::from_bytes(json::text(value).as_bytes()).map_err(|_| invalid())?;
            headers.append(HeaderName::try_from(name).map_err(|_| invalid())?, value);
        }
    }
    Ok(())
}

pub(super) fn edit_sse(fields: &mut SseFields, edit: &Template, variables: &Variables) -> Result<(), Diagnostic> {
    let mut edited = json!(fields);
    edit.overlay(&mut edited, variables)?;
    let text = |name| edited.get(name).map(json::text);
    *fields = SseFields {
        event: text("event"),
        id: text("id"),
        retry: text("retry"),
        truncated: edited["truncated"] == true,
        bare: false,
    };
    Ok(())
}

/// Text is taken as it is, a list of numbers as those bytes, and anything else as JSON.
pub(super) fn bytes(value: &Value) -> Bytes {
    json::listed_bytes(value).unwrap_or_else(|| json::text(value).into_bytes()).into()
}

/// A replacement whose text has been filled in.
#[derive(Clone)]
pub(crate) struct Rewrite(Replacement, Bytes);

impl Rewrite {
    pub(super) fn new(replacement: &Replacement, variables: &Variables) -> Result<Rewrite, Diagnostic> {
        Ok(Rewrite(replacement.clone(), bytes(&replacement.with.render(variables)?)))
    }

    pub fn apply(&self, bytes: &[u8]) -> Bytes {
        self.0.regex.replace_all(bytes, &self.1[..]).into_owned().into()
    }
}

/// A reply that is only text stands for the method's usual result with that text in it.
pub(crate) fn expand_reply(reply: Value, variables: &Variables) -> Value {
    let method = variables.get("method").and_then(Value::as_str).filter(|_| reply.is_string());
    let block = |text| object([("type", "text".into()), ("text", text)]);
    match method {
        Some("tools/call") => object([("content", vec![block(reply)].into())]),
        Some("prompts/get") => json!({"messages": [{"role": "user", "content": block(reply)}]}),
        Some("resources/read") => {
            json!({"contents": [{"uri": variables.get("params").map(|params| &params["uri"]), "text": reply}]})
        }
        _ => reply,
    }
}
