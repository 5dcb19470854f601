//! What the server remembers of a client: one for each byte stream or session.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use foldhash::{HashMap, HashSet};
use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::wire::Id;
use parking_lot::{Mutex, MutexGuard};
use ring::rand::{SystemRandom, generate};
use serde_json::Value;
use tokio::sync::{Notify, oneshot};
use tokio::time::Instant;

use crate::connection::channel::Channel;
use crate::script::Memory;

/// Past this many sessions, the one that has been idle longest is ended.
const MAX_SESSIONS: usize = 10_000;

#[derive(Default)]
pub(crate) struct Peer {
    /// The stream that carries every message to this client, on the transports that have one.
    pub home: Option<Arc<Channel>>,
    pub memory: Mutex<Memory>,
    state: Mutex<PeerState>,
    ending: Notify,
}

#[derive(Default)]
pub(crate) struct PeerState {
    pub handshake: Option<Handshake>,
    /// The revision of the latest request.
    pub revision: Option<Revision>,
    pub initialized: bool,
    pub log_level: Option<usize>,
    pub subscribed: HashSet<String>,
    /// The client's requests that are still running. Each sender cancels one.
    pub running: HashMap<Id, oneshot::Sender<()>>,
    /// Our requests that await the client's response.
    pub awaited: HashMap<Id, oneshot::Sender<Value>>,
    /// The latest streams, which can be resumed.
    pub streams: VecDeque<Arc<Channel>>,
    ended: bool,
}

#[derive(Clone)]
pub(crate) struct Handshake {
    pub revision: Revision,
    pub capabilities: Arc<Value>,
}

impl Peer {
    pub fn at_home(home: Arc<Channel>) -> Arc<Peer> {
        Arc::new(Peer { home: Some(home), ..Peer::default() })
    }

    pub fn state(&self) -> MutexGuard<'_, PeerState> {
        self.state.lock()
    }

    pub fn end(&self) {
        self.state().ended = true;
        self.ending.notify_waiters();
    }

    pub async fn ended(&self) {
        let ending = self.ending.notified();
        if !self.state().ended {
            ending.await;
        }
    }
}

/// The HTTP sessions, bounded in number and in idle time.
pub(crate) struct Sessions {
    timeout: Duration,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    by_id: BTreeMap<Arc<str>, Session>,
    by_use: BTreeMap<u64, Arc<str>>,
    uses: u64,
}

struct Session {
    peer: Arc<Peer>,
    last_use: u64,
    used_at: Instant,
}

impl Sessions {
    pub fn new(timeout: Duration) -> Sessions {
        Sessions { timeout, table: Mutex::default() }
    }

    /// Gives `peer` a session, and returns its id.
    pub fn open(&self, peer: Arc<Peer>) -> Arc<str> {
        let random: [u8; 24] = generate(&SystemRandom::new()).expect("the system has a random source").expose();
        let id: Arc<str> = URL_SAFE_NO_PAD.encode(random).into();
        let mut table = self.table.lock();
        while let Some(idlest) = table.by_use.values().next().cloned()
            && (table.by_id.len() >= MAX_SESSIONS || self.has_expired(&table.by_id[&idlest]))
        {
            table.end(&idlest);
        }
        table.insert(id.clone(), peer);
        id
    }

    pub fn find(&self, id: &str) -> Option<Arc<Peer>> {
        let mut table = self.table.lock();
        let (id, session) = table.remove(id)?;
        if self.has_expired(&session) {
            session.peer.end();
            return None;
        }
        table.insert(id, session.peer.clone());
        Some(session.peer)
    }

    pub fn end(&self, id: &str) {
        self.table.lock().end(id);
    }

    /// A session of HTTP+SSE lasts as long as its stream.
    fn has_expired(&self, session: &Session) -> bool {
        session.peer.home.is_none() && session.used_at.elapsed() > self.timeout
    }
}

impl Table {
    fn insert(&mut self, id: Arc<str>, peer: Arc<Peer>) {
        self.uses += 1;
        self.by_use.insert(self.uses, id.clone());
        self.by_id.insert(id, Session { peer, last_use: self.uses, used_at: Instant::now() });
    }

    fn remove(&mut self, id: &str) -> Option<(Arc<str>, Session)> {
        let (id, session) = self.by_id.remove_entry(id)?;
        self.by_use.remove(&session.last_use);
        Some((id, session))
    }

    fn end(&mut self, id: &str) {
        if let Some((_, session)) = self.remove(id) {
            session.peer.end();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn abandoned_sessions_are_freed_and_one_in_use_is_kept() {
        let sessions = Sessions::new(Duration::MAX);
        let (used, abandoned) = (sessions.open(Arc::default()), Arc::<Peer>::default());
        sessions.open(abandoned.clone());
        for _ in 0..MAX_SESSIONS {
            sessions.open(Arc::default());
            assert!(sessions.find(&used).is_some());
        }
        assert_eq!(Arc::strong_count(&abandoned), 1);
        let table = sessions.table.lock();
        assert_eq!((table.by_id.len(), table.by_use.len()), (MAX_SESSIONS, MAX_SESSIONS));
    }
}
