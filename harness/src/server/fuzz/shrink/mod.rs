//! Confirms a bug on a fresh server, and shrinks it to the fewest calls and the simplest values.
//!
//! A launch can take as long as a thousand calls. So a bug that depends only on the things that its own calls make is
//! shrunk on the running server, and only the end result is tried on a fresh one.

mod simpler;
mod trials;

use std::time::Duration;

use indexmap::IndexSet;
use tokio::time::Instant;
pub use trials::Reproduction;
use trials::{Launch, Trials, are_same_calls};

use super::caller::{Caller, Unreachable};
use super::marker::Markers;
use super::properties::Habits;
use super::replay::{related, with_makers, with_origins};
use super::step::{Step, StepId};
use super::symptom::Symptom;

const MAX_ATTEMPTS: usize = 2000;

pub struct Shrinker<'s, 'a> {
    trials: Trials<'s, 'a>,
    /// The shortest sequence that has shown the bug.
    steps: Vec<Step>,
    attempts: usize,
    deadline: Instant,
}

impl<'s, 'a> Shrinker<'s, 'a> {
    pub fn new(
        caller: &'s mut Caller<'a>,
        habits: &'s mut Habits,
        markers: &'s mut Markers,
        symptom: &'s Symptom,
    ) -> Self {
        let trials = Trials::new(caller, habits, markers, symptom);
        Shrinker { trials, steps: Vec::new(), attempts: 0, deadline: Instant::now() }
    }

    /// Returns `None` if no guess shows the bug again. Shrinking stops after `time`.
    pub async fn shrink(
        mut self,
        guesses: Vec<Vec<Step>>,
        time: Duration,
    ) -> Result<Option<Reproduction>, Unreachable> {
        let mut too_short = None;
        for guess in guesses {
            // Most patterns that show only once were chance, and are not worth a launch for each guess.
            let launch = if self.trials.may_be_chance() { Launch::AfterBug } else { Launch::Always };
            if self.trials.shows_bug(&guess, launch).await? {
                self.steps = self.trials.as_played().iter().map(|(step, _)| step.clone()).collect();
                break;
            }
            too_short.get_or_insert(guess);
        }
        if self.steps.is_empty() {
            return Ok(None);
        }
        self.deadline = Instant::now() + time;
        let guess = self.steps.clone();
        let successes =
            self.trials.as_played().iter().filter(|(_, has_succeeded)| *has_succeeded).map(|(step, _)| step.id);
        let without_refusals = with_makers(guess.iter(), successes);
        if self.can_share_a_server(too_short).await? {
            self.drop_steps(Launch::Never).await?;
            self.join_things(Launch::Never).await?;
            self.simplify_values(Launch::Never).await?;
            self.drop_steps(Launch::Never).await?;
            if let Some(reproduction) = self.trials.confirm(&self.steps).await? {
                return Ok(Some(reproduction));
            }
            self.steps.clone_from(&guess);
        }

        self.cut_at_cause().await?;
        if without_refusals.len() < self.steps.len() {
            self.attempt(without_refusals, Launch::Always).await?;
        }
        self.drop_steps(Launch::Always).await?;
        self.join_things(Launch::Always).await?;
        let fewest = self.steps.clone();
        self.simplify_values(Launch::AfterBug).await?;
        if !are_same_calls(&self.steps, &fewest) {
            self.drop_steps(Launch::Always).await?;
        }
        let mut candidates = vec![self.steps, fewest, guess];
        candidates.dedup_by(|one, other| are_same_calls(one, other));
        for steps in candidates {
            if let Some(reproduction) = self.trials.confirm(&steps).await? {
                return Ok(Some(reproduction));
            }
        }
        Ok(self.trials.into_unconfirmed())
    }

    /// Whether the server that has just shown the bug shows it again with the same steps, and not with too few.
    async fn can_share_a_server(&mut self, too_short: Option<Vec<Step>>) -> Result<bool, Unreachable> {
        if !self.trials.is_connected() || self.is_spent() {
            return Ok(false);
        }
        if let Some(steps) = too_short
            && self.trials.shows_bug(&steps, Launch::Never).await?
        {
            return Ok(false);
        }
        self.trials.shows_bug(&self.steps, Launch::Never).await
    }

    fn is_spent(&self) -> bool {
        self.attempts >= MAX_ATTEMPTS || Instant::now() >= self.deadline
    }

    /// Takes `candidate` in place of the steps if it still shows the bug.
    async fn attempt(&mut self, candidate: Vec<Step>, launch: Launch) -> Result<bool, Unreachable> {
        if self.is_spent() || candidate.is_empty() {
            return Ok(false);
        }
        self.attempts += 1;
        let shows_bug = self.trials.shows_bug(&candidate, launch).await?;
        if shows_bug {
            self.steps = candidate;
        }
        Ok(shows_bug)
    }

