//! Why a connection, or one HTTP exchange, ended early.

use serde::{Deserialize, Serialize};

/// What stands between how a process ended and its last lines, in a message.
const BEFORE_STDERR: &str = "; its stderr ends with:\n";

/// An early end. Code decides by `cause`, and `message` is only for showing to the user.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Disconnect {
    pub cause: Cause,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// No connection was made, so the peer never saw the request.
    CannotConnect,
    /// The peer's process ended.
    Exited,
    /// The connection broke, or the peer closed it.
    Reset,
    /// The connection is open, but the peer no longer answers on it.
    StoppedAnswering,
    /// The server says that it no longer knows the session.
    SessionEnded,
    /// The peer answered, but did not let the conversation begin.
    NotOpened,
    /// One of our own limits was reached.
    Limit,
    /// We closed the connection.
    ClosedByUs,
}

impl Disconnect {
    pub fn new(cause: Cause, message: impl Into<String>) -> Disconnect {
        Disconnect { cause, message: message.into() }
    }

    /// Returns a message that says `what` a process did, and then shows the last `lines` of its stderr.
    #[doc(hidden)]
    pub fn message_with_stderr(what: &str, lines: &[String]) -> String {
        if lines.is_empty() { what.to_owned() } else { format!("{what}{BEFORE_STDERR}{}", lines.join("\n")) }
    }

    /// Takes such a message apart again. Any other message has no lines.
    #[doc(hidden)]
    pub fn split_stderr(message: &str) -> (&str, Vec<String>) {
        let (what, stderr) = message.split_once(BEFORE_STDERR).unwrap_or((message, ""));
        (what, stderr.lines().map(str::to_owned).collect())
    }
}
