//! One step of a scenario. The steps that send something have their many keys in `exchange.rs`.

use std::time::Duration;

use serde_json::Value;

use super::shared::list_of_steps;
use super::{ClientOptions, Exchange, Pattern, Template, Text, Variables, When, inputs};
use crate::catalogue::Requirement;
use crate::yaml::{Diagnostic, Fields, Node, NodeKind, Place};

/// The keys that say what a step does. A step has exactly one of them.
const ACTIONS: [&str; 21] = [
    "request",
    "tool",
    "list",
    "task",
    "notify",
    "send",
    "http",
    "await",
    "cancel",
    "notification",
    "receive",
    "silence",
    "for_each",
    "parallel",
    "group",
    "use",
    "value",
    "wait",
    "connect",
    "disconnect",
    "instance",
];

#[derive(Clone, Debug)]
pub struct Step {
    pub place: Place,
    pub when: When,
    /// The requirement that this step tests, if it is not the one that its block tests.
    pub proves: Option<&'static Requirement>,
    /// It is written as `disproves`: the step tests only a part of the requirement, so it can fail it but not pass it.
    pub can_only_fail: bool,
    /// What a finding says in place of "expected …, found …".
    pub saying: Option<Text>,
    /// What a finding says in place of the requirement's help.
    pub help: Option<String>,
    /// Makes the step a precondition: if it does not hold, the rest of its block is skipped with this reason.
    pub or_skip: Option<String>,
    pub timeout: Option<Duration>,
    pub action: Action,
}

#[derive(Clone, Debug)]
pub enum Action {
    /// Sends something, and checks what comes back.
    Exchange(Box<Exchange>),
    /// Waits for the background step with this label, and checks its expectation.
    Await(String),
    /// Cancels the background step with this label.
    Cancel(String),
    /// Waits for a matching message from the server that no earlier step has taken.
    Receive(Pattern),
    /// Checks that the server has sent no matching message, other than those that earlier steps have taken.
    Silence(Pattern),
    ForEach(Box<ForEach>),
    /// Sends the requests of all these steps before it waits for any reply.
    Parallel(Vec<Step>),
    /// Steps that share a condition. The scenario goes on after them, even if one fails or is skipped.
    Group(Vec<Step>),
    Use(Use),
    /// Matches a value with a pattern, and sends nothing.
    Value {
        value: Template,
        matches: Pattern,
    },
    Wait(Duration),
    /// Switches to the connection with this name, and opens it if it is new. The first is called `main`.
    Connect {
        name: String,
        client: ClientOptions,
    },
    /// Closes the connection with this name.
    Disconnect(String),
    /// Sends the following steps to the replica with this number or, with `restart`, restarts the server.
    Instance(Template),
}

/// Named steps, which are played as if they were written here.
#[derive(Clone, Debug)]
pub struct Use {
    /// Variables that hold for these steps alone.
    pub with: Vec<(String, Template)>,
    pub steps: Vec<Step>,
}

/// A loop.
#[derive(Clone, Debug)]
pub struct ForEach {
    pub items: Template,
    /// The variable that holds the current item.
    pub name: String,
    /// The `where` key: items that do not match it are left out.
    pub filter: Option<Pattern>,
    /// The most items to use, picked evenly from the list.
    pub limit: Option<usize>,
    pub steps: Vec<Step>,
}

impl Step {
    pub fn parse(node: &Node) -> Result<Step, Diagnostic> {
        Fields::read(node, |fields| {
            let disproves = fields.optional("disproves", Requirement::parse_id)?;
            let step = Step {
                place: fields.place().clone(),
                when: fields.optional("when", When::parse)?.unwrap_or_default(),
                proves: disproves.or(fields.optional("proves", Requirement::parse_id)?),
                can_only_fail: disproves.is_some(),
                saying: fields.optional("saying", Text::parse)?,
                help: fields.optional("help", Node::string)?,
                or_skip: fields.optional("or_skip", Node::string)?,
                timeout: fields.optional("timeout", Node::duration)?,
                action: Action::read(fields)?,
            };
            if step.can_only_fail && !step.inner_steps().is_empty() {
                return Err(step.place.error("`disproves` is only for a single step, and not for a block"));
            }
            if let Action::Parallel(_) = step.action {
                step.refuse_eventually()?;
            }
            Ok(step)
        })
    }

    /// Reads a list of at least one step.
    pub(super) fn parse_all(node: &Node) -> Result<Vec<Step>, Diagnostic> {
        list_of_steps(node)?.iter().map(Step::parse).collect()
    }

