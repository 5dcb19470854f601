//! The ways in which one tool has refused calls, counted by their words without the values in them.

use mcp_proctor_scenarios::json::clip;

use crate::tools::outcome;

const MAX_KINDS: usize = 24;
const MAX_WORDS_CHARS: usize = 120;

#[derive(Clone, Debug, Default)]
pub struct Refusals(Vec<Kind>);

#[derive(Clone, Debug)]
struct Kind {
    first: Refusal,
    count: u64,
}

#[derive(Clone, Debug)]
pub struct Refusal {
    /// Its message, as one short line.
    pub words: String,
    /// What it has in common with others of its kind.
    pub pattern: String,
}

impl Refusal {
    pub fn new(message: &str) -> Refusal {
        let start = clip(outcome::without_wrappers(message), MAX_WORDS_CHARS);
        let words = start.split_whitespace().collect::<Vec<_>>().join(" ");
        Refusal { pattern: outcome::without_values(&words), words }
    }
}

impl Refusals {
    pub fn add(&mut self, refusal: &Refusal, count: u64) {
        if let Some(kind) = self.0.iter_mut().find(|kind| kind.first.pattern == refusal.pattern) {
            kind.count += count;
        } else if self.0.len() < MAX_KINDS {
            self.0.push(Kind { first: refusal.clone(), count });
        }
    }

    pub fn absorb(&mut self, other: &Refusals) {
        for kind in &other.0 {
            self.add(&kind.first, kind.count);
        }
    }

    /// Of kinds that came equally often, the earliest.
    pub fn commonest(&self) -> Option<&Refusal> {
        self.0.iter().rev().max_by_key(|kind| kind.count).map(|kind| &kind.first)
    }

    /// Whether it is certain that none of this kind has come.
    pub fn lacks(&self, refusal: &Refusal) -> bool {
        self.0.len() < MAX_KINDS && self.0.iter().all(|kind| kind.first.pattern != refusal.pattern)
    }
}
