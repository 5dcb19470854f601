//! A recording as scenarios: one for each different conversation, for any era and transport.

use foldhash::HashMap;
use indexmap::IndexMap;
use mcp_proctor_reports::{MASK, Secrets};
use mcp_proctor_scenarios::wire::{Listing, code};
use mcp_proctor_scenarios::{Era, Message, json, shapes};
use serde_json::{Map, Value, json};

use super::{Call, Question, Recording, Talk, without};
use crate::own::authoring::{self, literal};

/// A shorter text could recur in a later request by chance.
const MIN_CAPTURED_CHARS: usize = 8;

impl Recording {
    pub fn scenarios(&self, name: &str) -> Vec<Value> {
        // Conversations with the same requests are samples of one scenario, and show what varies.
        let mut alike: IndexMap<String, Vec<&Talk>> = IndexMap::new();
        for talk in self.conversations.iter().filter(|talk| talk.answered().next().is_some()) {
            let requests: Vec<_> = talk.answered().map(|(call, _)| (&call.method, &call.params)).collect();
            alike.entry(json!(requests).to_string()).or_default().push(talk);
        }
        let name = |index: usize| if alike.len() == 1 { name.to_owned() } else { format!("{name} {}", index + 1) };
        let all = alike.values().map(|talks| (talks[0], steps(talks))).filter(|(_, steps)| !steps.is_empty());
        all.enumerate().map(|(index, (talk, steps))| scenario(name(index), talk, steps)).collect()
    }
}

fn scenario(name: String, talk: &Talk, steps: Vec<Value>) -> Value {
    let mut scenario = json!({"name": name});
    // What a server offers can depend on what its client declares. Tasks are not replayed.
    if let Some(capabilities) = &talk.capabilities {
        scenario["client"] = json!({"capabilities": literal(&without(capabilities, &["tasks", "extensions"]))});
    }
    add_answers(&mut scenario, &talk.questions);
    scenario["steps"] = steps.into();
    scenario
}

fn steps(talks: &[&Talk]) -> Vec<Value> {
    // What the recorder masked is a secret too, and must not be expected.
    let secrets = Secrets::default();
    secrets.add(&MASK[1..]);
    let samples: Vec<Vec<_>> = talks.iter().map(|talk| talk.answered().collect()).collect();
    let (mut steps, mut captures) = (Vec::new(), Captures::default());
    for (index, (call, response)) in samples[0].iter().enumerate() {
        if call.listing().is_some() && call.params.get("cursor").is_some() {
            continue;
        }
        let mut step = match call.listing().filter(|_| response.result().is_some()) {
            Some(listing) => list_step(listing, &samples[0][index..]),
            None => {
                let responses: Vec<_> = samples.iter().map(|sample| sample[index].1.0).collect();
                authoring::step(&call.method, &call.params, &responses, &secrets)
            }
        };
        // The code for a missing resource differs between the eras.
        let codes = [code::RESOURCE_NOT_FOUND, code::INVALID_PARAMS];
        if call.method == "resources/read" && response.error_code().is_some_and(|own| codes.contains(&own)) {
            step["error"] = json!({"code": {"$oneOf": codes}});
        }
        let has = |era: Era| era.revisions().any(|revision| shapes::method(revision, &call.method).is_some());
        if has(Era::Legacy) != has(Era::Modern) {
            step["when"] = json!({"revisions": if has(Era::Legacy) { Era::Legacy } else { Era::Modern }});
        }
        add_answers(&mut step, &call.questions);
        for key in ["arguments", "params"] {
            step.get_mut(key).into_iter().for_each(|sent| captures.reuse(key, sent, &mut steps));
        }
        captures.offer(steps.len(), "/result".to_owned(), &step["result"], &response.0["result"]);
        steps.push(step);
    }
    steps
}

