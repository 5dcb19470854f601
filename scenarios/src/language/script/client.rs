//! A test of a client: a script for the mock, and what the client must then do or must never do.

use std::num::NonZeroU8;
use std::time::Duration;

use serde_json::{Map, Value};

use super::{Script, variables};
use crate::catalogue::{Level, Requirement};
use crate::language::{Diagnostic, Fields, Heading, Node, Pattern, Place, When};

#[derive(Clone, Debug)]
pub struct ClientScenario {
    pub heading: Heading,
    /// The name that the client is told, if it has other work to do than the plain errand.
    pub announce: Option<String>,
    /// What the client is told besides.
    pub context: Map<String, Value>,
    /// Habits that other scenarios must have shown, or else the expectations do not bind this client.
    pub needs: Vec<String>,
    /// How long the client may stay silent.
    pub timeout: Option<Duration>,
    /// How many times that long, where the client must first wait out a timeout of its own.
    pub patience: u32,
    /// What a server over stdio writes to its stderr as it starts.
    pub stderr: Option<String>,
    pub script: Script,
    pub expect: Vec<Duty>,
}

/// One thing that is expected of the client. Its patterns match the moments of the conversation.
#[derive(Clone, Debug)]
pub struct Duty {
    pub place: Place,
    pub when: When,
    /// Moments that must each have come at some time, or else there is nothing to judge.
    pub given: Vec<Pattern>,
    /// The same, in this order. What is demanded counts from the last of them.
    pub after: Vec<Pattern>,
    pub demand: Demand,
    pub proves: Option<&'static Requirement>,
    pub at_most: Option<Level>,
    /// The habit that a client shows by meeting this.
    pub shows: Option<String>,
    /// What to say if the client does not meet it.
    pub otherwise: Option<String>,
    /// A client that was still waiting when our patience ended is not judged.
    pub may_be_slow: bool,
}

#[derive(Clone, Debug)]
pub enum Demand {
    /// These moments come, in this order.
    Then(Vec<Pattern>),
    Never(Pattern),
    /// The client finishes its work or, with `false`, reports a failure.
    CarriesOn(bool),
}

impl ClientScenario {
    pub fn parse(node: &Node) -> Result<ClientScenario, Diagnostic> {
        let scenario = Fields::read(node, ClientScenario::read)?;
        variables::check(node).map(|()| scenario)
    }

    /// Reads a scenario's keys, and leaves room for others beside them.
    pub fn read(fields: &mut Fields<'_>) -> Result<ClientScenario, Diagnostic> {
        let heading = Heading::read(fields)?;
        Ok(ClientScenario {
            announce: fields.optional("announce", Node::string)?,
            context: fields.optional("context", Node::read)?.unwrap_or_default(),
            needs: fields.list("needs", Node::string)?,
            timeout: fields.optional("timeout", Node::duration)?,
            patience: fields.optional("patience", Node::read)?.map_or(1, |times: NonZeroU8| times.get().into()),
            stderr: fields.optional("stderr", Node::string)?,
            // The heading's condition chooses the client's setting. The mock may then speak another revision.
            script: Script::read(fields, &When::default())?,
            expect: fields.list("expect", |node| Duty::parse(node, heading.proves))?,
            heading,
        })
    }

    pub fn shows(&self) -> impl Iterator<Item = &String> {
        self.expect.iter().filter_map(|duty| duty.shows.as_ref())
    }
}

impl Duty {
    fn parse(node: &Node, inherited: Option<&'static Requirement>) -> Result<Duty, Diagnostic> {
        Fields::read(node, |fields| {
            let shows = fields.optional("shows", Node::string)?;
            Ok(Duty {
                place: fields.place().clone(),
                when: fields.optional("when", When::parse)?.unwrap_or_default(),
                given: fields.list("given", Duty::moment)?,
                after: fields.list("after", Duty::moment)?,
                proves: fields.optional("proves", Requirement::parse_id)?.or(inherited.filter(|_| shows.is_none())),
                at_most: fields.optional("at_most", Node::read)?,
                otherwise: fields.optional("otherwise", Node::string)?,
                may_be_slow: fields.flag("may_be_slow", false)?,
                shows,
                demand: match fields.one_of(&["then", "never", "carries_on"])? {
                    ("then", node) => Demand::Then(node.each(Duty::moment)?),
                    ("never", node) => Demand::Never(Duty::moment(node)?),
                    (_, node) => Demand::CarriesOn(node.read()?),
                },
            })
        })
    }

    /// A misspelt member would match nothing, and so let `never` pass.
    fn moment(node: &Node) -> Result<Pattern, Diagnostic> {
        const MEMBERS: &str = "from kind method id params tool arguments result error asked http path headers status \
            event_id broken connection quiet_ms";
        let members: Vec<_> = MEMBERS.split(' ').collect();
        let is_known = |key: &str| key.starts_with('$') || members.contains(&key);
        match node.entries()?.iter().find(|entry| !is_known(&entry.key)) {
            Some(entry) => Err(entry.key_place.unknown("key", &entry.key, &members)),
            None => Pattern::parse(node),
        }
    }
}
