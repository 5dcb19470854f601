//! Properties that each parser must have, whatever bytes it is given. `cargo test` and the fuzz targets in
//! `harness/fuzz` both call these functions.
//!
//! Each panics if a property is broken. It returns whether the input was valid enough for all of them to be tested.

use assert_json_diff::{CompareMode, Config, NumericMode, assert_json_matches_no_panic};
use bytes::Bytes;
use futures_util::{FutureExt, TryStreamExt};
use http::{HeaderMap, HeaderValue};
use mcp_proctor::reports::{Format, Report, render};
use mcp_proctor::scenarios::language::script::Script;
use mcp_proctor::scenarios::language::{Diagnostic, Node, Pattern, Place, Scenario, Source, Variables};
use mcp_proctor::scenarios::wire::lines::LineDecoder;
use mcp_proctor::scenarios::wire::sse::{SseDecoder, SseFields};
use mcp_proctor::scenarios::wire::{Framing, headers};
use mcp_proctor::scenarios::{Frame, Message};
use serde_json::Value;
use sse_stream::{Sse, SseStream};

/// The sizes of the pieces into which a stream is cut.
const PIECES: [usize; 3] = [1, 2, 7];

/// The events are the same however the stream is cut, decode to themselves after encoding, and are the ones that the
/// `sse-stream` crate reads.
pub fn sse(stream: &[u8]) -> bool {
    let events = sse_events(stream, usize::MAX);
    for size in PIECES {
        assert_eq!(sse_events(stream, size), events, "in pieces of {size}");
    }
    for event @ (fields, data) in events.iter().filter(|(fields, _)| !fields.lacks_data_prefix) {
        assert_eq!(sse_events(&fields.encode(data), usize::MAX), std::slice::from_ref(event));
    }
    let oracle = SseStream::new(http_body_util::Full::new(stream)).try_collect::<Vec<Sse>>().now_or_never();
    // sse-stream refuses much that the standard says to ignore.
    let Some(Ok(expected)) = oracle else { return false };
    let expected =
        expected.into_iter().map(|event| (event.event, event.id, event.retry, event.data.unwrap_or_default().into()));
    let found = events.into_iter().filter(|(fields, _)| !fields.truncated).map(|(fields, data)| {
        (fields.event, fields.id, fields.retry.and_then(|retry| retry.trim_ascii().parse().ok()), data)
    });
    let found: Vec<_> = found.collect();
    assert_eq!(found, expected.collect::<Vec<_>>());
    !found.is_empty()
}

/// Decodes a stream that arrives in pieces of `size` bytes.
fn sse_events(stream: &[u8], size: usize) -> Vec<(SseFields, Bytes)> {
    let mut decoder = SseDecoder::default();
    let mut frames = Vec::new();
    for piece in stream.chunks(size) {
        decoder.push(piece);
        frames.extend(std::iter::from_fn(|| decoder.next_frame().unwrap()));
    }
    let event = |frame: Frame| match frame.framing() {
        Framing::Sse(fields) => (fields.clone(), frame.bytes().clone()),
        other => panic!("an event is framed as {other:?}"),
    };
    frames.into_iter().chain(decoder.finish()).map(event).collect()
}

/// However a stream is cut, its frames are its lines, and each is read as JSON exactly if it is JSON.
pub fn lines(stream: &[u8]) -> bool {
    let line = |line: &'_ [u8]| match line.strip_suffix(b"\n") {
        Some(line) => (Bytes::copy_from_slice(line), Framing::Line { ended: true }),
        None => (Bytes::copy_from_slice(line), Framing::Line { ended: false }),
    };
    let expected: Vec<_> = stream.split_inclusive(|byte| *byte == b'\n').map(line).collect();
    let mut frames = Vec::new();
    for size in PIECES.into_iter().chain([usize::MAX]) {
        let mut decoder = LineDecoder::default();
        frames.clear();
        for piece in stream.chunks(size) {
            decoder.buffer().extend_from_slice(piece);
            frames.extend(std::iter::from_fn(|| decoder.next_frame().unwrap()));
        }
        frames.extend(decoder.finish());
        let found: Vec<_> = frames.iter().map(|frame| (frame.bytes().clone(), frame.framing().clone())).collect();
        assert_eq!(found, expected, "in pieces of {size}");
    }
    for frame in &frames {
        match serde_json::from_slice::<Value>(frame.bytes()) {
            Ok(value) => assert_eq!(frame.json().ok(), Some(&value)),
            // Beyond what serde_json reads, we read only lone surrogates.
            Err(_) => assert!(frame.json().ok().is_none_or(|value| value.to_string().contains('\u{fffd}'))),
        }
    }
    frames.iter().any(|frame| frame.json().is_ok())
}

