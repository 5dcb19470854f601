//! `--watch`: runs again whenever a scenario or a source file changes.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use futures_util::FutureExt;
use walkdir::{DirEntry, WalkDir};

use crate::cli::Failure;
use crate::connect::transport::Process;

const POLL: Duration = Duration::from_millis(200);
const MAX_ENTRIES: usize = 50_000;
/// Servers write databases, logs and JSON as they run, and watching those would make each run start the next.
const SOURCE_EXTENSIONS: &str = "yaml yml py js mjs cjs jsx ts mts cts tsx go rs java kt cs rb php swift sql toml sh";
const UNWATCHED_FOLDERS: [&str; 4] = ["node_modules", "__pycache__", "site-packages", "target"];

/// When each file was last changed.
type Times = BTreeMap<PathBuf, Option<SystemTime>>;

/// Calls `run` once, and then after each change, until Ctrl-C. Returns the last run's exit status.
///
/// Of a folder in `paths`, the source files are watched. A file in `paths` is watched whatever its kind.
pub async fn repeat_on_changes(
    paths: &[PathBuf],
    run: impl AsyncFn() -> Result<ExitCode, Failure>,
) -> Result<ExitCode, Failure> {
    let mut interruption = pin!(Process::interruption().fuse());
    let mut times = read_times(paths)?;
    loop {
        // A file that is half written is an error, which the next change may mend.
        let status = run().await.unwrap_or_else(Failure::exit);
        if interruption.as_mut().now_or_never().is_some() {
            return Ok(status);
        }
        let _ = writeln!(std::io::stderr(), "\nwaiting for a file to change; Ctrl-C ends\n");
        tokio::select! {
            later = after_change(paths, &times) => times = later?,
            () = &mut interruption => return Ok(status),
        }
    }
}

/// An editor or a compiler may write several files, so this also waits for the changes to end.
async fn after_change(paths: &[PathBuf], before: &Times) -> Result<Times, Failure> {
    let mut last = before.clone();
    loop {
        tokio::time::sleep(POLL).await;
        let now = read_times(paths)?;
        if now == last && now != *before {
            return Ok(now);
        }
        last = now;
    }
}

fn read_times(paths: &[PathBuf]) -> Result<Times, Failure> {
    let entries = paths.iter().flat_map(|path| WalkDir::new(path).into_iter().filter_entry(is_entered)).flatten();
    let mut times = Times::new();
    for (count, entry) in entries.enumerate() {
        if count == MAX_ENTRIES {
            let message = format!("there are more than {MAX_ENTRIES} files to watch; name a folder with --watch=PATH");
            return Err(Failure::usage(message));
        }
        if !entry.file_type().is_dir() && (entry.depth() == 0 || is_source(entry.path())) {
            let changed = entry.path().metadata().and_then(|file| file.modified()).ok();
            times.insert(entry.into_path(), changed);
        }
    }
    Ok(times)
}

fn is_entered(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() == 0 || !(name.starts_with('.') || UNWATCHED_FOLDERS.contains(&&*name))
}

fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|own| SOURCE_EXTENSIONS.split(' ').any(|known| own.eq_ignore_ascii_case(known)))
}
