//! What the formats for people have in common: findings grouped by cause, verdicts, and the closing totals.

use std::collections::BTreeSet;
use std::fmt;

use indexmap::map::Entry;
use indexmap::{IndexMap, IndexSet};
use mcp_proctor_scenarios::{Revision, Transport};

use crate::bench::Benchmark;
use crate::model::{Finding, Report, RequirementStatus, ScenarioStatus, Severity, StaleEntry, Subject, Verdict};
use crate::text::counted;

/// What stands before [`Report::baseline_command`].
pub const BASELINE_OFFER: &str = "to accept all of today's findings, and then fail only on new ones with --baseline";

/// One of several subjects, with its verdict and the words that follow that.
pub struct SubjectVerdict<'a> {
    pub subject: &'a Subject,
    pub verdict: Verdict,
    pub totals: String,
}

/// The findings that have one cause, shown as one for all the revisions and transports in which it was seen.
pub struct FindingGroup {
    /// The first finding, with the counts and messages of the others added.
    pub finding: Finding,
    pub revisions: BTreeSet<Revision>,
    pub transports: BTreeSet<Transport>,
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

    /// Names the tool, prompt or resource, unless the message does.
    pub fn unnamed_about(&self) -> Option<String> {
        let Finding { about, message, .. } = &self.finding;
        about.is_missing_from(message).then(|| about.to_string())
    }

    /// Says where and how often it was seen, as in `2025-11-25 · stdio · seen 3 times`.
    pub fn context(&self) -> String {
        let finding = &self.finding;
        let mut parts = Vec::new();
        parts.extend(finding.subject.clone());
        parts.extend(finding.failed_scenario().map(str::to_owned));
        parts.extend(self.unnamed_about());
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

    /// Lists its SDKs in few columns, as in `Python 1/2, Rust 3`.
    pub(super) fn sdks_in_short(&self) -> String {
        let mut versions = IndexMap::<&str, Vec<&str>>::new();
        for (name, version) in self.sdks.iter().map(|sdk| sdk.rsplit_once(' ').unwrap_or((sdk, ""))) {
            versions.entry(name).or_default().push(version);
        }
        comma_separated(versions.iter().map(|(name, versions)| format!("{name} {}", versions.join("/"))))
    }

    /// Says which official SDKs have it too, if any. We cannot tell which SDK the subject is built on.
    pub(super) fn sdk_hint(&self) -> Option<String> {
        let (noun, which) = if self.sdks.len() == 1 { ("SDK", "it") } else { ("SDKs", "one of them") };
        let names = self.sdks.join(", ");
        (!self.sdks.is_empty()).then(|| {
            format!(
                "a bare {} on the official {noun} {names} gets this too; if you use {which}, the cause may not be in \
                 your code",
                self.role
            )
        })
    }

    pub(super) fn link(&self) -> Option<&str> {
        self.spec.as_deref().and_then(safe_link)
    }
}

/// Returns a link if it is a plain https URL. A saved report could hold anything in its place.
pub fn safe_link(link: &str) -> Option<&str> {
    let is_url_char = |c: char| c.is_ascii_alphanumeric() || "-._~:/?#&=%+".contains(c);
    (link.starts_with("https://") && link.chars().all(is_url_char)).then_some(link)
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
    /// Groups the findings by cause. The author's own come first, then those that an SDK has too, and the known last.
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
        groups.sort_by_key(|group| (group.finding.known.is_some(), group.finding.rank()));
        groups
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
        if self.never_started() && !self.migration.is_empty() {
            return format!("the checklist has {}", counted(self.migration.len(), "item"));
        }
        if self.never_started() {
            return NOTHING_JUDGED.into();
        }
        let found = count_findings(&groups.iter().collect::<Vec<_>>(), self.stale.len());
        if let Some(figures) = self.bench.as_ref().and_then(Benchmark::summary) {
            return if found.is_empty() { figures } else { format!("{figures}; {found}") };
        }
        let mut totals = found_or_none(found, self.verdict);
        if self.verdict != Verdict::Incomplete && self.selection().is_some() {
            totals += " in a partial run";
        }
        let is_failing_warning = |finding: &Finding| finding.severity == Severity::Warning && self.fails_on(finding);
        if self.findings.iter().any(is_failing_warning) {
            totals += " (warnings fail with --strict)";
        }
        totals
    }

    /// Returns a verdict on each subject of a report on several, and nothing for a report on one.
    pub(super) fn subject_verdicts(&self, groups: &[FindingGroup]) -> Vec<SubjectVerdict<'_>> {
        let mut verdicts = IndexMap::new();
        for subject in self.subjects.iter().filter(|subject| subject.name.is_some()) {
            // A server has an entry for each transport, and is incomplete if one of them is.
            let verdict = self.verdict_on(subject);
            let shown = verdicts.entry((&subject.name, subject.role)).or_insert((subject, verdict));
            if verdict == Verdict::Incomplete {
                *shown = (subject, verdict);
            }
        }
        let describe = |(subject, verdict): (&Subject, Verdict)| {
            let its_groups: Vec<_> = groups.iter().filter(|group| subject.has(&group.finding)).collect();
            if verdict == Verdict::Incomplete && its_groups.is_empty() && subject.revisions.is_empty() {
                return NOTHING_JUDGED.to_owned();
            }
            let mut parts = vec![found_or_none(count_findings(&its_groups, 0), verdict)];
            parts.extend(super::tools::count_tools(self.tools.iter().filter(|tool| tool.subject == subject.name)));
            parts.join(" · ")
        };
        verdicts.into_values().map(|it| SubjectVerdict { subject: it.0, verdict: it.1, totals: describe(it) }).collect()
    }
}

const NOTHING_JUDGED: &str = "nothing was judged";

/// Returns text such as `2 errors, 1 warning`, which is empty if there is nothing to count.
fn count_findings(groups: &[&FindingGroup], stale_entries: usize) -> String {
    let new_with = |severity: Severity| {
        groups.iter().filter(|group| group.finding.known.is_none() && group.finding.severity == severity).count()
    };
    let counts = [
        (new_with(Severity::Error), "error"),
        (new_with(Severity::Warning), "warning"),
        (new_with(Severity::Note), "note"),
        (groups.iter().filter(|group| group.finding.known.is_some()).count(), "known finding"),
        (stale_entries, "stale baseline entry"),
    ];
    let nonzero = counts.into_iter().filter(|(count, _)| *count > 0);
    comma_separated(nonzero.map(|(count, noun)| counted(count, noun)))
}

fn found_or_none(found: String, verdict: Verdict) -> String {
    match verdict {
        _ if !found.is_empty() => found,
        Verdict::Incomplete => "no findings in the part that ran".into(),
        Verdict::Pass | Verdict::Fail => "no findings".into(),
    }
}

fn comma_separated(items: impl IntoIterator<Item: ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
