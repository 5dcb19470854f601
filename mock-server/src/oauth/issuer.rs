//! The mock authorization server: its state, its metadata, and the routing of requests to its endpoints.
//!
//! `clients` has registration and client authentication, and `grants` has the authorization and token endpoints.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use http::Method;
use mcp_proctor_scenarios::wire::{BufferedRequest, BufferedResponse};
use serde_json::{Map, Value, json};

use super::grants::PendingCode;
use super::listen::Listener;
use super::log::{Endpoint, LoggedRequest, RequestLog};
use super::responses::json_response;
use super::setup::{IssuerSetup, RegisteredClient, edited};
use super::store::Store;
use super::tokens::{Claims, Grant, KeyPair};

/// The member of the metadata that names an endpoint which no real issuer has. A POST of the form fields `resource`,
/// `scope`, `sub` and `expires_in`, which may be negative, gets an access token with just those claims.
pub const MINT_ENDPOINT: &str = "mcp_proctor_mint_endpoint";

pub(super) const TOKEN_LIFETIME_SECONDS: i64 = 3600;

/// An authorization server on a port of its own. It stops when dropped.
pub struct Issuer {
    pub(super) state: Arc<IssuerState>,
    listener: Listener,
}

impl Issuer {
    pub async fn listen(address: SocketAddr, setup: IssuerSetup, log: RequestLog) -> io::Result<Issuer> {
        let state = Arc::new(IssuerState::new(setup, log)?);
        let serving = state.clone();
        let listener = Listener::start(address, move |request| serving.answer(request)).await?;
        Ok(Issuer { state, listener })
    }

    /// Its issuer identifier.
    pub fn url(&self) -> String {
        self.state.identifier(&format!("http://{}", self.listener.address))
    }
}

/// An authorization server without a port. An [`Issuer`] gives it one, or a guard shares the MCP server's with it.
pub(super) struct IssuerState {
    pub setup: IssuerSetup,
    pub clients: Store<RegisteredClient>,
    pub codes: Store<PendingCode>,
    pub access_tokens: Store<Claims>,
    pub refresh_tokens: Store<Grant>,
    key: KeyPair,
    log: RequestLog,
}

impl IssuerState {
    pub fn new(setup: IssuerSetup, log: RequestLog) -> io::Result<IssuerState> {
        let clients = Store::new();
        for client in &setup.clients {
            clients.put(&client.id, client.clone());
        }
        Ok(IssuerState {
            setup,
            clients,
            codes: Store::new(),
            access_tokens: Store::new(),
            refresh_tokens: Store::new(),
            key: KeyPair::generate()?,
            log,
        })
    }

    /// The issuer identifier, when the server is reached at `origin`.
    pub fn identifier(&self, origin: &str) -> String {
        format!("{origin}{}", self.setup.path)
    }

    fn endpoints_path(&self) -> &str {
        self.setup.endpoints_at.as_ref().unwrap_or(&self.setup.path)
    }

    pub fn metadata(&self, origin: &str) -> Map<String, Value> {
        let url_of = |name: &str| format!("{origin}{}/{name}", self.endpoints_path());
        let metadata = json!({
            "issuer": self.identifier(origin),
            "authorization_endpoint": url_of("authorize"),
            "token_endpoint": url_of("token"),
            "registration_endpoint": url_of("register"),
            "introspection_endpoint": url_of("introspect"),
            "jwks_uri": url_of("jwks"),
            MINT_ENDPOINT: url_of("mint"),
            "response_types_supported": ["code"],
            "grant_types_supported": ["authorization_code", "refresh_token", "client_credentials"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported":
                ["none", "client_secret_basic", "client_secret_post", "private_key_jwt"],
            "token_endpoint_auth_signing_alg_values_supported": ["ES256", "RS256"],
            "client_id_metadata_document_supported": true,
            "authorization_response_iss_parameter_supported": true,
            // OpenID Connect discovery requires these two.
            "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": ["RS256", "ES256"],
        });
        edited(metadata, &self.setup.metadata, origin)
    }

    /// Answers a request, and logs it.
    pub fn answer(&self, request: BufferedRequest) -> BufferedResponse {
        let endpoint = self.endpoint_of(&request);
        let outcome = match endpoint {
            Endpoint::IssuerMetadata => Ok(json_response(200, self.metadata(&request.origin()))),
            Endpoint::Authorize => self.authorize(&request),
            Endpoint::Token => self.token(&request),
            Endpoint::Register => self.register(&request),
            _ => Ok(self.answer_other(&request)),
        };
        let response = match &outcome {
            Ok(response) => response.clone(),
            Err(refusal) => refusal.response_to(&request),
        };
        self.log.push(LoggedRequest { endpoint, request, response: Some(response.clone()), refusal: outcome.err() });
        response
    }

    /// An endpoint that the setup has removed from the metadata is not served either.
    fn endpoint_of(&self, request: &BufferedRequest) -> Endpoint {
        if request.method == Method::GET && self.setup.metadata_at.as_deref() == Some(request.url.path()) {
            return Endpoint::IssuerMetadata;
        }
        let metadata = self.metadata(&request.origin());
        match (request.method.as_str(), self.relative_path(request)) {
            ("GET" | "POST", "/authorize") if metadata.contains_key("authorization_endpoint") => Endpoint::Authorize,
            ("POST", "/token") if metadata.contains_key("token_endpoint") => Endpoint::Token,
            ("POST", "/register") if metadata.contains_key("registration_endpoint") => Endpoint::Register,
            _ => Endpoint::Other,
        }
    }

    fn relative_path<'a>(&self, request: &'a BufferedRequest) -> &'a str {
        request.url.path().strip_prefix(self.endpoints_path()).unwrap_or_default()
    }

    /// Answers the requests that are no part of a client's sign-in.
    fn answer_other(&self, request: &BufferedRequest) -> BufferedResponse {
        match (request.method.as_str(), self.relative_path(request)) {
            ("POST", "/introspect") => json_response(200, self.introspect(request)),
            ("POST", "/mint") => json_response(200, self.mint(request)),
            ("GET", "/jwks") => json_response(200, json!({ "keys": [self.key.public] })),
            _ => BufferedResponse::empty(404),
        }
    }

    /// Signs an access token, and keeps it for the guard and for introspection.
    pub fn issue_token(&self, request: &BufferedRequest, grant: Grant, lifetime_seconds: i64) -> String {
        let claims = Claims::new(self.identifier(&request.origin()), grant, lifetime_seconds);
        let token = self.key.sign(&claims);
        self.access_tokens.put(&token, claims);
        token
    }

    /// Token introspection (RFC 7662).
    fn introspect(&self, request: &BufferedRequest) -> Value {
        match request.field("token").and_then(|token| self.access_tokens.get(&token)) {
            Some(claims) if !claims.has_expired() => {
                let mut answer = json!(claims);
                answer["active"] = true.into();
                answer
            }
            _ => json!({ "active": false }),
        }
    }

    /// See [`MINT_ENDPOINT`].
    fn mint(&self, request: &BufferedRequest) -> Value {
        let usual = Grant::requested_in(request, "mcp-proctor");
        let grant = Grant { sub: request.field("sub").unwrap_or(usual.sub), is_from_sign_in: false, ..usual };
        let lifetime = request.field("expires_in").and_then(|seconds| seconds.parse().ok());
        let token = self.issue_token(request, grant, lifetime.unwrap_or(TOKEN_LIFETIME_SECONDS));
        json!({ "access_token": token, "token_type": "Bearer" })
    }
}