/// Any text decodes to itself after it is encoded as a header. If the input is `[schema, arguments]`, the headers
/// that we build for that tool call also pass our own check of them.
pub fn header_values(input: &[u8]) -> bool {
    let received = HeaderValue::from_bytes(input).ok().and_then(|value| headers::decode(&value));
    for text in received.into_iter().chain([String::from_utf8_lossy(input).into_owned()]) {
        let value = headers::encode(&text);
        assert!(value.to_str().is_ok_and(|sent| sent.trim() == sent), "{value:?}");
        assert_eq!(headers::decode(&value), Some(text));
    }
    let Ok((schema, arguments)) = serde_json::from_slice::<(Value, Value)>(input) else { return false };
    let request = serde_json::json!({"method": "tools/call", "params": {"name": "tool", "arguments": arguments}});
    let params = headers::header_params(&schema);
    for mirror in headers::mirrors(Message(&request), &params) {
        let sent = HeaderMap::from_iter(mirror.header_value().map(|value| (mirror.header.clone(), value)));
        assert_eq!(mirror.verify(&sent), Ok(()), "{mirror:?} as {sent:?}");
    }
    !params.is_empty()
}

/// The input is `[pattern, value]`. A pattern without operators or variables matches as `assert-json-diff` says.
pub fn patterns(input: &[u8]) -> bool {
    let Ok((written, value)) = serde_json::from_slice::<(Value, Value)>(input) else { return false };
    let node = Node::of_value(&Place::new(&Source::new("pattern", ""), 0..0), &written);
    let is_literal = !written.to_string().contains('$');
    let Some(pattern) = ok_or_show_error(Pattern::parse(&node)) else {
        assert!(!is_literal, "a literal pattern is refused");
        return false;
    };
    let matches = pattern.matches(Some(&value), &Variables::default());
    let mismatch = pattern.check(Some(&value), &mut Variables::default()).err().map(|mismatch| mismatch.to_string());
    assert_eq!(matches, mismatch.is_none(), "{mismatch:?}");
    if is_literal {
        assert!(pattern.matches(Some(&written), &Variables::default()), "a literal pattern does not match itself");
        let config = Config::new(CompareMode::Inclusive).numeric_mode(NumericMode::AssumeFloat);
        let is_included = assert_json_matches_no_panic(&value, &written, config).is_ok();
        assert_eq!(matches, is_included && meets_our_stricter_terms(&written, &value), "{mismatch:?}");
    }
    is_literal
}

/// Unlike `assert-json-diff`, we want arrays of the same length, and compare integers without rounding them.
fn meets_our_stricter_terms(pattern: &Value, value: &Value) -> bool {
    match (pattern, value) {
        (Value::Array(wanted), Value::Array(found)) => {
            wanted.len() == found.len() && wanted.iter().zip(found).all(|(a, b)| meets_our_stricter_terms(a, b))
        }
        (Value::Object(wanted), _) => wanted.iter().all(|(key, wanted)| meets_our_stricter_terms(wanted, &value[key])),
        (Value::Number(wanted), Value::Number(found)) => wanted.is_f64() || found.is_f64() || wanted == found,
        _ => true,
    }
}

/// A file is either read or refused with an error that can be shown, and means the same with a byte-order mark and CRLF.
pub fn scenario_files(input: &[u8]) -> bool {
    let Ok(text) = std::str::from_utf8(input) else { return false };
    let read = |text: &str| ok_or_show_error(Node::documents(&Source::new("file.yaml", text)));
    let Some(documents) = read(text) else { return false };
    if !text.contains(['\r', '\u{feff}']) {
        let values = |documents: &[Node]| documents.iter().map(Node::to_value).collect::<Vec<_>>();
        assert_eq!(read(&as_on_windows(text)).as_deref().map(values), Some(values(&documents)));
    }
    let mut has_valid_document = false;
    for document in &documents {
        has_valid_document |= ok_or_show_error(Scenario::parse(document)).is_some();
        has_valid_document |= ok_or_show_error(Script::parse(document)).is_some();
    }
    has_valid_document
}

/// A transcript is judged or refused, its report renders, and it means the same with a byte-order mark and CRLF.
pub fn transcripts(input: &[u8]) -> bool {
    let Ok(report) = mcp_proctor::audit("transcript", input, None) else { return false };
    for format in Format::ALL {
        render(&report, format);
    }
    if let Ok(text) = std::str::from_utf8(input) {
        let broken = |report: &Report| report.findings.iter().map(|it| (it.requirement.clone(), it.count)).collect();
        let again = mcp_proctor::audit("transcript", as_on_windows(text).as_bytes(), None);
        assert_eq!(again.as_ref().map(broken), Ok::<Vec<_>, _>(broken(&report)));
    }
    true
}

fn as_on_windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

/// Returns the value, or checks that the error can be shown without a panic, wherever in the file it points.
fn ok_or_show_error<T>(result: Result<T, Diagnostic>) -> Option<T> {
    if let Err(error) = &result {
        assert!(error.to_string().starts_with("error"), "{error}");
    }
    result.ok()
}
