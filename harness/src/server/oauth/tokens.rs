//! The scenario `authorization/tokens`. It sends a protected server tokens that it should refuse.

use http::HeaderValue;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use url::Url;

use super::bad_tokens::{self, MADE_UP};
use super::protection::{Protection, Subject};
use super::tester::{BadToken, Outcome, TokenTester, describe};
use crate::connect::oauth::http::bearer_header;
use crate::connect::oauth::minter::{Claims, HOUR, TokenMinter};
use crate::connect::oauth::probe::{ProbeResult, ProbeToken};
use crate::judge::challenge::{CHALLENGE_HEADER, wrong_scope_challenge, wrong_scope_status};
use crate::judge::oauth::{OAuthVerdicts, Place, Shown, Skipped};

pub const PROVES: &[RequirementId] = &[
    ids::AUTH_INVALID_TOKEN_REFUSED,
    ids::AUTH_CHALLENGE_ON_401,
    ids::AUTH_EVERY_REQUEST_CHECKED,
    ids::AUTH_SESSION_BOUND_TO_USER,
    ids::AUTH_INSUFFICIENT_SCOPE_STATUS,
    ids::AUTH_INSUFFICIENT_SCOPE_CHALLENGE,
    ids::AUTH_EXPIRED_TOKEN_REFUSED,
    ids::AUTH_AUDIENCE_VALIDATED,
    ids::AUTH_QUERY_TOKEN_REFUSED,
];

const MINUTE: i64 = 60;
const VALIDATE: &str = "validate every token, and answer 401 when that fails";
const VERIFY_SIGNATURE: &str =
    "verify each token's signature with the keys at your issuer's `jwks_uri`; decoding a JWT verifies nothing";

pub async fn judge(
    subject: &Subject<'_>,
    protection: &Protection,
    verdicts: &mut OAuthVerdicts,
) -> Result<(), Skipped> {
    if !protection.probe_needs_token {
        return Err(Skipped::because("no bad token was tried, as the server lists its tools without any token"));
    }
    if !protection.published.shows_oauth() {
        return Err(Skipped::because("no bad token was tried, as the server does not use OAuth"));
    }
    let access = subject.connector.access();
    let minter = match access {
        Some(access) => access.minter().await,
        None => None,
    };
    let mut tester = TokenTester { subject, protection, verdicts, good_token: None, status_of_any_token: None };
    tester.try_own_token().await;
    let refuses_invalid_tokens = tester.try_invalid_tokens(minter.is_some()).await;
    if tester.good_token.is_none() {
        if subject.has_credentials() {
            let remark = "Only made-up tokens were tried, as the server did not accept the one that mcp-proctor had.";
            tester.verdicts.remarks.push(remark.to_owned());
        }
        return Ok(());
    }
    if tester.try_session_without_good_token().await == Some(true) && refuses_invalid_tokens {
        tester.verdicts.pass(ids::AUTH_INVALID_TOKEN_REFUSED);
    }

    if let Some(minter) = &minter {
        tester.try_minted_tokens(minter).await;
        return Ok(());
    }
    if let Some(access) = access {
        let token = access.lock().await.sign_in.try_token_without_scope().await;
        tester.try_unscoped_token(token).await;
    }
    verdicts.remarks.push(
        "Expired tokens, tokens for another server and tokens in a URL were not tried. To try them, have the server \
         trust the issuer that --mock-issuer starts."
            .to_owned(),
    );
    Ok(())
}

