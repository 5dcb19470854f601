//! Reads YAML into a tree that remembers positions, so that an error can point at the text that caused it.
//!
//! A [`Source`] is the text of a file. [`Node::documents`] parses it, and [`Fields`] reads a map from it strictly.

mod diagnostic;
mod fields;
mod node;
mod parser;
mod scalar;
mod source;

pub use diagnostic::{Diagnostic, Place, near_miss, nearest};
pub use fields::Fields;
pub use node::{Entry, Node, NodeKind};
pub use source::Source;

/// Parses the first document of `text`, for tests.
#[cfg(test)]
pub(crate) fn yaml(text: &str) -> Node {
    Node::documents(&Source::new("test.yaml", text)).unwrap_or_else(|error| panic!("{error}")).remove(0)
}
