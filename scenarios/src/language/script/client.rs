//! A test of a client: a script for the mock, and what the client must then do or must never do.
//!
//! The patterns here match "moments". A moment is one message or HTTP event of the conversation, as a JSON object.
//! `docs/clients.md` lists its members.

use std::time::Duration;

use serde_json::{Map, Value};

use super::{Script, variables};
use crate::catalogue::{Level, Requirement};
use crate::language::{Heading, Pattern, Template, Variables, When};
use crate::yaml::{Diagnostic, Fields, Node, Place};

/// The members that a moment can have.
const MOMENT_MEMBERS: &str = "from kind method id params tool arguments result error asked http path headers status \
    response_headers event_id broken connection quiet_ms printed";

/// One document of a file of tests for a client.
#[derive(Clone, Debug)]
pub struct ClientScenario {
    pub heading: Heading,
    /// The scenario name that the client is told, if it must do more than its usual errand: to connect, list the
    /// tools and call one.
    pub announce: Option<String>,
    /// Other data that the client is given, such as credentials.
    pub context: Map<String, Value>,
    /// Optional behaviours ("habits") that the client must have shown in other scenarios. If not, this one is skipped.
    pub needs: Vec<String>,
    /// How long the client may stay silent.
    pub timeout: Option<Duration>,
    /// A factor for the timeout, for a scenario in which the client must first wait out a timeout of its own.
    pub patience: u32,
    /// What the mock writes to its stderr as it starts, over stdio.
    pub stderr: Option<String>,
    /// Whether the script reads the variable [`ClientScenario::OTHER_ORIGIN`].
    pub uses_other_origin: bool,
    /// What a finding marks, for an expectation that has no `marks` of its own.
    pub marks: Vec<String>,
    pub script: Script,
    pub expect: Vec<ClientExpectation>,
}

/// One item of `expect`: something that the client must do, or must never do.
#[derive(Clone, Debug)]
pub struct ClientExpectation {
    pub place: Place,
    pub when: When,
    /// Moments that must each have happened at some time. If one has not, nothing is judged.
    pub given: Vec<Pattern>,
    /// Like `given`, but they must happen in this order, and `demand` applies from the last of them on.
    pub after: Vec<Pattern>,
    /// If one of these moments comes once `after` has, nothing is judged.
    pub unless: Vec<Pattern>,
    pub demand: Demand,
    pub proves: Option<&'static Requirement>,
    /// Whether meeting this passes the requirement. It does not if a faulty client could meet it too.
    pub can_pass: bool,
    /// Behaviours without which meeting this says nothing about the requirement. A failure counts even so.
    pub pass_needs: Vec<String>,
    /// JSON pointers to the part of a moment that a finding marks. The first that leads anywhere counts.
    pub marks: Vec<String>,
    /// The highest level at which a failure is reported.
    pub at_most: Option<Level>,
    /// The optional behaviour that a client shows by meeting this. Other scenarios name it in `needs`.
    pub shows: Option<String>,
    /// The message to report if the client does not meet this.
    pub otherwise: Option<String>,
    /// Whether a client that is still waiting when the time runs out goes unjudged.
    pub may_be_slow: bool,
}

#[derive(Clone, Debug)]
pub enum Demand {
    /// These moments must happen, in this order.
    Then(Vec<Pattern>),
    /// No moment may match.
    Never(Pattern),
    /// The client must finish its work or, with `false`, must report a failure.
    CarriesOn(bool),
    /// The client must end by itself, with any status.
    Exits,
}

#[doc(hidden)]
impl ClientScenario {
    /// The variable with the origin of a second HTTP server, whose requests are moments too.
    pub const OTHER_ORIGIN: &str = "other_origin";

    pub fn parse(node: &Node) -> Result<ClientScenario, Diagnostic> {
        let scenario = Fields::read(node, ClientScenario::read)?;
        let uses_other_origin = variables::check_with(node, Some(ClientScenario::OTHER_ORIGIN))?;
        Ok(ClientScenario { uses_other_origin, ..scenario })
    }

