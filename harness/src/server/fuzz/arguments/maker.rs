//! What is known of one operation's parameters: which choices lead to success, and which values may suit each.

use mcp_proctor_scenarios::json;
use serde_json::Value;

use super::build::Built;
use super::form::{Form, Leaf, Node, NodeKind, Takes, Variation};
use super::origins::kind_of;
use super::sources::{CLOSE_AFFINITY, Sources};
use super::tallies::{Choice, Tallies};
use super::{blame, texts};
use crate::server::fuzz::folder;
use crate::server::fuzz::operation::Operation;
use crate::server::fuzz::{extract, marker};
use crate::tools::words;

/// How many values from refusals a parameter keeps.
const MAX_HINTS: usize = 24;

const COMMON_EDGES: usize = 2;
/// So many edges of a node go on being used once they have worked.
const REUSED_EDGES: usize = 5;
const MAX_REUSED_ITEMS: usize = 3;
const MAX_REUSED_TEXT_BYTES: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Group {
    Usual,
    Texts,
    Numbers,
    Nulls,
}

/// Makes the arguments of one operation.
pub struct Maker {
    pub form: Form,
    pub(super) tallies: Tallies,
    /// For each node, the sources that may suit it, with their affinity.
    pub(super) candidates: Vec<Vec<(usize, i32)>>,
    sources_seen: usize,
    /// The operation whose arguments these are.
    pub(super) operation: usize,
    /// For each node, the values that refusals have suggested.
    pub(super) hints: Vec<Vec<Value>>,
}

impl Maker {
    pub fn new(form: Form) -> Maker {
        let nodes = form.nodes.len();
        Maker {
            form,
            tallies: Tallies::default(),
            candidates: vec![Vec::new(); nodes],
            sources_seen: 0,
            operation: 0,
            hints: vec![Vec::new(); nodes],
        }
    }

    /// Every variation: each node's first edge, its usual options, and then its other edges in their order.
    pub fn variations(&self) -> Vec<Variation> {
        let mut all = Vec::new();
        for (node, entry) in self.form.nodes.iter().enumerate().filter(|(_, entry)| entry.options > 1) {
            all.extend((0..entry.options).map(|option| Variation { node, option }));
        }
        all.sort_by_key(|variation| match variation.option.checked_sub(self.form.nodes[variation.node].usual) {
            Some(0) => 0,
            None => 1,
            Some(edge) => edge + 1,
        });
        all
    }

    /// Variations of one group can be tried in one call, as they are likely to be accepted. Any other is tried alone.
    pub fn group_of(&self, variation: Variation) -> Option<Group> {
        match &self.form.nodes[variation.node].kind {
            NodeKind::Leaf(leaf) if leaf.refers_to_something() && !self.takes_new_values(variation.node) => None,
            _ if !self.is_edge(variation) => Some(Group::Usual),
            NodeKind::Leaf(_)
                if self.tallies.is_hopeless(variation.node, Choice::Option(0))
                    && !self.takes_own_values(variation.node) =>
            {
                None
            }
            NodeKind::Leaf(leaf) if leaf.takes == Takes::Text => Some(Group::Texts),
            NodeKind::Leaf(_) => Some(Group::Numbers),
            NodeKind::Alternatives(_) => Some(Group::Nulls),
            _ => None,
        }
    }

    /// Whether it is one of the first edges of its node, which are the likeliest to matter, or no edge at all.
    pub fn is_common(&self, variation: Variation) -> bool {
        variation.option < self.form.nodes[variation.node].usual + COMMON_EDGES
    }

    /// Whether it is one of the later edges of a parameter that takes only what exists.
    pub fn is_futile(&self, variation: Variation) -> bool {
        let Node { kind, usual, .. } = &self.form.nodes[variation.node];
        let is_late = matches!(kind, NodeKind::Leaf(_)) && variation.option >= usual + REUSED_EDGES;
        let has_none_worked =
            || (0..usual + REUSED_EDGES).all(|option| !self.tallies.has_worked(variation.node, Choice::Option(option)));
        is_late && self.tallies.is_hopeless(variation.node, Choice::Option(0)) && has_none_worked()
    }

