//! The mock authorization server: its metadata, what it remembers, and the way to each endpoint.

use std::collections::VecDeque;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use http::Method;
use http::header::WWW_AUTHENTICATE;
use parking_lot::Mutex;
use serde_json::{Map, Value, json};

use super::grants::Code;
use super::listen::Listener;
use super::setup::edited;
use super::tokens::{Claims, Grant};
use super::{Call, Client, Endpoint, IssuerSetup, KeyPair, Log, Refusal, Reply, Visit};

/// The member of the metadata that gives an endpoint which no real issuer has. A POST of the form fields `resource`,
/// `scope` and `expires_in`, which may be negative, gets an access token with just those claims.
pub const MINT_ENDPOINT: &str = "mcp_proctor_mint_endpoint";

pub(super) const LIFETIME_SECONDS: i64 = 3600;
const MAX_REMEMBERED: usize = 10_000;

/// An authorization server on a port of its own. It stops when dropped.
pub struct Issuer {
    pub(super) core: Arc<Core>,
    listener: Listener,
}

impl Issuer {
    pub async fn listen(address: SocketAddr, setup: IssuerSetup, log: Log) -> io::Result<Issuer> {
        let core = Arc::new(Core::new(setup, log)?);
        let serving = core.clone();
        Ok(Issuer { core, listener: Listener::start(address, move |call| serving.answer(call)).await? })
    }

    /// Its issuer identifier.
    pub fn url(&self) -> String {
        self.core.identifier(&format!("http://{}", self.listener.address))
    }
}

/// The newest values that were handed out, each under its secret or id.
pub(super) struct Memory<T>(Mutex<VecDeque<(String, T)>>);

impl<T: Clone> Memory<T> {
    fn new() -> Self {
        Memory(Mutex::default())
    }

    pub fn put(&self, key: &str, value: T) {
        let mut entries = self.0.lock();
        entries.truncate(MAX_REMEMBERED);
        entries.push_front((key.to_owned(), value));
    }

    pub fn get(&self, key: &str) -> Option<T> {
        self.0.lock().iter().find(|(known, _)| known == key).map(|(_, value)| value.clone())
    }

    pub fn take(&self, key: &str) -> Option<T> {
        let mut entries = self.0.lock();
        let index = entries.iter().position(|(known, _)| known == key)?;
        entries.remove(index).map(|(_, value)| value)
    }
}

/// A request that is turned down, with OAuth's error code.
pub(super) struct Denial {
    pub refusal: Refusal,
    pub error: &'static str,
    pub why: String,
}

impl Refusal {
    pub(super) fn because(self, error: &'static str, why: impl Into<String>) -> Denial {
        Denial { refusal: self, error, why: why.into() }
    }
}

pub(super) struct Core {
    pub setup: IssuerSetup,
    pub clients: Memory<Client>,
    pub codes: Memory<Code>,
    pub access_tokens: Memory<Claims>,
    pub refresh_tokens: Memory<Grant>,
    key: KeyPair,
    log: Log,
}

impl Core {
    pub fn new(setup: IssuerSetup, log: Log) -> io::Result<Core> {
        let clients = Memory::new();
        setup.clients.iter().for_each(|client| clients.put(&client.id, client.clone()));
        let (codes, access_tokens, refresh_tokens) = (Memory::new(), Memory::new(), Memory::new());
        Ok(Core { setup, clients, codes, access_tokens, refresh_tokens, key: KeyPair::generate()?, log })
    }

    pub fn identifier(&self, origin: &str) -> String {
        format!("{origin}{}", self.setup.path)
    }

    fn endpoints_at(&self) -> &str {
        self.setup.endpoints_at.as_ref().unwrap_or(&self.setup.path)
    }

    pub fn metadata(&self, origin: &str) -> Map<String, Value> {
        let at = |name: &str| format!("{origin}{}/{name}", self.endpoints_at());
        let metadata = json!({
            "issuer": self.identifier(origin),
            "authorization_endpoint": at("authorize"),
            "token_endpoint": at("token"),
            "registration_endpoint": at("register"),
            "introspection_endpoint": at("introspect"),
            "jwks_uri": at("jwks"),
            MINT_ENDPOINT: at("mint"),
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

    pub fn answer(&self, call: Call) -> Reply {
        let (endpoint, outcome) = self.route(&call);
        let reply = outcome.as_ref().map_or_else(|denial| refuse(&call, denial), Reply::clone);
        let refusal = outcome.err().map(|denial| (denial.refusal, denial.why));
        self.log.push(Visit { endpoint, call, reply: Some(reply.clone()), refusal });
        reply
    }

    fn route(&self, call: &Call) -> (Endpoint, Result<Reply, Denial>) {
        let metadata = self.metadata(&call.origin());
        let path = call.url.path();
        if call.method == Method::GET && self.setup.metadata_at.as_deref() == Some(path) {
            return (Endpoint::IssuerMetadata, Ok(Reply::document(200, metadata)));
        }
        let offers = |endpoint: &str| metadata.contains_key(endpoint);
        let document = |body: Value| (Endpoint::Other, Ok(Reply::document(200, body)));
        match (call.method.as_str(), path.strip_prefix(self.endpoints_at()).unwrap_or_default()) {
            ("GET" | "POST", "/authorize") if offers("authorization_endpoint") => {
                (Endpoint::Authorize, self.authorize(call))
            }
            ("POST", "/token") if offers("token_endpoint") => (Endpoint::Token, self.token(call)),
            ("POST", "/register") if offers("registration_endpoint") => (Endpoint::Register, self.register(call)),
            ("POST", "/introspect") => document(self.introspect(call)),
            ("POST", "/mint") => document(self.mint(call)),
            ("GET", "/jwks") => document(json!({ "keys": [self.key.public] })),
            _ => (Endpoint::Other, Ok(Reply::empty(404))),
        }
    }

    /// A signed access token, which introspection knows too.
    pub fn issue(&self, call: &Call, grant: Grant, lifetime: i64) -> String {
        let claims = Claims::new(self.identifier(&call.origin()), grant, lifetime);
        let token = self.key.sign(&claims);
        self.access_tokens.put(&token, claims);
        token
    }

    fn introspect(&self, call: &Call) -> Value {
        let claims = call.field("token").and_then(|token| self.access_tokens.get(&token));
        let claims = claims.filter(|claims| !claims.has_expired());
        let mut answer = claims.as_ref().map_or_else(|| json!({}), |claims| json!(claims));
        answer["active"] = claims.is_some().into();
        answer
    }

    fn mint(&self, call: &Call) -> Value {
        let scope = call.field("scope").unwrap_or_default();
        let grant = Grant { client_id: "mcp-proctor".into(), scope, aud: call.field("resource") };
        let lifetime = call.field("expires_in").and_then(|seconds| seconds.parse().ok());
        json!({ "access_token": self.issue(call, grant, lifetime.unwrap_or(LIFETIME_SECONDS)), "token_type": "Bearer" })
    }
}

fn refuse(call: &Call, denial: &Denial) -> Reply {
    if denial.error == "invalid_client" && call.credentials("Basic").is_some() {
        return Reply::error(401, denial.error, &denial.why).with(WWW_AUTHENTICATE, "Basic realm=\"mock\"");
    }
    Reply::error(400, denial.error, &denial.why)
}
