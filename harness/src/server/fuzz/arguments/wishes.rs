//! What a call's arguments should be like.

use fastrand::Rng;
use serde_json::Value;

use super::form::{ABSENT, Node, NodeKind, PRESENT, Takes, Variation};
use super::maker::Maker;
use super::tallies::Choice;
use crate::tools::words;

/// Parameters that say how much of a list is given, and the most that is asked for.
const PAGE_SIZES: &str = "limit max size per top count day";
const LARGEST_PAGE: f64 = 1000.0;
/// Switches that add to a result.
const ADDITIONS: &str = "include show with verbose full detail detailed expand recursive all";
const DELETED: &str = "deleted trashed trash removed history";

#[derive(Clone, Default)]
pub struct Wish {
    pub variations: Vec<Variation>,
    /// Every other choice is the one that has worked best, and values are the latest that were made.
    pub is_plain: bool,
    /// Any recent value will do, and the latest is not preferred.
    pub takes_any: bool,
    /// A value that a read has given is taken wherever one suits, however seldom that has been tried.
    pub takes_what_was_read: bool,
    /// The chance of each value to be a random one.
    pub randomness: f64,
}

impl Wish {
    pub fn plain() -> Wish {
        Wish { is_plain: true, ..Wish::default() }
    }
}

impl Maker {
    /// Every optional member is there, except those that have only led to refusals.
    pub fn full(&self) -> Wish {
        let usable = self.optional_nodes().filter(|node| !self.tallies.is_hopeless(*node, Choice::Option(PRESENT)));
        Wish { variations: usable.map(|node| Variation { node, option: PRESENT }).collect(), ..Wish::default() }
    }

    /// Every number is there and is the first of its usual ones, which is small, so that a limit is soon reached.
    pub fn smallest(&self) -> Wish {
        let first = |(node, entry): (usize, &Node)| match &entry.kind {
            NodeKind::Leaf(leaf) if leaf.takes == Takes::Integer && !leaf.refers_to_something() => {
                Some(Variation { node, option: 0 })
            }
            _ => None,
        };
        Wish { variations: self.form.nodes.iter().enumerate().filter_map(first).collect(), ..Wish::default() }
    }

    /// Every optional member is there, and every switch is on.
    pub fn all_on(&self) -> Wish {
        let on = |(node, entry): (usize, &Node)| match &entry.kind {
            NodeKind::Leaf(leaf) => {
                leaf.values.iter().position(|value| *value == true).map(|option| Variation { node, option })
            }
            _ => None,
        };
        let mut wish = self.full();
        wish.variations.extend(self.form.nodes.iter().enumerate().filter_map(on));
        wish
    }

    /// Each value is new each time where that has worked, so that the call can be repeated.
    pub fn repeatable(&self) -> Wish {
        let new_option = |(node, entry): (usize, &Node)| {
            let NodeKind::Leaf(leaf) = &entry.kind else { return None };
            let works = |option: &usize| {
                leaf.is_new_each_time(*option) && self.tallies.mostly_works(node, Choice::Option(*option))
            };
            (0..entry.usual).find(works).map(|option| Variation { node, option })
        };
        Wish { variations: self.form.nodes.iter().enumerate().filter_map(new_option).collect(), ..Wish::plain() }
    }

    /// One optional member is there, and no other.
    pub fn one_optional_member(&self, rng: &mut Rng) -> Wish {
        let optional: Vec<usize> = self.optional_nodes().collect();
        let chosen = rng.choice(&optional).map(|node| Variation { node: *node, option: PRESENT });
        Wish { variations: chosen.into_iter().chain(self.all_absent()).collect(), ..Wish::default() }
    }

    /// Up to three variations, and now and then a random value.
    pub fn random_wish(&self, rng: &mut Rng) -> Wish {
        let nodes = &self.form.nodes;
        let variable: Vec<usize> = (0..nodes.len()).filter(|node| nodes[*node].options > 1).collect();
        let mut variations = Vec::new();
        for _ in 0..rng.usize(1..=3) {
            if let Some(&node) = rng.choice(&variable) {
                // Earlier options are the likelier to matter, and later ones the larger.
                let option = rng.usize(..nodes[node].options).min(rng.usize(..nodes[node].options + 2));
                variations.push(Variation { node, option });
            }
        }
        Wish { variations, randomness: 0.1, ..Wish::default() }
    }

    /// No filter, the largest page, and whatever adds to the result.
    pub fn widest(&self) -> Wish {
        let mut variations = Vec::new();
        for (node, entry) in self.form.nodes.iter().enumerate() {
            let NodeKind::Leaf(leaf) = &entry.kind else { continue };
            let options = leaf.values.iter().enumerate();
            let option = if leaf.takes == Takes::Text {
                None
            } else if words::any_in(&leaf.name, ADDITIONS) && !words::any_in(&leaf.name, DELETED) {
                leaf.values.iter().position(|value| *value == Value::Bool(true))
            } else if words::any_in(&leaf.name, PAGE_SIZES) {
                let sizes = options.filter_map(|(option, value)| Some((value.as_f64()?, option)));
                sizes.filter(|(size, _)| *size <= LARGEST_PAGE).max_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
            } else {
                None
            };
            variations.extend(option.map(|option| Variation { node, option }));
        }
        variations.extend(self.all_absent());
        Wish { variations, ..Wish::plain() }
    }

    fn optional_nodes(&self) -> impl Iterator<Item = usize> {
        (0..self.form.nodes.len()).filter(|node| matches!(self.form.nodes[*node].kind, NodeKind::Optional(_)))
    }

    /// For the members at the top. Those further down go with them.
    pub fn all_absent(&self) -> impl Iterator<Item = Variation> {
        let at_top = self.optional_nodes().filter(|node| matches!(self.form.nodes[*node].parent, Some((0, _))));
        at_top.map(|node| Variation { node, option: ABSENT })
    }
}
