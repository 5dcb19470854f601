//! The `when` key: the conditions under which a scenario, a step or a fault applies.

use serde_json::Value;

use super::{Mismatch, Pattern, Variables};
use crate::revision::{Revision, Revisions};
use crate::wire::{Transport, declares};
use crate::yaml::{Diagnostic, Fields, Node};

#[derive(Clone, Debug, Default)]
pub struct When {
    pub revisions: Revisions,
    /// An empty list allows every transport.
    pub transports: Vec<Transport>,
    /// Capabilities that the peer must declare, such as `resources.subscribe`. With `!` in front, it must not.
    pub capabilities: Vec<String>,
    /// Tools that the server must list, and that we must be allowed to call.
    pub tools: Vec<String>,
    /// Names of variables, each with a pattern that its value must match.
    pub variables: Vec<(String, Pattern)>,
    /// The reason to report when a variable does not match.
    pub otherwise: Option<String>,
}

/// What the conditions are tested against.
#[derive(Clone, Copy, Debug)]
pub struct Setting<'a> {
    /// What the server or client under test has declared.
    pub capabilities: &'a Value,
    pub variables: &'a Variables,
}

impl When {
    pub fn parse(node: &Node) -> Result<When, Diagnostic> {
        Fields::read(node, |fields| {
            let listed: Vec<Revisions> = fields.list("revisions", Node::parse)?;
            let revisions =
                if listed.is_empty() { Revisions::ALL } else { listed.into_iter().flat_map(Revisions::iter).collect() };
            Ok(When {
                revisions,
                transports: fields.list("transports", Node::read)?,
                capabilities: fields.list("capabilities", Node::string)?,
                tools: fields.list("tools", Node::string)?,
                variables: fields.optional("variables", |node| node.each_entry(Pattern::parse))?.unwrap_or_default(),
                otherwise: fields.optional("otherwise", Node::string)?,
            })
        })
    }

    /// Tests the conditions that can be decided before connecting: the revision and the transport.
    pub fn applies_to(&self, revision: Revision, transport: Transport) -> bool {
        self.revisions.contains(revision) && transport.is_allowed_by(&self.transports)
    }

    /// Whether there are conditions that can be decided only while the scenario is played.
    pub(super) fn depends_on_peer(&self) -> bool {
        !self.capabilities.is_empty() || !self.tools.is_empty() || !self.variables.is_empty()
    }

    /// Tests the capabilities and the variables, and returns the reason for skipping if one does not match.
    /// The caller tests `tools`.
    pub fn unmet(&self, setting: Setting<'_>) -> Option<String> {
        if let Some(reason) = self.unmet_capability(setting.capabilities) {
            return Some(reason);
        }
        let mismatch = self.first_mismatch(setting.variables)?;
        Some(match (mismatch.unresolved(), &self.otherwise) {
            (_, Some(reason)) => reason.clone(),
            (Some(error), None) => error.message.clone(),
            (None, None) => format!("the `when` condition needs {}", mismatch.expectation()),
        })
    }

    /// Fails if [`When::unmet`] would give a reason only because a pattern reads a variable that has no value.
    ///
    /// Conditions are tested in order, so one may read a value that an earlier one has shown to exist.
    pub fn check_references(&self, setting: Setting<'_>) -> Result<(), Diagnostic> {
        if self.unmet_capability(setting.capabilities).is_none()
            && let Some(mismatch) = self.first_mismatch(setting.variables)
            && let Some(error) = mismatch.unresolved()
        {
            return Err(error.clone());
        }
        Ok(())
    }

    fn unmet_capability(&self, declared: &Value) -> Option<String> {
        self.capabilities.iter().find_map(|capability| match capability.strip_prefix('!') {
            Some(unwanted) if declares(declared, unwanted) => {
                Some(format!("only applies when the `{unwanted}` capability is not offered"))
            }
            None if !declares(declared, capability) => Some(format!("the `{capability}` capability is not offered")),
            _ => None,
        })
    }

    fn first_mismatch(&self, variables: &Variables) -> Option<Box<Mismatch>> {
        self.variables.iter().find_map(|(name, pattern)| {
            let mismatch = pattern.captures(variables.get(name), variables).err()?;
            Some(mismatch.under(name))
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::yaml::yaml;

    #[test]
    fn a_misspelt_reference_is_told_from_a_condition_that_is_not_met() {
        let mut variables = Variables::default();
        variables.set("note", json!({"id": 1}));
        let setting = Setting { capabilities: &Value::Null, variables: &variables };
        let when = |text: &str| When::parse(&yaml(text)).unwrap();

        let misspelt = when("variables: {note: {$not: '${note.di}'}}");
        assert!(misspelt.unmet(setting).is_some());
        assert!(misspelt.check_references(setting).is_err());

        let guarded = when("variables: {note: {tag: {$type: string}}, other: '${note.tag}'}");
        assert_eq!(guarded.unmet(setting).unwrap(), "the `when` condition needs `note.tag` to be a string");
        assert!(guarded.check_references(setting).is_ok());
    }
}
