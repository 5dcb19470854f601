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

struct Breach {
    requirement: RequirementId,
    era: Option<Era>,
    transport: Option<Transport>,
}

pub fn all() -> &'static [Sdk] {
    static ALL: LazyLock<Vec<Sdk>> = LazyLock::new(|| crate::data::load("sdks", Sdk::parse));
    &ALL
}

impl Sdk {
    fn parse(node: &Node) -> Result<Sdk, Diagnostic> {
        Fields::read(node, |fields| {
            Ok(Sdk { name: fields.required("name", Node::string)?, breaches: fields.list("breaks", Breach::parse)? })
        })
    }

    pub fn breaks(&self, revision: Revision, transport: Transport) -> impl Iterator<Item = RequirementId> {
        // The data is from stdio and Streamable HTTP alone.
        let transports = [Transport::Stdio, Transport::Http];
        let applies = move |breach: &&Breach| {
            breach.era.is_none_or(|era| era == revision.era())
                && transport.is_allowed_by(breach.transport.as_ref().map_or(&transports, std::slice::from_ref))
        };
        self.breaches.iter().filter(applies).map(|breach| breach.requirement)
    }
}

impl Breach {
    fn parse(node: &Node) -> Result<Breach, Diagnostic> {
        Fields::read(node, |fields| {
            Ok(Breach {
                requirement: fields.required("id", parse_reference)?,
                era: fields.optional("era", Node::read)?,
                transport: fields.optional("transport", Node::read)?,
            })
        })
    }
}
