//! Has what happened to a step judged, and records the verdict.

use mcp_proctor_reports::Difference;
use mcp_proctor_scenarios::catalogue::{self, RequirementId, Tag, ids};
use mcp_proctor_scenarios::language::{Diagnostic, Mismatch};
use mcp_proctor_scenarios::wire::{Cause, Disconnect};

use super::Driver;
use crate::connect::session::Session;
use crate::judge::Spot;
use crate::server::blame::{self, Author, Blame, FollowUp, StepOutcome, Terms, Verdict};
use crate::server::fixtures::FIXTURES;
use crate::server::steps::evidence::Evidence;
use crate::server::steps::scorecard::Stop;
use crate::server::steps::spec::StepSpec;

/// A group of steps that has begun.
pub struct Group {
    had_played: bool,
}

impl Driver<'_> {
    pub fn terms<'s>(&self, step: &StepSpec<'s>) -> Terms<'s> {
        let author = match self.context.policy().author {
            Author::BuiltIn if self.has_tag(FIXTURES) => Author::Fixture,
            author => author,
        };
        Terms {
            author,
            requirement: step.proves.or(step.block_proves).filter(|id| self.scorecard.binds(*id)),
            or_skip: step.or_skip,
            is_invalid: step.is_invalid,
            accepts_any_reply: step.expects.any_reply,
            may_be_slow: step.may_be_slow,
            has_own_timeout: step.timeout.is_some(),
            unanswered: step.unanswered,
            already_broken: self.connections.current().and_then(latest_fault_in_answering),
            has_unanswered_tool: self.connections.current().is_some_and(has_unanswered_tool),
        }
    }

    /// Has [`blame::decide`] judge what happened to a step, and records the verdict. Anything but a pass stops the block.
    pub fn settle(
        &mut self,
        outcome: StepOutcome,
        step: &StepSpec<'_>,
        evidence: impl FnOnce(&Self) -> Evidence,
    ) -> Result<(), Stop> {
        let terms = self.terms(step);
        let decision = blame::decide(outcome, &terms);
        self.follow_up(decision.follow_up, &terms);
        match decision.verdict {
            Verdict::Pass => Ok(()),
            Verdict::Fail(blame, message) => {
                let mut evidence = evidence(self);
                if evidence.lines.is_empty() && matches!(blame, Blame::Requirement(_) | Blame::Expectation) {
                    evidence.lines = Evidence::marking(&self.last_call, &Spot::Whole).lines;
                }
                if let (Blame::AlreadyReported(id), Author::User) = (blame, terms.author) {
                    self.scorecard.locate(id, step.place);
                }
                Err(self.scorecard.fail(blame, message, step.place, evidence))
            }
            Verdict::Skip(reason) => Err(Stop::Skipped(reason)),
            Verdict::Incomplete(reason) => {
                self.scorecard.attempt_mut().incomplete.push(reason.clone());
                Err(Stop::Skipped(reason))
            }
        }
    }

    /// Decides whether what steps have found since this was last called needs a replay.
    pub fn weigh_new_findings(&mut self) {
        let attempt = self.scorecard.attempt_mut();
        // Without a replay, a mishap in an earlier step would hide every later fault.
        let is_in_doubt = if attempt.must_not_repeat {
            self.has_last_call_failed_in_transport
        } else {
            attempt.had_mishap || self.connections.all().any(|session| session.mishaps().any())
        };
        self.scorecard.weigh_new_findings(is_in_doubt && self.context.policy().retries);
    }

    fn follow_up(&mut self, follow_up: FollowUp, terms: &Terms<'_>) {
        match follow_up {
            FollowUp::Nothing => {}
            FollowUp::LeaveLoop => self.should_leave_loop = true,
            FollowUp::RemarkOnDeclinedWork { method } => {
                self.context.history().caveat(format!("not judged fully, as the server turned down some of {method}"));
            }
            FollowUp::AbandonSession => {
                self.scorecard.attempt_mut().has_lost_session = true;
                self.session().abandon(Disconnect::new(Cause::SessionEnded, "the server ended the session"));
            }
            FollowUp::RememberSilence => {
                // A server that only malformed input has silenced answers well on its next connection.
                if let Some(id) = terms.already_broken.filter(|id| *id != ids::JSONRPC_SURVIVES_MALFORMED_INPUT) {
                    self.context.history().note_silence(id);
                }
            }
        }
    }

    /// Settles an outcome that can never be a pass. A finding shows the last messages.
    pub fn stop(&mut self, outcome: StepOutcome, step: &StepSpec<'_>) -> Stop {
        self.stop_with(outcome, step, self.recent_traffic().into())
    }

    pub fn stop_with(&mut self, outcome: StepOutcome, step: &StepSpec<'_>, evidence: Evidence) -> Stop {
        self.settle(outcome, step, |_| evidence).expect_err("only a step that held, ended or owed no reply can pass")
    }

    /// Stops a step that has a mistake in it, such as a variable with no value.
    pub fn stop_for_mistake(&mut self, mistake: &Diagnostic) -> Stop {
        let message = match &mistake.help {
            Some(help) => format!("{}; {help}", mistake.message),
            None => mistake.message.clone(),
        };
        let step = StepSpec::at(mistake.place.as_ref().unwrap_or(&self.scenario.heading.place));
        self.stop_with(StepOutcome::Uncheckable(message), &step, Evidence::default())
    }

    /// Records whether a step's expectation held. Returns whether that tested the requirement of the step's block.
    pub fn judge_comparison(
        &mut self,
        step: &StepSpec<'_>,
        comparison: Result<(), Box<Mismatch>>,
        evidence: impl FnOnce(&Self, &Mismatch) -> Evidence,
    ) -> Result<bool, Stop> {
        if let Err(mismatch) = comparison {
            if let Some(mistake) = mismatch.unresolved() {
                return Err(self.stop_for_mistake(mistake));
            }
            let evidence = Evidence {
                place: Some(mismatch.place.clone()),
                difference: difference(&mismatch),
                ..evidence(self, &mismatch)
            };
            return Err(self.stop_with(StepOutcome::Mismatched(mismatch.to_string()), step, evidence));
        }
        self.settle(StepOutcome::Held, step, |_| Evidence::default())?;
        self.note_played(step);
        if let Some(id) = step.proves {
            self.scorecard.prove(id);
        }
        Ok(step.proves.is_none() && step.or_skip.is_none())
    }

    /// A scenario passes only if it has played a step that is more than a precondition.
    pub fn note_played(&mut self, step: &StepSpec<'_>) {
        if step.or_skip.is_none() {
            self.scorecard.set_has_played(true);
        }
    }

    /// Begins a group, or one round of a loop: steps after which the scenario goes on, however they end.
    pub fn begin_group(&self) -> Group {
        Group { had_played: self.scorecard.has_played() }
    }

    pub fn end_group<T>(&mut self, group: Group, outcome: Result<T, Stop>) {
        let Err(stop) = outcome else { return };
        // What was played before a skip only prepared for a test that never came.
        if matches!(stop, Stop::Skipped(_)) {
            self.scorecard.set_has_played(group.had_played);
        }
        self.scorecard.note_stop(stop);
    }
}

/// The latest requirement about answering that the rules have seen broken in a session.
pub fn latest_fault_in_answering(session: &Session) -> Option<RequirementId> {
    let finding = session.findings().filter(|finding| finding.has_tag(Tag::Answering)).last()?;
    Some(catalogue::get(&finding.requirement)?.id)
}

fn has_unanswered_tool(session: &Session) -> bool {
    session
        .findings()
        .any(|finding| finding.requirement == ids::JSONRPC_REQUEST_ANSWERED && finding.about.tool.is_some())
}

fn difference(mismatch: &Mismatch) -> Option<Difference> {
    Some(Difference {
        path: mismatch.path.trim_start_matches('.').to_owned(),
        expected: mismatch.wanted.clone()?,
        found: mismatch.found.clone()?,
    })
}
