//! What the mock remembers of one client. Each byte stream and each session has its own.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use http::Extensions;
use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::wire::Id;
use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;
use tokio::sync::{Notify, oneshot};

use super::Channel;

#[derive(Default)]
pub(crate) struct Peer {
    /// The one stream that carries every message to this client. Streamable HTTP has none.
    pub sole_stream: Option<Arc<Channel>>,
    /// Whether this stands for all HTTP callers that have no session.
    pub is_anonymous: bool,
    /// What a handler keeps for this client, by its type.
    pub extensions: Mutex<Extensions>,
    state: Mutex<PeerState>,
    ending: Notify,
}

#[derive(Default)]
pub(crate) struct PeerState {
    pub handshake: Option<Handshake>,
    /// The revision of the latest request.
    pub revision: Option<Revision>,
    /// Whether the client has sent `notifications/initialized`.
    pub initialized: bool,
    pub log_level: Option<usize>,
    /// The URIs of the resources that the client has subscribed to.
    pub subscribed: HashSet<String>,
    /// The client's requests that are still running. Each sender cancels one.
    pub running: HashMap<Id, oneshot::Sender<()>>,
    /// Our requests that await the client's response.
    pub awaited: HashMap<Id, oneshot::Sender<Value>>,
    pub resumable_streams: VecDeque<Arc<Channel>>,
    ended: bool,
}

/// What `initialize` settled.
#[derive(Clone)]
pub(crate) struct Handshake {
    pub revision: Revision,
    /// The client's capabilities.
    pub capabilities: Arc<Value>,
}

impl Peer {
    pub fn on_stream(stream: Arc<Channel>) -> Arc<Peer> {
        Arc::new(Peer { sole_stream: Some(stream), ..Peer::default() })
    }

    pub fn anonymous() -> Arc<Peer> {
        Arc::new(Peer { is_anonymous: true, ..Peer::default() })
    }

    pub fn state(&self) -> MutexGuard<'_, PeerState> {
        self.state.lock()
    }

    pub fn negotiated_revision(&self) -> Option<Revision> {
        self.state().handshake.as_ref().map(|handshake| handshake.revision)
    }

    /// Removes a request from the running ones, unless a later request with the same id has taken its place.
    pub(super) fn forget_finished_request(&self, id: &Id) {
        let running = &mut self.state().running;
        if running.get(id).is_some_and(oneshot::Sender::is_closed) {
            running.remove(id);
        }
    }

    /// Records that the client's byte stream or session has ended.
    pub fn end(&self) {
        self.state().ended = true;
        self.ending.notify_waiters();
    }

    /// Resolves once [`Peer::end`] has been called.
    pub async fn ended(&self) {
        let ending = self.ending.notified();
        if !self.state().ended {
            ending.await;
        }
    }
}
