//! Says where a value breaks a schema, or a schema its dialect, and how.

use std::fmt;

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{ReferencingError, ValidationError};
use serde_json::Value;

use crate::json;

const MAX_PROBLEM_CHARS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flaw {
    /// The JSON pointer of the offending part.
    pub pointer: String,
    pub problem: String,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.pointer.as_str() {
            "" => f.write_str(&self.problem),
            pointer => write!(f, "at {pointer}, {}", self.problem),
        }
    }
}

impl Flaw {
    pub(super) fn in_value(error: &ValidationError<'_>) -> Flaw {
        let error = innermost(error);
        let mut pointer = error.instance_path().as_str().to_owned();
        if let Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } = error.kind()
            && let Some(name) = unexpected.first()
        {
            pointer += &step(name);
        }
        // The validator's words start with the whole value, which would crowd out the reason.
        let problem = error.masked_with(json::brief(Some(error.instance()))).to_string();
        Flaw { pointer, problem: json::clip(&problem, MAX_PROBLEM_CHARS) }
    }

    /// `error` is why `schema` could not be compiled.
    pub(super) fn in_schema(schema: &Value, error: &ValidationError<'_>) -> Flaw {
        if let Some(target) = dangling_target(error) {
            let problem = format!("a `$ref` leads to #{}, which the schema does not have", json::clip(target, 100));
            return Flaw { pointer: pointer_to_reference(schema, target).unwrap_or_default(), problem };
        }
        let flaw = Flaw::in_value(error);
        let keyword = flaw.pointer.rsplit('/').next().unwrap_or_default();
        let is_property_name = flaw.pointer.ends_with(&format!("/properties/{keyword}"));
        match schema.pointer(&flaw.pointer).and_then(|value| common_mistake(keyword, value)) {
            Some(problem) if !is_property_name => Flaw { problem, ..flaw },
            _ => flaw,
        }
    }
}

/// The pointer or the anchor that a reference names in vain, if that is the error.
pub(super) fn dangling_target<'e>(error: &'e ValidationError<'_>) -> Option<&'e str> {
    match error.kind() {
        Kind::Referencing(
            ReferencingError::PointerToNowhere { pointer: target } | ReferencingError::NoSuchAnchor { anchor: target },
        ) => Some(target),
        _ => None,
    }
}

/// If a value has the type of only one alternative, the error inside that alternative is the one to mend.
fn innermost<'e, 'v>(error: &'e ValidationError<'v>) -> &'e ValidationError<'v> {
    let (Kind::AnyOf { context } | Kind::OneOfNotValid { context }) = error.kind() else { return error };
    let depth = |error: &ValidationError<'_>| error.instance_path().as_str().len();
    let firsts = context.iter().filter_map(|alternative| alternative.first());
    let mut deeper = firsts.map(innermost).filter(|inner| depth(inner) > depth(error));
    match (deeper.next(), deeper.next()) {
        (Some(only), None) => only,
        _ => error,
    }
}

/// Words for the mistakes on which the validator's own say little.
fn common_mistake(keyword: &str, value: &Value) -> Option<String> {
    let words = match (keyword, value) {
        ("type", Value::String(_)) => "is no type; use string, number, integer, boolean, array, object or null",
        ("items", Value::Array(_)) => "is a list, which JSON Schema 2020-12 takes only as `prefixItems`",
        ("required", Value::Bool(_)) => "is not a list; put the property's name in the `required` of its parent",
        ("exclusiveMinimum" | "exclusiveMaximum", Value::Bool(_)) => "is not a number; give the limit itself",
        _ => return None,
    };
    Some(format!("{} {words}", json::brief(Some(value))))
}

/// The parser limits the depth of a value, and so that of this recursion.
fn pointer_to_reference(value: &Value, target: &str) -> Option<String> {
    let below = |name: &str, inner: &Value| Some(step(name) + &pointer_to_reference(inner, target)?);
    match value {
        Value::Object(members) => {
            let fragment = value["$ref"].as_str().and_then(|reference| reference.split_once('#'));
            if fragment.is_some_and(|(_, fragment)| fragment == target) {
                return Some(step("$ref"));
            }
            members.iter().find_map(|(name, member)| below(name, member))
        }
        Value::Array(items) => items.iter().enumerate().find_map(|(index, item)| below(&index.to_string(), item)),
        _ => None,
    }
}

fn step(name: &str) -> String {
    crate::json::pointer_to("", name)
}
