//! Makes the arguments of a call, from the schema and from what earlier calls have shown.
//!
//! A schema becomes a [`Form`], in which each node has numbered options. A [`Variation`] forces one option. The others are
//! drawn by how often they have led to success, and a value may also be taken from an earlier call.

mod build;
mod form;
mod numbers;
mod sources;
mod texts;
mod wishes;

pub use build::{Built, Maker, Variation, Wish};
pub use form::Form;
pub use sources::{Attention, Sources};
pub use texts::is_harmless;
