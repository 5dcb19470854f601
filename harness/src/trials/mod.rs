//! Scenarios as Rust tests, under `cargo test` and nextest.
//!
//! ```no_run
//! use mcp_proctor::Target;
//! use mcp_proctor::trials::{self, Trials};
//!
//! fn main() -> std::process::ExitCode {
//!     let server = Target::command(["node", "server.js"]);
//!     trials::run([Trials::conformance(server.clone()), Trials::files("tests/mcp", server)])
//! }
//! ```
//!
//! The test target needs `harness = false` in `Cargo.toml`.

mod playing;
mod tested;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

pub use libtest_mimic;
use libtest_mimic::{Arguments, Trial};
use mcp_proctor_reports::Baseline;
use mcp_proctor_reports::text::{visible, visible_lines};
use mcp_proctor_scenarios::language::{Diagnostic, Heading, Source};
use mcp_proctor_scenarios::{Revision, Revisions};
use playing::Playing;
use serde_json::Value;
use tested::Planned;
pub use tested::Tested;

use crate::options::{Calls, Options, Purpose};
use crate::server::suite;

/// The name of the trial that stands for all that belongs to no one scenario.
const WHOLE_RUN: &str = "whole-run";

/// Some scenarios and a server or a client: a test for each scenario, and one for the run as a whole.
#[derive(Clone)]
#[must_use]
pub struct Trials {
    name: String,
    tested: Tested,
    /// The user's files, or nothing for the built-in suite.
    path: Option<PathBuf>,
    options: Options,
    baseline: Option<PathBuf>,
    skipped: Vec<String>,
}

/// Runs the tests that the command line chooses. It is meant to be all of `main`.
pub fn run(all: impl IntoIterator<Item = Trials>) -> ExitCode {
    let arguments = Arguments::from_args();
    let trials = all.into_iter().flat_map(|trials| trials.list(&arguments)).collect();
    libtest_mimic::run(&arguments, trials).exit_code()
}

/// A test that fails with `error`. A filter by part of a name does not hide it, as the test that was asked for may be in the broken file.
fn unreadable(name: String, error: &Diagnostic, arguments: &Arguments) -> Trial {
    let text = visible_lines(&error.to_string()).to_string();
    let named = |name: String| {
        let text = text.clone();
        Trial::test(name, move || Err(text.into()))
    };
    match (named(name), &arguments.filter) {
        (trial, Some(filter)) if arguments.is_filtered_out(&trial) && !arguments.exact => {
            named(format!("{} ({filter})", trial.name()))
        }
        (trial, _) => trial,
    }
}

impl Trials {
    /// The built-in suite, as `mcp-proctor check` or `check-client` plays it.
    pub fn conformance(tested: impl Into<Tested>) -> Trials {
        let (name, tested) = ("conformance".to_owned(), tested.into());
        Trials { name, tested, path: None, options: Options::default(), baseline: None, skipped: Vec::new() }
    }

    /// The scenarios in a file or below a folder, as `mcp-proctor run` plays them.
    pub fn files(path: impl Into<PathBuf>, tested: impl Into<Tested>) -> Trials {
        let options = Options { purpose: Purpose::Own, isolate: true, ..Options::default() };
        Trials { name: "scenarios".to_owned(), path: Some(path.into()), options, ..Trials::conformance(tested) }
    }

    /// The start of each test's name, in the place of `conformance` or `scenarios`.
    pub fn named(self, name: impl Into<String>) -> Trials {
        Trials { name: name.into(), ..self }
    }

    /// A test for each of these revisions, all of which the server must speak. By default, one test covers the newest
    /// revision of each era that is spoken.
    pub fn revisions(mut self, revisions: impl Into<Revisions>) -> Trials {
        self.options.revisions = Some(revisions.into());
        self
    }

    /// The tools that the built-in suite may call.
    pub fn calls(mut self, calls: Calls) -> Trials {
        self.options.calls = calls;
        self
    }

