//! Judges how a protected server treats tokens that it should not accept.

use http::{HeaderValue, Method};
use mcp_proctor_mock::oauth::{Endpoint, Visit, random_text};
use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::wire::code;
use url::Url;

use crate::connect::oauth::knock::{Knocker, bearer, was_served};
use crate::connect::oauth::sheet::Sheet;
use crate::connect::oauth::web::{Answered, Web, post_form};
use crate::judge::challenge::{Challenge, scope_refusal_faults};

const HOUR: i64 = 3600;

/// The mock issuer's endpoint that makes any token, and what a good one for this server holds.
#[derive(Clone)]
pub struct Mint {
    pub url: Url,
    pub resource: String,
    pub scope: String,
}

pub struct Trials<'a> {
    pub web: &'a Web,
    pub revision: Revision,
    pub sheet: &'a mut Sheet,
}

/// Throttling and a gateway in trouble say nothing of the token.
fn is_telling(visit: &Visit) -> bool {
    !matches!(visit.status(), Some(429 | 502..=504))
}

fn describe(visit: &Visit) -> String {
    if was_served(visit) { "was served".into() } else { format!("got {}", visit.outcome()) }
}

impl Trials<'_> {
    async fn knock(&self, authorization: HeaderValue) -> Option<Visit> {
        Knocker::new(self.web, self.revision, Some(authorization)).knock().await.ok().filter(is_telling)
    }

    async fn with_token(&self, token: &str) -> Option<Visit> {
        self.knock(bearer(token).ok()?).await
    }

    async fn expect_401(&mut self, requirement: RequirementId, what: &str, token: &str) -> Option<()> {
        let visit = self.with_token(token).await?;
        let refused = visit.status() == Some(401);
        self.sheet.check(requirement, (!refused).then(|| format!("{what} {}", describe(&visit))), [&visit]);
        if refused {
            self.sheet.check(ids::AUTH_CHALLENGE_ON_401, Challenge::read(&visit.headers()).err(), [&visit]);
        }
        Some(())
    }

    pub async fn made_up_tokens(&mut self) -> Option<()> {
        self.expect_401(ids::AUTH_INVALID_TOKEN_REFUSED, "a token that nobody issued", "mcp-proctor-invalid-token")
            .await;
        let visit = self.knock(HeaderValue::from_static("Bearer")).await?;
        let fault = format!("`Authorization: Bearer` with no token {}", describe(&visit));
        let refused = matches!(visit.status(), Some(400 | 401));
        self.sheet.check(ids::AUTH_INVALID_TOKEN_REFUSED, (!refused).then_some(fault), [&visit]);
        Some(())
    }

    /// Opens a conversation with credentials, and goes on without. `refusal` is what the server refused to a stranger.
    pub async fn session_without_token(&mut self, authorization: HeaderValue, refusal: &Visit) -> Option<()> {
        let mut owner = Knocker::new(self.web, self.revision, Some(authorization));
        owner.open().await.ok().filter(was_served)?;
        let mut stranger = owner.clone();
        stranger.authorization = None;
        let mut visits = Vec::from_iter(stranger.list().await);
        // A server that opens sessions for anyone may let anyone listen to them and end them too.
        if refusal.call.json()["method"] != "tools/list" {
            visits.extend(stranger.in_session(Method::GET).await);
            visits.extend(stranger.in_session(Method::DELETE).await);
        }
        for visit in visits.iter().filter(|visit| was_served(visit) || matches!(visit.status(), Some(401 | 403))) {
            let fault = format!("after a request with a token, a {} without one was served", visit.call.method);
            self.sheet.check(ids::AUTH_EVERY_REQUEST_CHECKED, was_served(visit).then_some(fault), [visit]);
        }
        owner.close().await;
        Some(())
    }

    /// Judges the answer to a valid token that may have too little scope.
    pub async fn narrow_token(&mut self, authorization: HeaderValue) -> Option<Visit> {
        let visit = self.knock(authorization).await?;
        let (status, headers) = (visit.status()?, visit.headers());
        if status == 403 || Challenge::read(&headers).is_ok_and(|challenge| challenge.wants_more_scope()) {
            for (requirement, fault) in scope_refusal_faults(status, &headers) {
                self.sheet.check(requirement, fault, [&visit]);
            }
        }
        Some(visit)
    }

    async fn mint(&self, mint: &Mint, resource: &str, scope: &str, lifetime: i64) -> Option<String> {
        let fields = [("resource", resource.into()), ("scope", scope.into()), ("expires_in", lifetime.to_string())];
        let visit = self.web.send(Endpoint::Token, post_form(mint.url.clone(), &fields)).await.ok()?;
        visit.body()["access_token"].as_str().map(str::to_owned)
    }

    /// Tries tokens that each differ in one respect from one that the server accepts.
    pub async fn minted_tokens(&mut self, mint: &Mint) -> Option<()> {
        let Mint { resource, scope, .. } = mint;
        let good = self.mint(mint, resource, scope, HOUR).await?;
        if !admits(&self.with_token(&good).await?) {
            self.sheet
                .remarks
                .push("The server refuses a good token of the mock issuer, so no bad one was tried.".into());
            return None;
        }
        let expired = self.mint(mint, resource, scope, -HOUR).await?;
        self.expect_401(ids::AUTH_EXPIRED_TOKEN_REFUSED, "a token that expired an hour ago", &expired).await;
        let foreign = self.mint(mint, "https://another-resource.invalid/mcp", scope, HOUR).await?;
        self.expect_401(ids::AUTH_AUDIENCE_VALIDATED, "a token for another-resource.invalid", &foreign).await;
        // As long as a real signature, and well-formed base64 to its last bit.
        let unsigned = format!("{}.{}A", good.rsplit_once('.')?.0, &(random_text() + &random_text())[..85]);
        self.expect_401(ids::AUTH_INVALID_TOKEN_REFUSED, "a token with a wrong signature", &unsigned).await;
        self.token_in_query(mint).await;
        self.token_without_scope(mint).await
    }

    async fn token_in_query(&mut self, mint: &Mint) -> Option<()> {
        let mut knocker = Knocker::new(self.web, self.revision, None);
        // It may end up in the server's access log, so it is short-lived and used for nothing else.
        knocker.query_token = Some(self.mint(mint, &mint.resource, &mint.scope, 60).await?);
        let visit = knocker.knock().await.ok().filter(is_telling)?;
        let fault = was_served(&visit).then(|| "a request with `?access_token=` and no header was served".into());
        self.sheet.check(ids::AUTH_QUERY_TOKEN_REFUSED, fault, [&visit]);
        Some(())
    }

    async fn token_without_scope(&mut self, mint: &Mint) -> Option<()> {
        let bare = self.mint(mint, &mint.resource, "mcp-proctor:nothing", HOUR).await?;
        let visit = self.narrow_token(bearer(&bare).ok()?).await.filter(|visit| !admits(visit))?;
        if visit.status() != Some(403) && !self.sheet.has_fault(ids::AUTH_INSUFFICIENT_SCOPE_STATUS) {
            self.sheet.broken(ids::AUTH_INSUFFICIENT_SCOPE_STATUS, format!("it {}", describe(&visit)), [&visit]);
        }
        let named = Challenge::read(&visit.headers()).ok()?.scope?;
        let again = self.with_token(&self.mint(mint, &mint.resource, &named, HOUR).await?).await?;
        if again.status() == Some(403) && again.call.body == visit.call.body {
            let fault = format!("a token with the challenged scopes `{named}` got 403 too");
            self.sheet.broken(ids::AUTH_INSUFFICIENT_SCOPE_CHALLENGE, fault, [&visit, &again]);
        }
        Some(())
    }
}

/// Whether a knock got past the guard. A server without tools refuses the listing, but only after the opening.
pub fn admits(visit: &Visit) -> bool {
    let at_listing = visit.call.json()["method"] == "tools/list";
    was_served(visit)
        || (at_listing && visit.body()["error"]["code"] == code::METHOD_NOT_FOUND)
        || (at_listing && visit.status() == Some(200))
}
