//! The scenarios on a legacy session's id: a request without it, with one that was never issued, and after its end.

use std::time::Duration;

use http::Method;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::headers::SESSION_ID;
use mcp_proctor_scenarios::wire::is_unrelated_to_request;

use super::verdicts::{
    Violation, any_answer_to, are_answered_alike, describe_answer, is_served, marking_status, method_of, require_served,
};
use crate::connect::session::Call;
use crate::server::facts::Request;
use crate::server::rust_suite::probe::{Expected, Probe, group, require, skip};
use crate::server::steps::{Driver, Rounds, Stop};

const MAX_METHODS: usize = 3;
/// A GET that is accepted may send no head until it has an event.
const STREAM_TIMEOUT: Duration = Duration::from_secs(2);
/// The last group of a UUID has this many characters.
const CHANGED_CHARS: usize = 12;
/// A shorter id that is changed could be somebody else's.
const MIN_CHARS_TO_CHANGE: usize = 20;
const INVENTED_ID: &str = "mcp-proctor-no-such-session";

/// A 202 only promises that the session will end.
const ENDED: Expected =
    Expected::status("a success", |call| call.status().is_some_and(|status| status < 300 && status != 202));

/// `http/missing-session`
pub async fn missing(driver: &mut Driver<'_>) -> Result<(), Stop> {
    session_id(driver)?;
    let does_no_work = |request: &&Request| request.params.as_object().is_some_and(|params| params.is_empty());
    let mut requests =
        Rounds::at_most(driver, MAX_METHODS, driver.context().survey().requests.iter().filter(does_no_work));
    while let Some(request) = requests.next(driver) {
        group!(driver, needs_no_id_or_says_400(driver, Probe::request(request.method)));
    }
    Ok(())
}

async fn needs_no_id_or_says_400(driver: &mut Driver<'_>, plain: Probe) -> Result<(), Stop> {
    require_served(driver, plain.clone()).await?;
    let Some(refusal) = refusal_of(driver, &plain.without_header(SESSION_ID.as_str()), 400).await? else {
        return Ok(());
    };
    if refusal.status() == Some(400) {
        driver.scorecard().prove(ids::HTTP_MISSING_SESSION_400);
    } else {
        let message = format!("{} without Mcp-Session-Id got {}", method_of(&refusal), describe_answer(&refusal));
        Violation::new(ids::HTTP_MISSING_SESSION_400, message, marking_status(&refusal)).report(driver);
    }
    Ok(())
}

/// `http/ended-session`. The rules judge what follows the DELETE.
pub async fn ended(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let id = session_id(driver)?;
    require_served(driver, Probe::harmless(driver)).await?;
    group!(driver, unknown_id_gets_404(driver, &id));
    // This shows the rules whether the server needs its ids at all.
    group!(driver, any_answer_to(driver, &Probe::harmless(driver).without_header(SESSION_ID.as_str())));
    group!(driver, use_after_end(driver, &id));
    Probe::request("initialize")
        .or_skip("the server opened no second session")
        .send(driver, Expected::ANY_RESULT)
        .await?;
    Probe::notification("notifications/initialized").send(driver, Expected::ANYTHING).await?;
    Probe::harmless(driver).send(driver, Expected::ANYTHING).await.map(drop)
}

async fn unknown_id_gets_404(driver: &mut Driver<'_>, issued: &str) -> Result<(), Stop> {
    let probe = Probe::harmless(driver).header(SESSION_ID.as_str(), &lookalike(issued));
    let Some(refusal) = refusal_of(driver, &probe, 404).await? else { return Ok(()) };
    // A server that signs its ids can tell a forged one from one that it has forgotten.
    let may_be_signed = issued.contains('.');
    if refusal.status() == Some(404) {
        driver.scorecard().prove(ids::HTTP_UNKNOWN_SESSION_404);
    } else if !may_be_signed {
        let message = format!(
            "{} with a session id that was never issued got {}",
            method_of(&refusal),
            describe_answer(&refusal)
        );
        Violation::new(ids::HTTP_UNKNOWN_SESSION_404, message, marking_status(&refusal)).report(driver);
    }
    Ok(())
}

async fn use_after_end(driver: &mut Driver<'_>, id: &str) -> Result<(), Stop> {
    Probe::http(Method::DELETE).or_skip("the server does not let a client end its session").send(driver, ENDED).await?;
    let mut probes: Vec<_> = driver.context().survey().requests.iter().map(Probe::work).collect();
    probes.push(Probe::notification("notifications/mcp-proctor/unknown"));
    probes.push(Probe::http(Method::DELETE));
    probes.push(Probe::http(Method::GET).timeout(STREAM_TIMEOUT));
    let mut probes = Rounds::new(driver, probes);
    while let Some(probe) = probes.next(driver) {
        group!(driver, probe.header(SESSION_ID.as_str(), id).invalid().send(driver, Expected::ANYTHING));
    }
    Ok(())
}

/// How the server refuses a request, if it does. A refusal without the `right` status counts only if it repeats.
async fn refusal_of(driver: &mut Driver<'_>, probe: &Probe, right: u16) -> Result<Option<Call>, Stop> {
    let call = any_answer_to(driver, probe).await?;
    if is_served(&call) {
        return Ok(None);
    }
    let is_about_session = !call.is_throttled() && !call.status().is_some_and(is_unrelated_to_request);
    require(driver, is_about_session, "the request was refused for its credentials, or by a rate limit or a gateway")?;
    let repeats = call.status() == Some(right) || are_answered_alike(&call, &any_answer_to(driver, probe).await?);
    require(driver, repeats, "the server answered the same request in two ways")?;
    Ok(Some(call))
}

fn session_id(driver: &mut Driver<'_>) -> Result<String, Stop> {
    let id = driver.session().session_id().map(|id| String::from_utf8_lossy(id.as_bytes()).into_owned());
    id.ok_or_else(|| skip(driver, "the server issues no session ids"))
}

/// An id that was never issued, but has the same form, so that the server cannot refuse it as malformed.
fn lookalike(issued: &str) -> String {
    let mut chars: Vec<char> = issued.chars().collect();
    // The padding of base64 stays at the end.
    let end = issued.trim_end_matches('=').chars().count();
    if end >= MIN_CHARS_TO_CHANGE {
        chars[end - CHANGED_CHARS..end].reverse();
    }
    let changed = String::from_iter(chars);
    if changed == issued { INVENTED_ID.to_owned() } else { changed }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lookalike_keeps_the_form_of_a_long_id_and_never_comes_near_a_short_one() {
        assert_eq!(lookalike("s-1868a90c-0000-4000-8000-0123456789ab"), "s-1868a90c-0000-4000-8000-ba9876543210");
        assert_eq!(lookalike("AAAAAAAAAAabcdefghijkl=="), "AAAAAAAAAAlkjihgfedcba==");
        assert_eq!(lookalike("session-12"), INVENTED_ID);
    }
}
