//! One step of a script: which messages it applies to, and the actions that it then runs.

use serde_json::Value;

use super::Action;
use crate::language::{Pattern, When};
use crate::yaml::{Diagnostic, Fields, Node, NodeKind, Place};

/// Every keyword and method that `on` and `sending` know. Other methods are allowed, unless they look like a typo.
const KNOWN_NAMES: &str = "any request notification response batch unparsable start end GET POST DELETE OPTIONS \
    result error input_required head priming endpoint initialize ping server/discover subscriptions/listen \
    tools/list tools/call prompts/list prompts/get resources/list resources/templates/list resources/read \
    resources/subscribe resources/unsubscribe completion/complete logging/setLevel tasks/get tasks/update tasks/cancel \
    tasks/list tasks/result sampling/createMessage elicitation/create roots/list notifications/initialized \
    notifications/cancelled notifications/progress notifications/message notifications/roots/list_changed \
    notifications/tools/list_changed notifications/prompts/list_changed notifications/resources/list_changed \
    notifications/resources/updated notifications/subscriptions/acknowledged notifications/elicitation/complete \
    notifications/tasks notifications/tasks/status";

#[derive(Clone, Debug)]
pub struct Step {
    pub place: Place,
    /// The step applies to an input that matches any of these.
    pub on: Vec<Trigger>,
    /// Patterns for the variables that describe the input, such as `params` and `headers`.
    pub patterns: Vec<(&'static str, Pattern)>,
    /// The `when` of the document, and that of the step.
    pub conditions: Vec<When>,
    /// If not empty, the step acts on these messages that the mock sends in return, and not on the input.
    pub sending: Vec<Sending>,
    /// A pattern for how many times the rest of the step has matched, counted from 1.
    pub nth: Option<Pattern>,
    /// Whether `nth` counts across all connections and sessions, and not in each separately.
    pub overall: bool,
    /// The actions for the first match, the second and so on. The last list is used for all later matches.
    pub turns: Vec<Vec<Action>>,
}

/// A value of `on`: a kind of input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trigger {
    Any,
    Request,
    Notification,
    Response,
    Batch,
    /// Input that is not JSON.
    Unparsable,
    /// The client's input starts, over stdio or in memory.
    Start,
    /// The client's input ends, over stdio or in memory.
    End,
    Http(http::Method),
    Method(String),
}

/// A value of `sending`: a kind of output.
#[derive(Clone, Debug)]
pub enum Sending {
    Any,
    /// A JSON-RPC response, or an HTTP response that has no message.
    Response,
    /// A result other than an input-required one.
    Result,
    InputRequired,
    Error,
    Request,
    Notification,
    /// The first part of an HTTP response, which has its status and headers.
    Head,
    /// The empty SSE event that opens a stream, so that the client has an id to resume from.
    Priming,
    /// The event with which the old HTTP+SSE transport tells the client where to post.
    Endpoint,
    Status(u16),
    Method(String),
    Message(Pattern),
}

impl Step {
    /// Reads a step of a document whose own condition is `inherited`.
    pub fn parse(node: &Node, inherited: &When) -> Result<Step, Diagnostic> {
        let mut step = Fields::read(node, |fields| {
            Ok(Step {
                place: fields.place().clone(),
                on: fields.required("on", |node| node.each(Trigger::parse))?,
                patterns: read_patterns(fields)?,
                conditions: [inherited.clone()].into_iter().chain(fields.optional("when", When::parse)?).collect(),
                sending: fields.list("sending", Sending::parse)?,
                nth: fields.optional("nth", Pattern::parse)?,
                overall: fields.flag("overall", false)?,
                turns: read_turns(fields)?,
            })
        })?;
        // `edit_result` can only mean the result that the mock sends.
        if step.sending.is_empty() && step.all_actions().any(|action| matches!(action, Action::EditResult(_))) {
            step.sending.push(Sending::Result);
        }
        step.check_actions()?;
        Ok(step)
    }

