//! Who our client is to the authorization server, and how it proves that.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::HeaderValue;
use http::header::AUTHORIZATION;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use mcp_proctor_mock::oauth::{Call, Endpoint, random_text};
use serde_json::json;
use url::form_urlencoded::byte_serialize;

use super::browser::Callback;
use super::{Authority, Failure, Step};
use crate::connect::oauth::discovery::texts;
use crate::connect::oauth::web::{Answered, Web, post_form, post_json};

const ASSERTION_SECONDS: u64 = 60;
const BASIC: &str = "client_secret_basic";
const POST: &str = "client_secret_post";

#[derive(Clone, Default)]
pub struct Identity {
    pub id: String,
    pub secret: Option<String>,
    pub key: Option<SigningKey>,
    /// The way to authenticate that a registration assigned.
    pub method: Option<String>,
}

/// A private key for `private_key_jwt`.
#[derive(Clone)]
pub struct SigningKey {
    key: EncodingKey,
    header: Header,
}

impl SigningKey {
    pub fn from_pem(pem: &[u8], key_id: Option<String>) -> Result<SigningKey, String> {
        let elliptic = EncodingKey::from_ec_pem(pem).map(|key| (key, Algorithm::ES256));
        let read = elliptic.or_else(|_| EncodingKey::from_rsa_pem(pem).map(|key| (key, Algorithm::RS256)));
        let key =
            read.map(|(key, algorithm)| SigningKey { key, header: Header { kid: key_id, ..Header::new(algorithm) } });
        // A public key parses too, and only signing tells it apart.
        key.ok()
            .filter(|key| jsonwebtoken::encode(&key.header, &json!({}), &key.key).is_ok())
            .ok_or_else(|| "it is not an unencrypted private key in PEM: P-256 in PKCS #8, or RSA".into())
    }
}

impl Identity {
    /// Takes the first that is possible of a client registered beforehand, a metadata document, and a registration.
    pub(super) async fn obtain(
        web: &Web,
        authority: &Authority,
        given: Option<&Identity>,
        callback: Option<&Callback>,
    ) -> Result<Identity, Failure> {
        let fail = |why: String| Step::Registration.failed(why);
        let registration = authority.endpoint("registration_endpoint");
        let unusable_document = |client: &Identity| {
            client.id.starts_with("https://")
                && client.is_public()
                && !authority.advertises("client_id_metadata_document_supported")
                && registration.is_ok()
        };
        if let Some(client) = given.filter(|client| !unusable_document(client)) {
            return Ok(client.clone());
        }
        let url = registration.map_err(|why| fail(format!("{why}; give a registered client with --client-id")))?;
        let offered = texts(&authority.metadata, "token_endpoint_auth_methods_supported");
        let request = json!({
            "client_name": "mcp-proctor",
            "application_type": "native",
            "redirect_uris": callback.map(|callback| callback.uri.as_str()).as_slice(),
            "grant_types": ["authorization_code", "refresh_token"],
            "response_types": ["code"],
            "token_endpoint_auth_method":
                (["none", BASIC, POST].into_iter().find(|method| offered.contains(method)).unwrap_or("none")),
        });
        let visit = web.send(Endpoint::Register, post_json(url, &request)).await.map_err(fail)?;
        let body = visit.body();
        let text = |member: &str| body[member].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let id = text("client_id").filter(|_| visit.succeeded());
        let id = id.ok_or_else(|| fail(format!("{} gave no `client_id`: {}", visit.call.url, visit.outcome())))?;
        let method = text("token_endpoint_auth_method");
        let secret = text("client_secret").filter(|_| method.as_deref() != Some("none"));
        Ok(Identity { id, secret, key: None, method })
    }

    pub fn is_public(&self) -> bool {
        self.secret.is_none() && self.key.is_none()
    }

    /// A request to the token endpoint with these fields and the client's proof.
    pub(super) fn token_request(&self, authority: &Authority, mut fields: Vec<(&str, String)>) -> Result<Call, String> {
        let url = authority.endpoint("token_endpoint")?;
        let offered = texts(&authority.metadata, "token_endpoint_auth_methods_supported");
        let posts = self.method.as_ref().map_or(offered.contains(&POST) && !offered.contains(&BASIC), |m| m == POST);
        match (&self.key, &self.secret) {
            (Some(key), _) => fields.extend([
                ("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer".to_owned()),
                ("client_assertion", self.assertion(key, &authority.issuer)?),
            ]),
            (None, Some(secret)) if posts => fields.push(("client_secret", secret.clone())),
            (None, Some(secret)) => {
                let [id, secret] = [&self.id, secret].map(|text| byte_serialize(text.as_bytes()).collect::<String>());
                let basic =
                    HeaderValue::try_from(format!("Basic {}", BASE64_STANDARD.encode(format!("{id}:{secret}"))));
                let mut call = post_form(url, &fields);
                call.headers.insert(AUTHORIZATION, basic.map_err(|error| error.to_string())?);
                return Ok(call);
            }
            (None, None) => {}
        }
        fields.push(("client_id", self.id.clone()));
        Ok(post_form(url, &fields))
    }

    fn assertion(&self, key: &SigningKey, issuer: &str) -> Result<String, String> {
        let now = jsonwebtoken::get_current_timestamp();
        let exp = now + ASSERTION_SECONDS;
        let claims =
            json!({ "iss": self.id, "sub": self.id, "aud": issuer, "iat": now, "exp": exp, "jti": random_text() });
        jsonwebtoken::encode(&key.header, &claims, &key.key).map_err(|error| format!("cannot sign: {error}"))
    }
}
