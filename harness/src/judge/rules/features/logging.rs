//! Log messages: declared, asked for, at the right level, and free of credentials.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::{Id, LOG_LEVELS, headers, log_level, meta};
use mcp_proctor_scenarios::{Event, Message, Role, Transport, Wire};

use super::{MAX_REMEMBERED, OVERTAKING};
use crate::judge::{Context, Request, Rule};

const REQUESTED: RequirementId = ids::LOGGING_ONLY_WHEN_REQUESTED;
const ON_STREAM: RequirementId = ids::LOGGING_ON_REQUEST_STREAM;
/// A shorter credential might appear in a log by chance.
const MIN_CREDENTIAL_BYTES: usize = 16;

#[derive(Default)]
pub struct Logging {
    /// The legacy level, and when the server agreed to it. It is unknown while a change is under way.
    level: Option<(usize, Duration)>,
    changes_under_way: usize,
    /// The modern requests that named a level and have had no response.
    asking: HashMap<Id, usize>,
    /// The latest response was to a request that named a level.
    just_answered: bool,
    /// A message came before the server had declared anything.
    logged_early: bool,
    credential: Option<String>,
}

/// An invalid level counts as the lowest, since serving it at all is another finding.
fn requested_level(request: &Request) -> Option<usize> {
    let named = request.message().meta(meta::LOG_LEVEL).filter(|_| request.method() != "subscriptions/listen");
    named.map(|level| log_level(level).unwrap_or_default())
}

impl Rule for Logging {
    fn event(&mut self, _: &mut Context<'_>, event: &Event) {
        if let Wire::HttpRequest(head) = &event.wire
            && let Some(token) =
                headers::text(&head.headers, "authorization").and_then(|value| value.rsplit(' ').next())
            && token.len() >= MIN_CREDENTIAL_BYTES
            && !event.deliberate
        {
            token.clone_into(self.credential.get_or_insert_default());
        }
    }

    fn request(&mut self, _: &mut Context<'_>, request: &Arc<Request>) {
        if request.method() == "logging/setLevel" {
            (self.level, self.changes_under_way) = (None, self.changes_under_way + 1);
        } else if let Some(level) = requested_level(request).filter(|_| self.asking.len() < MAX_REMEMBERED) {
            self.asking.insert(request.id.clone(), level);
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        self.response_to_invalid(cx, request, response);
        if request.method() == "logging/setLevel" && response.result().is_some() && self.changes_under_way == 0 {
            self.level = log_level(&request.params()["level"]).map(|level| (level, cx.event.at));
        }
        if self.logged_early && cx.sender() == Role::Server {
            self.logged_early = !judge_declaration(cx);
        }
    }

    fn response_to_invalid(&mut self, _: &mut Context<'_>, request: &Request, _: Message<'_>) {
        self.just_answered = !self.asking.is_empty() && self.asking.remove(&request.id).is_some();
        if request.method() == "logging/setLevel" {
            self.changes_under_way = self.changes_under_way.saturating_sub(1);
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, log: Message<'_>) {
        if log.method() != "notifications/message" || cx.sender() != Role::Server || !cx.is_judged() {
            return;
        }
        let floor = match cx.revision.is_modern() {
            true if cx.conversation.mixes_eras() => return,
            true if cx.exchange().is_some_and(|exchange| exchange.deliberate) => return,
            true => self.modern_floor(cx, log),
            false => self.legacy_floor(cx),
        };
        self.logged_early |= !judge_declaration(cx);
        if let Some((floor, level)) = floor.zip(log_level(&log.params()["level"])) {
            cx.check(ids::LOGGING_LEVEL_RESPECTED, level >= floor, || {
                format!("a message at `{}` came after the client asked for `{}`", LOG_LEVELS[level], LOG_LEVELS[floor])
            });
        }
        if let Some(credential) = &self.credential {
            cx.check(ids::LOGGING_NO_SECRETS, !log.params().to_string().contains(credential), || {
                "the message holds the token from the `Authorization` header".to_owned()
            });
        }
    }
}

/// Returns whether the server's declaration is known.
fn judge_declaration(cx: &mut Context<'_>) -> bool {
    let declared = cx.conversation.declared(Role::Server, "logging");
    declared
        .inspect(|&declared| {
            cx.check(ids::LOGGING_CAPABILITY_DECLARED, declared, || "notifications/message was sent".to_owned());
        })
        .is_some()
}

impl Logging {
    /// The level that the server must have known of when it sent the message at hand.
    fn legacy_floor(&self, cx: &Context<'_>) -> Option<usize> {
        let (level, since) = self.level?;
        let is_known = match cx.exchange().and_then(|exchange| exchange.requests.first()) {
            Some(request) => request.event.at >= since,
            None if cx.conversation.transport == Transport::Http => cx.event.at > since + OVERTAKING,
            None => cx.conversation.side(Role::Client).pending.values().all(|request| request.event.at >= since),
        };
        is_known.then_some(level)
    }

    /// Judges whether the message was asked for, and gives the level that it was asked for at.
    fn modern_floor(&self, cx: &mut Context<'_>, log: Message<'_>) -> Option<usize> {
        let own = cx.exchange().and_then(|exchange| Some((exchange.requests.first()?, exchange.unanswered.is_empty())));
        let (floor, is_late) = match own {
            Some((request, is_answered)) => {
                let level = requested_level(request);
                (level.filter(|_| !is_answered), level.is_some())
            }
            None if cx.conversation.partial || cx.conversation.transport.is_http() => return None,
            None => {
                let is_idle = cx.conversation.side(Role::Client).pending.is_empty();
                (self.asking.values().min().copied(), self.just_answered && is_idle)
            }
        };
        let on_subscription = log.meta(meta::SUBSCRIPTION_ID).is_some()
            || own.is_some_and(|(request, _)| request.method() == "subscriptions/listen");
        match floor {
            _ if on_subscription => cx.fail(ON_STREAM, || "the message came on a subscription".to_owned()),
            Some(_) => [REQUESTED, ON_STREAM].into_iter().for_each(|requirement| cx.pass(requirement)),
            None if is_late => cx.fail(ON_STREAM, || "the message came after its request's response".to_owned()),
            None => {
                cx.fail(REQUESTED, || format!("a message at {} was not asked for", brief(log.params().get("level"))))
            }
        }
        floor
    }
}
