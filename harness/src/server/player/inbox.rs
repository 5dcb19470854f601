//! Plays the steps that wait for a message from the server, or that expect none.

use mcp_proctor_scenarios::language::{Mismatch, Pattern, Step, Variables};
use mcp_proctor_scenarios::wire::Framing;
use mcp_proctor_scenarios::{Frame, Message, Role, json};
use serde_json::Value;

use super::checks::in_own_words;
use crate::connect::session::{CallId, Session};
use crate::judge::{Spot, Traffic};
use crate::server::blame::StepOutcome;
use crate::server::steps::{Driver, Evidence, StepSpec, Stop, exchange};

/// Takes the first message that matches, and waits for one if there is none yet. `latest_call` is the call that was
/// last started in the background.
pub async fn receive(
    driver: &mut Driver<'_>,
    written: &Step,
    step: &StepSpec<'_>,
    pattern: &Pattern,
    variables: &mut Variables,
    latest_call: Option<CallId>,
) -> Result<bool, Stop> {
    pattern.check_references(variables).map_err(|mistake| driver.stop_for_mistake(&mistake))?;
    let timeout = driver.reply_timeout(step);
    let limits_time = driver.context().policy().limits_time;
    let session = driver.session();
    // Nothing can come from a subscription that was refused, so a built-in scenario stops waiting then.
    let subscription =
        latest_call.filter(|id| limits_time && session.call(*id).draft.method() == "subscriptions/listen");
    let ended_subscription = |session: &Session| subscription.filter(|id| session.call(*id).end.is_some());

    let matches = |message: Message<'_>| pattern.matches(Some(message.0), variables);
    // Each message is looked at once. Searching the whole inbox at each arrival would be slow in a flood.
    let mut searched = 0;
    let is_over = |session: &Session| {
        let inbox = session.inbox();
        let unsearched = inbox.arrived() - searched;
        searched = inbox.arrived();
        inbox.iter().rev().take(unsearched).any(matches) || ended_subscription(session).is_some()
    };
    session.until(timeout, is_over).await;

    let position = session.inbox().iter().position(matches);
    if let Some(message) = position.and_then(|position| session.inbox_mut().remove(position)) {
        let comparison = pattern.check(Some(message.get().0), variables);
        return driver.judge_comparison(step, comparison, |driver, _| driver.recent_traffic().into());
    }
    if let Some(limit) = session.limit_reached().map(str::to_owned) {
        return Err(driver.stop(StepOutcome::CannotJudge(limit), step));
    }
    if let Some(id) = ended_subscription(session) {
        let why = format!("subscriptions/listen got {}", session.call(id).trouble());
        return Err(driver.stop(StepOutcome::NotTried(why), step));
    }
    let (mismatch, evidence) = match nearest_miss(session, pattern, variables) {
        Some((mismatch, evidence)) => (mismatch, Some(evidence)),
        None => {
            let words = format!("no {} came within {timeout:?}", awaited(pattern));
            let request = latest_call.map(|id| session.call(id)).map(|call| {
                let member = format!("\"method\":\"{}\"", call.draft.method());
                Evidence::of_call(call, &Spot::Text(&member))
            });
            (Mismatch::new(&pattern.place, "such a message", None).saying(words), request)
        }
    };
    driver.set_leave_loop(true);
    let comparison = in_own_words(Err(mismatch), written, variables);
    driver.judge_comparison(step, comparison, |driver, _| evidence.unwrap_or_else(|| driver.recent_traffic().into()))
}

/// The method that a pattern asks for.
fn awaited(pattern: &Pattern) -> String {
    let method = pattern.fixed_parts().into_iter().find(|(path, _)| *path == ["method"]);
    method.map_or_else(|| "such message".to_owned(), |(_, method)| json::text(&method))
}

/// How the latest message with the right method differs from the pattern.
fn nearest_miss(session: &Session, pattern: &Pattern, variables: &Variables) -> Option<(Box<Mismatch>, Evidence)> {
    session.inbox().iter().rev().find_map(|message| {
        let mismatch = pattern.check(Some(message.0), &mut variables.clone()).err()?;
        (mismatch.path != ".method").then(|| {
            let evidence = showing(message, |shown| mismatch.follow("", shown).map_or(Spot::Whole, Spot::Value));
            (mismatch, evidence)
        })
    })
}

/// A message of the server, with a spot in it marked.
fn showing(message: Message<'_>, spot: impl FnOnce(&Value) -> Spot<'_>) -> Evidence {
    let frame = Frame::new(message.0.to_string(), Framing::Body);
    let mut traffic = Traffic::default();
    traffic.add_frame(Role::Server, &frame);
    Evidence::marking(&traffic, &frame.json().map_or(Spot::Whole, spot))
}

/// Checks that no message matches, once the server has dealt with all that was sent.
pub async fn silence(
    driver: &mut Driver<'_>,
    written: &Step,
    step: &StepSpec<'_>,
    pattern: &Pattern,
    variables: &Variables,
) -> Result<bool, Stop> {
    pattern.check_references(variables).map_err(|mistake| driver.stop_for_mistake(&mistake))?;
    if !driver.session().synchronize().await {
        exchange::require_alive(driver, step)?;
    }
    let unwanted = driver.session().inbox().iter().find(|message| pattern.matches(Some(message.0), variables));
    let Some(unwanted) = unwanted else {
        return driver.judge_comparison(step, Ok(()), |_, _| Evidence::default());
    };
    let words = format!("the server sent {}, which should not have come", unwanted.method());
    let mismatch = Mismatch::new(&pattern.place, "no such message", Some(unwanted.0)).saying(words);
    let evidence = showing(unwanted, |_| Spot::Whole);
    driver.judge_comparison(step, in_own_words(Err(mismatch), written, variables), |_, _| evidence)
}
