//! Decides whether a step passes, fails, is skipped, or leaves the run incomplete. Nothing here does I/O.
//!
//! The author of the scenario matters most. A user's scenario fails whenever the server does not do what it says. A
//! built-in scenario fails only if a requirement of the specification is broken. Whatever else goes wrong in it is a
//! skip, or makes the run incomplete if the server could not be judged.

pub mod repeats;
#[cfg(test)]
mod tests;

use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::wire::{Cause, Disconnect, code, is_unrelated_to_request};

const LISTS_SERVED: [RequirementId; 3] = [ids::TOOLS_LIST_SERVED, ids::PROMPTS_LIST_SERVED, ids::RESOURCES_LIST_SERVED];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Author {
    User,
    #[default]
    BuiltIn,
    /// A built-in scenario about the official suite's fixtures, whose expectations can fail without a requirement.
    Fixture,
}

/// The terms on which a step is judged.
#[derive(Clone, Copy, Debug, Default)]
pub struct Terms<'a> {
    pub author: Author,
    /// The requirement that the step's expectation stands for, if one applies in this revision and transport.
    pub requirement: Option<RequirementId>,
    /// The step is only a precondition, and this is the reason to give if it does not hold.
    pub or_skip: Option<&'a str>,
    /// The step breaks the protocol on purpose.
    pub is_invalid: bool,
    pub accepts_any_reply: bool,
    /// The server may work for as long as it likes.
    pub may_be_slow: bool,
    /// The step sets a timeout, which the specification knows nothing of.
    pub has_own_timeout: bool,
    /// The requirement that is broken if no reply comes, in place of the general duty to answer.
    pub unanswered: Option<RequirementId>,
    /// The latest requirement about answering that the rules have seen broken on this connection.
    pub already_broken: Option<RequirementId>,
    /// The rules have reported that a call of a tool got no response on this connection.
    pub has_unanswered_tool: bool,
}

/// What happened to a step. Each text says so in words, and is only ever shown.
#[derive(Clone, Debug)]
pub enum StepOutcome {
    /// The expectation held.
    Held,
    /// The expectation did not hold.
    Mismatched(String),
    /// A call ended. A pass means only that its reply is worth holding against the expectation.
    Ended(CallSummary),
    /// A call got no reply in time. A pass means that none was owed.
    Unanswered(Silence),
    /// The reply came later than the step's `within`.
    OverBudget(String),
    /// The step cannot be checked: it reads a variable that has no value, say, or is never awaited.
    Uncheckable(String),
    /// We chose not to play the step, or what it waits for can no longer come.
    NotTried(String),
    /// The server lacks what the scenario needs.
    NotApplicable(String, FixtureDuty),
    /// A connection could not be opened.
    NotOpened { why: String, is_first: bool },
    /// The connection broke, or the server fell silent, during the step.
    Disconnected(Disconnect),
    /// The connection was gone before the step had its turn.
    DisconnectedEarlier(Disconnect),
    /// The server did not answer the round trip that checks on it after a step.
    DiedAfterwards(String),
    /// One of our limits, or something else on our side, kept the step from being judged.
    CannotJudge(String),
    /// We stopped reading a list before its end.
    ListCutShort(String),
    /// A task was still running when its time was up.
    TaskUnfinished(String),
}

#[derive(Clone, Debug, Default)]
pub struct CallSummary {
    pub method: String,
    /// Such as "tools/call got HTTP 502".
    pub text: String,
    /// The limit of ours that ended the call.
    pub limit: Option<String>,
    pub disconnect: Option<Disconnect>,
    pub status: Option<u16>,
    /// It is a valid request, which is owed a response.
    pub wants_reply: bool,
    /// The response has either a result or an error code.
    pub has_usable_reply: bool,
    pub is_throttled: bool,
    /// The server turned down this one piece of work, because of load, access rights or a failing backend.
    pub is_declined_work: bool,
    /// A firewall may have refused this one request.
    pub is_forbidden: bool,
    /// The error's code, if it asks for a list that the server refused in the same way when we first read it.
    pub known_list_error: Option<i64>,
    /// The server no longer knows the session.
    pub has_session_expired: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Silence {
    pub text: String,
    /// The rules have reported malformed bytes that may have been meant as the reply.
    pub had_malformed_reply: bool,
    /// The requirement under which the server was already reported for leaving requests unanswered.
    pub reported_as: Option<RequirementId>,
}

/// Whether the server owes the official fixtures that a scenario needs.
#[derive(Clone, Copy, Debug)]
pub enum FixtureDuty {
    NotOwed,
    /// `--fixtures` says that it has them, the official suite scores the scenario, and it has some of the others.
    Owed,
    /// The same, but it has none at all, so it is probably the wrong server.
    OwedButHasNone,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Pass,
    Fail(Blame, String),
    Skip(String),
    /// The step is skipped, and the run cannot say that the server passes.
    Incomplete(String),
}

/// What a failure is filed under.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    Requirement(RequirementId),
    /// The requirement is broken unless the cause lies behind the server, so the finding is a warning at most.
    PerhapsRequirement(RequirementId),
    /// A rule has reported the cause under this requirement, so the step adds no finding.
    AlreadyReported(RequirementId),
    Expectation,
    Uncheckable,
    Budget,
    MissingFixture,
}

