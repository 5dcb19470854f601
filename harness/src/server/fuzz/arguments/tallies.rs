//! How often each way to fill in a node has led to success, and which one a refusal is held against.

use foldhash::HashMap;

/// A way to fill in a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Choice {
    Option(usize),
    Source(usize),
    /// A new name inside the folder that a source gives.
    InsideSource(usize),
    Hint(usize),
    Random,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    tries: u32,
    successes: u32,
}

/// After so many refusals and no success, a choice is taken not to work.
const HOPELESS_TRIES: u32 = 6;
/// An option that has worked is not dropped for having been in calls that failed for other reasons.
const LEAST_RATE_OF_WORKING_OPTION: f64 = 0.6;

#[derive(Default)]
pub struct Tallies(HashMap<(usize, Choice), Tally>);

impl Tallies {
    pub fn count(&mut self, node: usize, choice: Choice, has_succeeded: bool) {
        let tally = self.0.entry((node, choice)).or_default();
        tally.tries += 1;
        tally.successes += u32::from(has_succeeded);
    }

    fn of(&self, node: usize, choice: Choice) -> Tally {
        self.0.get(&(node, choice)).copied().unwrap_or_default()
    }

    pub fn has_worked(&self, node: usize, choice: Choice) -> bool {
        self.of(node, choice).successes > 0
    }

    pub fn mostly_works(&self, node: usize, choice: Choice) -> bool {
        self.of(node, choice).successes * 2 > self.of(node, choice).tries
    }

    pub fn is_barely_tried(&self, node: usize, choice: Choice) -> bool {
        self.of(node, choice).tries < 2
    }

    pub fn give_up_unless_working(&mut self, node: usize, choice: Choice) {
        if !self.has_worked(node, choice) {
            self.0.entry((node, choice)).or_default().tries += HOPELESS_TRIES;
        }
    }

    pub fn is_hopeless(&self, node: usize, choice: Choice) -> bool {
        !self.has_worked(node, choice) && self.of(node, choice).tries >= HOPELESS_TRIES
    }

    /// What the weight of a choice is multiplied by. `is_listed` says that the schema itself offers it.
    pub fn factor(&self, node: usize, choice: Choice, is_listed: bool) -> f64 {
        let Tally { tries, successes } = self.of(node, choice);
        let rate = (f64::from(successes) + 0.5) / (f64::from(tries) + 1.0);
        let least = if is_listed && successes > 0 { LEAST_RATE_OF_WORKING_OPTION } else { 0.0 };
        rate.max(least).powi(3)
    }
}
