//! The flags that make `mock` a protected resource.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;

use mcp_proctor_mock::Fault;
use mcp_proctor_mock::oauth::{Client, Guard, Setup};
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
    protect_with: Option<PathBuf>,
    /// Where the authorization server listens [default: 127.0.0.1:0]
    #[arg(long, value_name = "ADDRESS", requires = "http")]
    issuer_address: Option<SocketAddr>,
}

impl ProtectionArgs {
    /// The guard that the flags or a fault ask for.
    pub async fn guard(&self, faults: &[&Fault], serves_http: bool) -> Result<Option<Arc<Guard>>, Failure> {
        let mut setups: Vec<Setup> = faults.iter().filter_map(|fault| fault.authorization.clone()).collect();
        if let Some(path) = &self.protect_with {
            let documents = Node::documents(&Source::read(path)?)?;
            setups.extend(documents.iter().map(Node::read).collect::<Result<Vec<_>, _>>()?);
        }
        if setups.len() > 1 {
            return Err(Failure::usage("the mock can be protected in only one way at a time"));
        }
        let asked = self.protect || self.protect_with.is_some() || self.issuer_address.is_some();
        let Some(mut setup) = setups.pop().or_else(|| asked.then(Setup::default)) else { return Ok(None) };
        if !serves_http {
            return Err(Failure::usage("a fault of authorization needs --http"));
        }
        let secret = Some("mock-secret".to_owned());
        setup.issuer.clients.insert(0, Client { id: "mock-client".into(), secret, ..Client::default() });
        let address = self.issuer_address.unwrap_or((Ipv4Addr::LOCALHOST, 0).into());
        let failed = |error| Failure::incomplete(format!("cannot listen on {address}: {error}"));
        Ok(Some(Arc::new(Guard::start(setup, address).await.map_err(failed)?)))
    }
}
