//! The episodes that are laid out for the patterns in `properties`, with their controls.

use super::arguments::Wish;
use super::explorer::{Explorer, Halt};
use super::step::Step;

/// How many reads watch for an effect.
const MAX_OBSERVERS: usize = 8;
/// How many tools one episode tries.
const TOOLS_PER_EPISODE: usize = 2;

impl Explorer<'_> {
    /// Reads everything twice, calls a tool that should change nothing, and reads everything twice again.
    pub async fn look_for_effects(&mut self, round: usize) -> Result<(), Halt> {
        let is_promised = |explorer: &Self, it: usize| {
            explorer.operations()[it].is_marked_read_only() || explorer.operations()[it].is_marked_idempotent()
        };
        for turn in round * TOOLS_PER_EPISODE..(round + 1) * TOOLS_PER_EPISODE {
            let Some(suspect) = self.in_turn(turn, is_promised) else { break };
            self.make_some_things().await?;
            self.watch(suspect).await?;
        }
        Ok(())
    }

    async fn make_some_things(&mut self) -> Result<(), Halt> {
        let writers =
            self.in_order(|explorer, it| !explorer.operations()[it].reads() && !explorer.operations()[it].deletes(), 6);
        let makers =
            writers.iter().filter(|it| self.operations()[**it].is_named("create add new insert push put post send"));
        let makers: Vec<usize> = makers.copied().collect();
        let others = writers.into_iter().filter(|it| !makers.contains(it) && self.rng.f64() < 0.3).collect::<Vec<_>>();
        for writer in makers.iter().chain(&makers).chain(&others) {
            self.call(*writer, &Wish { randomness: 0.1, ..Wish::default() }).await?;
        }
        Ok(())
    }

    async fn watch(&mut self, suspect: usize) -> Result<(), Halt> {
        let is_read = self.operations()[suspect].is_marked_read_only();
        let Some(step) = self.prepare(suspect, &Wish::default()).await? else { return Ok(()) };
        let mut observers = Vec::new();
        for reader in self.in_order(|explorer, it| explorer.operations()[it].reads() && it != suspect, MAX_OBSERVERS) {
            observers.extend(self.prepare(reader, &Wish { is_plain: true, ..Wish::default() }).await?);
        }
        if is_read && self.rng.f64() < 0.3 {
            return self.play_in_turn(&vec![step; 4]).await;
        }
        if !is_read && !self.play(vec![step.clone()]).await? {
            return Ok(());
        }
        let twice = [&observers[..], &observers].concat();
        self.play_in_turn(&[&twice[..], &[step], &twice].concat()).await
    }

    /// Calls one tool twice in turn and twice at once, with different data, and then reads what that left.
    pub async fn overlap(&mut self, round: usize) -> Result<(), Halt> {
        for turn in round * TOOLS_PER_EPISODE..(round + 1) * TOOLS_PER_EPISODE {
            let Some(operation) = self.in_turn(turn, |explorer, it| !explorer.operations()[it].deletes()) else {
                break;
            };
            let Some(first) = self.succeed(operation).await? else { continue };
            let has_own_markers = {
                let mut renewed = first.clone();
                self.renew_own_markers(&mut renewed);
                !renewed.is_same_call_as(&first)
            };
            if has_own_markers && (first.links.is_empty() || self.rng.f64() < 0.7) {
                self.overlap_with_new_markers(first).await?;
            } else {
                self.overlap_on_two_things(first).await?;
            }
        }
        Ok(())
    }

    async fn overlap_with_new_markers(&mut self, model: Step) -> Result<(), Halt> {
        let mut reads = Vec::new();
        for reader in
            self.in_order(|explorer, it| explorer.operations()[it].reads() && it != model.operation, MAX_OBSERVERS)
        {
            reads.extend(self.prepare(reader, &Wish { is_plain: true, ..Wish::default() }).await?);
        }
        let [first, second, one, other, last] = [(); 5].map(|()| {
            let mut step = model.clone();
            self.renew_own_markers(&mut step);
            step
        });
        self.play_in_turn(&[first, second]).await?;
        self.play(vec![one, other]).await?;
        self.play_in_turn(&[&[last], &reads[..]].concat()).await
    }

    async fn overlap_on_two_things(&mut self, first: Step) -> Result<(), Halt> {
        // With no recent values, the second call gets things of its own.
        let episode = std::mem::replace(&mut self.episode, self.caller.next_id());
        let second = self.prepare(first.operation, &Wish { is_plain: true, ..Wish::default() }).await;
        self.episode = episode;
        let Some(second) = second? else { return Ok(()) };
        self.play_in_turn(&[first.clone(), second.clone()]).await?;
        self.play(vec![first, second]).await.map(drop)
    }

    async fn play_in_turn(&mut self, steps: &[Step]) -> Result<(), Halt> {
        for step in steps {
            self.play(vec![step.clone()]).await?;
        }
        Ok(())
    }
}
