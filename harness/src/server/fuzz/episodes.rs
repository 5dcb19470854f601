//! Episodes: short sequences of calls about a few new things. Each kind is after one kind of bug.

use std::ops::Range;

use serde_json::Value;

use super::arguments::{Group, Wish};
use super::explorer::{Explorer, Halt};
use super::replay::in_place_of;
use super::step::{Link, Played, Step, StepId};

/// How many operations an episode goes through, on a server that has more.
const MAX_VISITED: usize = 14;
/// How many of the things that referred to a deleted one are read.
const MAX_REFERRERS: usize = 5;
const WANDERING_WRITES: Range<usize> = 10..30;
const MORE_JOINED: usize = 2;
const THINGS_OF_A_KIND: usize = 2;
/// How often a call is repeated, to fill a page or reach a limit.
const REPEATS: [usize; 6] = [1, 2, 3, 12, 26, 110];

/// How many variations of one tool an episode tries, and how many of them may succeed.
const VARIATIONS_PER_EPISODE: (usize, usize) = (10, 4);
/// The share of the turns in which a read is made that has always given the same.
const TURNS_OF_CONSTANT_READS: f64 = 0.2;

type Episode = Result<(), Halt>;

impl Explorer<'_> {
    /// On a server that has just started: every read with nothing stored, and then every operation until it succeeds.
    /// `launches` is how many came before this one.
    pub async fn open(&mut self, launches: usize) -> Episode {
        let is_first_time = launches == 0;
        for operation in self.in_order(|explorer, it| explorer.operations()[it].reads(), usize::MAX) {
            let Some(step) = self.prepare_alone(operation, &Wish::default()) else { continue };
            let takes_nothing = step.arguments.as_object().is_some_and(|members| members.is_empty());
            if self.play(vec![step.clone()]).await? && takes_nothing && is_first_time {
                self.play(vec![Step { arguments: Value::Null, ..step }]).await?;
            }
        }
        if launches % 3 == 1 {
            self.delete_what_is_listed().await?;
        }
        // With nothing stored, most of these are refused, and so leave it that way for the next.
        let is_on_stored_things =
            |explorer: &Self, it: usize| !explorer.operations()[it].reads() && !explorer.operations()[it].creates();
        for operation in self.in_order(is_on_stored_things, usize::MAX) {
            let Some(step) = self.prepare_alone(operation, &Wish::default()) else { continue };
            self.play(vec![step]).await?;
        }
        for _ in 0..if is_first_time { 6 } else { 1 } {
            for operation in self.in_order(|explorer, it| explorer.known[it].successes < 2, usize::MAX) {
                self.call(operation, &Wish::default()).await?;
            }
        }
        Ok(())
    }

    /// Some variations of one write, each followed by the reads, and at last by every other operation.
    pub async fn vary(&mut self) -> Episode {
        let writes = |explorer: &Self, it: usize| !explorer.operations()[it].reads();
        let unfinished =
            self.in_order(|explorer, it| writes(explorer, it) && explorer.known[it].has_untried(), usize::MAX);
        let writer =
            unfinished.into_iter().filter(|it| self.known[*it].successes > 0).min_by_key(|it| self.known[*it].wishes);
        // One that has never succeeded gets its turns too, as it may need what the others have made since.
        let writer = writer.filter(|_| self.rng.f64() < 0.85).or_else(|| self.pick(writes));
        let Some(writer) = writer else { return self.visit_all(0.7).await };
        let mut successes = 0;
        let mut needs_setting_up = true;
        for _ in 0..VARIATIONS_PER_EPISODE.0 {
            if std::mem::take(&mut needs_setting_up) && self.known[writer].needs_a_state() {
                self.replay_up_to(writer).await?;
            }
            let wish = self.varied(writer);
            let Some(step) = self.call(writer, &wish).await? else {
                self.known[writer].try_again_alone(&wish);
                continue;
            };
            self.focus_on(step.id);
            // Its own replies may show that this variation is not idempotent.
            if self.operations()[writer].is_marked_idempotent() && self.play(vec![step.clone()]).await? {
                self.play(vec![step.clone()]).await?;
            }
            successes += 1;
            needs_setting_up = true;
            if successes == VARIATIONS_PER_EPISODE.1 {
                break;
            }
            // A common value may well put the thing in a state of its own. Most of what others break shows in a read.
            let maker = &self.known[writer].maker;
            let may_be_state =
                wish.variations.iter().any(|it| maker.is_common(*it) && maker.group_of(*it) != Some(Group::Texts));
            self.read_all(0.15).await?;
            self.write_some(if may_be_state { 0.6 } else { 0.15 }).await?;
        }
        self.visit_all(0.7).await
    }

    /// Goes on from a sequence that reached something new, the least used first.
    pub async fn go_deeper(&mut self) -> Episode {
        let Some(sequence) = self.sequences.iter_mut().rev().min_by_key(|sequence| sequence.uses) else {
            return self.wander().await;
        };
        sequence.uses += 1;
        let steps = sequence.steps.clone();
        self.replay(&steps).await?;
        self.focus_on_last();
        self.visit_all(0.2).await
    }

    /// Plays what came before an earlier success of an operation that seldom succeeds.
    async fn replay_up_to(&mut self, operation: usize) -> Episode {
        let Some(steps) = self.sequence_up_to(operation) else { return Ok(()) };
        self.replay(&steps[..steps.len() - 1]).await?;
        self.focus_on_last();
        Ok(())
    }

    fn focus_on_last(&mut self) {
        if let Some(last) = self.caller.since(self.episode).last() {
            self.focus_on(last.step.id);
        }
    }

    /// Many random writes to the same few things, some at once, with reads in between. Deletions come towards the end.
    pub async fn wander(&mut self) -> Episode {
        let joins_things = |explorer: &Self, it: usize| {
            let operation = &explorer.operations()[it];
            !operation.reads() && !operation.deletes() && explorer.known[it].joins_things
        };
        if let Some(joiner) = self.pick(joins_things).filter(|_| self.rng.bool())
            && let Some(step) = self.call(joiner, &Wish::plain()).await?
        {
            self.focus_on(step.id);
            self.join_more(step).await?;
        }
        let length = self.rng.usize(WANDERING_WRITES);
        for position in 0..length {
            let made = |explorer: &Self, it: usize| {
                explorer
                    .caller
                    .since(explorer.episode)
                    .iter()
                    .filter(|one| one.step.operation == it && one.has_succeeded())
                    .count()
            };
            let is_wanted = |explorer: &Self, it: usize| match &explorer.operations()[it] {
                operation if operation.deletes() => position * 3 > length * 2,
                operation => !operation.reads() && (!operation.creates() || made(explorer, it) < THINGS_OF_A_KIND),
            };
            let Some(writer) = self.pick(is_wanted).or_else(|| self.pick(|_, _| true)) else { return Ok(()) };
            let wish = match self.rng.usize(..8) {
                0 => self.known[writer].maker.random_wish(&mut self.rng),
                1..=3 => self.known[writer].maker.one_optional_member(&mut self.rng),
                _ => Wish::default(),
            };
            let wish = Wish { takes_any: true, ..wish };
            if self.rng.f64() < 0.05 {
                let mut steps = Vec::from_iter(self.prepare(writer, &wish).await?);
                steps.extend(self.pick(|_, _| true).and_then(|other| self.prepare_alone(other, &Wish::default())));
                self.play(steps).await?;
            } else if let Some(step) = self.call(writer, &wish).await? {
                self.add_to_focus(&step);
                self.read_some(if self.operations()[writer].deletes() { 2.0 } else { 0.25 }).await?;
            }
        }
        self.read_some(2.0).await
    }

    /// Repeats a step that joins two things, with a new one in the place of one of them, as a class fills with pupils.
    /// Returns the last that succeeded.
    pub async fn join_more(&mut self, mut step: Step) -> Result<Step, Halt> {
        let maker_of = |link: &Link| self.caller.since(link.origin).first().map(|one| one.step.operation);
        let made = step.links.iter().enumerate().filter_map(|(position, link)| Some((position, maker_of(link)?)));
        let made: Vec<(usize, usize)> = made.filter(|(_, maker)| self.operations()[*maker].creates()).collect();
        let Some((position, maker)) = self.rng.choice(made).filter(|_| step.links.len() > 1) else { return Ok(step) };
        for _ in 0..MORE_JOINED {
            let Some(making) = self.call(maker, &Wish::plain()).await? else { break };
            let mut next = step.clone();
            let link = &mut next.links[position];
            let given = self.caller.since(making.id).first().and_then(|one| one.value_at(&link.locator));
            let Some(argument) = next.arguments.pointer_mut(&link.pointer) else { break };
            let Some(value) = given.and_then(|given| in_place_of(argument, link.with_suffix(given.clone()))) else {
                break;
            };
            (*argument, link.origin) = (value, making.id);
            self.renew_own_markers(&mut next);
            self.add_to_focus(&making);
            if self.play(vec![next]).await?
                && let Some(played) = self.caller.history.last()
            {
                step = played.step.clone();
                self.add_to_focus(&step);
            }
        }
        Ok(step)
    }

    /// Calls each read about so often, on any of the things in focus.
    async fn read_some(&mut self, times: f64) -> Episode {
        let readers =
            self.in_order(|explorer, it| explorer.operations()[it].reads() && explorer.known[it].varies, MAX_VISITED);
        for reader in readers.repeat(times.ceil() as usize) {
            if self.rng.f64() < times {
                self.call(reader, &Wish { takes_any: true, ..Wish::default() }).await?;
            }
        }
        Ok(())
    }

    /// The same write again and again, as it was or with new values.
    pub async fn repeat(&mut self, round: usize) -> Episode {
        let Some(writer) = self.in_turn(round, |explorer, it| !explorer.operations()[it].reads()) else {
            return self.vary().await;
        };
        self.replay_up_to(writer).await?;
        let Some(step) = self.call(writer, &Wish::default()).await? else { return Ok(()) };
        self.focus_on(step.id);
        let is_accepted_again = self.play(vec![step.clone()]).await?;
        let makes_things = self.operations()[writer].creates();
        // A long list slows every later read of it, so the longest waits until each tool has had a turn.
        let is_late = round >= self.known.len() / 2;
        let longest = if makes_things || round % 3 == 2 { REPEATS.len() - usize::from(!is_late) } else { 4 };
        for _ in 0..REPEATS[self.rng.usize(..longest).max(self.rng.usize(..longest))] {
            let mut again = step.clone();
            if !is_accepted_again || makes_things {
                self.renew_own_markers(&mut again);
            }
            if !self.play(vec![again]).await? {
                break;
            }
        }
        self.visit_all(0.5).await
    }

    /// Reads, writes and deletes, each followed by more reads. `varied` is the share of the reads that get a variation.
    async fn visit_all(&mut self, varied: f64) -> Episode {
        self.read_all(0.0).await?;
        // Without other writes in between, a thing is deleted just as it was made.
        if self.rng.f64() < 0.8 {
            self.write_some(0.75).await?;
            self.read_all(varied).await?;
        }
        let first = self.caller.next_id();
        for deleter in self.in_order(|explorer, it| explorer.operations()[it].deletes(), 2) {
            match self.rng.usize(..10) {
                0 | 1 => {}
                2 => self.delete_beside_another_call(deleter).await?,
                _ => drop(self.call(deleter, &Wish::default()).await?),
            }
        }
        let is_deletion = |one: &&Played| one.has_succeeded() && self.operations()[one.step.operation].deletes();
        let Some(deletion) = self.caller.since(first).iter().rfind(is_deletion).map(|one| one.step.clone()) else {
            return Ok(());
        };
        self.read_all(0.0).await?;
        for operation in self.in_order(|explorer, it| !explorer.operations()[it].reads(), 6) {
            self.call(operation, &Wish::default()).await?;
        }
        self.read_what_referred_to(&deletion).await
    }

    /// Things from earlier episodes may still point to what was deleted.
    async fn read_what_referred_to(&mut self, deletion: &Step) -> Episode {
        let is_same =
            |link: &Link| deletion.links.iter().any(|it| it.origin == link.origin && it.locator == link.locator);
        let earlier = self.caller.history.iter().filter(|one| one.step.id < self.episode && one.has_succeeded());
        let referring =
            earlier.filter(|one| !self.operations()[one.step.operation].reads() && one.step.links.iter().any(is_same));
        let referring: Vec<StepId> = referring.map(|one| one.step.id).collect();
        for step in self.rng.choose_multiple(referring, MAX_REFERRERS) {
            self.recall(step);
            self.read_all(0.0).await?;
        }
        Ok(())
    }

    async fn delete_beside_another_call(&mut self, deleter: usize) -> Episode {
        let Some(deletion) = self.prepare(deleter, &Wish::default()).await? else { return Ok(()) };
        let other = self.pick(|_, _| true).and_then(|other| self.prepare_alone(other, &Wish::default()));
        self.play(other.into_iter().chain([deletion]).collect()).await.map(drop)
    }

    /// Calls this share of the tools that write and do not delete.
    pub async fn write_some(&mut self, share: f64) -> Episode {
        let is_wanted =
            |explorer: &Self, it: usize| !explorer.operations()[it].reads() && !explorer.operations()[it].deletes();
        for writer in self.in_order(is_wanted, MAX_VISITED) {
            if self.rng.f64() < share
                && let Some(step) = self.call(writer, &Wish::default()).await?
                && step.origins().any(|origin| self.focus.contains(&origin))
            {
                self.add_to_focus(&step);
            }
        }
        Ok(())
    }

    async fn read_all(&mut self, varied: f64) -> Episode {
        for reader in self.in_order(|explorer, it| explorer.operations()[it].reads(), MAX_VISITED) {
            let is_varied = self.rng.f64() < varied;
            if !is_varied
                && !self.known[reader].varies
                && self.known[reader].successes > 3
                && self.rng.f64() > TURNS_OF_CONSTANT_READS
            {
                continue;
            }
            // Reads are cheap, as nothing has to follow them.
            let count = if is_varied && self.known[reader].has_untried() { 4 } else { 1 };
            for _ in 0..count {
                let wish = if is_varied { self.varied(reader) } else { Wish::default() };
                if self.call(reader, &wish).await?.is_none() && is_varied {
                    self.known[reader].try_again_alone(&wish);
                }
            }
        }
        Ok(())
    }

    fn varied(&mut self, operation: usize) -> Wish {
        self.known[operation].next_wish(&mut self.rng)
    }

    /// Gives a step new markers, except in the values that it takes from other steps.
    pub fn renew_own_markers(&mut self, step: &mut Step) {
        let before = step.arguments.clone();
        let mut renewal = self.markers.for_copy_of(&before);
        self.markers.renew_step(step, &mut renewal);
        step.links.retain(|link| link.suffix.is_empty());
        for link in &step.links {
            if let (Some(argument), Some(linked)) =
                (step.arguments.pointer_mut(&link.pointer), before.pointer(&link.pointer))
            {
                argument.clone_from(linked);
            }
        }
    }

    /// Some of the operations that may be called and are `wanted`, shuffled, with those that delete last.
    pub fn in_order(&mut self, wanted: impl Fn(&Self, usize) -> bool, limit: usize) -> Vec<usize> {
        let mut all: Vec<usize> = (0..self.known.len()).filter(|it| self.may_call(*it) && wanted(self, *it)).collect();
        self.rng.shuffle(&mut all);
        // On a large server, those that work on the same kind of thing as the last call come first.
        if all.len() > limit
            && let Some(last) = self.caller.since(self.episode).first()
        {
            let operations = self.caller.operations();
            all.sort_by_key(|it| !operations[*it].shares_noun_with(&operations[last.step.operation]));
        }
        all.truncate(limit);
        all.sort_by_key(|it| self.caller.operations()[*it].deletes());
        all
    }

    pub fn pick(&mut self, wanted: impl Fn(&Self, usize) -> bool) -> Option<usize> {
        let all: Vec<usize> = (0..self.known.len()).filter(|it| self.may_call(*it) && wanted(self, *it)).collect();
        self.rng.choice(all)
    }

    /// Goes round those of the `wanted` operations that have succeeded.
    pub fn in_turn(&self, round: usize, wanted: impl Fn(&Self, usize) -> bool) -> Option<usize> {
        let all: Vec<usize> = (0..self.known.len())
            .filter(|it| self.may_call(*it) && self.known[*it].successes > 0 && wanted(self, *it))
            .collect();
        all.get(round.checked_rem(all.len())?).copied()
    }

    pub fn full(&self, operation: usize) -> Wish {
        self.known[operation].maker.full()
    }

    /// Calls `operation` a few times until it succeeds, at first with many of its optional members.
    pub async fn succeed(&mut self, operation: usize) -> Result<Option<Step>, Halt> {
        let first = if self.rng.bool() { self.full(operation) } else { Wish::default() };
        for (attempt, wish) in [first, Wish::default(), Wish::plain()].iter().enumerate() {
            if attempt == 2 {
                self.replay_up_to(operation).await?;
            }
            if let Some(step) = self.call(operation, wish).await? {
                return Ok(Some(step));
            }
        }
        Ok(None)
    }
}
