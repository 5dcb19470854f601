//! The result of a run. The renderers read only these types, and the JSON report is their serialized form.

mod finding;
mod lists;
mod tools;
mod unobserved;

use std::fmt;

pub use finding::{Difference, Finding, Known, Location, Severity, StaleEntry};
pub use lists::{EntryUse, MigrationStep, ReceivedCall};
use mcp_proctor_scenarios::{Revision, Role, Transport};
use serde::{Deserialize, Serialize};
pub use tools::{ToolUse, Withheld};

use crate::bench::Benchmark;
use crate::evidence::Line;

/// The version of the formats of reports, snapshots and baselines.
pub const FORMAT: u32 = 1;

/// Everything that a run found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    pub verdict: Verdict,
    /// Whether warnings fail the run.
    #[serde(default)]
    pub strict: bool,
    #[serde(default)]
    pub subjects: Vec<Subject>,
    pub findings: Vec<Finding>,
    pub requirements: Vec<RequirementResult>,
    pub scenarios: Vec<ScenarioResult>,
    /// Every tool that a server listed, called or not.
    #[serde(default)]
    pub tools: Vec<ToolUse>,
    /// Whether the run was of a whole suite, so that what it left untouched is worth saying.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_coverage: bool,
    /// In such a run, every prompt that the server listed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub prompts: Vec<EntryUse>,
    /// The same, for resources and their templates.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<EntryUse>,
    /// In a mock's report, the calls that it received, in their order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calls: Option<Vec<ReceivedCall>>,
    /// What a server must change to speak the revision that it was to be checked in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub migration: Vec<MigrationStep>,
    /// Why the run could not be completed.
    #[serde(default)]
    pub incomplete: Vec<String>,
    /// Information that is not a finding, such as what could not be judged fully.
    #[serde(default)]
    pub remarks: Vec<String>,
    /// Those of `remarks` that most runs have. The terminal shows them only when it is verbose.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub routine_remarks: Vec<String>,
    /// A command that accepts the findings as known. It is offered if an official SDK has some of them too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline_command: Option<String>,
    #[serde(default)]
    pub seconds: f64,
    /// The entries of a baseline that no longer fail.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stale: Vec<StaleEntry>,
    /// `(2, 3)` for the second of three shards.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<(usize, usize)>,
    /// In a report of `fuzz`, the seed of its calls. Each tool, prompt and resource then stands as a scenario.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// What `bench` measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bench: Option<Benchmark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Pass,
    Fail,
    Incomplete,
}

/// A server or client that was judged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    pub role: Role,
    /// Its command, URL or file, without secrets.
    pub target: String,
    /// Its name and version, as it gave them.
    pub identity: Option<String>,
    pub transport: Transport,
    pub revisions: Vec<Revision>,
    /// Its name in a report on several subjects. See [`Report::name_subject`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// In a partial run, the flags that chose the part, such as `--only tools`. Merged parts each have an entry.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub selection: Vec<String>,
    /// In a report on several subjects: whether the run on this one could be completed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub is_complete: Option<bool>,
    /// In a report on several subjects: the verdict on this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
}

/// How one requirement ended, in one revision and over one transport.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RequirementResult {
    pub id: String,
    pub revision: Revision,
    pub transport: Transport,
    pub role: Role,
    pub status: RequirementStatus,
    /// Why it was not observed. [`Report::conclude`] works this out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// If it was not observed: the built-in scenarios that are meant to test it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tested_by: Vec<String>,
    /// The [`Subject::name`] of its subject, in a report on several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
}

/// When results are merged, the status that is later in this list wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RequirementStatus {
    NotApplicable,
    NotObserved,
    Passed,
    Failed,
}

/// How one scenario ended, in one revision and over one transport.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScenarioResult {
    pub name: String,
    pub revision: Revision,
    pub transport: Transport,
    pub status: ScenarioStatus,
    /// Why it failed or was skipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The requirements that were broken in it. A scenario that failed only on warnings does not fail the run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub broken: Vec<String>,
    #[serde(default)]
    pub seconds: f64,
    /// The messages that were exchanged. They are kept only if an HTML report was asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conversation: Vec<Line>,
    /// The [`Subject::name`] of its subject, in a report on several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ScenarioStatus {
    Passed,
    Failed,
    Skipped,
}

