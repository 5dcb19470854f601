//! One line of a transcript, and its conversion to and from an event. `docs/recording.md` describes the format.
//!
//! Each line names its *launch*, which is one run of the recorder, so that several launches can share a file.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use mcp_proctor_reports::FORMAT;
use mcp_proctor_scenarios::wire::sse::SseFields;
use mcp_proctor_scenarios::wire::{Cause, Closing, Disconnect, Framing, RequestHead, ResponseHead};
use mcp_proctor_scenarios::{Event, Frame, Role, Wire, json};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::Masking;
use super::headers::Headers;

/// How every line starts.
pub const LINE_START: &str = r#"{"launch":""#;

/// What a line means.
pub struct Entry {
    pub launch: u64,
    /// `None` in the first line of a launch.
    pub event: Option<Event>,
    pub masking: Masking,
}

/// Why a line that has the right members still makes no sense.
#[derive(Debug, thiserror::Error)]
pub enum InvalidLine {
    #[error("this has format {0}, and this version of mcp-proctor reads only {FORMAT}")]
    Format(String),
    #[error("`{member}` is not {expected}")]
    Member { member: &'static str, expected: &'static str },
    #[error("`from` is missing")]
    NoSender,
    #[error("the line has no message, HTTP head or end of a stream")]
    NoEvent,
}

/// A line as it is written. Which members it has says what kind of event it is.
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
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    masked_content: bool,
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
    cause: Option<Cause>,
    #[serde(skip_serializing_if = "Option::is_none")]
    limit: Option<Cow<'a, str>>,
}

