//! Makes instances of an official schema: between them they have every member, alternative, enum value and example.

use serde_json::{Map, Value, json};

use super::official::{Official, referenced};

/// The first instance is the smallest.
pub fn instances(official: &Official, schema: &Value) -> Vec<Value> {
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
    official: &'a Official,
    /// The types being expanded, which ends recursion.
    inside: Vec<&'a str>,
}

impl<'a> Generator<'a> {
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
                parts.iter().filter_map(|part| part.first()).for_each(|smallest| fill(&mut value, smallest));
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
        values.extend(self.official.examples.get(name).into_iter().flatten().cloned());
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

    /// One with only the required members, then one more for each instance of each member.
    fn objects(&mut self, schema: &'a Value) -> Vec<Value> {
        let declared = schema["properties"].as_object().into_iter().flatten().map(|(name, of)| (name.as_str(), of));
        let others = schema.get("additionalProperties").filter(|of| of.is_object()).map(|of| ("com.example/key", of));
        let members: Vec<_> = declared.chain(others).map(|(name, of)| (name, self.instances(of, name))).collect();
        let is_required = |name: &str| schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
        let smallest: Map<String, Value> = (members.iter().filter(|(name, _)| is_required(name)))
            .filter_map(|(name, values)| Some((name.to_string(), values.first()?.clone())))
            .collect();

        let mut objects = vec![Value::Object(smallest)];
        for (name, values) in members {
            for value in values.into_iter().skip(usize::from(is_required(name))) {
                objects.push(objects[0].clone());
                objects.last_mut().expect("just pushed")[name] = value;
            }
        }
        objects
    }

    /// Text that also meets what only comments and prose ask of a member.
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
