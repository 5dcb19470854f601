//! The conversation as a list of JSON objects, for a scenario's patterns to match.

use std::time::Duration;

use foldhash::HashMap;
use mcp_proctor_reports::Line;
use mcp_proctor_scenarios::wire::{Closing, Framing, Kind, headers};
use mcp_proctor_scenarios::{Event, Message, Role, Wire};
use serde_json::{Value, json};

use crate::judge::{Conversation, evidence};

/// A client that gets this far is going round in circles.
const MAX_MOMENTS: usize = 5_000;
const MAX_BYTES: usize = 64 << 20;

pub struct Moment {
    pub sender: Role,
    pub value: Value,
    pub line: Line,
}

#[derive(Default)]
pub struct Moments {
    pub all: Vec<Moment>,
    bytes: usize,
    /// When the server last sent anything on each connection, or ended a stream that it had not finished.
    last_sent: HashMap<usize, Duration>,
}

impl Moments {
    pub fn is_full(&self) -> bool {
        self.all.len() >= MAX_MOMENTS || self.bytes >= MAX_BYTES
    }

    /// Adds an event that `conversation` has not seen yet. `connection` counts byte streams from 1.
    pub fn add(&mut self, conversation: &Conversation, connection: usize, event: &Event) {
        let Some(line) = evidence::line(event).filter(|_| !self.is_full()) else { return };
        let mut common = json!({"from": event.sender, "connection": connection});
        let exchange = event.exchange.and_then(|number| conversation.exchange(number));
        let request = if let Wire::HttpRequest(head) = &event.wire { Some(head) } else { exchange.map(|e| &e.request) };
        if let Some(head) = request {
            (common["http"], common["path"]) = (head.method.as_str().into(), head.target.as_str().into());
            common["headers"] = headers::as_json(&head.headers);
        }
        let status = if let Wire::HttpResponse(head) = &event.wire { Some(head.status) } else { None };
        set(&mut common, "status", status.or_else(|| exchange?.status()).map(Value::from).as_ref());
        match self.last_sent.get(&connection) {
            _ if event.sender == Role::Server => drop(self.last_sent.insert(connection, event.at)),
            Some(sent) => common["quiet_ms"] = (event.at.saturating_sub(*sent).as_secs_f64() * 1e3).into(),
            None => {}
        }
        let mut push = |kind: &str, fill: &dyn Fn(&mut Value)| {
            let mut value = common.clone();
            value["kind"] = kind.into();
            fill(&mut value);
            self.all.push(Moment { sender: event.sender, value, line: line.clone() });
        };
        let carried = exchange.and_then(|exchange| exchange.body.as_ref()?.messages().next()?.0.get("method"));
        match &event.wire {
            Wire::Frame(frame) => {
                self.bytes += frame.bytes().len();
                let id = if let Framing::Sse(fields) = frame.framing() { fields.id.as_deref() } else { None };
                let label = |value: &mut Value| set(value, "event_id", id.map(Value::from).as_ref());
                if frame.messages().next().is_none() {
                    push("other", &label);
                }
                for message in frame.messages().take(MAX_MOMENTS) {
                    push(kind_name(message), &|value| {
                        label(value);
                        describe(value, message, conversation, event.sender);
                    });
                }
            }
            Wire::Closed(closing) => push("close", &|value| {
                value["broken"] = matches!(closing, Closing::Broken(_)).into();
                set(value, "method", carried);
            }),
            _ => push("head", &|value| set(value, "method", carried)),
        }
    }
}

fn kind_name(message: Message<'_>) -> &'static str {
    match message.kind() {
        Kind::Request => "request",
        Kind::Notification => "notification",
        Kind::Response => "response",
        Kind::Other => "other",
    }
}

/// A response is described with the method and tool of the request that it answers.
fn describe(value: &mut Value, message: Message<'_>, conversation: &Conversation, sender: Role) {
    for member in ["id", "params", "result", "error"] {
        set(value, member, message.0.get(member));
    }
    let answered = message.id().filter(|_| message.kind() == Kind::Response);
    let answered = answered.and_then(|id| conversation.side(sender.peer()).pending.get(&id.into()));
    set(value, "asked", answered.map(|request| request.params()));
    let request = answered.map_or(message, |request| request.message());
    set(value, "method", request.0.get("method"));
    if request.method() == "tools/call" {
        set(value, "tool", request.params().get("name"));
        set(value, "arguments", request.params().get("arguments"));
    }
}

fn set(object: &mut Value, member: &str, value: Option<&Value>) {
    if let Some(value) = value {
        object[member] = value.clone();
    }
}