/// Expects what was listed, on the first of `calls` and the pages that followed it. The server may gain entries.
fn list_step(listing: Listing, calls: &[(&Call, Message<'_>)]) -> Value {
    let pages = calls.iter().filter(|(call, _)| call.listing() == Some(listing)).enumerate();
    let pages = pages.take_while(|(index, (call, _))| *index == 0 || call.params.get("cursor").is_some());
    let entries = pages.flat_map(|(_, (_, page))| page.0["result"][listing.member()].as_array().into_iter().flatten());
    let keys = entries.map(|entry| &entry[listing.key()]).filter(|key| !json::text(key).contains(MASK));
    let each: Vec<_> = keys.map(|key| json!({"$contains": literal(key)})).collect();
    match each.is_empty() {
        true => json!({"list": listing.name()}),
        false => json!({"list": listing.name(), "result": {"keys": {"$allOf": each}}}),
    }
}

fn add_answers(holder: &mut Value, questions: &[Question]) {
    let mut answers = Vec::new();
    for (question, answer) in questions.iter().filter_map(|question| Some((question, question.answer.as_ref()?))) {
        let mut entry = Map::from_iter([("on".to_owned(), question.method.clone().into())]);
        if questions.iter().any(|other| other.method == question.method && other.params != question.params) {
            entry.insert("params".into(), authoring::loosen(&[&question.params], &Secrets::default()));
        }
        match answer.get("error") {
            Some(error) => entry.insert("error".into(), literal(error)),
            None => entry.insert("reply".into(), literal(&answer["result"])),
        };
        if !answers.contains(&entry) {
            answers.push(entry);
        }
    }
    if !answers.is_empty() {
        holder["answers"] = json!(answers);
    }
}

/// Volatile values of results, such as the id of something new, which a later request may send back.
#[derive(Default)]
struct Captures {
    /// By value: the step, the pointer to its pattern there, and the variable once it has one.
    offered: HashMap<String, (usize, String, Option<String>)>,
    count: usize,
}

impl Captures {
    fn offer(&mut self, step: usize, pointer: String, pattern: &Value, value: &Value) {
        let is_loose = ["$type", "$regex"].iter().any(|operator| pattern.get(operator).is_some());
        match (pattern, value) {
            (_, Value::String(text)) if let Some(inner) = pattern.get("$json") => {
                self.offer(step, pointer + "/$json", inner, &serde_json::from_str(text).unwrap_or_default());
            }
            (_, Value::String(_) | Value::Number(_)) if is_loose => {
                self.offered.entry(value.to_string()).or_insert((step, pointer, None));
            }
            (Value::Array(patterns), Value::Array(items)) => {
                for (index, (pattern, item)) in patterns.iter().zip(items).enumerate() {
                    self.offer(step, format!("{pointer}/{index}"), pattern, item);
                }
            }
            (Value::Object(patterns), Value::Object(_)) => {
                for (name, pattern) in patterns.iter().filter(|(name, _)| !name.contains(['/', '~'])) {
                    self.offer(step, format!("{pointer}/{name}"), pattern, &value[name]);
                }
            }
            _ => {}
        }
    }

    /// Puts variables in the place of the offered values in `sent`, which stands under `name`.
    fn reuse(&mut self, name: &str, sent: &mut Value, steps: &mut [Value]) {
        let is_long = sent.as_str().is_some_and(|text| text.len() >= MIN_CAPTURED_CHARS && !text.contains(MASK));
        match sent {
            Value::Object(members) => members.iter_mut().for_each(|(name, value)| self.reuse(name, value, steps)),
            Value::Array(items) => items.iter_mut().for_each(|item| self.reuse(name, item, steps)),
            _ => {
                let Some((step, pointer, variable)) = self.offered.get_mut(&sent.to_string()) else { return };
                let own_name = pointer.rsplit('/').next().unwrap_or_default().to_lowercase();
                let is_meant = is_long || name.to_lowercase().ends_with(&own_name);
                let Some(pattern) = steps[*step].pointer_mut(pointer).filter(|_| is_meant) else { return };
                self.count += usize::from(variable.is_none());
                let variable = variable.get_or_insert_with(|| format!("value{}", self.count));
                pattern["$capture"] = variable.clone().into();
                *sent = format!("${{{variable}}}").into();
            }
        }
    }
}
