//! The values that earlier calls gave or were given, by their source, and how likely each source is to suit a parameter.

use std::collections::VecDeque;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::form::{Leaf, Takes};
use super::origins::{Origin, Origins, kind_of};
use super::texts;
use crate::server::fuzz::extract::{Locator, Observed};
use crate::server::fuzz::marker;
use crate::server::fuzz::operation::{Effect, Operation};
use crate::server::fuzz::step::{Step, StepId};
use crate::tools::words;

const MAX_SOURCES: usize = 2000;
const VALUES_PER_SOURCE: usize = 24;
/// The affinity from which a source is likely to be meant for a parameter.
pub const CLOSE_AFFINITY: i32 = 3;
/// Words for what identifies a thing.
pub const IDENTIFIERS: &str = "id uuid guid key code number no ref handle token slug sku isbn uri cursor hash sha";
/// Words for what may identify a thing, or else only describes it.
const NAMES: &str = "name title path file filename label tag username email user";
const QUERIES: &str = "query q search term keyword pattern filter prefix contain find old";

/// One place in the results, or in the arguments, of one operation.
pub struct Source {
    pub operation: usize,
    /// The words that name the place, such as `task` and `id`.
    pub label: Vec<String>,
    pub is_argument: bool,
    /// For ids, the kind of thing that they name.
    pub kind: Option<String>,
    pub values: VecDeque<Known>,
    /// The names of the parameters, of any operation, for which it has given an id that worked.
    pub has_served: HashSet<Vec<String>>,
}

pub struct Known {
    pub value: Value,
    /// The step in which it was seen.
    pub step: StepId,
    pub origin: Origin,
}

/// Which of the known values a call should take.
#[derive(Clone, Copy)]
pub struct Attention<'a> {
    /// Values from before this step are taken only now and then.
    pub recent: StepId,
    /// The values that these steps made or took are preferred, so that a sequence stays with its things.
    pub focus: &'a [StepId],
    pub taken: &'a [Value],
}

impl Attention<'_> {
    pub fn is_on(&self, known: &Known) -> bool {
        self.focus.contains(&known.step) || self.focus.contains(&known.origin.0) || self.taken.contains(&known.value)
    }
}

#[derive(Default)]
pub struct Sources {
    pub all: Vec<Source>,
    positions: HashMap<(usize, String, bool), usize>,
    pub origins: Origins,
}

impl Sources {
    pub fn learn(&mut self, step: &Step, observed: &[Observed], operations: &[Operation]) {
        let origins = self.origins.trace(step, observed, operations);
        let operation = step.operation;
        for (Observed { value, label, locator }, origin) in observed.iter().zip(origins) {
            let is_argument = matches!(locator, Locator::Argument(_));
            let key = (operation, label.clone(), is_argument);
            if !self.positions.contains_key(&key) && self.all.len() == MAX_SOURCES {
                continue;
            }
            let position = *self.positions.entry(key).or_insert_with(|| {
                let kind = kind_of(label, is_argument, &operations[operation], operations);
                self.all.push(Source {
                    operation,
                    label: words::stems(label),
                    is_argument,
                    kind,
                    values: VecDeque::new(),
                    has_served: HashSet::default(),
                });
                self.all.len() - 1
            });
            let values = &mut self.all[position].values;
            if values.len() == VALUES_PER_SOURCE {
                values.pop_front();
            }
            values.push_back(Known { value: value.clone(), step: step.id, origin });
        }
    }

    /// For a server that has started afresh. What is known of the sources themselves stays.
    pub fn forget_values(&mut self) {
        self.origins.clear();
        for source in &mut self.all {
            source.values.clear();
        }
    }
}

impl Source {
    /// How well the names agree. Each point doubles the chance that the source is tried, and 0 rules it out.
    pub fn affinity(&self, giver: &Operation, leaf: &Leaf, taker: &Operation) -> i32 {
        let (Some((own, own_context)), Some((wanted, wanted_context))) =
            (self.label.split_last(), leaf.name.split_last())
        else {
            return 0;
        };
        let is = |word: &String, list: &str| words::any_in(std::slice::from_ref(word), list);
        let gives = |word: &String| {
            own == word || own_context.contains(word) || (own_context.is_empty() && giver.nouns.contains(word))
        };
        let is_identifier = is(own, IDENTIFIERS) || (giver.nouns.contains(own) && !self.is_argument);
        let identifies = is_identifier || is(own, NAMES);
        let wants_identifier = leaf.refers_to_something();

        let mut points = if own == wanted {
            4
        } else if wants_identifier && is_identifier {
            3
        } else if identifies && (gives(wanted) || leaf.description.contains(own)) {
            // A `project` is given by its id or its name.
            3
        } else if words::any_in(&leaf.name, QUERIES) && self.is_argument && leaf.takes == Takes::Text {
            // What an edit looks for is most likely in a body.
            if is(own, "body content text") && !taker.reads() { 6 } else { 3 }
        } else if identifies && (leaf.takes == Takes::Text || giver.shares_noun_with(taker)) {
            1
        } else {
            return i32::from(leaf.takes != Takes::Text && !is_identifier && !wants_identifier && !self.is_argument);
        };
        let is_about_own_noun =
            wanted_context.iter().all(|word| is(word, "from to source target parent other new first second on"));
        if wanted_context.iter().chain([wanted]).any(|word| word != own && gives(word)) {
            points += 3;
        } else if is_about_own_noun && taker.nouns.iter().any(gives) {
            points += 2;
        } else if leaf.description.iter().any(|word| word != own && gives(word)) {
            points += 1;
        }
        // What a call has just made can be made again on a fresh server. What a list shows may be from long ago.
        let is_original = !giver.reads() && (!self.is_argument || !is(own, "id"));
        points + i32::from(is_original) * 2 - i32::from(!is_original && points > 1)
    }
}

impl Leaf {
    /// Whether its name says that it takes something that exists, which a made-up value will not.
    pub fn refers_to_something(&self) -> bool {
        self.name.last().is_some_and(|last| words::any_in(std::slice::from_ref(last), IDENTIFIERS))
    }

    /// Whether its name says that it may name a new thing as well as one that exists.
    pub fn may_name_something(&self) -> bool {
        self.name.last().is_some_and(|last| words::any_in(std::slice::from_ref(last), NAMES))
    }

    /// A known value as this parameter's type, if it fits and is harmless there.
    pub fn convert(&self, value: &Value) -> Option<Value> {
        let converted = match (self.takes, value) {
            (Takes::Text, Value::Number(number)) => number.to_string().into(),
            (Takes::Integer | Takes::Number, Value::String(text)) => Value::Number(text.parse().ok()?),
            _ => value.clone(),
        };
        let is_harmless = match (self.closed_kind, converted.as_str()) {
            (_, None) => true,
            (None | Some("path"), Some(text)) => texts::is_harmless(text),
            (Some(_), Some(text)) => {
                texts::is_harmless(text) && (text.contains(".invalid") || self.takes_own_uri(text))
            }
        };
        (is_harmless && self.admits(&converted)).then_some(converted)
    }

    /// Whether it is an absolute path that we did not make up, such as the server's root, for a tool that may destroy.
    pub fn is_too_wide(&self, value: &Value) -> bool {
        let is_foreign_path = |text: &str| Path::new(text).has_root() && !marker::is_in(text);
        self.effect == Effect::MayDestroy
            && !words::any_in(&self.name, "repo repository")
            && value.as_str().is_some_and(is_foreign_path)
    }

    fn takes_own_uri(&self, text: &str) -> bool {
        self.closed_kind == Some("url") && text.contains("://") && !text.starts_with("file:")
    }
}
