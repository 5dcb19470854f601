//! Each line, body and SSE event holds one message, as UTF-8 JSON.

use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::type_name;
use mcp_proctor_scenarios::wire::sse::SseFields;
use mcp_proctor_scenarios::wire::{self, Kind, Unreadable, headers};
use mcp_proctor_scenarios::{Event, Frame, Role, Wire};
use serde_json::Value;

use crate::judge::{Carried, Context, Rule};

#[derive(Default)]
pub struct Framing {
    /// A side has spread a message over several lines, so its other scraps have that same cause.
    spreads_messages: [bool; 2],
}

impl Rule for Framing {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        let Wire::Frame(frame) = &event.wire else { return };
        if !cx.is_judged() || matches!(frame.json(), Err(Unreadable::PastLimit(_))) {
            return;
        }
        match frame.framing() {
            wire::Framing::Line { ended } => self.line(cx, frame, *ended),
            wire::Framing::Body => body(cx, frame),
            wire::Framing::Sse(fields) => sse_event(cx, frame, fields),
        }
    }
}

impl Framing {
    fn line(&mut self, cx: &mut Context<'_>, frame: &Frame, ended: bool) {
        let only_messages = match cx.sender() {
            Role::Server => ids::STDIO_ONLY_MESSAGES_ON_STDOUT,
            Role::Client => ids::STDIO_ONLY_MESSAGES_ON_STDIN,
        };
        let text = frame.bytes().trim_ascii();
        let has_length = text.get(..15).is_some_and(|start| start.eq_ignore_ascii_case(b"content-length:"));
        let spreads = &mut self.spreads_messages[cx.sender() as usize];
        *spreads |=
            has_length || (frame.json().is_err() && text.starts_with(b"{") && (text.len() == 1 || is_run(text)));
        match problem(cx, frame) {
            None => {
                cx.pass(only_messages);
                cx.check(ids::STDIO_ONE_MESSAGE_PER_LINE, ended, || "the last message has no newline after it".into());
            }
            Some(Problem::Reported) => {}
            Some(Problem::NoMessage(_)) if has_length => {
                cx.fail(ids::STDIO_ONE_MESSAGE_PER_LINE, || "stdio has no Content-Length framing".into());
            }
            Some(Problem::NoMessage(why)) => {
                cx.fail(if *spreads { ids::STDIO_ONE_MESSAGE_PER_LINE } else { only_messages }, || why);
            }
        }
    }
}

/// Whether a line is several JSON values with no newline between them.
fn is_run(text: &[u8]) -> bool {
    serde_json::Deserializer::from_slice(text).into_iter::<serde::de::IgnoredAny>().all(|value| value.is_ok())
}

fn body(cx: &mut Context<'_>, frame: &Frame) {
    let Some(exchange) = cx.exchange() else { return };
    let requirement = match cx.sender() {
        Role::Client if exchange.request.method == http::Method::POST => ids::HTTP_MESSAGE_IS_OWN_POST,
        Role::Server if exchange.status() == Some(200) && exchange.carried == Carried::Requests => {
            let json =
                exchange.response.as_ref().is_some_and(|head| headers::has_content_type(&head.headers, headers::JSON));
            // Any other media type is the HTTP rules' finding.
            if !json {
                return;
            }
            ids::HTTP_REPLY_CONTENT_TYPE
        }
        _ => return,
    };
    match problem(cx, frame) {
        None => cx.pass(requirement),
        Some(Problem::NoMessage(why)) => cx.fail(requirement, || format!("the body is {why}")),
        Some(Problem::Reported) => {}
    }
}

fn sse_event(cx: &mut Context<'_>, frame: &Frame, fields: &SseFields) {
    if !frame.is_for_messages(None) {
        return;
    }
    if fields.bare {
        return cx.fail(ids::SSE_STREAM_WELL_FORMED, || "the message is not in a `data` field".into());
    }
    // A stream may be cut anywhere, but one that ends just after a whole message has left out the blank line.
    if fields.truncated && frame.json().is_err() {
        return;
    }
    cx.check(ids::SSE_EVENT_TERMINATED, !fields.truncated, || "the stream ended before the event's blank line".into());
    cx.check(ids::SSE_MESSAGE_EVENT_TYPE, fields.is_message(), || {
        format!("the event's type is {:?}", fields.event.as_deref().unwrap_or_default())
    });
    match problem(cx, frame) {
        None => [ids::SSE_DATA_IS_MESSAGE, ids::SSE_STREAM_WELL_FORMED].into_iter().for_each(|id| cx.pass(id)),
        Some(Problem::NoMessage(why)) => cx.fail(ids::SSE_DATA_IS_MESSAGE, || format!("the data is {why}")),
        Some(Problem::Reported) => {}
    }
}

enum Problem {
    /// The frame holds no message, which each transport forbids in its own words.
    NoMessage(String),
    Reported,
}

/// Judges what is the same on every transport: the encoding, and batches.
fn problem(cx: &mut Context<'_>, frame: &Frame) -> Option<Problem> {
    let is_message = |value: &Value| value.get("jsonrpc").is_some() || frame_kind(value) != Kind::Other;
    let why = match frame.json() {
        Ok(Value::Array(items)) if items.is_empty() || items.iter().any(is_message) => return batch(cx, items),
        Ok(value) if is_message(value) => {
            [ids::JSONRPC_UTF_8, ids::JSONRPC_NO_BATCHES].into_iter().for_each(|id| cx.pass(id));
            return None;
        }
        Ok(value) => format!("a JSON {}, but no JSON-RPC message", type_name(value)),
        Err(Unreadable::NotUtf8) if frame.resembles_message() && cx.revision.has_streamable_http() => {
            cx.fail(ids::JSONRPC_UTF_8, || "the message is not valid UTF-8".into());
            return Some(Problem::Reported);
        }
        Err(Unreadable::NotUtf8) => "not UTF-8".to_owned(),
        Err(_) if frame.is_blank() => "blank".to_owned(),
        Err(Unreadable::NotJson(why)) if frame.resembles_message() => format!("not JSON: {why}"),
        Err(_) => "not JSON".to_owned(),
    };
    Some(Problem::NoMessage(why))
}

fn frame_kind(value: &Value) -> Kind {
    mcp_proctor_scenarios::Message(value).kind()
}

fn batch(cx: &mut Context<'_>, items: &[Value]) -> Option<Problem> {
    if !cx.revision.has_batches() {
        // An array of errors is how JSON-RPC refuses a batch, so the server may be answering ours.
        let refusals = items.iter().all(|item| item.get("error").is_some());
        let answers_batch = cx.conversation.side(cx.sender().peer()).sent_batch;
        if !(answers_batch && refusals) {
            let ceiling = if answers_batch { Severity::Warning } else { Severity::Error };
            cx.fail_at_most(ceiling, ids::JSONRPC_NO_BATCHES, || format!("an array of {} was sent", items.len()));
        }
        return Some(Problem::Reported);
    }
    let responses = items.iter().filter(|item| frame_kind(item) == Kind::Response).count();
    let uniform = items.iter().all(Value::is_object) && (responses == 0 || responses == items.len());
    let holds = cx.check(ids::JSONRPC_BATCH_WELL_FORMED, uniform && !items.is_empty(), || {
        format!("a batch of {} has {responses} responses", items.len())
    });
    (!holds).then_some(Problem::Reported)
}
