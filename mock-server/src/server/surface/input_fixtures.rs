//! The official suite's fixtures that ask the client for input. Each works in both eras.

use mcp_proctor_scenarios::Revision::{V2025_06_18, V2025_11_25};
use serde_json::{Value, json};

use super::Entry;
use super::content::{describe_answer, messages, text, text_result};
use crate::server::{MethodCall, MethodResult, Question};

pub(super) fn entries() -> Vec<Entry> {
    let string = json!({"type": "string"});
    let input_required_tool =
        |suffix, description| Entry::tool(&format!("test_input_required_result_{suffix}"), description);
    vec![
        Entry::tool("test_sampling", "Puts a prompt to the client's model.")
            .with_arguments(json!({"prompt": string}), &["prompt"])
            .runs(|call| {
                Box::pin(ask_and_report(call, vec![Question::sample("answer", call.text_argument("prompt"))]))
            }),
        Entry::tool("test_missing_capability", "Needs the sampling capability, and does not use it.")
            .runs(|call| Box::pin(require_sampling(call))),
        Entry::tool("test_elicitation", "Asks the user for a name and an address.")
            .since(V2025_06_18)
            .with_arguments(json!({"message": string}), &["message"])
            .runs(|call| Box::pin(ask_and_report(call, vec![name_and_address(call.text_argument("message"))]))),
        Entry::tool("test_elicitation_sep1034_defaults", "Asks for fields that have defaults.")
            .since(V2025_11_25)
            .runs(|call| Box::pin(ask_and_report(call, vec![defaults()]))),
        Entry::tool("test_elicitation_sep1330_enums", "Asks for each kind of choice.")
            .since(V2025_11_25)
            .runs(|call| Box::pin(ask_and_report(call, vec![choices()]))),
        Entry::tool("test_streaming_elicitation", "Reports progress, then asks for a name.")
            .since(V2025_06_18)
            .runs(|call| Box::pin(ask_after_progress(call))),
        input_required_tool("elicitation", "Asks for a name.")
            .since(V2025_06_18)
            .runs(|call| Box::pin(ask_and_report(call, vec![user_name()]))),
        input_required_tool("sampling", "Asks the model for a capital.").runs(|call| {
            Box::pin(ask_and_report(call, vec![Question::sample("capital_question", "What is the capital of France?")]))
        }),
        input_required_tool("list_roots", "Asks for the roots.")
            .runs(|call| Box::pin(ask_and_report(call, vec![roots()]))),
        input_required_tool("request_state", "Asks for a confirmation.")
            .since(V2025_06_18)
            .runs(|call| Box::pin(confirm(call))),
        input_required_tool("tampered_state", "Asks for a confirmation, and refuses altered state.")
            .since(V2025_06_18)
            .runs(|call| Box::pin(confirm(call))),
        input_required_tool("multiple_inputs", "Asks for three things at once.")
            .since(V2025_06_18)
            .runs(|call| Box::pin(ask_and_report(call, vec![user_name(), greeting(), roots()]))),
        input_required_tool("multi_round", "Asks for a name, and then for a color.")
            .since(V2025_06_18)
            .runs(|call| Box::pin(ask_in_two_rounds(call))),
        input_required_tool("capabilities", "Asks for whatever the client can give.")
            .runs(|call| Box::pin(ask_what_is_declared(call))),
        Entry::prompt("test_input_required_result_prompt", "Asks for context, if the client can give it.", &[])
            .runs(|call| Box::pin(prompt_with_context(call))),
    ]
}

/// Puts the questions, and returns a result that holds the answers as text.
pub(super) async fn ask_and_report(call: &MethodCall, questions: Vec<Question>) -> MethodResult {
    let describe =
        |answer: &Value| if answer.get("action").is_some() { describe_answer(answer) } else { answer.to_string() };
    let answers: Vec<String> = call.ask_all(questions).await?.iter().map(describe).collect();
    Ok(text_result(format!("Answers: {}", answers.join("; "))))
}

async fn require_sampling(call: &MethodCall) -> MethodResult {
    call.refuse_if_missing(greeting().missing_capability(call))?;
    Ok(text_result("It is declared."))
}

async fn ask_after_progress(call: &MethodCall) -> MethodResult {
    call.progress(json!({"progress": 0})).await;
    ask_and_report(call, vec![user_name()]).await
}

async fn ask_in_two_rounds(call: &MethodCall) -> MethodResult {
    let name = call.ask(one_field_form("step1", "name", "string")).await?;
    let color = call.ask(one_field_form("step2", "color", "string")).await?;
    Ok(text_result(format!("{}; {}", describe_answer(&name), describe_answer(&color))))
}

async fn ask_what_is_declared(call: &MethodCall) -> MethodResult {
    let mut questions = vec![user_name(), greeting(), roots()];
    questions.retain(|question| question.missing_capability(call).is_none());
    ask_and_report(call, questions).await
}

async fn confirm(call: &MethodCall) -> MethodResult {
    let answer = call.ask(one_field_form("confirm", "ok", "boolean")).await?;
    Ok(text_result(format!("state-ok: {}", describe_answer(&answer))))
}

async fn prompt_with_context(call: &MethodCall) -> MethodResult {
    let question = one_field_form("user_context", "context", "string");
    let context = match question.missing_capability(call) {
        None if call.revision.is_modern() => describe_answer(&call.ask(question).await?),
        _ => "none".to_owned(),
    };
    Ok(messages([text(format!("Context: {context}"))]))
}

/// A form with one required field.
pub(super) fn one_field_form(key: &str, name: &str, kind: &str) -> Question {
    Question::form(key, &format!("Please fill in `{name}`."), json!({name: {"type": kind}}), &[name])
}

pub(super) fn user_name() -> Question {
    one_field_form("user_name", "name", "string")
}

fn name_and_address(message: &str) -> Question {
    let fields = json!({"username": {"type": "string"}, "email": {"type": "string"}});
    Question::form("user", message, fields, &["username", "email"])
}

fn greeting() -> Question {
    Question::sample("greeting", "Say hello.")
}

fn roots() -> Question {
    Question::roots("client_roots")
}

fn defaults() -> Question {
    let fields = json!({
        "name": {"type": "string", "default": "John Doe"},
        "age": {"type": "integer", "default": 30},
        "score": {"type": "number", "default": 95.5},
        "status": {"type": "string", "enum": ["active", "inactive", "pending"], "default": "active"},
        "verified": {"type": "boolean", "default": true},
    });
    Question::form("defaults", "Please review these values.", fields, &[])
}

fn choices() -> Question {
    let plain = json!({"type": "string", "enum": ["option1", "option2", "option3"]});
    let titled = [1, 2, 3].map(|n| json!({"const": format!("value{n}"), "title": format!("Value {n}")}));
    let fields = json!({
        "untitledSingle": plain,
        "titledSingle": {"type": "string", "oneOf": titled},
        "legacyEnum": {"type": "string", "enum": ["opt1", "opt2", "opt3"], "enumNames": ["One", "Two", "Three"]},
        "untitledMulti": {"type": "array", "items": plain},
        "titledMulti": {"type": "array", "items": {"anyOf": titled}},
    });
    Question::form("choices", "Please choose.", fields, &[])
}
