//! A run that takes the server's word for literal expectations, and notes what it said.

use std::sync::Arc;

use mcp_proctor_scenarios::language::Sighting;
use mcp_proctor_scenarios::{Revision, Transport};
use parking_lot::Mutex;

/// Clones share what has been noted.
#[derive(Clone, Default)]
pub struct Sightings(Arc<Mutex<Vec<Noted>>>);

pub struct Noted {
    pub sighting: Sighting,
    pub scenario: String,
    pub revision: Revision,
    pub transport: Transport,
}

impl Sightings {
    pub(crate) fn extend(&self, noted: impl IntoIterator<Item = Noted>) {
        self.0.lock().extend(noted);
    }

    pub fn take(&self) -> Vec<Noted> {
        std::mem::take(&mut self.0.lock())
    }
}
