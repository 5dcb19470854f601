//! Holds what came back, or a value, against what a step expects.

use std::borrow::Cow;
use std::sync::Arc;

use mcp_proctor_scenarios::language::{
    Exchange, Mismatch, Observation, ObservedValue, Pattern, Step, Template, Variables,
};

use super::Player;
use crate::connect::session::Call;
use crate::options::ObservedInScenario;
use crate::server::blame::StepOutcome;
use crate::server::steps::{Driver, StepSpec, Stop, exchange};

impl Player<'_, '_> {
    /// Plays a `value` step.
    pub(super) fn match_value(
        &mut self,
        step: &Step,
        spec: &StepSpec<'_>,
        template: &Template,
        pattern: &Pattern,
    ) -> Result<bool, Stop> {
        let value = self.or_stop(template.apply(None, &self.variables))?;
        let pattern = updated(self.driver, spec, pattern, |pattern, observed| {
            if let Some(value) = &value
                && !self.driver.has_saved_outage()
            {
                pattern.revise(value, "", &self.variables, observed);
            }
        });
        let comparison = pattern.check(value.as_ref(), &mut self.variables);
        let comparison = in_own_words(comparison, step, &self.variables);
        self.driver.judge_comparison(spec, comparison, |_, mismatch| self.origins.evidence(template, mismatch))
    }

    /// Checks what a step that sends something has `seen`. `waited` says how long it has been repeated in vain.
    pub(super) async fn check_reply(
        &mut self,
        step: &Step,
        spec: &StepSpec<'_>,
        written: &Exchange,
        (call, seen): (Call, Observation),
        waited: Option<String>,
    ) -> Result<bool, Stop> {
        let Player { driver, variables, origins, .. } = self;
        let call = Arc::new(call);
        let expect = match written.eventually {
            // The last reply to a step that waited in vain is not what the step should have waited for.
            Some(_) => Cow::Borrowed(&written.expect),
            None => {
                updated(driver, spec, &written.expect, |expect, observed| expect.revise(&seen, variables, observed))
            }
        };
        let mut comparison = expect.check(&seen, exchange::wants_reply(spec, &call), variables);
        if let Some(waited) = waited {
            comparison = comparison.map_err(|mismatch| {
                let message = format!("{mismatch}, {waited}");
                mismatch.saying(message)
            });
        }
        for name in written.expect.captured_names() {
            origins.note_captured(name, &call);
        }
        if let Some(name) = &written.save {
            if expect.is_outage(&seen, variables) {
                driver.note_saved_outage();
            }
            let mut saved = seen.to_value();
            if let Some(responses) = driver.session().input_responses(&call) {
                saved["input_responses"] = responses.into();
            }
            variables.set(name, saved);
            origins.note_saved(name, &call);
        }
        let is_tested = exchange::judge(driver, spec, &call, in_own_words(comparison, step, variables)).await?;
        if let Some(budget) = written.within
            && call.elapsed > budget
        {
            let text = format!("expected a reply within {budget:?}, and it took {:.1?}", call.elapsed);
            return Err(driver.stop_with(StepOutcome::OverBudget(text), spec, call.traffic().into()));
        }
        Ok(is_tested)
    }
}

/// Gives a mismatch the words of the step's `saying`, if it has one that can be filled in.
pub fn in_own_words(
    comparison: Result<(), Box<Mismatch>>,
    step: &Step,
    variables: &Variables,
) -> Result<(), Box<Mismatch>> {
    comparison.map_err(|mismatch| match step.saying.as_ref().map(|text| text.string(variables)) {
        Some(Ok(words)) => mismatch.saying(words),
        Some(Err(_)) | None => mismatch,
    })
}

/// A step's expectation as it is written or, under `--update`, after `revise` has made it match what was seen.
/// A precondition is never updated.
fn updated<'e, T: Clone>(
    driver: &Driver<'_>,
    step: &StepSpec<'_>,
    written: &'e T,
    revise: impl FnOnce(&mut T, &mut Vec<ObservedValue>),
) -> Cow<'e, T> {
    let context = driver.context();
    let (Some(all_observed), None) = (&context.options().observed_values, step.or_skip) else {
        return Cow::Borrowed(written);
    };
    let mut revised = written.clone();
    let mut observed = Vec::new();
    revise(&mut revised, &mut observed);
    all_observed.extend(observed.into_iter().map(|observed| ObservedInScenario {
        observed,
        scenario: driver.scenario().heading.name.clone(),
        revision: context.revision(),
        transport: context.transport(),
    }));
    Cow::Owned(revised)
}
