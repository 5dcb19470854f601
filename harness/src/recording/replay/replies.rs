//! Writes the steps of a mock's script that answer one request as the recorded server did.

use mcp_proctor_reports::MASK;
use mcp_proctor_scenarios::wire::{code, meta};
use mcp_proctor_scenarios::{Era, Message, Revision, shapes};
use serde_json::{Value, json};

use super::conversation::{AnsweredCall, RecordedCall};
use super::without;
use crate::own::authoring::literal;

/// The steps that give the replies of `repeats` in turn. These calls all made the same request.
///
/// There is one step, or two if the modern era needs other replies.
pub(super) fn steps_for(repeats: &[AnsweredCall<'_>]) -> Vec<Value> {
    let sequence = |era| repeats.iter().map(|answered| actions(*answered, era)).collect::<Value>();
    let legacy = sequence(Era::Legacy);
    let modern = sequence(Era::Modern);
    let mut step = step_matching(repeats[0].call);
    let mut steps = Vec::new();
    if modern != legacy {
        let mut modern_step = step.clone();
        modern_step["when"] = json!({"revisions": "modern"});
        modern_step["sequence"] = modern;
        steps.push(modern_step);
    }
    step["sequence"] = legacy;
    steps.push(step);
    steps
}

/// A step that matches the request of `call`, and has no actions yet.
fn step_matching(call: &RecordedCall) -> Value {
    let is_standard = Revision::ALL.into_iter().any(|revision| shapes::method(revision, &call.method).is_some());
    let mut step = if is_standard {
        json!({"on": call.method})
    } else {
        // `on` would refuse a method that looks like a misspelling of a standard one.
        json!({"on": "request", "message": {"method": literal(&call.method.as_str().into())}})
    };
    let mut other_params = without(&call.params, &["arguments"]);
    if call.method == "tools/call" {
        step["tool"] = pattern(&call.params["name"], Members::AtLeast);
        other_params = without(&other_params, &["name"]);
    }
    if let Some(arguments) = call.params.get("arguments") {
        step["arguments"] = pattern(arguments, Members::Exactly);
    } else if matches!(&*call.method, "tools/call" | "prompts/get") {
        step["arguments"] = pattern(&json!({}), Members::Exactly);
    }
    if other_params != json!({}) {
        step["params"] = pattern(&other_params, Members::AtLeast);
    }
    step
}

/// Whether a matching object may have more members than the recorded one.
#[derive(Clone, Copy, PartialEq)]
enum Members {
    Exactly,
    AtLeast,
}

/// A pattern that matches `value`, with anything in the place of a secret that the recorder masked.
fn pattern(value: &Value, members: Members) -> Value {
    if members == Members::Exactly && !value.to_string().contains(MASK) {
        return json!({"$exact": literal(value)});
    }
    match value {
        Value::String(text) if text.contains(MASK) => json!({"$absent": false}),
        Value::Array(items) => items.iter().map(|item| pattern(item, members)).collect(),
        // `literal` escapes the names that a pattern would take for operators.
        Value::Object(object) if let Value::Object(escaped) = literal(value) => {
            let patterns = object.values().map(|member| pattern(member, members));
            escaped.keys().cloned().zip(patterns).collect()
        }
        scalar => literal(scalar),
    }
}

/// The actions that repeat one call: its questions, then its notifications, then its response.
fn actions(AnsweredCall { call, response }: AnsweredCall<'_>, era: Era) -> Value {
    let mut actions = Vec::new();
    for (index, question) in call.questions.iter().enumerate() {
        let key = format!("input{}", index + 1);
        let params = literal(&without(&question.params, &["task"]));
        actions.push(json!({"ask": {key: {"method": question.method, "params": params}}}));
    }
    actions.extend(call.notifications.iter().map(Message).filter_map(notification_action));
    actions.push(response_action(response, era));
    actions.into()
}

fn notification_action(notification: Message<'_>) -> Option<Value> {
    let params = literal(&without(notification.params(), &["_meta", meta::PROGRESS_TOKEN]));
    match notification.method() {
        "notifications/progress" => Some(json!({"progress": params})),
        "notifications/message" => Some(json!({"log": params})),
        method @ "notifications/resources/updated" => Some(json!({"notify": {"method": method, "params": params}})),
        _ => None,
    }
}

fn response_action(response: Message<'_>, era: Era) -> Value {
    match response.error() {
        // The modern era has no code of its own for a missing resource.
        Some(error) if era == Era::Modern && error["code"] == code::RESOURCE_NOT_FOUND => {
            json!({"error": {"code": code::INVALID_PARAMS, "message": literal(&error["message"])}})
        }
        Some(error) => json!({"error": literal(error)}),
        None => json!({"reply": literal(&without_server_info(&response.0["result"]))}),
    }
}

/// The mock adds the server's name to a result itself, in the era that has it there.
fn without_server_info(result: &Value) -> Value {
    let Some(recorded_meta) = result.get("_meta") else { return result.clone() };
    let other_meta = without(recorded_meta, &[meta::SERVER_INFO]);
    if other_meta == json!({}) {
        return without(result, &["_meta"]);
    }
    let mut result = result.clone();
    result["_meta"] = other_meta;
    result
}
