//! Holds a value against a pattern, and says where it fails.

use std::collections::HashMap;
use std::fmt;

use serde_json::Value;

use super::{Kind, Pattern};
use crate::json;
use crate::language::{Diagnostic, Place, Variables};

/// Where and how a value failed to match.
#[derive(Clone, Debug)]
pub struct Mismatch {
    pub place: Place,
    /// The way to the value, such as `.tools[3].name`.
    pub path: String,
    pub expected: String,
    /// The value that was wanted, where the pattern gives one.
    pub wanted: Option<Value>,
    pub found: Option<Value>,
}

impl Mismatch {
    pub fn new(place: &Place, expected: impl Into<String>, found: Option<&Value>) -> Box<Mismatch> {
        let (place, expected) = (place.clone(), expected.into());
        Box::new(Mismatch { place, path: String::new(), expected, wanted: None, found: found.cloned() })
    }

    /// The same mismatch, seen from one level up.
    pub fn under(mut self: Box<Self>, step: impl fmt::Display) -> Box<Mismatch> {
        self.path = format!("{step}{}", self.path);
        self
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "{}: ", self.path.trim_start_matches('.'))?;
        }
        write!(f, "expected {}, found {}", self.expected, json::brief(self.found.as_ref()))
    }
}

type Outcome = Result<(), Box<Mismatch>>;

impl Pattern {
    /// Matches a value, or its absence. Captures are set only if all of the pattern matches.
    pub fn check(&self, value: Option<&Value>, variables: &mut Variables) -> Outcome {
        let mut matcher = Matcher { variables, captures: Vec::new() };
        matcher.check(self, value)?;
        let captures = matcher.captures;
        captures.into_iter().for_each(|(name, value)| variables.set(name, value));
        Ok(())
    }

    /// Whether a value matches. Nothing is captured.
    pub fn matches(&self, value: Option<&Value>, variables: &Variables) -> bool {
        Matcher { variables, captures: Vec::new() }.check(self, value).is_ok()
    }
}

struct Matcher<'a> {
    variables: &'a Variables,
    captures: Vec<(String, Value)>,
}

