//! Checks a server on the old HTTP+SSE transport. The client opens one stream with a GET. The server's first event
//! there names the endpoint for POSTs, and all its messages then come on that stream.

use http::Method;
use iri_string::types::IriReferenceStr;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::is_unrelated_to_request;
use mcp_proctor_scenarios::{Event, Frame, Message, Role, Transport, Wire};

use super::{describe_response, first_needing_response, needs_response};
use crate::judge::{Context, HttpExchange, Request, Rule, Spot};

#[derive(Default)]
pub struct SseTransport {
    /// The exchange of the stream, while it is open.
    stream: Option<u64>,
    /// The stream has had its `endpoint` event.
    has_endpoint: bool,
    /// That event held a URI. If not, it has been reported, and the failed POSTs that follow are not.
    endpoint_is_valid: bool,
}

impl Rule for SseTransport {
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        if cx.conversation.transport != Transport::Sse {
            return;
        }
        let Some(exchange) = cx.exchange().filter(|exchange| !exchange.deliberate) else { return };
        let is_on_stream = self.stream == event.exchange;
        match &event.wire {
            Wire::HttpResponse(_) if exchange.request.method == Method::GET && self.stream.is_none() => {
                if exchange.succeeded() && exchange.is_stream() {
                    self.stream = event.exchange;
                }
                self.has_endpoint = false;
            }
            Wire::Frame(frame) if is_on_stream && frame.is_endpoint() => self.check_endpoint(cx, frame),
            Wire::GaveUp { after, .. } if is_on_stream && !self.has_endpoint => {
                let message = || format!("no `endpoint` event came within {after:?}");
                cx.against(Role::Server, None).at(Spot::Status).fail(ids::SSE_ENDPOINT_EVENT, message);
            }
            Wire::Closed(_) if is_on_stream => {
                self.stream = None;
                if event.sender == Role::Server {
                    self.check_end_of_stream(cx);
                }
            }
            Wire::Closed(_) if event.sender == Role::Server && self.stream.is_some() && self.endpoint_is_valid => {
                check_post_accepted(cx, exchange);
            }
            _ => {}
        }
    }

    fn response(&mut self, cx: &mut Context<'_>, request: &Request, _: Message<'_>) {
        if cx.conversation.transport == Transport::Sse
            && cx.sender() == Role::Server
            && let Some(exchange) = cx.exchange()
            && exchange.succeeded()
        {
            cx.helping("accept the POST with 202, and send the response as an event on the GET stream").check(
                ids::SSE_TWO_ENDPOINTS,
                exchange.request.method == Method::GET,
                || format!("{} was answered on its POST, and not on the stream", request.method()),
            );
        }
    }
}

impl SseTransport {
    fn check_endpoint(&mut self, cx: &mut Context<'_>, frame: &Frame) {
        let uri = std::str::from_utf8(frame.bytes().trim_ascii()).unwrap_or_default();
        self.has_endpoint = true;
        self.endpoint_is_valid = !uri.is_empty() && IriReferenceStr::new(uri).is_ok();
        cx.at(Spot::Bytes(0..frame.bytes().len()))
            .helping("put the bare URI in the event's data, as in `data: /messages?session=1`")
            .check(ids::SSE_ENDPOINT_EVENT, self.endpoint_is_valid, || {
                "the `endpoint` event's data is not a URI".into()
            });
    }

    fn check_end_of_stream(&self, cx: &mut Context<'_>) {
        if !self.has_endpoint {
            return cx
                .at(Spot::Status)
                .fail(ids::SSE_ENDPOINT_EVENT, || "the stream ended without an `endpoint` event".into());
        }
        let waiting = cx.conversation.side(Role::Client).pending.values().filter(|request| needs_response(cx, request));
        if let Some(oldest) = waiting.min_by_key(|request| request.event.at) {
            let message = || format!("{} got no response before the server closed its stream", oldest.method());
            cx.against(Role::Server, Some(oldest)).at(oldest.message()).fail(ids::JSONRPC_REQUEST_ANSWERED, message);
        }
    }
}

fn check_post_accepted(cx: &mut Context<'_>, exchange: &HttpExchange) {
    if exchange.was_refused()
        && !exchange.status().is_some_and(is_unrelated_to_request)
        && let Some(request) = first_needing_response(cx, exchange)
    {
        cx.at(Spot::Status).fail(ids::SSE_TWO_ENDPOINTS, || {
            format!("the POST of {} got {}", request.method(), describe_response(exchange))
        });
    }
}
