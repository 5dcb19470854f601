//! A frame is the bytes that should hold one message: a line over stdio, an HTTP body, or the data of an SSE event.
//!
//! The bytes are kept beside the parsed JSON, so that the rules can judge input that is malformed.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock, OnceLock};

use bytes::Bytes;
use regex::{Captures, Regex};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::Message;
use super::sse::SseFields;
use crate::json;

/// The most JSON values that we parse from one frame. Limiting its bytes is not enough, because a parsed `0,` takes
/// a hundred times the memory.
const MAX_VALUES: usize = 1_000_000;

/// How the transport marked the frame's start and end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Framing {
    /// A line, without its newline. `ended` is false if the stream stopped before one came.
    Line { ended: bool },
    /// A whole HTTP body.
    Body,
    /// The data of an SSE event, which may be empty.
    Sse(SseFields),
}

/// Why a frame has no JSON value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unreadable {
    NotUtf8,
    NotJson(String),
    /// It is valid JSON, but beyond our limits: nested 128 deep, with too many values, or with a huge exponent.
    PastLimit(String),
}

/// The bytes that should hold one message. It is cheap to clone, and parsed at most once.
#[derive(Clone, Debug)]
pub struct Frame(Arc<FrameData>);

#[derive(Debug)]
struct FrameData {
    bytes: Bytes,
    framing: Framing,
    json: OnceLock<Result<Value, Unreadable>>,
}

impl Frame {
    pub fn new(bytes: impl Into<Bytes>, framing: Framing) -> Frame {
        Frame(Arc::new(FrameData { bytes: bytes.into(), framing, json: OnceLock::new() }))
    }

    /// Returns the same bytes with another framing. The parsed JSON is kept, unless the frame has been cloned.
    pub fn reframed(mut self, framing: Framing) -> Frame {
        match Arc::get_mut(&mut self.0) {
            Some(data) => data.framing = framing,
            None => self = Frame::new(self.bytes().clone(), framing),
        }
        self
    }

    /// Whether both are the same frame, and not merely equal bytes.
    #[doc(hidden)]
    pub fn is_same_as(&self, other: &Frame) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn bytes(&self) -> &Bytes {
        &self.0.bytes
    }

    pub fn framing(&self) -> &Framing {
        &self.0.framing
    }

    /// Whether this is the event with which HTTP+SSE names the URI for messages.
    pub fn is_endpoint(&self) -> bool {
        matches!(self.framing(), Framing::Sse(fields) if fields.event.as_deref() == Some("endpoint"))
    }

    pub fn is_blank(&self) -> bool {
        self.0.bytes.trim_ascii().is_empty()
    }

    /// Returns the parsed JSON, which is parsed on the first call.
    pub fn json(&self) -> Result<&Value, &Unreadable> {
        self.0.json.get_or_init(|| parse(&self.0.bytes)).as_ref()
    }

    /// Returns the message in this frame, or each message of its batch.
    pub fn messages(&self) -> impl Iterator<Item = Message<'_>> {
        self.values().iter().filter(|value| value.is_object()).map(Message)
    }

    fn values(&self) -> &[Value] {
        match self.json() {
            Ok(Value::Array(batch)) => batch,
            Ok(single) => std::slice::from_ref(single),
            Err(_) => &[],
        }
    }

    /// Whether the bytes look like at least part of a JSON-RPC message.
    pub fn resembles_message(&self) -> bool {
        let contains = |word: &&str| memchr::memmem::find(&self.0.bytes, word.as_bytes()).is_some();
        ["jsonrpc\"", "jsonrpc'", "\"result\""].iter().any(contains)
    }

    /// Whether the frame is meant to hold a message, given the HTTP status that it came with.
    ///
    /// The body of an HTTP error, and an SSE event of another type, may hold anything. They count only if they do
    /// hold a message.
    pub fn should_hold_message(&self, status: Option<u16>) -> bool {
        let holds_message = || self.messages().any(|message| message.0.get("jsonrpc").is_some());
        match &self.0.framing {
            Framing::Line { .. } => true,
            Framing::Body if status.is_none_or(|status| status == 200) => true,
            Framing::Sse(fields) if fields.is_message() => !self.is_blank(),
            Framing::Body | Framing::Sse(_) => holds_message(),
        }
    }
}

