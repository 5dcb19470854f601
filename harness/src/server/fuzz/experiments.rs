//! The episodes that are laid out for the patterns in `properties`, with their controls.

use serde_json::Value;

use super::arguments::{IDENTIFIERS, Wish};
use super::explorer::{Explorer, Halt};
use super::properties::{READINGS_IN_A_ROW, facts, facts_with_records};
use super::replay::with_origins;
use super::step::{Played, Step, StepId};
use crate::tools::words;

/// How many operations read what a call has left.
const MAX_OBSERVERS: usize = 10;
/// How many of the reads that show a write are made after calls have overlapped.
const MAX_WITNESSES: usize = 4;
/// How many things an experiment with overlapping calls may use up.
const STOCK: usize = 7;
/// How many of the things that a server starts with are deleted in a row.
const MAX_DELETED: usize = 25;
/// How often the reads of one operation are looked into, as those of a clock or a die differ each time.
const MAX_DOUBTS: usize = 8;

type Episode = Result<(), Halt>;

/// Those of a call's copy.
#[derive(Clone, Copy, PartialEq)]
enum Texts {
    New,
    Same,
}

// Tools that are marked as having no effect.
impl Explorer<'_> {
    /// Makes many reads twice. If one differs, it finds out after which of the others.
    pub async fn look_for_effects_of_reads(&mut self) -> Episode {
        self.make_some_things().await?;
        if self.rng.bool() {
            self.fill_a_thing().await?;
        }
        let mut reads = self.observers();
        for reader in self.in_order(|explorer, it| explorer.operations()[it].is_marked_read_only(), MAX_OBSERVERS) {
            for wish in
                [Wish::default(), self.known[reader].maker.one_optional_member(&mut self.rng), self.full(reader)]
            {
                reads.extend(self.prepare_alone(reader, &wish).filter(|new| !has_call(&reads, new)));
            }
        }
        // The first reading must come before the call that changes it, so no order shows every effect.
        self.rng.shuffle(&mut reads);
        if self.rng.bool() {
            reads.sort_by_key(|read| read.links.is_empty());
        }
        let first = self.caller.next_id();
        self.play_in_turn(&[&reads[..], &reads].concat()).await?;
        let played = self.caller.since(first);
        let (once, again) = played.split_at(played.len() / 2);
        let differing = once
            .iter()
            .zip(again)
            .filter(|(once, again)| once.has_succeeded() && facts_with_records(once) != facts_with_records(again));
        let Some((observer, _)) = differing.min_by_key(|(once, _)| self.known[once.step.operation].doubts) else {
            return Ok(());
        };
        let doubts = &mut self.known[observer.step.operation].doubts;
        *doubts += 1;
        if *doubts > MAX_DOUBTS {
            return Ok(());
        }
        // The effect may be one that happens once to each thing, so the things are made again.
        let is_write = |one: &&Played| one.has_succeeded() && !self.operations()[one.step.operation].reads();
        let writes = self.caller.since(self.episode).iter().filter(is_write).map(|one| one.step.id);
        let needed: Vec<StepId> = writes.chain(once.iter().flat_map(|one| one.step.origins())).collect();
        let mut steps = with_origins(self.caller.history.iter().map(|one| &one.step), needed);
        steps.extend(vec![observer.step.clone(); READINGS_IN_A_ROW]);
        for suspect in once.iter().filter(|one| one.step.id != observer.step.id) {
            steps.extend([&suspect.step, &observer.step, &observer.step].map(Step::clone));
        }
        self.replay(&steps).await
    }

    /// Calls an idempotent tool, reads twice, repeats the call, and reads twice again. Then it compares its own replies.
    pub async fn repeat_idempotent_call(&mut self, round: usize) -> Episode {
        // A second deletion is mostly just refused, so such tools get fewer turns.
        let is_wanted = |explorer: &Self, it: usize, deletes: bool| {
            explorer.operations()[it].is_marked_idempotent() && explorer.operations()[it].deletes() == deletes
        };
        let deleter = self.in_turn(round / 4, |explorer, it| is_wanted(explorer, it, true));
        let other = self.in_turn(round - round / 4, |explorer, it| is_wanted(explorer, it, false));
        let Some(tool) = (if round % 4 == 3 { deleter.or(other) } else { other.or(deleter) }) else { return Ok(()) };
        if self.rng.bool() {
            self.make_some_things().await?;
        }
        let Some(step) = self.succeed(tool).await? else { return Ok(()) };
        self.focus_on(step.id);
        let step = if self.known[tool].joins_things && self.rng.bool() { self.join_more(step).await? } else { step };
        self.focus_on(step.id);
        let observers = self.observers();
        let twice = [&observers[..], &observers].concat();
        self.play_in_turn(&[&twice[..], std::slice::from_ref(&step), &twice, &vec![step.clone(); 3]].concat()).await
    }

    /// Adds several parts to one thing, so that they have an order which a read can disturb.
    async fn fill_a_thing(&mut self) -> Episode {
        let adds_parts = |explorer: &Self, it: usize| {
            let operation = &explorer.operations()[it];
            operation.creates() && words::any_in(&operation.parameter_words, IDENTIFIERS)
        };
        let Some(adder) = self.pick(adds_parts) else { return Ok(()) };
        let Some(step) = self.call(adder, &Wish::plain()).await? else { return Ok(()) };
        self.focus_on(step.id);
        if step.markers().is_empty() {
            return self.join_more(step).await.map(drop);
        }
        self.play_copies([&step], Texts::New).await?;
        self.play_copies([&step], Texts::New).await.map(drop)
    }

    async fn make_some_things(&mut self) -> Episode {
        let makers = self.in_order(|explorer, it| explorer.operations()[it].creates(), 5);
        let mut last = None;
        for maker in makers.repeat(2) {
            let wish = if self.rng.bool() { self.full(maker) } else { Wish { randomness: 0.1, ..Wish::default() } };
            last = self.call(maker, &wish).await?.or(last);
        }
        if let Some(last) = last {
            self.focus_on(last.id);
        }
        let share = if makers.is_empty() { 1.0 } else { 0.6 };
        self.write_some(share).await?;
        // A switch that is on often gives a thing a state which only some reads touch.
        let has_switch = |explorer: &Self, it: usize| {
            let (operation, maker) = (&explorer.operations()[it], &explorer.known[it].maker);
            !operation.reads()
                && !operation.deletes()
                && maker.all_on().variations.len() > maker.full().variations.len()
        };
        if let Some(writer) = self.pick(has_switch).filter(|_| self.rng.bool())
            && let Some(step) = self.call(writer, &self.known[writer].maker.all_on()).await?
        {
            self.focus_on(step.id);
        }
        Ok(())
    }
}

