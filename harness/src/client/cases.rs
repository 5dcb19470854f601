//! The built-in client scenarios, and the seam for one that needs more than a plain mock.

use std::io;
use std::sync::{Arc, LazyLock};

use futures_util::future::BoxFuture;
use mcp_proctor_mock::{Config, Listening};
use mcp_proctor_scenarios::language::script::ClientScenario;
use mcp_proctor_scenarios::{Revision, data};
use serde_json::{Map, Value};

use super::oauth;
use super::play::Conduct;
use crate::judge::Ledger;

/// One test of a client.
#[derive(Clone)]
pub struct Case {
    pub scenario: ClientScenario,
    pub(crate) rig: Option<Arc<dyn Rig>>,
}

impl From<ClientScenario> for Case {
    fn from(scenario: ClientScenario) -> Case {
        Case { scenario, rig: None }
    }
}

impl Case {
    pub(super) fn is(&self, other: &Case) -> bool {
        self.scenario.heading.name == other.scenario.heading.name
    }
}

fn load(folder: &str) -> Vec<Case> {
    data::load(folder, ClientScenario::parse).into_iter().map(Case::from).collect()
}

/// The scenarios that suit any ordinary client, the plain errand first.
pub fn ordinary() -> &'static [Case] {
    static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| load("suite/client"));
    &CASES
}

/// The scenarios that an SDK's fixture client knows by name.
pub fn fixtures() -> &'static [Case] {
    static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| [load("suite/client-fixtures"), oauth::cases()].concat());
    &CASES
}

pub fn all(with_fixtures: bool) -> Vec<&'static Case> {
    ordinary().iter().chain(if with_fixtures { fixtures() } else { &[] }).collect()
}

pub(super) fn errand() -> &'static Case {
    &ordinary()[0]
}

/// Sets up the servers of a scenario over HTTP.
pub(crate) trait Rig: Send + Sync {
    /// `config` holds the scenario's script and our observer. The rig adds what it needs and starts the mock.
    fn set_up(&self, config: Config, revision: Revision) -> BoxFuture<'_, io::Result<Box<dyn Site>>>;
}

/// The servers of one play. Dropping it stops them.
pub(crate) trait Site: Send + Sync {
    fn url(&self) -> String;

    /// Members for `MCP_CONFORMANCE_CONTEXT`.
    fn context(&self) -> Map<String, Value> {
        Map::new()
    }

    /// How many requests have come that the mock's observer does not see. While it grows, the client is not silent.
    fn visits(&self) -> usize {
        0
    }

    /// Adds verdicts once the client has ended. An error says why the scenario tested nothing, and voids its passes.
    fn judge(&self, _conduct: &Conduct, _ledger: &mut Ledger) -> Result<(), String> {
        Ok(())
    }
}

/// A mock alone, at one of its URLs.
pub(super) struct Plain {
    pub listening: Listening,
    pub over_sse: bool,
}

impl Site for Plain {
    fn url(&self) -> String {
        if self.over_sse { self.listening.sse_url() } else { self.listening.url() }
    }
}
