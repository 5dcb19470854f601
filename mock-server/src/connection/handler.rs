//! The traits through which a connection reaches whatever answers its inputs.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::future::BoxFuture;
use mcp_proctor_scenarios::wire::RequestHead;

use super::{Exchange, Input, Packet, Peer};
use crate::Replies;

/// Answers inputs. The reference server is a handler, and so is a script that wraps it.
pub(crate) trait Handler: Send + Sync {
    fn connection_settings(&self) -> &ConnectionSettings;

    /// The client that an HTTP request comes from, before the request is checked.
    fn peer_of(&self, head: &RequestHead) -> Arc<Peer>;

    /// Deals with `input`, by passing the work for it to [`Exchange::run`].
    fn handle(self: Arc<Self>, exchange: Arc<Exchange>, input: Input) -> BoxFuture<'static, ()>;

    /// A hint for the error message of a request that nothing can answer.
    fn explain_unanswered(&self, _exchange: &Exchange, _input: &Input) -> Option<String> {
        None
    }
}

/// Takes each packet of one exchange before it is sent, and decides what to deliver in its place.
pub(crate) trait Interceptor: Send + Sync {
    fn intercept<'a>(&'a self, exchange: &'a Exchange, packet: Packet) -> BoxFuture<'a, ()>;
}

/// What all connections of one mock share.
pub(crate) struct ConnectionSettings {
    pub replies: Replies,
    /// Whether a session's streams keep their events, so that they can be resumed.
    pub event_store: bool,
    next_number: AtomicU64,
}

impl ConnectionSettings {
    pub fn new(replies: Replies, event_store: bool) -> ConnectionSettings {
        ConnectionSettings { replies, event_store, next_number: AtomicU64::new(1) }
    }

    /// A number that this mock has not used before, for an id.
    pub fn next_number(&self) -> u64 {
        self.next_number.fetch_add(1, Ordering::Relaxed)
    }
}
