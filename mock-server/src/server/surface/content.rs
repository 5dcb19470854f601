//! Content blocks, and the results that hold them.

use serde_json::{Value, json};

use crate::server::{MethodCall, object};

/// One grey pixel.
pub(super) const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg==";
/// Two samples of silence.
const WAV: &str = "UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQIAAACAgA==";

pub(super) fn text(text: impl Into<String>) -> Value {
    object([("type", "text".into()), ("text", text.into().into())])
}

pub(super) fn image() -> Value {
    json!({"type": "image", "data": PNG, "mimeType": "image/png"})
}

pub(super) fn audio() -> Value {
    json!({"type": "audio", "data": WAV, "mimeType": "audio/wav"})
}

pub(super) fn embedded(uri: &str, text: &str) -> Value {
    json!({"type": "resource", "resource": {"uri": uri, "mimeType": "text/plain", "text": text}})
}

/// A tool's result.
pub(super) fn blocks(blocks: impl IntoIterator<Item = Value>) -> Value {
    object([("content", blocks.into_iter().collect())])
}

/// A tool's result that is only text.
pub(super) fn text_result(words: impl Into<String>) -> Value {
    blocks([text(words)])
}

/// A prompt, with one message from the user for each block.
pub(super) fn messages(blocks: impl IntoIterator<Item = Value>) -> Value {
    object([("messages", blocks.into_iter().map(|block| json!({"role": "user", "content": block})).collect())])
}

/// The contents of the resource that `call` reads. `member` is `text` or `blob`.
pub(super) fn contents(call: &MethodCall, mime_type: &str, member: &str, value: &str) -> Value {
    json!({"contents": [{"uri": call.params()["uri"], "mimeType": mime_type, member: value}]})
}

/// The user's answer to an elicitation, as text.
pub(super) fn describe_answer(answer: &Value) -> String {
    let action = answer["action"].as_str().unwrap_or_default();
    format!("action={action}, content={}", answer.get("content").unwrap_or(&json!({})))
}
