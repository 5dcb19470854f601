//! The ranges of error codes that 2026-07-28 sets apart.

use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::{code, meta};

use crate::judge::{Context, Request, Rule};

pub struct ErrorCodes;

impl Rule for ErrorCodes {
    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        judge(cx, request, response);
    }

    fn response_to_invalid(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        // A dual-era server may take anything else for legacy traffic, and refuse it in that era's codes.
        let headers_are_modern = cx.exchange().is_none_or(|exchange| {
            exchange.request.headers.contains_key(mcp_proctor_scenarios::wire::headers::PROTOCOL_VERSION)
        });
        if headers_are_modern
            && request.message().meta(meta::PROTOCOL_VERSION).is_some_and(|version| *version == cx.revision.as_str())
        {
            judge(cx, request, response);
        }
    }
}

fn judge(cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
    let Some(number) = response.error_code().filter(|_| cx.revision.is_modern()) else { return };
    let got = |what: &'static str| move || format!("{} got the code {number}, {what}", request.method());
    let retired = matches!(number, code::RESOURCE_NOT_FOUND | code::URL_ELICITATION_REQUIRED);
    if !cx.check(ids::JSONRPC_RETIRED_ERROR_CODES, !retired, got("which only earlier revisions have")) {
        return;
    }
    let standard = number == code::PARSE_ERROR || (code::INTERNAL_ERROR..=code::INVALID_REQUEST).contains(&number);
    cx.check(
        ids::JSONRPC_LEGACY_ERROR_CODES_AVOIDED,
        !(-32019..=-32000).contains(&number),
        got("from the legacy range"),
    );
    let is_own_in_reserved = (-32768..=-32100).contains(&number) && !standard;
    cx.check(ids::JSONRPC_OWN_ERROR_CODES_OUTSIDE_RESERVED, !is_own_in_reserved, got("which JSON-RPC reserves"));

    let version = request.message().meta(meta::PROTOCOL_VERSION);
    let supported = response.error().and_then(|error| error["data"]["supported"].as_array());
    let misuse = match number {
        code::HEADER_MISMATCH if !cx.conversation.transport.is_http() => Some("but there are no headers"),
        code::UNSUPPORTED_VERSION
            if !request.event.deliberate && supported.zip(version).is_some_and(|(all, one)| all.contains(one)) =>
        {
            Some("but it lists that revision as supported")
        }
        -32099..=-32020 if !code::MODERN.contains(&number) => Some("which the specification has not defined"),
        _ => None,
    };
    cx.check(ids::JSONRPC_RESERVED_ERROR_CODES, misuse.is_none(), got(misuse.unwrap_or_default()));
}