    /// Finds with one launch the step after which the bug first shows, and tries that step with little else.
    async fn cut_at_cause(&mut self) -> Result<(), Unreachable> {
        if self.steps.len() <= 2 || self.is_spent() {
            return Ok(());
        }
        let Some(cause) = self.trials.find_cause(&self.steps).await? else { return Ok(()) };
        let steps = self.steps.clone();
        let shower = steps.last().filter(|_| !self.trials.is_late_death()).map(|step| step.id);
        let earlier: Vec<&Step> = steps[..cause].iter().collect();
        let choices = [
            vec![steps[cause].id],
            related(&steps[cause], &earlier),
            steps[..=cause].iter().map(|step| step.id).collect(),
        ];
        let mut tried_length = 0;
        for chosen in choices {
            let candidate = with_origins(steps.iter(), chosen.into_iter().chain(shower));
            let is_new = (tried_length + 1..steps.len()).contains(&candidate.len());
            tried_length = candidate.len();
            if is_new && self.attempt(candidate, Launch::Always).await? {
                break;
            }
        }
        Ok(())
    }

    /// Leaves out halves of the steps, then quarters, and so on. A step stays as long as another takes an id from it.
    async fn drop_steps(&mut self, launch: Launch) -> Result<(), Unreachable> {
        // The last step shows the bug, unless that is a death, which may come later than its cause.
        let keeps_last = !self.trials.is_late_death();
        let mut failed: Vec<Vec<StepId>> = Vec::new();
        let mut size = self.steps.len().div_ceil(2);
        while !self.is_spent() {
            let mut end = self.steps.len();
            while end > 0 {
                let (start, length) = (end.saturating_sub(size), self.steps.len());
                let kept = (0..length).filter(|it| !(start..end).contains(it) || (keeps_last && it + 1 == length));
                let candidate = with_makers(self.steps.iter(), kept.map(|position| self.steps[position].id));
                let ids: Vec<StepId> = candidate.iter().map(|step| step.id).collect();
                if ids.len() < length && !failed.contains(&ids) && !self.attempt(candidate, launch).await? {
                    failed.push(ids);
                }
                end = start.min(self.steps.len());
            }
            if size == 1 {
                break;
            }
            size = size.div_ceil(2).min(self.steps.len().div_ceil(2));
        }
        Ok(())
    }

    /// Where one tool has made two things, one may do for both.
    async fn join_things(&mut self, launch: Launch) -> Result<(), Unreachable> {
        for later in self.steps.clone().into_iter().rev() {
            let is_origin = self.steps.iter().flat_map(Step::origins).any(|origin| origin == later.id);
            let first = self.steps.iter().find(|step| step.operation == later.operation && step.id < later.id);
            let Some(first) = first.map(|step| step.id).filter(|_| is_origin) else { continue };
            let candidate = self.edited(|step| {
                let mut step = step.clone();
                step.links.iter_mut().filter(|link| link.origin == later.id).for_each(|link| link.origin = first);
                Some(step)
            });
            self.attempt(candidate, launch).await?;
        }
        Ok(())
    }

    async fn simplify_values(&mut self, launch: Launch) -> Result<(), Unreachable> {
        self.simplify_all_but_one(launch).await?;
        let mut position = self.steps.len();
        while position > 0 && !self.is_spent() {
            position -= 1;
            let id = self.steps[position].id;
            let mut tried = 0;
            while let Some(old) = self.steps.get(position).cloned()
                && let Some(new) = simpler::versions(&old, self.trials.operation_of(&old)).into_iter().nth(tried)
                && !self.is_spent()
            {
                let candidate = self.edited(|step| {
                    step.is_same_call_as(&old).then(|| Step {
                        id: step.id,
                        overlaps_next: step.overlaps_next,
                        ..new.clone()
                    })
                });
                if !self.attempt(candidate, launch).await? {
                    tried += 1;
                }
                position = self.steps.iter().position(|step| step.id == id).unwrap_or_default();
            }
        }
        Ok(())
    }

    /// Most bugs need one particular value at most. This finds it with one trial that shows the bug, and so one launch.
    async fn simplify_all_but_one(&mut self, launch: Launch) -> Result<(), Unreachable> {
        let mut parameters: IndexSet<(usize, String)> = IndexSet::new();
        for step in &self.steps {
            let names = step.arguments.as_object().into_iter().flat_map(|members| members.keys());
            let can_be_simpler =
                |name: &&String| simpler::simplest(step, name, self.trials.operation_of(step)).is_some();
            parameters.extend(names.filter(can_be_simpler).map(|name| (step.operation, name.clone())));
        }
        if parameters.len() < 2 {
            return Ok(());
        }
        for kept in std::iter::once(None).chain(parameters.iter().map(Some)) {
            let candidate = self.edited(|step| {
                let own = parameters.iter().filter(|it| it.0 == step.operation && Some(*it) != kept);
                let operation = self.trials.operation_of(step);
                Some(
                    own.fold(step.clone(), |step, (_, name)| simpler::simplest(&step, name, operation).unwrap_or(step)),
                )
            });
            if self.attempt(candidate, launch).await? || self.is_spent() {
                break;
            }
        }
        Ok(())
    }

    /// The steps with some replaced, and without those that only gave a value which is no longer taken.
    fn edited(&self, replace: impl Fn(&Step) -> Option<Step>) -> Vec<Step> {
        let is_origin = |id: &StepId| self.steps.iter().flat_map(Step::origins).any(|origin| origin == *id);
        let roots = self.steps.iter().map(|step| step.id).filter(|id| !is_origin(id));
        let edited: Vec<Step> = self.steps.iter().map(|step| replace(step).unwrap_or_else(|| step.clone())).collect();
        with_origins(edited.iter(), roots)
    }
}
