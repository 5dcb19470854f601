//! Why the authorization server refuses a request.

use http::header::WWW_AUTHENTICATE;
use mcp_proctor_scenarios::wire::{BufferedRequest, BufferedResponse};

use super::responses::error_response;

#[derive(Clone, Debug)]
pub struct Refusal {
    pub cause: RefusalCause,
    /// OAuth's error code, such as `invalid_grant`.
    pub error: &'static str,
    pub description: String,
    /// The parameter, or the member of a registration, that is wrong or missing.
    pub field: Option<&'static str>,
}

/// The part of a request that is wrong. OAuth's error codes are too coarse to tell which requirement was broken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusalCause {
    UnknownClient,
    Authentication,
    RedirectUri,
    Pkce,
    RefreshToken,
    /// None: the setup has the request refused.
    Setup,
    /// Any other part.
    Request,
}

impl Refusal {
    pub(super) fn new(cause: RefusalCause, error: &'static str, description: impl Into<String>) -> Refusal {
        Refusal { cause, error, description: description.into(), field: None }
    }

    pub(super) fn about(self, field: &'static str) -> Refusal {
        Refusal { field: Some(field), ..self }
    }

    pub(super) fn response_to(&self, request: &BufferedRequest) -> BufferedResponse {
        // OAuth wants a 401 with a challenge if the client failed to authenticate through the Authorization header.
        if self.error == "invalid_client" && request.credentials("Basic").is_some() {
            return error_response(401, self.error, &self.description)
                .with_header(WWW_AUTHENTICATE, "Basic realm=\"mock\"");
        }
        error_response(400, self.error, &self.description)
    }
}
