//! The scenarios about mirrored headers. A modern HTTP request repeats its revision, its method, a name and some tool
//! arguments in headers, for gateways to route by. The server must refuse a request whose headers and body disagree.

use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::is_integer;
use mcp_proctor_scenarios::wire::{code, declares, headers, meta};
use serde_json::{Value, json};

use crate::connect::session::Call;
use crate::server::facts::{MirroredHeader, Request};
use crate::server::rust_suite::probe::{Expected, Probe, group};
use crate::server::steps::{Driver, Rounds, Stop};

/// How many headers are tried with one or two wrong values each, and how many with more.
const MAX_HEADERS: usize = 40;
const MAX_HEADERS_IN_DEPTH: usize = 30;

const METHOD: &str = "mcp-method";
const VERSION: &str = "mcp-protocol-version";
const UNKNOWN_REVISION: &str = "2099-12-31";
/// The second is good base64 for bytes that are not UTF-8.
const BROKEN_BASE64: [&str; 2] = ["=?base64?%?=", "=?base64?//79?="];

const MISMATCH: Expected = Expected::reply("HTTP 400 with the error -32020", is_mismatch);
/// Of two different revisions one is not supported, which the server may notice first.
const MISMATCH_OR_UNSUPPORTED: Expected = Expected::reply("HTTP 400 with the error -32020 or -32022", |call| {
    call.status() == Some(400) && matches!(call.error_code(), Some(code::HEADER_MISMATCH | code::UNSUPPORTED_VERSION))
});
const MISMATCH_OR_NO_SUCH_METHOD: Expected = Expected::reply("HTTP 400 with the error -32020, or -32601", |call| {
    is_mismatch(call) || call.error_code() == Some(code::METHOD_NOT_FOUND)
});
/// A server of both eras may take the request for a legacy one, but may not serve it as a modern one.
const NOT_SERVED_AS_MODERN: Expected = Expected::reply("a refusal, or a legacy result", |call| {
    call.status().is_some_and(|status| status >= 400) || call.result().is_none_or(|it| it.get("resultType").is_none())
});
/// The request may fail for any other reason, such as an argument that the tool does not like.
const NO_MISMATCH: Expected =
    Expected::reply("anything but the error -32020", |call| call.error_code() != Some(code::HEADER_MISMATCH));
const STATUS_400: Expected = Expected::status("HTTP 400", |call| call.status().is_none_or(|status| status == 400));

fn is_mismatch(call: &Call) -> bool {
    call.status() == Some(400) && call.error_code() == Some(code::HEADER_MISMATCH)
}

/// `http/header-mismatch`
pub async fn mismatched(driver: &mut Driver<'_>) -> Result<(), Stop> {
    const PROVES: RequirementId = ids::HTTP_HEADER_MISMATCH;
    let survey = driver.context().survey();
    let mut mirrors = Rounds::at_most(driver, MAX_HEADERS, &survey.mirrors);
    while let Some(mirror) = mirrors.next(driver) {
        let probes = mirror.wrong.iter().map(|wrong| with_header(mirror, wrong).invalid().proves(PROVES));
        send_each(driver, probes.collect(), MISMATCH).await;
    }
    let mut requests = Rounds::new(driver, &survey.requests);
    while let Some(request) = requests.next(driver) {
        group!(driver, with_mismatched_revisions(driver, request));
    }
    if let Some(list) = survey.lists.first() {
        let probe = Probe::request(list.method).header(METHOD, "server/discover").invalid().proves(PROVES);
        group!(driver, probe.send(driver, MISMATCH));
    }
    let probe = subscription().header(METHOD, "server/discover").invalid().proves(PROVES);
    probe.send(driver, MISMATCH_OR_NO_SUCH_METHOD).await.map(drop)
}

async fn with_mismatched_revisions(driver: &mut Driver<'_>, request: &Request) -> Result<(), Stop> {
    let context = driver.context();
    let naming = |revision| Probe::work(request).header(VERSION, revision).invalid().proves(ids::HTTP_HEADER_MISMATCH);
    naming(UNKNOWN_REVISION).send(driver, MISMATCH_OR_UNSUPPORTED).await?;
    let unknown_in_body =
        naming(context.revision().as_str()).param("_meta", json!({meta::PROTOCOL_VERSION: UNKNOWN_REVISION}));
    unknown_in_body.send(driver, MISMATCH_OR_UNSUPPORTED).await?;
    let legacy = &context.facts().legacy;
    if legacy.is_null() {
        naming("2025-11-25").send(driver, MISMATCH_OR_UNSUPPORTED).await?;
    } else if let Some(revision) = legacy["protocolVersion"].as_str()
        && tells_eras_apart(legacy)
    {
        naming(revision).send(driver, NOT_SERVED_AS_MODERN).await?;
    }
    Ok(())
}

/// `http/header-missing`
pub async fn missing(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let context = driver.context();
    let without = |probe: Probe, header: &str| probe.without_header(header).invalid().proves(ids::HTTP_HEADER_MISSING);
    let mut mirrors = Rounds::at_most(driver, MAX_HEADERS, &context.survey().mirrors);
    while let Some(mirror) = mirrors.next(driver) {
        group!(driver, without(Probe::work(&mirror.request), &mirror.header).send(driver, MISMATCH));
    }
    let legacy = &context.facts().legacy;
    let without_version = context.survey().requests.iter().map(|request| without(Probe::work(request), VERSION));
    let without_version = without_version.collect();
    if legacy.is_null() {
        send_each(driver, without_version, MISMATCH).await;
    } else if tells_eras_apart(legacy) {
        // In 2025-03-26 a request had no such header.
        send_each(driver, without_version, NOT_SERVED_AS_MODERN).await;
    }
    without(subscription(), METHOD).send(driver, MISMATCH_OR_NO_SUCH_METHOD).await.map(drop)
}

