//! Our own OAuth client, and how a target says to sign in.
//!
//! A sign-in spans several servers and carries no MCP messages, so its record is a list of visits, and its rules mark
//! a sheet that then goes into the ledger.

pub(crate) mod discovery;
pub(crate) mod knock;
mod reach;
pub(crate) mod sheet;
pub(crate) mod sign_in;
pub(crate) mod web;

pub use sign_in::{Credentials, Identity, Plan, SigningKey};

// The steps of a sign-in, from which the tests make faulty clients.
#[doc(hidden)]
pub use self::{
    sign_in::{Failure, SignIn, Step, Tokens},
    web::{Agent, Web},
};
#[doc(hidden)]
pub use crate::judge::challenge::Challenge;
