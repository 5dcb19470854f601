//! Checks that a modern server's error codes keep out of the ranges that are retired or reserved.

use std::ops::RangeInclusive;

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::items;
use mcp_proctor_scenarios::wire::{code, headers, meta};
use mcp_proctor_scenarios::{Message, shapes};

use crate::judge::{Context, Request, Rule, Spot};

/// SDKs gave these codes meanings of their own before the specification divided the range.
const LEGACY: RangeInclusive<i64> = -32019..=-32000;
/// Only the MCP specification may define these.
const RESERVED_BY_MCP: RangeInclusive<i64> = -32099..=-32020;
/// JSON-RPC reserves these, and defines five of them.
const RESERVED_BY_JSONRPC: RangeInclusive<i64> = -32768..=-32100;

pub struct ErrorCodes;

impl Rule for ErrorCodes {
    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        check_code(cx, request, response);
    }

    fn response_to_invalid(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        // A server that supports both eras may refuse with a legacy code whatever is not clearly a modern request.
        let has_modern_headers =
            cx.exchange().is_none_or(|exchange| exchange.request.headers.contains_key(headers::PROTOCOL_VERSION));
        let names_revision =
            request.message().meta(meta::PROTOCOL_VERSION).is_some_and(|version| version == cx.revision.as_str());
        if has_modern_headers && names_revision {
            check_code(cx, request, response);
        }
    }
}

fn check_code(cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
    if !cx.revision.is_modern() {
        return;
    }
    let Some(number) = response.error_code() else { return };
    let mut cx = cx.at(Spot::Below(response.0, "/error/code"));
    if shapes::method(cx.revision, request.method()).is_some() {
        check_ranges(&mut cx, request, response, number);
    } else {
        check_ranges(&mut cx.helping("use -32601 for a method that you do not implement"), request, response, number);
    }
}

fn check_ranges(cx: &mut Context<'_>, request: &Request, response: Message<'_>, number: i64) {
    let message = |remark: &str| format!("{} got the error code {number}, {remark}", request.method());

    let is_retired = matches!(number, code::RESOURCE_NOT_FOUND | code::URL_ELICITATION_REQUIRED);
    cx.check(ids::JSONRPC_RETIRED_ERROR_CODES, !is_retired, || message("which only earlier revisions have"));
    if is_retired {
        return;
    }
    cx.check(ids::JSONRPC_LEGACY_ERROR_CODES_AVOIDED, !LEGACY.contains(&number), || {
        message("which is in the legacy range from -32019 to -32000")
    });

    let is_standard = number == code::PARSE_ERROR || (code::INTERNAL_ERROR..=code::INVALID_REQUEST).contains(&number);
    let is_allowed = is_standard || !RESERVED_BY_JSONRPC.contains(&number);
    cx.check(ids::JSONRPC_OWN_ERROR_CODES_OUTSIDE_RESERVED, is_allowed, || message("which JSON-RPC reserves"));

    match misuse_of_mcp_code(cx, request, response, number) {
        None => cx.pass(ids::JSONRPC_RESERVED_ERROR_CODES),
        Some(remark) => cx.fail(ids::JSONRPC_RESERVED_ERROR_CODES, || message(remark)),
    }
}

/// Says what is wrong, if a code that MCP reserves is undefined or cannot have its defined meaning here.
fn misuse_of_mcp_code(cx: &Context<'_>, request: &Request, response: Message<'_>, number: i64) -> Option<&'static str> {
    match number {
        code::HEADER_MISMATCH if !cx.conversation.transport.is_http() => {
            Some("which is about HTTP headers, and stdio has none")
        }
        code::UNSUPPORTED_VERSION if !request.event.deliberate && lists_requested_version(request, response) => {
            Some("which refuses the revision, although the error lists that revision as supported")
        }
        _ if RESERVED_BY_MCP.contains(&number) && !code::MODERN.contains(&number) => {
            Some("which the specification reserves and has not defined")
        }
        _ => None,
    }
}

fn lists_requested_version(request: &Request, response: Message<'_>) -> bool {
    let supported = items(&response.0["error"]["data"]["supported"]);
    request.message().meta(meta::PROTOCOL_VERSION).is_some_and(|version| supported.contains(version))
}
