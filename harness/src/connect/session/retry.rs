//! When a call is sent again, and how: with the input that the server asked for, to resume a broken stream, or after a
//! rate limit. Nothing here does I/O.

use std::time::Duration;

use http::HeaderValue;
use mcp_proctor_scenarios::Message;
use serde_json::{Map, Value};

use super::answers::Responder;
use super::call::Call;
use super::draft::Body;

/// How often one call is sent again with input, or resumed.
const MAX_ROUNDS: u32 = 16;
/// The pause before each new try after a rate limit, unless the server names a longer one.
const PAUSES: [Duration; 3] = [Duration::from_millis(100), Duration::from_millis(400), Duration::from_secs(1)];

fn may_go_on(call: &Call) -> bool {
    call.draft.follow && call.rounds < MAX_ROUNDS
}

/// The `params` with which to repeat a call that got the input-required `result`, or `None` if that result is final.
pub fn params_with_input(call: &Call, result: &Value, responder: &Responder) -> Option<Map<String, Value>> {
    let Body::Json(request) = &call.draft.body else { return None };
    let responses = responder.answer_all(result)?;
    let state = result.get("requestState");
    let has_something_to_send = !responses.is_empty() || state.is_some();
    if !has_something_to_send || !may_go_on(call) {
        return None;
    }
    let mut params = request.get("params")?.as_object()?.clone();
    params.retain(|name, _| name != "inputResponses" && name != "requestState");
    if !responses.is_empty() {
        params.insert("inputResponses".to_owned(), responses.into());
    }
    if let Some(state) = state {
        params.insert("requestState".to_owned(), state.clone());
    }
    Some(params)
}

pub struct Resumption {
    pub last_event_id: HeaderValue,
    pub delay: Duration,
}

/// How to resume a call whose stream has ended before its response, if it can be resumed.
pub fn resumption(call: &Call) -> Option<Resumption> {
    let was_accepted = call.status().is_some_and(|status| status < 300);
    if !was_accepted || !call.awaits_reply() || !may_go_on(call) {
        return None;
    }
    let last_event_id = HeaderValue::from_str(call.last_event_id()?).ok()?;
    // If the server names no `retry`, polling slows down so that the rounds last a while.
    let backoff = Duration::from_millis(10) * call.rounds.pow(2);
    Some(Resumption { last_event_id, delay: call.stream.retry.max(backoff) })
}

/// How long to pause before repeating a call that a rate limit turned down, or `None` if it has had all its tries.
pub fn rate_limit_pause(call: &Call) -> Option<Duration> {
    let shortest = *PAUSES.get(call.pauses)?;
    let named_seconds = call.header("retry-after").and_then(|seconds| seconds.parse().ok());
    Some(shortest.max(Duration::from_secs(named_seconds.unwrap_or(0))))
}

/// Whether the server has answered under the call's id, so that a repeat needs a new one.
pub fn has_used_its_id(call: &Call) -> bool {
    call.reply().and_then(Message::id).is_some_and(|id| id.is_string() || id.is_number())
}
