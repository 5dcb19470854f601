//! The bugs that a run has found, each with its finding and the calls that show it.

use indexmap::IndexMap;
use mcp_proctor_reports::{Finding, Severity};
use mcp_proctor_scenarios::catalogue::Tag;
use parking_lot::Mutex;
use serde_json::{Map, Value};

use super::extract::Locator;
use super::operation::Operation;
use super::properties::Mended;
use super::replay::with_origins;
use super::step::{Played, Step};
use super::symptom::{self, BugKey, Symptom};

#[derive(Clone)]
pub struct Bug {
    pub finding: Finding,
    pub calls: Vec<BugCall>,
    /// The position in `calls` of the one that shows the bug.
    pub shown_by: usize,
    /// For a bug that shows no error.
    pub mended: Option<Mended>,
}

#[derive(Clone)]
pub struct BugCall {
    pub step: Step,
    pub method: &'static str,
    pub params: Map<String, Value>,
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
            BugCall { step: one.step.clone(), method: operation.method(), params, numbers }
        };
        let shown_by = played.iter().position(|one| one.step.id == symptom.shown_by).unwrap_or_default();
        Bug { finding, calls: played.iter().map(call).collect(), shown_by, mended: symptom.mended.clone() }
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

    pub(super) fn note_that_it_did_not_recur(&self, key: &BugKey) {
        if let Some(bug) = self.0.lock().get_mut(key) {
            bug.finding.also.push("the same calls did not show it again, so it may depend on timing".to_owned());
        }
    }
}
