//! Says when each start is due. At a fixed rate the times do not depend on the server, so a stall shows in the latency.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::Instant;

use super::Length;

/// Permission to make one start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ticket {
    /// The number of the start, counted over all phases.
    pub iteration: u64,
    /// Latency is counted from here, even if the start is made later.
    pub due: Instant,
}

#[derive(Debug, PartialEq)]
pub enum Next {
    Start(Ticket),
    /// This many starts were due so long ago that they are given up. The ticket is that of the first.
    Missed(Ticket, u64),
    /// Nothing is due yet. [`Schedule::next_due`] says when to ask again.
    Later,
    Over,
}

/// The starts of one phase. The workers that share it run in one task, so no two calls to it overlap.
pub struct Schedule {
    began: Instant,
    first_iteration: u64,
    /// When to stop, if there is no fixed rate. With one, the length is turned into `total`.
    deadline: Option<Instant>,
    total: AtomicU64,
    issued: AtomicU64,
    fixed_rate: Option<FixedRate>,
}

struct FixedRate {
    per_second: f64,
    /// How late a start may be before it is given up.
    max_delay: Duration,
    /// Notified whenever a start falls due.
    tick: Arc<Notify>,
    /// Dropping it ends the thread that notifies `tick`.
    _running: mpsc::Sender<()>,
}

impl Schedule {
    pub fn new(began: Instant, first_iteration: u64, length: Length, rate: Option<f64>, timeout: Duration) -> Schedule {
        let mut total = length.count.unwrap_or(u64::MAX);
        let mut deadline = None;
        let mut max_delay = timeout;
        if let Some(time) = length.time {
            match rate {
                Some(rate) => total = total.min((rate * time.as_secs_f64()).ceil() as u64),
                None => deadline = began.checked_add(time),
            }
            // An overloaded server must not stretch a short run to many times its length.
            max_delay = timeout.min(time.max(Duration::from_secs(1)));
        }
        Schedule {
            began,
            first_iteration,
            deadline,
            total: total.into(),
            issued: AtomicU64::new(0),
            fixed_rate: rate.map(|rate| FixedRate::start(began, rate, max_delay)),
        }
    }

    /// A schedule with no starts.
    pub fn empty() -> Schedule {
        Schedule::new(Instant::now(), 0, Length::of_count(0), None, Duration::ZERO)
    }

    pub fn has_fixed_rate(&self) -> bool {
        self.fixed_rate.is_some()
    }

    /// How many starts have been made or given up.
    pub fn issued(&self) -> u64 {
        self.issued.load(Relaxed)
    }

    /// How long the starts so far take at the fixed rate. Zero if there is none.
    pub fn scheduled_time(&self) -> Duration {
        match &self.fixed_rate {
            Some(rate) => Duration::from_secs_f64(self.issued() as f64 / rate.per_second),
            None => Duration::ZERO,
        }
    }

    /// Gives out no more starts.
    pub fn stop(&self) {
        self.total.store(0, Relaxed);
    }

    pub fn next(&self, now: Instant) -> Next {
        let issued = self.issued();
        let total = self.total.load(Relaxed);
        let iteration = self.first_iteration + issued;
        let next = if issued >= total || self.deadline.is_some_and(|deadline| now >= deadline) {
            Next::Over
        } else if let Some(rate) = &self.fixed_rate {
            rate.next(Ticket { iteration, due: self.began + self.scheduled_time() }, now, total - issued)
        } else {
            Next::Start(Ticket { iteration, due: now })
        };
        let taken = match next {
            Next::Start(_) => 1,
            Next::Missed(_, count) => count,
            Next::Over => 0,
            Next::Later => return next,
        };
        self.issued.store(issued + taken, Relaxed);
        // A tick wakes only one worker. That one wakes the next, if another start is due or the schedule is over.
        if let Some(rate) = &self.fixed_rate
            && (issued + taken >= total || self.began + self.scheduled_time() <= now)
        {
            rate.tick.notify_one();
        }
        next
    }

    /// Resolves when it is worth asking again, after [`Next::Later`].
    pub async fn next_due(&self) {
        if let Some(rate) = &self.fixed_rate {
            rate.tick.notified().await;
        }
    }
}

impl FixedRate {
    /// Starts a thread that ticks. Tokio's timers wake about a millisecond late, which is longer than many calls take.
    fn start(began: Instant, per_second: f64, max_delay: Duration) -> FixedRate {
        let tick = Arc::new(Notify::new());
        let (running, stopped) = mpsc::channel();
        let thread_tick = tick.clone();
        let began = began.into_std();
        std::thread::spawn(move || {
            loop {
                // The next time is worked out before the tick, so that no start can fall due between the two.
                let starts_so_far = (began.elapsed().as_secs_f64() * per_second).floor();
                let next = Duration::from_secs_f64((starts_so_far + 1.0) / per_second);
                thread_tick.notify_one();
                if stopped.recv_timeout(next.saturating_sub(began.elapsed())) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
            }
        });
        FixedRate { per_second, max_delay, tick, _running: running }
    }

    /// What to do with `ticket`, which is the first of the `remaining` starts.
    fn next(&self, ticket: Ticket, now: Instant, remaining: u64) -> Next {
        let Some(delay) = now.checked_duration_since(ticket.due) else { return Next::Later };
        match delay.checked_sub(self.max_delay) {
            None => Next::Start(ticket),
            Some(excess) => {
                let missed = (excess.as_secs_f64() * self.per_second) as u64 + 1;
                Next::Missed(ticket, missed.min(remaining))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn paced(began: Instant) -> Schedule {
        Schedule::new(began, 0, Length { time: Some(4 * SECOND), count: None }, Some(100.0), 2 * SECOND)
    }

    #[test]
    fn starts_that_a_stall_held_up_keep_their_times() {
        let began = Instant::now();
        let schedule = paced(began);
        for iteration in 0..=100 {
            let due = began + Duration::from_millis(10 * iteration);
            assert_eq!(schedule.next(began + SECOND), Next::Start(Ticket { iteration, due }));
        }
        assert_eq!(schedule.next(began + SECOND), Next::Later);
    }

    #[test]
    fn every_start_is_either_made_or_counted_as_missed() {
        let began = Instant::now();
        let schedule = paced(began);
        let now = began + 5 * SECOND;
        assert!(matches!(schedule.next(now), Next::Missed(_, 301)));
        assert_eq!((0..200).filter(|_| matches!(schedule.next(now), Next::Start(_))).count(), 99);
        assert_eq!(schedule.next(now), Next::Over);
    }
}
