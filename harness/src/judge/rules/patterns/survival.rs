//! Checks that a server goes on working after the client has cancelled a running request.
//!
//! `basic/correlation.rs` reports a server that exits or falls silent then. Over HTTP the process may live on while the
//! session's handler is dead, which shows as streams that end with no response.

use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::{Closing, Framing, Id};
use mcp_proctor_scenarios::{Event, Message, Role, Transport, Wire};

use crate::judge::{Context, Request, Rule};

/// A handler that fails when it is cancelled may take a moment to bring the rest down.
const RESPONSES_TO_SURVIVE: u8 = 4;

#[derive(Default)]
pub struct Survival {
    /// The latest cancellation of a running request, until enough responses have followed it.
    cancellation: Option<Event>,
    responses_since: u8,
    /// The server gives its events ids, so it may end a stream early and let it be resumed.
    has_event_ids: bool,
}

impl Rule for Survival {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        match (&event.wire, event.sender) {
            (Wire::Frame(frame), Role::Server) => {
                self.has_event_ids |= matches!(frame.framing(), Framing::Sse(event) if event.id.is_some());
            }
            // That is how a modern client cancels.
            (Wire::Closed(_), Role::Client) if cx.revision.is_modern() && awaited_request(cx).is_some() => {
                self.note_cancellation(event);
            }
            (Wire::Closed(Closing::Clean), Role::Server) => self.check_end_of_stream(cx),
            _ => {}
        }
    }

    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {
        if notification.method() == "notifications/cancelled"
            && cx.sender() == Role::Client
            && cx.conversation.side(Role::Client).awaits(&Id::from(&notification.params()["requestId"]))
        {
            self.note_cancellation(cx.event);
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, _: &Request, _: Message<'_>) {
        if cx.sender() != Role::Server || self.cancellation.is_none() {
            return;
        }
        self.responses_since += 1;
        if self.responses_since == RESPONSES_TO_SURVIVE {
            self.cancellation = None;
            cx.pass(ids::CANCELLATION_SURVIVED);
        }
    }
}

impl Survival {
    fn note_cancellation(&mut self, event: &Event) {
        self.cancellation = Some(event.clone());
        self.responses_since = 0;
    }

    fn check_end_of_stream(&self, cx: &mut Context<'_>) {
        let is_open_stream = cx.exchange().is_some_and(|exchange| exchange.succeeded() && exchange.is_stream());
        let is_legacy_http = cx.conversation.transport == Transport::Http && !cx.revision.is_modern();
        if let Some(cancellation) = &self.cancellation
            && let Some(request) = awaited_request(cx)
            && is_legacy_http
            && is_open_stream
            && !self.has_event_ids
        {
            cx.after(cancellation).at("notifications/cancelled").fail(ids::CANCELLATION_SURVIVED, || {
                format!("after this cancellation, the stream for {} ended with no response", request.method())
            });
        }
    }
}

/// The request of the current HTTP exchange, if the client still waits for its response.
fn awaited_request<'a>(cx: &Context<'a>) -> Option<&'a Request> {
    let request = cx.exchange()?.unanswered.first()?;
    let client = cx.conversation.side(Role::Client);
    let is_owed = !request.event.deliberate && client.awaits(&request.id) && !client.excused.contains(&request.id);
    is_owed.then_some(request)
}
