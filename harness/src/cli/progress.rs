//! Progress on stderr: a spinner on a terminal. Elsewhere, a plain line now and then, and nothing for a quick run.

use std::convert::Infallible;
use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use mcp_proctor_reports::text::{counted, visible};
use mcp_proctor_scenarios::Revision;
use parking_lot::Mutex;

use crate::connect::live;
use crate::options::{Progress, ProgressListener};

const SPINNER_INTERVAL: Duration = Duration::from_millis(200);
const FIRST_LINE_AFTER: Duration = Duration::from_secs(5);
const LINE_INTERVAL: Duration = Duration::from_secs(10);

/// Awaits `work`, and meanwhile shows what `describe` says of it.
pub async fn show_during<T>(work: impl Future<Output = T>, describe: impl Fn() -> String) -> T {
    during(work, show(&spinner(), true, describe)).await
}

async fn during<T>(work: impl Future<Output = T>, showing: impl Future<Output = Infallible>) -> T {
    tokio::select! {
        biased;
        result = work => result,
        never = showing => match never {},
    }
}

/// It is hidden if stderr is no terminal, or if `-v` writes there.
fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {wide_msg}").expect("the template is valid");
    let spinner = if live::is_on() { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
    spinner.with_style(style).with_finish(ProgressFinish::AndClear)
}

async fn show(spinner: &ProgressBar, wants_lines: bool, describe: impl Fn() -> String) -> Infallible {
    let began = Instant::now();
    if !spinner.is_hidden() {
        loop {
            spinner.set_message(visible(&describe()).into_owned());
            spinner.tick();
            tokio::time::sleep(SPINNER_INTERVAL).await;
        }
    }
    if !wants_lines {
        return std::future::pending().await;
    }
    tokio::time::sleep(FIRST_LINE_AFTER).await;
    loop {
        let _ = writeln!(std::io::stderr(), "[{} s] {}", began.elapsed().as_secs(), visible(&describe()));
        tokio::time::sleep(LINE_INTERVAL).await;
    }
}

/// Follows a run of scenarios, or of `fuzz`.
pub struct RunProgress {
    /// The server's name, if the command judges several.
    name: Option<String>,
    stage: Arc<Mutex<Option<Stage>>>,
    spinner: ProgressBar,
    /// Writes a line for each scenario, which takes the place of the plain lines.
    line_writer: Option<Arc<ProgressListener>>,
}

enum Stage {
    Playing { revision: Revision, played: usize, scenarios: usize },
    Fuzzing { revision: Revision, calls: usize, bugs: usize },
}

impl RunProgress {
    pub fn new(name: Option<&str>, line_writer: Option<Arc<ProgressListener>>) -> RunProgress {
        if let (Some(name), Some(_)) = (name, &line_writer) {
            let _ = writeln!(std::io::stderr(), "{}:", visible(name));
        }
        RunProgress { name: name.map(str::to_owned), stage: Arc::default(), spinner: spinner(), line_writer }
    }

    /// The value for [`Options::progress`](crate::Options::progress).
    pub fn listener(&self) -> Arc<ProgressListener> {
        let (stage, spinner, line_writer) = (self.stage.clone(), self.spinner.clone(), self.line_writer.clone());
        Arc::new(move |progress| match progress {
            Progress::Starting => {}
            Progress::Revision { revision, scenarios } => {
                *stage.lock() = Some(Stage::Playing { revision, played: 0, scenarios })
            }
            Progress::Played { .. } => {
                if let Some(write_line) = &line_writer {
                    spinner.suspend(|| write_line(progress));
                }
                if let Some(Stage::Playing { played, .. }) = &mut *stage.lock() {
                    *played += 1;
                }
            }
            Progress::Fuzzing { revision, calls, bugs } => {
                *stage.lock() = Some(Stage::Fuzzing { revision, calls, bugs })
            }
        })
    }

    pub async fn shown_during<T>(&self, work: impl Future<Output = T>) -> T {
        let result = during(work, show(&self.spinner, self.line_writer.is_none(), || self.describe())).await;
        self.spinner.finish_and_clear();
        result
    }

    fn describe(&self) -> String {
        let name = self.name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
        match *self.stage.lock() {
            None => format!("{name}waiting for the first replies"),
            Some(Stage::Fuzzing { revision, calls, bugs }) => {
                format!("{name}{revision}: {}, {} so far", counted(calls, "call"), counted(bugs, "bug"))
            }
            // The scenarios about authorization come last, and are not announced.
            Some(Stage::Playing { revision, played, scenarios }) => {
                format!("{name}{revision}: {played} of {} played", counted(scenarios.max(played), "scenario"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzz_shows_its_calls_and_bugs() {
        let progress = RunProgress::new(None, None);
        progress.listener()(Progress::Fuzzing { revision: Revision::V2025_11_25, calls: 1200, bugs: 1 });
        assert_eq!(progress.describe(), "2025-11-25: 1200 calls, 1 bug so far");
    }
}
