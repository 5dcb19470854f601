//! The result of a run. Every renderer reads this and nothing else, and the JSON report is this, serialized.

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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
}

/// One event of a conversation, as text of bounded length.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    pub sender: Role,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
        }
    }
}

impl Report {
    /// Whether a finding makes the run fail.
    pub fn fails_on(&self, finding: &Finding) -> bool {
        finding.severity >= if self.strict { Severity::Warning } else { Severity::Error }
    }

    /// Sets the verdict from what the report holds.
    pub fn conclude(&mut self) {
        self.findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        self.verdict = if self.findings.iter().any(|finding| self.fails_on(finding)) {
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
