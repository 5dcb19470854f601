//! Estimates the work that a schema would take, from above, so that none is begun that might not end.

use serde_json::Value;

use super::{resolve, subschemas};

const MAX_SUBSCHEMAS: usize = 10_000;
const MAX_PATTERNS: usize = 200;
/// How many times a subschema may be held against a part of a value.
const MAX_STEPS: usize = 500_000;
const MAX_DEPTH: usize = 200;
const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];

/// What a subschema is held against.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Same,
    NamedMember,
    AnyPart,
    Nothing,
}

/// The schemas directly within one, each with its name if it has one.
pub fn children(schema: &Value) -> impl Iterator<Item = (Reach, &str, &Value)> {
    let applicators = schema.as_object().into_iter().flatten().filter_map(|(keyword, value)| {
        let (reach, is_map) = match keyword.as_str() {
            "allOf" | "anyOf" | "oneOf" | "not" | "if" | "then" | "else" => (Reach::Same, false),
            "dependentSchemas" | "dependencies" => (Reach::Same, true),
            "properties" => (Reach::NamedMember, true),
            "patternProperties" => (Reach::AnyPart, true),
            "items" | "prefixItems" | "additionalItems" | "unevaluatedItems" | "contains" => (Reach::AnyPart, false),
            "additionalProperties" | "unevaluatedProperties" | "propertyNames" => (Reach::AnyPart, false),
            "$defs" | "definitions" => (Reach::Nothing, true),
            _ => return None,
        };
        Some((reach, is_map, value))
    });
    applicators.flat_map(|(reach, is_map, value)| {
        let named = value.as_object().filter(|_| is_map).into_iter().flatten();
        let listed =
            value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter(move |_| !is_map);
        let named = named.map(move |(name, child)| (reach, name.as_str(), child));
        named.chain(listed.map(move |child| (reach, "", child)))
    })
}

/// Refuses a schema that is too costly to compile. Returns whether the cost of validating can grow out of proportion.
pub fn of_compiling(schema: &Value) -> Result<bool, String> {
    let all: Vec<_> = subschemas(schema).take(MAX_SUBSCHEMAS + 1).collect();
    let patterns_in = |schema: &&Value| {
        usize::from(schema["pattern"].is_string()) + schema["patternProperties"].as_object().map_or(0, |map| map.len())
    };
    if all.len() > MAX_SUBSCHEMAS || all.iter().map(patterns_in).sum::<usize>() > MAX_PATTERNS {
        return Err(format!("mcp-proctor reads schemas of at most {MAX_SUBSCHEMAS} parts and {MAX_PATTERNS} patterns"));
    }
    let is_intricate = all.iter().any(|part| looks_back(part) || REFERENCES.iter().any(|key| part[key].is_string()));
    if is_intricate {
        let mut estimate = Estimate::new(schema);
        all.iter().try_for_each(|part| estimate.visit(part, &Value::Null, 1, 0)).ok_or_else(too_costly)?;
    }
    Ok(is_intricate)
}

pub fn of_validating(schema: &Value, instance: &Value) -> Result<(), String> {
    Estimate::new(schema).visit(schema, instance, 1, 0).ok_or_else(too_costly)
}

fn too_costly() -> String {
    format!("mcp-proctor gives a schema at most {MAX_STEPS} steps, nested {MAX_DEPTH} deep")
}

/// These keywords evaluate their neighbours a second time.
fn looks_back(schema: &Value) -> bool {
    schema.get("unevaluatedProperties").or(schema.get("unevaluatedItems")).is_some()
}

struct Estimate<'a> {
    root: &'a Value,
    steps_left: usize,
    /// The subschemas that have a name, once they are needed.
    named: Option<Vec<&'a Value>>,
}

impl<'a> Estimate<'a> {
    fn new(root: &'a Value) -> Estimate<'a> {
        Estimate { root, steps_left: MAX_STEPS, named: None }
    }

    /// Takes every branch, and gives `None` when a limit is passed.
    fn visit(&mut self, schema: &'a Value, instance: &Value, weight: usize, depth: usize) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(weight).filter(|_| depth < MAX_DEPTH)?;
        let weight = if looks_back(schema) { 2 * weight } else { weight };
        for reference in REFERENCES.iter().filter_map(|key| schema[key].as_str()) {
            for target in self.targets(reference)? {
                self.visit(target, instance, weight, depth + 1)?;
            }
        }
        for (reach, name, child) in children(schema) {
            let mut visit = |part| self.visit(child, part, weight, depth + 1);
            match (reach, instance) {
                (Reach::Same, _) => visit(instance)?,
                (Reach::NamedMember, Value::Object(members)) => members.get(name).map_or(Some(()), visit)?,
                (Reach::AnyPart, Value::Object(members)) => members.values().try_for_each(visit)?,
                (Reach::AnyPart, Value::Array(items)) => items.iter().try_for_each(visit)?,
                _ => {}
            }
        }
        Some(())
    }

    /// Every subschema that a reference might mean. `None` if that cannot be told.
    fn targets(&mut self, reference: &str) -> Option<Vec<&'a Value>> {
        const NAMES: [&str; 4] = ["$id", "id", "$anchor", "$dynamicAnchor"];
        let root = self.root;
        let named = self.named.get_or_insert_with(|| {
            subschemas(root).skip(1).filter(|part| NAMES.iter().any(|key| part[key].is_string())).collect()
        });
        self.steps_left = self.steps_left.checked_sub(named.len())?;
        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let pointer = format!(
            "#{}",
            iri_string::percent_encode::decode::decode_whatwg_bytes(fragment.as_bytes()).into_string().ok()?
        );
        let file = |uri: &str| uri.trim_end_matches('#').rsplit('/').next().unwrap_or_default().to_owned();
        let mut targets = Vec::new();
        for part in named.iter().copied().chain([root]) {
            let id = part["$id"].as_str().or(part["id"].as_str());
            let is_addressed = match address {
                "" => id.is_some() || std::ptr::eq(part, root),
                _ => id.is_some_and(|id| file(id) == file(address)),
            };
            let is_anchored = NAMES
                .iter()
                .filter_map(|key| part[key].as_str())
                .any(|name| !fragment.is_empty() && name.rsplit('#').next() == Some(fragment));
            targets.extend(resolve(part, &pointer).filter(|_| is_addressed).or(is_anchored.then_some(part)));
        }
        Some(targets)
    }
}
