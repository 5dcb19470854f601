//! The scenarios about mirrored headers. A modern HTTP request repeats its revision, its method, a name and some tool
//! arguments in headers, for gateways to route by. The server must refuse a request whose headers and body disagree.

use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::is_integer;
use mcp_proctor_scenarios::wire::{code, declares, headers, meta};
use serde_json::{Value, json};

use super::bad_header::BadHeader;
use super::verdicts::{
    Violation, answer_to, are_answered_alike, describe_answer, is_served, marking_error, method_of, withhold_pass,
};
use crate::connect::session::Call;
use crate::server::facts::{MirroredHeader, Request};
use crate::server::rust_suite::probe::{Probe, group};
use crate::server::steps::{Driver, Rounds, Stop};

/// How many headers are tried with one or two wrong values each, and how many with more.
const MAX_HEADERS: usize = 40;
const MAX_HEADERS_IN_DEPTH: usize = 30;

const METHOD: &str = "mcp-method";
const VERSION: &str = "mcp-protocol-version";
const UNKNOWN_REVISION: &str = "2099-12-31";
/// The second is good base64 for bytes that are not UTF-8.
const BROKEN_BASE64: [&str; 2] = ["=?base64?%?=", "=?base64?//79?="];

/// `http/header-mismatch`
pub async fn mismatched(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let survey = driver.context().survey();
    require_arguments_for_pass(driver, ids::HTTP_HEADER_MISMATCH);
    let mut mirrors = Rounds::at_most(driver, MAX_HEADERS, &survey.mirrors);
    while let Some(mirror) = mirrors.next(driver) {
        let differing = |wrong: &String| BadHeader::differing(Probe::work(&mirror.request), &mirror.header, wrong);
        are_refused(driver, mirror.wrong.iter().map(differing)).await;
    }
    let mut requests = Rounds::new(driver, &survey.requests);
    while let Some(request) = requests.next(driver) {
        group!(driver, with_mismatched_revisions(driver, request));
    }
    let list =
        survey.lists.first().map(|list| BadHeader::differing(Probe::request(list.method), METHOD, "server/discover"));
    are_refused(driver, list.into_iter().chain([subscription_under_other_method()])).await;
    Ok(())
}

/// Of two different revisions one is not supported, which the server may notice first.
async fn with_mismatched_revisions(driver: &mut Driver<'_>, request: &Request) -> Result<(), Stop> {
    let context = driver.context();
    let naming = |plain, revision| BadHeader::differing(plain, VERSION, revision).or_error(code::UNSUPPORTED_VERSION);
    naming(Probe::work(request), UNKNOWN_REVISION).is_refused(driver).await?;
    let unknown_in_body = Probe::work(request).param("_meta", json!({meta::PROTOCOL_VERSION: UNKNOWN_REVISION}));
    naming(unknown_in_body.header(VERSION, UNKNOWN_REVISION), context.revision().as_str()).is_refused(driver).await?;
    let legacy = &context.facts().legacy;
    if legacy.is_null() {
        naming(Probe::work(request), "2025-11-25").is_refused(driver).await?;
    } else if let Some(revision) = legacy["protocolVersion"].as_str()
        && tells_eras_apart(legacy)
    {
        naming(Probe::work(request), revision).is_not_served_as_modern(driver).await?;
    }
    Ok(())
}

/// `http/header-missing`
pub async fn missing(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let context = driver.context();
    require_arguments_for_pass(driver, ids::HTTP_HEADER_MISSING);
    let mut mirrors = Rounds::at_most(driver, MAX_HEADERS, &context.survey().mirrors);
    while let Some(mirror) = mirrors.next(driver) {
        group!(driver, differing(mirror, Probe::work(&mirror.request)).missing().is_refused(driver));
    }
    let legacy = &context.facts().legacy;
    let mut requests = Rounds::new(driver, &context.survey().requests);
    while let Some(request) = requests.next(driver) {
        let without_version = BadHeader::differing(Probe::work(request), VERSION, UNKNOWN_REVISION).missing();
        if legacy.is_null() {
            group!(driver, without_version.is_refused(driver));
        } else if tells_eras_apart(legacy) {
            // In 2025-03-26 a request had no such header.
            group!(driver, without_version.is_not_served_as_modern(driver));
        }
    }
    group!(driver, subscription_under_other_method().missing().is_refused(driver));
    Ok(())
}

