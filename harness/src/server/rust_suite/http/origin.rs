//! `http/origin` and `http/host`: requests are sent as a web page on another site would send them, and must be refused.
//!
//! They all go to the server's own address. Only their headers name the other site, whose domain is reserved.

use std::time::Duration;

use http::Method;
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::Transport;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::wire::is_gateway_failure;
use serde_json::json;

use super::verdicts::{
    Violation, answer_to, any_answer_to, are_answered_alike, describe_answer, is_served, marking_status, method_of,
    require_served,
};
use crate::connect::session::Call;
use crate::server::rust_suite::probe::{Probe, group, require};
use crate::server::steps::{Driver, Rounds, Stop};

const FOREIGN_HOST: &str = "mcp-proctor.invalid";
const FOREIGN: &str = "http://mcp-proctor.invalid";
/// These get past a check that looks only at how the host begins, or only at plain HTTP.
const DISGUISED: [&str; 3] = [
    "http://localhost.mcp-proctor.invalid",
    "http://127.0.0.1.mcp-proctor.invalid",
    "https://mcp-proctor.invalid:8443",
];
/// A GET that is accepted may send no head until it has an event.
const STREAM_TIMEOUT: Duration = Duration::from_secs(2);

const CHECK_EVERY_REQUEST: &str = "check Origin before routing, so that the check covers every kind of request";
const COMPARE_WHOLE_ORIGIN: &str = "compare the whole Origin with the allowed ones, and not only a part of it";
const REFUSE_NULL: &str = "answer 403 to the origin `null` too: any web page can send it from a sandboxed frame";
const DO_NOT_TRUST_HOST: &str = "compare Origin with a fixed list of allowed origins, and not with Host: \
     a web page that points its own domain at this machine (DNS rebinding) controls both";

/// `http/origin`
pub async fn foreign_origin(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let context = driver.context();
    let harmless = Probe::harmless(driver);
    require_served(driver, harmless.clone()).await?;
    if !is_refused_with_403(driver, &harmless, None).await? {
        // A server with no check at all would fail every other trial for the same reason.
        return Ok(());
    }

    let mut origins = Rounds::new(driver, DISGUISED);
    while let Some(origin) = origins.next(driver) {
        group!(driver, is_refused(driver, harmless.clone(), origin, Some(COMPARE_WHOLE_ORIGIN)));
    }
    if context.facts().loopback {
        group!(driver, rebinding_is_refused(driver));
        group!(driver, null_is_refused(driver));
    }
    let mut probes: Vec<_> = context.survey().requests.iter().map(Probe::work).collect();
    probes.push(Probe::notification("notifications/mcp-proctor/unknown"));
    if context.revision().is_modern() {
        probes.push(Probe::request("subscriptions/listen").param("notifications", json!({"toolsListChanged": true})));
    }
    let mut probes = Rounds::new(driver, probes);
    while let Some(probe) = probes.next(driver) {
        group!(driver, is_refused(driver, probe, FOREIGN, Some(CHECK_EVERY_REQUEST)));
    }
    for probe in session_requests(driver) {
        group!(driver, is_refused_with_403(driver, &probe, Some(CHECK_EVERY_REQUEST)));
    }
    Ok(())
}

/// What opens a legacy session, listens to it, and ends it. Servers often handle these apart from other requests.
fn session_requests(driver: &mut Driver<'_>) -> Vec<Probe> {
    let context = driver.context();
    let mut probes = Vec::new();
    if context.revision().is_modern() {
        return probes;
    }
    if context.transport() == Transport::Http {
        probes.push(Probe::request("initialize"));
    }
    probes.push(Probe::http(Method::GET).timeout(STREAM_TIMEOUT));
    if driver.session().session_id().is_some() {
        probes.push(Probe::http(Method::DELETE).timeout(STREAM_TIMEOUT));
    }
    probes
}

/// `http/host`
pub async fn foreign_host(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let harmless = Probe::harmless(driver);
    require_served(driver, harmless.clone()).await?;
    let call = any_answer_to(driver, &harmless.header("host", &foreign_authority(driver))).await?;
    if !is_served(&call) {
        require_no_outage(driver, &call)?;
        driver.scorecard().prove(ids::HTTP_HOST_VALIDATED);
        return Ok(());
    }
    let rebound = any_answer_to(driver, &rebinding(driver)).await?;
    require(driver, !is_served(&rebound), "the server lets a foreign Origin through too, which http/origin reports")?;
    let message = format!("{} with `Host: {FOREIGN_HOST}` was served", method_of(&call));
    Violation::new(ids::HTTP_HOST_VALIDATED, message, marking_status(&call)).report(driver);
    Ok(())
}

