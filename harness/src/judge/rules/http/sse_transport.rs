//! The HTTP+SSE transport: one stream that names an endpoint, and then carries all that the server says.

use http::Method;
use iri_string::types::IriReferenceStr;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::is_circumstantial;
use mcp_proctor_scenarios::{Event, Frame, Message, Role, Transport, Wire};

use super::{describe, first_owed, is_owed, succeeded};
use crate::judge::{Context, HttpExchange, Request, Rule};

#[derive(Default)]
pub struct OldTransport {
    /// The exchange of the stream, while it is open.
    stream: Option<u64>,
    has_endpoint: bool,
    /// The endpoint is a URI, so a POST that fails there has a cause of its own.
    is_usable: bool,
}

impl Rule for OldTransport {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        if cx.conversation.transport != Transport::Sse {
            return;
        }
        let Some(exchange) = cx.exchange().filter(|exchange| !exchange.deliberate) else { return };
        let on_stream = self.stream == event.exchange;
        match &event.wire {
            Wire::HttpResponse(_) if exchange.request.method == Method::GET && self.stream.is_none() => {
                self.stream = event.exchange.filter(|_| succeeded(exchange) && exchange.is_stream());
                self.has_endpoint = false;
            }
            Wire::Frame(frame) if on_stream => self.frame(cx, frame),
            Wire::GaveUp { after, .. } if on_stream && !self.has_endpoint => {
                cx.against(Role::Server, None).fail(ids::SSE_ENDPOINT_EVENT, || format!("none came within {after:?}"));
            }
            Wire::Closed(_) if on_stream => self.closed(cx),
            Wire::Closed(_) if event.sender == Role::Server && self.stream.is_some() && self.is_usable => {
                posted(cx, exchange)
            }
            _ => {}
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, _: Message<'_>) {
        let is_candidate = cx.conversation.transport == Transport::Sse && cx.sender() == Role::Server;
        if let Some(exchange) = cx.exchange().filter(|exchange| is_candidate && succeeded(exchange)) {
            cx.check(ids::SSE_TWO_ENDPOINTS, exchange.request.method == Method::GET, || {
                format!("{} was answered on its POST, and not on the stream", request.method())
            });
        }
    }
}

impl OldTransport {
    fn frame(&mut self, cx: &mut Context<'_>, frame: &Frame) {
        if frame.is_endpoint() {
            self.has_endpoint = true;
            let uri = std::str::from_utf8(frame.bytes().trim_ascii()).unwrap_or_default();
            self.is_usable = !uri.is_empty() && IriReferenceStr::new(uri).is_ok();
            cx.check(ids::SSE_ENDPOINT_EVENT, self.is_usable, || "the event's data is not a URI".into());
        }
    }

    fn closed(&mut self, cx: &mut Context<'_>) {
        self.stream = None;
        if cx.sender() != Role::Server {
            return;
        }
        if !self.has_endpoint {
            return cx.fail(ids::SSE_ENDPOINT_EVENT, || "the stream ended without one".into());
        }
        let waiting = cx.conversation.side(Role::Client).pending.values().filter(|request| is_owed(cx, request));
        if let Some(request) = waiting.min_by_key(|request| request.event.at) {
            let message = || format!("{} got no response before the server closed its stream", request.method());
            cx.against(Role::Server, Some(request)).fail(ids::JSONRPC_REQUEST_ANSWERED, message);
        }
    }
}

fn posted(cx: &mut Context<'_>, exchange: &HttpExchange) {
    let refused = exchange.status().is_some_and(|status| status >= 400 && !is_circumstantial(status));
    if let Some(request) = first_owed(cx, exchange).filter(|_| refused) {
        cx.fail(ids::SSE_TWO_ENDPOINTS, || format!("the POST of {} got {}", request.method(), describe(exchange)));
    }
}
