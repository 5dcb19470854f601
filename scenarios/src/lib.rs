//! What the Model Context Protocol says, and the language for saying it. No sockets, processes or clocks.

pub mod revision;

pub use revision::{Era, Revision, Revisions};
