//! Finds the authorization server that an MCP server names, and checks that its metadata can be trusted.

use mcp_proctor_scenarios::json::brief;
use serde_json::{Value, json};
use url::Url;

use super::error::{SignInError, SignInStep};
use crate::connect::oauth::discovery::{find_issuer_metadata, find_resource_metadata, string_list};
use crate::connect::oauth::http::OAuthHttp;
use crate::connect::oauth::urls::{at_origin, identifies, is_secure, without_query};
use crate::judge::challenge::Challenge;

#[derive(Clone, Debug)]
pub struct AuthorizationServer {
    /// Its identifier, as the MCP server gave it.
    pub issuer: String,
    pub metadata: Value,
    /// The value of the `resource` parameter, which names the MCP server that a token is for.
    pub resource: String,
    /// The scopes that the MCP server lists in its own metadata.
    pub supported_scopes: Vec<String>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum EndpointError {
    #[error("the authorization server has no `{0}`")]
    Missing(&'static str),
    #[error("{0} does not use HTTPS")]
    NotHttps(String),
}

impl AuthorizationServer {
    /// Takes the first authorization server that the MCP server names, or `pinned_issuer` if it names that one.
    pub async fn discover(
        http: &OAuthHttp,
        challenge: &Challenge,
        pinned_issuer: Option<&str>,
    ) -> Result<AuthorizationServer, SignInError> {
        let step = SignInStep::ResourceMetadata;
        let search = find_resource_metadata(http, challenge).await;
        let resource_metadata = match search.document() {
            Some(document) => document.clone(),
            None if search.inconclusive || challenge.resource_metadata.is_some() => {
                return Err(step.failed(search.describe_misses()));
            }
            // In 2025-03-26 a server has no resource metadata, and is its own authorization server.
            None => json!({
                "resource": without_query(&http.endpoint),
                "authorization_servers": [http.endpoint.origin().ascii_serialization()],
            }),
        };

        let resource = resource_metadata["resource"].as_str().unwrap_or_default();
        if !identifies(resource, &http.endpoint) {
            let found = brief(resource_metadata.get("resource"));
            return Err(step.failed(format!("its `resource` is {found}, which is not the server's URL")));
        }
        let issuers = string_list(&resource_metadata, "authorization_servers");
        let Some(issuer) = issuers.into_iter().find(|issuer| pinned_issuer.is_none_or(|pinned| pinned == *issuer))
        else {
            let wanted = pinned_issuer.unwrap_or("an authorization server");
            let found = brief(resource_metadata.get("authorization_servers"));
            return Err(step.failed(format!("it does not name {wanted}; its `authorization_servers` is {found}")));
        };

        let is_own_issuer = search.found.is_none();
        Ok(AuthorizationServer {
            issuer: issuer.to_owned(),
            metadata: issuer_metadata(http, issuer, is_own_issuer).await?,
            resource: resource.to_owned(),
            supported_scopes: string_list(&resource_metadata, "scopes_supported")
                .into_iter()
                .map(String::from)
                .collect(),
        })
    }

    /// Whether a flag in the metadata is `true`.
    pub fn advertises(&self, flag: &str) -> bool {
        self.metadata[flag] == true
    }

    /// Whether a list in the metadata has this value.
    pub fn lists(&self, member: &str, value: &str) -> bool {
        string_list(&self.metadata, member).contains(&value)
    }

    /// The URL in a member of the metadata, such as `token_endpoint`.
    pub fn endpoint(&self, member: &'static str) -> Result<Url, EndpointError> {
        let url = self.metadata[member].as_str().and_then(|url| Url::parse(url).ok());
        let url = url.ok_or(EndpointError::Missing(member))?;
        if !is_secure(&url) {
            return Err(EndpointError::NotHttps(url.into()));
        }
        Ok(url)
    }
}

/// Fetches an issuer's metadata. `is_own_issuer` means that no metadata named the issuer: it is the MCP server's origin.
async fn issuer_metadata(http: &OAuthHttp, issuer: &str, is_own_issuer: bool) -> Result<Value, SignInError> {
    let step = SignInStep::IssuerMetadata;
    let url = Url::parse(issuer).map_err(|_| step.failed(format!("the issuer `{issuer}` is not a URL")))?;
    let search = find_issuer_metadata(http, &url).await;
    match search.document() {
        Some(metadata) if metadata["issuer"] == issuer => Ok(metadata.clone()),
        // We derived this identifier ourselves, so the server may as well write it with a final slash.
        Some(metadata) if is_own_issuer && metadata["issuer"] == url.as_str() => Ok(metadata.clone()),
        Some(metadata) => {
            Err(step.failed(format!("its `issuer` is {}, and not \"{issuer}\"", brief(metadata.get("issuer")))))
        }
        // 2025-03-26 has default paths for a server that publishes nothing.
        None if is_own_issuer && !search.inconclusive => Ok(json!({
            "issuer": issuer,
            "authorization_endpoint": at_origin(&url, "/authorize").as_str(),
            "token_endpoint": at_origin(&url, "/token").as_str(),
            "registration_endpoint": at_origin(&url, "/register").as_str(),
            "code_challenge_methods_supported": ["S256"],
        })),
        None => Err(step.failed(search.describe_misses())),
    }
}
