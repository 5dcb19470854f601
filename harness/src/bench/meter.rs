//! Collects the latencies and failures of one phase, from all its sessions.

use std::time::{SystemTime, UNIX_EPOCH};

use mcp_proctor_reports::bench::{FailureKind, Measurement};
use parking_lot::{Mutex, MutexGuard};
use tokio::time::Instant;

use super::mix::{Mix, Sequence};
use super::reply::CallFailure;
use super::schedule::Ticket;
use crate::connect::session::Call;

pub struct Meter {
    pub began: Instant,
    pub is_warm_up: bool,
    measurement: Mutex<Measurement>,
}

impl Meter {
    pub fn start(mut empty: Measurement, is_warm_up: bool) -> Meter {
        empty.started = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
        Meter { began: Instant::now(), is_warm_up, measurement: Mutex::new(empty) }
    }

    pub fn lock(&self) -> MutexGuard<'_, Measurement> {
        self.measurement.lock()
    }

    /// All that was measured up to now.
    pub fn read(&self) -> Measurement {
        Measurement { seconds: self.began.elapsed().as_secs_f64(), ..self.lock().clone() }
    }

    /// Notes why a start at a fixed rate was late: it waited for a free slot, or the generator itself lagged.
    pub fn note_start(&self, due: Instant, has_room_since: Instant, now: Instant) {
        let mut measurement = self.lock();
        measurement.held_back += u64::from(has_room_since > due);
        measurement.lag.record(now - due.max(has_room_since));
    }

    pub fn succeed(&self, operation: usize, due: Instant, call: &Call) {
        let ended = call.started + call.elapsed;
        let mut measurement = self.lock();
        measurement.succeed(operation, ended - self.began, ended - due);
        let operation = &mut measurement.operations[operation];
        if let Some(at) = call.first_byte {
            operation.first_byte.record(at - due);
        }
        if let Some(at) = call.first_progress {
            operation.first_progress.record(at - due);
        }
    }

    /// Counts a failed step, which also fails its sequence.
    pub fn fail(&self, sequence: &Sequence, step: usize, at: Instant, failure: CallFailure) {
        self.fail_many(sequence, step, at, failure, 1);
    }

    /// Counts starts that were given up unsent. They are all counted under the sequence of the first.
    pub fn miss(&self, mix: &Mix, first: Ticket, count: u64) {
        let failure = CallFailure::new(FailureKind::NotSent, "it waited too long for its turn");
        self.fail_many(&mix.sequences[mix.choose(first.iteration)], 0, Instant::now(), failure, count);
    }

    fn fail_many(&self, sequence: &Sequence, step: usize, at: Instant, failure: CallFailure, count: u64) {
        let CallFailure { kind, message } = failure;
        let mut measurement = self.lock();
        if let Some(total) = sequence.total {
            measurement.sequences[total].fail(kind, count, || message.clone());
        }
        measurement.fail(sequence.operations[step], at - self.began, kind, count, || message);
    }
}