impl Entry {
    /// Adds this as a line to `out`.
    pub fn write(&self, out: &mut Vec<u8>) {
        let mut line = Line {
            launch: format!("{:08x}", self.launch).into(),
            masked: self.masking == Masking::Anywhere,
            masked_content: self.masking == Masking::Content,
            ..Line::default()
        };
        match &self.event {
            Some(event) => line.set_event(event),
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
    fn set_event(&mut self, event: &'a Event) {
        self.ms = Some(event.at.as_micros() as f64 / 1e3);
        self.from = Some(event.sender);
        self.exchange = event.exchange;
        match &event.wire {
            Wire::Frame(frame) => self.set_frame(frame),
            Wire::HttpRequest(head) => {
                self.method = Some(head.method.to_string());
                self.path = Some(head.target.clone());
                self.headers = Some(Headers(head.headers.clone()));
            }
            Wire::HttpResponse(head) => {
                self.status = Some(head.status);
                self.headers = Some(Headers(head.headers.clone()));
            }
            Wire::Closed(Closing::Clean) => self.closed = true,
            Wire::Closed(Closing::Broken(why)) => {
                self.broken = Some(why.message.as_str().into());
                self.cause = Some(why.cause);
            }
            Wire::Limit(why) => self.limit = Some(why.into()),
            Wire::GaveUp { .. } | Wire::Lingered { .. } => unreachable!("a recorder waits for nothing"),
        }
    }

    /// Keeps the exact bytes: as JSON if they can stand in a line as they are, else as text, else as base64.
    fn set_frame(&mut self, frame: &'a Frame) {
        match frame.framing() {
            Framing::Line { ended } => self.unended = !ended,
            Framing::Sse(fields) => self.sse = Some(fields.clone()),
            Framing::Body => {}
        }
        let Ok(text) = std::str::from_utf8(frame.bytes()) else {
            self.base64 = Some(STANDARD.encode(frame.bytes()));
            return;
        };
        // Space around the JSON would be lost, and a line break inside it would split the line.
        let fits = text.starts_with(['{', '[']) && text.ends_with(['}', ']']) && !text.contains(['\n', '\r']);
        if fits && let Ok(message) = serde_json::from_str(text) {
            self.message = Some(message);
        } else {
            self.text = Some(text.into());
        }
    }

    pub fn into_entry(self) -> Result<Entry, InvalidLine> {
        if let Some(format) = &self.format
            && *format != FORMAT
        {
            return Err(InvalidLine::Format(json::brief(Some(format))));
        }
        let launch = u64::from_str_radix(&self.launch, 16).map_err(|_| invalid("launch", "a hexadecimal number"))?;
        if self.format.is_some() {
            return Ok(Entry { launch, event: None, masking: Masking::None });
        }
        let masking = if self.masked {
            Masking::Anywhere
        } else if self.masked_content {
            Masking::Content
        } else {
            Masking::None
        };
        let event = Event {
            at: Duration::try_from_secs_f64(self.ms.unwrap_or_default() / 1e3).map_err(|_| invalid("ms", "a time"))?,
            sender: self.from.ok_or(InvalidLine::NoSender)?,
            exchange: self.exchange,
            deliberate: false,
            wire: self.into_wire()?,
        };
        Ok(Entry { launch, event: Some(event), masking })
    }

    fn into_wire(mut self) -> Result<Wire, InvalidLine> {
        if let Some(bytes) = self.take_bytes()? {
            let framing = match self.sse {
                Some(fields) => Framing::Sse(fields),
                None if self.exchange.is_some() => Framing::Body,
                None => Framing::Line { ended: !self.unended },
            };
            return Ok(Wire::Frame(Frame::new(bytes, framing)));
        }
        let headers = self.headers.map(|headers| headers.0).unwrap_or_default();
        if let (Some(method), Some(target)) = (self.method, self.path) {
            let method = method.parse().map_err(|_| invalid("method", "an HTTP method"))?;
            Ok(Wire::HttpRequest(Arc::new(RequestHead { method, target, headers })))
        } else if let Some(status) = self.status {
            Ok(Wire::HttpResponse(Arc::new(ResponseHead { status, headers })))
        } else if let Some(why) = self.limit {
            Ok(Wire::Limit(why.into()))
        } else if let Some(message) = self.broken {
            let cause = self.cause.unwrap_or_else(|| cause_of_old_line(&message));
            Ok(Wire::Closed(Closing::Broken(Disconnect::new(cause, message))))
        } else if self.closed {
            Ok(Wire::Closed(Closing::Clean))
        } else {
            Err(InvalidLine::NoEvent)
        }
    }

    /// The bytes of the line's frame, if it has one.
    fn take_bytes(&mut self) -> Result<Option<Bytes>, InvalidLine> {
        if let Some(message) = self.message {
            return Ok(Some(Bytes::copy_from_slice(message.get().as_bytes())));
        }
        if let Some(text) = self.text.take() {
            return Ok(Some(text.into_owned().into()));
        }
        let Some(encoded) = &self.base64 else { return Ok(None) };
        let bytes = STANDARD.decode(encoded).map_err(|_| invalid("base64", "base64"))?;
        Ok(Some(bytes.into()))
    }
}

/// The first release wrote `broken` with no `cause`. These are the words that it used, whatever we write today.
fn cause_of_old_line(message: &str) -> Cause {
    if message.starts_with("cannot connect") { Cause::CannotConnect } else { Cause::Reset }
}

fn invalid(member: &'static str, expected: &'static str) -> InvalidLine {
    InvalidLine::Member { member, expected }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cause_in(line: &[u8]) -> Cause {
        match serde_json::from_slice::<Line>(line).unwrap().into_entry().unwrap().event.unwrap().wire {
            Wire::Closed(Closing::Broken(why)) => why.cause,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn a_cause_comes_back_whatever_its_message_says() {
        for (cause, message) in
            [(Cause::CannotConnect, "no route"), (Cause::Exited, "status 1"), (Cause::Reset, "cannot connect")]
        {
            let wire = Wire::Closed(Closing::Broken(Disconnect::new(cause, message)));
            let event = Event { at: Duration::ZERO, sender: Role::Server, exchange: None, deliberate: false, wire };
            let mut out = Vec::new();
            Entry { launch: 7, event: Some(event), masking: Masking::None }.write(&mut out);
            assert_eq!(cause_in(&out), cause);
        }
    }

    #[test]
    fn a_line_with_no_cause_is_read_by_its_message() {
        for (message, cause) in [("cannot connect to a:1", Cause::CannotConnect), ("it broke", Cause::Reset)] {
            assert_eq!(cause_in(format!(r#"{{"launch":"a","from":"server","broken":"{message}"}}"#).as_bytes()), cause);
        }
    }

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
            Entry { launch: 7, event: Some(event), masking: Masking::None }.write(&mut out);
            assert!(out.starts_with(LINE_START.as_bytes()) && !out.trim_ascii_end().contains(&b'\n'));
            let entry = serde_json::from_slice::<Line>(&out).unwrap().into_entry().unwrap();
            let Some(Event { wire: Wire::Frame(frame), .. }) = entry.event else { panic!("not a frame") };
            assert_eq!((&frame.bytes()[..], frame.framing()), (&bytes[..], &framing));
        }
    }
}
