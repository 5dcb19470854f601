//! The scenario language: YAML with positions, patterns that match JSON, templates that build it, and scenarios.

mod expectation;
mod fields;
mod node;
mod pattern;
mod scenario;
pub mod script;
mod source;
mod step;
mod template;
mod variables;
mod when;

pub use expectation::{Expectation, Observation};
pub use fields::{Fields, nearest};
pub use node::{Entry, Node, NodeKind};
pub use pattern::{Mismatch, ObservedValue, Pattern};
pub use scenario::{Answer, ClientOptions, Heading, Scenario};
pub use source::{Diagnostic, Place, Source};
pub use step::{Action, Exchange, ForEach, Payload, Spelling, Step};
pub use template::Template;
pub use variables::{Text, Variables};
pub use when::{Setting, When};

/// The JSON Schema of a document in a scenario file, for completion in editors.
pub fn schema() -> serde_json::Value {
    crate::data::load("editor", |node| Ok(node.to_value())).remove(0)
}
