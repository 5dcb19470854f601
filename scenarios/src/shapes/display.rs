//! The words of a fault's message, such as `tools[0].name: expected a string, found 7`.

use std::fmt;

use serde_json::Value;

use super::model::Shape;
use crate::json;

/// How many characters of a peer's text a message shows.
const MAX_SHOWN_CHARS: usize = 60;

/// Where a value is in a message. Each step borrows its parent from the stack, so building a path allocates nothing.
pub enum Path<'a> {
    Root(&'static str),
    Member(&'a Path<'a>, &'a str),
    Index(&'a Path<'a>, usize),
}

impl Path<'_> {
    pub fn pointer(&self) -> String {
        match self {
            Path::Root(name) => format!("/{name}"),
            Path::Member(parent, name) => crate::json::pointer_to(&parent.pointer(), name),
            Path::Index(parent, index) => format!("{}/{index}", parent.pointer()),
        }
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Path::Root(name) => f.write_str(name),
            Path::Member(Path::Root(_), name) if is_identifier(name) => f.write_str(name),
            Path::Member(parent, name) if is_identifier(name) => write!(f, "{parent}.{name}"),
            Path::Member(parent, name) => write!(f, "{parent}[{}]", Quoted(name)),
            Path::Index(parent, index) => write!(f, "{parent}[{index}]"),
        }
    }
}

/// Whether a name can be shown without quotes.
fn is_identifier(name: &str) -> bool {
    (1..=MAX_SHOWN_CHARS).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$".contains(&byte))
}

/// A shape displays as the words that follow "expected".
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Shape::Any => f.write_str("a value"),
            Shape::Null => f.write_str("null"),
            Shape::Boolean => f.write_str("a boolean"),
            Shape::Integer => f.write_str("an integer"),
            Shape::Number => f.write_str("a number"),
            Shape::String => f.write_str("a string"),
            Shape::Words(words) => f.write_str(&one_of(words.iter().map(|word| format!("{word:?}")))),
            Shape::List(_) => f.write_str("an array"),
            Shape::Object(_) | Shape::Tagged { .. } | Shape::Having { .. } => f.write_str("an object"),
            Shape::Either(shapes) => f.write_str(&one_of(shapes.iter().map(ToString::to_string))),
            Shape::Refined { base, .. } => base.fmt(f),
        }
    }
}

/// A value, or its absence, as the words that follow "found".
pub struct Found<'a>(pub Option<&'a Value>);

impl fmt::Display for Found<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            None => f.write_str("nothing"),
            Some(Value::String(text)) => Quoted(text).fmt(f),
            Some(Value::Array(items)) => match items.len() {
                0 => f.write_str("an empty array"),
                1 => f.write_str("an array of 1 item"),
                count => write!(f, "an array of {count} items"),
            },
            Some(Value::Object(_)) => f.write_str("an object"),
            Some(scalar) => scalar.fmt(f),
        }
    }
}

/// A peer's text in quotes, shortened, and with control characters escaped.
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", json::clip(self.0, MAX_SHOWN_CHARS))
    }
}

/// Joins choices as `a, b or c`.
pub fn one_of(choices: impl Iterator<Item = String>) -> String {
    match choices.collect::<Vec<_>>().as_slice() {
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        one_or_none => one_or_none.concat(),
    }
}
