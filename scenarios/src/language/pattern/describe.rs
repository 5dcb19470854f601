//! Puts a pattern into words, such as `anything but { id: an integer }`, for the message of a mismatch.

use super::{Bound, JsonType, Kind, Pattern};
use crate::json;
use crate::language::{Template, Variables};

/// How long the description of a pattern inside another may be.
const MAX_INNER_CHARS: usize = 200;

impl Pattern {
    /// Says what the pattern matches, in words that can follow "expected".
    pub(super) fn describe(&self, variables: &Variables) -> String {
        let inner = |pattern: &Pattern| json::clip(&pattern.describe(variables), MAX_INNER_CHARS);
        let join = |patterns: &[Pattern], word| patterns.iter().map(inner).collect::<Vec<_>>().join(word);
        let value = |template: &Template| json::brief(template.apply(None, variables).ok().flatten().as_ref());
        match &self.kind {
            Kind::Literal(literal) => json::brief(Some(literal)),
            Kind::Equal(template) => value(template),
            Kind::List(patterns) => format!("[{}]", join(patterns, ", ")),
            Kind::Object(members) if members.is_empty() => "an object".to_owned(),
            Kind::Object(members) => {
                let mut described = Vec::new();
                for (name, pattern) in members {
                    described.push(format!("{}: {}", name.string(variables).unwrap_or_default(), inner(pattern)));
                }
                format!("{{ {} }}", described.join(", "))
            }
            Kind::AllOf(patterns) => join(patterns, " and "),
            Kind::OneOf(patterns) => join(patterns, " or "),
            Kind::Not(pattern) => format!("anything but {}", inner(pattern)),
            Kind::Capture(_) | Kind::Absent(false) => "a value".to_owned(),
            Kind::Absent(true) => "nothing".to_owned(),
            Kind::Regex(regex) => format!("text matching /{regex}/"),
            Kind::Type(types) => types.iter().map(|one| one.describe()).collect::<Vec<_>>().join(" or "),
            Kind::Contains(pattern) => format!("a value that contains {}", inner(pattern)),
            Kind::Each(pattern) => format!("an array or object whose every item is {}", inner(pattern)),
            Kind::Unordered(template) => format!("{} in any order", value(template)),
            Kind::Length(pattern) => format!("a length of {}", inner(pattern)),
            Kind::Bound(bound, limit) => format!("{} {}", bound.describe(), value(limit)),
            Kind::Valid(_) => "a value that fits the schema".to_owned(),
            Kind::Json(pattern) => format!("JSON text that holds {}", inner(pattern)),
        }
    }
}

impl JsonType {
    fn describe(self) -> &'static str {
        match self {
            JsonType::Null => "null",
            JsonType::Boolean => "a boolean",
            JsonType::Integer => "an integer",
            JsonType::Number => "a number",
            JsonType::String => "a string",
            JsonType::Array => "an array",
            JsonType::Object => "an object",
        }
    }
}

impl Bound {
    fn describe(self) -> &'static str {
        match self {
            Bound::Min => "at least",
            Bound::Max => "at most",
            Bound::Above => "more than",
            Bound::Below => "less than",
        }
    }
}
