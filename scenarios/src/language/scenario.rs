//! A scenario: a picture of a conversation, written once for every revision and transport.

use std::num::NonZeroU32;
use std::time::Duration;

use serde_json::Value;

use super::{Action, Diagnostic, Fields, Node, Pattern, Place, Step, Template, When, background, inputs};
use crate::Revision;
use crate::catalogue::Requirement;
use crate::wire::capability_for;

/// What every document starts with, whichever side it plays.
#[derive(Clone, Debug)]
pub struct Heading {
    pub name: String,
    pub place: Place,
    pub description: Option<String>,
    pub tags: Vec<String>,
    /// The requirement that the expectations stand for.
    pub proves: Option<&'static Requirement>,
    pub when: When,
}

impl Heading {
    /// The version of the language, which a document may state as `format`.
    pub const FORMAT: u32 = 1;

    /// Comes before any other key is read, as a newer document may have any shape.
    pub(super) fn read_format(fields: &mut Fields<'_>) -> Result<(), Diagnostic> {
        match fields.take("format") {
            Some(format) if format.to_value().as_f64() > Some(Self::FORMAT.into()) => Err(format
                .error(format!("this version of mcp-proctor reads only format {}", Self::FORMAT))
                .with_help("the file is for a newer mcp-proctor")),
            Some(format) if format.to_value() != Self::FORMAT => Err(format.expected(&Self::FORMAT.to_string())),
            _ => Ok(()),
        }
    }

    pub fn read(fields: &mut Fields<'_>) -> Result<Heading, Diagnostic> {
        Heading::read_format(fields)?;
        Ok(Heading {
            name: fields.required("name", Node::string)?,
            place: fields.place().clone(),
            description: fields.optional("description", Node::string)?,
            tags: fields.list("tags", Node::string)?,
            proves: fields.optional("proves", Requirement::parse_id)?,
            when: fields.optional("when", When::parse)?.unwrap_or_default(),
        })
    }
}

#[derive(Clone, Debug)]
pub struct Scenario {
    pub heading: Heading,
    /// The scenario needs a connection of its own, made like this.
    pub client: Option<ClientOptions>,
    pub variables: Vec<(String, Template)>,
    pub answers: Vec<Answer>,
    pub timeout: Option<Duration>,
    /// Its share of a load, beside other scenarios.
    pub weight: NonZeroU32,
    pub setup: Vec<Step>,
    pub steps: Vec<Step>,
    /// Played even after a failure.
    pub cleanup: Vec<Step>,
    /// Variables that it reads and does not define, each where it is first read.
    pub inputs: Vec<(String, Place)>,
}

/// How a connection is opened.
#[derive(Clone, Debug)]
pub struct ClientOptions {
    /// Whether the session opens with `initialize` or `server/discover`, or leaves that to the steps.
    pub handshake: bool,
    /// Whether a legacy session opens the GET stream.
    pub listen: bool,
    /// What the client declares, if not everything that it can answer.
    pub capabilities: Option<Template>,
}

impl Default for ClientOptions {
    fn default() -> Self {
        ClientOptions { handshake: true, listen: true, capabilities: None }
    }
}

impl ClientOptions {
    pub fn parse(node: &Node) -> Result<ClientOptions, Diagnostic> {
        Fields::read(node, |fields| {
            Ok(ClientOptions {
                handshake: fields.flag("handshake", true)?,
                listen: fields.flag("listen", true)?,
                capabilities: fields.optional("capabilities", Template::parse)?,
            })
        })
    }
}

/// The client's answer to a server's request for input, in either era.
#[derive(Clone, Debug)]
pub struct Answer {
    pub method: String,
    pub params: Option<Pattern>,
    /// A result, or an error if `is_error`.
    pub reply: Template,
    pub is_error: bool,
}

impl Answer {
    /// Variables that an answer can read: the request's parameters, and content that fits its form.
    pub(crate) const VARIABLES: [&str; 2] = ["params", "sample"];

    pub fn parse(node: &Node) -> Result<Answer, Diagnostic> {
        Fields::read(node, |fields| {
            let method = fields.required("on", Node::string)?;
            let params = fields.optional("params", Pattern::parse)?;
            let (key, reply) = fields.one_of(&["reply", "error"])?;
            Ok(Answer { method, params, reply: Template::parse(reply)?, is_error: key == "error" })
        })
    }
}

