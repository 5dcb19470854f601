//! Confirms a bug on a fresh server, and shrinks it to the fewest calls and the simplest values.
//!
//! A launch can take as long as a thousand calls. So a bug that depends only on the things that its own calls make is
//! shrunk on the running server, and only the end result is tried on a fresh one.

use std::time::Duration;

use mcp_proctor_scenarios::catalogue::ids;
use serde_json::Value;
use tokio::time::Instant;

use super::caller::{Caller, Patience, Unreachable};
use super::marker::{self, Markers};
use super::properties::VerbatimPlaces;
use super::replay::{replay, replay_with_pauses, with_origins};
use super::step::{Ending, Played, Step, StepId};
use super::symptom::{self, BugKey, Symptom};

const MAX_TRIALS: usize = 400;
/// How long the shrinking of one bug may take.
const MAX_TIME: Duration = Duration::from_secs(6);
/// How long after its last call a server may die of it.
const MOMENT: Duration = Duration::from_millis(400);
const PAUSE: Duration = Duration::from_millis(60);
const MAX_PAUSED_STEPS: usize = 60;
/// Longer texts are halved. Shorter ones may be addresses, which must stay whole.
const LONG_TEXT_CHARS: usize = 100;

/// A sequence as it was played when it showed a bug.
pub struct Reproduction {
    pub symptom: Symptom,
    pub played: Vec<Played>,
}

pub struct Shrinker<'s, 'a> {
    pub caller: &'s mut Caller<'a>,
    pub verbatim: &'s mut VerbatimPlaces,
    pub markers: &'s mut Markers,
    key: BugKey,
    is_death: bool,
    /// Each trial needs a fresh server, as the bug leaves it changed.
    needs_fresh: bool,
    trials: usize,
    deadline: Instant,
}

/// The sequences that may show a symptom, from the shortest to all that was played since the server started.
pub fn guesses(caller: &Caller<'_>, symptom: &Symptom, episode: StepId) -> Vec<Vec<Step>> {
    let last = symptom.steps.iter().copied().max().unwrap_or_default();
    let history = &caller.history[..caller.history.partition_point(|one| one.step.id <= last)];
    let is_write = |one: &Played| one.has_succeeded() && !caller.operations()[one.step.operation].reads();
    let is_recent = |one: &Played| one.step.id >= episode;
    let choices: [&dyn Fn(&Played) -> bool; 5] = [
        &|_| false,
        &|one| is_recent(one) && is_write(one) && one.step.is_unusual,
        &|one| is_recent(one) && is_write(one),
        &is_recent,
        &|_| true,
    ];
    let mut guesses: Vec<Vec<Step>> = Vec::new();
    // A pattern that needs all the history to show is more likely chance than a bug.
    let tried = if symptom.mended.is_some() { choices.len() - 1 } else { choices.len() };
    for is_chosen in &choices[..tried] {
        let chosen =
            history.iter().filter(|one| is_chosen(one)).map(|one| one.step.id).chain(symptom.steps.iter().copied());
        let steps = with_origins(history.iter().map(|one| &one.step), chosen);
        if guesses.last().is_none_or(|shorter| shorter.len() < steps.len()) {
            guesses.push(steps);
        }
    }
    guesses
}

impl<'s, 'a> Shrinker<'s, 'a> {
    pub fn new(
        caller: &'s mut Caller<'a>,
        verbatim: &'s mut VerbatimPlaces,
        markers: &'s mut Markers,
        symptom: &Symptom,
    ) -> Self {
        let is_death = symptom.finding.requirement == ids::BUGS_PROCESS_DIED;
        Shrinker {
            caller,
            verbatim,
            markers,
            key: symptom.key(),
            is_death,
            needs_fresh: true,
            trials: 0,
            deadline: Instant::now(),
        }
    }

