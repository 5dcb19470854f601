//! The `mode` key of a script: settings in which correct servers differ, such as whether they use sessions.

use std::time::Duration;

use serde::Deserialize;

use crate::revision::Revisions;
use crate::yaml::{Diagnostic, Fields, Node};

/// The settings that a script changes. `None` leaves a setting as it was. `docs/mock.md` describes each.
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

/// Whether the mock answers an HTTP POST with a JSON body or with an SSE stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Replies {
    /// JSON, or a stream if other messages are sent before the response.
    #[default]
    Auto,
    /// JSON, so progress and logs are dropped. Only a subscription or a request to the client gets a stream.
    Json,
    /// Always a stream.
    Sse,
}

/// An optional capability, which `without` turns off.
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
        Fields::read(node, |fields| {
            Ok(Mode {
                revisions: fields.optional("revisions", parse_revisions)?,
                sessions: fields.optional("sessions", Node::boolean)?,
                replies: fields.optional("replies", Node::read)?,
                get_stream: fields.optional("get_stream", Node::boolean)?,
                event_store: fields.optional("event_store", Node::boolean)?,
                page_size: fields.optional("page_size", |node| node.count(1))?,
                keep_alive: fields.optional("keep_alive", parse_period)?,
                session_timeout: fields.optional("session_timeout", parse_period)?,
                lists_change: fields.optional("lists_change", Node::boolean)?,
                title_case: fields.optional("title_case", Node::boolean)?,
                builtin: fields.optional("builtin", Node::boolean)?,
                without: fields.optional("without", |node| node.each(Node::read))?,
            })
        })
    }
}

fn parse_revisions(node: &Node) -> Result<Revisions, Diagnostic> {
    Ok(node.each(Node::parse)?.into_iter().flat_map(Revisions::iter).collect())
}

fn parse_period(node: &Node) -> Result<Duration, Diagnostic> {
    let period = node.duration()?;
    if period.is_zero() { Err(node.expected("a time above zero")) } else { Ok(period) }
}
