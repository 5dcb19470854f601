//! Each row gives what happened, the terms of the step, and the verdicts in a built-in and in a user's scenario.

use super::*;

const TESTED: RequirementId = ids::HTTP_ORIGIN_VALIDATED;
const LISTED: RequirementId = ids::TOOLS_LIST_SERVED;
const ANSWERING: RequirementId = ids::JSONRPC_REQUEST_ANSWERED;

/// A verdict without its words.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Pass,
    Fail(Blame),
    Skip,
    Incomplete,
}

use Kind::{Fail, Incomplete, Pass, Skip};

const EXPECTATION: Kind = Fail(Blame::Expectation);
const BREAKS_TESTED: Kind = Fail(Blame::Requirement(TESTED));
const PERHAPS_UNLISTED: Kind = Fail(Blame::PerhapsRequirement(LISTED));
const REPORTED: Kind = Fail(Blame::AlreadyReported(ANSWERING));

fn kind(outcome: &StepOutcome, terms: Terms<'_>, author: Author) -> Kind {
    match decide(outcome.clone(), &Terms { author, ..terms }).verdict {
        Verdict::Pass => Pass,
        Verdict::Fail(blame, _) => Fail(blame),
        Verdict::Skip(_) => Skip,
        Verdict::Incomplete(_) => Incomplete,
    }
}

