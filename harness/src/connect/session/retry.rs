//! When a call is sent again, and how: with the input that the server asked for, to resume a broken stream, or after a
//! rate limit or a failure that may pass. Nothing here does I/O.

use std::time::Duration;

use http::{HeaderValue, Method};
use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::wire::{Kind, is_gateway_failure};
use serde_json::{Map, Value};

use super::answers::Responder;
use super::call::Call;
use super::draft::{Body, Draft};
use super::mishaps::{Mishap, is_failure_status};

/// How often one call is sent again with input, or resumed.
const MAX_ROUNDS: u32 = 16;
/// The pause before each new try after a rate limit, unless the server names a longer one.
const MILLIS_AFTER_RATE_LIMIT: &[u64] = &[100, 400, 1000];
/// The same after a failure.
const MILLIS_AFTER_FAILURE: &[u64] = &[50, 200];
/// The same for a request without which little can be judged. They leave an upstream the time to come up.
const MILLIS_AFTER_ESSENTIAL_FAILURE: &[u64] = &[50, 200, 1000, 2000, 4000];
/// The methods, besides `tools/call`, whose second request would not find the server as the first did.
const CHANGING_METHODS: [&str; 2] = ["tasks/cancel", "tasks/update"];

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
    next_pause(call, MILLIS_AFTER_RATE_LIMIT)
}

/// The same for a call that failed. It is also `None` if the failure is likelier to be the answer than a circumstance.
pub fn failure_pause(call: &Call) -> Option<Duration> {
    let draft = &call.draft;
    let is_from_gateway = call.status().is_some_and(is_gateway_failure);
    let may_pass = match call.mishap()? {
        _ if draft.deliberate => is_from_gateway,
        // Once a reply has begun, the server has the request, and the rules have seen a part of what it does.
        Mishap::Broken | Mishap::Silence => call.head.is_none(),
        Mishap::Failure if call.status().is_some_and(is_failure_status) => true,
        // A tool or a task often reports its own failure as -32603.
        Mishap::Failure => {
            is_essential(draft) || draft.is_list() || (draft.is_work() && draft.method() != "tools/call")
        }
    };
    // Many legacy servers fail on `server/discover` in one way or another, and for good.
    let is_own_failure = call.has_internal_failure() && draft.method() != "server/discover";
    let may_be_starting = is_from_gateway || is_own_failure || call.never_connected();
    let pauses =
        if is_essential(draft) && may_be_starting { MILLIS_AFTER_ESSENTIAL_FAILURE } else { MILLIS_AFTER_FAILURE };
    next_pause(call, pauses).filter(|_| may_pass)
}

/// Whether a draft opens a conversation, checks on it, or asks for the first page of a list.
pub fn is_essential(draft: &Draft) -> bool {
    let is_first_page = draft.is_list() && draft.params().get("cursor").is_none();
    !draft.deliberate && (is_first_page || matches!(draft.method(), "initialize" | "server/discover" | "ping"))
}

/// Whether nothing is done twice if a draft is sent again, although the server may have acted on it. What a tool
/// does is for the caller to know.
pub fn is_harmless_to_repeat(draft: &Draft) -> bool {
    let works_once = |message: Message<'_>| {
        message.kind() == Kind::Response
            || message.params().get("requestState").is_some()
            || CHANGING_METHODS.contains(&message.method())
    };
    draft.http_method == Method::POST && !draft.messages().any(works_once)
}

fn next_pause(call: &Call, millis: &[u64]) -> Option<Duration> {
    let shortest = Duration::from_millis(*millis.get(call.pauses)?);
    let named_seconds = call.header("retry-after").and_then(|seconds| seconds.parse().ok());
    Some(shortest.max(Duration::from_secs(named_seconds.unwrap_or(0))))
}

/// Whether the server has answered under the call's id, so that a repeat needs a new one.
pub fn has_used_its_id(call: &Call) -> bool {
    call.reply().and_then(Message::id).is_some_and(|id| id.is_string() || id.is_number())
}
