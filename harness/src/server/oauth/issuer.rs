//! The scenario `authorization/issuer`. It judges the authorization server by what it sent during our sign-in, and by
//! its answers to a few extra requests.

use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::wire::{BufferedExchange, BufferedRequest};
use serde_json::Value;

use crate::connect::Connector;
use crate::connect::oauth::sign_in::{SignInError, SignInRecord, UNREGISTERED_REDIRECT_URI};
use crate::judge::oauth::{OAuthVerdicts, Skipped};

pub const PROVES: &[RequirementId] = &[
    ids::AUTH_ISS_ADVERTISED,
    ids::AUTH_ISS_SENT,
    ids::AUTH_ISSUER_FOLLOWS_OAUTH,
    ids::AUTH_REDIRECT_URI_VALIDATED,
    ids::AUTH_REFRESH_TOKEN_ROTATED,
];

/// All that the authorization server sent us.
#[derive(Default)]
pub struct IssuerObservations {
    signed_in: bool,
    /// A sign-in that failed may still have a record.
    record: Option<SignInRecord>,
    unregistered_redirect: Option<BufferedExchange>,
    wrong_verifier: Option<BufferedExchange>,
    /// A public client's use of its refresh token.
    refresh: Option<BufferedExchange>,
    renewal_failure: Option<SignInError>,
}

impl IssuerObservations {
    /// Sends the extra requests, if we are signed in.
    pub async fn collect(connector: &Connector) -> IssuerObservations {
        let Some(access) = connector.access() else {
            let record = connector.failed_sign_in().and_then(|denied| denied.record.as_deref().cloned());
            return IssuerObservations { record, ..IssuerObservations::default() };
        };
        let state = &mut *access.lock().await;
        let unregistered_redirect = state.sign_in.try_unregistered_redirect().await;
        let wrong_verifier = state.sign_in.try_wrong_verifier().await;
        let mut refresh = None;
        if let Some((exchange, tokens)) = state.sign_in.try_refresh(&state.tokens).await {
            state.set_tokens(tokens);
            refresh = Some(exchange);
        }
        IssuerObservations {
            signed_in: true,
            record: Some(state.sign_in.record().clone()),
            unregistered_redirect,
            wrong_verifier,
            refresh,
            renewal_failure: state.renewal_failure.clone(),
        }
    }

    pub fn judge(&self, verdicts: &mut OAuthVerdicts) -> Result<(), Skipped> {
        if let Some(record) = &self.record {
            for redirect in &record.redirects {
                check_iss(redirect, &record.issuer_metadata, verdicts);
            }
            for grant in &record.grants {
                check_token_response(grant, verdicts);
            }
        }
        if let Some(exchange) = &self.unregistered_redirect {
            check_unregistered_redirect(exchange, verdicts);
        }
        if let Some(exchange) = &self.wrong_verifier {
            check_wrong_verifier(exchange, verdicts);
        }
        if let Some(exchange) = &self.refresh {
            check_rotation(exchange, verdicts);
        }
        if let Some(failure) = &self.renewal_failure {
            verdicts.remarks.push(format!("The token expired, because {failure}."));
        }
        if self.signed_in { Ok(()) } else { Err(Skipped::because("mcp-proctor did not sign in")) }
    }
}

/// The `iss` parameter tells a client which authorization server a redirect comes from (RFC 9207).
fn check_iss(redirect: &BufferedRequest, metadata: &Value, verdicts: &mut OAuthVerdicts) {
    let is_advertised = metadata["authorization_response_iss_parameter_supported"] == true;
    let Some(iss) = redirect.field("iss") else {
        if is_advertised {
            verdicts.fail(
                ids::AUTH_ISS_SENT,
                "the response has no `iss`, although the metadata promises one",
                [redirect],
            );
        }
        return;
    };
    let message = "the authorization response has `iss`, and the metadata does not say so";
    verdicts.check(ids::AUTH_ISS_ADVERTISED, is_advertised, message, [redirect]);
    let expected = metadata["issuer"].as_str().unwrap_or_default();
    let message = format!("the response's `iss` is \"{iss}\", and not \"{expected}\"");
    verdicts.check(ids::AUTH_ISS_SENT, iss == expected, message, [redirect]);
}

fn check_token_response(grant: &BufferedExchange, verdicts: &mut OAuthVerdicts) {
    let body = grant.response.json();
    let missing = ["access_token", "token_type"].into_iter().find(|member| !body[member].is_string());
    let problem = missing.map(|member| format!("the token response has no `{member}`"));
    verdicts.verdict(ids::AUTH_ISSUER_FOLLOWS_OAUTH, problem, [grant]);
}

/// Any other answer than a redirect or a 400, such as a login page, shows nothing.
fn check_unregistered_redirect(exchange: &BufferedExchange, verdicts: &mut OAuthVerdicts) {
    if exchange.redirect().is_some_and(|url| url.as_str().starts_with(UNREGISTERED_REDIRECT_URI)) {
        let message = format!("the authorization server redirected to {UNREGISTERED_REDIRECT_URI}");
        verdicts.fail(ids::AUTH_REDIRECT_URI_VALIDATED, message, [exchange]);
    } else if exchange.response.status == 400 {
        verdicts.pass(ids::AUTH_REDIRECT_URI_VALIDATED);
    }
}

fn check_wrong_verifier(exchange: &BufferedExchange, verdicts: &mut OAuthVerdicts) {
    let issued_token = exchange.response.json()["access_token"].is_string();
    let message = "a token was issued for a `code_verifier` that does not match the `code_challenge`";
    verdicts.check(ids::AUTH_ISSUER_FOLLOWS_OAUTH, !issued_token, message, [exchange]);
}

fn check_rotation(exchange: &BufferedExchange, verdicts: &mut OAuthVerdicts) {
    let used = exchange.request.field("refresh_token");
    let body = exchange.response.json();
    let is_rotated = body["refresh_token"].as_str().is_some_and(|new| Some(new) != used.as_deref());
    let message = "the response to a refresh has no new `refresh_token`";
    verdicts.check(ids::AUTH_REFRESH_TOKEN_ROTATED, is_rotated, message, [exchange]);
}
