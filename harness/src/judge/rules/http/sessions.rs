//! A session's id, and its end.

use foldhash::HashSet;
use http::{HeaderValue, Method};
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::wire::{ResponseHead, headers, is_circumstantial};
use mcp_proctor_scenarios::{Event, Wire};

use super::succeeded;
use crate::judge::{Context, HttpExchange, Rule};

const UNGUESSABLE: RequirementId = ids::HTTP_SESSION_ID_UNGUESSABLE;
/// No shorter text holds 72 bits in base64.
const SHORTEST_SAFE_ID: usize = 12;
/// Random ids of a safe length all but never differ in fewer places.
const FEWEST_DIFFERENCES: usize = 6;
const MAX_LATE: usize = 1_000;

#[derive(Default)]
pub struct Sessions {
    /// The id that the server gave last.
    latest: Option<HeaderValue>,
    /// The session that the server last agreed to end.
    ended: Option<HeaderValue>,
    /// The exchanges that named it afterwards.
    late: HashSet<u64>,
}

impl Rule for Sessions {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        match (&event.wire, event.exchange) {
            (Wire::HttpRequest(head), Some(number)) if self.ended.is_some() && self.late.len() < MAX_LATE => {
                self.late.extend((head.headers.get(headers::SESSION_ID) == self.ended.as_ref()).then_some(number));
            }
            (Wire::HttpResponse(head), Some(number)) if let Some(exchange) = cx.exchange() => {
                if self.late.remove(&number) {
                    after_the_end(cx, &exchange.request.method, head.status);
                } else if succeeded(exchange) {
                    self.accepted(cx, exchange, head);
                }
            }
            _ => {}
        }
    }
}

impl Sessions {
    fn accepted(&mut self, cx: &mut Context<'_>, exchange: &HttpExchange, head: &ResponseHead) {
        // A 202 only promises an end.
        if exchange.request.method == Method::DELETE && head.status != 202 {
            self.ended = exchange.request.headers.get(headers::SESSION_ID).cloned();
        }
        let opens = exchange.requests.iter().any(|request| request.method() == "initialize");
        let Some(id) = head.headers.get(headers::SESSION_ID).filter(|_| opens) else { return };
        self.ended.take_if(|ended| ended == id);
        let stray = id.as_bytes().iter().find(|byte| !byte.is_ascii_graphic());
        cx.check(ids::HTTP_SESSION_ID_VISIBLE_ASCII, stray.is_none(), || {
            format!("the id holds the byte {:#04x}", stray.copied().unwrap_or_default())
        });
        // A second handshake inside a session may keep its id.
        let is_new = !exchange.request.headers.contains_key(headers::SESSION_ID);
        let earlier = self.latest.replace(id.clone()).filter(|_| is_new);
        if id.len() < SHORTEST_SAFE_ID {
            cx.fail(UNGUESSABLE, || format!("the id's length is only {}", id.len()));
        } else if let Some(earlier) = earlier {
            let shared = id.as_bytes().iter().zip(earlier.as_bytes()).filter(|(a, b)| a == b).count();
            let differences = id.len() - shared;
            cx.check(UNGUESSABLE, differences >= FEWEST_DIFFERENCES, || {
                format!("the ids of two sessions differ in {differences} of {} characters", id.len())
            });
        }
    }
}

fn after_the_end(cx: &mut Context<'_>, method: &Method, status: u16) {
    let message = || format!("after DELETE had ended the session, a {method} for it got HTTP {status}");
    match status {
        404 => cx.pass(ids::HTTP_ENDED_SESSION_404),
        405 if method != Method::POST => {}
        _ if is_circumstantial(status) => {}
        // HTTP lets a repeated DELETE succeed.
        200..=299 if method == Method::DELETE => {
            cx.fail_at_most(Severity::Warning, ids::HTTP_ENDED_SESSION_404, message)
        }
        _ => cx.fail(ids::HTTP_ENDED_SESSION_404, message),
    }
}
