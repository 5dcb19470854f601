//! Plays steps again, with new markers, and with each linked value as the server now gives it.

use std::collections::BTreeSet;

use foldhash::HashMap;
use mcp_proctor_scenarios::json;
use serde_json::Value;

use super::arguments::{IDENTIFIERS, is_harmless};
use super::caller::{Caller, Patience};
use super::extract::Locator;
use super::marker::{self, Markers, Renewal};
use super::step::{Link, Step, StepId};
use crate::tools::words;

/// One playing of a sequence, which may be given piece by piece.
#[derive(Default)]
pub struct Replay {
    new_ids: HashMap<StepId, StepId>,
    renewal: Renewal,
}

impl Replay {
    pub fn on_fresh_server() -> Replay {
        Replay { renewal: Renewal::of_markers_only(), ..Replay::default() }
    }

    /// Stops early if the server is lost. Returns the id of the first step that was played.
    pub async fn play(
        &mut self,
        caller: &mut Caller<'_>,
        steps: &[Step],
        markers: &mut Markers,
        patience: Patience,
    ) -> StepId {
        let first = caller.next_id();
        for group in overlapping_groups(steps) {
            if !caller.is_connected() {
                break;
            }
            let mut renewed = Vec::new();
            for (position, step) in group.iter().enumerate() {
                self.new_ids.insert(step.id, StepId(caller.next_id().0 + position as u64));
                renewed.push(Step { overlaps_next: position + 1 < group.len(), ..self.renew(step, caller, markers) });
            }
            caller.play(renewed, patience).await;
        }
        first
    }

    fn renew(&mut self, step: &Step, caller: &Caller<'_>, markers: &mut Markers) -> Step {
        let mut step = step.clone();
        markers.renew_step(&mut step, &mut self.renewal);
        step.links.retain_mut(|link| {
            let Some(origin) = self.new_ids.get(&link.origin) else { return false };
            link.origin = *origin;
            let mut suffix = Value::from(link.suffix.as_str());
            markers.renew(&mut suffix, &mut self.renewal);
            link.suffix = json::text(&suffix);
            let value = caller.since(*origin).first().and_then(|played| played.value_at(&link.locator));
            let (Some(value), Some(argument)) = (value, step.arguments.pointer_mut(&link.pointer)) else {
                return false;
            };
            in_place_of(argument, link.with_suffix(value.clone())).map(|value| *argument = value).is_some()
        });
        step
    }
}

/// Each group is sent at once. Most have one step.
pub fn overlapping_groups(steps: &[Step]) -> impl Iterator<Item = &[Step]> {
    steps.chunk_by(|step, _| step.overlaps_next)
}

/// `new` as the type of `old`. A text that the search would not have sent is not sent now either.
pub fn in_place_of(old: &Value, new: Value) -> Option<Value> {
    match (old, &new) {
        (Value::String(_), Value::Number(_)) => Some(new.to_string().into()),
        (Value::Number(_), Value::String(text)) => text.parse().ok().map(Value::Number),
        (Value::String(old), Value::String(text)) => {
            let keeps_our_host = text.contains(".invalid") || !old.contains(".invalid");
            (is_harmless(text) && keeps_our_host).then_some(new)
        }
        _ => Some(new),
    }
}

/// The `wanted` steps, with those that they take values from, in their order.
pub fn with_origins<'a>(
    all: impl DoubleEndedIterator<Item = &'a Step>,
    wanted: impl IntoIterator<Item = StepId>,
) -> Vec<Step> {
    select(all, wanted, |_, _| true)
}

/// The same, without the steps from which they take only a value that can stand alone: a text of our own, a plain word
/// or an amount.
pub fn with_makers<'a>(
    all: impl DoubleEndedIterator<Item = &'a Step>,
    wanted: impl IntoIterator<Item = StepId>,
) -> Vec<Step> {
    let is_plain_word = |text: &str| text.chars().all(char::is_alphabetic) && !marker::is_in(text);
    select(all, wanted, |step, link| {
        let stands_alone = match step.arguments.pointer(&link.pointer) {
            Some(Value::String(text)) => is_plain_word(text),
            _ => !words::any_in(&words::stems(&link.pointer), IDENTIFIERS),
        };
        !matches!(link.locator, Locator::Argument(_)) && !stands_alone
    })
}

fn select<'a>(
    all: impl DoubleEndedIterator<Item = &'a Step>,
    wanted: impl IntoIterator<Item = StepId>,
    needs_origin: impl Fn(&Step, &Link) -> bool,
) -> Vec<Step> {
    let mut wanted: BTreeSet<StepId> = wanted.into_iter().collect();
    let mut steps: Vec<Step> = Vec::new();
    for step in all.rev() {
        if wanted.remove(&step.id) {
            wanted.extend(step.links.iter().filter(|link| needs_origin(step, link)).map(|link| link.origin));
            let keeps_partner = steps.last().is_some_and(|next| next.id.0 == step.id.0 + 1);
            steps.push(Step { overlaps_next: step.overlaps_next && keeps_partner, ..step.clone() });
        }
        if wanted.is_empty() {
            break;
        }
    }
    steps.reverse();
    steps
}

/// The ids of `step`, of its origins, and of the steps among `others` that work on the same things.
pub fn related(step: &Step, others: &[&Step]) -> Vec<StepId> {
    let mut related: Vec<StepId> = step.origins().chain([step.id]).collect();
    // The second pass finds those that are related through a later step.
    for other in others.iter().chain(others) {
        let ids = || other.origins().chain([other.id]);
        if ids().any(|id| related.contains(&id)) {
            related.extend(ids());
        }
    }
    related
}
