//! Picks from the history of a search the sequences that may show a symptom again.

use super::caller::Caller;
use super::replay::{related, with_origins};
use super::step::{Ending, Played, Step, StepId};
use super::symptom::Symptom;

/// From the shortest to all that was played since the server started. `episode` is the first step of the current episode.
pub fn for_symptom(caller: &Caller<'_>, symptom: &Symptom, episode: StepId) -> Vec<Vec<Step>> {
    let needed = [&symptom.steps[..], &symptom.controls].concat();
    let last = needed.iter().copied().max().unwrap_or_default();
    let history = &caller.history[..caller.history.partition_point(|one| one.step.id <= last)];
    let may_write = |one: &Played| !caller.operations()[one.step.operation].reads();
    let is_write = |one: &Played| (one.has_succeeded() || one.ending == Ending::Crashed) && may_write(one);
    let is_recent = |one: &Played| one.step.id >= episode;
    let writes: Vec<&Step> = history.iter().filter(|one| is_write(one)).map(|one| &one.step).collect();
    let own = history.iter().filter(|one| needed.contains(&one.step.id));
    let related: Vec<StepId> = own.flat_map(|one| related(&one.step, &writes)).collect();

    let choices: [&dyn Fn(&Played) -> bool; 6] = [
        &|_| false,
        &|one| related.contains(&one.step.id),
        &|one| related.contains(&one.step.id) || (is_recent(one) && is_write(one)),
        &|one| related.contains(&one.step.id) || is_recent(one),
        &|one| is_recent(one) || is_write(one),
        &|_| true,
    ];
    // A pattern that needs more than its episode to show is more likely chance than a bug.
    let tried = if symptom.mended.is_some() { 4 } else { choices.len() };
    let mut guesses: Vec<Vec<Step>> = Vec::new();
    for is_chosen in &choices[..tried] {
        let chosen = history.iter().filter(|one| is_chosen(one)).map(|one| one.step.id);
        let steps = with_origins(history.iter().map(|one| &one.step), chosen.chain(needed.iter().copied()));
        if guesses.last().is_none_or(|shorter| shorter.len() < steps.len()) {
            guesses.push(steps);
        }
    }
    guesses
}
