//! Checks a client's HTTP requests: their method and target, `Accept` and `Content-Type`, and in legacy revisions the
//! headers that name the session and the revision.

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use mcp_proctor_reports::Severity;
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::{Kind, RequestHead, headers};
use mcp_proctor_scenarios::{Event, Frame, Message, Role, Transport, Wire};

use super::{is_client_judged, is_from_judged_client};
use crate::judge::rules::support::short;
use crate::judge::{Context, Request, Rule, Spot};

#[derive(Default)]
pub struct Headers {
    /// The path of the first POST with a message. A GET or DELETE for another path is not MCP, and is not judged.
    mcp_path: Option<String>,
    /// The session id that came with the latest response to `initialize`.
    session_id: Option<HeaderValue>,
    /// The 404 with which the server has since ended that session.
    session_end: Option<Event>,
    /// The revision in that response. It is text, because it may be one that we do not know.
    agreed_version: String,
    /// Where an HTTP+SSE server told the client to POST, in its `endpoint` event.
    sse_endpoint: Option<String>,
}

impl Rule for Headers {
    fn response(&mut self, _: &mut Context<'_>, request: &Request, response: Message<'_>) {
        if request.method() == "initialize"
            && let Some(version) = response.0["result"]["protocolVersion"].as_str()
        {
            self.agreed_version = short(version);
        }
    }

    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {
        let Some(exchange) = cx.exchange() else { return };
        if !is_client_judged(cx) {
            return;
        }
        let head = &*exchange.request;
        if cx.conversation.transport == Transport::Sse {
            return self.follow_sse_transport(cx, event, head);
        }
        match &event.wire {
            Wire::Frame(frame) if is_from_judged_client(cx) && frame.messages().next().is_some() => {
                self.check_request_with_message(cx, head, frame);
            }
            Wire::HttpRequest(_) if self.mcp_path.as_deref() == Some(head.path()) => self.check_get_or_delete(cx, head),
            Wire::HttpResponse(response) if exchange.carries_initialize() => {
                self.session_id = response.headers.get(headers::SESSION_ID).cloned();
                self.session_end = None;
            }
            Wire::HttpResponse(response) if response.status == 404 && self.is_in_session(head) => {
                self.session_end = Some(event.clone());
            }
            _ => {}
        }
    }
}

impl Headers {
    /// Whether this is a POST with the session's id. Some servers answer 404 to a GET that they do not support.
    fn is_in_session(&self, head: &RequestHead) -> bool {
        let sent = head.headers.get(headers::SESSION_ID);
        head.method == Method::POST && sent.is_some() && sent == self.session_id.as_ref()
    }

    fn check_request_with_message(&mut self, cx: &mut Context<'_>, head: &RequestHead, body: &Frame) {
        if head.method != Method::POST {
            return cx
                .at(head.method.as_str())
                .fail(ids::HTTP_MESSAGE_IS_OWN_POST, || format!("a message came in a {} request", head.method));
        }
        self.mcp_path.get_or_insert_with(|| head.path().to_owned());

        let needed = [headers::JSON, headers::EVENT_STREAM];
        let missing = needed.into_iter().find(|media_type| !headers::lists_accepted(&head.headers, media_type));
        cx.at(Spot::Header("accept")).check(ids::HTTP_POST_ACCEPT_HEADER, missing.is_none(), || {
            let accept = describe_header(&head.headers, &ACCEPT);
            format!("Accept is {accept}, which does not list {}", missing.unwrap_or_default())
        });
        if !headers::has_content_type(&head.headers, headers::JSON) {
            // The specification names no media type for the request, but the SDKs' servers refuse any other.
            cx.at(Spot::Header("content-type")).fail_at_most(Severity::Warning, ids::HTTP_MESSAGE_IS_OWN_POST, || {
                format!("Content-Type is {}, not {}", describe_header(&head.headers, &CONTENT_TYPE), headers::JSON)
            });
        }
        if body.messages().any(|message| message.method() == "initialize") {
            return;
        }
        self.check_headers_after_handshake(cx, head);
        // A request with the old id may have been on its way already. One with none shows that the 404 was read.
        if let Some(session_end) = &self.session_end
            && let Some(request) = body.messages().find(|message| message.kind() == Kind::Request)
            && !head.headers.contains_key(headers::SESSION_ID)
        {
            cx.after(session_end).at(request.method()).fail(ids::HTTP_NEW_SESSION_AFTER_404, || {
                format!("the client dropped its session id, and sent {} with no initialize", short(request.method()))
            });
        }
    }

