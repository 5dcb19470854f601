//! `lists/independent-of-requests`: a modern server's list may change with time, but not because of what was asked on
//! the connection. If a list changes here, experiments must rule out time and replicas before the server is blamed.

use std::time::Duration;

use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::{brief, items};
use mcp_proctor_scenarios::language::Mismatch;
use mcp_proctor_scenarios::wire::Listing;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::fault::Fault;
use crate::connect::session::{Call, key_set};
use crate::judge::{Spot, Traffic};
use crate::server::facts::{Request, Survey};
use crate::server::rust_suite::probe::{Expected, Probe, get_ready, group, plain_step, require, skip};
use crate::server::steps::{ClientSetup, Driver, Evidence, MAIN, Rounds, StepSpec, Stop, exchange, pick_evenly};

/// How many read-only tools are called, and how many others.
const MAX_TOOLS_OF_A_KIND: usize = 50;
/// No clock or deployment gives a list this many forms in as many readings.
const FORMS_OF_A_RESTLESS_LIST: usize = 6;
/// Replicas that take turns would not agree this often.
const READINGS_OF_A_LASTING_CHANGE: usize = 8;
// These are not round numbers, which would coincide with the server's own timers.
const IDLE_BEFORE_REQUESTS: Duration = Duration::from_millis(730);
const EXTRA_IDLE_AS_CONTROL: Duration = Duration::from_millis(2170);
const WAIT_FOR_ANNOUNCEMENT: Duration = Duration::from_millis(250);

const CHANGES_FOR_ALL: &str = "the list changed on a new connection too, so no request can be blamed";

/// The list under test.
#[derive(Clone, Copy)]
struct List<'a> {
    listing: Listing,
    requirement: RequirementId,
    /// Its entries' keys when the run began.
    original: &'a Value,
    /// The requests that must not change it.
    requests: &'a [Request],
}

struct Reading {
    /// The keys of the list's entries, sorted.
    keys: Value,
    last_page: Call,
}

/// A request, and the changed list that was read right after it.
struct Change {
    cause: Call,
    after: Reading,
    is_first_request: bool,
}

pub async fn play(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let (requests, read_only) = requests(driver);
    let mut lists = Vec::new();
    // A tool that writes may rightly make a resource, so the resources are read again before any such call.
    for (listing, requirement, requests) in [
        (Listing::Resources, ids::RESOURCES_LIST_INDEPENDENT_OF_CONNECTION, &requests[..read_only]),
        (Listing::Tools, ids::TOOLS_LIST_INDEPENDENT_OF_CONNECTION, &requests[..]),
        (Listing::Prompts, ids::PROMPTS_LIST_INDEPENDENT_OF_CONNECTION, &requests[..]),
    ] {
        let served = driver.context().survey().lists.iter().find(|list| list.name == listing.name());
        lists.extend(served.map(|served| List { listing, requirement, original: &served.set, requests }));
    }

    let mut sent = 0;
    let mut readings = Vec::new();
    for list in &lists {
        readings.push(read_after_requests(driver, *list, sent, read_only).await);
        sent = list.requests.len();
    }
    // A list that has changed is put to the test, even if no request turns out to be the cause.
    let has_changed = |(list, reading): (&List<'_>, &Result<Reading, Stop>)| {
        reading.as_ref().is_ok_and(|reading| reading.keys != *list.original)
    };
    driver.scorecard().set_has_played(lists.iter().zip(&readings).any(has_changed));
    for (list, reading) in lists.into_iter().zip(readings) {
        group!(driver, async { judge(driver, list, reading?).await });
        driver.cancel_all_calls();
    }
    Ok(())
}

/// One request for each method, and a call of each permitted tool. Also returns how many come before any that writes.
fn requests(driver: &Driver<'_>) -> (Vec<Request>, usize) {
    let Survey { requests, samples, .. } = driver.context().survey();
    let calls = |read_only: bool| {
        let tools = samples.tools.iter().filter(|tool| tool.read_only == read_only).collect();
        pick_evenly(driver, tools, MAX_TOOLS_OF_A_KIND).into_iter().map(|tool| tool.first_call().request())
    };
    let others = requests.iter().filter(|request| request.method != "tools/call").cloned();
    let mut all: Vec<_> = others.chain(calls(true)).collect();
    let read_only = all.len();
    all.extend(calls(false));
    (all, read_only)
}

