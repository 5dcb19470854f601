//! A step that sends something to the server: what it sends, how it sends it, and what it expects back.

use std::time::Duration;

use serde::Deserialize;

use super::{Answer, Expectation, Template, Text, WrittenVariation};
use crate::catalogue::Requirement;
use crate::wire::Listing;
use crate::yaml::{Diagnostic, Fields, Node};

#[derive(Clone, Debug)]
pub struct Exchange {
    pub payload: Payload,
    /// Edits the whole message, after the session has built it.
    pub envelope: Option<Template>,
    /// Edits the HTTP headers, after the session has built them.
    pub headers: Option<Template>,
    pub spelling: Vec<Spelling>,
    /// Says that `envelope`, `headers` and `spelling` make a legal variation of the plain request.
    pub variation: Option<WrittenVariation>,
    /// Whether the step breaks the protocol on purpose.
    pub invalid: bool,
    /// If present, the scenario goes on without waiting, and `await` or `cancel` finds the step by this label.
    pub background: Option<String>,
    /// Whether we answer an input-required result and send the request again, until a final result comes.
    pub follow: bool,
    /// Whether we drop the reply's stream at its first event with an id, and then resume it.
    pub interrupt: bool,
    /// Answers that are tried before those of the scenario.
    pub answers: Vec<Answer>,
    /// Whether the server may take as long as it likes, so that a timeout skips the step and blames nobody.
    pub may_be_slow: bool,
    /// The requirement that is broken if no reply comes. By default it is that every request must be answered.
    pub unanswered: Option<&'static Requirement>,
    /// The step fails if the reply takes longer than this.
    pub within: Option<Duration>,
    /// The step is played again and again until its expectation holds, for at most this long.
    pub eventually: Option<Duration>,
    /// The variable in which to store everything that came back.
    pub save: Option<String>,
    pub expect: Expectation,
}

/// What a step sends.
#[derive(Clone, Debug)]
pub enum Payload {
    Request {
        method: Text,
        params: Option<Template>,
    },
    /// A `tools/call` request.
    Tool {
        name: Text,
        arguments: Option<Template>,
        params: Option<Template>,
    },
    /// The requests for every page of this list. The pages are joined into one result.
    List(Text),
    /// Polls the task with this id until it ends. The last `tasks/get` gives the reply.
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

/// Unusual but legal ways to write the same message, which a server must accept too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Spelling {
    /// Spaces around the message and between its tokens.
    Spaced,
    /// `\u` escapes for all that is not ASCII, and `\/` for a slash.
    Escaped,
    /// Members in reverse order.
    Reversed,
    /// A space after the message.
    TrailingSpace,
    /// The line ends with CR LF.
    Crlf,
    /// The bytes arrive in pieces, cut inside a character where there is one. HTTP sends them as chunks.
    Pieces,
    /// The second half of a line comes a moment after the first. An HTTP body comes in pieces, with its length given.
    Split,
    /// Header names in Title-Case.
    TitleCase,
}

impl Exchange {
    /// Reads a step whose action is `key`, with the value `node`.
    pub(super) fn read(key: &str, node: &Node, fields: &mut Fields<'_>) -> Result<Exchange, Diagnostic> {
        let payload = Payload::read(key, node, fields)?;
        let exchange = Exchange {
            envelope: fields.optional("envelope", parse_envelope)?,
            headers: fields.optional("headers", |node| Template::parse(&node.with_lower_case_keys()))?,
            spelling: fields.list("spelling", Node::read)?,
            variation: fields.optional("variation", WrittenVariation::parse)?,
            invalid: fields.flag("invalid", matches!(payload, Payload::Raw(_)))?,
            background: fields.optional("background", Node::string)?,
            follow: fields.flag("follow", true)?,
            interrupt: fields.flag("interrupt", false)?,
            answers: fields.list("answers", Answer::parse)?,
            may_be_slow: fields.flag("may_be_slow", false)?,
            unanswered: fields.optional("unanswered", Requirement::parse_id)?,
            within: fields.optional("within", Node::duration)?,
            eventually: fields.optional("eventually", Node::duration)?,
            save: fields.optional("save", Node::string)?,
            expect: Expectation::read(fields)?,
            payload,
        };
        let is_lone_request = matches!(key, "request" | "tool") && exchange.background.is_none();
        let expects_more = exchange.expect.is_written() || exchange.within.is_some() || exchange.save.is_some();
        if exchange.variation.is_some() && (!is_lone_request || expects_more || exchange.invalid) {
            return Err(fields.place().error("`variation` is only for a valid request that expects and saves nothing"));
        }
        let has_no_reply_to_wait_for = exchange.background.is_some() || exchange.variation.is_some() || key == "notify";
        if exchange.eventually.is_some() && has_no_reply_to_wait_for {
            return Err(fields.place().error("`eventually` cannot be used with `background`, `notify` or `variation`"));
        }
        Ok(exchange)
    }

    /// Whether the step calls a tool, or has a variable for its method and so might.
    pub fn may_call_tool(&self) -> bool {
        match &self.payload {
            Payload::Tool { .. } => true,
            Payload::Request { method, .. } => method.literal().is_none_or(|method| method == "tools/call"),
            _ => false,
        }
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
            "list" => Payload::List(parse_list_name(node)?),
            "task" => Payload::Task(Text::parse(node)?),
            "notify" => Payload::Notification { method: Text::parse(node)?, params: template("params")? },
            "send" => Payload::Raw(Template::parse(node)?),
            "http" => Payload::Http {
                method: Text::parse(node)?,
                body: template("content")?,
                path: fields.optional("path", Text::parse)?,
            },
            other => unreachable!("the action `{other}` has no reader"),
        })
    }
}

fn parse_list_name(node: &Node) -> Result<Text, Diagnostic> {
    let name = Text::parse(node)?;
    let mut known = Listing::ALL.map(Listing::name).to_vec();
    known.push("tasks");
    match name.literal() {
        Some(unknown) if !known.contains(&unknown) => Err(node.place.unknown("list", unknown, &known)),
        _ => Ok(name),
    }
}

fn parse_envelope(node: &Node) -> Result<Template, Diagnostic> {
    if let Some(version) = node.get("jsonrpc")
        && version.to_value() == 2.0
    {
        return Err(version.error("`2.0` is a number here").with_help("write it in quotes: \"2.0\""));
    }
    Template::parse(node)
}
