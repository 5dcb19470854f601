//! How we get a client id from the authorization server, and how we authenticate as that client.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::HeaderValue;
use http::header::AUTHORIZATION;
use mcp_proctor_scenarios::wire::BufferedRequest;
use serde_json::{Value, json};
use url::Url;
use url::form_urlencoded::byte_serialize;

use super::authorization_server::AuthorizationServer;
use super::error::{SignInError, SignInStep};
use crate::connect::credentials::{Identity, InvalidKey, SigningKey};
use crate::connect::oauth::http::{OAuthHttp, post_form, post_json};
use crate::connect::random::random_text;

const AUTH_METHODS: &str = "token_endpoint_auth_methods_supported";
const SECRET_IN_HEADER: &str = "client_secret_basic";
const SECRET_IN_FORM: &str = "client_secret_post";
const ASSERTION_TYPE: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
const ASSERTION_LIFETIME_SECONDS: u64 = 60;

/// Returns the client that the user gave, or else registers a new one.
pub(super) async fn choose_client(
    http: &OAuthHttp,
    server: &AuthorizationServer,
    given: Option<&Identity>,
    redirect_uri: Option<&str>,
) -> Result<Identity, SignInError> {
    let registration_endpoint = server.endpoint("registration_endpoint");
    if let Some(client) = given {
        // A server that does not read metadata documents would refuse such an id, so registering is the better chance.
        let is_metadata_document = client.id.starts_with("https://") && client.is_public();
        let would_be_refused = is_metadata_document && !server.advertises("client_id_metadata_document_supported");
        if !would_be_refused || registration_endpoint.is_err() {
            return Ok(client.clone());
        }
    }
    match registration_endpoint {
        Ok(url) => register(http, server, url, redirect_uri).await,
        Err(error) => {
            Err(SignInStep::Registration.failed(format!("{error}; give a registered client with --client-id")))
        }
    }
}

/// Dynamic client registration (RFC 7591).
async fn register(
    http: &OAuthHttp,
    server: &AuthorizationServer,
    url: Url,
    redirect_uri: Option<&str>,
) -> Result<Identity, SignInError> {
    let step = SignInStep::Registration;
    let by_preference = ["none", SECRET_IN_HEADER, SECRET_IN_FORM];
    let wanted_method = by_preference.into_iter().find(|method| server.lists(AUTH_METHODS, method)).unwrap_or("none");
    let registration = json!({
        "client_name": "mcp-proctor",
        "application_type": "native",
        "redirect_uris": redirect_uri.as_slice(),
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": wanted_method,
    });
    let exchange = http.send_with_retries(post_json(url, &registration)).await.map_err(|error| step.failed(error))?;

    let body = exchange.response.json();
    let id = match non_empty_string(&body["client_id"]) {
        Some(id) if exchange.response.status < 400 => id,
        _ => {
            let answer = exchange.response.summary();
            return Err(step.failed(format!("{} gave no `client_id`: {answer}", exchange.request.url)));
        }
    };
    let method = non_empty_string(&body["token_endpoint_auth_method"]);
    let is_public = method.as_deref() == Some("none");
    let secret = if is_public { None } else { non_empty_string(&body["client_secret"]) };
    Ok(Identity { id, secret, key: None, method })
}

fn non_empty_string(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

/// A POST of these fields to `url`, with whatever authenticates the client.
pub(super) fn authenticated_post(
    client: &Identity,
    server: &AuthorizationServer,
    url: Url,
    fields: &[(&str, &str)],
) -> Result<BufferedRequest, InvalidKey> {
    let post_with = |extra: &[(&str, &str)]| post_form(url.clone(), &[fields, extra].concat());
    let client_id = ("client_id", client.id.as_str());
    if let Some(key) = &client.key {
        let assertion = signed_assertion(&client.id, key, &server.issuer)?;
        return Ok(post_with(&[
            ("client_assertion_type", ASSERTION_TYPE),
            ("client_assertion", &assertion),
            client_id,
        ]));
    }
    Ok(match &client.secret {
        None => post_with(&[client_id]),
        Some(secret) if sends_secret_in_form(client, server) => post_with(&[("client_secret", secret), client_id]),
        Some(secret) => {
            let mut request = post_with(&[]);
            request.headers.insert(AUTHORIZATION, basic_header(&client.id, secret));
            request
        }
    })
}

/// HTTP Basic is the default, so the form is used only where it was assigned or is the only choice.
fn sends_secret_in_form(client: &Identity, server: &AuthorizationServer) -> bool {
    match &client.method {
        Some(assigned) => assigned == SECRET_IN_FORM,
        None => server.lists(AUTH_METHODS, SECRET_IN_FORM) && !server.lists(AUTH_METHODS, SECRET_IN_HEADER),
    }
}

/// OAuth encodes the id and the secret as form values before it joins them.
fn basic_header(id: &str, secret: &str) -> HeaderValue {
    let encode = |text: &str| byte_serialize(text.as_bytes()).collect::<String>();
    let pair = BASE64_STANDARD.encode(format!("{}:{}", encode(id), encode(secret)));
    HeaderValue::try_from(format!("Basic {pair}")).expect("base64 is valid in a header")
}

/// The JWT of `private_key_jwt` (RFC 7523).
fn signed_assertion(client_id: &str, key: &SigningKey, issuer: &str) -> Result<String, InvalidKey> {
    let now = jsonwebtoken::get_current_timestamp();
    key.sign(&json!({
        "iss": client_id,
        "sub": client_id,
        "aud": issuer,
        "iat": now,
        "exp": now + ASSERTION_LIFETIME_SECONDS,
        "jti": random_text(),
    }))
}