    /// Whether a value that we made up has worked there.
    pub(super) fn takes_own_values(&self, node: usize) -> bool {
        (0..self.form.nodes[node].usual).any(|option| self.tallies.has_worked(node, Choice::Option(option)))
    }

    /// Whether a name or a day that is new each time has mostly worked there.
    pub(super) fn takes_new_values(&self, node: usize) -> bool {
        self.new_choices(node).any(|choice| self.tallies.mostly_works(node, choice))
    }

    /// The ways to fill in a node with a value that is new each time.
    pub(super) fn new_choices(&self, node: usize) -> impl Iterator<Item = Choice> {
        let Node { kind, usual, .. } = &self.form.nodes[node];
        let leaf = if let NodeKind::Leaf(leaf) = kind { Some(leaf) } else { None };
        let options = (0..*usual).filter(move |option| leaf.is_some_and(|leaf| leaf.is_new_each_time(*option)));
        options.map(Choice::Option).chain(leaf.is_some_and(Leaf::may_be_drawn).then_some(Choice::Random))
    }

    /// Whether new values work there and those from other calls do not, as where a name must not be taken.
    pub(super) fn only_takes_new_values(&self, node: usize) -> bool {
        let mut close = self.candidates[node].iter().filter(|(_, affinity)| *affinity > CLOSE_AFFINITY);
        let has_failed = |(source, _): &(usize, i32)| self.tallies.is_hopeless(node, Choice::Source(*source));
        self.takes_new_values(node) && close.any(has_failed)
    }

    pub(super) fn working_edges(&self, node: usize) -> Vec<usize> {
        let Node { kind, usual, options, .. } = &self.form.nodes[node];
        let is_small = |option: &usize| match kind {
            NodeKind::Leaf(leaf) => leaf.values[*option].as_str().is_none_or(|text| text.len() < MAX_REUSED_TEXT_BYTES),
            NodeKind::Array { lengths, .. } => lengths.get(*option).is_none_or(|length| *length <= MAX_REUSED_ITEMS),
            _ => true,
        };
        let working = (*usual..*options).filter(|option| self.tallies.has_worked(node, Choice::Option(*option)));
        working.filter(is_small).take(REUSED_EDGES).collect()
    }

    /// After a call that cost a launch: the choices in it that have never worked are seldom made again.
    pub fn learn_loss(&mut self, built: &Built) {
        for (node, choice) in &built.choices {
            self.tallies.give_up_unless_working(*node, *choice);
        }
    }

    pub(super) fn is_edge(&self, variation: Variation) -> bool {
        variation.option >= self.form.nodes[variation.node].usual
    }

    /// Weighs the sources that have turned up since the last call.
    pub fn consider(&mut self, sources: &Sources, operations: &[Operation], own: usize) {
        self.operation = own;
        for (position, source) in sources.all.iter().enumerate().skip(self.sources_seen) {
            for (node, candidates) in self.form.nodes.iter().zip(&mut self.candidates) {
                if let NodeKind::Leaf(leaf) = &node.kind
                    && leaf.takes != Takes::NothingElse
                    && let affinity @ 1.. = source.affinity(&operations[source.operation], leaf, &operations[own])
                {
                    candidates.push((position, affinity));
                }
            }
        }
        if std::mem::replace(&mut self.sources_seen, sources.all.len()) < sources.all.len() {
            self.drop_other_kinds(sources, operations, own);
        }
    }

