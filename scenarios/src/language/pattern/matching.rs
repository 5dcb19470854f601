//! Compares a value with a pattern, and finds the first place where they differ.

use std::borrow::Cow;

use serde_json::Value;

use super::mismatch::MismatchKind;
use super::{Kind, Mismatch, Pattern, unordered};
use crate::json;
use crate::language::{Template, Text, Variables};
use crate::yaml::Diagnostic;

type MatchResult = Result<(), Box<Mismatch>>;

impl Pattern {
    /// Matches a value, or its absence. If the whole pattern matches, its captures are stored in `variables`.
    ///
    /// A pattern that reads a variable with no value never matches: see [`Mismatch::unresolved`].
    pub fn check(&self, value: Option<&Value>, variables: &mut Variables) -> MatchResult {
        for (name, captured) in self.captures(value, variables)? {
            variables.set(name, captured);
        }
        Ok(())
    }

    /// Whether a value matches. Nothing is captured.
    ///
    /// It is also false if the pattern reads a variable with no value. If "no match" is the outcome that passes, as
    /// when a message must not arrive, call [`Pattern::check_references`] first.
    pub fn matches(&self, value: Option<&Value>, variables: &Variables) -> bool {
        self.captures(value, variables).is_ok()
    }

    /// Fails if any `${…}` in the pattern has no value, unless it is marked as optional.
    pub fn check_references(&self, variables: &Variables) -> Result<(), Diagnostic> {
        self.check_references_except(&[], variables)
    }

    /// Like [`Pattern::check_references`], but ignores the variables that are named in `set_later`.
    pub(in crate::language) fn check_references_except(
        &self,
        set_later: &[&str],
        variables: &Variables,
    ) -> Result<(), Diagnostic> {
        for reference in &self.references {
            if !set_later.contains(&reference.variable.as_str()) {
                reference.resolve(variables)?;
            }
        }
        Ok(())
    }

    /// Matches a value, and returns the name and value of each capture.
    pub(in crate::language) fn captures(
        &self,
        value: Option<&Value>,
        variables: &Variables,
    ) -> Result<Vec<(String, Value)>, Box<Mismatch>> {
        // References are checked first, because `$not`, `$oneOf` and an empty array would hide one with no value.
        self.check_references(variables).map_err(|error| Mismatch::from_unresolved(error, &self.place))?;
        let mut matcher = Matcher { variables, captures: Vec::new() };
        matcher.check(self, value)?;
        Ok(matcher.captures)
    }
}

/// The state of one match.
struct Matcher<'a> {
    variables: &'a Variables,
    captures: Vec<(String, Value)>,
}

