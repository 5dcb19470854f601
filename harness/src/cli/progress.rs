//! Progress on stderr: a bar on a terminal, and a plain line for each revision elsewhere.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use mcp_proctor_reports::text::{counted, visible};

use crate::options::Progress;

/// A listener for a run. Its bar disappears when it is dropped.
pub fn listener() -> Arc<dyn Fn(Progress<'_>) + Send + Sync> {
    let style = ProgressStyle::with_template("{spinner} {prefix} {pos}/{len} {wide_msg:.dim}");
    let bar =
        ProgressBar::new(0).with_style(style.expect("the template is valid")).with_finish(ProgressFinish::AndClear);
    Arc::new(move |progress| match progress {
        Progress::Starting if !bar.is_hidden() => {
            bar.set_message("waiting for the subject");
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Progress::Starting => {}
        Progress::Revision { revision, scenarios } if bar.is_hidden() => {
            let _ = writeln!(std::io::stderr(), "{revision}: playing {}", counted(scenarios, "scenario"));
        }
        Progress::Revision { revision, scenarios } => {
            bar.set_prefix(revision.as_str());
            bar.inc_length(scenarios as u64);
        }
        Progress::Played(result) => {
            bar.set_message(visible(&result.name).into_owned());
            bar.inc(1);
        }
    })
}
