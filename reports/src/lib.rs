//! The result model of mcp-proctor, baselines, and one renderer for each format.

mod model;

pub use model::*;
