//! A request that has passed admission. Methods and tools use it in the same way in both eras.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use mcp_proctor_scenarios::json::at;
use mcp_proctor_scenarios::wire::{code, log_level, meta};
use mcp_proctor_scenarios::{Message, Revision};
use parking_lot::Mutex;
use serde_json::{Map, Value, json};

use super::admission::Caller;
use super::capabilities::offers;
use super::tasks::Task;
use super::{MethodResult, Question, Server, Stop, ask, downgrade, notification, response_packet};
use crate::Feature;
use crate::connection::{Exchange, Input, Packet, Peer};

/// What a legacy client gets until it names a level: `info` and above.
const DEFAULT_LOG_LEVEL: usize = 1;

pub(crate) struct MethodCall {
    pub server: Arc<Server>,
    pub exchange: Arc<Exchange>,
    pub input: Input,
    pub(super) peer: Arc<Peer>,
    pub(super) revision: Revision,
    /// What the client declared in `initialize`, if the server remembers that.
    pub(super) session_capabilities: Option<Arc<Value>>,
    /// In the modern era: the client's answers of this round and earlier ones, once a question has been put.
    pub(super) answers: Mutex<Option<Map<String, Value>>>,
    /// The task that this call runs as.
    pub(super) task: Option<Arc<Task>>,
}

impl MethodCall {
    pub(super) fn new(server: Arc<Server>, exchange: Arc<Exchange>, input: Input, caller: Caller) -> MethodCall {
        let Caller { peer, revision, session_capabilities } = caller;
        MethodCall {
            server,
            exchange,
            input,
            peer,
            revision,
            session_capabilities,
            answers: Mutex::default(),
            task: None,
        }
    }

    pub fn message(&self) -> Message<'_> {
        self.input.message()
    }

    /// The subject of the request's access token, if it has one. The guard has verified the token already.
    pub(super) fn user(&self) -> Option<String> {
        let payload = self.input.header(http::header::AUTHORIZATION)?.split('.').nth(1)?;
        let claims: Value = serde_json::from_slice(&URL_SAFE_NO_PAD.decode(payload).ok()?).ok()?;
        claims["sub"].as_str().map(str::to_owned)
    }

    pub fn id(&self) -> &Value {
        at(self.message().0, "id")
    }

    pub fn params(&self) -> &Value {
        self.message().params()
    }

    /// A parameter that must be a string.
    pub fn text_param(&self, name: &str) -> Result<&str, Stop> {
        at(self.params(), name).as_str().ok_or_else(|| Stop::invalid_params(format!("`{name}` must be a string")))
    }

    /// An argument of a tool or a prompt, which is `null` if it was left out.
    pub fn argument(&self, name: &str) -> &Value {
        at(at(self.params(), "arguments"), name)
    }

    /// An argument as text, which is empty if it was left out.
    pub fn text_argument(&self, name: &str) -> &str {
        self.argument(name).as_str().unwrap_or_default()
    }

    /// The client's capabilities.
    pub fn capabilities(&self) -> &Value {
        match &self.session_capabilities {
            Some(capabilities) => capabilities,
            None if self.revision.is_modern() => self.message().meta(meta::CLIENT_CAPABILITIES).unwrap_or(&Value::Null),
            None => &Value::Null,
        }
    }

    /// Whether this is a legacy client of which the server remembers nothing between requests.
    pub fn lacks_session(&self) -> bool {
        !self.revision.is_modern() && self.session_capabilities.is_none()
    }

    /// Fails if there are any `missing` client capabilities. Each is a path, such as `sampling.tools`.
    pub fn refuse_if_missing<'a>(&self, missing: impl IntoIterator<Item = &'a str>) -> Result<(), Stop> {
        let missing: Vec<&str> = missing.into_iter().collect();
        if missing.is_empty() {
            return Ok(());
        }
        let message = format!("this needs a client that declares {}", missing.join(", "));
        if !self.revision.is_modern() {
            return Err(Stop::Failed(message));
        }
        let mut required = json!({});
        for path in missing {
            match path.split_once('.') {
                Some((capability, member)) => required[capability][member] = json!({}),
                None => required[path] = json!({}),
            }
        }
        Err(Stop::with_data(code::MISSING_CAPABILITY, message, json!({"requiredCapabilities": required})))
    }

    /// Adds the handler's hint, if it has one, to the error message for a request that nothing can answer.
    pub fn with_hint(&self, message: String) -> String {
        match self.exchange.handler.explain_unanswered(&self.exchange, &self.input) {
            Some(hint) => format!("{message}; {hint}"),
            None => message,
        }
    }

    /// Asks the client for input, and returns its answer.
    pub async fn ask(&self, question: Question) -> Result<Value, Stop> {
        Ok(self.ask_all(vec![question]).await?.remove(0))
    }

    /// Puts several questions at once, and returns their answers in the same order.
    pub async fn ask_all(&self, questions: Vec<Question>) -> Result<Vec<Value>, Stop> {
        ask::ask_all(self, questions).await
    }

    pub async fn notify(&self, method: &str, params: Option<Value>) {
        self.exchange.send(Packet::message(notification(method, params))).await;
    }

    /// Reports progress, if the client asked for that. `params` is an object.
    pub async fn progress(&self, mut params: Value) {
        if let Some(token) = self.message().meta(meta::PROGRESS_TOKEN)
            && (token.is_string() || token.is_number())
        {
            params[meta::PROGRESS_TOKEN] = token.clone();
            downgrade::progress(&mut params, self.revision);
            self.notify("notifications/progress", Some(params)).await;
        }
    }

    /// Sends a log message, if the client wants its level.
    pub async fn log(&self, params: Value) {
        let Some(lowest_level) = self.lowest_log_level() else { return };
        let is_wanted = log_level(&params["level"]).is_some_and(|level| level >= lowest_level);
        if is_wanted && offers(self, Feature::Logging) {
            self.notify("notifications/message", Some(params)).await;
        }
    }

    /// The lowest level that the client wants, or `None` if it wants no logs.
    fn lowest_log_level(&self) -> Option<usize> {
        if self.revision.is_modern() {
            self.message().meta(meta::LOG_LEVEL).and_then(log_level)
        } else {
            Some(self.peer.state().log_level.unwrap_or(DEFAULT_LOG_LEVEL))
        }
    }

    /// Sends the response.
    pub async fn finish(&self, outcome: MethodResult) {
        if matches!(outcome, Err(Stop::Abandoned)) {
            return;
        }
        let method = self.message().method();
        let packet = response_packet(self.exchange.transport, self.revision, method, self.id().clone(), outcome);
        self.exchange.send(packet).await;
    }
}
