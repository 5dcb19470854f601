//! `resources/updates`: if a tool changes a resource, a subscriber is told.

use std::time::Duration;

use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::{brief, first_difference, items};
use serde_json::{Value, json};

use super::fault::Fault;
use crate::connect::session::Call;
use crate::judge::Spot;
use crate::server::facts::Request;
use crate::server::rust_suite::probe::{Expected, Probe, group, require};
use crate::server::steps::{Driver, Evidence, Rounds, Stop};

const MAX_RESOURCES: usize = 5;
const MAX_CALLS: usize = 20;
const WAIT_FOR_ACKNOWLEDGEMENT: Duration = Duration::from_secs(1);
/// A server may look for changes only now and then.
const WAIT_FOR_UPDATE: Duration = Duration::from_secs(3);

pub async fn play(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let uris = driver.context().survey().resources.iter().filter_map(|resource| resource["uri"].as_str());
    let mut uris = Rounds::at_most(driver, MAX_RESOURCES, uris);
    while let Some(uri) = uris.next(driver) {
        group!(driver, while_subscribed(driver, uri));
        driver.cancel_all_calls();
    }
    Ok(())
}

async fn while_subscribed(driver: &mut Driver<'_>, uri: &str) -> Result<(), Stop> {
    if !driver.context().revision().is_modern() {
        let subscribe = Probe::request("resources/subscribe").param("uri", uri);
        subscribe.or_skip("the subscription was refused").send(driver, Expected::ANY_RESULT).await?;
        let outcome = try_to_change(driver, uri).await;
        group!(driver, Probe::request("resources/unsubscribe").param("uri", uri).send(driver, Expected::ANYTHING));
        return outcome;
    }
    let filter = json!({"resourceSubscriptions": [uri]});
    Probe::request("subscriptions/listen").param("notifications", filter).start(driver).await?;
    let is_acknowledged = arrives(driver, WAIT_FOR_ACKNOWLEDGEMENT, |message| {
        items(&message.params()["notifications"]["resourceSubscriptions"]).iter().any(|agreed| agreed == uri)
    });
    let is_acknowledged = is_acknowledged.await;
    require(driver, is_acknowledged, "the subscription was not acknowledged")?;
    try_to_change(driver, uri).await
}

async fn try_to_change(driver: &mut Driver<'_>, uri: &str) -> Result<(), Stop> {
    let before = read(driver, uri).await?;
    let again = read(driver, uri).await?;
    require(driver, contents(&again) == contents(&before), "the resource changes by itself")?;
    let mut calls = Rounds::at_most(driver, MAX_CALLS, &driver.context().survey().calls);
    while let Some(call) = calls.next(driver) {
        group!(driver, Probe::work(&call.request()).send(driver, Expected::ANYTHING));
    }
    let after = read(driver, uri).await?;
    require(driver, contents(&after) != contents(&before), "no tool that may be called changed a resource")?;

    let is_update = |message: Message<'_>| {
        message.method() == "notifications/resources/updated"
            && message.params()["uri"].as_str().is_some_and(|updated| updated.contains(uri))
    };
    if arrives(driver, WAIT_FOR_UPDATE, is_update).await {
        driver.scorecard().prove(ids::RESOURCES_UPDATE_NOTIFIED);
        return Ok(());
    }
    let is_connected = driver.session().lost().is_none();
    require(driver, is_connected, "the connection was lost before an update could come")?;
    let mut traffic = before.traffic();
    traffic.append(after.traffic());
    let changed = first_difference(contents(&before), contents(&after));
    let mut evidence = Evidence::marking(&traffic, &Spot::Value(changed));
    evidence.about.resource = Some(uri.to_owned());
    let message = format!("{} changed while tools were called, and no update came", brief(Some(&uri.into())));
    Fault::new(ids::RESOURCES_UPDATE_NOTIFIED, message, evidence).report(driver)
}

async fn read(driver: &mut Driver<'_>, uri: &str) -> Result<Call, Stop> {
    Probe::work(&Request::read(uri)).or_skip("the resource was not served").send(driver, Expected::ANY_RESULT).await
}

fn contents(read: &Call) -> &Value {
    read.result().map_or(&Value::Null, |result| &result["contents"])
}

async fn arrives(driver: &mut Driver<'_>, within: Duration, is_wanted: impl Fn(Message<'_>) -> bool) -> bool {
    let within = driver.context().paced(within);
    driver.session().until(within, |session| session.inbox().iter().any(&is_wanted)).await
}
