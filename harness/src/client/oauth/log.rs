//! Queries on the log of a client's sign-in, which the checks share.

use http::Method;
use mcp_proctor_mock::oauth::{Endpoint, LoggedRequest};
use mcp_proctor_reports::Secrets;
use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::wire::BufferedRequest;
use serde_json::Value;

use super::case::OAuthCase;
use crate::judge::challenge::Challenge;
use crate::judge::oauth::{Evidence, Exchange, Place, Shown, secrets};

/// The requests that a client sent in one scenario, or those up to some point in it.
#[derive(Clone, Copy)]
pub(super) struct SignInLog<'a> {
    pub case: &'a OAuthCase,
    pub revision: Revision,
    pub entries: &'a [LoggedRequest],
    /// What the client printed in the whole scenario.
    pub output: &'a str,
}

impl<'a> SignInLog<'a> {
    pub fn requests_to(self, endpoint: Endpoint) -> impl DoubleEndedIterator<Item = &'a LoggedRequest> {
        self.entries.iter().filter(move |entry| entry.endpoint == endpoint)
    }

    /// Each request to an endpoint, with the log of what came before it.
    pub fn requests_with_earlier(self, endpoint: Endpoint) -> impl Iterator<Item = (&'a LoggedRequest, SignInLog<'a>)> {
        let matching = self.entries.iter().enumerate().filter(move |(_, entry)| entry.endpoint == endpoint);
        matching.map(move |(index, entry)| (entry, SignInLog { entries: &self.entries[..index], ..self }))
    }

    /// The first request that succeeded at an endpoint, with all requests that came after it.
    pub fn first_success_with_later(self, endpoint: Endpoint) -> Option<(&'a LoggedRequest, &'a [LoggedRequest])> {
        let index = self.entries.iter().position(|entry| entry.endpoint == endpoint && entry.succeeded())?;
        self.entries[index..].split_first()
    }

    pub fn succeeded_at(self, endpoint: Endpoint) -> bool {
        self.requests_to(endpoint).any(LoggedRequest::succeeded)
    }

    /// The latest document that the client got from an endpoint, or `null`.
    pub fn latest_document(self, endpoint: Endpoint) -> Value {
        let latest = self.requests_to(endpoint).rfind(|entry| entry.succeeded());
        latest.map(LoggedRequest::response_json).unwrap_or_default()
    }

    /// The latest MCP request that the guard refused, with the challenge in that refusal.
    pub fn latest_challenge(self) -> Option<(&'a LoggedRequest, Challenge)> {
        let refused = self.requests_to(Endpoint::Mcp).rfind(|entry| !entry.succeeded())?;
        let challenge = Challenge::read(&refused.response.as_ref()?.headers).unwrap_or_default();
        Some((refused, challenge))
    }

    /// Every value that the token endpoint gave out in this member, such as `access_token`.
    pub fn issued(self, member: &str) -> Vec<String> {
        let value_in = |entry: &LoggedRequest| entry.response_json()[member].as_str().map(str::to_owned);
        self.requests_to(Endpoint::Token).filter_map(value_in).collect()
    }

    /// Marks the last answer that the client got from an endpoint, and shows what the client did next.
    pub fn last_answer_from(self, endpoint: Endpoint, place: Place<'a>) -> Option<Evidence<'a>> {
        let index = self.entries.iter().rposition(|entry| entry.endpoint == endpoint && entry.response.is_some())?;
        Some(self.entries[index].in_response(place).before(&self.entries[index + 1..]))
    }

    /// The codes, tokens and secrets of the sign-in, which the client may have printed.
    pub fn secrets(self) -> Secrets {
        let found = Secrets::default();
        for entry in self.entries {
            secrets::note_request(&entry.request, &found);
            let Some(response) = &entry.response else { continue };
            secrets::note_response(response, &found);
            if let Some(url) = response.location(&entry.request.url) {
                secrets::note_request(&BufferedRequest::new(Method::GET, url), &found);
            }
        }
        found
    }

    /// The registration in which the client got this id.
    pub fn registration_of(self, client_id: &str) -> Option<&'a LoggedRequest> {
        self.requests_to(Endpoint::Register).find(|entry| entry.response_json()["client_id"] == client_id)
    }
}

impl Shown for LoggedRequest {
    fn exchange(&self) -> Exchange<'_> {
        match self.endpoint {
            Endpoint::Mcp => Exchange::Mcp(&self.request, self.response.as_ref()),
            _ => Exchange::OAuth(&self.request, self.response.as_ref()),
        }
    }
}
