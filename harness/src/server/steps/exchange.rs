//! Plays a step that sends something: checks that it may be sent, waits as long as is fair, and has the reply judged.

use std::time::Duration;

use mcp_proctor_scenarios::language::Mismatch;
use mcp_proctor_scenarios::wire::{Cause, Disconnect};
use mcp_proctor_scenarios::{Message, Transport};
use serde_json::Value;

use super::driver::Driver;
use super::evidence::Evidence;
use super::requests::{self, charge_work, reason_not_to_call, reason_to_leave_out};
use super::scorecard::Stop;
use super::spec::StepSpec;
use crate::connect::session::{Call, CallId, Draft, End, Paged, Pages, Session, TimeBudget};
use crate::judge::Spot;
use crate::server::blame::{self, CallSummary, Silence, StepOutcome};
use crate::server::context::ServerContext;

/// Stops a step if the run has lost too much time on this server to send anything more.
pub fn require_time(driver: &mut Driver<'_>, step: &StepSpec<'_>) -> Result<(), Stop> {
    let Some(reason) = driver.context().binding_budget().and_then(TimeBudget::reason_to_stop) else { return Ok(()) };
    driver.set_leave_loop(true);
    Err(driver.stop(StepOutcome::CannotJudge(reason), step))
}

/// Sends a step's draft, unless it calls a tool that is not permitted, or its method has cost too much time.
pub fn start(driver: &mut Driver<'_>, step: &StepSpec<'_>, draft: Draft) -> Result<CallId, Stop> {
    let reason = reason_not_to_call(driver, step, &draft).or_else(|| reason_to_leave_out(driver, &draft));
    if let Some(reason) = reason {
        return Err(driver.stop(StepOutcome::NotTried(reason), step));
    }
    driver.weigh_new_findings();
    let may_have_side_effects = requests::may_have_side_effects(driver, &draft);
    driver.scorecard().attempt_mut().must_not_repeat |= may_have_side_effects;
    Ok(driver.session().start(draft))
}

/// Waits for a call on the current connection, and takes it.
pub async fn wait(driver: &mut Driver<'_>, step: &StepSpec<'_>, id: CallId) -> Result<Call, Stop> {
    let call = wait_and_take(driver, step, id).await?;
    driver.note_last_call(&call);
    requests::note_tool_call(driver, &call);
    requests::note_if_tool_never_answered(driver, &call);
    Ok(call)
}

async fn wait_and_take(driver: &mut Driver<'_>, step: &StepSpec<'_>, id: CallId) -> Result<Call, Stop> {
    let timeout = timeout_for(driver, step, id);
    let silence = Silence { reported_as: driver.context().history().silence(), ..Silence::default() };
    let would_be_blamed = blame::is_silence_a_fault(&silence, &driver.terms(step)) && step.unanswered.is_none();
    let session = driver.session();
    let call = session.call(id);
    let is_reply_due =
        (call.awaits_reply() && !step.is_invalid) || call.reply().is_some() || step.expects.describes_reply;
    // Streamable HTTP answers every POST, if only with a status.
    if session.transport() != Transport::Http && (!is_reply_due || step.expects.allows_no_reply) {
        return Ok(take_without_reply(session, step, id, timeout).await);
    }
    let time_left = if step.may_be_slow {
        // Slow calls that were started together share their wait.
        timeout.saturating_sub(call.started.elapsed()).max(session.paced(timeout / 10).min(timeout))
    } else {
        timeout
    };
    let has_ended = if would_be_blamed {
        session.wait_before_blaming(id, time_left).await
    } else {
        session.wait(id, time_left).await
    };
    // We gave the connection up over another call, so this one has not had its time.
    if !has_ended && let Some(why) = session.lost().cloned() {
        session.take(id);
        return Err(driver.stop(StepOutcome::DisconnectedEarlier(why), step));
    }
    if step.may_be_slow {
        charge_work(driver, id, has_ended);
    }
    if has_ended { Ok(driver.session().take(id)) } else { settle_silence(driver, step, id, timeout).await }
}

