//! Refuses a schema that might take too long, before the validator starts on it and can no longer be stopped.
//!
//! A few references can make a small schema take exponential time. We follow every branch that the validator could
//! take and count the steps, so the count is never too low.

use iri_string::percent_encode::decode::decode_whatwg_bytes;
use serde_json::Value;

use super::structure::{AppliesTo, children, resolve, subschemas};

const MAX_SUBSCHEMAS: usize = 10_000;
const MAX_PATTERNS: usize = 200;
/// A step is one subschema applied to one part of a value.
const MAX_STEPS: usize = 500_000;
const MAX_DEPTH: usize = 200;

const REFERENCE_KEYWORDS: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];
/// The keywords that give a subschema a name, by which a reference can find it.
const NAME_KEYWORDS: [&str; 4] = ["$id", "id", "$anchor", "$dynamicAnchor"];

#[derive(Debug, thiserror::Error)]
pub enum LimitReached {
    #[error("mcp-proctor reads schemas of at most {MAX_SUBSCHEMAS} parts and {MAX_PATTERNS} patterns")]
    Size,
    #[error("mcp-proctor gives a schema at most {MAX_STEPS} steps, nested {MAX_DEPTH} deep")]
    Steps,
    #[error("mcp-proctor cannot decode one of the schema's references")]
    UnreadableReference,
}

/// How the cost of validating grows with the sizes of the schema and the value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Growth {
    Proportional,
    /// The schema has references or `unevaluated…` keywords, so each value needs [`check_instance`] first.
    MayExplode,
}

/// Fails if `schema` is too costly to compile.
pub fn check_schema(schema: &Value) -> Result<Growth, LimitReached> {
    let all: Vec<&Value> = subschemas(schema).take(MAX_SUBSCHEMAS + 1).collect();
    let patterns: usize = all.iter().copied().map(count_patterns).sum();
    if all.len() > MAX_SUBSCHEMAS || patterns > MAX_PATTERNS {
        return Err(LimitReached::Size);
    }
    let may_explode = all.iter().any(|subschema| evaluates_twice(subschema) || references(subschema).next().is_some());
    if !may_explode {
        return Ok(Growth::Proportional);
    }
    // The compiler follows references from every subschema. `null` has no members or items, so visiting with it counts
    // only references and combinators.
    let mut counter = StepCounter::new(schema);
    for subschema in all {
        counter.count(subschema, &Value::Null)?;
    }
    Ok(Growth::MayExplode)
}

/// Fails if validating `instance` with `schema` might be too costly.
pub fn check_instance(schema: &Value, instance: &Value) -> Result<(), LimitReached> {
    StepCounter::new(schema).count(schema, instance)
}

fn count_patterns(schema: &Value) -> usize {
    usize::from(schema["pattern"].is_string()) + schema["patternProperties"].as_object().map_or(0, |map| map.len())
}

/// Whether the schema has a keyword that makes the validator evaluate the other keywords a second time.
fn evaluates_twice(schema: &Value) -> bool {
    schema.get("unevaluatedProperties").is_some() || schema.get("unevaluatedItems").is_some()
}

fn references(schema: &Value) -> impl Iterator<Item = &str> {
    REFERENCE_KEYWORDS.iter().filter_map(|keyword| schema[keyword].as_str())
}

fn names(schema: &Value) -> impl Iterator<Item = &str> {
    NAME_KEYWORDS.iter().filter_map(|keyword| schema[keyword].as_str())
}

struct StepCounter<'a> {
    root: &'a Value,
    steps_left: usize,
    /// The subschemas that have a name. They are collected when the first reference is met.
    named: Option<Vec<&'a Value>>,
}

impl<'a> StepCounter<'a> {
    fn new(root: &'a Value) -> StepCounter<'a> {
        StepCounter { root, steps_left: MAX_STEPS, named: None }
    }

    /// Counts the steps of applying `schema` to `instance` once.
    fn count(&mut self, schema: &'a Value, instance: &Value) -> Result<(), LimitReached> {
        self.visit(schema, instance, 1, 0)
    }

    /// The same, for a `schema` that is nested `depth` deep, and that the validator may apply `times` times.
    fn visit(&mut self, schema: &'a Value, instance: &Value, times: usize, depth: usize) -> Result<(), LimitReached> {
        if depth >= MAX_DEPTH {
            return Err(LimitReached::Steps);
        }
        self.steps_left = self.steps_left.checked_sub(times).ok_or(LimitReached::Steps)?;
        let times = if evaluates_twice(schema) { 2 * times } else { times };
        for reference in references(schema) {
            for target in self.possible_targets(reference)? {
                self.visit(target, instance, times, depth + 1)?;
            }
        }
        for (applies_to, child) in children(schema) {
            let mut visit = |inner_value| self.visit(child, inner_value, times, depth + 1);
            match (applies_to, instance) {
                (AppliesTo::SameValue, _) => visit(instance)?,
                (AppliesTo::Member(name), Value::Object(members)) => members.get(name).map_or(Ok(()), visit)?,
                (AppliesTo::AnyPart, Value::Object(members)) => members.values().try_for_each(visit)?,
                (AppliesTo::AnyPart, Value::Array(items)) => items.iter().try_for_each(visit)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Returns every subschema that a reference might mean. Finding too many only makes the count higher.
    fn possible_targets(&mut self, reference: &str) -> Result<Vec<&'a Value>, LimitReached> {
        let root = self.root;
        // The root is left out here, as it is always a candidate.
        let named = self.named.get_or_insert_with(|| {
            subschemas(root).skip(1).filter(|subschema| names(subschema).next().is_some()).collect()
        });
        // Our own search through them counts too, so that it is bounded.
        self.steps_left = self.steps_left.checked_sub(named.len()).ok_or(LimitReached::Steps)?;

        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        // If the fragment cannot be decoded, we cannot tell where it leads, and so cannot bound the work.
        let decoded =
            decode_whatwg_bytes(fragment.as_bytes()).into_string().map_err(|_| LimitReached::UnreadableReference)?;
        let pointer = format!("#{decoded}");
        let matches_anchor = |name: &str| !fragment.is_empty() && name.rsplit('#').next() == Some(fragment);
        let mut targets = Vec::new();
        for subschema in named.iter().copied().chain([root]) {
            let id = subschema["$id"].as_str().or(subschema["id"].as_str());
            let is_at_address = if address.is_empty() {
                // A bare `#…` may be relative to the root, or to any subschema that has an id.
                id.is_some() || std::ptr::eq(subschema, root)
            } else {
                id.is_some_and(|id| last_segment(id) == last_segment(address))
            };
            if is_at_address && let Some(target) = resolve(subschema, &pointer) {
                targets.push(target);
            } else if names(subschema).any(matches_anchor) {
                targets.push(subschema);
            }
        }
        Ok(targets)
    }
}

/// Returns the file name in a URI, which is the same whatever base a relative URI is resolved against.
fn last_segment(uri: &str) -> &str {
    uri.trim_end_matches('#').rsplit('/').next().unwrap_or_default()
}
