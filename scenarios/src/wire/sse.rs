//! Server-sent events, decoded as the HTML standard says, but with truncation kept in sight and a size limit.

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
    /// The data is a message on a line of its own, outside any field, so a client passes it over.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub bare: bool,
}

impl SseFields {
    /// Whether the event has the default type, in which messages travel.
    pub fn is_message(&self) -> bool {
        matches!(self.event.as_deref(), None | Some("" | "message"))
    }

    /// The event as it goes on the wire.
    pub fn encode(&self, data: &[u8]) -> Bytes {
        let mut out = BytesMut::with_capacity(data.len() + 64);
        let named = [("event", &self.event), ("id", &self.id), ("retry", &self.retry)];
        let named = named.into_iter().filter_map(|(name, value)| Some((name, value.as_ref()?.as_bytes())));
        for (name, value) in named.chain(data.split(|byte| *byte == b'\n').map(|line| ("data", line))) {
            [name.as_bytes(), b": ", value, b"\n"].into_iter().for_each(|part| out.put_slice(part));
        }
        if !self.truncated {
            out.put_u8(b'\n');
        }
        out.freeze()
    }
}

#[derive(Debug, Default)]
pub struct SseDecoder {
    buffer: BytesMut,
    scanned: usize,
    past_first_line: bool,
    /// The last line ended with CR, so an LF that follows belongs to it.
    after_cr: bool,
    fields: SseFields,
    data: Option<BytesMut>,
}

impl SseDecoder {
    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.extend_from_slice(bytes);
    }

    /// The next event that has any field. Comments yield nothing.
    pub fn next_frame(&mut self) -> Result<Option<Frame>, TooLarge> {
        while let Some(line) = self.next_line() {
            if !line.is_empty() {
                self.read_field(line);
            } else if let Some(frame) = self.dispatch() {
                return Ok(Some(frame));
            }
        }
        if self.buffer.len() + self.data.as_ref().map_or(0, BytesMut::len) > MAX_FRAME_BYTES {
            *self = SseDecoder::default();
            return Err(TooLarge);
        }
        Ok(None)
    }

    /// The event in which the stream ended, if any.
    pub fn finish(&mut self) -> Option<Frame> {
        self.buffer.put_u8(b'\r');
        self.next_line().into_iter().for_each(|rest| self.read_field(rest));
        let frame = self.dispatch()?;
        let Framing::Sse(fields) = frame.framing() else { return None };
        Some(Frame::new(frame.bytes().clone(), Framing::Sse(SseFields { truncated: true, ..fields.clone() })))
    }

    fn next_line(&mut self) -> Option<BytesMut> {
        if !self.buffer.is_empty() && std::mem::take(&mut self.after_cr) && self.buffer[0] == b'\n' {
            self.buffer.advance(1);
        }
        let Some(offset) = memchr::memchr2(b'\n', b'\r', &self.buffer[self.scanned..]) else {
            self.scanned = self.buffer.len();
            return None;
        };
        let mut line = self.buffer.split_to(std::mem::take(&mut self.scanned) + offset);
        self.after_cr = self.buffer.get_u8() == b'\r';
        if !std::mem::replace(&mut self.past_first_line, true) && line.starts_with(BYTE_ORDER_MARK) {
            line.advance(BYTE_ORDER_MARK.len());
        }
        Some(line)
    }

    fn read_field(&mut self, mut value: BytesMut) {
        if self.data.is_none() && value.starts_with(b"{") && memchr::memmem::find(&value, b"\"jsonrpc\"").is_some() {
            (self.data, self.fields.bare) = (Some(value), true);
            return;
        }
        let name = value.split_to(memchr::memchr(b':', &value).unwrap_or(value.len()));
        value.advance(if value.starts_with(b": ") { 2 } else { value.len().min(1) });
        let text = || Some(String::from_utf8_lossy(&value).into_owned());
        match (&name[..], &mut self.data) {
            (b"data", _) if std::mem::take(&mut self.fields.bare) => self.data = Some(value),
            (b"data", None) => self.data = Some(value),
            (b"data", Some(data)) => [b"\n", &value[..]].into_iter().for_each(|part| data.put_slice(part)),
            (b"event", _) => self.fields.event = text(),
            (b"id", _) if !value.contains(&0) => self.fields.id = text(),
            (b"retry", _) => self.fields.retry = text(),
            _ => {}
        }
    }

    fn dispatch(&mut self) -> Option<Frame> {
        let (fields, data) = (std::mem::take(&mut self.fields), self.data.take());
        (data.is_some() || fields != SseFields::default())
            .then(|| Frame::new(data.unwrap_or_default(), Framing::Sse(fields)))
    }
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
