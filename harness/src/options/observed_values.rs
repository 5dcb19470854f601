//! A run that takes the server's word for literal expectations, and notes what it said.

use std::sync::Arc;

use mcp_proctor_scenarios::language::ObservedValue;
use mcp_proctor_scenarios::{Revision, Transport};
use parking_lot::Mutex;

/// Clones share what has been noted.
#[derive(Clone, Default)]
pub struct ObservedValues(Arc<Mutex<Vec<ObservedInScenario>>>);

pub struct ObservedInScenario {
    pub observed: ObservedValue,
    pub scenario: String,
    pub revision: Revision,
    pub transport: Transport,
}

impl ObservedValues {
    pub(crate) fn extend(&self, noted: impl IntoIterator<Item = ObservedInScenario>) {
        self.0.lock().extend(noted);
    }

    pub fn take(&self) -> Vec<ObservedInScenario> {
        std::mem::take(&mut self.0.lock())
    }
}
