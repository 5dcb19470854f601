//! Follows a server's task to its end: by polling in the modern era, by waiting for its result in 2025-11-25.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashSet;
use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::wire::{TASKS_EXTENSION, code, meta};
use serde_json::{Map, Value, json};
use tokio::time::Instant;

use super::{Call, Draft, Responder, Session};

/// The first wait between polls, which doubles until it reaches what the task suggests. Most tasks of a test end long
/// before that.
const FIRST_WAIT: Duration = Duration::from_millis(10);
const DEFAULT_INTERVAL: Duration = Duration::from_millis(500);

pub struct Followed {
    /// The last `tasks/get`, with all that the task asked for.
    pub poll: Call,
    /// The task was still running when our patience ended.
    pub unfinished: bool,
}

impl Session {
    /// Without a `responder`, it stops when the task needs input.
    pub async fn follow_task(&mut self, id: &str, responder: Option<Arc<Responder>>, patience: Duration) -> Followed {
        let (deadline, modern) = (Instant::now() + patience, self.revision.is_modern());
        let (mut asked, mut answered) = (Vec::new(), HashSet::default());
        let (mut wait, mut interval, mut has_result) = (FIRST_WAIT, Duration::ZERO, false);
        loop {
            let mut poll = self.poll_task(id).await;
            let task = poll.result().unwrap_or(&Value::Null);
            let suggested = task[if modern { "pollIntervalMs" } else { "pollInterval" }].as_u64();
            let is_running = task["status"] == "working" || (task["status"] == "input_required" && responder.is_some());
            // A server may refuse a poll that comes too soon.
            let is_refused =
                poll.reply().and_then(Message::error_code).is_some_and(|code| code != code::INVALID_PARAMS);
            let was_early = (is_refused || poll.status() == Some(429)) && wait <= interval;
            let left = deadline.saturating_duration_since(Instant::now());
            if !(is_running || was_early) || has_result || left.is_zero() || self.lost.is_some() {
                poll.asked = asked;
                return Followed { poll, unfinished: (is_running && !has_result) || was_early };
            }
            match responder.as_ref().filter(|_| is_running) {
                Some(responder) if !modern => {
                    has_result = self.await_result(id, responder, left, &mut asked).await;
                    continue;
                }
                Some(responder) => {
                    let open = task["inputRequests"].as_object().into_iter().flatten();
                    let new: Vec<_> = open.filter(|(key, _)| answered.insert((*key).clone())).collect();
                    asked.extend(new.iter().map(|(_, request)| (*request).clone()));
                    self.update_task(id, &new, responder).await;
                }
                None => {}
            }
            if is_running {
                interval = suggested.map_or(DEFAULT_INTERVAL, Duration::from_millis).max(Duration::from_millis(1));
            }
            let pause = if was_early { interval } else { wait.min(interval) };
            self.until(pause.min(left), |_| false).await;
            wait = if was_early { Duration::MAX } else { wait.saturating_mul(2) };
        }
    }

    /// Asks for a task's cancellation, and does not mind the answer.
    pub async fn cancel_task(&mut self, id: &str) {
        let request = self.task_request("tasks/cancel", id, None);
        self.ask(request).await;
    }

    async fn poll_task(&mut self, id: &str) -> Call {
        let request = self.task_request("tasks/get", id, None);
        self.ask(request).await
    }

    fn task_request(&mut self, method: &str, id: &str, responses: Option<Map<String, Value>>) -> Draft {
        let mut params = Map::from_iter([("taskId".to_owned(), id.into())]);
        params.extend(responses.map(|responses| ("inputResponses".to_owned(), responses.into())));
        if self.revision.is_modern() {
            let mut capabilities = self.capabilities.as_object().cloned().unwrap_or_default();
            capabilities.insert("extensions".to_owned(), json!({TASKS_EXTENSION: {}}));
            params.insert("_meta".to_owned(), json!({meta::CLIENT_CAPABILITIES: capabilities}));
        }
        self.request(method, Some(params))
    }

    async fn update_task(&mut self, id: &str, requests: &[(&String, &Value)], responder: &Responder) {
        let answer = |&(key, request): &(&String, &Value)| {
            let request = Message(request);
            Some((key.clone(), responder.answer(request.method(), request.params()).ok()?))
        };
        let responses: Map<_, _> = requests.iter().filter_map(answer).collect();
        if !responses.is_empty() {
            let update = self.task_request("tasks/update", id, Some(responses));
            self.ask(update).await;
        }
    }

    /// Says whether `tasks/result` was answered. Each of the task's questions is answered only after a poll, which
    /// shows the status of a task that waits.
    async fn await_result(
        &mut self,
        id: &str,
        responder: &Arc<Responder>,
        patience: Duration,
        asked: &mut Vec<Value>,
    ) -> bool {
        let request = Draft { responder: Some(responder.clone()), ..self.task_request("tasks/result", id, None) };
        let (call, deadline) = (self.start(request), Instant::now() + patience);
        let has_ended = |session: &Session| session.call(call).end.is_some();
        let has_news = |session: &Session| {
            has_ended(session) || session.held_answers.as_ref().is_some_and(|held| !held.is_empty())
        };
        while !has_ended(self) {
            self.held_answers = Some(Vec::new());
            let in_time = self.until(deadline.saturating_duration_since(Instant::now()), has_news).await;
            if in_time && !has_ended(self) {
                self.poll_task(id).await;
            }
            for answer in self.held_answers.take().into_iter().flatten() {
                self.send(&answer, Duration::ZERO);
            }
            if !in_time {
                self.cancel(call);
            }
        }
        let mut call = self.take(call);
        asked.append(&mut call.asked);
        call.reply().is_some()
    }
}
