//! Tests of matching, and of the messages of mismatches.

use serde_json::{Value, json};

use super::{Mismatch, Pattern};
use crate::language::Variables;
use crate::yaml::yaml;

fn parse(pattern: &str) -> Pattern {
    Pattern::parse(&yaml(pattern)).unwrap()
}

fn variables() -> Variables {
    let mut variables = Variables::default();
    variables.set("saved", json!({"content": 1}));
    variables
}

fn check(pattern: &str, value: Value) -> Result<Variables, Box<Mismatch>> {
    let mut variables = variables();
    parse(pattern).check(Some(&value), &mut variables)?;
    Ok(variables)
}

#[test]
fn each_operator_accepts_and_refuses() {
    for (pattern, good, bad) in [
        ("{a: 1}", json!({"a": 1.0, "b": 2}), json!({"a": "1"})),
        ("[]", json!([]), json!([1])),
        ("{a: {$absent: true}}", json!({}), json!({"a": null})),
        ("{a: {$absent: false}}", json!({"a": null}), json!({})),
        ("{$regex: '^a+$'}", json!("aa"), json!("ab")),
        ("{$type: [integer, null]}", json!(2), json!(2.5)),
        ("{$oneOf: [1, {$type: string}]}", json!("x"), json!(2)),
        ("{$not: {a: 1}}", json!({"a": 2}), json!({"a": 1})),
        ("{$contains: {a: 1}}", json!([{"a": 2}, {"a": 1}]), json!([{"a": 2}])),
        ("{$contains: ilk}", json!("milk"), json!("tea")),
        ("{$each: {$min: 1, $below: 3}}", json!([1, 2]), json!([1, 3])),
        ("{$exact: {a: 1}}", json!({"a": 1}), json!({"a": 1, "b": 2})),
        ("{$unordered: [1, 2]}", json!([2, 1]), json!([1, 1])),
        ("{$length: {$max: 1}}", json!("é"), json!([1, 2])),
        ("{$valid: {required: [a]}}", json!({"a": 1}), json!({})),
        ("{$json: {a: 1}}", json!("{\"a\":1}"), json!("a")),
        ("{$ref: x, $$type: y}", json!({"$ref": "x", "$type": "y"}), json!({"$ref": "x"})),
    ] {
        assert!(check(pattern, good).is_ok(), "{pattern}");
        assert!(check(pattern, bad).unwrap_err().unresolved().is_none(), "{pattern}");
    }
}

#[test]
fn every_operator_has_the_same_notion_of_equal_numbers() {
    for (written, found, are_equal) in [
        ("1", json!(1.0), true),
        ("1.0", json!(1), true),
        ("0", json!(-0.0), true),
        ("1", json!(1.5), false),
        ("9007199254740993", json!(9_007_199_254_740_992_u64), false),
    ] {
        for pattern in [
            "[{a: N}]",
            "{$exact: [{a: N}]}",
            "{$contains: {a: N}}",
            "{$unordered: [{a: N}]}",
            "[{a: {$oneOf: [N]}}]",
            "[{a: {$min: N, $max: N}}]",
        ] {
            let pattern = pattern.replace('N', written);
            assert_eq!(check(&pattern, json!([{"a": found}])).is_ok(), are_equal, "{pattern} and {found}");
        }
    }
}

#[test]
fn a_misspelt_reference_fails_under_every_operator() {
    for (pattern, value) in [
        ("{$not: TYPO}", json!(1)),
        ("{$not: {$not: {$not: TYPO}}}", json!(1)),
        ("{$not: {a: 1, b: TYPO}}", json!({"a": 2})),
        ("{$not: {TYPO: 1}}", json!({})),
        ("{$not: [TYPO]}", json!([])),
        ("{$not: {$min: TYPO}}", json!(1)),
        ("{$not: {$unordered: [TYPO]}}", json!(1)),
        ("{$not: {$exact: {a: {$json: TYPO}}}}", json!(1)),
        ("{$not: {$length: TYPO}}", json!(1)),
        ("{$not: {$json: TYPO}}", json!(1)),
        ("{$not: {$contains: TYPO}}", json!("text")),
        ("{$oneOf: [TYPO, 1]}", json!(1)),
        ("{$oneOf: [1, TYPO]}", json!(1)),
        ("{$contains: {$oneOf: [1, TYPO]}}", json!([1])),
        ("{$each: TYPO}", json!([])),
    ] {
        for typo in ["'${svaed}'", "'${saved.contnet}'", "'id-${saved.contnet}'"] {
            let pattern = pattern.replace("TYPO", typo);
            assert!(check(&pattern, value.clone()).unwrap_err().unresolved().is_some(), "{pattern}");
            assert!(parse(&pattern).check_references(&variables()).is_err(), "{pattern}");
            assert!(!parse(&pattern).matches(Some(&value), &variables()), "{pattern}");
        }
    }
    assert!(check("{$not: '${saved.other?}'}", json!(1)).is_ok());
}

#[test]
fn a_mismatch_says_where_and_what_in_plain_words() {
    for (pattern, value, message) in [
        ("{tools: [{name: a}]}", json!({"tools": [{"name": "b"}]}), r#"tools[0].name: expected "a", found "b""#),
        ("{$not: {id: '${saved.content}'}}", json!({"id": 1}), "id: expected anything but 1, found 1"),
        ("{$contains: {$type: string}}", json!([]), "expected a value that contains a string, found []"),
        (
            "{a: {$length: {$min: 1}}}",
            json!({"a": []}),
            "a: expected a length of at least 1, found an array of 0 items",
        ),
        ("{$length: 2}", json!({"id": 1}), "expected a length of 2, found an object with 1 member"),
        (
            "{$contains: {a: {b: 1}, c: {$absent: true}}}",
            json!([]),
            "expected a value that contains an object whose `a.b` is 1 and whose `c` is absent, found []",
        ),
        (
            "{$unordered: [1, 2]}",
            json!([3, 2]),
            "expected [1,2] in any order, found a list that lacks 1 and also has 3",
        ),
        ("[1, 2]", json!([1]), "expected an array of 2 items, found [1]"),
        (
            "{$oneOf: [{a: {$length: 2}}, {a: {$absent: true}}]}",
            json!({"a": ""}),
            r#"expected `a` to have a length of 2 or `a` to be absent, found {"a":""}"#,
        ),
        (
            "{$not: '${saved.contnet.text}'}",
            json!(1),
            "`saved.contnet.text` has no value: `saved` has no `contnet`; did you mean `content`?",
        ),
    ] {
        assert_eq!(check(pattern, value).unwrap_err().to_string(), message);
    }
}

#[test]
fn only_the_item_that_matched_is_captured() {
    let variables = check("{$contains: {id: {$capture: id}, ok: true}}", json!([{"id": 1}, {"id": 2, "ok": true}]));
    assert_eq!(variables.unwrap().get("id"), Some(&json!(2)));
}

#[test]
fn fixed_parts_are_the_literals_that_every_match_has() {
    let pattern = parse("{a: {b: 1}, c: {$exact: [2]}, d: 'x${y?}', e: {$not: 3}}");
    assert_eq!(json!(pattern.fixed_parts()), json!([[["a", "b"], 1], [["c"], [2]]]));
}
