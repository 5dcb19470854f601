//! Baselines: the failures that a project knows of, which do not fail its runs until they are fixed.

mod apply;
mod file;

use std::fmt;

use mcp_proctor_scenarios::{Revisions, Role, Transport};
use serde::Serialize;

use crate::{Finding, Location, Report};

#[derive(Clone, Debug, Default)]
pub struct Baseline {
    entries: Vec<Entry>,
}

/// What is left out holds for all.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
struct Entry {
    #[serde(flatten)]
    listed: Listed,
    #[serde(skip_serializing_if = "Option::is_none")]
    subject: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<Role>,
    #[serde(skip_serializing_if = "Option::is_none")]
    revision: Option<Revisions>,
    #[serde(skip_serializing_if = "Option::is_none")]
    transport: Option<Transport>,
    /// The scenario that provokes the fault. A run without it cannot show that the fault is gone.
    #[serde(skip_serializing_if = "Option::is_none")]
    seen_in: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    /// Where it was read.
    #[serde(skip)]
    location: Option<Location>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Listed {
    Requirement(String),
    Scenario(String),
    /// A scenario of the official suite, or one check of it.
    #[serde(skip)]
    Official {
        scenario: String,
        check: Option<String>,
    },
}

impl Baseline {
    /// This baseline brought up to date: without its stale entries, and with one for each finding that fails `report`.
    /// Entries of which the report shows nothing stay, and so do their reasons.
    pub fn updated(&self, report: &Report) -> Baseline {
        let ours = self.entries.iter().filter(|entry| !matches!(entry.listed, Listed::Official { .. }));
        let mut updated = Baseline { entries: ours.cloned().collect() };
        let mut report = report.clone();
        report.apply(&updated);
        let stale: std::collections::HashSet<&str> = report.stale.iter().map(|stale| stale.entry.as_str()).collect();
        updated.entries.retain(|entry| !stale.contains(entry.to_string().as_str()));
        let failing = report.findings.iter().filter(|finding| report.fails_on(finding));
        updated.entries.extend(failing.map(|finding| Entry::excusing(finding, &report)));
        updated.entries.sort_by_cached_key(Entry::to_string);
        updated.entries.dedup_by_key(|entry| entry.to_string());
        updated
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}

impl Entry {
    fn new(listed: Listed) -> Entry {
        Entry {
            listed,
            subject: None,
            role: None,
            revision: None,
            transport: None,
            seen_in: None,
            reason: None,
            location: None,
        }
    }

    fn excusing(finding: &Finding, report: &Report) -> Entry {
        let played = |name: &String| report.scenarios.iter().any(|scenario| scenario.name == *name);
        let (listed, seen_in) = match finding.failed_scenario() {
            Some(scenario) => (Listed::Scenario(scenario.to_owned()), None),
            None => (Listed::Requirement(finding.requirement.clone()), finding.scenario.clone().filter(played)),
        };
        Entry {
            subject: finding.subject.clone(),
            role: Some(finding.role),
            revision: Some(finding.revision.into()),
            transport: Some(finding.transport),
            seen_in,
            ..Entry::new(listed)
        }
    }
}

/// What reports call an entry. Two entries with the same text excuse the same findings.
impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.listed {
            Listed::Requirement(id) => write!(f, "`{id}`")?,
            Listed::Scenario(scenario) | Listed::Official { scenario, check: None } => write!(f, "`{scenario}`")?,
            Listed::Official { scenario, check: Some(check) } => write!(f, "`{scenario}:{check}`")?,
        }
        self.role.map_or(Ok(()), |role| write!(f, " for the {role}"))?;
        self.subject.as_ref().map_or(Ok(()), |subject| write!(f, " ({subject})"))?;
        self.revision.map_or(Ok(()), |revision| write!(f, " in {revision}"))?;
        self.transport.map_or(Ok(()), |transport| write!(f, " over {transport}"))
    }
}