/// Sends the list's requests from position `first` on. Those from `first_writing` on might undo each other's changes.
async fn read_after_requests(
    driver: &mut Driver<'_>,
    list: List<'_>,
    first: usize,
    first_writing: usize,
) -> Result<Reading, Stop> {
    let mut requests = Rounds::new(driver, list.requests.iter().enumerate().skip(first));
    while let Some((position, request)) = requests.next(driver) {
        if position >= first_writing {
            let reading = read(driver, list).await?;
            if reading.keys != *list.original {
                return Ok(reading);
            }
        }
        group!(driver, Probe::work(request).send(driver, Expected::ANYTHING));
    }
    read(driver, list).await
}

async fn judge(driver: &mut Driver<'_>, list: List<'_>, after_requests: Reading) -> Result<(), Stop> {
    if after_requests.keys == *list.original {
        let survey = driver.context().survey();
        let lacks_occasion = list.listing == Listing::Tools && !survey.tools.is_empty() && survey.calls.is_empty();
        require(driver, !lacks_occasion, "no tool may be called to see whether that changes the tools (see --call)")?;
        driver.scorecard().prove(list.requirement);
        driver.scorecard().set_has_played(true);
        return Ok(());
    }
    // Resources may well be named after the time, but no clock changes tools or prompts at every reading.
    if list.listing != Listing::Resources {
        require_some_rest(driver, list, after_requests).await?;
    }
    blame_a_request(driver, list).await
}

/// Fails if each of several readings in a row is unlike all before it.
async fn require_some_rest(driver: &mut Driver<'_>, list: List<'_>, mut latest: Reading) -> Result<(), Stop> {
    let mut forms = vec![list.original.clone()];
    while !forms.contains(&latest.keys) {
        if forms.len() == FORMS_OF_A_RESTLESS_LIST {
            let (change, spot) = describe_change(list, &forms[forms.len() - 1], &latest);
            let message = format!("{} differs at every reading: this time {change}", list.listing.method());
            let evidence = Evidence::marking(&latest.last_page.traffic(), &spot);
            return Fault::new(list.requirement, message, evidence).report(driver);
        }
        forms.push(latest.keys);
        latest = read(driver, list).await?;
    }
    Ok(())
}

/// On a new connection, time passes first and the requests come afterwards.
async fn blame_a_request(driver: &mut Driver<'_>, list: List<'_>) -> Result<(), Stop> {
    reconnect(driver).await?;
    let began = Instant::now();
    let every_change = json!({"toolsListChanged": true, "promptsListChanged": true, "resourcesListChanged": true});
    Probe::request("subscriptions/listen").param("notifications", every_change).start(driver).await?;
    pause(driver, driver.context().paced(IDLE_BEFORE_REQUESTS)).await;
    require_original(driver, list).await?;
    let change = find_change(driver, list).await?;
    let experiment_took = began.elapsed();

    let is_announced = is_change_announced(driver, list).await?;
    require(driver, !is_announced, "the server announced the change as one for every client")?;
    for _ in 0..READINGS_OF_A_LASTING_CHANGE {
        let has_lasted = read(driver, list).await?.keys != *list.original;
        require(driver, has_lasted, "the list changes back and forth, as when replicas differ during a deployment")?;
    }

    // A timer may have run out during the requests. If so, it does the same to a connection that stays idle.
    reconnect(driver).await?;
    // The first reading may have started it, unless the change came with the very next one.
    if !change.is_first_request {
        require_original(driver, list).await?;
    }
    pause(driver, experiment_took + driver.context().paced(EXTRA_IDLE_AS_CONTROL)).await;
    require_original(driver, list).await?;
    fault_of(list, &change).report(driver)
}

