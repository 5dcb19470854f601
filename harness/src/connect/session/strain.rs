//! What a server has cost us over all its connections, so that one that hangs or floods cannot make a run endless.

use std::time::Duration;

use foldhash::{HashMap, HashSet};
use parking_lot::{Mutex, MutexGuard};

use super::{Call, CallId, Draft, Session};
use crate::connect::target::Timeouts;

/// How many timeouts may be lost on one method, and on all. Reaching one of our limits counts as a timeout.
const MAX_LOST_ON_METHOD: u32 = 4;
const MAX_LOST: u32 = 8;
/// How many timeouts may be spent pausing for a rate limit.
const MAX_PAUSED: u32 = 3;

pub struct Strain {
    timeout: Duration,
    /// A user's scenario may be about the rate limit, and must see it.
    may_pause: bool,
    tally: Mutex<Tally>,
}

#[derive(Default)]
pub struct Tally {
    pub ignores_termination: bool,
    lost: HashMap<String, Duration>,
    /// The methods, each with its tool or prompt, that were answered when they were last tried.
    answering: HashSet<(String, String)>,
    paused: Duration,
    /// The methods whose rate limit outlasted our pauses.
    throttled: HashSet<String>,
}

/// What a draft's cost is put down to. A server may well pass over invalid input, which says nothing of the method.
fn account(draft: &Draft) -> (String, String) {
    let name = draft.messages().next().and_then(|message| message.params()["name"].as_str());
    let method = if draft.method().is_empty() { draft.http_method.as_str() } else { draft.method() };
    let method = if draft.deliberate { format!("invalid {method}") } else { method.to_owned() };
    (method, name.unwrap_or_default().to_owned())
}

impl Strain {
    pub fn new(timeouts: Timeouts, may_pause: bool) -> Strain {
        Strain { timeout: timeouts.reply.max(timeouts.work), may_pause, tally: Mutex::default() }
    }

    pub fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock()
    }

    /// Why nothing more should be asked of the server.
    pub fn exhausted(&self) -> Option<String> {
        (self.tally().lost.values().sum::<Duration>() >= MAX_LOST * self.timeout).then(|| {
            format!("mcp-proctor stopped after losing {MAX_LOST} timeouts on requests that got no usable answer")
        })
    }

    /// Why this draft should not be sent.
    pub fn bars(&self, draft: &Draft) -> Option<String> {
        let (tally, account) = (self.tally(), account(draft));
        let is_costly = tally.lost.get(&account.0).is_some_and(|lost| *lost >= MAX_LOST_ON_METHOD * self.timeout);
        (is_costly && !tally.answering.contains(&account))
            .then(|| format!("{} was not tried further, as it had often got no usable answer", account.0))
    }

    /// The pause, if there is time for it. A method that is refused one, or has had them all, gets no more.
    pub(super) fn grant_pause(&self, draft: &Draft, pause: Option<Duration>) -> Option<Duration> {
        let mut tally = self.tally();
        let may_help = self.may_pause && !tally.throttled.contains(draft.method());
        let pause =
            pause.filter(|pause| may_help && *pause <= self.timeout && tally.paused < MAX_PAUSED * self.timeout);
        match pause {
            Some(pause) => tally.paused += pause,
            None => drop(tally.throttled.insert(draft.method().to_owned())),
        }
        pause
    }

    fn charge(&self, draft: &Draft, time: Duration) {
        let (mut tally, account) = (self.tally(), account(draft));
        tally.answering.remove(&account);
        *tally.lost.entry(account.0).or_default() += time;
    }
}

impl Session {
    pub(super) fn note_answer(&self, call: &Call) {
        if let Some(strain) = &self.strain {
            strain.tally().answering.insert(account(&call.draft));
        }
    }

    pub(super) fn note_vain_wait(&self, call: &Call, time: Duration) {
        self.strain.iter().for_each(|strain| strain.charge(&call.draft, time.min(strain.timeout)));
    }

    /// A limit has ended a call, or cut off what nobody waited for.
    pub(super) fn note_limit(&mut self, why: &str, call: Option<CallId>) {
        self.judge.iter_mut().for_each(|judge| _ = judge.ledger.limits.insert(why.to_owned()));
        if let Some((strain, call)) = self.strain.as_ref().zip(call.and_then(|id| self.calls.get(&id))) {
            strain.charge(&call.draft, strain.timeout);
        }
    }

    /// A list went on past our limits. Walking it again would only do the same.
    pub(super) fn note_endless_list(&mut self, why: &str, last: &Call) {
        self.note_limit(why, None);
        self.strain.iter().for_each(|strain| strain.charge(&last.draft, MAX_LOST_ON_METHOD * strain.timeout));
    }
}
