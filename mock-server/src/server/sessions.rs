//! The HTTP sessions, bounded in number and in idle time.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use parking_lot::Mutex;
use ring::rand::{SystemRandom, generate};
use tokio::time::Instant;

use crate::connection::Peer;

/// Past this many sessions, the one that has been idle longest is ended.
const MAX_SESSIONS: usize = 10_000;

/// An id that cannot be guessed, for a session or a task.
pub(super) fn random_id() -> String {
    let random: [u8; 24] = generate(&SystemRandom::new()).expect("the system has a random source").expose();
    URL_SAFE_NO_PAD.encode(random)
}

pub(super) struct Sessions {
    timeout: Duration,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    by_id: BTreeMap<Arc<str>, Session>,
    /// The ids by `last_use`, so the first has been idle longest.
    by_use: BTreeMap<u64, Arc<str>>,
    /// How often any session has been used.
    uses: u64,
}

struct Session {
    peer: Arc<Peer>,
    /// The value of `Table::uses` when this session was last used.
    last_use: u64,
    used_at: Instant,
}

impl Sessions {
    pub fn new(timeout: Duration) -> Sessions {
        Sessions { timeout, table: Mutex::default() }
    }

    /// Gives `peer` a session, and returns its id.
    pub fn open(&self, peer: Arc<Peer>) -> Arc<str> {
        let id: Arc<str> = random_id().into();
        let mut table = self.table.lock();
        while let Some(idlest) = table.by_use.values().next().cloned()
            && (table.by_id.len() >= MAX_SESSIONS || self.has_expired(&table.by_id[&idlest]))
        {
            table.end(&idlest);
        }
        table.insert(id.clone(), peer);
        id
    }

    /// The client with this session id. Finding it counts as a use of the session.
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

    /// A session of HTTP+SSE never expires: it lasts as long as its stream.
    fn has_expired(&self, session: &Session) -> bool {
        session.peer.sole_stream.is_none() && session.used_at.elapsed() > self.timeout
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
        let used = sessions.open(Arc::default());
        let abandoned = Arc::<Peer>::default();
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
