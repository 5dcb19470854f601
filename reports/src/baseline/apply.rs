//! Matching a baseline against a report: which findings its entries excuse, and which entries are stale.
//!
//! An entry is stale if the run tested what it lists, and that passed.

use std::collections::{HashMap, HashSet};

use super::{Baseline, Entry, Listed};
use crate::evidence::About;
use crate::lookup::{FindingIndex, IndexedFinding, Setting};
use crate::model::{Finding, Known, Report, RequirementStatus, ScenarioResult, ScenarioStatus, StaleEntry};
use crate::secrets::{MASK, Secrets};

impl Report {
    /// Marks the findings that `baseline` lists as known, records its stale entries, and sets the verdict again.
    pub fn apply(&mut self, baseline: &Baseline) {
        self.apply_unmasked(baseline, &Secrets::default());
    }

    /// Like [`Report::apply`], for a report that still holds `secrets`. An entry whose name was written with one of
    /// them masked matches the scenario that has the whole name.
    #[doc(hidden)]
    pub fn apply_unmasked(&mut self, baseline: &Baseline, secrets: &Secrets) {
        let matcher = Matcher::new(self, secrets);
        let known = matcher.known_findings(baseline);
        let stale = matcher.stale_entries(baseline);
        let remarks = matcher.remarks_on_official_entries(baseline);

        for (finding, known) in self.findings.iter_mut().zip(known) {
            finding.known = known;
        }
        self.stale = stale;
        for remark in remarks {
            if !self.remarks.contains(&remark) {
                self.remarks.push(remark);
            }
        }
        self.conclude();
    }
}

/// Finds the scenarios and findings of one report that an entry refers to.
pub(super) struct Matcher<'a> {
    report: &'a Report,
    secrets: &'a Secrets,
    findings: FindingIndex<'a>,
    scenarios_by_name: HashMap<&'a str, Vec<&'a ScenarioResult>>,
}

/// For each setting and requirement id, the scenarios that break the requirement and that no entry lists.
type UnlistedScenarios<'a> = HashMap<(Setting<'a>, &'a str), Vec<&'a ScenarioResult>>;

