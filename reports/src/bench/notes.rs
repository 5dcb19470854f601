//! What the figures of a measurement show besides themselves.

use std::ops::Range;
use std::time::Duration;

use super::{FailureKind, Measurement, Sessions, figure};

/// The generator kept the rate if half the requests left within the first time, and 99% within the second.
const TOLERABLE_LAG: [(f64, Duration); 2] = [(50.0, Duration::from_millis(2)), (99.0, Duration::from_millis(20))];
/// Linux delays an acknowledgement by 40 ms, rounded up to a tick of its timer.
const PLATEAU_MS: Range<u128> = 39..50;
const AROUND_PLATEAU_MS: Range<u128> = 20..80;

impl Measurement {
    pub(super) fn observations(&self) -> Vec<String> {
        [self.generator_lag(), self.no_room(), self.nagle_plateau()].into_iter().flatten().collect()
    }

    /// Whether the requests of a run at a fixed rate left on time.
    pub fn kept_rate(&self) -> bool {
        self.generator_lag().is_none() && self.no_room().is_none()
    }

    fn generator_lag(&self) -> Option<String> {
        TOLERABLE_LAG.into_iter().find_map(|(percent, tolerable)| {
            let lag = self.lag.percentile(percent).filter(|lag| *lag > tolerable)?;
            Some(format!(
                "the generator could not keep the rate: {}% of the requests left {} late or more, and their latency \
                 includes that; give it a quieter machine, or spread the load over several",
                100.0 - percent,
                figure::time(lag)
            ))
        })
    }

    fn no_room(&self) -> Option<String> {
        let unsent = self.total().failures.get(&FailureKind::NotSent).map_or(0, |failures| failures.count) as f64;
        let share = (self.held_back as f64 + unsent) / (self.lag.count() as f64 + unsent).max(1.0);
        (share > 0.01 || unsent > 0.0).then(|| {
            format!(
                "the rate could not be kept: {} of the requests had to wait, with {} in flight already, and \
                 their latency includes that; --concurrency raises the limit",
                figure::percent(share),
                self.load.concurrency
            )
        })
    }

    fn nagle_plateau(&self) -> Option<String> {
        let latency = self.total().latency;
        let within = |range: Range<u128>| -> u64 {
            latency.samples().filter(|(time, _)| range.contains(&time.as_millis())).map(|(_, count)| count).sum()
        };
        let (on, around) = (within(PLATEAU_MS) as f64, within(AROUND_PLATEAU_MS) as f64);
        let share = on / latency.count() as f64;
        let can_occur = self.transport.is_http() && self.load.sessions != Sessions::ColdStart;
        (can_occur && on >= 10.0 && share >= 0.2 && on >= 0.8 * around).then(|| {
            format!(
                "{} of the replies took 39 to 50 ms. Unless the work takes that long, this is the plateau of Nagle's \
                 algorithm and delayed acknowledgements: set TCP_NODELAY on the server's sockets",
                figure::percent(share)
            )
        })
    }
}
