//! The authorization endpoint, and the token endpoint with its three grants.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use http::header::LOCATION;
use mcp_proctor_scenarios::json;
use mcp_proctor_scenarios::wire::{BufferedRequest, BufferedResponse};
use serde_json::json;
use url::Url;

use super::issuer::{IssuerState, TOKEN_LIFETIME_SECONDS};
use super::refusal::{Refusal, RefusalCause};
use super::responses::json_response;
use super::setup::{IssuerLapse, RegisteredClient, edited};
use super::tokens::{Grant, random_text};

/// What is kept with an authorization code until the client redeems it.
#[derive(Clone)]
pub(super) struct PendingCode {
    grant: Grant,
    pkce_challenge: String,
    redirect_uri: Url,
}

impl IssuerState {
    fn has_lapse(&self, lapse: IssuerLapse) -> bool {
        self.setup.lapses.contains(&lapse)
    }

    /// Approves at once. A faulty request gets an error and not a redirect, so that the client's developer sees it.
    pub(super) fn authorize(&self, request: &BufferedRequest) -> Result<BufferedResponse, Refusal> {
        let client = self.find_client(request, request.field("client_id"))?;
        let redirect_uri = self.permitted_redirect_uri(request, &client)?;
        if request.field("response_type").as_deref() != Some("code") {
            return Err(Refusal::new(
                RefusalCause::Request,
                "unsupported_response_type",
                "`response_type` is not `code`",
            )
            .about("response_type"));
        }
        let pkce_challenge = read_pkce_challenge(request)?;

        let code = random_text();
        let origin = request.origin();
        let parameters = json!({ "code": code, "state": request.field("state"), "iss": self.identifier(&origin) });
        let mut location = redirect_uri.clone();
        for (name, value) in edited(parameters, &self.setup.redirect, &origin) {
            location.query_pairs_mut().append_pair(&name, &json::text(&value));
        }
        let grant = Grant::requested_in(request, &client.id);
        self.codes.put(&code, PendingCode { grant, pkce_challenge, redirect_uri });
        Ok(BufferedResponse::empty(302).with_header(LOCATION, location.as_str()))
    }

    fn permitted_redirect_uri(&self, request: &BufferedRequest, client: &RegisteredClient) -> Result<Url, Refusal> {
        let text = request.field("redirect_uri").or(client.redirect_uris.first().cloned()).unwrap_or_default();
        let starts_with_registered = client.redirect_uris.iter().any(|registered| text.starts_with(registered));
        match Url::parse(&text) {
            Ok(uri) if client.may_redirect_to(&uri) || self.has_lapse(IssuerLapse::RedirectsAnywhere) => Ok(uri),
            Ok(uri) if self.has_lapse(IssuerLapse::RedirectsByPrefix) && starts_with_registered => Ok(uri),
            _ => Err(Refusal::new(RefusalCause::RedirectUri, "invalid_request", format!("`{text}` is not registered"))
                .about("redirect_uri")),
        }
    }

    pub(super) fn token(&self, request: &BufferedRequest) -> Result<BufferedResponse, Refusal> {
        let client = self.authenticate(request)?;
        let is_in_upper_case = request.field("resource").is_some_and(|resource| resource.starts_with("HTTP"));
        if is_in_upper_case && self.has_lapse(IssuerLapse::ComparesResourceAsText) {
            return Err(Refusal::new(RefusalCause::Setup, "invalid_target", "the resource is unknown"));
        }
        let (mut grant, refresh_token) = match request.field("grant_type").as_deref() {
            Some("authorization_code") => (self.redeem_code(request, &client)?, Some(random_text())),
            Some("refresh_token") => {
                let used = request.field("refresh_token").unwrap_or_default();
                let grant = self.redeem_refresh_token(&used, &client)?;
                let next = if self.has_lapse(IssuerLapse::KeepsRefreshToken) { used } else { random_text() };
                (grant, Some(next))
            }
            Some("client_credentials") if client.is_public() => {
                let description = "the client has no credentials";
                return Err(Refusal::new(RefusalCause::Authentication, "unauthorized_client", description));
            }
            Some("client_credentials") => (Grant::requested_in(request, &client.id), None),
            _ => {
                let description = "the form has no known `grant_type`";
                return Err(
                    Refusal::new(RefusalCause::Request, "unsupported_grant_type", description).about("grant_type")
                );
            }
        };
        grant.aud = request.field("resource").or(grant.aud);
        if let Some(refresh_token) = &refresh_token {
            self.refresh_tokens.put(refresh_token, grant.clone());
        }
        let response = json!({
            "scope": Some(&grant.scope).filter(|scope| !scope.is_empty()),
            "access_token": self.issue_token(request, grant.clone(), TOKEN_LIFETIME_SECONDS),
            "token_type": "Bearer",
            "expires_in": TOKEN_LIFETIME_SECONDS,
            "refresh_token": refresh_token,
        });
        Ok(json_response(200, edited(response, &self.setup.token, &request.origin())))
    }

