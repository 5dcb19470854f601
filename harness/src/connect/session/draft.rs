//! A message or an HTTP request that is ready to be sent.

use std::sync::Arc;

use bytes::Bytes;
use http::{HeaderMap, Method};
use mcp_proctor_scenarios::language::{Spelling, Variation};
use mcp_proctor_scenarios::wire::Listing;
use mcp_proctor_scenarios::wire::headers;
use mcp_proctor_scenarios::{Frame, Message};
use serde_json::Value;

use super::answers::Responder;
use super::spelling;

/// The methods that make a server do its own work, which may take any time.
const WORK_METHODS: [&str; 4] = ["tools/call", "resources/read", "prompts/get", "completion/complete"];

#[derive(Clone, Debug)]
pub enum Body {
    None,
    Json(Value),
    /// Bytes that are sent as they are.
    Raw(Frame),
}

#[derive(Clone, Debug)]
pub struct Draft {
    pub body: Body,
    pub http_method: Method,
    /// A path to use in place of the endpoint's.
    pub path: Option<String>,
    /// Exactly these headers, in place of those that the session would build.
    pub headers: Option<HeaderMap>,
    pub spelling: Vec<Spelling>,
    /// It breaks the protocol on purpose.
    pub deliberate: bool,
    /// How it differs from a plain request, if it is a legal variation of one.
    pub variation: Option<Arc<Variation>>,
    /// Whether input-required results are answered, and broken streams resumed.
    pub follow: bool,
    /// Whether its stream is dropped at the first event with an id, and resumed from there.
    pub interrupt: bool,
    /// Answers the server's requests for input, in place of the session's responder.
    pub responder: Option<Arc<Responder>>,
    /// The body's bytes, cached for a draft that is sent many times.
    pub written: Option<Bytes>,
}

impl Draft {
    pub fn new(body: Body) -> Draft {
        Draft {
            body,
            http_method: Method::POST,
            path: None,
            headers: None,
            spelling: Vec::new(),
            deliberate: false,
            variation: None,
            follow: true,
            interrupt: false,
            responder: None,
            written: None,
        }
    }

    /// An HTTP request with no body.
    pub fn http(method: Method) -> Draft {
        Draft { http_method: method, ..Draft::new(Body::None) }
    }

    /// The message, or each message of a batch.
    pub fn messages(&self) -> impl Iterator<Item = Message<'_>> {
        let values = match self.json() {
            Some(Value::Array(batch)) => batch.as_slice(),
            Some(message) => std::slice::from_ref(message),
            None => &[],
        };
        values.iter().map(Message)
    }

    /// The first message's method, or an empty string.
    pub fn method(&self) -> &str {
        self.messages().next().map_or("", Message::method)
    }

    /// The first message's `params`, or `null`.
    pub fn params(&self) -> &Value {
        self.messages().next().map_or(&Value::Null, Message::params)
    }

    /// The id of the first message that has one.
    pub fn id(&self) -> Option<&Value> {
        self.messages().find_map(Message::id)
    }

    pub fn is_batch(&self) -> bool {
        self.json().is_some_and(Value::is_array)
    }

    /// Whether it asks for a page of a list.
    pub(super) fn is_list(&self) -> bool {
        Listing::of_method(self.method()).is_some()
    }

    /// Whether it calls a tool, reads a resource, gets a prompt or asks for a completion.
    pub(super) fn is_work(&self) -> bool {
        WORK_METHODS.contains(&self.method())
    }

    /// Whether it is a GET that resumes an earlier stream.
    pub(super) fn resumes(&self) -> bool {
        self.http_method == Method::GET
            && self.headers.as_ref().is_some_and(|all| all.contains_key(headers::LAST_EVENT_ID))
    }

    pub fn bytes(&self) -> Bytes {
        match (&self.written, &self.body) {
            (Some(written), _) => written.clone(),
            (None, Body::None) => Bytes::new(),
            (None, Body::Raw(frame)) => frame.bytes().clone(),
            (None, Body::Json(value)) => spelling::write(value, &self.spelling),
        }
    }

    fn json(&self) -> Option<&Value> {
        match &self.body {
            Body::None => None,
            Body::Json(value) => Some(value),
            Body::Raw(frame) => frame.json().ok(),
        }
    }
}
