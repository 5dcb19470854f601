//! One step of a scenario that is played against a server.

use std::time::Duration;

use serde::Deserialize;

use super::{
    Answer, ClientOptions, Diagnostic, Expectation, Fields, Node, NodeKind, Pattern, Place, Template, Text, When,
};
use crate::catalogue::Requirement;
use crate::wire::Listing;

const ACTIONS: [&str; 20] = [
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
    /// The requirement that this step's expectation stands for, if not the scenario's.
    pub proves: Option<&'static Requirement>,
    /// The step is a precondition: if it does not hold, the rest of its block is skipped for this reason.
    pub or_skip: Option<String>,
    pub timeout: Option<Duration>,
    pub action: Action,
}

#[derive(Clone, Debug)]
pub enum Action {
    Exchange(Box<Exchange>),
    /// Waits for the exchange that was left running under this label, and checks its expectation.
    Await(String),
    /// Cancels the exchange that was left running under this label, as the revision and transport want it.
    Cancel(String),
    /// Waits for a message from the server that no earlier step took.
    Receive(Pattern),
    /// After a round trip, no message that is still untaken matches.
    Silence(Pattern),
    ForEach(Box<ForEach>),
    /// Starts every exchange within before waiting for any.
    Parallel(Vec<Step>),
    /// Steps that share a condition, and that fail or are skipped without ending the scenario.
    Group(Vec<Step>),
    Value {
        value: Template,
        matches: Pattern,
    },
    Wait(Duration),
    /// Turns to the connection of this name, and opens it if it is new. The first is `main`.
    Connect {
        name: String,
        client: ClientOptions,
    },
    /// Ends the connection of this name.
    Disconnect(String),
    /// Sends what follows to the instance of the server with this number, or restarts the server.
    Instance(Template),
}

#[derive(Clone, Debug)]
pub struct ForEach {
    pub items: Template,
    /// The variable that holds each item.
    pub name: String,
    pub filter: Option<Pattern>,
    pub limit: Option<usize>,
    pub steps: Vec<Step>,
}

/// Something sent, and what should come back.
#[derive(Clone, Debug)]
pub struct Exchange {
    pub payload: Payload,
    /// Laid over the whole message, after the session has built it.
    pub envelope: Option<Template>,
    /// Laid over the HTTP headers, after the session has built them.
    pub headers: Option<Template>,
    pub spelling: Vec<Spelling>,
    /// The step breaks the protocol on purpose.
    pub invalid: bool,
    /// Go on without waiting, and keep the exchange under this label.
    pub background: Option<String>,
    /// Answer input-required results and try again, until a final result comes.
    pub follow: bool,
    /// Drop the reply's stream at its first event with an id, and resume it.
    pub interrupt: bool,
    pub answers: Vec<Answer>,
    /// The server may work for as long as it likes, so running out of patience is not its fault.
    pub may_be_slow: bool,
    /// The requirement that is broken if no reply comes, where a closer one than the general duty to answer fits.
    pub unanswered: Option<&'static Requirement>,
    /// A latency budget.
    pub within: Option<Duration>,
    /// The variable that keeps all that came back.
    pub save: Option<String>,
    pub expect: Expectation,
}

#[derive(Clone, Debug)]
pub enum Payload {
    Request {
        method: Text,
        params: Option<Template>,
    },
    Tool {
        name: Text,
        arguments: Option<Template>,
        params: Option<Template>,
    },
    /// Every page of a list, as one result.
    List(Text),
    /// Follows the task with this id to its end. The last `tasks/get` is the reply.
    Task(Text),
    Notification {
        method: Text,
        params: Option<Template>,
    },
    /// Text is sent as it is, a list of numbers as those bytes, and anything else as JSON.
    Raw(Template),
    Http {
        method: Text,
        path: Option<Text>,
        body: Option<Template>,
    },
}

/// Legal ways to write the same message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Spelling {
    /// Spaces around the message and between its tokens.
    Spaced,
    /// `\u` escapes for all that is not ASCII, and `\/` for a slash.
    Escaped,
    /// Members in reverse order.
    Reversed,
    /// The line ends with CR LF.
    Crlf,
    /// The bytes arrive in pieces, cut inside a character where there is one. HTTP sends them as chunks.
    Pieces,
    /// Header names in Title-Case.
    TitleCase,
}

impl Step {
    pub fn parse(node: &Node) -> Result<Step, Diagnostic> {
        Fields::read(node, |fields| {
            Ok(Step {
                place: fields.place().clone(),
                when: fields.optional("when", When::parse)?.unwrap_or_default(),
                proves: fields.optional("proves", Requirement::parse_id)?,
                or_skip: fields.optional("or_skip", Node::string)?,
                timeout: fields.optional("timeout", Node::duration)?,
                action: Action::read(fields)?,
            })
        })
    }

    pub(super) fn parse_all(node: &Node) -> Result<Vec<Step>, Diagnostic> {
        match &node.kind {
            NodeKind::List(items) if !items.is_empty() => node.each(Step::parse),
            _ => Err(node.expected("a list of steps")),
        }
    }

