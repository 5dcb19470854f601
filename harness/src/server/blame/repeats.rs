//! Decides whether a scenario is played again, and which findings of its attempts count.
//!
//! A finding that the bytes prove counts at once. One that rests on a mishap (silence, a broken connection, a 5xx or
//! -32603) is unconfirmed, and counts only if it repeats.

#[cfg(test)]
mod tests;

use foldhash::HashSet;
use mcp_proctor_reports::Finding;
use mcp_proctor_scenarios::catalogue::{self, Requirement, Tag, ids};

use crate::judge::Ledger;

const MAX_ATTEMPTS: usize = 3;

/// What playing a scenario once has shown.
#[derive(Clone, Default)]
pub struct Attempt {
    pub ledger: Ledger,
    pub unconfirmed: Vec<Finding>,
    /// Reasons why the run is incomplete.
    pub incomplete: Vec<String>,
    pub had_mishap: bool,
    pub has_lost_session: bool,
    /// The process died of an earlier call, which explains whatever else went wrong. That tool is not called again.
    pub was_ended_by_call: bool,
    /// It may have changed something, as by calling a tool that is not read-only.
    pub must_not_repeat: bool,
    /// What failed in it cannot be tried again now, and has never been seen to work.
    pub may_always_fail: bool,
    pub opening: Opening,
}

/// How opening the first connection went.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Opening {
    #[default]
    Opened,
    /// Something answered, if only a gateway.
    Refused,
    /// Nothing answered: the server is dead or hangs.
    Unanswered,
}

impl Attempt {
    /// Adds the verdicts on one of its sessions.
    pub fn absorb(&mut self, session: Attempt) {
        self.ledger.absorb(session.ledger);
        self.unconfirmed.extend(session.unconfirmed);
        self.had_mishap |= session.had_mishap;
        self.was_ended_by_call |= session.was_ended_by_call;
    }

    /// Takes back what the rules have read in replies as the bugs of valid calls.
    pub fn forget_bugs_in_replies(&mut self) {
        let is_in_reply = |entry: &Requirement| entry.has_tag(Tag::Crash) && entry.id != ids::BUGS_PROCESS_DIED;
        self.ledger.forget(|requirement, _, _| is_in_reply(requirement));
        self.unconfirmed.retain(|finding| !catalogue::get(&finding.requirement).is_some_and(is_in_reply));
    }

    fn has(&self, requirement: &str) -> bool {
        self.ledger.findings.iter().chain(&self.unconfirmed).any(|finding| finding.requirement == requirement)
    }
}

/// What counts, of all attempts at a scenario.
#[derive(Default)]
pub struct Outcome {
    pub ledger: Ledger,
    pub incomplete: Vec<String>,
    /// What went wrong and is not held against the server, in words.
    pub excused: Vec<String>,
    /// A finding of the last attempt is among those.
    pub excuses_last_attempt: bool,
}

/// What the earlier scenarios of a run have shown.
#[derive(Clone, Default)]
pub struct Precedents {
    /// The requirements that have been reported.
    reported: HashSet<String>,
    has_fault_in_answering: bool,
    /// The requirement and message of unconfirmed findings that count if any later scenario has them too.
    seen_once: HashSet<(String, String)>,
    has_excused_outage: bool,
    /// The run is incomplete because of a mishap, so a replay for another such reason would change nothing.
    has_lasting_outage: bool,
}

/// The attempts at one scenario.
#[derive(Default)]
pub struct Attempts(Vec<Attempt>);

impl Attempts {
    pub fn add(&mut self, mut attempt: Attempt, precedents: &Precedents) {
        let is_explained = precedents.has_fault_in_answering || self.0.iter().any(has_unconfirmed_after_opening);
        if attempt.opening == Opening::Refused || (attempt.opening == Opening::Unanswered && is_explained) {
            attempt.unconfirmed.clear();
        }
        if attempt.was_ended_by_call {
            attempt.unconfirmed.clear();
            attempt.incomplete.clear();
        }
        self.0.push(attempt);
    }

    pub fn lost_sessions(&self) -> usize {
        self.0.iter().filter(|attempt| attempt.has_lost_session).count()
    }

