//! How a run is played.

mod observed_values;

use std::sync::Arc;

use mcp_proctor_reports::{ScenarioResult, Secrets};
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
    pub calls: Calls,
    /// Scenarios may restart the server that we launch.
    pub restart: bool,
    /// Warnings fail the run.
    pub strict: bool,
    /// Each scenario gets a connection of its own, and up to `jobs` run at once.
    pub isolate: bool,
    pub jobs: usize,
    /// The run is one part of a larger one, so it may rightly play nothing.
    pub is_shard: bool,
    pub variables: Map<String, Value>,
    /// Keep each scenario's conversation in the report.
    pub keep_conversations: bool,
    /// Take the server's word for literal expectations, and note here what it said.
    #[doc(hidden)]
    pub observed_values: Option<ObservedValues>,
    pub secrets: Secrets,
    #[doc(hidden)]
    pub repeat: Option<Repeat>,
    pub progress: Option<Arc<ProgressListener>>,
}

type ProgressListener = dyn Fn(Progress<'_>) + Send + Sync;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// The built-in suite: only permitted tools are called, and only a requirement can fail.
    #[default]
    Conformance,
    /// A user's scenarios: they call what they name, and any expectation can fail.
    Own,
}

/// Which tools the built-in suite may call.
#[derive(Clone, Debug, Default)]
pub struct Calls {
    /// None at all, not even one that does not exist.
    pub none: bool,
    /// Every read-only tool, and not only those that also say that they reach nothing outside.
    pub read_only: bool,
    pub named: Vec<String>,
    /// The official fixtures are permitted to the scenarios that name them.
    pub fixtures: bool,
}

impl Calls {
    pub(crate) fn permits(&self, tool: &Value) -> bool {
        let hints = &tool["annotations"];
        let harmless = hints["readOnlyHint"] == true && (self.read_only || hints["openWorldHint"] == false);
        // Scenarios find this fixture by its schema, as they do any tool that has mirrored arguments.
        let is_fixture = self.fixtures && tool["name"] == "test_x_mcp_header";
        !self.none && (harmless || is_fixture || self.named.iter().any(|name| tool["name"] == **name))
    }
}

/// The command line that repeats a finding, in the two parts between which the selection goes.
#[derive(Clone, Debug)]
pub struct Repeat {
    pub start: String,
    pub target: String,
}

impl Repeat {
    pub fn command(&self, scenario: Option<&str>, revision: Revision) -> String {
        let only = scenario.map(|name| format!(" --only {}", shell_word(name))).unwrap_or_default();
        format!("{}{only} --revision {revision} {}", self.start, self.target)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    Starting,
    Revision { revision: Revision, scenarios: usize },
    Played(&'a ScenarioResult),
}

impl Options {
    pub(crate) fn tell(&self, progress: Progress<'_>) {
        self.progress.iter().for_each(|listener| listener(progress));
    }
}
