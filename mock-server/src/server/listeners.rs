//! Tells clients of changes: on a subscription in the modern era, and on the session's stream in the legacy one.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashSet;
use mcp_proctor_scenarios::json;
use mcp_proctor_scenarios::wire::{Listing, meta};
use parking_lot::Mutex;
use serde_json::{Map, Value, json};

use super::capabilities::offers;
use super::{MethodCall, MethodResult, Server, Stop, ask, notification, tasks};
use crate::Feature;
use crate::connection::{Exchange, Output, Packet, Peer};

/// A list whose changes can be announced.
struct ChangingList {
    listing: Listing,
    feature: Feature,
    /// The member of a subscription's filter that asks for its changes.
    filter_key: &'static str,
}

static LISTS: [ChangingList; 3] = [
    ChangingList { listing: Listing::Tools, feature: Feature::Tools, filter_key: "toolsListChanged" },
    ChangingList { listing: Listing::Prompts, feature: Feature::Prompts, filter_key: "promptsListChanged" },
    ChangingList { listing: Listing::Resources, feature: Feature::Resources, filter_key: "resourcesListChanged" },
];
const RESOURCE_FILTER: &str = "resourceSubscriptions";
const TASK_FILTER: &str = "taskIds";

#[derive(Clone, Copy)]
pub(crate) enum Change<'a> {
    List(Listing),
    /// The resource with this URI was updated.
    Resource(&'a str),
    /// The new state of a modern task.
    Task(&'a Value),
}

impl Change<'_> {
    fn notification(self) -> Value {
        match self {
            Change::List(listing) => {
                notification(&format!("notifications/{}/list_changed", listing.capability()), None)
            }
            Change::Resource(uri) => notification("notifications/resources/updated", Some(json!({"uri": uri}))),
            Change::Task(task) => notification("notifications/tasks", Some(task.clone())),
        }
    }
}

/// The streams that listen for changes, oldest first.
#[derive(Default)]
pub(super) struct Listeners {
    by_number: Mutex<BTreeMap<u64, Arc<Listener>>>,
}

struct Listener {
    exchange: Arc<Exchange>,
    interest: Interest,
}

enum Interest {
    Session(Arc<Peer>),
    Subscription { id: Value, filter: Map<String, Value> },
}

/// Keeps a listener registered until it is dropped.
struct Registration {
    server: Arc<Server>,
    number: u64,
}

impl Registration {
    fn new(server: &Arc<Server>, exchange: &Arc<Exchange>, interest: Interest) -> Registration {
        let number = server.connection_settings.next_number();
        let listener = Listener { exchange: exchange.clone(), interest };
        server.listeners.by_number.lock().insert(number, Arc::new(listener));
        Registration { server: server.clone(), number }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.server.listeners.by_number.lock().remove(&self.number);
    }
}

pub(super) async fn announce(server: &Server, change: Change<'_>) {
    let newest_first: Vec<_> = server.listeners.by_number.lock().values().rev().cloned().collect();
    let mut told_sessions = HashSet::default();
    for listener in newest_first {
        match &listener.interest {
            Interest::Session(peer) => {
                // A session is told once, on its newest stream.
                if session_wants(server, peer, change) && told_sessions.insert(Arc::as_ptr(peer).addr()) {
                    listener.exchange.send(Packet::message(change.notification())).await;
                }
            }
            Interest::Subscription { id, filter } => {
                if subscription_wants(filter, change) {
                    let mut message = change.notification();
                    message["params"]["_meta"] = json!({meta::SUBSCRIPTION_ID: id});
                    listener.exchange.send(Packet::message(message)).await;
                }
            }
        }
    }
}

fn session_wants(server: &Server, peer: &Peer, change: Change<'_>) -> bool {
    match change {
        Change::Task(_) => false,
        Change::Resource(uri) => peer.state().subscribed.contains(uri),
        Change::List(listing) => {
            let Some(list) = LISTS.iter().find(|list| list.listing == listing) else { return false };
            let without = &server.settings.without;
            let is_left_out = without.contains(&list.feature) || without.contains(&Feature::ListChanged);
            peer.state().initialized && server.surface.has(listing) && !is_left_out
        }
    }
}

