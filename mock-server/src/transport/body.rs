//! An HTTP response that is fed from a channel, and shown to the observer as it leaves.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use bytes::{Bytes, BytesMut};
use http::{Response, StatusCode};
use hyper::body::SizeHint;
use mcp_proctor_scenarios::wire::sse::SseDecoder;
use mcp_proctor_scenarios::wire::{Cause, Closing, Disconnect, Framing, ResponseHead, headers};
use mcp_proctor_scenarios::{Frame, Role, Wire};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::watch;

use crate::connection::{Output, Tap};

pub(super) enum Body {
    Whole(Bytes),
    Streamed(Box<Streamed>),
}

pub(super) struct Streamed {
    queue: UnboundedReceiver<Output>,
    recorder: Recorder,
    exit: watch::Sender<Option<u8>>,
    /// A reset or an exit, which is put off until what came before it has been written.
    pending_break: Option<Output>,
}

impl Body {
    /// Waits for the head in `queue`, and returns the response that it begins.
    pub async fn respond(
        mut queue: UnboundedReceiver<Output>,
        tap: Option<Tap>,
        exit: &watch::Sender<Option<u8>>,
    ) -> io::Result<Response<Body>> {
        let mut recorder = Recorder { tap, events: None, body: BytesMut::new() };
        let head = match queue.recv().await {
            Some(Output::Head(head)) => *head,
            other => return Err(recorder.broken(other, exit)),
        };
        recorder.head(head.status, &head.headers);
        let mut response = Response::new(match head.body {
            Some(bytes) => {
                recorder.bytes(&bytes);
                recorder.close(Role::Server, Closing::Clean);
                Body::Whole(bytes)
            }
            None => Body::Streamed(Box::new(Streamed { queue, recorder, exit: exit.clone(), pending_break: None })),
        });
        *response.status_mut() = StatusCode::from_u16(head.status).map_err(io::Error::other)?;
        *response.headers_mut() = head.headers;
        Ok(response)
    }
}

impl Streamed {
    fn poll_bytes(&mut self, context: &mut Context<'_>) -> Poll<Option<io::Result<Bytes>>> {
        if let Some(output) = self.pending_break.take() {
            return Poll::Ready(Some(Err(self.recorder.broken(Some(output), &self.exit))));
        }
        match ready!(self.queue.poll_recv(context)) {
            Some(Output::Bytes(bytes)) => {
                self.recorder.bytes(&bytes);
                return Poll::Ready(Some(Ok(bytes)));
            }
            Some(Output::End) | None => {
                self.recorder.close(Role::Server, Closing::Clean);
                return Poll::Ready(None);
            }
            Some(Output::Flush | Output::Head(_)) => {}
            output @ Some(Output::Reset | Output::Exit(_)) => self.pending_break = output,
        }
        // Returning `Pending` once makes hyper write what it has buffered.
        context.waker().wake_by_ref();
        Poll::Pending
    }
}

impl hyper::body::Body for Body {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<hyper::body::Frame<Bytes>>>> {
        let bytes = match self.get_mut() {
            Body::Whole(bytes) => Poll::Ready((!bytes.is_empty()).then(|| Ok(std::mem::take(bytes)))),
            Body::Streamed(streamed) => streamed.poll_bytes(context),
        };
        bytes.map_ok(hyper::body::Frame::data)
    }

    fn is_end_stream(&self) -> bool {
        matches!(self, Body::Whole(bytes) if bytes.is_empty())
    }

    fn size_hint(&self) -> SizeHint {
        match self {
            Body::Whole(bytes) => SizeHint::with_exact(bytes.len() as u64),
            Body::Streamed(_) => SizeHint::default(),
        }
    }
}

/// Splits a response into frames as a client would, and shows them to the observer, if there is one.
struct Recorder {
    tap: Option<Tap>,
    /// Set if the response is an event stream.
    events: Option<Box<SseDecoder>>,
    body: BytesMut,
}

impl Recorder {
    fn head(&mut self, status: u16, headers: &http::HeaderMap) {
        let Some(tap) = &self.tap else { return };
        self.events = headers::has_content_type(headers, headers::EVENT_STREAM).then(Box::default);
        tap.record(Role::Server, Wire::HttpResponse(Arc::new(ResponseHead { status, headers: headers.clone() })));
    }

    fn bytes(&mut self, bytes: &[u8]) {
        let Some(tap) = &self.tap else { return };
        let Some(events) = &mut self.events else { return self.body.extend_from_slice(bytes) };
        events.push(bytes);
        while let Ok(Some(frame)) = events.next_frame() {
            tap.record(Role::Server, Wire::Frame(frame));
        }
    }

    fn close(&mut self, sender: Role, closing: Closing) {
        let Some(tap) = self.tap.take() else { return };
        let rest = match &mut self.events {
            Some(events) => events.finish(),
            None => (!self.body.is_empty()).then(|| Frame::new(self.body.split(), Framing::Body)),
        };
        if let Some(frame) = rest {
            tap.record(Role::Server, Wire::Frame(frame));
        }
        tap.record(sender, Wire::Closed(closing));
    }

    /// Records a reset or an exit, and returns the error that makes hyper drop the connection.
    fn broken(&mut self, cause: Option<Output>, exit: &watch::Sender<Option<u8>>) -> io::Error {
        if let Some(Output::Exit(status)) = cause {
            exit.send_replace(Some(status));
        }
        let reason = "the script broke the connection";
        self.close(Role::Server, Closing::Broken(Disconnect::new(Cause::Reset, reason)));
        io::Error::new(io::ErrorKind::ConnectionReset, reason)
    }
}

impl Drop for Recorder {
    /// A response that is dropped before its end was given up by the client.
    fn drop(&mut self) {
        self.close(Role::Client, Closing::Clean);
    }
}
