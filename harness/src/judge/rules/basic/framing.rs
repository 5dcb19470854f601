//! Checks that each stdio line, HTTP body and SSE event holds one JSON-RPC message, as UTF-8 JSON.

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::type_name;
use mcp_proctor_scenarios::wire::sse::SseFields;
use mcp_proctor_scenarios::wire::{Framing, Kind, Unreadable};
use mcp_proctor_scenarios::{Event, Frame, Message, Role, Wire};
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::judge::rules::support::{PerRole, at_most_warning_if};
use crate::judge::{Context, RequestBody, Rule, Spot};

/// The Language Server Protocol starts each message with this header. MCP does not.
const CONTENT_LENGTH: &[u8] = b"content-length:";

#[derive(Default)]
pub struct FramingRule {
    /// True once a side has split a message over lines, or joined several on one. Its later unreadable lines then count
    /// as that fault, and not as stray output.
    has_wrong_line_breaks: PerRole<bool>,
}

/// What a frame turned out to hold.
enum Content {
    Message,
    /// No message. The text says what the frame is instead. Each transport has its own requirement against that.
    NoMessage(String),
    /// A fault that is the same on every transport, and that has been dealt with.
    AlreadyJudged,
}

impl Rule for FramingRule {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        let Wire::Frame(frame) = &event.wire else { return };
        if !cx.is_judged() || matches!(frame.json(), Err(Unreadable::PastLimit(_))) {
            return;
        }
        let cx = &mut cx.at(Spot::In(frame, 0..frame.bytes().len()));
        match frame.framing() {
            Framing::Line { ended } => self.check_line(cx, frame, *ended),
            Framing::Body => check_body(cx, frame),
            Framing::Sse(fields) => check_sse_event(cx, frame, fields),
        }
    }
}

impl FramingRule {
    fn check_line(&mut self, cx: &mut Context<'_>, frame: &Frame, has_newline: bool) {
        let one_per_line = ids::STDIO_ONE_MESSAGE_PER_LINE;
        let only_messages = match cx.sender() {
            Role::Server => ids::STDIO_ONLY_MESSAGES_ON_STDOUT,
            Role::Client => ids::STDIO_ONLY_MESSAGES_ON_STDIN,
        };
        let line = frame.bytes().trim_ascii();
        let is_length_header =
            line.get(..CONTENT_LENGTH.len()).is_some_and(|start| start.eq_ignore_ascii_case(CONTENT_LENGTH));
        let starts_indented_json = line == b"{";
        if is_length_header || starts_indented_json || is_joined_objects(frame) {
            self.has_wrong_line_breaks[cx.sender()] = true;
        }
        match check_content(cx, frame) {
            Content::Message => {
                cx.pass(only_messages);
                cx.check(one_per_line, has_newline, || "the last message has no newline after it".into());
            }
            Content::NoMessage(_) if is_length_header => {
                cx.fail(one_per_line, || "the line is a Content-Length header, which MCP does not use on stdio".into());
            }
            Content::NoMessage(what) if self.has_wrong_line_breaks[cx.sender()] => {
                cx.fail(one_per_line, || format!("the line is {what}"));
            }
            Content::NoMessage(what) => cx.fail(only_messages, || format!("the line is {what}")),
            Content::AlreadyJudged => {}
        }
    }
}

/// Whether a line is two or more JSON objects with no newline between them.
fn is_joined_objects(frame: &Frame) -> bool {
    let line = frame.bytes().trim_ascii();
    let is_one_value = frame.json().is_ok();
    !is_one_value
        && line.starts_with(b"{")
        && serde_json::Deserializer::from_slice(line).into_iter::<IgnoredAny>().all(|value| value.is_ok())
}

fn check_body(cx: &mut Context<'_>, frame: &Frame) {
    let Some(exchange) = cx.exchange() else { return };
    let answers_requests = exchange.status() == Some(200) && exchange.request_body == RequestBody::Requests;
    let requirement = match cx.sender() {
        Role::Client if exchange.request.method == http::Method::POST => ids::HTTP_MESSAGE_IS_OWN_POST,
        // `http/statuses.rs` reports any other media type.
        Role::Server if answers_requests && exchange.is_json() => ids::HTTP_REPLY_CONTENT_TYPE,
        _ => return,
    };
    match check_content(cx, frame) {
        Content::Message => cx.pass(requirement),
        Content::NoMessage(what) => cx.fail(requirement, || format!("the body is {what}")),
        Content::AlreadyJudged => {}
    }
}