fn subscription_wants(filter: &Map<String, Value>, change: Change<'_>) -> bool {
    let listed_under = |key| json::items(filter.get(key).unwrap_or(&Value::Null));
    match change {
        Change::Task(task) => listed_under(TASK_FILTER).contains(&task["taskId"]),
        Change::Resource(uri) => listed_under(RESOURCE_FILTER).iter().any(|listed| listed == uri),
        Change::List(listing) => {
            LISTS.iter().any(|list| list.listing == listing && filter.contains_key(list.filter_key))
        }
    }
}

/// Serves the stream on which a legacy client listens, until the stream or the session ends.
///
/// The client is registered before this returns, so that it misses no change while the future waits to be polled.
pub(super) fn serve_session_stream(
    server: Arc<Server>,
    exchange: Arc<Exchange>,
    peer: Arc<Peer>,
) -> impl Future<Output = ()> {
    let registration = Registration::new(&server, &exchange, Interest::Session(peer.clone()));
    async move {
        let _registration = registration;
        let ping = || async {
            ask::send_request(&exchange, &peer, "ping", None).await;
        };
        keep_open(&server, &exchange, &peer, ping).await;
    }
}

/// Serves `subscriptions/listen`, until the client goes away.
pub(super) async fn serve_subscription(call: &MethodCall) -> MethodResult {
    let filter = agreed_filter(call)?;
    let exchange = &call.exchange;
    exchange.state().listening = true;
    exchange.open_stream().await;
    let params = json!({"_meta": {meta::SUBSCRIPTION_ID: call.id()}, "notifications": filter});
    call.notify("notifications/subscriptions/acknowledged", Some(params)).await;
    let _registration =
        Registration::new(&call.server, exchange, Interest::Subscription { id: call.id().clone(), filter });
    let send_sse_comment = || async {
        if exchange.channel.is_http {
            exchange.channel.put(Output::Bytes(Bytes::from_static(b":\n\n")));
        }
    };
    keep_open(&call.server, exchange, &call.peer, send_sse_comment).await;
    Err(Stop::Abandoned)
}

/// Waits until the client has gone. In the mode `keep_alive`, calls `send_keep_alive` at that interval meanwhile.
async fn keep_open<F>(server: &Server, exchange: &Exchange, peer: &Peer, send_keep_alive: impl Fn() -> F)
where
    F: Future<Output = ()>,
{
    let keeping_alive = async {
        let Some(interval) = server.settings.keep_alive else { return std::future::pending().await };
        loop {
            tokio::time::sleep(interval).await;
            send_keep_alive().await;
        }
    };
    tokio::select! {
        () = exchange.message_channel().closed() => {}
        () = peer.ended() => {}
        () = keeping_alive => {}
    }
}

/// The part of a subscription's filter that the server will honour.
fn agreed_filter(call: &MethodCall) -> Result<Map<String, Value>, Stop> {
    let requested = call.params()["notifications"].as_object().ok_or_else(malformed_filter)?;
    let mut agreed = Map::new();
    for list in &LISTS {
        let Some(wanted) = requested.get(list.filter_key) else { continue };
        let wanted = wanted.as_bool().ok_or_else(malformed_filter)?;
        if wanted && offers(call, list.feature) && offers(call, Feature::ListChanged) {
            agreed.insert(list.filter_key.into(), true.into());
        }
    }
    if let Some(uris) = requested.get(RESOURCE_FILTER) {
        let uris = list_of_strings(uris)?;
        if offers(call, Feature::Subscribe) {
            agreed.insert(RESOURCE_FILTER.into(), uris.into());
        }
    }
    if let Some(ids) = requested.get(TASK_FILTER)
        && offers(call, Feature::Tasks)
    {
        tasks::require_extension(call)?;
        let ids = list_of_strings(ids)?;
        let known = call.server.tasks.visible_to(call, |task| ids.iter().any(|id| *id == *task.id));
        agreed.insert(TASK_FILTER.into(), known.iter().map(|task| task.id.as_str()).collect());
    }
    Ok(agreed)
}

fn list_of_strings(value: &Value) -> Result<&[Value], Stop> {
    match value {
        Value::Array(items) if items.iter().all(Value::is_string) => Ok(items),
        _ => Err(malformed_filter()),
    }
}

fn malformed_filter() -> Stop {
    Stop::invalid_params("`notifications` must be a subscription filter")
}
