//! The verdicts of a run as they add up: the status of each requirement, and one finding for each cause.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use mcp_proctor_reports::{Finding, FindingCause, RequirementResult, RequirementStatus, Severity};
use mcp_proctor_scenarios::catalogue::{self, Level, Requirement, RequirementId};
use mcp_proctor_scenarios::{Revision, Role, Transport};

/// Bounds on the names that are remembered, since a server may list any number of any length.
const MAX_NAMES: usize = 20_000;
const MAX_NAME_BYTES: usize = 128;

#[derive(Clone, Debug, Default)]
pub struct Ledger {
    pub findings: Vec<Finding>,
    /// A sentence for each limit of ours that left something unjudged.
    pub limits: BTreeSet<String>,
    statuses: HashMap<(RequirementId, Role, Revision), RequirementStatus>,
    /// The position in `findings` of the finding for each cause and revision.
    positions: HashMap<(FindingCause, Revision), usize>,
    /// The names of the tools and prompts that were listed or called, which masking must leave readable.
    names: HashSet<String>,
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
    pub(super) fn has_verdict(&self, id: RequirementId, role: Role, revision: Revision) -> bool {
        self.statuses.get(&(id, role, revision)).is_some_and(|status| *status >= RequirementStatus::Passed)
    }

    pub fn pass(&mut self, requirement: &'static Requirement, role: Role, revision: Revision) {
        self.raise_status((requirement.id, role, revision), RequirementStatus::Passed);
    }

    /// Fails a requirement if there is a `problem`, and passes it otherwise. This is for verdicts that no rule can give,
    /// because they rest on more than one conversation.
    pub fn verdict(
        &mut self,
        id: RequirementId,
        role: Role,
        revision: Revision,
        transport: Transport,
        problem: Option<String>,
    ) {
        match problem {
            None => self.pass(id.requirement(), role, revision),
            Some(message) => self.add(Ledger::finding(id.requirement(), role, revision, transport, message)),
        }
    }

    /// Marks a requirement as not applicable, because the subject lacks the feature that it is about.
    pub fn mark_not_applicable(&mut self, requirement: &'static Requirement, role: Role, revision: Revision) {
        self.raise_status((requirement.id, role, revision), RequirementStatus::NotApplicable);
    }

    /// A status only ever rises: one failure outweighs any number of passes.
    fn raise_status(&mut self, key: (RequirementId, Role, Revision), status: RequirementStatus) {
        let known = self.statuses.entry(key).or_insert(status);
        *known = status.max(*known);
    }

    /// Whether a finding would only add to the count of an earlier one, and so needs no evidence.
    pub fn knows(&self, finding: &Finding) -> bool {
        let position = self.positions.get(&(finding.cause(), finding.revision));
        position.is_some_and(|position| self.findings[*position].severity >= finding.severity)
    }

    /// Adds a finding, or counts it with an earlier one of the same cause. Of the two, the more severe is shown.
    pub fn add(&mut self, mut finding: Finding) {
        if let Some(id) = RequirementId::named(&finding.requirement) {
            self.raise_status((id, finding.role, finding.revision), RequirementStatus::Failed);
        }
        let position = *self.positions.entry((finding.cause(), finding.revision)).or_insert(self.findings.len());
        match self.findings.get_mut(position) {
            None => self.findings.push(finding),
            Some(shown) => {
                if finding.severity > shown.severity {
                    std::mem::swap(shown, &mut finding);
                }
                shown.absorb(&finding);
            }
        }
    }

    /// Drops the other findings. The statuses of their requirements stay.
    pub fn retain(&mut self, keep: impl Fn(&Finding) -> bool) {
        self.positions.clear();
        for finding in std::mem::take(&mut self.findings).into_iter().filter(keep) {
            self.add(finding);
        }
    }

    /// Takes back passes and findings alike, as if the chosen requirements had not been observed.
    pub fn forget(&mut self, is_chosen: impl Fn(&Requirement, Role, Revision) -> bool) {
        self.statuses.retain(|(id, role, revision), _| !is_chosen(id.requirement(), *role, *revision));
        self.retain(|finding| {
            let requirement = catalogue::get(&finding.requirement);
            !requirement.is_some_and(|requirement| is_chosen(requirement, finding.role, finding.revision))
        });
    }

    /// Adds all that another ledger holds.
    pub fn absorb(&mut self, other: Ledger) {
        self.limits.extend(other.limits);
        for (key, status) in other.statuses {
            self.raise_status(key, status);
        }
        for finding in other.findings {
            self.add(finding);
        }
        for name in &other.names {
            self.note_name(name);
        }
    }

    pub(super) fn note_name(&mut self, name: &str) {
        let has_room = self.names.len() < MAX_NAMES && name.len() <= MAX_NAME_BYTES;
        if has_room && !self.names.contains(name) {
            self.names.insert(name.to_owned());
        }
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &String> {
        self.names.iter()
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
