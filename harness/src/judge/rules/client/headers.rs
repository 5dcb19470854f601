//! What a client's HTTP requests carry: where they go, what they accept, their session and their revision.

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::{RequirementId, ids};
use mcp_proctor_scenarios::json::clip;
use mcp_proctor_scenarios::wire::{RequestHead, headers};
use mcp_proctor_scenarios::{Event, Frame, Message, Role, Transport, Wire};

use super::{by_client, judges_client};
use crate::judge::{Context, Request, Rule};

const OWN_POST: RequirementId = ids::HTTP_MESSAGE_IS_OWN_POST;
const SESSION: RequirementId = ids::HTTP_SESSION_ID_SENT;

#[derive(Default)]
pub struct Headers {
    /// The path of the first POST. What goes elsewhere without a message is not MCP.
    path: Option<String>,
    /// What the latest reply to `initialize` gave.
    session: Option<HeaderValue>,
    /// The revision in that reply, which may be one that we do not know.
    agreed: String,
    /// The data of the `endpoint` event of HTTP+SSE.
    endpoint: Option<String>,
}

impl Rule for Headers {
    fn response(&mut self, _: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if let Some(agreed) =
            response.0["result"]["protocolVersion"].as_str().filter(|_| request.method() == "initialize")
        {
            self.agreed = clip(agreed, 100);
        }
    }

    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        let Some(exchange) = cx.exchange().filter(|_| judges_client(cx)) else { return };
        let head = &*exchange.request;
        match &event.wire {
            Wire::Frame(frame) if event.sender == Role::Server && frame.is_endpoint() => {
                self.endpoint = Some(String::from_utf8_lossy(frame.bytes()).trim().to_owned());
            }
            Wire::Frame(_) if event.sender == Role::Server => {}
            Wire::Frame(_) if cx.conversation.transport == Transport::Sse => self.check_endpoint(cx, head),
            _ if cx.conversation.transport == Transport::Sse => {}
            Wire::Frame(frame) if by_client(cx) && frame.messages().next().is_some() => self.message(cx, head, frame),
            Wire::HttpRequest(_) if self.path.as_deref() == Some(head.path()) => self.bodiless(cx, head),
            Wire::HttpResponse(response) if exchange.requests.iter().any(|one| one.method() == "initialize") => {
                self.session = response.headers.get(headers::SESSION_ID).cloned();
            }
            _ => {}
        }
    }
}

impl Headers {
    fn message(&mut self, cx: &mut Context<'_>, head: &RequestHead, frame: &Frame) {
        if head.method != Method::POST {
            return cx.fail(OWN_POST, || format!("a message came with {}", head.method));
        }
        self.path.get_or_insert_with(|| head.path().to_owned());
        let lacking =
            [headers::JSON, headers::EVENT_STREAM].into_iter().find(|one| !headers::lists_accepted(&head.headers, one));
        cx.check(ids::HTTP_POST_ACCEPT_HEADER, lacking.is_none(), || {
            format!("Accept is {}, which does not list {}", shown(&head.headers, &ACCEPT), lacking.unwrap_or_default())
        });
        if !headers::has_content_type(&head.headers, headers::JSON) {
            // The specification names no media type for the request, but the SDKs' servers refuse any other.
            let message = || format!("Content-Type is {}, not {}", shown(&head.headers, &CONTENT_TYPE), headers::JSON);
            cx.fail_at_most(Severity::Warning, OWN_POST, message);
        }
        if !frame.messages().any(|message| message.method() == "initialize") {
            self.check_session(cx, head);
        }
    }

    fn bodiless(&self, cx: &mut Context<'_>, head: &RequestHead) {
        if head.method == Method::GET {
            cx.check(
                ids::HTTP_GET_ACCEPT_HEADER,
                headers::lists_accepted(&head.headers, headers::EVENT_STREAM),
                || format!("Accept is {}", shown(&head.headers, &ACCEPT)),
            );
        }
        if [Method::GET, Method::DELETE].contains(&head.method) {
            self.check_session(cx, head);
        }
    }

    /// What every legacy request carries once `initialize` is answered.
    fn check_session(&self, cx: &mut Context<'_>, head: &RequestHead) {
        if cx.revision.is_modern() || !cx.conversation.negotiated {
            return;
        }
        let method = &head.method;
        match (&self.session, head.headers.get(headers::SESSION_ID)) {
            (Some(given), Some(sent)) if given == sent => cx.pass(SESSION),
            (Some(_), None) => cx.fail(SESSION, || format!("a {method} has no Mcp-Session-Id")),
            _ if cx.conversation.partial => {}
            (Some(_), Some(_)) => cx.fail(SESSION, || format!("a {method} has another id than the server gave")),
            (None, Some(_)) => cx
                .fail_at_most(Severity::Warning, SESSION, || format!("a {method} has an id, and the server gave none")),
            (None, None) => {}
        }
        // A client that turns the server's revision down has none to name as it leaves.
        if method == Method::DELETE && !cx.conversation.initialized {
            return;
        }
        let (sent, agreed) = (head.headers.get(headers::PROTOCOL_VERSION), &self.agreed);
        if cx.check(ids::HTTP_VERSION_HEADER_SENT, sent.is_some(), || format!("a {method} has no MCP-Protocol-Version"))
        {
            cx.check(ids::HTTP_VERSION_HEADER_AGREES, sent.is_some_and(|sent| sent == agreed.as_str()), || {
                format!("the header is {}, and {agreed} was agreed", shown(&head.headers, &headers::PROTOCOL_VERSION))
            });
        }
    }

    fn check_endpoint(&self, cx: &mut Context<'_>, head: &RequestHead) {
        let Some(endpoint) = &self.endpoint else { return };
        // A relative endpoint ends the target, and an absolute one ends with it.
        let follows = head.target.ends_with(endpoint.trim_start_matches('.')) || endpoint.ends_with(&head.target);
        cx.check(ids::SSE_POSTS_TO_ENDPOINT, follows && head.method == Method::POST, || {
            format!("a {} went to {}, not to the endpoint with its query", head.method, clip(head.path(), 100))
        });
    }
}

pub(super) fn shown(all: &HeaderMap, name: &HeaderName) -> String {
    let quoted = |value: &HeaderValue| format!("{:?}", clip(&String::from_utf8_lossy(value.as_bytes()), 100));
    all.get(name).map_or_else(|| "missing".to_owned(), quoted)
}
