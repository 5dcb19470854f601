//! What makes `run` quick to use again and again: a line for each scenario, `--fail-fast`, `--last-failed` and `--watch`.

mod last_failed;
mod watch;

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anstyle::{AnsiColor, Style};
use last_failed::LastFailed;
use mcp_proctor_reports::text::visible;
use mcp_proctor_reports::{Report, ScenarioResult, ScenarioStatus, Secrets};
use mcp_proctor_scenarios::language::Heading;
use parking_lot::Mutex;
pub use watch::repeat_on_changes;

use super::flags::output::Output;
use crate::options::{Halt, Progress, ProgressListener};

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "While you work")]
pub struct RerunArgs {
    /// Stop at the first scenario that fails
    #[arg(long, short = 'x', conflicts_with_all = ["update", "write_baseline"])]
    fail_fast: bool,

    /// Play only the scenarios that failed when they were last played, or all if none did
    #[arg(long, conflicts_with = "shard")]
    last_failed: bool,

    /// Play again whenever a scenario or a source file changes: below PATH, or else below the current folder
    #[arg(long, value_name = "PATH", num_args = 0..=1, require_equals = true, default_missing_value = ".")]
    #[arg(conflicts_with_all = ["update", "write_baseline"])]
    pub watch: Vec<PathBuf>,
}

/// Follows one run, scenario by scenario.
pub struct Follower {
    halt: Halt,
    listener: Arc<ProgressListener>,
    /// By name: whether a scenario that was played has failed in any revision.
    has_failed: Arc<Mutex<HashMap<String, bool>>>,
    headings: Vec<Heading>,
    /// `--last-failed` has left some scenarios out.
    pub is_narrowed: bool,
}

impl RerunArgs {
    /// Leaves in `chosen` the scenarios that are to be played.
    pub fn follow<T>(
        &self,
        chosen: &mut Vec<&T>,
        heading: impl Fn(&T) -> &Heading,
        output: &Output,
        secrets: &Secrets,
    ) -> Follower {
        let count = chosen.len();
        if self.last_failed {
            let mut earlier = LastFailed::read();
            let failed: Vec<&T> = chosen.iter().copied().filter(|one| earlier.has(heading(one))).collect();
            if failed.is_empty() {
                let _ = writeln!(std::io::stderr(), "none of these scenarios failed last time, so all are played");
            } else {
                *chosen = failed;
            }
        }
        let halt = Halt::default();
        let has_failed = Arc::<Mutex<HashMap<String, bool>>>::default();
        let listener = {
            let (halt, has_failed, secrets) = (halt.clone(), has_failed.clone(), secrets.clone());
            let (is_excused, fail_fast) = (output.excuser(&secrets), self.fail_fast);
            move |progress: Progress<'_>| {
                let Progress::Played { result, findings } = progress else { return };
                let is_new_failure = result.status == ScenarioStatus::Failed && !is_excused(result, findings);
                write_line(result, is_new_failure, &secrets);
                if result.status != ScenarioStatus::Skipped {
                    *has_failed.lock().entry(result.name.clone()).or_default() |= is_new_failure;
                }
                if is_new_failure && fail_fast {
                    halt.request();
                }
            }
        };
        let headings = chosen.iter().map(|one| heading(one).clone()).collect();
        Follower { halt, listener: Arc::new(listener), has_failed, headings, is_narrowed: chosen.len() < count }
    }
}

impl Follower {
    pub fn halt(&self) -> Halt {
        self.halt.clone()
    }

    pub fn listener(&self) -> Arc<ProgressListener> {
        self.listener.clone()
    }

    /// Notes in the report what was left out, and remembers what failed.
    pub fn finish(self, report: &mut Report) {
        for subject in report.subjects.iter_mut().filter(|_| self.is_narrowed) {
            subject.selection.push("--last-failed".to_owned());
        }
        if self.halt.has_held_back_work() {
            report.leave_incomplete("--fail-fast stopped the run at its first failure".to_owned());
        }
        // A run that was cut short has not played a scenario in every revision, and so cannot clear it.
        let is_whole = report.incomplete.is_empty();
        let has_failed = self.has_failed.lock();
        let outcomes = self.headings.iter().filter_map(|heading| Some((heading, *has_failed.get(&heading.name)?)));
        LastFailed::read().update(outcomes.filter(|(_, has_failed)| *has_failed || is_whole));
        let _ = writeln!(std::io::stderr());
    }
}

fn write_line(result: &ScenarioResult, is_new_failure: bool, secrets: &Secrets) {
    let (word, style) = match result.status {
        ScenarioStatus::Passed => ("pass", AnsiColor::Green.on_default()),
        ScenarioStatus::Failed if is_new_failure => ("FAIL", AnsiColor::Red.on_default().bold()),
        ScenarioStatus::Failed => ("known", Style::new().dimmed()),
        ScenarioStatus::Skipped => ("skip", AnsiColor::Yellow.on_default()),
    };
    let mut text = secrets.mask_name(&result.name).into_owned();
    if let Some(reason) = result.reason.as_deref().filter(|_| result.status == ScenarioStatus::Skipped) {
        text += &format!(": {}", secrets.mask(reason).lines().next().unwrap_or_default());
    }
    let line = format!("{style}{word:5}{style:#} {:6.2} s  {}  {}\n", result.seconds, result.revision, visible(&text));
    let _ = anstream::stderr().write_all(line.as_bytes());
}
