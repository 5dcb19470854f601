//! The sequences that apply to one server, and which of them each start plays.

use std::time::Duration;

use mcp_proctor_reports::bench::Operation;
use mcp_proctor_scenarios::language::{Action, Exchange, Payload, Scenario, Step, Variables};

/// The variable that numbers the starts of a run.
pub const ITERATION: &str = "iteration";
/// 2⁶⁴ divided by the golden ratio.
const GOLDEN_STEP: u64 = 0x9E37_79B9_7F4A_7C15;

#[derive(Default)]
pub struct Mix {
    pub sequences: Vec<Sequence>,
    /// An empty row of the report for each request.
    pub operations: Vec<Operation>,
    /// An empty row for each sequence of several requests, which is timed as a whole too.
    pub totals: Vec<Operation>,
    /// The names of the scenarios that do not apply to this server.
    pub left_out: Vec<String>,
    total_weight: u64,
}

/// A scenario, with only the steps that apply.
pub struct Sequence {
    pub scenario: Scenario,
    pub variables: Variables,
    /// For each step, its index in [`Mix::operations`]. A `wait` has that of the next request.
    pub operations: Vec<usize>,
    /// Its index in [`Mix::totals`].
    pub total: Option<usize>,
    /// Whether it may use `${iteration}`. If not, its first request is the same every time.
    pub reads_iteration: bool,
    /// The sum of the weights up to and including its own.
    cumulative_weight: u64,
}

impl Sequence {
    pub fn timeout(&self, step: &Step, default: Duration) -> Duration {
        step.timeout.or(self.scenario.timeout).unwrap_or(default)
    }
}

impl Mix {
    pub fn add(&mut self, scenario: Scenario, variables: Variables) {
        let name = &scenario.heading.name;
        let has_several_requests = scenario.steps.iter().filter_map(exchange).count() > 1;
        let mut operations = Vec::new();
        for (step, number) in scenario.steps.iter().zip(1..) {
            operations.push(self.operations.len());
            let what = match exchange(step).map(|exchange| &exchange.payload) {
                Some(Payload::Request { method: what, .. } | Payload::Tool { name: what, .. }) => what.literal(),
                _ => continue,
            };
            let step_name = format!("{name}: {number}. {}", what.unwrap_or("request"));
            self.operations.push(Operation::named(if has_several_requests { &step_name } else { name }));
        }
        let mut total = None;
        if has_several_requests {
            total = Some(self.totals.len());
            self.totals.push(Operation::named(format!("{name}: whole")));
        }
        self.total_weight += u64::from(scenario.weight.get());
        self.sequences.push(Sequence {
            reads_iteration: scenario.heading.place.source.text.contains(ITERATION),
            scenario,
            variables,
            operations,
            total,
            cumulative_weight: self.total_weight,
        });
    }

    /// The index of the sequence for a start. Multiples of the golden ratio spread the sequences evenly by weight, and
    /// in the same way in every run.
    pub fn choose(&self, iteration: u64) -> usize {
        let fraction = iteration.wrapping_mul(GOLDEN_STEP);
        let point = ((u128::from(fraction) * u128::from(self.total_weight)) >> 64) as u64;
        self.sequences.partition_point(|sequence| sequence.cumulative_weight <= point)
    }

    pub fn calls_tools(&self) -> bool {
        let steps = self.sequences.iter().flat_map(|sequence| sequence.scenario.all_steps());
        steps.filter_map(exchange).any(Exchange::may_call_tool)
    }

    pub fn has_cleanup(&self) -> bool {
        self.sequences.iter().any(|sequence| !sequence.scenario.cleanup.is_empty())
    }
}

/// What a step sends and expects, unless it is a `wait`.
pub fn exchange(step: &Step) -> Option<&Exchange> {
    if let Action::Exchange(exchange) = &step.action { Some(exchange) } else { None }
}
