//! Tests of alternatives, and of what `--update` may change.

use serde_json::{Value, json};

use super::{Expectation, Observation};
use crate::language::Variables;
use crate::yaml::{Fields, yaml};

fn parse(text: &str) -> Expectation {
    Fields::read(&yaml(text), Expectation::read).unwrap()
}

fn replied(reply: Value) -> Observation {
    Observation { reply: Some(reply), ..Observation::default() }
}

#[test]
fn a_misspelt_reference_fails_in_any_alternative() {
    let seen = replied(json!({"result": {"a": 1}}));
    for text in [
        "any_of: [{result: {a: 1}}, {result: {a: '${typo}'}}]",
        "any_of: [{error: {code: '${typo}'}}, {result: {a: 1}}]",
        "any_of: [{result: {a: {$capture: a}}, asked: {$not: '${a.typo}'}}, {result: {}}]",
    ] {
        let mismatch = parse(text).check(&seen, true, &mut Variables::default()).unwrap_err();
        assert!(mismatch.unresolved().is_some(), "{text}: {mismatch}");
    }
}

#[test]
fn a_reference_may_be_captured_by_the_same_step_or_ignored_with_its_transport() {
    let seen = replied(json!({"id": 1, "result": {"a": 1}}));
    for text in ["{result: {a: {$capture: a}}, any_of: [{response: {id: '${a}'}}]}", "{body: '${http_only}'}"] {
        assert!(parse(text).check(&seen, true, &mut Variables::default()).is_ok(), "{text}");
    }
}

#[test]
fn alternatives_that_all_fail_are_listed() {
    let expectation = parse("any_of: [{asked: {$length: {$min: 1}}}, {error: {}}]");
    let mismatch = expectation.check(&replied(json!({"result": {}})), true, &mut Variables::default()).unwrap_err();
    assert_eq!(mismatch.to_string(), "expected a request for input, or an error, found the result {}");
}

#[test]
fn an_outage_revises_nothing_unless_the_step_expects_it() {
    let tool_error = replied(json!({"id": 2, "result": {"isError": true, "text": "new"}}));
    let internal = replied(json!({"id": 2, "error": {"code": -32603, "message": "new"}}));
    let invalid = replied(json!({"id": 2, "error": {"code": -32602, "message": "new"}}));
    let unavailable = Observation { http: Some(json!({"status": 503, "body": "new"})), ..Observation::default() };
    for (text, seen, is_revised) in [
        ("result: {text: old}", &tool_error, false),
        ("result: {isError: false, text: old}", &tool_error, false),
        ("result: {$exact: {text: old}}", &tool_error, false),
        ("response: {result: {text: old}}", &tool_error, false),
        ("result: {isError: true, text: old}", &tool_error, true),
        ("response: {$exact: {result: {isError: true, text: old}}}", &tool_error, true),
        ("response: {id: 1, result: {}}", &invalid, false),
        ("response: {$exact: {id: 1, result: {}}}", &invalid, false),
        ("notifications: [old]", &invalid, false),
        ("error: {code: -32601}", &invalid, true),
        ("response: {error: {message: old}}", &invalid, true),
        ("error: {code: -32602, message: old}", &internal, false),
        ("response: {error: {code: -32602}}", &internal, false),
        ("error: {code: -32603, message: old}", &internal, true),
        ("{status: 200, body: old}", &unavailable, false),
        ("{status: 404}", &unavailable, false),
        ("{body: old}", &unavailable, false),
        ("{status: 503, body: old}", &unavailable, true),
    ] {
        let mut observed = Vec::new();
        parse(text).revise(seen, &Variables::default(), &mut observed);
        assert_eq!(observed.iter().any(|value| !value.holds), is_revised, "{text}");
    }
}
