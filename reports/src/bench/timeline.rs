//! The successes and failures of a run over time. However long the run, the number of slices is bounded.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Latencies;

const FIRST_WIDTH_MS: u64 = 100;
/// When a run needs more slices than this, neighbours are joined into slices of twice the width.
const MAX_SLICES: u64 = 64;

/// Slices of equal width from the start of a run. A request counts in the slice in which it ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved")]
pub struct Timeline {
    /// Always the first width times a power of two, so that two timelines can be brought to one width.
    slice_ms: u64,
    slices: Vec<Slice>,
}

/// A timeline as read from a file, before it is checked.
#[derive(Deserialize)]
struct Saved {
    slice_ms: u64,
    slices: Vec<Slice>,
}

/// The requests that ended in one stretch of time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Slice {
    pub failed: u64,
    /// The latencies of the successes.
    #[serde(rename = "latency_us")]
    pub latency: Latencies<2>,
}

impl Slice {
    pub(super) fn join(slices: &[Slice]) -> Slice {
        let mut all = Slice::default();
        for slice in slices {
            all.add(slice);
        }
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
        let is_valid_width = (0..32).any(|doublings| slice_ms == FIRST_WIDTH_MS << doublings);
        if !is_valid_width || slices.len() as u64 > MAX_SLICES {
            return Err("a timeline is damaged");
        }
        Ok(Timeline { slice_ms, slices })
    }
}

impl Timeline {
    /// Returns the length of each slice.
    pub fn width(&self) -> Duration {
        Duration::from_millis(self.slice_ms)
    }

    pub fn slices(&self) -> &[Slice] {
        &self.slices
    }

    /// Returns the slices that lie wholly within a run of this length.
    pub(crate) fn whole_slices(&self, seconds: f64) -> &[Slice] {
        let count = (seconds / self.width().as_secs_f64()) as usize;
        &self.slices[..count.min(self.slices.len())]
    }

    /// Returns the slice that covers `time`, after extending the timeline that far.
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
            let middle = offset + other.width() * index + other.width() / 2;
            self.at(middle).add(slice);
        }
    }
}
