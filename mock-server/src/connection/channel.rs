//! The way out: a queue of bytes for one byte stream or one HTTP response.

use std::collections::VecDeque;
use std::sync::Arc;

use bytes::Bytes;
use http::HeaderMap;
use parking_lot::Mutex;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

/// How many of a stream's latest events can be replayed.
const KEPT_EVENTS: usize = 256;

pub(crate) enum Out {
    /// The start of an HTTP response. Without a body, more follows.
    Head(Box<Head>),
    Bytes(Bytes),
    /// What came before is written on its own.
    Flush,
    End,
    Reset,
    Exit(u8),
}

pub(crate) struct Head {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Option<Bytes>,
}

pub(crate) struct Channel {
    pub is_http: bool,
    queue: UnboundedSender<Out>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    has_head: bool,
    finished: bool,
    store: Option<Store>,
}

/// What a resumable stream has sent.
#[derive(Default)]
struct Store {
    stream: u64,
    /// Whether it is a GET stream, which has no end of its own.
    standalone: bool,
    issued: u64,
    events: VecDeque<(u64, Bytes)>,
    /// The response that has taken this stream over.
    successor: Option<Arc<Channel>>,
}

impl Channel {
    pub fn new(is_http: bool) -> (Arc<Channel>, UnboundedReceiver<Out>) {
        let (queue, receiver) = unbounded_channel();
        (Arc::new(Channel { is_http, queue, state: Mutex::default() }), receiver)
    }

    /// Whether this is an HTTP response that has not begun.
    pub fn needs_head(&self) -> bool {
        self.is_http && !self.state.lock().has_head
    }

    pub fn put(&self, out: Out) {
        let mut state = self.state.lock();
        state.has_head |= matches!(out, Out::Head(_));
        if let (Some(store), Out::Bytes(bytes)) = (&mut state.store, &out) {
            store.events.push_back((store.issued, bytes.clone()));
            store.events.drain(..store.events.len().saturating_sub(KEPT_EVENTS));
        }
        let queue = state.store.as_ref().and_then(|store| store.successor.as_deref()).unwrap_or(self);
        // A client that has gone is no error.
        let _ = queue.queue.send(out);
    }

    /// Says that nothing more will be sent, now or after resuming.
    pub fn finish(&self) {
        self.state.lock().finished = true;
        self.put(Out::End);
    }

    /// Resolves when nothing reads this any longer.
    pub async fn closed(&self) {
        self.queue.closed().await;
    }

    /// Keeps events from now on, under the number `stream`.
    pub fn keep_events(&self, stream: u64, standalone: bool) {
        self.state.lock().store = Some(Store { stream, standalone, ..Store::default() });
    }

    /// The id for the next event, if events are kept.
    pub fn next_event_id(&self) -> Option<String> {
        let mut state = self.state.lock();
        let store = state.store.as_mut()?;
        store.issued += 1;
        Some(format!("{}-{}", store.stream, store.issued))
    }

    /// If this stream issued `event_id`: the event's number, and whether this is a GET stream.
    pub fn issued(&self, event_id: &str) -> Option<(u64, bool)> {
        let (stream, event) = event_id.split_once('-')?;
        let state = self.state.lock();
        let store = state.store.as_ref().filter(|store| stream.parse() == Ok(store.stream))?;
        Some((event.parse().ok()?, store.standalone))
    }

    /// Replays to `successor` what followed `event`. A request's stream then goes on there.
    pub fn resume(&self, event: u64, successor: &Arc<Channel>) {
        let mut state = self.state.lock();
        let finished = state.finished;
        let Some(store) = &mut state.store else { return };
        for (_, bytes) in store.events.iter().filter(|(number, _)| *number > event) {
            let _ = successor.queue.send(Out::Bytes(bytes.clone()));
        }
        let _ = store.successor.take().as_deref().unwrap_or(self).queue.send(Out::End);
        match (store.standalone, finished) {
            (true, _) => {}
            (false, true) => drop(successor.queue.send(Out::End)),
            (false, false) => store.successor = Some(successor.clone()),
        }
    }
}
