//! What a client that has signed in can learn of the authorization server, with no more work for its user.

use http::Method;
use mcp_proctor_mock::oauth::{Call, Endpoint, random_text};
use mcp_proctor_scenarios::catalogue::ids;

use super::{SignIn, Step, Tokens};
use crate::connect::oauth::web::Answered;

/// Nobody can own this host, and we never go to it.
const UNREGISTERED: &str = "https://unregistered.invalid/callback";

impl SignIn {
    /// Marks the sheet, and returns the tokens to go on with, since a refresh may end the old ones.
    pub(crate) async fn experiment(&mut self, tokens: Tokens) -> Tokens {
        if !self.plan.machine {
            self.name_another_redirect().await;
        }
        if !self.plan.machine && !self.attended {
            self.redeem_with_another_verifier().await;
        }
        self.rotate(&tokens).await.unwrap_or(tokens)
    }

    async fn name_another_redirect(&mut self) -> Option<()> {
        let url = self.authorization_url(UNREGISTERED, &random_text(), &random_text()).ok()?;
        let visit = self.web.send(Endpoint::Authorize, Call::new(Method::GET, url)).await.ok()?;
        if visit.redirect().is_some_and(|to| to.as_str().starts_with(UNREGISTERED)) {
            self.sheet.broken(ids::AUTH_REDIRECT_URI_VALIDATED, format!("it redirected to {UNREGISTERED}"), [&visit]);
        } else if visit.status() == Some(400) {
            self.sheet.held(ids::AUTH_REDIRECT_URI_VALIDATED);
        }
        Some(())
    }

    async fn redeem_with_another_verifier(&mut self) -> Option<()> {
        let mut code = self.authorize().await.ok()?;
        code.verifier = random_text();
        let visit = self.redeem(&code).await.ok()?;
        let issued = visit.body()["access_token"].is_string();
        let fault = issued.then(|| "it issued a token for a `code_verifier` that does not match the challenge".into());
        self.sheet.check(ids::AUTH_ISSUER_FOLLOWS_OAUTH, fault, [&visit]);
        Some(())
    }

    async fn rotate(&mut self, old: &Tokens) -> Option<Tokens> {
        let used = old.refresh.as_ref().filter(|_| self.client.is_public())?;
        let visit = self.refresh(used).await.ok()?;
        let new = self.read_tokens(Step::Refresh, &visit).ok()?;
        let kept = new.refresh.as_ref().is_none_or(|new| new == used);
        let fault = kept.then(|| "the response to a refresh has no new `refresh_token`".into());
        self.sheet.check(ids::AUTH_REFRESH_TOKEN_ROTATED, fault, [&visit]);
        Some(Tokens { refresh: new.refresh.or(Some(used.clone())), ..new })
    }

    /// A token that was asked for with no scope, where that troubles nobody.
    pub(crate) async fn token_without_scope(&mut self) -> Option<String> {
        if self.attended || self.scopes.is_empty() {
            return None;
        }
        let scopes = std::mem::take(&mut self.scopes);
        let tokens = self.obtain().await;
        self.scopes = scopes;
        Some(tokens.ok()?.access)
    }
}
