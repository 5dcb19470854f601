//! The one way in which a step's request differs from a plain one, although both are legal.

use super::{Text, Variables};
use crate::catalogue::RequirementId;
use crate::yaml::{Diagnostic, Fields, Node};

/// The `variation` key of a step.
#[derive(Clone, Debug)]
pub struct WrittenVariation {
    with: Text,
    at: Option<String>,
}

/// A variation as it is sent, with all that a finding about it needs.
#[derive(Debug)]
pub struct Variation {
    /// Words that can follow "a request with", such as "the id 0".
    pub with: String,
    /// Where it is in the request: a JSON pointer, or else a text whose last occurrence is meant.
    pub at: Option<String>,
    /// The requirement that a server breaks if it fails on the variation.
    pub requirement: RequirementId,
    pub help: String,
}

impl WrittenVariation {
    pub(super) fn parse(node: &Node) -> Result<WrittenVariation, Diagnostic> {
        Fields::read(node, |fields| {
            Ok(WrittenVariation {
                with: fields.required("with", Text::parse)?,
                at: fields.optional("at", Node::string)?,
            })
        })
    }

    /// Without `help`, it has that of the requirement.
    pub fn render(
        &self,
        requirement: RequirementId,
        help: Option<&str>,
        variables: &Variables,
    ) -> Result<Variation, Diagnostic> {
        let help = help.or(requirement.requirement().help.as_deref()).unwrap_or_default().to_owned();
        Ok(Variation { with: self.with.string(variables)?, at: self.at.clone(), requirement, help })
    }
}

impl Variation {
    pub fn is_of_id(&self) -> bool {
        self.at.as_deref() == Some("/id")
    }
}
