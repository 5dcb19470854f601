//! What the authorization server sent during a sign-in, kept for `server::oauth` to judge.

use mcp_proctor_scenarios::wire::{BufferedExchange, BufferedRequest};
use serde_json::Value;

/// A long run renews its token many times. Only this many responses of each kind are kept.
const MAX_KEPT: usize = 32;

#[derive(Clone, Debug)]
pub struct SignInRecord {
    pub issuer_metadata: Value,
    /// The redirects that answered our authorization requests.
    pub redirects: Vec<BufferedRequest>,
    /// The token requests that the authorization server granted.
    pub grants: Vec<BufferedExchange>,
}

impl SignInRecord {
    pub(super) fn new(issuer_metadata: Value) -> SignInRecord {
        SignInRecord { issuer_metadata, redirects: Vec::new(), grants: Vec::new() }
    }

    pub(super) fn add_redirect(&mut self, redirect: &BufferedRequest) {
        if self.redirects.len() < MAX_KEPT {
            self.redirects.push(redirect.clone());
        }
    }

    pub(super) fn add_grant(&mut self, exchange: &BufferedExchange) {
        if self.grants.len() < MAX_KEPT {
            self.grants.push(exchange.clone());
        }
    }
}
