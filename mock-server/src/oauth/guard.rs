//! The mock as an OAuth protected resource: its metadata, and the check of each request.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use mcp_proctor_scenarios::json;
use mcp_proctor_scenarios::wire::RequestHead;
use serde_json::{Value, json};

use super::issuer::Core;
use super::setup::edited;
use super::uri::{at_origin, identifies};
use super::{Call, Change, Endpoint, Issuer, Log, Objection, Reply, ResourceLapse, ResourceSetup, Setup, Visit};
use crate::paths::{ENDPOINT, SSE_ENDPOINT, SSE_MESSAGES};

/// The paths at which the mock speaks MCP. All others are the guard's own.
const MCP_PATHS: [&str; 3] = [ENDPOINT, SSE_ENDPOINT, SSE_MESSAGES];

/// Stands in front of the MCP endpoint. Its authorization servers stop when it is dropped.
pub struct Guard {
    setup: ResourceSetup,
    authority: Authority,
    /// Whether the setup's `then` has happened.
    changed: AtomicBool,
    log: Log,
}

enum Authority {
    Cohosted(Arc<Core>),
    Apart { first: Issuer, second: Option<Issuer> },
}

impl std::fmt::Debug for Guard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Guard").field("setup", &self.setup).finish_non_exhaustive()
    }
}

impl Guard {
    /// Starts the authorization server at `address`, unless the setup has it share the MCP server's origin.
    pub async fn start(setup: Setup, address: SocketAddr) -> io::Result<Guard> {
        let log = Log::default();
        let listen = |address| Issuer::listen(address, setup.issuer.clone(), log.clone());
        let authority = if setup.issuer.cohosted {
            Authority::Cohosted(Arc::new(Core::new(setup.issuer.clone(), log.clone())?))
        } else {
            let moves = setup.resource.then == Some(Change::Move);
            let second = if moves { Some(listen(SocketAddr::new(address.ip(), 0)).await?) } else { None };
            Authority::Apart { first: listen(address).await?, second }
        };
        Ok(Guard { setup: setup.resource, authority, changed: AtomicBool::new(false), log })
    }

    /// Every request so far, to the guard and to its authorization servers.
    pub fn visits(&self) -> Vec<Visit> {
        self.log.visits()
    }

    /// The identifier of the authorization server, for an MCP server at `origin`.
    pub fn issuer_url(&self, origin: &str) -> String {
        self.issuer(origin).1
    }

    /// The authorization server that the guard now trusts, and its identifier.
    fn issuer(&self, origin: &str) -> (&Core, String) {
        let issuer = match &self.authority {
            Authority::Cohosted(core) => return (core, core.identifier(origin)),
            Authority::Apart { second: Some(second), .. } if self.changed.load(Ordering::SeqCst) => second,
            Authority::Apart { first, .. } => first,
        };
        (&issuer.core, issuer.url())
    }

    /// The guard's own response to a request, or `None` if the MCP server may serve it.
    pub fn intercept(&self, head: &RequestHead, body: Bytes) -> Option<http::Response<Bytes>> {
        let response = match Call::received(head, body) {
            Some(request) => self.screen(request)?,
            None => Reply::empty(400),
        };
        Some(response.into_response())
    }

    /// The guard's own answer to a request, or none if the MCP server may serve it.
    pub(crate) fn screen(&self, call: Call) -> Option<Reply> {
        let path = call.url.path();
        let (endpoint, reply) = match &self.authority {
            _ if MCP_PATHS.contains(&path) => (Endpoint::Mcp, self.check(&call)),
            _ if self.setup.metadata_at.as_deref() == Some(path) => {
                (Endpoint::ResourceMetadata, Some(self.metadata(&call.origin())))
            }
            Authority::Cohosted(core) => return Some(core.answer(call)),
            Authority::Apart { .. } => (Endpoint::Other, Some(Reply::empty(404))),
        };
        self.log.push(Visit::new(endpoint, call, reply.clone()));
        reply
    }

