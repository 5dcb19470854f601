//! A client that has been started, and how its run ends.

use std::fmt;
use std::process::ExitStatus;
use std::sync::Arc;

use mcp_proctor_scenarios::wire::Disconnect;
use parking_lot::Mutex;
use tokio::task::JoinHandle;

use crate::connect::transport::Process;
use crate::tools::trace;

/// The first line of a description stands alone. Any further lines show the client's stderr.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Success,
    /// The client reported a failure, or crashed.
    Failure(String),
    /// The client was still running when its time was up, and we stopped it.
    Stopped(String),
}

impl Ending {
    pub fn is_success(&self) -> bool {
        *self == Ending::Success
    }

    pub fn was_stopped(&self) -> bool {
        matches!(self, Ending::Stopped(_))
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ending::Success => f.write_str("it exited with status 0"),
            Ending::Failure(description) | Ending::Stopped(description) => f.write_str(description),
        }
    }
}

/// The part of a message that fits in a scenario's one-line reason.
pub fn first_line(message: &str) -> &str {
    Disconnect::split_stderr(message).0.lines().next().unwrap_or_default()
}

/// Dropping it ends the client, with all that the client started.
pub enum RunningClient {
    Process(Box<Process>),
    /// A function, and what it has printed.
    Task(JoinHandle<Ending>, Arc<Mutex<String>>),
}

impl RunningClient {
    /// Waits for the client to end by itself. The future can be cancelled.
    pub async fn wait(&mut self) -> Ending {
        match self {
            RunningClient::Process(process) => match process.wait().await {
                Some(status) if status.success() => Ending::Success,
                status => Ending::Failure(process.with_tail(describe_exit(status))),
            },
            RunningClient::Task(task, _) => {
                task.await.unwrap_or_else(|panic| Ending::Failure(format!("the client failed: {panic}")))
            }
        }
    }

    /// All that the client has printed, unless that was too much to keep.
    pub fn output(&self) -> Option<String> {
        match self {
            RunningClient::Process(process) => process.log().whole(),
            RunningClient::Task(_, printed) => Some(printed.lock().clone()),
        }
    }

    /// What a process has printed, as lines for a finding.
    pub fn stderr(&self) -> Vec<String> {
        match self {
            RunningClient::Process(process) => {
                trace::bounded(process.log().lines_since(0).lines().map(str::to_owned).collect())
            }
            RunningClient::Task(..) => Vec::new(),
        }
    }

    /// Ends a client whose time is up.
    pub async fn stop(mut self, reason: impl fmt::Display) -> Ending {
        let mut description = reason.to_string();
        if let RunningClient::Process(process) = &mut self {
            // The stderr is read first, so that it does not show the client's reaction to being stopped.
            description = process.with_tail(description);
            process.terminate().await;
        }
        Ending::Stopped(description)
    }
}

impl Drop for RunningClient {
    fn drop(&mut self) {
        if let RunningClient::Task(task, _) = self {
            task.abort();
        }
    }
}

fn describe_exit(status: Option<ExitStatus>) -> String {
    let Some(status) = status else { return "it ended with an unknown status".to_owned() };
    match status.code() {
        Some(code) => format!("it exited with status {code}"),
        None => format!("it was ended by {status}"),
    }
}
