//! Asking the client for input: by a request in the legacy era, by an input-required result in the modern one.
//!
//! A modern handler is run again from its start on each retry. The answers so far travel in `requestState`.

use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use futures_util::future::join_all;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::json_schema::Schema;
use mcp_proctor_scenarios::wire::{Id, capability_for, code, declares};
use ring::hmac;
use serde_json::{Map, Value, json};
use tokio::sync::oneshot;

use super::{Call, Stop, downgrade, notification};
use crate::connection::exchange::{Exchange, Packet};
use crate::connection::peer::Peer;

const STATE_LIFETIME: Duration = Duration::from_secs(10 * 60);
/// A mock guards nothing. With one key for all, any instance can take over a retry, as a real deployment's would.
const STATE_KEY: &[u8] = b"mcp-proctor mock request state";

#[derive(Clone)]
pub(crate) struct Question {
    pub key: String,
    pub method: String,
    pub params: Value,
}

impl Question {
    pub fn form(key: &str, message: &str, properties: Value, required: &[&str]) -> Question {
        let schema = json!({"type": "object", "properties": properties, "required": required});
        let params = json!({"mode": "form", "message": message, "requestedSchema": schema});
        Question { key: key.into(), method: "elicitation/create".into(), params }
    }

    pub fn sample(key: &str, prompt: &str) -> Question {
        let params =
            json!({"messages": [{"role": "user", "content": {"type": "text", "text": prompt}}], "maxTokens": 100});
        Question { key: key.into(), method: "sampling/createMessage".into(), params }
    }

    pub fn roots(key: &str) -> Question {
        Question { key: key.into(), method: "roots/list".into(), params: json!({}) }
    }

    /// The capability that this needs and the client lacks, as a path.
    pub fn missing_capability(&self, call: &Call) -> Option<&'static str> {
        let has = |path| declares(call.capabilities(), path);
        let needed = match capability_for(&self.method, call.revision)? {
            "elicitation" if !call.revision.has_elicitation() => return Some("elicitation"),
            "elicitation" if self.params["mode"] == "url" => "elicitation.url",
            "elicitation" if has("elicitation.url") => "elicitation.form",
            "sampling" if self.params.get("tools").is_some() => "sampling.tools",
            capability => capability,
        };
        (!has(needed)).then_some(needed)
    }

    /// As an entry of `inputRequests`.
    pub(super) fn as_request(&self) -> Value {
        json!({"method": self.method, "params": self.params})
    }

    pub(super) fn check(&self, answer: &Value) -> Result<(), String> {
        if self.params.get("task").is_some() && answer["task"].is_object() {
            return Ok(());
        }
        let well_formed = match self.method.as_str() {
            "elicitation/create" => matches!(answer["action"].as_str(), Some("accept" | "decline" | "cancel")),
            "sampling/createMessage" => answer["role"].is_string() && answer.get("content").is_some(),
            "roots/list" => answer["roots"].is_array(),
            _ => answer.is_object(),
        };
        if !well_formed {
            return Err(format!("{} does not answer {}", brief(Some(answer)), self.method));
        }
        match self.params.get("requestedSchema").filter(|_| answer["action"] == "accept").map(Schema::compile) {
            Some(Ok(schema)) => schema.validate(answer.get("content").unwrap_or(&json!({}))),
            _ => Ok(()),
        }
        .map_err(|why| format!("the answer does not fit the form: {why}"))
    }
}

impl Call {
    pub async fn ask(&self, question: Question) -> Result<Value, Stop> {
        Ok(self.ask_all(vec![question]).await?.remove(0))
    }

    /// Puts several questions at once, and gives their answers in the same order.
    pub async fn ask_all(&self, mut questions: Vec<Question>) -> Result<Vec<Value>, Stop> {
        self.require(questions.iter().filter_map(|question| question.missing_capability(self)))?;
        questions.iter_mut().for_each(|question| downgrade::question(&mut question.params, self.revision));
        if let Some(task) = &self.task {
            let known = self.answers.lock().take().unwrap_or_default();
            return task.ask(&questions, known).await;
        }
        if self.revision.is_modern() {
            return self.ask_in_result(&questions);
        }
        join_all(questions.iter().map(|question| self.ask_by_request(question))).await.into_iter().collect()
    }

