//! Calls an operation with whatever must be called before it, and learns from each call. `episodes` decides what to call.

use fastrand::Rng;
use foldhash::HashSet;
use mcp_proctor_scenarios::json;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::arguments::{Attention, Built, Sources, Wish};
use super::caller::{Caller, Patience, Unreachable};
use super::extract;
use super::knowledge::Knowledge;
use super::marker::Markers;
use super::operation::Operation;
use super::replay::{self, Replay};
use super::step::{Link, Played, Step, StepId};
use crate::tools::outcome;

/// How deep the calls go that only make values for another.
const MAX_NEEDS_DEPTH: usize = 3;
const MAX_NEEDS: usize = 4;
/// Things that were there before run out. So for this many calls after a launch, only those in focus are deleted.
const SPARING_CALLS: usize = 800;
const MAX_KEPT_SEQUENCES: usize = 300;
const MAX_SEQUENCE_STEPS: usize = 14;

/// The episode cannot go on: the time is up, or the server must start afresh.
pub struct Halt;

/// Steps that led to an outcome not seen before, from which later episodes go on.
pub struct Sequence {
    pub steps: Vec<Step>,
    pub uses: usize,
}

pub struct Explorer<'a> {
    pub caller: Caller<'a>,
    pub known: Vec<Knowledge>,
    pub sequences: Vec<Sequence>,
    pub sources: Sources,
    pub markers: Markers,
    pub rng: Rng,
    /// The first step of the current episode.
    pub episode: StepId,
    /// The steps that made or changed the things which the episode is about.
    pub focus: Vec<StepId>,
    /// The texts that those steps took from others.
    taken_in_focus: Vec<Value>,
    pub deadline: Instant,
    outcomes: HashSet<String>,
}

impl<'a> Explorer<'a> {
    pub fn new(caller: Caller<'a>, seed: u64) -> Explorer<'a> {
        let mut rng = Rng::with_seed(seed);
        Explorer {
            known: caller.operations().iter().map(Knowledge::new).collect(),
            sequences: Vec::new(),
            sources: Sources::default(),
            markers: Markers::new(&mut rng),
            rng,
            episode: caller.next_id(),
            focus: Vec::new(),
            taken_in_focus: Vec::new(),
            deadline: Instant::now(),
            outcomes: HashSet::default(),
            caller,
        }
    }

    pub fn operations(&self) -> &'a [Operation] {
        self.caller.operations()
    }

    pub fn may_call(&self, operation: usize) -> bool {
        let known = &self.known[operation];
        known.may_be_called() && !(known.is_slow() && self.known.iter().any(Knowledge::is_quick))
    }

    pub async fn start_afresh(&mut self) -> Result<(), Unreachable> {
        self.caller.start_afresh().await?;
        self.sources.forget_values();
        self.begin_episode();
        Ok(())
    }

    pub fn begin_episode(&mut self) {
        self.episode = self.caller.next_id();
        self.focus.clear();
        self.taken_in_focus.clear();
    }

    /// Makes later calls prefer the things that this step of the episode has made or taken.
    pub fn focus_on(&mut self, step: StepId) {
        let steps = replay::with_origins(self.caller.since(self.episode).iter().map(|one| &one.step), [step]);
        self.focus.clear();
        self.taken_in_focus.clear();
        for step in steps.iter().filter(|step| !self.caller.operations()[step.operation].reads()).collect::<Vec<_>>() {
            self.add_to_focus(step);
        }
    }

    /// Puts the focus on a step of an earlier episode, whose values may have been forgotten since.
    pub fn recall(&mut self, step: StepId) {
        let Some(played) = self.caller.since(step).first() else { return };
        for values in [&played.sent, &played.content.values] {
            self.sources.learn(&played.step, values, self.caller.operations());
        }
        self.focus = vec![step];
        self.taken_in_focus.clear();
    }

    pub fn add_to_focus(&mut self, step: &Step) {
        self.focus.push(step.id);
        let taken = step.links.iter().filter_map(|link| step.arguments.pointer(&link.pointer));
        self.taken_in_focus.extend(taken.filter(|value| value.is_string()).cloned());
    }

    fn check_time(&self) -> Result<(), Halt> {
        if Instant::now() < self.deadline && self.caller.is_connected() { Ok(()) } else { Err(Halt) }
    }

    /// Calls an operation. Returns the step if it succeeded.
    pub async fn call(&mut self, operation: usize, wish: &Wish) -> Result<Option<Step>, Halt> {
        self.call_at_depth(operation, wish, 0).await
    }

