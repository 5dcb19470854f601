//! The flags that get a command in to a protected server.

use std::net::SocketAddr;
use std::path::PathBuf;

use http::header::AUTHORIZATION;
use mcp_proctor_reports::Secrets;

use crate::cli::Failure;
use crate::connect::oauth::knock::bearer;
use crate::connect::oauth::{Credentials, Identity, Plan, SigningKey};
use crate::connect::target::{Target, shell_word};

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Authorization")]
#[command(group = clap::ArgGroup::new("oauth").multiple(true).args(["sign_in", "client_id", "mock_issuer"]))]
pub struct AuthorizationArgs {
    /// Send the bearer token that this environment variable holds
    #[arg(long, value_name = "NAME", conflicts_with = "oauth")]
    token_env: Option<String>,

    /// Sign in as a person, in a browser
    #[arg(long)]
    sign_in: bool,

    /// A registered client, or the URL of a metadata document. Without --sign-in, it uses client credentials
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,

    /// The environment variable that holds the client's secret
    #[arg(long, value_name = "NAME", requires = "client_id")]
    client_secret_env: Option<String>,

    /// The client's private key in PEM, for private_key_jwt
    #[arg(long, value_name = "FILE", requires = "client_id", conflicts_with = "client_secret_env")]
    client_key: Option<PathBuf>,

    /// The id by which the authorization server knows that key
    #[arg(long, value_name = "KID", requires = "client_key")]
    client_key_id: Option<String>,

    /// Ask for these scopes, and not for those that the server indicates
    #[arg(long, value_name = "SCOPES", requires = "oauth")]
    scope: Option<String>,

    /// Sign in only at this issuer, so that the server cannot send the client's credentials elsewhere
    #[arg(long, value_name = "URL", requires = "oauth")]
    issuer: Option<String>,

    /// The port of the redirect URI, http://127.0.0.1:PORT/callback [default: any free one]
    #[arg(long, value_name = "PORT", requires = "sign_in")]
    redirect_port: Option<u16>,

    /// Run the mock authorization server here, such as 127.0.0.1:9400, and sign in at it
    #[arg(long, value_name = "ADDRESS", conflicts_with_all = ["client_id", "issuer"])]
    mock_issuer: Option<SocketAddr>,
}

fn secret(flag: &str, name: &str, secrets: &Secrets) -> Result<String, Failure> {
    let value = std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
    // What was given for a name may be the secret itself, so it is not repeated.
    let unset = || Failure::usage(format!("{flag} takes the name of an environment variable, and that one is not set"));
    value.inspect(|value| secrets.add(value)).ok_or_else(unset)
}

impl AuthorizationArgs {
    /// Gives the target its token, or the way to obtain one.
    pub fn apply(&self, target: &mut Target, secrets: &Secrets) -> Result<(), Failure> {
        let signs_in = self.sign_in || self.client_id.is_some() || self.mock_issuer.is_some();
        if !signs_in && self.token_env.is_none() {
            return Ok(());
        }
        if target.http_url().is_none() {
            return Err(Failure::usage("authorization needs a URL; a server on stdio takes credentials through --env"));
        }
        if target.headers.contains_key(AUTHORIZATION) {
            return Err(Failure::usage("an Authorization header is given already; use only one way to get in"));
        }
        if let Some(name) = &self.token_env {
            let token = secret("--token-env", name, secrets)?;
            let header = bearer(token.strip_prefix("Bearer ").unwrap_or(&token)).map_err(Failure::usage)?;
            target.headers.insert(AUTHORIZATION, header);
            return Ok(());
        }
        let client = self.client_id.as_ref().map(|id| self.identity(id, secrets)).transpose()?;
        let machine = client.is_some() && !self.sign_in;
        if machine && client.as_ref().is_some_and(Identity::is_public) {
            return Err(Failure::usage("--client-id needs --client-secret-env, --client-key or --sign-in"));
        }
        let (scope, issuer) = (self.scope.clone(), self.issuer.clone());
        let plan = Plan { machine, client, scope, issuer, redirect_port: self.redirect_port.unwrap_or(0) };
        target.credentials = Some(Credentials { plan, mock_issuer: self.mock_issuer, secrets: secrets.clone() });
        Ok(())
    }

    fn identity(&self, id: &str, secrets: &Secrets) -> Result<Identity, Failure> {
        let read_key = |path: &PathBuf| {
            let key = std::fs::read(path).map_err(|error| error.to_string());
            let key = key.and_then(|pem| SigningKey::from_pem(&pem, self.client_key_id.clone()));
            key.map_err(|why| Failure::usage(format!("cannot use {}: {why}", path.display())))
        };
        Ok(Identity {
            id: id.to_owned(),
            secret: self
                .client_secret_env
                .as_ref()
                .map(|name| secret("--client-secret-env", name, secrets))
                .transpose()?,
            key: self.client_key.as_ref().map(read_key).transpose()?,
            method: None,
        })
    }

    /// The flags again, each followed by a space. None of them holds a secret.
    pub fn words(&self) -> String {
        let valued = [
            ("--token-env", self.token_env.clone()),
            ("--client-id", self.client_id.clone()),
            ("--client-secret-env", self.client_secret_env.clone()),
            ("--client-key", self.client_key.as_ref().map(|path| path.display().to_string())),
            ("--client-key-id", self.client_key_id.clone()),
            ("--scope", self.scope.clone()),
            ("--issuer", self.issuer.clone()),
            ("--redirect-port", self.redirect_port.map(|port| port.to_string())),
            ("--mock-issuer", self.mock_issuer.map(|address| address.to_string())),
        ];
        let valued = valued.into_iter().filter_map(|(flag, value)| Some(format!("{flag} {} ", shell_word(&value?))));
        self.sign_in.then(|| "--sign-in ".to_owned()).into_iter().chain(valued).collect()
    }
}
