//! Checks which tokens a client sends to the MCP server, and where in the request it puts them.

use http::Method;
use http::header::AUTHORIZATION;
use mcp_proctor_mock::oauth::{Endpoint, LoggedRequest};
use mcp_proctor_scenarios::catalogue::ids;

use super::log::SignInLog;
use crate::judge::oauth::{OAuthVerdicts, Place, Shown};

pub(super) fn check(log: SignInLog<'_>, verdicts: &mut OAuthVerdicts) {
    let access_tokens = log.issued("access_token");
    let refresh_tokens = log.issued("refresh_token");
    let is_access_token = |text: &str| access_tokens.iter().any(|token| token == text);
    // Whether the client has a token that the server has not refused.
    let mut has_usable_token = false;

    for entry in log.entries {
        if entry.endpoint == Endpoint::Token && entry.succeeded() {
            has_usable_token = true;
        }
        // A browser's preflight request cannot carry a token.
        if entry.endpoint != Endpoint::Mcp || entry.request.method == Method::OPTIONS {
            continue;
        }
        let in_query = entry.request.url.query_pairs().find(|(_, value)| is_access_token(value));
        if let Some((name, _)) = &in_query {
            verdicts.fail(
                ids::AUTH_NO_TOKEN_IN_QUERY,
                format!("the token is in the query parameter `{name}`"),
                entry.in_request(Place::Parameter(name)),
            );
        }
        let header = entry.in_request(Place::Header("authorization"));
        let Some(token) = entry.request.credentials("Bearer") else {
            if has_usable_token && in_query.is_none() {
                verdicts.fail(ids::AUTH_BEARER_ON_EVERY_REQUEST, describe_missing_token(entry), header);
            }
            continue;
        };
        let message = if refresh_tokens.iter().any(|known| known == token) {
            "the client sent its refresh token to the MCP server"
        } else {
            "the client sent a token that the authorization server did not issue"
        };
        verdicts.check(ids::AUTH_ONLY_OWN_TOKENS, is_access_token(token), message, header);
        verdicts.pass(ids::AUTH_BEARER_ON_EVERY_REQUEST);
        verdicts.pass(ids::AUTH_NO_TOKEN_IN_QUERY);
        if !entry.succeeded() {
            has_usable_token = false;
        }
    }
}

fn describe_missing_token(entry: &LoggedRequest) -> String {
    let message = entry.request.json();
    let method = message["method"].as_str().unwrap_or(entry.request.method.as_str());
    if entry.request.headers.contains_key(AUTHORIZATION) {
        format!("the Authorization header of `{method}` does not start with `Bearer `")
    } else {
        format!("`{method}` has no Authorization header")
    }
}