impl<'a> Matcher<'a> {
    pub(super) fn new(report: &'a Report, secrets: &'a Secrets) -> Matcher<'a> {
        let mut scenarios_by_name = HashMap::<_, Vec<_>>::new();
        for scenario in &report.scenarios {
            scenarios_by_name.entry(scenario.name.as_str()).or_default().push(scenario);
        }
        Matcher { report, secrets, findings: FindingIndex::new(report), scenarios_by_name }
    }

    /// Returns, for each finding of the report in order, the first entry that excuses it.
    fn known_findings(&self, baseline: &Baseline) -> Vec<Option<Known>> {
        let unlisted = self.unlisted_scenarios(baseline);
        let mut known = vec![None; self.report.findings.len()];
        for entry in &baseline.entries {
            for IndexedFinding { index, finding } in self.findings_of(entry) {
                if known[index].is_none() && self.excuses(entry, finding, &unlisted) {
                    known[index] = Some(Known { entry: entry.to_string(), reason: entry.reason.clone() });
                }
            }
        }
        known
    }

    fn stale_entries(&self, baseline: &Baseline) -> Vec<StaleEntry> {
        let stale = baseline.entries.iter().filter(|entry| self.is_stale(entry));
        stale
            .filter_map(|entry| {
                Some(StaleEntry { entry: entry.to_string(), location: entry.location.clone()?, repository_path: None })
            })
            .collect()
    }

    pub(super) fn is_stale(&self, entry: &Entry) -> bool {
        // In an incomplete run, the fault may lie in the part that did not run.
        self.report.incomplete.is_empty() && self.findings_of(entry).is_empty() && self.was_tested(entry)
    }

    /// Whether `written`, a name in an entry, stands for `actual`, a name in the report.
    ///
    /// Each mask in `written` stands for one of this run's secrets. It is not a wildcard, which would let
    /// `[redacted] works` excuse every scenario whose name ends in `works`.
    fn is_same_name(&self, written: &str, actual: &str) -> bool {
        if written == actual {
            return true;
        }
        let Some((before_mask, after_mask)) = written.split_once(MASK) else { return false };
        let Some(rest) = actual.strip_prefix(before_mask) else { return false };
        let mut splits = (1..=rest.len()).filter_map(|end| rest.split_at_checked(end));
        splits.any(|(masked, after)| self.secrets.mask(masked) == MASK && self.is_same_name(after_mask, after))
    }

    fn scenarios_named(&self, written: &str) -> Vec<&'a ScenarioResult> {
        if written.contains(MASK) {
            return self
                .report
                .scenarios
                .iter()
                .filter(|scenario| self.is_same_name(written, &scenario.name))
                .collect();
        }
        self.scenarios_by_name.get(written).cloned().unwrap_or_default()
    }

    /// Whether the entry's `subject`, `revision` and `transport` allow `setting`.
    fn applies_in(&self, entry: &Entry, setting: Setting<'_>) -> bool {
        let is_its_subject = |written: &str| setting.subject.is_some_and(|actual| self.is_same_name(written, actual));
        entry.subject.as_deref().is_none_or(is_its_subject)
            && entry.revision.is_none_or(|revisions| revisions.contains(setting.revision))
            && entry.transport.is_none_or(|transport| transport == setting.transport)
    }

    /// Whether the entry's `tool`, `prompt` and `resource` allow `actual`.
    fn is_about(&self, entry: &Entry, actual: &About) -> bool {
        let About { tool, prompt, resource } = &entry.about;
        [(tool, &actual.tool), (prompt, &actual.prompt), (resource, &actual.resource)].iter().all(
            |(written, actual)| {
                written.as_ref().is_none_or(|written| actual.as_ref().is_some_and(|it| self.is_same_name(written, it)))
            },
        )
    }

    fn run_judged_role_of(&self, entry: &Entry) -> bool {
        entry.role.is_none_or(|role| self.report.subjects.iter().any(|subject| subject.role == role))
    }

    /// Returns the scenarios that an entry lists.
    fn scenarios_of(&self, entry: &Entry) -> Vec<&'a ScenarioResult> {
        if !self.run_judged_role_of(entry) {
            return Vec::new();
        }
        let mut scenarios = match &entry.listed {
            Listed::Requirement(_) => Vec::new(),
            Listed::Scenario(name) => self.scenarios_named(name),
            Listed::Official { scenario, .. } => {
                // The official name `ping` matches our `fixtures/ping`, but not our `fixtures/ping-twice`.
                let segment = format!("/{scenario}/");
                self.report.scenarios.iter().filter(|ours| format!("/{}/", ours.name).contains(&segment)).collect()
            }
        };
        scenarios.retain(|scenario| self.applies_in(entry, scenario.setting()));
        scenarios
    }

    /// Returns the findings on the requirement, or in the scenarios, that an entry lists.
    fn findings_of(&self, entry: &Entry) -> Vec<IndexedFinding<'a>> {
        let mut findings: Vec<_> = match &entry.listed {
            Listed::Requirement(id) => IndexedFinding::all(self.report)
                .filter(|it| it.finding.requirement == *id && self.applies_in(entry, it.finding.setting()))
                .collect(),
            Listed::Scenario(_) | Listed::Official { .. } => {
                self.scenarios_of(entry).into_iter().flat_map(|scenario| self.findings.of_scenario(scenario)).collect()
            }
        };
        findings.retain(|it| self.is_about(entry, &it.finding.about));
        if let Some(role) = entry.role {
            findings.retain(|it| it.finding.role == role);
        }
        if matches!(entry.listed, Listed::Scenario(_)) {
            // Such an entry is stale as soon as its scenario would no longer fail the run.
            findings.retain(|it| it.finding.severity >= self.report.failing_severity());
        }
        findings
    }

    fn unlisted_scenarios(&self, baseline: &Baseline) -> UnlistedScenarios<'a> {
        let identity = |scenario: &'a ScenarioResult| (scenario.setting(), &scenario.name);
        let listed: HashSet<_> =
            baseline.entries.iter().flat_map(|entry| self.scenarios_of(entry)).map(identity).collect();
        let mut unlisted = UnlistedScenarios::new();
        for scenario in self.report.scenarios.iter().filter(|scenario| !listed.contains(&identity(scenario))) {
            for id in &scenario.broken {
                unlisted.entry((scenario.setting(), id)).or_default().push(scenario);
            }
        }
        unlisted
    }

    /// Whether `entry` excuses `finding`, which is one of its [`Matcher::findings_of`].
    ///
    /// A requirement has one finding, however many scenarios broke it. So listing a scenario excuses that finding only
    /// if every other scenario that broke the requirement is listed too.
    fn excuses(&self, entry: &Entry, finding: &'a Finding, unlisted: &UnlistedScenarios<'a>) -> bool {
        if finding.failed_scenario().is_some() {
            return true;
        }
        let Some(others) = unlisted.get(&(finding.setting(), finding.requirement.as_str())) else { return true };
        match entry.listed {
            Listed::Requirement(_) => true,
            Listed::Scenario(_) => false,
            Listed::Official { .. } => {
                // Only scenarios in the same top folder count, as the rest have no official names to be listed by.
                let folders: HashSet<_> = self.scenarios_of(entry).into_iter().map(top_folder).collect();
                !others.iter().any(|other| folders.contains(&top_folder(other)))
            }
        }
    }

    /// Whether the run put what the entry lists to a test.
    fn was_tested(&self, entry: &Entry) -> bool {
        match &entry.listed {
            // We do not run the official suite's checks, so we cannot see one pass.
            Listed::Official { check: Some(_), .. } => false,
            Listed::Scenario(_) | Listed::Official { .. } => self.scenarios_of(entry).into_iter().any(was_played),
            Listed::Requirement(id) => self.report.requirements.iter().any(|result| {
                // The bug of another tool does not keep an entry on this one in use.
                let is_judged = || match &entry.about.tool {
                    Some(tool) => result.status >= RequirementStatus::Passed && self.was_called(tool, result.setting()),
                    None => result.status == RequirementStatus::Passed,
                };
                result.id == *id
                    && is_judged()
                    && self.applies_in(entry, result.setting())
                    && entry.role.is_none_or(|role| role == result.role)
                    && entry.seen_in.as_deref().is_none_or(|name| self.was_played_in(name, result.setting()))
            }),
        }
    }

    fn was_called(&self, name: &str, setting: Setting<'_>) -> bool {
        let mut tools = self.report.tools.iter().filter(|tool| tool.subject.as_deref() == setting.subject);
        tools.any(|tool| tool.calls > 0 && self.is_same_name(name, &tool.name))
    }

    fn was_played_in(&self, name: &str, setting: Setting<'_>) -> bool {
        self.scenarios_named(name).into_iter().any(|scenario| was_played(scenario) && scenario.setting() == setting)
    }

    /// Tells the user which entries of an official expected-failures file excuse less, or more, than they do there.
    fn remarks_on_official_entries(&self, baseline: &Baseline) -> Vec<String> {
        let mut unmatched = Vec::new();
        let mut widened = Vec::new();
        for entry in baseline.entries.iter().filter(|entry| self.run_judged_role_of(entry)) {
            let Listed::Official { scenario, check } = &entry.listed else { continue };
            if self.scenarios_of(entry).is_empty() {
                unmatched.push(scenario.as_str());
            } else if check.is_some() {
                widened.push(scenario.as_str());
            }
        }
        unmatched.dedup();
        widened.dedup();

        let mut remarks = Vec::new();
        if !unmatched.is_empty() {
            remarks.push(format!(
                "these expected failures have no counterpart among the scenarios of this run, and excuse nothing \
                 (--fixtures adds the official fixtures; --write-baseline lists our own findings): {}",
                unmatched.join(", ")
            ));
        }
        if !widened.is_empty() {
            remarks.push(format!(
                "mcp-proctor does not have the official suite's single checks, so all of each of these scenarios is \
                 excused: {}",
                widened.join(", ")
            ));
        }
        remarks
    }
}

fn was_played(scenario: &ScenarioResult) -> bool {
    scenario.status != ScenarioStatus::Skipped
}

fn top_folder(scenario: &ScenarioResult) -> Option<&str> {
    scenario.name.split_once('/').map(|(folder, _)| folder)
}
