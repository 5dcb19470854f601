//! Traces each id or name to the step that made it, so that a sequence needs no step that only repeats it.

use foldhash::HashMap;
use mcp_proctor_scenarios::json;

use super::sources::IDENTIFIERS;
use crate::server::fuzz::extract::{Locator, Observed};
use crate::server::fuzz::marker;
use crate::server::fuzz::operation::Operation;
use crate::server::fuzz::step::{Link, Step, StepId};
use crate::tools::words;

pub type Origin = (StepId, Locator);

/// A value, with the kind of thing that it names if it does not tell that itself, as a number does not.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    kind: Option<String>,
    text: String,
}

#[derive(Default)]
pub struct Origins(HashMap<Identity, Origin>);

impl Origins {
    /// The origin of each value that a step was given or gave.
    pub fn trace(&mut self, step: &Step, values: &[Observed], operations: &[Operation]) -> Vec<Origin> {
        let operation = &operations[step.operation];
        let identities: Vec<_> = values.iter().map(|value| identity(value, operation, operations)).collect();
        let count_of = |kind: &String| identities.iter().flatten().filter(|it| it.kind.as_ref() == Some(kind)).count();
        let is_made_here: Vec<bool> = (identities.iter().map(|identity| identity.as_ref()?.kind.as_ref()))
            .map(|kind| {
                kind.is_some_and(|kind| operation.creates() && operation.nouns.contains(kind) && count_of(kind) == 1)
            })
            .collect();
        let mut origins = Vec::new();
        for ((value, identity), is_made_here) in values.iter().zip(identities).zip(is_made_here) {
            let taken = step.links.iter().find(|link| match &value.locator {
                Locator::Argument(pointer) => link.pointer == *pointer && link.suffix.is_empty(),
                _ => !operation.creates() && identity.is_some() && takes(step, link, value),
            });
            let here =
                taken.map_or_else(|| (step.id, value.locator.clone()), |link| (link.origin, link.locator.clone()));
            origins.push(match identity {
                // A server may give the number of a deleted thing to a new one.
                Some(identity) if is_made_here && step.links.iter().all(|link| !takes(step, link, value)) => {
                    self.0.insert(identity, here.clone());
                    here
                }
                Some(identity) => self.0.entry(identity).or_insert(here).clone(),
                None => here,
            });
        }
        origins
    }

    /// For an argument that is an id which a result has given, wherever it was taken from.
    pub fn link_to(&self, argument: &Observed, operation: &Operation, operations: &[Operation]) -> Option<Link> {
        let Locator::Argument(pointer) = &argument.locator else { return None };
        let (origin, locator) = self.0.get(&identity(argument, operation, operations)?)?.clone();
        let is_given = !matches!(locator, Locator::Argument(_));
        is_given.then(|| Link { pointer: pointer.clone(), origin, locator, suffix: String::new() })
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

fn takes(step: &Step, link: &Link, value: &Observed) -> bool {
    step.arguments.pointer(&link.pointer).is_some_and(|taken| json::text(taken) == json::text(&value.value))
}

fn identity(value: &Observed, operation: &Operation, operations: &[Operation]) -> Option<Identity> {
    let text = json::text(&value.value);
    let is_time = text.get(4..5) == Some("-") && text.get(..4).is_some_and(|year| year.parse::<u16>().is_ok());
    if marker::is_in(&text) || (text.contains(char::is_alphabetic) && text.contains(char::is_numeric) && !is_time) {
        return Some(Identity { kind: None, text });
    }
    let kind = kind_of(&value.label, matches!(value.locator, Locator::Argument(_)), operation, operations)?;
    Some(Identity { kind: text.parse::<f64>().is_ok().then_some(kind), text })
}

/// The kind of thing whose id has this label: `book` for `bookId`, and for the `id` in `books` or from `get_book`.
pub fn kind_of(label: &str, is_argument: bool, operation: &Operation, operations: &[Operation]) -> Option<String> {
    let (outer, name) = label.rsplit_once(' ').unwrap_or(("", label));
    let mut name = words::stems(name);
    if !words::any_in(&[name.pop()?], IDENTIFIERS) {
        return None;
    }
    let is_noun = |word: &String| operations.iter().any(|operation| operation.nouns.contains(word));
    let kind = name.pop().or_else(|| words::stems(outer).pop().filter(is_noun));
    // The bare `id` that `add_comment` takes is not that of a comment.
    if kind.is_none() && is_argument && operation.creates() {
        return None;
    }
    Some(kind.or_else(|| operation.nouns.last().cloned()).unwrap_or_default())
}