    fn refuse_eventually(&self) -> Result<(), Diagnostic> {
        match &self.action {
            Action::Exchange(exchange) if exchange.eventually.is_some() => {
                Err(self.place.error("`eventually` waits for each reply, so it cannot be inside `parallel`"))
            }
            _ => self.inner_steps().iter().try_for_each(Step::refuse_eventually),
        }
    }

    fn inner_steps(&self) -> &[Step] {
        match &self.action {
            Action::ForEach(each) => &each.steps,
            Action::Parallel(steps) | Action::Group(steps) | Action::Use(Use { steps, .. }) => steps,
            _ => &[],
        }
    }

    /// Visits this step, and then each step inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Step)) {
        visit(self);
        for step in self.inner_steps() {
            step.walk(visit);
        }
    }
}

impl Action {
    fn read(fields: &mut Fields<'_>) -> Result<Action, Diagnostic> {
        let (key, node) = fields.one_of(&ACTIONS)?;
        Ok(match key {
            "await" => Action::Await(node.string()?),
            "cancel" => Action::Cancel(node.string()?),
            "notification" => Action::Receive(message_pattern(node, fields.take("params"))?),
            "receive" => Action::Receive(Pattern::parse(node)?),
            "silence" => Action::Silence(parse_silence(node)?),
            "for_each" => Action::ForEach(Box::new(ForEach {
                items: Template::parse(&loop_items(node))?,
                name: fields.optional("as", Node::string)?.unwrap_or_else(|| "item".to_owned()),
                filter: fields.optional("where", Pattern::parse)?,
                limit: fields.optional("limit", |node| node.count(0))?,
                steps: fields.required("steps", Step::parse_all)?,
            })),
            "parallel" => Action::Parallel(Step::parse_all(node)?),
            "group" => Action::Group(Step::parse_all(node)?),
            "use" => Action::Use(Use::read(fields)?),
            "value" => {
                Action::Value { value: Template::parse(node)?, matches: fields.required("matches", Pattern::parse)? }
            }
            "wait" => Action::Wait(node.duration()?),
            "connect" => Action::Connect {
                name: node.string()?,
                client: fields.optional("client", ClientOptions::parse)?.unwrap_or_default(),
            },
            "instance" => Action::Instance(Template::parse(node)?),
            "disconnect" => Action::Disconnect(node.string()?),
            _ => Action::Exchange(Box::new(Exchange::read(key, node, fields)?)),
        })
    }
}

impl Use {
    pub fn render_with(&self, variables: &Variables) -> Result<Vec<(String, Value)>, Diagnostic> {
        self.with.iter().map(|(name, template)| Ok((name.clone(), template.render(variables)?))).collect()
    }

    /// [`super::shared::join`] has put the named steps under `steps`.
    fn read(fields: &mut Fields<'_>) -> Result<Use, Diagnostic> {
        let steps = fields.required("steps", Ok)?;
        let with = fields.optional("with", |with| {
            inputs::require_read(with.entries()?, steps)?;
            with.each_entry(Template::parse)
        })?;
        Ok(Use { with: with.unwrap_or_default(), steps: Step::parse_all(steps)? })
    }
}

/// Builds the pattern `{ method: …, params: … }`.
fn message_pattern(method: &Node, params: Option<&Node>) -> Result<Pattern, Diagnostic> {
    // A pattern could be anything, but a method must be text.
    method.as_str()?;
    let mut members = vec![("method", method)];
    if let Some(params) = params {
        members.push(("params", params));
    }
    Pattern::parse(&Node::map(&method.place, members))
}

fn parse_silence(node: &Node) -> Result<Pattern, Diagnostic> {
    match &node.kind {
        // An empty map matches every message.
        NodeKind::Scalar(Value::Bool(true)) => Pattern::parse(&Node::map(&node.place, [])),
        NodeKind::Scalar(Value::String(_)) => message_pattern(node, None),
        NodeKind::Map(_) => Pattern::parse(node),
        _ => Err(node.expected("true, a method, or a pattern of a message")),
    }
}

/// Returns the value of `for_each`, with the short form `tools` written out as `${tools}`.
pub(super) fn loop_items(node: &Node) -> Node {
    match node.as_str() {
        Ok(name) if !name.contains("${") => Node::of_value(&node.place, &format!("${{{name}}}").into()),
        _ => node.clone(),
    }
}
