//! A run that takes the server's word for literal expectations, and notes what it said.

use std::borrow::Cow;
use std::sync::{Arc, Mutex};

use mcp_proctor_scenarios::language::{Sighting, Step, Variables};
use mcp_proctor_scenarios::{Revision, Transport};

use super::player::Player;
use crate::sync::lock;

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
    pub fn take(&self) -> Vec<Noted> {
        std::mem::take(&mut lock(&self.0))
    }
}

impl Player<'_> {
    /// What a step expects: as it is written or, if sightings are noted, after `revise`. A precondition stays.
    pub fn expected<'e, T: Clone>(
        &self,
        step: &Step,
        written: &'e T,
        revise: impl FnOnce(&mut T, &Variables, &mut Vec<Sighting>),
    ) -> Cow<'e, T> {
        let Some(notebook) = self.stage.options.sightings.as_ref().filter(|_| step.or_skip.is_none()) else {
            return Cow::Borrowed(written);
        };
        let (mut revised, mut sightings) = (written.clone(), Vec::new());
        revise(&mut revised, &self.variables, &mut sightings);
        let (revision, transport) = (self.stage.revision, self.stage.connector.transport);
        let note = |sighting| Noted { sighting, scenario: self.scenario.heading.name.clone(), revision, transport };
        lock(&notebook.0).extend(sightings.into_iter().map(note));
        Cow::Owned(revised)
    }
}
