//! Which parts of a sign-in are credentials, and how its parameters and documents are shown without them.

use mcp_proctor_reports::Secrets;
use mcp_proctor_scenarios::json::clip;
use mcp_proctor_scenarios::wire::{BufferedRequest, BufferedResponse};
use serde_json::Value;
use url::form_urlencoded;

/// The fields, in requests and in responses, that hold a credential.
const SECRET_FIELDS: [&str; 7] = [
    "access_token",
    "refresh_token",
    "id_token",
    "registration_access_token",
    "client_secret",
    "client_assertion",
    "code_verifier",
];

/// The only fields whose values are shown. A faulty peer may put a credential under any other name.
const PUBLIC_FIELDS: [&str; 16] = [
    "application_type",
    "client_assertion_type",
    "client_id",
    "code_challenge_method",
    "error",
    "error_description",
    "expires_in",
    "grant_type",
    "grant_types",
    "iss",
    "redirect_uri",
    "redirect_uris",
    "resource",
    "response_type",
    "scope",
    "token_type",
];

const HIDDEN: &str = "…";
const MAX_NAME_CHARS: usize = 40;
const MAX_VALUE_CHARS: usize = 200;

/// Adds the credentials in a request's form, query and Basic authentication to `secrets`.
pub fn note_request(request: &BufferedRequest, secrets: &Secrets) {
    // `code` is a credential only in a request. In a response, it may be the code of an error.
    for name in SECRET_FIELDS.into_iter().chain(["code"]) {
        if let Some(value) = request.field(name) {
            secrets.add(&value);
        }
    }
    if let Some(credentials) = request.credentials("Basic") {
        secrets.add(credentials);
    }
}

/// Adds the credentials in a response's body to `secrets`.
pub fn note_response(response: &BufferedResponse, secrets: &Secrets) {
    let body = response.json();
    for name in SECRET_FIELDS {
        if let Some(value) = body[name].as_str() {
            secrets.add(value);
        }
    }
}

/// Each parameter of a query or a form: its name, and `name=value` as it may be shown.
pub(super) fn shown_parameters(encoded: &[u8]) -> impl Iterator<Item = (String, String)> {
    // Text without a value may be a bare key.
    form_urlencoded::parse(encoded).filter(|(_, value)| !value.is_empty()).map(|(name, value)| {
        let value = if PUBLIC_FIELDS.contains(&&*name) { clip(&value, MAX_VALUE_CHARS) } else { HIDDEN.to_owned() };
        let shown = format!("{}={value}", clip(&name, MAX_NAME_CHARS));
        (name.into_owned(), shown)
    })
}

/// The answer of a token or registration endpoint as it may be shown, if it is a JSON object.
pub(super) fn shown_grant(response: &BufferedResponse) -> Option<String> {
    let mut body = response.json();
    for (name, value) in body.as_object_mut()? {
        if !PUBLIC_FIELDS.contains(&name.as_str()) && !value.is_null() {
            *value = Value::from(HIDDEN);
        }
    }
    Some(body.to_string())
}
