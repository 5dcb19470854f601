//! Finding the results of a report that belong together: those of one setting, requirement or scenario.

use std::collections::HashMap;
use std::fmt;

use mcp_proctor_scenarios::{Revision, Transport};

use crate::evidence::Line;
use crate::model::{Finding, Report, RequirementResult, ScenarioResult};

/// One subject, in one revision, over one transport. Each setting has its own results.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Setting<'a> {
    pub subject: Option<&'a str>,
    pub revision: Revision,
    pub transport: Transport,
}

impl Finding {
    pub(crate) fn setting(&self) -> Setting<'_> {
        Setting { subject: self.subject.as_deref(), revision: self.revision, transport: self.transport }
    }
}

impl ScenarioResult {
    pub(crate) fn setting(&self) -> Setting<'_> {
        Setting { subject: self.subject.as_deref(), revision: self.revision, transport: self.transport }
    }
}

impl RequirementResult {
    pub(crate) fn setting(&self) -> Setting<'_> {
        Setting { subject: self.subject.as_deref(), revision: self.revision, transport: self.transport }
    }
}

impl fmt::Display for Setting<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(subject) = self.subject {
            write!(f, "{subject} · ")?;
        }
        write!(f, "{} · {}", self.revision, self.transport)
    }
}

/// A finding, with its position in [`Report::findings`].
#[derive(Clone, Copy)]
pub struct IndexedFinding<'a> {
    pub index: usize,
    pub finding: &'a Finding,
}

impl<'a> IndexedFinding<'a> {
    pub fn all(report: &'a Report) -> impl Iterator<Item = IndexedFinding<'a>> {
        report.findings.iter().enumerate().map(|(index, finding)| IndexedFinding { index, finding })
    }
}

type SubjectAndScenario<'a> = (Option<&'a str>, &'a str);

/// The findings of a report, by requirement and by scenario.
#[derive(Default)]
pub struct FindingIndex<'a> {
    /// Findings against the specification, by setting and requirement id.
    by_requirement: HashMap<(Setting<'a>, &'a str), Vec<IndexedFinding<'a>>>,
    /// Findings by setting and by the name of the scenario in which they were first seen.
    by_scenario: HashMap<(Setting<'a>, &'a str), Vec<IndexedFinding<'a>>>,
    /// In a report of `fuzz`: the findings by subject and scenario. A tool's scenario stands for it in every revision,
    /// and has nothing to do with the bugs of other tools.
    by_fuzzed: Option<HashMap<SubjectAndScenario<'a>, Vec<IndexedFinding<'a>>>>,
}

impl<'a> FindingIndex<'a> {
    pub fn new(report: &'a Report) -> FindingIndex<'a> {
        let mut index = FindingIndex { by_fuzzed: report.is_of_fuzz().then(HashMap::new), ..FindingIndex::default() };
        for indexed in IndexedFinding::all(report) {
            let finding = indexed.finding;
            if finding.failed_scenario().is_none() {
                index.by_requirement.entry((finding.setting(), &finding.requirement)).or_default().push(indexed);
            }
            if let Some(scenario) = &finding.scenario {
                index.by_scenario.entry((finding.setting(), scenario)).or_default().push(indexed);
                if let Some(by_fuzzed) = &mut index.by_fuzzed {
                    by_fuzzed.entry((finding.subject.as_deref(), scenario)).or_default().push(indexed);
                }
            }
        }
        index
    }

    pub fn of_requirement(&self, setting: Setting<'a>, id: &'a str) -> &[IndexedFinding<'a>] {
        self.by_requirement.get(&(setting, id)).map_or(&[], Vec::as_slice)
    }

    /// Returns the findings that one line of the scenario's conversation offends against.
    pub fn of_line(&self, scenario: &'a ScenarioResult, line: &'a Line) -> Vec<IndexedFinding<'a>> {
        let setting = scenario.setting();
        let first_seen = self.by_scenario.get(&(setting, scenario.name.as_str())).into_iter().flatten();
        let own =
            first_seen.filter(|it| it.finding.is_scenarios_own() && line.broken.contains(&it.finding.requirement));
        line.broken.iter().flat_map(|id| self.of_requirement(setting, id)).chain(own).copied().collect()
    }

    /// Returns the findings first seen in `scenario` and those on the requirements that it broke, in report order.
    pub fn of_scenario(&self, scenario: &'a ScenarioResult) -> Vec<IndexedFinding<'a>> {
        let setting = scenario.setting();
        if let Some(by_fuzzed) = &self.by_fuzzed {
            return by_fuzzed.get(&(setting.subject, scenario.name.as_str())).cloned().unwrap_or_default();
        }
        let mut findings = self.by_scenario.get(&(setting, scenario.name.as_str())).cloned().unwrap_or_default();
        for id in &scenario.broken {
            findings.extend(self.of_requirement(setting, id));
        }
        findings.sort_by_key(|indexed| indexed.index);
        findings.dedup_by_key(|indexed| indexed.index);
        findings
    }
}
