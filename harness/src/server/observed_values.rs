//! A run that takes the server's word for literal expectations, and notes what it said.

use std::borrow::Cow;

use mcp_proctor_scenarios::language::{ObservedValue, Step, Variables};

use super::player::Player;
use crate::options::ObservedInScenario;

impl Player<'_> {
    /// What a step expects: as it is written or, if observed_values are noted, after `revise`. A precondition stays.
    pub fn expected<'e, T: Clone>(
        &self,
        step: &Step,
        written: &'e T,
        revise: impl FnOnce(&mut T, &Variables, &mut Vec<ObservedValue>),
    ) -> Cow<'e, T> {
        let Some(notebook) = self.stage.options.observed_values.as_ref().filter(|_| step.or_skip.is_none()) else {
            return Cow::Borrowed(written);
        };
        let (mut revised, mut observed_values) = (written.clone(), Vec::new());
        revise(&mut revised, &self.variables, &mut observed_values);
        let (revision, transport) = (self.stage.revision, self.stage.connector.transport);
        let note = |observed| ObservedInScenario {
            observed,
            scenario: self.scenario.heading.name.clone(),
            revision,
            transport,
        };
        notebook.extend(observed_values.into_iter().map(note));
        Cow::Owned(revised)
    }
}
