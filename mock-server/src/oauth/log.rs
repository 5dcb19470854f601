//! The log of the requests that a guard and its authorization servers have received.

use std::sync::Arc;

use bytes::Bytes;
use mcp_proctor_scenarios::wire::{BufferedRequest, BufferedResponse};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::Value;

use super::refusal::Refusal;

/// A sign-in takes about a dozen requests. Those after this many are not logged.
const MAX_ENTRIES: usize = 1000;
/// A longer body is MCP's own traffic, and is left out of the log.
const MAX_LOGGED_BODY: usize = 64 << 10;

/// What a request was addressed to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Endpoint {
    Mcp,
    ResourceMetadata,
    IssuerMetadata,
    Register,
    Authorize,
    Token,
    /// Anything else, such as a well-known URL at which there is nothing.
    Other,
}

#[derive(Clone, Debug)]
pub struct LoggedRequest {
    pub endpoint: Endpoint,
    pub request: BufferedRequest,
    /// `None` if the guard let the request through to the MCP server.
    pub response: Option<BufferedResponse>,
    /// Why the authorization server refused the request, if it did.
    pub refusal: Option<Refusal>,
}

impl LoggedRequest {
    pub fn status(&self) -> Option<u16> {
        self.response.as_ref().map(|response| response.status)
    }

    /// The response's body as JSON, or `null`.
    pub fn response_json(&self) -> Value {
        self.response.as_ref().map(BufferedResponse::json).unwrap_or_default()
    }

    /// Whether the request was let through, or was answered without an error.
    pub fn succeeded(&self) -> bool {
        self.status().is_none_or(|status| status < 400)
    }
}

/// Clones share their entries.
#[derive(Clone, Debug, Default)]
pub struct RequestLog(Arc<Mutex<Vec<LoggedRequest>>>);

impl RequestLog {
    pub(super) fn push(&self, mut entry: LoggedRequest) {
        if entry.request.body.len() > MAX_LOGGED_BODY {
            entry.request.body = Bytes::new();
        }
        let mut entries = self.0.lock();
        if entries.len() < MAX_ENTRIES {
            entries.push(entry);
        }
    }

    /// A copy of the entries, oldest first.
    pub fn entries(&self) -> Vec<LoggedRequest> {
        self.0.lock().clone()
    }

    /// How many entries there are.
    pub fn count(&self) -> usize {
        self.0.lock().len()
    }
}
