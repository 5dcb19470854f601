//! The authorization endpoint, and the three grants of the token endpoint.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use http::header::LOCATION;
use mcp_proctor_scenarios::json;
use serde_json::json;
use url::Url;

use super::issuer::{Core, Denial, LIFETIME_SECONDS};
use super::setup::edited;
use super::tokens::Grant;
use super::{Call, Client, IssuerLapse, Refusal, Reply, random_text};

/// The S256 challenge of a PKCE verifier.
pub fn pkce_challenge(verifier: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(ring::digest::digest(&ring::digest::SHA256, verifier.as_bytes()))
}

/// What an authorization code stands for.
#[derive(Clone)]
pub(super) struct Code {
    grant: Grant,
    challenge: String,
    redirect_uri: Url,
}

fn requested(call: &Call, client: &Client) -> Grant {
    Grant { client_id: client.id.clone(), scope: call.field("scope").unwrap_or_default(), aud: call.field("resource") }
}

impl Core {
    fn lapses(&self, lapse: IssuerLapse) -> bool {
        self.setup.lapses.contains(&lapse)
    }

    /// Approves at once. A faulty request is answered in place, where the client's developer sees it.
    pub(super) fn authorize(&self, call: &Call) -> Result<Reply, Denial> {
        let client = self.client(call, call.field("client_id"))?;
        let uri = call.field("redirect_uri").or(client.redirect_uris.first().cloned()).unwrap_or_default();
        let redirect_uri = Url::parse(&uri)
            .ok()
            .filter(|uri| client.may_redirect_to(uri) || self.lapses(IssuerLapse::RedirectsAnywhere))
            .ok_or_else(|| Refusal::RedirectUri.because("invalid_request", format!("`{uri}` is not registered")))?;
        if call.field("response_type").as_deref() != Some("code") {
            return Err(Refusal::Request.because("unsupported_response_type", "`response_type` is not `code`"));
        }
        let challenge = match (call.field("code_challenge"), call.field("code_challenge_method").as_deref()) {
            (Some(challenge), Some("S256")) => Ok(challenge),
            (Some(_), _) => Err("`code_challenge_method` is not S256"),
            (None, _) => Err("the request has no `code_challenge`"),
        };
        let challenge = challenge.map_err(|why| Refusal::Pkce.because("invalid_request", why))?;

        let (code, origin) = (random_text(), call.origin());
        let response = json!({ "code": code, "state": call.field("state"), "iss": self.identifier(&origin) });
        let response = edited(response, &self.setup.redirect, &origin);
        let mut location = redirect_uri.clone();
        location.query_pairs_mut().extend_pairs(response.iter().map(|(name, value)| (name, json::text(value))));
        self.codes.put(&code, Code { grant: requested(call, &client), challenge, redirect_uri });
        Ok(Reply::empty(302).with(LOCATION, location.as_str()))
    }

    pub(super) fn token(&self, call: &Call) -> Result<Reply, Denial> {
        let client = self.authenticate(call)?;
        let (mut grant, refresh_token) = match call.field("grant_type").as_deref() {
            Some("authorization_code") => (self.redeem(call, &client)?, Some(random_text())),
            Some("refresh_token") => {
                let (grant, used) = self.refresh(call, &client)?;
                (grant, Some(if self.lapses(IssuerLapse::KeepsRefreshToken) { used } else { random_text() }))
            }
            Some("client_credentials") if client.is_public() => {
                return Err(Refusal::Authentication.because("unauthorized_client", "the client has no credentials"));
            }
            Some("client_credentials") => (requested(call, &client), None),
            _ => return Err(Refusal::Request.because("unsupported_grant_type", "the form has no known `grant_type`")),
        };
        grant.aud = call.field("resource").or(grant.aud);
        if let Some(refresh_token) = &refresh_token {
            self.refresh_tokens.put(refresh_token, grant.clone());
        }
        let response = json!({
            "scope": Some(&grant.scope).filter(|scope| !scope.is_empty()),
            "access_token": self.issue(call, grant.clone(), LIFETIME_SECONDS),
            "token_type": "Bearer",
            "expires_in": LIFETIME_SECONDS,
            "refresh_token": refresh_token,
        });
        Ok(Reply::document(200, edited(response, &self.setup.token, &call.origin())))
    }

    fn redeem(&self, call: &Call, client: &Client) -> Result<Grant, Denial> {
        let code = call.field("code").and_then(|code| self.codes.take(&code));
        let code = code.filter(|code| code.grant.client_id == client.id).ok_or_else(|| {
            Refusal::Request.because("invalid_grant", "the code is unknown, used, or another client's")
        })?;
        if call.field("redirect_uri").is_some_and(|uri| Url::parse(&uri).ok() != Some(code.redirect_uri)) {
            let why = "`redirect_uri` differs from that of the authorization request";
            return Err(Refusal::Request.because("invalid_grant", why));
        }
        let unreserved = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte);
        let why = match call.field("code_verifier") {
            _ if self.lapses(IssuerLapse::IgnoresVerifier) => return Ok(code.grant),
            None => "the request has no `code_verifier`",
            Some(verifier) if !(43..=128).contains(&verifier.len()) || !verifier.bytes().all(unreserved) => {
                "`code_verifier` is not 43 to 128 unreserved characters"
            }
            Some(verifier) if pkce_challenge(&verifier) != code.challenge => {
                "`code_verifier` does not match the challenge"
            }
            Some(_) => return Ok(code.grant),
        };
        Err(Refusal::Pkce.because("invalid_grant", why))
    }

    /// The grant behind a refresh token, and that token, which is now spent.
    fn refresh(&self, call: &Call, client: &Client) -> Result<(Grant, String), Denial> {
        let used = call.field("refresh_token").unwrap_or_default();
        match self.refresh_tokens.take(&used) {
            Some(grant) if grant.client_id == client.id => Ok((grant, used)),
            _ => Err(Refusal::RefreshToken.because("invalid_grant", "the refresh token is unknown or spent")),
        }
    }
}