fn check<const N: usize>(rows: [(StepOutcome, Terms<'_>, Kind, Kind); N]) {
    for (outcome, terms, built_in, users) in rows {
        assert_eq!(kind(&outcome, terms, Author::BuiltIn), built_in, "built in: {outcome:?} with {terms:?}");
        assert_eq!(kind(&outcome, terms, Author::User), users, "a user's: {outcome:?} with {terms:?}");
    }
}

fn text() -> String {
    "in words".to_owned()
}

fn gone(cause: Cause) -> Disconnect {
    Disconnect::new(cause, text())
}

#[test]
fn expectations() {
    let plain = Terms::default();
    let proving = Terms { requirement: Some(TESTED), ..plain };
    let precondition = Terms { or_skip: Some("why"), ..proving };
    check([
        (StepOutcome::Held, proving, Pass, Pass),
        (StepOutcome::Mismatched(text()), plain, Skip, EXPECTATION),
        (StepOutcome::Mismatched(text()), proving, BREAKS_TESTED, BREAKS_TESTED),
        (StepOutcome::Mismatched(text()), precondition, Skip, Skip),
        (StepOutcome::Uncheckable(text()), proving, Skip, Fail(Blame::Uncheckable)),
        (StepOutcome::Uncheckable(text()), precondition, Skip, Fail(Blame::Uncheckable)),
        (StepOutcome::OverBudget(text()), plain, Fail(Blame::Budget), Fail(Blame::Budget)),
        (StepOutcome::NotTried(text()), proving, Skip, Skip),
    ]);
}

#[test]
fn fixtures() {
    let of_fixture = |outcome| kind(&outcome, Terms::default(), Author::Fixture);
    let missing = |duty| of_fixture(StepOutcome::NotApplicable(text(), duty));
    assert_eq!(of_fixture(StepOutcome::Mismatched(text())), EXPECTATION);
    assert_eq!(of_fixture(StepOutcome::Uncheckable(text())), Skip);
    assert_eq!(missing(FixtureDuty::NotOwed), Skip);
    assert_eq!(missing(FixtureDuty::Owed), Fail(Blame::MissingFixture));
    assert_eq!(missing(FixtureDuty::OwedButHasNone), Incomplete);
}

#[test]
fn connections_and_limits() {
    let plain = Terms::default();
    let reported = Terms { already_broken: Some(ANSWERING), ..plain };
    check([
        (StepOutcome::NotOpened { why: text(), is_first: true }, plain, Incomplete, Incomplete),
        (StepOutcome::NotOpened { why: text(), is_first: false }, plain, Skip, Incomplete),
        (StepOutcome::Disconnected(gone(Cause::Exited)), plain, Incomplete, EXPECTATION),
        (StepOutcome::Disconnected(gone(Cause::Exited)), reported, REPORTED, EXPECTATION),
        (StepOutcome::Disconnected(gone(Cause::CannotConnect)), plain, Incomplete, Incomplete),
        (StepOutcome::DisconnectedEarlier(gone(Cause::Exited)), reported, Skip, EXPECTATION),
        (StepOutcome::DisconnectedEarlier(gone(Cause::CannotConnect)), plain, Skip, Incomplete),
        (StepOutcome::DiedAfterwards(text()), plain, Incomplete, Incomplete),
        (StepOutcome::DiedAfterwards(text()), reported, REPORTED, REPORTED),
        (StepOutcome::CannotJudge(text()), reported, Incomplete, Incomplete),
        (StepOutcome::ListCutShort(text()), plain, Skip, Incomplete),
        (StepOutcome::TaskUnfinished(text()), plain, Skip, EXPECTATION),
        (StepOutcome::TaskUnfinished(text()), Terms { may_be_slow: true, ..plain }, Skip, Skip),
    ]);
}

#[test]
fn calls_that_ended() {
    let ended = |edit: fn(&mut CallSummary)| {
        let mut call = CallSummary { wants_reply: true, has_usable_reply: true, ..CallSummary::default() };
        edit(&mut call);
        StepOutcome::Ended(call)
    };
    let plain = Terms::default();
    let invalid = Terms { is_invalid: true, ..plain };
    let proving = |id| Terms { requirement: Some(id), ..plain };
    let unusable = || ended(|call| call.has_usable_reply = false);
    check([
        (ended(|_| {}), plain, Pass, Pass),
        (ended(|call| call.limit = Some(text())), invalid, Incomplete, Incomplete),
        (ended(|call| call.disconnect = Some(gone(Cause::Reset))), plain, Incomplete, EXPECTATION),
        (ended(|call| call.disconnect = Some(gone(Cause::Reset))), invalid, Pass, Pass),
        (ended(|call| call.disconnect = Some(gone(Cause::CannotConnect))), invalid, Incomplete, Incomplete),
        (ended(|call| call.is_declined_work = true), plain, Skip, Pass),
        (ended(|call| call.is_throttled = true), plain, Incomplete, Pass),
        (ended(|call| call.status = Some(502)), plain, Incomplete, Pass),
        (ended(|call| call.status = Some(524)), plain, Incomplete, Pass),
        (ended(|call| call.status = Some(502)), Terms { or_skip: Some("why"), ..plain }, Skip, Pass),
        (ended(|call| call.status = Some(502)), Terms { accepts_any_reply: true, ..invalid }, Pass, Pass),
        (ended(|call| call.status = Some(413)), plain, Pass, Pass),
        (ended(|call| call.has_session_expired = true), plain, Skip, Incomplete),
        (ended(|call| call.is_forbidden = true), plain, Skip, Pass),
        (ended(|call| call.is_forbidden = true), invalid, Skip, Pass),
        (ended(|call| call.known_list_error = Some(code::METHOD_NOT_FOUND)), proving(TESTED), Skip, Pass),
        (ended(|call| call.known_list_error = Some(code::METHOD_NOT_FOUND)), proving(LISTED), Pass, Pass),
        (ended(|call| call.known_list_error = Some(code::INTERNAL_ERROR)), proving(LISTED), PERHAPS_UNLISTED, Pass),
        (unusable(), plain, Incomplete, Pass),
        (unusable(), Terms { already_broken: Some(ANSWERING), ..plain }, REPORTED, Pass),
        (unusable(), Terms { unanswered: Some(TESTED), ..plain }, Pass, Pass),
    ]);
    let expired = decide(ended(|call| call.has_session_expired = true), &plain);
    assert_eq!(expired.follow_up, FollowUp::AbandonSession);
}

#[test]
fn calls_that_got_no_reply() {
    let first = || StepOutcome::Unanswered(Silence::default());
    let again = StepOutcome::Unanswered(Silence { reported_as: Some(ANSWERING), ..Silence::default() });
    let malformed = StepOutcome::Unanswered(Silence { had_malformed_reply: true, ..Silence::default() });
    let plain = Terms::default();
    let reported = Terms { already_broken: Some(ANSWERING), ..plain };
    check([
        (first(), reported, REPORTED, EXPECTATION),
        (first(), plain, Incomplete, EXPECTATION),
        (first(), Terms { unanswered: Some(TESTED), ..plain }, BREAKS_TESTED, EXPECTATION),
        (first(), Terms { is_invalid: true, ..plain }, Pass, EXPECTATION),
        (first(), Terms { may_be_slow: true, unanswered: Some(TESTED), ..plain }, Skip, EXPECTATION),
        (first(), Terms { has_own_timeout: true, ..plain }, Skip, EXPECTATION),
        (first(), Terms { or_skip: Some("why"), ..plain }, Skip, Skip),
        (again, reported, Skip, EXPECTATION),
        (malformed, reported, Skip, Skip),
    ]);
    assert_eq!(decide(first(), &reported).follow_up, FollowUp::RememberSilence);
}
