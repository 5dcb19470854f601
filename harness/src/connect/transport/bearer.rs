//! An `Authorization` header whose token can be replaced while requests are being sent.

use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue};
use tokio::sync::watch;

/// Clones share the current token.
#[derive(Clone)]
pub struct Bearer {
    /// The header that sessions copy when they start, and so go on putting in their requests.
    first: HeaderValue,
    current: watch::Sender<HeaderValue>,
}

impl Bearer {
    pub fn new(header: HeaderValue) -> Bearer {
        Bearer { current: watch::Sender::new(header.clone()), first: header }
    }

    /// The header with the current token.
    pub fn header(&self) -> HeaderValue {
        self.current.borrow().clone()
    }

    pub fn replace(&self, header: HeaderValue) {
        self.current.send_replace(header);
    }

    /// Puts the current token in a request that has the first one. A request that a scenario gave another header, or
    /// none, is left as it is.
    pub fn freshen(&self, headers: &mut HeaderMap) {
        if let Some(header) = headers.get_mut(AUTHORIZATION)
            && *header == self.first
        {
            *header = self.header();
        }
    }
}
