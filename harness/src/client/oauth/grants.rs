//! Rules for what a client asks of the authorization endpoint and the token endpoint.

use std::collections::BTreeSet;

use mcp_proctor_mock::authorization::uri::identifies;
use mcp_proctor_mock::authorization::{Endpoint, Refusal, Visit};

use super::record::Record;
use crate::connect::oauth::discovery::texts;
use crate::connect::oauth::sheet::Sheet;

const OFFLINE: &str = "offline_access";
/// The specification allows "a few" retries. This is the first attempt and a generous few.
const MAX_GRANTS: usize = 5;

pub(super) fn judge(record: Record<'_>, sheet: &mut Sheet) {
    for (visit, past) in record.with_past(Endpoint::Authorize) {
        resource(visit, past, sheet);
        scopes(visit, past, sheet);
        offline_access(visit, past, sheet);
        // One missing `state` would otherwise mark every scenario.
        if record.proves("auth.state-verified") && visit.call.field("state").is_none() {
            sheet.broken("auth.state-verified", "the authorization request has no `state`", [visit]);
        }
    }
    for (visit, past) in record.with_past(Endpoint::Token) {
        resource(visit, past, sheet);
        token_request(visit, past, sheet);
    }
    record.visits.iter().for_each(|visit| refusal(visit, record, sheet));
    retries(record, sheet);
}

/// The authorization server is as strict as a real one, and each of its refusals points to a requirement.
fn refusal(visit: &Visit, record: Record<'_>, sheet: &mut Sheet) {
    let Some((refusal, why)) = &visit.refusal else { return };
    let registered = visit.call.field("client_id").is_some_and(|id| record.registration(&id).is_some());
    let requirement = match (refusal, visit.endpoint) {
        (Refusal::Pkce, _) => "auth.pkce",
        (Refusal::RedirectUri, Endpoint::Register) => "auth.redirect-uri-registered",
        (Refusal::RedirectUri, _) if registered => "auth.redirect-uri-registered",
        (Refusal::Request, _) => "auth.client-signs-in",
        _ if sheet.has_fault("auth.credentials-bound-to-issuer") => return,
        // Some libraries find the right method by trying one and then the other.
        (Refusal::Authentication, _) if record.reached(Endpoint::Token) => return,
        (Refusal::Authentication | Refusal::UnknownClient, Endpoint::Token) => "auth.client-authenticates",
        _ => return,
    };
    sheet.broken(requirement, why, [visit]);
}

fn token_request(visit: &Visit, past: Record<'_>, sheet: &mut Sheet) {
    match visit.call.field("grant_type").as_deref() {
        Some("refresh_token") if past.issued("refresh_token").is_empty() => {
            sheet.broken("auth.refresh-token-not-assumed", "it asked for the `refresh_token` grant", [visit]);
        }
        Some("refresh_token") => wants_refresh("used a refresh token", visit, past, sheet),
        Some("authorization_code") if visit.succeeded() => {
            sheet.held("auth.pkce");
            past.reached(Endpoint::Register).then(|| sheet.held("auth.redirect-uri-registered"));
        }
        _ => {}
    }
    if visit.succeeded() {
        sheet.held("auth.client-authenticates");
    }
}

fn resource(visit: &Visit, past: Record<'_>, sheet: &mut Sheet) -> Option<()> {
    let resource = visit.call.field("resource");
    let fault = resource.is_none().then(|| format!("the request to {} lacks it", visit.call.url.path()));
    sheet.check("auth.resource-parameter", fault, [visit]);
    let (resource, endpoint) = (resource?, &past.to(Endpoint::Mcp).next()?.call.url);
    let published = past.document(Endpoint::ResourceMetadata);
    // Following metadata about another resource is a fault of its own.
    let published = published["resource"].as_str().filter(|published| identifies(published, endpoint))?;
    let fits = identifies(&resource, endpoint);
    sheet.check("auth.resource-identifies-server", (!fits).then(|| format!("it is {resource}")), [visit]);
    if fits {
        let exact = [published, endpoint.as_str()].iter().any(|uri| uri.eq_ignore_ascii_case(&resource));
        sheet.check("auth.resource-specific", (!exact).then(|| format!("it is {resource}, not {published}")), [visit]);
    }
    Some(())
}

fn requested(visit: &Visit) -> BTreeSet<String> {
    let scope = visit.call.field("scope").unwrap_or_default();
    scope.split_whitespace().filter(|scope| *scope != OFFLINE).map(str::to_owned).collect()
}

/// A fault, if `scopes` has any that `within` lacks.
fn beyond(verb: &str, scopes: &BTreeSet<String>, within: &BTreeSet<String>) -> Option<String> {
    let extra: Vec<&str> = scopes.difference(within).map(String::as_str).collect();
    (!extra.is_empty()).then(|| format!("it {verb} `{}`", extra.join(" ")))
}

fn scopes(visit: &Visit, past: Record<'_>, sheet: &mut Sheet) -> Option<()> {
    let (refused, challenge) = past.challenge()?;
    let (asked, evidence) = (requested(visit), [refused, visit]);
    let challenged: BTreeSet<String> = challenge.scopes().map(str::to_owned).collect();
    let earlier = past.to(Endpoint::Authorize).next_back().map(requested);
    if challenge.wants_more_scope() {
        sheet.check("auth.step-up", beyond("left out", &challenged, &asked), evidence);
        sheet.check("auth.step-up-keeps-scopes", beyond("left out", &earlier?, &asked), evidence);
    } else if !challenged.is_empty() {
        let left_out = beyond("left out", &challenged, &asked);
        if left_out.is_none() && earlier.is_none() {
            sheet.check("auth.scope-selection", beyond("also asked for", &asked, &challenged), evidence);
        }
        sheet.check("auth.challenged-scope-requested", left_out, evidence);
    } else if earlier.is_none() {
        let metadata = past.document(Endpoint::ResourceMetadata);
        let listed = texts(&metadata, "scopes_supported").into_iter().map(str::to_owned).collect();
        let fault = beyond("left out", &listed, &asked).or_else(|| beyond("asked for", &asked, &listed));
        sheet.check("auth.scope-selection", fault, evidence);
    }
    Some(())
}

fn offline_access(visit: &Visit, past: Record<'_>, sheet: &mut Sheet) {
    let asked = visit.call.field("scope").is_some_and(|scope| scope.split_whitespace().any(|scope| scope == OFFLINE));
    let listed = texts(&past.document(Endpoint::IssuerMetadata), "scopes_supported").contains(&OFFLINE);
    let fault = (asked && !listed).then(|| "the authorization request names it".into());
    sheet.check("auth.offline-access-only-if-listed", fault, [visit]);
    if asked {
        wants_refresh("asked for `offline_access`", visit, past, sheet);
    }
}

fn wants_refresh(sign: &str, visit: &Visit, past: Record<'_>, sheet: &mut Sheet) {
    if let Some(registration) = past.to(Endpoint::Register).next_back() {
        let registered = texts(&registration.call.json(), "grant_types").contains(&"refresh_token");
        sheet.check(
            "auth.refresh-grant-registered",
            (!registered).then(|| format!("it {sign}")),
            [registration, visit],
        );
    }
}

fn retries(record: Record<'_>, sheet: &mut Sheet) {
    if record.proves("auth.retry-limit") && record.to(Endpoint::Mcp).any(|visit| visit.status() == Some(403)) {
        let grants = record.issued("access_token").len();
        let fault = (grants > MAX_GRANTS).then(|| format!("it obtained {grants} tokens, and each was refused"));
        sheet.check("auth.retry-limit", fault, record.to(Endpoint::Mcp).next_back());
    }
}
