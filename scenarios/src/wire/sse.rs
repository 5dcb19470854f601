//! Encodes and decodes server-sent events (SSE), the format in which an HTTP response streams messages.
//!
//! The decoder follows the HTML standard. Unlike a browser it limits an event's size, and it reports the events that
//! a client would silently discard, so that the rules can name the fault.

use bytes::{Buf, BufMut, Bytes, BytesMut};
use serde::{Deserialize, Serialize};

use super::{Frame, Framing, MAX_FRAME_BYTES, TooLarge};

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// An event's fields other than its data.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SseFields {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry: Option<String>,
    /// The stream ended before the event's closing blank line, so a client discards it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    /// The message was sent on a line without `data:` in front, so a client ignores it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lacks_data_prefix: bool,
}

impl SseFields {
    /// Whether the event has the type `message`, which is the default and the one that carries JSON-RPC.
    pub fn is_message(&self) -> bool {
        matches!(self.event.as_deref(), None | Some("" | "message"))
    }

    /// Returns the bytes of an event with these fields and this data.
    pub fn encode(&self, data: &[u8]) -> Bytes {
        let mut out = BytesMut::with_capacity(data.len() + 64);
        for (name, value) in [("event", &self.event), ("id", &self.id), ("retry", &self.retry)] {
            if let Some(value) = value {
                put_field(&mut out, name, value.as_bytes());
            }
        }
        for line in data.split(|byte| *byte == b'\n') {
            put_field(&mut out, "data", line);
        }
        if !self.truncated {
            out.put_u8(b'\n');
        }
        out.freeze()
    }
}

fn put_field(out: &mut BytesMut, name: &str, value: &[u8]) {
    out.put_slice(name.as_bytes());
    out.put_slice(b": ");
    out.put_slice(value);
    out.put_u8(b'\n');
}

/// Turns a stream of bytes into one frame for each event.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct SseDecoder {
    buffer: BytesMut,
    /// How much of the buffer is known to hold no line ending, so that a long line is scanned once.
    scanned: usize,
    /// Only the first line may start with a byte-order mark.
    past_first_line: bool,
    /// The last line ended with CR, so an LF that follows belongs to it.
    after_cr: bool,
    /// The fields and the data of the event that is being read.
    fields: SseFields,
    data: Option<BytesMut>,
}

