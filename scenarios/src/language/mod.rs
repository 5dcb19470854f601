//! The YAML language of scenarios, which `docs/scenarios.md` describes.
//!
//! A [`Scenario`] is a list of steps to play against a server. A step builds what it sends from templates, and
//! compares what comes back with patterns. Both can read variables. A [`script`] for the mock server is made of the
//! same parts. This module only reads files and matches values: the harness and the mock play the steps.

mod answer;
mod background;
mod cases;
mod client_options;
mod exchange;
mod expectation;
mod heading;
mod inputs;
mod key;
mod pattern;
mod scenario;
pub mod script;
#[doc(hidden)]
pub mod shared;
mod step;
mod template;
mod text;
mod variables;
mod variation;
mod when;

pub use heading::Heading;
pub use scenario::Scenario;
#[doc(hidden)]
pub use {
    answer::Answer,
    client_options::ClientOptions,
    exchange::{Exchange, Payload, Spelling},
    expectation::{Expectation, Observation},
    key::SCHEMA_KEYWORDS,
    pattern::{Mismatch, ObservedValue, Pattern},
    step::{Action, ForEach, Step, Use},
    template::Template,
    text::Text,
    variables::Variables,
    variation::{Variation, WrittenVariation},
    when::{Setting, When},
};

pub use crate::yaml::{Diagnostic, Place, Source};
#[doc(hidden)]
pub use crate::yaml::{Entry, Fields, Node, NodeKind, near_miss, nearest};

/// Returns the JSON Schema of a document in a scenario file, for completion in editors.
#[doc(hidden)]
pub fn schema() -> serde_json::Value {
    crate::data::load("editor", |node| Ok(node.to_value())).remove(0)
}
