//! Follows one cancelled request, to see whether its receiver stops it.
//!
//! A message that was already on its way is no fault. So a cancellation counts as *confirmed* only after the receiver
//! has answered two later requests, one after the other, and only what comes after that is late. An error that the
//! cancellation itself brought about cannot have been on its way, and is reported however soon it comes.

use std::sync::Arc;
use std::time::Duration;

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::{brief, items};
use mcp_proctor_scenarios::wire::{Id, meta};
use mcp_proctor_scenarios::{Event, Message, Role};
use serde_json::Value;

use super::operation_hash;
use crate::judge::rate_limit::is_throttling;
use crate::judge::{Context, Request, Spot};

const ROUND_TRIPS_TO_CONFIRM: u8 = 2;
/// On a busy machine, a finished response may wait this long for its thread while later ones overtake it.
const MAX_SENDING_DELAY: Duration = Duration::from_millis(200);
/// Load may have added this much to the fastest time that we measured for an operation.
const TIMING_ERROR: Duration = Duration::from_millis(25);
/// The error code for a cancelled request in the Language Server Protocol, which some SDKs have taken over.
const REQUEST_CANCELLED: i64 = -32800;

/// How the server has answered one tool, prompt or resource.
#[derive(Default)]
pub struct Operation {
    /// The shortest and the longest time to a response, if there was one to a request that was not cancelled.
    times: Option<(Duration, Duration)>,
    has_failed_uncancelled: bool,
    has_failed_cancelled: bool,
}

impl Operation {
    /// Notes the response to a request that was not cancelled.
    pub fn note_response(&mut self, response: Message<'_>, time: Duration) {
        let (fastest, slowest) = self.times.unwrap_or((time, time));
        self.times = Some((fastest.min(time), slowest.max(time)));
        self.has_failed_uncancelled |= is_failure(response);
    }

    /// Whether the cancellation is what made this response a failure: it says so, or only cancelled requests fail.
    fn fails_when_cancelled(&mut self, response: Message<'_>) -> bool {
        if !is_failure(response) || is_throttling(response) {
            return false;
        }
        let has_failed_before = std::mem::replace(&mut self.has_failed_cancelled, true);
        let succeeds_otherwise = self.times.is_some() && !self.has_failed_uncancelled;
        match response.error() {
            Some(_) if response.error_code() == Some(REQUEST_CANCELLED) => true,
            // A tool that fails anyway may speak of cancelling for reasons of its own.
            Some(error) if speaks_of_cancelling(&error["message"]) => !self.has_failed_uncancelled,
            _ => succeeds_otherwise && (has_failed_before || tool_speaks_of_cancelling(response)),
        }
    }
}

pub struct CancelledRequest {
    pub request: Arc<Request>,
    pub operation_hash: u64,
    cancellation: Event,
    /// The request's POST had not been accepted yet, so the cancellation may have got there first and been ignored.
    may_have_overtaken: bool,
    /// The exchange of the POST that carries the cancellation, until the server accepts it.
    unaccepted_post: Option<u64>,
    /// When the cancellation was delivered, or when the latest round trip since then ended.
    checkpoint: Duration,
    confirmed_at: Option<Duration>,
    round_trips: u8,
    slowest_round_trip: Duration,
}

impl CancelledRequest {
    /// The current event is the cancellation.
    pub fn new(cx: &Context<'_>, request: Arc<Request>) -> CancelledRequest {
        let cancellation = cx.event;
        let exchange = request.event.exchange.and_then(|number| cx.conversation.exchange(number));
        CancelledRequest {
            operation_hash: operation_hash(&request),
            request,
            may_have_overtaken: exchange.is_some_and(|exchange| exchange.response.is_none()),
            cancellation: cancellation.clone(),
            unaccepted_post: cancellation.exchange.filter(|_| cancellation.sender == Role::Client),
            checkpoint: cancellation.at,
            confirmed_at: None,
            round_trips: 0,
            slowest_round_trip: Duration::ZERO,
        }
    }

    pub fn is_confirmed(&self) -> bool {
        self.confirmed_at.is_some()
    }

    /// Takes in the successful head of an HTTP response.
    pub fn note_accepted(&mut self, head: &Event) {
        if self.unaccepted_post == head.exchange {
            self.unaccepted_post = None;
            self.checkpoint = head.at;
        }
    }

    /// Whether a new request has the same id or progress token, so that later messages may be about either.
    pub fn is_superseded_by(&self, request: &Request) -> bool {
        let token = progress_token(request);
        self.request.id == request.id || (token.is_some() && progress_token(&self.request) == token)
    }

