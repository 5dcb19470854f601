//! One thing to send, and how it is framed as a line, an SSE event or an HTTP body.

use std::sync::Arc;

use bytes::Bytes;
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue};
use mcp_proctor_scenarios::wire::headers;
use mcp_proctor_scenarios::wire::sse::SseFields;
use serde_json::Value;

use super::channel::{Channel, Head, Output};

const USUAL_MESSAGE_BYTES: usize = 512;

/// Changes a packet's bytes after they have been framed.
pub(crate) type Rewrite = Arc<dyn Fn(&[u8]) -> Bytes + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct Packet {
    pub kind: PacketKind,
    pub message: Option<Value>,
    /// Bytes to send in place of a message.
    pub raw: Option<Bytes>,
    /// A packet with a status begins the HTTP response, unless that has begun.
    pub status: Option<u16>,
    pub headers: HeaderMap,
    pub sse: SseFields,
    pub rewrites: Vec<Rewrite>,
    /// If set, the bytes are written in pieces of this size.
    pub piece_size: Option<usize>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum PacketKind {
    /// The HTTP head of an event stream.
    StreamHead,
    /// The empty first event of a stream, which gives the client an id to resume from.
    Priming,
    /// The first event of HTTP+SSE, which says where to post messages.
    Endpoint,
    /// A request or a notification.
    #[default]
    Message,
    /// A JSON-RPC response, or a whole HTTP response.
    Response,
}

impl Packet {
    pub fn message(message: Value) -> Packet {
        Packet { message: Some(message), ..Packet::default() }
    }

    pub fn response(status: Option<u16>, message: Option<Value>) -> Packet {
        Packet { kind: PacketKind::Response, status, message, ..Packet::default() }
    }

    /// An HTTP response with no body.
    pub fn status(status: u16) -> Packet {
        Packet::response(Some(status), None)
    }

    /// Frames this for `channel`, and queues it.
    pub fn deliver(self, channel: &Channel) {
        let begins_response = channel.needs_head();
        let is_whole_body = begins_response && self.kind == PacketKind::Response;
        let bytes = self.framed(channel, is_whole_body);
        if begins_response {
            let status = self.status.unwrap_or(200);
            let headers = if self.status.is_some() { self.headers } else { stream_headers() };
            if is_whole_body && self.piece_size.is_none() {
                return channel.put(Output::Head(Box::new(Head { status, headers, body: Some(bytes) })));
            }
            channel.put(Output::Head(Box::new(Head { status, headers, body: None })));
        }
        if bytes.is_empty() {
            return;
        }
        let Some(piece_size) = self.piece_size else { return channel.put(Output::Bytes(bytes)) };
        for piece in bytes.chunks(piece_size) {
            channel.put(Output::Bytes(bytes.slice_ref(piece)));
            channel.put(Output::Flush);
        }
    }

    fn framed(&self, channel: &Channel, is_whole_body: bool) -> Bytes {
        let mut bytes = match self.content() {
            None => Bytes::new(),
            Some(content) if is_whole_body => content.into(),
            Some(content) if channel.is_http => self.sse.encode(&content),
            Some(mut line) => {
                line.push(b'\n');
                line.into()
            }
        };
        for rewrite in &self.rewrites {
            bytes = rewrite(&bytes);
        }
        bytes
    }

    fn content(&self) -> Option<Vec<u8>> {
        if let Some(raw) = &self.raw {
            return Some(raw.to_vec());
        }
        let message = self.message.as_ref()?;
        let mut bytes = Vec::with_capacity(USUAL_MESSAGE_BYTES);
        serde_json::to_writer(&mut bytes, message).expect("a JSON value can be written");
        Some(bytes)
    }
}

/// The HTTP headers of an event stream.
pub(super) fn stream_headers() -> HeaderMap {
    HeaderMap::from_iter([
        (CONTENT_TYPE, HeaderValue::from_static(headers::EVENT_STREAM)),
        (CACHE_CONTROL, HeaderValue::from_static("no-cache")),
        (HeaderName::from_static("x-accel-buffering"), HeaderValue::from_static("no")),
    ])
}
