//! The result of a run. Every renderer reads this and nothing else, and the JSON report is this, serialized.

use std::fmt;

use mcp_proctor_scenarios::catalogue::{self, Tag};
use mcp_proctor_scenarios::language::Place;
use mcp_proctor_scenarios::{Revision, Role, Transport};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The version of the JSON format.
pub const FORMAT: u32 = 1;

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
    /// Why the run could not be completed.
    #[serde(default)]
    pub incomplete: Vec<String>,
    /// What the reader should know besides, such as which tools were left alone.
    #[serde(default)]
    pub remarks: Vec<String>,
    #[serde(default)]
    pub seconds: f64,
    /// The entries of a baseline that no longer fail.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stale: Vec<StaleEntry>,
    /// Which of how many parts of a run this is, counted from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<(usize, usize)>,
    /// What `bench` measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bench: Option<crate::bench::Benchmark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Pass,
    Fail,
    Incomplete,
}

/// Who was judged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    pub role: Role,
    /// Its command, URL or file, without secrets.
    pub target: String,
    /// Its name and version, as it gave them.
    pub identity: Option<String>,
    pub transport: Transport,
    pub revisions: Vec<Revision>,
    /// What the report calls it, if there are several. [`Report::name_subject`] fills it in.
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

/// One cause, however often it was seen.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// A catalogue id, or `scenario.expectation` or `scenario.budget` for a user's own scenario.
    pub requirement: String,
    pub severity: Severity,
    pub revision: Revision,
    pub transport: Transport,
    /// Who is blamed.
    pub role: Role,
    /// What kind of thing went wrong.
    pub headline: String,
    /// What was seen the first time.
    pub message: String,
    pub count: u64,
    /// A few other messages, where the times differed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
    /// What led to it. The last line is the offending one.
    #[serde(default)]
    pub evidence: Vec<Line>,
    pub help: Option<String>,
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
    /// Whose it is, in a report on several subjects. [`Report::name_subject`] fills it in.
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

/// An entry of a baseline that was seen to pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StaleEntry {
    pub entry: String,
    pub location: Location,
}

/// One event of a conversation, as text of bounded length.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    pub sender: Role,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in characters.
    pub column: usize,
    /// How many characters the caret covers.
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RequirementResult {
    pub id: String,
    pub revision: Revision,
    pub transport: Transport,
    pub role: Role,
    pub status: RequirementStatus,
    /// Whose it is, in a report on several subjects. [`Report::name_subject`] fills it in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
}

/// Ordered so that the greater wins when results are merged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RequirementStatus {
    NotApplicable,
    NotObserved,
    Passed,
    Failed,
}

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
    /// Kept only if a report that draws it was asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conversation: Vec<Line>,
    /// Whose it is, in a report on several subjects. [`Report::name_subject`] fills it in.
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

    /// Sets the verdict from what the report holds.
    pub fn conclude(&mut self) {
        self.findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        self.verdict = if !self.stale.is_empty() || self.findings.iter().any(|finding| self.fails_on(finding)) {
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

impl Finding {
    /// Whether it breaks a requirement of the catalogue that has this tag.
    pub fn has_tag(&self, tag: Tag) -> bool {
        catalogue::get(&self.requirement).is_some_and(|requirement| requirement.has_tag(tag))
    }

    /// The user's scenario whose own expectation or budget failed, if this is no finding against the specification.
    pub fn failed_scenario(&self) -> Option<&str> {
        self.scenario.as_deref().filter(|_| self.is_scenarios_own())
    }
}

impl From<&Place> for Location {
    fn from(place: &Place) -> Location {
        let (line, text) = (place.line_range(), &place.source.text);
        Location {
            file: place.source.name.clone(),
            line: place.line(),
            column: place.column(),
            width: text[place.range.start..place.range.end.min(line.end)].trim_end().chars().count(),
            text: text[line].trim_end().to_owned(),
        }
    }
}

impl Location {
    /// The line in three parts: before the caret, above it, and after it.
    pub(crate) fn split(&self) -> [&str; 3] {
        let offset = |text: &str, chars: usize| text.char_indices().nth(chars).map_or(text.len(), |(offset, _)| offset);
        let (before, rest) = self.text.split_at(offset(&self.text, self.column.saturating_sub(1)));
        let (marked, after) = rest.split_at(offset(rest, self.width));
        [before, marked, after]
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

impl Subject {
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
    /// An error that was seen once, with nothing said of it but its message.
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
            evidence: Vec::new(),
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
}

impl RequirementResult {
    pub fn new(id: &str, role: Role, revision: Revision, transport: Transport, status: RequirementStatus) -> Self {
        RequirementResult { id: id.to_owned(), revision, transport, role, status, subject: None }
    }
}

impl ScenarioResult {
    pub fn new(name: &str, revision: Revision, transport: Transport, status: ScenarioStatus) -> ScenarioResult {
        let (name, broken, conversation) = (name.to_owned(), Vec::new(), Vec::new());
        ScenarioResult {
            name,
            revision,
            transport,
            status,
            reason: None,
            broken,
            seconds: 0.0,
            conversation,
            subject: None,
        }
    }
}
