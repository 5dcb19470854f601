//! Checks a client's requests to the authorization endpoint and the token endpoint.

use mcp_proctor_mock::oauth::uri::identifies;
use mcp_proctor_mock::oauth::{Endpoint, LoggedRequest, Refusal, RefusalCause};
use mcp_proctor_scenarios::catalogue::ids;

use super::log::SignInLog;
use super::scopes::{OFFLINE_ACCESS, asks_for_offline_access, check_requested_scopes};
use crate::client::ending::Ending;
use crate::connect::oauth::discovery::string_list;
use crate::judge::oauth::{OAuthVerdicts, Place, Shown};

/// The specification allows "a few" retries. This is the first attempt and a generous few.
const MAX_TOKENS: usize = 5;

pub(super) fn check(log: SignInLog<'_>, ending: &Ending, verdicts: &mut OAuthVerdicts) {
    for (entry, earlier) in log.requests_with_earlier(Endpoint::Authorize) {
        check_resource_parameter(entry, earlier, verdicts);
        check_requested_scopes(entry, earlier, verdicts);
        check_offline_access(entry, earlier, verdicts);
        // This is checked in one scenario only, or a client that never sends `state` would fail them all.
        if log.case.proves == ids::AUTH_STATE_VERIFIED && entry.request.field("state").is_none() {
            let evidence = entry.in_request(Place::Parameter("state"));
            verdicts.fail(ids::AUTH_STATE_VERIFIED, "the authorization request has no `state`", evidence);
        }
    }
    for (entry, earlier) in log.requests_with_earlier(Endpoint::Token) {
        check_resource_parameter(entry, earlier, verdicts);
        check_token_request(entry, earlier, verdicts);
    }
    for (index, entry) in log.entries.iter().enumerate() {
        report_refusal(entry, &log.entries[index + 1..], log, verdicts);
    }
    check_retry_limit(log, ending, verdicts);
}

/// The mock authorization server is as strict as a real one. This files each of its refusals under a requirement.
fn report_refusal(entry: &LoggedRequest, later: &[LoggedRequest], log: SignInLog<'_>, verdicts: &mut OAuthVerdicts) {
    let Some(refusal) = &entry.refusal else { return };
    let is_registered = entry.request.field("client_id").is_some_and(|id| log.registration_of(&id).is_some());
    // Some libraries find the right grant, or the right way to authenticate, by trying one and then another.
    let was_mended = later.iter().any(|retry| retry.endpoint == entry.endpoint && retry.succeeded());
    let requirement = match refusal.cause {
        RefusalCause::Pkce => ids::AUTH_PKCE,
        RefusalCause::RedirectUri if entry.endpoint == Endpoint::Register || is_registered => {
            ids::AUTH_REDIRECT_URI_REGISTERED
        }
        RefusalCause::Request | RefusalCause::Authentication if was_mended => return,
        RefusalCause::Request => ids::AUTH_CLIENT_SIGNS_IN,
        // Using another issuer's credentials is the cause, and has been reported.
        _ if verdicts.has_failed(ids::AUTH_CREDENTIALS_BOUND_TO_ISSUER) => return,
        RefusalCause::Authentication | RefusalCause::UnknownClient if entry.endpoint == Endpoint::Token => {
            ids::AUTH_CLIENT_AUTHENTICATES
        }
        _ => return,
    };
    verdicts.fail(requirement, &refusal.description, entry.in_request(refused_place(entry, refusal)));
}

fn refused_place(entry: &LoggedRequest, refusal: &Refusal) -> Place<'static> {
    match refusal.field {
        Some(member) if entry.endpoint == Endpoint::Register => Place::Member(member),
        Some(parameter) => Place::Parameter(parameter),
        None if refusal.cause != RefusalCause::Authentication => Place::Path,
        None if entry.request.credentials("Basic").is_some() => Place::Header("authorization"),
        None if entry.request.field("client_assertion").is_some() => Place::Parameter("client_assertion"),
        None => Place::Parameter("client_secret"),
    }
}

fn check_token_request(entry: &LoggedRequest, earlier: SignInLog<'_>, verdicts: &mut OAuthVerdicts) {
    match entry.request.field("grant_type").as_deref() {
        Some("refresh_token") if earlier.issued("refresh_token").is_empty() => {
            let message = "the client asked for the `refresh_token` grant, although it was given no refresh token";
            verdicts.fail(
                ids::AUTH_REFRESH_TOKEN_NOT_ASSUMED,
                message,
                entry.in_request(Place::Parameter("grant_type")),
            );
        }
        Some("refresh_token") => check_refresh_registered("used a refresh token", entry, earlier, verdicts),
        // The authorization server has checked the verifier and the redirect URI.
        Some("authorization_code") if entry.succeeded() => {
            check_verifier_is_new(entry, earlier, verdicts);
            if earlier.succeeded_at(Endpoint::Register) {
                verdicts.pass(ids::AUTH_REDIRECT_URI_REGISTERED);
            }
        }
        _ => {}
    }
    if entry.succeeded() {
        verdicts.pass(ids::AUTH_CLIENT_AUTHENTICATES);
    }
}