async fn find_change(driver: &mut Driver<'_>, list: List<'_>) -> Result<Change, Stop> {
    let mut requests = Rounds::new(driver, list.requests.iter().enumerate());
    while let Some((position, request)) = requests.next(driver) {
        match Probe::work(request).send(driver, Expected::ANYTHING).await {
            Ok(cause) => {
                let after = read(driver, list).await?;
                if after.keys != *list.original {
                    return Ok(Change { cause, after, is_first_request: position == 0 });
                }
            }
            Err(stop) => driver.scorecard().note_stop(stop),
        }
    }
    Err(skip(driver, "the list changed once, and no request changed it again"))
}

fn fault_of(list: List<'_>, change: &Change) -> Fault {
    let (what_changed, spot) = describe_change(list, list.original, &change.after);
    let mut traffic = Traffic::default();
    let cause = if change.is_first_request {
        "an earlier request".to_owned()
    } else {
        traffic = change.cause.traffic();
        let params = change.cause.draft.params();
        let name = params.get("name").or(params.get("uri")).map(|name| format!(" of {}", brief(Some(name))));
        format!("{}{}", change.cause.draft.method(), name.unwrap_or_default())
    };
    traffic.append(change.after.last_page.traffic());
    let message = format!("after {cause}, {what_changed}; an idle connection saw no change");
    Fault::new(list.requirement, message, Evidence::marking(&traffic, &spot))
}

/// Words for how a reading differs from the keys `before`, and the spot that shows it.
fn describe_change<'r>(list: List<'_>, before: &Value, now: &'r Reading) -> (String, Spot<'r>) {
    let only_in = |these: &Value, those: &Value| items(these).iter().find(|key| !items(those).contains(key)).cloned();
    let entries = now.last_page.result().map_or(&Value::Null, |page| &page[list.listing.member()]);
    let Some(added) = only_in(&now.keys, before) else {
        return (format!("{} was gone", brief(only_in(before, &now.keys).as_ref())), Spot::Value(entries));
    };
    let key = items(entries).iter().map(|entry| &entry[list.listing.key()]).find(|key| **key == added);
    (format!("{} was listed too", brief(Some(&added))), Spot::Value(key.unwrap_or(entries)))
}

async fn is_change_announced(driver: &mut Driver<'_>, list: List<'_>) -> Result<bool, Stop> {
    let step = plain_step(driver);
    get_ready(driver, &step).await?;
    pause(driver, driver.context().paced(WAIT_FOR_ANNOUNCEMENT)).await;
    driver.session().synchronize().await;
    exchange::require_alive(driver, &step)?;
    let announcement = format!("notifications/{}/list_changed", list.listing.name());
    Ok(driver.session().inbox().iter().any(|message| message.method() == announcement))
}

async fn reconnect(driver: &mut Driver<'_>) -> Result<(), Stop> {
    driver.disconnect(MAIN).await;
    driver.connect(MAIN, ClientSetup::default()).await
}

async fn pause(driver: &mut Driver<'_>, time: Duration) {
    driver.session().pause(time).await;
}

async fn require_original(driver: &mut Driver<'_>, list: List<'_>) -> Result<(), Stop> {
    let is_original = read(driver, list).await?.keys == *list.original;
    require(driver, is_original, CHANGES_FOR_ALL)
}

async fn read(driver: &mut Driver<'_>, list: List<'_>) -> Result<Reading, Stop> {
    let step = StepSpec { or_skip: Some("the list was not served"), ..plain_step(driver) };
    get_ready(driver, &step).await?;
    let pages = exchange::read_list(driver, &step, list.listing.into()).await?;
    let is_served = pages.last.result().is_some_and(Value::is_object);
    let comparison = if is_served { Ok(()) } else { Err(Mismatch::new(step.place, "a result", None)) };
    exchange::judge(driver, &step, &pages.last, comparison).await?;
    Ok(Reading { keys: key_set(list.listing, &pages.entries), last_page: pages.last })
}