/// `http/header-malformed`
pub async fn malformed(driver: &mut Driver<'_>) -> Result<(), Stop> {
    require_arguments_for_pass(driver, ids::HTTP_HEADER_INVALID_CHARACTERS);
    let may_be_encoded: Vec<_> = driver.context().survey().mirrors.iter().filter(|it| it.header != METHOD).collect();
    let mut mirrors = Rounds::at_most(driver, MAX_HEADERS_IN_DEPTH, may_be_encoded);
    while let Some(mirror) = mirrors.next(driver) {
        let broken = BROKEN_BASE64.map(|broken| differing(mirror, Probe::work(&mirror.request)).malformed(broken));
        let raw = mirror.raw.iter().map(|params| differing(mirror, tool_call(params)).malformed("é"));
        are_refused(driver, broken.into_iter().chain(raw)).await;
    }
    Ok(())
}

/// `http/header-encoded`
pub async fn encoded(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let context = driver.context();
    require_arguments_for_pass(driver, ids::HTTP_HEADER_VALUE_DECODED);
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
            let legal = LegalHeader::new(ids::HTTP_HEADER_VALUE_DECODED, "with mcp-name in base64".to_owned());
            group!(driver, legal.is_no_mismatch(driver, &probe));
        }
    }
    Ok(())
}

async fn is_decoded(driver: &mut Driver<'_>, mirror: &MirroredHeader) -> Result<(), Stop> {
    let legal = LegalHeader::new(ids::HTTP_HEADER_VALUE_DECODED, format!("with {} in base64", mirror.header));
    let in_base64 = headers::wrap(mirror.value.as_str().unwrap_or_default());
    legal.is_compared_by_value(driver, mirror, &in_base64, &headers::wrap("mcp-proctor-other")).await?;
    for params in &mirror.needing_base64 {
        legal.is_no_mismatch(driver, &tool_call(params)).await?;
    }
    Ok(())
}

/// `http/param-headers`
pub async fn of_arguments(driver: &mut Driver<'_>) -> Result<(), Stop> {
    let survey = driver.context().survey();
    let of_arguments: Vec<_> = survey.mirrors.iter().filter(|mirror| !mirror.valueless.is_empty()).collect();
    let mut mirrors = Rounds::at_most(driver, MAX_HEADERS_IN_DEPTH, of_arguments);
    while let Some(mirror) = mirrors.next(driver) {
        group!(driver, needs_no_header_without_value(driver, mirror));
        if is_integer(&mirror.value) {
            let [same, other] = [mirror.value.to_string(), mirror.wrong[0].clone()].map(|it| format!("{it}.0"));
            let how = format!("with `{}: {same}` for the argument {}", mirror.header, mirror.value);
            let legal = LegalHeader::new(ids::HTTP_INTEGER_HEADER_COMPARED_NUMERICALLY, how);
            group!(driver, legal.is_compared_by_value(driver, mirror, &same, &other));
        }
    }
    if let Some(call) = survey.calls.first() {
        group!(driver, ignores_unknown_header(driver, Probe::work(&call.request())));
    }
    Ok(())
}

async fn needs_no_header_without_value(driver: &mut Driver<'_>, mirror: &MirroredHeader) -> Result<(), Stop> {
    let how = format!("with no value for an argument, and so without {},", mirror.header);
    let legal = LegalHeader::new(ids::HTTP_ABSENT_PARAM_NEEDS_NO_HEADER, how);
    for params in &mirror.valueless {
        // The tool's schema may rule the call out, perhaps before the headers are looked at.
        if is_served(&legal.is_no_mismatch(driver, &tool_call(params)).await?) {
            driver.scorecard().prove(legal.requirement);
        }
    }
    Ok(())
}

async fn ignores_unknown_header(driver: &mut Driver<'_>, plain: Probe) -> Result<(), Stop> {
    const NAME: &str = "mcp-param-mcp-proctor-unknown";
    let legal = LegalHeader::new(ids::HTTP_UNKNOWN_PARAM_HEADER_IGNORED, format!("with the extra header {NAME}"));
    if legal.changes_nothing(driver, &plain, &plain.clone().header(NAME, "1")).await? {
        driver.scorecard().prove(legal.requirement);
    }
    Ok(())
}

