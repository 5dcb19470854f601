//! The authorization server to sign in at, once its metadata has been checked.

use mcp_proctor_mock::oauth::uri::{at_origin, identifies, is_secure};
use mcp_proctor_scenarios::json::brief;
use serde_json::{Value, json};
use url::{Position, Url};

use super::{Failure, Step};
use crate::connect::oauth::discovery::texts;
use crate::connect::oauth::web::Web;
use crate::judge::challenge::Challenge;

#[derive(Clone, Debug)]
pub struct Authority {
    pub issuer: String,
    pub metadata: Value,
    /// The MCP server, as the `resource` parameter names it.
    pub resource: String,
    /// The scopes in the resource metadata.
    pub scope: Option<String>,
}

impl Authority {
    pub async fn discover(web: &Web, challenge: &Challenge, pinned: Option<&str>) -> Result<Authority, Failure> {
        let fail = |why: String| Step::ResourceMetadata.failed(why);
        let search = web.resource_metadata(challenge).await;
        let origin = web.endpoint.origin().ascii_serialization();
        // In 2025-03-26 a server has no resource metadata, and is its own authorization server.
        let implied = json!({ "resource": web.endpoint[..Position::AfterPath], "authorization_servers": [origin] });
        let described = match search.document() {
            Some(document) => document,
            None if search.inconclusive || challenge.resource_metadata.is_some() => return Err(fail(search.why_not())),
            None => &implied,
        };
        let resource = described["resource"].as_str().filter(|resource| identifies(resource, &web.endpoint));
        let resource = resource.ok_or_else(|| {
            fail(format!("its `resource` is {}, which is not the server's URL", brief(described.get("resource"))))
        })?;
        let issuers = texts(described, "authorization_servers");
        let issuer = issuers.iter().find(|issuer| pinned.is_none_or(|pinned| pinned == **issuer)).ok_or_else(|| {
            let wanted = pinned.unwrap_or("an authorization server");
            fail(format!("it does not name {wanted}, but {}", brief(described.get("authorization_servers"))))
        })?;
        let scope = Some(texts(described, "scopes_supported").join(" ")).filter(|scope| !scope.is_empty());
        let metadata = issuer_metadata(web, issuer, search.found.is_none()).await;
        let metadata = metadata.map_err(|why| Step::IssuerMetadata.failed(why))?;
        Ok(Authority { issuer: (*issuer).to_owned(), metadata, resource: resource.to_owned(), scope })
    }

    pub(super) fn require_pkce(&self) -> Result<(), Failure> {
        if texts(&self.metadata, "code_challenge_methods_supported").contains(&"S256") {
            return Ok(());
        }
        Err(Step::IssuerMetadata.failed("`code_challenge_methods_supported` does not list S256"))
    }

    pub fn advertises(&self, flag: &str) -> bool {
        self.metadata[flag] == true
    }

    pub fn endpoint(&self, member: &str) -> Result<Url, String> {
        let url = self.metadata[member].as_str().and_then(|url| Url::parse(url).ok());
        let url = url.ok_or_else(|| format!("the authorization server has no `{member}`"))?;
        if is_secure(&url) { Ok(url) } else { Err(format!("{url} does not use HTTPS")) }
    }
}

async fn issuer_metadata(web: &Web, issuer: &str, implied: bool) -> Result<Value, String> {
    let url = Url::parse(issuer).map_err(|_| format!("the issuer `{issuer}` is not a URL"))?;
    let search = web.issuer_metadata(&url).await;
    match search.document() {
        Some(metadata) if metadata["issuer"] == issuer => Ok(metadata.clone()),
        // Nobody told us how the server spells its own origin.
        Some(metadata) if implied && metadata["issuer"] == url.as_str() => Ok(metadata.clone()),
        Some(metadata) => Err(format!("its `issuer` is {}, and not \"{issuer}\"", brief(metadata.get("issuer")))),
        None if implied && !search.inconclusive => Ok(json!({
            "issuer": issuer,
            "authorization_endpoint": at_origin(&url, "/authorize").as_str(),
            "token_endpoint": at_origin(&url, "/token").as_str(),
            "registration_endpoint": at_origin(&url, "/register").as_str(),
            "code_challenge_methods_supported": ["S256"],
        })),
        None => Err(search.why_not()),
    }
}
