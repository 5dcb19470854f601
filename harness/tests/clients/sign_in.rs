//! A client that signs in with the harness's own OAuth code. It is correct, unless a fault changes it.

use std::sync::Arc;

use http::{HeaderMap, HeaderName, Method};
use mcp_proctor::client::Errand;
use mcp_proctor::oauth::{Challenge, Identity, OAuthHttp, SignIn, SignInError, SignInPlan, SigningKey, Tokens};
use mcp_proctor::reports::Secrets;
use mcp_proctor::scenarios::wire::{BufferedRequest, BufferedResponse, meta};
use mcp_proctor::scenarios::{Revision, json};
use serde_json::{Value, json};

use super::fault::{Habit, SignInFault};
use super::link::ClientResult;
use super::tampering::TamperingAgent;

struct SignInClient {
    http: OAuthHttp,
    plan: SignInPlan,
    revision: Revision,
    habits: Vec<Habit>,
    /// The headers of the next MCP request.
    headers: HeaderMap,
    signed_in: Option<(SignIn, Tokens)>,
}

/// Connects, lists the tools and calls one, and signs in whenever the server asks for that.
pub async fn run(errand: Errand, fault: SignInFault) -> ClientResult {
    let url = errand.url().ok_or("signing in needs a URL")?.parse()?;
    let agent = Arc::new(TamperingAgent::new(fault.edits));
    let mut client = SignInClient {
        http: OAuthHttp::new(url, HeaderMap::new(), agent, Secrets::default()),
        plan: plan(&errand, &fault.habits)?,
        revision: errand.revision,
        habits: fault.habits,
        headers: HeaderMap::new(),
        signed_in: None,
    };
    let mut params = client.connect().await?;
    client.send(json!({ "id": 2, "method": "tools/list", "params": params })).await?;
    params["name"] = "test-tool".into();
    params["arguments"] = json!({});
    client.send(json!({ "id": 3, "method": "tools/call", "params": params })).await?;
    Ok(())
}

/// Uses the credentials that the scenario gives, or else the URL of a metadata document.
fn plan(errand: &Errand, habits: &[Habit]) -> ClientResult<SignInPlan> {
    let mut plan = SignInPlan { machine: errand.scenario.contains("client-credentials"), ..SignInPlan::default() };
    if !habits.contains(&Habit::IgnoresCredentials) {
        let given = |member: &str| errand.context.get(member)?.as_str().map(str::to_owned);
        plan.client = Some(Identity {
            id: given("client_id").unwrap_or("https://client.invalid/metadata.json".into()),
            secret: given("client_secret"),
            key: given("private_key_pem").map(|pem| SigningKey::from_pem(pem.as_bytes(), None)).transpose()?,
            method: None,
        });
    }
    Ok(plan)
}

impl SignInClient {
    fn set_header(&mut self, name: &'static str, value: &str) {
        self.headers.insert(HeaderName::from_static(name), value.parse().unwrap());
    }

    /// Makes the handshake, if the revision has one. Returns the parameters that every later request must have.
    async fn connect(&mut self) -> ClientResult<Value> {
        let revision = self.revision;
        let info = json!({ "name": "sign-in-test", "version": "1" });
        self.set_header("content-type", "application/json");
        self.set_header("accept", "application/json, text/event-stream");
        if revision.is_modern() {
            self.set_header("mcp-protocol-version", revision.as_str());
            let meta =
                json!({ meta::PROTOCOL_VERSION: revision, meta::CLIENT_CAPABILITIES: {}, meta::CLIENT_INFO: info });
            return Ok(json!({ "_meta": meta }));
        }
        let params = json!({ "protocolVersion": revision, "capabilities": {}, "clientInfo": info });
        let response = self.send(json!({ "id": 1, "method": "initialize", "params": params })).await?;
        if let Some(session) = response.headers.get("mcp-session-id") {
            self.set_header("mcp-session-id", session.to_str()?);
        }
        self.set_header("mcp-protocol-version", revision.as_str());
        self.send(json!({ "method": "notifications/initialized" })).await?;
        Ok(json!({}))
    }

    /// Posts a message. After a 401 or a 403, it gets a new token and posts the message again.
    async fn send(&mut self, mut message: Value) -> ClientResult<BufferedResponse> {
        message["jsonrpc"] = "2.0".into();
        if self.revision.is_modern() {
            self.set_header("mcp-method", &json::text(&message["method"]));
            if let Some(name) = message["params"]["name"].as_str() {
                self.set_header("mcp-name", name);
            }
        }
        let attempts = if self.habits.contains(&Habit::KeepsTrying) { 10 } else { 3 };
        for _ in 0..attempts {
            let mut request = BufferedRequest::new(Method::POST, self.http.endpoint.clone());
            request.headers = self.headers.clone();
            request.body = message.to_string().into();
            let response = self.http.send(request).await?.response;
            match response.status {
                401 if self.habits.contains(&Habit::KnowsNoOauth) => break,
                403 if self.habits.contains(&Habit::GivesUpAt403) => break,
                401 | 403 => self.get_token(&Challenge::read(&response.headers)?).await?,
                _ => return Ok(response),
            }
        }
        Err("the server keeps refusing".into())
    }

    async fn get_token(&mut self, challenge: &Challenge) -> Result<(), SignInError> {
        let keeps_scopes = !self.habits.contains(&Habit::ForgetsScopes);
        let (sign_in, tokens) = match self.signed_in.take() {
            Some((mut sign_in, _)) if challenge.wants_more_scope() && keeps_scopes => {
                let tokens = sign_in.answer(challenge).await?;
                (sign_in, tokens)
            }
            // A token is renewed only once, and the missing lifetime marks that. If the new one is refused too, the
            // server may have changed its issuer, so the client starts over.
            Some((mut sign_in, tokens)) if !challenge.wants_more_scope() && tokens.lifetime.is_some() => {
                let tokens = sign_in.renew(&tokens).await?;
                (sign_in, Tokens { lifetime: None, ..tokens })
            }
            _ => {
                let mut sign_in = SignIn::begin(&self.http, &self.plan, challenge).await?;
                let has_credentials = self.plan.client.as_ref().is_some_and(|client| client.secret.is_some());
                if has_credentials && !self.habits.contains(&Habit::TrustsAnyIssuer) {
                    self.plan.issuer = Some(sign_in.issuer().to_owned());
                }
                let tokens = sign_in.answer(challenge).await?;
                (sign_in, tokens)
            }
        };
        self.set_header("authorization", &format!("Bearer {}", tokens.access));
        self.signed_in = Some((sign_in, tokens));
        Ok(())
    }
}
