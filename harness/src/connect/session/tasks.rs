//! Follows a server's task to its end: by polling in the modern era, and by waiting for its result in 2025-11-25.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashSet;
use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::wire::{TASKS_EXTENSION, code, meta};
use serde_json::{Map, Value, json};
use tokio::time::Instant;

use super::answers::{Responder, input_requests};
use super::call::Call;
use super::draft::Draft;
use super::pace::deadline_after;
use super::session::Session;

/// The first wait between polls. It doubles until it reaches the interval that the task suggests, which most tasks
/// of a test do not last.
const FIRST_WAIT: Duration = Duration::from_millis(10);
/// The interval of a task that suggests none.
const DEFAULT_INTERVAL: Duration = Duration::from_millis(500);

pub struct FollowedTask {
    /// The last `tasks/get`. Its `asked` holds all that the task asked for.
    pub poll: Call,
    /// The task was still running when the time was up.
    pub is_unfinished: bool,
}

/// Without a `responder`, it stops when the task needs input.
pub async fn follow_task(
    session: &mut Session,
    id: &str,
    responder: Option<Arc<Responder>>,
    timeout: Duration,
) -> FollowedTask {
    let deadline = deadline_after(timeout);
    let follower = TaskFollower { session, id, deadline, asked: Vec::new(), answered_keys: HashSet::default() };
    follower.follow(responder).await
}

/// The id of the task with which a call was answered, if it was.
pub fn task_started_by(call: &Call) -> Option<&str> {
    call.result().and_then(|result| result.get("task").unwrap_or(result)["taskId"].as_str())
}

/// An object with the task's `result` or `error`, if it ended in time.
pub async fn end_of_task(
    session: &mut Session,
    id: &str,
    responder: Option<Arc<Responder>>,
    timeout: Duration,
) -> Option<Value> {
    let followed = follow_task(session, id, Some(responder.unwrap_or_default()), timeout).await;
    let method = if followed.is_unfinished { "tasks/cancel" } else { "tasks/result" };
    let mut ending = if session.revision().is_modern() && !followed.is_unfinished {
        followed.poll.result()?.clone()
    } else {
        let request = task_request(session, method, id);
        let call: Call = session.ask_within(request, timeout).await;
        call.reply().filter(|_| !followed.is_unfinished)?.0.clone()
    };
    ending.as_object_mut()?.insert("asked".to_owned(), followed.poll.asked.into());
    Some(ending)
}

/// A request about one task. In the modern era it declares the extension, as every such request must.
pub fn task_request(session: &mut Session, method: &str, id: &str) -> Draft {
    request_with(session, method, Map::from_iter([("taskId".to_owned(), id.into())]))
}

fn request_with(session: &mut Session, method: &str, mut params: Map<String, Value>) -> Draft {
    if session.revision().is_modern() {
        let mut capabilities = session.client_capabilities().as_object().cloned().unwrap_or_default();
        capabilities.insert("extensions".to_owned(), json!({TASKS_EXTENSION: {}}));
        params.insert("_meta".to_owned(), json!({meta::CLIENT_CAPABILITIES: capabilities}));
    }
    session.request(method, Some(params))
}

struct TaskFollower<'a> {
    session: &'a mut Session,
    id: &'a str,
    deadline: Instant,
    /// The task's requests for input so far.
    asked: Vec<Value>,
    /// A modern task goes on listing a request that was answered, under the same key.
    answered_keys: HashSet<String>,
}

impl TaskFollower<'_> {
    async fn follow(mut self, responder: Option<Arc<Responder>>) -> FollowedTask {
        let is_modern = self.session.revision().is_modern();
        let mut wait = FIRST_WAIT;
        let mut interval = Duration::ZERO;
        let mut has_result = false;
        loop {
            let mut poll = self.poll().await;
            let task = poll.result().unwrap_or(&Value::Null);
            let is_running = task["status"] == "working" || (task["status"] == "input_required" && responder.is_some());
            // A server may refuse a poll that comes before its interval is over.
            let is_refused =
                poll.status() == Some(429) || poll.error_code().is_some_and(|code| code != code::INVALID_PARAMS);
            let was_too_early = is_refused && wait <= interval;
            let can_go_on = !has_result && !self.time_left().is_zero() && self.session.lost().is_none();
            let needs_another_poll = is_running || was_too_early;
            if !needs_another_poll || !can_go_on {
                poll.asked = self.asked;
                return FollowedTask { poll, is_unfinished: (is_running && !has_result) || was_too_early };
            }
            if is_running {
                match &responder {
                    Some(responder) if is_modern => self.answer_new_requests(task, responder).await,
                    Some(responder) => {
                        has_result = self.await_result(responder).await;
                        continue;
                    }
                    None => {}
                }
                let suggested = task[if is_modern { "pollIntervalMs" } else { "pollInterval" }].as_u64();
                interval = suggested.map_or(DEFAULT_INTERVAL, Duration::from_millis).max(Duration::from_millis(1));
            }
            if was_too_early {
                // From now on, every wait is the whole interval.
                wait = Duration::MAX;
            }
            self.session.pause(wait.min(interval).min(self.time_left())).await;
            wait = wait.saturating_mul(2);
        }
    }

    fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    async fn poll(&mut self) -> Call {
        let request = task_request(self.session, "tasks/get", self.id);
        self.session.ask(request).await
    }

    /// In the modern era: sends `tasks/update` with answers to the requests in the task's status.
    async fn answer_new_requests(&mut self, task: &Value, responder: &Responder) {
        let mut responses = Map::new();
        for (key, request) in input_requests(task) {
            if !self.answered_keys.insert(key.clone()) {
                continue;
            }
            self.asked.push(request.clone());
            if let Ok(answer) = responder.answer(Message(request).method(), Message(request).params()) {
                responses.insert(key.clone(), answer);
            }
        }
        if !responses.is_empty() {
            let params = [("taskId".to_owned(), self.id.into()), ("inputResponses".to_owned(), responses.into())];
            let update = request_with(self.session, "tasks/update", Map::from_iter(params));
            self.session.ask(update).await;
        }
    }

    /// In 2025-11-25: sends `tasks/result`, and returns whether it was answered. Each question of the task is answered
    /// only after a poll, so that the rules see the status of a task that waits.
    async fn await_result(&mut self, responder: &Arc<Responder>) -> bool {
        let request = task_request(self.session, "tasks/result", self.id);
        let id = self.session.start(Draft { responder: Some(responder.clone()), ..request });
        while self.session.call(id).end.is_none() {
            let is_in_time = self.session.wait_or_hold_answer(id, self.time_left()).await;
            if is_in_time && self.session.call(id).end.is_none() {
                self.poll().await;
            }
            self.session.release_answers();
            if !is_in_time {
                self.session.cancel(id);
            }
        }
        let mut call = self.session.take(id);
        self.asked.append(&mut call.asked);
        call.reply().is_some()
    }
}
