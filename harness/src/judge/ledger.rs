//! Verdicts as they add up: what was seen to hold, and one finding for each cause.

use foldhash::HashMap;
use mcp_proctor_scenarios::catalogue::{self, Level, Requirement, RequirementId};
use std::collections::BTreeSet;

use mcp_proctor_reports::{Finding, FindingCause, RequirementResult, RequirementStatus, Severity};
use mcp_proctor_scenarios::{Revision, Role, Transport};

#[derive(Clone, Debug, Default)]
pub struct Ledger {
    pub findings: Vec<Finding>,
    /// Our limits that left something unjudged, in words.
    pub limits: BTreeSet<String>,
    statuses: HashMap<(RequirementId, Role, Revision), RequirementStatus>,
    /// Each finding's position, by what makes it one cause.
    causes: HashMap<(FindingCause, Revision), usize>,
}

/// One cause is one finding in each revision.
fn cause(finding: &Finding) -> (FindingCause, Revision) {
    (finding.cause(), finding.revision)
}

impl Ledger {
    /// A finding with all that the catalogue says of its requirement, and no evidence yet.
    pub fn finding(
        requirement: &Requirement,
        role: Role,
        revision: Revision,
        transport: Transport,
        message: String,
    ) -> Finding {
        Finding {
            severity: match requirement.level(revision) {
                Some(Level::Must) => Severity::Error,
                Some(Level::Should | Level::Unclear) => Severity::Warning,
                Some(Level::Note) | None => Severity::Note,
            },
            headline: requirement.headline(role),
            help: requirement.help.clone(),
            spec: requirement.link(revision),
            ..Finding::new(requirement.id.as_str(), role, revision, transport, message)
        }
    }

    /// Whether the requirement has passed or failed already, so that another pass would change nothing.
    pub(super) fn is_judged(&self, id: RequirementId, role: Role, revision: Revision) -> bool {
        self.statuses.get(&(id, role, revision)).is_some_and(|status| *status >= RequirementStatus::Passed)
    }

    pub fn pass(&mut self, requirement: &'static Requirement, role: Role, revision: Revision) {
        self.raise((requirement.id, role, revision), RequirementStatus::Passed);
    }

    /// A verdict that rests on more than one conversation, which no rule can give.
    pub fn verdict(
        &mut self,
        id: RequirementId,
        role: Role,
        revision: Revision,
        transport: Transport,
        problem: Option<String>,
    ) {
        let requirement = id.requirement();
        match problem {
            None => self.pass(requirement, role, revision),
            Some(message) => self.add(Ledger::finding(requirement, role, revision, transport, message)),
        }
    }

    /// The subject lacks the feature that the requirement is about.
    pub fn set_aside(&mut self, requirement: &'static Requirement, role: Role, revision: Revision) {
        self.raise((requirement.id, role, revision), RequirementStatus::NotApplicable);
    }

    fn raise(&mut self, key: (RequirementId, Role, Revision), status: RequirementStatus) {
        let known = self.statuses.entry(key).or_insert(status);
        *known = status.max(*known);
    }

    /// Whether a finding would only add to the count of another, and so needs no evidence.
    pub fn knows(&self, finding: &Finding) -> bool {
        self.causes.get(&cause(finding)).is_some_and(|position| self.findings[*position].severity >= finding.severity)
    }

    pub fn add(&mut self, mut finding: Finding) {
        if let Some(requirement) = catalogue::get(&finding.requirement) {
            self.raise((requirement.id, finding.role, finding.revision), RequirementStatus::Failed);
        }
        let position = *self.causes.entry(cause(&finding)).or_insert(self.findings.len());
        let Some(first) = self.findings.get_mut(position) else { return self.findings.push(finding) };
        if finding.severity > first.severity {
            std::mem::swap(first, &mut finding);
        }
        first.absorb(&finding);
    }

    pub fn retain(&mut self, keep: impl Fn(&Finding) -> bool) {
        self.causes.clear();
        std::mem::take(&mut self.findings).into_iter().filter(keep).for_each(|finding| self.add(finding));
    }

    /// Takes back verdicts, passes and findings alike, as if their requirements had not been observed.
    pub fn forget(&mut self, chosen: impl Fn(&Requirement, Role, Revision) -> bool) {
        self.statuses.retain(|(id, role, revision), _| !chosen(id.requirement(), *role, *revision));
        self.retain(|it| catalogue::get(&it.requirement).is_none_or(|own| !chosen(own, it.role, it.revision)));
    }

    pub fn absorb(&mut self, other: Ledger) {
        self.limits.extend(other.limits);
        other.statuses.into_iter().for_each(|(key, status)| self.raise(key, status));
        other.findings.into_iter().for_each(|finding| self.add(finding));
    }

    /// The status of every requirement that binds `role` in a revision.
    pub fn requirements(&self, role: Role, revision: Revision, transport: Transport) -> Vec<RequirementResult> {
        let binding = catalogue::all().iter().filter(|entry| entry.binds(role) && entry.revisions.contains(revision));
        let result = |requirement: &'static Requirement| {
            let status = match self.statuses.get(&(requirement.id, role, revision)) {
                Some(status) => *status,
                None if requirement.applies(role, revision, transport) => RequirementStatus::NotObserved,
                None => RequirementStatus::NotApplicable,
            };
            RequirementResult::new(requirement.id.as_str(), role, revision, transport, status)
        };
        binding.map(result).collect()
    }
}
