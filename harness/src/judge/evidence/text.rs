//! Frames and HTTP heads as lines of bounded length.

use std::fmt::Write;
use std::ops::Range;

use http::HeaderMap;
use mcp_proctor_reports::Line;
use mcp_proctor_scenarios::json::clip;
use mcp_proctor_scenarios::wire::{Framing, headers};
use mcp_proctor_scenarios::{Frame, Role};

use super::{Part, Spot};

/// A frame up to this size is shown whole.
const LINE_BYTES: usize = 600;
/// How much of a longer frame is shown before the marked part. That part and what follows it share the rest.
const BYTES_BEFORE_MARK: usize = 200;
const BYTES_AFTER_MARK: usize = 100;
const HEADER_VALUE_CHARS: usize = 400;
/// How many headers are shown besides a marked one.
const MAX_HEADERS: usize = 16;

/// Headers whose values are shown even if they are not the fault. Others can hold credentials.
const SHOWN_HEADERS: [&str; 7] =
    ["accept", "allow", "content-type", "host", "last-event-id", "origin", "www-authenticate"];

pub(super) fn plain(sender: Role, part: &Part) -> Line {
    match part {
        Part::Frame(frame) => frame_line(sender, frame, None),
        Part::Remark(words) => Line::new(sender, format!("({words})")),
        Part::Request(head) => Line::new(sender, first_words(part) + &other_headers(&head.headers, None)),
        Part::Response(head) => Line::new(sender, first_words(part) + &other_headers(&head.headers, None)),
    }
}

/// The line of `part` with the spot marked, if the spot is a status, a header, or a text that the line shows.
pub(super) fn marked(sender: Role, part: &Part, spot: &Spot<'_>) -> Option<Line> {
    let with_header = |all: &HeaderMap, name: &str| {
        let before = format!("{}{} · ", first_words(part), other_headers(all, Some(name)));
        let shown: Vec<String> = all.get_all(name).iter().map(|value| header_text(name, value.as_bytes())).collect();
        let header = if shown.is_empty() { format!("(no {name} header)") } else { shown.join(" · ") };
        Line::marked(sender, [&before, &clip(&header, LINE_BYTES), ""])
    };
    match (spot, part) {
        (Spot::Header(name), Part::Request(head)) => Some(with_header(&head.headers, name)),
        (Spot::Header(name), Part::Response(head)) => Some(with_header(&head.headers, name)),
        (Spot::Parameter(name), Part::Request(head)) => {
            let before = format!("{} {}?", head.method, head.path());
            Some(Line::marked(sender, [&before, &format!("{name}=…"), &other_headers(&head.headers, None)]))
        }
        (Spot::Status, Part::Response(head)) => {
            Some(Line::marked(sender, ["", &first_words(part), &other_headers(&head.headers, None)]))
        }
        (Spot::Text(text), _) => {
            let line = plain(sender, part);
            let (before, after) = line.text.split_once(text)?;
            Some(Line::marked(sender, [before, text, after]))
        }
        _ => None,
    }
}

/// Shows the start of a frame or, if some of its bytes are marked, the part around them.
pub(super) fn frame_line(sender: Role, frame: &Frame, marked: Option<Range<usize>>) -> Line {
    let bytes = frame.bytes();
    let Some(marked) = marked else { return Line::new(sender, start_of_frame(frame, LINE_BYTES)) };
    let fields = sse_fields(frame);
    let (before, inside, after) = (&bytes[..marked.start], &bytes[marked.clone()], &bytes[marked.end..]);
    if bytes.len() <= LINE_BYTES {
        return Line::marked(sender, [&(fields + &decode(before)), &decode(inside), &decode(after)]);
    }
    let most_inside = LINE_BYTES - BYTES_BEFORE_MARK - BYTES_AFTER_MARK;
    let after = if inside.len() > most_inside { String::new() } else { start_of(after, BYTES_AFTER_MARK) };
    Line::marked(sender, [&(fields + &end_of(before, BYTES_BEFORE_MARK)), &start_of(inside, most_inside), &after])
}

pub(super) fn start_of_frame(frame: &Frame, limit: usize) -> String {
    sse_fields(frame) + &start_of(frame.bytes(), limit)
}

/// What stands before the data of an SSE event.
fn sse_fields(frame: &Frame) -> String {
    let Framing::Sse(fields) = frame.framing() else { return String::new() };
    let mut text = String::new();
    let event = fields.event.as_ref().filter(|_| !fields.is_message());
    for (name, value) in [("event", event), ("id", fields.id.as_ref()), ("retry", fields.retry.as_ref())] {
        if let Some(value) = value {
            text += &format!("{name}: {} · ", clip(value, HEADER_VALUE_CHARS));
        }
    }
    if !fields.lacks_data_prefix {
        text += "data: ";
    }
    text
}

fn is_inside_character(byte: u8) -> bool {
    byte & 0b1100_0000 == 0b1000_0000
}

/// The longest that a character is in UTF-8.
const CHARACTER_BYTES: usize = 4;

fn start_of(bytes: &[u8], limit: usize) -> String {
    if bytes.len() <= limit {
        return decode(bytes);
    }
    let end = (limit - CHARACTER_BYTES..=limit).rfind(|end| !is_inside_character(bytes[*end]));
    decode(&bytes[..end.unwrap_or(limit)]) + "…"
}

fn end_of(bytes: &[u8], limit: usize) -> String {
    if bytes.len() <= limit {
        return decode(bytes);
    }
    let earliest = bytes.len() - limit;
    let start = (earliest..earliest + CHARACTER_BYTES).find(|start| !is_inside_character(bytes[*start]));
    format!("…{}", decode(&bytes[start.unwrap_or(earliest)..]))
}

/// Bytes that are not UTF-8 are written as `\xe9`, since they may be the fault.
fn decode(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        for byte in chunk.invalid() {
            write!(text, "\\x{byte:02x}").expect("writing to memory cannot fail");
        }
    }
    text
}

/// The method and path of a request, or the status of a response.
fn first_words(part: &Part) -> String {
    match part {
        // A query can hold a key or a session id.
        Part::Request(head) if head.target.contains('?') => format!("{} {}?…", head.method, head.path()),
        Part::Request(head) => format!("{} {}", head.method, head.target),
        Part::Response(head) => format!("HTTP {}", head.status),
        Part::Frame(_) | Part::Remark(_) => String::new(),
    }
}

fn other_headers(all: &HeaderMap, marked: Option<&str>) -> String {
    let is_shown = |name: &str| name.starts_with("mcp-") || name == "authorization" || SHOWN_HEADERS.contains(&name);
    let shown = all.iter().filter(|(name, _)| is_shown(name.as_str()) && marked != Some(name.as_str()));
    let mut text = String::new();
    for (name, value) in shown.take(MAX_HEADERS) {
        text += &format!(" · {}", header_text(name.as_str(), value.as_bytes()));
    }
    clip(&text, LINE_BYTES)
}

fn header_text(name: &str, value: &[u8]) -> String {
    let is_credential = name == headers::SESSION_ID || ["authorization", "cookie", "set-cookie"].contains(&name);
    if is_credential { format!("{name}: …") } else { format!("{name}: {}", clip(&decode(value), HEADER_VALUE_CHARS)) }
}
