//! Expands a schema into branches. A value fits the schema if it fits one of them.
//!
//! A branch is a list of subschemas that must all hold, and in which `$ref`, `allOf`, `anyOf` and `oneOf` can be
//! ignored, as the expansion has accounted for them. `oneOf` is read as `anyOf`.

use mcp_proctor_scenarios::json;
use mcp_proctor_scenarios::json_schema::Schema;
use serde_json::{Map, Value};

use super::budget::{TooComplex, WorkBudget};
use super::subschema::{Subschema, find};

pub const TYPES: [&str; 7] = ["null", "boolean", "number", "integer", "string", "array", "object"];
const MAX_BRANCHES: usize = 1024;
/// How deeply references, `allOf`, `anyOf` and `oneOf` may be nested for one value.
const MAX_NESTING: usize = 32;
/// The keywords that mean nothing more once a schema has been expanded.
const EXPANDED_KEYWORDS: [&str; 8] = ["$ref", "allOf", "anyOf", "oneOf", "$defs", "definitions", "$id", "$schema"];

#[derive(Clone, Default)]
pub struct Branch<'a> {
    parts: Vec<Subschema<'a>>,
}

/// Returns the branches for a value that must fit all of `schemas`.
pub fn expand_all<'a>(schemas: &[Subschema<'a>], budget: &mut WorkBudget) -> Result<Vec<Branch<'a>>, TooComplex> {
    let mut branches = vec![Branch::default()];
    for schema in schemas {
        branches = combine(&branches, &expand(*schema, 0, budget)?, budget)?;
    }
    Ok(branches)
}

fn expand<'a>(schema: Subschema<'a>, nesting: usize, budget: &mut WorkBudget) -> Result<Vec<Branch<'a>>, TooComplex> {
    budget.spend(1)?;
    if nesting > MAX_NESTING {
        return Err(TooComplex);
    }
    if *schema.value == false {
        return Ok(Vec::new());
    }
    let mut branches = vec![Branch { parts: vec![schema] }];
    for required in schema.reference_target().into_iter().chain(schema.list("allOf").unwrap_or_default()) {
        branches = combine(&branches, &expand(required, nesting + 1, budget)?, budget)?;
    }
    for keyword in ["anyOf", "oneOf"] {
        let Some(choices) = schema.list(keyword) else { continue };
        let mut alternatives = Vec::new();
        for choice in choices {
            alternatives.extend(expand(choice, nesting + 1, budget)?);
        }
        branches = combine(&branches, &alternatives, budget)?;
    }
    Ok(branches)
}

/// Returns the branches for a value that must fit one of `left` and also one of `right`.
fn combine<'a>(
    left: &[Branch<'a>],
    right: &[Branch<'a>],
    budget: &mut WorkBudget,
) -> Result<Vec<Branch<'a>>, TooComplex> {
    if left.len() * right.len() > MAX_BRANCHES {
        return Err(TooComplex);
    }
    let mut combined = Vec::new();
    for left in left {
        for right in right {
            budget.spend(left.parts.len() + right.parts.len())?;
            combined.push(Branch { parts: [&left.parts[..], &right.parts[..]].concat() });
        }
    }
    Ok(combined)
}