    /// Returns the grant behind an authorization code, which can be used only once.
    fn redeem_code(&self, request: &BufferedRequest, client: &RegisteredClient) -> Result<Grant, Refusal> {
        let refuse =
            |field, description| Err(Refusal::new(RefusalCause::Request, "invalid_grant", description).about(field));
        let code = request.field("code").unwrap_or_default();
        let pending =
            if self.has_lapse(IssuerLapse::KeepsCodes) { self.codes.get(&code) } else { self.codes.take(&code) };
        let Some(pending) = pending.filter(|pending| pending.grant.client_id == client.id) else {
            return refuse("code", "the code is unknown, used, or another client's");
        };
        if request.field("redirect_uri").is_some_and(|uri| Url::parse(&uri) != Ok(pending.redirect_uri)) {
            return refuse("redirect_uri", "`redirect_uri` differs from that of the authorization request");
        }
        let is_waived = self.has_lapse(IssuerLapse::VerifierOptional) && request.field("code_verifier").is_none();
        if !is_waived && !self.has_lapse(IssuerLapse::IgnoresVerifier) {
            verify_pkce(request, &pending.pkce_challenge)?;
        }
        Ok(pending.grant)
    }

    /// Returns the grant behind a refresh token, which can be used only once.
    fn redeem_refresh_token(&self, token: &str, client: &RegisteredClient) -> Result<Grant, Refusal> {
        match self.refresh_tokens.take(token) {
            Some(grant) if grant.client_id == client.id => Ok(grant),
            _ => Err(Refusal::new(RefusalCause::RefreshToken, "invalid_grant", "the refresh token is unknown or used")),
        }
    }
}

fn read_pkce_challenge(request: &BufferedRequest) -> Result<String, Refusal> {
    let refuse =
        |field, description| Err(Refusal::new(RefusalCause::Pkce, "invalid_request", description).about(field));
    let Some(challenge) = request.field("code_challenge") else {
        return refuse("code_challenge", "the request has no `code_challenge`");
    };
    if request.field("code_challenge_method").as_deref() != Some("S256") {
        return refuse("code_challenge_method", "`code_challenge_method` is not S256");
    }
    Ok(challenge)
}

fn verify_pkce(request: &BufferedRequest, challenge: &str) -> Result<(), Refusal> {
    let refuse =
        |description| Err(Refusal::new(RefusalCause::Pkce, "invalid_grant", description).about("code_verifier"));
    let Some(verifier) = request.field("code_verifier") else { return refuse("the request has no `code_verifier`") };
    let is_unreserved = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte);
    let is_well_formed = (43..=128).contains(&verifier.len()) && verifier.bytes().all(is_unreserved);
    if !is_well_formed {
        return refuse("`code_verifier` is not 43 to 128 unreserved characters");
    }
    let hash = ring::digest::digest(&ring::digest::SHA256, verifier.as_bytes());
    if BASE64_URL_SAFE_NO_PAD.encode(hash) != challenge {
        return refuse("`code_verifier` does not match the challenge");
    }
    Ok(())
}
