//! The client's side of one connection to a server.
//!
//! A [`Session`] supplies what differs between revisions and transports, so that a scenario, a probe or a load
//! generator only says what to ask. It is made of these parts, from the top down:
//!
//! | Part | Job |
//! |---|---|
//! | [`Session`] | Everything that waits: for a reply, a handshake, a list or the end of the connection |
//! | `Connection` | Sends messages and handles each one that arrives. It never waits for a particular one |
//! | `Composer` | Builds requests and HTTP headers |
//! | `CallTable` | Finds the [`Call`] that a response belongs to |
//! | `Channel` | Moves bytes over the transport, and shows them to the judge |

mod answers;
mod budget;
mod call;
mod call_table;
mod channel;
mod client_tasks;
mod composer;
mod connection;
mod draft;
mod drafting;
mod flood;
mod inbox;
mod interrupt;
mod issued_sessions;
mod leftovers;
mod lifecycle;
mod liveness;
mod mishaps;
mod pace;
mod paging;
mod repeating;
mod retry;
#[expect(clippy::module_inception, reason = "the type and its folder have one name")]
mod session;
mod shutdown;
mod spelling;
mod stderr;
mod tasks;
mod waiting;

pub use answers::Responder;
pub use budget::{RequestKind, TimeBudget};
pub use call::{Call, CallId, End};
pub use composer::HeaderParams;
pub use draft::{Body, Draft};
pub use interrupt::Interrupt;
pub use leftovers::Leftovers;
pub use pace::Pace;
pub use paging::{FailedList, Paged, Pages, key_set};
pub use session::{Session, SessionConfig};
pub use tasks::{end_of_task, follow_task, task_request, task_started_by};
