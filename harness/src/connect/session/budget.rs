//! Limits the time that a run loses on a server, so that one that hangs or floods cannot make the run endless.

use std::time::Duration;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;

use super::draft::Draft;
use crate::connect::target::Timeouts;

/// How many timeouts may be lost on one method.
const MAX_TIMEOUTS_PER_METHOD: u32 = 4;
/// How many timeouts may be lost on all methods together.
const MAX_TIMEOUTS: u32 = 8;
/// How many timeouts may be spent pausing for a rate limit.
const MAX_TIMEOUTS_PAUSED: u32 = 3;

/// Shared by all sessions with one server in one revision.
pub struct TimeBudget {
    timeout: Duration,
    /// False for a user's scenarios, which may be about the rate limit and so must see it.
    may_pause: bool,
    spent: Mutex<Spent>,
}

#[derive(Default)]
struct Spent {
    lost_by_method: HashMap<String, Duration>,
    /// The requests that were answered when they were last sent.
    answered: HashSet<RequestKind>,
    paused: Duration,
    /// The methods whose rate limit outlasted our pauses.
    throttled: HashSet<String>,
    ignores_sigterm: bool,
}

#[derive(PartialEq, Eq, Hash)]
struct RequestKind {
    method: String,
    /// The name of the tool or prompt, or empty.
    name: String,
}

impl RequestKind {
    fn of(draft: &Draft) -> RequestKind {
        let method = if draft.method().is_empty() { draft.http_method.as_str() } else { draft.method() };
        // A server may ignore invalid input, which says nothing about valid requests with the same method.
        let method = if draft.deliberate { format!("invalid {method}") } else { method.to_owned() };
        RequestKind { method, name: draft.params()["name"].as_str().unwrap_or_default().to_owned() }
    }
}

impl TimeBudget {
    pub fn new(timeouts: Timeouts, may_pause: bool) -> TimeBudget {
        TimeBudget { timeout: timeouts.reply.max(timeouts.work), may_pause, spent: Mutex::default() }
    }

    /// If the whole budget is spent, the reason to give for sending nothing more.
    pub fn reason_to_stop(&self) -> Option<String> {
        let lost = self.spent.lock().lost_by_method.values().copied().fold(Duration::ZERO, Duration::saturating_add);
        (lost >= self.timeouts(MAX_TIMEOUTS))
            .then(|| format!("stopped: unanswered requests have taken {MAX_TIMEOUTS} times the timeout"))
    }

    /// If the draft's method has spent its share, the reason to give for not sending it.
    pub fn reason_to_leave_out(&self, draft: &Draft) -> Option<String> {
        let kind = RequestKind::of(draft);
        let spent = self.spent.lock();
        let lost = spent.lost_by_method.get(&kind.method)?;
        if *lost < self.timeouts(MAX_TIMEOUTS_PER_METHOD) || spent.answered.contains(&kind) {
            return None;
        }
        Some(format!("{} was not tried further, as it had often got no usable answer", kind.method))
    }

    /// Returns `pause` if there is time for it. Once a method gets `None`, it gets no more pauses.
    pub(super) fn grant_pause(&self, draft: &Draft, pause: Option<Duration>) -> Option<Duration> {
        let mut spent = self.spent.lock();
        let may_help = self.may_pause && !spent.throttled.contains(draft.method());
        let has_time = spent.paused < self.timeouts(MAX_TIMEOUTS_PAUSED);
        match pause {
            Some(pause) if may_help && has_time && pause <= self.timeout => {
                spent.paused = spent.paused.saturating_add(pause);
                Some(pause)
            }
            _ => {
                spent.throttled.insert(draft.method().to_owned());
                None
            }
        }
    }

    pub(super) fn note_answer(&self, draft: &Draft) {
        self.spent.lock().answered.insert(RequestKind::of(draft));
    }

    /// Charges a wait that ended with no reply.
    pub(super) fn charge_wait(&self, draft: &Draft, waited: Duration) {
        self.charge(draft, waited.min(self.timeout));
    }

    /// Charges a reply that was past one of our limits as one timeout.
    pub(super) fn charge_limit(&self, draft: &Draft) {
        self.charge(draft, self.timeout);
    }

    /// Charges a list that went on past our limits with its method's whole share, as it would only do the same again.
    pub(super) fn charge_endless_list(&self, draft: &Draft) {
        self.charge(draft, self.timeouts(MAX_TIMEOUTS_PER_METHOD));
    }

    /// Whether an earlier process of the server ignored SIGTERM, so that waiting for a later one would be lost time.
    pub(super) fn ignores_sigterm(&self) -> bool {
        self.spent.lock().ignores_sigterm
    }

    pub(super) fn note_ignored_sigterm(&self) {
        self.spent.lock().ignores_sigterm = true;
    }

    fn charge(&self, draft: &Draft, time: Duration) {
        let kind = RequestKind::of(draft);
        let mut spent = self.spent.lock();
        spent.answered.remove(&kind);
        let lost = spent.lost_by_method.entry(kind.method).or_default();
        *lost = lost.saturating_add(time);
    }

    fn timeouts(&self, count: u32) -> Duration {
        self.timeout.saturating_mul(count)
    }
}
