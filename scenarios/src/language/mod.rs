//! The scenario language: YAML with positions, patterns that match JSON, templates that build it, and scenarios.

mod background;
mod expectation;
mod inputs;
mod key;
mod pattern;
mod scenario;
pub mod script;
mod step;
mod template;
mod text;
mod variables;
mod when;

pub use expectation::{Expectation, Observation};
pub use pattern::{Mismatch, ObservedValue, Pattern};
pub use scenario::{Answer, ClientOptions, Heading, Scenario};
pub use step::{Action, Exchange, ForEach, Payload, Spelling, Step};
pub use template::Template;
pub use text::Text;
pub use variables::Variables;
pub use when::{Setting, When};

pub use crate::yaml::{Diagnostic, Entry, Fields, Node, NodeKind, Place, Source, nearest};

/// The JSON Schema of a document in a scenario file, for completion in editors.
pub fn schema() -> serde_json::Value {
    crate::data::load("editor", |node| Ok(node.to_value())).remove(0)
}
