//! Our own OAuth client. Tokens stay in memory, and each failure names its step.

mod authority;
mod browser;
mod code;
mod experiments;
mod identity;

use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use mcp_proctor_mock::oauth::{Endpoint, Visit};
use mcp_proctor_reports::Secrets;
use mcp_proctor_scenarios::catalogue::ids;

pub use identity::{Identity, SigningKey};

pub(crate) use self::authority::Authority;
use self::browser::Callback;
use super::sheet::Sheet;
use super::web::{Answered, Web};
use crate::judge::challenge::Challenge;

/// How to sign in to a target.
#[derive(Clone, Default)]
pub struct Credentials {
    pub plan: Plan,
    /// Where to run the mock authorization server, for a server that trusts it.
    pub mock_issuer: Option<SocketAddr>,
    /// Receives every token, so that reports can mask it.
    pub secrets: Secrets,
}

/// How the user wants to sign in.
#[derive(Clone, Default)]
pub struct Plan {
    /// Whether the client acts for itself, with client credentials, and not for a person.
    pub machine: bool,
    /// A client that is registered already, or the URL of a metadata document.
    pub client: Option<Identity>,
    /// In place of the scopes that the server indicates.
    pub scope: Option<String>,
    /// The only authorization server that may be used.
    pub issuer: Option<String>,
    /// The loopback port to which the browser returns. With 0, any free one.
    pub redirect_port: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    ResourceMetadata,
    IssuerMetadata,
    Registration,
    Authorization,
    Token,
    Refresh,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub step: Step,
    pub why: String,
}

impl Step {
    fn failed(self, why: impl Into<String>) -> Failure {
        Failure { step: self, why: why.into() }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let step = match self.step {
            Step::ResourceMetadata => "the protected resource metadata",
            Step::IssuerMetadata => "the authorization server metadata",
            Step::Registration => "the registration of the client",
            Step::Authorization => "the authorization request",
            Step::Token => "the token request",
            Step::Refresh => "the refresh of the token",
        };
        write!(f, "signing in failed at {step}: {}", self.why)
    }
}

impl std::error::Error for Failure {}

#[derive(Clone)]
pub struct Tokens {
    pub access: String,
    pub refresh: Option<String>,
    pub lifetime: Option<Duration>,
}

/// A client's standing with one authorization server.
pub struct SignIn {
    web: Web,
    plan: Plan,
    pub(crate) authority: Authority,
    client: Identity,
    callback: Option<Callback>,
    /// What was asked for last.
    scopes: Vec<String>,
    /// Whether the authorization server needed a person.
    attended: bool,
    /// What the authorization server showed of itself along the way.
    pub(crate) sheet: Sheet,
}

impl SignIn {
    /// Finds the authorization server, and becomes its client.
    pub async fn begin(web: &Web, plan: &Plan, challenge: &Challenge) -> Result<SignIn, Failure> {
        SignIn::at(Authority::discover(web, challenge, plan.issuer.as_deref()).await?, web, plan).await
    }

    pub(crate) async fn at(authority: Authority, web: &Web, plan: &Plan) -> Result<SignIn, Failure> {
        let callback = match plan.machine {
            true => None,
            false => Some(Callback::listen(plan.redirect_port).await.map_err(|why| Step::Authorization.failed(why))?),
        };
        if callback.is_some() {
            authority.require_pkce()?;
        }
        let client = Identity::obtain(web, &authority, plan.client.as_ref(), callback.as_ref()).await?;
        let (web, plan) = (web.clone(), plan.clone());
        Ok(SignIn {
            web,
            plan,
            authority,
            client,
            callback,
            scopes: Vec::new(),
            attended: false,
            sheet: Sheet::default(),
        })
    }

    /// Gets tokens that answer a challenge, and that keep the scopes of earlier ones.
    pub async fn answer(&mut self, challenge: &Challenge) -> Result<Tokens, Failure> {
        let indicated = challenge.scope.as_ref().or(self.authority.scope.as_ref());
        let wanted = self.plan.scope.as_ref().or(indicated).into_iter().flat_map(|scope| scope.split_whitespace());
        for scope in wanted.map(str::to_owned).collect::<Vec<_>>() {
            if !self.scopes.contains(&scope) {
                self.scopes.push(scope);
            }
        }
        self.obtain().await
    }

    /// The scopes that were asked for last.
    pub(crate) fn scope(&self) -> String {
        self.scopes.join(" ")
    }

    /// Gets tokens in place of some that are about to end.
    pub async fn renew(&mut self, old: &Tokens) -> Result<Tokens, Failure> {
        let Some(refresh) = &old.refresh else { return self.obtain().await };
        let visit = self.refresh(refresh).await?;
        let tokens = self.read_tokens(Step::Refresh, &visit)?;
        Ok(Tokens { refresh: tokens.refresh.or(Some(refresh.clone())), ..tokens })
    }

    async fn obtain(&mut self) -> Result<Tokens, Failure> {
        let visit = if self.plan.machine {
            let fields = scope_field(&self.scopes).into_iter().collect();
            self.request_token("client_credentials", fields).await.map_err(|why| Step::Token.failed(why))?
        } else {
            let code = self.authorize().await?;
            self.redeem(&code).await?
        };
        self.read_tokens(Step::Token, &visit)
    }

    async fn refresh(&self, token: &str) -> Result<Visit, Failure> {
        let fields = vec![("refresh_token", token.to_owned())];
        self.request_token("refresh_token", fields).await.map_err(|why| Step::Refresh.failed(why))
    }

    async fn request_token(&self, grant: &str, mut fields: Vec<(&str, String)>) -> Result<Visit, String> {
        fields.extend([("grant_type", grant.to_owned()), ("resource", self.authority.resource.clone())]);
        let call = self.client.token_request(&self.authority, fields)?;
        self.web.send(Endpoint::Token, call).await
    }

    fn read_tokens(&mut self, step: Step, visit: &Visit) -> Result<Tokens, Failure> {
        let body = visit.body();
        if visit.status().is_none_or(|status| status >= 300) || body["error"].is_string() {
            return Err(step.failed(format!("{} answered {}", visit.call.url, visit.outcome())));
        }
        let missing = ["access_token", "token_type"].into_iter().find(|member| !body[member].is_string());
        let fault = missing.map(|member| format!("the token response has no `{member}`"));
        self.sheet.check(ids::AUTH_ISSUER_FOLLOWS_OAUTH, fault.clone(), [visit]);
        if let Some(kind) = body["token_type"].as_str().filter(|kind| !kind.eq_ignore_ascii_case("Bearer")) {
            return Err(step.failed(format!("the token is of type `{kind}`, and MCP uses Bearer")));
        }
        let text = |member: &str| body[member].as_str().map(str::to_owned);
        Ok(Tokens {
            access: text("access_token").ok_or_else(|| step.failed(fault.unwrap_or_default()))?,
            refresh: text("refresh_token"),
            lifetime: body["expires_in"].as_u64().map(Duration::from_secs),
        })
    }
}

fn scope_field(scopes: &[String]) -> Option<(&'static str, String)> {
    (!scopes.is_empty()).then(|| ("scope", scopes.join(" ")))
}
