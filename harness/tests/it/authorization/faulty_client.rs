//! Our own OAuth client as a subject: correct as it is, and made faulty by the data of a seeded fault.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::BoxFuture;
use http::header::{AUTHORIZATION, LOCATION};
use http::{HeaderMap, HeaderName, Method};
use mcp_proctor::Network;
use mcp_proctor::client::Errand;
use mcp_proctor::mock::oauth::{Call, Edits, Endpoint, Reply};
use mcp_proctor::oauth::{Agent, Challenge, Identity, Plan, SignIn, SigningKey, Tokens, Web};
use mcp_proctor::reports::Secrets;
use mcp_proctor::scenarios::{Revision, data, json};
use serde::Deserialize;
use serde_json::{Value, json};
use url::{Url, form_urlencoded};

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    pub name: String,
    pub description: String,
    pub breaks: String,
    pub scenario: String,
    #[serde(default)]
    edits: Vec<Edit>,
    #[serde(default)]
    habits: Vec<Habit>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Habit {
    IgnoresCredentials,
    #[serde(rename = "gives-up-at-403")]
    GivesUpAt403,
    ForgetsScopes,
    KeepsTrying,
    KnowsNoOauth,
}

/// A change to each exchange whose path ends in `to`. In text, `{name}` is the first value seen under that name, and an
/// edit waits until there is one. `null` removes.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Edit {
    to: String,
    dropped: bool,
    path: Option<String>,
    headers: Edits,
    query: Edits,
    /// Of the JSON or the form that is sent.
    fields: Edits,
    /// Of the JSON or the redirect that comes back.
    reads: Edits,
    /// `reads` holds only for a body with this text.
    if_reply_has: String,
}

pub fn faults() -> Vec<Fault> {
    data::load("faults/authorization/client", |node| node.read())
}

struct Tampering {
    edits: Vec<Edit>,
    seen: Mutex<HashMap<String, String>>,
}

type Members = Vec<(String, Value)>;

fn form(bytes: &[u8]) -> Members {
    form_urlencoded::parse(bytes).map(|(name, value)| (name.into(), value.into())).collect()
}

fn members(body: &[u8]) -> Members {
    serde_json::from_slice::<Edits>(body).map_or_else(|_| form(body), |object| object.into_iter().collect())
}

fn as_form(members: Members) -> String {
    let pairs = members.iter().map(|(name, value)| (name, json::text(value)));
    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}

impl Tampering {
    fn note(&self, members: Members) {
        let mut seen = self.seen.lock().unwrap();
        for (name, value) in members {
            seen.entry(name).or_insert(json::text(&value));
        }
    }

    fn apply(&self, edits: &Edits, mut members: Members, origin: &str) -> Members {
        let seen = self.seen.lock().unwrap();
        for (name, value) in edits {
            let filled = value.as_str().map(|text| {
                seen.iter().fold(text.replace("{origin}", origin), |text, (name, value)| {
                    text.replace(&format!("{{{name}}}"), value)
                })
            });
            if !filled.as_ref().is_some_and(|text| text.contains('{')) {
                members.retain(|(known, _)| known != name);
                members.extend((!value.is_null()).then(|| (name.clone(), filled.map_or(value.clone(), Value::from))));
            }
        }
        members
    }

    fn edit_query(&self, edits: &Edits, url: &mut Url, origin: &str) {
        let query = as_form(self.apply(edits, form(url.query().unwrap_or_default().as_bytes()), origin));
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
    }

    fn edit_body(&self, edits: &Edits, body: &mut bytes::Bytes, origin: &str) {
        let edited = self.apply(edits, members(body), origin);
        *body = if body.starts_with(b"{") { Value::from_iter(edited).to_string() } else { as_form(edited) }.into();
    }

    fn edit_call(&self, edit: &Edit, call: &mut Call) {
        let origin = call.origin();
        edit.path.iter().for_each(|path| call.url.set_path(path));
        self.edit_query(&edit.query, &mut call.url, &origin);
        match call.method {
            Method::GET => self.edit_query(&edit.fields, &mut call.url, &origin),
            _ => self.edit_body(&edit.fields, &mut call.body, &origin),
        }
        let headers = call.headers.iter().map(|(name, value)| (name.to_string(), value.to_str().unwrap().into()));
        let headers = self.apply(&edit.headers, headers.collect(), &origin).into_iter();
        call.headers =
            headers.map(|(name, value)| (name.parse().unwrap(), json::text(&value).parse().unwrap())).collect();
    }

    fn edit_reply(&self, edit: &Edit, call: &Call, reply: &mut Reply) {
        if let Some(mut location) = reply.location(&call.url) {
            self.edit_query(&edit.reads, &mut location, &call.origin());
            reply.headers.insert(LOCATION, location.as_str().parse().unwrap());
        } else if reply.body.starts_with(b"{") && String::from_utf8_lossy(&reply.body).contains(&edit.if_reply_has) {
            self.edit_body(&edit.reads, &mut reply.body, &call.origin());
        }
    }
}

