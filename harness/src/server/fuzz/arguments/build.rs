//! Fills in a form, and learns from each call which choices lead to success.

use fastrand::Rng;
use foldhash::HashMap;
use mcp_proctor_scenarios::json::pointer_to;
use serde_json::{Map, Value};

use super::form::{ABSENT, Form, Leaf, NULL, NodeKind, PRESENT, Takes};
use super::sources::{Attention, Known, Sources};
use super::texts;
use crate::server::fuzz::marker::{self, Markers};
use crate::server::fuzz::operation::Operation;
use crate::server::fuzz::step::Link;
use crate::tools::{number_value, pattern};

/// How many values from refusals a parameter keeps.
const MAX_HINTS: usize = 24;
/// How many values one call may hold. Past that, every list is as short as it may be.
const MAX_VALUES: usize = 600;

/// How much likelier a source is to be chosen if it has a value in focus.
const FOCUS_WEIGHT: f64 = 16.0;

/// One option of one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variation {
    pub node: usize,
    pub option: usize,
}

/// What a call's arguments should be like.
#[derive(Clone, Default)]
pub struct Wish {
    pub variations: Vec<Variation>,
    /// Every other choice is the one that has worked best, and values are the latest that were made.
    pub is_plain: bool,
    /// The chance of each value to be a random one.
    pub randomness: f64,
}

impl Wish {
    pub fn plain() -> Wish {
        Wish { is_plain: true, ..Wish::default() }
    }
}

/// A way to fill in a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Choice {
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

/// Makes the arguments of one operation.
pub struct Maker {
    pub form: Form,
    tallies: HashMap<(usize, Choice), Tally>,
    /// For each node, the sources that may suit it, with their affinity.
    candidates: Vec<Vec<(usize, i32)>>,
    sources_seen: usize,
    /// For each node, the values that refusals have suggested.
    hints: Vec<Vec<Value>>,
}

#[derive(Default)]
pub struct Built {
    pub arguments: Value,
    pub links: Vec<Link>,
    /// An operation that should be called first, to make a value that this call wants.
    pub needs: Option<usize>,
    /// It has a `null` that the schema may forbid.
    pub has_added_null: bool,
    /// It has an edge or a random value.
    pub is_unusual: bool,
    choices: Vec<(usize, Choice)>,
    edges: Vec<Variation>,
}

impl Built {
    pub fn edges(&self) -> impl Iterator<Item = Variation> {
        self.edges.iter().copied()
    }
}

impl Maker {
    pub fn new(form: Form) -> Maker {
        let nodes = form.nodes.len();
        Maker {
            form,
            tallies: HashMap::default(),
            candidates: vec![Vec::new(); nodes],
            sources_seen: 0,
            hints: vec![Vec::new(); nodes],
        }
    }

    /// Every variation, those of each node's first options first.
    pub fn variations(&self) -> Vec<Variation> {
        let mut all = Vec::new();
        for (node, entry) in self.form.nodes.iter().enumerate().filter(|(_, entry)| entry.options > 1) {
            all.extend((0..entry.options).map(|option| Variation { node, option }));
        }
        all.sort_by_key(|variation| variation.option.saturating_sub(self.form.nodes[variation.node].usual));
        all
    }

    /// Whether it gives an unusual text to a parameter that takes any. Several of those can be tried in one call.
    pub fn is_text_edge(&self, variation: Variation) -> bool {
        let node = &self.form.nodes[variation.node];
        let has_worked = |option| self.tally(variation.node, Choice::Option(option)).successes > 0;
        let is_text = matches!(&node.kind, NodeKind::Leaf(leaf) if leaf.takes == Takes::Text);
        is_text && self.is_edge(variation) && (0..node.usual).any(has_worked)
    }

    fn tally(&self, node: usize, choice: Choice) -> Tally {
        self.tallies.get(&(node, choice)).copied().unwrap_or_default()
    }

    fn is_edge(&self, variation: Variation) -> bool {
        variation.option >= self.form.nodes[variation.node].usual
    }

