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

pub fn transcribe(transcript: &mut Vec<Line>, event: &Event) {
    let routine = event.exchange.is_some() && matches!(event.wire, Wire::Closed(Closing::Clean));
    match transcript.len().cmp(&TRANSCRIPT_LINES) {
        std::cmp::Ordering::Less if !routine => transcript.extend(line(event)),
        std::cmp::Ordering::Equal => transcript.push(Line { sender: event.sender, text: "(and more)".to_owned() }),
        _ => {}
    }
}

pub fn frame_text(frame: &Frame) -> String {
    let bytes = frame.bytes();
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(LINE_BYTES)]);
    let text = if bytes.len() > LINE_BYTES { format!("{}…", text.trim_end_matches('\u{fffd}')) } else { text.into() };
    let Framing::Sse(fields) = frame.framing() else { return text };
    let named = [("event", fields.event.as_ref().filter(|_| !fields.is_message())), ("id", fields.id.as_ref())];
    let named = named.into_iter().filter_map(|(name, value)| Some(format!("{name}: {} · ", value?)));
    format!("{}data: {text}", named.collect::<String>())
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
    let shown = all.iter().filter_map(|(name, value)| match name.as_str() {
        _ if name == headers::SESSION_ID || name == http::header::AUTHORIZATION => Some(format!(" · {name}: …")),
        name if name.starts_with("mcp-") || SHOWN_HEADERS.contains(&name) => {
            Some(format!(" · {name}: {}", String::from_utf8_lossy(value.as_bytes())))
        }
        _ => None,
    });
    mcp_proctor_scenarios::json::clip(&shown.collect::<String>(), LINE_BYTES)
}
