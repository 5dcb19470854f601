//! Scripts: what a mock server offers, and the `on:` steps by which it departs from the reference server.

mod action;
mod client;
mod declared;
mod mode;
mod step;
mod variables;

use std::sync::Arc;

pub use action::{Action, Ask, Audience, Delay, Replacement};
pub use client::{ClientScenario, Demand, Duty};
pub use declared::Declared;
pub use mode::{Feature, Mode, Replies};
pub use step::{Sending, Step, Trigger};

use super::{Diagnostic, Fields, Heading, Node, When};

#[derive(Clone, Debug, Default)]
pub struct Script {
    pub mode: Mode,
    pub declared: Vec<Declared>,
    pub steps: Vec<Arc<Step>>,
}

impl Script {
    /// Reads a user's document, which needs no name.
    pub fn parse(node: &Node) -> Result<Script, Diagnostic> {
        let script = Fields::read(node, |fields| {
            Heading::read_format(fields)?;
            fields.optional("name", Node::as_str)?;
            fields.optional("description", Node::as_str)?;
            let when = fields.optional("when", When::parse)?.unwrap_or_default();
            Script::read(fields, &when)
        })?;
        variables::check(node).map(|()| script)
    }

    /// Reads the keys that follow a heading. Every step is held to the heading's condition `when`.
    pub fn read(fields: &mut Fields<'_>, when: &When) -> Result<Script, Diagnostic> {
        Ok(Script {
            mode: fields.optional("mode", Mode::parse)?.unwrap_or_default(),
            declared: Declared::read_all(fields)?,
            steps: fields.list("steps", |node| Step::parse(node, when).map(Arc::new))?,
        })
    }
}
