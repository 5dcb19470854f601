//! Compares two versions of a JSON Schema, and says which changes break callers.
//!
//! An input schema breaks callers if it now accepts less, and an output schema if it now allows more. Both come down
//! to one question: what does one schema allow that the other does not? Each such thing is an [`Excess`].
//!
//! - `subschema` reads one schema object and resolves its references.
//! - `branch` expands a schema into alternatives that have no `$ref`, `allOf`, `anyOf` or `oneOf`.
//! - `comparer` walks two schemas together, and `keywords` compares the keywords that need no walking.
//! - `defaults` compares the defaults, which allow and forbid nothing.

mod branch;
mod budget;
mod comparer;
mod defaults;
mod excess;
mod keywords;
mod subschema;
#[cfg(test)]
mod tests;

use budget::{TooComplex, WorkBudget};
use comparer::Comparer;
use excess::{Excess, ExcessKind};
use serde_json::Value;
use subschema::Subschema;

/// Whether a schema describes what callers send, or what they receive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Input,
    Output,
}

#[derive(Debug)]
pub struct SchemaChange {
    pub breaking: bool,
    /// The place in a value that the change affects, such as `.items[].name`.
    pub path: String,
    pub message: String,
}

/// Returns the changes from `old` to `new`, the breaking ones first. Schemas that differ at all have at least one.
pub fn compare(old: &Value, new: &Value, direction: Direction) -> Vec<SchemaChange> {
    if old == new {
        return Vec::new();
    }
    let budget = WorkBudget::for_schemas(old, new);
    let excesses =
        |first, second| Comparer::new(direction, budget).compare(&[Subschema::root(first)], &[Subschema::root(second)]);
    let only_in_old = excesses(old, new);
    let only_in_new = excesses(new, old);
    let (breaking, compatible) = match direction {
        Direction::Input => (only_in_old, only_in_new),
        Direction::Output => (only_in_new, only_in_old),
    };
    let breaking = match breaking {
        Ok(breaking) => breaking,
        Err(TooComplex) => {
            return of_whole_schema(true, "changed, and is too intricate for mcp-proctor to show that this is safe");
        }
    };
    // A replaced keyword is an excess in both directions, and is reported once. A replaced type says something new.
    let mut compatible = compatible.unwrap_or_default();
    compatible.retain(|excess| {
        matches!(excess.kind, ExcessKind::Types(_)) || breaking.iter().all(|other| other.path != excess.path)
    });

    let mut changes = Vec::new();
    changes.extend(breaking.into_iter().map(|excess| describe(excess, true, direction)));
    changes.extend(compatible.into_iter().map(|excess| describe(excess, false, direction)));
    changes.extend(defaults::compare(old, new, direction, budget));
    changes.sort_by_key(|change| !change.breaking);
    if changes.is_empty() { of_whole_schema(false, "changed in its wording or layout") } else { changes }
}

fn of_whole_schema(breaking: bool, message: &str) -> Vec<SchemaChange> {
    vec![SchemaChange { breaking, path: String::new(), message: message.into() }]
}

fn describe(excess: Excess, breaking: bool, direction: Direction) -> SchemaChange {
    let new_allows_less = match direction {
        Direction::Input => breaking,
        Direction::Output => !breaking,
    };
    let message = match excess.kind {
        ExcessKind::Declaration if breaking => "was removed".to_owned(),
        ExcessKind::Declaration => "was added".to_owned(),
        ExcessKind::Types(what) | ExcessKind::Values(what) if new_allows_less => format!("can no longer be {what}"),
        ExcessKind::Types(what) | ExcessKind::Values(what) => format!("can now be {what}"),
        ExcessKind::Constraint { looser, stricter } => match looser {
            Some(looser) if looser == stricter => format!("has {looser}, whose meaning changed"),
            Some(looser) if new_allows_less => format!("has {stricter} in place of {looser}"),
            Some(looser) => format!("has {looser} in place of {stricter}"),
            None if new_allows_less => format!("gained {stricter}"),
            None => format!("lost {stricter}"),
        },
        ExcessKind::Absence if new_allows_less => "is now required".to_owned(),
        ExcessKind::Absence => "is no longer required".to_owned(),
        ExcessKind::Presence if new_allows_less => "is no longer allowed".to_owned(),
        ExcessKind::Presence => "is now allowed, where the old schema forbade it".to_owned(),
    };
    SchemaChange { breaking, path: excess.path, message }
}
