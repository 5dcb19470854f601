//! One call of a sequence: as it is planned, and as it was played.

use std::collections::BTreeSet;

use mcp_proctor_reports::Finding;
use serde_json::Value;

use super::extract::{Content, Locator, Observed};
use super::{days, marker};
use crate::connect::session::Call;

/// Later steps have greater ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StepId(pub u64);

#[derive(Clone, Debug, Default)]
pub struct Step {
    pub id: StepId,
    pub operation: usize,
    /// `null` stands for no `arguments` member at all.
    pub arguments: Value,
    pub links: Vec<Link>,
    pub drawn: Vec<Drawn>,
    /// Our reply if the server asks for a form to be filled in. By default we decline.
    pub answer: Option<Value>,
    /// The next step is sent without waiting for this one.
    pub overlaps_next: bool,
    /// It has a value that was chosen for being unusual.
    pub is_unusual: bool,
}

/// A random text in the place of a marker, which its pattern does not allow.
#[derive(Clone, Debug)]
pub struct Drawn {
    pub pointer: String,
    pub pattern: String,
}

/// An argument that was taken from an earlier step, and so is another when the sequence is played again.
#[derive(Clone, Debug)]
pub struct Link {
    /// The JSON pointer to the argument.
    pub pointer: String,
    pub origin: StepId,
    pub locator: Locator,
    /// What follows the value in the argument, such as a file's name after a folder.
    pub suffix: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Succeeded,
    /// With the server's words.
    Refused(String),
    /// The reply shows a bug, which is among the findings.
    Crashed,
    /// The call may have been a later one than that which ended the process.
    Died,
    Hung,
    /// It was not made, or something in between answered it.
    Unjudged,
}

pub struct Played {
    pub step: Step,
    pub ending: Ending,
    pub call: Option<Call>,
    pub content: Content,
    /// The values in the step's own arguments.
    pub sent: Vec<Observed>,
    pub findings: Vec<Finding>,
}

impl Link {
    pub fn with_suffix(&self, value: Value) -> Value {
        match value {
            Value::String(text) if !self.suffix.is_empty() => {
                format!("{}{}", text.trim_end_matches('/'), self.suffix).into()
            }
            other => other,
        }
    }
}

impl Step {
    pub fn is_same_call_as(&self, other: &Step) -> bool {
        self.operation == other.operation && self.arguments == other.arguments
    }

    /// Whether it is the same call, apart from its markers, its new days and the values that it takes from other steps.
    pub fn is_like(&self, other: &Step) -> bool {
        let shape = |step: &Step| {
            let mut arguments = step.arguments.clone();
            for pointer in step.links.iter().map(|it| &it.pointer).chain(step.drawn.iter().map(|it| &it.pointer)) {
                arguments.pointer_mut(pointer).map(Value::take);
            }
            days::masked(&marker::without_any(&arguments.to_string()))
        };
        self.operation == other.operation && shape(self) == shape(other)
    }

    /// The steps from which it takes values.
    pub fn origins(&self) -> impl Iterator<Item = StepId> {
        self.links.iter().map(|link| link.origin)
    }

    /// The markers in its arguments, in their order.
    pub fn markers(&self) -> Vec<String> {
        marker::all_in(&self.arguments.to_string()).map(|(marker, _)| marker).collect()
    }
}

impl Played {
    pub fn has_succeeded(&self) -> bool {
        self.ending == Ending::Succeeded
    }

    pub fn was_refused(&self) -> bool {
        matches!(self.ending, Ending::Refused(_))
    }

    /// Its result's prose and data, as one text.
    pub fn text(&self) -> String {
        let data = self.content.data.iter().map(Value::to_string);
        self.content.prose.iter().cloned().chain(data).collect::<Vec<_>>().join("\n")
    }

    /// The markers in its result.
    pub fn markers(&self) -> BTreeSet<String> {
        marker::all_in(&self.text()).map(|(marker, _)| marker).collect()
    }

    /// How often its result has this marker.
    pub fn count_of(&self, marker: &str) -> usize {
        marker::all_in(&self.text()).filter(|(found, _)| found == marker).count()
    }

    pub fn observed_at(&self, locator: &Locator) -> Option<&Observed> {
        let all = if matches!(locator, Locator::Argument(_)) { &self.sent } else { &self.content.values };
        all.iter().rfind(|observed| observed.locator == *locator)
    }

    pub fn value_at(&self, locator: &Locator) -> Option<&Value> {
        self.observed_at(locator).map(|observed| &observed.value)
    }
}
