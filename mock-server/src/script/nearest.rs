//! Explains a request that nothing answered, by naming the step that came nearest to matching it.

use std::cmp::Reverse;

use mcp_proctor_scenarios::language::Variables;
use mcp_proctor_scenarios::language::script::{Action, Step};
use serde_json::Value;

use super::index::StepIndex;
use super::matching::{Miss, check_patterns};
use super::variables::InputVariables;
use crate::connection::Input;

/// Bounds the search, so that a miss costs no more in a script of thousands of steps.
const MAX_STEPS_COMPARED: usize = 100;

pub(super) fn describe_nearest_step(
    steps: &StepIndex,
    input: &Input,
    of_input: &InputVariables,
    variables: &Variables,
) -> Option<String> {
    let tool = of_input.get("tool").and_then(Value::as_str);
    let compared = steps.sample(input, tool, MAX_STEPS_COMPARED);
    let mut misses = Vec::new();
    for numbered in &compared {
        if answers_requests(&numbered.step)
            && let Err(miss) = check_patterns(&numbered.step, of_input, &mut variables.clone())
        {
            misses.push((&numbered.step, miss));
        }
    }
    // Of equally near steps, `min_by_key` takes the first.
    let (step, miss) = misses.into_iter().min_by_key(|(_, miss)| Reverse(nearness(miss)))?;
    Some(format!("the nearest step, at {}, differs in {}", step.place, miss.mismatch))
}

fn answers_requests(step: &Step) -> bool {
    let mut actions = step.turns.iter().flatten();
    step.sending.is_empty() && actions.any(|action| matches!(action, Action::Reply(_) | Action::Error(_)))
}

/// A miss is nearer if more patterns matched, and then if the difference lies deeper inside the value.
fn nearness(miss: &Miss) -> (usize, usize) {
    let depth = miss.mismatch.path.matches(['.', '[']).count();
    (miss.patterns_matched, depth)
}
