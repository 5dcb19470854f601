//! The one run behind a set of tests, and each test's share of its report.

use std::sync::OnceLock;

use libtest_mimic::{Completion, Failed};
use mcp_proctor_reports::text::visible_lines;
use mcp_proctor_reports::{Baseline, Finding, Report, ScenarioStatus, TestResults};
use mcp_proctor_scenarios::Revision;
use parking_lot::Mutex;

use super::tested::{Tested, Work};
use crate::judge::UnmaskedReport;
use crate::options::Options;

/// The run that the tests share. The first test that needs its results starts it.
pub struct SharedRun {
    tested: Tested,
    options: Options,
    work: Work,
    baseline: Option<Baseline>,
    results: OnceLock<RunResults>,
}

struct RunResults {
    scenarios: TestResults,
    /// What is wrong and belongs to no one scenario.
    whole_run_failures: Vec<String>,
}

impl SharedRun {
    /// `options.is_partial` says that the test of the whole run is not among those chosen.
    pub fn new(tested: Tested, options: Options, work: Work, baseline: Option<Baseline>) -> SharedRun {
        SharedRun { tested, options, work, baseline, results: OnceLock::new() }
    }

    pub fn whole_run(&self) -> Result<(), Failed> {
        fail_on(self.results().whole_run_failures.iter())
    }

    /// The verdict of one scenario's test, in one revision or in all that were played.
    pub fn scenario(&self, name: &str, revision: Option<Revision>) -> Result<Completion, Failed> {
        let all = self.results();
        let outcome = all.scenarios.outcome(name, revision);
        let own_failure = Some(&outcome.message).filter(|_| outcome.status == ScenarioStatus::Failed);
        // With no test of the whole run to fail, as under nextest, each test fails in its place.
        fail_on(own_failure.into_iter().chain(all.whole_run_failures.iter().filter(|_| self.options.is_partial)))?;
        Ok(match outcome.status {
            ScenarioStatus::Skipped => Completion::ignored_with(outcome.message),
            _ => Completion::Completed,
        })
    }

    fn results(&self) -> &RunResults {
        self.results.get_or_init(|| {
            let mut played = self.play();
            if let Some(baseline) = &self.baseline {
                played.report.apply_unmasked(baseline, &played.secrets);
            }
            let unmasked = played.report.clone();
            let report = played.masked();
            let scenarios = TestResults::new(&unmasked, &report);
            RunResults { scenarios, whole_run_failures: self.whole_run_failures(&report) }
        })
    }

    fn play(&self) -> UnmaskedReport {
        // A server may hold a lock or a port, so one run goes on at a time.
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock();
        let runtime = tokio::runtime::Runtime::new().expect("a runtime can be started");
        let played = runtime.block_on(self.tested.play(&self.work, self.options.clone()));
        runtime.shutdown_background();
        /// The status of a process that Ctrl-C ended.
        const INTERRUPTED: i32 = 130;
        played.unwrap_or_else(|| std::process::exit(INTERRUPTED))
    }

    fn whole_run_failures(&self, report: &Report) -> Vec<String> {
        let mut failures: Vec<_> = report.incomplete.iter().map(|why| format!("incomplete: {why}")).collect();
        if failures.is_empty() {
            let role = if let Tested::Client(_) = self.tested { "client" } else { "server" };
            for revision in self.options.revisions.iter().flat_map(|wanted| wanted.iter()) {
                if !report.subjects.iter().any(|subject| subject.revisions.contains(&revision)) {
                    failures.push(format!("the {role} does not speak {revision}"));
                }
            }
        }
        let has_no_own_test = |finding: &&Finding| finding.scenario.is_none() || matches!(self.work, Work::Fuzz(_));
        failures.extend(
            report
                .findings
                .iter()
                .filter(has_no_own_test)
                .filter(|finding| report.fails_on(finding))
                .map(Finding::to_string),
        );
        // A baseline's entry that passes in a part of the run may fail in the rest.
        if !self.options.is_partial {
            for stale in &report.stale {
                failures.push(format!("{}: `{}` passes now; remove it", stale.location, stale.entry));
            }
        }
        if let Work::Fuzz(fuzzing) = &self.work
            && !failures.is_empty()
        {
            failures.push(format!("`seed: {}` in `Fuzzing` makes the same calls again", fuzzing.seed));
        }
        failures
    }
}

fn fail_on<'a>(texts: impl Iterator<Item = &'a String>) -> Result<(), Failed> {
    let texts: indexmap::IndexSet<&str> = texts.map(String::as_str).collect();
    if texts.is_empty() { Ok(()) } else { Err(visible_lines(&Vec::from_iter(texts).join("\n\n")).into()) }
}