    fn check_actions(&self) -> Result<(), Diagnostic> {
        if self.all_actions().next().is_none() {
            return Err(self.place.error("this step does nothing").with_help("add an action, such as `reply`"));
        }
        if self.sending.is_empty() {
            if let Some(key) = self.all_actions().find_map(Action::only_for_output) {
                let error = self.place.error(format!("`{key}` changes what the mock sends, so it needs `sending`"));
                return Err(error.with_help("add `sending: response` to this step"));
            }
        } else if let Some(key) = self.all_actions().find_map(Action::only_for_input) {
            let error = self.place.error(format!("`{key}` cannot be used together with `sending`"));
            return Err(error.with_help(format!("move `{key}` to a step of its own")));
        }
        Ok(())
    }

    fn all_actions(&self) -> impl Iterator<Item = &Action> {
        self.turns.iter().flatten()
    }

    /// Returns the actions for the `nth` match, counted from 1.
    pub fn actions(&self, nth: usize) -> &[Action] {
        &self.turns[nth.clamp(1, self.turns.len()) - 1]
    }
}

fn read_patterns(fields: &mut Fields<'_>) -> Result<Vec<(&'static str, Pattern)>, Diagnostic> {
    let mut patterns = Vec::new();
    for key in ["tool", "arguments", "params", "message", "text", "http", "path"] {
        if let Some(node) = fields.take(key) {
            patterns.push((key, Pattern::parse(node)?));
        }
    }
    if let Some(node) = fields.take("headers") {
        patterns.push(("headers", Pattern::parse(&node.with_lower_case_keys())?));
    }
    Ok(patterns)
}

/// Reads the actions for each match: the step's own, followed by one item of its `sequence`.
fn read_turns(fields: &mut Fields<'_>) -> Result<Vec<Vec<Action>>, Diagnostic> {
    let sequence = fields.list("sequence", Action::parse_group)?;
    let every_time = Action::read_all(fields)?;
    if sequence.is_empty() {
        return Ok(vec![every_time]);
    }
    Ok(sequence.into_iter().map(|turn| [every_time.clone(), turn].concat()).collect())
}

impl Trigger {
    fn parse(node: &Node) -> Result<Trigger, Diagnostic> {
        Ok(match node.as_str()? {
            "any" => Trigger::Any,
            "request" => Trigger::Request,
            "notification" => Trigger::Notification,
            "response" => Trigger::Response,
            "batch" => Trigger::Batch,
            "unparsable" => Trigger::Unparsable,
            "start" => Trigger::Start,
            "end" => Trigger::End,
            "GET" | "POST" | "DELETE" | "OPTIONS" => Trigger::Http(node.parse()?),
            _ => Trigger::Method(parse_method(node)?),
        })
    }
}

impl Sending {
    fn parse(node: &Node) -> Result<Sending, Diagnostic> {
        Ok(match &node.kind {
            NodeKind::Scalar(Value::Number(_)) => Sending::Status(node.number_in(0..=u16::MAX)?),
            NodeKind::Scalar(_) => match node.as_str()? {
                "any" => Sending::Any,
                "response" => Sending::Response,
                "result" => Sending::Result,
                "input_required" => Sending::InputRequired,
                "error" => Sending::Error,
                "request" => Sending::Request,
                "notification" => Sending::Notification,
                "head" => Sending::Head,
                "priming" => Sending::Priming,
                "endpoint" => Sending::Endpoint,
                _ => Sending::Method(parse_method(node)?),
            },
            _ => Sending::Message(Pattern::parse(node)?),
        })
    }
}

/// Reads the name of a method. One that is nearly a known name is refused, because the step would never apply.
fn parse_method(node: &Node) -> Result<String, Diagnostic> {
    let name = node.as_str()?;
    let distance = |known: &str| strsim::damerau_levenshtein(&known.to_lowercase(), &name.to_lowercase());
    if let Some(nearest) = KNOWN_NAMES.split(' ').min_by_key(|known| distance(known))
        && nearest != name
        && distance(nearest) <= 2
    {
        return Err(node.error(format!("unknown method `{name}`")).with_help(format!(
            "did you mean `{nearest}`? If not, match it with a pattern on the message: {{ method: {name} }}"
        )));
    }
    Ok(name.to_owned())
}
