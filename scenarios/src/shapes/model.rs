//! The compiled shapes of one revision. A shape says what JSON a value must be, as a small JSON Schema would.

use serde_json::Value;

use super::Method;
use super::formats::Format;
use crate::catalogue::RequirementId;
use crate::json;

/// An index into [`Protocol::requirements`], small enough to be a bit of a `u64`.
pub type RequirementIndex = usize;
pub const MAX_REQUIREMENTS: usize = u64::BITS as usize;

/// Shapes are compiled once and shared for the life of the process.
pub type ShapeRef = &'static Shape;

/// All the shapes of one revision.
pub struct Protocol {
    /// Every requirement that a shape names.
    pub requirements: Vec<RequirementId>,
    /// What all requests, all notifications and all results have in common.
    pub request: RequiredShape,
    pub notification: RequiredShape,
    pub result: RequiredShape,
    pub methods: Vec<MethodShapes>,
    pub result_types: Vec<ResultType>,
    /// The shape of the error object, for each code that has one.
    pub errors: Vec<(i32, RequiredShape)>,
}

impl Protocol {
    pub fn method(&self, name: &str) -> Option<&MethodShapes> {
        self.methods.iter().find(|method| method.name == name)
    }

    pub fn result_type(&self, name: &str) -> Option<&ResultType> {
        self.result_types.iter().find(|kind| kind.name == name)
    }
}

/// A shape, and the requirement that a value breaks by not having it.
pub struct RequiredShape {
    pub shape: ShapeRef,
    pub requirement: RequirementIndex,
}

pub struct MethodShapes {
    pub name: &'static str,
    pub method: Method,
    pub params: ShapeRef,
    /// `None` for a notification.
    pub result: Option<ShapeRef>,
}

/// A `resultType` that some methods may give in place of their own result.
pub struct ResultType {
    pub name: &'static str,
    pub shape: ShapeRef,
    pub methods: &'static [String],
    /// The requirement that any other method breaks by giving this type of result.
    pub elsewhere: RequirementIndex,
}

pub enum Shape {
    Any,
    Null,
    Boolean,
    Integer,
    Number,
    String,
    /// One of these strings.
    Words(Vec<&'static str>),
    List(ShapeRef),
    Object(Object),
    /// Alternatives of different JSON types.
    Either(Vec<ShapeRef>),
    /// An object whose member `tag` says which of the `cases` it is. `words` is the shape of that member, and
    /// `untagged` is the shape of an object without it.
    Tagged {
        tag: &'static str,
        words: ShapeRef,
        cases: Cases,
        untagged: Option<ShapeRef>,
    },
    /// An object that is one of the `cases`, each named after a member that it has. With none, it is `otherwise`.
    Having {
        cases: Cases,
        otherwise: Option<ShapeRef>,
    },
    /// A shape with further demands. Each is checked only if all before it held.
    Refined {
        base: ShapeRef,
        refinements: Vec<Refinement>,
    },
}

pub type Cases = Vec<(&'static str, ShapeRef)>;

#[derive(Default)]
pub struct Object {
    pub fields: Vec<Field>,
    /// How many of the fields are required.
    pub required_count: usize,
    /// The shape of members that are not fields.
    pub values: Option<ShapeRef>,
    /// The format of the names of members that are not fields.
    pub keys: Option<RequiredFormat>,
}

#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    pub required: bool,
    pub shape: ShapeRef,
    /// What an absent or mistyped field breaks, if not the general requirement of its message.
    pub requirement: Option<RequirementIndex>,
}

pub enum Refinement {
    Format(RequiredFormat),
    Shape(RequiredShape),
}

/// A format, and the requirements that a value breaks by being wrong or doubtful in it.
#[derive(Clone, Copy)]
pub struct RequiredFormat {
    pub format: &'static Format,
    pub wrong: RequirementIndex,
    pub doubtful: RequirementIndex,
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
