//! When each request starts. At a fixed rate that is settled beforehand, whatever the server does.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::Instant;

use super::Length;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ticket {
    pub iteration: u64,
    /// Latency is counted from here.
    pub due: Instant,
}

#[derive(Debug, PartialEq)]
pub enum Next {
    Start(Ticket),
    /// This many were due so long ago that they are given up. The ticket is the first of them.
    Missed(Ticket, u64),
    Later,
    Over,
}

pub struct Schedule {
    began: Instant,
    first_iteration: u64,
    until: Option<Instant>,
    total: AtomicU64,
    issued: AtomicU64,
    pace: Option<Pace>,
}

struct Pace {
    rate: f64,
    /// How long a start may wait for its turn.
    patience: Duration,
    bell: Arc<Notify>,
    /// Dropping it ends the thread that rings the bell.
    _running: mpsc::Sender<()>,
}

impl Schedule {
    pub fn new(began: Instant, first_iteration: u64, length: Length, rate: Option<f64>, timeout: Duration) -> Schedule {
        let by_time = rate.zip(length.time).map(|(rate, time)| (rate * time.as_secs_f64()).ceil() as u64);
        // An overloaded server must not stretch a short run to many times its length.
        let patience = length.time.map_or(timeout, |time| timeout.min(time.max(Duration::from_secs(1))));
        Schedule {
            began,
            first_iteration,
            until: length.time.filter(|_| rate.is_none()).map(|time| began + time),
            total: length.count.into_iter().chain(by_time).min().unwrap_or(u64::MAX).into(),
            issued: AtomicU64::new(0),
            pace: rate.map(|rate| Pace::start(began, rate, patience)),
        }
    }

    pub fn is_paced(&self) -> bool {
        self.pace.is_some()
    }

    pub fn issued(&self) -> u64 {
        self.issued.load(Relaxed)
    }

    /// The time that the starts so far stand for.
    pub fn span(&self) -> Duration {
        self.pace.as_ref().map_or(Duration::ZERO, |pace| Duration::from_secs_f64(self.issued() as f64 / pace.rate))
    }

    pub fn stop(&self) {
        self.total.store(0, Relaxed);
    }

    /// All who share a schedule run in one task, so no two calls overlap.
    pub fn next(&self, now: Instant) -> Next {
        let (issued, total) = (self.issued(), self.total.load(Relaxed));
        let iteration = self.first_iteration + issued;
        let (next, taken) = match &self.pace {
            _ if issued >= total || self.until.is_some_and(|until| now >= until) => (Next::Over, 0),
            None => (Next::Start(Ticket { iteration, due: now }), 1),
            Some(pace) => {
                let ticket = Ticket { iteration, due: self.began + self.span() };
                match now.checked_duration_since(ticket.due).map(|late| late.checked_sub(pace.patience)) {
                    None => return Next::Later,
                    Some(None) => (Next::Start(ticket), 1),
                    Some(Some(excess)) => {
                        let missed = ((excess.as_secs_f64() * pace.rate) as u64 + 1).min(total - issued);
                        (Next::Missed(ticket, missed), missed)
                    }
                }
            }
        };
        self.issued.store(issued + taken, Relaxed);
        // One ring wakes one worker, which passes it on if there is more to learn.
        let has_more = |_: &&Pace| issued + taken >= total || self.began + self.span() <= now;
        self.pace.as_ref().filter(has_more).inspect(|pace| pace.bell.notify_one());
        next
    }

    /// Resolves when it is worth asking again, after [`Next::Later`].
    pub async fn ring(&self) {
        if let Some(pace) = &self.pace {
            pace.bell.notified().await;
        }
    }
}

impl Pace {
    /// Tokio's timers wake about a millisecond late, which is more than many calls take. A thread does far better.
    fn start(began: Instant, rate: f64, patience: Duration) -> Pace {
        let (bell, (running, stopped)) = (Arc::new(Notify::new()), mpsc::channel());
        let (ringer, began) = (bell.clone(), began.into_std());
        std::thread::spawn(move || {
            loop {
                // The next time is settled before ringing, so that no start can fall between the two.
                let next = Duration::from_secs_f64(((began.elapsed().as_secs_f64() * rate).floor() + 1.0) / rate);
                ringer.notify_one();
                if stopped.recv_timeout(next.saturating_sub(began.elapsed())) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
            }
        });
        Pace { rate, patience, bell, _running: running }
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
        let (schedule, now) = (paced(began), began + 5 * SECOND);
        assert!(matches!(schedule.next(now), Next::Missed(_, 301)));
        assert_eq!((0..200).filter(|_| matches!(schedule.next(now), Next::Start(_))).count(), 99);
        assert_eq!(schedule.next(now), Next::Over);
    }
}
