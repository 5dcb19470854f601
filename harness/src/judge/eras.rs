//! Compares how one tool's valid calls fared in the two eras. No rule can, as each sees one conversation.
//!
//! What the server has stored may differ between the eras, and so may the calls. So a tool is reported only if it never
//! succeeded in one era, was refused there in words that never came in the other, and the arguments cannot be the reason.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use indexmap::IndexMap;
use mcp_proctor_reports::{About, Finding, Line};
use mcp_proctor_scenarios::catalogue::ids;
use mcp_proctor_scenarios::wire::{code, declares};
use mcp_proctor_scenarios::{Event, Message, Revision, Role, Transport};

use super::evidence::{Spot, Traffic};
use super::rate_limit::is_throttling;
use super::refusals::{Refusal, Refusals};
use super::{Conversation, Ledger, Request};
use crate::tools::outcome::{self, Outcome, Reading};

/// How many different sets of arguments are followed for each tool and era.
const MAX_ARGUMENTS: usize = 16;
/// What happened only once may have been a passing failure, or may have used something up.
const MIN_REPEATS: u64 = 2;
/// The errors that cannot be about a call's arguments.
pub const ERRORS_ABOUT_THE_REQUEST: [i64; 4] =
    [code::INVALID_REQUEST, code::METHOD_NOT_FOUND, code::HEADER_MISMATCH, code::UNSUPPORTED_VERSION];
/// A refusal with one of these words speaks of the protocol, and not of the arguments.
const WORDS_OF_THE_PROTOCOL: [&str; 5] = ["elicit", "sampling", "roots/list", "back-channel", "server-initiated"];

/// The calls of one tool, in the legacy era and in the modern one.
#[derive(Clone, Debug, Default)]
pub struct EraRecords([EraRecord; 2]);

#[derive(Clone, Debug, Default)]
struct EraRecord {
    revision: Option<Revision>,
    succeeded: u64,
    refused: u64,
    refusals: Refusals,
    /// By a hash of the arguments.
    calls: IndexMap<u64, EqualCalls, FixedState>,
}

#[derive(Clone, Debug, Default)]
struct EqualCalls {
    succeeded: u64,
    refused: u64,
    first_refused: Option<RefusedCall>,
}

#[derive(Clone, Debug)]
struct RefusedCall {
    refusal: Refusal,
    is_about_protocol: bool,
    evidence: Vec<Line>,
}

/// The final reply to a valid call of a tool.
pub struct Answered<'a> {
    pub conversation: &'a Conversation,
    pub request: &'a Request,
    pub event: &'a Event,
    pub response: Message<'a>,
}

impl Answered<'_> {
    /// A tool may rightly refuse a client that lacks a capability, and a task's outcome comes in a later message.
    fn is_comparable(&self) -> bool {
        let declared = self.conversation.client_capabilities(self.request);
        let can_give_input =
            ["elicitation", "sampling", "roots"].iter().all(|name| declared.is_some_and(|all| declares(all, name)));
        let is_task = self.request.params().get("task").is_some() || self.response.result_type() == Some("task");
        can_give_input && !is_task
    }

    /// Without a session, a legacy server over HTTP cannot know what its client can do, or ask it anything.
    fn is_legacy_without_session(&self) -> bool {
        let exchange = self.event.exchange.and_then(|number| self.conversation.exchange(number));
        let is_legacy_http = self.conversation.transport == Transport::Http && !self.conversation.revision.is_modern();
        is_legacy_http && exchange.is_some_and(|exchange| !exchange.has_session_id())
    }

    /// `None` if the refusal is another rule's finding, or is due to the moment or to what the client has yet to do.
    fn as_refused_call(&self, read: &Outcome<'_>, refusal: &Refusal) -> Option<RefusedCall> {
        let error = self.response.error_code();
        let is_for_the_client = matches!(error, Some(code::MISSING_CAPABILITY | code::URL_ELICITATION_REQUIRED));
        let is_passing = is_throttling(self.response) || outcome::is_about_surroundings(&refusal.words);
        let words = refusal.words.to_ascii_lowercase();
        let is_about_protocol = error.is_some_and(|error| ERRORS_ABOUT_THE_REQUEST.contains(&error))
            || WORDS_OF_THE_PROTOCOL.iter().any(|word| words.contains(word));
        let is_refusal = matches!(read.reading, Reading::Refusal | Reading::UnflaggedError);
        if !is_refusal || is_for_the_client || self.is_legacy_without_session() || (is_passing && !is_about_protocol) {
            return None;
        }
        let mut traffic = Traffic::default();
        traffic.add_event(&self.request.event);
        traffic.add_event(self.event);
        let evidence = traffic.marked(Role::Server, &Spot::Text(read.text)).lines;
        Some(RefusedCall { refusal: refusal.clone(), is_about_protocol, evidence })
    }
}

