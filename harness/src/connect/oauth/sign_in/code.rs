//! The authorization code flow: a person approves the client, which then trades the code for tokens.

use http::Method;
use mcp_proctor_scenarios::wire::{BufferedExchange, BufferedRequest};
use url::Url;

use super::browser::RedirectListener;
use super::error::{SignInError, SignInStep};
use super::{SignIn, pkce};
use crate::connect::oauth::urls::without_query;
use crate::connect::random::random_text;
use crate::judge::oauth::secrets;

const STEP: SignInStep = SignInStep::Authorization;
/// How many redirects within the authorization server are followed before we take it that a person is needed.
const MAX_REDIRECTS: usize = 4;

/// What to do if the authorization server does not approve by itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Approval {
    MayAskPerson,
    Unattended,
}

/// An authorization code, with what must be sent along with it.
pub(super) struct AuthorizationCode {
    value: String,
    pub verifier: Option<String>,
    redirect_uri: String,
}

impl SignIn {
    /// The URL at which the client asks for approval.
    pub(super) fn authorization_url(
        &self,
        redirect_uri: &str,
        state: &str,
        verifier: &str,
    ) -> Result<Url, SignInError> {
        let mut url = self.server.endpoint("authorization_endpoint").map_err(|error| STEP.failed(error))?;
        url.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", &self.client.id),
            ("redirect_uri", redirect_uri),
            ("state", state),
            ("code_challenge", &pkce::challenge_for(verifier)),
            ("code_challenge_method", "S256"),
            ("resource", &self.server.resource),
        ]);
        if !self.scopes.is_empty() {
            url.query_pairs_mut().append_pair("scope", &self.scope());
        }
        Ok(url)
    }

    pub(super) async fn request_code(&mut self, approval: Approval) -> Result<AuthorizationCode, SignInError> {
        let redirect_uri = self.listener()?.uri.clone();
        let state = random_text();
        let verifier = random_text();
        let url = self.authorization_url(&redirect_uri, &state, &verifier)?;
        let redirect = match self.try_without_person(url.clone(), &redirect_uri).await? {
            Some(redirect) => redirect,
            None if approval == Approval::Unattended => return Err(STEP.failed("a person has to approve")),
            None => {
                self.needed_person = true;
                self.listener()?.wait_for_person(&url, &state).await?
            }
        };

        secrets::note_request(&redirect, self.http.secrets());
        if redirect.field("state") != Some(state) {
            return Err(STEP.failed("the response does not return our `state`"));
        }
        self.record.add_redirect(&redirect);
        self.verify_issuer(&redirect)?;
        match redirect.field("code") {
            Some(value) => Ok(AuthorizationCode { value, verifier: Some(verifier), redirect_uri }),
            None => Err(STEP.failed(format!("the sign-in was refused: {}", describe_refusal(&redirect)))),
        }
    }

    fn listener(&mut self) -> Result<&mut RedirectListener, SignInError> {
        self.redirect_listener.as_mut().ok_or_else(|| STEP.failed("a client that acts for itself gets no code"))
    }

    /// Returns the redirect to `redirect_uri` if the authorization server approves at once, as those made for tests do.
    async fn try_without_person(
        &self,
        mut url: Url,
        redirect_uri: &str,
    ) -> Result<Option<BufferedRequest>, SignInError> {
        for _ in 0..MAX_REDIRECTS {
            let request = BufferedRequest::new(Method::GET, url.clone());
            let exchange = self.http.send_with_retries(request).await.map_err(|error| STEP.failed(error))?;
            let response = &exchange.response;
            let is_oauth_error = response.status >= 400 && response.json()["error"].is_string();
            match exchange.redirect() {
                Some(next) if without_query(&next) == redirect_uri => {
                    return Ok(Some(BufferedRequest::new(Method::GET, next)));
                }
                Some(next) if next.origin() == url.origin() => url = next,
                None if is_oauth_error || response.status == 404 => {
                    return Err(STEP.failed(format!("{} answered {}", without_query(&url), response.summary())));
                }
                // It is a login page, or a redirect to one on another site.
                _ => break,
            }
        }
        Ok(None)
    }

    /// Makes sure that the redirect comes from the authorization server that we asked (RFC 9207).
    fn verify_issuer(&self, redirect: &BufferedRequest) -> Result<(), SignInError> {
        let expected = self.server.metadata["issuer"].as_str().unwrap_or_default();
        match redirect.field("iss") {
            Some(iss) if iss != expected => {
                Err(STEP.failed(format!("the response's `iss` is \"{iss}\", and not \"{expected}\"")))
            }
            None if self.server.advertises("authorization_response_iss_parameter_supported") => {
                Err(STEP.failed("the response has no `iss`, although the metadata promises one"))
            }
            _ => Ok(()),
        }
    }

    /// Trades a code for tokens.
    pub(super) async fn redeem(&self, code: &AuthorizationCode) -> Result<BufferedExchange, SignInError> {
        let mut fields = vec![("code", code.value.as_str()), ("redirect_uri", &code.redirect_uri)];
        fields.extend(code.verifier.as_deref().map(|verifier| ("code_verifier", verifier)));
        self.request_tokens(SignInStep::Token, "authorization_code", fields).await
    }
}

fn describe_refusal(redirect: &BufferedRequest) -> String {
    let details: Vec<String> = ["error", "error_description"].iter().filter_map(|name| redirect.field(name)).collect();
    if details.is_empty() { "the response has no `code`".to_owned() } else { details.join(": ") }
}
