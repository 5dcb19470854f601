//! How the authorization server registers clients, and how it authenticates them at the token endpoint.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{DecodingKey, Validation};
use mcp_proctor_scenarios::wire::{BufferedRequest, BufferedResponse};
use serde_json::{Value, json};
use url::{Url, form_urlencoded};

use super::issuer::IssuerState;
use super::refusal::{Refusal, RefusalCause};
use super::responses::json_response;
use super::setup::RegisteredClient;
use super::tokens::random_text;
use super::uri::is_loopback;

const ASSERTION_TYPE: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";

impl RegisteredClient {
    /// Whether the client has nothing to authenticate with.
    pub(super) fn is_public(&self) -> bool {
        self.secret.is_none() && self.key.is_none()
    }

    pub(super) fn may_redirect_to(&self, uri: &Url) -> bool {
        if self.redirect_uris.is_empty() {
            // A metadata document is never fetched, so any URI at its origin is taken to be listed in it.
            return is_loopback(uri) || Url::parse(&self.id).is_ok_and(|document| document.origin() == uri.origin());
        }
        self.redirect_uris.iter().any(|registered| is_same_redirect_uri(registered, uri))
    }
}

/// On loopback the port is not compared, because a native client takes whichever one is free.
fn is_same_redirect_uri(registered: &str, requested: &Url) -> bool {
    let Ok(mut registered) = Url::parse(registered) else { return false };
    if is_loopback(requested) && registered.set_port(requested.port()).is_err() {
        return false;
    }
    registered == *requested
}

/// Who a token request says that it is from, and what it offers as proof.
struct ClientAuthentication {
    /// The name of the method in the metadata, such as `client_secret_basic`.
    method: &'static str,
    client_id: Option<String>,
    proof: Proof,
}

enum Proof {
    None,
    Secret(String),
    Assertion(String),
}

impl ClientAuthentication {
    fn read(request: &BufferedRequest) -> Result<ClientAuthentication, Refusal> {
        let client_id = request.field("client_id");
        match (basic_credentials(request), request.field("client_secret"), request.field("client_assertion")) {
            (None, None, None) => Ok(ClientAuthentication { method: "none", client_id, proof: Proof::None }),
            (Some((id, secret)), None, None) => Ok(ClientAuthentication {
                method: "client_secret_basic",
                client_id: Some(id),
                proof: Proof::Secret(secret),
            }),
            (None, Some(secret), None) => {
                Ok(ClientAuthentication { method: "client_secret_post", client_id, proof: Proof::Secret(secret) })
            }
            (None, None, Some(assertion)) => Ok(ClientAuthentication {
                method: "private_key_jwt",
                client_id: unverified_subject(&assertion),
                proof: Proof::Assertion(assertion),
            }),
            _ => Err(not_authenticated("the request authenticates in more than one way")),
        }
    }
}

fn not_authenticated(description: impl Into<String>) -> Refusal {
    Refusal::new(RefusalCause::Authentication, "invalid_client", description)
}

impl IssuerState {
    /// The methods in the metadata, or OAuth's default if it lists none.
    fn authentication_methods(&self, request: &BufferedRequest) -> Vec<String> {
        let listed = self.metadata(&request.origin()).remove("token_endpoint_auth_methods_supported");
        listed.and_then(|listed| serde_json::from_value(listed).ok()).unwrap_or(vec!["client_secret_basic".into()])
    }

    /// Dynamic client registration (RFC 7591).
    pub(super) fn register(&self, request: &BufferedRequest) -> Result<BufferedResponse, Refusal> {
        if let Some(description) = &self.setup.refuses_registration {
            return Err(Refusal::new(RefusalCause::Setup, "invalid_redirect_uri", description));
        }
        let mut registration = request.json();
        if !registration.is_object() {
            let description = "the registration is not a JSON object";
            return Err(Refusal::new(RefusalCause::Request, "invalid_client_metadata", description));
        }
        let redirect_uris: Vec<String> =
            serde_json::from_value(registration["redirect_uris"].clone()).unwrap_or_default();
        if redirect_uris.is_empty() && registration["grant_types"] != json!(["client_credentials"]) {
            let description = "the registration has no `redirect_uris`";
            return Err(
                Refusal::new(RefusalCause::RedirectUri, "invalid_redirect_uri", description).about("redirect_uris")
            );
        }
        let offered = self.authentication_methods(request);
        let wanted = offered.iter().find(|method| registration["token_endpoint_auth_method"] == **method);
        let method = wanted.or(offered.first()).map_or("none", String::as_str);

        let id = format!("client-{}", &random_text()[..12]);
        let secret = method.starts_with("client_secret").then(random_text);
        let key = serde_json::from_value(registration["jwks"]["keys"][0].clone()).ok();
        registration["client_id"] = id.as_str().into();
        registration["token_endpoint_auth_method"] = method.into();
        if let Some(secret) = &secret {
            registration["client_secret"] = secret.as_str().into();
            registration["client_secret_expires_at"] = 0.into();
        }
        self.clients.put(&id, RegisteredClient { id: id.clone(), secret, key, redirect_uris });
        Ok(json_response(201, registration))
    }

