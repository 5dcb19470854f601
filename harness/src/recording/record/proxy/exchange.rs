//! Records one HTTP exchange while the proxy passes it on.

use std::io::{self, Write};
use std::sync::Arc;

use bytes::{Bytes, BytesMut};
use futures_util::stream;
use http::response::Parts;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Body as _, Incoming};
use mcp_proctor_reports::text::visible;
use mcp_proctor_scenarios::wire::sse::SseDecoder;
use mcp_proctor_scenarios::wire::{Closing, Disconnect, Framing, MAX_FRAME_BYTES, TooLarge, headers};
use mcp_proctor_scenarios::{Frame, Role, Wire};

use super::upstream::Upstream;
use crate::connect::transport::{Connection, broken};
use crate::recording::record::Recorder;

/// Records the events of one exchange. If it is dropped before the exchange has ended, the client has gone away.
pub struct ExchangeRecorder {
    recorder: Arc<Recorder>,
    /// `None` if the exchange is not recorded, or its record has ended.
    number: Option<u64>,
}

impl ExchangeRecorder {
    pub fn new(recorder: Arc<Recorder>, number: Option<u64>) -> ExchangeRecorder {
        ExchangeRecorder { recorder, number }
    }

    pub fn record(&self, sender: Role, wire: Wire) -> io::Result<()> {
        match self.number {
            Some(number) => self.recorder.record(sender, Some(number), wire),
            None => Ok(()),
        }
    }

    /// Records the server's last event.
    pub fn end(&mut self, wire: Wire) -> io::Result<()> {
        self.record(Role::Server, wire)?;
        self.number = None;
        Ok(())
    }

    /// Records that the connection to the server broke. Returns an error that breaks the client's connection too.
    pub fn fail(&mut self, why: Disconnect) -> io::Error {
        let _ = writeln!(io::stderr(), "mcp-proctor: {}", visible(&why.message));
        match self.end(Wire::Closed(Closing::Broken(why.clone()))) {
            Ok(()) => io::Error::other(why),
            Err(cannot_record) => cannot_record,
        }
    }
}

impl Drop for ExchangeRecorder {
    fn drop(&mut self) {
        let _ = self.record(Role::Client, Wire::Closed(Closing::Clean));
    }
}

/// The body of a server's response, which is recorded as the client reads it.
pub struct RelayedBody {
    exchange: ExchangeRecorder,
    upstream: Arc<Upstream>,
    /// Where the client reaches us.
    own_origin: String,
    body: Incoming,
    /// For an event stream. Any other body is gathered in `gathered`.
    decoder: Option<SseDecoder>,
    gathered: BytesMut,
    /// The connection to the server, if it can be used again after this body.
    connection: Option<Connection>,
}

impl RelayedBody {
    pub fn new(
        exchange: ExchangeRecorder,
        upstream: Arc<Upstream>,
        own_origin: String,
        head: &Parts,
        body: Incoming,
        connection: Connection,
    ) -> RelayedBody {
        let decoder = headers::has_content_type(&head.headers, headers::EVENT_STREAM).then(SseDecoder::default);
        // A server that refuses a request may not have read its body, and would take it for the next request.
        let connection = (head.status.as_u16() < 400).then_some(connection);
        RelayedBody { exchange, upstream, own_origin, body, decoder, gathered: BytesMut::new(), connection }
    }

    pub fn into_body(mut self) -> io::Result<UnsyncBoxBody<Bytes, io::Error>> {
        // hyper never polls a body that it knows to be empty.
        if self.body.is_end_stream() {
            self.finish()?;
        }
        let chunks = stream::try_unfold(self, async |mut body| {
            let chunk = body.next_chunk().await?;
            io::Result::Ok(chunk.map(|chunk| (hyper::body::Frame::data(chunk), body)))
        });
        Ok(StreamBody::new(chunks).boxed_unsync())
    }

    async fn next_chunk(&mut self) -> io::Result<Option<Bytes>> {
        let frame = self.body.frame().await.transpose();
        let frame = frame.map_err(|error| self.exchange.fail(broken(&error)))?;
        let mut chunk = frame.and_then(|frame| frame.into_data().ok());
        if self.exchange.number.is_some()
            && let Some(chunk) = &mut chunk
        {
            self.record_chunk(chunk)?;
        }
        if chunk.is_none() || self.body.is_end_stream() {
            self.finish()?;
        }
        Ok(chunk)
    }

    /// Records the events that `chunk` completes. If one names an endpoint, `chunk` is changed to point at us.
    fn record_chunk(&mut self, chunk: &mut Bytes) -> io::Result<()> {
        let Some(decoder) = &mut self.decoder else {
            self.gathered.extend_from_slice(chunk);
            if self.gathered.len() > MAX_FRAME_BYTES {
                self.exchange.end(Wire::Limit(TooLarge.to_string()))?;
            }
            return Ok(());
        };
        decoder.push(chunk);
        loop {
            let frame = match decoder.next_frame() {
                Ok(Some(frame)) => frame,
                Ok(None) => return Ok(()),
                Err(limit) => return self.exchange.end(Wire::Limit(limit.to_string())),
            };
            if frame.is_endpoint() {
                let uri = String::from_utf8_lossy(frame.bytes());
                self.upstream.add_message_path(&uri);
                if let Some(own_uri) = self.upstream.url_through(&self.own_origin, &uri)
                    && let Ok(text) = std::str::from_utf8(chunk)
                {
                    *chunk = text.replacen(&*uri, &own_uri, 1).into();
                }
            }
            self.exchange.record(Role::Server, Wire::Frame(frame))?;
        }
    }

    fn finish(&mut self) -> io::Result<()> {
        let last_frame = match &mut self.decoder {
            Some(decoder) => decoder.finish(),
            None if self.gathered.is_empty() => None,
            None => Some(Frame::new(self.gathered.split(), Framing::Body)),
        };
        if let Some(frame) = last_frame {
            self.exchange.record(Role::Server, Wire::Frame(frame))?;
        }
        if let Some(connection) = self.connection.take() {
            self.upstream.pool.release(connection);
        }
        self.exchange.end(Wire::Closed(Closing::Clean))
    }
}