    async fn call_at_depth(&mut self, operation: usize, wish: &Wish, depth: usize) -> Result<Option<Step>, Halt> {
        let Some((step, built)) = self.prepare_at_depth(operation, wish, depth).await? else { return Ok(None) };
        self.play(vec![step]).await?;
        let played = self.caller.history.last().expect("a step was just played");
        self.known[operation].learn(&built, played);
        if played.has_succeeded() {
            for (source, name) in self.known[operation].maker.sources_of_ids(&built) {
                self.sources.all[source].has_served.insert(name.to_vec());
            }
        }
        Ok(played.has_succeeded().then(|| played.step.clone()))
    }

    /// Makes a step, after calling whatever gives the values that it needs.
    pub async fn prepare(&mut self, operation: usize, wish: &Wish) -> Result<Option<Step>, Halt> {
        Ok(self.prepare_at_depth(operation, wish, 0).await?.map(|(step, _)| step))
    }

    /// Makes a step with the values that there are, and calls nothing for it.
    pub fn prepare_alone(&mut self, operation: usize, wish: &Wish) -> Option<Step> {
        let seed = self.rng.u64(..);
        let Built { arguments, links, .. } = self.build(operation, wish, seed);
        let is_accepted = self.operations()[operation].accepts(&arguments);
        is_accepted.then(|| Step { operation, arguments, links, ..Step::default() })
    }

    async fn prepare_at_depth(
        &mut self,
        operation: usize,
        wish: &Wish,
        depth: usize,
    ) -> Result<Option<(Step, Built)>, Halt> {
        self.check_time()?;
        if !self.may_call(operation) {
            return Ok(None);
        }
        let seed = self.rng.u64(..);
        let mut built = self.build(operation, wish, seed);
        for _ in 0..MAX_NEEDS {
            let Some(needed) =
                built.needs.filter(|needed| depth < MAX_NEEDS_DEPTH && (*needed != operation || depth == 0))
            else {
                break;
            };
            let usual = match self.rng.usize(..4) {
                0 => Wish::plain(),
                1 if !self.operations()[needed].reads() => self.known[needed].maker.full(),
                2 if !self.operations()[needed].reads() => self.known[needed].maker.smallest(),
                _ => Wish::default(),
            };
            let has_made_it = Box::pin(self.call_at_depth(needed, &usual, depth + 1)).await?.is_some();
            if !has_made_it && let Some(steps) = self.sequence_up_to(needed) {
                self.replay(&steps).await?;
            }
            built = self.build(operation, wish, seed);
        }
        let known = &self.known[operation];
        let fits = built.has_added_null || self.operations()[operation].accepts(&built.arguments) || known.calls == 0;
        if !fits {
            self.known[operation].maker.learn_refusal(&built, "");
        }
        if !fits || self.known[operation].avoids(&built) || self.spares(operation, &built) {
            return Ok(None);
        }
        let step = Step {
            operation,
            arguments: std::mem::take(&mut built.arguments),
            links: std::mem::take(&mut built.links),
            drawn: std::mem::take(&mut built.drawn),
            answer: self.answer_for(operation),
            is_unusual: built.is_unusual,
            ..Step::default()
        };
        Ok(Some((step, built)))
    }

    fn spares(&self, operation: usize, built: &Built) -> bool {
        let is_of_other_thing = |link: &Link| {
            let origin = self.caller.since(link.origin).first();
            let is_taken =
                built.arguments.pointer(&link.pointer).is_some_and(|value| self.taken_in_focus.contains(value));
            origin.is_some_and(|origin| self.operations()[origin.step.operation].reads()) && !is_taken
        };
        let has_been_tried = self.known[operation].successes > 0;
        let deletes_other_thing = self.operations()[operation].deletes() && built.links.iter().any(is_of_other_thing);
        has_been_tried && deletes_other_thing && self.caller.history.len() < SPARING_CALLS
    }

    fn build(&mut self, operation: usize, wish: &Wish, seed: u64) -> Built {
        let maker = &mut self.known[operation].maker;
        maker.consider(&self.sources, self.caller.operations(), operation);
        let attention = Attention { recent: self.episode, focus: &self.focus, taken: &self.taken_in_focus };
        let mut built = maker.build(wish, &self.sources, attention, &mut self.markers, seed);
        let operations = self.caller.operations();
        for argument in extract::from_arguments(&built.arguments) {
            if let Some(new) = self.sources.origins.link_to(&argument, &operations[operation], operations) {
                built.links.retain(|link| link.pointer != new.pointer);
                built.links.push(new);
            }
        }
        built
    }

