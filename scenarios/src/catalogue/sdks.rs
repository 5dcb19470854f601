//! The requirements that a bare server on each official SDK breaks. `cargo xtask interop` holds this data against the SDKs.

use std::sync::LazyLock;

use super::{RequirementId, parse_reference};
use crate::revision::{Era, Revision};
use crate::wire::Transport;
use crate::yaml::{Diagnostic, Fields, Node};

pub struct Sdk {
    /// Its language and major version, such as `Python 2`.
    pub name: String,
    breaches: Vec<Breach>,
}

pub struct Breach {
    pub requirement: RequirementId,
    era: Option<Era>,
    transport: Option<Transport>,
    /// If it is seen only in some scenarios, the same requirement may be broken in others by the author's own code.
    pub scenarios: Vec<String>,
}

pub fn all() -> &'static [Sdk] {
    static ALL: LazyLock<Vec<Sdk>> = LazyLock::new(|| crate::data::load("sdks", Sdk::parse));
    &ALL
}

/// The names of the SDKs on which a bare server breaks this requirement in this scenario.
pub fn that_break(id: &str, revision: Revision, transport: Transport, scenario: Option<&str>) -> Vec<String> {
    let is_the_same = |breach: &Breach| {
        let is_in_scenario =
            breach.scenarios.is_empty() || breach.scenarios.iter().any(|name| Some(name.as_str()) == scenario);
        breach.requirement.as_str() == id && is_in_scenario
    };
    let breaking = all().iter().filter(|sdk| sdk.breaks(revision, transport).any(is_the_same));
    breaking.map(|sdk| sdk.name.clone()).collect()
}

impl Sdk {
    fn parse(node: &Node) -> Result<Sdk, Diagnostic> {
        Fields::read(node, |fields| {
            Ok(Sdk { name: fields.required("name", Node::string)?, breaches: fields.list("breaks", Breach::parse)? })
        })
    }

    pub fn breaks(&self, revision: Revision, transport: Transport) -> impl Iterator<Item = &Breach> {
        // The data is from stdio and Streamable HTTP alone.
        let transports = [Transport::Stdio, Transport::Http];
        let applies = move |breach: &&Breach| {
            breach.era.is_none_or(|era| era == revision.era())
                && transport.is_allowed_by(breach.transport.as_ref().map_or(&transports, std::slice::from_ref))
        };
        self.breaches.iter().filter(applies)
    }
}

impl Breach {
    fn parse(node: &Node) -> Result<Breach, Diagnostic> {
        Fields::read(node, |fields| {
            Ok(Breach {
                requirement: fields.required("id", parse_reference)?,
                era: fields.optional("era", Node::read)?,
                transport: fields.optional("transport", Node::read)?,
                scenarios: fields.list("in", Node::string)?,
            })
        })
    }
}