/// A [`Message`] that owns a reference to its frame, so that it can be stored without copying the JSON.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct HeldMessage {
    frame: Frame,
    index: usize,
}

impl HeldMessage {
    pub fn all_in(frame: &Frame) -> impl Iterator<Item = HeldMessage> {
        let objects = frame.values().iter().enumerate().filter(|(_, value)| value.is_object());
        objects.map(|(index, _)| HeldMessage { frame: frame.clone(), index })
    }

    pub fn get(&self) -> Message<'_> {
        Message(&self.frame.values()[self.index])
    }

    pub fn frame(&self) -> &Frame {
        &self.frame
    }
}

fn parse(bytes: &[u8]) -> Result<Value, Unreadable> {
    let text = std::str::from_utf8(bytes).map_err(|_| Unreadable::NotUtf8)?;
    let failure = if has_too_many_values(bytes) {
        format!("more than {MAX_VALUES} values")
    } else {
        match serde_json::from_str(text).or_else(|_| serde_json::from_str(&without_lone_surrogates(text))) {
            Ok(value) => return Ok(value),
            Err(error) => json::cause(&error),
        }
    };
    // Skipping over the JSON checks its grammar, and has none of the limits of parsing it.
    match serde_json::from_str::<IgnoredAny>(text) {
        Ok(_) => Err(Unreadable::PastLimit(failure)),
        Err(error) => Err(Unreadable::NotJson(error.to_string())),
    }
}

/// Replaces each escaped half of a surrogate pair that stands alone. JSON allows one, and JavaScript writes one after
/// cutting text inside an emoji, but a Rust string cannot hold it.
fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        // A whole pair and an escaped backslash are matched too, so that no part of them is taken for a lone half.
        let escape = r"(?i)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?<lone>\\ud[89a-f][0-9a-f]{2})|\\\\";
        Regex::new(escape).expect("the expression is valid")
    });
    ESCAPE.replace_all(json, |escape: &Captures<'_>| escape.name("lone").map_or(&escape[0], |_| r"\ufffd").to_owned())
}

/// Counts values without parsing: each but the outermost follows a comma or an opening bracket outside a string.
fn has_too_many_values(json: &[u8]) -> bool {
    // Counting those inside strings too is much faster, and settles nearly every frame.
    if json.len() <= MAX_VALUES || memchr::memchr3_iter(b',', b'[', b'{', json).nth(MAX_VALUES).is_none() {
        return false;
    }
    let mut values = 0;
    let mut in_string = false;
    let mut is_escaped = false;
    for byte in json {
        match byte {
            b'"' if !is_escaped => in_string = !in_string,
            b',' | b'[' | b'{' if !in_string => values += 1,
            _ => {}
        }
        if values > MAX_VALUES {
            return true;
        }
        is_escaped = *byte == b'\\' && !is_escaped;
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_surrogate_pair_is_read_as_a_replacement_character() {
        let frame = Frame::new(r#""\ude00\ud83d\ude00\\ud83d\uD83D""#, Framing::Body);
        assert_eq!(frame.json().unwrap(), "\u{fffd}\u{1f600}\\ud83d\u{fffd}");
    }

    #[test]
    fn json_that_we_cannot_hold_is_told_from_json_that_is_wrong() {
        let why = |bytes: Vec<u8>| Frame::new(bytes, Framing::Body).json().unwrap_err().clone();
        assert!(matches!(why(format!("{}{}", "[".repeat(200), "]".repeat(200)).into()), Unreadable::PastLimit(_)));
        let zeros = "0,".repeat(MAX_VALUES);
        assert!(matches!(why(format!(r#"["\\",{zeros}0]"#).into()), Unreadable::PastLimit(_)));
        assert!(Frame::new(format!(r#"["\"{zeros}"]"#), Framing::Body).json().is_ok());
        assert!(matches!(why(b"{\"a\":NaN}".into()), Unreadable::NotJson(_)));
        assert_eq!(why(b"\"caf\xe9\"".into()), Unreadable::NotUtf8);
    }
}