fn timeout_for(driver: &mut Driver<'_>, step: &StepSpec<'_>, id: CallId) -> Duration {
    let context = driver.context();
    // Until the server has started, even work gets the time for starting.
    if !step.may_be_slow || !driver.session().has_heard_json_rpc() {
        return driver.reply_timeout(step);
    }
    match step.timeout {
        Some(written) => context.scenario_time(written),
        None => context.work_timeout_for(driver.session().call(id).draft.method()),
    }
}

/// For a call that may rightly get no reply. That none comes is shown by a later request's answer, and not by waiting.
async fn take_without_reply(session: &mut Session, step: &StepSpec<'_>, id: CallId, timeout: Duration) -> Call {
    if session.transport() == Transport::Sse {
        session.until(timeout, |session| session.call(id).is_taken()).await;
    }
    if (step.is_invalid || step.expects.allows_no_reply) && session.is_ready() {
        session.synchronize().await;
    }
    session.take(id)
}

/// Nothing came in time. Returns the call only if no reply was owed.
async fn settle_silence(
    driver: &mut Driver<'_>,
    step: &StepSpec<'_>,
    id: CallId,
    timeout: Duration,
) -> Result<Call, Stop> {
    let context = driver.context();
    let terms = driver.terms(step);
    let session = driver.session();
    let silence = Silence {
        text: format!("{} got no response within {timeout:?}", session.call(id).what_was_sent()),
        had_malformed_reply: session.has_malformed_reply(id),
        reported_as: context.history().silence(),
    };
    // A server that is known to drop requests may die of the next line, and a cancellation would take the blame.
    let may_cancel = silence.reported_as.is_none() || step.may_be_slow;
    if blame::is_silence_a_fault(&silence, &terms) && step.unanswered.is_none() {
        session.give_up(id, timeout);
    } else if may_cancel {
        session.cancel(id);
    }
    let call = session.take(id);
    // A new HTTP session would meet the same busy server, so it is better to wait until the work is over.
    let waits_for_work = step.may_be_slow && session.transport().is_http();
    session.abandon_if_busy(if waits_for_work { session.timeouts().start } else { context.short_timeout() }).await;
    if call.draft.method() == "tools/call" && !step.is_invalid {
        context.note_if_blocked(session, call.draft.params());
    }
    // A byte stream loses nothing, so a server that answers what came later has left this out by itself.
    if !session.transport().is_http() && session.lost().is_none() && (step.is_invalid || step.unanswered.is_some()) {
        session.forget_silence();
    }
    if !step.may_be_slow {
        requests::note_if_never_answered(driver, &call);
    }
    driver.set_leave_loop(!step.may_be_slow);
    let help =
        "look for a loop, a lock or a promise that never ends; if the work is only slow, give the step a `timeout`";
    let help = context.policy().shows_stderr_of_steps.then(|| help.to_owned());
    driver.settle(StepOutcome::Unanswered(silence), step, |_| Evidence {
        help,
        ..Evidence::of_call(&call, &Spot::Whole)
    })?;
    Ok(call)
}

/// Reads every page of a list.
pub async fn read_list(driver: &mut Driver<'_>, step: &StepSpec<'_>, listing: Paged) -> Result<Pages, Stop> {
    if let Some(reason) = reason_to_leave_out(driver, &Session::notification(listing.method, None)) {
        return Err(driver.stop(StepOutcome::NotTried(reason), step));
    }
    let page_timeout = driver.written_timeout(step);
    let pages = driver.session().list_within(listing, page_timeout).await;
    driver.note_last_call(&pages.last);
    if pages.last.end.is_none() {
        return Err(stop_unanswered(driver, step, listing.method));
    }
    match pages.cut_short {
        Some(why) => Err(driver.stop(StepOutcome::ListCutShort(why), step)),
        None => Ok(pages),
    }
}

/// Stops a step that makes several requests, when one with this method got no response.
pub fn stop_unanswered(driver: &mut Driver<'_>, step: &StepSpec<'_>, method: &str) -> Stop {
    driver.set_leave_loop(true);
    let why = Disconnect::new(Cause::StoppedAnswering, format!("{method} got no response"));
    driver.stop(StepOutcome::Disconnected(why), step)
}

