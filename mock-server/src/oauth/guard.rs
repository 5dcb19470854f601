//! Makes the mock an OAuth protected resource: serves its metadata, and checks the token of each MCP request.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use mcp_proctor_scenarios::json;
use mcp_proctor_scenarios::wire::{BufferedRequest, BufferedResponse, RequestHead, headers};
use serde_json::{Value, json};
use url::Url;

use super::issuer::{Issuer, IssuerState};
use super::log::{Endpoint, LoggedRequest, RequestLog};
use super::responses::{error_response, json_response};
use super::setup::{Change, ResourceLapse, ResourceSetup, Setup, TokenProblem, edited};
use super::store::Store;
use super::tokens::{Claims, Grant};
use super::uri::{at_origin, identifies};
use crate::paths::{ENDPOINT, SSE_ENDPOINT, SSE_MESSAGES};

/// The paths at which the mock speaks MCP. The guard answers all others itself.
const MCP_PATHS: [&str; 3] = [ENDPOINT, SSE_ENDPOINT, SSE_MESSAGES];

/// Sees each HTTP request before the MCP server does. Its authorization servers stop when it is dropped.
pub struct Guard {
    setup: ResourceSetup,
    issuers: Issuers,
    /// Whether a token has been accepted yet. The setup's `then` takes effect at the first.
    has_accepted_token: AtomicBool,
    /// The user of each session, who is the first to have sent its id.
    session_users: Store<String>,
    log: RequestLog,
}

enum Issuers {
    /// The authorization server shares the MCP server's origin.
    Cohosted(Arc<IssuerState>),
    /// It has a port of its own. With `then: move`, there is a second one that replaces it.
    Separate { first: Issuer, second: Option<Issuer> },
}

impl std::fmt::Debug for Guard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Guard").field("setup", &self.setup).finish_non_exhaustive()
    }
}

impl Guard {
    /// Starts the authorization server at `address`, unless the setup has it share the MCP server's origin.
    pub async fn start(setup: Setup, address: SocketAddr) -> io::Result<Guard> {
        let log = RequestLog::default();
        let issuers = if setup.issuer.cohosted {
            Issuers::Cohosted(Arc::new(IssuerState::new(setup.issuer, log.clone())?))
        } else {
            let first = Issuer::listen(address, setup.issuer.clone(), log.clone()).await?;
            let mut second = None;
            if setup.resource.then == Some(Change::Move) {
                second = Some(Issuer::listen(SocketAddr::new(address.ip(), 0), setup.issuer, log.clone()).await?);
            }
            Issuers::Separate { first, second }
        };
        Ok(Guard {
            setup: setup.resource,
            issuers,
            has_accepted_token: AtomicBool::new(false),
            session_users: Store::new(),
            log,
        })
    }

    /// The requests to the guard and to its authorization servers.
    pub fn log(&self) -> &RequestLog {
        &self.log
    }

    /// The identifier of the authorization server that is now trusted, for an MCP server at `origin`.
    pub fn issuer_url(&self, origin: &str) -> String {
        match &self.issuers {
            Issuers::Cohosted(state) => state.identifier(origin),
            Issuers::Separate { first, second } => self.current(first, second).url(),
        }
    }

    fn trusted_issuer(&self) -> &IssuerState {
        match &self.issuers {
            Issuers::Cohosted(state) => state,
            Issuers::Separate { first, second } => &self.current(first, second).state,
        }
    }

    fn current<'a>(&self, first: &'a Issuer, second: &'a Option<Issuer>) -> &'a Issuer {
        match second {
            Some(second) if self.has_accepted_token.load(Ordering::SeqCst) => second,
            _ => first,
        }
    }

    /// The guard's own response to a request, or `None` if the MCP server may serve it.
    pub fn intercept(&self, head: &RequestHead, body: Bytes) -> Option<http::Response<Bytes>> {
        let response = match BufferedRequest::received(head, body) {
            Some(request) => self.route(request)?,
            None => BufferedResponse::empty(400),
        };
        Some(response.into_http())
    }

