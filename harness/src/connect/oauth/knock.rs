//! The harmless requests with which we find out whether a server lets us in.

use http::header::{ACCEPT, AUTHORIZATION};
use http::{HeaderValue, Method};
use mcp_proctor_mock::oauth::{Call, Endpoint, Visit};
use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::wire::{headers, meta};
use serde_json::{Value, json};

use super::web::{Answered, Web, post_json};
use crate::judge::challenge::Challenge;
use crate::tools::client_info;

/// A conversation of which only the HTTP side matters.
#[derive(Clone)]
pub struct Knocker<'a> {
    web: &'a Web,
    revision: Revision,
    session: Option<HeaderValue>,
    /// The `Authorization` header of the next request.
    pub authorization: Option<HeaderValue>,
    /// A token for the query string. Never a real one.
    pub query_token: Option<String>,
}

pub fn bearer(token: &str) -> Result<HeaderValue, String> {
    let mut header = HeaderValue::from_str(&format!("Bearer {token}"))
        .map_err(|_| "the token has a character that no HTTP header can hold")?;
    header.set_sensitive(true);
    Ok(header)
}

/// Whether the server carried a request out, whether it answered with JSON or with an event stream.
pub fn was_served(visit: &Visit) -> bool {
    let has_result = |body: &[u8]| String::from_utf8_lossy(body).contains("\"result\"");
    visit
        .reply
        .as_ref()
        .is_some_and(|reply| reply.is_success() && (visit.call.body.is_empty() || has_result(&reply.body)))
}

pub fn is_refusal(visit: &Visit) -> bool {
    matches!(visit.status(), Some(401 | 403)) || (!was_served(visit) && Challenge::read(&visit.headers()).is_ok())
}

impl<'a> Knocker<'a> {
    pub fn new(web: &'a Web, revision: Revision, authorization: Option<HeaderValue>) -> Self {
        Knocker { web, revision, session: None, authorization, query_token: None }
    }

    /// The first request that is not served, of the opening one and a listing, or else the listing.
    pub async fn knock(mut self) -> Result<Visit, String> {
        let opening = self.open().await?;
        let last = if was_served(&opening) { self.list().await } else { Ok(opening) };
        self.close().await;
        last
    }

    pub async fn open(&mut self) -> Result<Visit, String> {
        if self.revision.is_modern() {
            return self.request("server/discover", json!({})).await;
        }
        let params = json!({ "protocolVersion": self.revision, "capabilities": {}, "clientInfo": client_info() });
        let opening = self.request("initialize", params).await?;
        if was_served(&opening) {
            self.session = opening.headers().get(headers::SESSION_ID).cloned();
            self.post(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })).await?;
        }
        Ok(opening)
    }

    pub async fn list(&self) -> Result<Visit, String> {
        self.request("tools/list", json!({})).await
    }

    /// A request with no body in the session, if there is one.
    pub async fn in_session(&self, method: Method) -> Option<Visit> {
        self.session.as_ref()?;
        self.send(Call::new(method, self.web.endpoint.clone())).await.ok()
    }

    pub async fn close(self) {
        self.in_session(Method::DELETE).await;
    }

    async fn request(&self, method: &str, mut params: Value) -> Result<Visit, String> {
        if self.revision.is_modern() {
            params["_meta"] = json!({
                meta::PROTOCOL_VERSION: self.revision,
                meta::CLIENT_CAPABILITIES: {},
                meta::CLIENT_INFO: client_info(),
            });
        }
        // No session hears a method twice with success, so the method will do as the id.
        self.post(&json!({ "jsonrpc": "2.0", "id": method, "method": method, "params": params })).await
    }

    async fn post(&self, message: &Value) -> Result<Visit, String> {
        let mut call = post_json(self.web.endpoint.clone(), message);
        let method = message["method"].as_str().filter(|_| self.revision.is_modern());
        call.headers.extend(method.and_then(|method| Some((headers::METHOD, method.parse().ok()?))));
        self.send(call).await
    }

    async fn send(&self, mut call: Call) -> Result<Visit, String> {
        call.headers.insert(ACCEPT, headers::JSON_OR_STREAM);
        if self.revision.has_version_header() && call.json()["method"] != "initialize" {
            call.headers.insert(headers::PROTOCOL_VERSION, HeaderValue::from_static(self.revision.as_str()));
        }
        if let Some(session) = &self.session {
            call.headers.insert(headers::SESSION_ID, session.clone());
        }
        if let Some(authorization) = &self.authorization {
            call.headers.insert(AUTHORIZATION, authorization.clone());
        }
        if let Some(token) = &self.query_token {
            call.url.query_pairs_mut().append_pair("access_token", token);
        }
        self.web.send(Endpoint::Mcp, call).await
    }
}
