//! OAuth for the mock: an authorization server that approves everyone at once, and a [`Guard`] that checks the tokens
//! of requests to the MCP endpoint.
//!
//! A [`Setup`] says how both behave, so variations and faults are data. Every request to either is logged, and the
//! harness judges a client's sign-in from that log.

mod clients;
mod grants;
mod guard;
mod issuer;
mod listen;
mod log;
mod refusal;
mod responses;
mod setup;
mod store;
mod tokens;
pub mod uri;

pub use guard::Guard;
pub use issuer::{Issuer, MINT_ENDPOINT};
pub use log::{Endpoint, LoggedRequest, RequestLog};
pub use refusal::{Refusal, RefusalCause};
pub use setup::{
    Change, Edits, IssuerLapse, IssuerSetup, RegisteredClient, ResourceLapse, ResourceSetup, Setup, TokenProblem,
};
pub use tokens::{KeyPair, random_text};
