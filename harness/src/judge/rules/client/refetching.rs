//! Checks that a client does not use a list's `ttlMs` as a polling interval.
//!
//! `ttlMs` says how long a cached list may be used. A client should fetch the list again when it next needs it, and
//! not each time that `ttlMs` runs out.

use std::sync::Arc;
use std::time::Duration;

use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::Message;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::Listing;

use super::{is_client_judged, is_from_judged_client};
use crate::judge::{Context, Request, Rule};

/// This many fetches in a row, each just as the list expired, show that a timer makes them.
const FETCHES_THAT_SHOW_POLLING: u32 = 3;
/// This many show that the timer does not slow down either.
const FETCHES_THAT_SHOW_NO_BACKOFF: u32 = 6;
/// With a shorter `ttlMs`, any busy client would look as if it polled.
const SHORTEST_JUDGED_TTL: Duration = Duration::from_millis(100);
/// How inexact a timer may be.
const TIMER_SLACK: Duration = Duration::from_millis(150);

#[derive(Default)]
pub struct Refetching {
    /// Indexed by [`Listing`].
    lists: [CachedList; Listing::ALL.len()],
}

#[derive(Default)]
struct CachedList {
    /// The lifetime of the latest first page, if it is long enough to judge by.
    lifetime: Option<Lifetime>,
    /// How many fetches in a row came just as the list expired.
    fetches_at_expiry: u32,
}

#[derive(Clone, Copy)]
struct Lifetime {
    received_at: Duration,
    ttl: Duration,
}

impl Lifetime {
    fn expires_near(self, now: Duration) -> bool {
        // The slack is narrowed for a short lifetime, and widened for a long one.
        let slack = TIMER_SLACK.clamp(self.ttl / 20, self.ttl / 2);
        now.saturating_sub(self.received_at).abs_diff(self.ttl) < slack
    }

    /// Whether a client that polls would have been found out by now.
    fn expired_long_before(self, now: Duration) -> bool {
        now > self.received_at + self.ttl * FETCHES_THAT_SHOW_POLLING + TIMER_SLACK
    }
}

impl Rule for Refetching {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        if !is_from_judged_client(cx) {
            return;
        }
        let Some(list) = self.list_started_by(request) else { return };
        let Some(lifetime) = list.lifetime else { return };
        list.fetches_at_expiry = if lifetime.expires_near(cx.event.at) { list.fetches_at_expiry + 1 } else { 0 };

        let cx = &mut cx.at(request.method());
        let message = || {
            format!("{} came again each time that its ttlMs of {} ran out", request.method(), lifetime.ttl.as_millis())
        };
        match list.fetches_at_expiry {
            FETCHES_THAT_SHOW_POLLING => cx.fail(ids::CACHING_TTL_NOT_POLLED, message),
            // The messages cannot prove that the client had no use for the list.
            FETCHES_THAT_SHOW_NO_BACKOFF => cx.fail_at_most(Severity::Warning, ids::CACHING_POLLING_BACKS_OFF, message),
            // Only a client that does fetch the list again shows when it does so.
            0 if lifetime.expired_long_before(cx.event.at) => cx.pass(ids::CACHING_TTL_NOT_POLLED),
            _ => {}
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if let Some(list) = self.list_started_by(request)
            && let Some(result) = response.result()
            && is_client_judged(cx)
        {
            let ttl = result["ttlMs"].as_u64().map(Duration::from_millis).filter(|ttl| *ttl >= SHORTEST_JUDGED_TTL);
            list.lifetime = ttl.map(|ttl| Lifetime { received_at: cx.event.at, ttl });
        }
    }
}

impl Refetching {
    /// The list whose first page this request asks for.
    fn list_started_by(&mut self, request: &Request) -> Option<&mut CachedList> {
        let listing = Listing::of_method(request.method())?;
        let has_cursor = request.params()["cursor"].is_string();
        if has_cursor { None } else { Some(&mut self.lists[listing as usize]) }
    }
}
