//! Keys, random text, and the claims of an access token.

use std::io;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use jsonwebtoken::jwk::{
    AlgorithmParameters, CommonParameters, EllipticCurve, EllipticCurveKeyParameters, EllipticCurveKeyType, Jwk,
    KeyAlgorithm, PublicKeyUse,
};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use mcp_proctor_scenarios::wire::BufferedRequest;
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair as _};
use serde::{Deserialize, Serialize};

/// 256 bits that nobody can guess, in characters that are safe in a URL.
///
/// # Panics
/// If the operating system gives no random numbers.
pub fn random_text() -> String {
    let bytes = ring::rand::generate::<[u8; 32]>(&SystemRandom::new()).expect("the system has no random numbers");
    BASE64_URL_SAFE_NO_PAD.encode(bytes.expose())
}

/// A key pair for ES256.
pub struct KeyPair {
    pkcs8: Vec<u8>,
    pub public: Jwk,
}

impl KeyPair {
    pub fn generate() -> io::Result<KeyPair> {
        let curve = &ECDSA_P256_SHA256_FIXED_SIGNING;
        let random = SystemRandom::new();
        let pkcs8 = EcdsaKeyPair::generate_pkcs8(curve, &random).map_err(io::Error::other)?.as_ref().to_vec();
        let pair = EcdsaKeyPair::from_pkcs8(curve, &pkcs8, &random).map_err(io::Error::other)?;
        // An uncompressed point is a tag and then its two coordinates.
        let (x, y) = pair.public_key().as_ref()[1..].split_at(32);
        let common = CommonParameters {
            key_id: Some(random_text()),
            key_algorithm: Some(KeyAlgorithm::ES256),
            public_key_use: Some(PublicKeyUse::Signature),
            ..CommonParameters::default()
        };
        let algorithm = AlgorithmParameters::EllipticCurve(EllipticCurveKeyParameters {
            key_type: EllipticCurveKeyType::EC,
            curve: EllipticCurve::P256,
            x: BASE64_URL_SAFE_NO_PAD.encode(x),
            y: BASE64_URL_SAFE_NO_PAD.encode(y),
        });
        Ok(KeyPair { pkcs8, public: Jwk { common, algorithm } })
    }

    /// The private key in PEM, as PKCS #8.
    pub fn private_pem(&self) -> String {
        let lines: Vec<String> = self.pkcs8.chunks(48).map(|chunk| BASE64_STANDARD.encode(chunk)).collect();
        format!("-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\n", lines.join("\n"))
    }

    pub(super) fn sign(&self, claims: &Claims) -> String {
        let header = Header { kid: self.public.common.key_id.clone(), ..Header::new(Algorithm::ES256) };
        jsonwebtoken::encode(&header, claims, &EncodingKey::from_ec_der(&self.pkcs8)).expect("our own key signs")
    }
}

/// What a user has granted to a client.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Grant {
    pub sub: String,
    pub client_id: String,
    pub scope: String,
    /// The resource that the grant is for, if the client named one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aud: Option<String>,
    /// Whether a client got the grant by signing in. It is then for the mock, even if it names no resource.
    #[serde(skip)]
    pub is_from_sign_in: bool,
}

impl Grant {
    /// The grant of all that a request asks for, in its `scope` and `resource` fields.
    pub fn requested_in(request: &BufferedRequest, client_id: &str) -> Grant {
        let scope = request.field("scope").unwrap_or_default();
        let aud = request.field("resource");
        Grant { sub: "mock-user".to_owned(), client_id: client_id.to_owned(), scope, aud, is_from_sign_in: true }
    }
}

/// The claims of an access token, under their names in a JWT.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Claims {
    pub iss: String,
    pub iat: u64,
    pub exp: u64,
    pub jti: String,
    #[serde(flatten)]
    pub grant: Grant,
}

impl Claims {
    /// Claims that expire in `lifetime` seconds, or that expired so long ago if it is negative.
    pub fn new(issuer: String, grant: Grant, lifetime: i64) -> Claims {
        let now = jsonwebtoken::get_current_timestamp();
        let exp = now.saturating_add_signed(lifetime);
        // Even an expired token must have been issued before it expired.
        let iat = now.min(exp.saturating_sub(1));
        Claims { iss: issuer, iat, exp, jti: random_text(), grant }
    }

    /// What a JWT claims, whoever signed it.
    pub fn unverified(jwt: &str) -> Option<Claims> {
        serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(jwt.split('.').nth(1)?).ok()?).ok()
    }

    pub fn has_expired(&self) -> bool {
        self.exp <= jsonwebtoken::get_current_timestamp()
    }
}
