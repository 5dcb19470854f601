//! `lists/independent-of-requests`: a modern server's list may change with time, but not because of what was asked on
//! the connection. If a list changes here, a control experiment must rule out time before the server is blamed.

use std::time::Duration;

use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::language::Mismatch;
use mcp_proctor_scenarios::wire::Listing;
use serde_json::{Value, json};

use crate::connect::session::key_set;
use crate::server::facts::{Request, Survey};
use crate::server::rust_suite::probe::{Expected, Probe, check_equal, get_ready, group, plain_step, require};
use crate::server::steps::{ClientSetup, Driver, MAIN, Rounds, StepSpec, Stop, exchange, pick_evenly};

/// How many read-only tools are called to see whether the list changes at all.
const MAX_TOOLS_AT_FIRST: usize = 9;
/// How many are called to find the one that changes it.
const MAX_TOOLS_IN_EXPERIMENT: usize = 50;
// These are not round numbers, which would coincide with the server's own timers.
const IDLE_BEFORE_REQUESTS: Duration = Duration::from_millis(730);
const IDLE_AS_CONTROL: Duration = Duration::from_millis(2900);
const WAIT_FOR_ANNOUNCEMENT: Duration = Duration::from_millis(250);

const CHANGES_WITH_TIME: &str = "the list changes with time";

/// The list under test.
#[derive(Clone, Copy)]
struct List<'a> {
    listing: Listing,
    requirement: RequirementId,
    /// Its entries' keys when the run began.
    original: &'a Value,
}

pub async fn play(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let served = &driver.context().survey().lists;
    for (listing, requirement) in [
        (Listing::Tools, ids::TOOLS_LIST_INDEPENDENT_OF_CONNECTION),
        (Listing::Resources, ids::RESOURCES_LIST_INDEPENDENT_OF_CONNECTION),
        (Listing::Prompts, ids::PROMPTS_LIST_INDEPENDENT_OF_CONNECTION),
    ] {
        if let Some(list) = served.iter().find(|list| list.name == listing.name()) {
            group!(driver, try_list(driver, List { listing, requirement, original: &list.set }));
            driver.cancel_all_calls();
        }
    }
    Ok(())
}

async fn try_list(driver: &mut Driver<'_>, list: List<'_>) -> Result<(), Stop> {
    driver.connect(MAIN, ClientSetup::default()).await?;
    let before = read(driver, list).await?;
    let requests = read_only_requests(driver, MAX_TOOLS_AT_FIRST);
    let mut requests = Rounds::new(driver, requests);
    while let Some(request) = requests.next(driver) {
        group!(driver, Probe::work(&request).send(driver, Expected::ANYTHING));
    }
    let after = read(driver, list).await?;
    if before == *list.original && after == *list.original {
        return is_unchanged(driver, list, list.original, &after);
    }
    // Resources may well be named after the time, but no clock changes tools or prompts at every reading.
    if before != after && list.listing != Listing::Resources {
        group!(driver, settles(driver, list, after));
    }
    group!(driver, rule_out_time(driver, list));
    Ok(())
}

/// Fails if the list differs at each of three more readings.
async fn settles(driver: &mut Driver<'_>, list: List<'_>, mut previous: Value) -> Result<(), Stop> {
    for _ in 0..2 {
        let next = read(driver, list).await?;
        require(driver, next != previous, "the list has stopped changing")?;
        previous = next;
    }
    let last = read(driver, list).await?;
    is_unchanged(driver, list, &previous, &last)
}

/// On a new connection, time passes first and the requests come afterwards.
async fn rule_out_time(driver: &mut Driver<'_>, list: List<'_>) -> Result<(), Stop> {
    reconnect(driver).await?;
    let every_change = json!({"toolsListChanged": true, "promptsListChanged": true, "resourcesListChanged": true});
    Probe::request("subscriptions/listen").param("notifications", every_change).start(driver).await?;
    let mut now = read_after(driver, list, IDLE_BEFORE_REQUESTS).await?;
    require(driver, now == *list.original, CHANGES_WITH_TIME)?;

    let requests = read_only_requests(driver, MAX_TOOLS_IN_EXPERIMENT);
    let mut requests = Rounds::new(driver, requests);
    while now == *list.original
        && let Some(request) = requests.next(driver)
    {
        group!(driver, send_and_read(driver, list, &request, &mut now));
    }
    let is_announced = is_change_announced(driver, list).await?;
    require(driver, !is_announced, "the server announced the change as one for every client")?;

    // A timer may have run out during the requests. If so, it does the same to a connection that stays idle.
    if now != *list.original {
        reconnect(driver).await?;
        let when_idle = read_after(driver, list, IDLE_AS_CONTROL).await?;
        require(driver, when_idle == *list.original, CHANGES_WITH_TIME)?;
    }
    is_unchanged(driver, list, list.original, &now)
}

async fn send_and_read(
    driver: &mut Driver<'_>,
    list: List<'_>,
    request: &Request,
    now: &mut Value,
) -> Result<(), Stop> {
    Probe::work(request).send(driver, Expected::ANYTHING).await?;
    *now = read(driver, list).await?;
    Ok(())
}

async fn is_change_announced(driver: &mut Driver<'_>, list: List<'_>) -> Result<bool, Stop> {
    let step = plain_step(driver);
    get_ready(driver, &step).await?;
    pause(driver, WAIT_FOR_ANNOUNCEMENT).await;
    driver.session().synchronize().await;
    exchange::require_alive(driver, &step)?;
    let announcement = format!("notifications/{}/list_changed", list.listing.name());
    Ok(driver.session().inbox().iter().any(|message| message.method() == announcement))
}

/// One request for each method, and calls of at most `max_tools` read-only tools.
fn read_only_requests(driver: &Driver<'_>, max_tools: usize) -> Vec<Request> {
    let Survey { requests, samples, .. } = driver.context().survey();
    let tools = pick_evenly(driver, samples.tools.iter().filter(|tool| tool.read_only).collect(), max_tools);
    let others = requests.iter().filter(|request| request.method != "tools/call").cloned();
    others.chain(tools.into_iter().map(|tool| tool.first_call().request())).collect()
}

async fn reconnect(driver: &mut Driver<'_>) -> Result<(), Stop> {
    driver.disconnect(MAIN).await;
    driver.connect(MAIN, ClientSetup::default()).await
}

async fn pause(driver: &mut Driver<'_>, time: Duration) {
    let time = driver.context().paced(time);
    driver.session().pause(time).await;
}

async fn read_after(driver: &mut Driver<'_>, list: List<'_>, idle: Duration) -> Result<Value, Stop> {
    pause(driver, idle).await;
    read(driver, list).await
}

/// The keys of the list's entries, sorted.
async fn read(driver: &mut Driver<'_>, list: List<'_>) -> Result<Value, Stop> {
    let step = StepSpec { or_skip: Some("the list was not served"), ..plain_step(driver) };
    get_ready(driver, &step).await?;
    let pages = exchange::read_list(driver, &step, list.listing.into()).await?;
    let is_served = pages.last.result().is_some_and(Value::is_object);
    let comparison = if is_served { Ok(()) } else { Err(Mismatch::new(step.place, "a result", None)) };
    exchange::judge(driver, &step, &pages.last, comparison).await?;
    Ok(key_set(list.listing, &pages.entries))
}

fn is_unchanged(driver: &mut Driver<'_>, list: List<'_>, before: &Value, now: &Value) -> Result<(), Stop> {
    check_equal(driver, list.requirement, &format!("the {} still", list.listing.name()), before, now)
}
