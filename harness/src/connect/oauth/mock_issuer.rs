//! The authorization server that `--mock-issuer` starts. This is all that signing in takes from the mock's crate.

use std::net::SocketAddr;

pub use mcp_proctor_mock::oauth::MINT_ENDPOINT;
use mcp_proctor_mock::oauth::{Issuer, IssuerSetup, RequestLog};

use crate::Error;

/// Serves until it is dropped.
pub struct MockIssuer {
    _issuer: Issuer,
}

impl MockIssuer {
    pub async fn start(address: SocketAddr) -> Result<MockIssuer, Error> {
        match Issuer::listen(address, IssuerSetup::default(), RequestLog::default()).await {
            Ok(issuer) => Ok(MockIssuer { _issuer: issuer }),
            Err(error) => Err(Error::System(format!("the mock issuer cannot listen on {address}: {error}"))),
        }
    }
}
