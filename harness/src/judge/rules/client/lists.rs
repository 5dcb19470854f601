//! How a client reads lists: its cursors, its refetching, and its subscriptions to resources.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashSet;
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::{Listing, code};
use mcp_proctor_scenarios::{Message, Role};
use serde_json::Value;

use super::{MAX_REMEMBERED, by_client, judges_client};
use crate::judge::{Context, Request, Rule};

/// A page may be fetched again, but this many times in a row is a loop.
const LOOP: u32 = 3;
/// This many refetches in a row, each just as the result ran out, are a timer's work.
const POLLS: u32 = 3;
/// Below this, any busy client would look as if it polled.
const SHORTEST_TTL: Duration = Duration::from_millis(100);
const TIMER_SLACK: Duration = Duration::from_millis(150);

#[derive(Default)]
pub struct Lists {
    lists: [List; Listing::ALL.len()],
    subscribed: HashSet<String>,
}

#[derive(Default)]
struct List {
    issued: HashSet<String>,
    /// The cursor of the latest reply, if that was the last page, and how often it has been sent since.
    last_page: Option<(String, u32)>,
    /// The latest reply refused a cursor that the server had issued.
    expired: bool,
    /// When the first page came, and its `ttlMs`.
    fresh: Option<(Duration, Duration)>,
    polls: u32,
}

impl Rule for Lists {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if !by_client(cx) {
            return;
        }
        let (params, knows_all) =
            (request.params(), !cx.conversation.partial && self.subscribed.len() < MAX_REMEMBERED);
        match (request.method(), params["uri"].as_str()) {
            ("resources/subscribe", Some(uri)) if knows_all => drop(self.subscribed.insert(uri.to_owned())),
            ("resources/unsubscribe", Some(uri)) if knows_all => {
                cx.check(ids::RESOURCES_UNSUBSCRIBE_FOLLOWS_SUBSCRIBE, self.subscribed.contains(uri), || {
                    format!("it never subscribed to {}", brief(params.get("uri")))
                });
            }
            (method, _) => {
                if let Some(listing) = Listing::of_method(method) {
                    self.lists[listing as usize].ask(cx, method, &params["cursor"]);
                }
            }
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        let Some(listing) = Listing::of_method(request.method()).filter(|_| judges_client(cx)) else { return };
        let (list, cursor) = (&mut self.lists[listing as usize], request.params()["cursor"].as_str());
        list.expired =
            response.error_code() == Some(code::INVALID_PARAMS) && cursor.is_some_and(|one| list.issued.contains(one));
        let Some(result) = response.result() else { return };
        let next = result["nextCursor"].as_str();
        list.issued.extend(next.filter(|_| list.issued.len() < MAX_REMEMBERED).map(str::to_owned));
        let repeats = list.last_page.take().filter(|(last, _)| Some(last.as_str()) == cursor).map_or(0, |(_, n)| n);
        list.last_page = cursor.filter(|_| next.is_none()).map(|cursor| (cursor.to_owned(), repeats + 1));
        if cursor.is_none() {
            let ttl = result["ttlMs"].as_u64().map(Duration::from_millis);
            list.fresh = ttl.filter(|ttl| *ttl >= SHORTEST_TTL).map(|ttl| (cx.event.at, ttl));
        }
    }

    fn end(&mut self, cx: &mut Context<'_>) {
        let outlived = |list: &List| list.fresh.is_some_and(|(since, ttl)| cx.event.at > since + ttl + TIMER_SLACK);
        if self.lists.iter().any(outlived) {
            cx.against(Role::Client, None).pass(ids::CACHING_TTL_NOT_POLLED);
        }
    }
}

impl List {
    fn ask(&mut self, cx: &mut Context<'_>, method: &str, cursor: &Value) {
        if std::mem::take(&mut self.expired) {
            cx.check(ids::CACHING_INVALID_CURSOR_RESTARTS, !cursor.is_string(), || {
                format!("a cursor was refused, and {method} went on with {}", brief(Some(cursor)))
            });
        }
        let Some(text) = cursor.as_str() else { return self.refetch(cx, method) };
        let message = || format!("{method} has the cursor {}, which it was not given here", brief(Some(cursor)));
        if self.issued.contains(text) {
            [ids::PAGINATION_CURSOR_OPAQUE, ids::PAGINATION_CURSOR_NOT_PERSISTED]
                .into_iter()
                .for_each(|id| cx.pass(id));
        } else if cx.conversation.partial || self.issued.len() >= MAX_REMEMBERED {
            return;
        } else if self.issued.is_empty() && !text.is_empty() {
            // A modern cursor may well be from an earlier connection, and this requirement is not in that era.
            cx.fail(ids::PAGINATION_CURSOR_NOT_PERSISTED, message);
        } else {
            cx.fail(ids::PAGINATION_CURSOR_OPAQUE, message);
        }
        if self.last_page.as_ref().is_some_and(|(last, times)| last == text && *times >= LOOP) {
            cx.fail(ids::PAGINATION_STOPS_AT_LAST_PAGE, || format!("{method} asks for the last page again and again"));
        }
    }

    fn refetch(&mut self, cx: &mut Context<'_>, method: &str) {
        let Some((since, ttl)) = self.fresh else { return };
        let on_time = cx.event.at.saturating_sub(since).abs_diff(ttl) < TIMER_SLACK.min(ttl / 2).max(ttl / 20);
        self.polls = if on_time { self.polls + 1 } else { 0 };
        let message = || format!("{method} came again each time that its {} ms had run out", ttl.as_millis());
        if self.polls == POLLS {
            cx.fail(ids::CACHING_TTL_NOT_POLLED, message);
        } else if self.polls == 2 * POLLS {
            // The wire cannot show that the client had no use for the list.
            cx.fail_at_most(Severity::Warning, ids::CACHING_POLLING_BACKS_OFF, message);
        }
    }
}
