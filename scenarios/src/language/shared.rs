//! What scenarios share: variables, `setup`, `cleanup`, and the named steps of `define`.
//!
//! A document with no name holds them. It is joined with each scenario before that is parsed, so every step keeps its
//! place in the file where it is written.

use super::Heading;
use crate::yaml::{Diagnostic, Entry, Fields, Node, NodeKind};

const KEYS: [&str; 5] = ["include", "variables", "define", "setup", "cleanup"];
/// The keys of a step that hold more steps.
const INNER_STEPS: [&str; 3] = ["steps", "group", "parallel"];
/// Named steps that use each other can multiply, so their number in one scenario is limited, and so is their depth.
const MAX_USED_STEPS: usize = 10_000;
const MAX_DEPTH: usize = 16;

/// Whether a document is no scenario, but holds what scenarios share.
pub fn is_shared(document: &Node) -> bool {
    let has = |key: &str| document.get(key).is_some();
    !has("name") && !has("steps") && !has("cases") && KEYS.into_iter().any(has)
}

/// Refuses a key that a shared document cannot have.
pub fn check(document: &Node) -> Result<(), Diagnostic> {
    Fields::read(document, |fields| {
        Heading::check_format(fields)?;
        for key in KEYS {
            fields.take(key);
        }
        Ok(())
    })
}

/// Returns the scenario with all that it shares written out. In `shared`, what is shared most widely comes first.
pub fn join(shared: &[&Node], scenario: &Node) -> Result<Node, Diagnostic> {
    let mut parts = shared.to_vec();
    parts.push(scenario);
    let mut entries = scenario.entries()?.to_vec();
    entries.retain(|entry| !KEYS.contains(&entry.key.as_str()));

    let mut join_key = |key: &str, kind: NodeKind| {
        if let Some(written) = parts.iter().rev().find_map(|part| part.get(key)) {
            let place = written.place.clone();
            entries.push(Entry { key: key.to_owned(), key_place: place.clone(), value: Node { place, kind } });
        }
    };
    join_key("variables", NodeKind::Map(latest_entries(&parts, "variables")?));
    join_key("setup", NodeKind::List(steps_under("setup", parts.iter())?));
    join_key("cleanup", NodeKind::List(steps_under("cleanup", parts.iter().rev())?));

    let mut named = NamedSteps { defined: &latest_entries(&parts, "define")?, using: Vec::new(), used: 0 };
    for entry in entries.iter_mut().filter(|entry| matches!(entry.key.as_str(), "setup" | "steps" | "cleanup")) {
        named.write_out(&mut entry.value)?;
    }
    Ok(Node { place: scenario.place.clone(), kind: NodeKind::Map(entries) })
}

/// The entries of each part's map under `key`. A later one takes the place of an earlier one of the same name.
fn latest_entries(parts: &[&Node], key: &str) -> Result<Vec<Entry>, Diagnostic> {
    let mut all: Vec<Entry> = Vec::new();
    for map in parts.iter().filter_map(|part| part.get(key)) {
        all.retain(|earlier| map.get(&earlier.key).is_none());
        all.extend_from_slice(map.entries()?);
    }
    Ok(all)
}

fn steps_under<'a>(key: &str, parts: impl Iterator<Item = &'a &'a Node>) -> Result<Vec<Node>, Diagnostic> {
    let lists: Vec<&[Node]> = parts.filter_map(|part| part.get(key)).map(list_of_steps).collect::<Result<_, _>>()?;
    Ok(lists.concat())
}

pub(super) fn list_of_steps(node: &Node) -> Result<&[Node], Diagnostic> {
    match &node.kind {
        NodeKind::List(items) if !items.is_empty() => Ok(items),
        _ => Err(node.expected("a list of steps")),
    }
}

struct NamedSteps<'a> {
    defined: &'a [Entry],
    /// The names whose steps are being written out, the outermost first.
    using: Vec<&'a str>,
    used: usize,
}

