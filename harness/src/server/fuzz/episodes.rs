//! Episodes: short sequences of calls about a few new things. Each kind is after one kind of bug.

use serde_json::Value;

use super::arguments::{Variation, Wish};
use super::explorer::{Explorer, Halt};
use super::step::Step;

/// How many operations an episode goes through, on a server that has more.
const MAX_VISITED: usize = 14;
/// How often a call is repeated, to fill a page or reach a limit.
const REPEATS: [usize; 6] = [1, 2, 3, 12, 26, 110];

/// After so many episodes, each kind has had its turn.
const ROUND: usize = 16;
/// How many parameters get an unusual text in one call.
const MAX_TEXT_EDGES: usize = 4;

type Episode = Result<(), Halt>;

impl Explorer<'_> {
    /// Plays the episode whose turn it is. Variations come first, while any are untried.
    pub async fn play_episode(&mut self, turn: usize) -> Episode {
        let has_untried =
            self.known.iter().enumerate().any(|(operation, known)| known.has_untried() && self.may_call(operation));
        let round = turn / ROUND;
        match (turn % ROUND, has_untried) {
            (1, _) => self.look_for_effects_of_reads().await,
            (3, _) => self.delete_and_look(round).await,
            (5, _) => self.overlap(round * 2).await,
            (11, _) => self.overlap(round * 2 + 1).await,
            (7, _) => self.repeat_idempotent_call(round).await,
            (13, _) => self.repeat(round).await,
            (9 | 15, _) | (2 | 6 | 12, false) => self.go_deeper().await,
            (10, false) => self.wander().await,
            _ => self.vary().await,
        }
    }

    /// On a server that has just started: every read with nothing stored, and then every operation until it succeeds.
    pub async fn open(&mut self, is_first_time: bool) -> Episode {
        for operation in self.in_order(|explorer, it| explorer.operations()[it].reads(), usize::MAX) {
            let Some(step) = self.prepare_alone(operation, &Wish::default()) else { continue };
            let takes_nothing = step.arguments.as_object().is_some_and(|members| members.is_empty());
            if self.play(vec![step.clone()]).await? && takes_nothing && is_first_time {
                self.play(vec![Step { arguments: Value::Null, ..step }]).await?;
            }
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

    /// One write with a variation, and then every other operation on what it made.
    async fn vary(&mut self) -> Episode {
        let writes = |explorer: &Self, it: usize| !explorer.operations()[it].reads();
        let writer = self.pick(|explorer, it| {
            writes(explorer, it) && explorer.known[it].has_untried() && explorer.known[it].successes > 0
        });
        // One that has never succeeded gets its turns too, as it may need what the others have made since.
        let writer = writer.filter(|_| self.rng.f64() < 0.85).or_else(|| self.pick(writes));
        let Some(writer) = writer else { return self.visit_all(0.7).await };
        if self.known[writer].successes * 5 < self.known[writer].calls {
            self.replay_up_to(writer).await?;
        }
        // A refused variation has left nothing to go on with, so the next takes its place.
        for _ in 0..8 {
            let wish = self.varied(writer);
            let Some(step) = self.call(writer, &wish).await? else {
                self.known[writer].try_again_alone(&wish);
                continue;
            };
            self.focus_on(step.id);
            // Most of what an unusual text can break shows when it is read.
            let only_varies_text = wish.variations.iter().all(|it| self.known[writer].maker.is_text_edge(*it));
            if only_varies_text && self.rng.f64() < 0.6 {
                return self.read_all(0.3).await;
            }
            break;
        }
        self.visit_all(0.7).await
    }

    /// Goes on from a sequence that reached something new, the least used first.
    async fn go_deeper(&mut self) -> Episode {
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
        let ends_there = |steps: &&Vec<Step>| steps.last().is_some_and(|last| last.operation == operation);
        let sequences: Vec<&Vec<Step>> =
            self.sequences.iter().map(|sequence| &sequence.steps).filter(ends_there).collect();
        let Some(steps) = self.rng.choice(sequences).cloned() else { return Ok(()) };
        self.replay(&steps[..steps.len() - 1]).await?;
        self.focus_on_last();
        Ok(())
    }

    fn focus_on_last(&mut self) {
        if let Some(last) = self.caller.since(self.episode).last() {
            self.focus_on(last.step.id);
        }
    }

    /// Random calls, some of them at once.
    async fn wander(&mut self) -> Episode {
        for _ in 0..self.rng.usize(10..40) {
            let mut steps = Vec::new();
            for _ in 0..if self.rng.f64() < 0.1 { 2 } else { 1 } {
                let Some(operation) = self.pick(|_, _| true) else { return Ok(()) };
                let wish = if self.rng.f64() < 0.3 {
                    self.varied(operation)
                } else {
                    Wish { randomness: 0.1, ..Wish::default() }
                };
                steps.extend(self.prepare(operation, &wish).await?);
            }
            self.play(steps).await?;
        }
        self.read_all(0.3).await
    }

    /// The same write again and again, as it was or with new values.
    async fn repeat(&mut self, round: usize) -> Episode {
        let Some(writer) = self.in_turn(round, |explorer, it| !explorer.operations()[it].reads()) else {
            return self.vary().await;
        };
        self.replay_up_to(writer).await?;
        let Some(step) = self.call(writer, &Wish::default()).await? else { return Ok(()) };
        self.focus_on(step.id);
        let is_accepted_again = self.play(vec![step.clone()]).await?;
        let makes_things = self.operations()[writer].creates();
        let longest = if makes_things || round % 3 == 2 { REPEATS.len() } else { 4 };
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
        let mut has_deleted = false;
        for deleter in self.in_order(|explorer, it| explorer.operations()[it].deletes(), 2) {
            has_deleted |= match self.rng.usize(..10) {
                0 | 1 => false,
                2 => self.delete_beside_another_call(deleter).await?,
                _ => self.call(deleter, &Wish::default()).await?.is_some(),
            };
        }
        if !has_deleted {
            return Ok(());
        }
        self.read_all(0.0).await?;
        for operation in self.in_order(|explorer, it| !explorer.operations()[it].reads(), 6) {
            self.call(operation, &Wish::default()).await?;
        }
        Ok(())
    }

    async fn delete_beside_another_call(&mut self, deleter: usize) -> Result<bool, Halt> {
        let Some(deletion) = self.prepare(deleter, &Wish::default()).await? else { return Ok(false) };
        let other = self.pick(|_, _| true).and_then(|other| self.prepare_alone(other, &Wish::default()));
        self.play(other.into_iter().chain([deletion]).collect()).await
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
                self.focus.push(step.id);
            }
        }
        Ok(())
    }

    async fn read_all(&mut self, varied: f64) -> Episode {
        for reader in self.in_order(|explorer, it| explorer.operations()[it].reads(), MAX_VISITED) {
            let is_varied = self.rng.f64() < varied;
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

    /// The next untried variation, or else one or two at random.
    fn varied(&mut self, operation: usize) -> Wish {
        let known = &mut self.known[operation];
        if known.untried.is_empty() {
            known.has_tried_all = true;
            known.untried = known.maker.variations().into();
        }
        if known.successes > 0
            && (!known.has_tried_all || self.rng.bool())
            && let Some(first) = known.untried.pop_front()
        {
            let can_share = |it: &Variation| known.maker.is_text_edge(*it) && !known.to_try_alone.contains(it);
            let mut variations = vec![first];
            while can_share(&first)
                && variations.len() < MAX_TEXT_EDGES
                && let Some(position) =
                    known.untried.iter().position(|it| can_share(it) && known.maker.form.are_apart(*it, &variations))
            {
                variations.extend(known.untried.remove(position));
            }
            return Wish { variations, is_plain: known.to_try_alone.contains(&first), ..Wish::default() };
        }
        let nodes = &known.maker.form.nodes;
        let variable: Vec<usize> = (0..nodes.len()).filter(|node| nodes[*node].options > 1).collect();
        let mut variations = Vec::new();
        for _ in 0..self.rng.usize(1..=3) {
            if let Some(&node) = self.rng.choice(&variable) {
                // Earlier options are the likelier to matter, and later ones the larger.
                let option = self.rng.usize(..nodes[node].options).min(self.rng.usize(..nodes[node].options + 2));
                variations.push(Variation { node, option });
            }
        }
        Wish { variations, randomness: 0.1, ..Wish::default() }
    }

    /// Gives a step new markers, except in the values that it takes from other steps.
    pub fn renew_own_markers(&mut self, step: &mut Step) {
        let before = step.arguments.clone();
        self.markers.renew(&mut step.arguments, &mut Default::default());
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
