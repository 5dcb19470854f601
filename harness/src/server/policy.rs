//! How a run of the built-in suite differs from a run of a user's scenarios.
//!
//! The built-in suite meets a server that it knows nothing about, so it is careful and bounded. A user's scenarios do
//! exactly what they say. Who is blamed for a step also differs, which [`super::blame`] decides.

use super::blame::Author;
use crate::options::Purpose;

pub struct Policy {
    pub author: Author,
    /// The server's lists are read even if no scenario asks for them, and the first scenarios go on in that session.
    pub always_surveys: bool,
    /// The report gets advice on the modern era, and the authorization scenarios are played.
    pub judges_whole_server: bool,
    /// Only permitted tools are called.
    pub guards_tools: bool,
    /// Loops and unanswered requests may take only so much time in all.
    pub limits_time: bool,
    /// The timeouts and waits in a scenario grow with the pace of a slow server.
    pub stretches_waits: bool,
    /// What may be a passing circumstance is tried again: a request is sent again, or its scenario starts over.
    pub retries: bool,
    /// The client declares every capability, and not only those that the scenario has answers for.
    pub declares_everything: bool,
    /// Each process gets the time to exit by itself, and not only the first.
    pub judges_every_exit: bool,
    /// The log level is set back, and subscriptions and tasks are ended, before a session closes.
    pub tidies_up: bool,
    /// The report names each step that was left out because of what the server has or lacks.
    pub remarks_on_unplayed_steps: bool,
    /// A failed step is shown with what the server wrote to stderr meanwhile.
    pub shows_stderr_of_steps: bool,
    /// HTTP connections are used again. New ones keep the fault of one exchange out of the next.
    pub keeps_connections_alive: bool,
    /// Replicas take requests in turn. In the built-in suite, a session that one of them lacks would fail everything.
    pub spreads_over_replicas: bool,
}

impl Policy {
    pub fn of(purpose: Purpose) -> Policy {
        let is_built_in = purpose == Purpose::Conformance;
        Policy {
            author: if is_built_in { Author::BuiltIn } else { Author::User },
            always_surveys: is_built_in,
            judges_whole_server: is_built_in,
            guards_tools: is_built_in,
            limits_time: is_built_in,
            stretches_waits: is_built_in,
            retries: is_built_in,
            declares_everything: is_built_in,
            judges_every_exit: is_built_in,
            tidies_up: is_built_in,
            remarks_on_unplayed_steps: !is_built_in,
            shows_stderr_of_steps: !is_built_in,
            keeps_connections_alive: !is_built_in,
            spreads_over_replicas: !is_built_in,
        }
    }
}
