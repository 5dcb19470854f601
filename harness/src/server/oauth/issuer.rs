//! The scenario `authorization/issuer`. It judges the authorization server by what it sent during our sign-in, and by
//! its answers to a few extra requests.

use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::wire::{BufferedExchange, BufferedRequest};
use mcp_proctor_scenarios::{Revision, Role};
use serde_json::Value;

use super::protection::Subject;
use crate::connect::oauth::http::bearer_header;
use crate::connect::oauth::minter::TokenMinter;
use crate::connect::oauth::probe::{ProbeResult, ProbeToken};
use crate::connect::oauth::sign_in::{CodeMisuse, SignIn, SignInError, SignInRecord, UpperCaseAnswer};
use crate::connect::oauth::urls::without_query;
use crate::judge::oauth::{Evidence, Exchange, OAuthVerdicts, Place, Shown, Skipped};

pub const PROVES: &[RequirementId] = &[
    ids::AUTH_ISS_ADVERTISED,
    ids::AUTH_ISS_SENT,
    ids::AUTH_ISSUER_FOLLOWS_OAUTH,
    ids::AUTH_REDIRECT_URI_VALIDATED,
    ids::AUTH_REFRESH_TOKEN_ROTATED,
    ids::AUTH_RESOURCE_CASE_TOLERATED,
    ids::AUTH_SHORT_LIVED_TOKENS,
];

const DAY_SECONDS: u64 = 86_400;
/// The specification gives no bound. Common issuers default to at most the first, and nobody calls the second short.
const SHORT_LIFETIME: u64 = DAY_SECONDS;
const LONG_LIFETIME: u64 = 30 * DAY_SECONDS;

/// All that the authorization server sent us.
#[derive(Default)]
pub struct IssuerObservations {
    signed_in: bool,
    record: Option<SignInRecord>,
    /// Each redirect URI that was never registered, with the answer to it.
    unregistered_redirects: Vec<(String, Option<BufferedExchange>)>,
    code_misuses: Vec<(CodeMisuse, BufferedExchange)>,
    upper_case: Option<UpperCaseAnswer>,
    /// The MCP server's answer to the token that a resource in upper case got.
    upper_case_use: Option<ProbeResult>,
    /// A public client's use of its refresh token.
    refresh: Option<BufferedExchange>,
    renewal_failure: Option<SignInError>,
}

impl IssuerObservations {
    /// Sends the extra requests, if we are signed in.
    pub async fn collect(subject: &Subject<'_>, revision: Revision) -> IssuerObservations {
        let mut seen = IssuerObservations::default();
        if let Some(access) = subject.connector.access() {
            let state = &mut *access.lock().await;
            seen.signed_in = true;
            seen.try_code_flow(&mut state.sign_in).await;
            seen.try_upper_case(&mut state.sign_in, subject, revision).await;
            if let Some((exchange, tokens)) = state.sign_in.try_refresh(&state.tokens).await {
                state.set_tokens(tokens);
                seen.refresh = Some(exchange);
            }
            seen.renewal_failure.clone_from(&state.renewal_failure);
        }
        seen.record = subject.sign_in_record().await;
        seen
    }

    async fn try_code_flow(&mut self, sign_in: &mut SignIn) {
        for uri in sign_in.unregistered_redirect_uris() {
            let answer = sign_in.try_redirect_uri(&uri).await;
            self.unregistered_redirects.push((uri, answer));
        }
        for misuse in CodeMisuse::ALL {
            self.code_misuses.extend(sign_in.try_code_misuse(misuse).await.map(|exchange| (misuse, exchange)));
        }
    }

