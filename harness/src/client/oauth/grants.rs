//! Checks a client's requests to the authorization endpoint and the token endpoint.

use mcp_proctor_mock::oauth::uri::identifies;
use mcp_proctor_mock::oauth::{Endpoint, LoggedRequest, RefusalCause};
use mcp_proctor_scenarios::catalogue::ids;

use super::log::SignInLog;
use super::scopes::{OFFLINE_ACCESS, asks_for_offline_access, check_requested_scopes};
use crate::connect::oauth::discovery::string_list;
use crate::judge::oauth::OAuthVerdicts;

/// The specification allows "a few" retries. This is the first attempt and a generous few.
const MAX_TOKENS: usize = 5;

pub(super) fn check(log: SignInLog<'_>, verdicts: &mut OAuthVerdicts) {
    for (entry, earlier) in log.requests_with_earlier(Endpoint::Authorize) {
        check_resource_parameter(entry, earlier, verdicts);
        check_requested_scopes(entry, earlier, verdicts);
        check_offline_access(entry, earlier, verdicts);
        // This is checked in one scenario only, or a client that never sends `state` would fail them all.
        if log.case.proves == ids::AUTH_STATE_VERIFIED && entry.request.field("state").is_none() {
            verdicts.fail(ids::AUTH_STATE_VERIFIED, "the authorization request has no `state`", [entry]);
        }
    }
    for (entry, earlier) in log.requests_with_earlier(Endpoint::Token) {
        check_resource_parameter(entry, earlier, verdicts);
        check_token_request(entry, earlier, verdicts);
    }
    for entry in log.entries {
        report_refusal(entry, log, verdicts);
    }
    check_retry_limit(log, verdicts);
}

/// The mock authorization server is as strict as a real one. This files each of its refusals under a requirement.
fn report_refusal(entry: &LoggedRequest, log: SignInLog<'_>, verdicts: &mut OAuthVerdicts) {
    let Some(refusal) = &entry.refusal else { return };
    let is_registered = entry.request.field("client_id").is_some_and(|id| log.registration_of(&id).is_some());
    let requirement = match refusal.cause {
        RefusalCause::Pkce => ids::AUTH_PKCE,
        RefusalCause::RedirectUri if entry.endpoint == Endpoint::Register || is_registered => {
            ids::AUTH_REDIRECT_URI_REGISTERED
        }
        RefusalCause::Request => ids::AUTH_CLIENT_SIGNS_IN,
        // Using another issuer's credentials is the cause, and has been reported.
        _ if verdicts.has_failed(ids::AUTH_CREDENTIALS_BOUND_TO_ISSUER) => return,
        // Some libraries find the right way to authenticate by trying one and then the other.
        RefusalCause::Authentication if log.succeeded_at(Endpoint::Token) => return,
        RefusalCause::Authentication | RefusalCause::UnknownClient if entry.endpoint == Endpoint::Token => {
            ids::AUTH_CLIENT_AUTHENTICATES
        }
        _ => return,
    };
    verdicts.fail(requirement, &refusal.description, [entry]);
}

fn check_token_request(entry: &LoggedRequest, earlier: SignInLog<'_>, verdicts: &mut OAuthVerdicts) {
    match entry.request.field("grant_type").as_deref() {
        Some("refresh_token") if earlier.issued("refresh_token").is_empty() => {
            let message = "the client asked for the `refresh_token` grant, although it was given no refresh token";
            verdicts.fail(ids::AUTH_REFRESH_TOKEN_NOT_ASSUMED, message, [entry]);
        }
        Some("refresh_token") => check_refresh_registered("used a refresh token", entry, earlier, verdicts),
        // The authorization server has verified both of these.
        Some("authorization_code") if entry.succeeded() => {
            verdicts.pass(ids::AUTH_PKCE);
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

/// The `resource` parameter names the MCP server that the token is for (RFC 8707).
fn check_resource_parameter(entry: &LoggedRequest, earlier: SignInLog<'_>, verdicts: &mut OAuthVerdicts) {
    let Some(resource) = entry.request.field("resource") else {
        let message = format!("the request to {} has no `resource`", entry.request.url.path());
        return verdicts.fail(ids::AUTH_RESOURCE_PARAMETER, message, [entry]);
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
        return verdicts.fail(ids::AUTH_RESOURCE_IDENTIFIES_SERVER, message, [entry]);
    }
    verdicts.pass(ids::AUTH_RESOURCE_IDENTIFIES_SERVER);
    let is_exact = resource.eq_ignore_ascii_case(published) || resource.eq_ignore_ascii_case(endpoint.as_str());
    verdicts.check(ids::AUTH_RESOURCE_SPECIFIC, is_exact, message, [entry]);
}

fn check_offline_access(entry: &LoggedRequest, earlier: SignInLog<'_>, verdicts: &mut OAuthVerdicts) {
    if !asks_for_offline_access(entry) {
        return verdicts.pass(ids::AUTH_OFFLINE_ACCESS_ONLY_IF_LISTED);
    }
    verdicts.check(
        ids::AUTH_OFFLINE_ACCESS_ONLY_IF_LISTED,
        string_list(&earlier.latest_document(Endpoint::IssuerMetadata), "scopes_supported").contains(&OFFLINE_ACCESS),
        "the client asked for `offline_access`, which the authorization server does not list",
        [entry],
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
            [registration, entry],
        );
    }
}

fn check_retry_limit(log: SignInLog<'_>, verdicts: &mut OAuthVerdicts) {
    let got_403 = log.requests_to(Endpoint::Mcp).any(|entry| entry.status() == Some(403));
    if log.case.proves == ids::AUTH_RETRY_LIMIT && got_403 {
        let tokens = log.issued("access_token").len();
        let message = format!("the client obtained {tokens} tokens, and each was refused");
        verdicts.check(
            ids::AUTH_RETRY_LIMIT,
            tokens <= MAX_TOKENS,
            message,
            log.requests_to(Endpoint::Mcp).next_back(),
        );
    }
}
