//! Makes the arguments of a call, from the schema and from what earlier calls have shown.
//!
//! A schema becomes a [`Form`], in which each node has numbered options. A [`Variation`] forces one option. The others are
//! drawn by how often they have led to success, and a value may also be taken from an earlier call.

mod blame;
mod build;
mod form;
mod maker;
mod numbers;
mod origins;
mod sources;
mod spans;
mod tallies;
mod texts;
mod wishes;

pub use build::Built;
pub use form::{Form, Variation};
pub use maker::{Group, Maker};
pub use sources::{Attention, IDENTIFIERS, Sources};
pub use texts::is_harmless;
pub use wishes::Wish;