    fn metadata(&self, origin: &str) -> Reply {
        let metadata = json!({
            "resource": format!("{origin}{ENDPOINT}"),
            "authorization_servers": [self.issuer(origin).1],
            "scopes_supported": Some(&self.setup.scopes).filter(|scopes| !scopes.is_empty()),
            "bearer_methods_supported": ["header"],
        });
        Reply::document(200, edited(metadata, &self.setup.metadata, origin))
    }

    fn lapses(&self, lapse: ResourceLapse) -> bool {
        self.setup.lapses.contains(&lapse)
    }

    fn check(&self, call: &Call) -> Option<Reply> {
        let body = call.json();
        let messages = body.as_array().map_or(std::slice::from_ref(&body), Vec::as_slice);
        let methods = || messages.iter().map(|message| message["method"].as_str().unwrap_or(call.method.as_str()));
        let in_session = call.headers.contains_key("mcp-session-id") && self.lapses(ResourceLapse::TrustsSessions);
        if in_session || (!messages.is_empty() && methods().all(|name| self.setup.open.iter().any(|open| open == name)))
        {
            return None;
        }
        let needed = methods().find_map(|name| self.setup.method_scopes.get(name)).unwrap_or(&self.setup.scopes);
        let objection = self.admit(call, needed).err()?;
        let right = if objection == Objection::Scope { 403 } else { 401 };
        let status = self.setup.statuses.get(&objection).copied().unwrap_or(right);
        (status != 200).then(|| self.challenge(call, objection, status, needed))
    }

    fn admit(&self, call: &Call, needed: &[String]) -> Result<(), Objection> {
        let in_query = call.url.query_pairs().find(|(name, _)| name == "access_token");
        let in_query = in_query.filter(|_| self.lapses(ResourceLapse::TakesQueryToken)).map(|(_, token)| token);
        let unusable = if call.headers.contains_key(AUTHORIZATION) { Objection::Invalid } else { Objection::Absent };
        let token = call.credentials("Bearer").or(in_query.as_deref()).ok_or(unusable)?;
        let tokens = &self.issuer(&call.origin()).0.access_tokens;
        let mut claims = tokens.get(token).ok_or(Objection::Invalid)?;
        if claims.has_expired() {
            return Err(Objection::Expired);
        }
        // A token has no audience if its client, as in 2025-03-26, named no resource.
        let endpoint = at_origin(&call.url, ENDPOINT);
        if !claims.grant.aud.as_ref().is_none_or(|aud| identifies(aud, &endpoint)) {
            return Err(Objection::Audience);
        }
        let granted = |scope: &String| claims.grant.scope.split(' ').any(|granted| granted == scope);
        if !needed.iter().all(granted) || self.lapses(ResourceLapse::Insatiable) {
            return Err(Objection::Scope);
        }
        if !self.changed.swap(true, Ordering::SeqCst) && self.setup.then == Some(Change::Expire) {
            claims.exp = claims.iat;
            tokens.put(token, claims);
        }
        Ok(())
    }

    fn challenge(&self, call: &Call, objection: Objection, status: u16, needed: &[String]) -> Reply {
        let (error, why) = match objection {
            Objection::Absent => (None, "a bearer token is needed"),
            Objection::Invalid => (Some("invalid_token"), "the token is not valid"),
            Objection::Expired => (Some("invalid_token"), "the token has expired"),
            Objection::Audience => (Some("invalid_token"), "the token is for another resource"),
            Objection::Scope => (Some("insufficient_scope"), "the token lacks a scope"),
        };
        let origin = call.origin();
        let parameters = json!({
            "error": error,
            "resource_metadata": self.setup.metadata_at.as_ref().map(|path| format!("{origin}{path}")),
            "scope": (!needed.is_empty()).then(|| needed.join(" ")),
        });
        let edits = if objection == Objection::Scope { &self.setup.scope_challenge } else { &self.setup.challenge };
        let quoted = |(name, value): (String, Value)| format!("{name}={}", Value::from(json::text(&value)));
        let parameters: Vec<String> = edited(parameters, edits, &origin).into_iter().map(quoted).collect();
        let reply = Reply::error(status, error.unwrap_or("unauthorized"), why);
        match &self.setup.scheme {
            Some(scheme) => reply.with(WWW_AUTHENTICATE, format!("{scheme} {}", parameters.join(", ")).trim_end()),
            None => reply,
        }
    }
}
