//! A child process that ends together with everything that it started.
//!
//! On Unix, `tree` finds and ends the descendants, and `watchdog` does so if we are killed first. On Windows a job
//! object does both. All of the harness's code that differs between platforms is in this folder.

mod log;
mod platform;
mod tail;
#[cfg(unix)]
mod tree;
#[cfg(unix)]
mod watchdog;

use std::ffi::OsString;
use std::fmt::Display;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

pub use log::OutputLog;
use mcp_proctor_scenarios::wire::Disconnect;
use parking_lot::Mutex;
pub use platform::{adopt_orphans, exit_code, owner_only, write_launcher};
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tail::Tail;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::Error;
use crate::connect::live::LiveOutput;
use crate::connect::scratch::Scratch;
use crate::connect::target::Launch;

/// The time between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_millis(500);
/// The same, for a command that has ignored SIGTERM before.
const SHORT_GRACE: Duration = Duration::from_millis(50);
/// How long to go on reading the output of a process that has exited.
const OUTPUT_WAIT: Duration = Duration::from_millis(100);
const READ_BYTES: usize = 16 << 10;

/// A running command. Dropping it ends it as [`Process::terminate`] does, which can block for a moment.
pub struct Process {
    child: Box<dyn ChildWrapper>,
    #[cfg(unix)]
    tree: tree::ProcessTree,
    tail: Arc<Mutex<Tail>>,
    log: OutputLog,
    /// The tasks that copy output into `tail`.
    readers: JoinSet<()>,
    /// Its folder must last as long as the process does.
    _scratch: Scratch,
}

impl Process {
    /// Starts a command with its standard streams piped, and keeps the last lines of its stderr.
    pub fn spawn(launch: &Launch, scratch: Scratch) -> Result<Process, Error> {
        Process::spawn_with_stderr(launch, scratch, Stdio::piped())
    }

