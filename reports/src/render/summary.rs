//! What the formats for people have in common: findings grouped by cause, counts of results, and the closing totals.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use indexmap::map::Entry;
use indexmap::{IndexMap, IndexSet};
use mcp_proctor_scenarios::{Revision, Role, Transport};

use crate::bench::Benchmark;
use crate::lookup::Setting;
use crate::model::{Finding, Report, RequirementStatus, ScenarioStatus, Severity, StaleEntry, Subject, Verdict};
use crate::text::counted;

/// The findings that have one cause, shown as one for all the revisions and transports in which it was seen.
pub struct FindingGroup {
    /// The first finding, with the counts and messages of the others added.
    pub finding: Finding,
    pub revisions: BTreeSet<Revision>,
    pub transports: BTreeSet<Transport>,
}

/// How many scenarios and requirements ended in each way, in one setting.
#[derive(Default)]
pub struct Tally {
    pub scenarios: Counts,
    pub requirements: Counts,
}

#[derive(Default)]
pub struct Counts {
    pub passed: usize,
    pub failed: usize,
    /// Scenarios that were skipped, or requirements that were not observed.
    pub untested: usize,
}

/// The scenarios that were skipped for one reason.
pub struct Skipped<'a> {
    pub reason: &'a str,
    pub count: usize,
}

impl FindingGroup {
    pub fn of(finding: &Finding) -> FindingGroup {
        FindingGroup {
            finding: finding.clone(),
            revisions: [finding.revision].into(),
            transports: [finding.transport].into(),
        }
    }

    fn add(&mut self, finding: &Finding) {
        self.finding.absorb(finding);
        self.revisions.insert(finding.revision);
        self.transports.insert(finding.transport);
    }

    /// Says where and how often it was seen, as in `2025-11-25 · stdio · seen 3 times`.
    pub fn context(&self) -> String {
        let finding = &self.finding;
        let mut parts = Vec::new();
        parts.extend(finding.subject.clone());
        parts.extend(finding.failed_scenario().map(str::to_owned));
        if finding.about.name().is_some_and(|name| !finding.message.contains(name)) {
            parts.push(finding.about.to_string());
        }
        parts.push(comma_separated(&self.revisions));
        parts.push(comma_separated(&self.transports));
        if finding.count > 1 {
            parts.push(format!("seen {} times", finding.count));
        }
        parts.join(" · ")
    }
}

impl Finding {
    /// Returns `known` if a baseline lists it, and otherwise its severity.
    pub(super) fn label(&self) -> String {
        if self.known.is_some() { "known".into() } else { self.severity.to_string() }
    }

    /// Returns the link to the specification if it is a plain https URL. A saved report could hold anything there.
    pub(super) fn link(&self) -> Option<&str> {
        let is_url_char = |c: char| c.is_ascii_alphanumeric() || "-._~:/?#&=%+".contains(c);
        self.spec.as_deref().filter(|link| link.starts_with("https://") && link.chars().all(is_url_char))
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = [self.name.as_deref(), self.identity.as_deref(), Some(&self.target)];
        let distinct: IndexSet<&str> = names.into_iter().flatten().collect();
        write!(f, "{} {}", self.role, Vec::from_iter(distinct).join(" · "))
    }
}

/// A stale entry is shown like a finding, with this id, help and headline.
impl StaleEntry {
    pub(super) const ID: &str = "baseline.stale";
    pub(super) const HELP: &str = "remove the entry, so that the fault cannot come back unseen";

    pub(super) fn headline(&self) -> String {
        format!("the baseline lists {}, which now passes", self.entry)
    }
}

impl Report {
    /// Groups the findings by cause. The most severe come first, and the known ones last.
    pub(super) fn finding_groups(&self) -> Vec<FindingGroup> {
        let mut groups = IndexMap::<_, FindingGroup>::new();
        for finding in &self.findings {
            match groups.entry(finding.group_key()) {
                Entry::Occupied(group) => group.into_mut().add(finding),
                Entry::Vacant(slot) => {
                    slot.insert(FindingGroup::of(finding));
                }
            }
        }
        let mut groups: Vec<FindingGroup> = groups.into_values().collect();
        groups.sort_by_key(|group| (group.finding.known.is_some(), Reverse(group.finding.severity)));
        groups
    }

