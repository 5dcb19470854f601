//! The keys that every named document has, whether it tests a server, tests a client or seeds a fault.

use super::When;
use crate::catalogue::Requirement;
use crate::yaml::{Diagnostic, Fields, Node, Place};

/// A document's name, and the conditions under which it applies.
#[derive(Clone, Debug)]
pub struct Heading {
    pub name: String,
    pub place: Place,
    pub description: Option<String>,
    pub tags: Vec<String>,
    /// The requirement that passes if the expectations hold, and is broken if they do not.
    pub proves: Option<&'static Requirement>,
    pub when: When,
}

impl Heading {
    /// The version of the language, which a document may state as `format`.
    pub const FORMAT: u32 = 1;

    #[doc(hidden)]
    pub fn read(fields: &mut Fields<'_>) -> Result<Heading, Diagnostic> {
        Heading::check_format(fields)?;
        Ok(Heading {
            name: fields.required("name", Node::string)?,
            place: fields.place().clone(),
            description: fields.optional("description", Node::string)?,
            tags: fields.list("tags", Node::string)?,
            proves: fields.optional("proves", Requirement::parse_id)?,
            when: fields.optional("when", When::parse)?.unwrap_or_default(),
        })
    }

    /// Refuses a `format` other than ours. Call it first, because a newer document may have keys that we lack.
    pub(super) fn check_format(fields: &mut Fields<'_>) -> Result<(), Diagnostic> {
        let Some(node) = fields.take("format") else { return Ok(()) };
        let format = node.to_value();
        if format == Self::FORMAT {
            return Ok(());
        }
        if format.as_f64().is_some_and(|format| format > Self::FORMAT.into()) {
            let message = format!("this version of mcp-proctor reads only format {}", Self::FORMAT);
            return Err(node.error(message).with_help("the file is for a newer mcp-proctor"));
        }
        Err(node.expected(&Self::FORMAT.to_string()))
    }
}
