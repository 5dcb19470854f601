//! A modern request mirrors parts of its body in headers.

use std::sync::Arc;

use http::HeaderMap;
use mcp_proctor_scenarios::Transport;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::{self, brief};
use mcp_proctor_scenarios::wire::headers::{self, Mirror, MirrorFault};
use serde_json::Value;

use super::by_client;
use super::headers::shown;
use crate::judge::rules::http::annotations;
use crate::judge::{Context, Request, Rule};

const ENCODED: RequirementId = ids::HTTP_HEADER_VALUE_ENCODED;
const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

pub struct Mirrors;

impl Rule for Mirrors {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        let applies = by_client(cx) && cx.revision.is_modern() && cx.conversation.transport == Transport::Http;
        let Some(exchange) = cx.exchange().filter(|_| applies) else { return };
        let name = request.params()["name"].as_str().filter(|_| request.method() == "tools/call");
        let schema = name.and_then(|name| cx.conversation.tool(name)).map(|tool| &tool["inputSchema"]);
        // A client must drop a tool with an invalid mark, and then no longer knows what to mirror.
        let schema = schema.filter(|schema| annotations::are_valid(schema));
        let params = schema.map(headers::header_params).unwrap_or_default();
        for mirror in headers::mirrors(request.message(), &params) {
            check(cx, request.method(), &mirror, &exchange.request.headers);
        }
    }
}

fn check(cx: &mut Context<'_>, method: &str, mirror: &Mirror<'_>, sent: &HeaderMap) {
    let is_param = mirror.header.as_str().starts_with(headers::PARAM_PREFIX);
    let (present, agrees) = match is_param {
        true => (ids::HTTP_PARAM_HEADERS_SENT, ids::HTTP_PARAM_HEADERS_SENT),
        false if mirror.header == headers::PROTOCOL_VERSION => {
            (ids::HTTP_VERSION_HEADER_SENT, ids::HTTP_VERSION_HEADER_AGREES)
        }
        false if mirror.header == headers::NAME && method.starts_with("tasks/") => {
            (ids::TASKS_EXTENSION_NAME_HEADER, ids::TASKS_EXTENSION_NAME_HEADER)
        }
        false => (ids::HTTP_ROUTING_HEADERS_SENT, ids::HTTP_ROUTING_HEADERS_SENT),
    };
    // An argument of a type that no header can hold breaks the tool's schema, which is no rule of the protocol.
    if mirror.value.is_some_and(|value| value.is_array() || value.is_object()) {
        return;
    }
    let raw = sent.get(&mirror.header).map(|value| String::from_utf8_lossy(value.as_bytes()));
    let message =
        || format!("{} is {}, and the body has {}", mirror.header, shown(sent, &mirror.header), brief(mirror.value));
    let was_left_as_is = |value: &Value| {
        let (text, raw) = (json::text(value), raw.as_deref().unwrap_or_default());
        text.trim() == raw || (value.is_boolean() && text.eq_ignore_ascii_case(raw))
    };
    match mirror.verify(sent) {
        Ok(()) if sent.get_all(&mirror.header).iter().any(|value| Some(value) != sent.get(&mirror.header)) => {
            cx.fail(agrees, || format!("{} is sent again, with another value", mirror.header));
        }
        Ok(()) => {
            [present, agrees].into_iter().for_each(|id| cx.pass(id));
            if let Some(value) = mirror.value.filter(|value| is_param && json::is_integer(value)) {
                let safe = value.as_f64().is_some_and(|number| number.abs() <= MAX_SAFE_INTEGER);
                cx.check(ids::HTTP_HEADER_INTEGER_SAFE, safe, message);
            }
            if mirror.value.is_some() && (is_param || raw.is_some_and(|raw| raw.starts_with("=?"))) {
                cx.pass(ENCODED);
            }
        }
        Err(MirrorFault::Missing | MirrorFault::Unexpected) => cx.fail(present, message),
        Err(MirrorFault::Malformed) => cx.fail(ENCODED, message),
        Err(MirrorFault::Differs) if mirror.value.is_some_and(was_left_as_is) => cx.fail(ENCODED, message),
        Err(MirrorFault::Differs) => cx.fail(agrees, message),
    }
}
