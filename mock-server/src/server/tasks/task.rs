//! One task: its state, its questions to the client, and how it is reported.

use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use serde_json::{Map, Value, json};
use tokio::sync::watch;
use tokio::time::Instant;

use crate::connection::Peer;
use crate::server::sessions::random_id;
use crate::server::{MethodCall, Question, Stop};

/// The suggested wait between polls is a quarter of the task's age, within these bounds.
const MIN_POLL_INTERVAL_MS: u64 = 2;
const MAX_POLL_INTERVAL_MS: u64 = 500;

pub(in crate::server) struct Task {
    pub id: String,
    /// Orders tasks, for paging.
    pub number: u64,
    pub ttl: Duration,
    /// The legacy client that created the task. Any client of the same user may use a modern task.
    owner: Option<Weak<Peer>>,
    user: Option<String>,
    created_at: SystemTime,
    started: Instant,
    state: watch::Sender<TaskState>,
}

pub(super) struct TaskState {
    updated_at: SystemTime,
    /// The questions that still lack an answer.
    open_questions: Vec<Question>,
    answers: Map<String, Value>,
    /// Once the tool has finished: the response that a plain call of it would have got.
    response: Option<Value>,
    cancelled: bool,
}

impl TaskState {
    pub fn has_ended(&self) -> bool {
        self.cancelled || self.response.is_some()
    }
}

impl Task {
    pub(super) fn new(call: &MethodCall, ttl: Duration) -> Task {
        let now = SystemTime::now();
        let state = TaskState {
            updated_at: now,
            open_questions: Vec::new(),
            answers: Map::new(),
            response: None,
            cancelled: false,
        };
        Task {
            id: random_id(),
            number: call.server.connection_settings.next_number(),
            ttl,
            owner: if call.revision.is_modern() { None } else { Some(Arc::downgrade(&call.peer)) },
            user: call.user(),
            created_at: now,
            started: Instant::now(),
            state: watch::Sender::new(state),
        }
    }

    pub(super) fn is_visible_to(&self, call: &MethodCall) -> bool {
        match &self.owner {
            Some(owner) => !call.revision.is_modern() && owner.as_ptr() == Arc::as_ptr(&call.peer),
            None => call.revision.is_modern() && self.user == call.user(),
        }
    }

    fn is_modern(&self) -> bool {
        self.owner.is_none()
    }

    pub(super) fn has_expired(&self) -> bool {
        self.started.elapsed() > self.ttl
    }

    pub(super) fn has_ended(&self) -> bool {
        self.state.borrow().has_ended()
    }

    pub(super) fn open_questions(&self) -> Vec<Question> {
        self.state.borrow().open_questions.clone()
    }

    /// The tool's response, unless the task is still running or was cancelled.
    pub(super) fn response(&self) -> Option<Value> {
        self.state.borrow().response.clone()
    }

    pub(super) fn changes(&self) -> watch::Receiver<TaskState> {
        self.state.subscribe()
    }

    pub(super) async fn ended(&self) {
        let _ = self.changes().wait_for(TaskState::has_ended).await;
    }

    /// Waits until the task has a question for the client. Returns `None` once the task has ended.
    pub(super) async fn next_question(&self) -> Option<Question> {
        let mut changes = self.changes();
        let state = changes.wait_for(|state| state.has_ended() || !state.open_questions.is_empty()).await.ok()?;
        state.open_questions.first().cloned()
    }

    /// Applies `change` and returns true, unless the task has ended.
    fn update(&self, change: impl FnOnce(&mut TaskState)) -> bool {
        self.state.send_if_modified(|state| {
            if state.has_ended() {
                return false;
            }
            change(state);
            state.updated_at = SystemTime::now();
            true
        })
    }

    pub(super) fn finish(&self, response: Value) {
        self.update(|state| {
            state.response = Some(response);
            state.open_questions.clear();
        });
    }

    /// Returns false if the task had already ended.
    pub(super) fn cancel(&self) -> bool {
        self.update(|state| {
            state.cancelled = true;
            state.open_questions.clear();
        })
    }

    pub(super) fn take_answer(&self, key: &str, answer: Value) {
        self.update(|state| {
            state.open_questions.retain(|question| question.key != key);
            state.answers.entry(key).or_insert(answer);
        });
    }

    /// Waits for the answers to `questions`. `known` holds the answers that were given before the task began.
    pub async fn ask(&self, questions: &[Question], known: Map<String, Value>) -> Result<Vec<Value>, Stop> {
        self.update(|state| {
            state.answers.extend(known);
            let unanswered = questions.iter().filter(|question| !state.answers.contains_key(&question.key));
            state.open_questions = unanswered.cloned().collect();
        });
        let mut changes = self.changes();
        let state = changes.wait_for(|state| state.open_questions.is_empty()).await.map_err(|_| Stop::Abandoned)?;
        questions.iter().map(|question| state.answers.get(&question.key).cloned().ok_or(Stop::Abandoned)).collect()
    }

    /// The task's id, status and times, as the protocol reports them.
    pub(super) fn report(&self) -> Value {
        self.report_of(&self.state.borrow())
    }

    /// The report of the modern era, which adds the open questions, the result or the error.
    pub(super) fn detailed_report(&self) -> Value {
        let state = self.state.borrow();
        let mut report = self.report_of(&state);
        for question in &state.open_questions {
            report["inputRequests"][&question.key] = question.as_request();
        }
        for member in ["result", "error"] {
            if let Some(value) = state.response.as_ref().and_then(|response| response.get(member)) {
                report[member] = value.clone();
            }
        }
        report
    }

    fn report_of(&self, state: &TaskState) -> Value {
        let failure = state.response.as_ref().and_then(|response| self.failure_message(response));
        let status = match &state.response {
            _ if state.cancelled => "cancelled",
            None if state.open_questions.is_empty() => "working",
            None => "input_required",
            Some(_) if failure.is_some() => "failed",
            Some(_) => "completed",
        };
        let timestamp = |time| humantime::format_rfc3339_millis(time).to_string();
        let ttl_member = if self.is_modern() { "ttlMs" } else { "ttl" };
        let interval_member = if self.is_modern() { "pollIntervalMs" } else { "pollInterval" };
        let age_ms = self.started.elapsed().as_millis() as u64;
        let mut report = json!({
            "taskId": self.id,
            "status": status,
            "createdAt": timestamp(self.created_at),
            "lastUpdatedAt": timestamp(state.updated_at),
            ttl_member: self.ttl.as_millis() as u64,
            interval_member: (age_ms / 4).clamp(MIN_POLL_INTERVAL_MS, MAX_POLL_INTERVAL_MS),
        });
        if let Some(message) = failure {
            report["statusMessage"] = message;
        }
        report
    }

    /// Why the task counts as failed, if it does. In the modern era a result with `isError` is no failure.
    fn failure_message(&self, response: &Value) -> Option<Value> {
        if let Some(error) = response.get("error") {
            return Some(error["message"].clone());
        }
        if response["result"]["isError"] == true && !self.is_modern() {
            return Some("The tool reported an error.".into());
        }
        None
    }
}
