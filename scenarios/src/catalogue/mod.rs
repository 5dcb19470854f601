//! The catalogue: one [`Requirement`] for each MUST and SHOULD of the specification, and a few notes about hosts.
//!
//! The entries are written in `scenarios/data/catalogue`. Every finding of a rule names one of them.

mod id;
#[doc(hidden)]
pub mod sdks;

use std::sync::LazyLock;

use foldhash::HashMap;
pub use id::{RequirementId, ids};
use serde::{Deserialize, Serialize};

use crate::revision::{Revision, Revisions};
use crate::wire::{Role, Transport};
use crate::yaml::{Diagnostic, Fields, Node, NodeKind};

/// How strongly the specification demands something, from the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    /// Legal, but known to break real hosts.
    Note,
    /// No matter of the specification, but a bug in the code of a tool.
    Bug,
    Should,
    /// A MUST whose text can be read in two ways.
    Unclear,
    Must,
}

/// Who has to meet a requirement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Binds {
    Server,
    Client,
    Both,
    AuthorizationServer,
}

/// A property of a requirement that the harness needs for one of its decisions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tag {
    /// It can be judged on one message alone, without the messages before it.
    Envelope,
    /// It is about how messages are written. Breaking it shows that a peer is faulty, and not merely of another era.
    Framing,
    /// Breaking it explains why a request got no usable reply.
    Answering,
    /// It can be judged from a server's `Mcp-Session-Id` header alone, without the HTTP status.
    SessionHeader,
    /// Breaking it lasts for the whole run, so it `explains` findings in other scenarios too.
    Lasting,
    /// It is about the code of the server's own tools, prompts and resources.
    Bug,
    /// It is a bug that ends a call without an answer worth having, and so fails `fuzz`.
    Crash,
    /// Only `fuzz` judges it, as that takes experiments that change things.
    FoundByFuzz,
    /// It binds only peers that use authorization.
    Authorization,
}

/// Whether mcp-proctor checks a requirement for the server or for the client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Judging<'a> {
    Judged,
    /// It cannot be seen from outside, for this reason.
    Unobservable(&'a str),
    /// It could be checked, but is not yet.
    Pending,
}

/// One entry of the catalogue.
#[derive(Debug)]
pub struct Requirement {
    pub id: RequirementId,
    pub binds: Binds,
    pub revisions: Revisions,
    /// An empty list means every transport.
    pub transports: Vec<Transport>,
    /// The statement, in our words.
    pub says: String,
    /// How to mend a server or client that breaks it.
    pub help: Option<String>,
    /// Where the requirement comes from, if not from the specification.
    pub source: Option<String>,
    /// The requirements that a subject cannot help breaking as well, once it has broken this one.
    pub explains: Vec<RequirementId>,
    tags: Vec<Tag>,
    levels: Vec<(Revisions, Level)>,
    sections: Vec<(Revisions, Vec<String>)>,
    /// The headline of a finding. `{peer}` in it stands for "server" or "client".
    broken: Option<String>,
    /// The sides for which it cannot be checked, each with the reason.
    unobservable: Vec<(Role, String)>,
    pending: Vec<Role>,
}

static ALL: LazyLock<Vec<Requirement>> = LazyLock::new(|| {
    crate::data::load("catalogue", |file| file.each(Requirement::parse)).into_iter().flatten().collect()
});

/// Returns every entry, in the order of the files.
pub fn all() -> &'static [Requirement] {
    &ALL
}

/// Returns the entry with this id.
pub fn get(id: &str) -> Option<&'static Requirement> {
    RequirementId::named(id).map(RequirementId::requirement)
}

