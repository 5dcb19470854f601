//! One line of a transcript. Each names its launch of the recorder, so that several launches can share a file.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue};
use mcp_proctor_reports::FORMAT;
use mcp_proctor_scenarios::wire::sse::SseFields;
use mcp_proctor_scenarios::wire::{Cause, Closing, Disconnect, Framing, RequestHead, ResponseHead};
use mcp_proctor_scenarios::{Event, Frame, Role, Wire, json};
use serde::de::{self, Deserializer, MapAccess};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

/// How every line starts.
pub const START: &str = r#"{"launch":""#;

pub struct Entry {
    pub launch: u64,
    /// The first line of a launch has none.
    pub event: Option<Event>,
    pub is_masked: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Line<'a> {
    #[serde(borrow)]
    launch: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    started: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<Role>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exchange: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    headers: Option<Headers>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sse: Option<SseFields>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    unended: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    masked: bool,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    message: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    base64: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    closed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    broken: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    limit: Option<Cow<'a, str>>,
}

impl Entry {
    /// Adds this as a line to `out`.
    pub fn write(&self, out: &mut Vec<u8>) {
        let mut line =
            Line { launch: format!("{:08x}", self.launch).into(), masked: self.is_masked, ..Line::default() };
        match &self.event {
            Some(event) => line.describe(event),
            None => {
                line.format = Some(FORMAT.into());
                line.started = Some(humantime::format_rfc3339_millis(SystemTime::now()).to_string());
            }
        }
        serde_json::to_writer(&mut *out, &line).expect("a line has only text keys");
        out.push(b'\n');
    }
}

impl<'a> Line<'a> {
    fn describe(&mut self, event: &'a Event) {
        self.ms = Some(event.at.as_micros() as f64 / 1e3);
        (self.from, self.exchange) = (Some(event.sender), event.exchange);
        match &event.wire {
            Wire::Frame(frame) => self.describe_frame(frame),
            Wire::HttpRequest(head) => {
                (self.method, self.path) = (Some(head.method.to_string()), Some(head.target.clone()));
                self.headers = Some(Headers(head.headers.clone()));
            }
            Wire::HttpResponse(head) => {
                (self.status, self.headers) = (Some(head.status), Some(Headers(head.headers.clone())));
            }
            Wire::Closed(Closing::Clean) => self.closed = true,
            Wire::Closed(Closing::Broken(why)) => self.broken = Some(why.message.as_str().into()),
            Wire::Limit(why) => self.limit = Some(why.into()),
            Wire::GaveUp { .. } | Wire::Lingered { .. } => unreachable!("a recorder waits for nothing"),
        }
    }

    /// The bytes are kept exactly, as JSON where that can stand in a line as it is.
    fn describe_frame(&mut self, frame: &'a Frame) {
        match frame.framing() {
            Framing::Line { ended } => self.unended = !ended,
            Framing::Sse(fields) => self.sse = Some(fields.clone()),
            Framing::Body => {}
        }
        let Ok(text) = std::str::from_utf8(frame.bytes()) else {
            return self.base64 = Some(STANDARD.encode(frame.bytes()));
        };
        let fits = text.starts_with(['{', '[']) && text.ends_with(['}', ']']) && !text.contains(['\n', '\r']);
        self.message = fits.then(|| serde_json::from_str(text).ok()).flatten();
        self.text = self.message.is_none().then(|| text.into());
    }

    pub fn into_entry(self) -> Result<Entry, String> {
        if let Some(format) = self.format.as_ref().filter(|format| **format != FORMAT) {
            let format = json::brief(Some(format));
            return Err(format!("this has format {format}, and this version of mcp-proctor reads only {FORMAT}"));
        }
        let launch = u64::from_str_radix(&self.launch, 16).map_err(|_| "`launch` is not a hexadecimal number")?;
        if self.format.is_some() {
            return Ok(Entry { launch, event: None, is_masked: false });
        }
        let at = Duration::try_from_secs_f64(self.ms.unwrap_or_default() / 1e3).map_err(|_| "`ms` is not a time")?;
        let (sender, exchange, is_masked) = (self.from.ok_or("`from` is missing")?, self.exchange, self.masked);
        let event = Event { at, sender, exchange, deliberate: false, wire: self.into_wire()? };
        Ok(Entry { launch, event: Some(event), is_masked })
    }

