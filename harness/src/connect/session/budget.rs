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
/// How many timeouts may be spent pausing before requests are sent again.
const MAX_TIMEOUTS_PAUSED: u32 = 9;
/// After this many of them, calls, reads, gets and completions get no more pauses.
const MAX_TIMEOUTS_PAUSED_FOR_WORK: u32 = 3;
/// How many timeouts may be lost on repeating requests that then fail all the same.
const MAX_TIMEOUTS_ON_REPEATS: u32 = 2;

/// Shared by all sessions with one server in one revision.
pub struct TimeBudget {
    timeout: Duration,
    /// False for a user's scenarios, which may be about a rate limit, a failure or a delay, and so must see it.
    is_patient: bool,
    spent: Mutex<Spent>,
}

#[derive(Default)]
struct Spent {
    lost_by_method: HashMap<String, Duration>,
    /// The requests that have ever been answered, and whether they were when they were last sent.
    answered: HashMap<RequestKind, bool>,
    paused: Duration,
    /// The methods whose rate limit outlasted our pauses.
    throttled: HashSet<String>,
    lost_on_repeats: Duration,
    /// The requests that failed each time that they were sent again.
    failing: HashSet<RequestKind>,
    has_lost_extra_time: bool,
    /// The listed tools that are not read-only. `None` until the tools have been listed.
    writing_tools: Option<HashSet<String>>,
    passing_troubles: Vec<String>,
    ignores_sigterm: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RequestKind {
    method: String,
    /// The name of the tool or prompt, the URI of the resource, or empty.
    name: String,
}

impl RequestKind {
    pub fn of(draft: &Draft) -> RequestKind {
        let method = if draft.method().is_empty() { draft.http_method.as_str() } else { draft.method() };
        // A server may ignore invalid input, which says nothing about valid requests with the same method.
        let method = if draft.deliberate { format!("invalid {method}") } else { method.to_owned() };
        let name = draft.params()["name"].as_str().or(draft.params()["uri"].as_str());
        RequestKind { method, name: name.unwrap_or_default().to_owned() }
    }
}

impl TimeBudget {
    pub fn new(timeouts: Timeouts, is_patient: bool) -> TimeBudget {
        TimeBudget { timeout: timeouts.reply.max(timeouts.work), is_patient, spent: Mutex::default() }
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
        if *lost < self.timeouts(MAX_TIMEOUTS_PER_METHOD) || spent.answered.get(&kind) == Some(&true) {
            return None;
        }
        Some(format!("{} was not tried further, as it had often got no usable answer", kind.method))
    }

    /// Returns `pause` if there is time for it. Once a method gets `None`, it gets no more pauses for a rate limit.
    pub(super) fn grant_pause(&self, draft: &Draft, pause: Option<Duration>) -> Option<Duration> {
        let mut spent = self.spent.lock();
        let may_help = !spent.throttled.contains(draft.method());
        let granted = pause.filter(|pause| may_help && self.charge_pause(&mut spent, draft, *pause));
        if granted.is_none() {
            spent.throttled.insert(draft.method().to_owned());
        }
        granted
    }

    /// Whether there is time to send a request again after a failure, and a pause.
    pub(super) fn grant_repeat(&self, draft: &Draft, pause: Duration) -> bool {
        let mut spent = self.spent.lock();
        let may_help = spent.lost_on_repeats < self.timeouts(MAX_TIMEOUTS_ON_REPEATS)
            && !spent.failing.contains(&RequestKind::of(draft));
        may_help && self.charge_pause(&mut spent, draft, pause)
    }

    fn charge_pause(&self, spent: &mut Spent, draft: &Draft, pause: Duration) -> bool {
        // Work that is refused is only left out, while any other refusal leaves the run incomplete.
        let limit = if draft.is_work() { MAX_TIMEOUTS_PAUSED_FOR_WORK } else { MAX_TIMEOUTS_PAUSED };
        let has_time = self.is_patient && pause <= self.timeout && spent.paused < self.timeouts(limit);
        if has_time {
            spent.paused = spent.paused.saturating_add(pause);
        }
        has_time
    }

    /// Charges the time of a call that failed each time. Its like is not repeated again until it has had a result.
    pub(super) fn charge_repeats(&self, draft: &Draft, time: Duration) {
        let mut spent = self.spent.lock();
        spent.lost_on_repeats = spent.lost_on_repeats.saturating_add(time);
        spent.failing.insert(RequestKind::of(draft));
    }

    pub(super) fn is_patient(&self) -> bool {
        self.is_patient
    }

    /// Whether a request may get a second wait. None does once that has been in vain.
    pub(super) fn has_extra_time(&self) -> bool {
        self.is_patient && !self.spent.lock().has_lost_extra_time
    }

    pub(super) fn end_extra_time(&self) {
        self.spent.lock().has_lost_extra_time = true;
    }

    /// Names the tools whose calls must not be sent again. Until then, that holds for all.
    pub fn set_writing_tools(&self, names: impl IntoIterator<Item = String>) {
        self.spent.lock().writing_tools = Some(names.into_iter().collect());
    }

    /// Whether a draft calls a tool that may change something.
    pub fn may_write(&self, draft: &Draft) -> bool {
        let spent = self.spent.lock();
        let writes = |name: &str| spent.writing_tools.as_ref().is_none_or(|tools| tools.contains(name));
        let mut calls = draft.messages().filter(|message| message.method() == "tools/call");
        calls.any(|call| call.params()["name"].as_str().is_some_and(writes))
    }

    pub(super) fn note_passing_trouble(&self, trouble: String) {
        self.spent.lock().passing_troubles.push(trouble);
    }

    /// What went wrong with requests that were then served, since this was last called.
    pub fn take_passing_troubles(&self) -> Vec<String> {
        std::mem::take(&mut self.spent.lock().passing_troubles)
    }

    pub fn has_ever_answered(&self, kind: &RequestKind) -> bool {
        self.spent.lock().answered.contains_key(kind)
    }

    pub(super) fn has_had_any_answer(&self) -> bool {
        !self.spent.lock().answered.is_empty()
    }

    pub(super) fn note_answer(&self, draft: &Draft, has_result: bool) {
        let kind = RequestKind::of(draft);
        let mut spent = self.spent.lock();
        if has_result {
            spent.failing.remove(&kind);
        }
        spent.answered.insert(kind, true);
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
        if let Some(was_answered_last) = spent.answered.get_mut(&kind) {
            *was_answered_last = false;
        }
        let lost = spent.lost_by_method.entry(kind.method).or_default();
        *lost = lost.saturating_add(time);
    }

    fn timeouts(&self, count: u32) -> Duration {
        self.timeout.saturating_mul(count)
    }
}
