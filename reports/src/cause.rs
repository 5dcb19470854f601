//! When two findings have the same cause. The ledger, merging and the renderers all ask here.

use mcp_proctor_scenarios::Role;

use crate::Finding;

/// What findings with one cause have in common, whatever their revision, transport and severity.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FindingCause {
    subject: Option<String>,
    role: Role,
    requirement: String,
    /// A user's expectations all share one requirement, so their scenario, file and line tell them apart.
    scenario: Option<String>,
    file_and_line: Option<(String, usize)>,
}

impl Finding {
    /// The `requirement` of a finding on something that a scenario expects, and that the specification does not.
    pub const EXPECTATION: &str = "scenario.expectation";
    /// The `requirement` of a finding on a scenario's time limit.
    pub const BUDGET: &str = "scenario.budget";

    /// Whether it breaks a scenario's own expectation or time limit.
    pub fn is_scenarios_own(&self) -> bool {
        self.requirement == Finding::EXPECTATION || self.requirement == Finding::BUDGET
    }

    pub fn cause(&self) -> FindingCause {
        let location = self.location.as_ref().filter(|_| self.is_scenarios_own());
        FindingCause {
            subject: self.subject.clone(),
            role: self.role,
            requirement: self.requirement.clone(),
            scenario: self.failed_scenario().map(str::to_owned),
            file_and_line: location.map(|location| (location.file.clone(), location.line)),
        }
    }
}
