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

    /// Probes the server with a token. Returns `None` if it does not answer.
    pub async fn probe(&self, revision: Revision, token: ProbeToken) -> Option<ProbeResult> {
        AccessProbe::run(&self.connector.target, revision, token).await.ok()
    }

    /// Returns `None` if the server has refused no request for lack of a token.
    pub async fn find_protection(&self, revision: Revision) -> Option<Protection> {
        let without_token = self.probe(revision, ProbeToken::None).await?;
        // A server that refuses with a wrong status is told from a broken one by its serving us when we have a token.
        let probe_needs_token =
            without_token.was_refused() || (!without_token.was_admitted() && self.admits_our_token(revision).await);
        let refusal = if probe_needs_token { without_token } else { self.earlier_refusal()? };
        let published = PublishedMetadata::fetch(&self.http, &refusal, revision).await;
        Some(Protection { revision, refusal, probe_needs_token, published })
    }

    async fn admits_our_token(&self, revision: Revision) -> bool {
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
