//! Finds the steps that could match an input without trying them all. A replay has a step for each recorded call.
//!
//! Most patterns fix some values: `tool: find` and `arguments: { id: 7 }` fix those at the paths `tool` and
//! `arguments.id`. Steps with the same trigger and the same paths share a hash table, whose key is the values at those
//! paths. The index only rules steps out: each step that it returns is still checked in full.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use mcp_proctor_scenarios::language::script::{Step, Trigger};
use mcp_proctor_scenarios::wire::Kind;
use serde_json::{Map, Value};

use crate::connection::{Edge, Input};

pub(super) struct NumberedStep {
    /// The step's position among all steps of the mock.
    pub number: usize,
    pub step: Arc<Step>,
    /// Whether a missing variable in the step's patterns has been reported.
    pub has_warned: AtomicBool,
}

#[derive(Default)]
pub(super) struct StepIndex {
    by_method: HashMap<String, TriggeredSteps>,
    /// The triggers that are not methods, such as `request` and `GET`. There are few of them.
    by_other_trigger: Vec<(Trigger, TriggeredSteps)>,
}

/// The name of one of the input's variables, and then the names of members inside it.
type Path = Vec<String>;

/// The steps that have one trigger. Each list is in the script's order.
#[derive(Default)]
struct TriggeredSteps {
    all: Vec<Arc<NumberedStep>>,
    /// By the paths that a step fixes, and then by the hash of the values that it wants there.
    by_fixed_values: HashMap<Vec<Path>, HashMap<u64, Vec<Arc<NumberedStep>>>>,
    /// The steps that name one tool.
    by_tool: HashMap<String, Vec<Arc<NumberedStep>>>,
}

impl StepIndex {
    pub fn new(steps: &[Arc<Step>]) -> StepIndex {
        let mut index = StepIndex::default();
        for (number, step) in steps.iter().enumerate() {
            let numbered = Arc::new(NumberedStep { number, step: step.clone(), has_warned: AtomicBool::new(false) });
            for trigger in &step.on {
                index.steps_for(trigger).insert(&numbered);
            }
        }
        index
    }

    fn steps_for(&mut self, trigger: &Trigger) -> &mut TriggeredSteps {
        if let Trigger::Method(method) = trigger {
            return self.by_method.entry(method.clone()).or_default();
        }
        let others = &mut self.by_other_trigger;
        let position = others.iter().position(|(known, _)| known == trigger).unwrap_or(others.len());
        if position == others.len() {
            others.push((trigger.clone(), TriggeredSteps::default()));
        }
        &mut others[position].1
    }

    fn triggered_by(&self, input: &Input) -> impl Iterator<Item = &TriggeredSteps> {
        let others = self.by_other_trigger.iter().filter(|(trigger, _)| is_triggered(trigger, input));
        others.map(|(_, steps)| steps).chain(self.by_method.get(input.message().method()))
    }

    /// Whether any step's `on` covers `input`.
    pub fn has_trigger_for(&self, input: &Input) -> bool {
        self.triggered_by(input).next().is_some()
    }

    /// The steps that could match `input`, in the script's order.
    pub fn candidates(&self, input: &Input, of_input: &Map<String, Value>) -> Vec<Arc<NumberedStep>> {
        let mut found = Vec::new();
        for triggered in self.triggered_by(input) {
            for (paths, by_hash) in &triggered.by_fixed_values {
                let values: Option<Vec<&Value>> = paths.iter().map(|path| value_at(of_input, path)).collect();
                if let Some(values) = values
                    && let Some(steps) = by_hash.get(&hash_values(values))
                {
                    found.extend_from_slice(steps);
                }
            }
        }
        in_script_order(found)
    }

    /// A sample of the steps that `input` triggers: the first `limit` of each trigger, and of those that name `tool`.
    pub fn sample(&self, input: &Input, tool: Option<&str>, limit: usize) -> Vec<Arc<NumberedStep>> {
        let mut found = Vec::new();
        for triggered in self.triggered_by(input) {
            found.extend(triggered.all.iter().take(limit).cloned());
            if let Some(steps) = tool.and_then(|tool| triggered.by_tool.get(tool)) {
                found.extend(steps.iter().take(limit).cloned());
            }
        }
        in_script_order(found)
    }
}

impl TriggeredSteps {
    fn insert(&mut self, numbered: &Arc<NumberedStep>) {
        let mut paths = Vec::new();
        let mut values = Vec::new();
        for (variable, pattern) in &numbered.step.patterns {
            for (mut path, value) in pattern.fixed_parts() {
                if *variable == "tool"
                    && let Some(tool) = value.as_str()
                {
                    self.by_tool.entry(tool.to_owned()).or_default().push(numbered.clone());
                }
                path.insert(0, (*variable).to_owned());
                paths.push(path);
                values.push(value);
            }
        }
        let by_hash = self.by_fixed_values.entry(paths).or_default();
        by_hash.entry(hash_values(&values)).or_default().push(numbered.clone());
        self.all.push(numbered.clone());
    }
}

