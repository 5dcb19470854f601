//! The flags that make `mock` demand OAuth tokens.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;

use mcp_proctor_mock::Fault;
use mcp_proctor_mock::oauth::{Guard, RegisteredClient, Setup};
use mcp_proctor_scenarios::language::{Node, Source};

use crate::cli::Failure;

#[derive(clap::Args)]
pub struct ProtectionArgs {
    /// Demand a token from a mock authorization server, whose URL is the second line of stdout. It approves every
    /// sign-in at once, and knows the client `mock-client` with the secret `mock-secret`
    #[arg(long, requires = "http")]
    protect: bool,
    /// The same, with the variations in this YAML file
    #[arg(long, value_name = "FILE", requires = "http")]
    pub protect_with: Option<PathBuf>,
    /// Where the authorization server listens [default: 127.0.0.1:0]
    #[arg(long, value_name = "ADDRESS", requires = "http")]
    issuer_address: Option<SocketAddr>,
}

impl ProtectionArgs {
    /// Starts the guard and its authorization server, if the flags or one of the faults ask for them.
    pub async fn guard(&self, faults: &[&Fault], serves_http: bool) -> Result<Option<Arc<Guard>>, Failure> {
        let Some(mut setup) = self.setup(faults)? else { return Ok(None) };
        if !serves_http {
            return Err(Failure::usage("an authorization fault needs --http"));
        }
        let client = RegisteredClient {
            id: "mock-client".to_owned(),
            secret: Some("mock-secret".to_owned()),
            ..RegisteredClient::default()
        };
        // It goes first, so that a client with the same id in the user's file replaces it.
        setup.issuer.clients.insert(0, client);
        let address = self.issuer_address.unwrap_or((Ipv4Addr::LOCALHOST, 0).into());
        match Guard::start(setup, address).await {
            Ok(guard) => Ok(Some(Arc::new(guard))),
            Err(error) => Err(Failure::incomplete(format!("cannot listen on {address}: {error}"))),
        }
    }

    fn setup(&self, faults: &[&Fault]) -> Result<Option<Setup>, Failure> {
        let mut setups: Vec<Setup> = faults.iter().filter_map(|fault| fault.authorization.clone()).collect();
        if let Some(path) = &self.protect_with {
            for document in Node::documents(&Source::read(path)?)? {
                setups.push(document.read()?);
            }
        }
        if setups.len() > 1 {
            return Err(Failure::usage("the mock can be protected in only one way at a time"));
        }
        let has_flag = self.protect || self.protect_with.is_some() || self.issuer_address.is_some();
        if setups.is_empty() && has_flag {
            return Ok(Some(Setup::default()));
        }
        Ok(setups.pop())
    }
}