    async fn try_upper_case(&mut self, sign_in: &mut SignIn, subject: &Subject<'_>, revision: Revision) -> Option<()> {
        self.upper_case = sign_in.try_resource_in_upper_case().await;
        let Some(UpperCaseAnswer::Token(grant)) = &self.upper_case else { return None };
        let token = bearer_header(grant.response.json()["access_token"].as_str()?).ok()?;
        let result = subject.probe(revision, ProbeToken::Header(token)).await?;
        if !result.was_admitted() {
            // The mock copies the resource into the token, where the server's real issuer may put it in lower case.
            let is_real_issuer = TokenMinter::of(sign_in).is_none();
            if !is_real_issuer || result.status() != 401 || !subject.admits_our_token(revision).await {
                return None;
            }
        }
        self.upper_case_use = Some(result);
        Some(())
    }

    pub fn judge(&self, verdicts: &mut OAuthVerdicts) -> Result<(), Skipped> {
        if let Some(record) = &self.record {
            for redirect in &record.redirects {
                check_iss(redirect, &record.issuer_metadata, verdicts);
            }
            for grant in &record.grants {
                check_token_response(grant, verdicts);
                check_lifetime(grant, verdicts);
            }
        }
        self.check_unregistered_redirects(verdicts);
        self.check_code_misuses(verdicts);
        self.check_upper_case(verdicts);
        if let Some(exchange) = &self.refresh {
            check_rotation(exchange, verdicts);
        }
        if let Some(failure) = &self.renewal_failure {
            verdicts.remarks.push(format!("The token expired, because {failure}."));
        }
        if !self.signed_in {
            return Err(Skipped::because("the authorization server is tested only after a sign-in, with --sign-in"));
        }
        Ok(())
    }

    /// Any other answer than a redirect or a 400, such as a login page, shows nothing.
    fn check_unregistered_redirects(&self, verdicts: &mut OAuthVerdicts) {
        let mut refusals = 0;
        for (uri, answer) in &self.unregistered_redirects {
            let Some(exchange) = answer else { continue };
            if exchange.redirect().is_some_and(|url| without_query(&url) == uri) {
                let message =
                    format!("the authorization server redirected to {uri}, which the client did not register");
                return verdicts.fail(ids::AUTH_REDIRECT_URI_VALIDATED, message, exchange.in_response(Place::Status));
            }
            refusals += usize::from(exchange.response.status == 400);
        }
        if refusals > 0 && refusals == self.unregistered_redirects.len() {
            verdicts.pass(ids::AUTH_REDIRECT_URI_VALIDATED);
        }
    }

    fn check_code_misuses(&self, verdicts: &mut OAuthVerdicts) {
        let got_token = |exchange: &BufferedExchange| exchange.response.json()["access_token"].is_string();
        if let Some((misuse, exchange)) = self.code_misuses.iter().find(|(_, exchange)| got_token(exchange)) {
            let (message, help) = match misuse {
                CodeMisuse::WrongVerifier => (
                    "a token was issued for a `code_verifier` that does not match the `code_challenge`",
                    "compare the SHA-256 of `code_verifier` with the `code_challenge` that was stored with the code",
                ),
                CodeMisuse::NoVerifier => (
                    "a token was issued without a `code_verifier`, for a code that has a `code_challenge`",
                    "refuse such a token request with `invalid_grant`",
                ),
                CodeMisuse::SecondUse => {
                    ("one authorization code got a token twice", "delete each code when it is first redeemed")
                }
            };
            let evidence = exchange.in_response(Place::Member("access_token"));
            return verdicts.fail_with_help(ids::AUTH_ISSUER_FOLLOWS_OAUTH, message, help, evidence);
        }
        let refusals = self.code_misuses.iter().filter(|(_, it)| matches!(it.response.status, 400 | 401 | 422));
        if refusals.count() == CodeMisuse::ALL.len() {
            verdicts.pass(ids::AUTH_ISSUER_FOLLOWS_OAUTH);
        }
    }

