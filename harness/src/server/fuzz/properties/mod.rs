//! The bugs that show no error. Each is a pattern in a sequence of calls, which includes its own control.
//!
//! `experiments` plays sequences in which the patterns can appear. These functions only look, so they also tell whether a
//! shrunk sequence still shows its bug.

mod deletion;
mod effects;
mod garbled;
mod overlap;
mod text;

use mcp_proctor_scenarios::catalogue::RequirementId;
pub use text::VerbatimPlaces;

use super::operation::Operation;
use super::step::{Played, StepId};

pub struct Violation {
    pub requirement: RequirementId,
    /// The operation that is at fault.
    pub operation: usize,
    pub message: String,
    /// The steps that show it, apart from those that only make values for them.
    pub steps: Vec<StepId>,
    /// The step whose result is wrong, and the text there that is.
    pub shown_by: StepId,
    pub offending: String,
    pub mended: Mended,
}

/// What the result that shows a bug is like once the bug is mended.
#[derive(Clone)]
pub enum Mended {
    /// It no longer has this text.
    Lacks(String),
    /// It has this text.
    Has(String),
    /// It is what an earlier step gave.
    AsBefore { earlier: StepId },
}

pub fn violations(played: &[Played], operations: &[Operation], verbatim: &mut VerbatimPlaces) -> Vec<Violation> {
    let mut all = text::damaged(played, operations, verbatim);
    all.extend(garbled::find(played));
    all.extend(effects::find(played, operations));
    all.extend(deletion::find(played, operations));
    all.extend(overlap::find(played, operations));
    all
}
