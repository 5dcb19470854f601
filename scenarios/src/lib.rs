//! The part of mcp-proctor that does no networking: what the Model Context Protocol requires, and the YAML language
//! in which tests of it are written.
//!
//! - [`language`] reads scenarios, and scripts for the mock server.
//! - [`catalogue`] lists the requirements of the specification.
//! - [`wire`] has the messages and events that make up a conversation.
//! - [`revision`] names the versions of the protocol.
//!
//! The hidden modules and items serve mcp-proctor's other crates, and may change in any release.

pub mod catalogue;
#[doc(hidden)]
pub mod data;
#[doc(hidden)]
pub mod json;
#[doc(hidden)]
pub mod json_schema;
pub mod language;
pub mod revision;
#[doc(hidden)]
pub mod shapes;
pub mod wire;
mod yaml;

pub use revision::{Era, Revision, Revisions};
pub use wire::{Event, Frame, Message, Role, Transport, Wire};