    /// Counts the results of each setting. With a `role`, only the requirements on that side are counted.
    pub(super) fn tallies(&self, role: Option<Role>) -> BTreeMap<Setting<'_>, Tally> {
        let mut tallies = BTreeMap::<_, Tally>::new();
        for scenario in &self.scenarios {
            let counts = &mut tallies.entry(scenario.setting()).or_default().scenarios;
            match scenario.status {
                ScenarioStatus::Passed => counts.passed += 1,
                ScenarioStatus::Failed => counts.failed += 1,
                ScenarioStatus::Skipped => counts.untested += 1,
            }
        }
        for requirement in self.requirements.iter().filter(|result| role.is_none_or(|role| result.role == role)) {
            let counts = &mut tallies.entry(requirement.setting()).or_default().requirements;
            match requirement.status {
                RequirementStatus::Passed => counts.passed += 1,
                RequirementStatus::Failed => counts.failed += 1,
                RequirementStatus::NotObserved => counts.untested += 1,
                RequirementStatus::NotApplicable => {}
            }
        }
        tallies
    }

    /// Counts the skipped scenarios by their reason, the most common first.
    pub(super) fn skipped(&self) -> Vec<Skipped<'_>> {
        let mut counts = IndexMap::<&str, usize>::new();
        for scenario in self.scenarios.iter().filter(|scenario| scenario.status == ScenarioStatus::Skipped) {
            *counts.entry(scenario.reason.as_deref().unwrap_or("no reason was given")).or_default() += 1;
        }
        counts.sort_by_cached_key(|_, count| Reverse(*count));
        counts.into_iter().map(|(reason, count)| Skipped { reason, count }).collect()
    }

    /// Whether the run ended before anything could be judged, so that only the reason for that is worth showing.
    pub(super) fn never_started(&self) -> bool {
        !self.incomplete.is_empty()
            && self.findings.is_empty()
            && self.stale.is_empty()
            && self.bench.as_ref().is_none_or(|bench| bench.measurements.is_empty())
            && self.scenarios.iter().all(|scenario| scenario.status == ScenarioStatus::Skipped)
            && self.requirements.iter().all(|requirement| requirement.status < RequirementStatus::Passed)
    }

    /// Returns the words that follow the verdict, such as `2 errors, 1 warning`.
    pub(super) fn totals(&self, groups: &[FindingGroup]) -> String {
        if self.never_started() {
            return "nothing was judged".into();
        }
        let new_with = |severity: Severity| {
            groups.iter().filter(|group| group.finding.known.is_none() && group.finding.severity == severity).count()
        };
        let counts = [
            (new_with(Severity::Error), "error"),
            (new_with(Severity::Warning), "warning"),
            (new_with(Severity::Note), "note"),
            (groups.iter().filter(|group| group.finding.known.is_some()).count(), "known finding"),
            (self.stale.len(), "stale baseline entry"),
        ];
        let nonzero = counts.into_iter().filter(|(count, _)| *count > 0);
        let found = comma_separated(nonzero.map(|(count, noun)| counted(count, noun)));

        if let Some(figures) = self.bench.as_ref().and_then(Benchmark::summary) {
            return if found.is_empty() { figures } else { format!("{figures}; {found}") };
        }
        match self.verdict {
            Verdict::Incomplete if found.is_empty() => "no findings in the part that ran".into(),
            _ if found.is_empty() => "no findings".into(),
            Verdict::Fail if self.strict && new_with(Severity::Warning) > 0 => found + " (warnings fail with --strict)",
            _ => found,
        }
    }
}

fn comma_separated(items: impl IntoIterator<Item: ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