// Deletion.
impl Explorer<'_> {
    /// Makes a thing, reads it in every way, deletes it, and reads it again.
    pub async fn delete_and_look(&mut self, round: usize) -> Episode {
        let Some(deleter) = self.in_turn(round, |explorer, it| explorer.operations()[it].deletes()) else {
            return Ok(());
        };
        let wish = if self.rng.bool() { self.full(deleter) } else { Wish::plain() };
        let Some(deletion) = self.prepare(deleter, &wish).await? else { return Ok(()) };
        self.focus = deletion.origins().collect();
        if self.rng.f64() < 0.6 {
            self.write_some(0.5).await?;
            // What was added to the thing may be meant to go with it.
            let additions = self
                .caller
                .since(self.episode)
                .iter()
                .filter(|one| one.step.origins().any(|it| self.focus.contains(&it)));
            let additions: Vec<StepId> = additions.map(|one| one.step.id).collect();
            self.focus.extend(additions);
        }
        let mut reads = self.observers();
        for reader in self.in_order(|explorer, it| explorer.operations()[it].reads(), MAX_OBSERVERS) {
            for wish in [Wish::default(), self.known[reader].maker.one_optional_member(&mut self.rng)] {
                reads.extend(self.prepare_alone(reader, &wish).filter(|new| !has_call(&reads, new)));
            }
        }
        self.play_in_turn(&reads).await?;
        if !self.play(vec![deletion]).await? {
            return Ok(());
        }
        for read in reads {
            if self.play(vec![read.clone()]).await? && !read.markers().is_empty() {
                let mut control = Step { links: Vec::new(), ..read };
                self.renew_own_markers(&mut control);
                self.play(vec![control]).await?;
            }
        }
        Ok(())
    }
}

