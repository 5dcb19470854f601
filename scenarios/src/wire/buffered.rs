//! HTTP requests and responses that are held whole in memory, as the small ones of an OAuth sign-in can be.

use bytes::Bytes;
use http::header::{AUTHORIZATION, HOST, LOCATION};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use serde_json::Value;
use url::{Url, form_urlencoded};

use super::{RequestHead, ResponseHead};

#[derive(Clone, Debug)]
pub struct BufferedRequest {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
}

#[derive(Clone, Debug)]
pub struct BufferedResponse {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
}

#[derive(Clone, Debug)]
pub struct BufferedExchange {
    pub request: BufferedRequest,
    pub response: BufferedResponse,
}

impl BufferedRequest {
    /// A request with no headers and no body.
    pub fn new(method: Method, url: Url) -> BufferedRequest {
        BufferedRequest { method, url, headers: HeaderMap::new(), body: Bytes::new() }
    }

    /// The request that a plain HTTP server received, or `None` if its `Host` and target make no URL.
    pub fn received(head: &RequestHead, body: Bytes) -> Option<BufferedRequest> {
        let host = head.headers.get(HOST)?.to_str().ok()?;
        let origin = Url::parse(&format!("http://{host}")).ok()?.origin().ascii_serialization();
        let url = Url::parse(&(origin + &head.target)).ok()?;
        Some(BufferedRequest { method: head.method.clone(), url, headers: head.headers.clone(), body })
    }

    /// The request's head. Its target is the whole URL, because a sign-in spans several servers.
    pub fn head(&self) -> RequestHead {
        RequestHead { method: self.method.clone(), target: self.url.to_string(), headers: self.headers.clone() }
    }

    /// The scheme, host and port of the URL.
    pub fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    /// A field of the form in the body of a POST, or of the query of any other request. As in OAuth, an empty field
    /// counts as absent.
    pub fn field(&self, name: &str) -> Option<String> {
        let form = if self.method == Method::POST { &self.body } else { self.url.query()?.as_bytes() };
        let (_, value) = form_urlencoded::parse(form).find(|(key, value)| key == name && !value.is_empty())?;
        Some(value.into_owned())
    }

    /// The body as JSON, or `null` if it is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// The credentials in the `Authorization` header, if the header has this scheme.
    pub fn credentials(&self, scheme: &str) -> Option<&str> {
        let (found, credentials) = self.headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
        found.eq_ignore_ascii_case(scheme).then(|| credentials.trim())
    }
}

impl BufferedResponse {
    /// A response with no headers and no body.
    pub fn empty(status: u16) -> BufferedResponse {
        BufferedResponse { status, headers: HeaderMap::new(), body: Bytes::new() }
    }

    /// Adds a header, unless `value` has a character that no header can hold.
    pub fn with_header(mut self, name: HeaderName, value: &str) -> BufferedResponse {
        if let Ok(value) = HeaderValue::from_str(value) {
            self.headers.insert(name, value);
        }
        self
    }

    pub fn head(&self) -> ResponseHead {
        ResponseHead { status: self.status, headers: self.headers.clone() }
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// The body as JSON, or `null` if it is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// Where the response redirects to, if it is a redirect. `requested` is the URL that it answers.
    pub fn location(&self, requested: &Url) -> Option<Url> {
        if !(300..400).contains(&self.status) {
            return None;
        }
        requested.join(self.headers.get(LOCATION)?.to_str().ok()?).ok()
    }

    /// The status and any OAuth error in the body, such as `HTTP 401: invalid_client`.
    pub fn summary(&self) -> String {
        let body = self.json();
        let mut summary = format!("HTTP {}", self.status);
        for member in ["error", "error_description"] {
            if let Some(text) = body[member].as_str() {
                summary += &format!(": {text}");
            }
        }
        summary
    }

    /// The response in the form that an HTTP server sends.
    pub fn into_http(self) -> http::Response<Bytes> {
        let mut response = http::Response::new(self.body);
        *response.status_mut() = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        *response.headers_mut() = self.headers;
        response
    }
}

impl BufferedExchange {
    /// Where the response redirects to, if it is a redirect.
    pub fn redirect(&self) -> Option<Url> {
        self.response.location(&self.request.url)
    }
}
