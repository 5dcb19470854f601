//! Chooses the sets of arguments with which a tool is called: some that fit its `inputSchema`, and some that break it.

use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::json::items;
use mcp_proctor_scenarios::json_schema::{Schema, Verdict, subschemas};
use serde_json::{Map, Value, json};

use super::sampler::{Style, sample};
use super::{Fill, PLACEHOLDER};

/// How many alternatives of an `enum`, an `anyOf` or a `oneOf` are tried at most.
const MAX_CHOICES: usize = 16;
/// How many choices a read-only tool gets at least. Choices also vary its numbers, booleans and text.
const MIN_CHOICES: usize = 5;
/// How many sets are tried when the schema rejects all that we made.
const MAX_REJECTED_GUESSES: usize = 2;
/// How many properties are left out, and how many get a value of the wrong type, one at a time.
const MAX_BROKEN_PROPERTIES: usize = 4;

pub struct Arguments {
    /// Never empty, and the likeliest to succeed comes first. If none is known to fit the schema, our best guesses.
    pub valid: Vec<Value>,
    /// Each is known to break the schema.
    pub invalid: Vec<Value>,
}

impl Arguments {
    /// `tool` is the tool's entry in `tools/list`.
    pub fn for_tool(tool: &Value, revision: Revision) -> Arguments {
        let mut guesses = guesses(tool);
        let input_schema = &tool["inputSchema"];
        let Ok(schema) = Schema::of_peer(input_schema, revision) else {
            guesses.truncate(MAX_CHOICES);
            return Arguments { valid: guesses, invalid: Vec::new() };
        };
        let valid: Vec<Value> = guesses.iter().filter(|guess| schema.judge(guess) == Verdict::Holds).cloned().collect();
        let Some(Value::Object(first)) = valid.first() else {
            guesses.truncate(MAX_REJECTED_GUESSES);
            return Arguments { valid: guesses, invalid: Vec::new() };
        };
        let mut invalid = with_one_fault(input_schema, first);
        invalid.retain(|arguments| matches!(schema.judge(arguments), Verdict::Broken(_)));
        Arguments { valid, invalid }
    }
}

/// Different objects that are meant to fit the tool's schema.
fn guesses(tool: &Value) -> Vec<Value> {
    let schema = &tool["inputSchema"];
    let is_read_only = tool["annotations"]["readOnlyHint"] == true;
    let variants = if is_read_only { variants_for_reading(schema) } else { variants_for_writing(schema) };
    let mut guesses = Vec::new();
    for (fill, style) in variants {
        let guess = sample(schema, fill, style);
        let guess = if guess.is_object() { guess } else { json!({}) };
        if !guesses.contains(&guess) {
            guesses.push(guess);
        }
    }
    guesses
}

fn variants_for_reading(schema: &Value) -> Vec<(Fill, Style)> {
    let mut variants = vec![
        (Fill::Everything, Style::Examples),
        (Fill::Required, Style::Examples),
        (Fill::Everything, Style::Plain),
        (Fill::Everything, Style::NotAscii),
        (Fill::Everything, Style::Empty),
    ];
    let choices = most_alternatives(schema, &["enum", "anyOf", "oneOf"]).clamp(MIN_CHOICES, MAX_CHOICES);
    for position in 1..choices {
        variants.push((Fill::Everything, Style::Choice(position)));
    }
    variants.push((Fill::Required, Style::Choice(1)));
    variants.push((Fill::Required, Style::Choice(2)));
    variants
}

/// A tool that may change things gets no examples, which may name something real. Nor does it get [`Style::Choice`],
/// which turns on booleans such as `force`.
fn variants_for_writing(schema: &Value) -> Vec<(Fill, Style)> {
    let mut variants =
        vec![(Fill::Everything, Style::Plain), (Fill::Required, Style::Plain), (Fill::Everything, Style::NotAscii)];
    for position in 1..most_alternatives(schema, &["enum"]).min(MAX_CHOICES) {
        variants.push((Fill::Everything, Style::EnumChoice(position)));
    }
    variants
}

/// The length of the longest list under any of these keywords, anywhere in the schema.
fn most_alternatives(schema: &Value, keywords: &[&str]) -> usize {
    let lengths = subschemas(schema).flat_map(|part| keywords.iter().map(move |keyword| items(&part[keyword]).len()));
    lengths.max().unwrap_or_default()
}

