//! What a step of a script does. Its actions run in the order in which they are written.
//!
//! They act on the current message: the one that the client sent or, in a step with `sending`, the one that the mock
//! is about to send.

use regex::bytes::Regex;
use serde::Deserialize;

use super::{Delay, Replies};
use crate::language::{Template, Text};
use crate::yaml::{Diagnostic, Entry, Fields, Node};

/// The key of each action, and `do`, which holds a list of more actions.
const KEYS: &str = "do reply error respond notify progress log ask send write edit edit_result edit_headers replace \
    status sse pieces form to pass drop set share delay stall close reset exit";

#[derive(Clone, Debug)]
pub enum Action {
    /// Answers the request with this result.
    Reply(Template),
    /// Answers the request with this error.
    Error(Template),
    /// Answers with a whole HTTP response.
    Respond {
        status: u16,
        headers: Option<Template>,
        body: Option<Template>,
    },
    Notify {
        method: Text,
        params: Option<Template>,
    },
    /// Sends a progress notification about the request.
    Progress(Template),
    /// Sends a log message.
    Log(Template),
    /// Asks the client for input.
    Ask(Vec<Ask>),
    /// Sends a message exactly as it is written, however invalid.
    Send(Template),
    /// Writes bytes, without the newline or SSE fields that frame a message.
    Write(Template),
    /// Edits the current message.
    Edit(Template),
    EditResult(Template),
    EditHeaders(Template),
    /// Edits the bytes of the current message with a regular expression.
    Replace(Replacement),
    /// Changes the HTTP status.
    Status(u16),
    /// Edits the fields of the SSE event that carries the current message.
    Sse(Template),
    /// Writes the current message in pieces of this many bytes.
    Pieces(usize),
    /// Chooses between JSON and a stream for the HTTP response.
    Form(Replies),
    /// Chooses who gets the messages that are sent after this.
    To(Audience),
    /// Lets the current message through now, before the remaining actions.
    Pass,
    /// Discards the current message.
    Drop,
    /// Sets variables for this connection or session or, if `shared` is true, for all of them.
    Set {
        variables: Template,
        shared: bool,
    },
    Delay(Delay),
    /// Waits until the client goes away, as a server that hangs.
    Stall,
    /// Closes the stream or the connection cleanly.
    Close,
    /// Breaks the connection off.
    Reset,
    /// Ends the process with this exit status.
    Exit(u8),
}

/// A request for input. The client's answer is stored in the variable `key`.
#[derive(Clone, Debug)]
pub struct Ask {
    pub key: String,
    pub method: String,
    pub params: Option<Template>,
}

#[derive(Clone, Debug)]
pub struct Replacement {
    pub regex: Regex,
    pub with: Template,
}

/// Which streams get a message that a step sends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Audience {
    /// The stream of the request that set the step off.
    #[default]
    Caller,
    /// The caller's GET streams and subscriptions.
    Listening,
    /// Every other stream that is open, whoever it belongs to.
    Others,
}

impl Action {
    /// Reads a map of actions, or a list of such maps.
    pub(super) fn parse_group(node: &Node) -> Result<Vec<Action>, Diagnostic> {
        Ok(node.each(|node| Fields::read(node, Action::read_all))?.concat())
    }

    /// Reads the keys of a map that are actions, in the order in which they are written.
    pub(super) fn read_all(fields: &mut Fields<'_>) -> Result<Vec<Action>, Diagnostic> {
        let present: Vec<&str> = KEYS.split(' ').filter(|key| fields.take(key).is_some()).collect();
        let mut actions = Vec::new();
        for entry in fields.node().entries()? {
            if entry.key == "do" {
                actions.extend(Action::parse_group(&entry.value)?);
            } else if present.contains(&entry.key.as_str()) {
                actions.push(Action::parse(&entry.key, &entry.value)?);
            }
        }
        Ok(actions)
    }

