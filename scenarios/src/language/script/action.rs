//! What a step does. Actions run in the order in which they are written, on the message at hand.

use std::time::Duration;

use regex::bytes::Regex;
use serde::Deserialize;

use super::Replies;
use crate::language::{Diagnostic, Entry, Fields, Node, NodeKind, Template, Text};

const KEYS: &str = "do reply error respond notify progress log ask send write edit edit_result edit_headers replace \
    status sse pieces form to pass drop set share delay stall close reset exit";

#[derive(Clone, Debug)]
pub enum Action {
    Reply(Template),
    Error(Template),
    /// A whole HTTP response.
    Respond {
        status: u16,
        headers: Option<Template>,
        body: Option<Template>,
    },
    Notify {
        method: Text,
        params: Option<Template>,
    },
    Progress(Template),
    Log(Template),
    Ask(Vec<Ask>),
    /// A frame, with nothing added to it or checked.
    Send(Template),
    /// Bytes, with no framing.
    Write(Template),
    Edit(Template),
    EditResult(Template),
    EditHeaders(Template),
    Replace(Replacement),
    Status(u16),
    Sse(Template),
    /// Cuts the bytes into writes of this size.
    Pieces(usize),
    Form(Replies),
    To(Audience),
    /// Lets the message at hand go on its way now.
    Pass,
    Drop,
    /// Keeps variables for this connection or session or, if `shared`, for all.
    Set {
        variables: Template,
        shared: bool,
    },
    Delay(Delay),
    Stall,
    Close,
    Reset,
    Exit(u8),
}

/// A request for input, whose answer becomes the variable `key`.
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

/// Whose streams get what is sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Audience {
    #[default]
    Caller,
    /// The caller's GET streams and subscriptions.
    Listening,
    /// Every other stream that is open, whoever it belongs to.
    Others,
}

#[derive(Clone, Debug)]
pub enum Delay {
    /// Quantiles as fractions, rising from 0 to 1, with straight lines between them.
    Quantiles(Vec<(f64, Duration)>),
    Exponential {
        mean: Duration,
    },
}

impl Action {
    /// A map of actions, or a list of such maps.
    pub(super) fn parse_group(node: &Node) -> Result<Vec<Action>, Diagnostic> {
        Ok(node.each(|node| Fields::read(node, Action::read_all))?.concat())
    }

    pub(super) fn read_all(fields: &mut Fields<'_>) -> Result<Vec<Action>, Diagnostic> {
        let present: Vec<&str> = KEYS.split(' ').filter(|key| fields.take(key).is_some()).collect();
        let mut actions = Vec::new();
        for entry in fields.node().entries()?.iter().filter(|entry| present.contains(&entry.key.as_str())) {
            match entry.key.as_str() {
                "do" => actions.extend(Action::parse_group(&entry.value)?),
                key => actions.push(Action::parse(key, &entry.value)?),
            }
        }
        Ok(actions)
    }

    fn parse(key: &str, node: &Node) -> Result<Action, Diagnostic> {
        let template = || Template::parse(node);
        let map = || node.entries().and_then(|_| template());
        let flag = |action| if node.to_value() == true { Ok(action) } else { Err(node.expected("true")) };
        Ok(match key {
            "reply" => Action::Reply(template()?),
            "error" => Action::Error(map()?),
            "respond" => Fields::read(node, |fields| {
                Ok(Action::Respond {
                    status: fields.required("status", status)?,
                    headers: fields.optional("headers", headers)?,
                    body: fields.optional("body", Template::parse)?,
                })
            })?,
            "notify" if node.as_str().is_ok() => Action::Notify { method: Text::parse(node)?, params: None },
            "notify" => Fields::read(node, |fields| {
                let method = fields.required("method", Text::parse)?;
                Ok(Action::Notify { method, params: fields.optional("params", Template::parse)? })
            })?,
            "progress" => Action::Progress(map()?),
            "log" => Action::Log(map()?),
            "ask" => Action::Ask(node.entries()?.iter().map(Ask::parse).collect::<Result<_, _>>()?),
            "send" => Action::Send(template()?),
            "write" => Action::Write(template()?),
            "edit" => Action::Edit(template()?),
            "edit_result" => Action::EditResult(template()?),
            "edit_headers" => Action::EditHeaders(headers(node)?),
            "replace" => Fields::read(node, |fields| {
                let regex = fields.required("regex", Node::parse)?;
                Ok(Action::Replace(Replacement { regex, with: fields.required("with", Template::parse)? }))
            })?,
            "status" => Action::Status(status(node)?),
            "sse" => {
                Fields::read(node, |fields| Ok(["event", "id", "retry", "truncated"].map(|key| fields.take(key))))?;
                Action::Sse(template()?)
            }
            "pieces" => Action::Pieces(node.read().map(std::num::NonZero::get)?),
            "form" => Action::Form(node.read()?),
            "to" => Action::To(node.read()?),
            "set" | "share" => Action::Set { variables: map()?, shared: key == "share" },
            "delay" => Action::Delay(Delay::parse(node)?),
            "exit" => Action::Exit(node.read()?),
            "pass" => flag(Action::Pass)?,
            "drop" => flag(Action::Drop)?,
            "stall" => flag(Action::Stall)?,
            "close" => flag(Action::Close)?,
            _ => flag(Action::Reset)?,
        })
    }

