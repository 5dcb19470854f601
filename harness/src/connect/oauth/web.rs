//! The requests of a sign-in: where they may go, and which of their values are secret.

use std::net::IpAddr;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use mcp_proctor_mock::oauth::uri::is_loopback;
use mcp_proctor_mock::oauth::{Call, Endpoint, Reply, Visit};
use mcp_proctor_reports::Secrets;
use serde_json::Value;
use url::{Host, Url, form_urlencoded};

use super::reach::{Zone, permit};

/// The fields, of requests and of replies, that hold a credential.
const SECRET_FIELDS: [&str; 7] = [
    "access_token",
    "refresh_token",
    "id_token",
    "registration_access_token",
    "client_secret",
    "client_assertion",
    "code_verifier",
];

/// Makes one HTTP request, and follows no redirect.
pub trait Agent: Send + Sync {
    /// If there are `addresses`, they are those of the URL's host, and no others may be used.
    fn fetch(&self, call: Call, addresses: Vec<IpAddr>) -> BoxFuture<'_, Result<Reply, String>>;
}

/// The web as seen from one MCP server.
#[derive(Clone)]
pub struct Web {
    pub endpoint: Url,
    agent: Arc<dyn Agent>,
    /// The user's own headers, which go to the server's origin alone.
    headers: HeaderMap,
    secrets: Secrets,
    /// An issuer that the user named, which may therefore be at any address.
    pub(crate) trusted: Option<Url>,
}

impl Web {
    /// Every credential that passes by is added to `secrets`.
    pub fn new(endpoint: Url, headers: HeaderMap, agent: Arc<dyn Agent>, secrets: Secrets) -> Web {
        Web { endpoint, agent, headers, secrets, trusted: None }
    }

    pub fn keep_secret(&self, secrets: impl IntoIterator<Item = String>) {
        secrets.into_iter().for_each(|secret| self.secrets.add(&secret));
    }

    pub async fn send(&self, endpoint: Endpoint, mut call: Call) -> Result<Visit, String> {
        let mut addresses = Vec::new();
        if call.url.origin() == self.endpoint.origin() {
            let own = self.headers.iter().filter(|(name, _)| !call.headers.contains_key(*name));
            call.headers.extend(own.map(|(name, value)| (name.clone(), value.clone())).collect::<Vec<_>>());
        } else {
            addresses = self.vet(&call.url).await?;
        }
        self.keep_secret(SECRET_FIELDS.iter().chain(&["code"]).filter_map(|name| call.field(name)));
        self.keep_secret(call.credentials("Basic").map(str::to_owned));
        let place = call.url[..url::Position::AfterPath].to_owned();
        let reply = self.agent.fetch(call.clone(), addresses).await.map_err(|why| format!("{place}: {why}"))?;
        if endpoint != Endpoint::Mcp {
            let body = reply.json();
            self.keep_secret(SECRET_FIELDS.iter().filter_map(|name| body[name].as_str().map(str::to_owned)));
        }
        Ok(Visit::new(endpoint, call, Some(reply)))
    }

    /// The addresses of a URL that the server gave us, if it may send us there.
    async fn vet(&self, url: &Url) -> Result<Vec<IpAddr>, String> {
        let refuse = |why| format!("mcp-proctor will not go there: {why}");
        permit(Zone::Public, url, &[]).map_err(refuse)?;
        if self.trusted.as_ref().is_some_and(|trusted| trusted.origin() == url.origin()) {
            return Ok(Vec::new());
        }
        // Whoever owns a name decides what it resolves to, so only the URL itself can put the server on loopback.
        let resolved = resolve(&self.endpoint).await.into_iter().map(Zone::of).max().unwrap_or(Zone::Public);
        let server = if is_loopback(&self.endpoint) { Zone::Loopback } else { resolved.max(Zone::Private) };
        let addresses = resolve(url).await;
        permit(server, url, &addresses).map_err(refuse)?;
        Ok(addresses)
    }
}

/// None if the name does not resolve here, which behind a proxy is normal.
async fn resolve(url: &Url) -> Vec<IpAddr> {
    match url.host() {
        Some(Host::Ipv4(address)) => vec![address.into()],
        Some(Host::Ipv6(address)) => vec![address.into()],
        Some(Host::Domain(name)) => {
            tokio::net::lookup_host((name, 0)).await.into_iter().flatten().map(|address| address.ip()).collect()
        }
        None => Vec::new(),
    }
}

pub fn get(url: Url) -> Call {
    let mut call = Call::new(Method::GET, url);
    call.headers.insert(ACCEPT, HeaderValue::from_static("application/json"));
    call
}

fn post(url: Url, content_type: &'static str, body: String) -> Call {
    let mut call = Call { method: Method::POST, body: body.into(), ..get(url) };
    call.headers.insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    call
}

pub fn post_json(url: Url, body: &Value) -> Call {
    post(url, "application/json", body.to_string())
}

pub fn post_form(url: Url, fields: &[(&str, String)]) -> Call {
    let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
    post(url, "application/x-www-form-urlencoded", form)
}

/// What we ask of the visits that we made ourselves, all of which have a reply.
pub trait Answered {
    fn body(&self) -> Value;
    fn headers(&self) -> HeaderMap;
    fn redirect(&self) -> Option<Url>;
    /// The status, and any OAuth error.
    fn outcome(&self) -> String;
}

impl Answered for Visit {
    fn body(&self) -> Value {
        self.reply.as_ref().map(Reply::json).unwrap_or_default()
    }

    fn headers(&self) -> HeaderMap {
        self.reply.as_ref().map(|reply| reply.headers.clone()).unwrap_or_default()
    }

    fn redirect(&self) -> Option<Url> {
        self.reply.as_ref()?.location(&self.call.url)
    }

    fn outcome(&self) -> String {
        let body = self.body();
        let details = ["error", "error_description"].into_iter().filter_map(|name| body[name].as_str());
        let status = format!("HTTP {}", self.status().unwrap_or_default());
        std::iter::once(status.as_str()).chain(details).collect::<Vec<_>>().join(": ")
    }
}
