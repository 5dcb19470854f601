//! One HTTP request and its response, with the JSON-RPC requests that it carried.

use std::sync::Arc;

use http::Method;
use mcp_proctor_scenarios::Frame;
use mcp_proctor_scenarios::wire::{Kind, RequestHead, ResponseHead, headers};

use super::Request;

/// What the body of an HTTP request held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestBody {
    /// There was no body.
    Nothing,
    /// At least one JSON-RPC request.
    Requests,
    /// Only notifications or responses.
    NoRequest,
    /// A body with no JSON-RPC message in it.
    Garbage,
}

impl RequestBody {
    pub(super) fn of(body: &Frame) -> RequestBody {
        if body.messages().any(|message| message.kind() == Kind::Request) {
            RequestBody::Requests
        } else if body.messages().any(|message| matches!(message.kind(), Kind::Notification | Kind::Response)) {
            RequestBody::NoRequest
        } else {
            RequestBody::Garbage
        }
    }
}

#[derive(Debug)]
pub struct HttpExchange {
    pub request: Arc<RequestHead>,
    /// The body of the HTTP request.
    pub body: Option<Frame>,
    pub request_body: RequestBody,
    /// We broke the protocol on purpose, in the headers or in the body.
    pub deliberate: bool,
    /// The status and headers of the response, once they have come.
    pub response: Option<Arc<ResponseHead>>,
    /// The body of the response, once it has come, unless that is a stream.
    pub response_body: Option<Frame>,
    /// The JSON-RPC requests in the body.
    pub requests: Vec<Arc<Request>>,
    /// Those of `requests` that have had no response on this exchange.
    pub unanswered: Vec<Arc<Request>>,
}

impl HttpExchange {
    pub(super) fn new(request: Arc<RequestHead>, deliberate: bool) -> HttpExchange {
        HttpExchange {
            request,
            body: None,
            request_body: RequestBody::Nothing,
            deliberate,
            response: None,
            response_body: None,
            requests: Vec::new(),
            unanswered: Vec::new(),
        }
    }

    pub fn status(&self) -> Option<u16> {
        self.response.as_ref().map(|response| response.status)
    }

    /// Whether the status is 2xx.
    pub fn succeeded(&self) -> bool {
        matches!(self.status(), Some(200..=299))
    }

    /// Whether the status is 400 or above.
    pub fn was_refused(&self) -> bool {
        self.status().is_some_and(|status| status >= 400)
    }

    /// Whether the response is declared to be an event stream.
    pub fn is_stream(&self) -> bool {
        self.response_has_type(headers::EVENT_STREAM)
    }

    /// Whether the response is declared to be JSON.
    pub fn is_json(&self) -> bool {
        self.response_has_type(headers::JSON)
    }

    fn response_has_type(&self, media_type: &str) -> bool {
        self.response.as_ref().is_some_and(|head| headers::has_content_type(&head.headers, media_type))
    }

    /// Whether the request has an `Mcp-Session-Id` header.
    pub fn has_session_id(&self) -> bool {
        self.request.headers.contains_key(headers::SESSION_ID)
    }

    /// Whether the request has a `Last-Event-ID` header.
    pub fn has_last_event_id(&self) -> bool {
        self.request.headers.contains_key(headers::LAST_EVENT_ID)
    }

    /// Whether the request is a GET that continues an earlier stream.
    pub fn is_resuming_get(&self) -> bool {
        self.request.method == Method::GET && self.has_last_event_id()
    }

    /// Whether the request is a GET for a new stream, on which the server can send messages unasked.
    pub fn is_listening_get(&self) -> bool {
        self.request.method == Method::GET && !self.has_last_event_id()
    }

    pub fn carries_initialize(&self) -> bool {
        self.requests.iter().any(|request| request.method() == "initialize")
    }
}
