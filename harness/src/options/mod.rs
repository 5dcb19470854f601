//! The options of a run, for servers and for clients.

mod observed_values;

use std::sync::Arc;

use mcp_proctor_reports::{ScenarioResult, Secrets, Withheld};
use mcp_proctor_scenarios::{Revision, Revisions};
pub use observed_values::{ObservedInScenario, ObservedValues};
use serde_json::{Map, Value};

use crate::connect::target::shell_word;

/// How a run is played. The default is that of `check` with no flags.
#[derive(Clone, Default)]
pub struct Options {
    pub purpose: Purpose,
    /// By default, the newest revision of each era that the server speaks.
    pub revisions: Option<Revisions>,
    /// Which of a server's tools the built-in suite may call.
    pub calls: Calls,
    /// Scenarios may restart the server that we launch.
    pub restart: bool,
    /// Warnings fail the run.
    pub strict: bool,
    /// Each scenario gets a connection of its own.
    pub isolate: bool,
    /// With `isolate`, how many scenarios run at once.
    pub jobs: usize,
    /// The run is one part of a larger one, such as a shard, so it is not incomplete if no scenario applies.
    pub is_partial: bool,
    /// Variables for the scenarios. They take the place of a scenario's own.
    pub variables: Map<String, Value>,
    /// Keep each scenario's conversation in the report.
    pub keep_conversations: bool,
    /// For `--update`: a literal expectation that fails is taken to hold, and what the server sent is noted here.
    #[doc(hidden)]
    pub observed_values: Option<ObservedValues>,
    /// Text to keep out of the report, besides the secrets of the target.
    pub secrets: Secrets,
    #[doc(hidden)]
    pub repeat: Option<Repeat>,
    /// Is called as the run goes on.
    pub progress: Option<Arc<ProgressListener>>,
}

type ProgressListener = dyn Fn(Progress<'_>) + Send + Sync;

/// Whose scenarios are played.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// The built-in suite: only permitted tools are called, and only a requirement can fail.
    #[default]
    Conformance,
    /// A user's scenarios: they call what they name, and any expectation can fail.
    Own,
}

/// Which tools the built-in suite may call. By default: those marked `readOnlyHint: true` and `openWorldHint: false`.
#[derive(Clone, Debug, Default)]
pub struct Calls {
    /// None at all, not even one that does not exist.
    pub none: bool,
    /// Every tool marked `readOnlyHint: true`, whatever its `openWorldHint`.
    pub read_only: bool,
    /// Every tool, whatever its marks.
    pub all: bool,
    /// These tools, whatever their marks. `*` in a name stands for any text.
    pub named: Vec<String>,
    /// Not these tools, whatever else permits them. `*` in a name stands for any text.
    pub excepted: Vec<String>,
    /// The official fixtures are permitted to the scenarios that name them.
    pub fixtures: bool,
}

impl Calls {
    pub(crate) fn permits(&self, tool: &Value) -> bool {
        let hints = &tool["annotations"];
        let harmless = hints["readOnlyHint"] == true && (self.read_only || hints["openWorldHint"] == false);
        // Scenarios find this fixture by its schema, as they do any tool that has mirrored arguments.
        let is_fixture = self.fixtures && tool["name"] == "test_x_mcp_header";
        let name = tool["name"].as_str().unwrap_or_default();
        !self.forbids(name) && (harmless || is_fixture || self.all || self.names(name))
    }

    pub(crate) fn forbids(&self, name: &str) -> bool {
        self.none || self.excepted.iter().any(|pattern| Calls::is_match(pattern, name))
    }

    pub(crate) fn names(&self, name: &str) -> bool {
        self.named.iter().any(|pattern| Calls::is_match(pattern, name))
    }

    /// Whether a tool that is not marked read-only may be called.
    pub(crate) fn may_change_things(&self) -> bool {
        self.all || !self.named.is_empty()
    }

    pub(crate) fn is_match(pattern: &str, name: &str) -> bool {
        let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
        let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
        let between = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
        middle.split('*').fold(between, |left, part| Some(left?.split_once(part)?.1)).is_some()
    }

    /// Says why a tool may not be called, if it may not.
    pub(crate) fn withholds(&self, tool: &Value) -> Option<Withheld> {
        (!self.permits(tool)).then(|| match tool["annotations"]["readOnlyHint"] {
            _ if self.forbids(tool["name"].as_str().unwrap_or_default()) => Withheld::NoCalls,
            Value::Bool(true) => Withheld::OpenWorld,
            _ => Withheld::NotReadOnly,
        })
    }
}

/// The command line that repeats a finding. `--only` and `--revision` go between its two parts.
#[derive(Clone, Debug)]
pub struct Repeat {
    /// The command and its flags, such as `mcp-proctor check --strict`.
    pub start: String,
    /// The words that name the subject.
    pub target: String,
}

impl Repeat {
    pub fn command(&self, scenario: Option<&str>, revision: Revision) -> String {
        let only = scenario.map(|name| format!(" --only {}", shell_word(name))).unwrap_or_default();
        format!("{}{only} --revision {revision} {}", self.start, self.target)
    }
}

/// What a run tells [`Options::progress`].
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    Starting,
    /// This many scenarios are about to be played in this revision.
    Revision {
        revision: Revision,
        scenarios: usize,
    },
    Played(&'a ScenarioResult),
}

impl Options {
    pub(crate) fn tell(&self, progress: Progress<'_>) {
        if let Some(listener) = &self.progress {
            listener(progress);
        }
    }
}
