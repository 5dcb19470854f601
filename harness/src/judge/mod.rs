//! The judge follows one conversation, event by event, and lets every rule see it.

pub mod challenge;
mod context;
mod conversation;
pub mod evidence;
mod ledger;
pub mod rate_limit;
mod report;
pub mod rules;

use std::collections::VecDeque;
use std::sync::Arc;

pub use context::Context;
pub use conversation::{Carried, Conversation, HttpExchange, Request};
pub use ledger::Ledger;
use mcp_proctor_reports::Line;
use mcp_proctor_scenarios::wire::{HeldMessage, Kind};
use mcp_proctor_scenarios::{Event, Message, Revision, Role, Transport, Wire};
pub use report::{ReportBuilder, UnmaskedReport};

/// How much is kept while the revision is not known yet.
const MAX_UNDECIDED_BYTES: usize = 48 << 20;
const MAX_UNDECIDED_EVENTS: usize = 10_000;
/// How many events are kept to show what led to a finding.
const RECENT_EVENTS: usize = 2;

/// A fold over a conversation, with bounded state and no I/O. Both sides' messages reach every hook, and the
/// context drops verdicts on a side that is not judged and on what we broke on purpose.
#[allow(unused_variables)]
pub trait Rule: Send {
    /// Every event, before the messages in it. An exchange that it closes is still known.
    fn event(&mut self, cx: &mut Context<'_>, event: &Event) {}

    /// Every JSON object in a frame that is meant for messages, before its own hook below.
    fn message(&mut self, cx: &mut Context<'_>, message: Message<'_>) {}

    /// A request, before it is pending.
    fn request(&mut self, cx: &mut Context<'_>, request: &Arc<Request>) {}

    /// A notification, before it takes effect.
    fn notification(&mut self, cx: &mut Context<'_>, notification: Message<'_>) {}

    /// The response to a well-formed request, after the conversation has learned from it.
    fn response(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {}

    /// The response to a request that broke the protocol on purpose.
    fn response_to_invalid(&mut self, cx: &mut Context<'_>, request: &Request, response: Message<'_>) {}

    /// A response whose id matches no pending request.
    fn stray_response(&mut self, cx: &mut Context<'_>, response: Message<'_>) {}

    /// The conversation is over. Use [`Context::against`] to say who is judged.
    fn end(&mut self, cx: &mut Context<'_>) {}
}

pub struct Judge {
    pub conversation: Conversation,
    /// The verdicts so far, which the owner takes from time to time.
    pub ledger: Ledger,
    /// The whole conversation as text, if it is to be kept.
    pub transcript: Option<Vec<Line>>,
    subjects: Vec<Role>,
    rules: Vec<Box<dyn Rule>>,
    recent: VecDeque<Event>,
    /// Events, and their size, that wait for [`Judge::decide`].
    undecided: Option<(Vec<Event>, usize)>,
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
            undecided: None,
        }
    }

    /// Judges a server that we talk to. Nothing is judged until [`Judge::decide`] names its revision.
    pub fn of_server(rules: Vec<Box<dyn Rule>>, transport: Transport) -> Judge {
        Judge { undecided: Some((Vec::new(), 0)), ..Judge::new(rules, &[Role::Server], transport) }
    }

    /// Fixes the era. Whatever the client sent in the other one counts as deliberate.
    pub fn decide(&mut self, revision: Revision) {
        self.conversation.pin(revision);
        self.undecided.take().into_iter().flat_map(|(events, _)| events).for_each(|event| self.observe(event));
    }

    pub fn observe(&mut self, event: Event) {
        if let Some((events, bytes)) = &mut self.undecided {
            *bytes += if let Wire::Frame(frame) = &event.wire { frame.bytes().len() } else { 0 };
            match events.last() {
                _ if *bytes <= MAX_UNDECIDED_BYTES && events.len() < MAX_UNDECIDED_EVENTS => events.push(event),
                Some(Event { wire: Wire::Limit(_), .. }) => {}
                _ => {
                    let size = MAX_UNDECIDED_BYTES >> 20;
                    let why = format!(
                        "mcp-proctor keeps at most {MAX_UNDECIDED_EVENTS} messages and {size} MiB before the first reply"
                    );
                    self.ledger.limits.insert(why.clone());
                    events.push(Event { wire: Wire::Limit(why), ..event });
                }
            }
            return;
        }
        if let Some(transcript) = &mut self.transcript {
            evidence::transcribe(transcript, &event);
        }
        let event = self.conversation.begin(event);
        self.show(&event, None, |rule, cx| rule.event(cx, &event));
        if let Wire::Frame(frame) = &event.wire
            && frame.is_for_messages(self.conversation.status(&event))
        {
            HeldMessage::all_in(frame).for_each(|message| self.observe_message(&event, message));
        }
        self.conversation.conclude(&event);
        if matches!(event.wire, Wire::Frame(_)) {
            self.recent.push_back(event);
            self.recent.drain(..self.recent.len().saturating_sub(RECENT_EVENTS));
        }
    }

    fn observe_message(&mut self, event: &Event, held: HeldMessage) {
        let message = held.get();
        let kind = message.kind();
        let answered = if kind == Kind::Response { self.conversation.answer(event, &held) } else { None };
        let request = answered.as_deref();
        self.show(event, request, |rule, cx| rule.message(cx, message));
        match (kind, request) {
            (Kind::Request, _) => {
                let request = self.conversation.request(event, held.clone());
                self.show(event, None, |rule, cx| rule.request(cx, &request));
                self.conversation.add_pending(request);
            }
            (Kind::Notification, _) => {
                self.show(event, None, |rule, cx| rule.notification(cx, message));
                self.conversation.notify(event, message);
            }
            (Kind::Response, Some(asked)) if asked.event.deliberate => {
                self.show(event, request, |rule, cx| rule.response_to_invalid(cx, asked, message));
            }
            (Kind::Response, Some(asked)) => self.show(event, request, |rule, cx| rule.response(cx, asked, message)),
            (Kind::Response, None) => {
                self.show(event, None, |rule, cx| rule.stray_response(cx, message));
                self.conversation.note_stray(event, message);
            }
            (Kind::Other, _) => {}
        }
    }

    fn show(&mut self, event: &Event, request: Option<&Request>, hook: impl Fn(&mut dyn Rule, &mut Context<'_>)) {
        let mut cx = Context::new(&self.conversation, &mut self.ledger, &self.subjects, &self.recent, event, request);
        for rule in &mut self.rules {
            hook(rule.as_mut(), &mut cx);
        }
    }

    /// Lets the rules judge what never happened.
    pub fn finish(&mut self) {
        if let Some(last) = self.recent.pop_back() {
            self.show(&Event { deliberate: false, ..last }, None, |rule, cx| rule.end(cx));
        }
    }

    /// The last messages, to show beside a failed expectation.
    pub fn recent(&self) -> Vec<Line> {
        self.recent.iter().filter_map(evidence::line).collect()
    }
}
