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

use crate::connection::channel::Out;
use crate::connection::observer::Tap;

pub(super) enum Body {
    Whole(Bytes),
    Streamed(Box<Streamed>),
}

pub(super) struct Streamed {
    queue: UnboundedReceiver<Out>,
    recorder: Recorder,
    exit: watch::Sender<Option<u8>>,
    /// A break that waits until what came before it has been written.
    breaking: Option<Out>,
}

impl Body {
    pub async fn respond(
        mut queue: UnboundedReceiver<Out>,
        tap: Option<Tap>,
        exit: &watch::Sender<Option<u8>>,
    ) -> io::Result<Response<Body>> {
        let mut recorder = Recorder { tap, events: None, body: BytesMut::new() };
        let head = match queue.recv().await {
            Some(Out::Head(head)) => *head,
            other => return Err(recorder.broken(other, exit)),
        };
        recorder.head(head.status, &head.headers);
        let mut response = Response::new(match head.body {
            Some(bytes) => {
                recorder.bytes(&bytes);
                recorder.close(Role::Server, Closing::Clean);
                Body::Whole(bytes)
            }
            None => Body::Streamed(Box::new(Streamed { queue, recorder, exit: exit.clone(), breaking: None })),
        });
        *response.status_mut() = StatusCode::from_u16(head.status).map_err(io::Error::other)?;
        *response.headers_mut() = head.headers;
        Ok(response)
    }
}

impl Streamed {
    fn poll_bytes(&mut self, context: &mut Context<'_>) -> Poll<Option<io::Result<Bytes>>> {
        if let Some(out) = self.breaking.take() {
            return Poll::Ready(Some(Err(self.recorder.broken(Some(out), &self.exit))));
        }
        match ready!(self.queue.poll_recv(context)) {
            Some(Out::Bytes(bytes)) => {
                self.recorder.bytes(&bytes);
                return Poll::Ready(Some(Ok(bytes)));
            }
            Some(Out::End) | None => {
                self.recorder.close(Role::Server, Closing::Clean);
                return Poll::Ready(None);
            }
            Some(Out::Flush | Out::Head(_)) => {}
            out @ Some(Out::Reset | Out::Exit(_)) => self.breaking = out,
        }
        // hyper writes what it holds when a body is not ready.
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

/// Cuts a response into frames as a client would. With no tap it does nothing.
struct Recorder {
    tap: Option<Tap>,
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
        rest.into_iter().for_each(|frame| tap.record(Role::Server, Wire::Frame(frame)));
        tap.record(sender, Wire::Closed(closing));
    }

    fn broken(&mut self, cause: Option<Out>, exit: &watch::Sender<Option<u8>>) -> io::Error {
        if let Some(Out::Exit(status)) = cause {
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
