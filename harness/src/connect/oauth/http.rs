//! Sends the HTTP requests of a sign-in. It checks where each may go, and notes the secrets in it for masking.

use std::net::IpAddr;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use mcp_proctor_reports::Secrets;
use mcp_proctor_scenarios::wire::{BufferedExchange, BufferedRequest, BufferedResponse, is_loopback};
use serde_json::Value;
use url::{Host, Url, form_urlencoded};

use super::address_policy::{self, ForbiddenUrl, Zone};
use super::network::Network;
use super::retry::with_retries;
use super::urls::without_query;
use crate::Error;
use crate::connect::target::Target;
use crate::judge::oauth::secrets;

/// Makes one HTTP request, and follows no redirect. Tests put their own agents in place of the network.
pub trait HttpAgent: Send + Sync {
    /// If there are any `addresses`, the URL's host must be reached at one of them and not resolved again.
    fn fetch(&self, request: BufferedRequest, addresses: Vec<IpAddr>)
    -> BoxFuture<'_, Result<BufferedResponse, Error>>;
}

/// Why a request of a sign-in got no usable response.
#[derive(Clone, Debug, thiserror::Error)]
pub enum RequestError {
    #[error("mcp-proctor sends no request there: {0}")]
    Forbidden(#[from] ForbiddenUrl),
    #[error("{url}: {error}")]
    Failed { url: String, error: Error },
    #[error("{url} is more than {limit} redirects away")]
    TooManyRedirects { url: String, limit: usize },
}

/// The HTTP client for signing in to one MCP server.
#[derive(Clone)]
pub struct OAuthHttp {
    /// The MCP server's URL.
    pub endpoint: Url,
    agent: Arc<dyn HttpAgent>,
    /// The user's own headers, which go only to the MCP server's origin.
    user_headers: HeaderMap,
    secrets: Secrets,
    /// The issuer that the user named, which may be at any address.
    pinned_issuer: Option<Url>,
}

impl OAuthHttp {
    /// Every credential that is sent or received will be added to `secrets`.
    pub fn new(endpoint: Url, user_headers: HeaderMap, agent: Arc<dyn HttpAgent>, secrets: Secrets) -> OAuthHttp {
        OAuthHttp { endpoint, agent, user_headers, secrets, pinned_issuer: None }
    }

    /// The client for a target, or `None` if the target has no URL. It never sends the target's `Authorization` header.
    pub(crate) fn for_target(target: &Target, secrets: &Secrets) -> Option<OAuthHttp> {
        let mut user_headers = target.headers.clone();
        user_headers.remove(AUTHORIZATION);
        let issuer = target.credentials.as_ref().and_then(|credentials| credentials.plan.issuer.as_ref());
        Some(OAuthHttp {
            endpoint: target.http_url()?.clone(),
            agent: Arc::new(Network { timeout: target.timeouts.reply }),
            user_headers,
            secrets: secrets.clone(),
            pinned_issuer: issuer.and_then(|issuer| issuer.parse().ok()),
        })
    }

    pub async fn send(&self, mut request: BufferedRequest) -> Result<BufferedExchange, RequestError> {
        let mut addresses = Vec::new();
        if request.url.origin() == self.endpoint.origin() {
            // Where both have a header of one name, the request's own is kept.
            let own_headers = std::mem::replace(&mut request.headers, self.user_headers.clone());
            request.headers.extend(own_headers);
        } else {
            addresses = self.permitted_addresses(&request.url).await?;
        }
        secrets::note_request(&request, &self.secrets);
        match self.agent.fetch(request.clone(), addresses).await {
            Ok(response) => {
                secrets::note_response(&response, &self.secrets);
                Ok(BufferedExchange { request, response })
            }
            Err(error) => Err(RequestError::Failed { url: without_query(&request.url).to_owned(), error }),
        }
    }

    /// Like [`OAuthHttp::send`], but asks again after a failure that may pass.
    pub(crate) async fn send_with_retries(&self, request: BufferedRequest) -> Result<BufferedExchange, RequestError> {
        with_retries(|| self.send(request.clone()), |exchange| exchange.response.status).await
    }

    /// Where the credentials of this sign-in are noted, for masking.
    pub(crate) fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// Resolves a URL that the server named, and checks that the server may send us there.
    async fn permitted_addresses(&self, url: &Url) -> Result<Vec<IpAddr>, ForbiddenUrl> {
        address_policy::check_form(url)?;
        if self.pinned_issuer.as_ref().is_some_and(|issuer| issuer.origin() == url.origin()) {
            return Ok(Vec::new());
        }
        let addresses = resolve(url).await;
        address_policy::check(self.server_zone().await, url, &addresses)?;
        Ok(addresses)
    }

    async fn server_zone(&self) -> Zone {
        if is_loopback(&self.endpoint) {
            return Zone::Loopback;
        }
        let farthest = resolve(&self.endpoint).await.into_iter().map(Zone::of).max().unwrap_or(Zone::Public);
        // Whoever owns a name can make it resolve to loopback, so that earns no more trust than a private address.
        farthest.max(Zone::Private)
    }
}

/// The addresses of a URL's host. There are none if the name does not resolve, which is normal behind a proxy.
async fn resolve(url: &Url) -> Vec<IpAddr> {
    match url.host() {
        Some(Host::Ipv4(address)) => vec![address.into()],
        Some(Host::Ipv6(address)) => vec![address.into()],
        Some(Host::Domain(name)) => match tokio::net::lookup_host((name, 0)).await {
            Ok(found) => found.map(|address| address.ip()).collect(),
            Err(_) => Vec::new(),
        },
        None => Vec::new(),
    }
}

/// A GET of a JSON document.
pub fn get_json(url: Url) -> BufferedRequest {
    let mut request = BufferedRequest::new(Method::GET, url);
    request.headers.insert(ACCEPT, HeaderValue::from_static("application/json"));
    request
}

pub fn post_json(url: Url, body: &Value) -> BufferedRequest {
    post(url, "application/json", body.to_string())
}

pub fn post_form(url: Url, fields: &[(&str, &str)]) -> BufferedRequest {
    let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
    post(url, "application/x-www-form-urlencoded", form)
}

fn post(url: Url, content_type: &'static str, body: String) -> BufferedRequest {
    let mut request = BufferedRequest { method: Method::POST, body: body.into(), ..get_json(url) };
    request.headers.insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    request
}

/// The `Authorization` header that carries a token.
pub fn bearer_header(token: &str) -> Result<HeaderValue, Error> {
    let Ok(mut header) = HeaderValue::from_str(&format!("Bearer {token}")) else {
        return Err(Error::Input("the token has a character that no HTTP header can hold".to_owned()));
    };
    header.set_sensitive(true);
    Ok(header)
}
