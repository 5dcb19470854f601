//! What is known of the tasks that one side runs.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::wire::{Id, meta};
use serde_json::{Value, json};

use super::MAX_REMEMBERED;
use super::input::Key;
use super::outcomes::Outcome;
use crate::judge::{Context, Request};

/// A place in the order of events. Replies may overtake each other, so what a reply shows is only known to be later
/// than what had been seen when its request was sent.
pub type Tick = u64;

#[derive(Default)]
pub struct Book {
    pub tasks: HashMap<String, Task>,
    pub latest_id: Option<String>,
    /// When each unanswered request of a task method was sent.
    pub sent: HashMap<Id, Tick>,
    /// The cursors that `tasks/list` gave.
    pub cursors: HashSet<String>,
    /// The latest outcomes of each call that has been made as a task, and whether each came from one.
    pub outcomes: HashMap<u64, Vec<(bool, Outcome)>>,
    clock: Tick,
}

pub struct Task {
    /// The request that became the task: its method, its id, its progress token and its fingerprint.
    pub method: String,
    pub request: Id,
    pub token: Option<Value>,
    pub call: u64,
    born: Duration,
    /// `None` is no limit.
    ttl: Option<Duration>,
    pub status: String,
    pub ended: Option<Tick>,
    pub fetched: bool,
    pub cancel_asked: bool,
    pub cancel_refused: Option<Tick>,
    pub outcome: Option<Outcome>,
    /// When `tasks/result` was first answered, and whether the task was then not known to have ended.
    pub resolved: Option<(Tick, bool)>,
    pub interval: Option<Duration>,
    pub polled: Option<Duration>,
    /// When the requestor last heard of it in a reply.
    pub heard: Duration,
    /// The receiver's latest request on behalf of the task.
    pub asking: Option<(Id, Tick)>,
    pub keys: HashMap<String, Key>,
}

impl Book {
    pub fn tick(&mut self) -> Tick {
        self.clock += 1;
        self.clock
    }

    pub fn note_request(&mut self, request: &Request) {
        if self.sent.len() >= MAX_REMEMBERED {
            self.sent.clear();
        }
        let now = self.tick();
        self.sent.insert(request.id.clone(), now);
    }

    /// The task that has the `taskId` of this object.
    pub fn named(&mut self, object: &Value) -> Option<&mut Task> {
        self.tasks.get_mut(object["taskId"].as_str()?)
    }
}

impl Task {
    pub fn new(request: &Request) -> Task {
        Task {
            method: request.method().to_owned(),
            request: request.id.clone(),
            token: request.message().meta(meta::PROGRESS_TOKEN).cloned(),
            call: call_print(request),
            born: request.event.at,
            ttl: None,
            status: String::new(),
            ended: None,
            fetched: false,
            cancel_asked: false,
            cancel_refused: None,
            outcome: None,
            resolved: None,
            interval: None,
            polled: None,
            heard: request.event.at,
            asking: None,
            keys: HashMap::default(),
        }
    }

    pub fn learn_timing(&mut self, cx: &Context<'_>, report: &Value) {
        let (ttl, interval) =
            if cx.revision.is_modern() { ("ttlMs", "pollIntervalMs") } else { ("ttl", "pollInterval") };
        let time = |value: &Value| Duration::try_from_secs_f64(value.as_f64()? / 1000.0).ok();
        self.ttl = (report.get(ttl) != Some(&Value::Null)).then(|| time(&report[ttl]).unwrap_or_default());
        self.interval = time(&report[interval]);
    }

    /// A recording without times cannot show that a task is still within its `ttl`.
    pub fn may_have_expired(&self, cx: &Context<'_>) -> bool {
        self.ttl.is_some_and(|ttl| cx.event.at.is_zero() || cx.event.at.saturating_sub(self.born) >= ttl)
    }

    pub fn had_ended_by(&self, tick: Tick) -> bool {
        self.ended.is_some_and(|ended| ended < tick)
    }
}

pub fn is_terminal(status: &str) -> bool {
    matches!(status, "completed" | "failed" | "cancelled")
}

/// The task with which a response answers its request, if it does.
pub fn created<'a>(cx: &Context<'_>, request: &Request, response: Message<'a>) -> Option<&'a Value> {
    let result = response.result().filter(|_| !request.method().starts_with("tasks/"))?;
    match cx.revision.is_modern() {
        true => (response.result_type() == Some("task")).then_some(result),
        false => request.params().get("task").and(result.get("task")).filter(|task| task.is_object()),
    }
}

/// The same for equal values, whatever the order of their members.
pub fn fingerprint(mut value: Value) -> u64 {
    value.sort_all_objects();
    let mut hasher = DefaultHasher::new();
    value.to_string().hash(&mut hasher);
    hasher.finish()
}

/// The same for requests that ask for the same, as a task or not.
pub fn call_print(request: &Request) -> u64 {
    let params = request.params().as_object().into_iter().flatten();
    let asked = params.filter(|(name, _)| !matches!(name.as_str(), "task" | "_meta"));
    fingerprint(json!([request.method(), asked.map(|(name, value)| (name, value.clone())).collect::<Value>()]))
}
