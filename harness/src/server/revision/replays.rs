//! Keeps the history in step with the attempts at one scenario, of which only some findings count.

use mcp_proctor_scenarios::catalogue::Tag;

use crate::server::blame::repeats::{Attempt, Attempts, Outcome};
use crate::server::context::ServerContext;
use crate::server::history::Unanswered;

pub struct Replays<'a> {
    context: &'a ServerContext<'a>,
    attempts: Attempts,
    /// A user's scenario has only this one, and all of it counts.
    only_attempt: Option<Attempt>,
    unanswered_before: Unanswered,
}

impl<'a> Replays<'a> {
    pub fn new(context: &'a ServerContext<'a>) -> Replays<'a> {
        let unanswered_before = context.history().unanswered();
        Replays { context, attempts: Attempts::default(), only_attempt: None, unanswered_before }
    }

    /// Adds an attempt, and says whether to make another on a new connection.
    pub fn need_another_after(&mut self, attempt: Attempt) -> bool {
        if !self.context.policy().retries {
            self.only_attempt = Some(attempt);
            return false;
        }
        let precedents = self.context.precedents();
        self.attempts.add(attempt, &precedents);
        let is_needed = self.attempts.need_another(&precedents) && !self.context.interrupt().is_raised();
        if is_needed {
            self.context.history().restore_unanswered(self.unanswered_before.clone());
        }
        is_needed
    }

    pub fn lost_sessions(&self) -> usize {
        self.attempts.lost_sessions()
    }

    /// The history gets the remarks, and the reasons why the run is incomplete.
    pub fn conclude(self) -> Outcome {
        let mut outcome = match self.only_attempt {
            Some(attempt) => attempt.into(),
            None => self.attempts.conclude(&mut self.context.precedents()),
        };
        let mut history = self.context.history();
        if outcome.excuses_last_attempt && !outcome.ledger.findings.iter().any(|it| it.has_tag(Tag::Answering)) {
            history.restore_unanswered(self.unanswered_before);
        }
        history.excuse(outcome.excused.drain(..));
        for reason in outcome.incomplete.drain(..) {
            history.leave_incomplete(reason);
        }
        outcome
    }
}