// An empty store.
impl Explorer<'_> {
    /// On a server that has just started: deletes the things that it came with one by one, and reads after each.
    pub async fn delete_what_is_listed(&mut self) -> Episode {
        let deleters = self.in_order(|explorer, it| explorer.operations()[it].deletes(), MAX_OBSERVERS);
        let mut deleted: Vec<Step> = Vec::new();
        self.observe().await?;
        // A thing that another refers to may go only in the second pass.
        for deleter in deleters.repeat(2) {
            let mut tried = deleted.clone();
            while tried.len() < MAX_DELETED
                && let Some(deletion) = self.deletion_of_listed_thing(deleter, &tried)
            {
                tried.push(deletion.clone());
                if self.play(vec![deletion.clone()]).await? {
                    deleted.push(deletion);
                    self.observe().await?;
                }
            }
        }
        Ok(())
    }

    fn deletion_of_listed_thing(&mut self, deleter: usize, tried: &[Step]) -> Option<Step> {
        let variations = self.known[deleter].maker.all_absent().collect();
        let wish = Wish { takes_any: true, takes_what_was_read: true, variations, ..Wish::default() };
        (0..MAX_DELETED * 4).find_map(|_| {
            let step = self.prepare_alone(deleter, &wish)?;
            (!step.links.is_empty() && !has_call(tried, &step)).then_some(step)
        })
    }
}

