//! Fills in a form.

use fastrand::Rng;
use foldhash::HashMap;
use mcp_proctor_scenarios::json::{self, pointer_to};
use serde_json::{Map, Value};

use super::form::{ABSENT, Leaf, NULL, NodeKind, PRESENT, Takes, Variation};
use super::maker::Maker;
use super::sources::{Attention, CLOSE_AFFINITY, Known, Sources};
use super::tallies::Choice;
use super::wishes::Wish;
use super::{spans, texts};
use crate::server::fuzz::marker::Markers;
use crate::server::fuzz::operation::Effect;
use crate::server::fuzz::step::{Drawn, Link};
use crate::tools::{number_value, pattern, words};

/// How many values one call may hold. Past that, every list is as short as it may be.
const MAX_VALUES: usize = 600;

/// How much likelier a source is to be chosen if it has a value in focus.
const FOCUS_WEIGHT: f64 = 16.0;
/// And if it has served a parameter of the same name.
const SERVED_WEIGHT: f64 = 16.0;
/// How often a read asks for a value in focus, where any value is served, as by a filter.
const FOCUSED_READS: f64 = 0.7;
/// Listed values that a write is meant to change.
const STATES: &str = "status state stage phase priority to target role";
/// How often a write takes a known value, where new ones work too.
const REUSING_WRITES: f64 = 0.12;
/// How often a span of time is made to end after it starts.
const SPANS_IN_ORDER: f64 = 0.75;
/// The weight of the common edges that have worked, beside 1 for the usual values. They then meet every state and option.
const EDGE_WEIGHT: f64 = 0.3;
/// The weight of a fixed text beside 1 for a new one, as it may be taken.
const FIXED_TEXT_WEIGHT: f64 = 0.4;

#[derive(Default)]
pub struct Built {
    pub arguments: Value,
    pub links: Vec<Link>,
    pub drawn: Vec<Drawn>,
    /// An operation that should be called first, to make a value that this call wants.
    pub needs: Option<usize>,
    /// It has a `null` that the schema may forbid.
    pub has_added_null: bool,
    /// It has an edge or a random value.
    pub is_unusual: bool,
    pub(super) choices: Vec<(usize, Choice)>,
    /// The texts by which a refusal may point to a node.
    pub(super) texts: Vec<(usize, String)>,
    edges: Vec<Variation>,
}

impl Built {
    pub fn edges(&self) -> impl Iterator<Item = Variation> {
        self.edges.iter().copied()
    }
}

impl Maker {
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
            day: None,
        };
        builder.built.arguments =
            builder.value(0, String::new()).filter(Value::is_object).unwrap_or_else(|| Map::new().into());
        builder.built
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
    /// The new day of this call.
    day: Option<String>,
}

