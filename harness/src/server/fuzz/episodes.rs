//! Episodes: short sequences of calls about a few new things. Each kind is after one kind of bug.

use serde_json::Value;

use super::arguments::{Variation, Wish};
use super::explorer::{Explorer, Halt};
use super::step::Step;

/// How many operations an episode goes through, on a server that has more.
const MAX_VISITED: usize = 14;
/// How often a call is repeated, to fill a page or reach a limit.
const REPEATS: [usize; 6] = [1, 2, 3, 12, 26, 110];

type Episode = Result<(), Halt>;

fn plain() -> Wish {
    Wish { is_plain: true, ..Wish::default() }
}

impl Explorer<'_> {
    /// Plays the episode whose turn it is. Variations come first, while any are untried.
    pub async fn play_episode(&mut self, turn: usize) -> Episode {
        let has_untried = self
            .known
            .iter()
            .enumerate()
            .any(|(operation, known)| !known.untried.is_empty() && self.may_call(operation));
        match (turn % 12, has_untried) {
            (3, _) => self.look_for_effects(turn / 12).await,
            (7, _) => self.overlap(turn / 12).await,
            (11, _) => self.repeat(turn / 12).await,
            (1 | 5 | 9, _) | (2 | 6, false) => self.go_deeper().await,
            (10, false) => self.wander().await,
            _ => self.vary().await,
        }
    }

    /// On a server that has just started: every read with nothing stored, and then every operation until it succeeds.
    pub async fn open(&mut self, is_first_time: bool) -> Episode {
        for operation in self.in_order(|explorer, it| explorer.operations()[it].reads(), usize::MAX) {
            let Some(step) = self.prepare_alone(operation) else { continue };
            let takes_nothing = step.arguments.as_object().is_some_and(|members| members.is_empty());
            if self.play(vec![step.clone()]).await? && takes_nothing && is_first_time {
                self.play(vec![Step { arguments: Value::Null, ..step }]).await?;
            }
        }
        // What a write does with nothing stored can be seen by only one for each launch.
        if !is_first_time
            && let Some(step) =
                self.pick(|explorer, it| !explorer.operations()[it].reads()).and_then(|it| self.prepare_alone(it))
        {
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
        let most_untried = |explorer: &Self| {
            (0..explorer.known.len())
                .filter(|it| explorer.may_call(*it) && !explorer.operations()[*it].reads())
                .map(|it| explorer.known[it].untried.len())
                .max()
        };
        let has_untried = most_untried(self).unwrap_or_default() > 0;
        let writer = self.pick(|explorer, it| {
            !explorer.operations()[it].reads() && (!has_untried || !explorer.known[it].untried.is_empty())
        });
        if let Some(writer) = writer {
            if self.known[writer].successes * 5 < self.known[writer].calls {
                self.replay_up_to(writer).await?;
            }
            // A refused variation has left nothing to go on with, so the next takes its place.
            for _ in 0..4 {
                let wish = self.varied(writer);
                if self.call(writer, &wish).await?.is_some() {
                    break;
                }
            }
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
        self.visit_all(0.2).await
    }

    /// Plays what came before an earlier success of an operation that seldom succeeds.
    async fn replay_up_to(&mut self, operation: usize) -> Episode {
        let ends_there = |steps: &&Vec<Step>| steps.last().is_some_and(|last| last.operation == operation);
        let sequences: Vec<&Vec<Step>> =
            self.sequences.iter().map(|sequence| &sequence.steps).filter(ends_there).collect();
        let Some(steps) = self.rng.choice(sequences).cloned() else { return Ok(()) };
        self.replay(&steps[..steps.len() - 1]).await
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
        let is_accepted_again = self.play(vec![step.clone()]).await?;
        let makes_things = self.operations()[writer].is_named("create add new insert append push post");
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
        let writers = self.in_order(
            |explorer, it| !explorer.operations()[it].reads() && !explorer.operations()[it].deletes(),
            MAX_VISITED,
        );
        // Without other writes in between, what was made is sure to be gone after it is deleted.
        if self.rng.f64() < 0.7 {
            for writer in writers {
                if self.rng.f64() < 0.75 {
                    self.call(writer, &Wish::default()).await?;
                }
            }
            self.read_all(varied).await?;
        }
        let mut has_deleted = false;
        for deleter in self.in_order(|explorer, it| explorer.operations()[it].deletes(), 2) {
            has_deleted |= self.rng.f64() < 0.8 && self.call(deleter, &Wish::default()).await?.is_some();
        }
        if !has_deleted {
            return Ok(());
        }
        let is_read =
            |played: &&super::step::Played| played.has_succeeded() && self.operations()[played.step.operation].reads();
        let reads: Vec<Step> = self
            .caller
            .since(self.episode)
            .iter()
            .filter(is_read)
            .take(MAX_VISITED)
            .map(|played| played.step.clone())
            .collect();
        for read in reads {
            self.play(vec![Step { overlaps_next: false, ..read }]).await?;
        }
        for operation in self.in_order(|_, _| true, 4) {
            self.call(operation, &Wish::default()).await?;
        }
        Ok(())
    }

    async fn read_all(&mut self, varied: f64) -> Episode {
        for reader in self.in_order(|explorer, it| explorer.operations()[it].reads(), MAX_VISITED) {
            let is_varied = self.rng.f64() < varied;
            // Reads are cheap, as nothing has to follow them.
            let count = if is_varied { self.known[reader].untried.len().clamp(1, 4) } else { 1 };
            for _ in 0..count {
                let wish = if is_varied { self.varied(reader) } else { Wish::default() };
                self.call(reader, &wish).await?;
            }
        }
        Ok(())
    }

    /// The next untried variation, or else one or two at random.
    fn varied(&mut self, operation: usize) -> Wish {
        let known = &mut self.known[operation];
        if known.successes > 0
            && let Some(variation) = known.untried.pop_front()
        {
            return Wish { variations: vec![variation], ..Wish::default() };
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

    fn pick(&mut self, wanted: impl Fn(&Self, usize) -> bool) -> Option<usize> {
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

    /// Calls `operation` a few times until it succeeds.
    pub async fn succeed(&mut self, operation: usize) -> Result<Option<Step>, Halt> {
        for attempt in 0..3 {
            if attempt == 1 {
                self.replay_up_to(operation).await?;
            }
            if let Some(step) = self.call(operation, &if attempt == 0 { Wish::default() } else { plain() }).await? {
                return Ok(Some(step));
            }
        }
        Ok(None)
    }
}
