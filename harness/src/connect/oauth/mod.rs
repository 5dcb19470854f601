//! Our own OAuth client, with which we get in to a protected server.
//!
//! `access` is the entry point: it probes the server for its challenge, runs a `sign_in`, and keeps the token fresh.
//! Nothing here judges. What the authorization server sends is recorded, and `server::oauth` judges the record.

pub(crate) mod access;
mod address_policy;
pub(crate) mod discovery;
pub(crate) mod http;
pub(crate) mod minter;
pub(crate) mod mock_issuer;
mod network;
pub(crate) mod probe;
mod retry;
pub(crate) mod sign_in;
pub(crate) mod urls;

pub use super::credentials::{Credentials, Identity, InvalidKey, SignInPlan, SigningKey};

// The parts from which the tests build faulty clients.
#[doc(hidden)]
pub use self::{
    http::{HttpAgent, OAuthHttp},
    network::Network,
    sign_in::{SignIn, SignInError, SignInStep, Tokens},
};
#[doc(hidden)]
pub use crate::judge::challenge::Challenge;
