//! Makes valid instances of an official schema. Together they use every member, alternative, enum value and example.

use mcp_proctor_scenarios::json;
use serde_json::{Map, Value, json};

use super::official::{OfficialSchema, referenced};

/// Returns instances of `schema`, the smallest first.
pub fn instances(official: &OfficialSchema, schema: &Value) -> Vec<Value> {
    Generator { official, inside: Vec::new() }.instances(schema, "")
}

/// Gives `value` the members of `other` that it lacks, at every depth of objects.
pub fn fill(value: &mut Value, other: &Value) {
    if let (Value::Object(members), Value::Object(others)) = (value, other) {
        for (name, other) in others {
            fill(members.entry(name).or_insert_with(|| other.clone()), other);
        }
    }
}

struct Generator<'a> {
    official: &'a OfficialSchema,
    /// The types that are being expanded. One that contains itself is not expanded again.
    inside: Vec<&'a str>,
}

impl<'a> Generator<'a> {
    /// `member` is the name of the property that `schema` describes.
    fn instances(&mut self, schema: &'a Value, member: &str) -> Vec<Value> {
        if let Some(name) = referenced(schema) {
            self.named(name, member)
        } else if let Some(value) = schema.get("const") {
            vec![value.clone()]
        } else if let Some(values) = schema["enum"].as_array() {
            values.clone()
        } else if let Some(alternatives) = schema["anyOf"].as_array() {
            alternatives.iter().flat_map(|schema| self.instances(schema, member)).collect()
        } else if schema.get("if").is_some() {
            ["else", "then"].iter().flat_map(|branch| self.instances(&schema[branch], member)).collect()
        } else if let Some(parts) = schema["allOf"].as_array() {
            let parts: Vec<_> = parts.iter().map(|schema| self.instances(schema, member)).collect();
            let complete = |mut value: Value| {
                for smallest in parts.iter().filter_map(|part| part.first()) {
                    fill(&mut value, smallest);
                }
                value
            };
            parts.iter().flatten().cloned().map(complete).collect()
        } else {
            let types = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
            types.iter().flat_map(|name| self.of_type(name.as_str().unwrap_or("object"), schema, member)).collect()
        }
    }

    fn named(&mut self, name: &'a str, member: &str) -> Vec<Value> {
        if self.inside.contains(&name) {
            return Vec::new();
        }
        self.inside.push(name);
        let mut values = self.instances(self.official.definition(name), member);
        self.inside.pop();
        values.extend(self.official.examples_of(name).iter().cloned());
        values
    }

    fn of_type(&mut self, name: &str, schema: &'a Value, member: &str) -> Vec<Value> {
        match name {
            "object" => self.objects(schema),
            "array" => {
                let items = self.instances(&schema["items"], member);
                [json!([])].into_iter().chain(items.into_iter().map(|item| json!([item]))).collect()
            }
            "string" => vec![json!(self.text(schema["format"].as_str(), member))],
            "integer" => vec![json!(1)],
            "number" => vec![json!(0.5)],
            "boolean" => vec![json!(true)],
            _ => vec![Value::Null],
        }
    }

    /// Returns an object with only the required members, and then a copy of it for each other value of each member.
    fn objects(&mut self, schema: &'a Value) -> Vec<Value> {
        let mut values_by_member = Vec::new();
        if let Some(properties) = schema["properties"].as_object() {
            for (name, property) in properties {
                values_by_member.push((name.as_str(), self.instances(property, name)));
            }
        }
        if schema["additionalProperties"].is_object() {
            let name = "com.example/key";
            values_by_member.push((name, self.instances(&schema["additionalProperties"], name)));
        }

        let mut smallest = Map::new();
        for (name, values) in &mut values_by_member {
            if json::items(&schema["required"]).contains(&json!(name)) && !values.is_empty() {
                smallest.insert(name.to_string(), values.remove(0));
            }
        }
        let mut objects = vec![Value::Object(smallest.clone())];
        for (name, values) in values_by_member {
            for value in values {
                let mut object = smallest.clone();
                object.insert(name.to_owned(), value);
                objects.push(Value::Object(object));
            }
        }
        objects
    }

    /// Returns a string that also meets what only the specification's prose asks of this member.
    fn text(&self, format: Option<&str>, member: &str) -> &'static str {
        match (format, member) {
            (Some("uri"), _) => "file:///a",
            (Some("uri-template"), _) => "file:///{a}",
            (Some("byte"), _) => "AA==",
            (_, "mimeType") => "image/png",
            (_, "createdAt" | "lastUpdatedAt" | "lastModified") => "2025-01-12T15:00:58Z",
            (_, "resultType") if self.inside.contains(&"InputRequiredResult") => "input_required",
            (_, "resultType") => "complete",
            _ => "text",
        }
    }
}