    fn check_get_or_delete(&self, cx: &mut Context<'_>, head: &RequestHead) {
        if head.method == Method::GET {
            let accepts_stream = headers::lists_accepted(&head.headers, headers::EVENT_STREAM);
            cx.at(Spot::Header("accept")).check(ids::HTTP_GET_ACCEPT_HEADER, accepts_stream, || {
                format!("Accept is {}", describe_header(&head.headers, &ACCEPT))
            });
        }
        if head.method == Method::GET || head.method == Method::DELETE {
            self.check_headers_after_handshake(cx, head);
        }
    }

    /// Checks the two headers that every legacy request has once `initialize` is answered.
    fn check_headers_after_handshake(&self, cx: &mut Context<'_>, head: &RequestHead) {
        if cx.revision.is_modern() || !cx.conversation.negotiated || self.session_end.is_some() {
            return;
        }
        self.check_session_id(&mut cx.at(Spot::Header("mcp-session-id")), head);
        // A client that rejects the server's revision has none to name when it ends the session.
        let abandons_handshake = head.method == Method::DELETE && !cx.conversation.initialized;
        if !abandons_handshake {
            self.check_protocol_version(&mut cx.at(Spot::Header("mcp-protocol-version")), head);
        }
    }

    fn check_session_id(&self, cx: &mut Context<'_>, head: &RequestHead) {
        let requirement = ids::HTTP_SESSION_ID_SENT;
        let method = &head.method;
        match (&self.session_id, head.headers.get(headers::SESSION_ID)) {
            (Some(given), Some(sent)) if given == sent => cx.pass(requirement),
            (Some(_), None) => cx.fail(requirement, || format!("a {method} has no Mcp-Session-Id")),
            // The id may come from a handshake that was not seen.
            (_, Some(_)) if cx.conversation.partial => {}
            (Some(_), Some(_)) => {
                cx.fail(requirement, || format!("a {method} has another Mcp-Session-Id than the server gave"));
            }
            (None, Some(_)) => cx.fail_at_most(Severity::Warning, requirement, || {
                format!("a {method} has an Mcp-Session-Id, and the server gave none")
            }),
            (None, None) => {}
        }
    }

    fn check_protocol_version(&self, cx: &mut Context<'_>, head: &RequestHead) {
        let Some(sent) = head.headers.get(headers::PROTOCOL_VERSION) else {
            return cx.fail(ids::HTTP_VERSION_HEADER_SENT, || format!("a {} has no MCP-Protocol-Version", head.method));
        };
        cx.pass(ids::HTTP_VERSION_HEADER_SENT);
        cx.check(ids::HTTP_VERSION_HEADER_AGREES, sent == self.agreed_version.as_str(), || {
            let sent = describe_header(&head.headers, &headers::PROTOCOL_VERSION);
            format!("MCP-Protocol-Version is {sent}, and {} was agreed", self.agreed_version)
        });
    }

    /// Over HTTP+SSE, the client must POST each message to the endpoint that the server named.
    fn follow_sse_transport(&mut self, cx: &mut Context<'_>, event: &Event, head: &RequestHead) {
        let Wire::Frame(frame) = &event.wire else { return };
        if event.sender == Role::Server {
            if frame.is_endpoint() {
                self.sse_endpoint = Some(String::from_utf8_lossy(frame.bytes()).trim().to_owned());
            }
        } else if let Some(endpoint) = &self.sse_endpoint {
            let matches_relative = head.target.ends_with(endpoint.trim_start_matches('.'));
            let matches_absolute = endpoint.ends_with(&head.target);
            let is_right = head.method == Method::POST && (matches_relative || matches_absolute);
            cx.at(head.path()).check(ids::SSE_POSTS_TO_ENDPOINT, is_right, || {
                format!(
                    "a {} went to {}, not to the announced endpoint with its query",
                    head.method,
                    short(head.path())
                )
            });
        }
    }
}

/// A header's value in quotes, or the word "missing".
pub(super) fn describe_header(all: &HeaderMap, name: &HeaderName) -> String {
    match all.get(name) {
        Some(value) => format!("{:?}", short(&String::from_utf8_lossy(value.as_bytes()))),
        None => "missing".to_owned(),
    }
}
