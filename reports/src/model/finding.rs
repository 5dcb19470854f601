//! A finding, and the places and values that it points to.

use std::fmt;

use mcp_proctor_scenarios::catalogue::{self, Tag};
use mcp_proctor_scenarios::language::Place;
use mcp_proctor_scenarios::{Revision, Role, Transport};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::evidence::{About, Line, split_in_three};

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
    /// What the subject wrote to stderr in a failed step, or the stack trace of a bug, without the frames of libraries.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stderr: Vec<String>,
    /// What tells this bug from others that break the same requirement, such as its file and line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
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
    /// The file of `location`, from the root of the repository that holds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repository_path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub difference: Option<Difference>,
    /// The [`name`](super::Subject::name) of its subject, in a report on several.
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
    /// The file of `location`, from the root of the repository that holds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repository_path: Option<String>,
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

impl Finding {
    /// The `requirement` of a finding on something that a scenario expects, and that the specification does not.
    pub const EXPECTATION: &str = "scenario.expectation";
    /// The `requirement` of a finding on a scenario's time limit.
    pub const BUDGET: &str = "scenario.budget";
    /// The `requirement` of a finding on how little of a server a suite touches.
    pub const COVERAGE: &str = "scenario.coverage";
    /// The `requirement` of a finding of `diff`. What changed stands as its scenario.
    pub const CHANGE: &str = "snapshot.change";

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
            stderr: Vec::new(),
            signature: None,
            help: None,
            spec: None,
            scenario: None,
            again: None,
            location: None,
            repository_path: None,
            difference: None,
            subject: None,
            known: None,
        }
    }

    /// Orders findings so that the author's own come before those that an SDK has too, and the severe ones first.
    pub(crate) fn rank(&self) -> impl Ord + use<> {
        (!self.sdks.is_empty(), std::cmp::Reverse(self.severity))
    }

    /// Whether it breaks a requirement of the catalogue that has this tag.
    #[doc(hidden)]
    pub fn has_tag(&self, tag: Tag) -> bool {
        catalogue::get(&self.requirement).is_some_and(|requirement| requirement.has_tag(tag))
    }

    /// If it is one of several bugs that a requirement may have: the tool, prompt or resource that has it.
    pub(crate) fn bug_in(&self) -> Option<&About> {
        self.signature.as_ref().map(|_| &self.about)
    }

    /// Whether it breaks a scenario's own expectation or time limit, and not the specification.
    pub fn is_scenarios_own(&self) -> bool {
        [Finding::EXPECTATION, Finding::BUDGET, Finding::CHANGE].contains(&self.requirement.as_str())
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