/// A legal way to write a request's headers, which the server may not object to.
struct LegalHeader {
    requirement: RequirementId,
    /// Words that follow the request's method.
    how: String,
}

impl LegalHeader {
    fn new(requirement: RequirementId, how: String) -> LegalHeader {
        LegalHeader { requirement, how }
    }

    /// For a request that may fail for other reasons, such as an argument that the tool does not like.
    async fn is_no_mismatch(&self, driver: &mut Driver<'_>, probe: &Probe) -> Result<Call, Stop> {
        let call = answer_to(driver, probe).await?;
        if call.error_code() == Some(code::HEADER_MISMATCH) {
            self.report(driver, &call);
        }
        Ok(call)
    }

    /// Returns whether `varied` is answered as `plain` is.
    async fn changes_nothing(&self, driver: &mut Driver<'_>, plain: &Probe, varied: &Probe) -> Result<bool, Stop> {
        let call = self.is_no_mismatch(driver, varied).await?;
        if is_served(&call) || call.error_code() == Some(code::HEADER_MISMATCH) {
            return Ok(is_served(&call));
        }
        if are_answered_alike(&call, &answer_to(driver, plain).await?) {
            return Ok(true);
        }
        // A backend that fails now and then is no objection to the header.
        if call.error_code() != Some(code::INTERNAL_ERROR)
            && are_answered_alike(&call, &answer_to(driver, varied).await?)
        {
            self.report(driver, &call);
        }
        Ok(false)
    }

    /// Passes only a server that also refuses an `other` value in the same form, and so does read the header.
    async fn is_compared_by_value(
        &self,
        driver: &mut Driver<'_>,
        mirror: &MirroredHeader,
        same: &str,
        other: &str,
    ) -> Result<(), Stop> {
        let plain = Probe::work(&mirror.request);
        let with = |value| plain.clone().header(&mirror.header, value);
        if self.changes_nothing(driver, &plain, &with(same)).await?
            && answer_to(driver, &with(other)).await?.error_code() == Some(code::HEADER_MISMATCH)
        {
            driver.scorecard().prove(self.requirement);
        }
        Ok(())
    }

    fn report(&self, driver: &mut Driver<'_>, call: &Call) {
        let message = format!("{} {} got {}", method_of(call), self.how, describe_answer(call));
        Violation::new(self.requirement, message, marking_error(call)).report(driver);
    }
}

/// A requirement on all headers cannot pass if the server has headers for arguments, and none of them can be tried.
fn require_arguments_for_pass(driver: &mut Driver<'_>, requirement: RequirementId) {
    let context = driver.context();
    let has_some = context.survey().tools.iter().any(|tool| !headers::header_params(&tool["inputSchema"]).is_empty());
    let can_try_one = context.survey().mirrors.iter().any(|mirror| mirror.header.starts_with(headers::PARAM_PREFIX));
    if has_some && !can_try_one {
        withhold_pass(driver, requirement);
        let remark =
            "Mcp-Param headers were not tried, as no tool with an x-mcp-header may be called; --call NAME allows one";
        context.history().remark(remark.to_owned());
    }
}

/// Sends each as one round of a loop.
async fn are_refused(driver: &mut Driver<'_>, all: impl Iterator<Item = BadHeader>) {
    let mut all = Rounds::new(driver, all);
    while let Some(bad) = all.next(driver) {
        group!(driver, bad.is_refused(driver));
    }
}

fn differing(mirror: &MirroredHeader, plain: Probe) -> BadHeader {
    BadHeader::differing(plain, &mirror.header, &mirror.wrong[0])
}

fn tool_call(params: &Value) -> Probe {
    Probe::work(&Request { method: "tools/call", params: params.clone() })
}

fn subscription_under_other_method() -> BadHeader {
    let listen = Probe::request("subscriptions/listen").param("notifications", json!({"toolsListChanged": true}));
    BadHeader::differing(listen, METHOD, "server/discover").or_error(code::METHOD_NOT_FOUND)
}

/// Whether the server's legacy results look different from its modern ones, going by its legacy handshake.
fn tells_eras_apart(legacy_handshake: &Value) -> bool {
    legacy_handshake.get("resultType").is_none()
}
