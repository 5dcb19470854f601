//! The tasks that exist, bounded in number and in age, and the state of each.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use mcp_proctor_scenarios::wire::code;
use parking_lot::Mutex;
use serde_json::{Map, Value, json};
use tokio::sync::watch;
use tokio::time::Instant;

use crate::connection::peer::Peer;
use crate::oauth::random_text;
use crate::server::{Call, Question, Stop};

/// Past this many tasks, the oldest that has ended is forgotten. If none has, no more are created.
const MAX_TASKS: usize = 1_000;
/// The suggested wait between polls is a quarter of the task's age, within these bounds.
const POLL_INTERVAL_MS: (u64, u64) = (2, 500);

/// Oldest first.
#[derive(Default)]
pub(crate) struct Tasks(Mutex<VecDeque<Arc<Task>>>);

pub(crate) struct Task {
    pub id: String,
    /// Orders tasks, for paging.
    pub number: u64,
    pub ttl: Duration,
    /// The legacy client that created it. In the modern era, whoever knows the id may use it.
    owner: Option<Weak<Peer>>,
    created: (SystemTime, Instant),
    state: watch::Sender<State>,
}

pub(crate) struct State {
    updated: SystemTime,
    /// The questions that still lack an answer.
    pub open: Vec<Question>,
    answers: Map<String, Value>,
    /// The response that the tool's call would have had.
    pub response: Option<Value>,
    cancelled: bool,
}

impl State {
    pub fn has_ended(&self) -> bool {
        self.cancelled || self.response.is_some()
    }
}

impl Tasks {
    pub fn create(&self, call: &Call, ttl: Duration) -> Result<Arc<Task>, Stop> {
        let mut tasks = self.0.lock();
        tasks.retain(|task| !task.has_expired());
        if tasks.len() >= MAX_TASKS {
            let ended = tasks.iter().position(|task| task.state.borrow().has_ended());
            let full = || Stop::error(code::INTERNAL_ERROR, format!("{MAX_TASKS} tasks are already running"));
            tasks.remove(ended.ok_or_else(full)?);
        }
        let now = SystemTime::now();
        let state = State { updated: now, open: Vec::new(), answers: Map::new(), response: None, cancelled: false };
        let task = Arc::new(Task {
            id: random_text(),
            number: call.mock().next_number(),
            ttl,
            owner: (!call.revision.is_modern()).then(|| Arc::downgrade(&call.peer)),
            created: (now, Instant::now()),
            state: watch::Sender::new(state),
        });
        tasks.push_back(task.clone());
        Ok(task)
    }

    /// The tasks that the caller may use and that are `wanted`, oldest first.
    pub fn of(&self, call: &Call, wanted: impl Fn(&Task) -> bool) -> Vec<Arc<Task>> {
        let caller = (!call.revision.is_modern()).then_some(Arc::as_ptr(&call.peer));
        let usable = |task: &Task| task.owner.as_ref().map(Weak::as_ptr) == caller && !task.has_expired();
        self.0.lock().iter().filter(|task| wanted(task) && usable(task)).cloned().collect()
    }
}

impl Task {
    fn has_expired(&self) -> bool {
        self.created.1.elapsed() > self.ttl
    }

    fn is_modern(&self) -> bool {
        self.owner.is_none()
    }

    pub fn changes(&self) -> watch::Receiver<State> {
        self.state.subscribe()
    }

    /// Changes a task that has not ended, and says whether that was so.
    fn change(&self, change: impl FnOnce(&mut State)) -> bool {
        self.state.send_if_modified(|state| {
            let is_running = !state.has_ended();
            if is_running {
                change(state);
                state.updated = SystemTime::now();
            }
            is_running
        })
    }

    pub fn finish(&self, response: Value) {
        self.change(|state| (state.response, state.open) = (Some(response), Vec::new()));
    }

    pub fn cancel(&self) -> bool {
        self.change(|state| (state.cancelled, state.open) = (true, Vec::new()))
    }

    /// Takes the answer to an open question.
    pub fn supply(&self, key: &str, answer: Value) {
        self.change(|state| {
            state.open.retain(|question| question.key != key);
            state.answers.entry(key).or_insert(answer);
        });
    }

    /// Waits for the answers to `questions`, but for those that were `known` before the task began.
    pub async fn ask(&self, questions: &[Question], known: Map<String, Value>) -> Result<Vec<Value>, Stop> {
        self.change(|state| {
            state.answers.extend(known);
            state.open = questions.iter().filter(|one| !state.answers.contains_key(&one.key)).cloned().collect();
        });
        let mut changes = self.changes();
        let state = changes.wait_for(|state| state.open.is_empty()).await.map_err(|_| Stop::Abandoned)?;
        questions.iter().map(|question| state.answers.get(&question.key).cloned().ok_or(Stop::Abandoned)).collect()
    }

    pub fn report(&self) -> Value {
        self.report_of(&self.state.borrow())
    }

    /// The report of the modern era, which has what the status calls for.
    pub fn detailed_report(&self) -> Value {
        let state = self.state.borrow();
        let mut report = self.report_of(&state);
        if !state.open.is_empty() {
            report["inputRequests"] = state.open.iter().map(|one| (one.key.clone(), one.as_request())).collect();
        }
        for member in ["result", "error"] {
            if let Some(value) = state.response.as_ref().and_then(|response| response.get(member)) {
                report[member] = value.clone();
            }
        }
        report
    }

    fn report_of(&self, state: &State) -> Value {
        let (status, message) = match &state.response {
            _ if state.cancelled => ("cancelled", None),
            None if state.open.is_empty() => ("working", None),
            None => ("input_required", None),
            Some(response) if response.get("error").is_some() => ("failed", Some(response["error"]["message"].clone())),
            Some(response) if response["result"]["isError"] == true && !self.is_modern() => {
                ("failed", Some("The tool reported an error.".into()))
            }
            Some(_) => ("completed", None),
        };
        let time = |time| humantime::format_rfc3339_millis(time).to_string();
        let (ttl, interval) = if self.is_modern() { ("ttlMs", "pollIntervalMs") } else { ("ttl", "pollInterval") };
        let mut report = json!({
            "taskId": self.id,
            "status": status,
            "createdAt": time(self.created.0),
            "lastUpdatedAt": time(state.updated),
            ttl: self.ttl.as_millis() as u64,
            interval: (self.created.1.elapsed().as_millis() as u64 / 4).clamp(POLL_INTERVAL_MS.0, POLL_INTERVAL_MS.1),
        });
        if let Some(message) = message {
            report["statusMessage"] = message;
        }
        report
    }
}