impl EraRecords {
    pub fn note(&mut self, answered: &Answered<'_>, read: &Outcome<'_>, refusal: Option<&Refusal>) {
        if !answered.is_comparable() {
            return;
        }
        let revision = answered.conversation.revision;
        let record = &mut self.0[usize::from(revision.is_modern())];
        record.revision = Some(revision);
        match refusal {
            None => record.succeeded += 1,
            Some(refusal) => {
                record.refused += 1;
                record.refusals.add(refusal, 1);
            }
        }
        let has_succeeded = record.succeeded > 0;
        let arguments = FixedState::default().hash_one(&answered.request.params()["arguments"]);
        let Some(calls) = record.calls_with(arguments) else { return };
        let Some(refusal) = refusal else { return calls.succeeded += 1 };
        calls.refused += 1;
        if calls.refused == 1 && !has_succeeded {
            calls.first_refused = answered.as_refused_call(read, refusal);
        }
    }

    pub fn absorb(&mut self, other: &EraRecords) {
        for (record, more) in self.0.iter_mut().zip(&other.0) {
            record.revision = record.revision.or(more.revision);
            record.succeeded += more.succeeded;
            record.refused += more.refused;
            record.refusals.absorb(&more.refusals);
            for (arguments, more) in &more.calls {
                let Some(calls) = record.calls_with(*arguments) else { continue };
                calls.succeeded += more.succeeded;
                calls.refused += more.refused;
                if calls.first_refused.is_none() {
                    calls.first_refused.clone_from(&more.first_refused);
                }
            }
        }
    }

    /// Gives `ledger` the verdicts on the tool with this name.
    pub fn judge(&self, name: &str, transport: Transport, ledger: &mut Ledger) {
        let requirement = ids::BUGS_FAILS_IN_ONE_ERA.requirement();
        let [legacy, modern] = &self.0;
        for (here, there) in [(legacy, modern), (modern, legacy)] {
            let (Some(revision), Some(other)) = (here.revision, there.revision) else { return };
            if here.succeeded > 0 && there.succeeded > 0 {
                ledger.pass(requirement, Role::Server, revision);
            } else if let Some(RefusedCall { refusal, evidence, .. }) = here.unexplained_refusal(there) {
                let message = format!("tool `{name}` works in {other}, but in {revision} it says: {}", refusal.words);
                ledger.add(Finding {
                    evidence: evidence.clone(),
                    about: About { tool: Some(name.to_owned()), ..About::default() },
                    signature: Some(refusal.pattern.clone()),
                    ..Ledger::finding(requirement, Role::Server, revision, transport, message)
                });
            }
        }
    }
}

impl EraRecord {
    /// `None` if there is no room for further arguments.
    fn calls_with(&mut self, arguments: u64) -> Option<&mut EqualCalls> {
        let has_room = self.calls.len() < MAX_ARGUMENTS || self.calls.contains_key(&arguments);
        has_room.then(|| self.calls.entry(arguments).or_default())
    }

    /// A refusal for which the era is the only explanation, given what happened in the `other`.
    fn unexplained_refusal(&self, other: &EraRecord) -> Option<&RefusedCall> {
        if self.succeeded > 0 || self.refused < MIN_REPEATS || other.succeeded < MIN_REPEATS {
            return None;
        }
        self.calls.iter().find_map(|(arguments, calls)| {
            let refused = calls.first_refused.as_ref()?;
            let always_works_there = |same: &EqualCalls| same.succeeded >= MIN_REPEATS && same.refused == 0;
            let is_same_call =
                calls.refused >= MIN_REPEATS && other.calls.get(arguments).is_some_and(always_works_there);
            ((refused.is_about_protocol || is_same_call) && other.refusals.lacks(&refused.refusal)).then_some(refused)
        })
    }
}
