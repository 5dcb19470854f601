//! Finds out whether a server is protected, and what it shows to a client that has no token.

use http::header::AUTHORIZATION;
use http::{HeaderValue, Method};
use mcp_proctor_reports::Secrets;
use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::wire::{BufferedRequest, BufferedResponse};

use super::published::PublishedMetadata;
use crate::connect::Connector;
use crate::connect::oauth::http::OAuthHttp;
use crate::connect::oauth::probe::{AccessProbe, ProbeResult, ProbeToken};
use crate::connect::oauth::sign_in::SignInRecord;

/// The server under test, with our means of reaching it and its authorization server.
pub struct Subject<'a> {
    pub connector: &'a Connector,
    pub http: OAuthHttp,
}

/// How a protected server treats a client without a token, in one revision.
pub struct Protection {
    pub revision: Revision,
    /// A request without a token that the server refused.
    pub refusal: ProbeResult,
    /// Whether the handshake or `tools/list` needs a token, so that tokens can be tested without calling a tool.
    pub probe_needs_token: bool,
    pub published: PublishedMetadata,
}

/// Why no protection was found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NoProtection {
    /// The server has refused no request for lack of a token.
    Open,
    /// A request without a token was neither served nor refused.
    Unanswered,
}

impl<'a> Subject<'a> {
    /// Returns `None` if the target has no URL. New tokens go to the secrets of the target's credentials, if it has any.
    pub fn new(connector: &'a Connector, run_secrets: &Secrets) -> Option<Subject<'a>> {
        let secrets = connector.target.credentials.as_ref().map_or(run_secrets, |credentials| &credentials.secrets);
        Some(Subject { connector, http: OAuthHttp::for_target(&connector.target, secrets)? })
    }

    /// The `Authorization` header of our sign-in, or the one that the user gave.
    pub fn authorization(&self) -> Option<HeaderValue> {
        match self.connector.access() {
            Some(access) => Some(access.bearer().header()),
            None => self.connector.target.headers.get(AUTHORIZATION).cloned(),
        }
    }

    pub fn has_credentials(&self) -> bool {
        self.authorization().is_some()
    }

    /// What the authorization server sent during our sign-in. One that failed may still have a record.
    pub async fn sign_in_record(&self) -> Option<SignInRecord> {
        match self.connector.access() {
            Some(access) => Some(access.lock().await.sign_in.record().clone()),
            None => self.connector.failed_sign_in()?.record.as_deref().cloned(),
        }
    }

    /// Probes the server with a token. Returns `None` if it does not answer, or stays overloaded.
    pub async fn probe(&self, revision: Revision, token: ProbeToken) -> Option<ProbeResult> {
        AccessProbe::run(&self.connector.target, revision, token).await.ok().filter(|result| !result.is_overloaded())
    }

    pub async fn find_protection(&self, revision: Revision) -> Result<Protection, NoProtection> {
        let without_token = self.probe_without_token(revision).await.ok_or(NoProtection::Unanswered)?;
        // A server that refuses with a wrong status is told from a broken one by its serving us when we have a token.
        let probe_needs_token =
            without_token.was_refused() || (!without_token.was_admitted() && self.admits_our_token(revision).await);
        let refusal = match self.earlier_refusal() {
            _ if probe_needs_token => without_token,
            Some(earlier) => earlier,
            None if without_token.was_admitted() => return Err(NoProtection::Open),
            None => return Err(NoProtection::Unanswered),
        };
        let published = PublishedMetadata::fetch(&self.http, &refusal, revision).await;
        Ok(Protection { revision, refusal, probe_needs_token, published })
    }

    /// An answer that would be a fault counts only if it repeats.
    async fn probe_without_token(&self, revision: Revision) -> Option<ProbeResult> {
        let is_right = |result: &ProbeResult| result.was_admitted() || result.status() == 401;
        let first = self.probe(revision, ProbeToken::None).await?;
        if is_right(&first) {
            return Some(first);
        }
        self.probe(revision, ProbeToken::None)
            .await
            .filter(|second| is_right(second) || second.status() == first.status())
    }

    pub async fn admits_our_token(&self, revision: Revision) -> bool {
        let Some(header) = self.authorization() else { return false };
        self.probe(revision, ProbeToken::Header(header)).await.is_some_and(|result| result.was_admitted())
    }

    /// The 401 that another scenario got, such as for a tool's call. Only its headers were kept.
    fn earlier_refusal(&self) -> Option<ProbeResult> {
        let headers = self.connector.challenge()?.clone();
        Some(ProbeResult {
            request: BufferedRequest::new(Method::POST, self.http.endpoint.clone()),
            response: BufferedResponse { headers, ..BufferedResponse::empty(401) },
            reply: None,
        })
    }
}
