//! Fetches all that a protected server publishes about its authorization, for `metadata` to judge.

use http::Method;
use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::wire::{BufferedExchange, BufferedRequest};
use serde_json::Value;
use url::Url;

use crate::connect::oauth::discovery::{MetadataSearch, find_issuer_metadata, find_resource_metadata, string_list};
use crate::connect::oauth::http::OAuthHttp;
use crate::connect::oauth::probe::ProbeResult;
use crate::connect::oauth::urls::at_origin;
use crate::judge::challenge::Challenge;

/// How many of the authorization servers that a server names are judged.
const MAX_ISSUERS: usize = 3;
/// Where a server of 2025-03-26 that publishes no metadata must have its OAuth endpoints.
pub const DEFAULT_ENDPOINTS: [(Method, &str); 2] = [(Method::GET, "/authorize"), (Method::POST, "/token")];

pub struct PublishedMetadata {
    /// The challenge in the server's refusal. It is empty if there was none.
    pub challenge: Challenge,
    pub resource: MetadataSearch,
    /// The authorization servers that the resource metadata names.
    pub issuers: Vec<NamedIssuer>,
    /// The authorization server metadata at the server's own origin, where 2025-03-26 has it.
    pub own_issuer: MetadataSearch,
    /// The answers of [`DEFAULT_ENDPOINTS`] to empty requests. They are tried only if no metadata was found.
    pub default_endpoints: Vec<BufferedExchange>,
}

pub struct NamedIssuer {
    /// The identifier as the resource metadata spells it.
    pub name: String,
    pub url: Url,
    pub metadata: MetadataSearch,
}

impl PublishedMetadata {
    pub async fn fetch(http: &OAuthHttp, refusal: &ProbeResult, revision: Revision) -> PublishedMetadata {
        let challenge = refusal.challenge().unwrap_or_default();
        let resource = find_resource_metadata(http, &challenge).await;

        let names = string_list(resource.document().unwrap_or(&Value::Null), "authorization_servers");
        let mut issuers = Vec::new();
        for name in names {
            if let Some(url) = parse_issuer(name)
                && issuers.len() < MAX_ISSUERS
            {
                let metadata = find_issuer_metadata(http, &url).await;
                issuers.push(NamedIssuer { name: name.to_owned(), url, metadata });
            }
        }

        let mut own_issuer = MetadataSearch::default();
        if resource.found.is_none() || !revision.has_resource_metadata() {
            own_issuer = find_issuer_metadata(http, &at_origin(&http.endpoint, "/")).await;
        }

        let mut default_endpoints = Vec::new();
        if resource.found.is_none() && own_issuer.found.is_none() {
            for (method, path) in DEFAULT_ENDPOINTS {
                if let Ok(exchange) =
                    http.send_with_retries(BufferedRequest::new(method, at_origin(&http.endpoint, path))).await
                {
                    default_endpoints.push(exchange);
                }
            }
        }
        PublishedMetadata { challenge, resource, issuers, own_issuer, default_endpoints }
    }

    /// Whether the server is its own authorization server and has no resource metadata, which only 2025-03-26 allows.
    pub fn is_own_issuer(&self) -> bool {
        // An OAuth endpoint answers an empty request with 400. A server that wants a key on every path answers 401.
        let has_default_endpoint = self.default_endpoints.iter().any(|exchange| exchange.response.status == 400);
        !self.claims_resource_metadata() && (self.own_issuer.found.is_some() || has_default_endpoint)
    }

    /// Whether there is any sign of OAuth. A server that only wants a fixed key is not held to OAuth's rules.
    pub fn shows_oauth(&self) -> bool {
        self.claims_resource_metadata() || self.is_own_issuer()
    }

    fn claims_resource_metadata(&self) -> bool {
        self.resource.found.is_some() || self.challenge.resource_metadata.is_some()
    }
}

/// Reads an issuer identifier, which is an HTTP URL with no query and no fragment.
pub fn parse_issuer(name: &str) -> Option<Url> {
    let url = Url::parse(name).ok()?;
    let is_identifier = url.scheme().starts_with("http") && url.query().is_none() && url.fragment().is_none();
    is_identifier.then_some(url)
}
