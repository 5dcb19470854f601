//! Puts a pattern into words, such as "an object whose `id` is an integer", for the message of a mismatch.

use super::{Bound, JsonType, Kind, Pattern};
use crate::json;
use crate::language::{Template, Text, Variables};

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
                let clause = |(name, pattern): &(Text, Pattern)| {
                    let (mut path, member) = pattern.innermost(variables);
                    path.insert(0, name.string(variables).unwrap_or_default());
                    let words = if member.is_absence() { "absent".to_owned() } else { inner(member) };
                    format!("whose `{}` is {words}", path.join("."))
                };
                format!("an object {}", members.iter().map(clause).collect::<Vec<_>>().join(" and "))
            }
            Kind::AllOf(patterns) => join(patterns, " and "),
            Kind::OneOf(patterns) => join(patterns, " or "),
            Kind::Not(pattern) => json::clip(&pattern.describe_opposite(variables), MAX_INNER_CHARS),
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

    /// Says what the pattern does not match.
    pub(super) fn describe_opposite(&self, variables: &Variables) -> String {
        match &self.kind {
            Kind::AllOf(patterns) if let [only] = &patterns[..] => only.describe_opposite(variables),
            Kind::Object(members) if members.is_empty() => "no object".to_owned(),
            Kind::Absent(true) => "a value".to_owned(),
            Kind::Absent(false) => "nothing".to_owned(),
            Kind::Contains(item) => format!("a value that does not contain {}", item.describe(variables)),
            Kind::Regex(regex) => format!("text that does not match /{regex}/"),
            _ => format!("anything but {}", self.describe(variables)),
        }
    }

    /// Follows objects that name only one member. Returns the names on the way, and the pattern at its end.
    pub(super) fn innermost(&self, variables: &Variables) -> (Vec<String>, &Pattern) {
        let mut path = Vec::new();
        let mut pattern = self;
        while let Kind::Object(members) = &pattern.kind
            && let [(name, member)] = &members[..]
        {
            path.push(name.string(variables).unwrap_or_default());
            pattern = member;
        }
        (path, pattern)
    }

    fn is_absence(&self) -> bool {
        matches!(&self.kind, Kind::AllOf(all) if all.iter().any(|one| matches!(one.kind, Kind::Absent(true))))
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