    fn parse(key: &str, node: &Node) -> Result<Action, Diagnostic> {
        let if_true = |action| if node.to_value() == true { Ok(action) } else { Err(node.expected("true")) };
        Ok(match key {
            "reply" => Action::Reply(Template::parse(node)?),
            "error" => Action::Error(parse_object(node)?),
            "respond" => Fields::read(node, |fields| {
                Ok(Action::Respond {
                    status: fields.required("status", parse_status)?,
                    headers: fields.optional("headers", parse_headers)?,
                    body: fields.optional("body", Template::parse)?,
                })
            })?,
            "notify" if node.as_str().is_ok() => Action::Notify { method: Text::parse(node)?, params: None },
            "notify" => Fields::read(node, |fields| {
                let method = fields.required("method", Text::parse)?;
                Ok(Action::Notify { method, params: fields.optional("params", Template::parse)? })
            })?,
            "progress" => Action::Progress(parse_object(node)?),
            "log" => Action::Log(parse_object(node)?),
            "ask" => Action::Ask(node.entries()?.iter().map(Ask::parse).collect::<Result<_, _>>()?),
            "send" => Action::Send(Template::parse(node)?),
            "write" => Action::Write(Template::parse(node)?),
            "edit" => Action::Edit(Template::parse(node)?),
            "edit_result" => Action::EditResult(Template::parse(node)?),
            "edit_headers" => Action::EditHeaders(parse_headers(node)?),
            "replace" => Fields::read(node, |fields| {
                let regex = fields.required("regex", Node::parse)?;
                Ok(Action::Replace(Replacement { regex, with: fields.required("with", Template::parse)? }))
            })?,
            "status" => Action::Status(parse_status(node)?),
            "sse" => Action::Sse(parse_sse_fields(node)?),
            "pieces" => Action::Pieces(node.count(1)?),
            "form" => Action::Form(node.read()?),
            "to" => Action::To(node.read()?),
            "set" | "share" => Action::Set { variables: parse_object(node)?, shared: key == "share" },
            "delay" => Action::Delay(Delay::parse(node)?),
            "exit" => Action::Exit(node.number_in(0..=u8::MAX)?),
            "pass" => if_true(Action::Pass)?,
            "drop" => if_true(Action::Drop)?,
            "stall" => if_true(Action::Stall)?,
            "close" => if_true(Action::Close)?,
            "reset" => if_true(Action::Reset)?,
            other => unreachable!("the action `{other}` has no reader"),
        })
    }

    /// Whether this action decides what becomes of the current message, so that later steps do not see it.
    pub fn settles(&self) -> bool {
        use Action::*;
        matches!(self, Reply(_) | Error(_) | Respond { .. } | Pass | Drop | Stall | Close | Reset | Exit(_))
    }

    /// Returns the action's key if it works only on a message that the mock sends.
    pub(super) fn only_for_output(&self) -> Option<&'static str> {
        match self {
            Action::Status(_) => Some("status"),
            Action::Sse(_) => Some("sse"),
            Action::Pieces(_) => Some("pieces"),
            _ => None,
        }
    }

    /// Returns the action's key if it works only on a message that the mock receives.
    pub(super) fn only_for_input(&self) -> Option<&'static str> {
        match self {
            Action::Ask(_) => Some("ask"),
            Action::Form(_) => Some("form"),
            Action::Progress(_) => Some("progress"),
            Action::Log(_) => Some("log"),
            _ => None,
        }
    }
}

fn parse_status(node: &Node) -> Result<u16, Diagnostic> {
    node.number_in(200..=599).map_err(|_| node.expected("a status, 200 to 599"))
}

/// Reads a template that must be a map.
fn parse_object(node: &Node) -> Result<Template, Diagnostic> {
    node.entries()?;
    Template::parse(node)
}

fn parse_headers(node: &Node) -> Result<Template, Diagnostic> {
    parse_object(&node.with_lower_case_keys())
}

fn parse_sse_fields(node: &Node) -> Result<Template, Diagnostic> {
    Fields::read(node, |fields| {
        for key in ["event", "id", "retry", "truncated"] {
            fields.take(key);
        }
        Template::parse(node)
    })
}

impl Ask {
    fn parse(entry: &Entry) -> Result<Ask, Diagnostic> {
        Fields::read(&entry.value, |fields| {
            let method = fields.required("method", Node::string)?;
            Ok(Ask { key: entry.key.clone(), method, params: fields.optional("params", Template::parse)? })
        })
    }
}
