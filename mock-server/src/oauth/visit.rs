//! One whole HTTP exchange of a sign-in, and the log of them.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::{AUTHORIZATION, CACHE_CONTROL, CONTENT_TYPE, HOST, LOCATION};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use mcp_proctor_scenarios::wire::{Framing, RequestHead, ResponseHead};
use mcp_proctor_scenarios::{Event, Frame, Role, Wire};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use url::{Url, form_urlencoded};

/// A sign-in takes a dozen requests. Past this many, the log keeps no more.
const MAX_VISITS: usize = 1000;
/// Longer bodies are MCP's own traffic, of which the log needs no copy.
const MAX_LOGGED_BODY: usize = 64 << 10;

#[derive(Clone, Debug)]
pub struct Call {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
}

/// What a request was addressed to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Endpoint {
    Mcp,
    ResourceMetadata,
    IssuerMetadata,
    Register,
    Authorize,
    Token,
    /// Anything else, such as a well-known URL at which there is nothing.
    Other,
}

/// The part of a request that the authorization server could not accept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    UnknownClient,
    Authentication,
    RedirectUri,
    Pkce,
    RefreshToken,
    Request,
}

#[derive(Clone, Debug)]
pub struct Visit {
    pub endpoint: Endpoint,
    pub call: Call,
    /// None if the guard let the request through to the MCP server.
    pub reply: Option<Reply>,
    pub refusal: Option<(Refusal, String)>,
}

/// The visits to a guard and its authorization servers, in order.
#[derive(Clone, Debug, Default)]
pub struct Log(Arc<Mutex<Vec<Visit>>>);

impl Call {
    pub fn new(method: Method, url: Url) -> Call {
        Call { method, url, headers: HeaderMap::new(), body: Bytes::new() }
    }

    /// A request as a server got it. None if it has no usable `Host`.
    pub fn received(head: &RequestHead, body: Bytes) -> Option<Call> {
        let origin = Url::parse(&format!("http://{}", head.headers.get(HOST)?.to_str().ok()?)).ok()?;
        let url = Url::parse(&(origin.origin().ascii_serialization() + &head.target)).ok()?;
        Some(Call { method: head.method.clone(), url, headers: head.headers.clone(), body })
    }

    pub fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    /// A field of the form in the body of a POST, or of the query of any other request.
    pub fn field(&self, name: &str) -> Option<String> {
        let form = if self.method == Method::POST { &self.body } else { self.url.query()?.as_bytes() };
        field(form, name)
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// The credentials in the `Authorization` header, if it has this scheme.
    pub fn credentials(&self, scheme: &str) -> Option<&str> {
        let (found, credentials) = self.headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
        found.eq_ignore_ascii_case(scheme).then(|| credentials.trim())
    }
}

/// OAuth takes an empty field for an absent one.
fn field(form: &[u8], name: &str) -> Option<String> {
    form_urlencoded::parse(form).find(|(key, value)| key == name && !value.is_empty()).map(|(_, value)| value.into())
}

impl Reply {
    pub fn empty(status: u16) -> Reply {
        Reply { status, headers: HeaderMap::new(), body: Bytes::new() }
    }

    pub(super) fn document(status: u16, body: impl Into<Value>) -> Reply {
        let reply = Reply { body: body.into().to_string().into(), ..Reply::empty(status) };
        reply.with(CONTENT_TYPE, "application/json").with(CACHE_CONTROL, "no-store")
    }

    pub(super) fn error(status: u16, error: &str, description: &str) -> Reply {
        Reply::document(status, json!({ "error": error, "error_description": description }))
    }

    /// With a header, if `value` can be one.
    pub fn with(mut self, name: HeaderName, value: &str) -> Reply {
        self.headers.extend(HeaderValue::from_str(value).ok().map(|value| (name, value)));
        self
    }

    pub(crate) fn into_response(self) -> http::Response<Bytes> {
        let mut response = http::Response::new(self.body);
        *response.status_mut() = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        *response.headers_mut() = self.headers;
        response
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// Where a redirect leads, from the URL that was asked for.
    pub fn location(&self, from: &Url) -> Option<Url> {
        let location = self.headers.get(LOCATION).filter(|_| (300..400).contains(&self.status))?;
        from.join(location.to_str().ok()?).ok()
    }
}

impl Visit {
    pub fn new(endpoint: Endpoint, call: Call, reply: Option<Reply>) -> Visit {
        Visit { endpoint, call, reply, refusal: None }
    }

    pub fn status(&self) -> Option<u16> {
        self.reply.as_ref().map(|reply| reply.status)
    }

    /// Whether it got what it asked for.
    pub fn succeeded(&self) -> bool {
        self.refusal.is_none() && self.status().is_none_or(|status| status < 400)
    }

    /// The exchange as wire events. The request's target is its whole URL, since a sign-in spans several servers.
    pub fn events(&self) -> Vec<Event> {
        let body = |bytes: &Bytes| (!bytes.is_empty()).then(|| Wire::Frame(Frame::new(bytes.clone(), Framing::Body)));
        let Call { method, url, headers, .. } = self.call.clone();
        let request = Wire::HttpRequest(Arc::new(RequestHead { method, target: url.into(), headers }));
        let asked = std::iter::once(request).chain(body(&self.call.body)).map(|wire| (Role::Client, wire));
        let answered = self.reply.iter().flat_map(|reply| {
            let head = ResponseHead { status: reply.status, headers: reply.headers.clone() };
            std::iter::once(Wire::HttpResponse(Arc::new(head))).chain(body(&reply.body))
        });
        asked
            .chain(answered.map(|wire| (Role::Server, wire)))
            .map(|(sender, wire)| Event { at: Duration::ZERO, sender, exchange: None, deliberate: false, wire })
            .collect()
    }
}

impl Log {
    pub fn push(&self, mut visit: Visit) {
        let mut visits = self.0.lock();
        if visits.len() < MAX_VISITS {
            if visit.call.body.len() > MAX_LOGGED_BODY {
                visit.call.body = Bytes::new();
            }
            visits.push(visit);
        }
    }

    pub fn visits(&self) -> Vec<Visit> {
        self.0.lock().clone()
    }
}
