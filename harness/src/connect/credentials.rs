//! What the user gives us to sign in with. The sign-in itself is in [`super::oauth`].

use std::net::SocketAddr;

use jsonwebtoken::{Algorithm, EncodingKey, Header};
use mcp_proctor_reports::Secrets;
use serde_json::{Value, json};

/// How to sign in to a target.
#[derive(Clone, Default)]
pub struct Credentials {
    pub plan: SignInPlan,
    /// Where to run the mock authorization server, for a server that trusts it.
    pub mock_issuer: Option<SocketAddr>,
    /// Receives the client's secret and every token, so that reports can mask them.
    pub secrets: Secrets,
}

/// The user's choices for a sign-in. By default, a new client is registered and a person approves it.
#[derive(Clone, Default)]
pub struct SignInPlan {
    /// Use the client credentials grant, in which the client acts for itself and no person takes part.
    pub machine: bool,
    /// A client that is registered already, or whose id is the URL of a metadata document.
    pub client: Option<Identity>,
    /// The scopes to ask for, in place of those that the server names.
    pub scope: Option<String>,
    /// The only authorization server that may be used.
    pub issuer: Option<String>,
    /// The loopback port to which the browser returns. With 0, any free port is used.
    pub redirect_port: u16,
}

/// An OAuth client's id, and the secret or key with which it authenticates.
#[derive(Clone, Default)]
pub struct Identity {
    pub id: String,
    pub secret: Option<String>,
    pub key: Option<SigningKey>,
    /// The `token_endpoint_auth_method` that its registration assigned.
    pub method: Option<String>,
}

impl Identity {
    /// Whether the client has nothing to authenticate with.
    pub fn is_public(&self) -> bool {
        self.secret.is_none() && self.key.is_none()
    }
}

/// A private key for `private_key_jwt`.
#[derive(Clone)]
pub struct SigningKey {
    key: EncodingKey,
    header: Header,
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("it is not an unencrypted private key in PEM: P-256 in PKCS #8, or RSA")]
pub struct InvalidKey;

impl SigningKey {
    /// Reads a P-256 or RSA key. `key_id` is the id by which the authorization server knows it.
    pub fn from_pem(pem: &[u8], key_id: Option<String>) -> Result<SigningKey, InvalidKey> {
        let (key, algorithm) = match EncodingKey::from_ec_pem(pem) {
            Ok(key) => (key, Algorithm::ES256),
            Err(_) => (EncodingKey::from_rsa_pem(pem).map_err(|_| InvalidKey)?, Algorithm::RS256),
        };
        let key = SigningKey { key, header: Header { kid: key_id, ..Header::new(algorithm) } };
        // A public key parses too, and only an attempt to sign tells it apart.
        key.sign(&json!({}))?;
        Ok(key)
    }

    /// Returns a signed JWT with these claims.
    pub(crate) fn sign(&self, claims: &Value) -> Result<String, InvalidKey> {
        jsonwebtoken::encode(&self.header, claims, &self.key).map_err(|_| InvalidKey)
    }
}
