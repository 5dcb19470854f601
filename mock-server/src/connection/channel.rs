//! The queue of bytes that are to be written to one byte stream or one HTTP response.

use std::collections::VecDeque;
use std::sync::Arc;

use bytes::Bytes;
use http::HeaderMap;
use parking_lot::Mutex;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

/// How many of a stream's latest events can be replayed.
const KEPT_EVENTS: usize = 256;

/// An instruction to the transport that writes a channel.
pub(crate) enum Output {
    /// Start the HTTP response. If the head has no body, more output follows.
    Head(Box<Head>),
    Bytes(Bytes),
    /// Write what came before, without waiting for more.
    Flush,
    /// End the stream in the normal way.
    End,
    /// Break the connection.
    Reset,
    /// End the whole server, with this exit status.
    Exit(u8),
}

pub(crate) struct Head {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Option<Bytes>,
}

pub(crate) struct Channel {
    pub is_http: bool,
    queue: UnboundedSender<Output>,
    state: Mutex<ChannelState>,
}

#[derive(Default)]
struct ChannelState {
    has_head: bool,
    finished: bool,
    store: Option<EventStore>,
}

/// What a resumable stream has sent.
#[derive(Default)]
struct EventStore {
    /// The first half of each of the stream's event ids.
    stream_number: u64,
    /// Whether this is a GET stream, which never ends by itself.
    is_get_stream: bool,
    latest_event: u64,
    events: VecDeque<(u64, Bytes)>,
    /// The response on which the client has resumed this stream.
    successor: Option<Arc<Channel>>,
}

/// The place in a stream that a `Last-Event-ID` names.
pub(crate) struct ResumePoint {
    pub is_get_stream: bool,
    stream: Arc<Channel>,
    last_event: u64,
}

impl Channel {
    pub fn for_byte_stream() -> (Arc<Channel>, UnboundedReceiver<Output>) {
        Channel::new(false)
    }

    pub fn for_http_response() -> (Arc<Channel>, UnboundedReceiver<Output>) {
        Channel::new(true)
    }

    fn new(is_http: bool) -> (Arc<Channel>, UnboundedReceiver<Output>) {
        let (queue, receiver) = unbounded_channel();
        (Arc::new(Channel { is_http, queue, state: Mutex::default() }), receiver)
    }

    /// Whether this is an HTTP response that has not begun.
    pub fn needs_head(&self) -> bool {
        self.is_http && !self.state.lock().has_head
    }

    /// Queues `output` here or, if the client has resumed this stream, on the response that continues it.
    pub fn put(&self, output: Output) {
        let mut state = self.state.lock();
        if matches!(output, Output::Head(_)) {
            state.has_head = true;
        }
        let Some(store) = &mut state.store else { return self.enqueue(output) };
        if let Output::Bytes(bytes) = &output {
            store.events.push_back((store.latest_event, bytes.clone()));
            if store.events.len() > KEPT_EVENTS {
                store.events.pop_front();
            }
        }
        store.successor.as_deref().unwrap_or(self).enqueue(output);
    }

    fn enqueue(&self, output: Output) {
        // Sending fails only if the client has gone, which is no error.
        let _ = self.queue.send(output);
    }

    /// Ends the stream for good: a client that resumes it gets the kept events and nothing more.
    pub fn finish(&self) {
        self.state.lock().finished = true;
        self.put(Output::End);
    }

    /// Resolves when the transport has stopped reading this channel.
    pub async fn closed(&self) {
        self.queue.closed().await;
    }

    /// Makes the stream resumable from now on.
    pub fn keep_events(&self, stream_number: u64, is_get_stream: bool) {
        self.state.lock().store = Some(EventStore { stream_number, is_get_stream, ..EventStore::default() });
    }

    /// The id for the next event, if the stream is resumable.
    pub fn next_event_id(&self) -> Option<String> {
        let mut state = self.state.lock();
        let store = state.store.as_mut()?;
        store.latest_event += 1;
        Some(format!("{}-{}", store.stream_number, store.latest_event))
    }

    /// Where to resume after `event_id`, if that is one of this stream's ids.
    pub fn resume_point(self: &Arc<Self>, event_id: &str) -> Option<ResumePoint> {
        let (stream_number, event) = event_id.split_once('-')?;
        let state = self.state.lock();
        let store = state.store.as_ref()?;
        if stream_number.parse() != Ok(store.stream_number) {
            return None;
        }
        Some(ResumePoint { is_get_stream: store.is_get_stream, stream: self.clone(), last_event: event.parse().ok()? })
    }
}

impl ResumePoint {
    /// Replays the later events on `successor`, and ends the earlier response. A request's stream goes on there.
    pub fn resume_on(&self, successor: &Arc<Channel>) {
        let mut state = self.stream.state.lock();
        let finished = state.finished;
        let Some(store) = &mut state.store else { return };
        for (number, bytes) in &store.events {
            if *number > self.last_event {
                successor.enqueue(Output::Bytes(bytes.clone()));
            }
        }
        let earlier_response = store.successor.take().unwrap_or_else(|| self.stream.clone());
        earlier_response.enqueue(Output::End);
        if store.is_get_stream {
            return;
        }
        if finished {
            successor.enqueue(Output::End);
        } else {
            store.successor = Some(successor.clone());
        }
    }
}
