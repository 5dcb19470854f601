//! Events as lines of text of bounded length, for findings and for drawn conversations.

use http::HeaderMap;
use mcp_proctor_reports::Line;
use mcp_proctor_scenarios::wire::{Closing, Disconnect, Framing, RequestHead, ResponseHead, headers};
use mcp_proctor_scenarios::{Event, Frame, Role, Wire};

use super::HttpExchange;

const LINE_BYTES: usize = 600;
const TRANSCRIPT_LINES: usize = 200;

/// Headers whose values are shown. Others can hold credentials.
const SHOWN_HEADERS: [&str; 7] =
    ["accept", "allow", "content-type", "host", "last-event-id", "origin", "www-authenticate"];

/// The line that shows an event. Events that only record a wait have none.
pub fn line(event: &Event) -> Option<Line> {
    let text = match &event.wire {
        Wire::Frame(frame) => frame_text(frame),
        Wire::HttpRequest(head) => request_text(head),
        Wire::HttpResponse(head) => response_text(head),
        Wire::Closed(Closing::Clean) => "(closed)".to_owned(),
        Wire::Closed(Closing::Broken(Disconnect { message: why, .. })) | Wire::Limit(why) => {
            format!("({})", why.lines().next()?)
        }
        Wire::GaveUp { .. } | Wire::Lingered { .. } => return None,
    };
    Some(Line { sender: event.sender, text })
}

/// An exchange up to the head of its response.
pub fn exchange(exchange: &HttpExchange) -> impl Iterator<Item = Line> {
    let sent = std::iter::once(request_text(&exchange.request)).chain(exchange.body.as_ref().map(frame_text));
    let answered = exchange.response.as_deref().map(|head| Line { sender: Role::Server, text: response_text(head) });
    sent.map(|text| Line { sender: Role::Client, text }).chain(answered)
}

/// Adds an event to a drawn conversation, up to a limit.
pub fn transcribe(transcript: &mut Vec<Line>, event: &Event) {
    let is_ordinary_end_of_exchange = event.exchange.is_some() && matches!(event.wire, Wire::Closed(Closing::Clean));
    if transcript.len() == TRANSCRIPT_LINES {
        transcript.push(Line { sender: event.sender, text: "(and more)".to_owned() });
    } else if transcript.len() < TRANSCRIPT_LINES && !is_ordinary_end_of_exchange {
        transcript.extend(line(event));
    }
}

pub fn frame_text(frame: &Frame) -> String {
    let bytes = frame.bytes();
    let mut text = String::from_utf8_lossy(&bytes[..bytes.len().min(LINE_BYTES)]).into_owned();
    if bytes.len() > LINE_BYTES {
        // The cut may have fallen inside a character.
        text = format!("{}…", text.trim_end_matches('\u{fffd}'));
    }
    let Framing::Sse(fields) = frame.framing() else { return text };
    let mut other_fields = String::new();
    if let Some(event) = &fields.event
        && !fields.is_message()
    {
        other_fields += &format!("event: {event} · ");
    }
    if let Some(id) = &fields.id {
        other_fields += &format!("id: {id} · ");
    }
    format!("{other_fields}data: {text}")
}

pub fn request_text(head: &RequestHead) -> String {
    // A query can hold a key or a session id.
    let path = head.target.split_once('?').map_or(head.target.clone(), |(path, _)| format!("{path}?…"));
    format!("{} {path}{}", head.method, headers_text(&head.headers))
}

pub fn response_text(head: &ResponseHead) -> String {
    format!("HTTP {}{}", head.status, headers_text(&head.headers))
}

fn headers_text(all: &HeaderMap) -> String {
    let mut text = String::new();
    for (name, value) in all {
        if name == headers::SESSION_ID || name == http::header::AUTHORIZATION {
            text += &format!(" · {name}: …");
        } else if name.as_str().starts_with("mcp-") || SHOWN_HEADERS.contains(&name.as_str()) {
            text += &format!(" · {name}: {}", String::from_utf8_lossy(value.as_bytes()));
        }
    }
    mcp_proctor_scenarios::json::clip(&text, LINE_BYTES)
}
