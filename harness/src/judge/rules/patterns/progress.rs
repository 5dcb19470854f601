//! Checks `notifications/progress`: it names the token of a running request, its value increases, it does not come in
//! floods, and it stops with the response. If the request became a task, it stops when the task ends.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::{Id, meta};
use mcp_proctor_scenarios::{Message, Role, Transport};
use serde_json::Value;

use super::Sighting;
use super::{MAX_REMEMBERED, valid_id};
use crate::judge::rules::protocol::is_terminal;
use crate::judge::rules::support::{PerRole, has_timestamp};
use crate::judge::{Context, HttpExchange, Request, Rule};

/// This many notifications for one token within a second are a flood.
const FLOOD_PER_SECOND: u32 = 200;
/// A proxy may hold back a stream and deliver it at once, so over HTTP the rate since the request must exceed this too.
const FLOOD_AVERAGE_PER_SECOND: f64 = 50.0;
/// How far one HTTP stream can plausibly lag behind another, unless the server took longer than that to answer.
const MAX_STREAM_LAG: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Progress {
    /// By the side that supplied the tokens in its requests.
    tokens: PerRole<Tokens>,
}

#[derive(Default)]
struct Tokens {
    /// The latest operation for each token, even after it has ended.
    operations: HashMap<Id, Operation>,
    /// The token of each task that has not ended, by the task's id.
    running_tasks: HashMap<String, Id>,
    /// The id of the latest request that had a token.
    latest_request: Option<Id>,
    /// Tokens were dropped to save memory, so an unknown one may be real.
    forgot_some: bool,
}

/// The work that a progress token stands for.
struct Operation {
    request_id: Id,
    /// Another request with this token may still be running, so a notification could be about either.
    is_ambiguous: bool,
    is_task: bool,
    latest: Option<ReportedProgress>,
    /// The response or the report that ended it.
    ended: Option<Sighting>,
    began: Duration,
    count: u32,
    /// When the current second began, and how many notifications have come in it.
    second_began: Duration,
    count_in_second: u32,
}

struct ReportedProgress {
    value: f64,
    sighting: Sighting,
}

impl Rule for Progress {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if let Some(token) = request.message().meta(meta::PROGRESS_TOKEN) {
            self.tokens[cx.sender()].start_operation(cx, request, token);
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        let tokens = &mut self.tokens[cx.sender().peer()];
        match notification.method() {
            "notifications/progress" if cx.is_judged() => tokens.check_progress(cx, notification.params()),
            "notifications/tasks/status" => tokens.note_task_status(cx, notification.params()),
            _ => {}
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let tokens = &mut self.tokens[request.event.sender];
        let result = response.result().unwrap_or(&Value::Null);
        match request.method() {
            "tasks/get" | "tasks/cancel" => tokens.note_task_status(cx, result),
            "tasks/result" if !result.is_null() => tokens.end_task(cx, &request.params()["taskId"]),
            _ => {}
        }
        if let Some(token) = request.message().meta(meta::PROGRESS_TOKEN) {
            // A modern result is the task itself, and a legacy one holds it.
            let task = if response.result_type() == Some("task") { result } else { &result["task"] };
            tokens.note_response(cx, request, Id::from(token), task["taskId"].as_str());
        }
    }
}

impl Tokens {
    fn start_operation(&mut self, cx: &mut Context<'_>, request: &Request, token: &Value) {
        if self.operations.len() >= MAX_REMEMBERED {
            *self = Tokens { forgot_some: true, ..Tokens::default() };
        }
        let key = Id::from(token);
        let unfinished = self.operations.get(&key).filter(|earlier| earlier.ended.is_none() || earlier.is_ambiguous);
        let is_in_use = unfinished.is_some_and(|earlier| cx.conversation.side(cx.sender()).awaits(&earlier.request_id));
        let pending = &cx.conversation.side(cx.sender()).pending;
        if let Some(earlier) = unfinished.filter(|_| is_in_use).and_then(|earlier| pending.get(&earlier.request_id)) {
            cx.after(&earlier.event).at(token).fail(ids::PROGRESS_TOKEN_UNIQUE, || {
                format!("the token {} belongs to a request that is still running", brief(Some(token)))
            });
        } else if self.latest_request.as_ref().is_some_and(|id| pending.contains_key(id)) {
            cx.pass(ids::PROGRESS_TOKEN_UNIQUE);
        }
        self.latest_request = Some(request.id.clone());
        let operation = Operation {
            request_id: request.id.clone(),
            is_ambiguous: unfinished.is_some(),
            is_task: false,
            latest: None,
            ended: None,
            began: cx.event.at,
            count: 0,
            second_began: cx.event.at,
            count_in_second: 0,
        };
        self.operations.insert(key, operation);
    }

