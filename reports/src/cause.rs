//! Decides when two findings have the same cause, and joins them. The judge, merging and the renderers all use this.

use mcp_proctor_scenarios::Role;

use crate::model::{Finding, Severity};

/// How many other messages a finding keeps in [`Finding::also`].
const MAX_OTHER_MESSAGES: usize = 15;

/// What findings with one cause have in common, whatever their revision, transport and severity.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FindingCause {
    subject: Option<String>,
    role: Role,
    requirement: String,
    signature: Option<String>,
    /// A user's expectations all share one requirement, so their scenario, file and line tell them apart.
    scenario: Option<String>,
    file_and_line: Option<(String, usize)>,
}

/// Findings are shown as one if they have the same cause and the same effect on the verdict.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct GroupKey {
    cause: FindingCause,
    severity: Severity,
    is_known: bool,
}

impl Finding {
    #[doc(hidden)]
    pub fn cause(&self) -> FindingCause {
        let location = if self.is_scenarios_own() { self.location.as_ref() } else { None };
        FindingCause {
            subject: self.subject.clone(),
            role: self.role,
            requirement: self.requirement.clone(),
            signature: self.signature.clone(),
            scenario: self.failed_scenario().map(str::to_owned),
            file_and_line: location.map(|location| (location.file.clone(), location.line)),
        }
    }

    pub(crate) fn group_key(&self) -> GroupKey {
        GroupKey { cause: self.cause(), severity: self.severity, is_known: self.known.is_some() }
    }

    /// Whether [`Finding::absorb`] would keep this message of a later occurrence.
    #[doc(hidden)]
    pub fn has_room_for(&self, message: &str) -> bool {
        let is_new = message != self.message && !self.also.iter().any(|known| known == message);
        is_new && self.also.len() < MAX_OTHER_MESSAGES
    }

    /// Adds the count of `other`, which has the same cause, and those of its messages that are new.
    /// If no SDK has one of the two, the author has something to mend, so no SDK is named.
    #[doc(hidden)]
    pub fn absorb(&mut self, other: &Finding) {
        self.count = self.count.saturating_add(other.count);
        if self.sdks.is_empty() || other.sdks.is_empty() {
            self.sdks.clear();
        } else {
            let new: Vec<String> = other.sdks.iter().filter(|sdk| !self.sdks.contains(sdk)).cloned().collect();
            self.sdks.extend(new);
        }
        for message in std::iter::once(&other.message).chain(&other.also) {
            if self.has_room_for(message) {
                self.also.push(message.clone());
            }
        }
    }
}
