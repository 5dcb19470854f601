//! Tells a 404 that says "this session has ended" from one that is a wrong answer to some kind of request.

use http::{HeaderValue, Method};
use mcp_proctor_scenarios::wire::headers::SESSION_ID;

use crate::judge::HttpExchange;

/// The 404s for one kind of request.
#[derive(Default)]
pub struct NotFound {
    /// The session that got the latest one.
    session: Option<HeaderValue>,
    /// That session was served afterwards.
    has_lived_on: bool,
}

impl NotFound {
    /// Takes in a 404. It cannot be about the session if there is none, or if the session has outlived an earlier one.
    pub fn may_mean_end_of_session(&mut self, exchange: &HttpExchange) -> bool {
        let Some(session) = exchange.request.headers.get(SESSION_ID) else { return false };
        if self.session.as_ref() != Some(session) {
            *self = NotFound { session: Some(session.clone()), has_lived_on: false };
        }
        !self.has_lived_on
    }

    /// Takes in the head of any response.
    pub fn follow(&mut self, exchange: &HttpExchange) {
        let is_of_session = self.session.is_some() && exchange.request.headers.get(SESSION_ID) == self.session.as_ref();
        self.has_lived_on |= is_of_session && exchange.request.method == Method::POST && exchange.succeeded();
    }
}
