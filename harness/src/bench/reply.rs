//! Whether a call succeeded. The session reads leniently, so the envelope is checked here.

use mcp_proctor_reports::bench::FailureKind;
use mcp_proctor_scenarios::language::{Exchange, Variables};
use mcp_proctor_scenarios::wire::Disconnect;
use mcp_proctor_scenarios::{Message, json};
use serde_json::Value;

use crate::connect::session::{Call, End};

pub type Failure = (FailureKind, String);

/// Sets the variables that the step captures.
pub fn check(call: &Call, exchange: &Exchange, variables: &mut Variables) -> Result<(), Failure> {
    let reply = call.reply();
    let is_refusal = call.status().is_some_and(|status| status >= 300);
    let kind = match (reply, &call.end) {
        (_, Some(End::Lost(Disconnect { message: why, .. }) | End::Limit(why))) => {
            return Err((FailureKind::Transport, why.clone()));
        }
        (Some(reply), _) if reply.error().is_some() && reply.result().is_none() => FailureKind::JsonRpcError,
        _ if is_refusal => FailureKind::HttpStatus,
        (Some(reply), _) if reply.is_tool_error() => FailureKind::ToolError,
        (Some(_), _) => FailureKind::Expectation,
        (None, _) if call.body.is_some() => {
            return Err((FailureKind::Malformed, "the body holds no response".to_owned()));
        }
        (None, _) => return Err((FailureKind::Transport, "the exchange ended with no response".to_owned())),
    };
    if let Some(fault) = reply.filter(|_| !is_refusal).and_then(|reply| envelope_fault(call, reply)) {
        return Err((FailureKind::Malformed, format!("{fault}: {}", json::brief(reply.map(|reply| reply.0)))));
    }
    if exchange.follow && reply.and_then(Message::result_type) == Some("input_required") {
        return Err((
            FailureKind::Expectation,
            format!("expected a final result, found {}", json::brief(call.result())),
        ));
    }
    // Gathering all that came back costs more than the rest of a call, and most steps ask only about the result.
    let is_settled = kind == FailureKind::Expectation
        && exchange.save.is_none()
        && call.result().is_some_and(|result| exchange.expect.is_met_by_result(result, variables));
    if !is_settled {
        let seen = call.observation();
        exchange.expect.check(&seen, true, variables).map_err(|mismatch| match kind {
            FailureKind::Expectation => (kind, mismatch.to_string()),
            FailureKind::ToolError => (kind, json::brief(call.result().map(|result| &result["content"]))),
            _ => (kind, call.trouble()),
        })?;
        if kind == FailureKind::HttpStatus && call.result().is_some() && !exchange.expect.describes_more() {
            return Err((kind, call.trouble()));
        }
        exchange.save.iter().for_each(|name| variables.set(name, seen.to_value()));
    }
    match exchange.within.filter(|budget| call.elapsed > *budget) {
        Some(budget) => Err((FailureKind::Expectation, format!("expected a reply within {budget:?}"))),
        None => Ok(()),
    }
}

fn envelope_fault(call: &Call, reply: Message<'_>) -> Option<&'static str> {
    let asked = call.draft.messages().next().and_then(Message::id);
    Some(match (reply.result(), reply.error()) {
        _ if json::at(reply.0, "jsonrpc") != "2.0" => "`jsonrpc` is not \"2.0\"",
        (Some(_), Some(_)) => "it has both a result and an error",
        (None, Some(_)) => return None,
        (result, None) if !result.is_some_and(Value::is_object) => "it has no result that is an object",
        _ if !asked.zip(reply.id()).is_some_and(|(asked, id)| json::equal(asked, id)) => "the id is not the request's",
        _ => return None,
    })
}
