//! Tests of schema comparison: a table of known changes, and random schemas checked against a validator.

use mcp_proctor_scenarios::json_schema::Schema;
use mcp_proctor_scenarios::language::{Node, Source};
use serde_json::{Value, json};

use super::Direction::{Input, Output};
use super::{Direction, compare};

fn yaml(text: &str) -> Value {
    Node::documents(&Source::new("schema", text)).unwrap()[0].to_value()
}

fn breaks(old: &Value, new: &Value, direction: Direction) -> Vec<String> {
    let breaking = compare(old, new, direction).into_iter().filter(|change| change.breaking);
    breaking.map(|change| format!("{} {}", change.path, change.message).trim().to_owned()).collect()
}

/// Each line is a schema, a narrower one, and the message for that change to an input.
const NARROWINGS: &str = r##"
{type: [string, "null"]} | {type: string} | can no longer be null
{anyOf: [{type: string}, {type: "null"}]} | {type: string} | can no longer be null
{type: number} | {type: integer} | can no longer be a fraction
{enum: [a, b]} | {const: a} | can no longer be "b"
{type: boolean} | {const: true} | can no longer be false
{type: string} | {type: string, enum: [a]} | gained `enum: ["a"]`
{minimum: 0} | {exclusiveMinimum: 0} | has `exclusiveMinimum: 0` in place of `minimum: 0`
{maximum: 5} | {maximum: 5, exclusiveMaximum: true} | has `maximum: 5`, whose meaning changed
{maxLength: 9} | {allOf: [{maxLength: 9}, {maxLength: 3}]} | has `maxLength: 3` in place of `maxLength: 9`
{multipleOf: 0.1} | {multipleOf: 0.3} | has `multipleOf: 0.3` in place of `multipleOf: 0.1`
{type: string} | {type: string, pattern: ^a} | gained `pattern: "^a"`
{uniqueItems: false} | {uniqueItems: true} | has `uniqueItems: true` in place of `uniqueItems: false`
{items: {type: number}} | {items: {type: number, maximum: 1}} | [] gained `maximum: 1`
{items: [{}, {enum: [1, 2]}]} | {prefixItems: [{}, {enum: [1]}]} | [1] can no longer be 2
{properties: {a: {}}} | {properties: {a: {}}, required: [a]} | .a is now required
{type: object} | {type: object, additionalProperties: false} | .* is no longer allowed
{type: object} | {type: object, unevaluatedProperties: false} | .* is no longer allowed
{patternProperties: {^x: {}}} | {patternProperties: {^x: {minLength: 1}}} | ./^x/ gained `minLength: 1`
{type: string} | {type: string, not: {const: a}} | gained `not: {"const":"a"}`
{} | {$ref: "https://example.invalid/a"} | gained `$ref: "https://example.invalid/a"`
{$ref: "#/$defs/a%20b", $defs: {a b: {enum: [1, 2]}}} | {$ref: "#n", $defs: {z: {$anchor: n, enum: [1]}}} | can no longer be 2
{properties: {next: {$ref: "#"}, v: {}}} | {properties: {next: {$ref: "#"}, v: {minimum: 1}}} | .v gained `minimum: 1`
{oneOf: [{properties: {k: {const: a}}}, {properties: {k: {const: b}}}]} | {oneOf: [{properties: {k: {const: b}}, required: [v]}, {properties: {k: {const: a}}}]} | .v is now required
"##;

#[test]
fn a_narrower_input_and_a_wider_output_break() {
    for line in NARROWINGS.trim().lines() {
        let [wide, narrow, message] = line.split(" | ").collect::<Vec<_>>()[..] else { panic!("{line}") };
        let wide = yaml(wide);
        let narrow = yaml(narrow);
        assert_eq!(breaks(&wide, &narrow, Input), [message], "{line}");
        assert_eq!(breaks(&narrow, &wide, Output).len(), 1, "{line}");
        assert_eq!([breaks(&narrow, &wide, Input), breaks(&wide, &narrow, Output)].concat(), [""; 0], "{line}");
    }
}

#[test]
fn another_spelling_breaks_nothing() {
    for (one, other) in [
        ("{type: [string, 'null']}", "{anyOf: [{type: 'null'}, {type: string, title: A}]}"),
        ("{enum: [a, b]}", "{oneOf: [{const: b}, {const: a}]}"),
        ("{type: boolean}", "{enum: [false, true]}"),
        ("{type: integer, exclusiveMinimum: 0}", "{type: integer, minimum: 1.0, multipleOf: 1}"),
        ("{type: string}", "{type: string, minLength: 0, maximum: 3}"),
        ("{items: {type: string}}", "{items: {$ref: '#/definitions/s'}, definitions: {s: {type: string}}}"),
        (
            "{properties: {a: {}, b: {}}, required: [a, b]}",
            "{allOf: [{properties: {b: {}}}, {properties: {a: {}}}], required: [b, a]}",
        ),
        ("{if: {const: 1}, then: {minimum: 1}}", "{if: {const: 1}, then: {minimum: 1, description: why}}"),
    ] {
        for (old, new, direction) in
            [(one, other, Input), (other, one, Input), (one, other, Output), (other, one, Output)]
        {
            let changes = compare(&yaml(old), &yaml(new), direction);
            assert!(matches!(&changes[..], [change] if change.message.contains("wording")), "{old} {new} {changes:?}");
        }
    }
}

