//! Finds the variables that a document reads, so that a misspelt one is refused before anything is played.

use std::collections::HashSet;

use serde_json::Value;

use super::step::loop_items;
use super::text::Reference;
use super::{Action, Answer, Scenario, Text, When, nearest};
use crate::yaml::{Diagnostic, Entry, Node, NodeKind, Place};

/// Returns each variable that `scenario` reads and does not define, with the first place that reads it.
pub(super) fn of_scenario(scenario: &Scenario, document: &Node) -> Vec<(String, Place)> {
    let mut read = Vec::new();
    let conditions = scenario.all_steps().into_iter().map(|step| &step.when).chain([&scenario.heading.when]);
    for When { variables, .. } in conditions {
        for (name, pattern) in variables {
            read.push((name.clone(), pattern.place.clone()));
        }
    }
    let mut defined = defined_by_keys(scenario);
    walk_body(document, |key, node| {
        let references = match key {
            "$capture" => return defined.extend(node.string().ok()),
            "$regex" => return defined.extend(named_groups(node)),
            "for_each" => references_in(&loop_items(node)),
            _ => references_in(node),
        };
        for reference in references {
            // `${name?}` may name a variable that does not exist, but `${name.member?}` only a missing member.
            let may_be_undefined = reference.is_optional && reference.members.is_empty();
            if !may_be_undefined {
                read.push((reference.variable, reference.place));
            }
        }
    });
    // Inserting each name as we go also drops its later uses.
    read.retain(|(name, _)| defined.insert(name.clone()));
    read
}

fn named_groups(expression: &Node) -> Vec<String> {
    // Few have a group with a name, and compiling one is slow.
    let text = expression.as_str().ok().filter(|text| text.contains("(?<") || text.contains("(?P<"));
    let regex = text.and_then(|text| regex::Regex::new(text).ok());
    regex.iter().flat_map(regex::Regex::capture_names).flatten().map(str::to_owned).collect()
}

/// Refuses a variable of `given` that nothing in `reader` reads. If it is misspelt, a default would take its place.
pub(super) fn require_read(given: &[Entry], reader: &Node) -> Result<(), Diagnostic> {
    let mut read = HashSet::new();
    reader.walk("", &mut |key, node| {
        let references = if key == "for_each" { references_in(&loop_items(node)) } else { references_in(node) };
        read.extend(references.into_iter().map(|reference| reference.variable));
        if let Some(tested) = node.get("variables").filter(|_| key == "when") {
            read.extend(tested.entries().unwrap_or_default().iter().map(|entry| entry.key.clone()));
        }
    });
    let Some(unread) = given.iter().find(|entry| !read.contains(&entry.key)) else { return Ok(()) };
    let error = unread.key_place.error(format!("no step reads the variable `{}`", unread.key));
    Err(match nearest(&unread.key, read.iter().map(String::as_str)) {
        Some(meant) => error.with_help(format!("did you mean `{meant}`?")),
        None => error,
    })
}

/// Returns the variables that `variables`, `as`, `with`, `save`, `background` and `answers` define.
fn defined_by_keys(scenario: &Scenario) -> HashSet<String> {
    let mut defined: HashSet<String> = scenario.variables.iter().map(|(name, _)| name.clone()).collect();
    for step in scenario.all_steps() {
        match &step.action {
            Action::ForEach(each) => {
                defined.insert(each.name.clone());
            }
            Action::Use(used) => defined.extend(used.with.iter().map(|(name, _)| name.clone())),
            Action::Exchange(exchange) => {
                defined.extend(exchange.save.clone());
                defined.extend(exchange.background.clone());
            }
            _ => {}
        }
    }
    if scenario.all_answers().next().is_some() {
        defined.extend(Answer::VARIABLES.map(str::to_owned));
    }
    defined
}

/// Visits every node of a document with its key, except the name and the description, which are plain text.
pub(super) fn walk_body<'a>(document: &'a Node, mut visit: impl FnMut(&'a str, &'a Node)) {
    for entry in document.entries().unwrap_or_default() {
        if !matches!(entry.key.as_str(), "name" | "description") {
            entry.value.walk(&entry.key, &mut visit);
        }
    }
}

/// Returns each `${…}` in the node's own text, or in its keys if it is a map.
pub(super) fn references_in(node: &Node) -> Vec<Reference> {
    match &node.kind {
        NodeKind::Scalar(Value::String(text)) => references_in_text(text, &node.place),
        NodeKind::Map(entries) => {
            entries.iter().flat_map(|entry| references_in_text(&entry.key, &entry.key_place)).collect()
        }
        _ => Vec::new(),
    }
}

fn references_in_text(text: &str, place: &Place) -> Vec<Reference> {
    if !text.contains("${") {
        return Vec::new();
    }
    // A malformed reference is reported by whichever reader uses the text.
    Text::new(text, place).map(|text| text.references().cloned().collect()).unwrap_or_default()
}