impl<'a> Builder<'a> {
    /// `None` leaves the member out.
    fn value(&mut self, id: usize, pointer: String) -> Option<Value> {
        let kind = &self.maker.form.nodes[id].kind;
        if let NodeKind::Leaf(leaf) = kind {
            return Some(self.leaf(id, leaf, pointer));
        }
        let usual = (0..self.maker.form.nodes[id].usual)
            .map(|option| self.weigh(id, Choice::Option(option), if option == 0 { 1.5 } else { 1.0 }));
        let Choice::Option(option) = self.choose(id, usual.chain(self.working_edges(id, 1.0)).collect()) else {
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
                if self.rng.f64() < SPANS_IN_ORDER || self.wish.is_plain {
                    self.put_span_in_order(&mut object, members, &pointer);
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

    fn put_span_in_order(&mut self, object: &mut Map<String, Value>, members: &[(String, usize)], pointer: &str) {
        let before = object.clone();
        let varied = self.built.edges.iter().flat_map(|edge| self.maker.form.path_to(*edge));
        let varied: Vec<usize> = varied.map(|(node, _)| node).collect();
        let is_long = self.maker.form.effect == Effect::Reads;
        spans::put_in_order(object, is_long, |name| {
            members.iter().any(|(own, node)| own == name && varied.contains(node))
        });
        for name in object.keys().filter(|name| object[*name] != before[*name]) {
            self.built.links.retain(|link| link.pointer != pointer_to(pointer, name));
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
        let offers = self.offers(id, leaf);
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
            Choice::Random => {
                let pattern = leaf.pattern.as_ref().filter(|_| leaf.may_be_drawn() && leaf.refers_to_something());
                self.built.drawn.extend(pattern.map(|it| Drawn { pointer, pattern: it.as_str().to_owned() }));
                self.random_value(leaf)
            }
        };
        // A source that has nothing to give is not at fault for what is sent in its place.
        if value.is_none() && !is_random {
            self.built.choices.pop();
        }
        let value = value.unwrap_or_else(|| self.with_markers_in(&leaf.values[0]));
        let text = Some(json::text(&value)).filter(|text| !text.is_empty() && text.len() < 100);
        self.built
            .texts
            .extend(text.filter(|_| value.is_string() || leaf.refers_to_something()).map(|text| (id, text)));
        value
    }

    /// The ways to fill in a leaf, with their weights.
    fn offers(&mut self, id: usize, leaf: &Leaf) -> Vec<(Choice, f64)> {
        let chance = self.rng.f64();
        let (maker, usual) = (self.maker, self.maker.form.nodes[id].usual);
        if let Some(option) = self.listed_value_in_focus(leaf).filter(|_| chance < FOCUSED_READS || self.wish.is_plain)
        {
            return vec![(Choice::Option(option), 1.0)];
        }
        if self.wish.takes_what_was_read {
            let has_values = |source: usize| !self.sources.all[source].values.is_empty();
            let close = maker.candidates[id].iter().filter(|it| it.1 >= CLOSE_AFFINITY && has_values(it.0));
            let offers: Vec<_> =
                close.map(|(source, affinity)| (Choice::Source(*source), 2f64.powi(*affinity))).collect();
            if !offers.is_empty() {
                return offers;
            }
        }
        let takes_new_names = leaf.effect != Effect::Reads && maker.takes_new_values(id);
        // Only a try tells whether a tool takes the id of a new thing or of one that exists.
        let is_untried = |choice: &Choice| maker.tallies.is_barely_tried(id, *choice);
        if leaf.refers_to_something()
            && leaf.effect != Effect::Reads
            && !takes_new_names
            && chance < 0.25
            && let Some(choice) = maker.new_choices(id).find(is_untried)
        {
            return vec![(choice, 1.0)];
        }
        let refers_to_something = leaf.refers_to_something() && !takes_new_names;
        let own_weight = if refers_to_something { 8.0 } else { 256.0 };
        let weight_of =
            |option: usize| if takes_new_names && !leaf.is_new_each_time(option) { FIXED_TEXT_WEIGHT } else { 1.0 };
        let total: f64 = (0..usual).map(weight_of).sum();
        let mut own: Vec<_> =
            (0..usual).map(|it| self.weigh(id, Choice::Option(it), own_weight * weight_of(it) / total)).collect();
        if leaf.may_be_drawn() {
            own.push(self.weigh(id, Choice::Random, own_weight));
        }
        let any_value_works = (takes_new_names || maker.takes_own_values(id)) && !refers_to_something;
        if any_value_works {
            own.extend(self.working_edges(id, own_weight));
        }
        let hint_weight = own_weight / if any_value_works { 8.0 * maker.hints[id].len() as f64 } else { 4.0 };
        own.extend((0..maker.hints[id].len()).map(|hint| self.weigh(id, Choice::Hint(hint), hint_weight)));
        let from = |is_wanted: &dyn Fn(usize, i32) -> bool| {
            let mut offers = Vec::new();
            for (source, affinity) in maker.candidates[id].iter().filter(|it| is_wanted(it.0, it.1)) {
                let has_served = self.sources.all[*source].has_served.contains(&leaf.name) && !any_value_works;
                let weight = 2f64.powi(*affinity) / 4.0 * if has_served { SERVED_WEIGHT } else { 1.0 };
                offers.push(self.weigh(id, Choice::Source(*source), weight));
                if leaf.closed_kind == Some("path") {
                    offers.push(self.weigh(id, Choice::InsideSource(*source), weight));
                }
            }
            offers
        };
        let is_fresh_text = any_value_works && leaf.takes == Takes::Text && leaf.closed_kind != Some("path");
        let preferred = match leaf.effect {
            Effect::Reads if leaf.takes == Takes::Text && (chance < FOCUSED_READS || self.wish.is_plain) => {
                let may_work = |source: usize| !maker.tallies.is_hopeless(id, Choice::Source(source));
                from(&|source, affinity| affinity >= CLOSE_AFFINITY && may_work(source) && self.is_in_focus(source))
            }
            Effect::Writes | Effect::MayDestroy
                if is_fresh_text && (!leaf.may_name_something() || maker.only_takes_new_values(id)) =>
            {
                let reused = from(&|_, affinity| affinity >= CLOSE_AFFINITY);
                return if chance < REUSING_WRITES && !self.wish.is_plain && !reused.is_empty() { reused } else { own };
            }
            _ => Vec::new(),
        };
        if preferred.is_empty() {
            [own, from(&|_, affinity| !is_fresh_text || affinity >= CLOSE_AFFINITY)].concat()
        } else {
            preferred
        }
    }

    /// A listed value may be a part of a thing's address, as an environment is, so that only one finds the thing again.
    fn listed_value_in_focus(&self, leaf: &Leaf) -> Option<usize> {
        let name = leaf.name.last().filter(|_| leaf.takes == Takes::NothingElse)?;
        if self.maker.form.effect != Effect::Reads && words::any_in(&leaf.name, STATES) {
            return None;
        }
        let same_name =
            self.sources.all.iter().filter(|source| source.is_argument && source.label.last() == Some(name));
        let others = same_name.filter(|source| source.operation != self.maker.operation);
        let latest = others
            .flat_map(|source| &source.values)
            .filter(|it| self.attention.focus.contains(&it.step))
            .max_by_key(|it| it.step)?;
        leaf.values.iter().position(|value| *value == latest.value)
    }

    /// They are left out of a call that has an edge already.
    fn working_edges(&self, id: usize, usual_weight: f64) -> Vec<(Choice, f64)> {
        let edges =
            if self.wish.is_plain || !self.built.edges.is_empty() { Vec::new() } else { self.maker.working_edges(id) };
        edges
            .iter()
            .map(|it| self.weigh(id, Choice::Option(*it), usual_weight * EDGE_WEIGHT / edges.len() as f64))
            .collect()
    }

    fn is_in_focus(&self, source: usize) -> bool {
        self.sources.all[source].values.iter().any(|known| self.attention.is_on(known))
    }

    fn choose(&mut self, id: usize, weighted: Vec<(Choice, f64)>) -> Choice {
        // Numbers are drawn either way, so that what follows is the same with and without a variation.
        let draws = [self.rng.f64(), self.rng.f64()];
        let choice = self.forced.remove(&id).map(Choice::Option).unwrap_or_else(|| {
            match draw(&weighted, draws[0]) {
                // The focus decides which known value is taken, and not whether one is.
                Choice::Source(_) if !self.attention.focus.is_empty() => {
                    let of_sources = weighted.into_iter().filter_map(|(choice, weight)| {
                        let Choice::Source(source) = choice else { return None };
                        Some((choice, if self.is_in_focus(source) { weight * FOCUS_WEIGHT } else { weight }))
                    });
                    draw(&of_sources.collect::<Vec<_>>(), draws[1])
                }
                choice => choice,
            }
        });
        self.built.choices.push((id, choice));
        choice
    }

    fn weigh(&self, id: usize, choice: Choice, weight: f64) -> (Choice, f64) {
        let is_listed =
            !matches!(&self.maker.form.nodes[id].kind, NodeKind::Leaf(leaf) if leaf.takes != Takes::NothingElse);
        let weight = weight * self.maker.tallies.factor(id, choice, is_listed);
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
        if (takes_latest && !self.wish.takes_any) || self.wish.is_plain {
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
        if written.contains("{day}") {
            let day = self.day.get_or_insert_with(|| self.markers.next_day());
            written = written.replace("{day}", day);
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
