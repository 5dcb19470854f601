//! A pattern with its literals replaced by what was found, from which a file can be brought up to date.

use serde_json::Value;

use super::matching::{length, ordered_like, sorted};
use super::{Kind, Pattern};
use crate::json;
use crate::language::{Place, Variables};

/// A literal in a file, and the value that it was held against.
#[derive(Clone, Debug)]
pub struct ObservedValue {
    pub place: Place,
    /// The way to the value, such as `result.tools[3].name`.
    pub path: String,
    pub found: Value,
    pub holds: bool,
}

impl Pattern {
    /// Makes the literals match `found`, and notes each. Where there is a choice, as under `$oneOf`, `$not` and
    /// `$contains`, no literal is the one at fault, so those stay as they are. So does a member that is missing.
    pub fn revise(
        &mut self,
        found: &Value,
        path: &str,
        variables: &Variables,
        observed_values: &mut Vec<ObservedValue>,
    ) {
        let mut inner = |pattern: &mut Pattern, found: &Value, step: std::fmt::Arguments<'_>| {
            pattern.revise(found, &format!("{path}{step}"), variables, observed_values);
        };
        // One pattern meets many items, and each must meet it as it is written.
        let mut every = |pattern: &mut Pattern, items: &[Value]| {
            let written = pattern.clone();
            for (index, item) in items.iter().enumerate() {
                *pattern = written.clone();
                inner(pattern, item, format_args!("[{index}]"));
            }
        };
        match (&mut self.kind, found) {
            (Kind::Each(pattern), Value::Array(items)) => every(pattern, items),
            (Kind::List(patterns), Value::Array(items)) if patterns.len() == items.len() => {
                for (index, (pattern, item)) in patterns.iter_mut().zip(items).enumerate() {
                    inner(pattern, item, format_args!("[{index}]"));
                }
            }
            (Kind::Object(members), Value::Object(object)) => {
                for (name, pattern) in members {
                    if let Some((name, value)) =
                        name.string(variables).ok().and_then(|name| object.get_key_value(&name))
                    {
                        inner(pattern, value, format_args!(".{name}"));
                    }
                }
            }
            (Kind::AllOf(patterns), _) => patterns.iter_mut().for_each(|one| inner(one, found, format_args!(""))),
            (Kind::Json(pattern), Value::String(text)) => {
                serde_json::from_str(text).iter().for_each(|parsed| inner(pattern, parsed, format_args!("")));
            }
            (Kind::Length(pattern), _) => {
                length(found).iter().for_each(|length| inner(pattern, &(*length).into(), format_args!("'s length")));
            }
            (Kind::Unordered(template), Value::Array(items)) => {
                let Ok(Value::Array(written)) = template.render(&Variables::default()) else { return };
                let (place, holds) = (self.place.clone(), sorted(&written) == sorted(items));
                observed_values.push(ObservedValue {
                    place,
                    path: path.to_owned(),
                    found: ordered_like(&written, items),
                    holds,
                });
                self.kind = Kind::Literal(found.clone());
            }
            _ => {
                let Some(written) = self.literal() else { return };
                let (place, holds) = (self.place.clone(), json::equal(&written, found));
                observed_values.push(ObservedValue { place, path: path.to_owned(), found: found.clone(), holds });
                self.kind = Kind::Literal(found.clone());
            }
        }
    }

    /// The value that is written, if it has no variable in it, and no operator but an outer `$exact`.
    pub(super) fn literal(&self) -> Option<Value> {
        match &self.kind {
            Kind::Literal(value) => Some(value.clone()),
            Kind::Equal(template) => template.apply(None, &Variables::default()).ok()?,
            Kind::List(patterns) => patterns.iter().map(Pattern::literal).collect(),
            Kind::Object(members) => {
                members.iter().map(|(name, pattern)| name.literal().zip(pattern.literal())).collect()
            }
            _ => None,
        }
    }
}
