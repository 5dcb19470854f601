//! Progress names the token of a running request, grows, and stops with the response or with the task's end.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::{Id, headers, meta};
use mcp_proctor_scenarios::{Event, Message, Role, Transport};
use serde_json::Value;

use super::{MAX_REMEMBERED, well_typed};
use crate::judge::{Context, Request, Rule};

/// More notifications than this for one token, within a second, are a flood.
const FLOOD: u32 = 200;
/// How far one HTTP stream can plausibly lag behind another.
const OVERTAKING: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Progress {
    /// By the side that supplied the tokens.
    sides: [Supplied; 2],
}

#[derive(Default)]
struct Supplied {
    tokens: HashMap<Id, Operation>,
    /// The token of each task that has not ended.
    tasks: HashMap<String, Id>,
    forgot: bool,
}

struct Operation {
    request: Id,
    /// Another request with this token may still be running, so a notification could be about either.
    ambiguous: bool,
    is_task: bool,
    last: Option<(f64, Moment)>,
    ended: Option<Moment>,
    /// When the current second began, and the notifications in it.
    burst: (Duration, u32),
}

#[derive(Clone, Copy)]
struct Moment {
    at: Duration,
    exchange: Option<u64>,
}

impl Moment {
    fn of(event: &Event) -> Moment {
        Moment { at: event.at, exchange: event.exchange }
    }

    /// Whether this was certainly sent before the event at hand. Only one stream keeps its order.
    fn precedes(self, cx: &Context<'_>) -> bool {
        self.exchange == cx.event.exchange
    }
}

impl Rule for Progress {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        let Some(given) = request.message().meta(meta::PROGRESS_TOKEN) else { return };
        let (side, supplied) = (cx.conversation.side(cx.sender()), &mut self.sides[cx.sender() as usize]);
        if supplied.tokens.len() >= MAX_REMEMBERED {
            *supplied = Supplied { forgot: true, ..Supplied::default() };
        }
        let token = Id::from(given);
        let unfinished = supplied.tokens.get(&token).filter(|earlier| earlier.ended.is_none() || earlier.ambiguous);
        let is_active = |earlier: &Operation| side.awaits(&earlier.request);
        cx.check(ids::PROGRESS_TOKEN_UNIQUE, !unfinished.is_some_and(is_active), || {
            format!("the token {} belongs to a request that is still running", brief(Some(given)))
        });
        let operation = Operation {
            request: request.id.clone(),
            ambiguous: unfinished.is_some(),
            is_task: false,
            last: None,
            ended: None,
            burst: (cx.event.at, 0),
        };
        supplied.tokens.insert(token, operation);
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        let supplied = &mut self.sides[cx.sender().peer() as usize];
        match notification.method() {
            "notifications/progress" if cx.is_judged() => supplied.judge(cx, notification.params()),
            "notifications/tasks/status" => supplied.note_status(cx, notification.params()),
            _ => {}
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let supplied = &mut self.sides[request.event.sender as usize];
        let result = response.result().unwrap_or(&Value::Null);
        match request.method() {
            "tasks/get" | "tasks/cancel" => supplied.note_status(cx, result),
            "tasks/result" if !result.is_null() => supplied.end_task(cx, &request.params()["taskId"]),
            _ => {}
        }
        let Some(token) = request.message().meta(meta::PROGRESS_TOKEN).map(Id::from) else { return };
        let Some(operation) = supplied.tokens.get_mut(&token).filter(|known| known.request == request.id) else {
            return;
        };
        let task = if response.result_type() == Some("task") { result } else { &result["task"] };
        if let Some(task) = task["taskId"].as_str().filter(|_| supplied.tasks.len() < MAX_REMEMBERED) {
            operation.is_task = true;
            supplied.tasks.insert(task.to_owned(), token);
            return;
        }
        operation.ended = Some(Moment::of(cx.event));
        if operation.last.is_some() {
            cx.pass(ids::PROGRESS_STOPS_AFTER_COMPLETION);
        }
    }
}

impl Supplied {
    fn note_status(&mut self, cx: &Context<'_>, task: &Value) {
        if matches!(task["status"].as_str(), Some("completed" | "failed" | "cancelled")) {
            self.end_task(cx, &task["taskId"]);
        }
    }

    fn end_task(&mut self, cx: &Context<'_>, task: &Value) {
        let token = task.as_str().and_then(|task| self.tasks.remove(task));
        if let Some(operation) = token.and_then(|token| self.tokens.get_mut(&token)).filter(|known| known.is_task) {
            operation.ended = Some(Moment::of(cx.event));
        }
    }

    fn judge(&mut self, cx: &mut Context<'_>, params: &Value) {
        let Some(token) = well_typed(&params[meta::PROGRESS_TOKEN]) else { return };
        let shown = || brief(params.get(meta::PROGRESS_TOKEN));
        // A resumed stream may repeat what was seen, or belong to an earlier connection.
        let is_replay = cx.sender() == Role::Server
            && cx.conversation.transport == Transport::Http
            && cx.exchange().is_some_and(|exchange| exchange.request.headers.contains_key(headers::LAST_EVENT_ID));
        let Some(operation) = self.tokens.get_mut(&token) else {
            if !(cx.conversation.partial || self.forgot || is_replay) {
                cx.fail(ids::PROGRESS_TOKEN_KNOWN, || format!("no request supplied the token {}", shown()));
            }
            return;
        };
        cx.pass(ids::PROGRESS_TOKEN_KNOWN);
        if operation.ambiguous || is_replay {
            return;
        }
        if let Some(ended) = operation.ended {
            let (requirement, end) = match operation.is_task {
                true => (ids::PROGRESS_TASK_KEEPS_TOKEN, "its task had ended"),
                false => (ids::PROGRESS_STOPS_AFTER_COMPLETION, "the response to its request"),
            };
            let message = || format!("progress for the token {} came after {end}", shown());
            if ended.precedes(cx) {
                cx.fail(requirement, message);
            } else if cx.event.at > ended.at + OVERTAKING {
                cx.fail_at_most(Severity::Warning, requirement, message);
            }
            return;
        }
        if operation.is_task {
            cx.pass(ids::PROGRESS_TASK_KEEPS_TOKEN);
        }
        operation.advance(cx, params, shown);
    }
}

impl Operation {
    fn advance(&mut self, cx: &mut Context<'_>, params: &Value, token: impl Fn() -> String) {
        let Some(progress) = params["progress"].as_f64() else { return };
        if let Some((last, _)) = self.last.filter(|(_, moment)| moment.precedes(cx)) {
            cx.check(ids::PROGRESS_INCREASES, progress > last, || {
                format!("progress for the token {} went from {last} to {progress}", token())
            });
        }
        self.last = Some((progress, Moment::of(cx.event)));
        // A recording without times cannot show a rate.
        if cx.event.at.is_zero() {
            return;
        }
        let (began, count) = self.burst;
        self.burst = if cx.event.at < began + Duration::from_secs(1) { (began, count + 1) } else { (cx.event.at, 1) };
        cx.check(ids::PROGRESS_RATE_LIMITED, self.burst.1 != FLOOD, || {
            format!("{FLOOD} notifications for the token {} came within a second", token())
        });
    }
}
