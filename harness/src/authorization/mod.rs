//! OAuth from both sides: signing in to a protected server, judging that server, and judging a client's sign-in.
//!
//! A sign-in spans several servers and carries no MCP messages, so its record is a list of visits, and its rules mark
//! a sheet that then goes into the ledger.

mod access;
mod agent;
mod challenge;
pub(crate) mod client;
mod discovery;
mod knock;
mod reach;
pub(crate) mod server;
mod sheet;
mod sign_in;
mod web;

pub use access::Credentials;
pub(crate) use access::{Access, Bearer, Denied, mock_issuer};
pub use agent::Network;
pub use challenge::Challenge;
pub(crate) use challenge::scope_refusal_faults;
pub(crate) use knock::bearer;
pub(crate) use sheet::{Sheet, settle};
pub use sign_in::{Failure, Identity, Plan, SignIn, SigningKey, Step, Tokens};
pub use web::{Agent, Web};