impl Matcher<'_> {
    fn check(&mut self, pattern: &Pattern, found: Option<&Value>) -> MatchResult {
        let is_match = match &pattern.kind {
            Kind::Literal(wanted) => return check_equal(pattern, Some(wanted), found),
            Kind::Equal(wanted) => return check_equal(pattern, self.fill_in(wanted)?.as_ref(), found),
            Kind::List(items) => return self.check_list(pattern, items, found),
            Kind::Object(members) => return self.check_object(pattern, members, found),
            Kind::AllOf(patterns) => return patterns.iter().try_for_each(|one| self.check(one, found)),
            Kind::OneOf(alternatives) => return self.check_one_of(pattern, alternatives, found),
            Kind::Contains(inner) => return self.check_contains(pattern, inner, found),
            Kind::Each(inner) => return self.check_each(pattern, inner, found),
            Kind::Unordered(wanted) => return self.check_unordered(pattern, wanted, found),
            Kind::Length(inner) => return self.check_length(pattern, inner, found),
            Kind::Json(inner) => return self.check_json(pattern, inner, found),
            Kind::Not(inner) => return self.check_not(pattern, inner, found),
            Kind::Absent(true) if found.is_some() => {
                let mut mismatch = self.mismatch(pattern, found);
                mismatch.kind = MismatchKind::NotAbsent;
                return Err(mismatch);
            }
            Kind::Absent(is_absent) => *is_absent == found.is_none(),
            Kind::Capture(name) => {
                if let Some(value) = found {
                    self.captures.push((name.clone(), value.clone()));
                }
                found.is_some()
            }
            Kind::Regex(regex) => {
                let groups = found.and_then(Value::as_str).and_then(|text| regex.captures(text));
                for name in regex.capture_names().flatten() {
                    let group = groups.as_ref().and_then(|groups| groups.name(name));
                    self.captures.extend(group.map(|group| (name.to_owned(), group.as_str().into())));
                }
                groups.is_some()
            }
            Kind::Type(types) => found.is_some_and(|value| types.iter().any(|one| one.includes(value))),
            Kind::Bound(bound, limit) => match (found, self.fill_in(limit)?) {
                (Some(Value::Number(number)), Some(Value::Number(limit))) => {
                    bound.allows(json::compare_numbers(number, &limit))
                }
                _ => false,
            },
            Kind::Valid(schema) => match found.map(|value| schema.validate(value)) {
                Some(Err(why)) => {
                    return Err(Mismatch::new(&pattern.place, format!("a value that fits the schema ({why})"), found));
                }
                Some(Ok(())) => true,
                None => false,
            },
        };
        if is_match { Ok(()) } else { Err(self.mismatch(pattern, found)) }
    }

    /// Checks a pattern that is allowed to fail, and forgets its captures if it does.
    fn attempt(&mut self, pattern: &Pattern, found: Option<&Value>) -> MatchResult {
        let captured_before = self.captures.len();
        let result = self.check(pattern, found);
        if result.is_err() {
            self.captures.truncate(captured_before);
        }
        result
    }

    fn mismatch(&self, pattern: &Pattern, found: Option<&Value>) -> Box<Mismatch> {
        Mismatch::new(&pattern.place, pattern.describe(self.variables), found)
    }

    fn fill_in(&self, template: &Template) -> Result<Option<Value>, Box<Mismatch>> {
        template.apply(None, self.variables).map_err(|error| Mismatch::from_unresolved(error, &template.place))
    }

    fn check_not(&self, pattern: &Pattern, inner: &Pattern, found: Option<&Value>) -> MatchResult {
        if (Matcher { variables: self.variables, captures: Vec::new() }).check(inner, found).is_err() {
            return Ok(());
        }
        // If the pattern is about one member, so is the mismatch.
        let (path, unwanted) = inner.innermost(self.variables);
        let found = found.and_then(|found| path.iter().try_fold(found, |parent, name| json::member(parent, name)));
        let mismatch = Mismatch::new(&pattern.place, unwanted.describe_opposite(self.variables), found);
        Err(path.iter().rev().fold(mismatch, |mismatch, name| mismatch.under(format_args!(".{name}"))))
    }

    fn check_list(&mut self, pattern: &Pattern, patterns: &[Pattern], found: Option<&Value>) -> MatchResult {
        let Some(items) = found.and_then(Value::as_array).filter(|items| items.len() == patterns.len()) else {
            let expected = match patterns.len() {
                0 => "an empty array".to_owned(),
                count => format!("an array of {}", counted(count, "item")),
            };
            let mut mismatch = Mismatch::new(&pattern.place, expected, found);
            mismatch.wanted = pattern.literal();
            return Err(mismatch);
        };
        for (index, (pattern, item)) in patterns.iter().zip(items).enumerate() {
            self.check(pattern, Some(item)).map_err(|mismatch| mismatch.under(format_args!("[{index}]")))?;
        }
        Ok(())
    }

    fn check_object(&mut self, pattern: &Pattern, members: &[(Text, Pattern)], found: Option<&Value>) -> MatchResult {
        let Some(object @ Value::Object(_)) = found else {
            return Err(Mismatch::new(&pattern.place, "an object", found));
        };
        for (name, pattern) in members {
            let name = match name.literal() {
                Some(literal) => Cow::Borrowed(literal),
                None => {
                    name.string(self.variables).map_err(|error| Mismatch::from_unresolved(error, &name.place))?.into()
                }
            };
            self.check(pattern, json::member(object, &name))
                .map_err(|mismatch| mismatch.under(format_args!(".{name}")))?;
        }
        Ok(())
    }

    fn check_one_of(&mut self, pattern: &Pattern, alternatives: &[Pattern], found: Option<&Value>) -> MatchResult {
        let mut mismatches = Vec::new();
        for alternative in alternatives {
            match self.attempt(alternative, found) {
                Ok(()) => return Ok(()),
                Err(mismatch) => mismatches.push(mismatch),
            }
        }
        let mut expected: Vec<String> = mismatches.iter().map(|mismatch| mismatch.expectation()).collect();
        expected.dedup();
        Err(Mismatch::new(&pattern.place, expected.join(" or "), found))
    }

    fn check_contains(&mut self, pattern: &Pattern, inner: &Pattern, found: Option<&Value>) -> MatchResult {
        let has_matching_item = match found {
            Some(Value::Array(items)) => items.iter().any(|item| self.attempt(inner, Some(item)).is_ok()),
            Some(Value::Object(members)) => members.values().any(|value| self.attempt(inner, Some(value)).is_ok()),
            Some(Value::String(text)) => {
                let part = match &inner.kind {
                    Kind::Literal(part) => json::text(part),
                    Kind::Equal(part) => json::text(&self.fill_in(part)?.unwrap_or_default()),
                    _ => return Err(Mismatch::new(&pattern.place, "an array", found)),
                };
                if text.contains(&part) {
                    return Ok(());
                }
                return Err(Mismatch::new(&pattern.place, format!("text containing {part:?}"), found));
            }
            _ => false,
        };
        if has_matching_item { Ok(()) } else { Err(self.mismatch(pattern, found)) }
    }

    fn check_each(&mut self, pattern: &Pattern, inner: &Pattern, found: Option<&Value>) -> MatchResult {
        match found {
            Some(Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    self.check(inner, Some(item)).map_err(|mismatch| mismatch.under(format_args!("[{index}]")))?;
                }
            }
            Some(Value::Object(members)) => {
                for (name, value) in members {
                    self.check(inner, Some(value)).map_err(|mismatch| mismatch.under(format_args!(".{name}")))?;
                }
            }
            _ => return Err(Mismatch::new(&pattern.place, "an array", found)),
        }
        Ok(())
    }

    fn check_unordered(&self, pattern: &Pattern, wanted: &Template, found: Option<&Value>) -> MatchResult {
        let (Some(Value::Array(items)), Some(Value::Array(wanted))) = (found, self.fill_in(wanted)?) else {
            return Err(self.mismatch(pattern, found));
        };
        if unordered::have_same_items(items, &wanted) {
            return Ok(());
        }
        let mut mismatch = self.mismatch(pattern, found).found_as(unordered::difference(items, &wanted));
        mismatch.wanted = Some(unordered::in_order_of(items, &wanted).into());
        Err(mismatch)
    }

    fn check_length(&mut self, pattern: &Pattern, inner: &Pattern, found: Option<&Value>) -> MatchResult {
        let Some(length) = found.and_then(length) else {
            return Err(Mismatch::new(&pattern.place, "text, an array or an object", found));
        };
        let words = match found {
            Some(Value::String(_)) => format!("text with {}", counted(length, "character")),
            Some(Value::Array(_)) => format!("an array of {}", counted(length, "item")),
            _ => format!("an object with {}", counted(length, "member")),
        };
        let length = Value::from(length);
        self.check(inner, Some(&length)).map_err(|inner_mismatch| {
            let mut mismatch = Mismatch::new(&inner_mismatch.place, pattern.describe(self.variables), Some(&length));
            mismatch.kind = MismatchKind::WrongLength;
            mismatch.found_as(words)
        })
    }

    fn check_json(&mut self, pattern: &Pattern, inner: &Pattern, found: Option<&Value>) -> MatchResult {
        let parsed = found.and_then(Value::as_str).and_then(|text| serde_json::from_str::<Value>(text).ok());
        match parsed {
            Some(parsed) => self.check(inner, Some(&parsed)),
            None => Err(Mismatch::new(&pattern.place, "text that holds JSON", found)),
        }
    }
}

fn check_equal(pattern: &Pattern, wanted: Option<&Value>, found: Option<&Value>) -> MatchResult {
    match (wanted, found) {
        (Some(wanted), Some(found)) if json::equal(wanted, found) => Ok(()),
        (None, None) => Ok(()),
        _ => {
            let mut mismatch = Mismatch::new(&pattern.place, json::brief(wanted), found);
            mismatch.wanted = wanted.cloned();
            Err(mismatch)
        }
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Returns what `$length` measures: the number of characters, items or members.
pub(super) fn length(value: &Value) -> Option<usize> {
    match value {
        Value::String(text) => Some(text.chars().count()),
        Value::Array(items) => Some(items.len()),
        Value::Object(members) => Some(members.len()),
        _ => None,
    }
}
