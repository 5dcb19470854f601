//! The verdicts of a run as they add up: the status of each requirement, and one finding for each cause.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use mcp_proctor_reports::{Finding, FindingCause, Mark, RequirementResult, RequirementStatus, Severity};
use mcp_proctor_scenarios::catalogue::{self, Level, Requirement, RequirementId, Tag, ids, sdks};
use mcp_proctor_scenarios::wire::Listing;
use mcp_proctor_scenarios::{Revision, Role, Transport};
use serde_json::Value;

use super::names::Names;

type StatusKey = (RequirementId, Role, Revision);

#[derive(Clone, Debug, Default)]
pub struct Ledger {
    pub findings: Vec<Finding>,
    /// Exceptions that only a stack trace can tell from refusals. No report has them until one does.
    pub suspicions: Vec<Finding>,
    /// A sentence for each limit of ours that left something unjudged.
    pub limits: BTreeSet<String>,
    statuses: HashMap<StatusKey, RequirementStatus>,
    /// The requirements that count as not observed even if they have passed somewhere.
    withheld: HashSet<StatusKey>,
    /// The position in `findings` of the finding for each cause and revision.
    positions: HashMap<(FindingCause, Revision), usize>,
    pub(super) names: Names,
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
                Some(Level::Should | Level::Unclear | Level::Bug) => Severity::Warning,
                Some(Level::Note) | None => Severity::Note,
            },
            headline: requirement.headline(role),
            help: requirement.help.clone(),
            sdks: if role == Role::Server {
                sdks::that_break(requirement.id.as_str(), revision, transport, None)
            } else {
                Vec::new()
            },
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
    fn raise_status(&mut self, key: StatusKey, status: RequirementStatus) {
        let known = self.statuses.entry(key).or_insert(status);
        *known = status.max(*known);
    }

    /// Whether a finding would be shown or have its message kept, and not only add to the count of an earlier one.
    pub(super) fn would_show(&self, finding: &Finding) -> bool {
        let Some(position) = self.positions.get(&(finding.cause(), finding.revision)) else { return true };
        let earlier = &self.findings[*position];
        finding.severity > earlier.severity || earlier.has_room_for(&finding.message)
    }

    /// Adds a finding, or counts it with an earlier one of the same cause. Of the two, the more severe is shown.
    ///
    /// Of two findings in one scenario, one of which `explains` the other in the catalogue, only the cause is kept.
    pub fn add(&mut self, mut finding: Finding) {
        if self.findings.iter().any(|cause| explains(cause, &finding)) {
            return self.withhold_pass(&finding);
        }
        if self.findings.iter().any(|consequence| explains(&finding, consequence)) {
            self.drop_consequences_of(&finding);
        }
        if let Some(key) = status_key(&finding) {
            self.raise_status(key, RequirementStatus::Failed);
        }
        if finding.location.is_none()
            && finding.evidence.iter().all(|line| line.mark.is_none())
            && let Some(last) = finding.evidence.last_mut()
        {
            last.mark = Some(Mark { start: 0, end: last.text.chars().count() });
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

    fn drop_consequences_of(&mut self, cause: &Finding) {
        let consequences: Vec<Finding> = self.findings.iter().filter(|it| explains(cause, it)).cloned().collect();
        self.retain(|finding| !explains(cause, finding));
        for consequence in &consequences {
            self.statuses.retain(|key, _| Some(*key) != status_key(consequence));
            self.withhold_pass(consequence);
        }
    }

    /// Keeps a requirement from counting as passed, because a part of it could not be tried.
    pub fn withhold(&mut self, id: RequirementId, role: Role, revision: Revision) {
        self.withheld.insert((id, role, revision));
    }

    /// A requirement that was broken only as a consequence is not reported, but has not passed either.
    fn withhold_pass(&mut self, consequence: &Finding) {
        self.withheld.extend(status_key(consequence));
    }

    /// Drops the other findings. The statuses of their requirements stay.
    pub fn retain(&mut self, keep: impl Fn(&Finding) -> bool) {
        self.positions.clear();
        for finding in std::mem::take(&mut self.findings).into_iter().filter(keep) {
            self.add(finding);
        }
    }

    /// Changes or drops each finding. A requirement that is left with none counts as not observed.
    pub fn revise(&mut self, revise: impl FnMut(Finding) -> Option<Finding>) {
        for finding in self.forget_findings().into_iter().filter_map(revise) {
            self.add(finding);
        }
    }

    /// Takes the findings out, as if their requirements had not been observed.
    pub fn forget_findings(&mut self) -> Vec<Finding> {
        self.statuses.retain(|_, status| *status != RequirementStatus::Failed);
        self.positions.clear();
        std::mem::take(&mut self.findings)
    }

    /// A ledger with the names that this one has seen, and no verdicts.
    pub fn take_names(&mut self) -> Ledger {
        Ledger { names: std::mem::take(&mut self.names), ..Ledger::default() }
    }

    /// Notes the entries of a list that may have been read in a conversation with no judge.
    pub fn note_listed(&mut self, listing: Listing, entries: &[Value]) {
        self.names.note_listed(listing, entries);
    }

    /// The verdicts on whether the tools work in both eras, from all calls that this ledger has counted.
    pub fn compare_eras(&self, transport: Transport) -> Ledger {
        let mut verdicts = self.names.compare_eras(transport);
        let is_on_same_refusal = |finding: &Finding, other: &Finding| {
            other.requirement == ids::TOOLS_EXECUTION_ERROR_IN_RESULT
                && (other.revision, &other.about) == (finding.revision, &finding.about)
        };
        verdicts.revise(|finding| {
            self.findings.iter().all(|other| !is_on_same_refusal(&finding, other)).then_some(finding)
        });
        verdicts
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
        self.withheld.extend(other.withheld);
        // A failure comes with its finding, which may yet turn out to be a consequence.
        let has_finding: HashSet<StatusKey> = other.findings.iter().filter_map(status_key).collect();
        for (key, status) in other.statuses.into_iter().filter(|(key, _)| !has_finding.contains(key)) {
            self.raise_status(key, status);
        }
        for finding in other.findings {
            self.add(finding);
        }
        self.names.absorb(&other.names);
    }

    /// The status of every requirement that binds `role` in a revision.
    pub fn requirements(&self, role: Role, revision: Revision, transport: Transport) -> Vec<RequirementResult> {
        let binding = catalogue::all().iter().filter(|entry| entry.binds(role) && entry.revisions.contains(revision));
        let result = |requirement: &'static Requirement| {
            let key = (requirement.id, role, revision);
            let status = match self.statuses.get(&key) {
                Some(RequirementStatus::Passed) if self.withheld.contains(&key) => RequirementStatus::NotObserved,
                Some(status) => *status,
                None if requirement.applies(role, revision, transport) => RequirementStatus::NotObserved,
                None => RequirementStatus::NotApplicable,
            };
            RequirementResult::new(requirement.id.as_str(), role, revision, transport, status)
        };
        binding.map(result).collect()
    }
}

fn status_key(finding: &Finding) -> Option<StatusKey> {
    Some((RequirementId::named(&finding.requirement)?, finding.role, finding.revision))
}

/// A warning never stands in for an error, as that would change the verdict.
fn explains(cause: &Finding, consequence: &Finding) -> bool {
    let is_listed = |entry: &Requirement| {
        let is_in_reach = cause.scenario == consequence.scenario || entry.has_tag(Tag::Lasting);
        is_in_reach && entry.explains.iter().any(|id| id.as_str() == consequence.requirement)
    };
    cause.role == consequence.role
        && cause.revision == consequence.revision
        && cause.severity >= consequence.severity
        && catalogue::get(&cause.requirement).is_some_and(is_listed)
}
