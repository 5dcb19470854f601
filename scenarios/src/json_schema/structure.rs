//! Finds the schemas inside a JSON Schema, without compiling it.

use std::collections::HashSet;

use serde_json::Value;

/// Which part of a value a subschema is applied to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AppliesTo<'a> {
    /// The same value as its parent, as under `allOf`.
    SameValue,
    /// The member with this name, as under `properties`.
    Member(&'a str),
    /// Some or all of the items or members, as under `items`.
    AnyPart,
    /// Nothing, unless a `$ref` leads to it, as under `$defs`.
    Nothing,
}

/// Returns the schemas that are directly inside `schema`, in any dialect.
pub fn children(schema: &Value) -> Vec<(AppliesTo<'_>, &Value)> {
    let mut children = Vec::new();
    let Some(keywords) = schema.as_object() else { return children };
    for (keyword, value) in keywords {
        // A keyword holds one schema, a list of schemas, or a map of names to schemas.
        let listed = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter();
        let named = value.as_object().into_iter().flatten();
        match keyword.as_str() {
            "allOf" | "anyOf" | "oneOf" | "not" | "if" | "then" | "else" => {
                children.extend(listed.map(|child| (AppliesTo::SameValue, child)));
            }
            "items"
            | "prefixItems"
            | "additionalItems"
            | "unevaluatedItems"
            | "contains"
            | "additionalProperties"
            | "unevaluatedProperties"
            | "propertyNames" => {
                children.extend(listed.map(|child| (AppliesTo::AnyPart, child)));
            }
            "properties" => children.extend(named.map(|(name, child)| (AppliesTo::Member(name), child))),
            "patternProperties" => children.extend(named.map(|(_, child)| (AppliesTo::AnyPart, child))),
            "dependentSchemas" | "dependencies" => {
                children.extend(named.map(|(_, child)| (AppliesTo::SameValue, child)))
            }
            "$defs" | "definitions" => children.extend(named.map(|(_, child)| (AppliesTo::Nothing, child))),
            _ => {}
        }
    }
    children
}

/// Returns `schema` and every schema inside it, at any depth. References are not followed.
pub fn subschemas(schema: &Value) -> impl Iterator<Item = &Value> {
    let mut unvisited = vec![schema];
    std::iter::from_fn(move || {
        let next = unvisited.pop()?;
        unvisited.extend(children(next).into_iter().map(|(_, child)| child));
        Some(next)
    })
}

/// Returns the schemas that can apply to a value, in the order written, each with the name of the nearest property
/// around it. A definition is among them only if a reference leads to it.
pub fn used_subschemas(root: &Value) -> Vec<(Option<&str>, &Value)> {
    let mut used = Vec::new();
    let mut referred_to = HashSet::from([std::ptr::from_ref(root)]);
    let mut unvisited = vec![(None, root)];
    while let Some((property, schema)) = unvisited.pop() {
        used.push((property, schema));
        let target = schema["$ref"].as_str().and_then(|reference| resolve(root, reference));
        let new_target = target.filter(|target| referred_to.insert(std::ptr::from_ref(*target)));
        unvisited.extend(new_target.map(|target| (property, target)));
        unvisited.extend(children(schema).into_iter().rev().filter_map(|(applies_to, child)| match applies_to {
            AppliesTo::Nothing => None,
            AppliesTo::Member(name) => Some((Some(name), child)),
            AppliesTo::SameValue | AppliesTo::AnyPart => Some((property, child)),
        }));
    }
    used
}

/// Returns what a `$ref` inside `root` points at, if it is a JSON Pointer such as `#/$defs/note`.
pub fn resolve<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(reference.strip_prefix('#')?)
}
