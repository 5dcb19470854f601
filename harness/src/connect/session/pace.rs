//! How fast a server answers, so that none of our short waits is too short for a slow server.

use std::collections::VecDeque;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

/// How many of the latest replies count. The second slowest sets the pace: one slow reply changes nothing, and a server
/// that is slow now and then is waited for.
const SAMPLES: usize = 32;
/// A wait lasts at least this many times that reply.
const MARGIN: u32 = 2;
/// No wait is stretched to more than this many timeouts.
const MAX_TIMEOUTS: u32 = 3;
/// Longer than any run, and short enough to add to an `Instant` on every platform.
const FOREVER: Duration = Duration::from_secs(10 * 365 * 24 * 60 * 60);

/// The instant at which `timeout` ends. Unlike `Instant + Duration`, it cannot overflow.
pub fn deadline_after(timeout: Duration) -> Instant {
    Instant::now() + timeout.min(FOREVER)
}

#[derive(Default)]
pub struct Pace(Mutex<Samples>);

#[derive(Default)]
struct Samples {
    latest: VecDeque<Duration>,
    /// The time to a handshake's reply. It may include the start of a process, so it counts only if nothing else does.
    handshake: Duration,
}

impl Pace {
    pub(super) fn note_reply(&self, elapsed: Duration) {
        let latest = &mut self.0.lock().latest;
        if latest.len() == SAMPLES {
            latest.pop_front();
        }
        latest.push_back(elapsed);
    }

    pub(super) fn note_handshake(&self, elapsed: Duration) {
        self.0.lock().handshake = elapsed;
    }

    /// `wait`, made longer if the server's pace needs that. `timeout` is the one for a reply.
    pub fn stretch(&self, wait: Duration, timeout: Duration) -> Duration {
        let samples = self.0.lock();
        let mut sorted = Vec::from_iter(samples.latest.iter().copied());
        sorted.sort_unstable();
        let pace = match sorted[..] {
            [] => samples.handshake,
            [_, .., second_slowest, _] => second_slowest,
            [.., slowest] => slowest,
        };
        wait.max(pace.saturating_mul(MARGIN).min(timeout.saturating_mul(MAX_TIMEOUTS)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn a_wait_grows_with_the_usual_reply_up_to_the_limit() {
        let pace = Pace::default();
        assert_eq!(pace.stretch(SECOND, 10 * SECOND), SECOND);
        pace.note_handshake(4 * SECOND);
        assert_eq!(pace.stretch(SECOND, 10 * SECOND), 8 * SECOND);
        pace.note_reply(3 * SECOND);
        assert_eq!(pace.stretch(SECOND, 10 * SECOND), 6 * SECOND);
        assert_eq!(pace.stretch(SECOND, SECOND), 3 * SECOND);
    }

    #[test]
    fn one_slow_reply_changes_nothing() {
        let pace = Pace::default();
        for elapsed in [Duration::ZERO, Duration::ZERO, 9 * SECOND] {
            pace.note_reply(elapsed);
        }
        assert_eq!(pace.stretch(SECOND, 10 * SECOND), SECOND);
    }

    #[test]
    fn a_server_that_is_slow_now_and_then_is_waited_for() {
        let pace = Pace::default();
        for number in 0..20 {
            pace.note_reply(if number % 10 == 0 { 2 * SECOND } else { Duration::ZERO });
        }
        assert_eq!(pace.stretch(SECOND, 10 * SECOND), 4 * SECOND);
    }

    #[test]
    fn the_longest_timeout_has_a_deadline() {
        assert!(deadline_after(Duration::MAX) > Instant::now());
    }
}