    /// Looks a client up. If metadata documents are supported, any URL is the id of a public client.
    pub(super) fn find_client(
        &self,
        request: &BufferedRequest,
        id: Option<String>,
    ) -> Result<RegisteredClient, Refusal> {
        let unknown = |description: String| {
            Err(Refusal::new(RefusalCause::UnknownClient, "invalid_client", description).about("client_id"))
        };
        let Some(id) = id else { return unknown("the request names no client".to_owned()) };
        if let Some(known) = self.clients.get(&id) {
            return Ok(known);
        }
        let metadata = self.metadata(&request.origin());
        let supports_documents = metadata.get("client_id_metadata_document_supported") == Some(&Value::Bool(true));
        if supports_documents && Url::parse(&id).is_ok_and(|url| url.has_host()) {
            return Ok(RegisteredClient { id, ..RegisteredClient::default() });
        }
        unknown(format!("the client `{id}` is not registered here"))
    }

    /// Returns the client of a token request, if it proves who it is.
    pub(super) fn authenticate(&self, request: &BufferedRequest) -> Result<RegisteredClient, Refusal> {
        let ClientAuthentication { method, client_id, proof } = ClientAuthentication::read(request)?;
        let client = self.find_client(request, client_id)?;
        let offered = self.authentication_methods(request);
        if !offered.iter().any(|offered| offered == method) {
            let offered = offered.join(", ");
            return Err(not_authenticated(format!("the client used `{method}`, and the server offers {offered}")));
        }
        match proof {
            Proof::None if client.is_public() => {}
            Proof::None => return Err(not_authenticated("the client has credentials, and sent none")),
            Proof::Secret(secret) if client.secret.as_ref() == Some(&secret) => {}
            Proof::Secret(_) => return Err(not_authenticated("the client secret is wrong")),
            Proof::Assertion(assertion) => self.verify_assertion(request, &client, &assertion)?,
        }
        Ok(client)
    }

    fn verify_assertion(
        &self,
        request: &BufferedRequest,
        client: &RegisteredClient,
        assertion: &str,
    ) -> Result<(), Refusal> {
        if request.field("client_assertion_type").as_deref() != Some(ASSERTION_TYPE) {
            return Err(not_authenticated(format!("`client_assertion_type` is not {ASSERTION_TYPE}")));
        }
        let audiences = [self.identifier(&request.origin()), request.url.to_string()];
        match &client.key {
            Some(key) => verify_jwt(assertion, key, &client.id, &audiences)
                .map_err(|error| not_authenticated(format!("the client assertion is invalid: {error}"))),
            // The key is in the client's metadata document, which is never fetched.
            None if Url::parse(&client.id).is_ok() => Ok(()),
            None => Err(not_authenticated("the client registered no key")),
        }
    }
}

fn verify_jwt(jwt: &str, key: &Jwk, issuer: &str, audiences: &[String]) -> jsonwebtoken::errors::Result<()> {
    let mut validation = Validation::new(jsonwebtoken::decode_header(jwt)?.alg);
    validation.set_required_spec_claims(&["iss", "sub", "aud", "exp"]);
    validation.set_issuer(&[issuer]);
    validation.set_audience(audiences);
    jsonwebtoken::decode::<Value>(jwt, &DecodingKey::from_jwk(key)?, &validation)?;
    Ok(())
}

/// The id and the secret in a Basic `Authorization` header. OAuth encodes each of them as a form value.
fn basic_credentials(request: &BufferedRequest) -> Option<(String, String)> {
    let pair = String::from_utf8(BASE64_STANDARD.decode(request.credentials("Basic")?).ok()?).ok()?;
    let (id, secret) = pair.split_once(':')?;
    Some((decode_form_value(id)?, decode_form_value(secret)?))
}

fn decode_form_value(text: &str) -> Option<String> {
    let form = format!("value={text}");
    let (_, value) = form_urlencoded::parse(form.as_bytes()).next()?;
    Some(value.into_owned())
}

/// The client that an assertion claims to be from, which decides the key to verify it with.
fn unverified_subject(assertion: &str) -> Option<String> {
    let mut validation = Validation::default();
    validation.insecure_disable_signature_validation();
    validation.required_spec_claims.clear();
    validation.validate_exp = false;
    validation.validate_aud = false;
    let unverified = jsonwebtoken::decode::<Value>(assertion, &DecodingKey::from_secret(&[]), &validation).ok()?;
    unverified.claims["sub"].as_str().map(str::to_owned)
}
