//! A child process whose whole tree ends with it. All code that differs between platforms is here.

use std::collections::VecDeque;
use std::fs::OpenOptions;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::Error;
use crate::connect::target::Launch;

const TAIL_BYTES: usize = 4 << 10;
const TAIL_LINES: usize = 12;
/// How long a process gets between the request to end and the order.
const TERMINATION_GRACE: Duration = Duration::from_millis(500);

pub struct Process {
    child: Box<dyn ChildWrapper>,
    tail: Arc<Mutex<VecDeque<u8>>>,
    drains: JoinSet<()>,
}

impl Process {
    /// Starts a command with its standard streams piped, and keeps the tail of its stderr.
    pub fn spawn(launch: &Launch) -> Result<Process, Error> {
        Process::spawn_with_stderr(launch, Stdio::piped())
    }

    pub fn spawn_with_stderr(launch: &Launch, stderr: Stdio) -> Result<Process, Error> {
        let name = launch.program.to_string_lossy();
        let path = launch.env.iter().find(|(name, _)| name == "PATH").map(|(_, path)| path.into());
        let folder = launch.folder.clone().unwrap_or_else(|| ".".into());
        let folder =
            std::path::absolute(folder).map_err(|error| Error::Launch(format!("cannot start `{name}`: {error}")))?;
        let program = which::which_in(&launch.program, path.or_else(|| std::env::var_os("PATH")), &folder)
            .map_err(|_| Error::Launch(format!("cannot start `{name}`: command not found, or not executable")))?;
        let mut command = Command::new(program);
        command.args(&launch.arguments).envs(launch.env.iter().cloned()).current_dir(folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr);
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let child = command.spawn().map_err(|error| Error::Launch(format!("cannot start `{name}`: {error}")))?;
        let mut process = Process { child, tail: Arc::default(), drains: JoinSet::new() };
        if let Some(stderr) = process.child.stderr().take() {
            process.drain(stderr);
        }
        Ok(process)
    }

    pub fn id(&self) -> Option<u32> {
        self.child.id()
    }

    pub fn take_pipes(&mut self) -> Option<(ChildStdout, ChildStdin)> {
        self.child.stdout().take().zip(self.child.stdin().take())
    }

    /// For a process that does not talk over stdio: its stdout joins the tail.
    pub fn drain_stdout(&mut self) {
        if let Some(stdout) = self.child.stdout().take() {
            self.drain(stdout);
        }
    }

    pub fn close_stdin(&mut self) {
        self.child.stdin().take();
    }

    fn drain(&mut self, mut stream: impl AsyncRead + Send + Unpin + 'static) {
        let tail = self.tail.clone();
        self.drains.spawn(async move {
            let mut buffer = vec![0; 4 * TAIL_BYTES];
            while let Ok(count @ 1..) = stream.read(&mut buffer).await {
                let mut tail = tail.lock();
                tail.extend(&buffer[..count]);
                let excess = tail.len().saturating_sub(TAIL_BYTES);
                tail.drain(..excess);
            }
        });
    }

    /// Waits for the process itself, not for what it started. It can be cancelled.
    pub async fn wait(&mut self) -> Option<ExitStatus> {
        let status = self.child.inner_mut().wait().await.ok();
        // Its last words may still be in the pipe.
        let _ = timeout(Duration::from_millis(100), async { while self.drains.join_next().await.is_some() {} }).await;
        status
    }

    /// `what` happened, followed by the last lines of stderr.
    pub fn with_tail(&self, what: impl std::fmt::Display) -> String {
        let mut tail = self.tail.lock();
        let was_cut = tail.len() == TAIL_BYTES;
        let text = String::from_utf8_lossy(tail.make_contiguous());
        // A line that lost its start could show the rest of a secret, which masking would not recognise.
        let lines: Vec<_> = text.lines().skip(usize::from(was_cut)).filter(|line| !line.trim().is_empty()).collect();
        match &lines[lines.len().saturating_sub(TAIL_LINES)..] {
            [] => what.to_string(),
            last => format!("{what}; its stderr ends with:\n{}", last.join("\n")),
        }
    }

    /// How the process ended, in words.
    pub fn describe_exit(&self, status: Option<ExitStatus>) -> String {
        self.with_tail(match status.map(|status| (status.code(), status)) {
            Some((Some(code), _)) => format!("the process exited with status {code}"),
            Some((None, status)) => format!("the process was ended by {status}"),
            None => "the process closed its stdout".to_owned(),
        })
    }

    /// Asks the tree to end, and gives it a moment. Returns false if it let the moment pass.
    pub async fn terminate(&mut self) -> bool {
        #[cfg(unix)]
        const SIGTERM: i32 = 15;
        #[cfg(unix)]
        if self.child.signal(SIGTERM).is_ok()
            && timeout(TERMINATION_GRACE, self.child.inner_mut().wait()).await.is_err()
        {
            self.kill().await;
            return false;
        }
        self.kill().await;
        true
    }

    /// Ends the tree without asking.
    pub async fn kill(&mut self) {
        let _ = self.child.start_kill();
        let _ = timeout(TERMINATION_GRACE, self.child.inner_mut().wait()).await;
    }

    /// Resolves when we are asked to stop: Ctrl-C or, on Unix, SIGTERM or a hang-up.
    pub fn interruption() -> impl Future<Output = ()> {
        #[cfg(unix)]
        let signals = {
            use tokio::signal::unix::{SignalKind, signal};
            [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()].map(signal)
        };
        #[cfg(windows)]
        let signals = [tokio::signal::windows::ctrl_c()];
        let mut signals: Vec<_> = signals.into_iter().flatten().collect();
        std::future::poll_fn(move |cx| match signals.iter_mut().any(|signal| signal.poll_recv(cx).is_ready()) {
            true => std::task::Poll::Ready(()),
            false => std::task::Poll::Pending,
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Launchers such as npx leave the real server as a grandchild, so the whole group is ended.
        let _ = self.child.start_kill();
    }
}

/// Writes an executable that takes no arguments and runs `words`.
#[cfg(unix)]
pub fn write_launcher(folder: &Path, words: &[String]) -> io::Result<PathBuf> {
    use std::os::unix::fs::PermissionsExt;
    let path = folder.join("server");
    std::fs::write(&path, format!("#!/bin/sh\nexec {}\n", Launch::new(words)))?;
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o700)).map(|()| path)
}

/// Writes an executable that takes no arguments and runs `words`.
#[cfg(windows)]
pub fn write_launcher(folder: &Path, words: &[String]) -> io::Result<PathBuf> {
    let path = folder.join("server.cmd");
    let quoted: Vec<_> = words.iter().map(|word| format!("\"{}\"", word.replace('%', "%%"))).collect();
    std::fs::write(&path, format!("@{}\r\n", quoted.join(" "))).map(|()| path)
}

/// The status as a shell would give it.
pub fn exit_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return (128 + signal) as u8;
    }
    status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1)
}

/// Options with which a new file can be read by its owner alone. On Windows it inherits from its folder.
pub fn owner_only() -> OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}