    /// A reply to the form that an operation has asked for before.
    fn answer_for(&mut self, operation: usize) -> Option<Value> {
        let form = self.known[operation].asked.as_ref()?;
        let wish = Wish { randomness: 0.2, ..Wish::default() };
        let attention = Attention { recent: self.episode, focus: &[], taken: &[] };
        let content = form.build(&wish, &Sources::default(), attention, &mut self.markers, self.rng.u64(..)).arguments;
        Some(match self.rng.usize(..6) {
            0 => json!({ "action": "decline" }),
            1 => json!({ "action": "cancel" }),
            _ => json!({ "action": "accept", "content": content }),
        })
    }

    /// Plays steps that are ready, at once. Returns whether all succeeded.
    pub async fn play(&mut self, mut steps: Vec<Step>) -> Result<bool, Halt> {
        self.check_time()?;
        if !steps.iter().all(|step| self.may_call(step.operation)) {
            return Ok(false);
        }
        for step in steps.iter_mut().rev().skip(1) {
            step.overlaps_next = true;
        }
        let first = self.caller.next_id();
        self.caller.play(steps, Patience::Brief).await;
        self.learn_since(first);
        Ok(self.caller.since(first).iter().all(Played::has_succeeded))
    }

    /// One of the shorter sequences that have ended in a success of this operation.
    pub fn sequence_up_to(&mut self, operation: usize) -> Option<Vec<Step>> {
        let ends_there = |steps: &&Vec<Step>| steps.last().is_some_and(|last| last.operation == operation);
        let sequences = self.sequences.iter().map(|sequence| &sequence.steps).filter(ends_there);
        self.rng.choose_multiple(sequences, 2).into_iter().min_by_key(|steps| steps.len()).cloned()
    }

    /// Plays earlier steps again, as the start of an episode.
    pub async fn replay(&mut self, steps: &[Step]) -> Result<(), Halt> {
        self.check_time()?;
        if steps.iter().all(|step| self.may_call(step.operation)) {
            let first = Replay::default().play(&mut self.caller, steps, &mut self.markers, Patience::Brief).await;
            self.learn_since(first);
        }
        Ok(())
    }

    pub fn learn_since(&mut self, first: StepId) {
        let episode = self.caller.since(self.episode);
        for (position, played) in episode.iter().enumerate().filter(|(_, played)| played.step.id >= first) {
            let Step { operation, id, .. } = played.step;
            self.known[operation].count(played);
            let is_write = played.has_succeeded() && !self.caller.operations()[operation].reads();
            if is_write {
                self.sources.learn(&played.step, &played.sent, self.caller.operations());
            }
            if played.has_succeeded() {
                self.sources.learn(&played.step, &played.content.values, self.caller.operations());
            }
            let writes = || {
                episode[..=position]
                    .iter()
                    .filter(|one| one.has_succeeded() && !self.caller.operations()[one.step.operation].reads())
            };
            let earlier_write = writes().rfind(|one| one.step.id != id).map(|one| one.step.operation);
            let is_new = is_write && self.outcomes.insert(format!("{earlier_write:?} {}", describe(played)));
            if is_new && self.sequences.len() < MAX_KEPT_SEQUENCES {
                let steps = replay::with_origins(
                    self.caller.history.iter().map(|one| &one.step),
                    related_writes(&played.step, &writes().map(|one| &one.step).collect::<Vec<_>>()),
                );
                if steps.len() <= MAX_SEQUENCE_STEPS {
                    self.sequences.push(Sequence { steps, uses: 0 });
                }
            }
        }
    }
}

/// The writes that are likely to have made the outcome of `last` possible.
fn related_writes(last: &Step, writes: &[&Step]) -> Vec<StepId> {
    let mut related = replay::related(last, writes);
    // A step that takes no value may rest on any other that takes none.
    let are_both_alone =
        |write: &&&Step| last.links.is_empty() && write.links.is_empty() && write.operation != last.operation;
    related.extend(writes.iter().filter(are_both_alone).map(|write| write.id));
    related
}

/// What kind of outcome a step had, without the values that differ each time.
fn describe(played: &Played) -> String {
    let is_state =
        |label: &str| ["status", "state", "stage", "phase"].iter().any(|word| label.to_lowercase().ends_with(word));
    let states = played.content.values.iter().filter(|observed| is_state(&observed.label)).take(3);
    let states: Vec<String> = states.map(|observed| json::text(&observed.value)).collect();
    let words = played
        .content
        .prose
        .first()
        .filter(|_| !played.step.is_unusual)
        .map_or("", |text| text.split(' ').next().unwrap_or_default());
    format!("{} {}", played.step.operation, outcome::without_values(&format!("{words} {}", states.join(" "))))
}
