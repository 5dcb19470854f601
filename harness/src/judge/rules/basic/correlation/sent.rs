//! What one side has sent lately that can explain what the other side does next.

use std::sync::Arc;

use foldhash::HashSet;
use mcp_proctor_scenarios::catalogue::RequirementId;
use mcp_proctor_scenarios::json;
use mcp_proctor_scenarios::language::Variation;
use mcp_proctor_scenarios::wire::{Id, Kind};
use mcp_proctor_scenarios::{Event, Frame, Message};

use crate::judge::Request;
use crate::judge::rules::support::hash;

const MAX_UNSOLICITED_IDS: usize = 100_000;
const MAX_ANSWERED_REQUESTS: usize = 1_000;
/// Input is recent until this many responses have come, as a concurrent peer may answer one request ahead of it.
const RECENT_RESPONSES: u64 = 2;
/// Input can bring a peer down a moment later, after it has given this many more responses.
const LATE_RESPONSES: u64 = 8;

/// Unusual input, which is the likeliest cause if the other side dies or falls silent soon after.
#[derive(Clone)]
pub enum Suspect {
    Malformed(Event),
    Cancellation(Event),
    /// The request was cancelled by closing its HTTP exchange.
    HangUp(Arc<Request>),
    /// It was answered. While it is not, the step that sent it finds out whether it is to blame.
    Variation(Event, Arc<Variation>),
}

/// Something that was sent, with the number of responses that had come by then.
struct Dated<T> {
    input: T,
    responses: u64,
}

#[derive(Default)]
pub struct SentInput {
    /// How many responses to ordinary requests have come.
    responses: u64,
    notification: Option<Dated<Event>>,
    malformed: Option<Dated<Event>>,
    suspect: Option<Dated<Suspect>>,
    /// The ids of the responses that the side sent on purpose although nothing was requested.
    unsolicited_ids: HashSet<Id>,
    /// A hash of what each answered request asked for.
    answered: HashSet<u64>,
    /// What an unanswered request was blamed on. Further ones have the same cause, until a response comes again.
    blamed_suspect: Option<Suspect>,
    blamed_requirement: Option<RequirementId>,
}

impl SentInput {
    pub fn note_notification(&mut self, event: &Event) {
        self.notification = self.dated(event.clone());
    }

    pub fn note_malformed(&mut self, event: &Event, frame: &Frame) {
        self.malformed = self.dated(event.clone());
        self.note_suspect(Suspect::Malformed(event.clone()));
        let responses = frame.messages().filter(|message| message.kind() == Kind::Response);
        let room = MAX_UNSOLICITED_IDS.saturating_sub(self.unsolicited_ids.len());
        self.unsolicited_ids.extend(responses.filter_map(Message::id).map(Id::from).take(room));
    }

    pub fn note_suspect(&mut self, suspect: Suspect) {
        // Giving up on a request that the malformed input has left unanswered does not make a new cause.
        let follows_malformed = self.malformed_with_no_response_since().is_some();
        let is_ordinary_cancellation = match &suspect {
            Suspect::Cancellation(event) => !event.deliberate,
            Suspect::HangUp(_) => true,
            Suspect::Malformed(_) | Suspect::Variation(..) => false,
        };
        if !(follows_malformed && is_ordinary_cancellation) {
            self.suspect = self.dated(suspect);
        }
    }

    pub fn note_response(&mut self, request: &Request) {
        self.responses += 1;
        self.blamed_suspect = None;
        self.blamed_requirement = None;
        if self.answered.len() < MAX_ANSWERED_REQUESTS {
            self.answered.insert(what_it_asks(request));
        }
        if let Some(variation) = &request.variation {
            self.note_suspect(Suspect::Variation(request.event.clone(), variation.clone()));
        }
    }

    pub fn last_notification(&self) -> Option<&Event> {
        self.within(u64::MAX, &self.notification)
    }

    pub fn recent_notification(&self) -> Option<&Event> {
        self.within(RECENT_RESPONSES, &self.notification)
    }

    pub fn recent_malformed(&self) -> Option<&Event> {
        self.within(RECENT_RESPONSES, &self.malformed)
    }

    pub fn has_ever_sent_malformed(&self) -> bool {
        self.malformed.is_some()
    }

    pub fn malformed_with_no_response_since(&self) -> Option<&Suspect> {
        self.within(1, &self.suspect).filter(|suspect| match suspect {
            Suspect::Malformed(_) => true,
            Suspect::Cancellation(event) => event.deliberate,
            Suspect::HangUp(_) | Suspect::Variation(..) => false,
        })
    }

    pub fn has_just_cancelled(&self) -> bool {
        matches!(self.within(RECENT_RESPONSES, &self.suspect), Some(Suspect::Cancellation(_)))
    }

    pub fn is_unsolicited(&self, id: &Id) -> bool {
        self.unsolicited_ids.contains(id)
    }

    pub fn was_answered_before(&self, request: &Request) -> bool {
        self.answered.contains(&what_it_asks(request))
    }

    /// The input that is to blame if `request` gets no response. With `is_timeout`, the other side may still be there.
    pub fn suspect_for(&mut self, request: &Request, is_timeout: bool) -> Option<Suspect> {
        if self.blamed_suspect.is_none() && self.blamed_requirement.is_none() {
            self.blamed_suspect = self.find_suspect(request, is_timeout).cloned();
        }
        self.blamed_suspect.clone()
    }

    /// The requirement under which the first of a run of unanswered requests was reported.
    pub fn first_unanswered_as(&mut self, requirement: RequirementId) -> RequirementId {
        *self.blamed_requirement.get_or_insert(requirement)
    }

    fn find_suspect(&self, request: &Request, is_timeout: bool) -> Option<&Suspect> {
        // A request that was answered before is not the cause itself, but a tool may hang for reasons of its own.
        let is_beyond_suspicion =
            self.was_answered_before(request) && !(is_timeout && request.method() == "tools/call");
        let limit = match &self.suspect.as_ref()?.input {
            // The cancellation of another request may have hit this one.
            Suspect::Cancellation(event) if request.event.at < event.at => u64::MAX,
            _ if is_beyond_suspicion => LATE_RESPONSES,
            Suspect::Malformed(_) => RECENT_RESPONSES,
            Suspect::Cancellation(_) | Suspect::HangUp(_) => 1,
            Suspect::Variation(..) => 0,
        };
        self.within(limit, &self.suspect)
    }

    fn dated<T>(&self, input: T) -> Option<Dated<T>> {
        Some(Dated { input, responses: self.responses })
    }

    /// The input, if fewer than `responses` have come since.
    fn within<'a, T>(&self, responses: u64, dated: &'a Option<Dated<T>>) -> Option<&'a T> {
        dated.as_ref().filter(|dated| self.responses - dated.responses < responses).map(|dated| &dated.input)
    }
}

/// The same for requests that differ only in their id and their `_meta`.
fn what_it_asks(request: &Request) -> u64 {
    let params = ["name", "uri", "arguments", "cursor"].map(|name| json::member(request.params(), name));
    hash((request.method(), params))
}
