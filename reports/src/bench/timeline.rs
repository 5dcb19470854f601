//! What happened when, in a bounded number of slices.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Latencies;

const FIRST_WIDTH_MS: u64 = 100;
/// Past this, neighbouring slices are joined.
const MAX_SLICES: u64 = 64;

/// Slices of equal width from the start of a run. A request counts in the slice in which it ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved")]
pub struct Timeline {
    /// Always the first width times a power of two, so that two timelines can be brought to one width.
    slice_ms: u64,
    slices: Vec<Slice>,
}

#[derive(Deserialize)]
struct Saved {
    slice_ms: u64,
    slices: Vec<Slice>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Slice {
    pub failed: u64,
    /// The successes.
    #[serde(rename = "latency_us")]
    pub latency: Latencies<2>,
}

impl Slice {
    pub(super) fn join(slices: &[Slice]) -> Slice {
        let mut all = Slice::default();
        slices.iter().for_each(|slice| all.add(slice));
        all
    }

    fn add(&mut self, other: &Slice) {
        self.failed = self.failed.saturating_add(other.failed);
        self.latency.add(&other.latency);
    }
}

impl Default for Timeline {
    fn default() -> Timeline {
        Timeline { slice_ms: FIRST_WIDTH_MS, slices: Vec::new() }
    }
}

impl TryFrom<Saved> for Timeline {
    type Error = &'static str;

    fn try_from(Saved { slice_ms, slices }: Saved) -> Result<Timeline, Self::Error> {
        let is_width = (0..32).any(|doublings| slice_ms == FIRST_WIDTH_MS << doublings);
        (is_width && slices.len() as u64 <= MAX_SLICES)
            .then_some(Timeline { slice_ms, slices })
            .ok_or("a timeline is damaged")
    }
}

impl Timeline {
    pub fn width(&self) -> Duration {
        Duration::from_millis(self.slice_ms)
    }

    pub fn slices(&self) -> &[Slice] {
        &self.slices
    }

    /// The slices that lie wholly within a run of this length.
    pub(crate) fn whole_slices(&self, seconds: f64) -> &[Slice] {
        &self.slices[..self.slices.len().min((seconds / self.width().as_secs_f64()) as usize)]
    }

    pub(super) fn at(&mut self, time: Duration) -> &mut Slice {
        let ms = time.as_millis() as u64;
        while ms / self.slice_ms >= MAX_SLICES {
            self.widen();
        }
        let index = (ms / self.slice_ms) as usize;
        if index >= self.slices.len() {
            self.slices.resize_with(index + 1, Slice::default);
        }
        &mut self.slices[index]
    }

    fn widen(&mut self) {
        self.slices = self.slices.chunks(2).map(Slice::join).collect();
        self.slice_ms *= 2;
    }

    /// Adds a timeline that began `offset` after this one.
    pub(super) fn add(&mut self, other: &Timeline, offset: Duration) {
        while self.slice_ms < other.slice_ms {
            self.widen();
        }
        for (index, slice) in (0..).zip(&other.slices) {
            self.at(offset + other.width() * index + other.width() / 2).add(slice);
        }
    }
}