    /// Whether this decides what becomes of the message at hand, so that later steps do not see it.
    pub fn settles(&self) -> bool {
        use Action::*;
        matches!(self, Reply(_) | Error(_) | Respond { .. } | Pass | Drop | Stall | Close | Reset | Exit(_))
    }

    pub(super) fn only_for_output(&self) -> Option<&'static str> {
        match self {
            Action::Status(_) => Some("status"),
            Action::Sse(_) => Some("sse"),
            Action::Pieces(_) => Some("pieces"),
            _ => None,
        }
    }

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

fn status(node: &Node) -> Result<u16, Diagnostic> {
    node.read().ok().filter(|status| (200..600).contains(status)).ok_or_else(|| node.expected("a status, 200 to 599"))
}

fn headers(node: &Node) -> Result<Template, Diagnostic> {
    node.entries()?;
    Template::parse(&node.with_lower_case_keys())
}

impl Ask {
    fn parse(entry: &Entry) -> Result<Ask, Diagnostic> {
        Fields::read(&entry.value, |fields| {
            let method = fields.required("method", Node::string)?;
            Ok(Ask { key: entry.key.clone(), method, params: fields.optional("params", Template::parse)? })
        })
    }
}

impl Delay {
    const QUANTILES: [(&str, f64); 7] =
        [("min", 0.0), ("p50", 0.5), ("p90", 0.9), ("p95", 0.95), ("p99", 0.99), ("p999", 0.999), ("max", 1.0)];

    fn parse(node: &Node) -> Result<Delay, Diagnostic> {
        if !matches!(node.kind, NodeKind::Map(_)) {
            return Ok(Delay::Quantiles(vec![(0.0, node.duration()?)]));
        }
        let delay = Fields::read(node, |fields| {
            if let Some(mean) = fields.optional("mean", Node::duration)? {
                return Ok(Delay::Exponential { mean });
            }
            let mut points = Vec::new();
            for (key, fraction) in Self::QUANTILES {
                points.extend(fields.optional(key, Node::duration)?.map(|time| (fraction, time)));
            }
            Ok(Delay::Quantiles(points))
        })?;
        match &delay {
            Delay::Quantiles(points) if points.is_empty() || !points.is_sorted_by_key(|(_, time)| *time) => {
                Err(node.expected("times that rise from `min` to `max`"))
            }
            _ => Ok(delay),
        }
    }

    /// The time that this share of all delays, from 0 up to 1, stays under.
    pub fn quantile(&self, share: f64) -> Duration {
        match self {
            Delay::Exponential { mean } => {
                Duration::try_from_secs_f64(mean.as_secs_f64() * (1.0 - share).ln().abs()).unwrap_or(Duration::MAX)
            }
            Delay::Quantiles(points) => match points.iter().position(|(fraction, _)| *fraction > share) {
                None => points.last().map_or(Duration::ZERO, |(_, time)| *time),
                Some(0) => points[0].1,
                Some(next) => {
                    let ((low, from), (high, to)) = (points[next - 1], points[next]);
                    from + (to - from).mul_f64((share - low) / (high - low))
                }
            },
        }
    }
}
