//! Harmless values made from a JSON Schema.

use serde_json::{Value, json};

const MAX_DEPTH: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    Required,
    Everything,
}

/// A value that is meant to fit `schema`. Callers that need certainty validate it.
pub fn instance(schema: &Value, fill: Fill) -> Value {
    sample(schema, fill, 0)
}

fn sample(schema: &Value, fill: Fill, depth: usize) -> Value {
    if let Some(given) = schema.get("const").or(schema["enum"].get(0)) {
        return given.clone();
    }
    match schema["type"].as_str().or(schema["type"][0].as_str()).unwrap_or("string") {
        _ if depth > MAX_DEPTH => Value::Null,
        "object" => {
            let required = |name: &str| schema["required"].as_array().is_some_and(|names| names.contains(&name.into()));
            let properties = schema["properties"].as_object().into_iter().flatten();
            let wanted = properties.filter(|(name, _)| fill == Fill::Everything || required(name));
            wanted.map(|(name, property)| (name.clone(), sample(property, fill, depth + 1))).collect()
        }
        "array" => json!([]),
        "integer" | "number" => schema.get("minimum").cloned().unwrap_or(json!(1)),
        "boolean" => false.into(),
        "null" => Value::Null,
        _ => "mcp-proctor".into(),
    }
}
