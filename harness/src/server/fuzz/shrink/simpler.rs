//! Simpler versions of a step's arguments.

use mcp_proctor_scenarios::json;
use serde_json::Value;

use crate::server::fuzz::marker;
use crate::server::fuzz::operation::Operation;
use crate::server::fuzz::step::Step;

/// Longer texts are halved. Shorter ones may be addresses, which must stay whole.
const LONG_TEXT_CHARS: usize = 100;
/// A text of fewer words is tried with each alone, and without each.
const MAX_WORDS: usize = 40;

/// Copies of a step, each with one value left out or made simpler, which its schema still allows. The simplest come first.
pub fn versions(step: &Step, operation: &Operation) -> Vec<Step> {
    let is_linked = |pointer: &str| step.links.iter().any(|link| link.pointer == pointer);
    let was_accepted = operation.accepts(&step.arguments);
    let is_allowed = |arguments: &Value| {
        operation.accepts(arguments) || (!was_accepted && has_required(&operation.schema, arguments))
    };
    let with_arguments = |arguments: Value| {
        let mut links = step.links.clone();
        links.retain(|link| arguments.pointer(&link.pointer) == step.arguments.pointer(&link.pointer));
        Step { arguments, links, ..step.clone() }
    };
    simpler(&step.arguments, "", &is_linked).into_iter().filter(is_allowed).map(with_arguments).collect()
}

/// The step with one member of its arguments left out or as simple as it can be. A value from another step is not replaced.
pub fn simplest(step: &Step, member: &str, operation: &Operation) -> Option<Step> {
    versions(step, operation).into_iter().find(|version| match version.arguments.get(member) {
        None => step.arguments.get(member).is_some(),
        Some(value) => *value != step.arguments[member] && version.links.len() == step.links.len(),
    })
}

fn has_required(schema: &Value, arguments: &Value) -> bool {
    json::items(&schema["required"]).iter().filter_map(Value::as_str).all(|name| arguments.get(name).is_some())
}

fn simpler(value: &Value, pointer: &str, is_linked: &dyn Fn(&str) -> bool) -> Vec<Value> {
    let mut versions = Vec::new();
    match value {
        // If any word will do in its place, the call that gave the value is not needed.
        Value::String(text) if is_linked(pointer) && !text.contains(".invalid") => {
            versions.push(marker::EXAMPLE.into())
        }
        _ if is_linked(pointer) => {}
        Value::Object(members) => {
            // A time to wait stays, as its default may be long.
            for name in members.keys().filter(|name| !crate::tools::text::is_wait_time(name)) {
                versions.push(
                    members
                        .iter()
                        .filter(|(other, _)| *other != name)
                        .map(|(name, it)| (name.clone(), it.clone()))
                        .collect(),
                );
            }
            for (name, member) in members {
                for simpler_member in simpler(member, &json::pointer_to(pointer, name), is_linked) {
                    let mut members = members.clone();
                    members[name] = simpler_member;
                    versions.push(members.into());
                }
            }
        }
        Value::Array(items) if items.len() > 1 => {
            versions.extend([1, items.len() / 2, items.len() - 1].map(|length| Value::from(&items[..length])));
            versions.dedup();
        }
        Value::Array(items) => {
            let simpler_items = items.iter().flat_map(|item| simpler(item, &format!("{pointer}/0"), is_linked));
            versions.extend(simpler_items.map(|item| Value::from(vec![item])));
        }
        Value::String(text) if !marker::is_in(text) && !text.contains(char::is_alphanumeric) => {
            versions.push(marker::EXAMPLE.into())
        }
        Value::String(text) if !text.contains(".invalid") => {
            versions.extend(simpler_texts(text).into_iter().map(Value::from))
        }
        Value::Number(number) if number.as_f64().is_some_and(|number| number.abs() > 1.0) => versions.push(1.into()),
        _ => {}
    }
    versions
}

/// A text keeps its marker and its last word, which the patterns in `properties` look for.
fn simpler_texts(text: &str) -> Vec<String> {
    let Some((_, place)) = marker::all_in(text).next().filter(|(_, place)| place.len() < text.len()) else {
        return Vec::new();
    };
    let mut versions = vec![text[place].to_owned()];
    let words: Vec<&str> = text.split(' ').collect();
    if text.chars().count() > LONG_TEXT_CHARS {
        let half = &text[..text.floor_char_boundary(text.len() / 2)];
        versions.push(if text.ends_with(" end") { format!("{half} end") } else { half.to_owned() });
    }
    if (4..MAX_WORDS).contains(&words.len()) {
        let (middle, last) = (1..words.len() - 1, words[words.len() - 1]);
        versions.extend(middle.clone().map(|kept| [words[0], words[kept], last].join(" ")));
        versions.extend(middle.map(|left_out| [&words[..left_out], &words[left_out + 1..]].concat().join(" ")));
    }
    versions
}