/// What the caller must do besides recording the verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FollowUp {
    Nothing,
    /// Leave the loop, as the next round would fare no better.
    LeaveLoop,
    /// Remark that the method was not judged fully.
    RemarkOnDeclinedWork {
        method: String,
    },
    /// Give up the session. A built-in scenario then starts over.
    AbandonSession,
    /// Remember that the server leaves requests unanswered, so that it is not waited for or blamed again.
    RememberSilence,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decision {
    pub verdict: Verdict,
    pub follow_up: FollowUp,
}

impl Verdict {
    fn and(self, follow_up: FollowUp) -> Decision {
        Decision { verdict: self, follow_up }
    }

    fn alone(self) -> Decision {
        self.and(FollowUp::Nothing)
    }
}

pub fn decide(outcome: StepOutcome, terms: &Terms<'_>) -> Decision {
    use Verdict::{Fail, Incomplete, Pass, Skip};
    let is_users = terms.author == Author::User;
    let verdict = match outcome {
        StepOutcome::Ended(call) => return on_ended(call, terms),
        StepOutcome::Unanswered(silence) => return on_silence(silence, terms),
        StepOutcome::Held => Pass,
        StepOutcome::Mismatched(text) => on_mismatch(text, terms),
        StepOutcome::OverBudget(text) => Fail(Blame::Budget, text),
        StepOutcome::Uncheckable(text) if is_users => Fail(Blame::Uncheckable, text),
        StepOutcome::Uncheckable(text) | StepOutcome::NotTried(text) => Skip(text),
        StepOutcome::NotApplicable(text, FixtureDuty::NotOwed) => Skip(text),
        // The official suite fails such a scenario too, so that one baseline serves both.
        StepOutcome::NotApplicable(text, FixtureDuty::Owed) => Fail(Blame::MissingFixture, text),
        StepOutcome::NotApplicable(_, FixtureDuty::OwedButHasNone) => {
            Incomplete("--fixtures needs the official suite's tools, and they were not found".to_owned())
        }
        StepOutcome::NotOpened { why, is_first } if is_first || is_users => Incomplete(why),
        // A server may refuse to run twice at once.
        StepOutcome::NotOpened { why, .. } => Skip(why),
        StepOutcome::Disconnected(why) => on_disconnect(why, terms),
        StepOutcome::DisconnectedEarlier(why) => {
            let text = format!("the connection was lost: {why}");
            if is_users { on_disconnect(Disconnect::new(why.cause, text), terms) } else { Skip(text) }
        }
        StepOutcome::DiedAfterwards(text) => leave_to_the_rules(text, terms),
        StepOutcome::CannotJudge(text) => Incomplete(text),
        StepOutcome::ListCutShort(text) if is_users => Incomplete(text),
        StepOutcome::ListCutShort(text) => Skip(text),
        StepOutcome::TaskUnfinished(text) if is_users && !terms.may_be_slow => Fail(Blame::Expectation, text),
        StepOutcome::TaskUnfinished(text) => return Skip(text).and(FollowUp::LeaveLoop),
    };
    verdict.alone()
}

/// Whether a missing reply breaks the specification. The rules are told of it only then.
pub fn is_silence_a_fault(silence: &Silence, terms: &Terms<'_>) -> bool {
    let had_a_fair_wait = terms.author != Author::User && !terms.may_be_slow && !terms.has_own_timeout;
    let is_reported_already = silence.had_malformed_reply || silence.reported_as.is_some();
    had_a_fair_wait && !is_reported_already
}

fn on_mismatch(text: String, terms: &Terms<'_>) -> Verdict {
    if let Some(reason) = terms.or_skip {
        return Verdict::Skip(reason.to_owned());
    }
    match (terms.requirement, terms.author) {
        (Some(requirement), _) => Verdict::Fail(Blame::Requirement(requirement), text),
        (None, Author::User | Author::Fixture) => Verdict::Fail(Blame::Expectation, text),
        (None, Author::BuiltIn) => {
            Verdict::Skip(format!("a request that only prepares for the check went wrong: {text}"))
        }
    }
}

