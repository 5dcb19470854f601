//! The conditions under which a scenario, a step or a fault applies.

use serde_json::Value;

use super::{Diagnostic, Fields, Node, Pattern, Variables};
use crate::wire::declares;
use crate::{Revision, Revisions, Transport};

#[derive(Clone, Debug, Default)]
pub struct When {
    pub revisions: Revisions,
    /// Empty means all.
    pub transports: Vec<Transport>,
    /// Paths into the subject's capabilities, such as `resources.subscribe`. With `!` before it, one that is not declared.
    pub capabilities: Vec<String>,
    /// Tools that the server must list, and that we may call.
    pub tools: Vec<String>,
    /// A pattern for each variable that is named.
    pub variables: Vec<(String, Pattern)>,
    /// What to say when the variables do not match.
    pub otherwise: Option<String>,
}

/// What a condition is tested against.
#[derive(Clone, Copy, Debug)]
pub struct Setting<'a> {
    pub capabilities: &'a Value,
    pub variables: &'a Variables,
}

impl When {
    pub fn parse(node: &Node) -> Result<When, Diagnostic> {
        let patterns = |node: &Node| {
            node.entries()?.iter().map(|entry| Ok((entry.key.clone(), Pattern::parse(&entry.value)?))).collect()
        };
        Fields::read(node, |fields| {
            let revisions: Vec<Revisions> = fields.list("revisions", Node::parse)?;
            Ok(When {
                revisions: match revisions.is_empty() {
                    true => Revisions::ALL,
                    false => revisions.into_iter().flat_map(Revisions::iter).collect(),
                },
                transports: fields.list("transports", Node::read)?,
                capabilities: fields.list("capabilities", Node::string)?,
                tools: fields.list("tools", Node::string)?,
                variables: fields.optional("variables", patterns)?.unwrap_or_default(),
                otherwise: fields.optional("otherwise", Node::string)?,
            })
        })
    }

    /// The part that can be decided before the subject is met.
    pub fn applies_to(&self, revision: Revision, transport: Transport) -> bool {
        self.revisions.contains(revision)
            && (self.transports.is_empty() || self.transports.iter().any(|named| transport.counts_as(*named)))
    }

    /// Why this does not apply to a subject, apart from `tools`.
    pub fn unmet(&self, setting: Setting<'_>) -> Option<String> {
        for capability in &self.capabilities {
            match capability.strip_prefix('!') {
                Some(path) if declares(setting.capabilities, path) => return Some(format!("`{path}` is declared")),
                None if !declares(setting.capabilities, capability) => {
                    return Some(format!("`{capability}` is not declared"));
                }
                _ => {}
            }
        }
        let variables = setting.variables;
        let (name, _) =
            self.variables.iter().find(|(name, pattern)| !pattern.matches(variables.get(name), variables))?;
        Some(self.otherwise.clone().unwrap_or_else(|| format!("`{name}` is not as this needs it")))
    }
}