impl Agent for Tampering {
    fn fetch(&self, mut call: Call, addresses: Vec<IpAddr>) -> BoxFuture<'_, Result<Reply, String>> {
        Box::pin(async move {
            let edits: Vec<_> = self.edits.iter().filter(|edit| call.url.path().ends_with(&edit.to)).collect();
            if edits.iter().any(|edit| edit.dropped) {
                return Err("the fault drops this request".into());
            }
            self.note(form(call.url.query().unwrap_or_default().as_bytes()));
            edits.iter().for_each(|edit| self.edit_call(edit, &mut call));
            let mut reply = Network { patience: Duration::from_secs(10) }.fetch(call.clone(), addresses).await?;
            self.note(members(&reply.body));
            edits.iter().for_each(|edit| self.edit_reply(edit, &call, &mut reply));
            Ok(reply)
        })
    }
}

struct Client {
    web: Web,
    plan: Plan,
    revision: Revision,
    habits: Vec<Habit>,
    headers: HeaderMap,
    signed_in: Option<(SignIn, Tokens)>,
}

/// Connects, lists the tools and calls one.
pub async fn errand(fault: &Fault, revision: Revision, told: Errand) -> Result<(), String> {
    let text = |member: &str| told.context.get(member)?.as_str().map(str::to_owned);
    let identity = Identity {
        id: text("client_id").unwrap_or("https://client.invalid/metadata.json".into()),
        secret: text("client_secret"),
        key: text("private_key_pem").map(|pem| SigningKey::from_pem(pem.as_bytes(), None)).transpose()?,
        method: None,
    };
    let plan = Plan {
        machine: told.scenario.contains("client-credentials"),
        client: Some(identity).filter(|_| !fault.habits.contains(&Habit::IgnoresCredentials)),
        ..Plan::default()
    };
    let agent = Arc::new(Tampering { edits: fault.edits.clone(), seen: Mutex::default() });
    let web = Web::new(told.url().unwrap().parse().unwrap(), HeaderMap::new(), agent, Secrets::default());
    let mut client =
        Client { web, plan, revision, habits: fault.habits.clone(), headers: HeaderMap::new(), signed_in: None };
    client.set("content-type", "application/json");
    client.set("accept", "application/json, text/event-stream");

    let info = json!({ "name": "sign-in-test", "version": "1" });
    let mut params = json!({});
    if !revision.is_modern() {
        let opening = json!({ "protocolVersion": revision, "capabilities": {}, "clientInfo": info });
        let reply = client.send(json!({ "id": 1, "method": "initialize", "params": opening })).await?;
        reply.headers.get("mcp-session-id").inspect(|session| client.set("mcp-session-id", session.to_str().unwrap()));
    }
    client.set("mcp-protocol-version", revision.as_str());
    if revision.is_modern() {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": revision,
            "io.modelcontextprotocol/clientCapabilities": {},
            "io.modelcontextprotocol/clientInfo": info,
        });
    } else {
        client.send(json!({ "method": "notifications/initialized" })).await?;
    }
    client.send(json!({ "id": 2, "method": "tools/list", "params": params })).await?;
    (params["name"], params["arguments"]) = ("test-tool".into(), json!({}));
    client.send(json!({ "id": 3, "method": "tools/call", "params": params })).await.map(drop)
}

impl Client {
    fn set(&mut self, name: &'static str, value: &str) {
        self.headers.insert(HeaderName::from_static(name), value.parse().unwrap());
    }

    async fn send(&mut self, mut message: Value) -> Result<Reply, String> {
        message["jsonrpc"] = "2.0".into();
        if self.revision.is_modern() {
            self.set("mcp-method", &json::text(&message["method"]));
            message["params"]["name"].as_str().inspect(|name| self.set("mcp-name", name));
        }
        for _ in 0..if self.habits.contains(&Habit::KeepsTrying) { 10 } else { 3 } {
            let (url, headers) = (self.web.endpoint.clone(), self.headers.clone());
            let call = Call { method: Method::POST, url, headers, body: message.to_string().into() };
            let reply = self.web.send(Endpoint::Mcp, call).await?.reply.unwrap();
            match reply.status {
                401 if self.habits.contains(&Habit::KnowsNoOauth) => break,
                403 if self.habits.contains(&Habit::GivesUpAt403) => break,
                401 | 403 => self.answer(&Challenge::read(&reply.headers)?).await.map_err(|why| why.to_string())?,
                _ => return Ok(reply),
            }
        }
        Err("the server keeps refusing".into())
    }

    async fn answer(&mut self, challenge: &Challenge) -> Result<(), mcp_proctor::oauth::Failure> {
        let (sign_in, tokens) = match self.signed_in.take() {
            Some((mut old, _)) if challenge.wants_more_scope() && !self.habits.contains(&Habit::ForgetsScopes) => {
                let tokens = old.answer(challenge).await?;
                (old, tokens)
            }
            // A renewed token is tried once. If that is refused too, the issuer may have changed.
            Some((mut old, tokens)) if !challenge.wants_more_scope() && tokens.lifetime.is_some() => {
                let tokens = old.renew(&tokens).await?;
                (old, Tokens { lifetime: None, ..tokens })
            }
            _ => {
                let mut new = SignIn::begin(&self.web, &self.plan, challenge).await?;
                let tokens = new.answer(challenge).await?;
                (new, tokens)
            }
        };
        self.headers.insert(AUTHORIZATION, format!("Bearer {}", tokens.access).parse().unwrap());
        self.signed_in = Some((sign_in, tokens));
        Ok(())
    }
}