    pub fn spawn_with_stderr(launch: &Launch, scratch: Scratch, stderr: Stdio) -> Result<Process, Error> {
        let mut command = command(&scratch.fill_in(launch)?)?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr);
        #[cfg(unix)]
        let tree = tree::ProcessTree::prepare(&mut command);
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        // With `KillOnDrop`, Windows ends the job when our handle to it closes, however we end.
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::KillOnDrop).wrap(process_wrap::tokio::JobObject);
        let child = command.spawn().map_err(|error| cannot_start(launch, error))?;
        #[cfg(unix)]
        if let Some(id) = child.id() {
            tree.set_leader(id);
        }
        let mut process = Process {
            child,
            #[cfg(unix)]
            tree,
            tail: Arc::default(),
            log: OutputLog::default(),
            readers: JoinSet::new(),
            _scratch: scratch,
        };
        if let Some(stderr) = process.child.stderr().take() {
            process.copy_to_tail(stderr);
        }
        Ok(process)
    }

    pub fn id(&self) -> Option<u32> {
        self.child.id()
    }

    pub fn take_pipes(&mut self) -> Option<(ChildStdout, ChildStdin)> {
        self.child.stdout().take().zip(self.child.stdin().take())
    }

    /// Treats stdout as more stderr. This is for a process that does not speak MCP over stdio.
    pub fn drain_stdout(&mut self) {
        if let Some(stdout) = self.child.stdout().take() {
            self.copy_to_tail(stdout);
        }
    }

    pub fn close_stdin(&mut self) {
        self.child.stdin().take();
    }

    fn copy_to_tail(&mut self, mut output: impl AsyncRead + Send + Unpin + 'static) {
        let tail = self.tail.clone();
        let log = self.log.clone();
        let stream = tail.lock().add_stream();
        self.readers.spawn(async move {
            let mut buffer = vec![0; READ_BYTES];
            let mut live = LiveOutput::default();
            while let Ok(count @ 1..) = output.read(&mut buffer).await {
                tail.lock().push(stream, &buffer[..count]);
                log.push(&buffer[..count]);
                live.push(&buffer[..count]);
            }
            live.end();
            log.end_line();
            tail.lock().end_stream(stream);
        });
    }

    /// Waits for the process itself, and not for what it started. It can be cancelled.
    pub async fn wait(&mut self) -> Option<ExitStatus> {
        let status = self.wait_for_exit().await;
        let all_read = async { while self.readers.join_next().await.is_some() {} };
        let _ = timeout(OUTPUT_WAIT, all_read).await;
        status
    }

    async fn wait_for_exit(&mut self) -> Option<ExitStatus> {
        let status = self.child.inner_mut().wait().await.ok();
        #[cfg(unix)]
        self.tree.release_leader();
        status
    }

    pub fn last_stderr_lines(&self) -> Vec<String> {
        self.tail.lock().last_lines()
    }

    /// Its stderr, and its stdout if that is drained.
    pub fn log(&self) -> &OutputLog {
        &self.log
    }

    /// Returns `what`, followed by the last lines of stderr if there are any.
    pub fn with_tail(&self, what: impl Display) -> String {
        Disconnect::message_with_stderr(&what.to_string(), &self.last_stderr_lines())
    }

    /// Says how the process ended, with the last lines of its stderr.
    pub fn describe_exit(&self, status: Option<ExitStatus>) -> String {
        let Some(status) = status else { return self.with_tail("the process closed its stdout") };
        match status.code() {
            Some(code) => self.with_tail(format_args!("the process exited with status {code}")),
            None => self.with_tail(format_args!("the process was ended by {status}")),
        }
    }

    /// Sends SIGTERM to the process and its descendants, and SIGKILL to those that are left half a second later.
    /// Returns whether SIGTERM was enough. A process that survives both is reported on stderr.
    pub async fn terminate(&mut self) -> bool {
        self.end(GRACE).await
    }

    /// Like [`Process::terminate`], with a much shorter wait. This is for a command that is known to ignore SIGTERM.
    pub async fn kill(&mut self) {
        self.end(SHORT_GRACE).await;
    }

    #[cfg(unix)]
    async fn end(&mut self, grace: Duration) -> bool {
        let tree = self.tree.clone();
        let obeyed = tokio::task::spawn_blocking(move || tree.end(grace)).await.unwrap_or(true);
        let _ = timeout(GRACE, self.wait_for_exit()).await;
        obeyed
    }

    /// Windows has no signal that asks a process to end.
    #[cfg(windows)]
    async fn end(&mut self, _grace: Duration) -> bool {
        let _ = self.child.start_kill();
        let _ = timeout(GRACE, self.wait_for_exit()).await;
        true
    }

    /// Resolves when we are asked to stop: by Ctrl-C or, on Unix, by SIGTERM or a hang-up.
    pub fn interruption() -> impl Future<Output = ()> {
        platform::interruption()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.close_stdin();
        #[cfg(unix)]
        self.tree.end_on_drop(GRACE);
        #[cfg(windows)]
        let _ = self.child.start_kill();
    }
}

/// The command for `launch`. Its program is looked up in the `PATH` that it will itself have.
fn command(launch: &Launch) -> Result<Command, Error> {
    let folder = launch.folder.as_deref().unwrap_or(".".as_ref());
    let folder = std::path::absolute(folder).map_err(|error| cannot_start(launch, error))?;
    let program = which::which_in(&launch.program, search_path(launch), &folder)
        .map_err(|_| cannot_start(launch, "command not found, or not executable"))?;
    let mut command = Command::new(program);
    command.args(&launch.arguments).envs(launch.env.iter().cloned()).current_dir(folder);
    Ok(command)
}

/// Of several values for one variable, a process gets the last.
fn search_path(launch: &Launch) -> Option<OsString> {
    let is_path = |name: &str| name == "PATH" || (cfg!(windows) && name.eq_ignore_ascii_case("PATH"));
    match launch.env.iter().rfind(|(name, _)| is_path(name)) {
        Some((_, path)) => Some(path.into()),
        None => std::env::var_os("PATH"),
    }
}

fn cannot_start(launch: &Launch, why: impl Display) -> Error {
    Error::Launch(format!("cannot start `{}`: {why}", launch.program.to_string_lossy()))
}