    /// Visits this step and all within it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Step)) {
        visit(self);
        let inner = match &self.action {
            Action::ForEach(each) => &each.steps[..],
            Action::Parallel(steps) | Action::Group(steps) => steps,
            _ => &[],
        };
        inner.iter().for_each(|step| step.walk(visit));
    }
}

impl Action {
    fn read(fields: &mut Fields<'_>) -> Result<Action, Diagnostic> {
        let (key, node) = fields.one_of(&ACTIONS)?;
        Ok(match key {
            "await" => Action::Await(node.string()?),
            "cancel" => Action::Cancel(node.string()?),
            "notification" => {
                node.as_str()?;
                let params = fields.take("params").map(|params| ("params", params));
                Action::Receive(Pattern::parse(&Node::map(&node.place, [("method", node)].into_iter().chain(params)))?)
            }
            "receive" => Action::Receive(Pattern::parse(node)?),
            "silence" => Action::Silence(match &node.kind {
                NodeKind::Scalar(serde_json::Value::Bool(true)) => Pattern::parse(&Node::map(&node.place, []))?,
                NodeKind::Scalar(serde_json::Value::String(_)) => {
                    Pattern::parse(&Node::map(&node.place, [("method", node)]))?
                }
                NodeKind::Map(_) => Pattern::parse(node)?,
                _ => return Err(node.expected("true, a method, or a pattern of a message")),
            }),
            "for_each" => Action::ForEach(Box::new(ForEach {
                items: Template::parse(&as_reference(node))?,
                name: fields.optional("as", Node::string)?.unwrap_or_else(|| "item".to_owned()),
                filter: fields.optional("where", Pattern::parse)?,
                limit: fields.optional("limit", Node::read)?,
                steps: fields.required("steps", Step::parse_all)?,
            })),
            "parallel" => Action::Parallel(Step::parse_all(node)?),
            "group" => Action::Group(Step::parse_all(node)?),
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
            _ => Action::Exchange(Box::new(Exchange::read(Payload::read(key, node, fields)?, fields)?)),
        })
    }
}

/// `for_each: tools` is short for `for_each: ${tools}`.
pub(super) fn as_reference(node: &Node) -> Node {
    match node.as_str() {
        Ok(name) if !name.contains("${") => {
            Node { place: node.place.clone(), kind: NodeKind::Scalar(format!("${{{name}}}").into()) }
        }
        _ => node.clone(),
    }
}

impl Payload {
    fn read(key: &str, node: &Node, fields: &mut Fields<'_>) -> Result<Payload, Diagnostic> {
        let mut template = |key| fields.optional(key, Template::parse);
        Ok(match key {
            "request" => Payload::Request { method: Text::parse(node)?, params: template("params")? },
            "tool" => Payload::Tool {
                name: Text::parse(node)?,
                arguments: template("arguments")?,
                params: template("params")?,
            },
            "task" => Payload::Task(Text::parse(node)?),
            "notify" => Payload::Notification { method: Text::parse(node)?, params: template("params")? },
            "send" => Payload::Raw(Template::parse(node)?),
            "http" => Payload::Http {
                method: Text::parse(node)?,
                body: template("content")?,
                path: fields.optional("path", Text::parse)?,
            },
            _ => {
                let (name, known) = (Text::parse(node)?, [&Listing::ALL.map(Listing::name)[..], &["tasks"]].concat());
                match name.literal() {
                    Some(name) if !known.contains(&name) => {
                        return Err(node.place.unknown("list", name, &known));
                    }
                    _ => Payload::List(name),
                }
            }
        })
    }
}

impl Exchange {
    pub fn may_call_tool(&self) -> bool {
        match &self.payload {
            Payload::Request { method, .. } => method.literal().is_none_or(|method| method == "tools/call"),
            payload => matches!(payload, Payload::Tool { .. }),
        }
    }

    fn read(payload: Payload, fields: &mut Fields<'_>) -> Result<Exchange, Diagnostic> {
        Ok(Exchange {
            envelope: fields.optional("envelope", parse_envelope)?,
            headers: fields.optional("headers", |node| Template::parse(&node.with_lower_case_keys()))?,
            spelling: fields.list("spelling", Node::read)?,
            invalid: fields.flag("invalid", matches!(payload, Payload::Raw(_)))?,
            background: fields.optional("background", Node::string)?,
            follow: fields.flag("follow", true)?,
            interrupt: fields.flag("interrupt", false)?,
            answers: fields.list("answers", Answer::parse)?,
            may_be_slow: fields.flag("may_be_slow", false)?,
            unanswered: fields.optional("unanswered", Requirement::parse_id)?,
            within: fields.optional("within", Node::duration)?,
            save: fields.optional("save", Node::string)?,
            expect: Expectation::read(fields)?,
            payload,
        })
    }
}

fn parse_envelope(node: &Node) -> Result<Template, Diagnostic> {
    match node.get("jsonrpc").filter(|version| version.to_value() == 2.0) {
        Some(version) => Err(version.error("`2.0` is a number here").with_help("write it in quotes: \"2.0\"")),
        None => Template::parse(node),
    }
}
