//! Extra requests that test the authorization server after a sign-in. None of them asks anything more of the user.

use http::Method;
use mcp_proctor_scenarios::wire::{BufferedExchange, BufferedRequest};

use super::code::Approval;
use super::{SignIn, SignInStep, Tokens};
use crate::connect::oauth::urls::with_upper_case_origin;
use crate::connect::random::random_text;

/// A redirect URI that no client has registered. Nobody can own this host, and we send nothing to it.
const FOREIGN_REDIRECT_URI: &str = "https://unregistered.invalid/callback";

/// A way to redeem a code that must get no token.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CodeMisuse {
    WrongVerifier,
    NoVerifier,
    SecondUse,
}

impl CodeMisuse {
    pub const ALL: [CodeMisuse; 3] = [CodeMisuse::WrongVerifier, CodeMisuse::NoVerifier, CodeMisuse::SecondUse];
}

/// How far a request for a token got with the scheme and host of its `resource` in upper case.
pub enum UpperCaseAnswer {
    /// The authorization endpoint sent this redirect, with no code.
    Redirect(BufferedRequest),
    Token(BufferedExchange),
}

// Each experiment returns `None` if it does not apply to this client, or if it got no answer.
impl SignIn {
    /// Redirect URIs that this client has not registered.
    pub(crate) fn unregistered_redirect_uris(&self) -> Vec<String> {
        let Some(listener) = &self.redirect_listener else { return Vec::new() };
        let mut uris = vec![FOREIGN_REDIRECT_URI.to_owned()];
        // Only of a client that we registered ourselves do we know every URI.
        if self.plan.client.as_ref().is_none_or(|given| given.id != self.client.id) {
            uris.push(format!("{}-unregistered", listener.uri));
        }
        uris
    }

    /// Asks for a code with this redirect URI, and follows no redirect.
    pub(crate) async fn try_redirect_uri(&self, uri: &str) -> Option<BufferedExchange> {
        let url = self.authorization_url(uri, &random_text(), &random_text()).ok()?;
        self.http.send_with_retries(BufferedRequest::new(Method::GET, url)).await.ok()
    }

    /// Gets a new code, and redeems it wrongly.
    pub(crate) async fn try_code_misuse(&mut self, misuse: CodeMisuse) -> Option<BufferedExchange> {
        if self.plan.machine || self.needed_person {
            return None;
        }
        let mut code = self.request_code(Approval::Unattended).await.ok()?;
        match misuse {
            CodeMisuse::WrongVerifier => code.verifier = Some(random_text()),
            CodeMisuse::NoVerifier => code.verifier = None,
            CodeMisuse::SecondUse => {
                self.redeem(&code).await.ok().filter(|first| first.response.is_success())?;
            }
        }
        self.redeem(&code).await.ok()
    }

    pub(crate) async fn try_resource_in_upper_case(&mut self) -> Option<UpperCaseAnswer> {
        if self.needed_person {
            return None;
        }
        let upper_case = with_upper_case_origin(&self.server.resource)?;
        let usual = std::mem::replace(&mut self.server.resource, upper_case);
        let earlier_redirects = self.record.redirects.len();
        let grant = self.request_grant(Approval::Unattended).await;
        self.server.resource = usual;
        match grant {
            Ok(exchange) => Some(UpperCaseAnswer::Token(exchange)),
            Err(_) => self.record.redirects.get(earlier_redirects).cloned().map(UpperCaseAnswer::Redirect),
        }
    }

    /// Uses a public client's refresh token. The caller must go on with the new tokens, as the old ones may be revoked.
    pub(crate) async fn try_refresh(&mut self, old: &Tokens) -> Option<(BufferedExchange, Tokens)> {
        if !self.client.is_public() {
            return None;
        }
        let exchange = self.refresh(old.refresh.as_ref()?).await.ok()?;
        let new = self.read_tokens(SignInStep::Refresh, &exchange).ok()?;
        Some((exchange, new.keeping_refresh_token_of(old)))
    }

    /// Gets an access token without asking for any scope.
    pub(crate) async fn try_token_without_scope(&mut self) -> Option<String> {
        if self.needed_person || self.scopes.is_empty() {
            return None;
        }
        let scopes = std::mem::take(&mut self.scopes);
        let grant = self.request_grant(Approval::Unattended).await;
        self.scopes = scopes;
        Some(self.read_tokens(SignInStep::Token, &grant.ok()?).ok()?.access)
    }
}
