//! The evidence of a finding: the messages that led to it, as short lines of text, with the offending bytes marked.

pub mod conversations;
mod locate;
#[cfg(test)]
mod tests;
mod text;

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use foldhash::fast::FixedState;
use mcp_proctor_reports::{About, Line};
use mcp_proctor_scenarios::wire::{Closing, Disconnect, Listing, RequestHead, ResponseHead};
use mcp_proctor_scenarios::{Event, Frame, Message, Role, Wire};
use serde_json::Value;

use super::HttpExchange;

/// Where the fault is, among the messages that a finding shows. The last message that has the spot is marked.
#[derive(Clone, Debug, Default)]
pub enum Spot<'a> {
    /// The whole of the last message.
    #[default]
    Whole,
    /// A value that is borrowed from one of the messages. It is found by its address, so a copy will not do.
    Value(&'a Value),
    /// What a JSON pointer such as `/error/code` names below such a value. If it is missing, its parent is marked.
    Below(&'a Value, &'a str),
    /// A string or a member's name that is borrowed from one of the messages, or else any text that they hold.
    Text(&'a str),
    /// These bytes of the last frame.
    Bytes(Range<usize>),
    /// These bytes of this very frame.
    In(&'a Frame, Range<usize>),
    /// The HTTP status.
    Status,
    /// The blamed side's HTTP header of this lower-case name, or its absence.
    Header(&'a str),
    /// A parameter of a request's query. Its value is not shown, as it may be secret.
    Parameter(&'a str),
}

impl<'a> From<&'a Value> for Spot<'a> {
    fn from(value: &'a Value) -> Spot<'a> {
        Spot::Value(value)
    }
}

impl<'a> From<Message<'a>> for Spot<'a> {
    fn from(message: Message<'a>) -> Spot<'a> {
        Spot::Value(message.0)
    }
}

impl<'a> From<&'a str> for Spot<'a> {
    fn from(text: &'a str) -> Spot<'a> {
        Spot::Text(text)
    }
}

/// The messages that a finding shows, in their order.
#[derive(Clone, Default)]
pub struct Traffic(Vec<(Role, Part)>);

/// What one line shows.
#[derive(Clone)]
enum Part {
    Frame(Frame),
    Request(Arc<RequestHead>),
    Response(Arc<ResponseHead>),
    /// Our own words, such as why a connection ended.
    Remark(String),
}

/// Traffic with a spot marked in it.
pub struct Marked {
    pub lines: Vec<Line>,
    /// The entry of a list in which the spot lies.
    pub listed: About,
    /// Whether the spot lies in a response, but outside its result.
    pub is_outside_result: bool,
}

impl Traffic {
    /// Adds an event, unless it only records a wait.
    pub fn add_event(&mut self, event: &Event) {
        let part = match &event.wire {
            Wire::Frame(frame) => return self.add_frame(event.sender, frame),
            Wire::HttpRequest(head) => return self.add_request_head(head),
            Wire::HttpResponse(head) => return self.add_response_head(head),
            Wire::Closed(Closing::Clean) if event.exchange.is_some() => Part::Remark("end of the response".to_owned()),
            Wire::Closed(Closing::Clean) => Part::Remark("closed".to_owned()),
            Wire::Closed(Closing::Broken(Disconnect { message: why, .. })) | Wire::Limit(why) => {
                // The lines of stderr that follow are in the finding's message.
                Part::Remark(Disconnect::split_stderr(why).0.lines().next().unwrap_or_default().to_owned())
            }
            Wire::GaveUp { .. } | Wire::Lingered { .. } => return,
        };
        self.0.push((event.sender, part));
    }

    /// Adds a frame, unless it is there already.
    pub fn add_frame(&mut self, sender: Role, frame: &Frame) {
        if !self.0.iter().any(|(_, part)| matches!(part, Part::Frame(known) if known.is_same_as(frame))) {
            self.0.push((sender, Part::Frame(frame.clone())));
        }
    }

    pub fn add_request_head(&mut self, head: &Arc<RequestHead>) {
        if !self.0.iter().any(|(_, part)| matches!(part, Part::Request(known) if Arc::ptr_eq(known, head))) {
            self.0.push((Role::Client, Part::Request(head.clone())));
        }
    }

    pub fn add_response_head(&mut self, head: &Arc<ResponseHead>) {
        if !self.0.iter().any(|(_, part)| matches!(part, Part::Response(known) if Arc::ptr_eq(known, head))) {
            self.0.push((Role::Server, Part::Response(head.clone())));
        }
    }

    /// Adds an exchange as far as it has come, except for the events of a stream.
    pub fn add_exchange(&mut self, exchange: &HttpExchange) {
        self.add_request_head(&exchange.request);
        if let Some(body) = &exchange.body {
            self.add_frame(Role::Client, body);
        }
        if let Some(head) = &exchange.response {
            self.add_response_head(head);
        }
        if let Some(body) = &exchange.response_body {
            self.add_frame(Role::Server, body);
        }
    }

    /// Adds other traffic after this.
    pub fn append(&mut self, later: Traffic) {
        self.0.extend(later.0);
    }

    /// The lines, with nothing marked.
    pub fn lines(&self) -> Vec<Line> {
        let line = |(sender, part): &(Role, Part)| {
            let line = text::plain(*sender, part);
            let content = if let Part::Frame(frame) = part { frame.bytes() } else { line.text.as_bytes() };
            Line { digest: FixedState::default().hash_one((sender, content)), ..line }
        };
        self.0.iter().map(line).collect()
    }

    /// The lines, with `spot` marked. If it is nowhere to be found, nothing is.
    pub fn marked(&self, blamed: Role, spot: &Spot<'_>) -> Marked {
        let mut marked = Marked { lines: self.lines(), listed: About::default(), is_outside_result: false };
        for (index, (sender, part)) in self.0.iter().enumerate().rev() {
            let digest = marked.lines[index].digest;
            if let Part::Frame(frame) = part
                && let Some(found) = locate::in_frame(frame, spot)
            {
                marked.lines[index] = Line { digest, ..text::frame_line(*sender, frame, Some(found.bytes)) };
                marked.is_outside_result = found.message.is_some_and(|message| message.0.get("method").is_none())
                    && found.path.first().is_none_or(|member| member != "result");
                marked.listed = found.message.map(|message| listed_entry(message, &found.path)).unwrap_or_default();
                break;
            }
            let is_others_header = matches!(spot, Spot::Header(_)) && *sender != blamed;
            if !is_others_header && let Some(line) = text::marked(*sender, part, spot) {
                marked.lines[index] = Line { digest, ..line };
                break;
            }
        }
        marked
    }
}

/// The line that shows an event. Events that only record a wait have none.
pub fn line(event: &Event) -> Option<Line> {
    let mut traffic = Traffic::default();
    traffic.add_event(event);
    traffic.lines().pop()
}

/// The text of [`line()`], with up to `limit` bytes of a frame.
pub fn text_of(event: &Event, limit: usize) -> Option<String> {
    match &event.wire {
        Wire::Frame(frame) => Some(text::start_of_frame(frame, limit)),
        _ => Some(line(event)?.text),
    }
}

/// The tool, prompt or resource that a request calls, gets or reads.
pub fn named_by(request: Message<'_>) -> About {
    match request.method() {
        "tools/call" => about(Listing::Tools, request.params()),
        "prompts/get" => about(Listing::Prompts, request.params()),
        "resources/read" => about(Listing::Resources, request.params()),
        _ => About::default(),
    }
}

/// The tool, prompt or resource in whose definition `path` ends, if it leads into a list.
fn listed_entry(message: Message<'_>, path: &[String]) -> About {
    let [result, member, index, ..] = path else { return About::default() };
    match (Listing::ALL.into_iter().find(|listing| listing.member() == member), index.parse::<usize>()) {
        (Some(listing), Ok(index)) if result == "result" => about(listing, &message.0[result][member][index]),
        _ => About::default(),
    }
}

fn about(listing: Listing, entry: &Value) -> About {
    /// No legal tool name is cut.
    const MAX_NAME_CHARS: usize = 128;
    let name = entry[listing.key()].as_str().map(|name| mcp_proctor_scenarios::json::clip(name, MAX_NAME_CHARS));
    match listing {
        Listing::Tools => About { tool: name, ..About::default() },
        Listing::Prompts => About { prompt: name, ..About::default() },
        Listing::Resources | Listing::Templates => About { resource: name, ..About::default() },
    }
}