#[test]
fn a_property_may_be_added_but_not_removed() {
    let without = yaml("{type: object}");
    let with = yaml("{type: object, properties: {a: {type: string}}}");
    for direction in [Input, Output] {
        assert_eq!(compare(&without, &with, direction)[0].message, "was added");
        assert_eq!(breaks(&with, &without, direction), [".a was removed"]);
    }
    let map = yaml("{type: object, additionalProperties: {type: number}}");
    assert_eq!(breaks(&map, &with, Input), [".a can no longer be number"]);
    let closed = yaml("{additionalProperties: false}");
    assert_eq!(breaks(&closed, &yaml("{additionalProperties: false, properties: {a: {}}}"), Output).len(), 1);
}

#[test]
fn a_schema_with_exponentially_many_paths_gets_an_answer() {
    let chain = |twice: &dyn Fn(Value) -> Value, leaf: Value| {
        let level = |n: usize| (n.to_string(), twice(json!({ "$ref": format!("#/$defs/{}", n + 1) })));
        json!({ "$ref": "#/$defs/0", "$defs": (0..60).map(level).chain([("60".into(), leaf)]).collect::<Value>() })
    };
    let nested = |next| json!({ "properties": { "a": next, "b": next } });
    let old = chain(&nested, json!({ "maximum": 1 }));
    let new = chain(&nested, json!({ "maximum": 2 }));
    assert!(breaks(&old, &new, Input).is_empty() && breaks(&new, &old, Input)[0].contains("`maximum: 1`"));
    for hostile in [chain(&|next| json!({ "anyOf": [next, next] }), json!({})), json!({ "$ref": "#" })] {
        assert!(breaks(&json!({}), &hostile, Input)[0].contains("too intricate"));
    }
}

fn random_schema(random: &mut fastrand::Rng, depth: usize) -> Value {
    let mut schema = json!({});
    for _ in 0..random.usize(..3) {
        let inner = |random: &mut fastrand::Rng| random_schema(random, depth - 1);
        let (keyword, value) = match random.usize(..if depth == 0 { 6 } else { 12 }) {
            0 | 1 => ("type", random.choice(super::branch::TYPES).into()),
            2 => ("enum", random.choose_multiple(instances(), 2).into()),
            3 => (
                random.choice(["minimum", "exclusiveMaximum", "maxLength", "minItems"]).unwrap(),
                random.u8(..3).into(),
            ),
            4 => ("multipleOf", random.u8(1..3).into()),
            5 => ("required", json!(["a"])),
            6 => ("anyOf", json!([inner(random), inner(random)])),
            7 => ("allOf", json!([inner(random), inner(random)])),
            8 => ("items", inner(random)),
            9 => ("not", random_schema(random, 0)),
            10 => ("additionalProperties", inner(random)),
            _ => ("properties", json!({ "a": inner(random) })),
        };
        schema[keyword] = value;
    }
    schema
}

fn instances() -> Vec<Value> {
    let scalars = [json!(null), json!(true), json!(0), json!(1), json!(2), json!(1.5), json!(""), json!("ab")];
    let inside = scalars.iter().flat_map(|scalar| [json!([scalar]), json!({ "a": scalar }), json!({ "b": scalar })]);
    inside.chain(scalars.clone()).chain([json!([]), json!({})]).collect()
}

/// A validator is the oracle. Outputs are compared, because an input may gain an optional property.
#[test]
fn a_compatible_output_allows_no_new_value() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut compatible = 0;
    for _ in 0..3000 {
        let old = random_schema(&mut random, 2);
        let new = random_schema(&mut random, 2);
        if breaks(&old, &new, Output).is_empty() {
            compatible += 1;
            let before = Schema::compile(&old).unwrap();
            let after = Schema::compile(&new).unwrap();
            let wider =
                instances().into_iter().find(|value| after.validate(value).is_ok() && before.validate(value).is_err());
            assert_eq!(wider, None, "from {old} to {new}");
        }
        let mut reworded = old.clone();
        reworded["title"] = "same".into();
        assert_eq!([breaks(&old, &reworded, Input), breaks(&old, &reworded, Output)].concat(), [""; 0], "{old}");
    }
    assert!(compatible > 500, "{compatible}");
}
