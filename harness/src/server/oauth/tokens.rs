//! The scenario `authorization/tokens`. It sends a protected server tokens that it should refuse.

use http::{HeaderValue, Method};
use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use url::Url;

use super::protection::{Protection, Subject};
use crate::connect::oauth::discovery::is_overloaded;
use crate::connect::oauth::http::{OAuthHttp, bearer_header, post_form};
use crate::connect::oauth::mock_issuer::MINT_ENDPOINT;
use crate::connect::oauth::probe::{AccessProbe, ProbeResult, ProbeToken};
use crate::connect::oauth::sign_in::SignIn;
use crate::connect::random::random_text;
use crate::judge::challenge::check_scope_refusal;
use crate::judge::oauth::{OAuthVerdicts, Skipped};

pub const PROVES: &[RequirementId] = &[
    ids::AUTH_INVALID_TOKEN_REFUSED,
    ids::AUTH_CHALLENGE_ON_401,
    ids::AUTH_EVERY_REQUEST_CHECKED,
    ids::AUTH_INSUFFICIENT_SCOPE_STATUS,
    ids::AUTH_INSUFFICIENT_SCOPE_CHALLENGE,
    ids::AUTH_EXPIRED_TOKEN_REFUSED,
    ids::AUTH_AUDIENCE_VALIDATED,
    ids::AUTH_QUERY_TOKEN_REFUSED,
];

const MINUTE: i64 = 60;
const HOUR: i64 = 3600;

pub async fn judge(
    subject: &Subject<'_>,
    protection: &Protection,
    verdicts: &mut OAuthVerdicts,
) -> Result<(), Skipped> {
    if !protection.probe_needs_token {
        return Err(Skipped::because("the server lists its tools to anyone, and no tool is called to try a token"));
    }
    if !protection.published.shows_oauth() {
        return Err(Skipped::because("the server does not use OAuth"));
    }
    let mut tester = TokenTester { subject, revision: protection.revision, verdicts };
    tester.try_invented_tokens().await;
    if let Some(header) = subject.authorization() {
        tester.check_any_scope_refusal(header.clone()).await;
        tester.try_session_without_token(header, &protection.refusal).await;
    }
    if let Some(access) = subject.connector.access() {
        let sign_in = &mut access.lock().await.sign_in;
        if let Some(minter) = TokenMinter::of(sign_in, &subject.http) {
            tester.try_minted_tokens(&minter).await;
            return Ok(());
        }
        if let Some(token) = sign_in.try_token_without_scope().await
            && let Ok(header) = bearer_header(&token)
        {
            tester.check_any_scope_refusal(header).await;
        }
    }
    verdicts.remarks.push(
        "Expired tokens, tokens for another server and tokens in a URL were not tried. To try them, have the server \
         trust the issuer that --mock-issuer starts."
            .to_owned(),
    );
    Ok(())
}

/// Gets tokens with any claims from the mock issuer.
struct TokenMinter<'a> {
    http: &'a OAuthHttp,
    url: Url,
    /// The audience of a token that the server accepts.
    resource: String,
    /// The scope of a token that the server accepts.
    scope: String,
}

impl<'a> TokenMinter<'a> {
    /// Returns `None` if we signed in at another issuer than the mock.
    fn of(sign_in: &SignIn, http: &'a OAuthHttp) -> Option<TokenMinter<'a>> {
        let url = sign_in.server().endpoint(MINT_ENDPOINT).ok()?;
        Some(TokenMinter { http, url, resource: sign_in.server().resource.clone(), scope: sign_in.scope() })
    }

    async fn with_lifetime(&self, seconds: i64) -> Option<String> {
        self.mint(&self.resource, &self.scope, seconds).await
    }

    async fn with_audience(&self, resource: &str) -> Option<String> {
        self.mint(resource, &self.scope, HOUR).await
    }

    async fn with_scope(&self, scope: &str) -> Option<String> {
        self.mint(&self.resource, scope, HOUR).await
    }

    async fn mint(&self, resource: &str, scope: &str, seconds: i64) -> Option<String> {
        let fields = [("resource", resource), ("scope", scope), ("expires_in", &seconds.to_string())];
        let exchange = self.http.send(post_form(self.url.clone(), &fields)).await.ok()?;
        exchange.response.json()["access_token"].as_str().map(str::to_owned)
    }
}

/// A test ends early, with `None` and no verdict, when a request gets no answer that says anything about its token.
struct TokenTester<'a> {
    subject: &'a Subject<'a>,
    revision: Revision,
    verdicts: &'a mut OAuthVerdicts,
}