    fn route(&self, request: BufferedRequest) -> Option<BufferedResponse> {
        let path = request.url.path();
        let (endpoint, response) = if MCP_PATHS.contains(&path) {
            (Endpoint::Mcp, self.refusal_of(&request))
        } else if self.setup.metadata_at.as_deref() == Some(path) {
            (Endpoint::ResourceMetadata, Some(self.metadata(&request.origin())))
        } else if let Issuers::Cohosted(issuer) = &self.issuers {
            // The issuer logs its own requests.
            return Some(issuer.answer(request));
        } else {
            (Endpoint::Other, Some(BufferedResponse::empty(404)))
        };
        self.log.push(LoggedRequest { endpoint, request, response: response.clone(), refusal: None });
        response
    }

    fn metadata(&self, origin: &str) -> BufferedResponse {
        let metadata = json!({
            "resource": format!("{origin}{ENDPOINT}"),
            "authorization_servers": [self.issuer_url(origin)],
            "scopes_supported": Some(&self.setup.scopes).filter(|scopes| !scopes.is_empty()),
            "bearer_methods_supported": ["header"],
        });
        json_response(200, edited(metadata, &self.setup.metadata, origin))
    }

    fn has_lapse(&self, lapse: ResourceLapse) -> bool {
        self.setup.lapses.contains(&lapse)
    }

    /// The response that refuses an MCP request, or `None` if it may be served.
    fn refusal_of(&self, request: &BufferedRequest) -> Option<BufferedResponse> {
        let methods = methods_in(request);
        let is_open = !methods.is_empty() && methods.iter().all(|method| self.setup.open.contains(method));
        if is_open || self.trusts_session_of(request) {
            return None;
        }
        let scopes =
            methods.iter().find_map(|method| self.setup.method_scopes.get(method)).unwrap_or(&self.setup.scopes);
        let problem = match self.check_token(request, scopes) {
            Ok(user) if self.may_use_session(request, &user) => return None,
            Ok(_) => return Some(error_response(403, "forbidden", "the session is another user's")),
            Err(problem) => problem,
        };
        let correct_status = if problem == TokenProblem::Scope { 403 } else { 401 };
        let status = self.setup.statuses.get(&problem).copied().unwrap_or(correct_status);
        if status == 200 {
            return None;
        }
        Some(self.challenge(&request.origin(), problem, status, scopes))
    }

    fn trusts_session_of(&self, request: &BufferedRequest) -> bool {
        let takes_any_token = self.has_lapse(ResourceLapse::ChecksTokenOnce) && request.credentials("Bearer").is_some();
        (takes_any_token || self.has_lapse(ResourceLapse::TrustsSessions))
            && request.headers.contains_key(headers::SESSION_ID)
    }

    fn may_use_session(&self, request: &BufferedRequest, user: &str) -> bool {
        let Some(session) = headers::text(&request.headers, headers::SESSION_ID) else { return true };
        let Some(owner) = self.session_users.get(session) else {
            self.session_users.put(session, user.to_owned());
            return true;
        };
        owner == user || self.has_lapse(ResourceLapse::SharesSessions)
    }

    /// Returns the user whom the request's token stands for.
    fn check_token(&self, request: &BufferedRequest, needed_scopes: &[String]) -> Result<String, TokenProblem> {
        let token = self.token_in(request)?;
        let issued = &self.trusted_issuer().access_tokens;
        let mut claims = issued.get(&token).or_else(|| self.believed_claims(&token)).ok_or(TokenProblem::Invalid)?;
        if claims.has_expired() {
            return Err(TokenProblem::Expired);
        }
        if !self.is_audience_of(&claims.grant, &at_origin(&request.url, ENDPOINT)) {
            return Err(TokenProblem::Audience);
        }
        let is_granted = |scope: &String| claims.grant.scope.split(' ').any(|granted| granted == scope);
        if !needed_scopes.iter().all(is_granted) || self.has_lapse(ResourceLapse::Insatiable) {
            return Err(TokenProblem::Scope);
        }
        let user = claims.grant.sub.clone();
        let is_first = !self.has_accepted_token.swap(true, Ordering::SeqCst);
        if is_first && self.setup.then == Some(Change::Expire) {
            claims.exp = claims.iat;
            issued.put(&token, claims);
        }
        Ok(user)
    }

