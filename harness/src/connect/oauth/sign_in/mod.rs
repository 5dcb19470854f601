//! Gets and renews tokens from an authorization server. Tokens stay in memory, and each failure names its step.

mod authorization_server;
mod browser;
mod client;
mod code;
mod error;
mod experiments;
mod pkce;
mod record;

use std::time::Duration;

use mcp_proctor_scenarios::wire::BufferedExchange;

pub use self::authorization_server::AuthorizationServer;
use self::browser::RedirectListener;
use self::code::Approval;
pub use self::error::{SignInError, SignInStep};
pub use self::experiments::{CodeMisuse, UpperCaseAnswer};
pub use self::record::SignInRecord;
use super::http::OAuthHttp;
use super::retry::with_retries;
use crate::connect::credentials::{Identity, SignInPlan};
use crate::judge::challenge::Challenge;

#[derive(Clone)]
pub struct Tokens {
    pub access: String,
    pub refresh: Option<String>,
    /// How long the access token lasts, if the authorization server said.
    pub lifetime: Option<Duration>,
}

impl Tokens {
    /// A refresh that gives no new refresh token leaves the old one valid.
    fn keeping_refresh_token_of(self, old: &Tokens) -> Tokens {
        Tokens { refresh: self.refresh.or_else(|| old.refresh.clone()), ..self }
    }
}

/// An OAuth client of one authorization server.
pub struct SignIn {
    http: OAuthHttp,
    plan: SignInPlan,
    server: AuthorizationServer,
    client: Identity,
    /// A client that acts for itself has none.
    redirect_listener: Option<RedirectListener>,
    /// Every scope that has been asked for so far.
    scopes: Vec<String>,
    /// Whether a person had to approve in a browser.
    needed_person: bool,
    record: SignInRecord,
}

impl SignIn {
    /// Finds the authorization server from the MCP server's challenge, and becomes its client.
    pub async fn begin(http: &OAuthHttp, plan: &SignInPlan, challenge: &Challenge) -> Result<SignIn, SignInError> {
        let server = AuthorizationServer::discover(http, challenge, plan.issuer.as_deref()).await?;
        SignIn::at(server, http, plan).await
    }

    /// Becomes a client of an authorization server that has been found already.
    pub(crate) async fn at(
        server: AuthorizationServer,
        http: &OAuthHttp,
        plan: &SignInPlan,
    ) -> Result<SignIn, SignInError> {
        let mut redirect_listener = None;
        if !plan.machine {
            if !server.lists("code_challenge_methods_supported", "S256") {
                return Err(SignInStep::IssuerMetadata.failed("`code_challenge_methods_supported` does not list S256"));
            }
            redirect_listener = Some(RedirectListener::start(plan.redirect_port).await?);
        }
        let redirect_uri = redirect_listener.as_ref().map(|listener| listener.uri.as_str());
        let client = client::choose_client(http, &server, plan.client.as_ref(), redirect_uri).await?;
        Ok(SignIn {
            http: http.clone(),
            plan: plan.clone(),
            record: SignInRecord::new(server.metadata.clone()),
            server,
            client,
            redirect_listener,
            scopes: Vec::new(),
            needed_person: false,
        })
    }

    /// Gets tokens with the scopes that a challenge asks for, and with all that were asked for before.
    pub async fn answer(&mut self, challenge: &Challenge) -> Result<Tokens, SignInError> {
        let supported = self.server.supported_scopes.join(" ");
        let wanted = self.plan.scope.as_ref().or(challenge.scope.as_ref()).unwrap_or(&supported);
        for scope in wanted.split_whitespace() {
            if !self.scopes.iter().any(|known| known == scope) {
                self.scopes.push(scope.to_owned());
            }
        }
        self.obtain_tokens().await
    }

    /// Gets new tokens with the old refresh token or, if there is none, in the way that the first were got.
    pub async fn renew(&mut self, old: &Tokens) -> Result<Tokens, SignInError> {
        let Some(refresh_token) = &old.refresh else { return self.obtain_tokens().await };
        let exchange = self.refresh(refresh_token).await?;
        Ok(self.read_tokens(SignInStep::Refresh, &exchange)?.keeping_refresh_token_of(old))
    }

    /// The identifier of the authorization server.
    pub fn issuer(&self) -> &str {
        &self.server.issuer
    }

    pub(crate) fn http(&self) -> &OAuthHttp {
        &self.http
    }

    pub(crate) fn server(&self) -> &AuthorizationServer {
        &self.server
    }

    /// The scopes that are asked for, as the value of a `scope` parameter.
    pub(crate) fn scope(&self) -> String {
        self.scopes.join(" ")
    }

    pub(crate) fn record(&self) -> &SignInRecord {
        &self.record
    }

    async fn obtain_tokens(&mut self) -> Result<Tokens, SignInError> {
        let exchange = self.request_grant(Approval::MayAskPerson).await?;
        self.read_tokens(SignInStep::Token, &exchange)
    }

    /// Goes through the client's flow, as far as the token endpoint's answer.
    async fn request_grant(&mut self, approval: Approval) -> Result<BufferedExchange, SignInError> {
        if self.plan.machine {
            let scope = self.scope();
            let fields = if scope.is_empty() { Vec::new() } else { vec![("scope", scope.as_str())] };
            return self.request_tokens(SignInStep::Token, "client_credentials", fields).await;
        }
        let code = self.request_code(approval).await?;
        self.redeem(&code).await
    }

    async fn refresh(&self, refresh_token: &str) -> Result<BufferedExchange, SignInError> {
        self.request_tokens(SignInStep::Refresh, "refresh_token", vec![("refresh_token", refresh_token)]).await
    }

    /// Sends a request to the token endpoint. A failure is reported as one at `step`.
    async fn request_tokens<'a>(
        &'a self,
        step: SignInStep,
        grant_type: &'a str,
        mut fields: Vec<(&'a str, &'a str)>,
    ) -> Result<BufferedExchange, SignInError> {
        fields.push(("grant_type", grant_type));
        fields.push(("resource", &self.server.resource));
        let url = self.server.endpoint("token_endpoint").map_err(|error| step.failed(error))?;
        // Each attempt is made anew, because a client assertion can be used only once.
        let attempt = || async {
            let request = client::authenticated_post(&self.client, &self.server, url.clone(), &fields)
                .map_err(|error| step.failed(format!("the client's key cannot sign, as {error}")))?;
            self.http.send(request).await.map_err(|error| step.failed(error))
        };
        with_retries(attempt, |exchange| exchange.response.status).await
    }

    /// Takes the tokens out of the token endpoint's response.
    fn read_tokens(&mut self, step: SignInStep, exchange: &BufferedExchange) -> Result<Tokens, SignInError> {
        let body = exchange.response.json();
        if !exchange.response.is_success() || body["error"].is_string() {
            return Err(step.failed(format!("{} answered {}", exchange.request.url, exchange.response.summary())));
        }
        self.record.add_grant(exchange);
        if let Some(kind) = body["token_type"].as_str()
            && !kind.eq_ignore_ascii_case("Bearer")
        {
            return Err(step.failed(format!("the token is of type `{kind}`, and MCP uses Bearer")));
        }
        let Some(access) = body["access_token"].as_str() else {
            return Err(step.failed("the token response has no `access_token`"));
        };
        Ok(Tokens {
            access: access.to_owned(),
            refresh: body["refresh_token"].as_str().map(str::to_owned),
            lifetime: body["expires_in"].as_u64().map(Duration::from_secs),
        })
    }
}
