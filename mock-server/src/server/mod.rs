//! The reference server: what a correct server does with each input.

mod admission;
mod ask;
mod call;
mod downgrade;
mod features;
pub(crate) mod http;
mod listeners;
mod methods;
mod outcome;
pub(crate) mod surface;
mod tasks;

use std::sync::Arc;

pub(crate) use admission::{admit, revision_of};
pub(crate) use ask::Question;
pub(crate) use call::Call;
use futures_util::future::join_all;
pub(crate) use listeners::{Change, Listeners};
use mcp_proctor_scenarios::wire::{Framing, Id, Kind, code};
use mcp_proctor_scenarios::{Frame, Message, Revision, Transport};
pub(crate) use outcome::{Outcome, Refusal, Stop, answer, notification, object};
use serde_json::Value;
pub(crate) use tasks::Tasks;

use crate::connection::exchange::{Exchange, Packet};
use crate::connection::input::Input;
use crate::connection::peer::Peer;

pub(crate) async fn serve(exchange: &Arc<Exchange>, input: &Input) {
    if let Err(refusal) = route(exchange, input).await {
        refusal.send(exchange, input).await;
    }
}

/// Answers a request that has been admitted.
pub(crate) async fn serve_call(call: &Call) {
    call.finish(methods::dispatch(call).await).await;
}

async fn route(exchange: &Arc<Exchange>, input: &Input) -> Result<(), Refusal> {
    if let Some(head) = input.head.as_ref().filter(|head| head.method != ::http::Method::POST) {
        return Box::pin(http::serve_bodiless(exchange, input, head)).await;
    }
    if input.head.is_none() && input.frame.as_ref().is_none_or(Frame::is_blank) {
        return Ok(());
    }
    if input.request_id().is_some() {
        serve_call(&admit(exchange, input).await?).await;
        return Ok(());
    }
    http::check(exchange, input)?;
    let json = input.json().ok_or_else(|| Refusal::unreadable(code::PARSE_ERROR, "the input is not JSON"))?;
    if let Value::Array(members) = json {
        return Box::pin(serve_batch(exchange, input, members)).await;
    }
    let message = Message(json);
    let well_formed = json["jsonrpc"] == "2.0";
    match message.kind() {
        Kind::Notification if well_formed && json["method"].is_string() => {
            take_notification(exchange, &admission::sender(exchange, input)?, message);
        }
        Kind::Response if message.result().is_some() || message.error().is_some() => {
            let (peer, id) = (admission::sender(exchange, input)?, message.id().map(Id::from));
            if let Some(awaiting) = id.and_then(|id| peer.state().awaited.remove(&id)) {
                let _ = awaiting.send(json.clone());
            }
        }
        _ => return Err(Refusal::unreadable(code::INVALID_REQUEST, "the input is not a JSON-RPC 2.0 message")),
    }
    if exchange.channel.is_http {
        exchange.send(Packet::answer(Some(202), None)).await;
    }
    Ok(())
}

fn take_notification(exchange: &Arc<Exchange>, peer: &Arc<Peer>, message: Message<'_>) {
    let mut state = peer.state();
    match message.method() {
        "notifications/cancelled" => {
            if let Some(cancel) = state.running.remove(&Id::from(&message.params()["requestId"])) {
                let _ = cancel.send(());
            }
        }
        "notifications/initialized" if state.handshake.is_some() && !state.initialized => {
            state.initialized = true;
            if peer.home.is_some() {
                tokio::spawn(listeners::attend(exchange.clone(), peer.clone()));
            }
        }
        _ => {}
    }
}

async fn serve_batch(exchange: &Arc<Exchange>, input: &Input, members: &[Value]) -> Result<(), Refusal> {
    admission::sender(exchange, input)?;
    let revision = revision_of(exchange, input);
    if members.is_empty() || !revision.is_some_and(Revision::has_batches) || exchange.state().held.is_some() {
        return Err(Refusal::unreadable(code::INVALID_REQUEST, "only 2025-03-26 has batches, and none is empty"));
    }
    exchange.state().revision = revision;
    if exchange.transport == Transport::Sse {
        exchange.send(Packet::answer(Some(202), None)).await;
    }
    let serve_member = |member: &Value| {
        let frame = Frame::new(member.to_string(), Framing::Body);
        let own = Exchange::new(&exchange.mock, exchange.transport, exchange.peer.clone(), exchange.channel.clone());
        own.state().held = Some(Vec::new());
        async move {
            own.clone().handle(Input { frame: Some(frame), ..input.clone() }).await;
            own.state().held.take().unwrap_or_default()
        }
    };
    let responses = join_all(members.iter().map(serve_member)).await.concat();
    if !responses.is_empty() {
        exchange.send(Packet::answer(None, Some(responses.into()))).await;
    }
    Ok(())
}