impl Requirement {
    /// Reads an id, as under a scenario's `proves`, and returns its entry.
    #[doc(hidden)]
    pub fn parse_id(node: &Node) -> Result<&'static Requirement, Diagnostic> {
        parse_reference(node).map(RequirementId::requirement)
    }

    fn parse(node: &Node) -> Result<Requirement, Diagnostic> {
        Fields::read(node, |fields| {
            let sections = fields.required("sections", |node| by_revision(node, |node| node.each(Node::string)))?;
            let requirement = Requirement {
                id: fields.required("id", parse_entry_id)?,
                binds: fields.required("binds", Node::read)?,
                revisions: sections.iter().flat_map(|(revisions, _)| revisions.iter()).collect(),
                transports: fields.list("transports", Node::read)?,
                says: fields.required("says", Node::string)?,
                help: fields.optional("help", Node::string)?,
                source: fields.optional("source", Node::string)?,
                explains: fields.list("explains", parse_reference)?,
                tags: fields.list("tags", Node::read)?,
                levels: fields.required("level", |node| by_revision(node, Node::read))?,
                sections,
                broken: fields.optional("broken", Node::string)?,
                unobservable: fields.optional("unobservable", by_role)?.unwrap_or_default(),
                pending: fields.list("pending", Node::read)?,
            };
            if let Some(revision) = requirement.revisions.iter().find(|one| requirement.level(*one).is_none()) {
                return Err(fields.place().error(format!("no level is given for {revision}")));
            }
            Ok(requirement)
        })
    }

    pub fn has_tag(&self, tag: Tag) -> bool {
        self.tags.contains(&tag)
    }

    /// Returns the level in `revision`, or `None` if that revision does not have the requirement.
    pub fn level(&self, revision: Revision) -> Option<Level> {
        if !self.revisions.contains(revision) {
            return None;
        }
        self.levels.iter().find(|(revisions, _)| revisions.contains(revision)).map(|(_, level)| *level)
    }

    /// Returns the sections of `revision` that state the requirement, as `page#anchor`.
    pub fn sections(&self, revision: Revision) -> impl Iterator<Item = &str> {
        let sections = self.sections.iter().filter(move |(revisions, _)| revisions.contains(revision));
        sections.flat_map(|(_, sections)| sections).map(String::as_str)
    }

    /// Returns the URL of the first of those sections.
    pub fn link(&self, revision: Revision) -> Option<String> {
        let section = self.sections(revision).next()?;
        Some(format!("https://modelcontextprotocol.io/specification/{revision}/{section}"))
    }

    /// Whether `role` has to meet the requirement. An authorization server counts as part of the server.
    pub fn binds(&self, role: Role) -> bool {
        match self.binds {
            Binds::Both => true,
            Binds::Client => role == Role::Client,
            Binds::Server | Binds::AuthorizationServer => role == Role::Server,
        }
    }

    pub fn applies(&self, role: Role, revision: Revision, transport: Transport) -> bool {
        self.binds(role) && self.revisions.contains(revision) && transport.is_allowed_by(&self.transports)
    }

    pub fn judging(&self, role: Role) -> Judging<'_> {
        match self.unobservable.iter().find(|(side, _)| *side == role) {
            Some((_, reason)) => Judging::Unobservable(reason),
            None if self.pending.contains(&role) => Judging::Pending,
            None => Judging::Judged,
        }
    }

    /// Returns the headline of a finding against `role`.
    pub fn headline(&self, role: Role) -> String {
        self.broken.as_ref().unwrap_or(&self.says).replace("{peer}", &role.to_string())
    }
}

fn parse_reference(node: &Node) -> Result<RequirementId, Diagnostic> {
    let id = node.as_str()?;
    RequirementId::named(id).ok_or_else(|| node.place.unknown("requirement", id, ids::NAMES))
}

/// Reads an entry's own id, which `build.rs` must have made a constant for.
fn parse_entry_id(node: &Node) -> Result<RequirementId, Diagnostic> {
    let id = RequirementId::named(node.as_str()?);
    id.ok_or_else(|| node.place.error("an entry must start with the line `- id: NAME`, which `build.rs` looks for"))
}

/// Reads one value for all revisions, or a map from sets of revisions to values.
fn by_revision<T>(
    node: &Node,
    read: impl Fn(&Node) -> Result<T, Diagnostic>,
) -> Result<Vec<(Revisions, T)>, Diagnostic> {
    let NodeKind::Map(entries) = &node.kind else { return Ok(vec![(Revisions::ALL, read(node)?)]) };
    let mut values = Vec::new();
    for entry in entries {
        let revisions = entry.key.parse::<Revisions>().map_err(|why| entry.key_place.error(why.to_string()))?;
        values.push((revisions, read(&entry.value)?));
    }
    Ok(values)
}

/// Reads one text for both sides, or a map from a side to its text.
fn by_role(node: &Node) -> Result<Vec<(Role, String)>, Diagnostic> {
    match &node.kind {
        NodeKind::Map(_) => Ok(node.read::<HashMap<Role, String>>()?.into_iter().collect()),
        _ => Ok(vec![(Role::Client, node.string()?), (Role::Server, node.string()?)]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_id_leads_to_its_own_entry() {
        let repeated = all().iter().filter(|entry| !std::ptr::eq(entry.id.requirement(), *entry));
        assert_eq!(repeated.map(|entry| &entry.id).collect::<Vec<_>>(), Vec::<&RequirementId>::new());
    }

    #[test]
    fn what_is_judged_has_a_headline_and_a_cure() {
        let judged = |entry: &&Requirement| {
            [Role::Client, Role::Server]
                .into_iter()
                .any(|role| entry.binds(role) && entry.judging(role) == Judging::Judged)
        };
        let bare = all().iter().filter(judged).filter(|entry| entry.broken.is_none() || entry.help.is_none());
        assert_eq!(bare.map(|entry| &entry.id).collect::<Vec<_>>(), Vec::<&RequirementId>::new());
    }
}
