//! For `--update`: the values that a server sent where a scenario expects other literal ones.

use std::sync::Arc;

use mcp_proctor_scenarios::language::ObservedValue;
use mcp_proctor_scenarios::{Revision, Transport};
use parking_lot::Mutex;

/// Clones share what has been noted.
#[derive(Clone, Default)]
pub struct ObservedValues(Arc<Mutex<Vec<ObservedInScenario>>>);

/// One such value, and the scenario, revision and transport in which it was seen.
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

    /// Removes and returns all that has been noted.
    pub fn take(&self) -> Vec<ObservedInScenario> {
        std::mem::take(&mut self.0.lock())
    }
}
