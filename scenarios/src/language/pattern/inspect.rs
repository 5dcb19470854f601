//! Questions about what a pattern says, which need no value to match it with.

use serde_json::Value;

use super::{Kind, Pattern};
use crate::json;
use crate::language::Variables;

impl Pattern {
    /// Whether the pattern says anything about the member `name` of the object that it matches.
    pub fn mentions(&self, name: &str) -> bool {
        match &self.kind {
            Kind::Object(members) => members.iter().any(|(member, _)| member.literal() == Some(name)),
            Kind::AllOf(patterns) | Kind::OneOf(patterns) => patterns.iter().any(|pattern| pattern.mentions(name)),
            // A variable may hold any member.
            Kind::Equal(_) => self.literal().is_none_or(|value| value.get(name).is_some()),
            _ => false,
        }
    }

    /// Whether the pattern lets the member at `path` be `value`. It is `None` if the pattern does not name that member.
    pub(in crate::language) fn allows_at(&self, path: &[&str], value: &Value, variables: &Variables) -> Option<bool> {
        let Some((first, rest)) = path.split_first() else { return Some(self.matches(Some(value), variables)) };
        match &self.kind {
            Kind::Object(members) => {
                let (_, pattern) = members.iter().find(|(name, _)| name.literal() == Some(first))?;
                pattern.allows_at(rest, value, variables)
            }
            Kind::AllOf(patterns) => {
                patterns.iter().filter_map(|one| one.allows_at(path, value, variables)).reduce(|a, b| a && b)
            }
            Kind::Equal(template) => {
                let whole = template.render(variables).ok()?;
                let wanted = path.iter().try_fold(&whole, |parent, name| parent.get(name))?;
                Some(json::equal(wanted, value))
            }
            _ => None,
        }
    }

    /// Returns values that every match must have, each with the names of the members that lead to it.
    pub fn fixed_parts(&self) -> Vec<(Vec<String>, Value)> {
        match &self.kind {
            Kind::Literal(_) | Kind::Equal(_) => self.literal().map(|value| (Vec::new(), value)).into_iter().collect(),
            Kind::AllOf(patterns) => patterns.iter().flat_map(Pattern::fixed_parts).collect(),
            Kind::Object(members) => {
                let mut parts = Vec::new();
                for (name, pattern) in members {
                    let Some(name) = name.literal() else { continue };
                    for (mut path, value) in pattern.fixed_parts() {
                        path.insert(0, name.to_owned());
                        parts.push((path, value));
                    }
                }
                parts
            }
            _ => Vec::new(),
        }
    }

    /// Returns the value that is written, if the pattern has no variables and no operators.
    /// The value under a `$exact` is such a pattern too.
    pub(super) fn literal(&self) -> Option<Value> {
        if !self.references.is_empty() {
            return None;
        }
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

    /// Returns the names of the variables that the pattern can set, with `$capture` or a named group of `$regex`.
    pub(in crate::language) fn captured_names(&self) -> Vec<&str> {
        match &self.kind {
            Kind::Capture(name) => vec![name],
            Kind::Regex(regex) => regex.capture_names().flatten().collect(),
            other => other.inner_patterns().into_iter().flat_map(Pattern::captured_names).collect(),
        }
    }
}