    /// Reads a scenario's keys from a document that may have others too.
    pub fn read(fields: &mut Fields<'_>) -> Result<ClientScenario, Diagnostic> {
        let heading = Heading::read(fields)?;
        Ok(ClientScenario {
            announce: fields.optional("announce", Node::string)?,
            context: fields.optional("context", Node::read)?.unwrap_or_default(),
            needs: fields.list("needs", Node::string)?,
            timeout: fields.optional("timeout", Node::duration)?,
            patience: fields.optional("patience", |node| node.number_in(1..=255))?.unwrap_or(1),
            stderr: fields.optional("stderr", parse_stderr)?,
            uses_other_origin: false,
            marks: fields.list("marks", parse_pointer)?,
            // The heading's `when` is not passed on. It chooses the client's revision, and the mock may speak another.
            script: Script::read(fields, &When::default())?,
            expect: fields.list("expect", |node| ClientExpectation::parse(node, heading.proves))?,
            heading,
        })
    }

    /// Returns the optional behaviours that a client can show in this scenario.
    pub fn shows(&self) -> impl Iterator<Item = &String> {
        self.expect.iter().filter_map(|duty| duty.shows.as_ref())
    }

    /// Whether a verdict of this scenario depends on a behaviour.
    pub fn depends_on(&self, behaviour: &String) -> bool {
        self.needs.contains(behaviour) || self.expect.iter().any(|duty| duty.pass_needs.contains(behaviour))
    }
}

impl ClientExpectation {
    fn parse(node: &Node, scenario_proves: Option<&'static Requirement>) -> Result<ClientExpectation, Diagnostic> {
        Fields::read(node, |fields| {
            let shows = fields.optional("shows", Node::string)?;
            // Showing an optional behaviour is not required, so it does not test the scenario's requirement.
            let inherited = if shows.is_some() { None } else { scenario_proves };
            let disproves = fields.optional("disproves", Requirement::parse_id)?;
            Ok(ClientExpectation {
                place: fields.place().clone(),
                when: fields.optional("when", When::parse)?.unwrap_or_default(),
                given: fields.list("given", parse_moment)?,
                after: fields.list("after", parse_moment)?,
                unless: fields.list("unless", parse_moment)?,
                proves: fields.optional("proves", Requirement::parse_id)?.or(disproves).or(inherited),
                can_pass: disproves.is_none(),
                pass_needs: fields.list("pass_needs", Node::string)?,
                marks: fields.list("marks", parse_pointer)?,
                at_most: fields.optional("at_most", Node::read)?,
                otherwise: fields.optional("otherwise", Node::string)?,
                may_be_slow: fields.flag("may_be_slow", false)?,
                shows,
                demand: match fields.one_of(&["then", "never", "carries_on", "exits"])? {
                    ("then", node) => Demand::Then(node.each(parse_moment)?),
                    ("never", node) => Demand::Never(parse_moment(node)?),
                    ("exits", node) if node.boolean()? => Demand::Exits,
                    ("exits", node) => return Err(node.expected("true")),
                    (_, node) => Demand::CarriesOn(node.boolean()?),
                },
            })
        })
    }
}

/// Reads text as it is, or a template such as `$repeat`.
fn parse_stderr(node: &Node) -> Result<String, Diagnostic> {
    if node.entries().is_err() {
        return node.string();
    }
    Ok(crate::json::text(&Template::parse(node)?.render(&Variables::default())?))
}

fn parse_pointer(node: &Node) -> Result<String, Diagnostic> {
    let pointer = node.string()?;
    if pointer.starts_with('/') { Ok(pointer) } else { Err(node.expected("a JSON pointer, such as /params/cursor")) }
}

/// Reads a pattern of a moment. An unknown member is refused, because it would match nothing and let `never` pass.
fn parse_moment(node: &Node) -> Result<Pattern, Diagnostic> {
    let members: Vec<&str> = MOMENT_MEMBERS.split(' ').collect();
    for entry in node.entries()? {
        if !entry.key.starts_with('$') && !members.contains(&entry.key.as_str()) {
            return Err(entry.key_place.unknown("key", &entry.key, &members));
        }
    }
    Pattern::parse(node)
}
