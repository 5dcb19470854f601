//! Sorts an input by its kind (request, notification, response, batch, GET or DELETE), and serves it.

use std::sync::Arc;

use futures_util::future::join_all;
use mcp_proctor_scenarios::wire::{Framing, Id, Kind, code};
use mcp_proctor_scenarios::{Frame, Message, Revision, Transport};
use serde_json::Value;

use super::{MethodCall, Refusal, Server, admission, http, listeners, methods};
use crate::connection::{Exchange, Input, Packet, Peer};

/// Sends all that a correct server sends because of `input`.
pub(crate) async fn serve(server: &Arc<Server>, exchange: &Arc<Exchange>, input: &Input) {
    if let Err(refusal) = route(server, exchange, input).await {
        refusal.send(exchange, input).await;
    }
}

/// Answers a request that has been admitted.
pub(crate) async fn serve_call(call: &MethodCall) {
    call.finish(methods::dispatch(call).await).await;
}

/// The rare kinds of input are boxed, so that they do not enlarge the future of every request.
async fn route(server: &Arc<Server>, exchange: &Arc<Exchange>, input: &Input) -> Result<(), Refusal> {
    match &input.head {
        Some(head) if head.method != ::http::Method::POST => {
            return Box::pin(http::serve_get_or_delete(server, exchange, input, head)).await;
        }
        None if input.frame.as_ref().is_none_or(Frame::is_blank) => return Ok(()),
        _ => {}
    }
    if input.request_id().is_some() {
        serve_call(&admission::admit(server, exchange, input).await?).await;
        return Ok(());
    }
    http::check_head(server, exchange, input)?;
    let json = input.json().ok_or_else(|| Refusal::unreadable(code::PARSE_ERROR, "the input is not JSON"))?;
    if let Value::Array(members) = json {
        return Box::pin(serve_batch(server, exchange, input, members)).await;
    }
    let message = Message(json);
    match message.kind() {
        Kind::Notification if json["jsonrpc"] == "2.0" && json["method"].is_string() => {
            take_notification(server, exchange, &admission::sender(server, exchange, input)?, message);
        }
        Kind::Response if message.result().is_some() || message.error().is_some() => {
            take_response(&admission::sender(server, exchange, input)?, message);
        }
        _ => return Err(Refusal::unreadable(code::INVALID_REQUEST, "the input is not a JSON-RPC 2.0 message")),
    }
    if exchange.channel.is_http {
        exchange.send(Packet::status(202)).await;
    }
    Ok(())
}

fn take_notification(server: &Arc<Server>, exchange: &Arc<Exchange>, peer: &Arc<Peer>, message: Message<'_>) {
    let mut state = peer.state();
    match message.method() {
        "notifications/cancelled" => {
            if let Some(cancel) = state.running.remove(&Id::from(&message.params()["requestId"])) {
                let _ = cancel.send(());
            }
        }
        "notifications/initialized" if state.handshake.is_some() && !state.initialized => {
            state.initialized = true;
            // A client with a single stream listens on it from now on. Any other has to open a GET stream.
            if peer.sole_stream.is_some() {
                tokio::spawn(listeners::serve_session_stream(server.clone(), exchange.clone(), peer.clone()));
            }
        }
        _ => {}
    }
}

/// Passes a client's response to the request of ours that awaits it, if there is one.
fn take_response(peer: &Arc<Peer>, response: Message<'_>) {
    let Some(id) = response.id() else { return };
    if let Some(awaiting) = peer.state().awaited.remove(&Id::from(id)) {
        let _ = awaiting.send(response.0.clone());
    }
}

async fn serve_batch(server: &Server, exchange: &Exchange, input: &Input, members: &[Value]) -> Result<(), Refusal> {
    admission::sender(server, exchange, input)?;
    let revision = admission::revision_of(server, exchange, input);
    if members.is_empty() || !revision.is_some_and(Revision::has_batches) || exchange.is_in_batch() {
        return Err(Refusal::unreadable(
            code::INVALID_REQUEST,
            "only 2025-03-26 has batches, and they cannot be empty",
        ));
    }
    exchange.state().revision = revision;
    if exchange.transport == Transport::Sse {
        exchange.send(Packet::status(202)).await;
    }
    let responses = join_all(members.iter().map(|member| serve_member(exchange, input, member))).await.concat();
    if !responses.is_empty() {
        exchange.send(Packet::response(None, Some(responses.into()))).await;
    }
    Ok(())
}

/// Passes one member of a batch to the handler as an input of its own, and returns its responses.
async fn serve_member(batch: &Exchange, batch_input: &Input, member: &Value) -> Vec<Value> {
    let exchange = Exchange::new(batch.handler.clone(), batch.transport, batch.peer.clone(), batch.channel.clone());
    exchange.state().batch_responses = Some(Vec::new());
    let frame = Frame::new(member.to_string(), Framing::Body);
    exchange.clone().handle(Input { frame: Some(frame), ..batch_input.clone() }).await;
    exchange.state().batch_responses.take().unwrap_or_default()
}