impl SseDecoder {
    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.extend_from_slice(bytes);
    }

    /// Returns the next whole event, or `None` if more bytes are needed. Comments are skipped.
    pub fn next_frame(&mut self) -> Result<Option<Frame>, TooLarge> {
        while let Some(line) = self.next_line() {
            if !line.is_empty() {
                self.read_field(line);
            } else if let Some(frame) = self.take_event() {
                return Ok(Some(frame));
            }
        }
        if self.buffer.len() + self.data.as_ref().map_or(0, BytesMut::len) > MAX_FRAME_BYTES {
            *self = SseDecoder::default();
            return Err(TooLarge);
        }
        Ok(None)
    }

    /// Call this when the stream ends. It returns the last event, if that was cut short.
    pub fn finish(&mut self) -> Option<Frame> {
        // This ends the last line. An LF would not, if the line before ended with CR.
        self.buffer.put_u8(b'\r');
        if let Some(line) = self.next_line() {
            self.read_field(line);
        }
        let frame = self.take_event()?;
        let Framing::Sse(fields) = frame.framing() else { return None };
        let fields = SseFields { truncated: true, ..fields.clone() };
        Some(frame.reframed(Framing::Sse(fields)))
    }

    /// Takes the next line from the buffer. A line may end with LF, CR or both.
    fn next_line(&mut self) -> Option<BytesMut> {
        if self.after_cr && !self.buffer.is_empty() {
            self.after_cr = false;
            if self.buffer[0] == b'\n' {
                self.buffer.advance(1);
            }
        }
        let Some(offset) = memchr::memchr2(b'\n', b'\r', &self.buffer[self.scanned..]) else {
            self.scanned = self.buffer.len();
            return None;
        };
        let mut line = self.buffer.split_to(self.scanned + offset);
        self.scanned = 0;
        self.after_cr = self.buffer.get_u8() == b'\r';
        if !self.past_first_line && line.starts_with(BYTE_ORDER_MARK) {
            line.advance(BYTE_ORDER_MARK.len());
        }
        self.past_first_line = true;
        Some(line)
    }

    /// Adds a line of the form `name: value` to the current event.
    fn read_field(&mut self, mut line: BytesMut) {
        if self.data.is_none() && is_bare_message(&line) {
            self.data = Some(line);
            self.fields.lacks_data_prefix = true;
            return;
        }
        let name = line.split_to(memchr::memchr(b':', &line).unwrap_or(line.len()));
        let separator_len = if line.starts_with(b": ") { 2 } else { line.len().min(1) };
        line.advance(separator_len);
        let value = line;
        let text = || Some(String::from_utf8_lossy(&value).into_owned());
        match &name[..] {
            b"data" => self.add_data(value),
            b"event" => self.fields.event = text(),
            b"id" if !value.contains(&0) => self.fields.id = text(),
            b"retry" => self.fields.retry = text(),
            _ => {}
        }
    }

    fn add_data(&mut self, line: BytesMut) {
        match &mut self.data {
            Some(data) if !self.fields.lacks_data_prefix => {
                data.put_u8(b'\n');
                data.put_slice(&line);
            }
            // Real data replaces a bare message, which a client would have ignored.
            _ => {
                self.data = Some(line);
                self.fields.lacks_data_prefix = false;
            }
        }
    }

    /// Ends the current event, and returns it if it has any field.
    fn take_event(&mut self) -> Option<Frame> {
        let fields = std::mem::take(&mut self.fields);
        let data = self.data.take();
        if data.is_none() && fields == SseFields::default() {
            return None;
        }
        Some(Frame::new(data.unwrap_or_default(), Framing::Sse(fields)))
    }
}

/// Whether a line is a JSON-RPC message whose sender forgot to put `data:` in front.
fn is_bare_message(line: &[u8]) -> bool {
    line.starts_with(b"{") && memchr::memmem::find(line, b"\"jsonrpc\"").is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(stream: &[u8], size: usize) -> Vec<(Bytes, Framing)> {
        let mut decoder = SseDecoder::default();
        let mut frames = Vec::new();
        for piece in stream.chunks(size) {
            decoder.push(piece);
            frames.extend(std::iter::from_fn(|| decoder.next_frame().unwrap()));
        }
        frames.extend(decoder.finish());
        frames.iter().map(|frame| (frame.bytes().clone(), frame.framing().clone())).collect()
    }

    #[test]
    fn every_line_ending_and_cut_gives_the_same_events() {
        let stream = "\u{feff}id: 7\ndata\n\n: comment\n\nevent:message\ndata:a\ndata:  b\nother: x\n\ndata: cut\n";
        let expected = vec![
            (Bytes::new(), Framing::Sse(SseFields { id: Some("7".into()), ..SseFields::default() })),
            ("a\n b".into(), Framing::Sse(SseFields { event: Some("message".into()), ..SseFields::default() })),
            ("cut".into(), Framing::Sse(SseFields { truncated: true, ..SseFields::default() })),
        ];
        for ending in ["\n", "\r", "\r\n"] {
            for size in 1..20 {
                assert_eq!(decode(stream.replace('\n', ending).as_bytes(), size), expected, "{ending:?} by {size}");
            }
        }
    }

    #[test]
    fn what_is_encoded_decodes() {
        let fields = SseFields { id: Some("1".into()), retry: Some("500".into()), ..SseFields::default() };
        assert_eq!(decode(&fields.encode(b"a\nb"), 3), [("a\nb".into(), Framing::Sse(fields))]);
    }
}