impl<'a> Branch<'a> {
    pub fn parts(&self) -> impl Iterator<Item = Subschema<'a>> {
        self.parts.iter().copied()
    }

    /// Returns the value of `keyword` in each part that has it.
    pub fn values_of(&self, keyword: &str) -> impl Iterator<Item = Subschema<'a>> {
        self.parts().filter_map(move |part| part.get(keyword))
    }

    pub fn has(&self, keyword: &str) -> bool {
        self.values_of(keyword).next().is_some()
    }

    pub fn is_same_as(&self, other: &Branch<'a>) -> bool {
        self.parts().map(|part| part.value).eq(other.parts().map(|part| part.value))
    }

    pub fn allows_type(&self, type_name: &str) -> bool {
        let covers = |name: &Value| name == type_name || (name == "number" && type_name == "integer");
        self.values_of("type").all(|types| match types.value {
            Value::Array(names) => names.iter().any(covers),
            name => covers(name),
        })
    }

    /// Returns the values to which a `const` or an `enum` limits it.
    pub fn listed_values(&self) -> Option<&'a [Value]> {
        if let Some(constant) = self.values_of("const").next() {
            return Some(std::slice::from_ref(constant.value));
        }
        self.values_of("enum").find_map(|list| list.value.as_array()).map(Vec::as_slice)
    }

    /// Returns a function that says whether one value fits. It ignores keywords that hold a `$ref`.
    pub fn validator(&self) -> impl Fn(&Value) -> bool {
        let mut parts: Vec<Value> = self.parts().map(self_contained_keywords).collect();
        // `allOf` must not be empty.
        parts.push(true.into());
        let schema = Schema::compile(&serde_json::json!({ "allOf": parts }));
        move |value| match &schema {
            Ok(schema) => schema.validate(value).is_ok(),
            // A schema that is invalid, or in an older dialect, still says which types and values it allows.
            Err(_) => {
                self.allows_type(if json::is_integer(value) { "integer" } else { json::type_name(value) })
                    && self.listed_values().is_none_or(|listed| listed.iter().any(|one| json::equal(one, value)))
            }
        }
    }

    /// Returns the keys under `properties` or `patternProperties`.
    pub fn keys_of(&self, keyword: &str) -> impl Iterator<Item = &'a str> {
        self.parts().flat_map(move |part| part.members(keyword)).map(|(name, _)| name)
    }

    pub fn declares(&self, property: &str) -> bool {
        self.values_of("properties").any(|properties| properties.get(property).is_some())
    }

    pub fn required(&self) -> impl Iterator<Item = &'a str> {
        self.values_of("required").flat_map(|names| json::items(names.value)).filter_map(Value::as_str)
    }

    /// Returns the schemas that the property `name` must fit.
    pub fn property_schemas(&self, name: &str) -> Vec<Subschema<'a>> {
        self.specific_or_additional(|part| part.schemas_for_property(name))
    }

    /// Returns the schemas that an undeclared property must fit, if its name matches this key of `patternProperties`.
    pub fn pattern_property_schemas(&self, pattern: &str) -> Vec<Subschema<'a>> {
        self.specific_or_additional(|part| {
            Vec::from_iter(part.get("patternProperties").and_then(|patterns| patterns.get(pattern)))
        })
    }

    /// Returns the schemas that an undeclared property must fit, if its name matches no pattern.
    pub fn additional_property_schemas(&self) -> Vec<Subschema<'a>> {
        self.specific_or_additional(|_| Vec::new())
    }

    /// Collects each part's `specific` schemas for a property, or its `additionalProperties` if it has none.
    fn specific_or_additional(&self, specific: impl Fn(Subschema<'a>) -> Vec<Subschema<'a>>) -> Vec<Subschema<'a>> {
        let mut schemas = Vec::new();
        for part in self.parts() {
            let specific = specific(part);
            if specific.is_empty() {
                schemas.extend(part.get("additionalProperties"));
            } else {
                schemas.extend(specific);
            }
        }
        if schemas.is_empty() { self.values_of("unevaluatedProperties").collect() } else { schemas }
    }

    /// Returns how many items at the start of an array have schemas of their own.
    pub fn leading_item_count(&self) -> usize {
        self.parts().map(|part| part.item_schemas().leading.len()).max().unwrap_or_default()
    }

    /// Returns the schemas that the item at `index` must fit.
    pub fn item_schemas(&self, index: usize) -> Vec<Subschema<'a>> {
        let mut schemas = Vec::new();
        for items in self.parts().map(Subschema::item_schemas) {
            schemas.extend(items.leading.get(index).copied().or(items.rest));
        }
        if schemas.is_empty() { self.values_of("unevaluatedItems").collect() } else { schemas }
    }
}

/// Returns the keywords of `part` that can be validated without the rest of its document.
fn self_contained_keywords(part: Subschema<'_>) -> Value {
    let mut keywords = Map::new();
    for (keyword, value) in part.value.as_object().unwrap_or(&Map::new()) {
        let holds_reference = find(value, &|inner| inner.get("$ref").is_some()).is_some();
        if !holds_reference && !EXPANDED_KEYWORDS.contains(&keyword.as_str()) {
            keywords.insert(keyword.clone(), value.clone());
        }
    }
    Value::Object(keywords)
}
