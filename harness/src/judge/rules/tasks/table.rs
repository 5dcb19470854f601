//! What is known of the tasks that one side runs.

use std::time::Duration;

use foldhash::{HashMap, HashSet};
use mcp_proctor_scenarios::wire::{Id, meta};
use serde_json::{Value, json};

use super::MAX_REMEMBERED;
use crate::judge::rules::patterns::Sighting;
use crate::judge::rules::support::{has_timestamp, hash, members};
use crate::judge::{Context, Request, Spot};

/// A position in the order in which we saw things.
///
/// Responses can overtake each other. So what a response says is only known to be newer than what had been seen when
/// its request was sent, and checks compare that request's tick with the tick of the earlier fact.
pub type Tick = u64;

#[derive(Default)]
pub struct TaskTable {
    /// By id.
    pub tasks: HashMap<String, Task>,
    /// The id of the newest task, to see whether the next could be guessed from it.
    pub latest_id: Option<String>,
    /// When each unanswered `tasks/…` request was sent.
    pub pending_requests: HashMap<Id, Tick>,
    /// The cursors that `tasks/list` has given out.
    pub cursors: HashSet<String>,
    /// The latest outcomes of each call that has been made as a task, by [`call_fingerprint`].
    pub outcomes: HashMap<u64, Vec<CallOutcome>>,
    /// A task has been returned only after its work seemed to be done.
    pub had_slow_creation: bool,
    clock: Tick,
}

pub struct Task {
    /// The request that became this task.
    pub origin: OriginalRequest,
    /// How long the receiver keeps the task. `None` is without limit.
    ttl: Option<Duration>,
    /// How long the requestor is asked to wait between polls.
    pub poll_interval: Option<Duration>,
    /// The latest status. It no longer changes once the task has ended.
    pub status: String,
    /// The message that first gave that status.
    pub status_report: Sighting,
    /// The time from the request to the response that created the task.
    pub time_to_create: Duration,
    /// When the task was first seen to have ended.
    pub ended: Option<Tick>,
    /// A `tasks/get` has returned the task.
    pub was_fetched: bool,
    /// The requestor has tried to cancel the task, after which the receiver may drop it.
    pub cancel_requested: bool,
    /// When the receiver answered `tasks/cancel` with an error.
    pub cancel_refused: Option<(Tick, Sighting)>,
    /// The methods that have got the error -32603 for this task, by their [`hash`].
    pub internal_errors: HashSet<u64>,
    /// What the task ended in, once that has been seen.
    pub outcome: Option<TaskOutcome>,
    /// The first response to `tasks/result`, which only the core version has.
    pub first_result: Option<FirstResult>,
    /// When the requestor last sent `tasks/get`, unless it has made another request about the task since.
    pub last_polled_at: Option<Duration>,
    /// When the requestor last had a response about the task.
    pub last_response_at: Duration,
    /// The latest request that the receiver made on behalf of the task, in the core version.
    pub input_request: Option<InputRequest>,
    /// Each key that the task's `inputRequests` has had, in the extension.
    pub input_keys: HashMap<String, InputKey>,
}

pub struct OriginalRequest {
    pub method: String,
    pub id: Id,
    pub progress_token: Option<Value>,
    /// Its [`call_fingerprint`].
    pub fingerprint: u64,
    sent_at: Duration,
}

pub struct FirstResult {
    pub seen: Tick,
    pub response: Sighting,
    /// The task was not yet known to have ended when `tasks/result` was sent.
    pub was_asked_early: bool,
    /// A poll had shown it to be running, so the receiver had to wait.
    pub had_to_wait: bool,
}

pub struct InputRequest {
    pub id: Id,
    pub seen: Tick,
}

pub struct InputKey {
    /// The [`fingerprint`] of the request under this key.
    pub fingerprint: u64,
    pub first_seen: Tick,
    pub is_answered: bool,
    /// When a report of the task first lacked the key, after it was answered.
    pub removed: Option<Tick>,
}

/// What a request ended in, reduced to what is needed to compare it with another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TaskOutcome {
    pub kind: OutcomeKind,
    /// The [`fingerprint`] of the result. Errors are compared by their code alone, and have 0.
    pub fingerprint: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OutcomeKind {
    Success,
    /// A result with `isError: true`.
    ToolError,
    /// A JSON-RPC error, with its code.
    Error(Option<i64>),
}

/// The outcome of a call, by the way in which the call was made.
#[derive(Clone, Copy)]
pub enum CallOutcome {
    AsTask(TaskOutcome),
    Direct(TaskOutcome),
}

