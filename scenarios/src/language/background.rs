//! Refuses a scenario in which the expectation of a `background` step would never be checked.
//!
//! The reply to such a step is checked only by an `await`, or by the end of the `parallel` block that it is in. If
//! its block ends first, or its connection is closed, it is dropped in silence, and a wrong test would pass.
//!
//! We follow the steps as the player would, once for each revision and transport. A condition that only the server can
//! decide might go either way, so we refuse only what is wrong however it goes.

use std::collections::{HashMap, HashSet};

use super::{Action, Exchange, Payload, Scenario, Step};
use crate::revision::{Revision, Revisions};
use crate::wire::Transport;
use crate::yaml::Diagnostic;

/// Identifies a step by its address. Its place would not do, because a YAML alias repeats a step.
type StepId = *const Step;

pub(super) fn check(scenario: &Scenario) -> Result<(), Diagnostic> {
    let steps = scenario.all_steps();
    check_labels(&steps)?;
    if steps.iter().all(|step| background_of(step).is_none()) {
        return Ok(());
    }
    let mut results = Results::default();
    for revision in Revisions::ALL.iter() {
        for transport in [Transport::Stdio, Transport::Http, Transport::Sse, Transport::Memory] {
            if scenario.heading.when.applies_to(revision, transport) {
                DryRun::new(revision, transport, &mut results).follow_scenario(scenario);
            }
        }
    }
    // A misplaced `await` also leaves its step unchecked, and its message says more.
    for step in &steps {
        if let (Action::Await(label), Some(end)) = (&step.action, results.failure_of(*step)) {
            return Err(misplaced_await(step, label, end));
        }
    }
    for step in &steps {
        if let Some((label, exchange)) = background_of(step)
            && (exchange.expect.is_written() || exchange.within.is_some())
            && let Some(end) = results.failure_of(*step)
        {
            return Err(unchecked_step(step, label, end));
        }
    }
    Ok(())
}

/// Refuses an `await` or a `cancel` of a label that no earlier step has.
fn check_labels(steps: &[&Step]) -> Result<(), Diagnostic> {
    let mut labels = Vec::new();
    for step in steps {
        if let Some((label, _)) = background_of(step) {
            labels.push(label);
        }
        if let Action::Await(label) | Action::Cancel(label) = &step.action
            && !labels.contains(&label.as_str())
        {
            let error = step.place.unknown("background label", label, &labels);
            if labels.is_empty() {
                return Err(error.with_help(format!("add `background: {label}` to an earlier step")));
            }
            return Err(error);
        }
    }
    Ok(())
}

fn background_of(step: &Step) -> Option<(&str, &Exchange)> {
    let Action::Exchange(exchange) = &step.action else { return None };
    Some((exchange.background.as_deref()?, exchange))
}

fn misplaced_await(step: &Step, label: &str, end: End) -> Diagnostic {
    let (problem, help) = match end {
        End::BlockEnded => (
            "was cancelled at the end of its block",
            "move the `await` into the same list of steps as the `background` step",
        ),
        End::Awaited => ("has already been awaited", "remove this `await`"),
        End::Cancelled => ("has already been cancelled", "remove the `cancel` or the `await`"),
        End::Disconnected => ("was dropped when its connection was closed", "move the `await` before the `disconnect`"),
        End::NotStarted => ("is never started when this step is played", "give both steps the same `when`"),
    };
    step.place.error(format!("there is nothing to await: the background step `{label}` {problem}")).with_help(help)
}

fn unchecked_step(step: &Step, label: &str, end: End) -> Diagnostic {
    let help = match end {
        End::Cancelled => format!("use `await: {label}` in place of the `cancel`, or remove what this step expects"),
        End::Disconnected => format!("add `await: {label}` before the `disconnect`, or remove what this step expects"),
        _ => format!("add `await: {label}` later in the same list of steps, or remove what this step expects"),
    };
    step.place.error("this background step is never awaited, so what it expects would never be checked").with_help(help)
}

/// Why a label has no running step.
#[derive(Clone, Copy)]
enum End {
    NotStarted,
    BlockEnded,
    Awaited,
    Cancelled,
    Disconnected,
}

/// What the dry runs have found about each `background` and `await` step.
#[derive(Default)]
struct Results {
    /// The background steps that are checked, and the `await` steps that find one, in at least one dry run.
    worked: HashSet<StepId>,
    /// Why a step did not work, from the first dry run in which it did not.
    failed: HashMap<StepId, End>,
}

impl Results {
    fn failure_of(&self, step: StepId) -> Option<End> {
        if self.worked.contains(&step) { None } else { self.failed.get(&step).copied() }
    }
}

