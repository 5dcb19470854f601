//! Turns the events of a play into JSON objects, which the patterns in a scenario's `expect` match.
//! `docs/clients.md` lists their members.

use std::time::Duration;

use foldhash::HashMap;
use mcp_proctor_reports::Line;
use mcp_proctor_scenarios::wire::{Closing, Frame, Framing, Kind, headers};
use mcp_proctor_scenarios::{Event, Message, Role, Wire};
use serde_json::{Value, json};

use crate::judge::{Conversation, evidence};

/// A client that gets past either limit is taken to be in an endless loop.
const MAX_VIEWS: usize = 5_000;
const MAX_BYTES: usize = 64 << 20;

/// One message, HTTP head or closing.
pub struct EventView {
    pub event: Event,
    /// Which of the event's messages this is, as a batch has several.
    pub position: usize,
    /// What patterns match.
    pub value: Value,
    /// What reports show.
    pub line: Line,
}

impl EventView {
    /// Whether this is the clean end of an HTTP exchange, which is not worth showing.
    pub fn is_routine(&self) -> bool {
        self.value["kind"] == "close" && self.value["broken"] == false && self.value.get("http").is_some()
    }

    pub fn is_part_of_leaving(&self) -> bool {
        self.value["http"] == "DELETE" || self.value["kind"] == "close"
    }
}

#[derive(Default)]
pub struct EventViews {
    pub all: Vec<EventView>,
    bytes: usize,
    /// When the server last sent or closed anything in each conversation.
    last_server_event_at: HashMap<usize, Duration>,
}

impl EventViews {
    pub fn is_full(&self) -> bool {
        self.all.len() >= MAX_VIEWS || self.bytes >= MAX_BYTES
    }

    /// Adds the views of an event that `conversation` has not seen yet. `connection` is that conversation's number.
    pub fn add(&mut self, conversation: &Conversation, connection: usize, event: &Event) {
        if self.is_full() {
            return;
        }
        let Some(line) = evidence::line(event) else { return };
        let mut common = json!({ "from": event.sender, "connection": connection });
        add_http_members(&mut common, event, conversation);
        if event.sender == Role::Server {
            self.last_server_event_at.insert(connection, event.at);
        } else if let Some(last) = self.last_server_event_at.get(&connection) {
            common["quiet_ms"] = (event.at.saturating_sub(*last).as_secs_f64() * 1e3).into();
        }

        let values = match &event.wire {
            Wire::Frame(frame) => {
                self.bytes += frame.bytes().len();
                frame_values(common, frame, event.sender, conversation)
            }
            _ => vec![head_or_close_value(common, event, conversation)],
        };
        for (position, value) in values.into_iter().enumerate() {
            self.all.push(EventView { event: event.clone(), position, value, line: line.clone() });
        }
    }
}

/// Describes the HTTP exchange that an event belongs to, if any.
fn add_http_members(value: &mut Value, event: &Event, conversation: &Conversation) {
    let exchange = event.exchange.and_then(|number| conversation.exchange(number));
    let request = match &event.wire {
        Wire::HttpRequest(head) => Some(head),
        _ => exchange.map(|exchange| &exchange.request),
    };
    if let Some(head) = request {
        value["http"] = head.method.as_str().into();
        value["path"] = head.target.as_str().into();
        value["headers"] = headers::as_json(&head.headers);
    }
    if let Wire::HttpResponse(head) = &event.wire {
        value["response_headers"] = headers::as_json(&head.headers);
    }
    let status = match &event.wire {
        Wire::HttpResponse(head) => Some(head.status),
        _ => exchange.and_then(|exchange| exchange.status()),
    };
    if let Some(status) = status {
        value["status"] = status.into();
    }
}

fn head_or_close_value(mut value: Value, event: &Event, conversation: &Conversation) -> Value {
    if let Wire::Closed(closing) = &event.wire {
        value["kind"] = "close".into();
        value["broken"] = matches!(closing, Closing::Broken(_)).into();
    } else {
        value["kind"] = "head".into();
    }
    let posted = event.exchange.and_then(|number| conversation.exchange(number)?.body.as_ref()?.messages().next());
    set_if_present(&mut value, "method", posted.and_then(|message| message.0.get("method")));
    value
}

/// One value for each message in a frame, or one of the kind `other` if it has none.
fn frame_values(mut common: Value, frame: &Frame, sender: Role, conversation: &Conversation) -> Vec<Value> {
    common["kind"] = "other".into();
    if let Framing::Sse(fields) = frame.framing()
        && let Some(id) = &fields.id
    {
        common["event_id"] = id.as_str().into();
    }
    if frame.messages().next().is_none() {
        return vec![common];
    }
    frame
        .messages()
        .take(MAX_VIEWS)
        .map(|message| message_value(common.clone(), message, sender, conversation))
        .collect()
}

fn message_value(mut value: Value, message: Message<'_>, sender: Role, conversation: &Conversation) -> Value {
    value["kind"] = kind_name(message.kind()).into();
    for member in ["id", "params", "result", "error"] {
        set_if_present(&mut value, member, message.0.get(member));
    }
    // A response gets the method, tool and arguments of the request that it answers.
    let mut request = message;
    if message.kind() == Kind::Response
        && let Some(id) = message.id()
        && let Some(answered) = conversation.side(sender.peer()).pending.get(&id.into())
    {
        value["asked"] = answered.params().clone();
        request = answered.message();
    }
    set_if_present(&mut value, "method", request.0.get("method"));
    if request.method() == "tools/call" {
        set_if_present(&mut value, "tool", request.params().get("name"));
        set_if_present(&mut value, "arguments", request.params().get("arguments"));
    }
    value
}

fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Request => "request",
        Kind::Notification => "notification",
        Kind::Response => "response",
        Kind::Other => "other",
    }
}

fn set_if_present(object: &mut Value, member: &str, value: Option<&Value>) {
    if let Some(value) = value {
        object[member] = value.clone();
    }
}
