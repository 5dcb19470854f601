//! The bugs that a run has found, each with its finding and the calls that show it.

use indexmap::IndexMap;
use mcp_proctor_reports::{Finding, Severity};
use mcp_proctor_scenarios::catalogue::{Tag, ids};
use mcp_proctor_scenarios::json;
use parking_lot::Mutex;
use serde_json::{Map, Value};

use super::extract::Locator;
use super::operation::Operation;
use super::properties::Mended;
use super::replay::with_origins;
use super::step::{Played, Step};
use super::symptom::{self, BugKey, Symptom};
use crate::tools::outcome;

#[derive(Clone)]
pub struct Bug {
    pub finding: Finding,
    pub calls: Vec<BugCall>,
    /// The position in `calls` of the one that shows the bug.
    pub shown_by: usize,
    /// For a bug that shows no error.
    pub mended: Option<Mended>,
    cause: Option<Cause>,
}

/// What has led to a crash. Crashes that have this in common are one bug.
#[derive(Clone, PartialEq, Eq)]
enum Cause {
    /// The tools that were called, of which the last has deleted something.
    Deletion(Vec<String>),
    /// The last tool that wrote, and the words of the crash.
    Write(String, String),
}

#[derive(Clone)]
pub struct BugCall {
    pub step: Step,
    pub method: &'static str,
    pub params: Map<String, Value>,
    /// How many blocks of content its result had.
    pub blocks: usize,
    /// The places in its result that held numbers.
    numbers: Vec<Locator>,
}

impl BugCall {
    pub fn gives_number_at(&self, locator: &Locator) -> bool {
        self.numbers.contains(locator)
    }
}

impl Bug {
    pub(super) fn new(symptom: &Symptom, played: &[&Played], operations: &[Operation]) -> Bug {
        let origins_of_controls = with_origins(played.iter().map(|one| &one.step), symptom.controls.iter().copied());
        let is_for_control = |one: &Played| origins_of_controls.iter().any(|step| step.id == one.step.id);
        let wanted = played.iter().filter(|one| !is_for_control(one)).map(|one| one.step.id);
        let steps = with_origins(played.iter().map(|one| &one.step), wanted.chain(symptom.steps.iter().copied()));
        let played: Vec<&Played> =
            played.iter().copied().filter(|one| steps.iter().any(|step| step.id == one.step.id)).collect();
        let played = &played[..];
        let mut finding = symptom::finding_with_calls(symptom, played, operations);
        finding.scenario = Some(operations[symptom.operation].name.clone());
        if finding.has_tag(Tag::Crash) {
            finding.severity = Severity::Error;
        }
        let call = |one: &&Played| {
            let operation = &operations[one.step.operation];
            let params = operation.params(&one.step.arguments);
            let numbers =
                one.content.values.iter().filter(|it| it.value.is_number()).map(|it| it.locator.clone()).collect();
            let result = one.call.as_ref().and_then(|call| call.result());
            let blocks = result.map_or(0, |result| json::items(&result["content"]).len());
            BugCall { step: one.step.clone(), method: operation.method(), params, blocks, numbers }
        };
        let shown_by = played.iter().position(|one| one.step.id == symptom.shown_by).unwrap_or_default();
        // A call that hangs only after a refusal is waiting for what that has left behind.
        if finding.requirement == ids::BUGS_CALL_HANGS
            && let Some(refused) = played[..shown_by].last().filter(|one| one.was_refused())
        {
            let (hung, refuser) = (&operations[symptom.operation], &operations[refused.step.operation]);
            finding.message =
                format!("after `{}` has refused a call, `{}` gives {}", refuser.name, hung.name, finding.message);
            (finding.about, finding.scenario) = (refuser.about(), Some(refuser.name.clone()));
        }
        let earlier = played[..shown_by].iter().map(|one| &operations[one.step.operation]);
        let writes: Vec<&Operation> = earlier.filter(|operation| !operation.reads()).collect();
        let cause = writes.last().filter(|_| finding.has_tag(Tag::Crash)).map(|last| match last.deletes() {
            true => Cause::Deletion(writes.iter().map(|write| write.name.clone()).collect()),
            false => Cause::Write(last.name.clone(), outcome::gist(&finding.message)),
        });
        Bug { finding, calls: played.iter().map(call).collect(), shown_by, mended: symptom.mended.clone(), cause }
    }
}

/// It can be read at any time, as when the run is interrupted.
#[derive(Default)]
pub struct FoundBugs(Mutex<IndexMap<BugKey, Bug>>);

impl FoundBugs {
    pub fn all(&self) -> Vec<Bug> {
        self.0.lock().values().cloned().collect()
    }

    pub fn findings(&self) -> Vec<Finding> {
        self.0.lock().values().map(|bug| bug.finding.clone()).collect()
    }

    pub(super) fn count(&self) -> usize {
        self.0.lock().len()
    }

    pub(super) fn has(&self, key: &BugKey) -> bool {
        self.0.lock().contains_key(key)
    }

    /// Takes the place of an earlier version of the same bug.
    pub(super) fn keep(&self, key: BugKey, bug: Bug) {
        self.0.lock().insert(key, bug);
    }

    /// For a bug that is shrunk. If an earlier one has its cause, it becomes a line of that.
    pub(super) fn keep_unless_same_cause(&self, key: BugKey, bug: Bug) {
        let mut bugs = self.0.lock();
        let is_same = |other: &Bug| {
            bug.cause.is_some() && other.cause == bug.cause && other.finding.requirement == bug.finding.requirement
        };
        let earlier = bugs.iter().take_while(|(other, _)| **other != key).find(|(_, other)| is_same(other));
        let Some(same) = earlier.map(|(key, _)| key.clone()) else { return drop(bugs.insert(key, bug)) };
        drop(bugs);
        self.merge(&key, &same, bug.finding.about.name().unwrap_or_default());
    }

    /// Drops the bug `consequence`, if it is there, and names its `operation` in the finding on its `cause`.
    pub(super) fn merge(&self, consequence: &BugKey, cause: &BugKey, operation: &str) {
        let mut bugs = self.0.lock();
        bugs.shift_remove(consequence);
        let line = format!("after the same calls, `{operation}` fails too");
        if let Some(Bug { finding, .. }) = bugs.get_mut(cause)
            && finding.about.name() != Some(operation)
            && !finding.also.contains(&line)
        {
            finding.also.push(line);
        }
    }

    pub(super) fn note_that_it_did_not_recur(&self, key: &BugKey) {
        if let Some(bug) = self.0.lock().get_mut(key) {
            bug.finding.also.push("the same calls did not show it again, so it may depend on timing".to_owned());
        }
    }
}