/// A background step that may still be running.
struct Started<'a> {
    step: &'a Step,
    label: &'a str,
    /// `None` if it depends on the server which connection the step is sent on.
    connection: Option<&'a str>,
    /// The number of blocks around the step. It is cancelled when the innermost of them ends.
    block_depth: usize,
    /// The value of [`DryRun::uncertain_depth`] for its block.
    uncertain_depth: usize,
    /// Whether the step might not be running: its `when` depends on the server, or an `await` might have taken it.
    is_uncertain: bool,
}

/// Follows a scenario's steps for one revision and transport, without sending anything.
struct DryRun<'a> {
    revision: Revision,
    transport: Transport,
    results: &'a mut Results,
    running: Vec<Started<'a>>,
    /// How the latest step with each label ended.
    ended: HashMap<&'a str, End>,
    connection: Option<&'a str>,
    block_depth: usize,
    /// How many of the blocks around the current step might be skipped.
    uncertain_depth: usize,
}

impl<'a> DryRun<'a> {
    fn new(revision: Revision, transport: Transport, results: &'a mut Results) -> DryRun<'a> {
        DryRun {
            revision,
            transport,
            results,
            running: Vec::new(),
            ended: HashMap::new(),
            connection: Some("main"),
            block_depth: 0,
            uncertain_depth: 0,
        }
    }

    fn follow_scenario(&mut self, scenario: &'a Scenario) {
        self.follow_block(&scenario.setup);
        self.follow_block(&scenario.steps);
        // Each step of `cleanup` is played as a block of its own.
        for step in &scenario.cleanup {
            self.follow_block(std::slice::from_ref(step));
        }
    }

    fn follow_block(&mut self, steps: &'a [Step]) {
        self.block_depth += 1;
        for step in steps {
            self.follow_step(step, false);
        }
        let depth = self.block_depth;
        self.end_all(End::BlockEnded, |started| started.block_depth == depth);
        self.block_depth -= 1;
    }

    fn follow_step(&mut self, step: &'a Step, in_parallel: bool) {
        if !step.when.applies_to(self.revision, self.transport) {
            return;
        }
        let is_uncertain = step.when.depends_on_peer();
        let depth_before = self.uncertain_depth;
        if is_uncertain || may_leave_out_steps(&step.action) {
            self.uncertain_depth += 1;
        }
        if let Some((label, exchange)) = background_of(step) {
            // `parallel` checks all its replies at its end, and `list` and `task` never run in the background.
            if in_parallel || matches!(exchange.payload, Payload::List(_) | Payload::Task(_)) {
                self.results.worked.insert(step);
            }
            self.running.push(Started {
                step,
                label,
                connection: self.connection,
                block_depth: self.block_depth,
                uncertain_depth: depth_before,
                is_uncertain,
            });
        }
        match &step.action {
            Action::Await(label) => self.follow_await(step, label),
            Action::Cancel(label) => self.end_latest(label, End::Cancelled),
            Action::Group(steps) => self.follow_block(steps),
            Action::Use(used) => used.steps.iter().for_each(|step| self.follow_step(step, in_parallel)),
            Action::ForEach(each) if !in_parallel => self.follow_block(&each.steps),
            Action::ForEach(each) => self.follow_parallel(&each.steps),
            Action::Parallel(steps) => self.follow_parallel(steps),
            Action::Connect { name, .. } => {
                self.connection = if self.uncertain_depth == 0 { Some(name) } else { None };
            }
            Action::Disconnect(name) => {
                let depth = self.uncertain_depth;
                self.end_all(End::Disconnected, |started| {
                    started.connection == Some(name) && started.uncertain_depth >= depth
                });
            }
            _ => {}
        }
        self.uncertain_depth = depth_before;
    }

    fn follow_parallel(&mut self, steps: &'a [Step]) {
        for step in steps {
            self.follow_step(step, true);
        }
    }

    /// An `await` takes the latest step with its label. If that one might not be running, it might take the one before.
    fn follow_await(&mut self, step: &Step, label: &str) {
        let end = self.ended.get(label).copied().unwrap_or(End::NotStarted);
        self.results.failed.entry(step).or_insert(end);
        for started in self.running.iter_mut().rev().filter(|started| started.label == label) {
            self.results.worked.insert(step);
            self.results.worked.insert(started.step);
            if !started.is_uncertain {
                started.is_uncertain = true;
                break;
            }
        }
        self.end_latest(label, End::Awaited);
    }

    /// Ends the latest step with this label, unless the current step might be skipped while that one runs.
    fn end_latest(&mut self, label: &str, end: End) {
        let Some(position) = self.running.iter().rposition(|started| started.label == label) else { return };
        if self.running[position].uncertain_depth >= self.uncertain_depth {
            let started = self.running.remove(position);
            self.record_end(&started, end);
        }
    }

    fn end_all(&mut self, end: End, is_ended: impl Fn(&Started<'a>) -> bool) {
        let ended: Vec<Started<'a>> = self.running.extract_if(.., |started| is_ended(started)).collect();
        for started in ended {
            self.record_end(&started, end);
        }
    }

    fn record_end(&mut self, started: &Started<'a>, end: End) {
        self.ended.insert(started.label, end);
        self.results.failed.entry(started.step).or_insert(end);
    }
}

/// Whether the scenario can go on to pass without some of the steps inside `action` being played.
fn may_leave_out_steps(action: &Action) -> bool {
    match action {
        Action::ForEach(_) => true,
        Action::Group(steps) => steps.iter().any(|step| match &step.action {
            Action::Exchange(exchange) if exchange.may_be_slow => true,
            _ => step.or_skip.is_some(),
        }),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::yaml;

    /// Reads a scenario with these keys. `START` stands for a background step `b` that expects a result.
    fn parse(keys: &str) -> Result<Scenario, Diagnostic> {
        let keys = keys.replace("START", "request: ping, background: b, result: {}");
        Scenario::parse(&yaml(&format!("{{name: a, {keys}}}")))
    }

    #[test]
    fn an_expectation_that_would_never_be_checked_is_refused() {
        for (keys, problem) in [
            ("steps: [{group: [{START}]}, {await: b}]", "end of its block"),
            ("steps: [{for_each: [1], steps: [{START}]}, {await: b}]", "end of its block"),
            ("steps: [{parallel: [{group: [{START}]}]}, {await: b}]", "end of its block"),
            ("setup: [{START}], steps: [{await: b}]", "end of its block"),
            ("steps: [{START}], cleanup: [{await: b}]", "end of its block"),
            ("steps: [{wait: 1s}], cleanup: [{START}, {await: b}]", "end of its block"),
            ("steps: [{await: b}, {START}]", "add `background: b`"),
            ("steps: [{START}, {await: b}, {await: b}]", "already been awaited"),
            ("steps: [{START}, {group: [{await: b}]}, {await: b}]", "already been awaited"),
            ("steps: [{for_each: [1], steps: [{START}, {await: b}, {await: b}]}]", "already been awaited"),
            ("steps: [{START}, {cancel: b}, {await: b}]", "already been cancelled"),
            ("steps: [{START}, {disconnect: main}, {await: b}]", "connection was closed"),
            ("steps: [{START, when: {revisions: modern}}, {await: b, when: {revisions: legacy}}]", "same `when`"),
            ("steps: [{START}]", "never awaited"),
            ("steps: [{START}, {cancel: b}]", "in place of the `cancel`"),
            ("steps: [{START}, {START}, {await: b}]", "never awaited"),
            ("steps: [{request: ping, background: b, within: 1s}]", "never awaited"),
        ] {
            let error = parse(keys).err().unwrap_or_else(|| panic!("accepted: {keys}")).to_string();
            assert!(error.contains(problem) && error.contains("help"), "{keys}\n{error}");
        }
    }

    #[test]
    fn an_expectation_that_can_be_checked_is_accepted() {
        for keys in [
            "steps: [{START}, {await: b}, {START}, {await: b}]",
            "steps: [{START}, {START}, {await: b}, {await: b}]",
            "steps: [{START}, {group: [{await: b}]}]",
            "steps: [{START}, {for_each: [1], steps: [{await: b}]}]",
            "steps: [{for_each: [1, 2], steps: [{START}, {await: b}]}]",
            "steps: [{parallel: [{START}]}]",
            "steps: [{parallel: [{for_each: [1], steps: [{START}]}]}, {await: b}]",
            "steps: [{START}, {connect: other}, {disconnect: other}, {await: b}]",
            "steps: [{START, when: {revisions: modern}}, {await: b}]",
            "steps: [{START}, {cancel: b, when: {revisions: modern}}, {await: b, when: {revisions: legacy}}]",
            "steps: [{START}, {await: b, when: {tools: t}}, {await: b, when: {capabilities: '!tools'}}]",
            "steps: [{START, when: {tools: t}}, {START, when: {capabilities: '!tools'}}, {await: b}]",
            "steps: [{list: tools, background: b, result: {}}]",
            "steps: [{request: ping, background: b}]",
            "steps: [{request: ping, background: b, anything: true}], cleanup: [{cancel: b}]",
        ] {
            parse(keys).unwrap_or_else(|error| panic!("{keys}\n{error}"));
        }
    }
}
