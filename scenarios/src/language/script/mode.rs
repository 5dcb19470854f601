//! The settings by which correct deployments differ.

use std::time::Duration;

use serde::Deserialize;

use crate::Revisions;
use crate::language::{Diagnostic, Fields, Node};

/// What a script asks of the mock. A setting that is absent stays as it was.
#[derive(Clone, Debug, Default)]
pub struct Mode {
    pub revisions: Option<Revisions>,
    pub sessions: Option<bool>,
    pub replies: Option<Replies>,
    pub get_stream: Option<bool>,
    pub event_store: Option<bool>,
    pub page_size: Option<usize>,
    pub keep_alive: Option<Duration>,
    pub session_timeout: Option<Duration>,
    pub lists_change: Option<bool>,
    pub title_case: Option<bool>,
    pub builtin: Option<bool>,
    pub without: Option<Vec<Feature>>,
}

/// The form in which a POST is answered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Replies {
    /// JSON, or a stream if anything precedes the response.
    #[default]
    Auto,
    /// JSON, at the cost of progress and logs. Only a subscription or a request to the client gets a stream.
    Json,
    Sse,
}

/// A capability that a server can do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Feature {
    Tools,
    Prompts,
    Resources,
    Completions,
    Logging,
    Subscribe,
    ListChanged,
    Tasks,
}

impl Mode {
    pub(super) fn parse(node: &Node) -> Result<Mode, Diagnostic> {
        let revisions = |node: &Node| Ok(node.each(Node::parse)?.into_iter().flat_map(Revisions::iter).collect());
        let period = |node: &Node| match node.duration()? {
            Duration::ZERO => Err(node.expected("a time above zero")),
            period => Ok(period),
        };
        Fields::read(node, |fields| {
            Ok(Mode {
                revisions: fields.optional("revisions", revisions)?,
                sessions: fields.optional("sessions", Node::read)?,
                replies: fields.optional("replies", Node::read)?,
                get_stream: fields.optional("get_stream", Node::read)?,
                event_store: fields.optional("event_store", Node::read)?,
                page_size: fields.optional("page_size", Node::read)?.map(std::num::NonZero::get),
                keep_alive: fields.optional("keep_alive", period)?,
                session_timeout: fields.optional("session_timeout", period)?,
                lists_change: fields.optional("lists_change", Node::read)?,
                title_case: fields.optional("title_case", Node::read)?,
                builtin: fields.optional("builtin", Node::read)?,
                without: fields.optional("without", |node| node.each(Node::read))?,
            })
        })
    }
}
