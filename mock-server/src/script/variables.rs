//! The variables through which a script's patterns and templates see an input or an output.

use std::sync::Arc;

use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::language::Variables;
use mcp_proctor_scenarios::wire::{headers, meta};
use serde_json::{Map, Value, json};

use crate::connection::{Exchange, Input, Packet};
use crate::server::{self, Server};

/// The variables that describe one input, such as `method`, `params` and `headers`.
pub(super) type InputVariables = Arc<Map<String, Value>>;

pub(super) fn of_input(server: &Server, exchange: &Exchange, input: &Input) -> InputVariables {
    let message = input.message();
    let head = input.head.as_ref();
    let tool = if message.method() == "tools/call" { message.params().get("name") } else { None };
    let all = [
        ("message", input.json().cloned()),
        ("id", message.id().cloned()),
        ("method", message.0.get("method").cloned()),
        ("params", message.0.get("params").cloned()),
        ("tool", tool.cloned()),
        ("arguments", Some(message.params().get("arguments").cloned().unwrap_or_else(|| json!({})))),
        ("text", input.frame.as_ref().map(|frame| String::from_utf8_lossy(frame.bytes()).into())),
        ("http", head.map(|head| head.method.as_str().into())),
        ("path", head.map(|head| head.target.as_str().into())),
        ("headers", head.map(|head| headers::as_json(&head.headers))),
        ("raw_head", input.raw_head.as_deref().map(Value::from)),
        ("revision", server::revision_of(server, exchange, input).map(|revision| revision.as_str().into())),
        ("capabilities", client_capabilities(exchange, input)),
    ];
    let mut present = Map::new();
    for (name, value) in all {
        if let Some(value) = value {
            present.insert(name.to_owned(), value);
        }
    }
    Arc::new(present)
}

/// The capabilities that the input itself declares, or else those of the client's handshake.
fn client_capabilities(exchange: &Exchange, input: &Input) -> Option<Value> {
    let message = input.message();
    if let Some(declared) = message.meta(meta::CLIENT_CAPABILITIES).or(message.params().get("capabilities")) {
        return Some(declared.clone());
    }
    exchange.peer.state().handshake.as_ref().map(|handshake| Value::clone(&handshake.capabilities))
}

/// Sets `sent`, `status` and `sent_headers`, which describe what is about to be sent.
pub(super) fn describe_output(packet: &Packet, variables: &mut Variables) {
    if let Some(message) = &packet.message {
        variables.set("sent", message.clone());
    } else if let Some(raw) = &packet.raw {
        variables.set("sent", String::from_utf8_lossy(raw).into());
    }
    if let Some(status) = packet.status {
        variables.set("status", status.into());
        variables.set("sent_headers", headers::as_json(&packet.headers));
    }
}

/// The client's revision, if it is known.
pub(super) fn revision(variables: &Variables) -> Option<Revision> {
    Revision::named(variables.get("revision")?.as_str()?)
}

/// The input's method, or empty text if it has none.
pub(super) fn method(variables: &Variables) -> &str {
    variables.get("method").and_then(Value::as_str).unwrap_or_default()
}
