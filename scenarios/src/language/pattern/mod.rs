//! Patterns match JSON: an object matches one with more members, an array must match item by item, and operators
//! such as `$regex` cover the rest.
//!
//! This file reads a pattern. `matching` compares it with a value, and `describe` puts it into words for a `Mismatch`.

mod describe;
mod inspect;
mod matching;
mod mismatch;
mod revise;
#[cfg(test)]
mod tests;
mod unordered;

use std::cmp::Ordering;
use std::sync::Arc;

pub use mismatch::Mismatch;
use regex::Regex;
pub use revise::ObservedValue;
use serde::Deserialize;
use serde_json::Value;

use super::text::Reference;
use super::{Template, Text, key};
use crate::json;
use crate::json_schema::Schema;
use crate::yaml::{Diagnostic, Entry, Node, NodeKind, Place};

const OPERATORS: [&str; 18] = [
    "$capture",
    "$regex",
    "$type",
    "$absent",
    "$oneOf",
    "$allOf",
    "$not",
    "$contains",
    "$each",
    "$exact",
    "$unordered",
    "$length",
    "$min",
    "$max",
    "$above",
    "$below",
    "$valid",
    "$json",
];

#[derive(Clone, Debug)]
pub struct Pattern {
    pub place: Place,
    kind: Kind,
    /// Every `${…}` in this pattern and those inside it.
    references: Vec<Reference>,
}

/// The plain values, and then one variant for each operator. `docs/scenarios.md` says what each matches.
#[derive(Clone, Debug)]
enum Kind {
    /// A scalar with no variable in it.
    Literal(Value),
    /// Text with variables in it, or `$exact`.
    Equal(Template),
    List(Vec<Pattern>),
    Object(Vec<(Text, Pattern)>),
    /// `$allOf`, or a map that has operators among its keys.
    AllOf(Vec<Pattern>),
    OneOf(Vec<Pattern>),
    Not(Box<Pattern>),
    Capture(String),
    Regex(Regex),
    Type(Vec<JsonType>),
    Absent(bool),
    Contains(Box<Pattern>),
    Each(Box<Pattern>),
    Unordered(Template),
    Length(Box<Pattern>),
    Bound(Bound, Template),
    Valid(Arc<Schema>),
    Json(Box<Pattern>),
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum JsonType {
    Null,
    Boolean,
    Integer,
    Number,
    String,
    Array,
    Object,
}

impl JsonType {
    fn parse(node: &Node) -> Result<JsonType, Diagnostic> {
        // YAML reads an unquoted `null` as the value, and not as the name of its type.
        if node.to_value().is_null() { Ok(JsonType::Null) } else { node.read() }
    }

    fn includes(self, value: &Value) -> bool {
        match self {
            JsonType::Null => value.is_null(),
            JsonType::Boolean => value.is_boolean(),
            JsonType::Integer => json::is_integer(value),
            JsonType::Number => value.is_number(),
            JsonType::String => value.is_string(),
            JsonType::Array => value.is_array(),
            JsonType::Object => value.is_object(),
        }
    }
}

/// `$min`, `$max`, `$above` or `$below`.
#[derive(Clone, Copy, Debug)]
enum Bound {
    Min,
    Max,
    Above,
    Below,
}

impl Bound {
    /// Whether the bound allows a number that compares like this with its limit.
    fn allows(self, ordering: Ordering) -> bool {
        match self {
            Bound::Min => ordering.is_ge(),
            Bound::Max => ordering.is_le(),
            Bound::Above => ordering.is_gt(),
            Bound::Below => ordering.is_lt(),
        }
    }
}

impl Pattern {
    pub fn parse(node: &Node) -> Result<Pattern, Diagnostic> {
        let kind = match &node.kind {
            NodeKind::Scalar(Value::String(_)) => match Text::parse(node)?.literal() {
                Some(text) => Kind::Literal(text.into()),
                None => Kind::Equal(Template::parse(node)?),
            },
            NodeKind::Scalar(value) => Kind::Literal(value.clone()),
            NodeKind::List(_) => Kind::List(node.each(Pattern::parse)?),
            NodeKind::Map(entries) => parse_map(entries, &node.place)?,
        };
        Ok(Pattern::new(&node.place, kind))
    }