    /// Warnings fail too.
    pub fn strict(mut self) -> Trials {
        self.options.strict = true;
        self
    }

    /// How many of the user's scenarios, or of any for a client, are played at once.
    pub fn jobs(mut self, jobs: usize) -> Trials {
        self.options.jobs = jobs;
        self
    }

    pub fn variable(mut self, name: impl Into<String>, value: impl Into<Value>) -> Trials {
        self.options.variables.insert(name.into(), value.into());
        self
    }

    /// A variable whose value stays out of messages.
    pub fn secret(self, name: impl Into<String>, value: &str) -> Trials {
        self.options.secrets.add(value);
        self.variable(name, value)
    }

    /// A file of known failures, as `--write-baseline` writes it.
    pub fn baseline(self, path: impl Into<PathBuf>) -> Trials {
        Trials { baseline: Some(path.into()), ..self }
    }

    /// Marks as ignored the scenarios with this name, in this folder of names, or matching this pattern with `*`.
    pub fn skip(mut self, name: impl Into<String>) -> Trials {
        self.skipped.push(name.into());
        self
    }

    /// The tests, for a `main` that adds others. No server is started until one of them runs, and then the scenarios
    /// that `arguments` chooses are played in one go. A file that cannot be read gives one test, which fails.
    pub fn list(self, arguments: &Arguments) -> Vec<Trial> {
        let whole_name = format!("{}::{WHOLE_RUN}", self.name);
        let (scenarios, baseline) = match self.load() {
            Ok(loaded) => loaded,
            Err(error) => return vec![unreadable(whole_name, &error, arguments)],
        };
        let shared = Arc::new(OnceLock::<Playing>::new());
        let is_chosen = |trial: &Trial| !arguments.is_filtered_out(trial) && !arguments.is_ignored(trial);
        let playing = shared.clone();
        let whole = Trial::test(whole_name, move || playing.wait().whole_run());
        let is_whole = is_chosen(&whole);
        let (mut trials, mut chosen, mut revisions) = (Vec::new(), Vec::new(), Vec::new());
        for scenario in scenarios {
            let name = &scenario.heading().name;
            let is_skipped = self.skipped.iter().any(|filter| suite::is_named(name, filter));
            let mut is_played = false;
            for revision in self.settings(scenario.heading()) {
                let suffix = revision.map(|revision| format!("::{revision}")).unwrap_or_default();
                let (title, name) = (format!("{}::{}{suffix}", self.name, visible(name)), name.clone());
                let playing = shared.clone();
                let trial = Trial::ignorable_test(title, move || playing.wait().scenario(&name, revision));
                let trial = trial.with_ignored_flag(is_skipped);
                if is_chosen(&trial) || (is_whole && !is_skipped) {
                    is_played = true;
                    revisions.extend(revision);
                }
                trials.push(trial);
            }
            chosen.extend(is_played.then_some(scenario));
        }
        let mut options = Options { is_shard: !is_whole, ..self.options };
        if !is_whole {
            options.revisions = options.revisions.map(|_| revisions.into_iter().collect());
        }
        shared.get_or_init(|| Playing::new(self.tested, options, chosen, baseline));
        trials.push(whole);
        trials
    }

    fn load(&self) -> Result<(Vec<Planned>, Option<Baseline>), Diagnostic> {
        let baseline = self.baseline.as_deref().map(|path| Baseline::parse(&Source::read(path)?)).transpose()?;
        Ok((self.tested.scenarios(self.path.as_deref(), &self.options)?, baseline))
    }

    /// The revision of each of a scenario's tests. What is known not to apply gets no test.
    fn settings(&self, heading: &Heading) -> Vec<Option<Revision>> {
        let transports = self.tested.transports();
        let applies = |revision: &Revision| transports.iter().any(|one| heading.when.applies_to(*revision, *one));
        match self.options.revisions {
            Some(revisions) => revisions.iter().filter(applies).map(Some).collect(),
            None => Revision::ALL.iter().any(applies).then_some(None).into_iter().collect(),
        }
    }
}
