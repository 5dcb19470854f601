//! The results of mcp-proctor: the [`Report`] of a run, [`Baseline`]s of known failures, and a renderer for each
//! [`Format`].

mod baseline;
pub mod bench;
mod cause;
mod evidence;
mod gates;
mod lookup;
mod merge;
mod model;
mod redact;
mod render;
mod saved;
mod secrets;
#[doc(hidden)]
pub mod text;
mod untouched;

pub use baseline::Baseline;
#[doc(hidden)]
pub use cause::FindingCause;
pub use evidence::{About, Line, Mark};
pub use model::*;
pub use render::{Format, render, render_verbose};
#[doc(hidden)]
pub use render::{TestResults, is_report};
pub use saved::SavedFileError;
#[doc(hidden)]
pub use saved::parse_versioned;
pub use secrets::{MASK, Secrets};
