//! The settings that the reference server goes by.

use std::time::Duration;

use mcp_proctor_scenarios::{Era, Revision, Revisions};

use crate::Feature;

/// Each field means what the public `Config`'s field of the same name means.
pub(crate) struct ServerSettings {
    pub revisions: Revisions,
    pub sessions: bool,
    pub get_stream: bool,
    pub page_size: Option<usize>,
    pub keep_alive: Option<Duration>,
    pub session_timeout: Duration,
    pub lists_change: bool,
    pub builtin: bool,
    pub schema_fixture: bool,
    pub without: Vec<Feature>,
}

impl ServerSettings {
    pub(super) fn speaks(&self, era: Era) -> bool {
        self.revisions.newest_in(era).is_some()
    }

    /// The revision called `name`, if it belongs to `era` and the server speaks it.
    pub(super) fn spoken_revision(&self, era: Era, name: &str) -> Option<Revision> {
        let revision = Revision::named(name)?;
        let is_in_era = revision.is_modern() == (era == Era::Modern);
        (is_in_era && self.revisions.contains(revision)).then_some(revision)
    }

    /// The legacy revision that a client gets: the one that it offers if we speak that, or else our newest.
    pub(super) fn negotiate(&self, offered: Option<&str>) -> Option<Revision> {
        let accepted = offered.and_then(|name| self.spoken_revision(Era::Legacy, name));
        accepted.or(self.revisions.newest_in(Era::Legacy))
    }

    /// The names of the modern revisions that the server speaks, newest first.
    pub(super) fn modern_versions(&self) -> Vec<&'static str> {
        let spoken = Era::Modern.revisions().rev().filter(|revision| self.revisions.contains(*revision));
        spoken.map(|revision| revision.as_str()).collect()
    }
}
