//! Seeded faults: scripts that each make the mock break one requirement.

use std::sync::LazyLock;

use mcp_proctor_scenarios::catalogue::Requirement;
use mcp_proctor_scenarios::data;
use mcp_proctor_scenarios::language::{Diagnostic, Fields, Heading, Node};

use crate::Script;
use crate::oauth::Setup;

#[derive(Clone, Debug)]
pub struct Fault {
    pub heading: Heading,
    pub breaks: &'static Requirement,
    /// The start of the offending text, which the finding must mark.
    pub shows: Option<String>,
    pub script: Script,
    /// For a fault of authorization: the OAuth setup that has the fault.
    #[doc(hidden)]
    pub authorization: Option<Setup>,
}

impl Fault {
    #[doc(hidden)]
    pub fn parse(node: &Node) -> Result<Fault, Diagnostic> {
        Fields::read(node, |fields| {
            let heading = Heading::read(fields)?;
            let breaks = fields.required("breaks", Requirement::parse_id)?;
            // Scripts of format 1 may have this key, which never changed what the mock does.
            fields.list("also", Requirement::parse_id)?;
            let shows = fields.optional("shows", Node::string)?;
            let authorization = fields.optional("authorization", Node::read)?;
            let script = Script::read(fields, &heading.when)?;
            Ok(Fault { heading, breaks, shows, script, authorization })
        })
    }
}

/// The faults that need no authorization.
pub fn all() -> &'static [Fault] {
    static ALL: LazyLock<Vec<Fault>> = LazyLock::new(|| data::load("faults/server", Fault::parse));
    &ALL
}

/// The faults of a protected server and its authorization server, which need a guard.
pub fn of_authorization() -> &'static [Fault] {
    static ALL: LazyLock<Vec<Fault>> = LazyLock::new(|| data::load("faults/authorization/server", Fault::parse));
    &ALL
}

/// The faults of [`all`] and of [`of_authorization`].
pub fn of_every_kind() -> impl Iterator<Item = &'static Fault> {
    all().iter().chain(of_authorization())
}

/// The fault with this name.
pub fn get(name: &str) -> Option<&'static Fault> {
    of_every_kind().find(|fault| fault.heading.name == name)
}
