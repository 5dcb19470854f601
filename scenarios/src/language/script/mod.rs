//! Scripts for the mock server, which `docs/mock.md` describes.
//!
//! A [`Script`] says what the mock offers, and has steps that change how it answers. Seeded faults are scripts too.
//! A [`ClientScenario`] is a script together with what a client must do when it meets that mock.

mod action;
mod client;
mod declared;
mod delay;
mod mode;
mod step;
mod variables;

use std::sync::Arc;

pub use client::ClientScenario;
pub use mode::{Feature, Replies};
#[doc(hidden)]
pub use {
    action::{Action, Ask, Audience, Replacement},
    client::{ClientExpectation, Demand},
    declared::Declared,
    delay::Delay,
    mode::Mode,
    step::{Sending, Step, Trigger},
};

use super::{Heading, When};
use crate::yaml::{Diagnostic, Fields, Node};

/// One document of a script file.
#[derive(Clone, Debug, Default)]
pub struct Script {
    pub mode: Mode,
    /// The tools, prompts, resources and templates that the mock lists.
    pub declared: Vec<Declared>,
    pub steps: Vec<Arc<Step>>,
}

#[doc(hidden)]
impl Script {
    /// Reads a user's script. Unlike a scenario, it need not have a name.
    pub fn parse(node: &Node) -> Result<Script, Diagnostic> {
        let script = Fields::read(node, |fields| {
            Heading::check_format(fields)?;
            fields.optional("name", Node::as_str)?;
            fields.optional("description", Node::as_str)?;
            let when = fields.optional("when", When::parse)?.unwrap_or_default();
            Script::read(fields, &when)
        })?;
        variables::check(node)?;
        Ok(script)
    }

    /// Reads a script's keys from a document that has others too. Its steps apply only if `when` holds.
    pub fn read(fields: &mut Fields<'_>, when: &When) -> Result<Script, Diagnostic> {
        Ok(Script {
            mode: fields.optional("mode", Mode::parse)?.unwrap_or_default(),
            declared: Declared::read_all(fields)?,
            steps: fields.list("steps", |node| Step::parse(node, when).map(Arc::new))?,
        })
    }
}
