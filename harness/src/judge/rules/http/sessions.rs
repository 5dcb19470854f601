//! Checks a legacy HTTP server's sessions: their ids are printable and hard to guess, and a session that was ended
//! with DELETE gets 404 from then on.

use foldhash::HashSet;
use http::{HeaderValue, Method};
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::{ResponseHead, headers, is_unrelated_to_request};
use mcp_proctor_scenarios::{Event, Wire};

use crate::judge::rules::support::at_most_warning_if;
use crate::judge::{Context, HttpExchange, Rule, Spot};

/// Fewer characters of base64 hold less than 72 bits.
const MIN_ID_CHARS: usize = 12;
/// Two random ids practically never differ in fewer characters. Two counts or times do.
const MIN_DIFFERING_CHARS: usize = 10;
const MAX_EXCHANGES: usize = 1_000;

#[derive(Default)]
pub struct Sessions {
    /// The latest id that the server gave, which the next one is compared with.
    latest_id: Option<HeaderValue>,
    /// The id of the session that the server last agreed to end.
    ended_id: Option<HeaderValue>,
    /// The exchanges that named that session after its end, and have had no response yet.
    exchanges_after_end: HashSet<u64>,
    has_served_get: bool,
    /// A server that serves both an id that we made up and a request with none keeps no session that it could end.
    has_served_invented_id: bool,
    has_served_without_id: bool,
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
                    self.check_status_after_end(cx, exchange, head.status);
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
        let named = exchange.request.headers.get(headers::SESSION_ID);
        self.has_served_get |= exchange.request.method == Method::GET && exchange.is_stream();
        if exchange.deliberate && !exchange.carries_initialize() {
            self.has_served_invented_id |= named.is_some() && named != self.latest_id.as_ref();
            self.has_served_without_id |= named.is_none();
        }
        // A 202 only promises that the session will end.
        if exchange.request.method == Method::DELETE && head.status != 202 {
            self.ended_id = named.cloned();
        }
        if exchange.carries_initialize()
            && let Some(id) = head.headers.get(headers::SESSION_ID)
        {
            self.ended_id.take_if(|ended| ended == id);
            let previous = self.latest_id.replace(id.clone());
            // A second `initialize` inside a session may keep the session's id.
            let other_session = if exchange.has_session_id() { None } else { previous.as_ref() };
            check_id(
                &mut cx.at(Spot::Header("mcp-session-id")),
                id.as_bytes(),
                other_session.map(HeaderValue::as_bytes),
            );
        }
    }

    fn check_status_after_end(&self, cx: &mut Context<'_>, exchange: &HttpExchange, status: u16) {
        let method = &exchange.request.method;
        // A server with no handler for GET answers it in the same way during a session.
        let has_no_handler = match *method {
            Method::POST => false,
            Method::GET => status == 405 || !(self.has_served_get || exchange.is_stream()),
            _ => status == 405,
        };
        if has_no_handler || is_unrelated_to_request(status) {
            return;
        }
        if status == 404 {
            return cx.pass(ids::HTTP_ENDED_SESSION_404);
        }
        let is_served = (200..300).contains(&status);
        let keeps_no_sessions = self.has_served_invented_id && self.has_served_without_id;
        // HTTP lets a repeated DELETE succeed.
        let is_doubtful = keeps_no_sessions || (is_served && method == Method::DELETE);
        let help = if is_served {
            "forget the session on DELETE and answer 404 for it from then on; if you cannot end one, answer DELETE with 405"
        } else {
            "answer 404 for a session id that you do not know: only that status makes a client start a new session"
        };
        cx.at(Spot::Status).helping(help).fail_at_most(
            at_most_warning_if(is_doubtful),
            ids::HTTP_ENDED_SESSION_404,
            || format!("after the server had accepted a DELETE for the session, a {method} for it got HTTP {status}"),
        );
    }
}

/// Evidence hides the id, as it is a credential, so each message says all that is wrong with it.
fn check_id(cx: &mut Context<'_>, id: &[u8], other_session: Option<&[u8]>) {
    let length = id.len();
    match id.iter().position(|byte| !byte.is_ascii_graphic()) {
        Some(position) => cx.fail(ids::HTTP_SESSION_ID_VISIBLE_ASCII, || {
            format!("the id, hidden here, has {} at position {} of {length}", describe_byte(id[position]), position + 1)
        }),
        None => cx.pass(ids::HTTP_SESSION_ID_VISIBLE_ASCII),
    }
    if length < MIN_ID_CHARS {
        cx.fail(ids::HTTP_SESSION_ID_UNGUESSABLE, || {
            format!("the id, hidden here, has a length of only {length}, so it can be found by trying")
        });
    } else if let Some(other) = other_session {
        let differing = length - id.iter().zip(other).filter(|(a, b)| a == b).count();
        cx.check(ids::HTTP_SESSION_ID_UNGUESSABLE, differing >= MIN_DIFFERING_CHARS, || match differing {
            0 => "the id, hidden here, is the same as that of the session before".to_owned(),
            _ => format!(
                "the id, hidden here, differs from that of the session before in only {differing} of {length} \
                 characters, as a counter or a time does"
            ),
        });
    }
}

fn describe_byte(byte: u8) -> String {
    match byte {
        b' ' => "a space".to_owned(),
        b'\t' => "a tab".to_owned(),
        0x80.. => format!("a byte beyond ASCII ({byte:#04x})"),
        _ => format!("a control character ({byte:#04x})"),
    }
}
