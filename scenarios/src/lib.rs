//! What the Model Context Protocol says, and the language for saying it. No sockets, processes or clocks.

pub mod catalogue;
pub mod data;
pub mod json;
pub mod json_schema;
pub mod language;
pub mod revision;
pub mod shapes;
pub mod wire;
mod yaml;

pub use revision::{Era, Revision, Revisions};
pub use wire::{Event, Frame, Message, Role, Transport, Wire};
