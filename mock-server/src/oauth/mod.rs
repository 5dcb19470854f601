//! OAuth for the mock: an authorization server that approves everyone at once, and a guard for the MCP endpoint.
//!
//! A [`Setup`] says how both behave, so variations and faults are data. Every request is kept as a [`Visit`].

mod clients;
mod grants;
mod guard;
mod issuer;
mod listen;
mod setup;
mod tokens;
pub mod uri;
mod visit;

pub use grants::pkce_challenge;
pub use guard::Guard;
pub use issuer::{Issuer, MINT_ENDPOINT};
pub use listen::Listener;
pub use setup::{Change, Client, Edits, IssuerLapse, IssuerSetup, Objection, ResourceLapse, ResourceSetup, Setup};
pub use tokens::{KeyPair, random_text};
pub use visit::{Call, Endpoint, Log, Refusal, Reply, Visit};
