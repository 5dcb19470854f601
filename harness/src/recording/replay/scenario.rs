//! Writes a recording as scenarios: one for each different conversation, which then works in any era and transport.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use mcp_proctor_reports::{MASK, Secrets};
use mcp_proctor_scenarios::wire::{Listing, code};
use mcp_proctor_scenarios::{Era, json, shapes};
use serde_json::{Value, json};

use super::captures::Captures;
use super::conversation::{AnsweredCall, RecordedCall, RecordedConversation, RecordedQuestion};
use super::{Recording, without};
use crate::own::authoring::{self, literal};

/// The error for a missing resource has the first code in the legacy era, and the second in the modern one.
const MISSING_RESOURCE_CODES: [i64; 2] = [code::RESOURCE_NOT_FOUND, code::INVALID_PARAMS];

impl Recording {
    /// The scenarios, as values to be written as YAML. If there are several, their names are numbered.
    pub fn scenarios(&self, name: &str) -> Vec<Value> {
        // Conversations with the same requests are samples of one scenario, and show what varies in its results.
        let mut by_requests: IndexMap<String, Vec<&RecordedConversation>> = IndexMap::new();
        for conversation in &self.conversations {
            let calls = conversation.replayable_calls();
            let requests: Vec<_> = calls.map(|AnsweredCall { call, .. }| (&call.method, &call.params)).collect();
            if !requests.is_empty() {
                by_requests.entry(json!(requests).to_string()).or_default().push(conversation);
            }
        }
        let mut scenarios = Vec::new();
        for samples in by_requests.values() {
            let steps = steps(samples);
            if steps.is_empty() {
                continue;
            }
            let name = if by_requests.len() == 1 { name.to_owned() } else { format!("{name} {}", scenarios.len() + 1) };
            scenarios.push(scenario(name, samples[0], steps));
        }
        scenarios
    }
}

fn scenario(name: String, conversation: &RecordedConversation, steps: Vec<Value>) -> Value {
    let mut scenario = json!({"name": name});
    // What a server offers can depend on what its client declares. Tasks are not replayed.
    if let Some(capabilities) = &conversation.client_capabilities {
        scenario["client"] = json!({"capabilities": literal(&without(capabilities, &["tasks", "extensions"]))});
    }
    add_answers(&mut scenario, &conversation.questions);
    scenario["steps"] = steps.into();
    scenario
}

/// The steps for `conversations`, which all made the same requests.
fn steps(conversations: &[&RecordedConversation]) -> Vec<Value> {
    // What the recorder masked is a secret too, and must not be expected.
    let secrets = Secrets::default();
    secrets.add(&MASK[1..]);
    let samples: Vec<Vec<_>> = conversations.iter().map(|sample| sample.replayable_calls().collect()).collect();
    let calls = &samples[0];
    let mut steps = Vec::new();
    let mut captures = Captures::default();
    for (index, &AnsweredCall { call, response }) in calls.iter().enumerate() {
        // The step for a list's first page reads them all.
        if is_later_page(call) {
            continue;
        }
        let mut step = match call.listing() {
            Some(listing) if response.result().is_some() => list_step(listing, &calls[index..]),
            _ => {
                let responses: Vec<_> = samples.iter().map(|sample| sample[index].response.0).collect();
                authoring::step(&call.method, &call.params, &responses, &secrets)
            }
        };
        let is_missing = response.error_code().is_some_and(|code| MISSING_RESOURCE_CODES.contains(&code));
        if call.method == "resources/read" && is_missing {
            step["error"] = json!({"code": {"$oneOf": MISSING_RESOURCE_CODES}});
        }
        if let Some(era) = only_era_with(&call.method) {
            step["when"] = json!({"revisions": era});
        }
        add_answers(&mut step, &call.questions);
        for key in ["arguments", "params"] {
            if let Some(sent) = step.get_mut(key) {
                captures.use_variables(key, sent, &mut steps);
            }
        }
        captures.note_result(steps.len(), "/result".to_owned(), &step["result"], &response.0["result"]);
        steps.push(step);
    }
    steps
}

fn is_later_page(call: &RecordedCall) -> bool {
    call.listing().is_some() && call.params.get("cursor").is_some()
}

/// The era that has `method`, if only one has it.
fn only_era_with(method: &str) -> Option<Era> {
    let has_method = |era: Era| era.revisions().any(|revision| shapes::method(revision, method).is_some());
    match (has_method(Era::Legacy), has_method(Era::Modern)) {
        (true, false) => Some(Era::Legacy),
        (false, true) => Some(Era::Modern),
        _ => None,
    }
}

/// A step that expects each entry that was listed, and allows more. `calls` begins with the list's first page.
fn list_step(listing: Listing, calls: &[AnsweredCall<'_>]) -> Value {
    let later_calls = calls[1..].iter().filter(|later| later.call.listing() == Some(listing));
    let later_pages = later_calls.take_while(|later| is_later_page(later.call));
    let mut expected = Vec::new();
    for page in calls[..1].iter().chain(later_pages) {
        for entry in json::items(&page.response.0["result"][listing.member()]) {
            let key = &entry[listing.key()];
            if !json::text(key).contains(MASK) {
                expected.push(json!({"$contains": literal(key)}));
            }
        }
    }
    let mut step = json!({"list": listing.name()});
    if !expected.is_empty() {
        step["result"] = json!({"keys": {"$allOf": expected}});
    }
    step
}

/// Adds `answers` to a scenario or a step, so that it answers the server's questions as the recorded client did.
fn add_answers(scenario_or_step: &mut Value, questions: &[RecordedQuestion]) {
    let needs_params = methods_with_differing_params(questions);
    let mut answers = Vec::new();
    let mut written = HashSet::default();
    for question in questions {
        let Some(response) = &question.answer else { continue };
        let mut answer = json!({"on": question.method});
        if needs_params.contains(question.method.as_str()) {
            answer["params"] = authoring::loosen(&[&question.params], &Secrets::default());
        }
        match response.get("error") {
            Some(error) => answer["error"] = literal(error),
            None => answer["reply"] = literal(&response["result"]),
        }
        if written.insert(answer.to_string()) {
            answers.push(answer);
        }
    }
    if !answers.is_empty() {
        scenario_or_step["answers"] = answers.into();
    }
}

/// The methods with which more than one thing was asked, so that an answer has to say which one it is for.
fn methods_with_differing_params(questions: &[RecordedQuestion]) -> HashSet<&str> {
    let mut first_params = HashMap::default();
    let mut methods = HashSet::default();
    for question in questions {
        let first = *first_params.entry(&question.method).or_insert(&question.params);
        if *first != question.params {
            methods.insert(question.method.as_str());
        }
    }
    methods
}