impl NamedSteps<'_> {
    /// Replaces each `use` in a list of steps with the steps that it names. One with more keys gets them as `steps`.
    fn write_out(&mut self, list: &mut Node) -> Result<(), Diagnostic> {
        let NodeKind::List(steps) = &mut list.kind else { return Ok(()) };
        for mut step in std::mem::take(steps) {
            let named = step.get("use").map(|name| self.steps_named(name, &step)).transpose()?;
            match (&mut step.kind, named) {
                (NodeKind::Map(entries), Some(named)) if entries.len() == 1 => {
                    steps.extend_from_slice(named.items());
                    continue;
                }
                (NodeKind::Map(entries), Some(value)) => {
                    entries.push(Entry { key: "steps".to_owned(), key_place: step.place.clone(), value });
                }
                (NodeKind::Map(entries), None) => {
                    for entry in entries.iter_mut().filter(|entry| INNER_STEPS.contains(&entry.key.as_str())) {
                        self.write_out(&mut entry.value)?;
                    }
                }
                _ => {}
            }
            steps.push(step);
        }
        Ok(())
    }

    fn steps_named(&mut self, written: &Node, step: &Node) -> Result<Node, Diagnostic> {
        if let Some(steps) = step.get("steps") {
            return Err(steps.error("`use` takes its steps from `define`, and cannot have its own"));
        }
        let name = written.as_str()?;
        let Some(definition) = self.defined.iter().find(|entry| entry.key == name) else {
            let known: Vec<&str> = self.defined.iter().map(|entry| entry.key.as_str()).collect();
            let error = written.error(format!("no steps are named `{name}`"));
            return Err(error.with_help(match super::nearest(name, known) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => "name them under `define`, in this file or in one that it names with `include`".to_owned(),
            }));
        };
        if self.using.contains(&name) {
            return Err(written.error(format!("the steps named `{name}` use themselves")));
        }
        self.used += list_of_steps(&definition.value)?.len();
        if self.used > MAX_USED_STEPS || self.using.len() == MAX_DEPTH {
            let limits = format!("{MAX_USED_STEPS} steps in one scenario, or a depth of {MAX_DEPTH}");
            return Err(written.error(format!("`use` goes past its limit of {limits}")));
        }
        let mut steps = definition.value.clone();
        self.using.push(&definition.key);
        self.write_out(&mut steps)?;
        self.using.pop();
        Ok(steps)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::yaml::yaml;

    #[test]
    fn shared_setup_comes_first_and_shared_cleanup_last() {
        let shared = yaml(
            "{variables: {a: 1, b: 1}, setup: [{tool: open}], cleanup: [{tool: close}], define: {x: [{tool: x}]}}",
        );
        let scenario = yaml(
            "{name: n, variables: {a: 2}, setup: [{use: x}], steps: [{group: [{use: x, with: {b: 3}}]}], cleanup: [{tool: y}]}",
        );
        let expected = json!({
            "name": "n",
            "variables": {"b": 1, "a": 2},
            "setup": [{"tool": "open"}, {"tool": "x"}],
            "steps": [{"group": [{"use": "x", "with": {"b": 3}, "steps": [{"tool": "x"}]}]}],
            "cleanup": [{"tool": "y"}, {"tool": "close"}],
        });
        assert_eq!(join(&[&shared], &scenario).unwrap().to_value(), expected);
    }

    #[test]
    fn steps_that_cannot_be_written_out_are_refused() {
        let doubling: String = (0..15).map(|n| format!("s{n}: [{{use: s{0}}}, {{use: s{0}}}], ", n + 1)).collect();
        for (define, hint) in [
            ("s1: [{tool: a}]", "no steps are named `s0`"),
            ("s0: [{use: s1}], s1: [{use: s0}]", "use themselves"),
            ("s0: {tool: a}", "a list of steps"),
            (&format!("{doubling}s15: [{{tool: a}}]"), "past its limit"),
        ] {
            let error = join(&[&yaml(&format!("define: {{{define}}}"))], &yaml("{name: n, steps: [{use: s0}]}"));
            assert!(error.unwrap_err().message.contains(hint), "{define}");
        }
    }
}