fn check_sse_event(cx: &mut Context<'_>, frame: &Frame, fields: &SseFields) {
    // The HTTP status matters only for a body.
    let status = None;
    if !frame.should_hold_message(status) {
        return;
    }
    if fields.lacks_data_prefix {
        return cx.fail(ids::SSE_STREAM_WELL_FORMED, || "the message is not in a `data` field".into());
    }
    // If the stream ends inside the JSON, the connection broke, and there is no verdict. If it ends after whole JSON,
    // the sender left out the blank line.
    if fields.truncated && frame.json().is_err() {
        return;
    }
    cx.check(ids::SSE_EVENT_TERMINATED, !fields.truncated, || "the stream ended before the event's blank line".into());
    let event_type = fields.event.as_deref().unwrap_or_default();
    cx.at(Spot::Text(event_type))
        .check(ids::SSE_MESSAGE_EVENT_TYPE, fields.is_message(), || format!("the event's type is {event_type:?}"));
    match check_content(cx, frame) {
        Content::Message => {
            cx.pass(ids::SSE_DATA_IS_MESSAGE);
            cx.pass(ids::SSE_STREAM_WELL_FORMED);
        }
        Content::NoMessage(what) => cx.fail(ids::SSE_DATA_IS_MESSAGE, || format!("the data is {what}")),
        Content::AlreadyJudged => {}
    }
}

/// Judges what is the same on every transport, which is the encoding and batches, and says what the frame holds.
fn check_content(cx: &mut Context<'_>, frame: &Frame) -> Content {
    let what = match frame.json() {
        Ok(Value::Array(items)) if items.is_empty() || items.iter().any(is_message) => return check_batch(cx, items),
        Ok(value) if is_message(value) => {
            // ASCII is the same in every encoding.
            if !frame.bytes().is_ascii() || memchr::memmem::find(frame.bytes(), b"\\u").is_some() {
                cx.pass(ids::JSONRPC_UTF_8);
            }
            cx.pass(ids::JSONRPC_NO_BATCHES);
            return Content::Message;
        }
        Ok(value) => format!("a JSON {}, but no JSON-RPC message", type_name(value)),
        // The requirement of UTF-8 came in the same revision as Streamable HTTP.
        Err(Unreadable::NotUtf8) if frame.resembles_message() && cx.revision.has_streamable_http() => {
            let start = frame.bytes().utf8_chunks().next().map_or(0, |chunk| chunk.valid().len());
            let spot = Spot::In(frame, start..start + 1);
            cx.at(spot).fail(ids::JSONRPC_UTF_8, || "the message is not valid UTF-8".into());
            return Content::AlreadyJudged;
        }
        Err(Unreadable::NotUtf8) => "not UTF-8".to_owned(),
        Err(_) if frame.is_blank() => "blank".to_owned(),
        Err(Unreadable::NotJson(why)) if frame.resembles_message() => format!("not JSON: {why}"),
        Err(_) => "not JSON".to_owned(),
    };
    Content::NoMessage(what)
}

/// Whether a value is meant as a JSON-RPC message, even if a faulty one.
fn is_message(value: &Value) -> bool {
    value.get("jsonrpc").is_some() || Message(value).kind() != Kind::Other
}

fn check_batch(cx: &mut Context<'_>, items: &[Value]) -> Content {
    if !cx.revision.has_batches() {
        // An array of errors is how JSON-RPC refuses a batch, so that is no fault after the peer has sent one.
        let may_answer_batch = cx.conversation.side(cx.sender().peer()).sent_batch;
        let refuses_batch = may_answer_batch && items.iter().all(|item| item.get("error").is_some());
        if !refuses_batch {
            cx.fail_at_most(at_most_warning_if(may_answer_batch), ids::JSONRPC_NO_BATCHES, || {
                "the message is inside a JSON array".to_owned()
            });
        }
        return Content::AlreadyJudged;
    }
    let responses = items.iter().filter(|item| Message(item).kind() == Kind::Response).count();
    let is_mixed = responses > 0 && responses < items.len();
    let is_well_formed = !items.is_empty() && items.iter().all(Value::is_object) && !is_mixed;
    cx.check(ids::JSONRPC_BATCH_WELL_FORMED, is_well_formed, || match items.len() {
        0 => "the batch is empty".to_owned(),
        count if is_mixed => format!("{responses} of the batch's {count} messages are responses"),
        _ => "an item of the batch is not an object".to_owned(),
    });
    if is_well_formed { Content::Message } else { Content::AlreadyJudged }
}
