//! `resources/not-found` and `resources/read-templates`: a resource that does not exist gets the error for that.
//!
//! Another error is not always a fault. A server may check the caller's rights first, and may fail to find out.

use std::sync::LazyLock;

use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::wire::code;
use regex::Regex;

use super::fault::Fault;
use super::refusals::{self, confirm, says_not_found};
use crate::connect::session::Call;
use crate::server::facts::Request;
use crate::server::rust_suite::probe::{Expected, Probe, group, skip};
use crate::server::steps::{Driver, Rounds, Stop};
use crate::tools::PLACEHOLDER;

const REQUIREMENT: RequirementId = ids::RESOURCES_NOT_FOUND_ERROR;
const MAX_EXPANDED_URIS: usize = 200;
const NOT_FOUND_CODES: [i64; 2] = [code::INVALID_PARAMS, code::RESOURCE_NOT_FOUND];
/// Unlike a code of the server's own, none of these can stand for a refusal on principle.
const GENERAL_CODES: [i64; 3] = [code::INTERNAL_ERROR, code::INVALID_REQUEST, code::METHOD_NOT_FOUND];

/// Behind a template, other things than the resource may be missing, such as a database.
static RESOURCE_IS_MISSING: LazyLock<Regex> =
    LazyLock::new(|| refusals::words("resource +(not found|does not exist)|unknown resource|no such resource"));

pub async fn play_unlisted(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let samples = &driver.context().survey().samples;
    for uri in &samples.foreign {
        group!(driver, read_unlisted(driver, Probe::request("resources/read").param("uri", uri.as_str()), false));
    }
    // In its own schemes, a server may have resources that it does not list.
    for uri in &samples.missing {
        group!(driver, read_unlisted(driver, Probe::work(&Request::read(uri)), true));
    }
    Ok(())
}

pub async fn play_templates(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let mut uris = Rounds::at_most(driver, MAX_EXPANDED_URIS, &driver.context().survey().samples.expanded);
    while let Some(uri) = uris.next(driver) {
        group!(driver, read_expanded(driver, uri));
    }
    Ok(())
}

async fn read_unlisted(driver: &mut Driver<'_>, probe: Probe, may_exist: bool) -> Result<(), Stop> {
    let call = probe.clone().send(driver, Expected::ANYTHING).await?;
    let fault = match call.error_code() {
        Some(found) if found == right_code(driver) => {
            driver.scorecard().prove(REQUIREMENT);
            return Ok(());
        }
        Some(found) => {
            let listed = listed_reads(driver);
            let is_served = confirm(driver, &probe, &call, &listed).await?;
            let is_certain = NOT_FOUND_CODES.contains(&found)
                || (says_not_found(&call) && (is_served || listed.is_empty()))
                || (is_served && GENERAL_CODES.contains(&found));
            wrong_code(driver, &call, found).certain_if(is_certain)
        }
        None if may_exist && !is_empty(&call) => {
            return Err(skip(driver, "the server has resources that it does not list"));
        }
        None => no_error(driver, &call),
    };
    fault.about_nothing().report(driver)
}

async fn read_expanded(driver: &mut Driver<'_>, uri: &str) -> Result<(), Stop> {
    let probe = Probe::work(&Request::read(uri));
    let call = probe.clone().send(driver, Expected::ANYTHING).await?;
    let is_said_missing = RESOURCE_IS_MISSING.is_match(&refusals::reason(&call));
    if !is_said_missing && !is_made_up(uri) {
        return Ok(());
    }
    let fault = match call.error_code() {
        Some(found) if found == right_code(driver) => {
            driver.scorecard().prove(REQUIREMENT);
            return Ok(());
        }
        // What we filled in may be no valid value.
        Some(code::INVALID_PARAMS) if !says_not_found(&call) => return Ok(()),
        Some(found) => {
            let listed = listed_reads(driver);
            confirm(driver, &probe, &call, &listed).await?;
            wrong_code(driver, &call, found).certain_if(is_said_missing || NOT_FOUND_CODES.contains(&found))
        }
        // The template might be a search that found nothing.
        None if is_empty(&call) => no_error(driver, &call).certain_if(false),
        None => return Ok(()),
    };
    fault.report(driver)
}

/// Whether a part of the URI is our own name, and not a host that the server would fail to reach.
fn is_made_up(uri: &str) -> bool {
    uri.split(['/', ':', '.']).skip(1).any(|segment| segment == PLACEHOLDER) && !uri.contains(".invalid")
}

fn is_empty(call: &Call) -> bool {
    call.result().and_then(|result| result["contents"].as_array()).is_some_and(Vec::is_empty)
}

fn right_code(driver: &Driver<'_>) -> i64 {
    if driver.context().revision().is_modern() { code::INVALID_PARAMS } else { code::RESOURCE_NOT_FOUND }
}

fn listed_reads(driver: &Driver<'_>) -> Vec<Request> {
    driver
        .context()
        .survey()
        .resources
        .iter()
        .filter_map(|resource| resource["uri"].as_str())
        .map(Request::read)
        .collect()
}

fn wrong_code(driver: &Driver<'_>, call: &Call, found: i64) -> Fault {
    fault(driver, call, "/error/code", &format!("error {found}"))
}

fn no_error(driver: &Driver<'_>, call: &Call) -> Fault {
    fault(driver, call, "/result/contents", if is_empty(call) { "empty `contents`" } else { "a result" })
}

fn fault(driver: &Driver<'_>, call: &Call, pointer: &str, what_came: &str) -> Fault {
    let (right, revision) = (right_code(driver), driver.context().revision());
    let message = format!("reading the made-up URI {} gave {what_came}, not error {right}", call.draft.params()["uri"]);
    Fault::in_reply(REQUIREMENT, call, pointer, message)
        .helping(format!("when there is no such resource, answer a client of {revision} with error {right}"))
}