impl Scenario {
    /// Reads a built-in scenario that is only a heading, because the harness plays it by other means than steps.
    pub fn parse_heading(node: &Node) -> Result<Scenario, Diagnostic> {
        Ok(Scenario {
            heading: Fields::read(node, Heading::read)?,
            client: None,
            variables: Vec::new(),
            answers: Vec::new(),
            timeout: None,
            weight: NonZeroU32::MIN,
            setup: Vec::new(),
            steps: Vec::new(),
            cleanup: Vec::new(),
            inputs: Vec::new(),
        })
    }

    pub fn parse(node: &Node) -> Result<Scenario, Diagnostic> {
        let templates = |node: &Node| {
            node.entries()?.iter().map(|entry| Ok((entry.key.clone(), Template::parse(&entry.value)?))).collect()
        };
        let mut scenario = Fields::read(node, |fields| {
            Ok(Scenario {
                heading: Heading::read(fields)?,
                client: fields.optional("client", ClientOptions::parse)?,
                variables: fields.optional("variables", templates)?.unwrap_or_default(),
                answers: fields.list("answers", Answer::parse)?,
                timeout: fields.optional("timeout", Node::duration)?,
                weight: fields.optional("weight", Node::read)?.unwrap_or(NonZeroU32::MIN),
                setup: fields.optional("setup", Step::parse_all)?.unwrap_or_default(),
                steps: fields.required("steps", Step::parse_all)?,
                cleanup: fields.optional("cleanup", Step::parse_all)?.unwrap_or_default(),
                inputs: Vec::new(),
            })
        })?;
        background::check(&scenario)?;
        scenario.inputs = inputs::of_scenario(&scenario, node);
        Ok(scenario)
    }

    /// Every step, nested ones included.
    pub fn all_steps(&self) -> Vec<&Step> {
        let mut all = Vec::new();
        self.setup
            .iter()
            .chain(&self.steps)
            .chain(&self.cleanup)
            .for_each(|step| step.walk(&mut |step| all.push(step)));
        all
    }

    /// Every scripted answer, those of single steps included.
    pub fn all_answers(&self) -> impl Iterator<Item = &Answer> {
        let of_steps = self.all_steps().into_iter().flat_map(|step| match &step.action {
            Action::Exchange(exchange) => &exchange.answers[..],
            _ => &[],
        });
        of_steps.chain(&self.answers)
    }

    /// The tools that it, or any of its steps, names under `when`.
    pub fn tools(&self) -> impl Iterator<Item = &String> {
        self.heading.when.tools.iter().chain(self.all_steps().into_iter().flat_map(|step| &step.when.tools))
    }

    /// What a client declares that can answer what this scenario can, and no more.
    pub fn answered_capabilities(&self, revision: Revision) -> impl Iterator<Item = (String, Value)> {
        let names = self.all_answers().filter_map(move |answer| capability_for(&answer.method, revision));
        names.map(|name| (name.to_owned(), serde_json::json!({})))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::yaml;

    fn error(text: &str) -> String {
        Scenario::parse(&yaml(text)).unwrap_err().to_string()
    }

    #[test]
    fn a_typo_is_shown_with_its_line_and_the_nearest_name() {
        for (step, line, hint) in [
            ("  - tool: echo\n    argumnets: {}", 4, "`arguments`"),
            ("  - requets: ping", 3, "`request`"),
            ("  - tool: echo\n    result: { a: { $regx: a } }", 4, "`$regex`"),
            ("  - list: tool", 3, "`tools`"),
            ("  - { request: ping, background: slow }\n  - await: slwo", 4, "`slow`"),
        ] {
            let error = error(&format!("name: a\nsteps:\n{step}"));
            assert!(error.contains(&format!("test.yaml:{line}:")) && error.contains(hint), "{error}");
        }
        assert!(error("name: a\nstpes: []").contains("did you mean `steps`"));
    }

    #[test]
    fn inputs_are_what_is_read_and_not_defined() {
        let text = "name: costs ${x}\nsteps:\n- {tool: a, result: {id: {$capture: id}}}\n- {tool: '${id}${who}', result: {'${key}': 1}}";
        let scenario = Scenario::parse(&yaml(text)).unwrap();
        assert_eq!(scenario.inputs.iter().map(|(name, _)| name).collect::<Vec<_>>(), ["who", "key"]);
    }
}