    /// Returns `None` if no guess shows the bug again.
    pub async fn shrink(mut self, guesses: Vec<Vec<Step>>) -> Result<Option<Reproduction>, Unreachable> {
        let mut found = None;
        for (position, guess) in guesses.into_iter().enumerate() {
            if let Some(symptom) = self.trial(&guess, Patience::Brief).await? {
                self.needs_fresh = position > 0 && !self.is_death;
                found = Some((guess, Reproduction { symptom, played: std::mem::take(&mut self.caller.history) }));
                break;
            }
        }
        let Some((mut steps, unshrunk)) = found else { return Ok(None) };
        let guess = steps.clone();
        self.deadline = Instant::now() + MAX_TIME;
        if self.is_death {
            self.cut_at_cause_of_death(&mut steps).await?;
        }
        self.drop_steps(&mut steps).await?;
        self.simplify_values(&mut steps).await?;

        self.needs_fresh = true;
        let is_hang = unshrunk.symptom.finding.requirement == ids::BUGS_CALL_HANGS;
        for steps in std::iter::once(&steps).chain(is_hang.then_some(&guess)) {
            if let Some(symptom) = self.trial(steps, Patience::Full).await? {
                return Ok(Some(Reproduction { symptom, played: std::mem::take(&mut self.caller.history) }));
            }
        }
        // A call that returns when it is given time was only slow.
        Ok((!is_hang).then_some(unshrunk))
    }

    async fn trial(&mut self, steps: &[Step], patience: Patience) -> Result<Option<Symptom>, Unreachable> {
        self.trials += 1;
        if self.needs_fresh || !self.caller.is_connected() {
            self.caller.start_afresh().await?;
        }
        let first = replay(self.caller, steps, self.markers, patience).await;
        if self.is_death {
            self.caller.wait_for_death(MOMENT).await;
        }
        Ok(symptom::all_since(self.caller, first, self.verbatim).into_iter().find(|symptom| symptom.key() == self.key))
    }

    /// Takes `candidate` in place of `steps` if it still shows the bug.
    async fn attempt(&mut self, steps: &mut Vec<Step>, candidate: Vec<Step>) -> Result<bool, Unreachable> {
        if self.trials >= MAX_TRIALS || Instant::now() >= self.deadline || candidate.is_empty() {
            return Ok(false);
        }
        let shows_bug = self.trial(&candidate, Patience::Brief).await?.is_some();
        if shows_bug {
            *steps = candidate;
        }
        Ok(shows_bug)
    }

    /// A death may come many quick calls after its cause. With a pause after each call, it comes before the next.
    async fn cut_at_cause_of_death(&mut self, steps: &mut Vec<Step>) -> Result<(), Unreachable> {
        if steps.len() > MAX_PAUSED_STEPS {
            return Ok(());
        }
        self.caller.start_afresh().await?;
        replay_with_pauses(self.caller, steps, self.markers, PAUSE).await;
        let played = self.caller.history.iter().take_while(|one| one.ending != Ending::Died).count();
        for last in [played.saturating_sub(1), played] {
            let candidate = with_origins(steps.iter(), steps.get(last).map(|step| step.id));
            if candidate.len() < steps.len() && self.attempt(steps, candidate).await? {
                break;
            }
        }
        Ok(())
    }

    /// Leaves out halves of the steps, then quarters, and so on. A step stays as long as another takes a value from it.
    async fn drop_steps(&mut self, steps: &mut Vec<Step>) -> Result<(), Unreachable> {
        let mut size = steps.len().div_ceil(2);
        loop {
            let mut end = steps.len();
            while end > 0 {
                let start = end.saturating_sub(size);
                // The last step shows the bug, unless that is a death, which may come later than its cause.
                let is_kept = |position: &usize| {
                    !(start..end).contains(position) || (*position + 1 == steps.len() && !self.is_death)
                };
                let candidate =
                    with_origins(steps.iter(), (0..steps.len()).filter(is_kept).map(|position| steps[position].id));
                if candidate.len() < steps.len() {
                    self.attempt(steps, candidate).await?;
                }
                end = start.min(steps.len());
            }
            if size == 1 {
                return Ok(());
            }
            size = size.div_ceil(2).min(steps.len().div_ceil(2));
        }
    }

