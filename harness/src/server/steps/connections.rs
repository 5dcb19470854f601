//! The sessions that one scenario has open, by the names that its `connect` steps gave them.

use indexmap::IndexMap;

use crate::connect::session::Session;

/// The name of a scenario's first connection.
pub const MAIN: &str = "main";

pub struct Connections {
    sessions: IndexMap<String, Session>,
    /// The one that steps are played on. It may be closed, and the next step then opens it again.
    current: String,
}

impl Connections {
    pub fn new(main: Option<Session>) -> Connections {
        let sessions = main.map(|session| (MAIN.to_owned(), session)).into_iter().collect();
        Connections { sessions, current: MAIN.to_owned() }
    }

    pub fn current_name(&self) -> &str {
        &self.current
    }

    pub fn switch_to(&mut self, name: &str) {
        name.clone_into(&mut self.current);
    }

    pub fn get(&self, name: &str) -> Option<&Session> {
        self.sessions.get(name)
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut Session> {
        self.sessions.get_mut(name)
    }

    pub fn current(&self) -> Option<&Session> {
        self.sessions.get(&self.current)
    }

    pub fn current_mut(&mut self) -> Option<&mut Session> {
        self.sessions.get_mut(&self.current)
    }

    pub fn all(&self) -> impl Iterator<Item = &Session> {
        self.sessions.values()
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut Session> {
        self.sessions.values_mut()
    }

    pub fn is_empty(&self) -> bool {
        self.sessions.is_empty()
    }

    /// Adds a session under the current name.
    pub fn insert_current(&mut self, session: Session) -> &mut Session {
        self.sessions.entry(self.current.clone()).insert_entry(session).into_mut()
    }

    pub fn remove(&mut self, name: &str) -> Option<Session> {
        self.sessions.shift_remove(name)
    }

    /// Removes the session that was opened last, and returns it with its name.
    pub fn pop(&mut self) -> Option<(String, Session)> {
        self.sessions.pop()
    }
}
