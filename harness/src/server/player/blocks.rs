//! Plays blocks of steps: in order, as the rounds of a loop, or in parallel.

use mcp_proctor_scenarios::catalogue::RequirementId;
use mcp_proctor_scenarios::json;
use mcp_proctor_scenarios::language::{Action, ForEach, Step, Use};
use serde_json::{Value, json};

use super::{Block, Player};
use crate::server::steps::{Rounds, Stop, pick_evenly};

impl<'a> Player<'_, 'a> {
    /// Plays steps until one stops. The block proves its requirement only if it is played to its end.
    pub(super) async fn play_block(&mut self, steps: &'a [Step], proves: Option<RequirementId>) -> Result<(), Stop> {
        let first_of_block = self.background.next_serial();
        let played = self.play_in_order(steps, Block { proves, is_parallel: false }).await;
        let never_awaited = self.background.take_since(first_of_block);
        self.cancel_calls(&never_awaited);
        let is_tested = played?;
        self.require_nothing_unchecked(&never_awaited)?;
        if is_tested && let Some(id) = proves {
            self.driver.scorecard().prove(id);
        }
        Ok(())
    }

    /// Returns whether any of the steps tested the block's requirement.
    async fn play_in_order(&mut self, steps: &'a [Step], block: Block) -> Result<bool, Stop> {
        let mut is_tested = false;
        for step in steps {
            is_tested |= Box::pin(self.play_step(step, block)).await?;
        }
        Ok(is_tested)
    }

    /// Plays named steps as a part of the block that uses them.
    pub(super) async fn play_used(&mut self, used: &'a Use, block: Block) -> Result<bool, Stop> {
        let values = self.or_stop(used.render_with(&self.variables))?;
        let hidden = self.variables.hide(values);
        let played = self.play_in_order(&used.steps, block).await;
        self.variables.unhide(hidden);
        played
    }

    /// Plays a group, or one round of a loop. The steps after it are played however it ends.
    pub(super) async fn play_group(&mut self, steps: &'a [Step], proves: Option<RequirementId>) {
        let group = self.driver.begin_group();
        let outcome = self.play_block(steps, proves).await;
        self.driver.end_group(group, outcome);
    }

    pub(super) async fn play_loop(&mut self, each: &'a ForEach, proves: Option<RequirementId>) -> Result<(), Stop> {
        let items = self.items(each)?;
        let mut rounds = Rounds::new(self.driver, items);
        while let Some(item) = rounds.next(self.driver) {
            self.variables.set(&each.name, item);
            self.origins.note_part_of(&each.name, &each.items);
            self.play_group(&each.steps, proves).await;
        }
        Ok(())
    }

    /// The items that a loop goes round for.
    fn items(&mut self, each: &ForEach) -> Result<Vec<Value>, Stop> {
        let mut items: Vec<_> = match self.render(&each.items)? {
            Value::Array(items) => items,
            Value::Object(members) => {
                members.into_iter().map(|(key, value)| json!({"key": key, "value": value})).collect()
            }
            other => {
                let mistake = each.items.place.error(format!("expected a list, found {}", json::brief(Some(&other))));
                return Err(self.driver.stop_for_mistake(&mistake));
            }
        };
        if let Some(filter) = &each.filter {
            self.or_stop(filter.check_references(&self.variables))?;
            items.retain(|item| filter.matches(Some(item), &self.variables));
        }
        if items.is_empty() {
            self.remark_on_unplayed(&each.items.place, "this loop had no items, so its steps were not played");
        }
        Ok(pick_evenly(self.driver, items, each.limit.unwrap_or(usize::MAX)))
    }

    /// Starts every step, and then waits for each. Returns whether that tested the requirement of the `outer` block.
    pub(super) async fn play_parallel(
        &mut self,
        steps: &'a [Step],
        own: Option<RequirementId>,
        outer: Block,
    ) -> Result<bool, Stop> {
        let block = Block { proves: own.or(outer.proves), is_parallel: true };
        let first_of_block = self.background.next_serial();
        let mut first_stop = None;
        for step in steps {
            if let Err(stop) = Box::pin(self.start_in_parallel(step, block)).await {
                first_stop.get_or_insert(stop);
            }
        }
        let mut is_tested = false;
        for started in self.background.take_since(first_of_block) {
            match self.conclude(started).await {
                Ok(was_tested) => is_tested |= was_tested,
                Err(stop) => first_stop = first_stop.or(Some(stop)),
            }
        }
        if let Some(stop) = first_stop {
            return Err(stop);
        }
        match own {
            Some(id) if is_tested && own != outer.proves => {
                self.driver.scorecard().prove(id);
                Ok(false)
            }
            _ => Ok(is_tested),
        }
    }

    /// Starts a step of a parallel block, or every round of a loop there.
    async fn start_in_parallel(&mut self, step: &'a Step, block: Block) -> Result<(), Stop> {
        let Action::ForEach(each) = &step.action else { return self.play_step(step, block).await.map(drop) };
        if !self.applies(step)? {
            return Ok(());
        }
        for item in self.items(each)? {
            self.variables.set(&each.name, item);
            for inner in &each.steps {
                match Box::pin(self.start_in_parallel(inner, block)).await {
                    Err(skip @ Stop::Skipped(_)) => self.driver.scorecard().note_stop(skip),
                    other => other?,
                }
            }
        }
        Ok(())
    }
}