    async fn simplify_values(&mut self, steps: &mut Vec<Step>) -> Result<(), Unreachable> {
        let mut position = steps.len();
        while position > 0 {
            position -= 1;
            let mut tried = 0;
            while let Some(simpler) = self.simpler_versions(&steps[position]).into_iter().nth(tried) {
                let id = steps[position].id;
                let is_origin =
                    |step: &Step| steps.iter().flat_map(|other| &other.links).any(|link| link.origin == step.id);
                let roots: Vec<StepId> =
                    steps.iter().filter(|step| step.id == id || !is_origin(step)).map(|step| step.id).collect();
                let mut candidate = steps.clone();
                for step in candidate.iter_mut().filter(|step| step.id == id || step.is_same_call_as(&steps[position]))
                {
                    *step = Step { id: step.id, overlaps_next: step.overlaps_next, ..simpler.clone() };
                }
                if !self.attempt(steps, with_origins(candidate.iter(), roots)).await? {
                    tried += 1;
                }
                position = steps.iter().position(|step| step.id == id).unwrap_or_default();
            }
        }
        Ok(())
    }

    /// Copies of a step, each with one value left out or made simpler, which its schema still allows.
    fn simpler_versions(&self, step: &Step) -> Vec<Step> {
        let operation = &self.caller.operations()[step.operation];
        let is_linked = |pointer: &str| step.links.iter().any(|link| link.pointer == pointer);
        let mut versions = Vec::new();
        for arguments in simpler(&step.arguments, "", &is_linked) {
            if operation.accepts(&arguments)
                || (!operation.accepts(&step.arguments) && has_required(&operation.schema, &arguments))
            {
                let links = step
                    .links
                    .iter()
                    .filter(|link| arguments.pointer(&link.pointer) == step.arguments.pointer(&link.pointer))
                    .cloned()
                    .collect();
                versions.push(Step { arguments, links, ..step.clone() });
            }
        }
        versions
    }
}

fn has_required(schema: &Value, arguments: &Value) -> bool {
    mcp_proctor_scenarios::json::items(&schema["required"])
        .iter()
        .filter_map(Value::as_str)
        .all(|name| arguments.get(name).is_some())
}

fn simpler(value: &Value, pointer: &str, is_linked: &dyn Fn(&str) -> bool) -> Vec<Value> {
    let mut versions = Vec::new();
    match value {
        // If any word will do in its place, the call that gave the value is not needed.
        Value::String(text) if is_linked(pointer) && !text.contains(".invalid") => {
            versions.push(marker::EXAMPLE.into())
        }
        _ if is_linked(pointer) => {}
        Value::Object(members) => {
            // A time to wait stays, as its default may be long.
            for name in members.keys().filter(|name| !crate::tools::text::is_wait_time(name)) {
                versions.push(
                    members
                        .iter()
                        .filter(|(other, _)| *other != name)
                        .map(|(name, it)| (name.clone(), it.clone()))
                        .collect(),
                );
            }
            for (name, member) in members {
                for simpler_member in simpler(member, &format!("{pointer}/{name}"), is_linked) {
                    let mut members = members.clone();
                    members[name] = simpler_member;
                    versions.push(members.into());
                }
            }
        }
        Value::Array(items) if items.len() > 1 => {
            versions.extend([1, items.len() / 2, items.len() - 1].map(|length| Value::from(&items[..length])));
            versions.dedup();
        }
        Value::Array(items) => {
            let simpler_items = items.iter().flat_map(|item| simpler(item, &format!("{pointer}/0"), is_linked));
            versions.extend(simpler_items.map(|item| Value::from(vec![item])));
        }
        Value::String(text) if !text.contains(".invalid") => {
            versions.extend(simpler_texts(text).into_iter().map(Value::from))
        }
        Value::Number(number) if number.as_f64().is_some_and(|number| number.abs() > 1.0) => versions.push(1.into()),
        _ => {}
    }
    versions
}

/// A text keeps its marker and its last word, which the patterns in `properties` look for.
fn simpler_texts(text: &str) -> Vec<String> {
    let Some((_, place)) = marker::all_in(text).next().filter(|(_, place)| place.len() < text.len()) else {
        return Vec::new();
    };
    let mut versions = vec![text[place].to_owned()];
    let words: Vec<&str> = text.split(' ').collect();
    if text.chars().count() > LONG_TEXT_CHARS {
        let half = &text[..text.floor_char_boundary(text.len() / 2)];
        versions.push(if text.ends_with(" end") { format!("{half} end") } else { half.to_owned() });
    } else if words.len() > 3 {
        versions.extend(
            (1..words.len() - 1).map(|left_out| [&words[..left_out], &words[left_out + 1..]].concat().join(" ")),
        );
    }
    versions
}