    fn new(place: &Place, kind: Kind) -> Pattern {
        let mut references = Vec::new();
        match &kind {
            Kind::Equal(template) | Kind::Unordered(template) | Kind::Bound(_, template) => {
                template.collect_references(&mut references);
            }
            Kind::Object(members) => {
                for (name, _) in members {
                    references.extend(name.references().cloned());
                }
            }
            _ => {}
        }
        for inner in kind.inner_patterns() {
            references.extend_from_slice(&inner.references);
        }
        Pattern { place: place.clone(), kind, references }
    }
}

impl Kind {
    /// Returns the patterns that are directly inside this one.
    fn inner_patterns(&self) -> Vec<&Pattern> {
        match self {
            Kind::List(patterns) | Kind::AllOf(patterns) | Kind::OneOf(patterns) => patterns.iter().collect(),
            Kind::Object(members) => members.iter().map(|(_, pattern)| pattern).collect(),
            Kind::Not(inner) | Kind::Contains(inner) | Kind::Each(inner) | Kind::Length(inner) | Kind::Json(inner) => {
                vec![inner]
            }
            Kind::Literal(_)
            | Kind::Equal(_)
            | Kind::Capture(_)
            | Kind::Regex(_)
            | Kind::Type(_)
            | Kind::Absent(_)
            | Kind::Unordered(_)
            | Kind::Bound(..)
            | Kind::Valid(_) => Vec::new(),
        }
    }
}

/// Reads a map, whose keys may be members, operators or both. A value must match all of them.
fn parse_map(entries: &[Entry], place: &Place) -> Result<Kind, Diagnostic> {
    let mut members = Vec::new();
    let mut operators = Vec::new();
    for entry in entries {
        if key::is_operator(entry) {
            operators.push(Pattern::new(&entry.value.place, parse_operator(entry)?));
        } else {
            members.push((key::member_name(entry)?, Pattern::parse(&entry.value)?));
        }
    }
    if operators.is_empty() {
        return Ok(Kind::Object(members));
    }
    if !members.is_empty() {
        operators.push(Pattern::new(place, Kind::Object(members)));
    }
    Ok(Kind::AllOf(operators))
}

fn parse_operator(entry: &Entry) -> Result<Kind, Diagnostic> {
    let node = &entry.value;
    let inner = || Pattern::parse(node).map(Box::new);
    Ok(match entry.key.as_str() {
        "$capture" => Kind::Capture(node.string()?),
        "$regex" => Kind::Regex(node.parse()?),
        "$type" => Kind::Type(node.each(JsonType::parse)?),
        "$absent" => Kind::Absent(node.boolean()?),
        "$oneOf" => Kind::OneOf(node.each(Pattern::parse)?),
        "$allOf" => Kind::AllOf(node.each(Pattern::parse)?),
        "$not" => Kind::Not(inner()?),
        "$contains" => Kind::Contains(inner()?),
        "$each" => Kind::Each(inner()?),
        "$exact" => Kind::Equal(Template::parse(node)?),
        "$unordered" => Kind::Unordered(Template::parse(node)?),
        "$length" => Kind::Length(inner()?),
        "$min" => Kind::Bound(Bound::Min, Template::parse(node)?),
        "$max" => Kind::Bound(Bound::Max, Template::parse(node)?),
        "$above" => Kind::Bound(Bound::Above, Template::parse(node)?),
        "$below" => Kind::Bound(Bound::Below, Template::parse(node)?),
        "$valid" => match Schema::compile(&node.to_value()) {
            Ok(schema) => Kind::Valid(Arc::new(schema)),
            Err(error) => return Err(node.error(format!("invalid JSON Schema: {error}"))),
        },
        "$json" => Kind::Json(inner()?),
        other => return Err(entry.key_place.unknown("operator", other, &OPERATORS)),
    })
}
