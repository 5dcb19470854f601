//! Sends a protected server one bad token at a time, and blames it only for a wrong answer that the token caused.

use http::HeaderValue;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};

use super::protection::{Protection, Subject};
use crate::connect::oauth::http::bearer_header;
use crate::connect::oauth::probe::{ProbeResult, ProbeToken};
use crate::judge::challenge::CHALLENGE_HEADER;
use crate::judge::oauth::{OAuthVerdicts, Place, Shown};

pub struct TokenTester<'a> {
    pub subject: &'a Subject<'a>,
    pub protection: &'a Protection,
    pub verdicts: &'a mut OAuthVerdicts,
    /// An `Authorization` header that the server has been seen to accept.
    pub good_token: Option<HeaderValue>,
    /// The wrong status that a token of plain nonsense got. Other bad tokens get it for the same reason.
    pub status_of_any_token: Option<u16>,
}

/// A token that the server must answer with 401.
pub struct BadToken {
    pub token: Option<String>,
    /// Names it in a finding.
    pub description: &'static str,
    /// The cure for a server that accepts it.
    pub help: &'static str,
}

/// What became of a bad token.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Refused,
    /// It got this wrong status, which has been reported.
    Mishandled(u16),
    /// No answer said anything about the token.
    Unknown,
}

const WRONG_STATUS_HELP: &str = "answer 401 whenever a token fails validation, also if your verifier throws; a host signs in again only after a 401";

impl TokenTester<'_> {
    pub async fn probe(&self, token: ProbeToken) -> Option<ProbeResult> {
        self.subject.probe(self.protection.revision, token).await
    }

    pub async fn probe_with_bearer(&self, token: &str) -> Option<ProbeResult> {
        self.probe(ProbeToken::Header(bearer_header(token).ok()?)).await
    }

    pub fn serves_any_token(&self) -> bool {
        self.status_of_any_token.is_some_and(|status| status < 300)
    }

    /// Tries the tokens until one is mishandled. Returns whether all were refused.
    pub async fn refuses_all(&mut self, requirement: RequirementId, tokens: &[BadToken]) -> bool {
        let mut refused_all = true;
        for token in tokens {
            match self.try_token(requirement, token).await {
                Outcome::Refused => {}
                Outcome::Mishandled(_) => return false,
                Outcome::Unknown => refused_all = false,
            }
        }
        refused_all
    }

    pub async fn try_token(&mut self, requirement: RequirementId, bad: &BadToken) -> Outcome {
        let Some(header) = bad.token.as_ref().and_then(|token| bearer_header(token).ok()) else {
            return Outcome::Unknown;
        };
        self.try_header(requirement, header, &[401], bad).await
    }

    /// `refusals` are the right statuses.
    pub async fn try_header(
        &mut self,
        requirement: RequirementId,
        header: HeaderValue,
        refusals: &[u16],
        bad: &BadToken,
    ) -> Outcome {
        let Some(result) = self.steady_answer(ProbeToken::Header(header), refusals).await else {
            return Outcome::Unknown;
        };
        let status = result.status();
        if status == 401 {
            let problem = result.challenge().err().map(|error| error.to_string());
            let evidence = result.in_response(Place::Header(CHALLENGE_HEADER));
            self.verdicts.verdict(ids::AUTH_CHALLENGE_ON_401, problem, evidence);
        }
        if refusals.contains(&status) {
            return Outcome::Refused;
        }
        // A server with one wrong status for every refusal gets one finding, about the request without a token.
        let is_usual_refusal = status == self.protection.refusal.status() && !result.was_admitted();
        if !is_usual_refusal && Some(status) != self.status_of_any_token {
            let help = if result.was_admitted() { bad.help } else { WRONG_STATUS_HELP };
            let message = format!("{} {}", bad.description, describe(&result));
            self.verdicts.fail_with_help(requirement, &message, help, result.in_response(Place::Status));
        }
        Outcome::Mishandled(status)
    }

    /// The server's answer to a token. A refusal with another status than the `expected` ones counts only if it
    /// repeats, while a request without that token is treated as before.
    pub async fn steady_answer(&self, token: ProbeToken, expected: &[u16]) -> Option<ProbeResult> {
        let is_clear = |result: &ProbeResult| result.was_admitted() || expected.contains(&result.status());
        let first = self.probe(token.clone()).await?;
        if is_clear(&first) {
            return Some(first);
        }
        // A server that cannot reach its issuer cannot tell whether a token is good.
        let is_issuer_down = self.protection.published.issuers.iter().any(|issuer| issuer.metadata.inconclusive);
        if (first.status() >= 500 && is_issuer_down) || !self.is_as_before().await? {
            return None;
        }
        self.probe(token).await.filter(|second| is_clear(second) || second.status() == first.status())
    }

    /// A firewall may shut us out after a few bad tokens, and a backend may be down for a while.
    async fn is_as_before(&self) -> Option<bool> {
        Some(match &self.good_token {
            Some(header) => self.probe(ProbeToken::Header(header.clone())).await?.was_admitted(),
            None => self.probe(ProbeToken::None).await?.status() == self.protection.refusal.status(),
        })
    }
}

pub fn describe(result: &ProbeResult) -> String {
    if result.was_served() { "was accepted".to_owned() } else { format!("got {}", result.response.summary()) }
}