impl Default for Report {
    fn default() -> Self {
        Report {
            format: FORMAT,
            verdict: Verdict::Incomplete,
            strict: false,
            subjects: Vec::new(),
            findings: Vec::new(),
            requirements: Vec::new(),
            scenarios: Vec::new(),
            tools: Vec::new(),
            has_coverage: false,
            prompts: Vec::new(),
            resources: Vec::new(),
            calls: None,
            migration: Vec::new(),
            incomplete: Vec::new(),
            remarks: Vec::new(),
            routine_remarks: Vec::new(),
            baseline_command: None,
            seconds: 0.0,
            stale: Vec::new(),
            shard: None,
            seed: None,
            bench: None,
        }
    }
}

impl Report {
    /// Whether a finding makes the run fail.
    pub fn fails_on(&self, finding: &Finding) -> bool {
        finding.known.is_none() && finding.severity >= self.failing_severity()
    }

    pub(crate) fn is_of_fuzz(&self) -> bool {
        self.seed.is_some()
    }

    pub(crate) fn failing_severity(&self) -> Severity {
        if self.strict { Severity::Warning } else { Severity::Error }
    }

    /// Sorts the findings, sets the verdicts, and says why each requirement that was not observed was not.
    pub fn conclude(&mut self) {
        self.findings.sort_by_key(Finding::rank);
        let has_failure = self.findings.iter().any(|finding| self.fails_on(finding));
        self.verdict = Verdict::of(has_failure || !self.stale.is_empty(), self.incomplete.is_empty());
        for index in 0..self.subjects.len() {
            let subject = &self.subjects[index];
            self.subjects[index].verdict = subject.name.is_some().then(|| self.verdict_on(subject));
        }
        self.explain_unobserved();
    }

    pub(crate) fn verdict_on(&self, subject: &Subject) -> Verdict {
        let has_failure = self.findings.iter().any(|finding| subject.has(finding) && self.fails_on(finding));
        Verdict::of(has_failure, subject.is_complete.unwrap_or(self.incomplete.is_empty()))
    }

    /// Adds a reason for an incomplete run that holds for every subject.
    #[doc(hidden)]
    pub fn leave_incomplete(&mut self, reason: String) {
        self.incomplete.push(reason);
        for is_complete in self.subjects.iter_mut().flat_map(|subject| &mut subject.is_complete) {
            *is_complete = false;
        }
    }
}

impl Verdict {
    fn of(has_failure: bool, is_complete: bool) -> Verdict {
        match (has_failure, is_complete) {
            (true, _) => Verdict::Fail,
            (false, true) => Verdict::Pass,
            (false, false) => Verdict::Incomplete,
        }
    }

    pub const fn exit_status(self) -> u8 {
        match self {
            Verdict::Pass => 0,
            Verdict::Fail => 1,
            Verdict::Incomplete => 3,
        }
    }
}

impl Subject {
    pub(crate) fn has(&self, finding: &Finding) -> bool {
        finding.subject == self.name && finding.role == self.role
    }

    #[doc(hidden)]
    pub fn new(
        role: Role,
        target: String,
        identity: Option<String>,
        transport: Transport,
        revisions: Vec<Revision>,
    ) -> Subject {
        Subject {
            role,
            target,
            identity,
            transport,
            revisions,
            name: None,
            selection: Vec::new(),
            is_complete: None,
            verdict: None,
        }
    }
}

macro_rules! display_as_in_json {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}
display_as_in_json!(Verdict, Severity, RequirementStatus, ScenarioStatus);

impl RequirementResult {
    #[doc(hidden)]
    pub fn new(id: &str, role: Role, revision: Revision, transport: Transport, status: RequirementStatus) -> Self {
        RequirementResult {
            id: id.to_owned(),
            revision,
            transport,
            role,
            status,
            reason: None,
            tested_by: Vec::new(),
            subject: None,
        }
    }
}

impl ScenarioResult {
    #[doc(hidden)]
    pub fn new(name: &str, revision: Revision, transport: Transport, status: ScenarioStatus) -> ScenarioResult {
        ScenarioResult {
            name: name.to_owned(),
            revision,
            transport,
            status,
            reason: None,
            broken: Vec::new(),
            seconds: 0.0,
            conversation: Vec::new(),
            subject: None,
        }
    }
}
