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

mod shared_run;
mod tested;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

pub use libtest_mimic;
use libtest_mimic::{Arguments, Trial};
use mcp_proctor_reports::Baseline;
use mcp_proctor_reports::text::{visible, visible_lines};
use mcp_proctor_scenarios::language::{Diagnostic, Heading, Source};
use mcp_proctor_scenarios::{Revision, Revisions, json};
use serde_json::Value;
use shared_run::SharedRun;
pub use tested::Tested;
use tested::{Planned, Work};

use crate::connect::secrets::in_marked_value;
use crate::options::{Calls, Options, Purpose};
use crate::server::{Fuzzing, suite};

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
    /// If the server is fuzzed, in the place of any scenarios.
    fuzzing: Option<Fuzzing>,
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

/// A test that fails because the scenarios could not be loaded.
fn failing_trial(name: String, error: &Diagnostic, arguments: &Arguments) -> Trial {
    let text = visible_lines(&error.to_string()).to_string();
    let named = |name: String| {
        let text = text.clone();
        Trial::test(name, move || Err(text.into()))
    };
    let trial = named(name);
    // The test that a filter asks for may be in the broken file, so this one is renamed to match the filter.
    match &arguments.filter {
        Some(filter) if arguments.is_filtered_out(&trial) && !arguments.exact => {
            named(format!("{} ({filter})", trial.name()))
        }
        _ => trial,
    }
}

impl Trials {
    /// The built-in suite, as `mcp-proctor check` or `check-client` plays it.
    pub fn conformance(tested: impl Into<Tested>) -> Trials {
        Trials {
            name: "conformance".to_owned(),
            tested: tested.into(),
            path: None,
            fuzzing: None,
            options: Options::default(),
            baseline: None,
            skipped: Vec::new(),
        }
    }

    /// The scenarios in a file or below a folder, as `mcp-proctor run` plays them.
    pub fn files(path: impl Into<PathBuf>, tested: impl Into<Tested>) -> Trials {
        let options = Options { purpose: Purpose::Own, isolate: true, ..Options::default() };
        Trials { name: "scenarios".to_owned(), path: Some(path.into()), options, ..Trials::conformance(tested) }
    }

    /// A search for bugs in a server's own tools, as `mcp-proctor fuzz` makes it. It is a single test, since the tools are
    /// not known until the server runs.
    pub fn fuzz(tested: impl Into<Tested>, fuzzing: Fuzzing) -> Trials {
        Trials { name: "fuzz".to_owned(), fuzzing: Some(fuzzing), ..Trials::conformance(tested) }
    }

    /// The start of each test's name, in the place of `conformance`, `scenarios` or `fuzz`.
    pub fn named(self, name: impl Into<String>) -> Trials {
        Trials { name: name.into(), ..self }
    }

    /// A test for each of these revisions, all of which the server must speak. By default, one test covers the newest
    /// revision of each era that is spoken.
    pub fn revisions(mut self, revisions: impl Into<Revisions>) -> Trials {
        self.options.revisions = Some(revisions.into());
        self
    }

    /// The tools that the built-in suite or `fuzz` may call.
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
        let name = name.into();
        let value = value.into();
        in_marked_value(&name, &json::text(&value), &self.options.secrets);
        self.options.variables.insert(name, value);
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
            Err(error) => return vec![failing_trial(whole_name, &error, arguments)],
        };
        let shared = Arc::new(OnceLock::<SharedRun>::new());
        let is_chosen = |trial: &Trial| !arguments.is_filtered_out(trial) && !arguments.is_ignored(trial);
        let run = shared.clone();
        let whole = Trial::test(whole_name, move || run.wait().whole_run());
        let is_whole_chosen = is_chosen(&whole);

        let mut trials = Vec::new();
        let mut scenarios_to_play = Vec::new();
        let mut revisions_to_play = Vec::new();
        for scenario in scenarios {
            let name = &scenario.heading().name;
            let is_skipped = self.skipped.iter().any(|filter| suite::is_named(name, filter));
            let mut is_played = false;
            for revision in self.revision_of_each_test(scenario.heading()) {
                let trial = self.trial(name, revision, &shared).with_ignored_flag(is_skipped);
                if is_chosen(&trial) || (is_whole_chosen && !is_skipped) {
                    is_played = true;
                    revisions_to_play.extend(revision);
                }
                trials.push(trial);
            }
            if is_played {
                scenarios_to_play.push(scenario);
            }
        }
        trials.push(whole);

        let mut options = Options { is_partial: !is_whole_chosen, ..self.options };
        if !is_whole_chosen && options.revisions.is_some() {
            options.revisions = Some(revisions_to_play.into_iter().collect());
        }
        let work = self.fuzzing.map_or(Work::Scenarios(scenarios_to_play), Work::Fuzz);
        shared.get_or_init(|| SharedRun::new(self.tested, options, work, baseline));
        trials
    }

    /// The test of one scenario, which takes its verdict from the shared run.
    fn trial(&self, scenario: &str, revision: Option<Revision>, run: &Arc<OnceLock<SharedRun>>) -> Trial {
        let suffix = revision.map(|revision| format!("::{revision}")).unwrap_or_default();
        let title = format!("{}::{}{suffix}", self.name, visible(scenario));
        let scenario = scenario.to_owned();
        let run = run.clone();
        Trial::ignorable_test(title, move || run.wait().scenario(&scenario, revision))
    }

    fn load(&self) -> Result<(Vec<Planned>, Option<Baseline>), Diagnostic> {
        let baseline = self.baseline.as_deref().map(|path| Baseline::parse(&Source::read(path)?)).transpose()?;
        let scenarios = match (&self.fuzzing, &self.tested) {
            (None, tested) => tested.scenarios(self.path.as_deref(), &self.options)?,
            (Some(_), Tested::Server(_)) => Vec::new(),
            (Some(_), Tested::Client(_)) => {
                return Err(Diagnostic::unplaced("`fuzz` needs a server, and not a client"));
            }
        };
        for filter in &self.skipped {
            if !scenarios.iter().any(|scenario| suite::is_named(&scenario.heading().name, filter)) {
                return Err(Diagnostic::unplaced(format!("`skip`: no scenario matches `{filter}`")));
            }
        }
        Ok((scenarios, baseline))
    }

    /// One item for each of a scenario's tests. `None` is the single test that covers whichever revisions are spoken.
    /// A scenario that is known not to apply gets no test.
    fn revision_of_each_test(&self, heading: &Heading) -> Vec<Option<Revision>> {
        let transports = self.tested.transports();
        let applies = |revision: &Revision| transports.iter().any(|one| heading.when.applies_to(*revision, *one));
        match self.options.revisions {
            Some(revisions) => revisions.iter().filter(applies).map(Some).collect(),
            None if Revision::ALL.iter().any(applies) => vec![None],
            None => Vec::new(),
        }
    }
}