/// Whether a call is a valid request, which is owed a response.
pub fn wants_reply(step: &StepSpec<'_>, call: &Call) -> bool {
    !step.is_invalid && call.draft.messages().any(|message| message.id().is_some() && !message.method().is_empty())
}

/// Judges a call, given how it compares with the step's expectation. Returns whether the step tested the requirement of
/// its block.
pub async fn judge(
    driver: &mut Driver<'_>,
    step: &StepSpec<'_>,
    call: &Call,
    mut comparison: Result<(), Box<Mismatch>>,
) -> Result<bool, Stop> {
    let still_wants_input = call.draft.follow && call.reply().and_then(Message::result_type) == Some("input_required");
    if comparison.is_ok() && still_wants_input && !step.expects.any_reply && !step.is_invalid {
        comparison = Err(Mismatch::new(step.place, "a final result", call.result()));
    }
    if comparison.is_err() || step.expects.any_reply {
        let exit = exit_behind_refused_connection(driver.context(), call).await;
        rule_out_circumstances(driver, step, call, exit)?;
    }
    let tests_nothing = step.expects.any_reply && !step.expects.describes_more;
    let verdict = if tests_nothing && comparison.is_ok() {
        driver.note_played(step);
        Ok(false)
    } else {
        driver.judge_comparison(step, comparison, |_, mismatch| Evidence::of_mismatch(call, mismatch))
    };
    if !step.is_invalid {
        return verdict;
    }
    // A server must live through invalid input.
    let session = driver.session();
    if call.end.is_some() && session.lost().is_none() && session.is_ready() {
        session.synchronize().await;
    }
    let is_tested = verdict?;
    require_alive(driver, step)?;
    Ok(is_tested)
}

/// Stops a step if the server did not answer the round trips that were made to check on it.
pub fn require_alive(driver: &mut Driver<'_>, step: &StepSpec<'_>) -> Result<(), Stop> {
    match driver.session().lost().map(Disconnect::to_string) {
        Some(why) => Err(driver.stop(StepOutcome::DiedAfterwards(why), step)),
        None => Ok(()),
    }
}

/// In a user's scenario, a port that is closed because the launched server has ended is that server's failure.
async fn exit_behind_refused_connection(context: &ServerContext<'_>, call: &Call) -> Option<Disconnect> {
    let was_refused = matches!(&call.end, Some(End::Lost(why)) if why.cause == Cause::CannotConnect);
    if !was_refused || !context.policy().shows_stderr_of_steps {
        return None;
    }
    Some(Disconnect::new(Cause::Exited, context.connector().server_exit().await?))
}

/// Stops a step whose reply says nothing about what it tests, such as that of a gateway which is down.
fn rule_out_circumstances(
    driver: &mut Driver<'_>,
    step: &StepSpec<'_>,
    call: &Call,
    exit: Option<Disconnect>,
) -> Result<(), Stop> {
    let has_result = call.result().is_some_and(Value::is_object);
    let list_error = driver.context().history().list_error(call.draft.method());
    let mut summary = CallSummary {
        method: call.what_was_sent().to_owned(),
        text: call.summary(),
        limit: None,
        disconnect: None,
        status: call.status(),
        wants_reply: wants_reply(step, call),
        has_usable_reply: has_result != call.error_code().is_some(),
        is_throttled: call.is_throttled(),
        is_declined_work: call.is_declined_work(),
        is_forbidden: call.is_forbidden(),
        known_list_error: list_error.filter(|code| call.error_code() == Some(*code)),
        has_session_expired: driver.session().had_expired_at(call),
    };
    match &call.end {
        Some(End::Limit(limit)) => summary.limit = Some(limit.clone()),
        Some(End::Lost(why)) => summary.disconnect = exit.or_else(|| Some(why.clone())),
        _ => {}
    }
    let error = call.reply().and_then(Message::error);
    let evidence = |_: &Driver<'_>| Evidence::of_call(call, &error.map_or(Spot::Whole, Spot::Value));
    let settled = driver.settle(StepOutcome::Ended(summary), step, evidence);
    if matches!(settled, Err(Stop::Failed(_))) {
        requests::note_if_never_answered(driver, call);
    }
    settled
}
