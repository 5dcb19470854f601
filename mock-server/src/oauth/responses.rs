//! The JSON responses of the guard and the authorization server.

use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use mcp_proctor_scenarios::wire::BufferedResponse;
use serde_json::{Value, json};

pub(super) fn json_response(status: u16, body: impl Into<Value>) -> BufferedResponse {
    let response = BufferedResponse { body: body.into().to_string().into(), ..BufferedResponse::empty(status) };
    response.with_header(CONTENT_TYPE, "application/json").with_header(CACHE_CONTROL, "no-store")
}

/// An error in OAuth's form.
pub(super) fn error_response(status: u16, error: &str, description: &str) -> BufferedResponse {
    json_response(status, json!({ "error": error, "error_description": description }))
}
