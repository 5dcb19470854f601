//! Plays a sequence of steps again, with new markers, and with each linked value as the server now gives it.

use std::collections::BTreeSet;
use std::time::Duration;

use foldhash::HashMap;
use mcp_proctor_scenarios::json;
use serde_json::Value;

use super::caller::{Caller, Patience};
use super::marker::Markers;
use super::step::{Step, StepId};

/// Stops early if the server is lost. Returns the id of the first step that was played.
pub async fn replay(caller: &mut Caller<'_>, steps: &[Step], markers: &mut Markers, patience: Patience) -> StepId {
    play(caller, steps, markers, patience, None).await
}

/// The same, with a pause after each step in which the server may die of it.
pub async fn replay_with_pauses(caller: &mut Caller<'_>, steps: &[Step], markers: &mut Markers, pause: Duration) {
    play(caller, steps, markers, Patience::Brief, Some(pause)).await;
}

async fn play(
    caller: &mut Caller<'_>,
    steps: &[Step],
    markers: &mut Markers,
    patience: Patience,
    pause: Option<Duration>,
) -> StepId {
    let first = caller.next_id();
    let mut new_ids = HashMap::default();
    let mut renamed = HashMap::default();
    for group in steps.chunk_by(|step, _| step.overlaps_next) {
        if !caller.is_connected() {
            break;
        }
        let mut renewed = Vec::new();
        for (position, step) in group.iter().enumerate() {
            let mut step = step.clone();
            new_ids.insert(step.id, StepId(caller.next_id().0 + position as u64));
            markers.renew(&mut step.arguments, &mut renamed);
            step.overlaps_next = position + 1 < group.len();
            step.links.retain_mut(|link| {
                let Some(origin) = new_ids.get(&link.origin) else { return false };
                link.origin = *origin;
                let mut suffix = Value::from(link.suffix.as_str());
                markers.renew(&mut suffix, &mut renamed);
                link.suffix = json::text(&suffix);
                let value = caller.since(*origin).first().and_then(|played| played.value_at(&link.locator));
                if let (Some(value), Some(argument)) = (value, step.arguments.pointer_mut(&link.pointer))
                    && let Some(value) = in_place_of(argument, link.with_suffix(value.clone()))
                {
                    *argument = value;
                }
                true
            });
            renewed.push(step);
        }
        caller.play(renewed, patience).await;
        if let Some(pause) = pause {
            caller.wait_for_death(pause).await;
        }
    }
    first
}

/// `new` as the type of `old`. A text that the search would not have sent is not sent now either.
fn in_place_of(old: &Value, new: Value) -> Option<Value> {
    match (old, &new) {
        (Value::String(_), Value::Number(_)) => Some(new.to_string().into()),
        (Value::Number(_), Value::String(text)) => text.parse().ok().map(Value::Number),
        (Value::String(old), Value::String(text)) => {
            let keeps_our_host = text.contains(".invalid") || !old.contains(".invalid");
            (super::arguments::is_harmless(text) && keeps_our_host).then_some(new)
        }
        _ => Some(new),
    }
}

/// The `wanted` steps, with those that they take values from, in their order.
pub fn with_origins<'a>(
    all: impl DoubleEndedIterator<Item = &'a Step>,
    wanted: impl IntoIterator<Item = StepId>,
) -> Vec<Step> {
    let mut wanted: BTreeSet<StepId> = wanted.into_iter().collect();
    let mut steps: Vec<Step> = Vec::new();
    for step in all.rev() {
        if wanted.remove(&step.id) {
            wanted.extend(step.links.iter().map(|link| link.origin));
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
