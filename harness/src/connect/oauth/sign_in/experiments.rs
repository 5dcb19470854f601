//! Extra requests that test the authorization server after a sign-in. None of them asks anything more of the user.

use http::Method;
use mcp_proctor_scenarios::wire::{BufferedExchange, BufferedRequest};

use super::{SignIn, SignInStep, Tokens};
use crate::connect::random::random_text;

/// A redirect URI that no client has registered. Nobody can own this host, and we send nothing to it.
pub const UNREGISTERED_REDIRECT_URI: &str = "https://unregistered.invalid/callback";

// Each experiment returns `None` if it does not apply to this client, or if it got no answer.
impl SignIn {
    /// Asks for a code with [`UNREGISTERED_REDIRECT_URI`].
    pub(crate) async fn try_unregistered_redirect(&self) -> Option<BufferedExchange> {
        if self.plan.machine {
            return None;
        }
        let url = self.authorization_url(UNREGISTERED_REDIRECT_URI, &random_text(), &random_text()).ok()?;
        self.http.send(BufferedRequest::new(Method::GET, url)).await.ok()
    }

    /// Gets a new code, and redeems it with a PKCE verifier that does not match.
    pub(crate) async fn try_wrong_verifier(&mut self) -> Option<BufferedExchange> {
        if self.plan.machine || self.needed_person {
            return None;
        }
        let mut code = self.request_code().await.ok()?;
        code.verifier = random_text();
        self.redeem(&code).await.ok()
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
        let tokens = self.obtain_tokens().await;
        self.scopes = scopes;
        Some(tokens.ok()?.access)
    }
}
