//! What every format for people says of a report: causes, tallies, and one closing sentence.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use indexmap::{IndexMap, IndexSet};
use mcp_proctor_scenarios::{Revision, Transport};

use crate::bench::Benchmark;
use crate::text::counted;
use crate::{
    Finding, Report, RequirementStatus, ScenarioResult, ScenarioStatus, Severity, StaleEntry, Subject, Verdict,
};

/// One finding for all the revisions and transports in which it was seen.
pub struct Cause {
    pub finding: Finding,
    pub revisions: BTreeSet<Revision>,
    pub transports: BTreeSet<Transport>,
}

/// One subject in one revision over one transport.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Setting<'a> {
    pub subject: Option<&'a str>,
    pub revision: Revision,
    pub transport: Transport,
}

#[derive(Default)]
pub struct Tally {
    pub scenarios_passed: usize,
    pub scenarios_failed: usize,
    pub scenarios_skipped: usize,
    pub passed: usize,
    pub failed: usize,
    pub not_observed: usize,
}

/// The findings of a report, by what they were found in. Each comes with its index in the report.
pub struct Blame<'a>(HashMap<(Setting<'a>, Blamed<'a>), Vec<(usize, &'a Finding)>>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Blamed<'a> {
    Requirement(&'a str),
    Scenario(&'a str),
}

impl<'a> Blame<'a> {
    pub fn new(report: &'a Report) -> Blame<'a> {
        let mut blame = HashMap::<_, Vec<_>>::new();
        for (index, finding) in report.findings.iter().enumerate() {
            let requirement = finding.failed_scenario().is_none().then_some(Blamed::Requirement(&finding.requirement));
            for blamed in requirement.into_iter().chain(finding.scenario.as_deref().map(Blamed::Scenario)) {
                blame.entry((finding.setting(), blamed)).or_default().push((index, finding));
            }
        }
        Blame(blame)
    }

    pub fn of_requirement(&self, setting: Setting<'a>, id: &'a str) -> &[(usize, &'a Finding)] {
        self.0.get(&(setting, Blamed::Requirement(id))).map_or(&[], Vec::as_slice)
    }

    /// What was first seen in `scenario`, and what else was broken in it.
    pub fn of_scenario(&self, scenario: &'a ScenarioResult) -> BTreeMap<usize, &'a Finding> {
        let own = self.0.get(&(scenario.setting(), Blamed::Scenario(&scenario.name))).into_iter().flatten();
        own.chain(scenario.broken.iter().flat_map(|id| self.of_requirement(scenario.setting(), id))).copied().collect()
    }
}

impl From<&Finding> for Cause {
    fn from(finding: &Finding) -> Cause {
        Cause { finding: finding.clone(), revisions: [finding.revision].into(), transports: [finding.transport].into() }
    }
}

impl Cause {
    /// Whose it is, and where and how often it was seen.
    pub fn context(&self) -> String {
        let finding = &self.finding;
        let mut parts: Vec<String> = finding.subject.iter().cloned().collect();
        parts.extend(finding.failed_scenario().map(str::to_owned));
        parts.extend([listed(&self.revisions), listed(&self.transports)]);
        parts.extend((finding.count > 1).then(|| format!("seen {} times", finding.count)));
        parts.join(" · ")
    }
}

impl Finding {
    /// Its severity, or `known`.
    pub(crate) fn label(&self) -> String {
        if self.known.is_some() { "known".into() } else { self.severity.to_string() }
    }

    /// The link to the specification, unless a saved report holds something else there.
    pub(crate) fn link(&self) -> Option<&str> {
        let in_url = |c: char| c.is_ascii_alphanumeric() || "-._~:/?#&=%+".contains(c);
        self.spec.as_deref().filter(|link| link.starts_with("https://") && link.chars().all(in_url))
    }

    pub(crate) fn setting(&self) -> Setting<'_> {
        Setting { subject: self.subject.as_deref(), revision: self.revision, transport: self.transport }
    }
}

impl ScenarioResult {
    pub(crate) fn setting(&self) -> Setting<'_> {
        Setting { subject: self.subject.as_deref(), revision: self.revision, transport: self.transport }
    }
}

impl crate::RequirementResult {
    pub(crate) fn setting(&self) -> Setting<'_> {
        Setting { subject: self.subject.as_deref(), revision: self.revision, transport: self.transport }
    }
}

impl fmt::Display for Setting<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.subject.map_or(Ok(()), |subject| write!(f, "{subject} · "))?;
        write!(f, "{} · {}", self.revision, self.transport)
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: IndexSet<&String> = self.name.iter().chain(&self.identity).chain([&self.target]).collect();
        write!(f, "{} {}", self.role, names.into_iter().map(String::as_str).collect::<Vec<_>>().join(" · "))
    }
}

