//! Judging recorded traffic.
//!
//! A [`Judge`] follows one conversation, event by event, and shows each event to every [`Rule`]. The rules give their
//! verdicts through a [`Context`] to a [`Ledger`], from which the [`ReportBuilder`] makes the report.

pub mod challenge;
mod context;
mod conversation;
mod eras;
pub mod evidence;
mod ledger;
mod names;
pub mod oauth;
pub mod rate_limit;
mod refusals;
mod report;
pub mod rules;
mod touched;

use std::collections::VecDeque;
use std::sync::Arc;

pub use context::Context;
pub use conversation::{Conversation, HttpExchange, Request, RequestBody};
use eras::Answered;
pub use eras::ERRORS_ABOUT_THE_REQUEST;
pub use evidence::{Spot, Traffic};
pub use ledger::Ledger;
use mcp_proctor_reports::{FindingCause, Line};
use mcp_proctor_scenarios::wire::{HeldMessage, Kind};
use mcp_proctor_scenarios::{Event, Message, Revision, Role, Transport, Wire};
pub use report::{ReportBuilder, UnmaskedReport};

/// How much is kept while the revision is not known yet.
const MAX_UNDECIDED_BYTES: usize = 48 << 20;
const MAX_UNDECIDED_EVENTS: usize = 10_000;
/// How many events are kept to show what led to a finding.
const RECENT_EVENTS: usize = 2;

/// Checks one concern in one conversation. A rule does no I/O, and what it remembers must be bounded.
///
/// The messages of both sides reach every hook. The [`Context`] drops verdicts on a side that is not judged, and on
/// messages that we made wrong on purpose.
#[allow(unused_variables)]
pub trait Rule: Send {
    /// Called for every event, before the hooks for the messages in it. If the event closes an HTTP exchange,
    /// [`Context::exchange`] still returns that exchange.
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {}

    /// Called for every JSON-RPC message, well-formed or not, before the more specific hook below.
    fn message(&mut self, cx: &mut Context<'_>, message: Message<'_>) {}

    /// Called for a request, before the conversation lists it as pending.
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {}

    /// Called for a notification, before the conversation takes note of it.
    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {}

    /// Called for the response to an ordinary request, after the conversation has taken note of it.
    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {}