fn check_verifier_is_new(entry: &LoggedRequest, earlier: SignInLog<'_>, verdicts: &mut OAuthVerdicts) {
    let verifier = entry.request.field("code_verifier");
    let has_same = |other: &&LoggedRequest| other.succeeded() && other.request.field("code_verifier") == verifier;
    let Some(first) = earlier.requests_to(Endpoint::Token).find(has_same) else { return verdicts.pass(ids::AUTH_PKCE) };
    let message = "the client used the same `code_verifier` for two authorizations";
    let evidence = entry.in_request(Place::Parameter("code_verifier")).after([first]);
    verdicts.fail_with_help(ids::AUTH_PKCE, message, "make a new random verifier for each authorization", evidence);
}

/// The `resource` parameter names the MCP server that the token is for (RFC 8707).
fn check_resource_parameter(entry: &LoggedRequest, earlier: SignInLog<'_>, verdicts: &mut OAuthVerdicts) {
    let evidence = entry.in_request(Place::Parameter("resource"));
    let Some(resource) = entry.request.field("resource") else {
        let message = format!("the request to {} has no `resource`", entry.request.url.path());
        return verdicts.fail(ids::AUTH_RESOURCE_PARAMETER, message, evidence);
    };
    verdicts.pass(ids::AUTH_RESOURCE_PARAMETER);

    let Some(first_to_mcp) = earlier.requests_to(Endpoint::Mcp).next() else { return };
    let endpoint = &first_to_mcp.request.url;
    let metadata = earlier.latest_document(Endpoint::ResourceMetadata);
    // If the metadata is about another resource, the client's fault is to have followed it, which `progress` reports.
    let Some(published) = metadata["resource"].as_str().filter(|published| identifies(published, endpoint)) else {
        return;
    };
    let message = format!("`resource` is {resource}, and the server's is {published}");
    if !identifies(&resource, endpoint) {
        return verdicts.fail(ids::AUTH_RESOURCE_IDENTIFIES_SERVER, message, evidence);
    }
    verdicts.pass(ids::AUTH_RESOURCE_IDENTIFIES_SERVER);
    let is_exact = resource.eq_ignore_ascii_case(published) || resource.eq_ignore_ascii_case(endpoint.as_str());
    verdicts.check(ids::AUTH_RESOURCE_SPECIFIC, is_exact, message, evidence);
}

fn check_offline_access(entry: &LoggedRequest, earlier: SignInLog<'_>, verdicts: &mut OAuthVerdicts) {
    if !asks_for_offline_access(entry) {
        return verdicts.pass(ids::AUTH_OFFLINE_ACCESS_ONLY_IF_LISTED);
    }
    verdicts.check(
        ids::AUTH_OFFLINE_ACCESS_ONLY_IF_LISTED,
        string_list(&earlier.latest_document(Endpoint::IssuerMetadata), "scopes_supported").contains(&OFFLINE_ACCESS),
        "the client asked for `offline_access`, which the authorization server does not list",
        entry.in_request(Place::Parameter("scope")),
    );
    check_refresh_registered("asked for `offline_access`", entry, earlier, verdicts);
}

/// A client that wants refresh tokens must have said so when it registered. `action` is how it showed that it wants them.
fn check_refresh_registered(action: &str, entry: &LoggedRequest, earlier: SignInLog<'_>, verdicts: &mut OAuthVerdicts) {
    if let Some(registration) = earlier.requests_to(Endpoint::Register).next_back() {
        verdicts.check(
            ids::AUTH_REFRESH_GRANT_REGISTERED,
            string_list(&registration.request.json(), "grant_types").contains(&"refresh_token"),
            format!("the client {action}, and the `grant_types` of its registration lack `refresh_token`"),
            registration.in_request(Place::Member("grant_types")).before([entry]),
        );
    }
}

fn check_retry_limit(log: SignInLog<'_>, ending: &Ending, verdicts: &mut OAuthVerdicts) {
    let last_refusal = log.requests_to(Endpoint::Mcp).rfind(|entry| entry.status() == Some(403));
    if log.case.proves != ids::AUTH_RETRY_LIMIT || last_refusal.is_none() {
        return;
    }
    let grants: Vec<_> = log.requests_to(Endpoint::Token).filter(|entry| entry.succeeded()).collect();
    if let Some(one_too_many) = grants.get(MAX_TOKENS) {
        let message = format!("the client obtained {} tokens, and each was refused", grants.len());
        verdicts.fail(ids::AUTH_RETRY_LIMIT, message, one_too_many.in_request(Place::Path).after(last_refusal));
    } else if !ending.was_stopped() {
        // A client that we had to stop may only have been pausing before its next attempt.
        verdicts.pass(ids::AUTH_RETRY_LIMIT);
    }
}