    pub fn need_another(&self, precedents: &Precedents) -> bool {
        let Some(last) = self.0.last() else { return true };
        let cannot_open = last.opening != Opening::Opened && self.0.len() > 1;
        if self.0.len() >= MAX_ATTEMPTS || last.must_not_repeat || cannot_open {
            return false;
        }
        let may_get_complete = last.had_mishap && !last.incomplete.is_empty() && !precedents.has_lasting_outage;
        let has_doubt = last.unconfirmed.iter().any(|finding| !self.confirm(finding, precedents));
        last.has_lost_session || last.was_ended_by_call || has_doubt || (may_get_complete && self.0.len() == 1)
    }

    fn confirm(&self, finding: &Finding, precedents: &Precedents) -> bool {
        let has_repeated = self.0.iter().filter(|attempt| attempt.has(&finding.requirement)).count() > 1;
        let has_stayed_down = self.0.len() > 1 && self.0.last().is_some_and(|it| it.opening == Opening::Unanswered);
        has_repeated
            || has_stayed_down
            || precedents.reported.contains(&finding.requirement)
            || precedents.seen_once.contains(&identity(finding))
    }

    /// Passes come from the last attempt alone.
    pub fn conclude(self, precedents: &mut Precedents) -> Outcome {
        let mut outcome = Outcome::default();
        let mut seen_once = Vec::new();
        for (age, attempt) in self.0.iter().rev().enumerate() {
            let (confirmed, excused): (Vec<_>, Vec<_>) =
                attempt.unconfirmed.iter().partition(|finding| self.confirm(finding, precedents));
            let mut ledger = attempt.ledger.clone();
            ledger.forget(|requirement, _, _| {
                let is_in = |finding: &Finding| finding.requirement == requirement.id;
                let is_passed = !attempt.ledger.findings.iter().any(is_in);
                is_passed && (age > 0 || excused.iter().copied().any(is_in))
            });
            for finding in confirmed {
                ledger.add(finding.clone());
            }
            ledger.retain(|finding| !outcome.ledger.findings.iter().any(|later| stands_for(later, finding)));
            outcome.ledger.absorb(ledger);
            outcome.excuses_last_attempt |= age == 0 && (!excused.is_empty() || attempt.was_ended_by_call);
            for finding in excused {
                outcome.excused.push(format!("{} ({})", finding.message, finding.requirement));
                // On a byte stream only the server can have failed twice.
                if attempt.may_always_fail || !finding.transport.is_http() {
                    seen_once.push(identity(finding));
                }
            }
        }
        self.settle_outages(&mut outcome, precedents);
        precedents.seen_once.extend(seen_once);
        for finding in &outcome.ledger.findings {
            precedents.reported.insert(finding.requirement.clone());
            precedents.has_fault_in_answering |= finding.has_tag(Tag::Answering);
        }
        outcome
    }

    fn settle_outages(mut self, outcome: &mut Outcome, precedents: &mut Precedents) {
        let Some(last) = self.0.pop() else { return };
        let is_outage = last.had_mishap && !last.incomplete.is_empty();
        if last.incomplete.is_empty() {
            outcome.excused.extend(self.0.into_iter().flat_map(|attempt| attempt.incomplete));
        } else if is_outage && last.must_not_repeat && !(last.may_always_fail && precedents.has_excused_outage) {
            precedents.has_excused_outage |= last.may_always_fail;
            outcome.excused.extend(last.incomplete);
        } else {
            precedents.has_lasting_outage |= is_outage;
            outcome.incomplete = last.incomplete;
        }
    }
}

impl From<Attempt> for Outcome {
    /// Everything counts, as it does in a user's scenario.
    fn from(Attempt { mut ledger, unconfirmed, incomplete, .. }: Attempt) -> Outcome {
        for finding in unconfirmed {
            ledger.add(finding);
        }
        Outcome { ledger, incomplete, ..Outcome::default() }
    }
}

fn has_unconfirmed_after_opening(attempt: &Attempt) -> bool {
    attempt.opening == Opening::Opened && !attempt.unconfirmed.is_empty()
}

fn identity(finding: &Finding) -> (String, String) {
    (finding.requirement.clone(), finding.message.clone())
}

fn stands_for(later: &Finding, earlier: &Finding) -> bool {
    later.requirement == earlier.requirement && later.severity >= earlier.severity
}
