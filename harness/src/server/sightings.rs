//! A run that takes the server's word for literal expectations, and notes what it said.

use std::borrow::Cow;

use mcp_proctor_scenarios::language::{Sighting, Step, Variables};

use super::player::Player;
use crate::options::Noted;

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
        notebook.extend(sightings.into_iter().map(note));
        Cow::Owned(revised)
    }
}
