//! Verdicts as they add up: what was seen to hold, and one finding for each cause.

use foldhash::{HashMap, HashSet};
use std::collections::BTreeSet;

use mcp_proctor_reports::{Finding, RequirementResult, RequirementStatus, Severity};
use mcp_proctor_scenarios::catalogue::{self, Level, Requirement};
use mcp_proctor_scenarios::{Revision, Role, Transport};

#[derive(Clone, Debug, Default)]
pub struct Ledger {
    pub findings: Vec<Finding>,
    /// Our limits that left something unjudged, in words.
    pub limits: BTreeSet<String>,
    /// Keyed by a requirement's address in the catalogue, which is quicker to hash than its id.
    statuses: HashMap<(usize, Role, Revision), RequirementStatus>,
    /// The passes that rules have given, by the address and length of the id, the side and the revision.
    passes: HashSet<(usize, usize)>,
    /// Each finding's position, by what makes it one cause.
    causes: HashMap<Cause, usize>,
}

type Cause = (String, Role, Revision, Option<(String, usize)>);

fn cause(finding: &Finding) -> Cause {
    // A user's expectations share a requirement, and are told apart by where they stand.
    let own = finding.location.as_ref().filter(|_| catalogue::get(&finding.requirement).is_none());
    let place = own.map(|location| (location.file.clone(), location.line));
    (finding.requirement.clone(), finding.role, finding.revision, place)
}

fn key(requirement: &'static Requirement, role: Role, revision: Revision) -> (usize, Role, Revision) {
    (std::ptr::from_ref(requirement).addr(), role, revision)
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
            ..Finding::new(&requirement.id, role, revision, transport, message)
        }
    }

    /// Rules pass the same few requirements on every message, and only the first time needs the catalogue.
    pub(super) fn is_first_pass(&mut self, id: &'static str, role: Role, revision: Revision) -> bool {
        let key = (id.as_ptr().addr(), id.len() << 8 | (revision as usize) << 1 | role as usize);
        !self.passes.contains(&key) && self.passes.insert(key)
    }

    pub fn pass(&mut self, requirement: &'static Requirement, role: Role, revision: Revision) {
        self.raise(key(requirement, role, revision), RequirementStatus::Passed);
    }

    /// A verdict that rests on more than one conversation, which no rule can give.
    pub fn verdict(&mut self, id: &str, role: Role, revision: Revision, transport: Transport, problem: Option<String>) {
        let Some(requirement) = catalogue::get(id) else { return };
        match problem {
            None => self.pass(requirement, role, revision),
            Some(message) => self.add(Ledger::finding(requirement, role, revision, transport, message)),
        }
    }

    /// The subject lacks the feature that the requirement is about.
    pub fn set_aside(&mut self, requirement: &'static Requirement, role: Role, revision: Revision) {
        self.raise(key(requirement, role, revision), RequirementStatus::NotApplicable);
    }

    fn raise(&mut self, key: (usize, Role, Revision), status: RequirementStatus) {
        let known = self.statuses.entry(key).or_insert(status);
        *known = status.max(*known);
    }

    /// Whether a finding would only add to the count of another, and so needs no evidence.
    pub fn knows(&self, finding: &Finding) -> bool {
        self.causes.get(&cause(finding)).is_some_and(|position| self.findings[*position].severity >= finding.severity)
    }

    pub fn add(&mut self, mut finding: Finding) {
        if let Some(requirement) = catalogue::get(&finding.requirement) {
            self.raise(key(requirement, finding.role, finding.revision), RequirementStatus::Failed);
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
        let all = catalogue::all();
        let at = |address: usize| &all[(address - all.as_ptr().addr()) / size_of::<Requirement>()];
        self.passes.clear();
        self.statuses.retain(|(address, role, revision), _| !chosen(at(*address), *role, *revision));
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
            let status = match self.statuses.get(&key(requirement, role, revision)) {
                Some(status) => *status,
                None if requirement.applies(role, revision, transport) => RequirementStatus::NotObserved,
                None => RequirementStatus::NotApplicable,
            };
            RequirementResult::new(&requirement.id, role, revision, transport, status)
        };
        binding.map(result).collect()
    }
}