/// `http/header-encoded`
pub async fn encoded(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let context = driver.context();
    let may_be_encoded = |mirror: &&MirroredHeader| mirror.header != METHOD && mirror.value.is_string();
    let mut mirrors =
        Rounds::at_most(driver, MAX_HEADERS_IN_DEPTH, context.survey().mirrors.iter().filter(may_be_encoded));
    while let Some(mirror) = mirrors.next(driver) {
        group!(driver, is_decoded(driver, mirror));
    }
    // These names are beyond ASCII, so the session encodes them.
    for (capability, probe) in [
        ("resources", Probe::request("resources/read").param("uri", "mcp-proctor://no-such-resource/é世界")),
        ("prompts", Probe::request("prompts/get").param("name", "mcp-proctor-no-such-prompt é世界")),
    ] {
        if declares(context.capabilities(), capability) {
            probe.proves(ids::HTTP_HEADER_VALUE_DECODED).send(driver, NO_MISMATCH).await?;
        }
    }
    Ok(())
}

async fn is_decoded(driver: &mut Driver<'_>, mirror: &MirroredHeader) -> Result<(), Stop> {
    const PROVES: RequirementId = ids::HTTP_HEADER_VALUE_DECODED;
    Probe::work(&mirror.request).proves(PROVES).send(driver, NO_MISMATCH).await?;
    let in_base64 = headers::wrap(mirror.value.as_str().unwrap_or_default());
    with_header(mirror, &in_base64).proves(PROVES).send(driver, NO_MISMATCH).await?;
    let probes = mirror.needing_base64.iter().map(|params| tool_call(params).proves(PROVES)).collect();
    send_each(driver, probes, NO_MISMATCH).await;
    Ok(())
}

/// `http/header-malformed`
pub async fn malformed(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let malformed = |probe: Probe| probe.invalid().proves(ids::HTTP_HEADER_INVALID_CHARACTERS);
    let may_be_encoded: Vec<_> = driver.context().survey().mirrors.iter().filter(|it| it.header != METHOD).collect();
    let mut mirrors = Rounds::at_most(driver, MAX_HEADERS_IN_DEPTH, may_be_encoded);
    while let Some(mirror) = mirrors.next(driver) {
        send_each(driver, BROKEN_BASE64.map(|broken| malformed(with_header(mirror, broken))).into(), MISMATCH).await;
        // HTTP itself may refuse these bytes, with no JSON-RPC error.
        let raw = mirror.raw.iter().map(|params| malformed(tool_call(params).header(&mirror.header, "é"))).collect();
        send_each(driver, raw, STATUS_400).await;
    }
    Ok(())
}

/// `http/param-headers`. Its calls are marked as invalid, as the tool's schema may well rule them out.
pub async fn of_arguments(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let survey = driver.context().survey();
    let of_arguments: Vec<_> = survey.mirrors.iter().filter(|mirror| !mirror.valueless.is_empty()).collect();
    let mut mirrors = Rounds::at_most(driver, MAX_HEADERS_IN_DEPTH, of_arguments);
    while let Some(mirror) = mirrors.next(driver) {
        let needs_no_header = |params| tool_call(params).invalid().proves(ids::HTTP_ABSENT_PARAM_NEEDS_NO_HEADER);
        send_each(driver, mirror.valueless.iter().map(needs_no_header).collect(), NO_MISMATCH).await;
        if is_integer(&mirror.value) {
            let as_decimal = with_header(mirror, &format!("{}.0", mirror.value)).invalid();
            group!(driver, as_decimal.proves(ids::HTTP_INTEGER_HEADER_COMPARED_NUMERICALLY).send(driver, NO_MISMATCH));
        }
    }
    if let Some(call) = survey.calls.first() {
        let unknown = Probe::work(&call.request()).header("mcp-param-mcp-proctor-unknown", "1").invalid();
        group!(driver, unknown.proves(ids::HTTP_UNKNOWN_PARAM_HEADER_IGNORED).send(driver, NO_MISMATCH));
    }
    Ok(())
}

/// Sends each probe as one round of a loop.
async fn send_each(driver: &mut Driver<'_>, probes: Vec<Probe>, expected: Expected) {
    if probes.is_empty() {
        return;
    }
    let mut probes = Rounds::new(driver, probes);
    while let Some(probe) = probes.next(driver) {
        group!(driver, probe.send(driver, expected));
    }
}

fn with_header(mirror: &MirroredHeader, value: &str) -> Probe {
    Probe::work(&mirror.request).header(&mirror.header, value)
}

fn tool_call(params: &Value) -> Probe {
    Probe::work(&Request { method: "tools/call", params: params.clone() })
}

fn subscription() -> Probe {
    Probe::request("subscriptions/listen").param("notifications", json!({"toolsListChanged": true}))
}

/// Whether the server's legacy results look different from its modern ones, going by its legacy handshake.
fn tells_eras_apart(legacy_handshake: &Value) -> bool {
    legacy_handshake.get("resultType").is_none()
}