/// The other site's name, with the server's port.
fn foreign_authority(driver: &Driver<'_>) -> String {
    match driver.context().connector().target.http_url().and_then(|url| url.port()) {
        Some(port) => format!("{FOREIGN_HOST}:{port}"),
        None => FOREIGN_HOST.to_owned(),
    }
}

/// After DNS rebinding, a browser takes the server for the page's own site, so `Host` and `Origin` agree.
fn rebinding(driver: &Driver<'_>) -> Probe {
    let authority = foreign_authority(driver);
    let scheme = driver.context().connector().target.http_url().map_or("http", |url| url.scheme());
    Probe::harmless(driver).header("host", &authority).header("origin", &format!("{scheme}://{authority}"))
}

/// Any status will do, as the server may object to `Host` first.
async fn rebinding_is_refused(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let call = any_answer_to(driver, &rebinding(driver)).await?;
    if is_served(&call) {
        let message = format!("{} was served when both Origin and Host named {FOREIGN_HOST}", method_of(&call));
        let violation = Violation::new(ids::HTTP_ORIGIN_VALIDATED, message, marking_status(&call));
        violation.helping(Some(DO_NOT_TRUST_HOST)).report(driver);
    }
    Ok(())
}

/// It is only a warning, as a desktop application may send this origin too.
async fn null_is_refused(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let call = any_answer_to(driver, &Probe::harmless(driver).header("origin", "null")).await?;
    if is_served(&call) {
        let message = format!("{} with `Origin: null` was served", method_of(&call));
        let violation = Violation::new(ids::HTTP_ORIGIN_VALIDATED, message, marking_status(&call));
        violation.helping(Some(REFUSE_NULL)).at_most(Severity::Warning).report(driver);
    }
    Ok(())
}

fn require_no_outage(driver: &mut Driver<'_>, refusal: &Call) -> Result<(), Stop> {
    let is_outage = refusal.is_throttled() || refusal.status().is_some_and(is_gateway_failure);
    require(driver, !is_outage, "a rate limit or a gateway refused the request, and not the server")
}

fn requirement_to_refuse(driver: &Driver<'_>) -> RequirementId {
    if driver.context().facts().loopback { ids::HTTP_ORIGIN_VALIDATED } else { ids::HTTP_REMOTE_ORIGIN_VALIDATED }
}

/// Returns the refusal, or reports that there was none.
async fn is_refused(
    driver: &mut Driver<'_>,
    plain: Probe,
    origin: &str,
    help: Option<&'static str>,
) -> Result<Option<Call>, Stop> {
    let call = any_answer_to(driver, &plain.header("origin", origin)).await?;
    if !is_served(&call) {
        return Ok(Some(call));
    }
    let mut message = format!("{} with `Origin: {origin}` was served", method_of(&call));
    if call.header("access-control-allow-origin").is_some_and(|allowed| allowed == "*" || allowed == origin) {
        message += ", and Access-Control-Allow-Origin lets that site read the reply";
    }
    Violation::new(requirement_to_refuse(driver), message, marking_status(&call)).helping(help).report(driver);
    Ok(None)
}

/// Returns whether the request was refused at all.
async fn is_refused_with_403(driver: &mut Driver<'_>, plain: &Probe, help: Option<&'static str>) -> Result<bool, Stop> {
    let Some(refusal) = is_refused(driver, plain.clone(), FOREIGN, help).await? else { return Ok(false) };
    if refusal.status() == Some(403) {
        driver.scorecard().prove(ids::HTTP_ORIGIN_REFUSED_WITH_403);
    } else {
        require_no_outage(driver, &refusal)?;
        // Any other refusal is about the origin only if it repeats, and the same request without one is served.
        let Some(again) = is_refused(driver, plain.clone(), FOREIGN, help).await? else { return Ok(false) };
        let is_about_origin = are_answered_alike(&refusal, &again) && is_served(&answer_to(driver, plain).await?);
        require(driver, is_about_origin, "the server also refuses the request without an Origin")?;
        let message = format!("{} with `Origin: {FOREIGN}` got {}", method_of(&refusal), describe_answer(&refusal));
        Violation::new(ids::HTTP_ORIGIN_REFUSED_WITH_403, message, marking_status(&refusal)).report(driver);
    }
    let requirement = requirement_to_refuse(driver);
    driver.scorecard().prove(requirement);
    Ok(true)
}
