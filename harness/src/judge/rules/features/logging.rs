//! Checks a server's log messages (`notifications/message`): it has declared `logging`, and it sends nothing below
//! the level that the client asked for. Only a scenario can show that it would have had more to say, and so give a pass.
//!
//! A legacy client sets one level for the session, with `logging/setLevel`. A modern client names a level in each
//! request, and the server may then log only while it works on that request.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::{Id, LOG_LEVELS, log_level, meta};
use mcp_proctor_scenarios::{Event, Message, Role, Transport};

use super::{MAX_REMEMBERED, end_of_lag, message_in};
use crate::judge::{Context, Request, Rule, Spot};

const SET_LEVEL: &str = "logging/setLevel";

/// A position in [`LOG_LEVELS`], where 0 is the least severe.
type Level = usize;

#[derive(Default)]
pub struct Logging {
    /// The level of a legacy session. It is unknown while a change is under way.
    session_level: Option<SessionLevel>,
    /// How many `logging/setLevel` requests have had no response.
    pending_level_changes: usize,
    /// The level of each modern request that named one and has had no response.
    request_levels: HashMap<Id, Level>,
    /// The latest response was to a request that named a level, so a log message now is probably a late one of its.
    last_answered_had_level: bool,
    /// A message that came before the server's capabilities, which are checked once they are known.
    early_log: Option<Event>,
}

struct SessionLevel {
    level: Level,
    /// The `logging/setLevel` that named it.
    request: Event,
    /// When the server answered `logging/setLevel`.
    agreed_at: Duration,
    /// Until when a message under the level before may be on its way.
    end_of_lag: Duration,
}

/// How a modern log message relates to the client's requests.
enum LogOrigin {
    /// A running request asked for logs from this level up.
    Requested(Level),
    /// The request that asked for logs has been answered.
    AfterResponse,
    NotRequested,
}

impl Rule for Logging {
    fn request(&mut self, _: &mut Context<'_>, request: &Arc<Request>) {
        if request.method() == SET_LEVEL {
            self.session_level = None;
            self.pending_level_changes += 1;
        } else if let Some(level) = requested_level(request)
            && self.request_levels.len() < MAX_REMEMBERED
        {
            self.request_levels.insert(request.id.clone(), level);
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        self.note_answered(request);
        if request.method() == SET_LEVEL && response.result().is_some() && self.pending_level_changes == 0 {
            let level = log_level(&request.params()["level"]);
            self.session_level = level.map(|level| SessionLevel {
                level,
                request: request.event.clone(),
                agreed_at: cx.event.at,
                end_of_lag: end_of_lag(cx, request),
            });
        }
        if self.early_log.is_some()
            && cx.sender() == Role::Server
            && let Some(is_declared) = cx.conversation.declared(Role::Server, "logging")
            && let Some(log) = self.early_log.take()
        {
            let method = message_in(&log).map_or(Spot::Whole, |log| Spot::Below(log, "/method"));
            check_declared(&mut cx.after(&log).at(method), is_declared);
        }
    }

    fn response_to_invalid(&mut self, _: &mut Context<'_>, request: &Request, _: Message<'_>) {
        self.note_answered(request);
    }

    fn notification(&mut self, cx: &mut Context<'_>, log: Message<'_>) {
        if log.method() != "notifications/message" || cx.sender() != Role::Server || !cx.is_judged() {
            return;
        }
        let lowest_allowed = if cx.revision.is_modern() {
            // In either case the server may be logging as a legacy server would.
            if cx.conversation.mixes_eras() || cx.exchange().is_some_and(|exchange| exchange.deliberate) {
                return;
            }
            self.check_requested(&mut cx.at(&log.0["method"]), log)
        } else {
            self.known_session_level(cx)
        };

        match cx.conversation.declared(Role::Server, "logging") {
            Some(is_declared) => check_declared(&mut cx.at(&log.0["method"]), is_declared),
            None => self.early_log = Some(cx.event.clone()),
        }
        if let Some(lowest) = lowest_allowed
            && let Some(level) = log_level(&log.params()["level"])
            && level < lowest
        {
            let mut cx = match &self.session_level {
                Some(SessionLevel { request, .. }) => cx.after(request),
                None => cx.against(Role::Server, None),
            };
            cx.at(&log.params()["level"]).fail(ids::LOGGING_LEVEL_RESPECTED, || {
                format!("a message at `{}` came after the client asked for `{}`", LOG_LEVELS[level], LOG_LEVELS[lowest])
            });
        }
    }
}

impl Logging {
    fn note_answered(&mut self, request: &Request) {
        self.last_answered_had_level =
            !self.request_levels.is_empty() && self.request_levels.remove(&request.id).is_some();
        if request.method() == SET_LEVEL {
            self.pending_level_changes = self.pending_level_changes.saturating_sub(1);
        }
    }