impl TaskTable {
    /// A tick that is later than every earlier one.
    pub fn tick(&mut self) -> Tick {
        self.clock += 1;
        self.clock
    }

    pub fn note_request(&mut self, request: &Request) {
        if self.pending_requests.len() >= MAX_REMEMBERED {
            self.pending_requests.clear();
        }
        let now = self.tick();
        self.pending_requests.insert(request.id.clone(), now);
    }

    /// The task whose id is the `taskId` of this object.
    pub fn task_named_in(&mut self, object: &Value) -> Option<&mut Task> {
        self.tasks.get_mut(object["taskId"].as_str()?)
    }
}

impl Task {
    /// The task that the current response creates for `request`.
    pub fn new(cx: &Context<'_>, request: &Request, status: &str) -> Task {
        Task {
            origin: OriginalRequest {
                method: request.method().to_owned(),
                id: request.id.clone(),
                progress_token: request.message().meta(meta::PROGRESS_TOKEN).cloned(),
                fingerprint: call_fingerprint(request),
                sent_at: request.event.at,
            },
            ttl: None,
            poll_interval: None,
            status: status.to_owned(),
            status_report: Sighting::of(cx.event),
            time_to_create: cx.event.at.saturating_sub(request.event.at),
            internal_errors: HashSet::default(),
            ended: None,
            was_fetched: false,
            cancel_requested: false,
            cancel_refused: None,
            outcome: None,
            first_result: None,
            last_polled_at: None,
            last_response_at: cx.event.at,
            input_request: None,
            input_keys: HashMap::default(),
        }
    }

    /// Reads the time to live and the polling interval from the receiver's report of the task.
    pub fn update_timing(&mut self, cx: &Context<'_>, report: &Value) {
        let is_extension = cx.revision.is_modern();
        self.ttl = match report.get(if is_extension { "ttlMs" } else { "ttl" }) {
            Some(Value::Null) => None,
            // With a missing or invalid time, the task may expire at once.
            ttl => Some(ttl.and_then(milliseconds).unwrap_or_default()),
        };
        self.poll_interval = milliseconds(&report[if is_extension { "pollIntervalMs" } else { "pollInterval" }]);
    }

    /// In a recording without times, any task with a time to live may have expired.
    pub fn may_have_expired(&self, cx: &Context<'_>) -> bool {
        self.ttl.is_some_and(|ttl| !has_timestamp(cx) || cx.event.at.saturating_sub(self.origin.sent_at) >= ttl)
    }

    /// The member at `pointer` of the task, in the message that gave its status.
    pub fn reported<'a>(&'a self, pointer: &'a str) -> Option<Spot<'a>> {
        let message = self.status_report.message()?;
        let body = message.result().unwrap_or(message.params());
        Some(Spot::Below(body.get("task").unwrap_or(body), pointer))
    }

    pub fn may_be_cancelled(&self) -> bool {
        self.cancel_requested || self.status == "cancelled"
    }

    /// Whether the task's status or its result has shown that it is over.
    pub fn is_over(&self) -> bool {
        self.ended.is_some() || self.first_result.is_some()
    }

    pub fn had_ended_by(&self, tick: Tick) -> bool {
        self.ended.is_some_and(|ended| ended < tick)
    }
}

fn milliseconds(number: &Value) -> Option<Duration> {
    Duration::try_from_secs_f64(number.as_f64()? / 1000.0).ok()
}

/// Whether a report is known to be newer than what was seen at `tick`. `asked_at` is when the request for the report
/// was sent. A notification has no request, and so is never known to be newer.
pub fn is_newer(asked_at: Option<Tick>, tick: Tick) -> bool {
    asked_at.is_some_and(|asked_at| tick < asked_at)
}

/// A hash that is the same for equal values, whatever the order of their members.
pub fn fingerprint(mut value: Value) -> u64 {
    value.sort_all_objects();
    hash(value.to_string())
}

/// A copy of an object without the members that `left_out` names.
pub fn without_members(object: &Value, left_out: &[&str]) -> Value {
    let kept = members(object).filter(|(name, _)| !left_out.contains(&name.as_str()));
    kept.map(|(name, value)| (name, value.clone())).collect()
}

/// A hash that is the same for requests that ask for the same thing, whether as a task or not.
pub fn call_fingerprint(request: &Request) -> u64 {
    fingerprint(json!([request.method(), without_members(request.params(), &["task", "_meta"])]))
}