    fn check_upper_case(&self, verdicts: &mut OAuthVerdicts) {
        let requirement = ids::AUTH_RESOURCE_CASE_TOLERATED;
        let refused =
            "the authorization server answered `invalid_target` to a `resource` that it accepts in lower case";
        match (&self.upper_case, &self.upper_case_use) {
            (Some(UpperCaseAnswer::Token(grant)), Some(result)) => {
                let message = "the token that was issued for the `resource` in upper case got 401";
                let evidence = result.in_response(Place::Status).after([grant]);
                verdicts.check(requirement, result.was_admitted(), message, evidence);
            }
            (Some(UpperCaseAnswer::Token(grant)), None) if grant.response.json()["error"] == "invalid_target" => {
                verdicts.fail(requirement, refused, grant.in_response(Place::Member("error")));
            }
            (Some(UpperCaseAnswer::Redirect(redirect)), _)
                if redirect.field("error").as_deref() == Some("invalid_target") =>
            {
                verdicts.fail(requirement, refused, in_redirect(redirect, "error"));
            }
            _ => {}
        }
    }
}

fn in_redirect<'a>(redirect: &'a BufferedRequest, parameter: &'a str) -> Evidence<'a> {
    Evidence::new(Exchange::Redirect(&redirect.url), Role::Server, Place::Parameter(parameter))
}

/// The `iss` parameter tells a client which authorization server a redirect comes from (RFC 9207).
fn check_iss(redirect: &BufferedRequest, metadata: &Value, verdicts: &mut OAuthVerdicts) {
    let is_advertised = metadata["authorization_response_iss_parameter_supported"] == true;
    let evidence = in_redirect(redirect, "iss");
    let Some(iss) = redirect.field("iss") else {
        if is_advertised {
            let message = "the response has no `iss`, although the metadata promises one";
            verdicts.fail(ids::AUTH_ISS_SENT, message, evidence);
        }
        return;
    };
    let message = "the authorization response has `iss`, and the metadata does not say so";
    verdicts.check(ids::AUTH_ISS_ADVERTISED, is_advertised, message, evidence.clone());
    let expected = metadata["issuer"].as_str().unwrap_or_default();
    if iss == expected {
        return verdicts.pass(ids::AUTH_ISS_SENT);
    }
    let message = format!("the response's `iss` is \"{iss}\", and not \"{expected}\"");
    verdicts.fail_with_help(ids::AUTH_ISS_SENT, &message, "send exactly the `issuer` of the metadata", evidence);
}

fn check_token_response(grant: &BufferedExchange, verdicts: &mut OAuthVerdicts) {
    let body = grant.response.json();
    if let Some(member) = ["access_token", "token_type"].into_iter().find(|member| !body[member].is_string()) {
        let message = format!("the token response has no `{member}`");
        let help = r#"answer with a JSON object that has `access_token` and `"token_type": "Bearer"`"#;
        let place = if body.is_object() { Place::Member(member) } else { Place::Header("content-type") };
        verdicts.fail_with_help(ids::AUTH_ISSUER_FOLLOWS_OAUTH, &message, help, grant.in_response(place));
    }
}

fn check_lifetime(grant: &BufferedExchange, verdicts: &mut OAuthVerdicts) {
    match grant.response.json()["expires_in"].as_u64() {
        Some(1..=SHORT_LIFETIME) => verdicts.pass(ids::AUTH_SHORT_LIVED_TOKENS),
        Some(seconds @ LONG_LIFETIME..) => {
            let message = format!("the access token is valid for {} days", seconds / DAY_SECONDS);
            verdicts.fail(ids::AUTH_SHORT_LIVED_TOKENS, message, grant.in_response(Place::Member("expires_in")));
        }
        _ => {}
    }
}

fn check_rotation(exchange: &BufferedExchange, verdicts: &mut OAuthVerdicts) {
    let problem = match exchange.response.json()["refresh_token"].as_str() {
        None => Some("the response to a refresh has no new `refresh_token`".to_owned()),
        Some(new) if exchange.request.field("refresh_token").as_deref() == Some(new) => {
            Some("the response to a refresh has the same `refresh_token` as its request".to_owned())
        }
        Some(_) => None,
    };
    verdicts.verdict(ids::AUTH_REFRESH_TOKEN_ROTATED, problem, exchange.in_response(Place::Member("refresh_token")));
}