    /// A response ends the operation, unless it created the task `task_id`.
    fn note_response(&mut self, cx: &mut Context<'_>, request: &Request, token: Id, task_id: Option<&str>) {
        let Some(operation) = self.operations.get_mut(&token) else { return };
        if operation.request_id != request.id {
            return;
        }
        if let Some(task_id) = task_id
            && self.running_tasks.len() < MAX_REMEMBERED
        {
            operation.is_task = true;
            self.running_tasks.insert(task_id.to_owned(), token);
            return;
        }
        operation.ended = Some(Sighting::of(cx.event));
        if operation.latest.is_some() {
            cx.pass(ids::PROGRESS_STOPS_AFTER_COMPLETION);
        }
    }

    fn note_task_status(&mut self, cx: &mut Context<'_>, task: &Value) {
        if task["status"].as_str().is_some_and(is_terminal) {
            self.end_task(cx, &task["taskId"]);
        }
    }

    fn end_task(&mut self, cx: &mut Context<'_>, task_id: &Value) {
        if let Some(task_id) = task_id.as_str()
            && let Some(token) = self.running_tasks.remove(task_id)
            && let Some(operation) = self.operations.get_mut(&token)
            && operation.is_task
        {
            operation.ended = Some(Sighting::of(cx.event));
            if operation.latest.is_some() {
                cx.pass(ids::PROGRESS_TASK_KEEPS_TOKEN);
            }
        }
    }

    fn check_progress(&mut self, cx: &mut Context<'_>, params: &Value) {
        let token = &params[meta::PROGRESS_TOKEN];
        let Some(key) = valid_id(token) else { return };
        let cx = &mut cx.at(token);
        // A resumed stream may repeat what was seen, or belong to an earlier connection.
        let may_be_replay = cx.sender() == Role::Server
            && cx.conversation.transport == Transport::Http
            && cx.exchange().is_some_and(HttpExchange::has_last_event_id);

        let Some(operation) = self.operations.get_mut(&key) else {
            let may_have_missed_request = cx.conversation.partial || self.forgot_some || may_be_replay;
            if !may_have_missed_request {
                cx.fail(ids::PROGRESS_TOKEN_KNOWN, || format!("no request supplied the token {}", brief(Some(token))));
            }
            return;
        };
        cx.pass(ids::PROGRESS_TOKEN_KNOWN);
        if operation.is_ambiguous || may_be_replay {
            return;
        }
        if let Some(ended) = &operation.ended {
            return operation.report_late_progress(cx, token, ended);
        }
        if let Some(value) = params["progress"].as_f64() {
            operation.check_increase(&mut cx.at(&params["progress"]), token, value);
            operation.check_rate(cx, token);
        }
    }
}

impl Operation {
    fn report_late_progress(&self, cx: &mut Context<'_>, token: &Value, ended: &Sighting) {
        let cx = &mut ended.shown_in(cx);
        let requirement =
            if self.is_task { ids::PROGRESS_TASK_KEEPS_TOKEN } else { ids::PROGRESS_STOPS_AFTER_COMPLETION };
        let end = if self.is_task { "its task had ended" } else { "the response to its request" };
        let message = || format!("progress for the token {} came after {end}", brief(Some(token)));
        if ended.is_on_same_stream_as(cx.event) {
            cx.fail(requirement, message);
        } else if cx.event.at > ended.at + MAX_STREAM_LAG.max(ended.at.saturating_sub(self.began)) {
            cx.fail_at_most(Severity::Warning, requirement, message);
        }
    }

    fn check_increase(&mut self, cx: &mut Context<'_>, token: &Value, value: f64) {
        if let Some(before) = &self.latest
            && before.sighting.is_on_same_stream_as(cx.event)
        {
            before.sighting.shown_in(cx).check(ids::PROGRESS_INCREASES, value > before.value, || {
                format!("progress for the token {} went from {} to {value}", brief(Some(token)), before.value)
            });
        }
        self.latest = Some(ReportedProgress { value, sighting: Sighting::of(cx.event) });
    }

    fn check_rate(&mut self, cx: &mut Context<'_>, token: &Value) {
        if !has_timestamp(cx) {
            return;
        }
        if cx.event.at >= self.second_began + Duration::from_secs(1) {
            self.second_began = cx.event.at;
            self.count_in_second = 0;
        }
        self.count_in_second += 1;
        self.count = self.count.saturating_add(1);
        if self.count == 1 {
            return;
        }
        let seconds = cx.event.at.saturating_sub(self.began).as_secs_f64();
        let may_be_buffered = cx.event.exchange.is_some() && f64::from(self.count) < FLOOD_AVERAGE_PER_SECOND * seconds;
        // A flood is reported once in each second, when it reaches the limit.
        cx.check(ids::PROGRESS_RATE_LIMITED, self.count_in_second != FLOOD_PER_SECOND || may_be_buffered, || {
            format!("{FLOOD_PER_SECOND} notifications for the token {} came within a second", brief(Some(token)))
        });
    }
}
