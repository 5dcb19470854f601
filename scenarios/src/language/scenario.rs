//! A scenario: a test of a server, written once and played in every revision and over every transport.

use std::num::NonZeroU32;
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::{Action, Answer, ClientOptions, Heading, Step, Template, Variables, background, inputs};
use crate::revision::Revision;
use crate::wire::capability_for;
use crate::yaml::{Diagnostic, Fields, Node, Place};

/// One document of a scenario file. `docs/scenarios.md` describes its keys.
#[derive(Clone, Debug)]
pub struct Scenario {
    pub heading: Heading,
    /// If present, the scenario gets a connection of its own, opened with these options.
    pub client: Option<ClientOptions>,
    /// Default values, for the variables that the user does not give.
    pub variables: Vec<(String, Template)>,
    /// How many of `variables`, from the first on, come from a row of `cases`. The user cannot override those.
    #[doc(hidden)]
    pub variables_of_row: usize,
    pub answers: Vec<Answer>,
    /// How long to wait for each reply.
    pub timeout: Option<Duration>,
    /// How often `bench` plays this scenario, relative to the others.
    pub weight: NonZeroU32,
    pub setup: Vec<Step>,
    pub steps: Vec<Step>,
    /// Steps that are played last, even after a failure.
    pub cleanup: Vec<Step>,
    /// The variables that the scenario reads and does not define, each with the first place that reads it.
    pub inputs: Vec<(String, Place)>,
}

#[doc(hidden)]
impl Scenario {
    pub fn parse(node: &Node) -> Result<Scenario, Diagnostic> {
        let mut scenario = Fields::read(node, |fields| {
            let heading = Heading::read(fields)?;
            // A suite has dealt with these by now. They are asked for, so that a misspelt one gets a hint.
            for key in ["cases", "include", "define"] {
                if let Some(node) = fields.take(key) {
                    return Err(node.error(format!("`{key}` works only in a file that is loaded as a suite")));
                }
            }
            Ok(Scenario {
                heading,
                client: fields.optional("client", ClientOptions::parse)?,
                variables: fields.optional("variables", |node| node.each_entry(Template::parse))?.unwrap_or_default(),
                variables_of_row: 0,
                answers: fields.list("answers", Answer::parse)?,
                timeout: fields.optional("timeout", Node::duration)?,
                weight: fields
                    .optional("weight", |node| node.number_in(1..=u32::MAX))?
                    .and_then(NonZeroU32::new)
                    .unwrap_or(NonZeroU32::MIN),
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

    /// Reads a built-in scenario that has only a heading, because its steps are written in Rust.
    pub fn parse_heading(node: &Node) -> Result<Scenario, Diagnostic> {
        Ok(Scenario {
            heading: Fields::read(node, Heading::read)?,
            client: None,
            variables: Vec::new(),
            variables_of_row: 0,
            answers: Vec::new(),
            timeout: None,
            weight: NonZeroU32::MIN,
            setup: Vec::new(),
            steps: Vec::new(),
            cleanup: Vec::new(),
            inputs: Vec::new(),
        })
    }

    /// Sets the scenario's variables, apart from those that the user has `given`. They may read each other in any order.
    pub fn set_variables(&self, variables: &mut Variables, given: &Map<String, Value>) -> Result<(), Diagnostic> {
        let (of_row, defaults) = self.variables.split_at(self.variables_of_row);
        let mut unset: Vec<_> =
            of_row.iter().chain(defaults.iter().filter(|(name, _)| !given.contains_key(name))).collect();
        while !unset.is_empty() {
            let waits_for_another = |(name, template): &&(String, Template)| {
                let is_unset = |read: &String| read != name && unset.iter().any(|(other, _)| other == read);
                template.reads().iter().any(|(read, _)| is_unset(read))
            };
            // Where they read each other in a circle, the first reports what it lacks.
            let (name, template) = unset.remove(unset.iter().position(|it| !waits_for_another(it)).unwrap_or(0));
            let value = template.render(variables)?;
            variables.set(name, value);
        }
        Ok(())
    }

    /// Whether the scenario reads this variable, and does not define it.
    pub fn reads(&self, variable: &str) -> bool {
        self.inputs.iter().any(|(name, _)| name == variable)
    }

    /// Returns every step in the order of playing, including those inside loops and groups.
    pub fn all_steps(&self) -> Vec<&Step> {
        let mut all = Vec::new();
        for step in self.setup.iter().chain(&self.steps).chain(&self.cleanup) {
            step.walk(&mut |step| all.push(step));
        }
        all
    }

    /// Returns the answers of every step, and then the scenario's own.
    pub fn all_answers(&self) -> impl Iterator<Item = &Answer> {
        let of_steps = self.all_steps().into_iter().flat_map(|step| match &step.action {
            Action::Exchange(exchange) => &exchange.answers[..],
            _ => &[],
        });
        of_steps.chain(&self.answers)
    }

    /// Returns the tools that are named in the `when` of the scenario or of any step.
    pub fn tools(&self) -> impl Iterator<Item = &String> {
        self.heading.when.tools.iter().chain(self.all_steps().into_iter().flat_map(|step| &step.when.tools))
    }

    /// Returns the client capabilities that the scenario has answers for, as members of `capabilities`.
    pub fn answered_capabilities(&self, revision: Revision) -> impl Iterator<Item = (String, Value)> {
        let names = self.all_answers().filter_map(move |answer| capability_for(&answer.method, revision));
        names.map(|name| (name.to_owned(), json!({})))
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
            ("  - tool: echo\n    follow: no", 4, "true or false"),
            ("  - for_each: [1]\n    limit: -1", 4, "a whole number of at least 0"),
            ("  - wait: 500000000000y", 3, "at most a year"),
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