/// Copies of valid arguments, each with one fault that no lenient conversion could put right.
fn with_one_fault(schema: &Value, valid: &Map<String, Value>) -> Vec<Value> {
    let property = |name: &str| &schema["properties"][name];
    // A fault in a parameter that is copied into an HTTP header would test the transport instead.
    let names = || valid.keys().map(String::as_str).filter(|name| property(name).get("x-mcp-header").is_none());
    let replacing = |name: &str, value: Value| {
        let mut arguments = valid.clone();
        arguments.insert(name.to_owned(), value);
        Value::Object(arguments)
    };
    let mut faulty = Vec::new();

    let is_required = |name: &&str| items(&schema["required"]).iter().any(|required| required == name);
    for name in names().filter(is_required).take(MAX_BROKEN_PROPERTIES) {
        let mut arguments = valid.clone();
        arguments.shift_remove(name);
        faulty.push(Value::Object(arguments));
    }
    for name in names().take(MAX_BROKEN_PROPERTIES) {
        let of_wrong_type = if valid[name].is_object() { json!([PLACEHOLDER]) } else { json!({ PLACEHOLDER: 1 }) };
        faulty.push(replacing(name, of_wrong_type));
    }
    if let Some(name) = names().find(|name| property(name)["enum"].is_array()) {
        faulty.push(replacing(name, PLACEHOLDER.into()));
    }
    // Only the minimum is broken, as a number above the maximum might make a careless tool work hard.
    for name in names() {
        if let Some(too_low) = property(name)["minimum"].as_i64().and_then(|minimum| minimum.checked_sub(1)) {
            faulty.push(replacing(name, too_low.into()));
            break;
        }
    }
    faulty
}

#[cfg(test)]
mod tests {
    use super::*;

    fn arguments(schema: &Value) -> Arguments {
        let tool = json!({"inputSchema": schema, "annotations": {"readOnlyHint": true}});
        Arguments::for_tool(&tool, Revision::V2026_07_28)
    }

    #[test]
    fn samples_fit_demanding_schemas() {
        for property in [
            json!({"type": "string", "pattern": "^[A-Z]{3}-\\d+$", "minLength": 8}),
            json!({"type": "string", "minLength": 30, "maxLength": 31}),
            json!({"type": "integer", "exclusiveMinimum": 10, "multipleOf": 5}),
            json!({"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 0.1}),
            json!({"type": "array", "items": {"type": "string"}, "minItems": 3, "uniqueItems": true}),
            json!({"type": "array", "prefixItems": [{"type": "boolean"}, {"const": 2}], "items": false}),
            json!({"allOf": [{"required": ["a"]}, {"properties": {"a": {"type": "integer", "maximum": -3}}}]}),
            json!({"type": "object", "minProperties": 1, "additionalProperties": {"type": "integer"}}),
            json!({"$ref": "#/$defs/tree"}),
        ] {
            let tree = json!({"type": "object", "properties": {"left": {"$ref": "#/$defs/tree"}}});
            let schema = json!({"properties": {"p": property}, "required": ["p"], "$defs": {"tree": tree}});
            let made = arguments(&schema);
            let compiled = Schema::compile(&schema).unwrap();
            assert_eq!(compiled.validate(&made.valid[0]), Ok(()), "{property}");
            assert!(!made.invalid.is_empty() && made.invalid.iter().all(|bad| compiled.validate(bad).is_err()));
        }
    }

    #[test]
    fn choices_are_covered_and_stay_harmless() {
        let made = arguments(&json!({"type": "object", "properties": {
            "mode": {"enum": ["a", "b", "c", "d", "e", "f"]},
            "loud": {"type": "boolean"},
            "homeUrl": {"type": "string", "default": "https://example.com"},
            "duration": {"type": "number", "default": 10},
        }}));
        let tried = |name: &str, value: Value| made.valid.iter().any(|set| set[name] == value);
        assert!(tried("mode", json!("f")) && tried("loud", json!(true)) && tried("loud", json!(false)));
        for set in &made.valid {
            assert!(set["duration"].as_f64().is_some_and(|seconds| seconds < 1.0), "{set}");
            assert!(set["homeUrl"].as_str().is_none_or(|url| url.contains(".invalid")), "{set}");
        }
    }

    #[test]
    fn a_tool_that_writes_gets_each_enum_choice_and_nothing_riskier() {
        let tool = json!({"inputSchema": {"type": "object", "properties": {
            "mode": {"enum": ["a", "b", "c", "d", "e", "f"]},
            "force": {"type": "boolean", "default": true},
            "table": {"type": "string", "examples": ["customers"]},
        }}});
        let made = Arguments::for_tool(&tool, Revision::V2026_07_28);
        for choice in ["a", "b", "c", "d", "e", "f"] {
            assert!(made.valid.iter().any(|set| set["mode"] == choice), "{choice}");
        }
        assert!(made.valid.iter().all(|set| set["force"] != true && set["table"] != "customers"));
    }

    #[test]
    fn an_endless_schema_ends() {
        let schema =
            json!({"allOf": [{"$ref": "#"}, {"$ref": "#"}], "required": ["a"], "properties": {"a": {"$ref": "#"}}});
        assert!(arguments(&schema).valid[0].is_object());
    }
}