    /// Counts the response to another request. `operation` is that of the cancelled one.
    pub fn count_round_trip(&mut self, cx: &mut Context<'_>, answered: &Request, operation: Option<&Operation>) {
        if self.unaccepted_post.is_some() || answered.event.at <= self.checkpoint {
            return;
        }
        self.checkpoint = cx.event.at;
        if !self.is_confirmed() {
            self.slowest_round_trip = self.slowest_round_trip.max(cx.event.at.saturating_sub(answered.event.at));
        }
        self.round_trips = self.round_trips.saturating_add(1);
        if self.round_trips < ROUND_TRIPS_TO_CONFIRM || self.may_have_overtaken {
            return;
        }
        self.confirmed_at.get_or_insert(cx.event.at);
        // Silence shows that a server has stopped only once the work would have been over.
        let slowest = operation.and_then(|operation| operation.times).map(|(_, slowest)| slowest);
        let would_have_ended = slowest.is_some_and(|time| self.request.event.at + time < answered.event.at);
        if would_have_ended || cx.sender() == Role::Client {
            cx.pass(ids::CANCELLATION_STOPS_WORK);
            cx.pass(ids::CANCELLATION_NOTHING_SENT_AFTERWARD);
        }
    }

    /// Judges a response to the cancelled request.
    pub fn check_response(&self, cx: &mut Context<'_>, response: Message<'_>, operation: &mut Operation) {
        // A POST that is answered with JSON must hold a response, and a resumed stream replays what was sent earlier.
        let is_unavoidable = cx.sender() == Role::Server
            && cx.exchange().is_some_and(|exchange| !exchange.is_stream() || exchange.has_last_event_id());
        if is_unavoidable {
            return;
        }
        let method = self.request.method();
        let (member, message) = if operation.fails_when_cancelled(response) {
            let member = if response.error().is_some() { "/error" } else { "/result/isError" };
            (member, format!("{method} was answered with an error because it was cancelled"))
        } else if self.is_late(cx, operation) {
            ("/id", format!("{method} was answered well after it was cancelled"))
        } else {
            return;
        };
        for requirement in [ids::CANCELLATION_STOPS_WORK, ids::CANCELLATION_NOTHING_SENT_AFTERWARD] {
            cx.after(&self.cancellation).at(Spot::Below(response.0, member)).fail(requirement, || message.clone());
        }
    }

    /// Work that was finished in time may still be answered, a little after the cancellation is confirmed.
    fn is_late(&self, cx: &Context<'_>, operation: &Operation) -> bool {
        let Some(confirmed_at) = self.confirmed_at else { return false };
        let time_available = confirmed_at.saturating_sub(self.request.event.at);
        let may_have_finished =
            operation.times.is_some_and(|(fastest, _)| fastest.saturating_sub(TIMING_ERROR) < time_available);
        let came_soon = cx.event.at.saturating_sub(confirmed_at) < MAX_SENDING_DELAY.max(self.slowest_round_trip);
        !(may_have_finished && came_soon)
    }

    /// Reports a notification about this request, if its cancellation is confirmed.
    pub fn check_notification(&self, cx: &mut Context<'_>, notification: Message<'_>) {
        if !self.is_confirmed() {
            return;
        }
        let subscription = notification.meta(meta::SUBSCRIPTION_ID).filter(|id| self.request.id == Id::from(*id));
        let token = notification.params().get(meta::PROGRESS_TOKEN);
        let (requirement, link) = match (subscription, token) {
            // Other work may be impossible to stop, but a subscription can always be ended.
            (Some(id), _) => (ids::SUBSCRIPTIONS_ONLY_REQUESTED_NOTIFICATIONS, id),
            (None, Some(token)) if progress_token(&self.request) == Some(token) => {
                (ids::CANCELLATION_NOTHING_SENT_AFTERWARD, token)
            }
            _ => return,
        };
        cx.against(cx.sender(), Some(&self.request)).after(&self.cancellation).at(link).fail(requirement, || {
            let id = brief(self.request.message().id());
            format!("{} came well after the request with the id {id} was cancelled", notification.method())
        });
    }
}

fn progress_token(request: &Request) -> Option<&Value> {
    request.message().meta(meta::PROGRESS_TOKEN)
}

fn is_failure(response: Message<'_>) -> bool {
    response.error().is_some() || response.is_tool_error()
}

fn tool_speaks_of_cancelling(response: Message<'_>) -> bool {
    items(&response.0["result"]["content"]).iter().any(|block| speaks_of_cancelling(&block["text"]))
}

fn speaks_of_cancelling(text: &Value) -> bool {
    let text = text.as_str().unwrap_or_default().to_ascii_lowercase();
    text.contains("cancel") || text.contains("abort")
}
