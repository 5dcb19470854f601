use mcp_proctor_reports::RequirementStatus;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::{Revision, Role, Transport};

use super::*;

const REVISION: Revision = Revision::V2025_11_25;
const ANSWERED: RequirementId = ids::JSONRPC_REQUEST_ANSWERED;
const ENVELOPE: RequirementId = ids::JSONRPC_ENVELOPE;
const SURVIVED: RequirementId = ids::CANCELLATION_SURVIVED;

fn finding(id: RequirementId) -> Finding {
    Ledger::finding(id.requirement(), Role::Server, REVISION, Transport::Http, "in words".to_owned())
}

fn clean() -> Attempt {
    Attempt::default()
}

fn doubting(id: RequirementId) -> Attempt {
    Attempt { unconfirmed: vec![finding(id)], had_mishap: true, ..clean() }
}

fn proving(id: RequirementId, mut attempt: Attempt) -> Attempt {
    attempt.ledger.add(finding(id));
    attempt
}

fn outage() -> Attempt {
    Attempt { incomplete: vec!["HTTP 502".to_owned()], had_mishap: true, ..clean() }
}

fn unopened(opening: Opening) -> Attempt {
    Attempt { opening, unconfirmed: vec![finding(ANSWERED)], ..outage() }
}

/// Checks that exactly these attempts are asked for.
fn play(all: Vec<Attempt>, precedents: &mut Precedents) -> Outcome {
    let mut attempts = Attempts::default();
    for attempt in all {
        assert!(attempts.need_another(precedents), "an attempt too few");
        attempts.add(attempt, precedents);
    }
    assert!(!attempts.need_another(precedents), "an attempt too many");
    attempts.conclude(precedents)
}

fn reported(outcome: &Outcome) -> Vec<&str> {
    outcome.ledger.findings.iter().map(|finding| finding.requirement.as_str()).collect()
}

#[test]
fn one_scenario() {
    let lost = || Attempt { has_lost_session: true, ..clean() };
    // The attempts, what is reported, and whether the run is left incomplete.
    let rows = [
        (vec![proving(ENVELOPE, clean())], vec![ENVELOPE], false),
        (vec![doubting(ANSWERED), clean()], vec![], false),
        (vec![doubting(ANSWERED), doubting(ANSWERED)], vec![ANSWERED], false),
        (vec![doubting(SURVIVED), doubting(ANSWERED), doubting(ANSWERED)], vec![ANSWERED], false),
        (vec![proving(ENVELOPE, doubting(ANSWERED)), clean()], vec![ENVELOPE], false),
        (vec![doubting(SURVIVED), unopened(Opening::Unanswered)], vec![SURVIVED], true),
        (vec![doubting(ANSWERED), unopened(Opening::Refused)], vec![], true),
        (vec![unopened(Opening::Unanswered), unopened(Opening::Unanswered)], vec![ANSWERED], true),
        (vec![outage(), clean()], vec![], false),
        (vec![outage(), outage()], vec![], true),
        (vec![Attempt { had_mishap: false, ..outage() }], vec![], true),
        (vec![lost(), lost(), clean()], vec![], false),
    ];
    for (row, (attempts, expected, is_incomplete)) in rows.into_iter().enumerate() {
        let outcome = play(attempts, &mut Precedents::default());
        assert_eq!(reported(&outcome), Vec::from_iter(expected.iter().map(|id| id.as_str())), "row {row}");
        assert_eq!(!outcome.incomplete.is_empty(), is_incomplete, "row {row}");
        assert!(outcome.ledger.findings.iter().all(|finding| finding.count == 1), "row {row}");
    }
}

#[test]
fn a_known_fault_needs_no_replay_and_explains_a_server_that_is_down() {
    let mut precedents = Precedents::default();
    play(vec![doubting(SURVIVED), doubting(SURVIVED)], &mut precedents);
    assert_eq!(reported(&play(vec![doubting(SURVIVED)], &mut precedents)), [SURVIVED.as_str()]);
    let down = || unopened(Opening::Unanswered);
    assert!(reported(&play(vec![down(), down()], &mut precedents)).is_empty());
}

#[test]
fn a_tool_that_has_answered_is_not_blamed_for_failures_that_cannot_be_repeated() {
    let mut precedents = Precedents::default();
    for _ in 0..2 {
        let attempt = Attempt { must_not_repeat: true, unconfirmed: vec![finding(ANSWERED)], ..outage() };
        let outcome = play(vec![attempt], &mut precedents);
        assert!(reported(&outcome).is_empty() && outcome.incomplete.is_empty());
    }
}

#[test]
fn what_must_not_be_repeated_counts_the_second_time_and_gives_no_pass() {
    let mut attempt = Attempt { must_not_repeat: true, may_always_fail: true, ..doubting(ANSWERED) };
    attempt.ledger.pass(ANSWERED.requirement(), Role::Server, REVISION);
    let mut precedents = Precedents::default();
    let first = play(vec![attempt.clone()], &mut precedents);
    let statuses = first.ledger.requirements(Role::Server, REVISION, Transport::Http);
    assert!(statuses.iter().all(|result| result.status < RequirementStatus::Passed));
    assert_eq!(first.excused, ["in words (jsonrpc.request-answered)"]);
    assert_eq!(reported(&play(vec![attempt], &mut precedents)), [ANSWERED.as_str()]);
}
