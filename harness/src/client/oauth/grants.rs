//! Rules for what a client asks of the authorization endpoint and the token endpoint.

use std::collections::BTreeSet;

use mcp_proctor_mock::oauth::uri::identifies;
use mcp_proctor_mock::oauth::{Endpoint, Refusal, Visit};
use mcp_proctor_scenarios::catalogue::ids;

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
        if record.proves(ids::AUTH_STATE_VERIFIED) && visit.call.field("state").is_none() {
            sheet.broken(ids::AUTH_STATE_VERIFIED, "the authorization request has no `state`", [visit]);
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
        (Refusal::Pkce, _) => ids::AUTH_PKCE,
        (Refusal::RedirectUri, Endpoint::Register) => ids::AUTH_REDIRECT_URI_REGISTERED,
        (Refusal::RedirectUri, _) if registered => ids::AUTH_REDIRECT_URI_REGISTERED,
        (Refusal::Request, _) => ids::AUTH_CLIENT_SIGNS_IN,
        _ if sheet.has_fault(ids::AUTH_CREDENTIALS_BOUND_TO_ISSUER) => return,
        // Some libraries find the right method by trying one and then the other.
        (Refusal::Authentication, _) if record.reached(Endpoint::Token) => return,
        (Refusal::Authentication | Refusal::UnknownClient, Endpoint::Token) => ids::AUTH_CLIENT_AUTHENTICATES,
        _ => return,
    };
    sheet.broken(requirement, why, [visit]);
}

fn token_request(visit: &Visit, past: Record<'_>, sheet: &mut Sheet) {
    match visit.call.field("grant_type").as_deref() {
        Some("refresh_token") if past.issued("refresh_token").is_empty() => {
            sheet.broken(ids::AUTH_REFRESH_TOKEN_NOT_ASSUMED, "it asked for the `refresh_token` grant", [visit]);
        }
        Some("refresh_token") => wants_refresh("used a refresh token", visit, past, sheet),
        Some("authorization_code") if visit.succeeded() => {
            sheet.held(ids::AUTH_PKCE);
            past.reached(Endpoint::Register).then(|| sheet.held(ids::AUTH_REDIRECT_URI_REGISTERED));
        }
        _ => {}
    }
    if visit.succeeded() {
        sheet.held(ids::AUTH_CLIENT_AUTHENTICATES);
    }
}

fn resource(visit: &Visit, past: Record<'_>, sheet: &mut Sheet) -> Option<()> {
    let resource = visit.call.field("resource");
    let fault = resource.is_none().then(|| format!("the request to {} lacks it", visit.call.url.path()));
    sheet.check(ids::AUTH_RESOURCE_PARAMETER, fault, [visit]);
    let (resource, endpoint) = (resource?, &past.to(Endpoint::Mcp).next()?.call.url);
    let published = past.document(Endpoint::ResourceMetadata);
    // Following metadata about another resource is a fault of its own.
    let published = published["resource"].as_str().filter(|published| identifies(published, endpoint))?;
    let fits = identifies(&resource, endpoint);
    sheet.check(ids::AUTH_RESOURCE_IDENTIFIES_SERVER, (!fits).then(|| format!("it is {resource}")), [visit]);
    if fits {
        let exact = [published, endpoint.as_str()].iter().any(|uri| uri.eq_ignore_ascii_case(&resource));
        sheet.check(
            ids::AUTH_RESOURCE_SPECIFIC,
            (!exact).then(|| format!("it is {resource}, not {published}")),
            [visit],
        );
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
        sheet.check(ids::AUTH_STEP_UP, beyond("left out", &challenged, &asked), evidence);
        sheet.check(ids::AUTH_STEP_UP_KEEPS_SCOPES, beyond("left out", &earlier?, &asked), evidence);
    } else if !challenged.is_empty() {
        let left_out = beyond("left out", &challenged, &asked);
        if left_out.is_none() && earlier.is_none() {
            sheet.check(ids::AUTH_SCOPE_SELECTION, beyond("also asked for", &asked, &challenged), evidence);
        }
        sheet.check(ids::AUTH_CHALLENGED_SCOPE_REQUESTED, left_out, evidence);
    } else if earlier.is_none() {
        let metadata = past.document(Endpoint::ResourceMetadata);
        let listed = texts(&metadata, "scopes_supported").into_iter().map(str::to_owned).collect();
        let fault = beyond("left out", &listed, &asked).or_else(|| beyond("asked for", &asked, &listed));
        sheet.check(ids::AUTH_SCOPE_SELECTION, fault, evidence);
    }
    Some(())
}

fn offline_access(visit: &Visit, past: Record<'_>, sheet: &mut Sheet) {
    let asked = visit.call.field("scope").is_some_and(|scope| scope.split_whitespace().any(|scope| scope == OFFLINE));
    let listed = texts(&past.document(Endpoint::IssuerMetadata), "scopes_supported").contains(&OFFLINE);
    let fault = (asked && !listed).then(|| "the authorization request names it".into());
    sheet.check(ids::AUTH_OFFLINE_ACCESS_ONLY_IF_LISTED, fault, [visit]);
    if asked {
        wants_refresh("asked for `offline_access`", visit, past, sheet);
    }
}

fn wants_refresh(sign: &str, visit: &Visit, past: Record<'_>, sheet: &mut Sheet) {
    if let Some(registration) = past.to(Endpoint::Register).next_back() {
        let registered = texts(&registration.call.json(), "grant_types").contains(&"refresh_token");
        sheet.check(
            ids::AUTH_REFRESH_GRANT_REGISTERED,
            (!registered).then(|| format!("it {sign}")),
            [registration, visit],
        );
    }
}

fn retries(record: Record<'_>, sheet: &mut Sheet) {
    if record.proves(ids::AUTH_RETRY_LIMIT) && record.to(Endpoint::Mcp).any(|visit| visit.status() == Some(403)) {
        let grants = record.issued("access_token").len();
        let fault = (grants > MAX_GRANTS).then(|| format!("it obtained {grants} tokens, and each was refused"));
        sheet.check(ids::AUTH_RETRY_LIMIT, fault, record.to(Endpoint::Mcp).next_back());
    }
}
