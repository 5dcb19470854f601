//! The options of a run, for servers and for clients.

mod calls;
mod halt;
mod observed_values;

use std::sync::Arc;

pub use calls::Calls;
pub use halt::Halt;
use mcp_proctor_reports::{Finding, ScenarioResult, Secrets};
use mcp_proctor_scenarios::{Revision, Revisions};
pub use observed_values::{ObservedInScenario, ObservedValues};
use serde_json::{Map, Value};

use crate::connect::shell::shell_word;
use crate::connect::target::{Address, Target};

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
    /// With `isolate`, an HTTP server that we launch is started afresh for each scenario.
    pub fresh_server: bool,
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
    /// The server's prompts and resources are listed too, so that the report can say which no scenario touched.
    #[doc(hidden)]
    pub measures_coverage: bool,
    #[doc(hidden)]
    pub halt: Halt,
    /// Is called as the run goes on.
    pub progress: Option<Arc<ProgressListener>>,
}

pub(crate) type ProgressListener = dyn Fn(Progress<'_>) + Send + Sync;

/// Whose scenarios are played.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// The built-in suite: only permitted tools are called, and only a requirement can fail.
    #[default]
    Conformance,
    /// A user's scenarios: they call what they name, and any expectation can fail.
    Own,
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
    pub fn whole_run(&self) -> String {
        format!("{} {}", self.start, self.target)
    }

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
    /// A scenario has ended, with these findings. Neither is masked yet.
    Played {
        result: &'a ScenarioResult,
        findings: &'a [Finding],
    },
    /// `fuzz` is at work in this revision. It has made this many calls in it, and found this many bugs in all.
    Fuzzing {
        revision: Revision,
        calls: usize,
        bugs: usize,
    },
}

impl Options {
    /// Whether `target` is an HTTP server that we launch again for each of a user's scenarios.
    pub(crate) fn starts_afresh(&self, target: &Target) -> bool {
        let Address::Http { launch: Some(launch), .. } = &target.address else { return false };
        self.purpose == Purpose::Own && (self.fresh_server || launch.uses_scratch())
    }

    pub(crate) fn tell(&self, progress: Progress<'_>) {
        if let Some(listener) = &self.progress {
            listener(progress);
        }
    }
}