    /// Weighs the sources that have turned up since the last call.
    pub fn consider(&mut self, sources: &Sources, operations: &[Operation], own: usize) {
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
        self.sources_seen = sources.all.len();
    }

    /// The same `seed` makes the same choices.
    pub fn build(
        &self,
        wish: &Wish,
        sources: &Sources,
        attention: Attention<'_>,
        markers: &mut Markers,
        seed: u64,
    ) -> Built {
        let mut forced = HashMap::default();
        for (node, option) in wish.variations.iter().flat_map(|variation| self.form.path_to(*variation)) {
            forced.entry(node).or_insert(option);
        }
        let edges: Vec<Variation> =
            wish.variations.iter().copied().filter(|variation| self.is_edge(*variation)).collect();
        let built = Built { is_unusual: !edges.is_empty(), edges, ..Built::default() };
        let mut builder = Builder {
            maker: self,
            wish,
            sources,
            attention,
            markers,
            rng: Rng::with_seed(seed),
            forced,
            built,
            used: Vec::new(),
        };
        builder.built.arguments =
            builder.value(0, String::new()).filter(Value::is_object).unwrap_or_else(|| Map::new().into());
        builder.built
    }

    /// A refusal of an unusual call says nothing about its other choices.
    pub fn learn(&mut self, built: &Built, has_succeeded: bool) {
        if has_succeeded || !built.is_unusual {
            for choice in &built.choices {
                let tally = self.tallies.entry(*choice).or_default();
                tally.tries += 1;
                tally.successes += u32::from(has_succeeded);
            }
        }
    }

