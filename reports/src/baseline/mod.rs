//! Baselines: lists of the failures that a project knows of, which do not fail its runs.
//!
//! `file` reads and writes a baseline, `edit` changes an existing file in place, and `apply` matches the entries
//! against a report.

mod apply;
mod edit;
mod file;

use std::collections::HashSet;
use std::fmt;

use mcp_proctor_scenarios::{Revisions, Role, Transport};
use serde::Serialize;

use crate::evidence::About;
use crate::model::{Finding, Location, Report};
use crate::secrets::Secrets;

/// A list of known failures. [`Report::apply`] marks the findings that it lists.
#[derive(Clone, Debug, Default)]
pub struct Baseline {
    entries: Vec<Entry>,
}

/// One known failure. The fields from `about` to `transport` narrow it, and match anything if they are absent.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
struct Entry {
    #[serde(flatten)]
    listed: Listed,
    #[serde(flatten)]
    about: About,
    #[serde(skip_serializing_if = "Option::is_none")]
    subject: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<Role>,
    #[serde(skip_serializing_if = "Option::is_none")]
    revision: Option<Revisions>,
    #[serde(skip_serializing_if = "Option::is_none")]
    transport: Option<Transport>,
    /// The scenario that provokes the fault. A run that does not play it cannot show that the fault is gone.
    #[serde(skip_serializing_if = "Option::is_none")]
    seen_in: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    /// Where the entry stands in its file, if it was read from one.
    #[serde(skip)]
    location: Option<Location>,
}

/// What an entry says is known to fail.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Listed {
    Requirement(String),
    Scenario(String),
    /// A scenario of the official conformance suite, or one check of it. Our own format cannot hold this.
    #[serde(skip)]
    Official {
        scenario: String,
        check: Option<String>,
    },
}

/// Everything that a file says of an entry, for telling whether two entries are the same.
#[derive(PartialEq, Eq, Hash)]
struct EntryContent {
    description: String,
    is_scenario: bool,
    seen_in: Option<String>,
    reason: Option<String>,
}

impl Baseline {
    /// Returns this baseline without its stale entries, followed by a new entry for each finding that fails `report`.
    /// Entries about which the report shows nothing are kept. Credentials are masked in the names of new entries.
    #[doc(hidden)]
    pub fn updated(&self, report: &Report, secrets: &Secrets) -> Baseline {
        let mut updated = Baseline { entries: self.own_entries().cloned().collect() };
        let mut report = report.clone();
        report.apply_unmasked(&updated, secrets);
        let matcher = apply::Matcher::new(&report, secrets);
        updated.entries.retain(|entry| !matcher.is_stale(entry));

        let failing = report.findings.iter().filter(|finding| report.fails_on(finding));
        // Too little coverage is excused by asking for less.
        let failing = failing.filter(|finding| finding.requirement != Finding::COVERAGE);
        let mut added: Vec<Entry> = failing.map(|finding| Entry::for_finding(finding, &report, secrets)).collect();
        added.sort_by_cached_key(Entry::to_string);
        added.dedup_by_key(|entry| entry.to_string());
        updated.entries.extend(added);
        updated
    }

    /// Puts back the entries that were added or edited between two readings of a file, `earlier` and `later`.
    /// Whoever wrote them saw a failure that this run may have missed.
    #[doc(hidden)]
    pub fn keep_entries_added(&mut self, earlier: &Baseline, later: &Baseline) {
        let accounted_for: HashSet<_> = earlier.entries.iter().chain(&self.entries).map(Entry::content).collect();
        let added = later.own_entries().filter(|entry| !accounted_for.contains(&entry.content()));
        self.entries.extend(added.cloned());
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The entries that our own file format can hold.
    fn own_entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| !matches!(entry.listed, Listed::Official { .. }))
    }
}

impl Entry {
    fn new(listed: Listed) -> Entry {
        Entry {
            listed,
            about: About::default(),
            subject: None,
            role: None,
            revision: None,
            transport: None,
            seen_in: None,
            reason: None,
            location: None,
        }
    }

    /// Returns the narrowest entry that excuses `finding`.
    fn for_finding(finding: &Finding, report: &Report, secrets: &Secrets) -> Entry {
        let masked = |name: &str| secrets.mask_name(name).into_owned();
        let mut entry = match finding.failed_scenario() {
            Some(scenario) => Entry::new(Listed::Scenario(masked(scenario))),
            None => {
                let is_in_report = |name: &&str| report.scenarios.iter().any(|scenario| scenario.name == *name);
                let seen_in = finding.scenario.as_deref().filter(is_in_report).map(masked);
                Entry { seen_in, ..Entry::new(Listed::Requirement(finding.requirement.clone())) }
            }
        };
        entry.subject = finding.subject.as_deref().map(|subject| secrets.mask_command(subject).into_owned());
        entry.role = Some(finding.role);
        if let Some(About { tool, prompt, resource }) = finding.bug_in() {
            let resource = resource.as_deref().map(|uri| secrets.mask(uri).into_owned());
            entry.about = About { tool: tool.as_deref().map(masked), prompt: prompt.as_deref().map(masked), resource };
        }
        // `fuzz` reports a bug in whichever revision it meets it first.
        entry.revision = (!report.is_of_fuzz()).then(|| finding.revision.into());
        entry.transport = Some(finding.transport);
        entry
    }

    fn content(&self) -> EntryContent {
        EntryContent {
            description: self.to_string(),
            is_scenario: matches!(self.listed, Listed::Scenario(_)),
            seen_in: self.seen_in.clone(),
            reason: self.reason.clone(),
        }
    }
}

/// How reports describe an entry. Two entries with the same description excuse the same findings.
impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.listed {
            Listed::Requirement(id) => write!(f, "`{id}`")?,
            Listed::Scenario(scenario) | Listed::Official { scenario, check: None } => write!(f, "`{scenario}`")?,
            Listed::Official { scenario, check: Some(check) } => write!(f, "`{scenario}:{check}`")?,
        }
        if self.about.name().is_some() {
            write!(f, " of {}", self.about)?;
        }
        if let Some(role) = self.role {
            write!(f, " for the {role}")?;
        }
        if let Some(subject) = &self.subject {
            write!(f, " ({subject})")?;
        }
        if let Some(revision) = self.revision {
            write!(f, " in {revision}")?;
        }
        if let Some(transport) = self.transport {
            write!(f, " over {transport}")?;
        }
        Ok(())
    }
}
