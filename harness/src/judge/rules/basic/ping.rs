//! Checks that `ping` gets an empty result, and that neither side sends pings in floods.

use std::sync::Arc;
use std::time::Duration;

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::json::brief;
use mcp_proctor_scenarios::wire::code;
use mcp_proctor_scenarios::{Message, Role};

use crate::judge::rate_limit::is_throttling;
use crate::judge::rules::support::{PerRole, has_timestamp};
use crate::judge::{Context, HttpExchange, Request, Rule, Spot};

/// No health check needs more pings than this.
const MAX_PINGS_PER_SECOND: u32 = 20;

#[derive(Default)]
pub struct Pings {
    sent: PerRole<PingCount>,
    /// Whether the server has ever answered a ping with a result.
    has_answered: bool,
    /// Whether the server's last response to a ping was an internal error.
    has_just_failed: bool,
}

/// The pings that one side has sent within the current second.
#[derive(Default)]
struct PingCount {
    second_began: Duration,
    count: u32,
}

impl Rule for Pings {
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {
        // A side that pings once for each request it receives goes at its peer's pace, so each request excuses a ping.
        let receiver = &mut self.sent[cx.sender().peer()];
        receiver.count = receiver.count.saturating_sub(1);
        if request.method() != "ping" {
            return;
        }
        let pings = &mut self.sent[cx.sender()];
        if cx.event.at.saturating_sub(pings.second_began) > Duration::from_secs(1) {
            *pings = PingCount { second_began: cx.event.at, count: 0 };
        }
        pings.count += 1;
        let is_flood = pings.count > MAX_PINGS_PER_SECOND && has_timestamp(cx);
        cx.at(Spot::Below(request.message().0, "/method")).check(ids::PING_NOT_EXCESSIVE, !is_flood, || {
            format!("more than {MAX_PINGS_PER_SECOND} pings came within a second")
        });
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if request.method() != "ping" {
            return;
        }
        // One internal error may come from a gateway, so it counts only if the next ping gets it too.
        if cx.sender() == Role::Server {
            let has_failed = response.error_code() == Some(code::INTERNAL_ERROR);
            let had_failed = std::mem::replace(&mut self.has_just_failed, has_failed);
            if has_failed && !had_failed {
                return;
            }
        }
        // A server that fails only on the params is reported by the scenario that varies them.
        let may_refuse_params = cx.sender() == Role::Server && self.has_answered && !request.params().is_null();
        if let Some(result) = response.result().and_then(|result| result.as_object()) {
            self.has_answered |= cx.sender() == Role::Server;
            // Any result may have `_meta`. A server that also supports the modern era may add `resultType`.
            let is_empty = result.keys().all(|name| name == "_meta" || name == "resultType");
            cx.at(Spot::Below(response.0, "/result")).check(ids::PING_ANSWERED, is_empty, || {
                format!("the result is not empty: {}", brief(response.result()))
            });
        } else if response.error().is_some() && !may_refuse_params && !is_excusable_error(cx, response) {
            cx.at(Spot::Below(response.0, "/error"))
                .fail(ids::PING_ANSWERED, || format!("ping got the error {}", brief(response.error())));
        }
    }
}

/// Whether an error for a ping may have another cause than a lack of support for pings.
fn is_excusable_error(cx: &Context<'_>, response: Message<'_>) -> bool {
    let server_is_not_ready = cx.sender() == Role::Server && !cx.conversation.initialized;
    let http_request_was_refused =
        cx.exchange().is_some_and(HttpExchange::was_refused) && response.error_code() != Some(code::METHOD_NOT_FOUND);
    is_throttling(response) || cx.conversation.reinitialized || server_is_not_ready || http_request_was_refused
}
