//! The result model of mcp-proctor, baselines, and one renderer for each format.

mod baseline;
pub mod bench;
mod cause;
mod digest;
mod merge;
mod model;
mod redact;
mod render;
mod saved;
mod secrets;
pub mod text;

pub use baseline::Baseline;
pub use cause::FindingCause;
pub use model::*;
pub use render::{Format, is_report, render};
pub use saved::read_versioned;
pub use secrets::{MASK, Secrets};
