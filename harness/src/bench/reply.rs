//! Decides whether a call under load succeeded, and if not, under which kind of failure it is counted.
//!
//! The step's expectation is the same one that `run` checks. But no rules watch a measured phase, and the session
//! reads leniently, so the JSON-RPC envelope is checked here too.

use std::time::Duration;

use mcp_proctor_reports::bench::FailureKind;
use mcp_proctor_scenarios::language::{Exchange, Variables};
use mcp_proctor_scenarios::wire::Disconnect;
use mcp_proctor_scenarios::{Message, json};

use crate::connect::session::{Call, End};

pub struct CallFailure {
    pub kind: FailureKind,
    pub message: String,
}

impl CallFailure {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> CallFailure {
        CallFailure { kind, message: message.into() }
    }

    pub fn timeout(after: Duration) -> CallFailure {
        CallFailure::new(FailureKind::Timeout, format!("no response within {after:?}"))
    }
}

/// Checks a call that has ended against its step, and sets the variables that the step captures.
pub fn check(call: &Call, exchange: &Exchange, variables: &mut Variables) -> Result<(), CallFailure> {
    let reply = call.reply();
    let has_error_status = call.status().is_some_and(|status| status >= 300);
    let kind = kind_if_unexpected(call, reply, has_error_status)?;
    if let Some(reply) = reply {
        if !has_error_status && let Some(fault) = envelope_fault(call, reply) {
            return Err(CallFailure::new(FailureKind::Malformed, format!("{fault}: {}", json::brief(Some(reply.0)))));
        }
        if exchange.follow && reply.result_type() == Some("input_required") {
            let message = format!("expected a final result, found {}", json::brief(call.result()));
            return Err(CallFailure::new(FailureKind::Expectation, message));
        }
    }
    // The full check costs more than the rest of a call, and most steps ask only about the result.
    let result_is_enough = kind == FailureKind::Expectation
        && exchange.save.is_none()
        && call.result().is_some_and(|result| exchange.expect.is_met_by_result(result, variables));
    if !result_is_enough {
        check_in_full(call, exchange, kind, variables)?;
    }
    if let Some(limit) = exchange.within
        && call.elapsed > limit
    {
        return Err(CallFailure::new(FailureKind::Expectation, format!("expected a reply within {limit:?}")));
    }
    Ok(())
}

/// The kind of failure that the call is if its step expects something else. Fails if there is nothing to compare.
fn kind_if_unexpected(
    call: &Call,
    reply: Option<Message<'_>>,
    has_error_status: bool,
) -> Result<FailureKind, CallFailure> {
    if let Some(End::Lost(Disconnect { message: why, .. }) | End::Limit(why)) = &call.end {
        return Err(CallFailure::new(FailureKind::Transport, why));
    }
    match reply {
        Some(reply) if reply.error().is_some() && reply.result().is_none() => Ok(FailureKind::JsonRpcError),
        _ if has_error_status => Ok(FailureKind::HttpStatus),
        Some(reply) if reply.is_tool_error() => Ok(FailureKind::ToolError),
        Some(_) => Ok(FailureKind::Expectation),
        None if call.body.is_some() => Err(CallFailure::new(FailureKind::Malformed, "the body holds no response")),
        None => Err(CallFailure::new(FailureKind::Transport, "the exchange ended with no response")),
    }
}

/// Compares all that came back with the expectation.
fn check_in_full(
    call: &Call,
    exchange: &Exchange,
    kind: FailureKind,
    variables: &mut Variables,
) -> Result<(), CallFailure> {
    let observed = call.observation();
    if let Err(mismatch) = exchange.expect.check(&observed, true, variables) {
        let message = match kind {
            FailureKind::Expectation => mismatch.to_string(),
            FailureKind::ToolError => json::brief(call.result().map(|result| &result["content"])),
            _ => call.trouble(),
        };
        return Err(CallFailure { kind, message });
    }
    // A result that came with an error status is a success only for a step that asks about more than the result.
    if kind == FailureKind::HttpStatus && call.result().is_some() && !exchange.expect.describes_more() {
        return Err(CallFailure::new(kind, call.trouble()));
    }
    if let Some(name) = &exchange.save {
        variables.set(name, observed.to_value());
    }
    Ok(())
}

fn envelope_fault(call: &Call, reply: Message<'_>) -> Option<&'static str> {
    if json::at(reply.0, "jsonrpc") != "2.0" {
        return Some("`jsonrpc` is not \"2.0\"");
    }
    match (reply.result(), reply.error()) {
        (Some(_), Some(_)) => Some("it has both a result and an error"),
        (None, Some(_)) => None,
        (Some(result), None) if result.is_object() => {
            let request_id = call.draft.messages().next().and_then(Message::id);
            let ids_match = request_id.zip(reply.id()).is_some_and(|(asked, answered)| json::equal(asked, answered));
            if ids_match { None } else { Some("the id is not the request's") }
        }
        (_, None) => Some("it has no result that is an object"),
    }
}
