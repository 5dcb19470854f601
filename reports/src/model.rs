//! The result of a run. The renderers read only these types, and the JSON report is their serialized form.

use std::fmt;

use mcp_proctor_scenarios::catalogue::{self, Tag};
use mcp_proctor_scenarios::language::Place;
use mcp_proctor_scenarios::{Revision, Role, Transport};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::bench::Benchmark;
use crate::evidence::{About, Line, split_in_three};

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
    /// Why the run could not be completed.
    #[serde(default)]
    pub incomplete: Vec<String>,
    /// Information that is not a finding, such as which tools were not called.
    #[serde(default)]
    pub remarks: Vec<String>,
    #[serde(default)]
    pub seconds: f64,
    /// The entries of a baseline that no longer fail.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stale: Vec<StaleEntry>,
    /// `(2, 3)` for the second of three shards.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<(usize, usize)>,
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

/// Something that a subject did wrong. One cause has one finding, however often it was seen.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// A catalogue id, or `scenario.expectation` or `scenario.budget` for a user's own scenario.
    pub requirement: String,
    pub severity: Severity,
    pub revision: Revision,
    pub transport: Transport,
    /// The side that is at fault.
    pub role: Role,
    /// What kind of thing went wrong.
    pub headline: String,
    /// What was seen the first time.
    pub message: String,
    pub count: u64,
    /// A few messages of later occurrences, if they differ from the first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
    #[serde(flatten)]
    pub about: About,
    /// The messages that led to it. The offending one has a mark.
    #[serde(default)]
    pub evidence: Vec<Line>,
    /// How to fix it.
    pub help: Option<String>,
    /// The official SDKs on which a bare server gets this finding too, so that it may not come from the author's code.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sdks: Vec<String>,
    /// The URL of the specification's section.
    pub spec: Option<String>,
    /// The scenario in which it was first seen.
    pub scenario: Option<String>,
    /// A command that repeats it.
    pub again: Option<String>,
    /// The expectation in a user's file, or the line of a transcript.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub difference: Option<Difference>,
    /// The [`Subject::name`] of its subject, in a report on several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// Set by a baseline that lists it. A known finding does not fail the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known: Option<Known>,
}

/// The entry of a baseline that excuses a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Known {
    pub entry: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// An entry of a baseline that lists something that now passes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StaleEntry {
    pub entry: String,
    pub location: Location,
}

/// A place in a file, with what is needed to show it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in characters.
    pub column: usize,
    /// How many characters are marked.
    pub width: usize,
    /// The text of that line.
    pub text: String,
}

/// Two values to show as a diff.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub path: String,
    pub expected: Value,
    pub found: Value,
}

/// How one requirement ended, in one revision and over one transport.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RequirementResult {
    pub id: String,
    pub revision: Revision,
    pub transport: Transport,
    pub role: Role,
    pub status: RequirementStatus,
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

/// How often a tool was called in a run. Calls that were wrong on purpose do not count.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolUse {
    pub name: String,
    pub calls: u64,
    /// The calls that got a result without `isError`.
    pub succeeded: u64,
    /// The [`Subject::name`] of its server, in a report on several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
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
            incomplete: Vec::new(),
            remarks: Vec::new(),
            seconds: 0.0,
            stale: Vec::new(),
            shard: None,
            bench: None,
        }
    }
}

impl Report {
    /// Whether a finding makes the run fail.
    pub fn fails_on(&self, finding: &Finding) -> bool {
        finding.known.is_none() && finding.severity >= self.failing_severity()
    }

    pub(crate) fn failing_severity(&self) -> Severity {
        if self.strict { Severity::Warning } else { Severity::Error }
    }

    /// Sorts the findings by severity, and sets the verdict.
    pub fn conclude(&mut self) {
        self.findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        let has_failure = self.findings.iter().any(|finding| self.fails_on(finding));
        self.verdict = if has_failure || !self.stale.is_empty() {
            Verdict::Fail
        } else if self.incomplete.is_empty() {
            Verdict::Pass
        } else {
            Verdict::Incomplete
        };
    }
}

impl Verdict {
    pub const fn exit_status(self) -> u8 {
        match self {
            Verdict::Pass => 0,
            Verdict::Fail => 1,
            Verdict::Incomplete => 3,
        }
    }
}

impl Subject {
    #[doc(hidden)]
    pub fn new(
        role: Role,
        target: String,
        identity: Option<String>,
        transport: Transport,
        revisions: Vec<Revision>,
    ) -> Subject {
        Subject { role, target, identity, transport, revisions, name: None }
    }
}

impl Finding {
    /// The `requirement` of a finding on something that a scenario expects, and that the specification does not.
    pub const EXPECTATION: &str = "scenario.expectation";
    /// The `requirement` of a finding on a scenario's time limit.
    pub const BUDGET: &str = "scenario.budget";

    /// Returns an error that was seen once, with no details but its message.
    #[doc(hidden)]
    pub fn new(requirement: &str, role: Role, revision: Revision, transport: Transport, message: String) -> Finding {
        Finding {
            requirement: requirement.to_owned(),
            severity: Severity::Error,
            revision,
            transport,
            role,
            headline: String::new(),
            message,
            count: 1,
            also: Vec::new(),
            about: About::default(),
            evidence: Vec::new(),
            sdks: Vec::new(),
            help: None,
            spec: None,
            scenario: None,
            again: None,
            location: None,
            difference: None,
            subject: None,
            known: None,
        }
    }

    /// Whether it breaks a requirement of the catalogue that has this tag.
    #[doc(hidden)]
    pub fn has_tag(&self, tag: Tag) -> bool {
        catalogue::get(&self.requirement).is_some_and(|requirement| requirement.has_tag(tag))
    }

    /// Whether it breaks a scenario's own expectation or time limit, and not the specification.
    pub fn is_scenarios_own(&self) -> bool {
        self.requirement == Finding::EXPECTATION || self.requirement == Finding::BUDGET
    }

    /// Returns the name of the scenario whose own expectation or time limit it breaks, if that is what it breaks.
    pub fn failed_scenario(&self) -> Option<&str> {
        if self.is_scenarios_own() { self.scenario.as_deref() } else { None }
    }
}

impl From<&Place> for Location {
    fn from(place: &Place) -> Location {
        let line = place.line_range();
        let text = &place.source.text;
        let marked = &text[place.range.start..place.range.end.min(line.end)];
        Location {
            file: place.source.name.clone(),
            line: place.line(),
            column: place.column(),
            width: marked.trim_end().chars().count(),
            text: text[line].trim_end().to_owned(),
        }
    }
}

impl Location {
    /// Splits the line into the text before the marked part, that part, and the text after it.
    pub(crate) fn split(&self) -> [&str; 3] {
        split_in_three(&self.text, self.column.saturating_sub(1), self.width)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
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
        RequirementResult { id: id.to_owned(), revision, transport, role, status, subject: None }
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
