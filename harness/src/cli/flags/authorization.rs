//! The flags that give a command a token for a protected server, or say how to sign in to it.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use http::header::AUTHORIZATION;
use mcp_proctor_reports::Secrets;

use crate::cli::Failure;
use crate::connect::credentials::{Credentials, Identity, SignInPlan, SigningKey};
use crate::connect::oauth::http::bearer_header;
use crate::connect::shell::shell_word;
use crate::connect::target::Target;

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

impl AuthorizationArgs {
    /// Gives the target its token, or the credentials with which to get one.
    pub fn apply(&self, target: &mut Target, secrets: &Secrets) -> Result<(), Failure> {
        let signs_in = self.sign_in || self.client_id.is_some() || self.mock_issuer.is_some();
        if !signs_in && self.token_env.is_none() {
            return Ok(());
        }
        if target.http_url().is_none() {
            return Err(Failure::usage("authorization needs a URL; a server on stdio takes credentials through --env"));
        }
        if target.headers.contains_key(AUTHORIZATION) {
            return Err(Failure::usage("an Authorization header is given already; use only one way to authorize"));
        }
        if let Some(name) = &self.token_env {
            let token = read_secret("--token-env", name, secrets)?;
            let header = bearer_header(token.strip_prefix("Bearer ").unwrap_or(&token)).map_err(Failure::usage)?;
            target.headers.insert(AUTHORIZATION, header);
        } else {
            let plan = self.sign_in_plan(secrets)?;
            target.credentials = Some(Credentials { plan, mock_issuer: self.mock_issuer, secrets: secrets.clone() });
        }
        Ok(())
    }

    fn sign_in_plan(&self, secrets: &Secrets) -> Result<SignInPlan, Failure> {
        let mut plan = SignInPlan {
            scope: self.scope.clone(),
            issuer: self.issuer.clone(),
            redirect_port: self.redirect_port.unwrap_or(0),
            ..SignInPlan::default()
        };
        let Some(id) = &self.client_id else { return Ok(plan) };
        let mut client = Identity { id: id.clone(), ..Identity::default() };
        if let Some(name) = &self.client_secret_env {
            client.secret = Some(read_secret("--client-secret-env", name, secrets)?);
        }
        if let Some(path) = &self.client_key {
            client.key = Some(read_key(path, self.client_key_id.clone())?);
        }
        plan.machine = !self.sign_in;
        if plan.machine && client.is_public() {
            return Err(Failure::usage("--client-id needs --client-secret-env, --client-key or --sign-in"));
        }
        plan.client = Some(client);
        Ok(plan)
    }

    /// The flags as they go in a command line, each followed by a space. None of them holds a secret.
    pub fn words(&self) -> String {
        let mut words = String::new();
        if self.sign_in {
            words += "--sign-in ";
        }
        let flags = [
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
        for (flag, value) in flags {
            if let Some(value) = value {
                words += &format!("{flag} {} ", shell_word(&value));
            }
        }
        words
    }
}

/// Reads the environment variable that `flag` names, and adds its value to the secrets.
fn read_secret(flag: &str, variable: &str, secrets: &Secrets) -> Result<String, Failure> {
    let value = std::env::var(variable).unwrap_or_default().trim().to_owned();
    if value.is_empty() {
        // The user may have given the secret itself in place of a name, so the message does not repeat it.
        return Err(Failure::usage(format!(
            "{flag} takes the name of an environment variable, and that one is not set"
        )));
    }
    secrets.add(&value);
    Ok(value)
}

fn read_key(path: &Path, key_id: Option<String>) -> Result<SigningKey, Failure> {
    let shown = path.display();
    let pem = std::fs::read(path).map_err(|error| Failure::usage(format!("cannot read {shown}: {error}")))?;
    SigningKey::from_pem(&pem, key_id).map_err(|error| Failure::usage(format!("cannot use {shown}: {error}")))
}
