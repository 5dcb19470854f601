//! Why some work could not be done. What a subject does wrong is a finding, and not an error.

use mcp_proctor_scenarios::wire::Disconnect;

/// Decisions rest on the variant. Its text is only ever shown.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The options contradict each other or the target, or name something that does not exist.
    #[error("{0}")]
    Usage(String),
    /// A file or a recording is not what it should be.
    #[error("{0}")]
    Input(String),
    /// The subject could not be started.
    #[error("{0}")]
    Launch(String),
    /// The connection could not be made, or was lost.
    #[error(transparent)]
    Disconnected(#[from] Disconnect),
    /// The subject answered, but not in a way that lets the work go on.
    #[error("{0}")]
    Unusable(String),
    /// Signing in failed.
    #[error("{0}")]
    SignIn(String),
    /// One of our own limits was reached.
    #[error("{0}")]
    Limit(String),
    /// The user asked us to stop.
    #[error("interrupted")]
    Interrupted,
    /// This machine refused something, such as a file or a port.
    #[error("{0}")]
    System(String),
}
