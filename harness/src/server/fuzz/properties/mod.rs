//! The bugs that show no error. Each is a pattern in a sequence of calls, which includes its own control.
//!
//! `experiments` plays sequences in which the patterns can appear. These functions only look, so they also tell whether a
//! shrunk sequence still shows its bug.

mod deletion;
mod effects;
mod facts;
mod garbled;
mod numerals;
mod odd_failure;
mod overlap;
mod text;

pub use effects::READINGS_IN_A_ROW;
use effects::RestlessPlaces;
pub use facts::{facts, facts_with_records};
use foldhash::HashSet;
use mcp_proctor_scenarios::catalogue::RequirementId;
use mcp_proctor_scenarios::json;
use text::TextRoutes;

use super::extract::Locator;
use super::operation::Operation;
use super::step::{Played, StepId};

pub struct Violation {
    pub requirement: RequirementId,
    /// The operation that is at fault.
    pub operation: usize,
    pub message: String,
    /// The steps that show it, apart from those that only make values for them.
    pub steps: Vec<StepId>,
    /// Further steps, which only rule out other explanations.
    pub controls: Vec<StepId>,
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
    /// It has this text no more than so many times, and no more blocks of content.
    HasAtMost {
        text: String,
        times: usize,
        blocks: usize,
    },
    /// It no longer has this number after this word.
    LacksNumber {
        label: String,
        number: String,
    },
    NoInternalError,
    /// It is what an earlier step gave.
    AsBefore {
        earlier: StepId,
    },
    /// It has another value in this place than the step that it overlaps.
    DiffersFromPartner(Locator),
    /// It or the step that it overlaps is refused, perhaps only by these words.
    OneIsRefused(String),
}

impl Mended {
    /// It has `marker` no more often than `model` has `models_marker`.
    fn no_more_than(marker: &str, model: &Played, models_marker: &str) -> Mended {
        let result = model.call.as_ref().and_then(|call| call.result());
        let blocks = result.map_or(1, |result| json::items(&result["content"]).len());
        Mended::HasAtMost { text: marker.to_owned(), times: model.count_of(models_marker), blocks }
    }
}

/// What the whole search has shown to be the server's usual way, which one short sequence may not show.
#[derive(Default)]
pub struct Habits {
    texts: TextRoutes,
    restless: RestlessPlaces,
    /// The tools that only mark a thing as deleted.
    soft_deleters: HashSet<usize>,
    /// The tools that refuse an unknown name in words of their own.
    refusing: HashSet<usize>,
}

pub fn violations(played: &[Played], operations: &[Operation], habits: &mut Habits) -> Vec<Violation> {
    let mut all = text::damaged(played, operations, &mut habits.texts);
    all.extend(garbled::find(played, operations));
    all.extend(effects::find(played, operations, &mut habits.restless));
    all.extend(deletion::find(played, operations, &mut habits.soft_deleters));
    all.extend(odd_failure::find(played, operations, &mut habits.refusing));
    all.extend(numerals::find(played, operations, &habits.texts));
    all.extend(overlap::find(played, operations));
    all
}

fn ids_of<'a>(steps: impl IntoIterator<Item = &'a Played>) -> Vec<StepId> {
    steps.into_iter().map(|one| one.step.id).collect()
}

/// Whether the step was under way at the same time as another.
fn is_overlapped(played: &[Played], position: usize) -> bool {
    played[position.saturating_sub(1)..=position].iter().any(|one| one.step.overlaps_next)
}