impl Matcher<'_> {
    /// Tries a pattern, and forgets its captures if it fails.
    fn attempt(&mut self, pattern: &Pattern, value: Option<&Value>) -> Outcome {
        let kept = self.captures.len();
        self.check(pattern, value).inspect_err(|_| self.captures.truncate(kept))
    }

    fn check(&mut self, pattern: &Pattern, found: Option<&Value>) -> Outcome {
        let mismatch = |expected: &str| Mismatch::new(&pattern.place, expected, found);
        let ensure =
            |holds: bool, expected: &dyn Fn() -> String| if holds { Ok(()) } else { Err(mismatch(&expected())) };
        let unresolved = |error: Diagnostic| mismatch(&format!("a variable's value, but {}", error.message));
        let equal_to = |wanted: Option<&Value>| match (wanted, found) {
            (Some(wanted), Some(found)) if json::equal(wanted, found) => Ok(()),
            (None, None) => Ok(()),
            _ => Err(Box::new(Mismatch { wanted: wanted.cloned(), ..*mismatch(&json::brief(wanted)) })),
        };
        match (&pattern.kind, found) {
            (Kind::Literal(wanted), _) => equal_to(Some(wanted)),
            (Kind::Equal(wanted), _) => equal_to(wanted.apply(None, self.variables).map_err(unresolved)?.as_ref()),
            (Kind::List(patterns), Some(Value::Array(items))) if patterns.len() == items.len() => {
                self.check_items(patterns.iter().zip(items))
            }
            (Kind::List(patterns), _) => Err(Box::new(Mismatch {
                wanted: pattern.literal(),
                ..*mismatch(&format!("an array of {}", patterns.len()))
            })),
            (Kind::Object(members), Some(object @ Value::Object(_))) => {
                members.iter().try_for_each(|(name, pattern)| {
                    let name = match name.literal() {
                        Some(name) => std::borrow::Cow::Borrowed(name),
                        None => name.string(self.variables).map_err(unresolved)?.into(),
                    };
                    self.check(pattern, json::member(object, &name))
                        .map_err(|inner| inner.under(format_args!(".{name}")))
                })
            }
            (Kind::Object(_), _) => Err(mismatch("an object")),
            (Kind::AllOf(patterns), _) => patterns.iter().try_for_each(|pattern| self.check(pattern, found)),
            (Kind::OneOf(patterns), _) => {
                let failures: Option<Vec<_>> = patterns.iter().map(|one| self.attempt(one, found).err()).collect();
                let describe = |failure: &Mismatch| match failure.path.trim_start_matches('.') {
                    "" => failure.expected.clone(),
                    path => format!("{path} to be {}", failure.expected),
                };
                let Some(failures) = failures else { return Ok(()) };
                Err(mismatch(&failures.iter().map(|failure| describe(failure)).collect::<Vec<_>>().join(" or ")))
            }
            (Kind::Not(inner), _) => ensure(!inner.matches(found, self.variables), &|| "something else".into()),
            (Kind::Absent(true), _) => ensure(found.is_none(), &|| "nothing".into()),
            (Kind::Absent(false), Some(_)) => Ok(()),
            (Kind::Capture(name), Some(value)) => {
                self.captures.push((name.clone(), value.clone()));
                Ok(())
            }
            (Kind::Absent(false) | Kind::Capture(_) | Kind::Valid(_), None) => Err(mismatch("a value")),
            (Kind::Regex(regex), _) => {
                let holds = found.and_then(Value::as_str).is_some_and(|text| regex.is_match(text));
                ensure(holds, &|| format!("text matching /{regex}/"))
            }
            (Kind::Type(types), _) => {
                let holds = found.is_some_and(|value| types.iter().any(|one| one.holds(value)));
                ensure(holds, &|| types.iter().map(|one| one.name()).collect::<Vec<_>>().join(" or "))
            }
            (Kind::Contains(inner), Some(Value::String(text))) => {
                let part = match &inner.kind {
                    Kind::Literal(part) => json::text(part),
                    Kind::Equal(part) => json::text(&part.render(self.variables).map_err(unresolved)?),
                    _ => return Err(mismatch("an array")),
                };
                ensure(text.contains(&part), &|| format!("text containing {part:?}"))
            }
            (Kind::Contains(inner), Some(Value::Array(items))) => {
                ensure(items.iter().any(|item| self.attempt(inner, Some(item)).is_ok()), &|| "a matching item".into())
            }
            (Kind::Contains(inner), Some(Value::Object(members))) => {
                let holds = members.values().any(|value| self.attempt(inner, Some(value)).is_ok());
                ensure(holds, &|| "a matching member".into())
            }
            (Kind::Each(inner), Some(Value::Array(items))) => {
                self.check_items(items.iter().map(|item| (&**inner, item)))
            }
            (Kind::Each(inner), Some(Value::Object(members))) => members.iter().try_for_each(|(name, value)| {
                self.check(inner, Some(value)).map_err(|inner| inner.under(format_args!(".{name}")))
            }),
            (Kind::Unordered(wanted), Some(Value::Array(items))) => {
                let wanted = wanted.render(self.variables).map_err(unresolved)?;
                let holds = wanted.as_array().is_some_and(|wanted| sorted(wanted) == sorted(items));
                ensure(holds, &|| format!("{} in any order", json::brief(Some(&wanted)))).map_err(|mismatch| {
                    Box::new(Mismatch {
                        wanted: wanted.as_array().map(|wanted| ordered_like(items, wanted)),
                        ..*mismatch
                    })
                })
            }
            (Kind::Contains(_) | Kind::Each(_) | Kind::Unordered(_), _) => Err(mismatch("an array")),
            (Kind::Length(inner), _) => {
                let length = found.and_then(length).ok_or_else(|| mismatch("something with a length"))?;
                self.check(inner, Some(&length.into())).map_err(|inner| derived(inner.under("'s length")))
            }
            (Kind::Bound(words, holds, limit), _) => {
                let limit = limit.render(self.variables).map_err(unresolved)?;
                let numbers = found.and_then(Value::as_f64).zip(limit.as_f64());
                ensure(numbers.is_some_and(|(number, limit)| holds(&number, &limit)), &|| format!("{words} {limit}"))
            }
            (Kind::Valid(schema), Some(value)) => {
                schema.validate(value).map_err(|why| mismatch(&format!("a value that fits the schema ({why})")))
            }
            (Kind::Json(inner), _) => {
                let parsed = found.and_then(Value::as_str).and_then(|text| serde_json::from_str::<Value>(text).ok());
                self.check(inner, Some(&parsed.ok_or_else(|| mismatch("JSON as text"))?))
            }
        }
    }

    fn check_items<'a>(&mut self, pairs: impl Iterator<Item = (&'a Pattern, &'a Value)>) -> Outcome {
        pairs.enumerate().try_for_each(|(index, (pattern, item))| {
            self.check(pattern, Some(item)).map_err(|inner| inner.under(format_args!("[{index}]")))
        })
    }
}

/// A mismatch of something computed from the value, which has no diff.
fn derived(mut mismatch: Box<Mismatch>) -> Box<Mismatch> {
    mismatch.wanted = None;
    mismatch
}

/// What `$length` measures.
pub(super) fn length(value: &Value) -> Option<usize> {
    match value {
        Value::String(text) => Some(text.chars().count()),
        Value::Array(items) => Some(items.len()),
        Value::Object(members) => Some(members.len()),
        _ => None,
    }
}

fn canonical(item: &Value) -> String {
    let mut item = item.clone();
    item.sort_all_objects();
    item.to_string()
}

/// `items` in the order of `model`, and then those that it lacks, so that a diff of the two shows no reordering.
pub(super) fn ordered_like(model: &[Value], items: &[Value]) -> Value {
    let positions: HashMap<String, usize> = model.iter().map(canonical).zip(0..).collect();
    let mut items = items.to_vec();
    items.sort_by_cached_key(|item| {
        let text = canonical(item);
        (positions.get(&text).copied().unwrap_or(usize::MAX), text)
    });
    items.into()
}

pub(super) fn sorted(items: &[Value]) -> Vec<String> {
    let mut texts: Vec<String> = items.iter().map(canonical).collect();
    texts.sort();
    texts
}
