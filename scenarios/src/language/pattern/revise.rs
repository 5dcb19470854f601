//! Replaces a pattern's literals with the values that were found, so that `--update` can rewrite the file.

use serde_json::Value;

use super::matching::length;
use super::{Kind, Pattern, unordered};
use crate::json;
use crate::language::Variables;
use crate::yaml::Place;

/// A literal in a file, and the value that it was compared with.
#[derive(Clone, Debug)]
pub struct ObservedValue {
    pub place: Place,
    /// The path to the value, such as `result.tools[3].name`.
    pub path: String,
    pub found: Value,
    /// Whether the literal matches `found` as it is written.
    pub holds: bool,
}

impl Pattern {
    /// Changes the literals to match `found`, and adds each of them to `observed`.
    ///
    /// Literals under `$oneOf`, `$not` and `$contains` stay as they are, because no single one is at fault there.
    /// So do the literals of a member that `found` lacks.
    pub fn revise(&mut self, found: &Value, path: &str, variables: &Variables, observed: &mut Vec<ObservedValue>) {
        match (&mut self.kind, found) {
            (Kind::Each(pattern), Value::Array(items)) => {
                // Each item is compared with the pattern as it is written, and not as the item before revised it.
                let written = pattern.clone();
                for (index, item) in items.iter().enumerate() {
                    *pattern = written.clone();
                    pattern.revise(item, &format!("{path}[{index}]"), variables, observed);
                }
            }
            (Kind::List(patterns), Value::Array(items)) if patterns.len() == items.len() => {
                for (index, (pattern, item)) in patterns.iter_mut().zip(items).enumerate() {
                    pattern.revise(item, &format!("{path}[{index}]"), variables, observed);
                }
            }
            (Kind::Object(members), Value::Object(object)) => {
                for (name, pattern) in members {
                    if let Ok(name) = name.string(variables)
                        && let Some(value) = object.get(&name)
                    {
                        pattern.revise(value, &format!("{path}.{name}"), variables, observed);
                    }
                }
            }
            (Kind::AllOf(patterns), _) => {
                for pattern in patterns {
                    pattern.revise(found, path, variables, observed);
                }
            }
            (Kind::Json(pattern), Value::String(text)) => {
                if let Ok(parsed) = serde_json::from_str(text) {
                    pattern.revise(&parsed, path, variables, observed);
                }
            }
            (Kind::Length(pattern), _) => {
                if let Some(length) = length(found) {
                    pattern.revise(&length.into(), &format!("{path}'s length"), variables, observed);
                }
            }
            (Kind::Unordered(template), Value::Array(items)) if self.references.is_empty() => {
                let Ok(Value::Array(written)) = template.render(variables) else { return };
                observed.push(ObservedValue {
                    place: self.place.clone(),
                    path: path.to_owned(),
                    found: unordered::in_order_of(&written, items).into(),
                    holds: unordered::have_same_items(&written, items),
                });
                self.kind = Kind::Literal(found.clone());
            }
            _ => {
                let Some(written) = self.literal() else { return };
                observed.push(ObservedValue {
                    place: self.place.clone(),
                    path: path.to_owned(),
                    found: found.clone(),
                    holds: json::equal(&written, found),
                });
                self.kind = Kind::Literal(found.clone());
            }
        }
    }
}
