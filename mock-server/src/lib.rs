//! A reference server for every revision and transport of the Model Context Protocol. It judges nothing.
//!
//! A `transport` reads an `Input` and opens an `Exchange` for it. The `script` may alter or answer the input; else the
//! reference `server` does, from its `surface`. What is sent passes the script again, and leaves through a `Channel`.

mod config;
mod connection;
pub mod faults;
mod mock;
pub mod oauth;
mod script;
mod server;
mod transport;

pub use config::Config;
pub use connection::accept::accept_connections;
pub use connection::observer::{Conversation, Journal, Observer};
pub use faults::Fault;
pub use mcp_proctor_scenarios::language::script::{Feature, Replies, Script};
pub use mock::Mock;
pub use transport::{Listening, stdio};