impl TokenTester<'_> {
    async fn probe(&self, token: ProbeToken) -> Option<ProbeResult> {
        self.subject.probe(self.revision, token).await.filter(|result| !is_overloaded(result.status()))
    }

    async fn probe_with_bearer(&self, token: &str) -> Option<ProbeResult> {
        self.probe(ProbeToken::Header(bearer_header(token).ok()?)).await
    }

    /// `description` names the token in a finding.
    async fn expect_401(&mut self, requirement: RequirementId, description: &str, token: &str) {
        let Some(result) = self.probe_with_bearer(token).await else { return };
        if result.status() != 401 {
            return self.verdicts.fail(requirement, format!("{description} {}", describe(&result)), [&result]);
        }
        self.verdicts.pass(requirement);
        let problem = result.challenge().err().map(|error| error.to_string());
        self.verdicts.verdict(ids::AUTH_CHALLENGE_ON_401, problem, [&result]);
    }

    async fn try_invented_tokens(&mut self) {
        let requirement = ids::AUTH_INVALID_TOKEN_REFUSED;
        self.expect_401(requirement, "a token that nobody issued", "mcp-proctor-invalid-token").await;
        if let Some(result) = self.probe(ProbeToken::Header(HeaderValue::from_static("Bearer"))).await {
            let message = format!("`Authorization: Bearer` with no token {}", describe(&result));
            self.verdicts.check(requirement, matches!(result.status(), 400 | 401), message, [&result]);
        }
    }

    /// Opens a session with a token, and goes on without it. `refusal` is what a client without a token was refused.
    async fn try_session_without_token(&mut self, header: HeaderValue, refusal: &ProbeResult) -> Option<()> {
        let mut probe =
            AccessProbe::new(&self.subject.connector.target, self.revision, ProbeToken::Header(header)).ok()?;
        probe.handshake().await.ok().filter(ProbeResult::was_served)?;
        probe.omit_token();
        let mut results = Vec::new();
        results.extend(probe.list_tools().await);
        // A server that opens sessions for anyone may also let anyone listen to them and end them.
        let handshake_needs_token = !refusal.is_tool_listing();
        if handshake_needs_token {
            results.extend(probe.send_to_session(Method::GET).await);
            results.extend(probe.send_to_session(Method::DELETE).await);
        }
        probe.close().await;

        for result in &results {
            if result.was_served() {
                let message =
                    format!("after a request with a token, a {} without one was served", result.request.method);
                self.verdicts.fail(ids::AUTH_EVERY_REQUEST_CHECKED, message, [result]);
            } else if matches!(result.status(), 401 | 403) {
                self.verdicts.pass(ids::AUTH_EVERY_REQUEST_CHECKED);
            }
        }
        Some(())
    }

    /// Probes with a valid token, and checks the refusal if the token has too little scope.
    async fn check_any_scope_refusal(&mut self, header: HeaderValue) -> Option<ProbeResult> {
        let result = self.probe(ProbeToken::Header(header)).await?;
        if result.status() == 403 || result.challenge().is_ok_and(|challenge| challenge.wants_more_scope()) {
            for (requirement, problem) in check_scope_refusal(result.status(), &result.response.headers) {
                self.verdicts.verdict(requirement, problem, [&result]);
            }
        }
        Some(result)
    }

    /// Tries tokens that each differ in one respect from a token that the server accepts.
    async fn try_minted_tokens(&mut self, minter: &TokenMinter<'_>) -> Option<()> {
        let good = minter.with_lifetime(HOUR).await?;
        if !self.probe_with_bearer(&good).await?.was_admitted() {
            let remark = "The server refuses a good token of the mock issuer, so no bad one was tried.";
            self.verdicts.remarks.push(remark.to_owned());
            return None;
        }
        let expired = minter.with_lifetime(-HOUR).await?;
        self.expect_401(ids::AUTH_EXPIRED_TOKEN_REFUSED, "a token that expired an hour ago", &expired).await;
        let foreign = minter.with_audience("https://another-resource.invalid/mcp").await?;
        self.expect_401(ids::AUTH_AUDIENCE_VALIDATED, "a token for another-resource.invalid", &foreign).await;
        let forged = with_wrong_signature(&good)?;
        self.expect_401(ids::AUTH_INVALID_TOKEN_REFUSED, "a token with a wrong signature", &forged).await;
        self.try_token_in_query(minter).await;
        self.try_token_without_scope(minter).await
    }

    async fn try_token_in_query(&mut self, minter: &TokenMinter<'_>) -> Option<()> {
        // This token may end up in the server's access log, so it is short-lived and used for nothing else.
        let token = minter.with_lifetime(MINUTE).await?;
        let result = self.probe(ProbeToken::Query(token)).await?;
        let message = "a request with `?access_token=` and no Authorization header was served";
        self.verdicts.check(ids::AUTH_QUERY_TOKEN_REFUSED, !result.was_served(), message, [&result]);
        Some(())
    }

    async fn try_token_without_scope(&mut self, minter: &TokenMinter<'_>) -> Option<()> {
        let token = minter.with_scope("mcp-proctor:nothing").await?;
        let refusal = self.check_any_scope_refusal(bearer_header(&token).ok()?).await?;
        // A server need not demand any scope.
        if refusal.was_admitted() {
            return None;
        }
        if refusal.status() != 403 && !self.verdicts.has_failed(ids::AUTH_INSUFFICIENT_SCOPE_STATUS) {
            let message = format!("a token with too little scope {}", describe(&refusal));
            self.verdicts.fail(ids::AUTH_INSUFFICIENT_SCOPE_STATUS, message, [&refusal]);
        }

        // The scopes that the refusal names must be enough for the same request.
        let named = refusal.challenge().ok()?.scope?;
        let retry = self.probe_with_bearer(&minter.with_scope(&named).await?).await?;
        if retry.status() == 403 && retry.method() == refusal.method() {
            let message = format!("the 403 asks for the scope `{named}`, and a token with that scope got 403 too");
            self.verdicts.fail(ids::AUTH_INSUFFICIENT_SCOPE_CHALLENGE, message, [&refusal, &retry]);
        }
        Some(())
    }
}

/// The same JWT with a random signature. That is well formed, so only a server that verifies it will refuse it.
fn with_wrong_signature(jwt: &str) -> Option<String> {
    let (header_and_claims, _) = jwt.rsplit_once('.')?;
    // An ES256 signature is 86 characters of base64. `A` ends it with the zero bits that strict decoders demand.
    let random = random_text() + &random_text();
    Some(format!("{header_and_claims}.{}A", &random[..85]))
}

fn describe(result: &ProbeResult) -> String {
    if result.was_served() { "was served".to_owned() } else { format!("got {}", result.response.summary()) }
}
