//! Checks that a modern client copies parts of each request's body into HTTP headers, so that a proxy can route the
//! request without reading the body.
//!
//! Such a header is called a mirror. The revision, the method and the name are mirrored, and so is each argument that
//! the tool's schema annotates with `x-mcp-header`.

use std::sync::Arc;

use http::HeaderMap;
use mcp_proctor_scenarios::Transport;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::{self, brief};
use mcp_proctor_scenarios::wire::headers::{self, Mirror, MirrorFault};
use serde_json::Value;

use super::headers::describe_header;
use super::is_from_judged_client;
use crate::judge::rules::http::annotations;
use crate::judge::{Context, Request, Rule, Spot};

/// The largest integer that JavaScript holds exactly.
const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

pub struct Mirrors;

impl Rule for Mirrors {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if !is_from_judged_client(cx) || !cx.revision.is_modern() || cx.conversation.transport != Transport::Http {
            return;
        }
        let Some(exchange) = cx.exchange() else { return };
        let annotated = usable_input_schema(cx, request).map(headers::header_params).unwrap_or_default();
        for mirror in headers::mirrors(request.message(), &annotated) {
            check_mirror(
                &mut cx.at(Spot::Header(mirror.header.as_str())),
                request.method(),
                &mirror,
                &exchange.request.headers,
            );
        }
    }
}

/// The `inputSchema` of the tool that is called. A client must ignore a tool with an invalid annotation, and then
/// cannot know what to mirror.
fn usable_input_schema<'a>(cx: &Context<'a>, request: &Request) -> Option<&'a Value> {
    if request.method() != "tools/call" {
        return None;
    }
    let schema = &cx.conversation.tool(request.params()["name"].as_str()?)?["inputSchema"];
    annotations::are_valid(schema).then_some(schema)
}

/// The requirements that a header is there, and that it has the right value. For most headers they are the same.
struct Requirements {
    present: RequirementId,
    agrees: RequirementId,
}

impl Requirements {
    fn of(mirror: &Mirror<'_>, method: &str) -> Requirements {
        if mirror.header == headers::PROTOCOL_VERSION {
            return Requirements { present: ids::HTTP_VERSION_HEADER_SENT, agrees: ids::HTTP_VERSION_HEADER_AGREES };
        }
        let both = if mirrors_argument(mirror) {
            ids::HTTP_PARAM_HEADERS_SENT
        } else if mirror.header == headers::NAME && method.starts_with("tasks/") {
            ids::TASKS_EXTENSION_NAME_HEADER
        } else {
            ids::HTTP_ROUTING_HEADERS_SENT
        };
        Requirements { present: both, agrees: both }
    }
}

fn mirrors_argument(mirror: &Mirror<'_>) -> bool {
    mirror.header.as_str().starts_with(headers::PARAM_PREFIX)
}

fn check_mirror(cx: &mut Context<'_>, method: &str, mirror: &Mirror<'_>, sent: &HeaderMap) {
    // No header can hold such an argument. It breaks the tool's schema, which is not a fault in the protocol.
    if mirror.value.is_some_and(|value| value.is_array() || value.is_object()) {
        return;
    }
    let Requirements { present, agrees } = Requirements::of(mirror, method);
    let first_value = sent.get(&mirror.header);
    let header_text = first_value.map(|value| String::from_utf8_lossy(value.as_bytes())).unwrap_or_default();
    let has_conflicting_repeat = sent.get_all(&mirror.header).iter().any(|value| Some(value) != first_value);
    let message = || {
        let found = describe_header(sent, &mirror.header);
        format!("{} is {found}, and the body has {}", mirror.header, brief(mirror.value))
    };
    match mirror.verify(sent) {
        Ok(()) if has_conflicting_repeat => {
            cx.fail(agrees, || format!("{} is sent again, with another value", mirror.header));
        }
        Ok(()) => {
            // A client that mirrors nothing also leaves out the header of an absent argument.
            let Some(value) = mirror.value.filter(|value| !value.is_null()) else { return };
            cx.pass(present);
            cx.pass(agrees);
            let is_huge =
                json::is_integer(value) && value.as_f64().is_some_and(|number| number.abs() > MAX_SAFE_INTEGER);
            if mirrors_argument(mirror) && is_huge {
                cx.fail(ids::HTTP_HEADER_INTEGER_SAFE, message);
            }
            let is_base64 = header_text.starts_with("=?");
            if is_base64 {
                cx.pass(ids::HTTP_HEADER_VALUE_ENCODED);
            }
        }
        Err(MirrorFault::Missing | MirrorFault::Unexpected) => cx.fail(present, message),
        Err(MirrorFault::Malformed) => cx.fail(ids::HTTP_HEADER_VALUE_ENCODED, message),
        Err(MirrorFault::Differs) if mirror.value.is_some_and(|value| is_unencoded_copy(&header_text, value)) => {
            cx.fail(ids::HTTP_HEADER_VALUE_ENCODED, message);
        }
        Err(MirrorFault::Differs) => cx.fail(agrees, message),
    }
}

/// Whether a header holds the right value in the wrong form: it has lost its outer spaces, or it says `True`.
fn is_unencoded_copy(header_text: &str, value: &Value) -> bool {
    let text = json::text(value);
    text.trim() == header_text || (value.is_boolean() && text.eq_ignore_ascii_case(header_text))
}
