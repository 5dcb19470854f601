//! How the authorization server comes to know a client, and makes sure of it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jsonwebtoken::{DecodingKey, Validation};
use serde_json::{Value, json};
use url::{Url, form_urlencoded};

use super::issuer::{Core, Denial};
use super::uri::is_loopback;
use super::{Call, Client, Refusal, Reply, random_text};

const ASSERTION_TYPE: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";

impl Client {
    pub(super) fn is_public(&self) -> bool {
        self.secret.is_none() && self.key.is_none()
    }

    pub(super) fn may_redirect_to(&self, uri: &Url) -> bool {
        if self.redirect_uris.is_empty() {
            // A metadata document is never fetched, so its own origin stands in for the URIs that it lists.
            return is_loopback(uri) || Url::parse(&self.id).is_ok_and(|document| document.origin() == uri.origin());
        }
        self.redirect_uris.iter().filter_map(|registered| Url::parse(registered).ok()).any(|mut registered| {
            // A native client takes whichever port is free.
            (!is_loopback(uri) || registered.set_port(uri.port()).is_ok()) && registered == *uri
        })
    }
}

impl Core {
    fn authentication_methods(&self, call: &Call) -> Vec<String> {
        let listed = self.metadata(&call.origin()).remove("token_endpoint_auth_methods_supported");
        listed.and_then(|listed| serde_json::from_value(listed).ok()).unwrap_or(vec!["client_secret_basic".into()])
    }

    pub(super) fn register(&self, call: &Call) -> Result<Reply, Denial> {
        let mut registration = call.json();
        if !registration.is_object() {
            return Err(Refusal::Request.because("invalid_client_metadata", "the registration is not a JSON object"));
        }
        let redirect_uris: Vec<String> =
            serde_json::from_value(registration["redirect_uris"].clone()).unwrap_or_default();
        if redirect_uris.is_empty() && registration["grant_types"] != json!(["client_credentials"]) {
            return Err(Refusal::RedirectUri.because("invalid_redirect_uri", "the registration has no `redirect_uris`"));
        }
        let offered = self.authentication_methods(call);
        let wanted = offered.iter().find(|method| registration["token_endpoint_auth_method"] == **method);
        let method = wanted.or(offered.first()).map_or("none", String::as_str);
        let client = Client {
            id: format!("client-{}", &random_text()[..12]),
            secret: method.starts_with("client_secret").then(random_text),
            key: serde_json::from_value(registration["jwks"]["keys"][0].clone()).ok(),
            redirect_uris,
        };
        registration["client_id"] = client.id.as_str().into();
        registration["token_endpoint_auth_method"] = method.into();
        if let Some(secret) = &client.secret {
            registration["client_secret"] = secret.as_str().into();
            registration["client_secret_expires_at"] = 0.into();
        }
        self.clients.put(&client.id.clone(), client);
        Ok(Reply::document(201, registration))
    }

    pub(super) fn client(&self, call: &Call, id: Option<String>) -> Result<Client, Denial> {
        let unknown = |why: String| Refusal::UnknownClient.because("invalid_client", why);
        let id = id.ok_or_else(|| unknown("the request names no client".into()))?;
        if let Some(known) = self.clients.get(&id) {
            return Ok(known);
        }
        let documents = self.metadata(&call.origin()).remove("client_id_metadata_document_supported");
        if documents == Some(Value::Bool(true)) && Url::parse(&id).is_ok_and(|url| url.has_host()) {
            return Ok(Client { id, ..Client::default() });
        }
        Err(unknown(format!("the client `{id}` is not registered here")))
    }

    /// The client of a token request, once it has proved who it is.
    pub(super) fn authenticate(&self, call: &Call) -> Result<Client, Denial> {
        let refuse = |why: String| Refusal::Authentication.because("invalid_client", why);
        let (basic, posted, assertion) = (basic(call), call.field("client_secret"), call.field("client_assertion"));
        let (method, id) = match (&basic, &posted, &assertion) {
            (None, None, None) => ("none", call.field("client_id")),
            (Some((id, _)), None, None) => ("client_secret_basic", Some(id.clone())),
            (None, Some(_), None) => ("client_secret_post", call.field("client_id")),
            (None, None, Some(assertion)) => ("private_key_jwt", subject(assertion)),
            _ => return Err(refuse("the request authenticates in more than one way".into())),
        };
        let client = self.client(call, id)?;
        let offered = self.authentication_methods(call);
        if !offered.iter().any(|offered| offered == method) {
            return Err(refuse(format!("it used `{method}`, and the server offers {}", offered.join(", "))));
        }
        let proof = match (basic.map(|(_, secret)| secret).or(posted), assertion) {
            (Some(secret), _) if client.secret.as_ref() == Some(&secret) => Ok(()),
            (Some(_), _) => Err("the client secret is wrong".into()),
            (None, Some(assertion)) => self.verify(call, &client, &assertion),
            // The key of a metadata document is unknown here, so such a client counts as public.
            (None, None) if client.is_public() => Ok(()),
            (None, None) => Err("the client has credentials, and sent none".into()),
        };
        proof.map(|()| client).map_err(refuse)
    }

    fn verify(&self, call: &Call, client: &Client, assertion: &str) -> Result<(), String> {
        if call.field("client_assertion_type").as_deref() != Some(ASSERTION_TYPE) {
            return Err(format!("`client_assertion_type` is not {ASSERTION_TYPE}"));
        }
        let Some(key) = &client.key else {
            return if Url::parse(&client.id).is_ok() { Ok(()) } else { Err("the client registered no key".into()) };
        };
        let verified = jsonwebtoken::decode_header(assertion).and_then(|header| {
            let mut validation = Validation::new(header.alg);
            validation.set_required_spec_claims(&["iss", "sub", "aud", "exp"]);
            validation.set_issuer(&[&client.id]);
            validation.set_audience(&[self.identifier(&call.origin()), call.url.to_string()]);
            jsonwebtoken::decode::<Value>(assertion, &DecodingKey::from_jwk(key)?, &validation)
        });
        verified.map(drop).map_err(|error| format!("the client assertion is invalid: {error}"))
    }
}

/// The id and the secret of HTTP Basic, each of which OAuth encodes as a form does.
fn basic(call: &Call) -> Option<(String, String)> {
    let pair = String::from_utf8(BASE64_STANDARD.decode(call.credentials("Basic")?).ok()?).ok()?;
    let decode = |text: &str| Some(form_urlencoded::parse(format!("v={text}").as_bytes()).next()?.1.into_owned());
    let (id, secret) = pair.split_once(':')?;
    Some((decode(id)?, decode(secret)?))
}

/// Whom an assertion claims to be from, which decides the key to verify it with.
fn subject(assertion: &str) -> Option<String> {
    let mut validation = Validation::default();
    validation.insecure_disable_signature_validation();
    validation.required_spec_claims.clear();
    (validation.validate_exp, validation.validate_aud) = (false, false);
    let unverified = jsonwebtoken::decode::<Value>(assertion, &DecodingKey::from_secret(&[]), &validation).ok()?;
    unverified.claims["sub"].as_str().map(str::to_owned)
}
