//! How a change to a JSON Schema bears on callers: a narrower input breaks them, and so does a wider output.

mod branch;
mod excess;
#[cfg(test)]
mod tests;

use serde_json::Value;

use branch::{Part, TooComplex};
use excess::{Comparison, Excess, Kind};

/// The work allowed for each byte of the two schemas, which keeps a comparison linear in their size.
const WORK_PER_BYTE: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Input,
    Output,
}

#[derive(Debug)]
pub struct SchemaChange {
    pub breaking: bool,
    /// Where in a value, such as `.items[].name`.
    pub path: String,
    pub message: String,
}

/// The changes from `old` to `new`, the breaking ones first. Schemas that differ have at least one.
pub fn compare(old: &Value, new: &Value, direction: Direction) -> Vec<SchemaChange> {
    if old == new {
        return Vec::new();
    }
    let whole = |breaking, message: &str| vec![SchemaChange { breaking, path: String::new(), message: message.into() }];
    let budget = WORK_PER_BYTE * (old.to_string().len() + new.to_string().len());
    let excess = |first, second| Comparison::new(direction, budget).excess(&[Part::root(first)], &[Part::root(second)]);
    let (lost, gained) = (excess(old, new), excess(new, old));
    let (harmful, harmless) = if direction == Direction::Input { (lost, gained) } else { (gained, lost) };
    let harmful = match harmful {
        Ok(harmful) => harmful,
        Err(TooComplex) => {
            return whole(true, "changed, and is too intricate for mcp-proctor to show that this is safe");
        }
    };
    let mut harmless = harmless.unwrap_or_default();
    harmless.retain(|excess| {
        harmful.iter().all(|other| other.path != excess.path || matches!(excess.kind, Kind::Types(_)))
    });
    let change = |breaking| move |excess| describe(excess, breaking, direction);
    let changes: Vec<_> =
        harmful.into_iter().map(change(true)).chain(harmless.into_iter().map(change(false))).collect();
    if changes.is_empty() { whole(false, "changed in its wording, defaults or layout") } else { changes }
}

fn describe(excess: Excess, breaking: bool, direction: Direction) -> SchemaChange {
    let input = direction == Direction::Input;
    // Whether the old schema is the one that allows more.
    let narrowed = breaking == input;
    let message = match (excess.kind, narrowed) {
        (Kind::Declaration, _) => if breaking { "was removed" } else { "was added" }.to_owned(),
        (Kind::Types(what) | Kind::Values(what), true) => format!("can no longer be {what}"),
        (Kind::Types(what) | Kind::Values(what), false) => format!("can now be {what}"),
        (Kind::Constraint { first: Some(old), second: new }, true)
        | (Kind::Constraint { first: Some(new), second: old }, false) => {
            if old == new {
                format!("has {old}, whose meaning changed")
            } else {
                format!("has {new} in place of {old}")
            }
        }
        (Kind::Constraint { first: None, second }, true) => format!("gained {second}"),
        (Kind::Constraint { first: None, second }, false) => format!("lost {second}"),
        (Kind::Absence, true) => "is now required".to_owned(),
        (Kind::Absence, false) => "is no longer required".to_owned(),
        (Kind::Presence, true) => "is no longer allowed".to_owned(),
        (Kind::Presence, false) => "is now allowed, where the old schema forbade it".to_owned(),
    };
    SchemaChange { breaking, path: excess.path, message }
}
