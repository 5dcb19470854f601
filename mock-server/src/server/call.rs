//! An admitted request, as its handler sees it in either era.

use std::sync::Arc;

use mcp_proctor_scenarios::json::at;
use mcp_proctor_scenarios::wire::{log_level, meta};
use mcp_proctor_scenarios::{Message, Revision};
use parking_lot::Mutex;
use serde_json::{Map, Value};

use super::tasks::Task;
use super::{Outcome, Stop, answer, downgrade, features, notification};
use crate::connection::exchange::{Exchange, Packet};
use crate::connection::input::Input;
use crate::connection::peer::Peer;
use crate::{Feature, Mock};

/// What a legacy client gets until it names a level: `info` and above.
const DEFAULT_LOG_LEVEL: usize = 1;

pub(crate) struct Call {
    pub exchange: Arc<Exchange>,
    pub input: Input,
    pub peer: Arc<Peer>,
    pub revision: Revision,
    /// What the client declared in the handshake, if there was one that is remembered.
    pub(super) declared: Option<Arc<Value>>,
    /// The answers that have been accepted in this round and those before it.
    pub(super) answers: Mutex<Option<Map<String, Value>>>,
    /// The task that this runs as.
    pub(super) task: Option<Arc<Task>>,
}

impl Call {
    pub fn new(
        exchange: &Arc<Exchange>,
        input: &Input,
        peer: Arc<Peer>,
        revision: Revision,
        declared: Option<Arc<Value>>,
    ) -> Call {
        let (exchange, input) = (exchange.clone(), input.clone());
        Call { exchange, input, peer, revision, declared, answers: Mutex::default(), task: None }
    }

    pub fn mock(&self) -> &Mock {
        &self.exchange.mock
    }

    pub fn message(&self) -> Message<'_> {
        self.input.message()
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

    pub fn argument(&self, name: &str) -> &Value {
        at(at(self.params(), "arguments"), name)
    }

    /// An argument as text, which is empty if it was left out.
    pub fn text(&self, name: &str) -> &str {
        self.argument(name).as_str().unwrap_or_default()
    }

    /// The client's capabilities.
    pub fn capabilities(&self) -> &Value {
        let per_request = || self.message().meta(meta::CLIENT_CAPABILITIES).filter(|_| self.revision.is_modern());
        self.declared.as_deref().or_else(per_request).unwrap_or(&Value::Null)
    }

    /// Whether the server forgets this client between requests although its revision assumes otherwise.
    pub fn is_forgetful(&self) -> bool {
        !self.revision.is_modern() && self.declared.is_none()
    }

    pub async fn notify(&self, method: &str, params: Option<Value>) {
        self.exchange.send(Packet::message(notification(method, params))).await;
    }

    /// Reports progress, if the client asked for that. `params` is an object.
    pub async fn progress(&self, mut params: Value) {
        if let Some(token) =
            self.message().meta(meta::PROGRESS_TOKEN).filter(|token| token.is_string() || token.is_number())
        {
            params[meta::PROGRESS_TOKEN] = token.clone();
            downgrade::progress(&mut params, self.revision);
            self.notify("notifications/progress", Some(params)).await;
        }
    }

    /// Sends a log message, if the client wants its level.
    pub async fn log(&self, params: Value) {
        let wanted = match self.revision.is_modern() {
            true => self.message().meta(meta::LOG_LEVEL).and_then(log_level),
            false => self.peer.state().log_level.or(Some(DEFAULT_LOG_LEVEL)),
        };
        if features::offers(self, Feature::Logging) && wanted.is_some() && log_level(&params["level"]) >= wanted {
            self.notify("notifications/message", Some(params)).await;
        }
    }

    pub async fn finish(&self, outcome: Outcome) {
        if !matches!(outcome, Err(Stop::Abandoned)) {
            let packet =
                answer(self.exchange.transport, self.revision, self.message().method(), self.id().clone(), outcome);
            self.exchange.send(packet).await;
        }
    }
}
