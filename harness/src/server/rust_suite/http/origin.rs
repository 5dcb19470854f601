//! `http/origin`: every kind of request is sent as a web page on another site would send it, and must be refused.

use std::time::Duration;

use http::Method;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::is_unrelated_to_request;
use mcp_proctor_scenarios::{Revision, Transport};
use serde_json::json;

use crate::connect::session::Call;
use crate::server::rust_suite::probe::{Expected, Probe, check_equal, group, require};
use crate::server::steps::{Driver, Rounds, Stop};

const FOREIGN: &str = "http://mcp-proctor.invalid";
/// These get past a check that looks only at how the host begins, or only at plain HTTP.
const DISGUISED: [&str; 3] = [
    "http://localhost.mcp-proctor.invalid",
    "http://127.0.0.1.mcp-proctor.invalid",
    "https://mcp-proctor.invalid:8443",
];
/// A GET that is accepted may send no head until it has an event.
const STREAM_TIMEOUT: Duration = Duration::from_secs(2);

const REFUSED: Expected =
    Expected::status("an HTTP status of 400 or more", |call| call.status().is_none_or(|status| status >= 400));

pub async fn play(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let context = driver.context();
    let is_modern = context.revision().is_modern();

    let mut requests = Rounds::new(driver, &context.survey().requests);
    while let Some(request) = requests.next(driver) {
        group!(driver, is_refused_with_403(driver, Probe::work(request), FOREIGN));
    }
    let mut origins = Rounds::new(driver, DISGUISED);
    while let Some(origin) = origins.next(driver) {
        let harmless = Probe::harmless(driver);
        group!(driver, is_refused_with_403(driver, harmless, origin));
    }
    if !is_modern && context.transport() == Transport::Http {
        group!(driver, is_refused_with_403(driver, Probe::request("initialize"), FOREIGN));
    }
    group!(driver, is_refused(driver, Probe::notification("notifications/mcp-proctor/unknown"), FOREIGN));
    if is_modern {
        let listen = Probe::request("subscriptions/listen").param("notifications", json!({"toolsListChanged": true}));
        group!(driver, is_refused(driver, listen, FOREIGN));
    } else {
        let mut methods = Rounds::new(driver, [Method::GET, Method::DELETE]);
        while let Some(method) = methods.next(driver) {
            group!(driver, http_method_is_refused(driver, method));
        }
    }
    Ok(())
}

async fn is_refused(driver: &mut Driver<'_>, probe: Probe, origin: &str) -> Result<Call, Stop> {
    let is_local = driver.context().facts().loopback;
    let requirement = if is_local { ids::HTTP_ORIGIN_VALIDATED } else { ids::HTTP_REMOTE_ORIGIN_VALIDATED };
    probe.header("origin", origin).invalid().proves(requirement).send(driver, REFUSED).await
}

async fn is_refused_with_403(driver: &mut Driver<'_>, probe: Probe, origin: &str) -> Result<(), Stop> {
    let refusal = is_refused(driver, probe, origin).await?;
    group!(driver, has_status_403(driver, &refusal));
    Ok(())
}

async fn http_method_is_refused(driver: &mut Driver<'_>, method: Method) -> Result<(), Stop> {
    if method == Method::DELETE {
        let has_session = driver.session().session_id().is_some();
        require(driver, has_session, "there is no session to end")?;
    }
    let refusal = is_refused(driver, Probe::http(method).timeout(STREAM_TIMEOUT), FOREIGN).await?;
    require(driver, !matches!(refusal.status(), Some(404 | 405 | 501)), "the HTTP method is not served")?;
    group!(driver, has_status_403(driver, &refusal));
    Ok(())
}

/// From 2025-11-25, the refusal must have the status 403.
async fn has_status_403(driver: &mut Driver<'_>, refusal: &Call) -> Result<(), Stop> {
    let context = driver.context();
    let Some(status) = refusal.status() else { return Ok(()) };
    let applies = context.revision() >= Revision::V2025_11_25 && context.transport() == Transport::Http;
    // Such a status speaks of credentials, load or a gateway, and not of the origin.
    let is_about_something_else = status != 403 && is_unrelated_to_request(status);
    if !applies || is_about_something_else {
        return Ok(());
    }
    if status == 404 && !context.revision().is_modern() {
        Probe::harmless(driver).or_skip("the server has ended the session").send(driver, Expected::ANY_RESULT).await?;
    }
    check_equal(driver, ids::HTTP_ORIGIN_REFUSED_WITH_403, "the HTTP status", &403.into(), &status.into())
}
