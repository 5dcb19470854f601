//! The protocol's HTTP headers.
//!
//! In the modern era a client repeats ("mirrors") parts of each request in headers, such as its method in
//! `Mcp-Method`, so that a proxy can route it without reading the body. A value that a header cannot hold is sent in
//! base64 between `=?base64?` and `?=`, which the specification calls the sentinel.

#![doc(hidden)]

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use super::{Message, meta};
use crate::json;

pub const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");
pub const PROTOCOL_VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
pub const METHOD: HeaderName = HeaderName::from_static("mcp-method");
pub const NAME: HeaderName = HeaderName::from_static("mcp-name");
pub const LAST_EVENT_ID: HeaderName = HeaderName::from_static("last-event-id");
pub const PARAM_PREFIX: &str = "mcp-param-";

pub const JSON: &str = "application/json";
pub const EVENT_STREAM: &str = "text/event-stream";
/// What a client of Streamable HTTP accepts.
pub const JSON_OR_STREAM: HeaderValue = HeaderValue::from_static("application/json, text/event-stream");

/// Returns a header's value, if it is there and is visible ASCII.
pub fn text(headers: &HeaderMap, name: impl http::header::AsHeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

/// Returns the headers as an object, for patterns and templates. A repeated header gives its last value.
pub fn as_json(headers: &HeaderMap) -> Value {
    headers.iter().map(|(name, value)| (name.as_str(), String::from_utf8_lossy(value.as_bytes()))).collect()
}

/// Whether `Content-Type` is `media_type`, whatever its parameters and letter case.
pub fn has_content_type(headers: &HeaderMap, media_type: &str) -> bool {
    text(headers, http::header::CONTENT_TYPE).is_some_and(|value| is_media_type(value, media_type))
}

/// Whether `Accept` lists `media_type` by name.
pub fn lists_accepted(headers: &HeaderMap, media_type: &str) -> bool {
    let values = headers.get_all(http::header::ACCEPT).into_iter().filter_map(|value| value.to_str().ok());
    values.flat_map(|value| value.split(',')).any(|value| is_media_type(value, media_type))
}

fn is_media_type(value: &str, media_type: &str) -> bool {
    value.split(';').next().is_some_and(|essence| essence.trim().eq_ignore_ascii_case(media_type))
}

/// Returns the base64 inside the sentinel, if `value` has that form.
fn sentinel_payload(value: &str) -> Option<&str> {
    value.strip_prefix("=?base64?")?.strip_suffix("?=")
}

/// Returns `text` in base64 inside the sentinel.
pub fn wrap(text: &str) -> String {
    format!("=?base64?{}?=", STANDARD.encode(text))
}

/// Returns `text` as a header value. It is wrapped in the sentinel only if it would not arrive unchanged.
pub fn encode(text: &str) -> HeaderValue {
    let is_ascii = text.bytes().all(|byte| matches!(byte, 0x20..=0x7e));
    let is_safe = is_ascii && text.trim() == text && sentinel_payload(text).is_none();
    let value = if is_safe { HeaderValue::from_str(text) } else { HeaderValue::try_from(wrap(text)) };
    value.expect("visible ASCII is a valid header value")
}

/// Returns the text that a header value stands for, or `None` if it has invalid characters or invalid base64.
pub fn decode(value: &HeaderValue) -> Option<String> {
    let value = value.to_str().ok()?.trim();
    match sentinel_payload(value) {
        Some(payload) => String::from_utf8(STANDARD.decode(payload).ok()?).ok(),
        None => Some(value.to_owned()),
    }
}

/// A tool's parameter that is marked with `x-mcp-header`, so that its value is mirrored in a header.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeaderParam {
    pub header: HeaderName,
    /// The names of the properties that lead to the parameter.
    pub path: Vec<String>,
}

/// Returns the marked parameters of an input schema. A mark that cannot be a header's name is ignored.
pub fn header_params(input_schema: &Value) -> Vec<HeaderParam> {
    let mut found = Vec::new();
    let Some(properties) = input_schema["properties"].as_object() else { return found };
    for (name, property) in properties {
        if let Some(mark) = property["x-mcp-header"].as_str()
            && !mark.is_empty()
            && let Ok(header) = HeaderName::try_from(format!("{PARAM_PREFIX}{mark}"))
        {
            found.push(HeaderParam { header, path: vec![name.clone()] });
        }
        for mut nested in header_params(property) {
            nested.path.insert(0, name.clone());
            found.push(nested);
        }
    }
    found
}

