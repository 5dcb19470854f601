//! The shapes of one revision, with every name resolved.

use std::fmt;

use serde_json::Value;

use super::Method;
use super::formats::Format;
use crate::catalogue::RequirementId;
use crate::json;

/// An index into [`Protocol::requirements`], small enough to be a bit of a `u64`.
pub type Requirement = usize;
pub const MAX_REQUIREMENTS: usize = u64::BITS as usize;

/// Shapes are compiled once and shared for the life of the process.
pub type ShapeRef = &'static Shape;

pub struct Protocol {
    pub requirements: Vec<RequirementId>,
    pub request: Judged,
    pub notification: Judged,
    pub result: Judged,
    pub calls: Vec<Call>,
    pub result_types: Vec<ResultType>,
    pub errors: Vec<(i32, Judged)>,
}

impl Protocol {
    pub fn call(&self, name: &str) -> Option<&Call> {
        self.calls.iter().find(|call| call.name == name)
    }

    pub fn result_type(&self, name: &str) -> Option<&ResultType> {
        self.result_types.iter().find(|kind| kind.name == name)
    }
}

/// A shape, and the requirement that a value breaks by not having it.
pub struct Judged {
    pub shape: ShapeRef,
    pub under: Requirement,
}

pub struct Call {
    pub name: &'static str,
    pub method: Method,
    pub params: ShapeRef,
    pub result: Option<ShapeRef>,
}

/// A `resultType` that some methods may give in place of their own result.
pub struct ResultType {
    pub name: &'static str,
    pub shape: ShapeRef,
    pub methods: &'static [String],
    pub elsewhere: Requirement,
}

pub enum Shape {
    Any,
    Null,
    Boolean,
    Integer,
    Number,
    String,
    Words(Vec<&'static str>),
    List(ShapeRef),
    Object(Object),
    /// Alternatives of different JSON types.
    Either(Vec<ShapeRef>),
    /// Objects told apart by the value of one member. `words` is the shape of that member.
    Tagged {
        tag: &'static str,
        words: ShapeRef,
        cases: Cases,
        untagged: Option<ShapeRef>,
    },
    /// Objects told apart by which members they have.
    Having {
        cases: Cases,
        otherwise: Option<ShapeRef>,
    },
    /// Each refinement is tried only if all before it held.
    Refined {
        base: ShapeRef,
        refinements: Vec<Refinement>,
    },
}

pub type Cases = Vec<(&'static str, ShapeRef)>;

#[derive(Default)]
pub struct Object {
    pub fields: Vec<Field>,
    pub required: usize,
    /// The shape of members that are not fields.
    pub values: Option<ShapeRef>,
    pub keys: Option<Formatted>,
}

#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    pub required: bool,
    pub shape: ShapeRef,
    pub under: Option<Requirement>,
}

pub enum Refinement {
    Format(Formatted),
    Shape(Judged),
}

#[derive(Clone, Copy)]
pub struct Formatted {
    pub format: &'static Format,
    pub wrong: Requirement,
    pub doubtful: Requirement,
}

impl Shape {
    /// Whether the value fits, without looking inside an array or an object.
    pub fn admits(&self, value: &Value) -> bool {
        match self {
            Shape::Any => true,
            Shape::Null => value.is_null(),
            Shape::Boolean => value.is_boolean(),
            Shape::Integer => json::is_integer(value),
            Shape::Number => value.is_number(),
            Shape::String => value.is_string(),
            Shape::Words(words) => value.as_str().is_some_and(|word| words.contains(&word)),
            Shape::List(_) => value.is_array(),
            Shape::Object(_) | Shape::Tagged { .. } | Shape::Having { .. } => value.is_object(),
            Shape::Either(shapes) => shapes.iter().any(|shape| shape.admits(value)),
            Shape::Refined { base, .. } => base.admits(value),
        }
    }
}

/// What was expected, as a message says it.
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

/// `a, b or c`.
pub fn one_of(choices: impl Iterator<Item = String>) -> String {
    match choices.collect::<Vec<_>>().as_slice() {
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        only => only.concat(),
    }
}
