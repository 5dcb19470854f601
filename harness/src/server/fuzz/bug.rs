//! The bugs that a run has found, each with its finding and the calls that show it.

use indexmap::IndexMap;
use mcp_proctor_reports::{Finding, Severity};
use mcp_proctor_scenarios::catalogue::{Tag, ids};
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
    cause: Cause,
}

/// What has led to a bug, by which one bug is known in several tools.
#[derive(Clone)]
enum Cause {
    /// The tools that wrote before a crash, the last of them that deleted, and the words of the crash.
    Crash {
        writers: Vec<String>,
        deleter: Option<String>,
        words: String,
    },
    /// The tool that gives a damaged text, and how it is damaged.
    Damage {
        reader: String,
        words: String,
    },
    Unknown,
}

impl Cause {
    fn new(finding: &Finding, earlier: &[&Operation], shower: &Operation) -> Cause {
        if finding.has_tag(Tag::Crash) {
            let writers = earlier.iter().filter(|it| !it.reads()).map(|it| it.name.clone()).collect();
            let deleter = earlier.iter().rfind(|it| it.deletes()).map(|it| it.name.clone());
            Cause::Crash { writers, deleter, words: outcome::gist(&finding.message) }
        } else if finding.requirement == ids::BUGS_TEXT_DAMAGED {
            let words = outcome::without_values(finding.message.rsplit('`').next().unwrap_or_default());
            Cause::Damage { reader: shower.name.clone(), words }
        } else {
            Cause::Unknown
        }
    }

    fn is_same_as(&self, other: &Cause) -> bool {
        match (self, other) {
            (Cause::Damage { reader, words }, Cause::Damage { reader: other_reader, words: other_words }) => {
                reader == other_reader && words == other_words
            }
            (
                Cause::Crash { writers, deleter, words },
                Cause::Crash { writers: other_writers, deleter: other_deleter, words: other_words },
            ) => {
                let follow_one_deletion = deleter.is_some() && deleter == other_deleter;
                let follow_one_write = !writers.is_empty() && writers.last() == other_writers.last();
                (words == other_words && (follow_one_deletion || follow_one_write))
                    || (follow_one_deletion && writers == other_writers)
            }
            _ => false,
        }
    }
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
        // A call that hangs only after a refusal is waiting for what that has left behind.
        if finding.requirement == ids::BUGS_CALL_HANGS
            && let Some(refused) = played[..shown_by].last().filter(|one| one.was_refused())
        {
            let (hung, refuser) = (&operations[symptom.operation], &operations[refused.step.operation]);
            finding.message =
                format!("after `{}` has refused a call, `{}` gives {}", refuser.name, hung.name, finding.message);
            (finding.about, finding.scenario) = (refuser.about(), Some(refuser.name.clone()));
        }
        let called: Vec<&Operation> = played.iter().map(|one| &operations[one.step.operation]).collect();
        let cause = Cause::new(&finding, &called[..shown_by], called[shown_by]);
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
            // One panic may first leave a call unanswered, and then end the process.
            let has_same_trace = !bug.finding.stderr.is_empty() && other.finding.stderr == bug.finding.stderr;
            (has_same_trace && other.finding.signature == bug.finding.signature)
                || (other.cause.is_same_as(&bug.cause) && other.finding.requirement == bug.finding.requirement)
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
        let line = format!("it shows with `{operation}` too");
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
