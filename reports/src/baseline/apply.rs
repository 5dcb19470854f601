//! Which findings a baseline excuses, and which of its entries are stale.

use std::collections::{HashMap, HashSet};

use super::{Baseline, Entry, Listed};
use crate::digest::{Blame, Setting};
use crate::{Finding, Known, Report, RequirementStatus, ScenarioResult, ScenarioStatus, StaleEntry};

/// A report, indexed for the questions that entries ask.
struct Run<'a> {
    report: &'a Report,
    blame: Blame<'a>,
    /// The scenarios that were played or skipped, by name.
    scenarios: HashMap<&'a str, Vec<&'a ScenarioResult>>,
}

/// For each broken requirement, the top folders of the scenarios that break it and are in no entry.
type Unlisted<'a> = HashMap<(Setting<'a>, &'a str), HashSet<Option<&'a str>>>;

impl Report {
    /// Marks the findings that `baseline` lists as known, records its stale entries, and concludes again.
    pub fn apply(&mut self, baseline: &Baseline) {
        let run = Run::new(self);
        let unlisted = run.unlisted(baseline);
        let mut known = vec![None; self.findings.len()];
        let mut stale = Vec::new();
        for entry in &baseline.entries {
            let failing = run.findings_of(entry);
            if failing.is_empty() && run.passes(entry) {
                stale.extend(entry.location.clone().map(|location| StaleEntry { entry: entry.to_string(), location }));
            }
            for (index, _) in failing.into_iter().filter(|(_, finding)| run.covers(entry, finding, &unlisted)) {
                known[index].get_or_insert_with(|| Known { entry: entry.to_string(), reason: entry.reason.clone() });
            }
        }
        let remarks: Vec<_> = run.remarks(baseline).filter(|remark| !self.remarks.contains(remark)).collect();
        self.findings.iter_mut().zip(known).for_each(|(finding, known)| finding.known = known);
        self.stale = stale;
        self.remarks.extend(remarks);
        self.conclude();
    }
}

impl<'a> Run<'a> {
    fn new(report: &'a Report) -> Run<'a> {
        let mut scenarios = HashMap::<_, Vec<_>>::new();
        report
            .scenarios
            .iter()
            .for_each(|scenario| scenarios.entry(scenario.name.as_str()).or_default().push(scenario));
        Run { report, blame: Blame::new(report), scenarios }
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &'a ScenarioResult> {
        self.scenarios.get(name).into_iter().flatten().copied()
    }

    fn judges_role_of(&self, entry: &Entry) -> bool {
        entry.role.is_none_or(|role| self.report.subjects.iter().any(|subject| subject.role == role))
    }

    /// The scenarios that an entry lists. An official name is one of ours, or whole parts of one between its slashes.
    fn scenarios_of(&self, entry: &Entry) -> Vec<&'a ScenarioResult> {
        let mut scenarios: Vec<_> = match &entry.listed {
            _ if !self.judges_role_of(entry) => Vec::new(),
            Listed::Requirement(_) => Vec::new(),
            Listed::Scenario(name) => self.named(name).collect(),
            Listed::Official { scenario, .. } => {
                let part = format!("/{scenario}/");
                self.report.scenarios.iter().filter(|ours| format!("/{}/", ours.name).contains(&part)).collect()
            }
        };
        scenarios.retain(|scenario| entry.holds_in(scenario.setting()));
        scenarios
    }

    fn findings_of(&self, entry: &Entry) -> Vec<(usize, &'a Finding)> {
        let mut findings: Vec<_> = match &entry.listed {
            Listed::Requirement(id) => {
                let all = self.report.findings.iter().enumerate();
                all.filter(|(_, finding)| finding.requirement == *id && entry.holds_in(finding.setting())).collect()
            }
            _ => self.scenarios_of(entry).into_iter().flat_map(|scenario| self.blame.of_scenario(scenario)).collect(),
        };
        findings.retain(|(_, finding)| entry.role.is_none_or(|role| role == finding.role));
        if matches!(entry.listed, Listed::Scenario(_)) {
            // Such an entry is stale once its scenario would no longer fail the run.
            findings.retain(|(_, finding)| finding.severity >= self.report.failing_severity());
        }
        findings
    }