    /// Called for the response to a request that we made wrong on purpose.
    fn response_to_invalid(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {}

    /// Called for a response whose id matches no pending request.
    fn stray_response(&mut self, cx: &mut Context<'_>, response: Message<'_>) {}

    /// Called when the conversation is over, to report messages that never came. Use [`Context::against`] to say who is judged.
    fn end(&mut self, cx: &mut Context<'_>) {}
}

pub struct Judge {
    pub conversation: Conversation,
    /// The verdicts so far, which the owner takes from time to time.
    pub ledger: Ledger,
    /// The whole conversation as text, if it is to be kept.
    pub transcript: Option<Vec<Line>>,
    /// The sides that are judged.
    subjects: Vec<Role>,
    rules: Vec<Box<dyn Rule>>,
    recent: VecDeque<Event>,
    /// The findings whose evidence ends with the head of an HTTP error, each with the number of that exchange.
    awaiting_body: Vec<(u64, FindingCause)>,
    /// Holds the events until [`Judge::decide`] names the revision in which to judge them.
    undecided: Option<HeldEvents>,
}

#[derive(Default)]
struct HeldEvents {
    events: Vec<Event>,
    bytes: usize,
}

impl HeldEvents {
    /// Keeps an event. Past the limit, it keeps one event that says so, and notes the limit in `ledger`.
    fn push(&mut self, event: Event, ledger: &mut Ledger) {
        if let Wire::Frame(frame) = &event.wire {
            self.bytes += frame.bytes().len();
        }
        if self.bytes <= MAX_UNDECIDED_BYTES && self.events.len() < MAX_UNDECIDED_EVENTS {
            self.events.push(event);
        } else if !matches!(self.events.last(), Some(Event { wire: Wire::Limit(_), .. })) {
            let size = MAX_UNDECIDED_BYTES >> 20;
            let why = format!(
                "mcp-proctor keeps at most {MAX_UNDECIDED_EVENTS} messages and {size} MiB before the first reply"
            );
            ledger.limits.insert(why.clone());
            self.events.push(Event { wire: Wire::Limit(why), ..event });
        }
    }
}

impl Judge {
    /// Judges `subjects`, in whichever revision the conversation turns out to be.
    pub fn new(rules: Vec<Box<dyn Rule>>, subjects: &[Role], transport: Transport) -> Judge {
        Judge {
            conversation: Conversation::new(transport),
            ledger: Ledger::default(),
            transcript: None,
            subjects: subjects.to_vec(),
            rules,
            recent: VecDeque::new(),
            awaiting_body: Vec::new(),
            undecided: None,
        }
    }

    /// Judges a server that we talk to. Nothing is judged until [`Judge::decide`] names its revision.
    pub fn of_server(rules: Vec<Box<dyn Rule>>, transport: Transport) -> Judge {
        Judge { undecided: Some(HeldEvents::default()), ..Judge::new(rules, &[Role::Server], transport) }
    }

    /// Names the revision, and judges the events so far. What we sent for the other era counts as wrong on purpose.
    pub fn decide(&mut self, revision: Revision) {
        self.conversation.fix_era(revision);
        for event in self.undecided.take().unwrap_or_default().events {
            self.observe(event);
        }
    }

    /// Shows the next event of the conversation to every rule.
    pub fn observe(&mut self, event: Event) {
        if let Some(held) = &mut self.undecided {
            return held.push(event, &mut self.ledger);
        }
        if let Some(transcript) = &mut self.transcript {
            evidence::conversations::transcribe(transcript, &event);
        }
        let event = self.conversation.before_rules(event);
        self.add_error_body(&event);
        let findings_before = self.ledger.findings.len();
        self.call_rules(&event, None, |rule, cx| rule.event(cx, &event));
        self.await_error_body(&event, findings_before);
        if let Wire::Frame(frame) = &event.wire
            && frame.should_hold_message(self.conversation.status(&event))
        {
            for message in HeldMessage::all_in(frame) {
                self.observe_message(&event, message);
            }
        }
        self.conversation.after_rules(&event);
        if matches!(event.wire, Wire::Frame(_)) {
            self.recent.push_back(event);
            self.recent.drain(..self.recent.len().saturating_sub(RECENT_EVENTS));
        }
    }

    /// Notes the findings that the head of an HTTP error has just added, since its body often gives the reason.
    fn await_error_body(&mut self, event: &Event, findings_before: usize) {
        if let (Wire::HttpResponse(head), Some(exchange)) = (&event.wire, event.exchange)
            && head.status >= 400
        {
            let added = self.ledger.findings.iter().skip(findings_before);
            self.awaiting_body.extend(added.map(|finding| (exchange, finding.cause())));
        }
    }

    fn add_error_body(&mut self, event: &Event) {
        let is_of_event = |(exchange, _): &mut (u64, FindingCause)| Some(*exchange) == event.exchange;
        for (_, cause) in self.awaiting_body.extract_if(.., is_of_event) {
            if matches!(event.wire, Wire::Frame(_))
                && let Some(finding) = self.ledger.findings.iter_mut().find(|finding| finding.cause() == cause)
            {
                finding.evidence.extend(evidence::line(event));
            }
        }
    }

    fn observe_message(&mut self, event: &Event, held: HeldMessage) {
        let message = held.get();
        let kind = message.kind();
        let answered = if kind == Kind::Response { self.conversation.record_response(event, &held) } else { None };
        let request = answered.as_deref();
        self.call_rules(event, request, |rule, cx| rule.message(cx, message));
        match (kind, request) {
            (Kind::Request, _) => {
                let request = self.conversation.record_request(event, held.clone());
                self.call_rules(event, None, |rule, cx| rule.request(cx, &request));
                self.ledger.names.note_request(&request);
                self.conversation.add_pending(request);
            }
            (Kind::Notification, _) => {
                self.call_rules(event, None, |rule, cx| rule.notification(cx, message));
                self.conversation.record_notification(event, message);
            }
            (Kind::Response, Some(asked)) if asked.event.deliberate => {
                self.call_rules(event, request, |rule, cx| rule.response_to_invalid(cx, asked, message));
            }
            (Kind::Response, Some(asked)) => {
                self.call_rules(event, request, |rule, cx| rule.response(cx, asked, message));
                let answered = Answered { conversation: &self.conversation, request: asked, event, response: message };
                self.ledger.names.note_response(&answered);
            }
            (Kind::Response, None) => {
                self.call_rules(event, None, |rule, cx| rule.stray_response(cx, message));
                self.conversation.note_stray(event, message);
            }
            (Kind::Other, _) => {}
        }
    }

    /// Calls one hook of every rule.
    fn call_rules(&mut self, event: &Event, request: Option<&Request>, hook: impl Fn(&mut dyn Rule, &mut Context<'_>)) {
        let mut cx = Context::new(&self.conversation, &mut self.ledger, &self.subjects, &self.recent, event, request);
        for rule in &mut self.rules {
            hook(rule.as_mut(), &mut cx);
        }
    }

    /// Calls each rule's `end` hook, to report messages that never came.
    pub fn finish(&mut self) {
        if let Some(last) = self.recent.pop_back() {
            self.call_rules(&Event { deliberate: false, ..last }, None, |rule, cx| rule.end(cx));
        }
    }

    /// The last messages, to show beside a failed expectation.
    pub fn recent(&self) -> Traffic {
        let mut traffic = Traffic::default();
        for event in &self.recent {
            traffic.add_event(event);
        }
        traffic
    }
}