    /// Fails if there are any `missing` capabilities, given as paths.
    pub fn require<'a>(&self, missing: impl IntoIterator<Item = &'a str>) -> Result<(), Stop> {
        let missing: Vec<&str> = missing.into_iter().collect();
        if missing.is_empty() {
            return Ok(());
        }
        let mut required = json!({});
        for path in &missing {
            *path.splitn(2, '.').fold(&mut required, |object, name| &mut object[name]) = json!({});
        }
        let message = format!("this needs a client that declares {}", missing.join(", "));
        Err(match self.revision.is_modern() {
            true => Stop::with_data(code::MISSING_CAPABILITY, message, json!({"requiredCapabilities": required})),
            false => Stop::Failed(message),
        })
    }

    pub(super) async fn ask_by_request(&self, question: &Question) -> Result<Value, Stop> {
        if !self.peer.state().initialized && question.method != "ping" {
            return Err(Stop::Failed("the client has not sent notifications/initialized".into()));
        }
        let response = request(&self.exchange, &self.peer, &question.method, Some(question.params.clone())).await;
        let mut response = response.ok_or(Stop::Abandoned)?;
        let Some(answer) = response.get_mut("result").map(Value::take) else {
            return Err(Stop::Failed(format!(
                "the client refused {}: {}",
                question.method,
                brief(response.get("error"))
            )));
        };
        question.check(&answer).map(|()| answer).map_err(Stop::Failed)
    }

    fn ask_in_result(&self, questions: &[Question]) -> Result<Vec<Value>, Stop> {
        let responses = self.params().get("inputResponses");
        if responses.is_some_and(|responses| !responses.is_object()) {
            return Err(Stop::invalid_params("`inputResponses` must be an object"));
        }
        let mut known = self.answers.lock();
        let answers = match &mut *known {
            Some(answers) => answers,
            None => known.insert(self.unseal()?),
        };
        let mut open = Map::new();
        for question in questions {
            match responses.and_then(|responses| responses.get(&question.key)) {
                _ if answers.contains_key(&question.key) => {}
                Some(answer) => {
                    question.check(answer).map_err(Stop::invalid_params)?;
                    answers.insert(question.key.clone(), answer.clone());
                }
                None => drop(open.insert(question.key.clone(), question.as_request())),
            }
        }
        if open.is_empty() {
            return Ok(questions.iter().map(|question| answers[&question.key].clone()).collect());
        }
        let state = self.seal(answers);
        Err(Stop::InputRequired(json!({"resultType": "input_required", "inputRequests": open, "requestState": state})))
    }

    /// What a signature covers: the state, and the request that it was issued for.
    fn signed(&self, payload: &str) -> Vec<u8> {
        let params = self.params();
        let arguments = params.get("arguments").cloned().unwrap_or_else(|| json!({}));
        let mut covered = json!([payload, self.message().method(), params["name"], params["uri"], arguments]);
        covered.sort_all_objects();
        covered.to_string().into_bytes()
    }

    fn seal(&self, answers: &Map<String, Value>) -> String {
        let payload = URL_SAFE_NO_PAD.encode(json!([(now() + STATE_LIFETIME).as_secs(), answers]).to_string());
        format!("{payload}.{}", URL_SAFE_NO_PAD.encode(hmac::sign(&key(), &self.signed(&payload))))
    }

    fn unseal(&self) -> Result<Map<String, Value>, Stop> {
        let Some(state) = self.params().get("requestState") else { return Ok(Map::new()) };
        let open = || {
            let (payload, signature) = state.as_str()?.split_once('.')?;
            hmac::verify(&key(), &self.signed(payload), &URL_SAFE_NO_PAD.decode(signature).ok()?).ok()?;
            let (expiry, answers): (u64, _) = serde_json::from_slice(&URL_SAFE_NO_PAD.decode(payload).ok()?).ok()?;
            (now().as_secs() <= expiry).then_some(answers)
        };
        open().ok_or_else(|| Stop::invalid_params("`requestState` is altered, expired or from another request"))
    }
}

fn key() -> hmac::Key {
    hmac::Key::new(hmac::HMAC_SHA256, STATE_KEY)
}

fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Sends a request to a legacy client, and gives its response unless the session ends first.
pub(super) async fn request(exchange: &Exchange, peer: &Peer, method: &str, params: Option<Value>) -> Option<Value> {
    let mut message = notification(method, params);
    message["id"] = format!("mock-{}", exchange.mock.next_number()).into();
    let (sender, response) = oneshot::channel();
    peer.state().awaited.retain(|_, awaiting| !awaiting.is_closed());
    peer.state().awaited.insert(Id::from(&message["id"]), sender);
    exchange.send(Packet::message(message)).await;
    tokio::select! { biased; response = response => response.ok(), () = peer.ended() => None }
}
