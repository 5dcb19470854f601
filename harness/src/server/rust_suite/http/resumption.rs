//! `http/resumption`: resumes an SSE stream after a later one has run. The rules check that it replays nothing of the
//! later one.

use http::Method;
use serde_json::json;

use crate::server::facts::Operation;
use crate::server::rust_suite::probe::{Expected, Probe, group, skip};
use crate::server::steps::{Driver, Rounds, Stop};

const MAX_OPERATIONS: usize = 30;
/// How many round trips the server gets in which to replay.
const ROUND_TRIPS: usize = 4;

pub async fn play(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let mut has_resumed = false;
    let mut operations = Rounds::at_most(driver, MAX_OPERATIONS, &driver.context().survey().operations);
    // One resumed stream is enough.
    while !has_resumed && let Some(operation) = operations.next(driver) {
        group!(driver, resume_stream_of(driver, operation, &mut has_resumed));
        driver.cancel_all_calls();
    }
    Ok(())
}

async fn resume_stream_of(driver: &mut Driver<'_>, operation: &Operation, has_resumed: &mut bool) -> Result<(), Stop> {
    let with_progress = |when: &str| {
        Probe::work(&operation.request).param("_meta", json!({"progressToken": format!("{when}-{}", operation.number)}))
    };
    let earlier = with_progress("earlier").send(driver, Expected::ANYTHING).await?;
    let Some(event_id) = earlier.last_event_id().filter(|id| fits_in_a_header(id)) else {
        return Err(skip(driver, "the server gives its SSE events no ids, so no stream can be resumed"));
    };
    *has_resumed = true;
    with_progress("later").send(driver, Expected::ANYTHING).await?;
    resume_after(driver, event_id).await?;
    // A right server has had nothing to replay so far. From the stream's first event, it shows that it replays at all.
    let http = earlier.observation().http.unwrap_or_default();
    match http["first_event_id"].as_str() {
        Some(first) if first != event_id && fits_in_a_header(first) => resume_after(driver, first).await,
        _ => Ok(()),
    }
}

async fn resume_after(driver: &mut Driver<'_>, event_id: &str) -> Result<(), Stop> {
    Probe::http(Method::GET).header("last-event-id", event_id).start(driver).await?;
    let mut round_trips = Rounds::new(driver, 0..ROUND_TRIPS);
    while round_trips.next(driver).is_some() {
        group!(driver, Probe::harmless(driver).send(driver, Expected::ANYTHING));
    }
    Ok(())
}

fn fits_in_a_header(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
}