// Overlapping calls.
impl Explorer<'_> {
    /// Makes two calls at once: of one tool with different texts, of one tool on different things, or of two tools.
    pub async fn overlap(&mut self, round: usize) -> Episode {
        let is_wanted = |explorer: &Self, it: usize| !explorer.operations()[it].deletes();
        let Some(operation) = self.in_turn(round, is_wanted) else { return Ok(()) };
        let wish = self.known[operation].maker.repeatable();
        let repeatable = if self.operations()[operation].reads() { None } else { self.call(operation, &wish).await? };
        let one = match repeatable {
            Some(one) => Some(one),
            None => self.succeed(operation).await?,
        };
        let Some(one) = one else { return Ok(()) };
        self.focus_on(one.id);
        if self.operations()[operation].reads() {
            return self.overlap_reads(one).await;
        }
        self.stock_up_for(&one).await?;
        if !self.play_copies([&one], Texts::New).await? {
            return self.overlap_what_works_once(one).await;
        }
        // Every tool is tried beside itself first.
        if round < self.known.len() || self.rng.f64() < 0.35 {
            self.overlap_writes([one.clone(), one.clone()], Texts::New).await?;
            // An amount may be added to whatever has the same name.
            let is_amount = |(name, value): (&String, &Value)| {
                value.is_number() && !words::any_in(&words::stems(name), IDENTIFIERS)
            };
            let has_amount = one.arguments.as_object().is_some_and(|members| members.iter().any(is_amount));
            if has_amount && !one.markers().is_empty() && self.play(vec![one.clone()]).await? {
                self.overlap_writes([one.clone(), one], Texts::Same).await?;
            }
            return Ok(());
        }
        let other = match self.rng.usize(..3) {
            0 if !one.links.is_empty() => self.on_another_thing(operation).await?,
            1 => {
                let wish = self.known[operation].maker.one_optional_member(&mut self.rng);
                self.call(operation, &wish).await?
            }
            _ => match self.pick(|explorer, it| is_wanted(explorer, it) && !explorer.operations()[it].reads()) {
                Some(other) => self.succeed(other).await?,
                None => None,
            },
        };
        let Some(other) = other else { return Ok(()) };
        self.overlap_writes([one, other], Texts::New).await
    }

    /// A call that names no thing of its kind may take the next from a queue, and so needs one for each time it is made.
    async fn stock_up_for(&mut self, taker: &Step) -> Episode {
        let operations = self.operations();
        let makes_its_kind = |_: &Self, it: usize| {
            operations[it].creates() && operations[it].shares_noun_with(&operations[taker.operation])
        };
        let Some(maker) = self.pick(makes_its_kind).filter(|_| !operations[taker.operation].creates()) else {
            return Ok(());
        };
        let is_by_maker = |origin| self.caller.since(origin).first().is_some_and(|one| one.step.operation == maker);
        if taker.origins().any(is_by_maker) {
            return Ok(());
        }
        let wish = Wish { variations: self.known[maker].maker.all_absent().collect(), ..Wish::plain() };
        let Some(making) = self.call(maker, &wish).await? else { return Ok(()) };
        for _ in 0..STOCK {
            self.play_copies([&making], Texts::New).await?;
        }
        Ok(())
    }

    async fn overlap_reads(&mut self, one: Step) -> Episode {
        let Some(other) = self.on_another_thing(one.operation).await? else { return Ok(()) };
        let (mut one, mut other) = (one, other);
        if one.is_same_call_as(&other) {
            other = self.prepare_alone(one.operation, &self.full(one.operation)).unwrap_or(other);
        }
        // A tool that takes nothing from another can only mix up what it is given.
        let is_given_text = one.links.is_empty() && other.links.is_empty();
        for round in 0..3 {
            if is_given_text {
                self.renew_own_markers(&mut one);
                self.renew_own_markers(&mut other);
            }
            match round {
                0 => self.play_in_turn(&[one.clone(), other.clone()]).await?,
                1 => drop(self.play(vec![one.clone(), other.clone()]).await?),
                _ => self.play_in_turn(&[other.clone(), one.clone()]).await?,
            }
        }
        Ok(())
    }

    async fn overlap_writes(&mut self, [one, other]: [Step; 2], texts: Texts) -> Episode {
        let mut reads = self.observers();
        if other.origins().any(|origin| !self.focus.contains(&origin)) {
            self.focus_on(other.id);
            reads.extend(self.observers().into_iter().filter(|new| !has_call(&reads, new)).collect::<Vec<_>>());
        }
        let first = self.caller.next_id();
        self.play_in_turn(&reads).await?;
        if !(self.play_copies([&one], texts).await? && self.play_copies([&other], texts).await?) {
            return Ok(());
        }
        self.play_in_turn(&reads).await?;
        // Only the reads that see these writes can see one lost.
        let played = self.caller.since(first);
        let pairs = played.iter().zip(played.iter().skip(reads.len() + 2));
        let reads: Vec<Step> = pairs
            .filter(|(old, new)| facts(old) != facts(new))
            .map(|(old, _)| old.step.clone())
            .take(MAX_WITNESSES)
            .collect();
        self.play_copies([&one, &other], texts).await?;
        self.play_in_turn(&reads).await?;
        self.play_copies([&other], texts).await?;
        self.play_copies([&one], texts).await?;
        self.play_in_turn(&reads).await
    }

    /// For a call that is refused when it is repeated. The same is done to a new thing, twice at once.
    async fn overlap_what_works_once(&mut self, step: Step) -> Episode {
        let making = with_origins(self.caller.history.iter().map(|one| &one.step), [step.id]);
        self.replay(&[&making[..], std::slice::from_ref(&step)].concat()).await?;
        let twice = [Step { overlaps_next: true, ..step.clone() }, step.clone(), step];
        self.replay(&[&making[..making.len() - 1], &twice].concat()).await
    }

    async fn on_another_thing(&mut self, operation: usize) -> Result<Option<Step>, Halt> {
        // With no recent values, the call gets things of its own.
        let episode = std::mem::replace(&mut self.episode, self.caller.next_id());
        let focus = std::mem::take(&mut self.focus);
        let step = self.call(operation, &Wish::plain()).await;
        (self.episode, self.focus) = (episode, focus);
        step
    }

    /// Plays copies of the steps at once.
    async fn play_copies<const N: usize>(&mut self, steps: [&Step; N], texts: Texts) -> Result<bool, Halt> {
        let mut steps = Vec::from(steps.map(Step::clone));
        for step in steps.iter_mut().filter(|_| texts == Texts::New) {
            self.renew_own_markers(step);
        }
        self.play(steps).await
    }
}

impl Explorer<'_> {
    /// A read of each kind that shows as much as it can of the things in focus.
    fn observers(&mut self) -> Vec<Step> {
        let readers = self.in_order(|explorer, it| explorer.operations()[it].reads(), MAX_OBSERVERS);
        let wishes: Vec<(usize, Wish)> = readers.into_iter().map(|it| (it, self.known[it].maker.widest())).collect();
        wishes.iter().filter_map(|(reader, wish)| self.prepare_alone(*reader, wish)).collect()
    }

    async fn observe(&mut self) -> Episode {
        let reads = self.observers();
        self.play_in_turn(&reads).await
    }

    async fn play_in_turn(&mut self, steps: &[Step]) -> Episode {
        for step in steps {
            self.play(vec![step.clone()]).await?;
        }
        Ok(())
    }
}

fn has_call(steps: &[Step], call: &Step) -> bool {
    steps.iter().any(|step| step.is_same_call_as(call))
}