impl StaleEntry {
    pub(crate) const ID: &str = "baseline.stale";
    pub(crate) const HELP: &str = "remove the entry, so that the fault cannot come back unseen";

    pub(crate) fn headline(&self) -> String {
        format!("the baseline lists {}, which now passes", self.entry)
    }
}

impl Report {
    /// The findings by cause: the gravest first, and the known ones last.
    pub(crate) fn causes(&self) -> Vec<Cause> {
        let mut causes = IndexMap::new();
        for finding in &self.findings {
            let seen_again = |cause: &mut Cause| {
                cause.finding.absorb(finding);
                cause.revisions.insert(finding.revision);
                cause.transports.insert(finding.transport);
            };
            causes.entry(finding.group()).and_modify(seen_again).or_insert_with(|| finding.into());
        }
        let mut causes: Vec<Cause> = causes.into_values().collect();
        causes.sort_by_key(|cause| (cause.finding.known.is_some(), Reverse(cause.finding.severity)));
        causes
    }

    pub(crate) fn tallies(&self) -> BTreeMap<Setting<'_>, Tally> {
        self.tallies_of(None)
    }

    /// The same, with the requirements of one side alone.
    pub(crate) fn tallies_of(&self, role: Option<mcp_proctor_scenarios::Role>) -> BTreeMap<Setting<'_>, Tally> {
        let mut tallies = BTreeMap::<_, Tally>::new();
        for scenario in &self.scenarios {
            let tally = tallies.entry(scenario.setting()).or_default();
            match scenario.status {
                ScenarioStatus::Passed => tally.scenarios_passed += 1,
                ScenarioStatus::Failed => tally.scenarios_failed += 1,
                ScenarioStatus::Skipped => tally.scenarios_skipped += 1,
            }
        }
        for requirement in self.requirements.iter().filter(|it| role.is_none_or(|role| it.role == role)) {
            let tally = tallies.entry(requirement.setting()).or_default();
            match requirement.status {
                RequirementStatus::Passed => tally.passed += 1,
                RequirementStatus::Failed => tally.failed += 1,
                RequirementStatus::NotObserved => tally.not_observed += 1,
                RequirementStatus::NotApplicable => {}
            }
        }
        tallies
    }

    /// How many scenarios were skipped for each reason, the commonest first.
    pub(crate) fn skips(&self) -> Vec<(&str, usize)> {
        let mut reasons = IndexMap::<&str, usize>::new();
        for scenario in self.scenarios.iter().filter(|scenario| scenario.status == ScenarioStatus::Skipped) {
            *reasons.entry(scenario.reason.as_deref().unwrap_or("no reason was given")).or_default() += 1;
        }
        reasons.sort_by_cached_key(|_, count| Reverse(*count));
        reasons.into_iter().collect()
    }

    /// Whether the run ended before anything could be judged, so that only its cause is worth reading.
    pub(crate) fn never_started(&self) -> bool {
        !self.incomplete.is_empty()
            && self.findings.is_empty()
            && self.stale.is_empty()
            && self.bench.iter().all(|bench| bench.measurements.is_empty())
            && self.scenarios.iter().all(|scenario| scenario.status == ScenarioStatus::Skipped)
            && self.requirements.iter().all(|requirement| requirement.status < RequirementStatus::Passed)
    }

    /// What was found, such as `2 errors, 1 warning`.
    pub(crate) fn totals(&self, causes: &[Cause]) -> String {
        let count = |severity: Severity| {
            causes.iter().filter(|cause| cause.finding.known.is_none() && cause.finding.severity == severity).count()
        };
        let counts = [
            (count(Severity::Error), "error"),
            (count(Severity::Warning), "warning"),
            (count(Severity::Note), "note"),
            (causes.iter().filter(|cause| cause.finding.known.is_some()).count(), "known finding"),
            (self.stale.len(), "stale baseline entry"),
        ];
        let found =
            listed(counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)));
        match self.verdict {
            _ if self.never_started() => "nothing was judged".into(),
            _ if let Some(figures) = self.bench.as_ref().and_then(Benchmark::summary) => {
                if found.is_empty() {
                    figures
                } else {
                    format!("{figures}; {found}")
                }
            }
            Verdict::Incomplete if found.is_empty() => "no findings in the part that ran".into(),
            _ if found.is_empty() => "no findings".into(),
            Verdict::Fail if self.strict && count(Severity::Warning) > 0 => found + " (warnings fail with --strict)",
            _ => found,
        }
    }
}

fn listed(items: impl IntoIterator<Item: ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
