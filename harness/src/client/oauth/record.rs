//! The questions that the rules ask of a client's visits.

use mcp_proctor_mock::oauth::{Endpoint, Visit};
use mcp_proctor_scenarios::Revision;
use mcp_proctor_scenarios::catalogue::RequirementId;
use serde_json::Value;

use super::Trial;
use crate::connect::oauth::web::Answered;
use crate::judge::challenge::Challenge;

#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub trial: &'a Trial,
    pub revision: Revision,
    pub visits: &'a [Visit],
}

impl<'a> Record<'a> {
    pub fn to(self, endpoint: Endpoint) -> impl DoubleEndedIterator<Item = &'a Visit> {
        self.visits.iter().filter(move |visit| visit.endpoint == endpoint)
    }

    /// Each visit to an endpoint, with the record of what came before it.
    pub fn with_past(self, endpoint: Endpoint) -> impl Iterator<Item = (&'a Visit, Record<'a>)> {
        let visits = self.visits.iter().enumerate().filter(move |(_, visit)| visit.endpoint == endpoint);
        visits.map(move |(index, visit)| (visit, Record { visits: &self.visits[..index], ..self }))
    }

    /// What came after the first visit that succeeded at an endpoint.
    pub fn after(self, endpoint: Endpoint) -> Option<(&'a Visit, Record<'a>)> {
        let index = self.visits.iter().position(|visit| visit.endpoint == endpoint && visit.succeeded())?;
        Some((&self.visits[index], Record { visits: &self.visits[index + 1..], ..self }))
    }

    pub fn reached(self, endpoint: Endpoint) -> bool {
        self.after(endpoint).is_some()
    }

    /// The latest document that an endpoint gave.
    pub fn document(self, endpoint: Endpoint) -> Value {
        self.to(endpoint).rfind(|visit| visit.succeeded()).map(Answered::body).unwrap_or_default()
    }

    /// The latest request that the guard turned away, and its challenge.
    pub fn challenge(self) -> Option<(&'a Visit, Challenge)> {
        let visit = self.to(Endpoint::Mcp).rfind(|visit| !visit.succeeded())?;
        Some((visit, Challenge::read(&visit.headers()).unwrap_or_default()))
    }

    /// Every value that the token endpoint gave out under this name.
    pub fn issued(self, member: &str) -> Vec<String> {
        self.to(Endpoint::Token).filter_map(|visit| visit.body()[member].as_str().map(str::to_owned)).collect()
    }

    /// The registration that gave a client id.
    pub fn registration(self, id: &str) -> Option<&'a Visit> {
        self.to(Endpoint::Register).find(|visit| visit.body()["client_id"] == id)
    }

    pub fn proves(self, requirement: RequirementId) -> bool {
        self.trial.proves.id == requirement
    }
}
