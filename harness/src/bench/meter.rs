//! Where the clients of one phase write down what happens.

use std::time::{SystemTime, UNIX_EPOCH};

use mcp_proctor_reports::bench::{FailureKind, Measurement};
use parking_lot::{Mutex, MutexGuard};
use tokio::time::Instant;

use super::reply::Failure;
use super::schedule::Ticket;
use super::work::{Mix, Sequence};
use crate::connect::session::Call;

pub struct Meter {
    pub began: Instant,
    pub is_warm_up: bool,
    measurement: Mutex<Measurement>,
}

impl Meter {
    pub fn start(mut blank: Measurement, is_warm_up: bool) -> Meter {
        blank.started = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
        Meter { began: Instant::now(), is_warm_up, measurement: Mutex::new(blank) }
    }

    pub fn lock(&self) -> MutexGuard<'_, Measurement> {
        self.measurement.lock()
    }

    /// All that was measured up to now.
    pub fn read(&self) -> Measurement {
        Measurement { seconds: self.began.elapsed().as_secs_f64(), ..self.lock().clone() }
    }

    /// Splits the lateness of a start between the wait for a free slot and the generator's own lag.
    pub fn note_start(&self, due: Instant, has_room_since: Instant, now: Instant) {
        let mut measurement = self.lock();
        measurement.held_back += u64::from(has_room_since > due);
        measurement.lag.record(now - due.max(has_room_since));
    }

    pub fn succeed(&self, operation: usize, due: Instant, call: &Call) {
        let (ended, mut measurement) = (call.started + call.elapsed, self.lock());
        measurement.succeed(operation, ended - self.began, ended - due);
        let operation = &mut measurement.operations[operation];
        call.first_byte.inspect(|at| operation.first_byte.record(*at - due));
        call.first_progress.inspect(|at| operation.first_progress.record(*at - due));
    }

    /// A failed step ends its sequence.
    pub fn fail(&self, sequence: &Sequence, step: usize, at: Instant, failure: Failure) {
        self.fail_many(sequence, step, at, failure, 1);
    }

    /// Starts that are given up together are all put down to the sequence of the first.
    pub fn miss(&self, mix: &Mix, first: Ticket, count: u64) {
        let failure = (FailureKind::NotSent, "it waited too long for its turn".to_owned());
        self.fail_many(&mix.sequences[mix.choose(first.iteration)], 0, Instant::now(), failure, count);
    }

    fn fail_many(&self, sequence: &Sequence, step: usize, at: Instant, (kind, why): Failure, count: u64) {
        let mut measurement = self.lock();
        sequence.whole.inspect(|whole| measurement.sequences[*whole].fail(kind, count, || why.clone()));
        measurement.fail(sequence.operations[step], at - self.began, kind, count, || why);
    }
}