/// A header that mirrors a value of a request's body. With no value, the header must be left out.
#[derive(Clone, Debug)]
pub struct Mirror<'a> {
    pub header: HeaderName,
    pub value: Option<&'a Value>,
}

/// How a header fails to mirror the body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MirrorFault {
    Missing,
    Malformed,
    Differs,
    /// The header was sent, but the body has no such value.
    Unexpected,
}

/// Returns the parameter that `Mcp-Name` mirrors for a method.
pub fn name_param(method: &str) -> Option<&'static str> {
    match method {
        "tools/call" | "prompts/get" => Some("name"),
        "resources/read" => Some("uri"),
        "tasks/get" | "tasks/update" | "tasks/cancel" => Some("taskId"),
        _ => None,
    }
}

/// Returns every header that mirrors a modern request. `params` are the marked parameters of the tool that it calls.
pub fn mirrors<'a>(request: Message<'a>, params: &'a [HeaderParam]) -> impl Iterator<Item = Mirror<'a>> {
    let name = name_param(request.method()).and_then(|param| json::member(request.params(), param));
    let standard = [
        (PROTOCOL_VERSION, request.meta(meta::PROTOCOL_VERSION)),
        (METHOD, json::member(request.0, "method")),
        (NAME, name),
    ];
    let custom = params.iter().map(move |param| {
        let value = param.path.iter().try_fold(&request.params()["arguments"], |value, name| value.get(name));
        Mirror { header: param.header.clone(), value: value.filter(|value| !value.is_null()) }
    });
    let present = standard.into_iter().filter(|(_, value)| value.is_some());
    present.map(|(header, value)| Mirror { header, value }).chain(custom)
}

impl Mirror<'_> {
    /// Returns the value to send, or `None` if the header must be left out.
    pub fn header_value(&self) -> Option<HeaderValue> {
        self.value.map(|value| value.as_str().map_or_else(|| encode(&value.to_string()), encode))
    }

    /// Checks that the received `headers` mirror the value.
    pub fn verify(&self, headers: &HeaderMap) -> Result<(), MirrorFault> {
        let (value, sent) = match (self.value, headers.get(&self.header)) {
            (None, None) => return Ok(()),
            (None, Some(_)) => return Err(MirrorFault::Unexpected),
            (Some(_), None) => return Err(MirrorFault::Missing),
            (Some(value), Some(sent)) => (value, sent),
        };
        // Nearly every value is short ASCII text, which can be compared without decoding.
        let is_plain = |text: &str| text.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'=');
        if value.as_str().is_some_and(|text| sent == text && is_plain(text)) {
            return Ok(());
        }
        // These two headers never use the sentinel.
        let sent = if self.header == PROTOCOL_VERSION || self.header == METHOD {
            sent.to_str().ok().map(|sent| sent.trim().to_owned())
        } else {
            decode(sent)
        };
        let sent = sent.ok_or(MirrorFault::Malformed)?;
        let same = match value {
            Value::String(text) => *text == sent,
            other => serde_json::from_str(&sent).is_ok_and(|sent| json::equal(other, &sent)),
        };
        if same { Ok(()) } else { Err(MirrorFault::Differs) }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_unsafe_text_is_wrapped_and_all_of_it_comes_back() {
        for (text, wrapped) in [("eu west", false), ("é", true), (" a", true), ("a\nb", true), ("=?base64?x?=", true)]
        {
            assert_eq!(encode(text) != text, wrapped, "{text:?}");
            assert_eq!(decode(&encode(text)).as_deref(), Some(text));
        }
    }

    #[test]
    fn nested_parameters_are_mirrored_and_integers_compare_as_numbers() {
        let schema = json!({"properties": {"at": {"properties": {"shard": {"x-mcp-header": "Shard"}}}}});
        let params = header_params(&schema);
        let request = json!({"method": "tools/call", "params": {"name": "t", "arguments": {"at": {"shard": 42}}}});
        let mirror = mirrors(Message(&request), &params).last().unwrap();
        let sent = |value| HeaderMap::from_iter([(mirror.header.clone(), HeaderValue::from_static(value))]);
        assert_eq!(mirror.header, "mcp-param-shard");
        assert_eq!(mirror.verify(&sent("42.0")), Ok(()));
        assert_eq!(mirror.verify(&sent("43")), Err(MirrorFault::Differs));
        assert_eq!(mirror.verify(&HeaderMap::new()), Err(MirrorFault::Missing));
    }
}
