//! Telling clients of changes: on a subscription in the modern era, on the standing stream in the legacy one.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use mcp_proctor_scenarios::wire::{Listing, meta};
use parking_lot::Mutex;
use serde_json::{Map, Value, json};

use super::features::offers;
use super::{Call, Outcome, Stop, ask, notification, tasks};
use crate::connection::channel::Out;
use crate::connection::exchange::{Exchange, Packet};
use crate::connection::peer::Peer;
use crate::{Feature, Mock};

const LISTS: [(Listing, Feature, &str); 3] = [
    (Listing::Tools, Feature::Tools, "toolsListChanged"),
    (Listing::Prompts, Feature::Prompts, "promptsListChanged"),
    (Listing::Resources, Feature::Resources, "resourcesListChanged"),
];
const RESOURCE_FILTER: &str = "resourceSubscriptions";
const TASK_FILTER: &str = "taskIds";

#[derive(Clone, Copy)]
pub(crate) enum Change<'a> {
    List(Listing),
    Resource(&'a str),
    /// The new state of a modern task.
    Task(&'a Value),
}

#[derive(Default)]
pub(crate) struct Listeners(Mutex<BTreeMap<u64, Arc<Listener>>>);

struct Listener {
    exchange: Arc<Exchange>,
    interest: Interest,
}

enum Interest {
    Session(Arc<Peer>),
    Subscription { id: Value, filter: Map<String, Value> },
}

/// Keeps a listener registered until it is dropped.
struct Registration(Mock, u64);

impl Registration {
    fn new(exchange: &Arc<Exchange>, interest: Interest) -> Registration {
        let (mock, listener) = (exchange.mock.clone(), Listener { exchange: exchange.clone(), interest });
        let number = mock.next_number();
        mock.0.listeners.0.lock().insert(number, Arc::new(listener));
        Registration(mock, number)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.0.0.listeners.0.lock().remove(&self.1);
    }
}

impl Listener {
    fn wants(&self, change: Change<'_>) -> bool {
        let (without, surface) = (&self.exchange.mock.config().without, &self.exchange.mock.0.surface);
        let list = |listing| LISTS.into_iter().find(|(known, ..)| *known == listing);
        match (&self.interest, change) {
            (Interest::Session(_), Change::Task(_)) => false,
            (Interest::Subscription { filter, .. }, Change::Task(task)) => {
                filter.get(TASK_FILTER).and_then(Value::as_array).is_some_and(|ids| ids.contains(&task["taskId"]))
            }
            (Interest::Session(peer), Change::Resource(uri)) => peer.state().subscribed.contains(uri),
            (Interest::Session(peer), Change::List(listing)) => {
                let declared =
                    |(_, feature, _)| !without.contains(&feature) && !without.contains(&Feature::ListChanged);
                peer.state().initialized && surface.has(listing) && list(listing).is_some_and(declared)
            }
            (Interest::Subscription { filter, .. }, Change::List(listing)) => {
                list(listing).is_some_and(|(.., key)| filter.contains_key(key))
            }
            (Interest::Subscription { filter, .. }, Change::Resource(uri)) => filter
                .get(RESOURCE_FILTER)
                .and_then(Value::as_array)
                .is_some_and(|uris| uris.iter().any(|one| one == uri)),
        }
    }
}

impl Listeners {
    pub async fn announce(&self, change: Change<'_>) {
        let listeners: Vec<_> = self.0.lock().values().rev().cloned().collect();
        let mut told = foldhash::HashSet::default();
        for listener in listeners.iter().filter(|listener| listener.wants(change)) {
            let mut message = match change {
                Change::List(listing) => {
                    notification(&format!("notifications/{}/list_changed", listing.capability()), None)
                }
                Change::Resource(uri) => notification("notifications/resources/updated", Some(json!({"uri": uri}))),
                Change::Task(task) => notification("notifications/tasks", Some(task.clone())),
            };
            match &listener.interest {
                // A session hears of it once, on its newest stream.
                Interest::Session(peer) if !told.insert(Arc::as_ptr(peer).addr()) => continue,
                Interest::Session(_) => {}
                Interest::Subscription { id, .. } => message["params"]["_meta"] = json!({meta::SUBSCRIPTION_ID: id}),
            }
            listener.exchange.send(Packet::message(message)).await;
        }
    }
}

/// Serves a legacy client's standing stream until it or the session ends.
pub(super) fn attend(exchange: Arc<Exchange>, peer: Arc<Peer>) -> impl Future<Output = ()> {
    let registration = Registration::new(&exchange, Interest::Session(peer.clone()));
    async move {
        let _registration = registration;
        let ping = || async { drop(ask::request(&exchange, &peer, "ping", None).await) };
        stay(&exchange, &peer, ping).await;
    }
}

/// Waits until the client has gone, and keeps the stream alive meanwhile.
async fn stay<F: Future<Output = ()>>(exchange: &Exchange, peer: &Peer, keep_alive: impl Fn() -> F) {
    let beat = async {
        let Some(period) = exchange.mock.config().keep_alive else { return std::future::pending().await };
        loop {
            tokio::time::sleep(period).await;
            keep_alive().await;
        }
    };
    tokio::select! { () = exchange.message_channel().closed() => {}, () = peer.ended() => {}, () = beat => {} }
}

/// The part of a requested filter that will be honoured.
fn agreed_filter(call: &Call) -> Result<Map<String, Value>, Stop> {
    let malformed = || Stop::invalid_params("`notifications` must be a subscription filter");
    let asked = call.params()["notifications"].as_object().ok_or_else(malformed)?;
    let mut filter = Map::new();
    for (_, feature, key) in LISTS {
        let wanted = asked.get(key).map_or(Some(false), Value::as_bool).ok_or_else(malformed)?;
        if wanted && offers(call, feature) && offers(call, Feature::ListChanged) {
            filter.insert(key.into(), true.into());
        }
    }
    if let Some(uris) = asked.get(RESOURCE_FILTER) {
        uris.as_array().filter(|uris| uris.iter().all(Value::is_string)).ok_or_else(malformed)?;
        filter.extend(offers(call, Feature::Subscribe).then(|| (RESOURCE_FILTER.to_owned(), uris.clone())));
    }
    if let Some(ids) = asked.get(TASK_FILTER).filter(|_| offers(call, Feature::Tasks)) {
        tasks::require_extension(call)?;
        let ids = ids.as_array().filter(|ids| ids.iter().all(Value::is_string)).ok_or_else(malformed)?;
        let known = call.mock().0.tasks.of(call, |task| ids.iter().any(|id| *id == *task.id));
        filter.insert(TASK_FILTER.into(), known.iter().map(|task| task.id.as_str()).collect());
    }
    Ok(filter)
}

pub(super) async fn listen(call: &Call) -> Outcome {
    let (exchange, filter) = (&call.exchange, agreed_filter(call)?);
    exchange.state().listening = true;
    exchange.open_stream().await;
    let params = json!({"_meta": {meta::SUBSCRIPTION_ID: call.id()}, "notifications": filter});
    call.notify("notifications/subscriptions/acknowledged", Some(params)).await;
    let _registration = Registration::new(exchange, Interest::Subscription { id: call.id().clone(), filter });
    let comment = || async {
        if exchange.channel.is_http {
            exchange.channel.put(Out::Bytes(Bytes::from_static(b":\n\n")));
        }
    };
    stay(exchange, &call.peer, comment).await;
    Err(Stop::Abandoned)
}
