//! The built-in scenarios for clients.

use std::sync::{Arc, LazyLock};

use mcp_proctor_scenarios::data;
use mcp_proctor_scenarios::language::script::ClientScenario;

use super::oauth::{self, OAuthCase};
use super::setting::ClientSetting;

/// One test of a client.
#[derive(Clone)]
pub struct Case {
    pub scenario: ClientScenario,
    /// Only a scenario about signing in has this.
    pub(super) oauth: Option<Arc<OAuthCase>>,
}

impl From<ClientScenario> for Case {
    fn from(scenario: ClientScenario) -> Case {
        Case { scenario, oauth: None }
    }
}

impl Case {
    pub(super) fn has_name_of(&self, other: &Case) -> bool {
        self.scenario.heading.name == other.scenario.heading.name
    }

    pub(super) fn applies_to(&self, setting: &ClientSetting) -> bool {
        let can_be_served = self.oauth.is_none() || setting.transport.is_http();
        can_be_served && self.scenario.heading.when.applies_to(setting.revision, setting.transport)
    }

    /// Whether the client mostly sits idle in it, until a timeout of its own or ours.
    pub(super) fn is_idle(&self) -> bool {
        self.scenario.heading.tags.iter().any(|tag| tag == "idle")
    }

    /// Whether one of its expectations has `shows`.
    pub(super) fn can_show_behaviour(&self) -> bool {
        self.scenario.shows().next().is_some()
    }
}

/// The scenarios that suit any client. The first is the plain errand.
pub fn ordinary() -> &'static [Case] {
    static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| load("suite/client"));
    &CASES
}

/// The scenarios that an SDK's fixture client knows by name.
pub fn fixtures() -> &'static [Case] {
    static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
        let mut cases = load("suite/client-fixtures");
        for (scenario, oauth) in oauth::cases() {
            cases.push(Case { scenario, oauth: Some(Arc::new(oauth)) });
        }
        cases
    });
    &CASES
}

pub fn all(with_fixtures: bool) -> Vec<&'static Case> {
    let mut cases: Vec<_> = ordinary().iter().collect();
    if with_fixtures {
        cases.extend(fixtures());
    }
    cases
}

/// The plain errand: the scenario in which the mock does nothing unusual.
pub(super) fn errand() -> &'static Case {
    &ordinary()[0]
}

/// The built-in cases that were not chosen, but that show a behaviour on which a chosen case depends, directly or not.
pub(super) fn prerequisites_of<'a>(chosen: &[&Case]) -> Vec<&'a Case> {
    let mut found: Vec<&Case> = Vec::new();
    loop {
        let played = || chosen.iter().copied().chain(found.iter().copied());
        let is_needed = |behaviour: &String| played().any(|case| case.scenario.depends_on(behaviour));
        let is_missing =
            |case: &&Case| case.scenario.shows().any(is_needed) && !played().any(|other| other.has_name_of(case));
        let Some(missing) = all(true).into_iter().find(is_missing) else { return found };
        found.push(missing);
    }
}

fn load(folder: &str) -> Vec<Case> {
    data::load(folder, ClientScenario::parse).into_iter().map(Case::from).collect()
}