// A test ends early, with `None` and no verdict, when a request gets no answer that says anything about its token.
impl TokenTester<'_> {
    async fn try_own_token(&mut self) -> Option<()> {
        let header = self.subject.authorization()?;
        let result = self.probe(ProbeToken::Header(header.clone())).await?;
        if result.was_admitted() {
            self.good_token = Some(header);
        } else if wants_more_scope(&result) {
            self.check_scope_refusal(&result);
        }
        Some(())
    }

    /// Returns whether all were refused, among them an altered copy of a token that the server accepts.
    async fn try_invalid_tokens(&mut self, is_mock_issuer: bool) -> bool {
        let requirement = ids::AUTH_INVALID_TOKEN_REFUSED;
        let nonsense =
            BadToken { token: Some(MADE_UP.into()), description: "a token that nobody issued", help: VALIDATE };
        let of_nonsense = self.try_token(requirement, &nonsense).await;
        if let Outcome::Mishandled(status) = of_nonsense {
            self.status_of_any_token = Some(status);
            return false;
        }
        let empty = BadToken { token: None, description: "`Authorization: Bearer` with no token", help: VALIDATE };
        let of_empty = self.try_header(requirement, HeaderValue::from_static("Bearer"), &[400, 401], &empty).await;
        let look_alikes = self.look_alikes(is_mock_issuer);
        self.refuses_all(requirement, &look_alikes).await && [of_nonsense, of_empty] == [Outcome::Refused; 2]
    }

    /// Invalid tokens that have the form of valid ones.
    fn look_alikes(&self, is_mock_issuer: bool) -> Vec<BadToken> {
        let bad = |token: Option<String>, description, help| {
            // It holds a part of a good token, and the server may repeat it.
            token.iter().for_each(|token| self.subject.http.secrets().add(token));
            BadToken { token, description, help }
        };
        let good = self.good_token.as_ref().and_then(bearer_token).unwrap_or_default();
        let altered = bad_tokens::altered(good);
        let mut tokens = vec![if bad_tokens::is_jwt(good) {
            bad(altered, "a copy of our JWT with its signature altered", VERIFY_SIGNATURE)
        } else {
            bad(altered, "a copy of our token with its second half altered", "check the whole token, not only its form")
        }];
        let made_up = bad_tokens::made_up_jwt(&self.protection.published);
        tokens.push(bad(Some(made_up), "a JWT that nobody signed", VERIFY_SIGNATURE));
        // A firewall may take this one for an attack, so it goes only to a server that is set up for tests.
        if is_mock_issuer {
            let help = "give your JWT library the list of algorithms that your issuer signs with";
            tokens.push(bad(bad_tokens::unsigned(good), "a JWT with `\"alg\": \"none\"` and no signature", help));
        }
        tokens
    }

    /// Tries tokens that each differ in one respect from a token that the server accepts.
    async fn try_minted_tokens(&mut self, minter: &TokenMinter) -> Option<()> {
        let usual = minter.usual_claims();
        if !self.probe_with_bearer(&minter.mint(usual).await?).await?.was_admitted() {
            let remark = "The server refuses a good token of the mock issuer, so no bad one was tried.";
            self.verdicts.remarks.push(remark.to_owned());
            return None;
        }
        let expired = BadToken {
            token: minter.mint(Claims { lifetime: -HOUR, ..usual }).await,
            description: "a token that expired an hour ago",
            help: "check the expiry (`exp` in a JWT) on every request",
        };
        if self.try_token(ids::AUTH_EXPIRED_TOKEN_REFUSED, &expired).await == Outcome::Refused {
            self.verdicts.pass(ids::AUTH_EXPIRED_TOKEN_REFUSED);
        }
        if self.refuses_all(ids::AUTH_AUDIENCE_VALIDATED, &tokens_for_others(minter).await).await {
            self.verdicts.pass(ids::AUTH_AUDIENCE_VALIDATED);
        }
        self.try_token_in_query(minter).await;
        self.try_too_little_scope(minter).await;
        let other_user = self.subject.connector.access()?.other_user(&self.subject.connector.target).await?;
        self.try_session_as(&other_user.parse().ok()?).await
    }

    async fn try_token_in_query(&mut self, minter: &TokenMinter) -> Option<()> {
        // This token may end up in the server's access log, so it is short-lived and used for nothing else.
        let token = minter.mint(Claims { lifetime: MINUTE, ..minter.usual_claims() }).await?;
        let result = self.probe(ProbeToken::Query(token)).await?;
        if result.was_admitted() {
            let message = "a request with `?access_token=` and no Authorization header was served";
            self.verdicts.fail(ids::AUTH_QUERY_TOKEN_REFUSED, message, result.in_response(Place::Status));
        } else if result.was_refused() || result.status() == 400 {
            self.verdicts.pass(ids::AUTH_QUERY_TOKEN_REFUSED);
        }
        Some(())
    }

    /// A real issuer may have other reasons to make such a token useless, so only a refusal about scope is judged.
    async fn try_unscoped_token(&mut self, token: Option<String>) -> Option<()> {
        let result = self.steady_answer(ProbeToken::Header(bearer_header(&token?).ok()?), &[401]).await?;
        if result.status() == 403 || wants_more_scope(&result) {
            self.check_scope_refusal(&result);
        }
        Some(())
    }

    async fn try_too_little_scope(&mut self, minter: &TokenMinter) -> Option<()> {
        let usual = minter.usual_claims();
        let token = minter.mint(Claims { scope: "mcp-proctor:nothing", ..usual }).await?;
        let refusal = self.steady_answer(ProbeToken::Header(bearer_header(&token).ok()?), &[403]).await?;
        // A server need not demand any scope.
        if refusal.was_admitted() {
            return None;
        }
        if refusal.status() != 403 && !wants_more_scope(&refusal) {
            if Some(refusal.status()) != self.status_of_any_token {
                let message = format!("a token with too little scope {}", describe(&refusal));
                self.verdicts.fail(ids::AUTH_INSUFFICIENT_SCOPE_STATUS, message, refusal.in_response(Place::Status));
            }
            return None;
        }
        self.check_scope_refusal(&refusal);

        // The scopes that the refusal names must be enough for the same request.
        let named = refusal.challenge().ok()?.scope?;
        let retry = self.probe_with_bearer(&minter.mint(Claims { scope: &named, ..usual }).await?).await?;
        if wants_more_scope(&retry) && retry.method() == refusal.method() {
            let message = format!("the 403 asks for the scope `{named}`, and a token with that scope is refused too");
            let help = "name in `scope` all the scopes that the request needs, not only the first that is missing";
            let evidence = refusal.in_response(Place::Header(CHALLENGE_HEADER)).before([&retry]);
            self.verdicts.fail_with_help(ids::AUTH_INSUFFICIENT_SCOPE_CHALLENGE, &message, help, evidence);
        }
        Some(())
    }

    fn check_scope_refusal(&mut self, refusal: &ProbeResult) {
        let (status, header) = (Place::Status, Place::Header(CHALLENGE_HEADER));
        let wrong_status = wrong_scope_status(refusal.status());
        self.verdicts.verdict(ids::AUTH_INSUFFICIENT_SCOPE_STATUS, wrong_status, refusal.in_response(status));
        // A server that never sends a challenge has been told so.
        if self.protection.refusal.challenge().is_ok() || refusal.challenge().is_ok() {
            let wrong_challenge = wrong_scope_challenge(&refusal.response.headers);
            self.verdicts.verdict(ids::AUTH_INSUFFICIENT_SCOPE_CHALLENGE, wrong_challenge, refusal.in_response(header));
        }
    }
}

