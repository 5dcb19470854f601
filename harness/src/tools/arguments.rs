//! The sets of arguments with which a tool is tried.

use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::json_schema::{Schema, Verdict, subschemas};
use serde_json::{Value, json};

use super::Fill;
use super::sampler::{Style, sample};

/// How many alternatives of an `enum`, an `anyOf` or a `oneOf` are tried.
const MAX_CHOICES: usize = 16;
/// How many properties are given a bad value, one at a time.
const MAX_SPOILED: usize = 4;

pub struct Arguments {
    /// Never empty, and the likeliest to succeed comes first. If none is known to fit the schema, our best guesses.
    pub valid: Vec<Value>,
    /// Each is known to break the schema.
    pub invalid: Vec<Value>,
}

impl Arguments {
    pub fn for_tool(tool: &Value, revision: Revision) -> Arguments {
        let input = &tool["inputSchema"];
        let schema = Schema::of_peer(input, revision).ok();
        let verdict = |arguments: &Value| schema.as_ref().map(|schema| schema.judge(arguments));
        let mut guesses = Vec::new();
        for (fill, style) in styles(tool) {
            let guess = Some(sample(input, fill, style)).filter(Value::is_object).unwrap_or_else(|| json!({}));
            if !guesses.contains(&guess) {
                guesses.push(guess);
            }
        }
        let (valid, mut doubtful): (Vec<_>, _) =
            guesses.into_iter().partition(|guess| verdict(guess) == Some(Verdict::Holds));
        let mut invalid = valid.first().map(|good| spoiled(input, good)).unwrap_or_default();
        invalid.retain(|arguments| matches!(verdict(arguments), Some(Verdict::Broken(_))));
        doubtful.truncate(if schema.is_some() { 2 } else { MAX_CHOICES });
        Arguments { valid: if valid.is_empty() { doubtful } else { valid }, invalid }
    }
}

fn styles(tool: &Value) -> Vec<(Fill, Style)> {
    let full = |style| (Fill::Everything, style);
    // To a tool that changes things, an example may name something real, and a switch may mean "force".
    if tool["annotations"]["readOnlyHint"] != true {
        return vec![full(Style::Plain), (Fill::Required, Style::Plain), full(Style::NotAscii)];
    }
    let alternatives = |part: &Value| ["enum", "anyOf", "oneOf"].map(|key| part[key].as_array().map_or(0, Vec::len));
    let widest = subschemas(&tool["inputSchema"]).flat_map(alternatives).max().unwrap_or_default();
    let mut styles = vec![full(Style::Given), (Fill::Required, Style::Given), full(Style::Plain)];
    styles.extend([Style::NotAscii, Style::Least].map(full));
    styles.extend((1..widest.clamp(5, MAX_CHOICES)).map(|position| full(Style::Choice(position))));
    styles.extend([1, 2].map(|position| (Fill::Required, Style::Choice(position))));
    styles
}

/// Good arguments with one thing wrong, which no lenient conversion could put right.
fn spoiled(input: &Value, good: &Value) -> Vec<Value> {
    let Some(members) = good.as_object() else { return Vec::new() };
    // A parameter that is mirrored in a header would test the transport instead.
    let names = || members.keys().filter(|name| input["properties"][name].get("x-mcp-header").is_none());
    let with = |name: &String, value: Value| {
        let mut arguments = good.clone();
        arguments[name] = value;
        arguments
    };
    let is_required = |name: &&String| input["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
    let lacking = names().filter(is_required).take(MAX_SPOILED).map(|name| {
        members.iter().filter(|(other, _)| *other != name).map(|(name, value)| (name, value.clone())).collect()
    });
    let mistyped = names().take(MAX_SPOILED).map(|name| {
        with(name, if members[name].is_object() { json!([super::WORD]) } else { json!({ super::WORD: 1 }) })
    });
    let unlisted = names().filter(|name| input["properties"][name]["enum"].is_array());
    let unlisted = unlisted.take(1).map(|name| with(name, super::WORD.into()));
    // A number above its maximum might make a careless tool work hard.
    let too_low = names()
        .find_map(|name| Some(with(name, input["properties"][name]["minimum"].as_i64()?.checked_sub(1)?.into())));
    lacking.chain(mistyped).chain(unlisted).chain(too_low).collect()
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
            let (made, compiled) = (arguments(&schema), Schema::compile(&schema).unwrap());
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
    fn an_endless_schema_ends() {
        let schema =
            json!({"allOf": [{"$ref": "#"}, {"$ref": "#"}], "required": ["a"], "properties": {"a": {"$ref": "#"}}});
        assert!(arguments(&schema).valid[0].is_object());
    }
}