fn is_triggered(trigger: &Trigger, input: &Input) -> bool {
    let message = input.message();
    match trigger {
        Trigger::Any => input.edge.is_none(),
        Trigger::Request => message.kind() == Kind::Request,
        Trigger::Notification => message.kind() == Kind::Notification,
        Trigger::Response => message.kind() == Kind::Response,
        Trigger::Batch => message.0.is_array(),
        Trigger::Unparsable => input.frame.as_ref().is_some_and(|frame| frame.json().is_err()),
        Trigger::Start => input.edge == Some(Edge::Start),
        Trigger::End => input.edge == Some(Edge::End),
        Trigger::Http(method) => input.head.as_ref().is_some_and(|head| head.method == method),
        Trigger::Method(method) => message.method() == method,
    }
}

/// Sorts steps, and removes the repeats of a step that was found in more than one way.
fn in_script_order(mut steps: Vec<Arc<NumberedStep>>) -> Vec<Arc<NumberedStep>> {
    steps.sort_by_key(|step| step.number);
    steps.dedup_by_key(|step| step.number);
    steps
}

fn value_at<'a>(variables: &'a Map<String, Value>, path: &Path) -> Option<&'a Value> {
    let (variable, members) = path.split_first()?;
    members.iter().try_fold(variables.get(variable)?, |value, member| value.get(member))
}

fn hash_values<'a>(values: impl IntoIterator<Item = &'a Value>) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    for value in values {
        hash_value(value, &mut hasher);
    }
    hasher.finish()
}

/// Values that a pattern takes to be equal get the same hash: `1` and `1.0`, and objects in any order.
fn hash_value(value: &Value, hasher: &mut impl Hasher) {
    match value {
        Value::Null => 0_u8.hash(hasher),
        Value::Bool(flag) => (1 + u8::from(*flag)).hash(hasher),
        // Adding zero turns -0.0 into 0.0.
        Value::Number(number) => (number.as_f64().unwrap_or_default() + 0.0).to_bits().hash(hasher),
        Value::String(text) => text.hash(hasher),
        Value::Array(items) => hash_values(items).hash(hasher),
        Value::Object(members) => {
            let mut sum = 0_u64;
            for (name, member) in members {
                sum = sum.wrapping_add(FixedState::default().hash_one((name, hash_values([member]))));
            }
            sum.hash(hasher);
        }
    }
}

#[cfg(test)]
mod tests {
    use mcp_proctor_scenarios::Frame;
    use mcp_proctor_scenarios::language::script::Script;
    use mcp_proctor_scenarios::language::{Node, Source};
    use mcp_proctor_scenarios::wire::Framing;
    use serde_json::json;

    use super::*;

    /// The numbers of the steps that are tried for a call of the tool `find`.
    fn candidates(steps: &str, arguments: Value) -> Vec<usize> {
        let documents = Node::documents(&Source::new("script", format!("steps:\n{steps}"))).unwrap();
        let index = StepIndex::new(&Script::parse(&documents[0]).unwrap().steps);
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call"});
        let input = Input { frame: Some(Frame::new(request.to_string(), Framing::Body)), ..Input::default() };
        let of_input = json!({"tool": "find", "arguments": arguments});
        index.candidates(&input, of_input.as_object().unwrap()).iter().map(|step| step.number).collect()
    }

    #[test]
    fn one_step_among_many_is_tried() {
        for arguments in ["{ id: N }", "{ $exact: { id: N } }", "{ id: N, token: { $absent: false } }"] {
            let step = format!("- {{ on: tools/call, tool: find, arguments: {arguments}, reply: a }}\n");
            let steps: String = (0..300).map(|number| step.replace('N', &number.to_string())).collect();
            assert_eq!(candidates(&steps, json!({"id": 123})), [123], "{arguments}");
        }
    }

    #[test]
    fn every_step_that_could_match_is_tried_once_and_in_order() {
        let steps = "
- { on: request, drop: true }
- { on: tools/call, arguments: { $exact: { b: [0, 2], a: 1 } }, drop: true }
- { on: tools/call, tool: other, drop: true }
- { on: [tools/call, any], tool: { $regex: f }, drop: true }
- { on: tools/call, arguments: { a: 1 }, drop: true }
- { on: tools/call, arguments: { a: '${id}', c: { $absent: true } }, drop: true }
- { on: tools/call, arguments: { a: 2 }, drop: true }
- { on: ping, drop: true }";
        assert_eq!(candidates(steps, json!({"a": 1.0, "b": [-0.0, 2]})), [0, 1, 3, 4, 5]);
    }
}
