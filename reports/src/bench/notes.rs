//! Notes that warn the reader of a measurement that its figures may mislead, or point to a well-known cause.

use std::ops::Range;
use std::time::Duration;

use super::{FailureKind, Measurement, Sessions, figure};

/// How late the load generator may send: half of the requests by at most 2 ms, and 99% by at most 20 ms.
const TOLERABLE_LAG: [(f64, Duration); 2] = [(50.0, Duration::from_millis(2)), (99.0, Duration::from_millis(20))];
/// The share of requests that may wait for the concurrency limit without a note.
const TOLERABLE_SHARE_HELD_BACK: f64 = 0.01;
/// Linux delays an acknowledgement by 40 ms, rounded up to a tick of its timer.
const DELAYED_ACK_MS: Range<u128> = 39..50;
const AROUND_DELAYED_ACK_MS: Range<u128> = 20..80;

impl Measurement {
    pub(crate) fn update_notes(&mut self) {
        let notes = [self.note_on_lag(), self.note_on_concurrency_limit(), self.note_on_nagle_delay()];
        self.notes = notes.into_iter().flatten().collect();
    }

    /// Whether the requests of a run at a fixed rate were sent on time.
    pub fn kept_rate(&self) -> bool {
        self.note_on_lag().is_none() && self.note_on_concurrency_limit().is_none()
    }

    fn note_on_lag(&self) -> Option<String> {
        for (percent, tolerable) in TOLERABLE_LAG {
            let lag = self.lag.percentile(percent)?;
            if lag > tolerable {
                return Some(format!(
                    "the generator could not keep the rate: {}% of the requests left {} late or more, and their \
                     latency includes that; give it a quieter machine, or spread the load over several",
                    100.0 - percent,
                    figure::time(lag)
                ));
            }
        }
        None
    }

    fn note_on_concurrency_limit(&self) -> Option<String> {
        let unsent = self.total().failures.get(&FailureKind::NotSent).map_or(0, |failures| failures.count) as f64;
        let share = (self.held_back as f64 + unsent) / (self.lag.count() as f64 + unsent).max(1.0);
        if unsent == 0.0 && share <= TOLERABLE_SHARE_HELD_BACK {
            return None;
        }
        Some(format!(
            "the rate could not be kept: {} of the requests had to wait, with {} in flight already, and their \
             latency includes that; --concurrency raises the limit",
            figure::percent(share),
            self.load.concurrency
        ))
    }

    /// Notices latencies that bunch at 40 ms, as they do when Nagle's algorithm waits for a delayed acknowledgement.
    fn note_on_nagle_delay(&self) -> Option<String> {
        if !self.transport.is_http() || self.load.sessions == Sessions::ColdStart {
            return None;
        }
        let latency = self.total().latency;
        let count_within = |range: Range<u128>| {
            let samples = latency.samples().filter(|(time, _)| range.contains(&time.as_millis()));
            samples.map(|(_, count)| count).sum::<u64>() as f64
        };
        let delayed = count_within(DELAYED_ACK_MS);
        let share = delayed / latency.count() as f64;
        let is_common = delayed >= 10.0 && share >= 0.2;
        let is_sharp_peak = delayed >= 0.8 * count_within(AROUND_DELAYED_ACK_MS);
        (is_common && is_sharp_peak).then(|| {
            format!(
                "{} of the replies took 39 to 50 ms. Unless the work takes that long, Nagle's algorithm is holding \
                 them back until an acknowledgement arrives: set TCP_NODELAY on the server's sockets",
                figure::percent(share)
            )
        })
    }
}