    /// Takes the values of a call that the user wrote, each for the parameter of its name.
    pub fn learn_example(&mut self, arguments: &Value) {
        for given in crate::server::fuzz::extract::from_arguments(arguments) {
            let name = crate::tools::words::stems(&given.label);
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
        let words = crate::tools::words::stems(refusal);
        for (node, hints) in self.form.nodes.iter().zip(&mut self.hints) {
            if matches!(&node.kind, NodeKind::Leaf(leaf) if leaf.closed_kind == Some("path")) {
                let names = texts::file_names_for(refusal).into_iter().map(Value::from);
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

struct Builder<'a> {
    maker: &'a Maker,
    wish: &'a Wish,
    sources: &'a Sources,
    attention: Attention<'a>,
    markers: &'a mut Markers,
    rng: Rng,
    /// Each is used once, so that only the first item of a list is varied.
    forced: HashMap<usize, usize>,
    built: Built,
    /// The known values that are in the arguments so far.
    used: Vec<&'a Value>,
}

impl<'a> Builder<'a> {
    /// `None` leaves the member out.
    fn value(&mut self, id: usize, pointer: String) -> Option<Value> {
        let kind = &self.maker.form.nodes[id].kind;
        if let NodeKind::Leaf(leaf) = kind {
            return Some(self.leaf(id, leaf, pointer));
        }
        let usual = (0..self.maker.form.nodes[id].usual)
            .map(|option| (Choice::Option(option), if option == 0 { 1.5 } else { 1.0 }));
        let Choice::Option(option) = self.choose(id, usual.collect()) else {
            unreachable!("only options were offered")
        };
        match kind {
            NodeKind::Object(members) => {
                let mut object = Map::new();
                for (name, member) in members {
                    let name = self.with_markers(name);
                    let inner = pointer_to(&pointer, &name);
                    object.extend(self.value(*member, inner).map(|value| (name, value)));
                }
                Some(object.into())
            }
            NodeKind::Optional(_) if option == ABSENT => None,
            NodeKind::Optional(_) if option == NULL => {
                self.built.has_added_null = true;
                Some(Value::Null)
            }
            NodeKind::Optional(inner) => {
                debug_assert_eq!(option, PRESENT);
                self.value(*inner, pointer)
            }
            NodeKind::Alternatives(branches) => self.value(branches[option], pointer),
            NodeKind::Array { item, lengths } => {
                Some(self.array(*item, lengths.get(option).copied(), lengths[0], &pointer))
            }
            NodeKind::Leaf(_) => unreachable!("a leaf was dealt with above"),
        }
    }

    /// With no `length`, the list has one item twice.
    fn array(&mut self, item: usize, length: Option<usize>, shortest: usize, pointer: &str) -> Value {
        let links_before = self.built.links.len();
        let mut items = Vec::new();
        while items.len() < length.unwrap_or(1) && (items.len() < shortest || self.built.choices.len() < MAX_VALUES) {
            items.push(self.value(item, format!("{pointer}/{}", items.len())).unwrap_or_default());
        }
        if length.is_none() {
            items.extend(items.first().cloned());
            let first_copy = self.built.links.len();
            self.built.links.extend_from_within(links_before..);
            for link in &mut self.built.links[first_copy..] {
                link.pointer = link.pointer.replacen(&format!("{pointer}/0"), &format!("{pointer}/1"), 1);
            }
        }
        items.into()
    }

    fn leaf(&mut self, id: usize, leaf: &'a Leaf, pointer: String) -> Value {
        let maker = self.maker;
        let usual = maker.form.nodes[id].usual;
        let own_weight = if leaf.refers_to_something() { 8.0 } else { 256.0 };
        let mut offers: Vec<(Choice, f64)> =
            (0..usual).map(|it| (Choice::Option(it), own_weight / usual as f64)).collect();
        offers.extend((0..maker.hints[id].len()).map(|hint| (Choice::Hint(hint), own_weight / 4.0)));
        for (source, affinity) in &maker.candidates[id] {
            offers.push((Choice::Source(*source), 2f64.powi(*affinity) / 4.0));
            if leaf.closed_kind == Some("path") {
                offers.push((Choice::InsideSource(*source), 2f64.powi(*affinity) / 4.0));
            }
        }
        if leaf.pattern.is_some() && leaf.closed_kind.is_none() {
            offers.push((Choice::Random, own_weight));
        }
        let is_random =
            !leaf.refers_to_something() && !self.forced.contains_key(&id) && self.rng.f64() < self.wish.randomness;
        self.built.is_unusual |= is_random;
        let choice = if is_random { Choice::Random } else { self.choose(id, offers) };
        let value = match choice {
            Choice::Option(option) => Some(self.with_markers_in(&leaf.values[option])),
            Choice::Hint(hint) => Some(self.with_markers_in(&maker.hints[id][hint])),
            Choice::Source(source) => self.known_value(source, leaf, pointer, String::new()),
            Choice::InsideSource(source) => {
                let name = self.with_markers("/{u}.txt");
                self.known_value(source, leaf, pointer, name)
            }
            Choice::Random => self.random_value(leaf),
        };
        value.unwrap_or_else(|| self.with_markers_in(&leaf.values[0]))
    }

    fn choose(&mut self, id: usize, offers: Vec<(Choice, f64)>) -> Choice {
        // Numbers are drawn either way, so that what follows is the same with and without a variation.
        let draws = [self.rng.f64(), self.rng.f64()];
        let choice = self.forced.remove(&id).map(Choice::Option).unwrap_or_else(|| {
            let weighted: Vec<(Choice, f64)> = offers.into_iter().map(|offer| self.weigh(id, offer)).collect();
            match draw(&weighted, draws[0]) {
                // The focus decides which known value is taken, and not whether one is.
                Choice::Source(_) if !self.attention.focus.is_empty() => {
                    let of_sources = weighted.into_iter().filter_map(|(choice, weight)| {
                        let Choice::Source(source) = choice else { return None };
                        let is_in_focus = self.sources.all[source].values.iter().any(|it| self.attention.is_on(it));
                        Some((choice, if is_in_focus { weight * FOCUS_WEIGHT } else { weight }))
                    });
                    draw(&of_sources.collect::<Vec<_>>(), draws[1])
                }
                choice => choice,
            }
        });
        self.built.choices.push((id, choice));
        choice
    }

    fn weigh(&self, id: usize, (choice, weight): (Choice, f64)) -> (Choice, f64) {
        let tally = self.maker.tally(id, choice);
        let success_rate = (f64::from(tally.successes) + 0.5) / (f64::from(tally.tries) + 1.0);
        let weight = weight * success_rate.powi(3);
        (choice, if self.wish.is_plain { weight.powi(2) } else { weight })
    }

    fn known_value(&mut self, source: usize, leaf: &Leaf, pointer: String, suffix: String) -> Option<Value> {
        let source = &self.sources.all[source];
        let [may_be_old, may_repeat, takes_latest, keeps_focus] =
            [0.04, 0.2, 0.7, 0.85].map(|chance| self.rng.f64() < chance);
        let position = self.rng.usize(..1000);
        let is_wanted = |known: &&Known| {
            let is_recent = known.step >= self.attention.recent
                || self.attention.is_on(known)
                || (may_be_old && !self.wish.is_plain);
            is_recent && (!self.used.contains(&&known.value) || (may_repeat && !self.wish.is_plain))
        };
        let mut wanted: Vec<&Known> = source.values.iter().filter(is_wanted).collect();
        if wanted.is_empty() {
            self.built.needs.get_or_insert(source.operation);
            wanted.extend(source.values.back());
        }
        if (keeps_focus || self.wish.is_plain) && wanted.iter().any(|known| self.attention.is_on(known)) {
            wanted.retain(|known| self.attention.is_on(known));
        }
        // One list gives many values at once, of which none is the latest.
        if takes_latest || self.wish.is_plain {
            let latest = wanted.last()?.step;
            wanted.retain(|known| known.step == latest);
        }
        let known = *wanted.get(position.checked_rem(wanted.len())?)?;
        let (origin, locator) = known.origin.clone();
        let link = Link { pointer, origin, locator, suffix };
        let value = link.with_suffix(leaf.convert(&known.value)?);
        if leaf.is_too_wide(&value) {
            return None;
        }
        self.used.push(&known.value);
        self.built.links.push(link);
        Some(value)
    }

    fn random_value(&mut self, leaf: &Leaf) -> Option<Value> {
        let rng = &mut self.rng;
        let value = match (leaf.takes, &leaf.pattern) {
            (Takes::Text, Some(regex)) if leaf.closed_kind.is_none() => {
                pattern::random_text(regex.as_str(), rng).filter(|text| texts::is_harmless(text))?.into()
            }
            (Takes::Integer | Takes::Number, _) if leaf.values.len() > 2 => {
                let magnitude = [10.0, 40.0, 400.0][rng.usize(..3)];
                let number = leaf.bounds.0.max(0.0) + rng.f64() * magnitude;
                number_value(if leaf.takes == Takes::Integer {
                    number.round()
                } else {
                    (number * 100.0).round() / 100.0
                })
            }
            _ => {
                let option = rng.usize(..leaf.values.len());
                let is_small = leaf.values[option].as_str().is_none_or(|text| text.len() < 1000);
                return is_small.then(|| self.with_markers_in(&leaf.values[option]));
            }
        };
        leaf.admits(&value).then_some(value)
    }

    fn with_markers(&mut self, text: &str) -> String {
        let mut pieces = text.split("{u}");
        let mut written = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            written += &(self.markers.next() + piece);
        }
        if written.contains("{U}") { written.replace("{U}", &self.markers.next().to_uppercase()) } else { written }
    }

    fn with_markers_in(&mut self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.with_markers(text).into(),
            Value::Array(items) => items.iter().map(|item| self.with_markers_in(item)).collect(),
            Value::Object(members) => {
                members.iter().map(|(name, it)| (name.clone(), self.with_markers_in(it))).collect()
            }
            other => other.clone(),
        }
    }
}

/// `position` is from 0 to 1.
fn draw(weighted: &[(Choice, f64)], position: f64) -> Choice {
    let mut left = position * weighted.iter().map(|(_, weight)| weight).sum::<f64>();
    let is_drawn = |(_, weight): &&(Choice, f64)| {
        left -= weight;
        left <= 0.0
    };
    weighted.iter().find(is_drawn).map_or(Choice::Option(0), |(choice, _)| *choice)
}
