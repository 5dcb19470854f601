//! One `on:` step: what it matches, and what it then does.

use serde_json::Value;

use super::Action;
use crate::language::{Diagnostic, Fields, Node, NodeKind, Pattern, Place, When};

/// Every word and method that `on` and `sending` know, so that a near miss can be told from a method of one's own.
const WORDS: &str = "any request notification response batch unparsable start end GET POST DELETE OPTIONS \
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
    /// Any one of these sets the step off.
    pub on: Vec<Trigger>,
    /// Patterns for the variables that describe the input, such as `params` and `headers`.
    pub patterns: Vec<(&'static str, Pattern)>,
    pub conditions: Vec<When>,
    /// If there are any, the step acts on what the server sends because of the input, and not on the input.
    pub sending: Vec<Sending>,
    /// A pattern for the number of times, from 1, that all else has matched.
    pub nth: Option<Pattern>,
    /// Whether that number counts over all connections and sessions.
    pub overall: bool,
    /// The actions for the first time, the second and so on. The last ones repeat.
    pub turns: Vec<Vec<Action>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trigger {
    Any,
    Request,
    Notification,
    Response,
    Batch,
    Unparsable,
    Start,
    End,
    Http(http::Method),
    Method(String),
}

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
    /// Whatever carries the status and headers of an HTTP response.
    Head,
    Priming,
    Endpoint,
    Status(u16),
    Method(String),
    Message(Pattern),
}

impl Step {
    pub fn parse(node: &Node, inherited: &When) -> Result<Step, Diagnostic> {
        Fields::read(node, |fields| {
            let on = fields.required("on", |node| node.each(Trigger::parse))?;
            let mut patterns = Vec::new();
            for key in ["tool", "arguments", "params", "message", "text", "http", "path"] {
                patterns.extend(fields.optional(key, Pattern::parse)?.map(|pattern| (key, pattern)));
            }
            let headers = fields.optional("headers", |node| Pattern::parse(&node.with_lower_case_keys()))?;
            patterns.extend(headers.map(|pattern| ("headers", pattern)));
            let conditions = [inherited.clone()].into_iter().chain(fields.optional("when", When::parse)?).collect();
            let mut sending = fields.list("sending", Sending::parse)?;
            let (nth, overall) = (fields.optional("nth", Pattern::parse)?, fields.flag("overall", false)?);
            let sequence = fields.list("sequence", Action::parse_group)?;
            let always = Action::read_all(fields)?;
            let mut turns: Vec<_> = sequence.into_iter().map(|turn| [always.clone(), turn].concat()).collect();
            if turns.is_empty() {
                turns.push(always);
            }
            if sending.is_empty() && turns.iter().flatten().any(|action| matches!(action, Action::EditResult(_))) {
                sending.push(Sending::Result);
            }
            Ok(Step { place: fields.place().clone(), on, patterns, conditions, sending, nth, overall, turns })
        })
        .and_then(Step::checked)
    }

    fn checked(self) -> Result<Step, Diagnostic> {
        let mut actions = self.turns.iter().flatten();
        let misplaced = match self.sending.is_empty() {
            true => actions.find_map(Action::only_for_output).map(|key| format!("`{key}` needs `sending` beside it")),
            false => actions.find_map(Action::only_for_input).map(|key| format!("`{key}` cannot stand with `sending`")),
        };
        match misplaced {
            Some(message) => Err(self.place.error(message)),
            None if self.turns.iter().all(Vec::is_empty) => {
                Err(self.place.error("this step does nothing").with_help("add an action, such as `reply`"))
            }
            None => Ok(self),
        }
    }

    /// The actions for the `nth` time, counted from 1.
    pub fn actions(&self, nth: usize) -> &[Action] {
        &self.turns[nth.clamp(1, self.turns.len()) - 1]
    }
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
            _ => Trigger::Method(method(node)?),
        })
    }
}

impl Sending {
    fn parse(node: &Node) -> Result<Sending, Diagnostic> {
        Ok(match &node.kind {
            NodeKind::Scalar(Value::Number(_)) => Sending::Status(node.read()?),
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
                _ => Sending::Method(method(node)?),
            },
            _ => Sending::Message(Pattern::parse(node)?),
        })
    }
}

fn method(node: &Node) -> Result<String, Diagnostic> {
    let name = node.as_str()?;
    let distance = |word: &&str| strsim::damerau_levenshtein(&word.to_lowercase(), &name.to_lowercase());
    match WORDS.split(' ').min_by_key(distance).filter(|word| *word != name && distance(word) <= 2) {
        Some(word) => Err(node.error(format!("unknown method `{name}`")).with_help(format!(
            "did you mean `{word}`? If not, match it with a pattern on the message: {{ method: {name} }}"
        ))),
        None => Ok(name.to_owned()),
    }
}