    /// Small numbers name things of every kind, so the id of a member may well work as that of a book.
    fn drop_other_kinds(&mut self, sources: &Sources, operations: &[Operation], own: usize) {
        for (node, candidates) in self.form.nodes.iter().zip(&mut self.candidates) {
            let NodeKind::Leaf(leaf) = &node.kind else { continue };
            let Some(kind) = kind_of(&leaf.label, true, &operations[own], operations) else { continue };
            let is_given = |(source, _): &(usize, i32)| {
                let source = &sources.all[*source];
                source.kind.as_ref() == Some(&kind) && !source.is_argument && operations[source.operation].creates()
            };
            if candidates.iter().any(is_given) {
                candidates.retain(|(source, _)| {
                    let source = &sources.all[*source];
                    let is_numbered =
                        source.values.back().is_some_and(|it| json::text(&it.value).parse::<f64>().is_ok());
                    source.kind.as_ref() == Some(&kind) || !is_numbered
                });
            }
        }
    }

    pub fn learn_success(&mut self, built: &Built) {
        for (node, choice) in &built.choices {
            self.tallies.count(*node, *choice, true);
        }
    }

    /// The refusal of an unusual call says nothing about its other choices.
    pub fn learn_refusal(&mut self, built: &Built, refusal: &str) {
        if !built.is_unusual {
            for (node, choice) in blame::choices_at_fault(&self.form, built, refusal) {
                self.tallies.count(node, choice, false);
            }
        }
    }

    /// After a success: each source in the call, with the name of the parameter that it has served as an id.
    pub fn sources_of_ids<'a>(&'a self, built: &'a Built) -> impl Iterator<Item = (usize, &'a [String])> {
        built.choices.iter().filter_map(|(node, choice)| match (&self.form.nodes[*node].kind, choice) {
            (NodeKind::Leaf(leaf), Choice::Source(source)) if !self.takes_new_values(*node) && leaf.name != ["id"] => {
                Some((*source, &leaf.name[..]))
            }
            _ => None,
        })
    }

    /// Takes the values of a call that the user wrote, each for the parameter of its name.
    pub fn learn_example(&mut self, arguments: &Value) {
        for given in extract::from_arguments(arguments) {
            let name = words::stems(&given.label);
            for (node, hints) in self.form.nodes.iter().zip(&mut self.hints) {
                if let NodeKind::Leaf(leaf) = &node.kind
                    && name.ends_with(&leaf.name)
                    && leaf.admits(&given.value)
                    && !hints.contains(&given.value)
                {
                    hints.push(given.value.clone());
                }
            }
        }
    }

    /// Takes the values that a refusal suggests, for the parameters that it names, or else for all.
    pub fn learn_hints(&mut self, refusal: &str) {
        let words = words::stems(refusal);
        for (node, hints) in self.form.nodes.iter().zip(&mut self.hints) {
            if let NodeKind::Leaf(leaf) = &node.kind
                && leaf.closed_kind == Some("path")
            {
                let names = texts::file_names_for(refusal).into_iter();
                let names = names.flat_map(|name| [format!("{}/{name}", folder::PLACEHOLDER), name]);
                let whole_folder =
                    words::any_in(&leaf.name, "repo repository cwd").then(|| folder::PLACEHOLDER.to_owned());
                let names = whole_folder.into_iter().chain(names).map(Value::from);
                let new: Vec<Value> = names.filter(|name| !hints.contains(name)).collect();
                hints.extend(new.into_iter().take(MAX_HINTS.saturating_sub(hints.len())));
            }
        }
        let leaves = self.form.nodes.iter().enumerate().filter_map(|(id, node)| match &node.kind {
            NodeKind::Leaf(leaf) if leaf.closed_kind.is_none() => Some((id, leaf)),
            _ => None,
        });
        let (named, others): (Vec<_>, Vec<_>) =
            leaves.partition(|(_, leaf)| leaf.name.last().is_some_and(|it| words.contains(it)));
        for (id, leaf) in if named.is_empty() { others } else { named } {
            let examples = texts::examples_in(refusal).into_iter().filter(|example| !marker::is_in(example));
            for hint in examples.filter_map(|example| leaf.convert(&example.into())) {
                if self.hints[id].len() < MAX_HINTS && !self.hints[id].contains(&hint) && !leaf.values.contains(&hint) {
                    self.hints[id].push(hint);
                }
            }
        }
    }
}