    /// The claims of a token that was never issued, if a lapse lets it pass.
    fn believed_claims(&self, token: &str) -> Option<Claims> {
        let is_believed = self.has_lapse(ResourceLapse::IgnoresSignatures)
            || (self.has_lapse(ResourceLapse::TakesUnsignedTokens) && token.ends_with('.'));
        if is_believed { Claims::unverified(token) } else { None }
    }

    fn is_audience_of(&self, grant: &Grant, endpoint: &Url) -> bool {
        match &grant.aud {
            Some(audience) if self.has_lapse(ResourceLapse::AudienceByPrefix) => {
                audience.starts_with(endpoint.as_str())
            }
            Some(audience) => identifies(audience, endpoint),
            // Clients of 2025-03-26 name no resource when they sign in.
            None => grant.is_from_sign_in || self.has_lapse(ResourceLapse::AudienceOptional),
        }
    }

    fn token_in(&self, request: &BufferedRequest) -> Result<String, TokenProblem> {
        if let Some(token) = request.credentials("Bearer") {
            return Ok(token.to_owned());
        }
        if self.has_lapse(ResourceLapse::TakesQueryToken)
            && let Some((_, token)) = request.url.query_pairs().find(|(name, _)| name == "access_token")
        {
            return Ok(token.into_owned());
        }
        Err(if request.headers.contains_key(AUTHORIZATION) { TokenProblem::Invalid } else { TokenProblem::Absent })
    }

    /// A refusal with its `WWW-Authenticate` header.
    fn challenge(&self, origin: &str, problem: TokenProblem, status: u16, scopes: &[String]) -> BufferedResponse {
        let (error, description) = match problem {
            TokenProblem::Absent => (None, "a bearer token is needed"),
            TokenProblem::Invalid => (Some("invalid_token"), "the token is not valid"),
            TokenProblem::Expired => (Some("invalid_token"), "the token has expired"),
            TokenProblem::Audience => (Some("invalid_token"), "the token is for another resource"),
            TokenProblem::Scope => (Some("insufficient_scope"), "the token lacks a scope"),
        };
        let response = error_response(status, error.unwrap_or("unauthorized"), description);
        let Some(scheme) = &self.setup.scheme else { return response };

        let parameters = json!({
            "error": error,
            "resource_metadata": self.setup.metadata_at.as_ref().map(|path| format!("{origin}{path}")),
            "scope": (!scopes.is_empty()).then(|| scopes.join(" ")),
        });
        let edits = if problem == TokenProblem::Scope { &self.setup.scope_challenge } else { &self.setup.challenge };
        let mut pairs = Vec::new();
        for (name, value) in edited(parameters, edits, origin) {
            let quoted = Value::from(json::text(&value));
            pairs.push(format!("{name}={quoted}"));
        }
        response.with_header(WWW_AUTHENTICATE, format!("{scheme} {}", pairs.join(", ")).trim_end())
    }
}

/// The MCP method of each message in a request. The HTTP method stands in where there is none, as in a GET.
fn methods_in(request: &BufferedRequest) -> Vec<String> {
    let body = request.json();
    let messages = body.as_array().map_or(std::slice::from_ref(&body), Vec::as_slice);
    messages.iter().map(|message| message["method"].as_str().unwrap_or(request.method.as_str()).to_owned()).collect()
}