/// Stops a step whose reply says nothing about what the step tests.
fn on_ended(call: CallSummary, terms: &Terms<'_>) -> Decision {
    let is_users = terms.author == Author::User;
    if let Some(limit) = call.limit {
        return Verdict::Incomplete(limit).alone();
    }
    // A server may hang up on invalid input, but it cannot have seen input that never reached it.
    if let Some(why) = call.disconnect
        && (!terms.is_invalid || why.cause == Cause::CannotConnect)
    {
        return on_disconnect(why, terms).and(FollowUp::LeaveLoop);
    }
    let is_too_large = call.status == Some(413);
    if is_too_large || (terms.is_invalid && terms.accepts_any_reply) {
        return Verdict::Pass.alone();
    }
    if is_users {
        // Every other reply is for the user's expectation to judge.
        if call.has_session_expired && call.wants_reply {
            return Verdict::Incomplete(call.text).and(FollowUp::AbandonSession);
        }
        return Verdict::Pass.alone();
    }
    if call.is_forbidden && terms.is_invalid {
        return Verdict::Skip(call.text).alone();
    }
    if call.is_declined_work || call.is_forbidden {
        return Verdict::Skip(call.text).and(FollowUp::RemarkOnDeclinedWork { method: call.method });
    }
    // Credentials, load or a gateway got in the way.
    if call.is_throttled || call.status.is_some_and(is_unrelated_to_request) {
        return match terms.or_skip {
            Some(reason) => Verdict::Skip(reason.to_owned()).alone(),
            None => Verdict::Incomplete(call.text).alone(),
        };
    }
    if call.has_session_expired {
        return Verdict::Skip("the server ended the session".to_owned()).and(FollowUp::AbandonSession);
    }
    if let (Some(error), Some(requirement)) = (call.known_list_error, terms.requirement) {
        if !LISTS_SERVED.contains(&requirement) {
            return Verdict::Skip(format!("{}, as it does however it is asked", call.text)).alone();
        }
        if !code::blames_request(error) {
            return Verdict::Fail(Blame::PerhapsRequirement(requirement), call.text).alone();
        }
    }
    if call.wants_reply && !call.has_usable_reply && terms.unanswered.is_none() {
        return leave_to_the_rules(call.text, terms).alone();
    }
    Verdict::Pass.alone()
}

fn on_silence(silence: Silence, terms: &Terms<'_>) -> Decision {
    let is_a_fault = is_silence_a_fault(&silence, terms);
    let verdict = if silence.had_malformed_reply {
        let finding = terms.already_broken.map(|id| format!(": see {id}")).unwrap_or_default();
        Verdict::Skip(format!("the reply could not be read{finding}"))
    } else if let Some(reason) = terms.or_skip {
        Verdict::Skip(reason.to_owned())
    } else if terms.author == Author::User {
        Verdict::Fail(Blame::Expectation, silence.text)
    } else if let Some(requirement) = silence.reported_as
        && !terms.may_be_slow
    {
        Verdict::Skip(format!("the server leaves requests unanswered: see {requirement}"))
    } else if !is_a_fault {
        Verdict::Skip(silence.text)
    } else if let Some(requirement) = terms.unanswered {
        Verdict::Fail(Blame::Requirement(requirement), silence.text)
    } else if terms.is_invalid {
        // Invalid input is owed a reply only if the step's expectation says so.
        Verdict::Pass
    } else {
        return leave_to_the_rules(silence.text, terms).and(FollowUp::RememberSilence);
    };
    verdict.alone()
}

/// A server that dies in a user's scenario has not done what it expects, which the rules may have said already. One that
/// we cannot reach has done nothing.
fn on_disconnect(why: Disconnect, terms: &Terms<'_>) -> Verdict {
    let is_reported = why.cause == Cause::Exited && terms.has_unanswered_tool;
    if terms.author == Author::User && why.cause != Cause::CannotConnect && !is_reported {
        Verdict::Fail(Blame::Expectation, why.message)
    } else {
        leave_to_the_rules(why.message, terms)
    }
}

/// The conversation broke down. That is the server's fault only if a rule says so.
fn leave_to_the_rules(text: String, terms: &Terms<'_>) -> Verdict {
    match terms.already_broken {
        Some(requirement) => Verdict::Fail(Blame::AlreadyReported(requirement), text),
        None => Verdict::Incomplete(text),
    }
}