/// Tokens that are good in all but their audience.
async fn tokens_for_others(minter: &TokenMinter) -> Vec<BadToken> {
    let usual = minter.usual_claims();
    let neighbour = format!("{}-other", usual.audience.trim_end_matches('/'));
    let mut audiences = vec![
        (
            "https://another-resource.invalid/mcp",
            "a token for https://another-resource.invalid/mcp",
            "check that the token's audience (`aud` in a JWT) is this server's own URL",
        ),
        ("", "a token that names no audience", "refuse a token that has no `aud`, like one for another server"),
    ];
    // A resource that is a whole origin has no neighbours.
    if Url::parse(usual.audience).is_ok_and(|url| url.path() != "/" && url.query().is_none()) {
        let help = "compare the token's audience with this server's whole URL, not only with its start or its host";
        audiences.push((&neighbour, "a token for this server's URL followed by `-other`", help));
    }
    let mut tokens = Vec::new();
    for (audience, description, help) in audiences {
        tokens.push(BadToken { token: minter.mint(Claims { audience, ..usual }).await, description, help });
    }
    tokens
}

fn bearer_token(header: &HeaderValue) -> Option<&str> {
    let (scheme, token) = header.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("Bearer").then(|| token.trim())
}

fn wants_more_scope(result: &ProbeResult) -> bool {
    result.challenge().is_ok_and(|challenge| challenge.wants_more_scope())
}
