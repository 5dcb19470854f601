//! The catalogue: one entry for each normative statement of the specification.

use std::sync::LazyLock;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::language::{Diagnostic, Fields, Node, NodeKind};
use crate::{Revision, Revisions, Role, Transport};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    /// Legal, but known to break real hosts.
    Note,
    Should,
    /// A MUST whose text bears two readings.
    Unclear,
    Must,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Binds {
    Server,
    Client,
    Both,
    AuthorizationServer,
}

/// Whether and how a requirement is judged for one side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Judging<'a> {
    Judged,
    Unobservable(&'a str),
    Pending,
}

#[derive(Debug)]
pub struct Requirement {
    pub id: String,
    pub binds: Binds,
    pub revisions: Revisions,
    /// Empty means all.
    pub transports: Vec<Transport>,
    /// The statement, in our words.
    pub says: String,
    pub help: Option<String>,
    /// An authority outside the specification.
    pub source: Option<String>,
    levels: Vec<(Revisions, Level)>,
    sections: Vec<(Revisions, Vec<String>)>,
    broken: Option<String>,
    unobservable: Vec<(Role, String)>,
    pending: Vec<Role>,
}

static ALL: LazyLock<Vec<Requirement>> = LazyLock::new(|| {
    crate::data::load("catalogue", |file| file.each(Requirement::parse)).into_iter().flatten().collect()
});

static BY_ID: LazyLock<HashMap<&str, &Requirement>> =
    LazyLock::new(|| all().iter().map(|requirement| (requirement.id.as_str(), requirement)).collect());

pub fn all() -> &'static [Requirement] {
    &ALL
}

pub fn get(id: &str) -> Option<&'static Requirement> {
    BY_ID.get(id).copied()
}

impl Requirement {
    /// Reads the id of an entry.
    pub fn parse_id(node: &Node) -> Result<&'static Requirement, Diagnostic> {
        let id = node.as_str()?;
        get(id).ok_or_else(|| node.place.unknown("requirement", id, &BY_ID.keys().copied().collect::<Vec<_>>()))
    }

    fn parse(node: &Node) -> Result<Requirement, Diagnostic> {
        Fields::read(node, |fields| {
            let sections = fields.required("sections", |node| by_revision(node, |node| node.each(Node::string)))?;
            let requirement = Requirement {
                id: fields.required("id", Node::string)?,
                binds: fields.required("binds", Node::read)?,
                revisions: sections.iter().flat_map(|(revisions, _)| revisions.iter()).collect(),
                transports: fields.list("transports", Node::read)?,
                says: fields.required("says", Node::string)?,
                help: fields.optional("help", Node::string)?,
                source: fields.optional("source", Node::string)?,
                levels: fields.required("level", |node| by_revision(node, Node::read))?,
                sections,
                broken: fields.optional("broken", Node::string)?,
                unobservable: fields.optional("unobservable", by_role)?.unwrap_or_default(),
                pending: fields.list("pending", Node::read)?,
            };
            match requirement.revisions.iter().find(|revision| requirement.level(*revision).is_none()) {
                Some(revision) => Err(fields.place().error(format!("no level is given for {revision}"))),
                None => Ok(requirement),
            }
        })
    }

    /// Its level in a revision that has it.
    pub fn level(&self, revision: Revision) -> Option<Level> {
        let level = self.levels.iter().find(|(revisions, _)| revisions.contains(revision));
        level.filter(|_| self.revisions.contains(revision)).map(|(_, level)| *level)
    }

    /// The sections of a revision that state it, as `page#anchor`.
    pub fn sections(&self, revision: Revision) -> impl Iterator<Item = &str> {
        let sections = self.sections.iter().filter(move |(revisions, _)| revisions.contains(revision));
        sections.flat_map(|(_, sections)| sections).map(String::as_str)
    }

    pub fn link(&self, revision: Revision) -> Option<String> {
        let section = self.sections(revision).next()?;
        Some(format!("https://modelcontextprotocol.io/specification/{revision}/{section}"))
    }

    /// An authorization server is judged with the server that names it.
    pub fn binds(&self, role: Role) -> bool {
        match self.binds {
            Binds::Both => true,
            Binds::Client => role == Role::Client,
            Binds::Server | Binds::AuthorizationServer => role == Role::Server,
        }
    }

    pub fn applies(&self, role: Role, revision: Revision, transport: Transport) -> bool {
        self.binds(role)
            && self.revisions.contains(revision)
            && (self.transports.is_empty() || self.transports.iter().any(|named| transport.counts_as(*named)))
    }

    pub fn judging(&self, role: Role) -> Judging<'_> {
        match self.unobservable.iter().find(|(hidden, _)| *hidden == role) {
            Some((_, reason)) => Judging::Unobservable(reason),
            None if self.pending.contains(&role) => Judging::Pending,
            None => Judging::Judged,
        }
    }

    /// The headline of a finding against `role`.
    pub fn headline(&self, role: Role) -> String {
        self.broken.as_ref().unwrap_or(&self.says).replace("{peer}", &role.to_string())
    }
}

/// One value for all revisions, or a map from sets of revisions to values.
fn by_revision<T>(
    node: &Node,
    read: impl Fn(&Node) -> Result<T, Diagnostic>,
) -> Result<Vec<(Revisions, T)>, Diagnostic> {
    let NodeKind::Map(entries) = &node.kind else { return Ok(vec![(Revisions::ALL, read(node)?)]) };
    let revisions =
        |entry: &crate::language::Entry| entry.key.parse().map_err(|why: String| entry.key_place.error(why));
    entries.iter().map(|entry| Ok((revisions(entry)?, read(&entry.value)?))).collect()
}

/// One text for both sides, or a map from a side to its text.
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
    fn ids_are_unique() {
        let repeated = all().iter().filter(|entry| !std::ptr::eq(get(&entry.id).unwrap(), *entry));
        assert_eq!(repeated.map(|entry| &entry.id).collect::<Vec<_>>(), Vec::<&String>::new());
    }

    #[test]
    fn what_is_judged_has_a_headline_and_a_cure() {
        let judged = |entry: &&Requirement| {
            [Role::Client, Role::Server]
                .into_iter()
                .any(|role| entry.binds(role) && entry.judging(role) == Judging::Judged)
        };
        let bare = all().iter().filter(judged).filter(|entry| entry.broken.is_none() || entry.help.is_none());
        assert_eq!(bare.map(|entry| &entry.id).collect::<Vec<_>>(), Vec::<&String>::new());
    }
}
