//! Checks a legacy HTTP server's sessions: their ids are printable and hard to guess, and a session that was ended
//! with DELETE gets 404 from then on.

use foldhash::HashSet;
use http::{HeaderValue, Method};
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::{ResponseHead, headers, is_unrelated_to_request};
use mcp_proctor_scenarios::{Event, Wire};

use crate::judge::rules::support::at_most_warning_if;
use crate::judge::{Context, HttpExchange, Rule};

/// Fewer characters of base64 hold less than 72 bits.
const MIN_ID_CHARS: usize = 12;
/// Two random ids of that length practically never differ in fewer characters.
const MIN_DIFFERING_CHARS: usize = 6;
const MAX_EXCHANGES: usize = 1_000;

#[derive(Default)]
pub struct Sessions {
    /// The latest id that the server gave, which the next one is compared with.
    latest_id: Option<HeaderValue>,
    /// The id of the session that the server last agreed to end.
    ended_id: Option<HeaderValue>,
    /// The exchanges that named that session after its end, and have had no response yet.
    exchanges_after_end: HashSet<u64>,
}

impl Rule for Sessions {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        let Some(number) = event.exchange else { return };
        match &event.wire {
            Wire::HttpRequest(head) => {
                let names_ended_session =
                    self.ended_id.as_ref().is_some_and(|ended| head.headers.get(headers::SESSION_ID) == Some(ended));
                if names_ended_session && self.exchanges_after_end.len() < MAX_EXCHANGES {
                    self.exchanges_after_end.insert(number);
                }
            }
            Wire::HttpResponse(head) if let Some(exchange) = cx.exchange() => {
                if self.exchanges_after_end.remove(&number) {
                    check_status_after_end(cx, &exchange.request.method, head.status);
                } else if exchange.succeeded() {
                    self.follow_success(cx, exchange, head);
                }
            }
            _ => {}
        }
    }
}

impl Sessions {
    fn follow_success(&mut self, cx: &mut Context<'_>, exchange: &HttpExchange, head: &ResponseHead) {
        // A 202 only promises that the session will end.
        if exchange.request.method == Method::DELETE && head.status != 202 {
            self.ended_id = exchange.request.headers.get(headers::SESSION_ID).cloned();
        }
        if exchange.carries_initialize()
            && let Some(id) = head.headers.get(headers::SESSION_ID)
        {
            self.ended_id.take_if(|ended| ended == id);
            let previous = self.latest_id.replace(id.clone());
            // A second `initialize` inside a session may keep the session's id.
            let other_session = if exchange.has_session_id() { None } else { previous.as_ref() };
            check_id(cx, id.as_bytes(), other_session.map(HeaderValue::as_bytes));
        }
    }
}

fn check_id(cx: &mut Context<'_>, id: &[u8], other_session: Option<&[u8]>) {
    match id.iter().find(|byte| !byte.is_ascii_graphic()) {
        Some(byte) => cx.fail(ids::HTTP_SESSION_ID_VISIBLE_ASCII, || format!("the id holds the byte {byte:#04x}")),
        None => cx.pass(ids::HTTP_SESSION_ID_VISIBLE_ASCII),
    }
    if id.len() < MIN_ID_CHARS {
        cx.fail(ids::HTTP_SESSION_ID_UNGUESSABLE, || format!("the id's length is only {}", id.len()));
    } else if let Some(other) = other_session {
        let differing = id.len() - id.iter().zip(other).filter(|(a, b)| a == b).count();
        cx.check(ids::HTTP_SESSION_ID_UNGUESSABLE, differing >= MIN_DIFFERING_CHARS, || {
            format!("the ids of two sessions differ in only {differing} of {} characters", id.len())
        });
    }
}

fn check_status_after_end(cx: &mut Context<'_>, method: &Method, status: u16) {
    if status == 404 {
        return cx.pass(ids::HTTP_ENDED_SESSION_404);
    }
    let is_unsupported_method = status == 405 && method != Method::POST;
    if is_unsupported_method || is_unrelated_to_request(status) {
        return;
    }
    // HTTP lets a repeated DELETE succeed.
    let is_repeated_delete = method == Method::DELETE && (200..300).contains(&status);
    cx.fail_at_most(at_most_warning_if(is_repeated_delete), ids::HTTP_ENDED_SESSION_404, || {
        format!("after DELETE had ended the session, a {method} for it got HTTP {status}")
    });
}
