//! Gets tokens with any claims from the mock issuer.

use url::Url;

use super::http::{OAuthHttp, post_form};
use super::mock_issuer::MINT_ENDPOINT;
use super::sign_in::SignIn;

pub const HOUR: i64 = 3600;

pub struct TokenMinter {
    http: OAuthHttp,
    url: Url,
    resource: String,
    scope: String,
}

#[derive(Clone, Copy)]
pub struct Claims<'a> {
    /// The resource that the token is for. If it is empty, the token names none.
    pub audience: &'a str,
    pub scope: &'a str,
    /// In seconds. With a negative one, the token has expired.
    pub lifetime: i64,
    /// If it is empty, the user is the one who signed in.
    pub user: &'a str,
}

impl TokenMinter {
    /// Returns `None` if we signed in at another issuer than the mock.
    pub fn of(sign_in: &SignIn) -> Option<TokenMinter> {
        let server = sign_in.server();
        let url = server.endpoint(MINT_ENDPOINT).ok()?;
        Some(TokenMinter {
            http: sign_in.http().clone(),
            url,
            resource: server.resource.clone(),
            scope: sign_in.scope(),
        })
    }

    /// The claims of the token with which we signed in.
    pub fn usual_claims(&self) -> Claims<'_> {
        Claims { audience: &self.resource, scope: &self.scope, lifetime: HOUR, user: "" }
    }

    pub async fn mint(&self, claims: Claims<'_>) -> Option<String> {
        let lifetime = claims.lifetime.to_string();
        let fields =
            [("resource", claims.audience), ("scope", claims.scope), ("expires_in", &lifetime), ("sub", claims.user)];
        let exchange = self.http.send(post_form(self.url.clone(), &fields)).await.ok()?;
        exchange.response.json()["access_token"].as_str().map(str::to_owned)
    }
}