    fn into_wire(self) -> Result<Wire, &'static str> {
        let bytes = match (self.message, self.text, self.base64) {
            (Some(message), ..) => Some(Bytes::copy_from_slice(message.get().as_bytes())),
            (_, Some(text), _) => Some(text.into_owned().into()),
            (.., Some(encoded)) => Some(STANDARD.decode(encoded).map_err(|_| "`base64` is not base64")?.into()),
            _ => None,
        };
        let headers = || self.headers.map(|headers| headers.0).unwrap_or_default();
        Ok(if let Some(bytes) = bytes {
            let whole = if self.exchange.is_some() { Framing::Body } else { Framing::Line { ended: !self.unended } };
            Wire::Frame(Frame::new(bytes, self.sse.map_or(whole, Framing::Sse)))
        } else if let Some((method, target)) = self.method.zip(self.path) {
            let method = method.parse().map_err(|_| "`method` is not an HTTP method")?;
            Wire::HttpRequest(Arc::new(RequestHead { method, target, headers: headers() }))
        } else if let Some(status) = self.status {
            Wire::HttpResponse(Arc::new(ResponseHead { status, headers: headers() }))
        } else if let Some(why) = self.limit {
            Wire::Limit(why.into())
        } else if self.closed || self.broken.is_some() {
            Wire::Closed(self.broken.map_or(Closing::Clean, |why| {
                Closing::Broken(Disconnect::new(
                    if why.starts_with("cannot connect") { Cause::CannotConnect } else { Cause::Reset },
                    why,
                ))
            }))
        } else {
            return Err("the line tells of no event");
        })
    }
}

/// An object whose values are text, or lists of text for a header that is repeated.
pub struct Headers(pub HeaderMap);

impl Serialize for Headers {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.keys().map(|name| {
            let text = |value: &HeaderValue| Value::from(String::from_utf8_lossy(value.as_bytes()));
            let mut values: Vec<_> = self.0.get_all(name).iter().map(text).collect();
            (name.as_str(), if values.len() == 1 { values.remove(0) } else { values.into() })
        }))
    }
}

impl<'de> Deserialize<'de> for Headers {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Headers, D::Error> {
        deserializer.deserialize_map(Headers(HeaderMap::with_capacity(12)))
    }
}

impl<'de> de::Visitor<'de> for Headers {
    type Value = Headers;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an object of headers")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Headers, A::Error> {
        while let Some((name, values)) = members.next_entry::<String, Value>()? {
            let invalid = || de::Error::custom(format!("HTTP cannot carry the header {name:?} as it is given"));
            let header = HeaderName::try_from(&name).map_err(|_| invalid())?;
            for value in values.as_array().map_or(std::slice::from_ref(&values), Vec::as_slice) {
                let value = value.as_str().and_then(|text| HeaderValue::from_bytes(text.trim_ascii().as_bytes()).ok());
                self.0.try_append(&header, value.ok_or_else(invalid)?).map_err(|_| invalid())?;
            }
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_frame_comes_back_byte_for_byte() {
        let pieces: [&[u8]; 12] =
            [b"{", b"}", b"[", b"]", b"\"a\":1", b"{}", b" ", b"\r", b"\n", b"\xff", b"null", b"\"\\ud800\""];
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let bytes = (0..rng.usize(..5)).map(|_| pieces[rng.usize(..pieces.len())]).collect::<Vec<_>>().concat();
            let sse = Framing::Sse(SseFields { id: Some("1".into()), ..SseFields::default() });
            let framings = [(None, Framing::Line { ended: rng.bool() }), (Some(1), Framing::Body), (Some(2), sse)];
            let (exchange, framing) = framings[rng.usize(..3)].clone();
            let wire = Wire::Frame(Frame::new(bytes.clone(), framing.clone()));
            let event = Event { at: Duration::ZERO, sender: Role::Server, exchange, deliberate: false, wire };
            let mut out = Vec::new();
            Entry { launch: 7, event: Some(event), is_masked: false }.write(&mut out);
            assert!(out.starts_with(START.as_bytes()) && !out.trim_ascii_end().contains(&b'\n'));
            let entry = serde_json::from_slice::<Line>(&out).unwrap().into_entry().unwrap();
            let Some(Event { wire: Wire::Frame(frame), .. }) = entry.event else { panic!("not a frame") };
            assert_eq!((&frame.bytes()[..], frame.framing()), (&bytes[..], &framing));
        }
    }
}