    /// The session's level, if the server must have known it when it began the work that it now logs about.
    fn known_session_level(&self, cx: &Context<'_>) -> Option<Level> {
        let SessionLevel { level, agreed_at, end_of_lag, .. } = *self.session_level.as_ref()?;
        let began_afterwards = |request: &Arc<Request>| request.event.at >= agreed_at;
        let was_known = match cx.exchange().and_then(|exchange| exchange.requests.first()) {
            Some(request) => began_afterwards(request),
            None if cx.conversation.transport == Transport::Http => cx.event.at > end_of_lag,
            None => cx.conversation.side(Role::Client).pending.values().all(began_afterwards),
        };
        was_known.then_some(level)
    }

    /// Checks that a running modern request asked for this log message. Returns the level that it asked for.
    fn check_requested(&self, cx: &mut Context<'_>, log: Message<'_>) -> Option<Level> {
        let origin = self.origin(cx)?;
        let stream_request = cx.exchange().and_then(|exchange| exchange.requests.first());
        let is_on_subscription = log.meta(meta::SUBSCRIPTION_ID).is_some()
            || stream_request.is_some_and(|request| request.method() == "subscriptions/listen");
        match origin {
            _ if is_on_subscription => {
                cx.fail(ids::LOGGING_ON_REQUEST_STREAM, || "the message came on a subscription".to_owned());
            }
            LogOrigin::Requested(_) => cx.pass(ids::LOGGING_ON_REQUEST_STREAM),
            LogOrigin::AfterResponse => {
                cx.fail(ids::LOGGING_ON_REQUEST_STREAM, || "the message came after its request's response".to_owned());
            }
            LogOrigin::NotRequested => cx.fail(ids::LOGGING_ONLY_WHEN_REQUESTED, || {
                format!("a message at {} came, and no request had named a log level", brief(log.params().get("level")))
            }),
        }
        if let LogOrigin::Requested(level) = origin { Some(level) } else { None }
    }

    /// `None` if the messages cannot tell.
    fn origin(&self, cx: &Context<'_>) -> Option<LogOrigin> {
        if let Some(exchange) = cx.exchange()
            && let Some(request) = exchange.requests.first()
        {
            return Some(match requested_level(request) {
                Some(_) if exchange.unanswered.is_empty() => LogOrigin::AfterResponse,
                Some(level) => LogOrigin::Requested(level),
                None => LogOrigin::NotRequested,
            });
        }
        if cx.conversation.partial || cx.conversation.transport.is_http() {
            return None;
        }
        // On stdio the message may belong to any running request.
        let nothing_is_running = cx.conversation.side(Role::Client).pending.is_empty();
        Some(match self.request_levels.values().min() {
            Some(level) => LogOrigin::Requested(*level),
            None if self.last_answered_had_level && nothing_is_running => LogOrigin::AfterResponse,
            None => LogOrigin::NotRequested,
        })
    }
}

/// The level that a modern request names. An invalid one counts as the lowest, as serving it is another finding.
fn requested_level(request: &Request) -> Option<Level> {
    if request.method() == "subscriptions/listen" {
        return None;
    }
    request.message().meta(meta::LOG_LEVEL).map(|level| log_level(level).unwrap_or_default())
}

fn check_declared(cx: &mut Context<'_>, is_declared: bool) {
    cx.check(ids::LOGGING_CAPABILITY_DECLARED, is_declared, || {
        "notifications/message was sent, but `logging` is not among the server's capabilities".to_owned()
    });
}
