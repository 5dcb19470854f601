//! Reads YAML into a tree that remembers positions, so that an error can point at the text that caused it.

mod fields;
mod node;
mod source;

pub use fields::{Fields, nearest};
#[cfg(test)]
pub(crate) use node::yaml;
pub use node::{Entry, Node, NodeKind};
pub use source::{Diagnostic, Place, Source};