    fn unlisted(&self, baseline: &Baseline) -> Unlisted<'a> {
        let identity = |scenario: &'a ScenarioResult| (scenario.setting(), &scenario.name);
        let listed: HashSet<_> =
            baseline.entries.iter().flat_map(|entry| self.scenarios_of(entry)).map(identity).collect();
        let mut unlisted = Unlisted::new();
        for scenario in self.report.scenarios.iter().filter(|scenario| !listed.contains(&identity(scenario))) {
            for id in &scenario.broken {
                unlisted.entry((scenario.setting(), id)).or_default().insert(top_folder(scenario));
            }
        }
        unlisted
    }

    /// A requirement has one finding, however many scenarios broke it. So a listed scenario excuses the finding only
    /// if no other scenario shows it too. For an official entry only the scenarios in the same top folder count,
    /// since the rest of our suite has no official names by which it could be listed.
    fn covers(&self, entry: &Entry, finding: &'a Finding, unlisted: &Unlisted<'a>) -> bool {
        let Some(folders) = unlisted.get(&(finding.setting(), finding.requirement.as_str())) else { return true };
        match entry.listed {
            Listed::Requirement(_) => true,
            _ if finding.failed_scenario().is_some() => true,
            Listed::Scenario(_) => false,
            Listed::Official { .. } => {
                !self.scenarios_of(entry).into_iter().any(|ours| folders.contains(&top_folder(ours)))
            }
        }
    }

    /// Whether this run saw what the entry lists, when it has no finding for it.
    fn passes(&self, entry: &Entry) -> bool {
        let played = |scenario: &ScenarioResult| scenario.status != ScenarioStatus::Skipped;
        match &entry.listed {
            // The fault may lie in what did not run.
            _ if !self.report.incomplete.is_empty() => false,
            // We do not know the official checks, so we cannot see one pass.
            Listed::Official { check: Some(_), .. } => false,
            Listed::Scenario(_) | Listed::Official { .. } => self.scenarios_of(entry).into_iter().any(played),
            Listed::Requirement(id) => self.report.requirements.iter().any(|result| {
                let provoked = |name| self.named(name).any(|ran| played(ran) && ran.setting() == result.setting());
                result.id == *id
                    && result.status == RequirementStatus::Passed
                    && entry.holds_in(result.setting())
                    && entry.role.is_none_or(|role| role == result.role)
                    && entry.seen_in.as_deref().is_none_or(provoked)
            }),
        }
    }

    /// Says where the official suite's entries do not mean here what they mean there.
    fn remarks(&self, baseline: &Baseline) -> impl Iterator<Item = String> {
        let (mut unmatched, mut widened) = (Vec::new(), Vec::new());
        for entry in baseline.entries.iter().filter(|entry| self.judges_role_of(entry)) {
            let Listed::Official { scenario, check } = &entry.listed else { continue };
            if self.scenarios_of(entry).is_empty() {
                unmatched.push(scenario.as_str());
            } else if check.is_some() {
                widened.push(scenario.as_str());
            }
        }
        let remark = |mut names: Vec<&str>, text: &str| {
            names.dedup();
            (!names.is_empty()).then(|| format!("{text}: {}", names.join(", ")))
        };
        let no_counterpart = "these expected failures have no counterpart among the scenarios of this run, and excuse \
            nothing (--fixtures adds the official fixtures; --write-baseline lists our own findings)";
        let whole = "the official suite's checks have no counterparts, so these scenarios are excused whole";
        remark(unmatched, no_counterpart).into_iter().chain(remark(widened, whole))
    }
}

impl Entry {
    fn holds_in(&self, setting: Setting<'_>) -> bool {
        self.subject.as_deref().is_none_or(|subject| setting.subject == Some(subject))
            && self.revision.is_none_or(|revisions| revisions.contains(setting.revision))
            && self.transport.is_none_or(|transport| transport == setting.transport)
    }
}

fn top_folder(scenario: &ScenarioResult) -> Option<&str> {
    scenario.name.split_once('/').map(|(folder, _)| folder)
}
