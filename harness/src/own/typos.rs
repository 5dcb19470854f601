//! Refuses misspellings that would make a user's test pass without checking anything.
//!
//! Methods, schema keywords and variables are open sets, so a name is refused only if it is very close to a known one.

use mcp_proctor_scenarios::language::{Action, Diagnostic, Node, Scenario, near_miss};
use mcp_proctor_scenarios::{Revision, shapes};
use serde_json::{Map, Value};

/// The keywords of JSON Schema that restrict a value. A validator ignores a misspelt one.
const RESTRICTING_KEYWORDS: &str = "type enum const required properties additionalProperties patternProperties items \
    prefixItems contains minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength pattern \
    minItems maxItems uniqueItems minProperties maxProperties allOf anyOf oneOf";

pub fn check_document(document: &Node, scenario: &Scenario) -> Result<(), Diagnostic> {
    check_disconnects(scenario)?;
    let mut outcome = Ok(());
    document.walk("", &mut |key, node| match key {
        _ if outcome.is_err() => {}
        "silence" => outcome = check_method(node.get("method").unwrap_or(node)),
        "$valid" => outcome = check_schema(node),
        _ => {}
    });
    outcome
}

fn check_disconnects(scenario: &Scenario) -> Result<(), Diagnostic> {
    let mut names = vec!["main"];
    for step in scenario.all_steps() {
        match &step.action {
            Action::Connect { name, .. } => names.push(name),
            Action::Disconnect(name) if !names.contains(&name.as_str()) => {
                return Err(step.place.unknown("connection", name, &names));
            }
            _ => {}
        }
    }
    Ok(())
}

/// A server never sends a misspelt method, so `silence` about one always holds.
fn check_method(node: &Node) -> Result<(), Diagnostic> {
    let Ok(method) = node.as_str() else { return Ok(()) };
    let known: Vec<&str> = Revision::ALL.into_iter().flat_map(shapes::method_names).collect();
    match near_miss(method, &known) {
        Some(meant) => Err(node.error(format!("the protocol has no `{method}`")).with_help(did_you_mean(meant))),
        None => Ok(()),
    }
}

fn check_schema(schema: &Node) -> Result<(), Diagnostic> {
    let keywords: Vec<&str> = RESTRICTING_KEYWORDS.split(' ').collect();
    for entry in schema.entries().unwrap_or_default() {
        if let Some(meant) = near_miss(&entry.key, &keywords) {
            let error =
                entry.key_place.error(format!("JSON Schema has no keyword `{}`, and would ignore it", entry.key));
            return Err(error.with_help(did_you_mean(meant)));
        }
        let subschemas: Vec<&Node> = match entry.key.as_str() {
            "properties" | "$defs" => entry.value.entries().unwrap_or_default().iter().map(|own| &own.value).collect(),
            "allOf" | "anyOf" | "oneOf" | "prefixItems" => entry.value.items().iter().collect(),
            "items" | "additionalProperties" | "contains" | "not" => vec![&entry.value],
            _ => Vec::new(),
        };
        subschemas.into_iter().try_for_each(check_schema)?;
    }
    Ok(())
}

/// Refuses a given variable that no scenario reads, if one reads a name very like it and would use its default.
pub fn check_given_variables(scenarios: &[Scenario], given: &Map<String, Value>) -> Result<(), Diagnostic> {
    let mut known = Vec::new();
    for scenario in scenarios {
        known.extend(scenario.variables.iter().map(|(name, _)| name.as_str()));
        known.extend(scenario.inputs.iter().map(|(name, _)| name.as_str()));
    }
    for name in given.keys() {
        if let Some(meant) = near_miss(name, &known).filter(|meant| !given.contains_key(*meant)) {
            return Err(
                Diagnostic::unplaced(format!("no scenario reads the variable `{name}`")).with_help(did_you_mean(meant))
            );
        }
    }
    Ok(())
}

fn did_you_mean(name: &str) -> String {
    format!("did you mean `{name}`?")
}
