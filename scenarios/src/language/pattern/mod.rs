//! Patterns match JSON: objects as subsets, arrays exactly, and operators for the rest.

mod matching;
mod revise;

use std::sync::Arc;

pub use matching::Mismatch;
use regex::Regex;
pub use revise::ObservedValue;
use serde::Deserialize;
use serde_json::Value;

use super::{Diagnostic, Entry, Node, NodeKind, Place, Template, Text};
use crate::json;
use crate::json_schema::Schema;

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
}

#[derive(Clone, Debug)]
enum Kind {
    /// A scalar as written, which `--update` may rewrite.
    Literal(Value),
    Equal(Template),
    List(Vec<Pattern>),
    Object(Vec<(Text, Pattern)>),
    AllOf(Vec<Pattern>),
    OneOf(Vec<Pattern>),
    Not(Box<Pattern>),
    Capture(String),
    Regex(Regex),
    Type(Vec<Type>),
    Absent(bool),
    Contains(Box<Pattern>),
    Each(Box<Pattern>),
    Unordered(Template),
    Length(Box<Pattern>),
    Bound(&'static str, fn(&f64, &f64) -> bool, Template),
    Valid(Arc<Schema>),
    Json(Box<Pattern>),
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Type {
    Null,
    Boolean,
    Integer,
    Number,
    String,
    Array,
    Object,
}

impl Type {
    fn name(self) -> &'static str {
        ["null", "boolean", "integer", "number", "string", "array", "object"][self as usize]
    }

    fn holds(self, value: &Value) -> bool {
        json::type_name(value) == self.name() || (matches!(self, Type::Integer) && json::is_integer(value))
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
            NodeKind::Map(entries) => {
                let (mut members, mut all) = (Vec::new(), Vec::new());
                for entry in entries {
                    match entry.member() {
                        Some(name) => members.push((name?, Pattern::parse(&entry.value)?)),
                        None => all.push(Pattern { place: entry.value.place.clone(), kind: parse_operator(entry)? }),
                    }
                }
                if all.is_empty() {
                    Kind::Object(members)
                } else {
                    let object = |members| Pattern { place: node.place.clone(), kind: Kind::Object(members) };
                    all.extend((!members.is_empty()).then(|| object(members)));
                    Kind::AllOf(all)
                }
            }
        };
        Ok(Pattern { place: node.place.clone(), kind })
    }

    /// Whether the pattern says anything of the member `name` of the object that it matches.
    pub fn mentions(&self, name: &str) -> bool {
        match &self.kind {
            Kind::Object(members) => members.iter().any(|(member, _)| member.literal() == Some(name)),
            Kind::AllOf(patterns) | Kind::OneOf(patterns) => patterns.iter().any(|pattern| pattern.mentions(name)),
            Kind::Equal(_) => true,
            _ => false,
        }
    }
}

fn parse_operator(entry: &Entry) -> Result<Kind, Diagnostic> {
    let node = &entry.value;
    let inner = || Pattern::parse(node).map(Box::new);
    let bound = |words, holds| Ok(Kind::Bound(words, holds, Template::parse(node)?));
    let type_name = |node: &Node| if node.to_value().is_null() { Ok(Type::Null) } else { node.read() };
    Ok(match entry.key.as_str() {
        "$capture" => Kind::Capture(node.string()?),
        "$regex" => Kind::Regex(node.parse()?),
        "$type" => Kind::Type(node.each(type_name)?),
        "$absent" => Kind::Absent(node.read()?),
        "$oneOf" => Kind::OneOf(node.each(Pattern::parse)?),
        "$allOf" => Kind::AllOf(node.each(Pattern::parse)?),
        "$not" => Kind::Not(inner()?),
        "$contains" => Kind::Contains(inner()?),
        "$each" => Kind::Each(inner()?),
        "$exact" => Kind::Equal(Template::parse(node)?),
        "$unordered" => Kind::Unordered(Template::parse(node)?),
        "$length" => Kind::Length(inner()?),
        "$min" => return bound("at least", f64::ge),
        "$max" => return bound("at most", f64::le),
        "$above" => return bound("above", f64::gt),
        "$below" => return bound("below", f64::lt),
        "$valid" => {
            let schema = Schema::compile(&node.to_value());
            Kind::Valid(Arc::new(schema.map_err(|error| node.error(format!("invalid JSON Schema: {error}")))?))
        }
        "$json" => Kind::Json(inner()?),
        other => return Err(entry.key_place.unknown("operator", other, &OPERATORS)),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::language::Variables;
    use crate::yaml::yaml;

    fn check(pattern: &str, value: Value) -> Result<Variables, String> {
        let mut variables = Variables::default();
        let outcome = Pattern::parse(&yaml(pattern)).unwrap().check(Some(&value), &mut variables);
        outcome.map(|()| variables).map_err(|mismatch| mismatch.to_string())
    }

    #[test]
    fn each_operator_accepts_and_refuses() {
        for (pattern, good, bad) in [
            ("{a: 1}", json!({"a": 1.0, "b": 2}), json!({"a": "1"})),
            ("[]", json!([]), json!([1])),
            ("{a: {$absent: true}}", json!({}), json!({"a": null})),
            ("{$regex: '^a+$'}", json!("aa"), json!("ab")),
            ("{$type: [integer, null]}", json!(2), json!(2.5)),
            ("{$oneOf: [1, {$type: string}]}", json!("x"), json!(2)),
            ("{$not: {a: 1}}", json!({"a": 2}), json!({"a": 1})),
            ("{$contains: {a: 1}}", json!([{"a": 2}, {"a": 1}]), json!([{"a": 2}])),
            ("{$contains: ilk}", json!("milk"), json!("tea")),
            ("{$each: {$min: 1, $below: 3}}", json!([1, 2]), json!([1, 3])),
            ("{$exact: {a: 1}}", json!({"a": 1}), json!({"a": 1, "b": 2})),
            ("{$unordered: [1, 2]}", json!([2, 1]), json!([1, 1])),
            ("{$length: {$max: 1}}", json!("é"), json!([1, 2])),
            ("{$valid: {required: [a]}}", json!({"a": 1}), json!({})),
            ("{$json: {a: 1}}", json!("{\"a\":1}"), json!("a")),
            ("{$ref: x, $$type: y}", json!({"$ref": "x", "$type": "y"}), json!({"$ref": "x"})),
        ] {
            assert_eq!(check(pattern, good).err(), None, "{pattern}");
            assert!(check(pattern, bad).is_err(), "{pattern}");
        }
    }

    #[test]
    fn a_mismatch_names_its_path() {
        let error = check("{tools: [{name: a}]}", json!({"tools": [{"name": "b"}]})).unwrap_err();
        assert_eq!(error, r#"tools[0].name: expected "a", found "b""#);
    }

    #[test]
    fn only_the_item_that_matched_is_captured() {
        let variables = check("{$contains: {id: {$capture: id}, ok: true}}", json!([{"id": 1}, {"id": 2, "ok": true}]));
        assert_eq!(variables.unwrap().get("id"), Some(&json!(2)));
    }
}
