//! A reference server for every revision and transport of the Model Context Protocol. It judges nothing.
//!
//! One input takes this way through the modules:
//!
//! 1. `transport` reads it from a byte stream or an HTTP request.
//! 2. `connection` gives it an `Exchange`, through which everything that it causes is sent.
//! 3. A handler answers it. That is the reference `server`, or a `script` that wraps the server and may alter what
//!    goes in and what comes out.

mod config;
mod connection;
pub mod faults;
mod mock;
#[doc(hidden)]
pub mod oauth;
mod paths;
mod script;
mod server;
mod transport;

pub use config::Config;
#[doc(hidden)]
pub use connection::accept_connections;
pub use connection::{Conversation, Journal, Observer};
pub use faults::Fault;
pub use mcp_proctor_scenarios::language::script::{Feature, Replies, Script};
pub use mock::Mock;
pub use transport::Listening;
#[doc(hidden)]
pub use transport::stdio;
